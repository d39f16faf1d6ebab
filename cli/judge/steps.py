"""Turns the engine's steps into findings. A destructive one starts as blocked, and carries its `Removal`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ...providers import kinds, urns
from ...providers.decision import messages
from ...providers.decision.approval import Removal, tokens
from ...providers.decision.messages import arguments
from ...providers.decision.model import Change, Record, Stack
from ...providers.fields import paths, secrets, wire
from ...providers.fields.values import UNKNOWN, dig, leaves, overlap
from ..preview.document import REPLACING, Planned, Preview
from ..report.findings import Action, Finding, Grade, Need, Status
from . import properties, state, updates
from .second_opinion import Review

_UNASKED = (
    "Its component did not approve this. Look for --replace, a new provider, or a resource that this one "
    "depends on and that is replaced too."
)
_KEEP = (
    "If it was renamed or moved, give it an alias. To drop it from the stack and keep it, first apply "
    "retain_on_delete=True."
)


def findings(preview: Preview, stack: Stack, announced: Sequence[Finding]) -> list[Finding]:
    """Returns the findings that the components and plugin `announced`, plus those for the other steps."""
    said: dict[str, list[Finding]] = {}
    for finding in announced:
        said.setdefault(finding.urn, []).append(finding)
    wrapped, found = state.wrapped_urns(preview), list(announced)
    replaced: dict[str, tuple[Planned, Record, Finding]] = {}
    creating_first = _creating_first(preview.steps)
    for step in _principal(preview.steps):
        notices, record = said.get(step.urn, []), state.record_for(stack, step)
        if step.op == "update":
            found += updates.findings(step, record, notices, guarded=step.urn in wrapped or step.is_marked)
        elif step.op == "delete" or (step.op == "delete-replaced" and step.old.get("delete")):
            found.append(_deletion(step, record))
        else:
            covering = next((each for each in notices if _covers(each, step)), None)
            finding = covering or _replacement(
                step, record, step.urn in wrapped, step.urn not in creating_first
            )
            finding.removal = finding.removal or replace(
                Removal.forced(record, recreates_members=True), allowed=True
            )
            replaced[step.urn] = step, record, finding
            found += [] if covering else [finding]
    found += _undiffed(preview, stack, {each.urn for each in found if each.action is Action.REPLACE})
    for finding in found:
        if finding.urn in wrapped:
            finding.subject = messages.subject(kinds.RESOURCES[finding.type].component, finding.name)
    folded = _follow_owners(list(replaced.values()))
    return [each for each in found if id(each) not in folded]


def _undiffed(preview: Preview, stack: Stack, judged: set[str]) -> Iterator[Finding]:
    """Yields a "may replace" finding for each resource whose provider has unknown settings.

    The engine cannot diff such a resource, so its step is only a guess.
    """
    providers = (step for step in preview.steps if step.type.startswith("pulumi:providers:"))
    blind = {step.urn for step in providers if _has_unknown(step.new.get("inputs"))}
    for step in preview.steps if blind else ():
        if step.provider in blind and step.op in ("same", "update") and step.urn not in judged:
            record = (
                state.record_for(stack, step)
                if step.old
                else stack.at(step.urn)
                or Record(step.urn, step.type, marks=None, has_table=step.type in kinds.RESOURCES)
            )
            old, new = step.old.get("inputs", {}), step.new.get("inputs", {})
            changed = sorted(
                key for key in {**old, **new} if new.get(key) != old.get(key) and key[:2] != "__"
            )
            consequence = (
                "Its provider's settings are not known until the update, so Pulumi could not diff it. "
                f"If it is replaced: {_loss(record)}"
            )
            finding = _destroying(step, Action.REPLACE, consequence)
            finding.grade, finding.rows = Grade.MAY_REPLACE, properties.rows(step, step.diffs or changed)
            finding.way_out.append("Apply what the provider's settings depend on in an update of its own.")
            values = [[key, new.get(key)] for key in changed]
            finding.removal = Removal.possibly(
                record, None if secrets.has_masked(values) else tokens.to_allow(record, values)
            )
            yield finding


def _has_unknown(inputs: object) -> bool:
    return any(wire.unwrapped(each)[0] is UNKNOWN for each in leaves(inputs))


def creations(steps: Sequence[Planned]) -> list[str]:
    """Returns the type and name of each new Google Cloud resource."""
    created = sorted(step.urn for step in steps if step.op == "create" and step.type.startswith("gcp:"))
    return [f"{urns.short_type(urn.types[-1])} {urn.name}" for urn in map(urns.Urn.parse, created)]


def _principal(steps: Sequence[Planned]) -> Iterator[Planned]:
    """Yields the steps that update, delete or replace a cloud resource, with only one per replacement."""
    merely_read = {_incarnation(step) for step in steps if step.op == "discard-replaced"}
    replacements: dict[tuple[str, str], list[Planned]] = {}
    for step in steps:
        if step.op in REPLACING and _in_cloud(step):
            replacements.setdefault(_incarnation(step), []).append(step)
        elif step.op in ("update", "delete") and _in_cloud(step):
            yield step
    for key, group in replacements.items():
        deleted = any(step.op == "delete-replaced" for step in group)
        if deleted or not (key in merely_read or group[0].old.get("external")):
            yield min(group, key=lambda step: REPLACING.index(step.op))


def _creating_first(steps: Sequence[Planned]) -> set[str]:
    """Returns the URNs whose replacement the steps create before they delete the old resource."""
    deleted, found = set(), set()
    for step in steps:
        if step.op == "delete-replaced":
            deleted.add(_incarnation(step))
        elif step.op == "create-replacement" and _incarnation(step) not in deleted:
            found.add(step.urn)
    return found


def _incarnation(step: Planned) -> tuple[str, str]:
    """Returns the old URN and ID, which identify the resource that a step acts on.

    A renamed resource is deleted under its old URN, and one URN can have several old copies.
    """
    return step.old_urn, step.old.get("id", "")


def _in_cloud(step: Planned) -> bool:
    if step.type == urns.LEDGER or step.type.startswith(("pulumi:", urns.COMPONENT_PREFIX)):
        return False
    return bool(step.type.startswith("gcp:") or not step.old or step.old.get("custom"))


def _covers(notice: Finding, step: Planned) -> bool:
    """Returns True if `notice` refuses or approves the very replacement that `step` makes."""
    if notice.status is Status.REFUSED:
        return notice.action not in (Action.DELETE_PART, Action.REBUILD_PART)
    if notice.action is not Action.REPLACE or notice.status is Status.OK:
        return False
    if notice.grade is Grade.DESTROYS:
        return True
    # An approval of a field that may change does not extend to a replacement for another reason.
    causes = (properties.dotted(kinds.table_for(step.type).root, text) for text in step.causes)
    return any(overlap(cause, name) for cause in causes for name in notice.fields)


def _destroying(step: Planned, action: Action, consequence: str) -> Finding:
    return Finding(step.urn, step.type, step.name, Grade.DESTROYS, action, consequence, status=Status.BLOCKED)


def _loss(record: Record, replaced: bool = True) -> str:
    if not record.stays_in_cloud:
        return kinds.table_for(record.type).loss.format(would="would")
    if replaced:
        return "A new one would be created, and the old one left in the cloud, outside the stack."
    cause = "It has retain_on_delete" if record.retained else "Its deletion_policy is ABANDON"
    return f"{cause}, so it stays in the cloud."


def _deletion(step: Planned, record: Record) -> Finding:
    finding = _destroying(step, Action.DELETE, _loss(record, replaced=False))
    finding.removal = Removal.deletion(record)
    if record.pending_delete:
        finding.consequence += " This is the old copy from a replacement that did not finish."
    else:
        finding.way_out.append(_KEEP)
    return finding


def _replacement(step: Planned, record: Record, wrapped: bool, deletes_first: bool) -> Finding:
    finding, table = _destroying(step, Action.REPLACE, _loss(record)), kinds.RESOURCES.get(step.type)
    changes = () if wrapped else _forcing(step)
    if table is None or wrapped:
        finding.rows = properties.rows(step, step.causes, "forces the replacement")
        finding.way_out.append(_UNASKED if wrapped else "Revert the change.")
        finding.way_out += filter(None, [messages.keep_by_ignoring(changes)])
    else:
        opinion = Review(table, step, record).replacement()
        finding.need, finding.rows = opinion.need, opinion.rows
        finding.removal = opinion.removal if changes else None
        finding.grade = Grade.MAY_REPLACE if opinion.unknown else Grade.DESTROYS
        instead = (
            "rebuilds only the pool, once that is approved"
            if opinion.rebuilds
            else "makes the change in place"
        )
        advice = {
            Need.FALSE: f"No new {table.noun} is needed. Declare it as a {table.component}, which keeps it.",
            Need.AVOIDABLE: f"Declare it as a {table.component}, which {instead}.",
            Need.REAL: f"Only a new {table.noun} can have this. To keep the {table.noun}, revert the change.",
            Need.UNDETERMINED: opinion.doubt,
        }
        finding.way_out += [advice[opinion.need], *opinion.hints]
    finding.removal = finding.removal or (
        _edited(step, record, changes, deletes_first) if changes else Removal.forced(record)
    )
    return finding


def _edited(step: Planned, record: Record, changes: tuple[Change, ...], deletes_first: bool) -> Removal:
    """Returns the `Removal` for a replacement that no table accounts for.

    Call it only as a last resort, because a token over a secret is slow to compute.
    """
    unseen = any(secrets.has_masked(dig(step.new, ("inputs", name))) for name in _arguments(step))
    asked = () if unseen else tokens.to_replace_with(record, changes)
    edited = [
        name
        for name in arguments.LABELS
        if dig(step.old, ("inputs", name)) != dig(step.new, ("inputs", name))
    ]
    cosmetic = step.type.startswith("gcp:") and arguments.is_cosmetic(_arguments(step), edited, deletes_first)
    return Removal.for_arguments(record, asked, changes, gated=cosmetic)


def _arguments(step: Planned) -> list[str]:
    """Returns the names of the top-level arguments that force the replacement.

    "provider" is left out: the engine lists a changed provider as if it were an argument.
    """
    return sorted({str(path[0]) for path in map(paths.segments, step.causes) if path} - {"provider"})


def _forcing(step: Planned) -> tuple[Change, ...]:
    old, new = step.old.get("outputs", {}), step.new.get("inputs", {})
    return tuple(kinds.forcing_change(name, old.get(name), new.get(name)) for name in _arguments(step))


def _follow_owners(replaced: Sequence[tuple[Planned, Record, Finding]]) -> set[int]:
    """Gives each pool that is replaced with its cluster the cluster's verdict.

    Returns the `id()` of each finding to drop because the cluster's refusal already covers it.
    """
    owners, folded = {record.id: finding for _, record, finding in replaced}, set()
    for step, record, finding in replaced:
        if not (owner := record.owner and owners.get(record.owner)):
            continue
        if owner.status is Status.REFUSED:
            folded.add(id(finding))
        elif finding.need is Need.UNDETERMINED and set(step.causes) <= {"cluster"}:
            finding.grade = owner.grade
            if owner.need and Review(kinds.RESOURCES[step.type], step, record).unchanged_but("cluster"):
                finding.need = owner.need
            finding.way_out = [
                f"It goes with the cluster {messages.shown(owner.name)}. Keep that, and it stays."
            ]
    return folded
