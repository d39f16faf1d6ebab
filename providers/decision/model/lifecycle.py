"""The points at which one kind of resource can add to its decision."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any, Protocol

from ...fields.route import Route, Step
from ...fields.rules import Sides
from ...fields.values import Path, Tree
from .facts import Facts
from .memory import Memory

if TYPE_CHECKING:
    from ..decide import Decision
    from .plan import Plan
    from .table import Table


class Cloud(Protocol):
    """Access to one resource through its service's client."""

    @property
    def has_fixed_token(self) -> bool:
        """True if the provider calls with a token that it cannot renew."""

    def session(self, timeout: float) -> AbstractContextManager[Any]:
        """Returns the client, for writes."""

    def reading(
        self, timeout: float = ..., progress: Callable[[str], None] = ...
    ) -> AbstractContextManager[Any]:
        """Returns the client, for reads."""

    def look(self, client: Any, about: Sequence[Path] | None) -> Tree:
        """Returns the live resource in the shape of pulumi-gcp's outputs."""


class Lifecycle:
    """For a resource that routes replace, as a whole or in parts. Most need only this class, which is idle.

    A *part* is something inside the resource that has a life of its own, as an inline pool has. The methods
    from `survey` on are in the order in which a run calls them.
    """

    #: With rollover on, the resource or its parts are replaced while they keep running.
    can_roll_over = False
    #: The route that deletes a part and creates it again.
    rebuild: Route | None = None
    #: The way out for a part whose arguments a route cannot send.
    detach_hint = ""
    #: The routes that `steps` may add.
    routes: tuple[Route, ...] = ()

    def part_at(self, path: Path) -> Path:
        """Returns the path of the part that `path` leads into, or an empty one."""
        return ()

    def marks_of(self, part: Path, state: Tree) -> Sequence[str]:
        """Returns the values in `state` that change when a route creates this part, or the whole, again."""
        return ()

    def aimed(self, step: Step, part: Path, sides: Sides) -> Step:
        """Returns `step` with the arguments of `part` in place of the resource's."""
        return step

    def survey(
        self, decision: Decision, cloud: Callable[[str], Cloud], always: bool, stores_only_at_end: bool
    ) -> Any:
        """Reads what a replacement depends on, and returns it for `Facts.survey`. None if there is no need.

        `cloud` takes a resource's ID. A seat that `stores_only_at_end` cannot note a replacement before it
        acts, and so may ask `always` to look for one that a killed run began.
        """
        return None

    def before_diff(self, table: Table, facts: Facts) -> Facts:
        """Returns `facts` corrected by the survey."""
        return facts

    def after_diff(self, facts: Facts, plan: Plan) -> Plan:
        """Returns `plan` with what is left of the replacements that earlier runs began."""
        return plan

    def after_ruling(self, decision: Decision) -> Decision:
        """Returns `decision` with how each approved replacement is made, or with why it cannot be."""
        return decision

    def inputs(self, decision: Decision, declared: Tree) -> Tree:
        """Returns the arguments that pulumi-gcp is to get in place of those in `declared`."""
        return {}

    def steps(self, plan: Plan, routed: Sequence[Step]) -> list[Step]:
        """Returns the steps of the `routed` edits together with those of the replacements."""
        return list(routed)

    def after_step(self, memory: Memory, step: Step, left: Sequence[Step]) -> Memory:
        """Returns `memory` once `step` is done and the steps `left` are not."""
        return memory

    def remove_leftovers(self, cloud: Cloud, may: Callable[[bool], bool]) -> None:
        """Deletes what an unfinished replacement has left of a resource that goes. Raises RouteError.

        If there is anything, `may` is asked first, and told whether the resource itself exists.
        """
