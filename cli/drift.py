"""`pulumi-steady drift`: what a refresh would find, judged against what was last applied."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import takewhile
from typing import Any

from ..providers import kinds, pulumi_cli
from ..providers.config import DRIFT_VARIABLE, IGNORES
from ..providers.decision.change import Change, Verdict
from ..providers.decision.memory import FormatError
from ..providers.decision.wording import Row
from ..providers.urns import Urn
from . import notices, properties, running, wrapping
from .findings import Action, Finding, Grade, Message, Report, Status
from .preview import REPLACING, Preview, Step, Unreadable
from .recorded import Records
from .second_opinion import Review

_SIDES = "The cloud has the value on the left, and the code the one on the right."
_WAY_OUT = "To keep the cloud's value, write it in the code, or list the field in ignore_changes."
_EITHER = (
    "A refresh has been saved since the last update, so this is older drift or an edit that is not applied."
)
_LEAVES = (Grade.HELD, "leave it as it is")
_REPLACES = (Grade.DESTROYS, "replace the resource")
_UPDATES = (Grade.IN_PLACE, "set it back in place")
#: What the next update does, under a component or the plugin.
_GUARDED = {
    Verdict.PASSED: _UPDATES,
    Verdict.ROUTED: _UPDATES,
    Verdict.IMPOSSIBLE: (Grade.IMPOSSIBLE, "be refused"),
    **dict.fromkeys((Verdict.REPLACES, Verdict.REBUILDS), (Grade.DESTROYS, "be refused until approved")),
}
#: The options of `pulumi preview` that say which stack is meant.
_STACK_OPTIONS = ("--stack", "-s", "--cwd", "-C")


def run(arguments: Sequence[str], everything: bool) -> Report:
    preview = running.run(["--refresh", *arguments], DRIFT_VARIABLE)
    heard = notices.hear(preview.diagnostics, preview.failed)
    if heard.errors or preview.refreshing:
        return Report(errors=heard.errors or [Message("The refresh did not finish.")])
    stack = list(_stack_options(arguments))
    try:
        records = Records(pulumi_cli.resources(*stack, "--show-secrets"), _ignored(preview))
        history = pulumi_cli.ask("stack", "history", "--json", *stack) or []
        found = list(_findings(preview, records, _may_be_refreshed(history)))
    except (pulumi_cli.PulumiError, FormatError) as error:
        raise Unreadable(f"The stack's state cannot be read: {error}") from None
    return Report(sorted((each for each in found if everything or each.blocks), key=Finding.rank))


def of_plain_resources(preview: Preview) -> list[Finding]:
    """What the refresh in a preview shows by itself. A component's memory is not in it."""
    plain = [step for step in preview.refreshed if not wrapping.component_of(step.urn, None)]
    found = _findings(replace(preview, refreshed=plain), Records((), {}), refreshed_since=False)
    return [each for each in found if each.blocks]


def _findings(preview: Preview, records: Records, refreshed_since: bool) -> Iterator[Finding]:
    planned = {step.urn: step for step in reversed(preview.steps) if step.op != "refresh"}
    planned |= {step.urn: step for step in preview.steps if step.op == "replace"}
    for step in preview.refreshed:
        if not step.type.startswith("gcp:") or step.old.get("delete") or records.is_external(step.urn):
            continue
        plan, table = planned.get(step.urn), kinds.RESOURCES.get(step.type)
        if not step.new:
            again = "create it again" if plan or preview.failed else "have nothing to do"
            yield _finding(step, (Grade.DESTROYS, again), [], "It was deleted outside Pulumi.")
            continue
        remembered, outcome = records.remembers(step.urn), _by_the_engine(plan)
        if table:
            changes = records.differences(table, step)
            drifted = [each for each in changes if _is_drift(each)]
            rows = [Row.of(replace(each, drift=False)) for each in drifted]
            if remembered and drifted:
                outcomes = (_GUARDED.get(each.verdict, _LEAVES) for each in drifted)
                outcome = min(outcomes, key=lambda each: list(Grade).index(each[0]))
            if benign := [Row.of(each) for each in changes if not _is_drift(each)]:
                text = "Google adds, respells or manages this, so it is not drift."
                yield Finding(step.urn, step.type, step.name, Grade.HELD, Action.HOLD, text, [], benign)
        else:
            rows = _own_diff(step)
        if rows:
            yield _finding(step, outcome, rows, _SIDES)
        if refreshed_since and not remembered:
            if plan is None and preview.failed:
                raise Unreadable(
                    "A refusal ended the preview before it had compared the code. Settle it first."
                )
            known = {row.field for row in rows}
            if older := [row for row in _pending(plan) if row.field not in known]:
                yield replace(
                    _finding(step, outcome, older, f"{_EITHER} {_SIDES}"), status=Status.DRIFT_OR_EDIT
                )


def _is_drift(change: Change) -> bool:
    return change.verdict is Verdict.DRIFTED or (change.drift and change.verdict in _GUARDED)


def _finding(step: Step, outcome: tuple[Grade, str], rows: list[Row], what: str) -> Finding:
    grade, verb = outcome
    text, way_out = f"{what} After a refresh, `pulumi up` would {verb}.", [_WAY_OUT] * bool(rows)
    return Finding(step.urn, step.type, step.name, grade, Action.DRIFT, text, way_out, rows, Status.DRIFT)


def _by_the_engine(plan: Step | None) -> tuple[Grade, str]:
    op = plan.op if plan else ""
    return _REPLACES if op in REPLACING else _UPDATES if op == "update" else _LEAVES


def _own_diff(step: Step) -> list[Row]:
    """For a type without a table. A refresh rewrites the inputs from the cloud."""
    code, cloud = (side.get("inputs", {}) for side in (step.old, step.new))
    moved = [key for key in code if not key.startswith("__") and code[key] != cloud.get(key)]
    live = step.new | {"inputs": cloud}
    rows = properties.rows(replace(step, old=live, new=step.old), step.diffs or moved)
    return [row for row in rows if row.old != row.new or "[secret]" in row.old]


def _pending(plan: Step | None) -> list[Row]:
    """Where the code differs from the state that an earlier refresh left."""
    if plan is None or plan.op not in ("update", *REPLACING):
        return []
    if table := kinds.RESOURCES.get(plan.type):
        quiet = (Verdict.HELD, Verdict.NO_EFFECT)
        changes = (each for each in Review(table, plan).changes if each.verdict not in quiet)
        return [Row.of(replace(each, drift=False, why="")) for each in changes]
    return properties.rows(plan, plan.diffs or plan.causes)


def _may_be_refreshed(history: list[dict[str, Any]]) -> bool:
    """Whether anything that can save a refresh has run since the last update that succeeded."""
    since = list(takewhile(lambda run: (run["kind"], run["result"]) != ("update", "succeeded"), history))
    return bool(since) or not history


def _ignored(preview: Preview) -> dict[str, list[Any]]:
    """What the components have said of their ignore_changes, by the URN of the wrapped resource."""
    return {
        str(urn.child(table.token)): json.loads(each.text.removeprefix(IGNORES))
        for each in preview.diagnostics
        if each.text.startswith(IGNORES)
        if (table := kinds.COMPONENTS.get((urn := Urn.parse(each.urn)).types[-1]))
    }


def _stack_options(arguments: Sequence[str]) -> Iterator[str]:
    for before, word in zip(["", *arguments], arguments, strict=False):
        if before in _STACK_OPTIONS or word.startswith(_STACK_OPTIONS):
            yield word
