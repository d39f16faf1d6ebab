"""The record of one pool's replacement, which lasts from its approval until the old pool has gone."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypedDict

from ...decision.model import Memory
from ...fields.values import Tree

#: The keys that every stored record has.
_ALWAYS = ("id", "size", "edited", "ignored", "stray", "retire")


class Observed(TypedDict, total=False):
    """What has been seen of a pool, in the cloud or in state. `PoolMove` explains the keys."""

    size: int | None
    total: int | None
    zones: Sequence[str] | None
    version: str | None
    withdrawn: bool
    usual: bool
    private: bool
    groups: Sequence[str] | None
    others: Tree
    limits: Tree | None


@dataclass(frozen=True)
class PoolMove:
    """An entry of `Memory.outgoing`. The names of the fields are keys of the stored format."""

    #: The ID of the resource: the cluster's, for a pool that is part of it.
    id: str = ""
    #: The old pool's name. It is set only in the step that follows the creation of a pool with another name.
    name: str = ""

    #: The old pool's nodes in its largest zone, and in all zones.
    size: int | None = None
    total: int | None = None
    zones: Sequence[str] | None = None
    version: str | None = None
    #: GKE no longer offers that version.
    withdrawn: bool = False
    #: It is the control plane's version, which a new pool gets without asking.
    usual: bool = False
    private: bool = False
    #: The names of its instance groups, which tell it from a new pool of the same name.
    groups: Sequence[str] | None = None
    #: Its `autoscaling`, and the other arguments that a new pool takes over if the code ignores them.
    limits: Tree | None = None
    others: Tree = field(default_factory=dict)

    #: The arguments that the edit changes, which are not taken over.
    edited: Sequence[str] = ()
    #: The dotted fields that are not the code's to set.
    ignored: Sequence[str] = ()
    #: The name of a successor that a killed run has created, and that is not in state.
    stray: str = ""
    #: The pool rolls over to a new name, so it is drained once its successor runs.
    retire: bool = False
    #: For a pool that rolls over: the fingerprint of its arguments before the move.
    before: str | None = None

    #: The fingerprint of the new arguments if a route moves the pool. None if the engine replaces it.
    settings: str | None = None
    #: The route has already made the new pool, and the code now asks for the old one again.
    moved: bool = False
    #: Rollover is off, so the route makes no temporary pool.
    abrupt: bool = False
    #: The pool is drained, and has no successor.
    leaves: bool = False
    #: The seat stores nothing until the end, so a size other than `stored`, that in state, goes in a label.
    labels_size: bool = False
    stored: int | None = None

    @property
    def is_routed(self) -> bool:
        return self.settings is not None

    def is_other_than(self, groups: Sequence[str]) -> bool:
        """Returns True if a pool with these instance groups is known not to be the old pool."""
        return self.groups is not None and set(self.groups).isdisjoint(groups)

    def observing(self, found: Observed) -> PoolMove:
        """Returns the move with those values of `found` that are known."""
        known: Tree = {key: value for key, value in found.items() if value is not None}
        return replace(self, **known)

    def dump(self) -> Tree:
        """Returns the stored form, in which `labels_size` is the presence of `stored`."""
        empty = vars(PoolMove())
        record = {key: value for key, value in vars(self).items() if key in _ALWAYS or value != empty[key]}
        if record.pop("labels_size", False):
            record["stored"] = self.stored
        return record

    @classmethod
    def load(cls, record: Mapping[str, Any]) -> PoolMove:
        return cls(**record, labels_size="stored" in record)


def moves_in(memory: Memory) -> dict[str, PoolMove]:
    """Returns the moves that have begun and not ended, by the pool's name."""
    return {name: PoolMove.load(record) for name, record in memory.outgoing.items()}


def dump_moves(moves: Mapping[str, PoolMove]) -> dict[str, Tree]:
    """Returns `moves` as the value of `Memory.outgoing`."""
    return {name: move.dump() for name, move in moves.items()}
