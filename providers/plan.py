"""What the diff decides."""

from __future__ import annotations

import dataclasses
import enum
from dataclasses import dataclass
from typing import Any

from .memory import Memory
from .rules import Handling
from .table import Table
from .values import Path, Tree


class Verdict(enum.Enum):
    #: The values differ as written, but nothing has to happen.
    HELD = "held"
    #: pulumi-gcp updates it in place.
    PASSED = "passed"
    #: The ledger's provider updates it in place.
    ROUTED = "routed"
    #: Needs a new resource, and approval.
    REPLACES = "replaces"
    #: Needs a new pool inside the cluster, and approval.
    REBUILDS = "rebuilds"
    #: The value is not known yet, and another value than today's would need approval.
    MAY_REPLACE = "may replace"
    #: Cannot be done, approved or not.
    IMPOSSIBLE = "impossible"
    #: An edit that changes nothing in the cloud.
    NO_EFFECT = "no effect"
    #: Declared and sent, but the cloud has another value.
    NOT_IN_FORCE = "not in force"
    #: Changed outside Pulumi, and left as it is.
    DRIFTED = "drifted"


@dataclass(frozen=True)
class Change:
    """One field that differs, and what becomes of it. `old` and `new` may be secret: see `secret`."""

    #: In the user's Python spelling.
    field: str
    verdict: Verdict
    old: Any = dataclasses.field(repr=False)
    new: Any = dataclasses.field(repr=False)
    why: str
    path: Path = dataclasses.field(repr=False, default=())
    #: The rule that decided, for its hint, disruption and route.
    rule: Handling | None = dataclasses.field(repr=False, default=None)
    #: The code did not change; the cloud did.
    drift: bool = False
    secret: bool = False
    #: What is lost in security, if this removes a value that protects.
    weakens: str = ""

    @property
    def disruption(self) -> str:
        return self.rule.disruption if self.rule and self.verdict in IN_PLACE else ""


IN_PLACE = (Verdict.PASSED, Verdict.ROUTED)
NEED_APPROVAL = (Verdict.REPLACES, Verdict.REBUILDS)
#: Verdicts under which the declared value is not in force yet.
PENDING = (*IN_PLACE, *NEED_APPROVAL, Verdict.MAY_REPLACE, Verdict.IMPOSSIBLE)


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

    def of(self, *verdicts: Verdict) -> list[Change]:
        return [change for change in self.changes if change.verdict in verdicts]

    @property
    def replaces(self) -> list[Change]:
        """The changes that would, or might, replace the resource or rebuild one of its pools."""
        return self.of(*NEED_APPROVAL, Verdict.MAY_REPLACE)

    @property
    def in_place(self) -> list[Change]:
        return self.of(*IN_PLACE)

    @property
    def empty(self) -> bool:
        """Nothing would be done, and nothing refused."""
        return not self.of(*PENDING)
