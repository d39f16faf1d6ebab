"""From a preview and the user's approvals to a report."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import cache

from ..providers import data_types, kinds, urns
from ..providers.config import Config, ConfigError
from ..providers.decision import tokens, wording
from ..providers.decision.facts import Approval
from . import drift, notices, steps, wrapping
from .escaping import shell_word
from .findings import Action, Finding, Grade, Message, Report, Status
from .preview import Preview, Unreadable

#: The types that are always gated: our four, and pulumi-gcp's other ways to declare one VM.
GATED = frozenset(
    {
        *kinds.RESOURCES,
        *kinds.COMPONENTS,
        "gcp:compute/instanceFromMachineImage:InstanceFromMachineImage",
        "gcp:compute/instanceFromTemplate:InstanceFromTemplate",
    }
)
_INCOMPLETE = "A refusal ends the preview early, so this report may lack other changes, and lacks deletions."
_WHEN = "Apply it when the workloads can bear that, or revert the change."


def judge(
    preview: Preview,
    approved: Collection[str] = (),
    gate: Collection[str] | None = None,
    fail_on: Collection[str] | None = None,
) -> Report:
    """`approved` holds URNs. `gate` and `fail_on` override the stack's settings."""
    try:
        config = Config.parse(preview.config)
    except ConfigError as error:
        raise Unreadable(str(error)) from None
    config = replace(config, gate=tuple(gate or config.gate), fail_on=tuple(fail_on or config.fail_on))
    heard = notices.hear(preview.diagnostics, preview.failed)
    findings = heard.findings + steps.findings(preview.steps, heard.findings, preview.failed)
    findings += steps.undiffed(preview.steps, preview.diagnostics, findings)
    if "drift" in config.fail_on:
        findings += drift.of_plain_resources(preview)
    approved, used, gated = set(approved), set[str](), cache(config.gates)
    leaving = _leaving_clusters(preview, findings, config)
    for finding in findings:
        if finding.grade is Grade.DISRUPTS and not finding.way_out:
            finding.way_out.append(_WHEN)
        if finding.status is Status.APPROVED:
            used |= approved & _names(finding)
        strict = finding.status in (Status.OK, Status.DRIFT) and _fails(finding, config.fail_on)
        if strict:
            finding.status = Status.BLOCKED
            finding.tokens = (tokens.to_allow(finding.urn, (row[:3] for row in finding.rows)),)
        if finding.status is not Status.BLOCKED:
            continue
        by_flag = approved and approved & _names(finding)
        released = finding.type == kinds.NODE_POOL.token and finding.id.partition("/nodePools/")[0] in leaving
        if by_flag or released or config.approve_all or _has_token(finding, config):
            finding.status, finding.way_out = Status.APPROVED, []
            used.update(by_flag)
        elif strict or finding.type in GATED or gated(finding.type):
            commands = (wording.command(finding.name, token) for token in finding.tokens[:1])
            finding.way_out += (f"To approve this one change: {each}" for each in commands)
            finding.way_out.append(f"To let it through: --approve {shell_word(finding.urn)}")
        else:
            finding.status = Status.UNGATED
            group = "data" if finding.type in data_types.GATED else shell_word(finding.type)
            finding.way_out.append(f"To block it: --gate {group}")
    unused = [
        Message("--approve names this URN, but approves nothing.", urn) for urn in sorted(approved - used)
    ]
    warnings = sorted(heard.warnings, key=lambda each: (each.urn, each.text))
    if preview.failed and not heard.errors:
        warnings.insert(0, Message(_INCOMPLETE))
    said = {each.text for each in warnings}
    warnings += (
        Message(text) for text in (*config.warnings, *_spent(preview, findings, config)) if text not in said
    )
    findings.sort(key=Finding.rank)
    return Report(
        findings, heard.errors, unused + warnings, preview.summary or {}, steps.creations(preview.steps)
    )


def _has_token(finding: Finding, config: Config) -> bool:
    return any(map(Approval(tokens=config.tokens).has, finding.tokens if config.tokens else ()))


def _fails(finding: Finding, fail_on: Collection[str]) -> bool:
    drifted = finding.action is Action.DRIFT or any(wording.DRIFTED in row.why for row in finding.rows)
    return finding.grade.value in fail_on or ("drift" in fail_on and drifted)


def _leaving_clusters(preview: Preview, findings: list[Finding], config: Config) -> set[str]:
    """The IDs of the clusters that really go, with approval in the config, and so release their pools."""
    going = (each for each in findings if each.action in (Action.DELETE, Action.REPLACE))
    names = {
        name
        for each in going
        if each.grade is Grade.DESTROYS and (each.status is Status.APPROVED or _has_token(each, config))
        for name in _names(each)
    }
    clusters = (step.old for step in preview.steps if step.type == kinds.CLUSTER.token and step.urn in names)
    return {old["id"] for old in clusters if old and not old["outputs"].get("deletionProtection")}


def _spent(preview: Preview, findings: list[Finding], config: Config) -> Iterator[str]:
    """The keys under steady:approve whose resource has nothing to approve in this preview."""
    if preview.failed or not config.tokens:
        return
    at_stake = (each for each in findings if each.status is not Status.OK or each.grade is Grade.MAY_REPLACE)
    stems = {wording.config_key(each.name, "")[:-4] for each in at_stake}
    used = {value for each in findings for token in each.tokens for value in token.value.split(",")}
    needed = {key for token, key in config.tokens.items() if token in used}
    unsure = {wording.config_key(each.name, "")[:-4] for each in findings if not each.tokens} & stems
    for key in sorted(set(config.tokens.values()) - needed - {""}):
        if key[:-4] not in unsure:
            path = shell_word(f"steady:approve.{key}")
            yield f"A token in the config approves nothing here. To remove it: pulumi config rm --path {path}"


def _names(finding: Finding) -> set[str]:
    """A component and the resource that it wraps are approved by either's URN."""
    if table := kinds.COMPONENTS.get(finding.type):
        return {finding.urn, str(urns.Urn.parse(finding.urn).child(table.token))}
    return {finding.urn, wrapping.component_of(finding.urn, None) or finding.urn}
