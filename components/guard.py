"""Gathers the facts on one resource after every transform, and carries the decision out."""

from __future__ import annotations

import asyncio
import json
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

from ..providers import jobs, records
from ..providers.config import IGNORES
from ..providers.decision import messages
from ..providers.decision.decide import Decision, left_out
from ..providers.decision.history import Recalled, recall
from ..providers.decision.messages import validation
from ..providers.decision.model import (
    AS_GIVEN,
    Approval,
    Facts,
    FormatError,
    Handover,
    Key,
    Kind,
    Notice,
    Problem,
    Record,
    Stack,
    Table,
    Token,
    Verdict,
)
from ..providers.fields import paths, wire
from ..providers.fields.route import RouteError
from ..providers.fields.times import seconds
from ..providers.fields.values import Tree, has_unknown
from ..providers.seat import Reporter, Seat, before_writing
from ..providers.update import Watch, start_again
from ..providers.urns import Urn
from . import journal, past, staleness
from .engine.registration import Goal, Registration
from .errors import ArgumentError, StateError, refused
from .handover import hand_over
from .options import FORCES, FORCES_FROM_3_260, Options
from .provider import Provider, stored_provider
from .reach import Reach
from .run import Run


class Guard:
    """Subclasses add what one kind of resource needs."""

    past: past.Past
    #: Set once the engine has asked, unless the plugin decides. Mocks never ask.
    decision: Decision | None = None
    provider = Provider()
    #: The user's own update timeout, if any.
    timeout = 0.0
    #: The dotted paths of the arguments that are, or were, secret.
    secrets: frozenset[str] = frozenset()
    #: The cloud has been asked in place of the ledger, which is to store the answer.
    has_looked = False
    #: Done when the engine has the journal's entry.
    journalled: asyncio.Future[None] | None = None

    def __init__(self, run: Run, table: Table, name: str, options: Options) -> None:
        self.run, self.table, self.name, self.options = run, table, name, options
        self._said: set[str] = set()
        self._declared: Tree = {}
        #: The URNs of all that the resource depends on.
        self._needs: Collection[str] = ()

    @cached_property
    def settings(self) -> dict[str, Any]:
        """The provider's. Which one that is, is known once the engine has asked."""
        return self.run.default_settings

    @property
    def rollover(self) -> bool:
        asked = self.options.rollover
        return self.table.takes_rollover and (self.run.config.rollover if asked is None else asked)

    @property
    def reach(self) -> Reach:
        return Reach(self.run, self.past, self._needs)

    def watch(self, resource_id: str) -> Watch:
        return Watch(self.table.kind, resource_id, self.settings, not self.provider.id)

    async def recall(self, own: Urn, aliases: Sequence[Urn]) -> None:
        """Reads the previous state. This may wait for other resources, which the decision must never do."""
        snapshot = await self.run.snapshot(str(own))
        with self._reading():
            self.past = await past.find(self.table, own, aliases, self.run.engine, snapshot)
        self.past.rollover = self.options.rollover

    async def decide(self, goal: Goal) -> None:
        self.provider, self._needs = Provider.of(goal), goal.needs
        self.settings = await self.run.provider_settings(self.provider.urn)
        self.timeout = float(seconds(goal.timeout) or 0)
        self._declared = declared = self._read(goal)
        ignore = (*self.options.ignore, *self.options.lenient(goal.ignore))
        replace_on = (*self.options.replace_on, *self.options.lenient(goal.replace_on))
        with self._reading():
            if self.past.urn is None:
                self.past.search(declared, self.settings)
            if self.run.for_drift and ignore:
                self.run.engine.log("info", IGNORES + json.dumps(ignore), self.past.resource_urn)
            if await self.run.has_plugin(goal) and await self._hand_over(goal, ignore, replace_on):
                return
            was = stored_provider(self.past, self.provider)
            facts = replace(
                self.facts(declared, self.secrets),
                ignore=ignore,
                replace_on=replace_on,
                record=Record(
                    protect=goal.protected and not self.run.ignores_protect, retained=goal.retained
                ),
                exposed=self._exposed(goal),
                importing=(importing := goal.imports or bool(self.options.given.import_)),
                imports_in_the_clear=importing
                and self.run.engine.is_recent()
                and self.options.installed("deletion_policy"),
                provider=None if was.id == self.provider.id else (was.name, self.provider.name),
                provider_replaces=was.id != self.provider.id and not self.run.engine.is_recent(),
                refreshing=self.run.refreshes,
                holds_narrowly=self.run.holds_narrowly,
                routes_stops=self.run.routes_stops,
            )
        self.decision = decision = self._unless_left_out(self._decision(facts))
        self._carry_out(decision, goal, self.secrets)
        await self._wait_for_jobs(decision, goal)
        await self._start_again_on_error(decision, goal)
        self.secrets = decision.facts.memory.secrets
        self._point_out_spent(decision)
        unchanged = self.past.namesakes or decision.left_out
        await self._note(lambda: None if unchanged else journal.entry(self.past, decision, was.id))

    def _decision(self, facts: Facts) -> Decision:
        """Returns the decision, after correcting outputs that a lost ledger has left stale."""
        try:
            current = staleness.corrected(
                self.run, self.past, facts, self.watch((facts.stored or {}).get("id", ""))
            )
        except RouteError as error:
            return Decision(facts, self.judge(facts).plan, (Notice(Kind.NO_LEDGER, about=str(error)),))
        self.has_looked, decision = current is not facts, self.vouch_for(self._seat.ask(current))
        if decision.left_out:
            return decision
        if decision.steps and not (self.run.invocation or self.run.engine.mocked):
            return Decision(decision.facts, decision.plan, (Notice(Kind.UNSEEN_COMMAND),))
        return decision if self.run.engine.preview else before_writing(decision, self.watch)

    def _unless_left_out(self, decision: Decision) -> Decision:
        """Returns `decision` without its refusal if the run is not about this resource.

        All is held, so if that is wrong, the edit waits for the next run. An approved replacement is left
        to the engine: an update sees newer state than its preview did.
        """
        at_stake = decision.refusals or any(each.refuses for each in decision.notices)
        may_wait = at_stake and self._can_hold(decision) and not self.past.namesakes
        return left_out(decision) if may_wait and self.reach.spares(decision) else decision

    async def _wait_for_jobs(self, decision: Decision, goal: Goal) -> None:
        """Keeps the engine from replacing the resource until its jobs have ended, if rollover is on."""
        engine, record = self.run.engine, decision.facts.record
        goes = (decision.replaces or decision.may_replace) and not record.stays_in_cloud
        if not (goes and self.table.workload and self.rollover) or engine.preview:
            return
        watch, timeout = self.watch(decision.plan.stored["id"]), float(seconds(goal.delete_timeout) or 0)
        # The resource has no status line until the engine has it back.
        progress = partial(engine.log, "info", urn=self.past.resource_urn)
        self.refuse(await engine.at_length(partial(jobs.wait, watch, timeout, progress)), holdable=False)

    async def _start_again_on_error(self, decision: Decision, goal: Goal) -> None:
        """Registers an error hook that starts the resource again.

        pulumi-gcp leaves it stopped when its update fails, and the engine then skips the ledger.
        """
        engine, hook = self.run.engine, f"steady-start:{self.past.resource_urn}"

        def start() -> None:
            if error := start_again(decision, self.watch(decision.plan.stored["id"]), lambda text: None):
                self.say(Notice(Kind.ROUTE_FAILED, about=error), "error")

        if not engine.preview and decision.passed and decision.owes_start and engine.has_error_hooks:
            await engine.register_error_hook(hook, start)
            goal.on_error(hook)

    def _read(self, goal: Goal) -> Tree:
        """Returns the arguments, checked, with their secrets noted."""
        root, secrets = self.table.root, set[str]()
        declared = self.complete(wire.read(root, goal.inputs, secrets))
        marked = {path.partition(".")[0] for path in secrets}
        if not marked.isdisjoint(self.table.mirrors) or self.mirrors_a_secret():
            marked |= set(self.table.mirrors)
        # A held or routed secret never reaches pulumi-gcp, which would then read it back in the clear.
        goal.keep_secret(root.child(name).wire for name in marked)
        secrets |= {str(path[0]) for path in self.options.lenient(goal.secret_outputs) if path}
        problems = [Problem((), f"opts.{name} is not supported: {FORCES}") for name in goal.forcing]
        if goal.deleted_with and not self.goes_with(goal) and self.run.replaces_for_deleted_with:
            problems.append(Problem((), FORCES_FROM_3_260))
        self.reject(problems + validation.mistakes(self.table, declared, self.options.installed, secrets))
        self.secrets = frozenset(secrets)
        return declared

    def _exposed(self, goal: Goal) -> frozenset[Any]:
        """Returns the secret arguments that state has in the clear. Only a secret costs an export."""
        urn = self.past.urn
        record = self.past.snapshot.record(urn) if urn and records.secret_places(goal.inputs) else None
        return records.exposed(self.table, goal.inputs, (record or {}).get("inputs") or {})

    @property
    def _seat(self) -> Seat:
        return Seat(self.table, self._with_records, self.watch, self.reach.leaves_out)

    def judge(self, facts: Facts) -> Decision:
        """Returns the decision from code and state alone."""
        return self.vouch_for(self._seat.judge(facts))

    def _with_records(self, facts: Facts) -> Facts:
        stack, given = replace(self.run.stack(self.past.snapshot), planned=facts.stack.planned), facts.record
        key = Key(self.past.urn or "", (facts.stored or {}).get("id", ""))
        stored = stack.find(self.table.token, key) or given
        # Some engines go by the `retain_on_delete` that is stored, others by that in the code.
        retained = stored.retained or given.retained
        record = replace(stored, protect=given.protect, protect_in_code=True, retained=retained)
        inputs = wire.read(self.table.root, stored.inputs) if "inputs" in stored.raw else None
        return replace(facts, stack=stack, record=record, inputs=inputs)

    async def _note(self, entry: Callable[[], Tree | None]) -> None:
        """Writes the journal's entry. An update waits until it is stored, and a preview does not."""
        engine = self.run.engine
        if outputs := journal.FORESEEN if engine.preview else entry():
            self.journalled = engine.aside(engine.record, self.past.component_urn, outputs)
            if not engine.preview:
                await self.journalled

    async def _hand_over(self, goal: Goal, ignore: Any, replace_on: Any) -> bool:
        known, extra = self.past, self.table.extra
        needed = {"format", "revision", "rebuilds", "memory", "readings"}
        handover = Handover(
            self.options.allowed,
            ignore,
            replace_on,
            goal.protected and not self.run.ignores_protect,
            ledger={key: value for key, value in known.ledger.items() if key in needed},
            journal={key: value for key, value in known.journal.items() if key in needed},
            declared={name: value for name, value in self._declared.items() if name in extra},
            stored=known.extra,
            secrets=sorted(self.secrets),
            rollover=self.options.rollover,
            program=self.program(),
        )
        subject = messages.subject(self.table.component, self.name)
        if taken := await hand_over(self.run.engine, goal, subject, known.resource_urn, handover):
            self._place(goal, decides=False)
        return taken

    async def copy_the_plugins_memory(self, resource: Registration) -> None:
        """Copies the plugin's memory into the journal, if the plugin has decided on the resource."""

        def recalled() -> Recalled | None:
            if resource.skipped or not resource.id or has_unknown(self._declared):
                return None
            found, known = records.traces_of(self.table, resource.id, None, resource.outputs), self.past
            if not (found.record.memory or "memory" in known.ledger or "memory" in known.journal):
                return None
            left = replace(
                found, stored=self.after(found.stored or {}), ledger=known.ledger, journal=known.journal
            )
            return recall(self.table, replace(left, inputs=self._declared, mark=AS_GIVEN))

        if self.decision is None and not self.run.engine.mocked:
            with self._reading():
                await self._note(lambda: journal.under_the_plugin(self.past, recalled(), self.provider.id))

    def _place(self, goal: Goal, decides: bool = True) -> None:
        goal.alias(self.past.aliases)
        if "name" in goal.inputs and (decides or not (self.rollover and self.table.lifecycle.can_roll_over)):
            # pulumi-gcp does this by itself, but ``--replace`` would create first, and collide.
            goal.delete_first_by_default()

    def _point_out_spent(self, decision: Decision) -> None:
        """Says that a replacement's token is spent, if it is set and nothing is replaced.

        Only a token for a replacement is certain to be of no use to `check` or the plugin either.
        """
        key = messages.config_key(self.name, Token("replace", str(decision.plan.stored.get("id"))))
        ours = (token for token, under in self.run.config.tokens.items() if under == key)
        if any(token.startswith("replace-") for token in ours) and not (
            decision.plan.replaces or self.run.reviewed
        ):
            self.say(Notice(Kind.SPENT, about=f"steady:approve.{key}"))

    def facts(self, declared: Tree, secrets: Collection[str]) -> Facts:
        """Returns the facts that are known before any transform has run."""
        known, options = self.past, self.options
        memory, readings, _ = known.recalled
        doubtful = bool(known.urn and (memory.sent_code or memory.adopting))
        return Facts(
            declared,
            known.stored,
            replace(memory, secrets=memory.secrets.union(secrets)),
            readings,
            Approval(options.allowed, self.run.reviewed),
            options.ignore,
            options.replace_on,
            failed=doubtful and "initErrors" in known.snapshot.required(str(known.urn)),
            rollover=self.rollover,
            explain=self.run.explain,
            stack=Stack(self.run.config),
            record=Record(protect=bool(options.protect), retained=bool(options.given.retain_on_delete)),
        )

    def _can_hold(self, decision: Decision) -> bool:
        """Returns True if holding everything deletes nothing. No hold stops a change of provider."""
        return self.holdable and not (decision.facts.provider or decision.plan.awaits_successor)

    def _carry_out(self, decision: Decision, goal: Goal, secrets: frozenset[str]) -> None:
        if decision.creates:
            self.reject([each for notice in decision.refusals for each in notice.problems])
        self.refuse(decision.refusals, self._can_hold(decision))
        for notice in decision.notices:
            self.say(replace(notice, component=self.past.component_urn))
        root, shown = self.table.root, decision.shown
        self._place(goal)
        if decision.creates_first:
            goal.create_first()
        goal.hold(paths.spell_wire(root, path) for path in shown.held)
        goal.hold([staleness.HAS_LEDGER])
        if self.past.namesakes:
            # If the engine takes it for one of those, nothing may happen to it before it has been adopted.
            free = ("name", *self.table.never_held)
            goal.hold(
                each.wire for each in root.children.values() if not each.output and each.name not in free
            )
        for name, value in shown.rewritten.items():
            field = root.child(name)
            goal.set(field.wire, None if value is None else wire.write(field, value, secrets))
        if decision.replaces and decision.plan.of(Verdict.REPLACES):
            # For the edits that pulumi-gcp would plan as an update and never send.
            goal.replace_on_any_change()

    @property
    def _reporter(self) -> Reporter:
        return Reporter(self.table, self.name, self.run.located_config, self.run.reviewed)

    def say(self, notice: Notice, severity: str = "") -> None:
        if (text := self._reporter.text(notice)) not in self._said:
            self._said.add(text)
            self.run.engine.log(severity or messages.severity(notice), text, self.past.resource_urn)

    def refuse(self, refusals: Collection[Notice], holdable: bool = True) -> None:
        """Ends an update here. A preview goes on with everything held, to show every refusal at once."""
        held = self._reporter.goes_on(holdable)
        for notice in refusals:
            self.say(replace(notice, refuses=True), "warning" if held else "error")
        if refusals and not held:
            if not self.run.engine.preview:
                raise refused()
            self.run.fail_later(refused())

    def reject(self, problems: Collection[Problem]) -> None:
        if problems:
            notice = Notice(Kind.MISTAKES, problems=tuple(problems))
            raise ArgumentError(str(messages.word(self.table, str(self.name), notice)))

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except FormatError as error:
            subject = messages.subject(self.table.component, self.name)
            raise StateError(f"{subject} was not touched: {error}") from None

    def goes_with(self, goal: Goal) -> bool:
        """Returns True if `deleted_with` names the resource's owner, whose replacement takes it anyway."""
        return False

    def vouch_for(self, decision: Decision) -> Decision:
        """Returns `decision`, or raises if the state that it was made from is not enough for it."""
        return decision

    def program(self) -> Sequence[list[Any]]:
        """Returns what the plugin has to know of the program's other components."""
        return ()

    @property
    def has_leftovers(self) -> bool:
        """True if a route may have left something in the cloud, which deleting the ledger is to remove."""
        return False

    def mirrors_a_secret(self) -> bool:
        """Returns True if the cloud will report another resource's secret on this one."""
        return False

    @property
    def holdable(self) -> bool:
        """True if nothing is deleted if a refused resource is left as it is and the run goes on."""
        return True

    def complete(self, declared: Tree) -> Tree:
        """Returns `declared` with what the resource gets from elsewhere."""
        return {key: self.settings[key] for key in self.table.inherits if key in self.settings} | declared

    def after(self, outputs: Tree) -> Tree:
        """Returns pulumi-gcp's new outputs, with what the resource gets from elsewhere."""
        return outputs
