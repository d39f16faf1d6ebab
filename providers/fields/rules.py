"""The kinds of rule that a table is made of.

A rule names its fields in `paths`: dotted Python names without list positions, separated by white space,
where ``a.{b c}`` stands for ``a.b a.c``, and ``*.b`` for every field whose path ends in ``b``. Every rule
gives its reason in `why`, in words fit for a user.
"""

from __future__ import annotations

import dataclasses
import enum
import re
from collections.abc import Callable, Iterator
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from .meanings import Meaning, Place
from .route import Route

if TYPE_CHECKING:
    from .catalog import Field


class Disruption(str, enum.Enum):
    """The disruptions that other code tests for, by identity. A rule may give any other as plain text."""

    RECREATES_NODES = "GKE will recreate the nodes"
    REMOVES_NODES = "nodes will be drained and deleted"
    DELETES_PART = "its nodes will be deleted, by default without regard to PodDisruptionBudgets"
    STOPS = "the VM will be stopped and started again"

    def __str__(self) -> str:
        return str(self.value)


RECREATES_NODES, REMOVES_NODES, DELETES_PART, STOPS = Disruption


class Sides(NamedTuple):
    declared: Any
    last: Any
    state: Any

    def at(self, key: str) -> Sides:
        return Sides(*(side.get(key) if isinstance(side, dict) else None for side in self))


# Not frozen, because a diff makes many and that would treble their cost.
@dataclass(slots=True)
class Context:
    """One field's declared, last and live values, with the surroundings that a condition may read."""

    values: Sides
    #: The enclosing block.
    parent: Sides
    #: The enclosing part, such as an inline pool, or else the resource.
    scope: Sides
    resource: Sides
    place: Place
    #: True if the values are a whole entry of a keyed list that is being added or removed.
    entry: bool


@dataclass(frozen=True)
class When:
    """A condition on a field and its surroundings, with the words that the field reference prints."""

    text: str
    holds: Callable[[Context], Any] = dataclasses.field(repr=False)
    #: True if the condition's answer does not depend on the field's unknown values.
    foresees: bool = False


@dataclass(frozen=True)
class Rule:
    paths: str
    why: str

    def fields(self) -> list[str]:
        return list(_spell_out(iter(re.findall(r"\s+|[{}]|[^\s{}]+", self.paths))))

    def describe(self, target: Field) -> None:
        """Records this rule on a catalog field. Does nothing for the kinds that are read from the table."""


def _spell_out(tokens: Iterator[str]) -> Iterator[str]:
    """Yields the paths up to the next closing brace, with nested braces expanded."""
    started = [""]
    for token in tokens:
        if token == "}":
            break
        if token.isspace():
            yield from filter(None, started)
            started = [""]
        else:
            endings = list(_spell_out(tokens)) if token == "{" else [token]
            started = [start + ending for start in started for ending in endings]
    yield from filter(None, started)


R = TypeVar("R", bound=Rule)


def under(prefix: str, rule: R) -> R:
    """Returns a copy of `rule` with `prefix` before each of its paths."""
    return dataclasses.replace(rule, paths=" ".join(f"{prefix}.{path}" for path in rule.fields()))


@dataclass(frozen=True)
class Handling(Rule):
    """A rule that says what happens to an edit.

    The rule with the longest path wins. Among equally long ones, the first whose condition holds wins, and
    one without a condition comes last.
    """

    _: KW_ONLY
    when: When | None = None
    #: Advice for the user, added to a refusal or a report.
    hint: str = ""
    #: What the change does to running workloads.
    disruption: str = ""
    #: False if the rule is about the block or list itself, not the fields in it.
    inherited: bool = True
    #: pulumi-gcp sends its removal from the code, although the schema marks the field as computed.
    resets: bool = False


@dataclass(frozen=True, kw_only=True)
class Updatable(Handling):
    """A field that pulumi-gcp updates in place."""

    #: Top-level arguments that pulumi-gcp has to see in the same update.
    brings: tuple[str, ...] = ()
    #: The value to show pulumi-gcp when this top-level argument is removed, since it ignores a removal.
    instead: Any = dataclasses.field(default=None, hash=False)


@dataclass(frozen=True, kw_only=True)
class Routed(Handling):
    """A field that we change in place, with the API calls of `route`."""

    route: Route
    #: pulumi-gcp would not replace for it, so it can be shown the live value along with a sibling's edit.
    shown: bool = False
    #: pulumi-gcp never reads it back, so only the ledger knows the live value.
    unread: bool = False


@dataclass(frozen=True)
class Fixed(Handling):
    """A field that can change only by replacing the resource."""


@dataclass(frozen=True)
class Rebuilds(Handling):
    """A field that can change only by replacing its pool. The cluster is kept."""


@dataclass(frozen=True)
class Impossible(Handling):
    """A change that cannot work, approved or not. Outranks every other rule but NoEffect."""


@dataclass(frozen=True, kw_only=True)
class NoEffect(Handling):
    """An edit that changes nothing in the cloud, and is reported as such. Outranks every other rule."""

    #: The value is not used at creation either, so the report is repeated while the value is declared.
    ever: bool = False
    #: Only the API sets it, so pulumi-gcp never acts on a difference.
    output: bool = False
    #: pulumi-gcp ignores the field under the same condition, so this rule is no reason to hold it.
    suppressed: bool = False


@dataclass(frozen=True)
class Means(Rule):
    """A field whose values have several equivalent spellings, which `meaning` compares."""

    meaning: Meaning

    def describe(self, target: Field) -> None:
        target.meaning = self.meaning


@dataclass(frozen=True)
class Default(Rule):
    """The value that the API uses when the field is absent."""

    value: Any
    #: It is also the default in the provider's schema, which the catalog cannot see where it is false.
    in_schema: bool = False

    def describe(self, target: Field) -> None:
        target.api_default = self.value
        target.defaulted |= self.in_schema


@dataclass(frozen=True, kw_only=True)
class OnRemoval(Rule):
    """A rule that says what removing a value from the code means, where pulumi-gcp would leave it as it is.

    Without a rule, the value returns to its `Default`, and a field that only the code fills is emptied. Any
    other value stays as it is, even a boolean.
    """

    when: When | None = None

    def describe(self, target: Field) -> None:
        target.removals += (self,)


@dataclass(frozen=True)
class Resets(OnRemoval):
    """On removal, the field returns to `value`, which is what a new resource would have."""

    value: Any = dataclasses.field(hash=False)


@dataclass(frozen=True)
class Kept(OnRemoval):
    """On removal, the live value stays, here and below, and the preview says so."""


@dataclass(frozen=True)
class Retired(Kept):
    """A deprecated argument without a successor. Dropping it, as its notice asks, changes nothing."""


@dataclass(frozen=True, kw_only=True)
class Renamed(Rule):
    """A deprecated argument that is the same setting as its sibling `to`."""

    to: str
    #: Each old value with the new one that means the same. Without any, both take the same values.
    values: tuple[tuple[Any, Any], ...] = ()

    @property
    def names(self) -> tuple[str, str]:
        """The old name and the new one."""
        return self.paths.rpartition(".")[2], self.to

    def forward(self, value: Any) -> Any:
        """Returns the new argument's value for `value` of the old one, or None if it is then left out."""
        return next((new for old, new in self.values if old == value), None) if self.values else value or None


@dataclass(frozen=True)
class Protects(Rule):
    """A field whose removal weakens security. `why` says how."""

    def describe(self, target: Field) -> None:
        target.protects = self.why


@dataclass(frozen=True)
class Filled(Rule):
    """A field that the cloud fills in. Only for beta fields, which the catalog cannot probe."""

    def describe(self, target: Field) -> None:
        target.computed = True


@dataclass(frozen=True)
class Supplied(Rule):
    """A field that the cloud may set on a new resource, here or below, and that pulumi-gcp would revert.

    So a value that is older than our memory counts as the cloud's choice. A later change is drift.
    """

    def describe(self, target: Field) -> None:
        for each in (target, *target.descendants()):
            each.supplied = self.why


@dataclass(frozen=True)
class RepairedBy(Rule):
    """The route that repairs drift, here or below, which is found too late for pulumi-gcp's own update.

    That happens under ``--refresh``, for example.
    """

    route: Route

    def describe(self, target: Field) -> None:
        for each in (target, *target.descendants()):
            each.repaired_by = self


@dataclass(frozen=True)
class Emptiable(Rule):
    """A top-level map in which pulumi-gcp cannot empty an entry. `route` sets single entries."""

    route: Route
    #: The output with all the live entries, from which pulumi-gcp builds its own request.
    whole: str = "effective_labels"


@dataclass(frozen=True)
class Enumerated(Rule):
    """An enum field, in which a value that ends in UNSPECIFIED means the same as none."""

    def describe(self, target: Field) -> None:
        target.enum = True


@dataclass(frozen=True)
class Owned(Rule):
    """A value that the cloud changes by itself, and that we do not set back."""

    when: When | None = None

    def describe(self, target: Field) -> None:
        for each in (target, *target.descendants()):
            each.owned += (self,)


@dataclass(frozen=True)
class Unordered(Rule):
    """A list whose order does not matter."""

    def describe(self, target: Field) -> None:
        target.unordered = True


@dataclass(frozen=True)
class Keyed(Rule):
    """A list whose entries are matched by `name`, and that pulumi-gcp is never shown an edit to."""

    #: What becomes of an edit to a field of an entry that is newer than the tables.
    unclassified: Impossible
    #: Why an entry stays that the code drops in the run that adopts the resource.
    at_adoption: NoEffect

    def describe(self, target: Field) -> None:
        target.keyed = self


@dataclass(frozen=True)
class Identified(Rule):
    """A list whose entries are compared field by field only while each has the same `by` as before."""

    by: str

    def describe(self, target: Field) -> None:
        target.identified_by = self.by


@dataclass(frozen=True)
class Sturdy(Rule):
    """A field whose drift never makes pulumi-gcp replace the resource, unless the field `unless` is set."""

    unless: str

    def describe(self, target: Field) -> None:
        target.fragile_by = self.unless


@dataclass(frozen=True)
class Dormant(Rule):
    """A block for which pulumi-gcp plans nothing while the code leaves it out and all in it is off."""

    def describe(self, target: Field) -> None:
        target.dormant = True


@dataclass(frozen=True)
class Unsent(Rule):
    """A routed field that pulumi-gcp omits at creation, yet reports as declared.

    Its route runs afterwards.
    """

    def describe(self, target: Field) -> None:
        target.unsent = self.why


@dataclass(frozen=True)
class Sparse(Rule):
    """A list in which empty entries are ignored."""

    def describe(self, target: Field) -> None:
        target.sparse = True


@dataclass(frozen=True)
class Emptied(Rule):
    """A field that pulumi-gcp empties when the code omits it, although its schema marks it as computed."""

    def describe(self, target: Field) -> None:
        target.emptied = True


@dataclass(frozen=True)
class Container(Rule):
    """A block that only groups its fields, so that any one of them can be sent in it alone."""

    def describe(self, target: Field) -> None:
        target.container = True


@dataclass(frozen=True)
class Present(Rule):
    """A block that means something even when it is empty."""

    def describe(self, target: Field) -> None:
        target.presence = True


@dataclass(frozen=True)
class Carried(Rule):
    """A field that `route` also sends, because pulumi-gcp's update would undo the route or has to wait for
    it.
    """

    route: Route
    #: The routed field, if it is not inside this one.
    along: str = ""

    def describe(self, target: Field) -> None:
        target.carried += (self,)
