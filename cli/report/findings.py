"""The report and its findings. The enums' values are part of the JSON format."""

from __future__ import annotations

import enum
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ...providers.config import Config
from ...providers.data_types import LOSSES
from ...providers.decision.approval import Removal
from ...providers.decision.messages import Action as Action
from ...providers.decision.messages import Grade as Grade
from ...providers.decision.messages import Row
from ...providers.decision.messages import Status as Status


class Need(enum.Enum):
    """Whether a replacement that pulumi-gcp plans is needed."""

    FALSE = "false"
    AVOIDABLE = "avoidable"
    REAL = "real"
    UNDETERMINED = "undetermined"


class Outcome(enum.Enum):
    PASSED = "passed"
    BLOCKED = "blocked"
    DRIFT = "drift"
    FAILED = "failed"


TITLES = {
    Grade.DESTROYS: "Destroys",
    Grade.MAY_REPLACE: "May replace",
    Grade.IMPOSSIBLE: "Cannot be made",
    Grade.DISRUPTS: "Disrupts workloads",
    Grade.IN_PLACE: "In place",
    Grade.HELD: "Held",
}
_ACTIONS = {
    Action.DELETE: "deletion",
    Action.REPLACE: "replacement",
    Action.DELETE_PART: "deletion of a pool",
    Action.REBUILD_PART: "rebuild of a pool",
    Action.UPDATE: "update",
    Action.FORGET: "leaves the stack",
    Action.NO_EFFECT: "edit without effect",
    Action.NOT_IN_FORCE: "not in force",
    Action.DRIFT: "changed outside Pulumi",
    Action.HOLD: "held back from pulumi-gcp",
    Action.ENDED: "ended by itself",
}
_NEEDS = {
    Need.FALSE: "false replacement",
    Need.AVOIDABLE: "replacement, avoidable in place",
    Need.REAL: "real replacement",
    Need.UNDETERMINED: "replacement",
}
_RANKS = {member: rank for kind in (Grade, Status, Action) for rank, member in enumerate(kind)}


class TokenEntry(NamedTuple):
    key: str
    token: str


@dataclass(slots=True)
class Finding:
    """One thing that would happen to one resource."""

    urn: str
    type: str
    name: str
    grade: Grade
    action: Action
    consequence: str
    way_out: list[str] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)
    status: Status = Status.OK
    need: Need | None = None
    #: What `authorize` is asked about it, and the tokens of which each would approve it.
    removal: Removal | None = None
    tokens: Sequence[str] = ()
    #: The entry of steady:approve that its way out sets, and the token that the config has for it.
    asks: TokenEntry | None = None
    approved_by: str = ""
    #: True if it only follows from what happens to its cluster, so that it is not counted again.
    follows: bool = False
    #: The catalog's names for the fields that the notice of a component or the plugin is about.
    fields: Sequence[str] = ()
    #: The resource's label in the report, if that is not its type and name.
    subject: str = ""

    @property
    def blocks(self) -> bool:
        return self.status in (Status.REFUSED, Status.BLOCKED, Status.DRIFT, Status.DRIFT_OR_EDIT)

    @property
    def what(self) -> str:
        return _NEEDS[self.need] if self.need else _ACTIONS[self.action]

    @property
    def loses_data(self) -> bool:
        """True if it destroys data and no gate covers it, so that the report has to point it out."""
        return self.status is Status.UNGATED and self.type in LOSSES

    def rank(self) -> tuple[int, bool, int, int, str]:
        return _RANKS[self.grade], not self.loses_data, _RANKS[self.status], _RANKS[self.action], self.urn


@dataclass(frozen=True)
class Remark:
    text: str
    urn: str = ""


@dataclass
class Report:
    #: Worst first.
    findings: list[Finding] = field(default_factory=list)
    errors: list[Remark] = field(default_factory=list)
    warnings: list[Remark] = field(default_factory=list)
    #: Pulumi's own count of each operation.
    operations: dict[str, int] = field(default_factory=dict)
    #: The type and name of each cloud resource that would be created.
    creations: list[str] = field(default_factory=list)
    #: Settings and circumstances that weaken the verdict, to be shown before all else.
    alerts: list[str] = field(default_factory=list)
    #: The settings that it was judged by, and the tokens there that approve nothing.
    config: Config = field(default_factory=Config)
    spent: frozenset[str] = frozenset()
    report_only: bool = False
    #: True for a report of `drift`, whose rows have the cloud's value and then the code's.
    of_drift: bool = False

    @property
    def outcome(self) -> Outcome:
        if self.errors:
            return Outcome.FAILED
        if not any(finding.blocks for finding in self.findings):
            return Outcome.PASSED
        return Outcome.DRIFT if self.of_drift else Outcome.BLOCKED

    @property
    def exit_code(self) -> int:
        return 2 if self.errors else int(self.outcome is not Outcome.PASSED and not self.report_only)

    @property
    def approved_by_tokens(self) -> list[Finding]:
        return [each for each in self.findings if each.approved_by]

    def verdict(self) -> str:
        """Returns the outcome as one sentence."""
        if self.errors:
            return "Failed: there is no complete preview to judge."
        # Count one edit as one refusal, even if it also replaces pools or is refused for several reasons.
        leading = [each for each in self.findings if not each.follows]
        leading = (
            leading
            if any(each.blocks for each in leading) or self.outcome is Outcome.PASSED
            else self.findings
        )
        counts = Counter(status for status, _ in {(each.status, each.urn) for each in leading})
        if self.of_drift:
            kinds = {Status.DRIFT: "changed outside Pulumi", Status.DRIFT_OR_EDIT: "drifted or edited"}
            parts = ", ".join(f"{counts[status]} {word}" for status, word in kinds.items() if counts[status])
            return f"Drift: {parts}." if parts else "No drift."
        words = {
            Status.REFUSED: "refused",
            Status.BLOCKED: "not approved",
            Status.APPROVED: "approved",
            Status.UNGATED: "destructive outside the gate",
        }
        parts = ", ".join(f"{counts[status]} {word}" for status, word in words.items() if counts[status])
        if self.outcome is Outcome.PASSED:
            return f"Passed: {parts or 'nothing is destroyed'}."
        return f"Blocked (report only): {parts}." if self.report_only else f"Blocked: {parts}."

    def plan(self) -> str:
        """Returns Pulumi's step counts as one sentence, or "" if the preview gave none."""
        counts = ", ".join(f"{count} {op}" for op, count in self.operations.items())
        return counts and f"Pulumi's steps: {counts}."
