"""One field that differs, and what becomes of it."""

from __future__ import annotations

import dataclasses
import enum
from dataclasses import dataclass
from typing import Any

from ...fields.route import Route
from ...fields.rules import DELETES_PART, Handling, Impossible, NoEffect, Routed
from ...fields.values import Path


class Verdict(enum.Enum):
    #: The values differ as written, but nothing has to happen.
    HELD = "held"
    #: pulumi-gcp updates it in place.
    PASSED = "passed"
    #: The ledger's provider updates it in place.
    ROUTED = "routed"
    #: Needs a new resource, and approval.
    REPLACES = "replaces"
    #: Needs a new part inside the resource, such as a pool, and approval.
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

    @property
    def route(self) -> Route | None:
        return self.rule.route if self.verdict is Verdict.ROUTED and isinstance(self.rule, Routed) else None

    @property
    def deletes_part(self) -> bool:
        return self.disruption is DELETES_PART

    def refused(self, rule: Impossible) -> Change:
        return dataclasses.replace(self, verdict=Verdict.IMPOSSIBLE, rule=rule, why=rule.why)


#: The rule of drift that an adoption or an upgrade finds.
SPARED = NoEffect("", "an adoption or an upgrade writes nothing, so the next update will put it back")
#: The rule of drift that an update comes across after its first write.
UNANNOUNCED = NoEffect("", "the preview did not show this")

IN_PLACE = (Verdict.PASSED, Verdict.ROUTED)
NEED_APPROVAL = (Verdict.REPLACES, Verdict.REBUILDS)
#: Verdicts under which the declared value is not in force yet.
PENDING = (*IN_PLACE, *NEED_APPROVAL, Verdict.MAY_REPLACE, Verdict.IMPOSSIBLE)
