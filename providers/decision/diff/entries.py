"""The entries of a map that go by a route, because pulumi-gcp would leave them as they are."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ...fields import compare, paths
from ...fields.rules import Emptiable, Impossible, Sides
from ...fields.values import Path, Tree, dig
from ..model import Change, Facts, Reading, Table, Verdict
from .ordering import routed

_UNDOES = Impossible(
    "",
    "pulumi-gcp has not seen that a label was emptied, and would put the old value back along with this",
    hint="Run `pulumi refresh`, then make this change.",
)
_HIDES = Impossible(
    "",
    "pulumi-gcp has to make the removal, and would report the new empty label without sending it",
    hint="Use two updates: first remove the one label, then add the other.",
)


def _rules(table: Table) -> dict[Path, Emptiable]:
    return {(rule.paths,): rule for rule in table.rules if isinstance(rule, Emptiable)}


def is_entry(table: Table, path: Path) -> bool:
    return path[:-1] in _rules(table)


def is_outdated(table: Table, reading: Reading, stored: Tree) -> bool:
    """Returns True if `reading` is of an entry that pulumi-gcp's next request would have otherwise."""
    rule = _rules(table).get(reading.path[:-1])
    return rule is not None and dig(stored, (rule.whole, reading.path[-1])) != reading.live


def added(table: Table, changes: Sequence[Change], stored: Tree) -> set[Path]:
    """Returns the entries that pulumi-gcp is to add. Unless it stores them, no refresh will show them."""
    return {
        (*each.path, key)
        for each in changes
        if (rule := _rules(table).get(each.path)) and isinstance(each.new, dict)
        for key in each.new
        if dig(stored, (rule.whole, key)) is None
    }


def given_up(table: Table, facts: Facts) -> tuple[Reading, ...]:
    """Returns a reading of each entry that an interrupted update may have added, and that the code lacks."""
    memory, stored = facts.memory, facts.stored or {}
    return tuple(
        Reading(path, sent, None)
        for path in sorted(memory.unconfirmed, key=repr)
        if (rule := _rules(table).get(path[:-1])) and (sent := dig(memory.sent_code, path)) is not None
        if dig(facts.declared, path) is None and dig(stored, path) is None
        # With another value, it is somebody else's.
        if dig(stored, (rule.whole, path[-1])) in (None, sent)
    )


def split(table: Table, changes: Sequence[Change], facts: Facts, sides: Sides) -> Iterator[Change]:
    """Yields `changes`, with the entries that need a route as changes of their own."""
    rules = _rules(table)
    for change in changes:
        if change.verdict in (Verdict.PASSED, Verdict.NOT_IN_FORCE) and change.path in rules:
            yield from _split(table, rules[change.path], change, facts, sides)
        else:
            yield change


def _read_entries(path: Path, facts: Facts) -> list[Reading]:
    """Returns the readings of the map's entries that have been set without pulumi-gcp's knowing."""
    return [each for each in facts.readings if each.path[:-1] == path and each.outranks(facts.stored or {})]


def _is_behind(table: Table, path: Path, facts: Facts) -> bool:
    """Returns True if pulumi-gcp's next request would take back an entry that is known to have been set."""
    certain = (each for each in _read_entries(path, facts) if each.path not in facts.memory.unconfirmed)
    return any(is_outdated(table, each, facts.stored or {}) for each in certain)


def _split(table: Table, rule: Emptiable, change: Change, facts: Facts, sides: Sides) -> list[Change]:
    stored = facts.stored or {}
    read = [each.path for each in _read_entries(change.path, facts)]
    entries = list(_entries(table, change, sides, [*read, *facts.memory.routed]))
    behind = _is_behind(table, change.path, facts)
    ours = [each for each in entries if each.new == "" or each.path in (*read, *facts.memory.routed)]
    if not (entries and (ours or read)):
        return [change]
    # pulumi-gcp has to remove the entries that it has set, or it sets them again, empty.
    if not any(each.new is None and dig(stored, each.path) is not None for each in entries):
        return [routed(each, rule.route, rule.why) for each in entries]
    if behind or any(each.new == "" and each.old is None for each in ours):
        return [change.refused(_UNDOES if behind else _HIDES)]
    return [change, *(routed(each, rule.route, rule.why) for each in ours)]


def _entries(table: Table, change: Change, sides: Sides, known: Sequence[Path]) -> Iterator[Change]:
    """Yields a change for each entry that differs, of those that the code has or had or `known` names."""
    node, place = paths.field_at(table.root, change.path), table.place(sides.state)
    declared, last, state = (compare.canon(node, dig(side, change.path) or {}, None, place) for side in sides)
    if not (isinstance(declared, dict) and isinstance(last, dict)):
        return
    for key in dict.fromkeys([*declared, *last, *(path[-1] for path in known if path[:-1] == change.path)]):
        if declared.get(key) != state.get(key):
            path = (*change.path, key)
            name = change.field if change.secret else paths.spell(table.root, path)
            yield replace(change, field=name, path=path, old=state.get(key), new=declared.get(key))
