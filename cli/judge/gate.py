"""Turns a preview into a report. Each destructive finding goes through `authorize`, as in an update."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from ...providers import data_types
from ...providers.config import CHECK_VARIABLE, Config
from ...providers.decision import messages
from ...providers.decision.approval import Reason, Removal, authorize, is_given
from ...providers.decision.approval.tokens import to_allow
from ...providers.decision.model import Fate, Notice, PlannedFate, Stack, Token
from ...providers.fields import secrets
from ...providers.kinds import COMPONENTS
from ...providers.urns import LEDGER
from ..preview.document import Preview, Unreadable
from ..report.escaping import shell_word
from ..report.findings import Action, Finding, Grade, Remark, Report, Status, TokenEntry
from . import drift, notices, rollover, state, steps, tokens
from .policy import Policy

_NO_OPTIONS = Policy()
_KEEPING = ("same", "update", "replace")
_WHEN = "Apply it when the workloads can bear that, or revert the change."
_NO_TOKEN = "No token can approve it here, because the preview hides a secret that the token would depend on."
_LACKS_DATA = (
    "This preview was saved without the data that the components and the plugin give to `check`. "
    f"Save it with: {CHECK_VARIABLE}=1 pulumi preview --json --show-replacement-steps > preview.json"
)
_DROPPED = (
    "This stack was last updated under pulumi-gcp-steady's plugin, but this preview ran without it, so "
    "`pulumi up` is not guarded. Unless it was uninstalled on purpose, run: pulumi-steady init"
)
_APPROVE_ALL = "steady:approveAll is on, so every replacement and deletion counts as approved."
_APPROVE_ALL_IGNORED = (
    "steady:approveAll is on. With --strict it approves nothing here, but `pulumi up` obeys it."
)
_HOLD_REFUSED = "steady:holdRefused is on, so `pulumi up` succeeds without making a refused change."
_STRICT = "With --strict, only a token approves it, and not allow_replace or steady:approveAll."
_GONE = "The cloud no longer has it, so it needs no approval."
_REFRESH_FIRST = "pulumi-gcp fails to delete what is gone. Run `pulumi refresh` first, which drops it."


def judge(preview: Preview, policy: Policy = _NO_OPTIONS) -> Report:
    """Returns the report for a preview."""
    settings = state.config_of(preview)
    config, heard = policy.applied_to(settings), notices.hear(preview.diagnostics, preview.failed)
    if not (preview.run or heard.speaks_data):
        if preview.failed:
            heard.errors.append(Remark(f"If that is a refusal, the cause is this. {_LACKS_DATA}"))
        elif _is_guarded(preview, config):
            raise Unreadable(_LACKS_DATA)
    stack = state.stack_of(preview, config)
    findings = steps.findings(preview, stack, heard.findings)
    if "drift" in config.fail_on:
        findings += drift.of_plain_resources(preview, stack)
    stack = _with_fates(stack, findings)
    warnings = rollover.explain(preview, stack, findings)
    unused, has_plugin = set(policy.approved), state.has_plugin(preview)
    for finding in findings:
        _rule_on(finding, stack, policy.strict, has_plugin)
        unused -= _let_through(finding, policy.approved)
    spent = tokens.spent(preview, findings, config)
    warnings += (Remark("--approve names this URN, but approves nothing.", urn) for urn in sorted(unused))
    warnings += sorted(heard.warnings, key=lambda each: (each.urn, each.text))
    said = {each.text for each in warnings}
    warnings += (
        Remark(text) for text in (*config.warnings, *tokens.warnings(spent, config)) if text not in said
    )
    findings.sort(key=Finding.rank)
    alerts, created = _alerts(preview, settings, policy.strict), steps.creations(preview.steps)
    return Report(findings, heard.errors, warnings, preview.summary or {}, created, alerts, config, spent)


def _rule_on(finding: Finding, stack: Stack, strict: bool, has_plugin: bool) -> None:
    """Sets the finding's status and ways out, and the token that it has used."""
    if finding.grade is Grade.DISRUPTS and not finding.way_out:
        finding.way_out.append(_WHEN)
    if finding.status is Status.BLOCKED and finding.removal:
        _authorize_finding(finding, finding.removal, stack, has_plugin)
    elif finding.status is Status.APPROVED and strict and not finding.follows:
        _require_token(finding, stack.config)
    elif finding.status in (Status.OK, Status.DRIFT) and _fails(finding, stack.config.fail_on):
        _block(finding, stack)
    if not finding.blocks:
        finding.asks, finding.approved_by = None, tokens.given_for(finding, stack.config)


def _let_through(finding: Finding, approved: Collection[str]) -> set[str]:
    """Applies --approve to a finding, and returns its URNs if that has named it."""
    names = {finding.urn, state.component_beside(finding.urn)}
    if finding.status in (Status.BLOCKED, Status.APPROVED, Status.UNGATED) and not names.isdisjoint(approved):
        finding.status, finding.way_out, finding.asks = Status.APPROVED, [], None
        return names
    if finding.status is Status.BLOCKED:
        finding.way_out.append(f"To let it through this check only: --approve {shell_word(finding.urn)}")
    return set()


def _require_token(finding: Finding, config: Config) -> None:
    """Blocks what a component or the plugin has announced as approved, unless a token approves it."""
    if not tokens.given_for(finding, config):
        finding.status = Status.BLOCKED
        finding.way_out += [_STRICT, _to_approve(finding.asks, config)]


def _to_approve(entry: TokenEntry | None, config: Config) -> str:
    return f"To approve this one change: {messages.command(config, *entry)}" if entry else _NO_TOKEN


def _entry(name: str, token: Token | None) -> TokenEntry | None:
    return TokenEntry(messages.config_key(name, token), token.value) if token else None


def _alerts(preview: Preview, config: Config, strict: bool) -> list[str]:
    """Returns the warnings that the guard is switched off, wholly or in part."""
    switches = (
        ("approveAll", config.approve_all, _APPROVE_ALL_IGNORED if strict else _APPROVE_ALL),
        ("holdRefused", config.hold_refused, _HOLD_REFUSED),
    )
    alerts = [
        f"{text} To end that: {config.command('rm', f'steady:{key}')}" for key, on, text in switches if on
    ]
    dropped = any(step.was_marked and not step.is_marked for step in preview.steps if step.op in _KEEPING)
    return [*alerts, _DROPPED] if dropped else alerts


def _is_guarded(preview: Preview, config: Config) -> bool:
    """Returns True if a component or the plugin may have issued notices in this preview.

    steady:holdRefused counts as a sign of that, because a refusal that is held leaves no step.
    """
    ours = (
        step.is_marked or step.type == LEDGER or step.type in COMPONENTS
        for step in preview.steps
        if step.op != "delete"
    )
    return any(ours) or bool(state.wrapped_urns(preview)) or config.hold_refused


def _with_fates(stack: Stack, findings: Sequence[Finding]) -> Stack:
    """Returns `stack` with the planned deletions, and the verdict on each replaced cluster that has pools."""
    whole = [(each, each.removal) for each in findings if each.removal and not each.removal.part]
    planned = {
        removal.record.key: PlannedFate(Fate.DELETED)
        for each, removal in whole
        if each.action is Action.DELETE
    }
    owners = {removal.record.owner for _, removal in whole} - {""}
    for _, removal in whole:
        if removal.record.id in owners and removal.record.key not in planned:
            ruling = authorize(stack, removal)
            fate = Fate.FORCED if ruling.reason is Reason.STAYS_IN_CLOUD else Fate.REPLACED
            planned[removal.record.key] = PlannedFate(
                Fate.REFUSED if ruling.refusals else fate, refusals=ruling.refusals
            )
    return replace(stack, planned=planned)


def _authorize_finding(finding: Finding, removal: Removal, stack: Stack, has_plugin: bool) -> None:
    ruling, owner = authorize(stack, removal), stack.owner(removal.record)
    finding.tokens, finding.follows = [token.value for token in removal.tokens if token], ruling.with_owner
    if ruling.reason in (Reason.STAYS_IN_CLOUD, Reason.GONE):
        finding.status, finding.grade, finding.action = Status.OK, Grade.HELD, Action.FORGET
        finding.way_out = []
        if ruling.reason is Reason.GONE:
            finding.consequence, finding.way_out = _GONE, [] if has_plugin else [_REFRESH_FIRST]
    elif ruling.reason is Reason.UNGATED:
        finding.status = Status.UNGATED
        group = "data" if finding.type in data_types.GATED else shell_word(finding.type)
        finding.way_out.append(f"To block it: --gate {group}")
    elif ruling.reason:
        finding.status, finding.way_out = Status.APPROVED, []
    for refusal in ruling.refusals:
        entry = _entry(owner.name if owner and ruling.with_owner else finding.name, refusal.token)
        finding.asks = finding.asks or (None if ruling.with_owner else entry)
        finding.way_out += _ways_out(refusal, entry, stack.config)


def _ways_out(refusal: Notice, entry: TokenEntry | None, config: Config) -> Iterator[str]:
    if entry or not refusal.obstacle:
        yield _to_approve(entry, config)
    yield from messages.pools_that_go(refusal) if not refusal.about else ()
    yield from filter(None, [messages.obstacle(refusal)])


def _fails(finding: Finding, fail_on: Collection[str]) -> bool:
    drifted = finding.action is Action.DRIFT or any(row.drift for row in finding.rows)
    return finding.grade.value in fail_on or ("drift" in fail_on and drifted)


def _block(finding: Finding, stack: Stack) -> None:
    """Marks a finding that `--fail-on` covers as blocked, or as approved by a token or approveAll.

    This affects only the check: no update obeys `--fail-on`.
    """
    values = [list(row[:3]) for row in finding.rows]
    token = (
        None if secrets.has_masked(values) else to_allow(state.with_last_write(stack, finding.urn), values)
    )
    finding.tokens = [*finding.tokens, *([token.value] if token else [])]
    if stack.config.approve_all or is_given(stack, token):
        finding.status, finding.way_out = Status.APPROVED, []
    else:
        finding.status, finding.asks = Status.BLOCKED, _entry(finding.name, token)
        finding.way_out.append(_to_approve(finding.asks, stack.config))
