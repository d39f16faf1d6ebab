"""The stack as one frozen value: the settings, each resource's record, and what the run does to it."""

from __future__ import annotations

import enum
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from ...config import Config
from ...fields import secrets, wire
from .handover import SPENT
from .notices import Notice


class Key(NamedTuple):
    """One resource in one run. An ID is not enough: a Cloud SQL instance's is its bare name."""

    urn: str
    id: str
    project: str = ""


class Fate(enum.Enum):
    KEPT = enum.auto()
    #: Its change is refused.
    REFUSED = enum.auto()
    #: It is replaced, and may be.
    REPLACED = enum.auto()
    #: The engine replaces or deletes it. Whether it may is still to be asked.
    FORCED = enum.auto()
    DELETED = enum.auto()


class PlannedFate(NamedTuple):
    """What the run does to one resource."""

    fate: Fate = Fate.KEPT
    #: The name of its replacement, if what names the old one as text would not follow.
    successor: str = ""
    #: Why it is refused, if the resources inside it would otherwise go with it.
    refusals: tuple[Notice, ...] = ()


@dataclass(frozen=True)
class Record:
    """One resource in state. `providers.records` makes these."""

    urn: str = ""
    type: str = ""
    name: str = ""
    id: str = ""
    #: What tells this incarnation from an earlier one with its ID. None if the seat cannot see that.
    marks: tuple[str, ...] | None = ()
    #: The ID of the resource that it is inside, and dies with: a pool's cluster.
    owner: str = ""
    #: As Pulumi has it.
    raw: Mapping[str, Any] = field(default_factory=dict, repr=False)
    #: Its `deletion_policy` and `deletion_protection` arguments.
    policy: str = ""
    protection: bool = False
    #: Its `protect` and `retain_on_delete` options.
    protect: bool = False
    retained: bool = False
    #: `protect` is the code's. Otherwise it is state's, and the update may lift it.
    protect_in_code: bool = False
    #: The cloud has just been seen not to have it.
    gone: bool = False
    provider: str = ""
    #: The URN of the component of ours that wraps it.
    component: str = ""
    #: The URNs that the engine deals with first, and those that it takes a value from. None if not known.
    after: frozenset[str] | None = None
    fed_by: frozenset[str] = frozenset()
    #: The old copy that a replacement has yet to delete.
    pending_delete: bool = False
    #: It is only read, or a replacement has deleted it already.
    unowned: bool = False
    #: Its last create or update failed.
    failed: bool = False
    #: When Pulumi last wrote to it. None if the seat cannot see that.
    modified: str | None = None
    #: The URN in its `deleted_with` option.
    deleted_with: str = ""
    #: Its type has a table, and so is gated whatever the settings are.
    has_table: bool = False
    #: The names of the parts that its outputs list, such as pools, whoever manages them.
    parts: tuple[str, ...] = ()

    @property
    def key(self) -> Key:
        return Key(self.urn, self.id, str(wire.unwrapped(self.outputs.get("project"))[0] or ""))

    @property
    def spent(self) -> str:
        """Stands for the tokens for unknown values that updates have been given."""
        return str(wire.unwrapped(self.inputs.get(SPENT))[0] or "")

    @property
    def inputs(self) -> Mapping[str, Any]:
        return self.raw.get("inputs") or {}

    @property
    def outputs(self) -> Mapping[str, Any]:
        return self.raw.get("outputs") or {}

    @property
    def stays_in_cloud(self) -> bool:
        """True if Pulumi's deletion of it only forgets it."""
        return self.retained or self.policy == "ABANDON"


@dataclass(frozen=True)
class Program:
    """What components know of each other from the program, which state cannot tell. By logical name."""

    #: The members that roll over.
    rolling: frozenset[str] = frozenset()
    #: The members whose owner is given as text, with that text.
    literal: frozenset[tuple[str, str]] = frozenset()
    #: The IDs that are being imported.
    imported: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Stack:
    """Reading state costs a run of the CLI, so a seat leaves `records` empty while nothing is at stake."""

    config: Config = field(default_factory=Config)
    records: Sequence[Record] = field(default=(), repr=False)
    program: Program = Program()
    #: As far as the seat knows it. What is not listed is kept.
    planned: Mapping[Key, PlannedFate] = field(default_factory=dict)

    def fate(self, record: Record) -> Fate:
        return self.planned.get(record.key, PlannedFate()).fate

    def planned_for_owner(self, record: Record) -> PlannedFate:
        """Returns what the run does to the resource that `record` is inside."""
        found = (each for key, each in self.planned.items() if key.id == record.owner)
        return next(found, PlannedFate()) if record.owner else PlannedFate()

    def at(self, urn: str) -> Record | None:
        return self._by_urn.get(urn)

    def find(self, type_token: str, key: Key) -> Record | None:
        """Returns the record with this ID, which an alias does not change.

        Of several with that ID, the URN decides, or else the project.
        """
        found = (each for each in self._by_id.get(key.id, ()) if each.type == type_token)
        return max(
            found, key=lambda each: (each.urn == key.urn, each.key.project == key.project), default=None
        )

    def owner(self, record: Record) -> Record | None:
        return next((each for each in self._by_id.get(record.owner, ()) if record.owner), None)

    def mirrors_a_secret(self, resource_id: str) -> bool:
        """Returns True if a resource inside this one has a secret, which the cloud reports here too."""
        return any(secrets.has_secret(each.inputs) for each in self.members(resource_id))

    def members(self, resource_id: str) -> Sequence[Record]:
        """Returns the resources inside this one: a cluster's pools."""
        return self._by_owner.get(resource_id, ()) if resource_id else ()

    def fed_by(self, urn: str) -> Sequence[Record]:
        return self._by_source.get(urn, ())

    def comes_after(self, record: Record, urn: str) -> bool:
        """Returns True if `record` depends on `urn`, directly or through other resources."""
        seen, waiting = set[str](), list(record.after or ())
        while waiting and urn not in seen:
            if (each := waiting.pop()) not in seen:
                seen.add(each)
                waiting += (self.at(each) or Record()).after or ()
        return urn in seen

    @cached_property
    def _by_urn(self) -> dict[str, Record]:
        return {each.urn: each for each in self.records if not each.pending_delete}

    @cached_property
    def _by_id(self) -> Mapping[str, list[Record]]:
        return self._grouped("id")

    @cached_property
    def _by_owner(self) -> Mapping[str, list[Record]]:
        return self._grouped("owner")

    @cached_property
    def _by_source(self) -> Mapping[str, list[Record]]:
        groups = defaultdict(list)
        for each in self.records:
            for urn in each.fed_by:
                groups[urn].append(each)
        return groups

    def _grouped(self, attribute: str) -> Mapping[str, list[Record]]:
        groups = defaultdict(list)
        for each in self.records:
            if not each.unowned:
                groups[getattr(each, attribute)].append(each)
        return groups
