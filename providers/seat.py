"""The order in which components and the plugin gather facts, decide and report.

Each of them is a *seat*: a place from which `decide` is called. `check`, the third, reads a preview.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial

from . import jobs
from .config import Config
from .decision import messages
from .decision.decide import Decision, decide, left_out
from .decision.diff import holds
from .decision.model import Facts, Notice, Table
from .fields.route import RouteError
from .update import Watch


@dataclass(frozen=True)
class Seat:
    """How one seat gets the facts that are costly, and so are fetched only when they can matter."""

    table: Table
    #: Returns the facts with the stack's other resources, which takes a `pulumi stack export`.
    with_records: Callable[[Facts], Facts]
    #: Returns access to the live resource with this ID.
    watch: Callable[[str], Watch]
    #: Returns True if --target or --exclude keeps the engine from touching the resource.
    is_left_out: Callable[[Decision], bool] = lambda decision: False
    #: The seat can store nothing between the first and the last write of an update.
    stores_only_at_end: bool = False
    #: A killed run may have begun a replacement that nothing stored shows.
    may_be_interrupted: bool = False

    def ask(self, facts: Facts) -> Decision:
        """Returns the decision on an existing or new resource, having read all that it depends on."""
        decision = self.judge(facts)
        if self.is_left_out(decision):
            return left_out(decision)
        survey = self.table.lifecycle.survey(
            decision, self.watch, self.may_be_interrupted, self.stores_only_at_end
        )
        if survey is not None:
            decision = decide(self.table, replace(decision.facts, survey=survey))
        return self._naming_jobs(decision) if self.table.workload and facts.stored else decision

    def judge(self, facts: Facts) -> Decision:
        """Returns the decision from code and state alone."""
        decision = decide(self.table, facts)
        needs_inputs = facts.holds_reset_inputs and facts.stored and holds.could_fail(decision.plan)
        # Without a memory of a rollover, only state shows an old pool that awaits its deletion.
        needs_old = facts.rollover and self.table.lifecycle.can_roll_over and self.stores_only_at_end
        if decision.needs_records or facts.exposed or needs_inputs or needs_old:
            return decide(self.table, self.with_records(facts))
        return decision

    def _naming_jobs(self, decision: Decision) -> Decision:
        watch = partial(self.watch, decision.plan.stored["id"])
        activity = cache(partial(jobs.look, self.table, watch, decision.facts.rollover))
        refusals, notices = (jobs.naming(said, activity) for said in (decision.refusals, decision.notices))
        return replace(decision, refusals=refusals, notices=notices)


@dataclass(frozen=True)
class Reporter:
    """Words the notices on one resource, and says whether a refusal ends the run."""

    table: Table
    name: str
    config: Config
    #: `pulumi-steady check` runs this preview, and reads the notices as data.
    reviewed: bool
    #: What the resource is called, if it has no component.
    label: str = ""

    def text(self, notice: Notice) -> str:
        message = messages.word(self.table, self.name, notice, self.label, self.config)
        return message.as_data() if self.reviewed else str(message)

    def goes_on(self, holdable: bool) -> bool:
        """Returns True if a refusal is only a warning. `holdable` says that holding it deletes nothing."""
        return self.reviewed or (holdable and self.config.hold_refused)


def before_writing(decision: Decision, watch: Callable[[str], Watch]) -> Decision:
    """Returns `decision`, noting whether what it stops is stopped already, and so is owed no start."""
    if not decision.stops or decision.replaces or decision.plan.memory.restart:
        return decision
    live = watch(decision.plan.stored["id"])
    with suppress(RouteError), live.reading() as client:
        stopped = client.is_off(live.look(client, ()))
        return replace(decision, facts=replace(decision.facts, found_stopped=stopped))
    return decision
