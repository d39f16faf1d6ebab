"""What the diff decides."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass

from ...fields.rules import Sides
from ...fields.values import Path, Tree
from .change import IN_PLACE, NEED_APPROVAL, PENDING, Change, Verdict
from .memory import Memory
from .table import Table


@dataclass(frozen=True)
class Plan:
    """The diff of one resource."""

    table: Table
    changes: tuple[Change, ...]
    #: The code, with ignored map keys and list items at their live values.
    declared: Tree = dataclasses.field(repr=False)
    #: pulumi-gcp's stored outputs.
    stored: Tree = dataclasses.field(repr=False)
    #: The same, corrected by what the ledger knows.
    state: Tree = dataclasses.field(repr=False)
    #: The memory to keep if nothing is applied: it has advanced wherever nothing has to happen.
    memory: Memory = dataclasses.field(repr=False)
    ignored: frozenset[Path] = dataclasses.field(repr=False, default=frozenset())
    #: Where `declared` has the value that a removal returns to.
    reset: frozenset[Path] = dataclasses.field(repr=False, default=frozenset())
    #: The parts that roll over and keep their names. The empty path is the resource itself.
    rolled: frozenset[Path] = frozenset()
    #: A run that ends well deletes this resource's predecessor, although this one is not known to run.
    awaits_successor: bool = False

    @property
    def sides(self) -> Sides:
        return Sides(self.declared, self.memory.last, self.state)

    def of(self, *verdicts: Verdict) -> list[Change]:
        return [change for change in self.changes if change.verdict in verdicts]

    @property
    def replaces(self) -> list[Change]:
        """The changes that would, or might, replace the resource or rebuild one of its parts."""
        return self.of(*NEED_APPROVAL, Verdict.MAY_REPLACE)

    @property
    def in_place(self) -> list[Change]:
        return self.of(*IN_PLACE)

    @property
    def empty(self) -> bool:
        """Nothing would be done, and nothing refused."""
        return not self.of(*PENDING)
