"""The decision on one resource, made after every transform and before the engine sees it."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import replace
from typing import Any, ClassVar

from ..providers import diffing, holds, messages, shapes, validation
from ..providers.approval import Approval
from ..providers.diffing import holds_secret
from ..providers.memory import FormatError, Memory, Reading
from ..providers.plan import Plan, Verdict
from ..providers.ruling import Ruling, rule_on
from ..providers.table import Problem, Table
from ..providers.values import Path, Tree, dig, has_unknown, put
from . import journal, urns
from .engine import Request, TransformRequest, TransformResponse, plain, plain_map
from .errors import ArgumentError, StateError
from .options import FORCING, Options
from .provider_switch import Provider, stored_provider, switch
from .recall import Past, recall
from .run import Run, refused
from .showing import for_import, show
from .snapshot import Snapshot


class Guard:
    """Holds, refuses or lets through. Subclasses add what one kind of resource needs."""

    #: Outputs that repeat each other's values, so that a secret in one is a secret in all.
    mirrored: ClassVar[frozenset[str]] = frozenset()

    past: Past
    snapshot: Snapshot
    #: The component's URN.
    urn: urns.Urn

    def __init__(
        self, run: Run, table: Table, name: str, options: Options, installed: Callable[[str], bool]
    ) -> None:
        self.run, self.table, self.name, self.options = run, table, name, options
        self.subject = messages.subject(table, name)
        self._installed = installed
        self._said: set[str] = set()
        # What `decide` found out.
        self.declared: Tree = {}
        self.settings: dict[str, Any] = {}
        self.provider = self._stored_provider = Provider()
        self.protected = bool(options.protect)
        self.memory = Memory()
        self.plan: Plan | None = None
        self.ruling = Ruling()
        self.ignore: list[Path] = list(options.ignore)
        self.replace_on: list[Path] = list(options.replace_on)
        self.importing = False
        self.timeout = ""
        self._retained = bool(options.given.retain_on_delete)
        self._half_updated = False

    async def recall(self, urn: str) -> None:
        """Reads the previous state. This may wait, which the decision itself must never do."""
        self.urn = urns.Urn.parse(urn)
        given = self.options.given
        aliases = await urns.aliased(given.aliases or (), self.urn) + await urns.inherited(
            given.parent, self.urn
        )
        self.snapshot = await self.run.snapshot(urn)
        try:
            self.past = recall(self.table, self.urn, aliases, self.run.engine, self.snapshot)
        except FormatError as error:
            raise self._unreadable(error) from None

    @property
    def resource_urn(self) -> str:
        return str(self.urn.child(self.table.token, self.name))

    def say(self, severity: str, text: str) -> None:
        if text not in self._said:
            self._said.add(text)
            self.run.engine.log(severity, text, str(self.urn))

    def refuse(self, refusals: Collection[str], holdable: bool = True) -> None:
        """Ends an update here. A preview goes on with everything held, to show every refusal at once."""
        held = holdable and self.run.hold_refused
        for text in refusals:
            self.say("warning" if held else "error", text)
        if held:
            return
        if not self.run.engine.preview:
            raise refused()
        self.run.fail_later(refused())

    def prepare(self, request: Request) -> None:
        """Turns property dependencies into plain ones.

        Before replacing a resource, the engine deletes whatever has a property dependency on it and might
        be replaced in turn, and asks nobody.
        """
        self._reject_forcing(request)
        for name in request.object.fields:
            del request.propertyDependencies[name].urns[:]

    def _reject_forcing(self, options: Any) -> None:
        """Any transform may have added these options, for which the engine replaces without a diff."""
        for field, value in options.ListFields():
            if field.name in FORCING and not (field.name == "replacement_trigger" and plain(value) is None):
                problem = Problem((), f"opts.{field.name} is not supported: {FORCING[field.name]}")
                raise ArgumentError(messages.problems(self.table, self.name, [problem]))

    def decide(self, request: TransformRequest) -> TransformResponse:
        response = TransformResponse(properties=request.properties, options=request.options)
        try:
            self._decide(plain_map(request.properties), response)
        except FormatError as error:
            raise self._unreadable(error) from None
        return response

    def _decide(self, inputs: dict[str, Any], response: TransformResponse) -> None:
        root, options, past = self.table.root, response.options, self.past
        secrets: set[str] = set()
        declared = shapes.read(root, inputs, secrets)
        self._take_options(options)
        marked = {root.child(path.partition(".")[0]).wire for path in secrets}
        marked |= self.mirrored if marked & self.mirrored else set()
        secrets |= {path[0] for path in self.options.lenient(options.additional_secret_outputs) if path}  # type: ignore[misc]
        # A held or routed secret never reaches pulumi-gcp, which would then read it back in the clear.
        options.additional_secret_outputs.extend(sorted(marked - set(options.additional_secret_outputs)))
        self.declared = declared = self.complete(declared)
        for alias in past.aliases:
            options.aliases.add(urn=alias)
        if past.urn is None:
            past.search(declared, self.settings)
        self._stored_provider = stored_provider(past, self.snapshot, self.provider)
        if "name" in inputs and not options.HasField("delete_before_replace"):
            # pulumi-gcp does this by itself, but ``--replace`` would create first, and collide.
            options.delete_before_replace = True

        mistakes = validation.mistakes(self.table, declared, self._installed, secrets)
        if mistakes:
            raise ArgumentError(messages.problems(self.table, self.name, mistakes))
        if past.stored is None:
            self._create(response, frozenset(secrets))
        else:
            self._remember(past.stored, frozenset(secrets))
            self._update(past.stored, response, frozenset(secrets))

    def _remember(self, stored: Tree, secrets: frozenset[str]) -> None:
        """Loads the memory, and catches up with an update whose end the ledger has missed."""
        if self.past.urn == self.resource_urn and not self.past.ledger:
            self.say("warning", messages.no_ledger(self.table, self.name))
        memory = self.past.memory()
        self._half_updated = bool(
            memory.offered or memory.adopting
        ) and "initErrors" in self.snapshot.required(self.past.urn or "")
        if (offered := memory.offered) and not self._half_updated:
            memory = self.diff(offered, memory, stored, self.past.readings).memory
            last = memory.last
            for path in memory.doubted:
                if dig(last, path) is None and dig(self.declared, path) is None:
                    # A route may have added what the code has since given up, so that is a removal.
                    last = put(last, path, dig(offered, path))
            memory = replace(memory, last=last, offered=None)
        self.memory = replace(memory, secrets=memory.secrets | secrets)

    def _take_options(self, options: Any) -> None:
        self._reject_forcing(options)
        self.provider = Provider.parse(options.provider)
        self.settings, self.protected = self.run.provider_settings(self.provider.urn), options.protect
        self.ignore += self.options.lenient(options.ignore_changes)
        self.replace_on += self.options.lenient(options.replace_on_changes)
        self.timeout, self._retained = options.custom_timeouts.update, options.retain_on_delete
        del options.ignore_changes[:], options.replace_on_changes[:]

    def _create(self, response: TransformResponse, secrets: frozenset[str]) -> None:
        if problems := self._check({}):
            raise ArgumentError(problems[0])
        self.importing = bool(self.options.given.import_ or getattr(response.options, "import", ""))
        if self.importing:
            show(self.table, for_import(self.table, self.declared, secrets), secrets, response)
            self.memory = Memory(secrets=secrets, adopting=True)
        else:
            show(self.table, holds.at_creation(self.table.root, self.declared), secrets, response)
            self.memory = Memory(secrets=secrets, intent=self.declared)
        self._write_journal(self.memory, acting=True)

    def _update(self, stored: Tree, response: TransformResponse, secrets: frozenset[str]) -> None:
        options, switched = response.options, switch(self._stored_provider, self.provider)
        plan = self.diff(self.declared, self.memory, stored, self.past.readings)
        self.plan = plan = replace(plan, changes=plan.changes + switched)
        self.ruling = ruling = self.rule_on(plan)
        if problems := self._check(plan.state) + self._untrustworthy(plan, ruling) + self.obstacles(ruling):
            self.ruling = ruling = Ruling(problems + ruling.refusals)
        if ruling.refusals:
            # No hold keeps the engine from replacing a resource for its provider.
            self.refuse(ruling.refusals, holdable=not switched and self.holdable)
        for severity, text in ruling.notices:
            self.say(severity, text)

        if ruling.replaces:
            show(self.table, holds.spelled_out(plan), secrets, response)
            if plan.of(Verdict.REPLACES):
                # For the edits that pulumi-gcp would plan as an update and never send.
                options.replace_on_changes.append("*")
        else:
            show(self.table, holds.show(plan, ruling.passed, self._stored_inputs), secrets, response)
        self._write_journal(journal.beforehand(plan, ruling, self.declared), acting=not plan.empty)

    def _untrustworthy(self, plan: Plan, ruling: Ruling) -> list[str]:
        """After a failed update, pulumi-gcp's outputs may show edits that never arrived.

        If it then sees no difference, the engine updates the resource all the same, and without any hold.
        """
        if not self._half_updated or ruling.replaces or ruling.refusals:
            return []
        unproven = [
            each.field
            for each in plan.of(Verdict.HELD)
            if dig(plan.memory.last, each.path) != dig(self.memory.last, each.path)
        ]
        return (
            [messages.half_updated(self.table, self.name, unproven)] if unproven or not ruling.passed else []
        )

    def _write_journal(self, memory: Memory, acting: bool) -> None:
        engine, past, provider = self.run.engine, self.past, self._stored_provider.id
        rebuilds = memory.rebuilds + len(
            self.plan.of(Verdict.REBUILDS) if self.plan and not self.ruling.refusals else ()
        )
        unknown = has_unknown(self.declared)
        entry = None if unknown else journal.entry(past, memory, provider, acting, rebuilds)
        if engine.preview and (
            entry or unknown or memory.secrets or holds_secret(self.table.root, self.declared)
        ):
            engine.record(str(self.urn), journal.FORESEEN)
        elif entry:
            engine.record(str(self.urn), entry)

    def _check(self, state: Tree) -> list[str]:
        """Warns about what the table's checks find, and returns the message for what they forbid."""
        found: list[Problem] = list(self.table.check(self.declared, state))
        if warnings := [each for each in found if not each.fatal]:
            self.say("warning", messages.problems(self.table, self.name, warnings))
        fatal = [each for each in found if each.fatal]
        return [messages.problems(self.table, self.name, fatal)] if fatal else []

    def _record(self) -> dict[str, Any]:
        return self.snapshot.record(self.past.urn or "") or {}

    def _stored_inputs(self) -> Tree | None:
        return self.snapshot.inputs(self.table, self.past.urn or "")

    def _unreadable(self, error: FormatError) -> StateError:
        return StateError(f"{self.subject} was not touched: {error}")

    @property
    def holdable(self) -> bool:
        """Whether nothing is deleted if a refused resource is left as it is and the run goes on."""
        return True

    @property
    def may_replace(self) -> bool:
        """Whether pulumi-gcp is shown an approved change for which only it can tell if it replaces."""
        return any(each.verdict is not Verdict.PASSED for each in self.ruling.passed)

    def obstacles(self, ruling: Ruling) -> list[str]:
        """What other resources have against `ruling`."""
        return []

    def approval(self) -> Approval:
        return Approval(self.options.allowed, self.run.tokens, self.run.reviewed)

    def complete(self, declared: Tree) -> Tree:
        """`declared` with what the resource gets from elsewhere."""
        return {key: self.settings[key] for key in self.table.inherits if key in self.settings} | declared

    def diff(self, declared: Tree, memory: Memory, stored: Tree, readings: tuple[Reading, ...]) -> Plan:
        return diffing.compute(
            self.table, declared, memory, stored, readings, ignore=self.ignore, replace_on=self.replace_on
        )

    def rule_on(self, plan: Plan) -> Ruling:
        # Some engines go by the option that is stored, others by the one in the code.
        retained = bool(
            plan.of(Verdict.REPLACES) and (self._retained or self._record().get("retainOnDelete"))
        )
        named = "name" in self.declared
        return rule_on(
            plan, self.name, self.approval(), explain=self.run.explain, retained=retained, named=named
        )

    def after(self, outputs: Tree) -> Tree:
        """pulumi-gcp's new outputs, with what the resource gets from elsewhere."""
        return outputs

    def unasked(self) -> list[str]:
        """Reports a new incarnation that the diff did not ask for, and returns the refusal of it, if any.

        Next to an edit, the likely cause is a pulumi-gcp that differs from the tables. A preview stops that.
        """
        assert self.plan
        edits = [
            each for each in self.ruling.passed if not Approval(self.options.allowed).covers(self.plan, each)
        ]
        if edits and self.run.engine.preview:
            return [messages.unforeseen(self.table, self.name, edits)]
        self.say("warning", messages.unasked(self.table, self.name))
        return []

    def unrecreated(self) -> str:
        """Why the run fails when the resource should have been replaced and was not."""
        assert self.plan
        return messages.unforced(self.plan, self.name, self.resource_urn)
