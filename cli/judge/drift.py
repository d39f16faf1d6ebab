"""`pulumi-steady drift`: compares what a refresh would find with the code that was last applied."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache

from ...providers import kinds, pulumi_cli
from ...providers.config import DRIFT_VARIABLE, IGNORES
from ...providers.decision.history import Traces, recall
from ...providers.decision.messages import Message, Row, shown, subject
from ...providers.decision.model import PENDING, Change, FormatError, Record, Stack, Table, Verdict
from ...providers.fields import paths, secrets
from ...providers.fields.values import Path, overlap
from ...providers.records import record_of, traces_of
from ..preview import running
from ..preview.document import REPLACING, Planned, Preview, Unreadable
from ..report.findings import Action, Finding, Grade, Remark, Report, Status
from . import conditions, drift_of_others, notices, properties, recorded, state
from .second_opinion import Review

_SIDES = "The cloud has the value on the left, and the code the one on the right."
_WAY_OUT = "To keep the cloud's value, write it in the code, or list the field in ignore_changes."
_EITHER = (
    "A refresh has been saved since the last update, so this is older drift or an edit that is not applied."
)
_BENIGN = "Google adds, respells or manages this, so it is not drift."
_NEW_POOL = "was added outside this stack. Import it, delete it, or run `pulumi refresh` to accept it."
_KNOWN_POOL = "is not in this stack's code, and `pulumi up` leaves it. If it is unwanted, delete it in GKE."
#: What the next update would do, after a refresh.
_WOULD = {
    Grade.DESTROYS: "replace the resource",
    Grade.IMPOSSIBLE: "be refused",
    Grade.DISRUPTS: "set it back, which disrupts workloads",
    Grade.IN_PLACE: "set it back in place",
    Grade.HELD: "leave it as it is",
}
Graded = tuple[Grade, Row]


@dataclass
class _Seen:
    """A preview that ran with --refresh, and the stack's state from before it."""

    preview: Preview
    stack: Stack
    #: The drift that a component or the plugin has reported, by URN. Unlike a preview, they can read secrets.
    announced: dict[str, list[Row]] = field(default_factory=dict)
    refreshed_since: bool = False
    #: Every message from a component or the plugin, by URN.
    messages: dict[str, list[Message]] = field(default_factory=dict)

    def ignored(self, urn: str) -> list[Path]:
        """Returns the ignore_changes paths that a component has logged for this resource."""
        said = (
            each.text
            for each in self.preview.diagnostics
            if each.urn == urn and each.text.startswith(IGNORES)
        )
        return [tuple(path) for text in said for path in json.loads(text.removeprefix(IGNORES))]


def run(arguments: Sequence[str], everything: bool) -> Report:
    stored = cache(lambda run: ([*map(record_of, run.resources())], run.history()[:1]))
    preview = running.run(["--refresh", *arguments], DRIFT_VARIABLE, meanwhile=stored)
    heard = notices.hear(preview.diagnostics, preview.failed)
    if heard.errors or preview.refreshing or not preview.run:
        return Report(errors=heard.errors or [Remark("The refresh did not finish.")])
    try:
        records, last_run = stored(preview.run)
        stack = Stack(state.config_of(preview), records)
        seen = _Seen(preview, stack, refreshed_since=not any(each.applied for each in last_run))
        for urn, message in heard.messages:
            seen.announced.setdefault(urn, []).extend(row for row in message.rows if row.drift)
            seen.messages.setdefault(urn, []).append(message)
        found = list(_findings(seen))
        stopped, warnings = conditions.of_running(preview.run, stack, preview.refreshed)
    except (pulumi_cli.PulumiError, FormatError) as error:
        raise Unreadable(f"The stack's state cannot be read: {error}") from None
    listed = (each for each in (*found, *stopped) if everything or each.action is not Action.HOLD)
    return Report(sorted(listed, key=Finding.rank), warnings=warnings)


def of_plain_resources(preview: Preview, stack: Stack) -> list[Finding]:
    """Returns the drift that the preview's refresh found in resources that have no component to report it."""
    wrapped = state.wrapped_urns(preview)
    plain = replace(preview, refreshed=[step for step in preview.refreshed if step.urn not in wrapped])
    return [each for each in _findings(_Seen(plain, stack)) if each.blocks]


def _findings(seen: _Seen) -> Iterator[Finding]:
    steps = seen.preview.steps
    planned = {step.urn: step for step in reversed(steps) if step.op != "refresh"}
    planned |= {step.urn: step for step in steps if step.op == "replace"}
    for step in seen.preview.refreshed:
        record = state.record_for(seen.stack, step)
        if step.type.startswith("gcp:") and not (record.pending_delete or record.unowned):
            for finding in _of_resource(seen, record, step, planned.get(step.urn)):
                if record.component:
                    finding.subject = subject(kinds.RESOURCES[step.type].component, step.name)
                yield finding


def _of_resource(seen: _Seen, record: Record, step: Planned, plan: Planned | None) -> Iterator[Finding]:
    def finding(grade: Grade, text: str, rows: list[Row], status: Status = Status.DRIFT) -> Finding:
        way_out = [_WAY_OUT] if rows else []
        return Finding(step.urn, step.type, step.name, grade, Action.DRIFT, text, way_out, rows, status)

    def graded(rows: list[Graded], text: str, status: Status = Status.DRIFT) -> Finding:
        worst = min((grade for grade, _ in rows), key=list(Grade).index)
        said = [
            row._replace(why="; ".join(filter(None, (f"`up` would {_WOULD[grade]}", row.why))))
            for grade, row in rows
        ]
        return finding(worst, f"{text} After a refresh, `pulumi up` would {_WOULD[worst]}.", said, status)

    if not step.new:
        again = f"After a refresh, `pulumi up` would {'create it again' if plan else 'have nothing to do'}."
        own = conditions.of_deleted(seen.stack, record, again)
        yield own or finding(Grade.DESTROYS, f"It was deleted outside Pulumi. {again}", [])
        return
    guarded = bool(record.component or step.was_marked)
    if table := kinds.RESOURCES.get(step.type):
        drifted, benign = _by_the_table(seen, table, record, step, plan, guarded)
        either = _pending(table, plan, record) if seen.refreshed_since and not guarded else []
        for name, is_new in _unmanaged_parts(seen.stack, table, record, step):
            text = f"The pool {shown(name)} {_NEW_POOL if is_new else _KNOWN_POOL}"
            yield finding(Grade.HELD, text, [], Status.DRIFT if is_new else Status.OK)
    else:
        said = seen.messages.get(step.urn, ())
        rows, benign, untold = drift_of_others.sort(record, step, plan, said, seen.refreshed_since)
        drifted, either = ([(_by_the_engine(plan, row), row) for row in each] for each in (rows, untold))
    if benign:
        yield Finding(step.urn, step.type, step.name, Grade.HELD, Action.HOLD, _BENIGN, [], benign)
    if drifted:
        yield graded(drifted, _SIDES)
    known = {row.field for _, row in drifted}
    if older := [(grade, row) for grade, row in either if row.field not in known]:
        yield graded(older, f"{_EITHER} {_SIDES}", Status.DRIFT_OR_EDIT)


def _refreshed_in(step: Planned, places: Sequence[Path]) -> list[Row]:
    """Returns the rows for what the refresh has changed at or below these places."""
    inside = [
        text for text in step.diffs if any(paths.segments(text)[: len(place)] == place for place in places)
    ]
    return properties.rows(replace(step, old=step.new, new=step.old), inside)


def _by_the_table(
    seen: _Seen, table: Table, record: Record, step: Planned, plan: Planned | None, guarded: bool
) -> tuple[list[Graded], list[Row]]:
    left = recorded.traces(seen.stack, table, record)
    changes = recorded.differences(table, left, record, step, seen.ignored(step.urn)).changes
    drifted = []
    for change in filter(_is_drift, changes):
        row = Row.of(replace(change, drift=False))
        drifted.append(
            (_by_our_diff(change) if guarded else _by_the_engine(plan, row, change.disruption), row)
        )
    # Drift in a masked value comes from the component or plugin, which can read it, or else from the paths
    # that pulumi-gcp reports as changed.
    masked = [place for place in secrets.places(step.new["outputs"]) if place[0] in step.old["inputs"]]
    for row in seen.announced.get(step.urn, ()) if guarded else _refreshed_in(step, masked):
        if masked and not any(
            overlap(row.field, each.field) for each in changes if _is_drift(each) or not guarded
        ):
            ours = Grade.DISRUPTS if row.disrupts else Grade.IN_PLACE
            drifted.append((ours if guarded else _by_the_engine(plan, row), row))
    for row in _undone_in_masked(table, left, record, plan, masked):
        if not any(overlap(row.field.partition("[")[0], each.field.partition("[")[0]) for _, each in drifted):
            drifted.append((_by_the_engine(plan, row), row))
    return drifted, [Row.of(each) for each in changes if not _is_drift(each)]


def _undone_in_masked(
    table: Table, left: Traces, record: Record, plan: Planned | None, masked: Sequence[Path]
) -> list[Row]:
    """Returns the rows for masked values that `up` would change although their argument was not edited."""
    if plan is None or plan.op != "update" or not masked:
        return []
    inputs = secrets.without_masked(secrets.unmasked(plan.new["inputs"], record.inputs))
    code, last = traces_of(table, record.id, inputs, {}).inputs or {}, recall(table, left).memory.last
    texts = []
    for text in plan.diffs:
        path = paths.segments(text)
        argument = table.root.by_wire.get(str(path[0]))
        # If the argument holds a secret, the preview cannot show whether it was edited.
        if argument and not secrets.has_masked(plan.new["inputs"].get(path[0])):
            hidden = any(path[: len(place)] == place[: len(path)] for place in masked)
            texts += [text] if hidden and code.get(argument.name) == last.get(argument.name) else []
    return properties.rows(plan, texts)


def _unmanaged_parts(stack: Stack, table: Table, record: Record, step: Planned) -> Iterator[tuple[str, bool]]:
    """Yields each pool that this stack does not manage, by name, and True if state lacks it too."""
    before, after = (
        table.unmanaged_parts(secrets.unmarked(side)) for side in (record.outputs, step.new["outputs"])
    )
    members = {each.id.rpartition("/")[2] for each in stack.members(record.id)}
    if after - members:
        last = recall(table, recorded.traces(stack, table, record)).memory.last
        inline = {name for key, entries in last.items() if table.root.child(key).keyed for name in entries}
        yield from ((name, name not in before) for name in sorted(after - members - inline))


def _is_drift(change: Change) -> bool:
    return change.verdict is Verdict.DRIFTED or (change.drift and change.verdict in PENDING)


def _by_our_diff(change: Change) -> Grade:
    if change.verdict in (Verdict.PASSED, Verdict.ROUTED):
        return Grade.DISRUPTS if change.disruption else Grade.IN_PLACE
    return Grade.HELD if change.verdict is Verdict.DRIFTED else Grade.IMPOSSIBLE


def _by_the_engine(plan: Planned | None, row: Row, disruption: str = "") -> Grade:
    def touches(texts: list[str]) -> bool:
        fields = (each.field.replace("[", ".[") for each in properties.rows(plan, texts)) if plan else ()
        return any(overlap(each, row.field.replace("[", ".[")) for each in fields)

    if plan and plan.op in REPLACING and (touches(plan.causes) or not touches(plan.diffs)):
        return Grade.DESTROYS
    if plan and plan.op in ("update", *REPLACING) and touches(plan.diffs):
        return Grade.DISRUPTS if disruption else Grade.IN_PLACE
    return Grade.HELD


def _pending(table: Table, plan: Planned | None, record: Record) -> list[Graded]:
    """Returns the graded rows for the fields where the code differs from the state of an earlier refresh."""
    if plan is None or plan.op not in ("update", *REPLACING):
        return []
    review = Review(table, plan, replace(record, raw={**record.raw, **plan.old}))
    changes = (each for each in review.changes if each.verdict not in (Verdict.HELD, Verdict.NO_EFFECT))
    rows = ((Row.of(replace(each, drift=False, why="")), each.disruption) for each in changes)
    return [(_by_the_engine(plan, row, disruption), row) for row, disruption in rows]
