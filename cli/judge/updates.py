"""Turns the engine's update steps into findings."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from ...providers.decision import messages
from ...providers.decision.approval import Removal, tokens
from ...providers.decision.messages import Row
from ...providers.decision.model import Change, Record, Table, Verdict
from ...providers.fields import paths
from ...providers.fields.rules import DELETES_PART
from ...providers.kinds import RESOURCES
from ..preview.document import Planned
from ..report.findings import Action, Finding, Grade, Status
from . import properties
from .second_opinion import Review

_COMPONENT_WOULD = {
    Verdict.ROUTED: "call the API itself",
    **dict.fromkeys((Verdict.HELD, Verdict.NO_EFFECT, Verdict.NOT_IN_FORCE, Verdict.DRIFTED), "hold it"),
    Verdict.MAY_REPLACE: "wait for the value",
}
_SECRET = "a secret keeps the preview from showing what changes, and some changes here do disrupt"


def findings(step: Planned, record: Record, notices: Sequence[Finding], guarded: bool) -> list[Finding]:
    """Returns the findings for one update step.

    `notices` are a component's or the plugin's findings for it.
    """
    if (table := RESOURCES.get(step.type)) is None:
        return [_finding(step, Grade.IN_PLACE, "It is kept.", properties.rows(step, step.diffs))]
    review = Review(table, step, record)
    at = {text: review.at(text) for text in step.diffs}
    changes = list({each.path: each for group in at.values() for each in group}.values())
    unmatched = {text: paths.locate(table.root, paths.segments(text))[0] for text in at if not at[text]}
    unmatched = {text: field for text, field in unmatched.items() if not (changes and field.output)}
    if guarded:
        return _left_unsaid(step, table, [*map(Row.of, changes), *properties.rows(step, unmatched)], notices)
    unseen = {text: review.could_disrupt(text, field) for text, field in unmatched.items()}
    removing = [text for text, disruptions in unseen.items() if DELETES_PART in disruptions]
    found = _part_deletions(step, record, review, changes, removing)
    others = {text: disruptions for text, disruptions in unseen.items() if text not in removing}
    return [*found, *_edits(step, table, changes, others)] or [
        _finding(step, Grade.IN_PLACE, _kept(table), [])
    ]


def _finding(
    step: Planned, grade: Grade, consequence: str, rows: list[Row], action: Action = Action.UPDATE
) -> Finding:
    return Finding(step.urn, step.type, step.name, grade, action, consequence, [], rows)


def _kept(table: Table) -> str:
    return f"The {table.noun} is kept."


def _left_unsaid(step: Planned, table: Table, rows: list[Row], notices: Sequence[Finding]) -> list[Finding]:
    """Returns a finding for the rows that no notice has mentioned, if one is needed.

    A component or the plugin reports only what disrupts, and leaves the rest to Pulumi's own display.
    """
    told = {row.field for notice in notices for row in notice.rows}
    rows = [row for row in rows if row.field not in told]
    return [_finding(step, Grade.IN_PLACE, _kept(table), rows)] if rows or not told else []


def _part_deletions(
    step: Planned, record: Record, review: Review, changes: Sequence[Change], masked: Sequence[str]
) -> list[Finding]:
    """Returns a blocked finding if the update deletes inline pools, or may do so.

    `masked` are the paths where a secret may hide the deletion of a pool.
    """
    removed = tuple(each for each in changes if each.deletes_part)
    if not (removed or masked):
        return []
    rows = [*map(Row.of, removed), *properties.rows(step, masked, "may delete a pool")]
    finding = _finding(step, Grade.DESTROYS, "The pool's nodes would be deleted.", rows, Action.DELETE_PART)
    token = None if masked else tokens.to_remove_parts(record, review.plan, removed)
    finding.status, finding.removal = Status.BLOCKED, Removal.of_parts(record, token, removed)
    return [finding]


def _edits(
    step: Planned, table: Table, changes: Sequence[Change], unseen: Mapping[str, set[str]]
) -> list[Finding]:
    """Returns up to two findings: one for the disruptive edits, and one for the others.

    `unseen` maps each path that no change explains to the disruptions that it may hide.
    """
    edits = [_beside_component(table, each) for each in changes if not each.deletes_part]
    disrupting, found = [each for each in edits if each.disruption], []
    hidden = properties.rows(step, [text for text in unseen if unseen[text]], _SECRET)
    if disrupting or hidden:
        found.append(_finding(step, Grade.DISRUPTS, _kept(table), [*map(Row.of, disrupting), *hidden]))
        found[-1].way_out += messages.hints(disrupting)
    quiet = [Row.of(each) for each in edits if not each.disruption]
    quiet += properties.rows(step, [text for text in unseen if not unseen[text]])
    return [*found, _finding(step, Grade.IN_PLACE, _kept(table), quiet)] if quiet else found


def _beside_component(table: Table, change: Change) -> Change:
    """Returns `change` with its reason reworded as what our component would do.

    The tables' reasons describe the component, and plain pulumi-gcp will act differently.
    """
    if change.verdict is Verdict.PASSED:
        return change
    verb = _COMPONENT_WOULD.get(change.verdict, "refuse it")
    return replace(change, why=f"{table.component} would {verb}: {change.why}")
