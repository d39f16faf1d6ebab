"""The four resources that have a table: the decision, carried out at the provider."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import grpc

from ..decision import settle, steps, tokens
from ..decision.change import Change, Verdict
from ..decision.decide import Decision, decide
from ..decision.handover import RECORD, Record
from ..decision.memory import Memory, dump_readings, load_readings
from ..decision.notices import Kind, Notice
from ..fields import paths, wire
from ..fields.route import RouteError
from ..fields.rules import NoEffect
from ..fields.values import Path, dig
from ..kinds import RESOURCES, deletion_token
from ..survey import surveyed
from ..update import Update, Work, reread
from . import deletion, facts
from .pools import Pools
from .process import Failure
from .protocol import DIFF_SOME, MESSAGES, UPDATE, UPDATE_REPLACE, replacing
from .run import Run, type_of
from .upstream import CODE, Partial, Upstream


class Guarded:
    def __init__(self, run: Run, upstream: Upstream) -> None:
        self._run, self._upstream = run, upstream
        self.pools = Pools(run)
        #: By URN, for the Update that follows a Diff: the decision, and whether the real plugin has work.
        self._decided: dict[str, tuple[Decision, bool]] = {}

    def diff(self, request: Any) -> Any:
        run, urn, decision = self._run, request.urn, self._decide(request)
        if decision.replaces:
            reply = self._upstream.call("Diff", request)
            reply.delete_first |= "name" in decision.facts.declared
            reply.delete_first &= not decision.creates_first
            self.pools.outgoing[urn] = decision.plan.memory.outgoing
            _add(
                reply,
                decision,
                [each.path for each in decision.plan.of(Verdict.REPLACES)] or [("cluster",)],
                UPDATE_REPLACE,
            )
        else:
            reply = self._upstream.call("Diff", _shown(decision, request))
            if replacing(reply) and not decision.may_replace:
                self._unforeseen(request, decision)
            self._decided[urn] = decision, reply.changes == DIFF_SOME
            changed = (
                path for step in decision.steps for path in step.paths or step.covers[:1] or [("name",)]
            )
            _add(reply, decision, changed, UPDATE)
        self.pools.current[urn] = request.id, decision.facts.declared
        if replacing(reply):
            deletion.release(run, urn, deletion_token(type_of(urn), request.id, wire.plain(request.olds)))
        return reply

    def _decide(self, request: Any) -> Decision:
        run, urn, table = self._run, request.urn, RESOURCES[type_of(request.urn)]
        decision = decide(table, known := facts.of_existing(run, table, request))
        if decision.refusals or decision.plan.replaces:
            decision = decide(table, facts.with_config(run, urn, known))
        decision = surveyed(decision, partial(run.watch, urn), always=known.rollover)
        if decision.refusals and decision.facts.survey:
            decision = decide(table, facts.with_config(run, urn, decision.facts))
        pools = deletion.pools_of(run, urn, request.id) if decision.refusals else ()
        refusals = [
            replace(each, pools=pools) if each.kind is Kind.REFUSED else each for each in decision.refusals
        ]
        if refusals and not run.config(urn).hold_refused:
            run.refuse(urn, refusals)
        for notice in (*refusals, *decision.notices):
            # An unchanged resource stores no memory, so an edit that had no effect would be news for ever.
            # And what an import has read was never in the code.
            idle = notice.kind is Kind.NO_EFFECT
            if not (idle and (urn in run.imported or _seen_before(request, decision, notice.changes))):
                run.say(urn, notice)
        return decision

    def _unforeseen(self, request: Any, decision: Decision) -> None:
        """The last check, which trusts no table: the real plugin would replace for what it was shown."""
        approval = facts.with_config(self._run, request.urn, decision.facts).approval
        if not decision.passed:
            deletion.require(self._run, request.urn, request.id, wire.plain(request.olds), Kind.FORCED)
        elif edits := tuple(
            each for each in decision.passed if not approval.covers(each, decision.plan.sides)
        ):
            blanket = tokens.for_any_value(decision.plan, (each.path for each in edits))
            if not approval.has(blanket):
                self._run.refuse(request.urn, [Notice(Kind.UNFORESEEN, edits, blanket=blanket)])

    def create(self, request: Any, replaces: str) -> Any:
        table = RESOURCES[type_of(request.urn)]
        known, handed = facts.of_new(self._run, table, request), self._run.handovers.get(request.urn)
        if handed and handed.memory:
            # The new incarnation's memory has to outrank the ledger's.
            known = replace(
                known, memory=replace(known.memory, generation=Memory.load(handed.memory).generation)
            )
        outgoing = self.pools.predecessor(request.urn, known.declared) if table.is_pool else {}
        decision = decide(table, replace(known, memory=replace(known.memory, outgoing=outgoing)))
        if decision.refusals:
            self._run.refuse(request.urn, decision.refusals)
        for notice in decision.notices:
            self._run.say(request.urn, notice)
        try:
            reply = self._apply("Create", request, decision, Record(releases=replaces))
        except Partial as failure:
            rolls = outgoing and self._run.rolls(request.urn)
            if rolls and (cause := self.pools.failed(request.urn, failure.state.id)):
                text = f"Rollover: GKE could not start the new pool: {cause}. It has been removed."
                raise Failure(f"{text}\nThe old pool is untouched.") from None
            raise
        except grpc.RpcError:
            for entry in outgoing.values() if not self._run.rolls(request.urn) else ():
                self._run.say(request.urn, Notice(Kind.SIZE_UNSTORED, about=str(entry["size"])))
            raise
        self.pools.current[request.urn] = reply.id, known.declared
        return reply

    def update(self, request: Any) -> Any:
        decision, theirs = self._decided.get(request.urn) or (self._decide(request), True)
        return self._apply("Update" if theirs else "", request, decision, facts.record_in(request.olds))

    def _apply(self, method: str, request: Any, decision: Decision, record: Record) -> Any:
        """The real plugin's `method`, if it has work, then the routes."""
        try:
            reply = (
                self._upstream.call(method, _shown(decision, request))
                if method
                else MESSAGES["UpdateResponse"](outputs=request.olds)
            )
        except Partial as failure:
            # Of a resource that was half created, the inputs say more than a memory could.
            memory = "" if decision.creates else _next(decision.memory)
            readings = dump_readings(decision.facts.readings)
            failure.state.outputs[RECORD] = replace(
                record, memory=memory, readings=readings, failed=not decision.creates
            ).dump()
            raise
        if not request.preview:
            self._route(request, reply, decision, replace(record, failed=False))
        return reply

    def _route(self, request: Any, reply: Any, decision: Decision, record: Record) -> None:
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
        # A killed update stores nothing. So a VM that state has as running is always started.
        stranded = decision.memory.restart and outputs.get("current_status") == "TERMINATED"
        stranded = stranded and decision.facts.declared.get("desired_status") != "TERMINATED"
        if left.steps or memory.restart or stranded:
            memory = replace(memory, restart=memory.restart or left.memory.restart or stranded)
            work = Work.of(left, outputs, request.timeout)
            update = Update(run.watch(urn, resource_id), work, memory, readings, run.progress(urn))
            update.run()
            memory, readings, error = update.memory, update.readings, update.error
            for notice in () if error else settle.after_routes(left, memory, readings):
                run.say(urn, notice)
            self._read_back(request, reply, resource_id)
            # The real plugin may have answered from its cache, and it never reads some fields.
            readings = steps.watched(table, {}, facts.tree(table, reply.outputs), readings)
        if record.releases == deletion_token(table.token, resource_id, wire.plain(reply.outputs)).value:
            record = replace(record, releases="")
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
        """A refresh rewrites the inputs, so what they say of the last code is put into a memory first."""
        table, record = RESOURCES[type_of(request.urn)], facts.record_in(request.olds)
        if not record.memory and CODE in request.old_inputs:
            stored = facts.tree(table, request.olds) | {"id": request.id}
            memory = facts.adopted(table, request, stored)
            record = replace(
                record,
                memory=memory.dump(),
                readings=dump_readings(steps.watched(table, memory.last, stored, ())),
            )
        readings = [each for each in load_readings(record.readings) if each.path in table.unread]
        with suppress(RouteError):
            readings = readings and list(reread(self._run.watch(request.urn, request.id), readings))
        if record != Record():
            reply.outputs[RECORD] = replace(
                record, readings=dump_readings(readings) if readings else "", failed=False
            ).dump()


def _next(memory: Memory) -> str:
    return replace(memory, generation=memory.generation + 1).dump()


def _shown(decision: Decision, request: Any) -> Any:
    """`request` with the holds and the rewritten inputs."""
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


def _seen_before(request: Any, decision: Decision, changes: Iterable[Change]) -> bool:
    earlier = facts.tree(decision.plan.table, request.old_inputs)
    lasting = any(isinstance(each.rule, NoEffect) and each.rule.ever for each in changes)
    return not lasting and all(dig(earlier, each.path) == each.new for each in changes)
