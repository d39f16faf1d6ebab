"""Corrects pulumi-gcp's outputs from the cloud, where the ledger that did so has been lost."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace

from ...fields import compare
from ...fields.comparisons import Comparison, name_the_unnamed, walk
from ...fields.rules import Routed, Sides
from ...fields.values import Path, Tree, dig, put
from ..model import Facts, Reading, Table, overlaid


def corrected(table: Table, facts: Facts, live: Tree, is_unseen: Callable[[Path], bool]) -> Facts:
    """Returns `facts` with a reading for each field that a route may have changed in `live`.

    Such a value also counts as the last code, because the stored inputs were held while it was routed.
    """
    stored, last = facts.stored or {}, facts.memory.last
    declared = name_the_unnamed(table.root, facts.declared, None, stored)
    readings = list(_entries(table, declared, stored, live))
    state = overlaid(table.view(stored, declared, last), stored, readings)
    for here in walk(table.root, Sides(declared, last, live), table.place(stored, declared)):
        if here.entry or is_unseen(here.path) or not _may_be_stale(table, here, state, live):
            continue
        believed, found = here.canon_of(dig(state, here.path), dig(state, here.path[:-1])), here.canon().state
        if not compare.meets(here.field, found, believed, here.place):
            readings.append(Reading(here.path, here.values.state, dig(stored, here.path)))
            last = last if here.values.declared is None else put(last, here.path, here.values.state)
    return replace(facts, readings=tuple(readings), memory=replace(facts.memory, last=last))


def _entries(table: Table, declared: Tree, stored: Tree, live: Tree) -> Iterator[Reading]:
    """Yields a reading for each part that a route has added or deleted."""
    for name, entries in declared.items():
        for key in entries if table.root.child(name).keyed and isinstance(entries, dict) else ():
            if (dig(live, (name, key)) is None) != (dig(stored, (name, key)) is None):
                yield Reading((name, key), dig(live, (name, key)), dig(stored, (name, key)))


def _may_be_stale(table: Table, here: Comparison, state: Tree, live: Tree) -> bool:
    """Returns True if the field has a route, or is in a part that has been created again."""
    if any(isinstance(rule, Routed) for rule in here.field.handlings):
        return True
    if here.values.state is None or here.values.declared is None:
        return False
    before, now = (
        table.lifecycle.marks_of(table.lifecycle.part_at(here.path), side) for side in (state, live)
    )
    return bool(before and now and set(before).isdisjoint(now))
