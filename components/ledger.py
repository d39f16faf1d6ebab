"""The ledger: runs after the wrapped resource, stores the memory and has the routes applied."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import cache, cached_property
from typing import Any

import pulumi
from pulumi.dynamic.dynamic import serialize_provider

from ..providers import messages, routing, settling, shapes
from ..providers.applying import Watch, Work
from ..providers.ledger import SECRETS, STORED, LedgerProvider
from ..providers.meanings import seconds
from ..providers.memory import FORMAT, Memory, Reading, dump_readings, load_readings, overlaid
from ..providers.paths import field_at
from ..providers.plan import Change, Plan, Verdict
from ..providers.values import UNKNOWN, Tree, dig, has_unknown, leaves, merged, put
from .engine import Registration, Request, Response, plain_map
from .errors import SteadyError
from .guard import Guard
from .recall import bare, without_unsent
from .urns import LEDGER_TOKEN, ledger_name

_PRIVATE = ("memory", "readings", "watch", "work")


@cache
def _pickled_provider() -> str:
    text: str = serialize_provider(LedgerProvider())
    return text


class Ledger:
    """One component's ledger in one run."""

    def __init__(self, guard: Guard) -> None:
        self._guard, self._table, self._engine = guard, guard.table, guard.run.engine
        self._registration = Registration(self._engine, LEDGER_TOKEN, ledger_name(guard.name), self._prepare)
        self._inputs: dict[str, Any] = {}
        self._steps: list[routing.Step] = []
        self._refusals: list[str] = []
        self._plan: Plan | None = None
        self._readings: tuple[Reading, ...] = ()
        #: pulumi-gcp's outputs in this run.
        self.stored: Tree = {}
        #: Whether this run creates the resource or replaces it.
        self.reborn = False

    def register(self, parent: pulumi.Resource, after: pulumi.Output[Any]) -> pulumi.CustomResource:
        # Retained, so that deleting it needs no library: a stack can be destroyed after an uninstall.
        options = pulumi.ResourceOptions(
            parent=parent, depends_on=after, protect=False, retain_on_delete=True
        )
        name, props = ledger_name(self._guard.name), {"__provider": _pickled_provider()}
        return self._registration.of(lambda: pulumi.CustomResource(LEDGER_TOKEN, name, props, options))

    def _prepare(self, request: Request) -> None:
        for key, value in self._inputs.items():
            request.object[key] = shapes.secret(value) if key in SECRETS and isinstance(value, str) else value
        if self._engine.preview:
            # An update plan accepts any value for an unknown one, and would print those that it does not.
            request.object.update(dict.fromkeys(_PRIVATE, shapes.UNKNOWN_TEXT))
        request.additionalSecretOutputs.extend(SECRETS)
        past = self._guard.past
        if past.ledger_urn and past.urn != self._guard.resource_urn:
            request.aliases.add(urn=past.ledger_urn)

    def take(self, response: Response) -> None:
        """Works out the ledger's inputs from what the engine answered for the wrapped resource."""
        guard, past = self._guard, self._guard.past
        self.stored = stored = guard.after(shapes.read(self._table.root, plain_map(response.object)))
        self._readings = past.readings
        self._inputs = {"format": FORMAT, "revision": 0} | {
            key: past.ledger[key] for key in STORED if key in past.ledger
        }
        if guard.ruling.refusals or response.result or not (response.id or self._engine.preview):
            return
        self.reborn = not guard.importing and self._is_new(response)
        changed = self.reborn or bool(guard.ruling.passed)
        if self.reborn and guard.plan and not (guard.ruling.replaces or guard.may_replace):
            self._refusals = guard.unasked()
        if guard.ruling.replaces and not self.reborn:
            self._refusals = [guard.unrecreated()]
        elif self.reborn and not guard.ruling.replaces and past.urn not in (None, guard.resource_urn):
            # Failing the run keeps the engine from deleting the original.
            self._refusals = [messages.duplicated(self._table, guard.name, str(past.urn))]
        # A provider whose own settings are unknown answers a preview with no outputs at all.
        elif self._engine.preview and (changed or "name" not in stored or has_unknown(stored)):
            self._plan = None if self.reborn else guard.plan
            self._store(None, response.id, changed)
        else:
            self._store(self._judge_again(stored), response.id, changed)

    def _is_new(self, response: Response) -> bool:
        guard = self._guard
        if guard.plan is None or not response.id:
            return True
        if self._engine.preview:
            return False
        marks = self._table.incarnation(self.stored)
        if marks or guard.memory.incarnation:
            return not guard.memory.same_incarnation(marks)
        fixed = guard.plan.of(Verdict.REPLACES)
        return any(dig(self.stored, each.path) != dig(guard.plan.stored, each.path) for each in fixed)

    def _judge_again(self, stored: Tree) -> Memory:
        """Diffs against the cloud's answer, which shows what it did not take and what is left to route."""
        guard, plan = self._guard, self._guard.plan
        if plan and stored == plan.stored and not guard.ruling.passed:
            self._plan = plan
            return plan.memory
        if self.reborn:
            self._readings, memory = (), self._born(stored)
        elif plan:
            # A reading that pulumi-gcp had caught up with must not count again if its output moves back.
            self._readings = tuple(each for each in self._readings if each.outranks(plan.stored))
            memory = settling.updated(plan, guard.ruling.passed, stored, self._was_stepped)
        else:
            memory = guard.memory
        memory = replace(memory, incarnation=tuple(self._table.incarnation(stored)))
        again = guard.diff(guard.declared, memory, stored, self._readings)
        ruling = guard.rule_on(again)
        self._refusals, self._plan = (
            self._refusals + ruling.refusals,
            None if ruling.refusals or ruling.replaces else again,
        )
        for severity, text in () if ruling.replaces else ruling.notices:
            if not ruling.passed or messages.Headline.DISRUPTS.value not in text:
                guard.say(severity, text)
        self._leave(again.of(Verdict.REPLACES) if ruling.replaces else ruling.passed)
        return again.memory

    def _born(self, stored: Tree) -> Memory:
        guard, plan = self._guard, self._guard.plan
        before = replace(guard.memory, predecessor=plan.stored.get("id", "") if plan else "")
        memory = settling.born(self._table, guard.declared, stored, before)
        if plan is None:
            return memory
        if memory.missed:
            memory = without_unsent(memory, plan.memory.last, self._sent)
        if guard.ruling.replaces:
            return memory
        # Nobody asked for a new incarnation, and a pool's marks also change in a blue-green upgrade.
        return settling.unsent(memory, plan.memory.last, [each.path for each in plan.of(Verdict.ROUTED)])

    @cached_property
    def _sent(self) -> Tree | None:
        return self._guard.snapshot.inputs(self._table, self._guard.resource_urn, fresh=True)

    def _was_stepped(self, change: Change) -> bool:
        """Whether the engine stored the edited input, which it does only for a targeted resource."""
        return bool(self._sent) and dig(self._sent, change.path) == change.new

    def _store(self, memory: Memory | None, resource_id: str, changed: bool) -> None:
        """Raises the revision if there is anything to store or run. `memory` is unknown in some previews."""
        guard, plan, past = self._guard, self._plan, self._guard.past
        self._steps = routing.steps(plan) if plan else []
        restart = bool(plan and plan.memory.restart and routing.runs(plan.declared, {}))
        readings = routing.watched(self._table, guard.declared, self.stored, self._readings)
        unwatched = bool(readings) and "watch" not in past.ledger
        if not (changed or self._steps or restart or unwatched or "memory" not in past.ledger):
            return
        self._readings = readings
        self._inputs = {"format": FORMAT, "revision": past.revision + 1}
        lines = [messages.row(each) for each in plan.of(Verdict.ROUTED, Verdict.REBUILDS)] if plan else []
        if lines := lines + ["start the VM, which an interrupted update may have left stopped"] * restart:
            self._inputs["changes"] = lines
        if self._engine.preview or memory is None:
            return
        adopting = memory.adopting and not (plan and not plan.of(Verdict.PASSED))
        self._inputs["memory"] = replace(memory, adopting=adopting, restart=restart, offered=None).dump()
        if readings:
            self._inputs["readings"] = dump_readings(readings)
        if readings or self._steps or restart:
            watch = Watch(self._table.kind, resource_id, guard.settings, not guard.provider.id)
            self._inputs["watch"] = json.dumps(asdict(watch))
        if plan and (self._steps or restart):
            timeout = float(seconds(guard.timeout) or self._table.timeout)
            self._inputs["work"] = Work(self._steps, plan.declared, self.stored, timeout).dump()

    def finish(self) -> Tree:
        """Reports what came of the routes, and returns the outputs as they are after them."""
        guard, response = self._guard, self._registration.response
        outputs = bare(plain_map(response.object)) if response else {}
        if self._refusals:
            # The engine has taken a new resource for granted, and would go on to delete the old one.
            guard.refuse(self._refusals, holdable=not self.reborn)
        if self._engine.preview:
            live = overlaid(self.stored, self.stored, self._readings)
            for path in (path for step in self._steps for path in step.covers):
                value = dig(self._plan and self._plan.declared, path)
                node = field_at(self._table.root, path)
                chosen = not value and node.computed and node.shape == "str"
                live = put(live, path, UNKNOWN if chosen else value and merged(dig(live, path), value))
            return live
        if outputs.get("revision") != self._inputs["revision"]:
            if fields := "; ".join(step.label for step in self._steps):
                guard.say(
                    "warning", f"{guard.subject}: not applied, because its ledger was left out: {fields}."
                )
        elif "work" in self._inputs:
            self._fail_on(outputs.get("error"))
            self._report(Memory.load(outputs["memory"]), outputs.get("readings"))
        elif self._plan and outputs.get("readings") != self._inputs.get("readings"):
            # The refresh of this very run has read another value.
            self._report(self._plan.memory, outputs.get("readings"))
        return overlaid(self.stored, self.stored, self._readings)

    def _fail_on(self, error: str | None) -> None:
        if error:
            self._guard.say(
                "error", f"{self._guard.subject}: an in-place update failed. {self._masked(error)}"
            )
            raise SteadyError("An in-place update failed. The cause is listed under the resource.")

    def _report(self, memory: Memory, readings: str | None) -> None:
        guard, self._readings = self._guard, load_readings(readings)
        plan = guard.diff(guard.declared, memory, self.stored, self._readings)
        if missed := plan.of(Verdict.NOT_IN_FORCE):
            headline = messages.Headline.NOT_IN_FORCE
            guard.say(
                "warning", messages.notice(self._table, guard.name, headline, missed, messages.NOT_IN_FORCE)
            )
        self._leave(plan.of(Verdict.ROUTED))

    def _leave(self, changes: Sequence[Change]) -> None:
        if fields := ", ".join(change.field for change in changes):
            self._guard.say("warning", f"{self._guard.subject}: left for the next `pulumi up`: {fields}.")

    def _masked(self, text: str) -> str:
        """An API's error may quote the value that it rejected."""
        for change in self._plan.changes if self._plan else ():
            for value in leaves([change.old, change.new]) if change.secret else ():
                text = text.replace(value, messages.SECRET) if isinstance(value, str) and value else text
        return text
