"""Advancing the memory on evidence: what the cloud answered to a create, an update or a route."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import replace

from . import compare
from .diffing import handling
from .memory import Memory
from .paths import field_at
from .plan import Change, Plan
from .rules import NoEffect
from .sites import Sides, name_the_unnamed, walk
from .table import Table
from .values import Path, Tree, dig, is_word, put, within


def born(table: Table, declared: Tree, stored: Tree, before: Memory) -> Memory:
    """The memory of an incarnation that was created from `declared`."""
    declared = name_the_unnamed(table.root, declared, None, stored)
    fresh = Memory(
        secrets=before.secrets,
        incarnation=tuple(table.incarnation(stored)),
        predecessor=before.predecessor,
        tolerated={},
    )
    return answered(table, fresh, declared, table.view(stored, declared, declared), [()])


def answered(table: Table, memory: Memory, declared: Tree, state: Tree, sent: Collection[Path]) -> Memory:
    """`memory` once everything at or below the paths in `sent` was sent, and `state` came back."""

    def was_sent(path: Path) -> bool:
        return any(within(path, each) for each in sent)

    last = memory.last
    for path in sent:
        last = _advanced(last, declared, path)
    settled = {path: value for path, value in memory.settled.items() if not was_sent(path)}
    missed = {path for path in memory.missed if not was_sent(path)}
    chosen = {path: value for path, value in memory.chosen.items() if not was_sent(path)}
    # A route leaves the field among the stored inputs, which matters once a refresh has emptied it there.
    cleared = (path for path in sent if is_word(dig(memory.last, path)) and not dig(last, path))
    chosen |= {path: "" for path in cleared if field_at(table.root, path).guarded}
    for site in walk(table.root, Sides(last, memory.last, state), table.place(state, declared)):
        if not was_sent(site.path) or site.values.declared == site.values.state:
            continue
        want, was, have = site.canon()
        # Once it has been sent, a vague value is met by whatever the cloud made of it.
        removed = None if site.field.shape == "str" else was
        if compare.meets(site.field, want, have, site.place, removed) or site.owner():
            continue
        if isinstance(handling(site), NoEffect):
            continue
        unmoved = was is not None and was != want and compare.meets(site.field, was, have, site.place)
        if want is None and not unmoved:
            chosen[site.path] = site.values.state
            continue
        settled[site.path] = site.values.state
        if unmoved or not compare.may_meet(site.field, want, have, site.place):
            missed.add(site.path)
    doubted = frozenset(path for path in memory.doubted if not was_sent(path))
    return replace(
        memory, last=last, settled=settled, missed=frozenset(missed), chosen=chosen, doubted=doubted
    )


def _advanced(last: Tree, declared: Tree, path: Path) -> Tree:
    """`last` with the declared value at `path`, and without the blocks that this leaves empty."""
    last = put(last, path, dig(declared, path))
    while (path := path[:-1]) and dig(last, path) == {} and dig(declared, path) is None:
        last = put(last, path, None)
    return last


def updated(
    plan: Plan, passed: Collection[Change], stored: Tree, was_stepped: Callable[[Change], bool]
) -> Memory:
    """The memory after pulumi-gcp was given the changes in `passed` and left `stored`.

    An output that moved is evidence that the edit arrived. One that did not may mean that the cloud ignored
    it or that the resource was not targeted, and only `was_stepped` can tell.
    """
    arrived = [
        change.path
        for change in passed
        if dig(stored, change.path) != dig(plan.stored, change.path) or was_stepped(change)
    ]
    state = plan.table.view(stored, plan.declared, plan.memory.last)
    return answered(plan.table, plan.memory, plan.declared, state, arrived)


def unsent(memory: Memory, last: Tree, paths: Collection[Path]) -> Memory:
    """`memory` with the edits at `paths` still to be made."""
    reverted = memory.last
    for path in paths:
        reverted = put(reverted, path, dig(last, path))
    settled = {path: value for path, value in memory.settled.items() if path not in paths}
    return replace(memory, last=reverted, settled=settled, missed=memory.missed.difference(paths))
