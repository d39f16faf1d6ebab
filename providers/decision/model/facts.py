"""All that a decision is made from."""

from __future__ import annotations

import enum
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from ...fields import paths
from ...fields.rules import Sides
from ...fields.values import Path, Tree, within
from .change import Change
from .memory import Memory, Reading
from .stack import Fate, Record, Stack

#: The path under which a change of provider is reported and approved.
PROVIDER = ("opts", "provider")


@dataclass(frozen=True)
class Approval:
    #: True, or patterns from `paths.parse`.
    allowed: bool | tuple[Path, ...] = False
    #: `pulumi-steady check` runs this preview, which therefore goes on as if everything were approved.
    reviewed: bool = False

    def covers(self, change: Change, sides: Sides) -> bool:
        if isinstance(self.allowed, bool):
            return self.allowed
        allowed = (path for pattern in self.allowed for path in paths.expand(pattern, *sides))
        return any(within(change.path, path) for path in allowed)


class Owner(enum.Enum):
    """What this run does to the resource that this one is inside, as a pool is inside its cluster."""

    KEPT = enum.auto()
    REFUSED = enum.auto()
    REPLACED = enum.auto()
    #: Replaced under a new name, which the code of this one does not follow.
    RENAMED = enum.auto()


@dataclass(frozen=True)
class Facts:
    declared: Tree = field(repr=False)
    #: pulumi-gcp's stored outputs. None if the resource is new.
    stored: Tree | None = field(default=None, repr=False)
    memory: Memory = field(default_factory=Memory)
    readings: tuple[Reading, ...] = field(default=(), repr=False)
    approval: Approval = field(default_factory=Approval)
    #: Patterns from `paths.parse`.
    ignore: Sequence[Path] = ()
    replace_on: Sequence[Path] = ()
    importing: bool = False
    #: Unless an update follows at once, the engine stores the cloud's values as the inputs: secrets in the
    #: clear, and blanks that Check rejects when a hold brings them back.
    imports_in_the_clear: bool = False
    #: pulumi-gcp's last operation failed, so its outputs may show edits that never arrived.
    failed: bool = False
    #: The names of the old and the new provider, if that changes.
    provider: tuple[str, str] | None = None
    #: The engine is old enough to replace the resource for that, whatever the settings are.
    provider_replaces: bool = False
    #: The owner as the code names it, and its version once its edits are made. Empty if that is not known.
    declared_owner: str = ""
    owner_version: str = ""
    #: The routes would really run, so it is worth loading an API's client to check their requests.
    routing: bool = True
    rollover: bool = False
    #: What the table's `Lifecycle.survey` has read, if anything. Only that object looks inside.
    survey: Any = field(default=None, repr=False)
    #: Also say what is held.
    explain: bool = False
    stack: Stack = field(default_factory=Stack, repr=False)
    #: The resource in `stack`, with the options that the code gives it now.
    record: Record = field(default_factory=Record, repr=False)
    #: What pulumi-gcp was last given, if the seat has looked that up.
    inputs: Tree | None = field(default=None, repr=False)
    #: The arguments that have a secret in the code, and have it in the clear among those inputs.
    exposed: frozenset[Path] = frozenset()
    #: The engine puts a held value back among the inputs, where Check sees it.
    holds_reset_inputs: bool = True
    #: The seat is asked about plain resources too, so it can have any member follow its owner.
    sees_every_resource: bool = False
    #: The engine refreshes in this run, and the seat has to decide before it can see what that finds.
    refreshing: bool = False
    #: The engine does not refresh in this run, and takes a hold whose parent the stored inputs lack.
    holds_narrowly: bool = False
    #: After a write, the only places that may still be routed. None before it.
    announced: frozenset[Path] | None = None
    #: The seat could not start it again after pulumi-gcp has failed, so a route is to stop it where one can.
    routes_stops: bool = False
    #: State has the resource as running, and it has just been seen stopped.
    found_stopped: bool = False

    @property
    def owner(self) -> Owner:
        planned = self.stack.planned_for_owner(self.record)
        if planned.fate not in (Fate.REPLACED, Fate.FORCED):
            return Owner.REFUSED if planned.fate is Fate.REFUSED else Owner.KEPT
        old, named = (each.rpartition("/")[2] for each in (self.record.owner, self.declared_owner))
        return Owner.RENAMED if planned.successor not in ("", old) and named == old else Owner.REPLACED

    @property
    def members(self) -> Sequence[Record]:
        """The resources of their own that are inside this one."""
        return self.stack.members((self.stored or {}).get("id", ""))
