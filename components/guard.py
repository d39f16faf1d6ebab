"""Gathers the facts on one resource after every transform, and carries the decision out."""

from __future__ import annotations

import asyncio
import json
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, ClassVar

from ..providers.config import IGNORES
from ..providers.decision import validation, wording
from ..providers.decision.change import Verdict
from ..providers.decision.decide import Decision, decide
from ..providers.decision.facts import Approval, Facts
from ..providers.decision.handover import HAND_OVER, Handover
from ..providers.decision.memory import FormatError, Memory, dump_readings
from ..providers.decision.notices import Kind, Notice, Problem
from ..providers.decision.stack import Record, Stack
from ..providers.decision.table import Table
from ..providers.fields import paths, wire
from ..providers.fields.times import seconds
from ..providers.fields.values import Tree
from ..providers.records import record_of
from ..providers.survey import surveyed
from ..providers.update import Watch
from ..providers.urns import Urn
from . import journal, past
from .engine import aliases
from .engine.monitor import EngineError
from .engine.registration import Goal
from .errors import ArgumentError, StateError, refused
from .options import FORCES, Options
from .provider import Provider, stored_provider
from .run import Run


class Guard:
    """Subclasses add what one kind of resource needs."""

    #: Outputs that repeat each other's values, so that a secret in one is a secret in all.
    mirrored: ClassVar[frozenset[str]] = frozenset()

    past: past.Past
    #: Set once the engine has asked, unless the plugin decides. Mocks never ask.
    decision: Decision | None = None
    provider = Provider()
    #: The user's own update timeout, if any.
    timeout = 0.0
    #: The dotted paths of the arguments that are, or were, secret.
    secrets: frozenset[str] = frozenset()
    #: Done when the engine has the journal's entry.
    journalled: asyncio.Future[None] | None = None

    def __init__(self, run: Run, table: Table, name: str, options: Options) -> None:
        self.run, self.table, self.name, self.options = run, table, name, options
        self._said: set[str] = set()
        self._retained = bool(options.given.retain_on_delete)

    @cached_property
    def settings(self) -> dict[str, Any]:
        """The provider's. Which one that is, is known once the engine has asked."""
        return self.run.default_settings

    @property
    def rollover(self) -> bool:
        asked = self.options.rollover
        return bool(self.table.moves) and (self.run.config.rollover if asked is None else asked)

    def watch(self, resource_id: str) -> Watch:
        return Watch(self.table.kind, resource_id, self.settings, not self.provider.id)

    async def recall(self, urn: str) -> None:
        """Reads the previous state. This may wait for other resources, which the decision must never do."""
        own, given = Urn.parse(urn), self.options.given
        earlier = await aliases.aliased(given.aliases or (), own) + await aliases.inherited(given.parent, own)
        snapshot = await self.run.snapshot(urn)
        with self._reading():
            self.past = await past.find(self.table, own, earlier, self.run.engine, snapshot)

    async def decide(self, goal: Goal) -> None:
        root, secrets = self.table.root, set[str]()
        declared = wire.read(root, goal.inputs, secrets)
        self.provider, self._retained = Provider.parse(goal.provider), goal.retained
        self.settings = await self.run.provider_settings(self.provider.urn)
        self.timeout = float(seconds(goal.timeout) or 0)
        marked = {root.child(path.partition(".")[0]).wire for path in secrets}
        # A held or routed secret never reaches pulumi-gcp, which would then read it back in the clear.
        goal.keep_secret(marked | self.mirrored if marked & self.mirrored else marked)
        secrets |= {str(path[0]) for path in self.options.lenient(goal.secret_outputs) if path}
        declared = self.complete(declared)
        problems = [Problem((), f"opts.{name} is not supported: {FORCES}") for name in goal.forcing]
        self.reject(problems + validation.mistakes(self.table, declared, self.options.installed, secrets))

        with self._reading():
            if self.past.urn is None:
                self.past.search(declared, self.settings)
            self.secrets = frozenset(secrets)
            if self.run.for_drift and (ignored := (*self.options.ignore, *self.options.lenient(goal.ignore))):
                self.run.engine.log("info", IGNORES + json.dumps(ignored), str(self.past.homes[0]))
            if self.run.may_have_plugin and await self._hand_over(goal, declared):
                return
            was = stored_provider(self.past, self.provider)
            facts = replace(
                self.facts(declared, secrets),
                ignore=(*self.options.ignore, *self.options.lenient(goal.ignore)),
                replace_on=(*self.options.replace_on, *self.options.lenient(goal.replace_on)),
                protected=goal.protected,
                importing=(importing := goal.imports or bool(self.options.given.import_)),
                imports_in_the_clear=importing
                and self.run.engine.is_recent()
                and self.options.installed("deletion_policy"),
                provider=None if was.id == self.provider.id else (was.name, self.provider.name),
            )
        if self.past.urn == self.past.resource_urn and not self.past.ledger:
            self.say(Notice(Kind.NO_LEDGER))
        self.decision = decision = surveyed(decide(self.table, facts), self.watch)
        self._carry_out(decision, goal, self.secrets)
        self.secrets = decision.facts.memory.secrets
        self._point_out_spent(decision)
        await self._note(lambda: journal.entry(self.past, decision, was.id))

    async def _note(self, entry: Callable[[], Tree | None]) -> None:
        """An update goes on only once the entry is stored. A preview has no need to wait."""
        engine = self.run.engine
        if outputs := journal.FORESEEN if engine.preview else entry():
            self.journalled = engine.aside(engine.record, str(self.past.homes[0]), outputs)
            if not engine.preview:
                await self.journalled

    async def _hand_over(self, goal: Goal, declared: Tree) -> bool:
        """Whether our plugin runs and has taken the decision over."""
        known, options, extra = self.past, self.options, self.table.extra
        handover = Handover(
            options.allowed,
            (*options.ignore, *options.lenient(goal.ignore)),
            (*options.replace_on, *options.lenient(goal.replace_on)),
            goal.protected,
            self.run.explain,
            (known.urn and known.written and known.memory().dump()) or "",
            dump_readings(known.readings),
            {name: value for name, value in declared.items() if name in extra},
            {name: value for name, value in (known.stored or {}).items() if name in extra},
            sorted(self.secrets),
            options.rollover,
            self.run.rolling_pools if self.table.pools else (),
        )
        engine = self.run.engine
        try:
            answer = await engine.aside(
                partial(engine.invoke, HAND_OVER, goal.via, urn=known.resource_urn, handover=handover.dump())
            )
        except EngineError:
            return False
        if "taken" not in answer:
            return False
        self._place(goal, decides=False)
        await self._note(lambda: journal.whereabouts(known, self.provider.id))
        return True

    def _place(self, goal: Goal, decides: bool = True) -> None:
        goal.alias(self.past.aliases)
        if "name" in goal.inputs and (decides or not self.rollover):
            # pulumi-gcp does this by itself, but ``--replace`` would create first, and collide.
            goal.delete_first_by_default()

    def _point_out_spent(self, decision: Decision) -> None:
        """Only a token for a replacement is certain to be of no use to `check` or the plugin either."""
        key = wording.config_key(self.name, str(decision.plan.stored.get("id")))
        ours = (token for token, under in self.run.config.tokens.items() if under == key)
        if any(token.startswith("replace-") for token in ours) and not decision.plan.replaces:
            self.say(Notice(Kind.SPENT, about=f"steady:approve.{key}"))

    def facts(self, declared: Tree, secrets: Collection[str]) -> Facts:
        """As far as they are known before any transform."""
        known, options = self.past, self.options
        memory = Memory(outgoing=known.outgoing) if known.stored is None else known.memory()
        doubtful = bool(known.urn and (memory.offered or memory.adopting))
        return Facts(
            declared,
            known.stored,
            replace(memory, secrets=memory.secrets.union(secrets)),
            known.readings if known.urn else (),
            Approval(
                self.run.config.approve_all or options.allowed, self.run.config.tokens, self.run.reviewed
            ),
            options.ignore,
            options.replace_on,
            protected=bool(options.protect),
            failed=doubtful and "initErrors" in known.snapshot.required(str(known.urn)),
            rollover=self.rollover,
            explain=self.run.explain,
            stack=Stack(records=[record_of(each) for each in (known.snapshot._exported or {}).values()]),
            record=Record(protect=bool(options.protect), retained=self.is_retained()),
            inputs=self.stored_inputs(),
        )

    def _carry_out(self, decision: Decision, goal: Goal, secrets: frozenset[str]) -> None:
        if decision.creates:
            self.reject([each for notice in decision.refusals for each in notice.problems])
        # No hold keeps the engine from replacing a resource for its provider.
        holdable = self.holdable and not (decision.facts.provider or decision.awaits_successor)
        self.refuse(decision.refusals, holdable)
        for notice in decision.notices:
            self.say(notice)
        root, shown = self.table.root, decision.shown
        self._place(goal)
        if decision.creates_first:
            goal.create_first()
        goal.hold(paths.spell_wire(root, path) for path in shown.held)
        for name, value in shown.rewritten.items():
            field = root.child(name)
            goal.set(field.wire, None if value is None else wire.write(field, value, secrets))
        if decision.replaces and decision.plan.of(Verdict.REPLACES):
            # For the edits that pulumi-gcp would plan as an update and never send.
            goal.replace_on_any_change()

    def say(self, notice: Notice, severity: str = "") -> None:
        message = wording.word(self.table, self.name, notice)
        text = message.as_data() if self.run.reviewed else str(message)
        if text not in self._said:
            self._said.add(text)
            self.run.engine.log(severity or wording.severity(notice), text, str(self.past.homes[0]))

    def refuse(self, refusals: Collection[Notice], holdable: bool = True) -> None:
        """Ends an update here. A preview goes on with everything held, to show every refusal at once."""
        held = holdable and self.run.config.hold_refused
        for notice in refusals:
            self.say(notice, "warning" if held else "error")
        if refusals and not held:
            if not self.run.engine.preview:
                raise refused()
            self.run.fail_later(refused())

    def reject(self, problems: Collection[Problem]) -> None:
        if problems:
            notice = Notice(Kind.MISTAKES, problems=tuple(problems))
            raise ArgumentError(str(wording.word(self.table, str(self.name), notice)))

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except FormatError as error:
            subject = wording.subject(self.table.component, self.name)
            raise StateError(f"{subject} was not touched: {error}") from None

    def stored_inputs(self) -> Tree | None:
        return self.past.snapshot.inputs(self.table, self.past.urn or "")

    def is_retained(self) -> bool:
        # Some engines go by the option that is stored, others by the one in the code.
        return self._retained or bool(
            (self.past.snapshot.record(self.past.urn or "") or {}).get("retainOnDelete")
        )

    @property
    def holdable(self) -> bool:
        """Whether nothing is deleted if a refused resource is left as it is and the run goes on."""
        return True

    def complete(self, declared: Tree) -> Tree:
        """`declared` with what the resource gets from elsewhere."""
        return {key: self.settings[key] for key in self.table.inherits if key in self.settings} | declared

    def after(self, outputs: Tree) -> Tree:
        """pulumi-gcp's new outputs, with what the resource gets from elsewhere."""
        return outputs
