"""The four resources that have a table: the decision, carried out at the provider."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import Any

import grpc

from ..decision import settle
from ..decision.decide import Decision, decide, in_the_way, unforeseen
from ..decision.diff import entries, steps
from ..decision.history import recall
from ..decision.model import (
    CODE,
    RECORD,
    Fate,
    Kind,
    Memory,
    Notice,
    PluginRecord,
    Table,
    Verdict,
    dump_readings,
    load_readings,
)
from ..fields import paths, wire
from ..fields.route import RouteError
from ..fields.values import Path, dig
from ..kinds import RESOURCES
from ..seat import Seat, before_writing
from ..update import Update, Work, reread, start_again
from . import deletion, facts, fates, secrets
from .notes import Note
from .pools import PoolMoves
from .protocol import DIFF_NONE, DIFF_SOME, MESSAGES, UPDATE, UPDATE_REPLACE, replacing
from .run import PluginRun, key_of, type_of
from .upstream import Partial, Upstream, cause_of


class Tabled:
    def __init__(self, run: PluginRun, upstream: Upstream) -> None:
        self._run, self._upstream = run, upstream
        self.moves = PoolMoves(run)
        #: By URN, for the Update that follows a Diff: the decision, and whether the real plugin has work.
        self._decided: dict[str, tuple[Decision, bool]] = {}

    def diff(self, request: Any) -> Any:
        run, urn, decision = self._run, request.urn, self._decide(request)
        if decision.replaces:
            reply = self._upstream.call("Diff", request)
            reply.delete_first |= "name" in decision.facts.declared
            reply.delete_first &= not decision.creates_first
            self.moves.replacing(urn, decision.plan.memory)
            causes = [each.path for each in decision.plan.of(Verdict.REPLACES)]
            _add(reply, decision, causes or [(decision.plan.table.owner_argument,)], UPDATE_REPLACE)
        else:
            reply = self._in_place(request, decision)
        if replacing(reply):
            deletion.note_replaced(run, urn, run.record(request))
        elif decision.refusals:
            fates.note(run, Fate.REFUSED, key_of(request))
        return reply

    def _decide(self, request: Any) -> Decision:
        run, urn = self._run, request.urn
        decision = self._judge(request, run.reviewed)
        run.refuse(urn, decision.refusals, holdable=True)
        if decision.refusals and run.defers_refusals:
            # As for `check`, the rest of the preview shows what would follow from an approval.
            return self._judge(request, reviewed=True)
        for notice in decision.notices:
            # What an import has read was never in the code.
            if not (notice.kind is Kind.NO_EFFECT and run.notes.get(Note.IMPORTED, urn)):
                run.say(urn, notice)
        return decision

    def _judge(self, request: Any, reviewed: bool) -> Decision:
        run, urn, table = self._run, request.urn, RESOURCES[type_of(request.urn)]
        known = facts.of_existing(run, table, request)
        seat = Seat(
            table,
            partial(facts.with_records, run, request),
            partial(run.watch, urn),
            stores_only_at_end=True,
            may_be_interrupted=self.moves.may_be_moving(urn, request.id),
        )
        decision = seat.ask(replace(known, approval=replace(known.approval, reviewed=reviewed)))
        if version := table.version(decision.plan.changes, decision.plan.state):
            run.notes.put(Note.VERSION, request.id, value="" if decision.replaces else version)
        return decision

    def _in_place(self, request: Any, decision: Decision) -> Any:
        run, urn = self._run, request.urn
        if decision.passed or decision.facts.failed or request.old_inputs != request.news:
            reply = self._upstream.call("Diff", _shown(decision, request))
        else:
            # Every field is held, and the mark says that neither a refresh nor the provider has moved one.
            reply = MESSAGES["DiffResponse"](changes=DIFF_NONE, has_details=True)
        if replacing(reply) and not decision.passed:
            deletion.require_replaceable(run, urn, run.record(request))
        elif replacing(reply):
            run.refuse(urn, in_the_way(decision) if decision.may_replace else unforeseen(decision))
        self._decided[urn] = decision, reply.changes == DIFF_SOME
        routed = (path for step in decision.steps for path in step.paths or step.covers[:1] or [("name",)])
        _add(reply, decision, routed, UPDATE)
        if any(each.kind is Kind.RESTARTS for each in decision.notices):
            reply.changes = DIFF_SOME
        # These two write only to state: a value has become secret, and a held refusal needs a memory, lest
        # the stored inputs be taken for code that was applied.
        unremembered = decision.refusals and RECORD not in request.olds and not run.reviewed
        if reply.changes != DIFF_SOME and (secrets.unmarked(request.olds, request.news) or unremembered):
            reply.changes = DIFF_SOME
        return reply

    def create(self, request: Any, replaces: str) -> Any:
        table = RESOURCES[type_of(request.urn)]
        known = facts.of_new(self._run, table, request)
        decision = decide(table, self.moves.before_creating(request, known))
        self._run.refuse(request.urn, decision.refusals)
        for notice in decision.notices:
            self._run.say(request.urn, notice)
        try:
            with self.moves.creating(request):
                reply = self._apply("Create", request, decision, PluginRecord(releases=replaces))
        except Partial as failure:
            self.moves.failed(request.urn, failure.state.id, decision.facts.memory)
            raise
        with _storing(request, reply):
            self._keep_secret(request, reply.outputs, request.news)
            if not request.preview:
                self.moves.created(request, reply, decision.facts.memory)
        return reply

    def update(self, request: Any) -> Any:
        decision, theirs = self._decided.get(request.urn) or (self._decide(request), True)
        if not request.preview:
            decision = before_writing(decision, partial(self._run.watch, request.urn))
        record = facts.record_in(request.olds)
        try:
            with self.moves.moving(request, decision), _noting(request, decision, record):
                reply = self._apply("Update" if theirs else "", request, decision, record)
        except Partial as failure:
            self._keep_secret(request, failure.state.outputs, request.news)
            raise
        self._keep_secret(request, reply.outputs, request.news)
        return reply

    def _keep_secret(self, request: Any, outputs: Any, inputs: Any) -> None:
        """Marks each output that repeats a secret, of this resource or of another."""
        table = RESOURCES[type_of(request.urn)]
        secrets.restore(outputs, inputs)
        mirrors = [table.root.children[name].wire for name in table.mirrors]
        own = any(secrets.has_secret(inputs.fields[key]) for key in mirrors if key in inputs)
        if mirrors and (own or (hasattr(request, "id") and self._run.mirrors_a_secret(request.id))):
            secrets.mark(outputs, mirrors)

    def _apply(self, method: str, request: Any, decision: Decision, record: PluginRecord) -> Any:
        """Calls the real plugin's `method`, if it has work, and then runs the routes."""
        try:
            reply = (
                self._upstream.call(method, _shown(decision, request))
                if method
                else MESSAGES["UpdateResponse"](outputs=request.olds)
            )
        except Partial as failure:
            # Of a resource that was half created, the inputs say more than a memory could.
            memory = "" if decision.creates else _next(self._after_failure(request, decision))
            readings = dump_readings(decision.facts.readings)
            failure.state.outputs[RECORD] = replace(
                record, memory=memory, readings=readings, failed=not decision.creates
            ).dump()
            raise
        except grpc.RpcError:
            self._after_failure(request, decision)
            raise
        if not request.preview:
            with _storing(request, reply):
                self._route(request, reply, decision, replace(record, failed=False))
        return reply

    def _after_failure(self, request: Any, decision: Decision) -> Memory:
        """Starts a resource that the real plugin has left stopped, and returns the memory to keep."""
        run, urn = self._run, request.urn
        if request.preview or not decision.owes_start:
            return decision.memory
        if error := start_again(decision, run.watch(urn, request.id), run.progress(urn)):
            run.say(urn, Notice(Kind.ROUTE_FAILED, about=error), "error")
        return replace(decision.memory, restart=bool(error))

    def _route(self, request: Any, reply: Any, decision: Decision, record: PluginRecord) -> None:
        run, urn, table = self._run, request.urn, decision.plan.table
        resource_id = reply.id if decision.creates else request.id
        extra = {name: value for name, value in decision.facts.declared.items() if name in table.extra}
        outputs = facts.tree(table, reply.outputs) | {"id": resource_id} | extra
        if decision.creates:
            # The old pool is seen to when the engine deletes it, by when it has stored the new one.
            decision = replace(
                decision, plan=replace(decision.plan, memory=replace(decision.plan.memory, outgoing={}))
            )
        left = settle.settle(decision, outputs, decision.creates, decision.plan.declared)
        (memory, readings), error = settle.to_store(left), ""
        for notice in (*left.refusals, *left.notices):
            run.say(urn, notice)
        if left.steps or memory.restart:
            work = Work.of(left, outputs, request.timeout)
            update = Update(run.watch(urn, resource_id), work, memory, readings, run.progress(urn))
            update.run()
            memory, readings, error = update.memory, update.readings, update.error
            for notice in () if error else settle.after_routes(left, memory, readings):
                run.say(urn, notice)
            self._read_back(request, reply, resource_id)
            # The real plugin may have answered from its cache, and it never reads some fields.
            readings = steps.watched(table, {}, facts.tree(table, reply.outputs), readings)
        reply.outputs[RECORD] = replace(
            record, memory=_next(memory), readings=dump_readings(readings) if readings else ""
        ).dump()
        if error:
            state = MESSAGES["ErrorResourceInitFailed"](
                id=resource_id, outputs=reply.outputs, reasons=[error]
            )
            raise Partial(f"An in-place update failed. {error}", state)

    def _read_back(self, request: Any, reply: Any, resource_id: str) -> None:
        """Brings the outputs up to the routes. If that fails, the readings still correct them."""
        read = MESSAGES["ReadRequest"](
            id=resource_id, urn=request.urn, olds=reply.outputs, old_inputs=request.news
        )
        with suppress(grpc.RpcError):
            if (found := self._upstream.call("Read", read)).id:
                reply.outputs.CopyFrom(found.outputs)

    def read(self, request: Any, reply: Any) -> None:
        """Adds our record to the real plugin's answer to a Read.

        A refresh rewrites the inputs, so what they say of the last code is put into the memory first.
        """
        table = RESOURCES[type_of(request.urn)]
        record = _with_inputs(table, request)
        self._keep_secret(request, reply.outputs, request.old_inputs)
        if CODE in request.old_inputs and reply.HasField("inputs"):
            reply.inputs[CODE] = ""
        readings = [each for each in load_readings(record.readings) if each.path in table.unread]
        with suppress(RouteError):
            readings = readings and list(reread(self._run.watch(request.urn, request.id), readings))
        if record != PluginRecord():
            reply.outputs[RECORD] = replace(
                record, readings=dump_readings(readings) if readings else "", failed=False
            ).dump()


@contextmanager
def _noting(request: Any, decision: Decision, record: PluginRecord) -> Iterator[None]:
    """Notes what an update sends, and whether a start is owed, until the engine is told its outcome."""
    if request.preview:
        yield
        return
    table, memory = decision.plan.table, decision.memory
    notes = sending, start = [
        note(table, decision.plan.stored, record) for note in (facts.unfinished, facts.owed_start)
    ]
    if memory.unconfirmed:
        parts = [path for path in memory.unconfirmed if table.lifecycle.part_at(path) == path]
        labels = [path for path in memory.unconfirmed if entries.is_entry(table, path)]
        sending.begin(_unless_secret(decision), lasting=[*parts, *labels])
    if memory.restart:
        start.begin({(): True}, lasting=[()])
    try:
        yield
    except Partial:
        for each in notes:
            each.end()
        raise
    for each in notes:
        each.end()


@contextmanager
def _storing(request: Any, reply: Any) -> Iterator[None]:
    """Adds the outputs to any error in the block.

    After the real plugin's write, an error has to come with the outputs, or the engine stores nothing.
    """
    try:
        yield
    except Partial:
        raise
    except Exception as error:
        if request.preview:
            raise
        text = f"The resource was written, but what had to follow failed: {cause_of(error)}"
        resource_id = reply.id if hasattr(reply, "id") else request.id
        state = MESSAGES["ErrorResourceInitFailed"](id=resource_id, outputs=reply.outputs, reasons=[text])
        raise Partial(text, state) from error


def _with_inputs(table: Table, request: Any) -> PluginRecord:
    traces = facts.traces(table, request)
    if traces.mark is None:
        return traces.record
    memory, readings, _ = recall(table, traces)
    readings = readings or steps.watched(table, memory.last, traces.stored or {}, ())
    return replace(traces.record, memory=memory.refreshed().dump(), readings=dump_readings(readings))


def _unless_secret(decision: Decision) -> dict[Path, Any]:
    """Returns the unconfirmed values by path. A secret is None, and a secret map's keys are left out."""
    table, secret = decision.plan.table, {each.path for each in decision.plan.changes if each.secret}
    return {
        path: None if path in secret else dig(decision.facts.declared, path)
        for path in decision.memory.unconfirmed
        if not entries.is_entry(table, path) or secret.isdisjoint((path, path[:-1]))
    }


def _next(memory: Memory) -> str:
    return replace(memory, generation=memory.generation + 1).dump()


def _shown(decision: Decision, request: Any) -> Any:
    """Returns `request` with the holds and the rewritten inputs."""
    root, shown, sent = decision.plan.table.root, decision.shown, type(request)()
    sent.CopyFrom(request)
    if shown.held:
        sent.ignore.extend(paths.spell_wire(root, path) for path in shown.held)
    for name, value in shown.rewritten.items():
        field = root.child(name)
        sent.news.fields.pop(field.wire, None)
        if value is not None:
            sent.news[field.wire] = wire.write(field, value, decision.facts.memory.secrets)
    return sent


def _add(reply: Any, decision: Decision, changed: Iterable[Path], kind: int) -> None:
    """Adds changes of ours to the real plugin's answer, so that the engine shows them like any other."""
    root = decision.plan.table.root
    for path in changed:
        if (top := root.child(str(path[0]))).name in decision.plan.table.extra:
            path, top = ("subnetwork",), root.child("subnetwork")
        if top.keyed and len(path) > 1:
            # The engine addresses entries by position.
            entries = list(decision.plan.declared.get(top.name) or ())
            same = (
                list(decision.plan.stored.get(top.name) or ())[: len(entries)] == entries
                and path[1] in entries
            )
            path = (top.name, entries.index(path[1]), *path[2:]) if same else path[:1]
        reply.changes, reply.has_details = DIFF_SOME, True
        reply.details.add(path=paths.spell_wire(root, path)).diff.kind = kind
        for listed in (reply.diffs, *([reply.replaces] if kind == UPDATE_REPLACE else ())):
            if top.wire not in listed:
                listed.append(top.wire)
