"""The ledger: runs after the wrapped resource, stores the memory and has the routes applied."""

from __future__ import annotations

import json
from dataclasses import replace
from typing import Any

import pulumi

from ..providers.decision import messages, settle
from ..providers.decision.decide import Decision, in_the_way, left_out, unforeseen
from ..providers.decision.model import (
    FORMAT,
    Kind,
    Memory,
    Notice,
    Owner,
    Verdict,
    dump_readings,
    load_readings,
    overlaid,
)
from ..providers.fields import wire
from ..providers.fields.paths import field_at
from ..providers.fields.values import UNKNOWN, Tree, dig, has_unknown, merged, put
from ..providers.ledger import SECRETS, STORED, pickled
from ..providers.update import Watch, Work
from ..providers.urns import LEDGER, ledger_name, ledger_properties, ledger_values
from .engine.registration import Amendment, Registration
from .errors import SteadyError
from .guard import Guard

# An update plan accepts any value for an unknown one, and would print those that it does not.
_IN_A_PREVIEW = dict.fromkeys(("memory", "readings", "watch", "work"), wire.UNKNOWN_TEXT)
_FAILED_CREATION = (
    "pulumi-gcp-steady has ended the run before any deletion, because {name} could not be created."
)


class Ledger:
    """One component's ledger in one run."""

    def __init__(self, guard: Guard) -> None:
        self._guard, self._table, self._engine = guard, guard.table, guard.run.engine
        self._registration = Registration(self._engine, LEDGER, ledger_name(guard.name), self._amend)
        self._inputs: dict[str, Any] = {}
        #: The inputs that Pulumi displays: each routed edit, by field.
        self._shown: dict[str, str] = {}
        self._refusals: list[Notice] = []
        #: What is left to do after pulumi-gcp. None if nothing may be, or that is not known yet.
        self._left: Decision | None = None
        #: pulumi-gcp's outputs in this run.
        self.stored: Tree = {}
        #: Whether this run creates the resource or replaces it.
        self.recreated = False

    def register(self, parent: pulumi.Resource, after: pulumi.Output[Any]) -> pulumi.CustomResource:
        # Retained, so that deleting it does not even start its provider.
        options = pulumi.ResourceOptions(
            parent=parent, depends_on=after, protect=False, retain_on_delete=not self._guard.has_leftovers
        )
        name, props = ledger_name(self._guard.name), {"__provider": pickled()}
        return self._registration.of(lambda: pulumi.CustomResource(LEDGER, name, props, options))

    def _amend(self) -> Amendment:
        past = self._guard.past
        if self._guard.reach.excludes_new_component():
            return Amendment(withheld_as=past.own_ledger_urn)
        inputs = {key: wire.secret(value) if key in SECRETS else value for key, value in self._inputs.items()}
        moved = [past.ledger_urn] if past.ledger_urn and past.urn != past.resource_urn else []
        # While it has routes to run, --target-dependents is to lead here from the resource too.
        after = [past.resource_urn] if self._left and self._left.steps and not self.recreated else []
        own = ledger_properties(inputs | (_IN_A_PREVIEW if self._engine.preview else {}))
        return Amendment(self._shown | own, [*ledger_properties(dict.fromkeys(SECRETS))], moved, after)

    def take(self, resource: Registration) -> None:
        """Works out the ledger's inputs from what the engine answered for the wrapped resource."""
        guard, past, decision, preview = (
            self._guard,
            self._guard.past,
            self._guard.decision,
            self._engine.preview,
        )
        self.stored = stored = guard.after(wire.read(self._table.root, resource.outputs))
        self._inputs = {"format": FORMAT, "revision": 0} | {
            key: past.ledger[key] for key in STORED if key in past.ledger
        }
        if decision is None:
            # The plugin has decided, and has run the routes.
            self.recreated = past.stored is None or not resource.id
            return
        if not self._was_applied(decision, resource):
            return
        if preview and not decision.creates:
            self.recreated = not resource.id
        else:
            self.recreated = settle.is_recreated(decision, stored)
        if self._was_spared(decision):
            return
        changed = self.recreated or bool(decision.passed)
        self._refusals = self._surprises(decision)
        if any(each.kind is not Kind.UNFORESEEN for each in self._refusals):
            return
        # A provider whose own settings are unknown answers a preview with no outputs at all.
        if preview and (changed or "name" not in stored or has_unknown(stored)):
            self._foresee(decision)
        else:
            self._settle(decision)
        if guard.run.failed_creation and self._removes_something():
            self._refusals.append(
                Notice(Kind.AFTER_FAILED_CREATION, about=json.dumps(guard.run.failed_creation))
            )
            self._left = None
            return
        self._store(resource.id, changed)

    def _was_applied(self, decision: Decision, resource: Registration) -> bool:
        """Returns True if the engine has acted on `decision`, and otherwise reports why not, if need be."""
        guard = self._guard
        if (
            resource.skipped
            and self._table.lifecycle.can_roll_over
            and (decision.creates or decision.replaces)
            and (resource.failed or not guard.reach.skips_creation())
        ):
            # Under --continue-on-error, the engine would go on to delete what this was to replace.
            guard.run.failed_creation = guard.name
            guard.run.fail_later(SteadyError(_FAILED_CREATION.format(name=json.dumps(guard.name))))
        if decision.refusals or decision.left_out or resource.skipped:
            return False
        if resource.id and resource.id in guard.past.namesakes and not decision.facts.importing:
            guard.say(Notice(Kind.MOVED))
            return False
        return bool(resource.id or self._engine.preview)

    def _was_spared(self, decision: Decision) -> bool:
        """Returns True, and says so, if --target or --exclude has kept the engine from a replacement."""
        past, invocation = self._guard.past, self._guard.run.invocation
        missed = decision.replaces and not self.recreated and decision.facts.owner is not Owner.REPLACED
        if not (missed and invocation) or invocation.scope.reaches(past.resource_urn, str(past.urn)):
            return False
        for notice in left_out(decision).notices:
            self._guard.say(replace(notice, component=past.component_urn))
        return True

    def _foresee(self, decision: Decision) -> None:
        """Works out what will be left for the routes, in a preview that has no real outputs."""
        self._left = None if self.recreated else decision
        if self._left and decision.facts.refreshing and "name" in self.stored and not decision.creates:
            self._left = settle.foresee(decision, self.stored)
            self._refusals += self._left.refusals
            for notice in self._left.notices:
                self._guard.say(notice)

    def _settle(self, decision: Decision) -> None:
        """Works out what is left for the routes from pulumi-gcp's outputs."""
        sent = self._sent(decision) if settle.needs_inputs(decision, self.stored, self.recreated) else None
        self._left = settle.settle(decision, self.stored, self.recreated, sent)
        self._refusals += self._left.refusals
        for notice in self._left.notices:
            self._guard.say(replace(notice, component=self._guard.past.component_urn))

    def _removes_something(self) -> bool:
        return bool(self._left and any(step.route.deletes or step.route.takes for step in self._left.steps))

    def _sent(self, decision: Decision) -> Tree | None:
        """Returns the inputs that the engine has stored for the resource in this run."""
        past, invocation = self._guard.past, self._guard.run.invocation
        if invocation and invocation.scope.reaches(past.resource_urn):
            return settle.as_registered(decision)
        # Only state shows whether it was reached as a dependent. An export from before the run says that it
        # was not, so the next update sends the edit again.
        return past.snapshot.current_inputs(self._table, past.resource_urn)

    def _surprises(self, decision: Decision) -> list[Notice]:
        """Returns the refusals if the engine has replaced more or less than was decided.

        No table is trusted.
        """
        past, plan = self._guard.past, decision.plan
        if decision.replaces and not self.recreated:
            kind = Kind.NOT_RECREATED if decision.facts.owner is Owner.REPLACED else Kind.UNFORCED
            return [Notice(kind, tuple(plan.of(Verdict.REPLACES)), about=past.resource_urn)]
        if decision.replaces or decision.creates or not self.recreated:
            return []
        if past.urn != past.resource_urn:
            # Failing the run keeps the engine from deleting the original.
            return [Notice(Kind.DUPLICATED, about=str(past.urn))]
        if decision.may_replace:
            return list(in_the_way(decision)) if self._engine.preview else []
        # Next to an edit, the likely cause is a pulumi-gcp unlike the tables. A preview stops that.
        if self._engine.preview and (refusals := unforeseen(decision)):
            return list(refusals)
        self._guard.say(Notice(Kind.UNASKED))
        return []

    def _store(self, resource_id: str, changed: bool) -> None:
        """Raises the revision if there is anything to store or run."""
        guard, left, past = self._guard, self._left, self._guard.past
        memory, readings = settle.to_store(left) if left else (Memory(), ())
        steps = left.steps if left else []
        has_work = bool(steps or memory.restart)
        if not (changed or has_work or self._is_outdated(bool(readings))):
            return
        self._inputs = {"format": FORMAT, "revision": past.revision + 1}
        routed = left.plan.of(Verdict.ROUTED, Verdict.REBUILDS) if left and steps else []
        self._shown = {row.field: f"{row.old} => {row.new}" for row in map(messages.Row.of, routed)}
        if memory.restart:
            self._shown["start"] = f"an interrupted update may have left the {self._table.noun} stopped"
        if self._engine.preview or left is None:
            return
        self._inputs["memory"] = memory.dump()
        if readings:
            self._inputs["readings"] = dump_readings(readings)
        if readings or has_work or self._guard.has_leftovers:
            self._inputs["watch"] = self._watch(resource_id).dump()
        if has_work:
            self._inputs["work"] = Work.of(left, self.stored, guard.timeout).dump()

    def _is_outdated(self, has_readings: bool) -> bool:
        """Returns True if the stored ledger lacks something, although nothing has changed in the cloud."""
        past = self._guard.past
        watched = json.loads(past.ledger.get("watch", "{}"))
        unwatched = (has_readings and not watched) or (self._guard.has_leftovers and not watched.get("rolls"))
        return unwatched or self._guard.has_looked or "memory" not in past.ledger or past.recalled.from_plugin

    def _watch(self, resource_id: str) -> Watch:
        watch, past = self._guard.watch(resource_id), self._guard.past
        return (
            replace(watch, rolls=past.resource_urn, stack=past.snapshot.name)
            if self._guard.has_leftovers
            else watch
        )

    def finish(self) -> Tree:
        """Reports what came of the routes, and returns the outputs as they are after them."""
        guard, left = self._guard, self._left
        # Once the engine has taken a new resource for granted, it would go on to delete the old one.
        guard.refuse(self._refusals, holdable=not self.recreated)
        readings = (
            left.facts.readings
            if left
            else guard.past.recalled.readings
            if guard.decision and not self.recreated
            else ()
        )
        if left and self._engine.preview:
            self._unless_targeted(left)
            return self._foreseen(left)
        if left and self._registration.answered:
            outputs = ledger_values(wire.bare(self._registration.outputs))
            if outputs.get("revision") != self._inputs["revision"]:
                self._unless_targeted(left)
            elif "work" in self._inputs and outputs.get("error"):
                guard.say(Notice(Kind.ROUTE_FAILED, about=outputs["error"]), "error")
                raise SteadyError("An in-place update failed. The cause is listed under the resource.")
            # Without work, the readings differ if the refresh of this very run has read another value.
            elif "work" in self._inputs or outputs.get("readings") != self._inputs.get("readings"):
                memory = Memory.load(outputs["memory"]) if "work" in self._inputs else left.plan.memory
                readings = load_readings(outputs.get("readings"))
                for notice in settle.after_routes(left, memory, readings):
                    guard.say(notice)
        return overlaid(self.stored, self.stored, readings)

    def _unless_targeted(self, left: Decision) -> None:
        """Reports the routes that did not run because --target left the ledger out.

        The engine answers for such a ledger with the outputs that it had.
        """
        guard, registration = self._guard, self._registration
        revision = registration.answered and ledger_values(wire.bare(registration.outputs)).get("revision")
        if revision != guard.past.revision or self._inputs["revision"] == revision or registration.skipped:
            return
        passed = (each.field for each in left.passed if self._engine.preview)
        if fields := "; ".join((*(step.label for step in left.steps), *passed)):
            notice = Notice(Kind.LEDGER_LEFT_OUT, about=fields, component=guard.past.component_urn)
            guard.refuse([notice], holdable=False) if left.plan.awaits_successor else guard.say(notice)

    def _foreseen(self, left: Decision) -> Tree:
        live = overlaid(self.stored, self.stored, left.facts.readings)
        for path in (path for step in left.steps for path in step.covers):
            value, node = dig(left.plan.declared, path), field_at(self._table.root, path)
            chosen = not value and (node.output or (node.computed and node.shape == "str"))
            live = put(live, path, UNKNOWN if chosen else value and merged(dig(live, path), value))
        return live
