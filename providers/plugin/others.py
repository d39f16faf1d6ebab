"""The types without a table: gathers what `decision.learned` judges, and carries its answers out."""

from __future__ import annotations

from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from typing import Any

import grpc

from ..cloud.deadline import CANCELLED
from ..decision import learned
from ..decision.approval import Removal, authorize, is_given, tokens
from ..decision.learned import (
    INHERITED,
    Cause,
    CodeAndState,
    Difference,
    Evidence,
    LastCode,
    Outlook,
    note_after_refresh,
    note_for,
)
from ..decision.messages import arguments
from ..decision.model import CODE, RECORD, Kind, Memory, Notice, PluginRecord, Record, Token
from ..fields import secrets, wire
from ..fields.values import Path, dig, put
from ..kinds import forcing_change
from ..records import memory_without_table, record_of
from . import deletion
from .facts import record_in
from .notes import Note
from .protocol import DIFF_NONE, DIFF_SOME, MESSAGES, replacing
from .run import PluginRun, key_of, type_of
from .secrets import keep_marks
from .their_diff import TheirDiff
from .upstream import Partial, Upstream, cause_of

_AS_PLAIN = (Cause.EDIT, Cause.PROVIDER)
_HELD_AS = {
    Cause.UNEDITED: Kind.FALSE_REPLACEMENT,
    Cause.UNTOLD: Kind.UNTOLD_REPLACEMENT,
    Cause.CREATION_ONLY: Kind.CREATION_ONLY,
}
#: Reading one of these can start its refresh.
_NEVER_READ = ("gcp:bigqueryanalyticshub/dataExchangeSubscription:DataExchangeSubscription",)


class Others:
    def __init__(self, run: PluginRun, upstream: Upstream) -> None:
        self._run, self._upstream = run, upstream
        self._settings: dict[str, Any] = {}
        self._release = ""

    def configure(self, given: dict[str, Any]) -> None:
        """Takes the settings that resources inherit from `given`, the provider's inputs."""
        known = self._run.settings | {"default_labels": self._run.default_labels}
        self._settings = {name: known[name] for name in INHERITED if known.get(name)}
        self._release = str((given | (given.get("__internal") or {})).get("version") or "")

    def note(self, old_inputs: Any) -> dict[str, Any]:
        """Returns our input on one of these resources."""
        earlier = {CODE: wire.plain_value(old_inputs.fields[CODE])} if CODE in old_inputs else {}
        return note_for(self._settings, not old_inputs.fields or LastCode.read(earlier).created_under_plugin)

    def diff(self, request: Any) -> Any:
        run, urn, reply = self._run, request.urn, self._upstream.call("Diff", request)
        if not self._is_at_stake(request, reply):
            return reply
        comparison, evidence = self._gather(request, reply)
        outlook = learned.judge(evidence)
        if self._passes_through(urn) or outlook.cause in _AS_PLAIN:
            return self._as_plain(request, reply, evidence, outlook)
        if outlook.cause is None or (outlook.cause is Cause.KNOWN and not self._wants_token()):
            return self._keep(request, reply, comparison, evidence, outlook)

        removal = self._removal(request, evidence, outlook)
        if self._may_hold(urn, comparison, outlook) and authorize(run.stack(), removal).refusals:
            if outlook.cause is not Cause.KNOWN:
                run.say(urn, Notice(_HELD_AS[outlook.cause], outlook.forcing, token=removal.tokens[0]))
            elif run.explain:
                run.say(urn, Notice(Kind.KNOWN_REPLACEMENT, outlook.forcing, token=removal.tokens[0]), "info")
                outlook = replace(outlook, held=tuple(each for each in outlook.held if not each.why))
            return self._keep(request, reply, comparison, evidence, outlook)
        return self._replace(request, reply, removal)

    def undeclared_diff(self, request: Any) -> Any:
        """Answers a Diff that follows no Check.

        The engine makes those for a refresh's display, and to find what a replacement takes with it.
        """
        reply = self._upstream.call("Diff", request)
        searching = wire.UNKNOWN_TEXT.encode() in request.news.SerializeToString()
        if not (searching or RECORD in request.olds) or not self._is_at_stake(request, reply):
            return reply
        if self._passes_through(request.urn):
            return reply
        comparison, evidence = self._gather(request, reply)
        outlook = learned.judge(evidence)
        if searching:
            kept = outlook.cause in (Cause.KNOWN, Cause.UNEDITED)
            return (comparison.kept or _no_changes()) if kept else reply
        return _no_changes() if outlook.quiet and outlook.cause in (None, Cause.KNOWN) else reply

    def create(self, request: Any, replaces: str) -> Any:
        passes = self._passes_through(request.urn)
        reply = self._upstream.call("Create", request)
        memory = Memory() if request.preview or passes else self._learn(request, reply, reply.id, Memory())
        _store(reply.outputs, PluginRecord(releases=replaces if reply.id else ""), memory)
        return reply

    def update(self, request: Any) -> Any:
        record, passes, sent = record_in(request.olds), self._passes_through(request.urn), _copy(request)
        asked = _diff_request(request, request.id, request.olds)
        planned = None if passes else self._their_diff(asked)
        # The engine asks for an update, so whatever would replace the resource is held.
        sent.ignore.extend(planned.holds if planned else ())
        memory = Memory() if passes else _memory(request)
        try:
            reply = self._upstream.call("Update", sent)
        except Partial as failure:
            keep_marks(failure.state.outputs, request.olds)
            _store(failure.state.outputs, record, memory)
            raise
        keep_marks(reply.outputs, request.olds)
        if planned and not request.preview:
            update = learned.BeforeUpdate(self._sides(asked), [each.path for each in planned.differences])
            memory = self._learn(request, reply, request.id, memory, update)
        _store(reply.outputs, record, memory)
        return reply

    def read(self, request: Any, reply: Any) -> None:
        stored = wire.plain(request.old_inputs)
        if RECORD in request.olds:
            sides = CodeAndState(LastCode.read(stored).inputs, _plain(reply.outputs))
            _store(reply.outputs, record_in(request.olds), learned.after_read(_memory(request), sides))
        if reply.HasField("inputs"):
            reply.inputs.fields.pop(CODE, None)
            if note := note_after_refresh(stored, wire.plain(reply.inputs)):
                reply.inputs[CODE] = note

    def _is_at_stake(self, request: Any, reply: Any) -> bool:
        """Returns True if the diff replaces, or may be a false one. Most are neither, and cost nothing."""
        return bool(replacing(reply) or (reply.changes == DIFF_SOME and RECORD in request.olds))

    def _passes_through(self, urn: str) -> bool:
        return self._run.config().passes_through(type_of(urn))

    def _wants_token(self) -> bool:
        """Returns True if a known replacement's token is needed.

        A known replacement's token costs a read of the state, and matters only if it is set or shown.
        """
        return bool(self._run.config().tokens) or self._run.explain

    def _sides(self, request: Any) -> CodeAndState:
        return CodeAndState(wire.plain(request.news), _plain(request.olds), self._settings, self._release)

    def _their_diff(self, request: Any) -> TheirDiff:
        return TheirDiff(self._upstream, request, self._upstream.call("Diff", request), self._sides(request))

    def _gather(self, request: Any, reply: Any) -> tuple[TheirDiff, Evidence]:
        sides, last = self._sides(request), LastCode.read(wire.plain(request.old_inputs))
        comparison = TheirDiff(self._upstream, request, reply, sides)
        evidence = Evidence(
            sides, comparison.with_computed(comparison.with_unlisted()), _memory(request), last
        )
        if (removed := learned.removed(evidence)) and self._run.guards(request.urn):
            inert = [
                path for path in removed if arguments.is_creation_only(path) or self._is_unread(request, path)
            ]
            evidence = replace(evidence, creation_only=inert)
        if not learned.needs_earlier_diff(evidence):
            return comparison, evidence
        earlier = _copy(request)
        earlier.news.Clear()
        earlier.news.update(last.inputs)
        try:
            found = TheirDiff(
                self._upstream, earlier, self._upstream.call("Diff", earlier), last.as_sides(sides)
            )
            forced = [each.path for each in found.differences if each.forces]
        except grpc.RpcError:
            # This release rejects the earlier code, so nothing is put down to the edit alone.
            forced = [()]
        return comparison, replace(evidence, forced_before=forced)

    def _is_unread(self, request: Any, path: Path) -> bool:
        """Returns True if the cloud does not report an argument, which state then has only from the code."""
        asked = _copy(request)
        asked.olds.Clear()
        asked.olds.update(put(secrets.unmarked(_plain(request.olds)), path, None))
        if "__meta" in request.olds:
            asked.olds["__meta"] = request.olds["__meta"]
        with suppress(grpc.RpcError):
            found = self._read(asked)
            return bool(found) and not dig(CodeAndState({}, _plain(found)).stored, path)
        return False

    def _as_plain(self, request: Any, reply: Any, evidence: Evidence, outlook: Outlook) -> Any:
        """Returns pulumi-gcp's answer.

        A replacement needs approval if the type is gated, or the edit is cosmetic.
        """
        run, sides, last = self._run, evidence.sides, evidence.last
        forcing = {str(each.path[0]) for each in outlook.forcing if each.path}
        edited = [name for name in arguments.LABELS if last and last.edits(sides, Difference((name,)))]
        if outlook.cause is None or not (
            run.guards(request.urn) or arguments.is_cosmetic(forcing, edited, True)
        ):
            return reply
        removal = replace(self._removal(request, evidence, outlook), unedited=False)
        if run.guards(request.urn) or arguments.is_cosmetic(forcing, edited, reply.delete_first):
            return self._replace(request, reply, removal)
        # The engine does not tell a provider of the option delete_before_replace.
        for refusal in authorize(run.stack(), removal).refusals:
            for key in {key_of(request), removal.record.key}:
                run.notes.put(Note.UNLESS_CREATED, *key, value=run.message(request.urn, refusal))
        return reply

    def _removal(self, request: Any, evidence: Evidence, outlook: Outlook) -> Removal:
        record, edited = self._run.record(request), outlook.cause in (*_AS_PLAIN, Cause.ENTANGLED)
        # approveAll and a token for an unknown value are for edits. They ask for no replacement besides.
        asked = _tokens(record, evidence, self._run.config().tokens if edited else ())
        return Removal.for_arguments(record, asked, outlook.forcing, gated=True, unedited=not edited)

    def _may_hold(self, urn: str, comparison: TheirDiff, outlook: Outlook) -> bool:
        if not (outlook.quiet or comparison.kept):
            return False
        if outlook.cause is Cause.UNTOLD:
            # With no refresh to blame, it is most likely an edit, which is refused rather than left out.
            return bool(self._run.notes.get(Note.IMPORTED, urn)) or self._run.may_be_refreshed()
        return outlook.cause in (Cause.CREATION_ONLY, Cause.UNEDITED, Cause.KNOWN)

    def _keep(
        self, request: Any, reply: Any, comparison: TheirDiff, evidence: Evidence, outlook: Outlook
    ) -> Any:
        if not (outlook.quiet or comparison.kept):
            return (
                self._replace(request, reply, self._removal(request, evidence, outlook))
                if outlook.cause
                else reply
            )
        run = self._run
        if outlook.held and run.explain:
            run.say(request.urn, Notice(Kind.HELD, outlook.held))
        elif outlook.held and not run.reviewed and run.notes.claim(Note.HELD):
            run.log("info", run.message(request.urn, Notice(Kind.KNOWN)))
        return _no_changes() if outlook.quiet else comparison.kept

    def _replace(self, request: Any, reply: Any, removal: Removal) -> Any:
        run, refusals = self._run, authorize(self._run.stack(), removal).refusals
        run.refuse(request.urn, refusals)
        deletion.note_replaced(run, request.urn, removal.record)
        if not refusals:
            given = next((each for each in removal.tokens if is_given(run.stack(), each)), removal.tokens[0])
            run.say(request.urn, Notice(Kind.APPROVED, removal.changes, token=given))
        return reply

    def _learn(
        self,
        request: Any,
        reply: Any,
        resource_id: str,
        memory: Memory,
        update: learned.BeforeUpdate | None = None,
    ) -> Memory:
        """Reads what was written, as evidence. To store that would be a refresh that nobody asked for."""
        asked = _diff_request(request, resource_id, reply.outputs)
        # A create is not told of ignore_changes, and so may report what the user has dealt with.
        severity = "warning" if update else "info"
        try:
            last = LastCode.read(wire.plain(request.old_inputs)) if update else None
            written = read = self._evidence(asked, memory, last)
            if not CANCELLED.is_set() and (outputs := self._read(asked)) and outputs != reply.outputs:
                read = self._evidence(_diff_request(request, resource_id, outputs), memory, last)
            memory, notices = learned.settle(read, written, update)
            record = record_of(
                {"urn": request.urn, "id": resource_id, "outputs": read.sides.state}, whole=False
            )
            for notice in notices:
                asks = _tokens(record, read) if notice.kind is Kind.KNOWN_REPLACEMENT else ()
                self._run.say(request.urn, replace(notice, token=next(iter(asks), None)), severity)
        except Exception as error:
            # Any error from here would keep the engine from storing a resource that exists.
            self._run.say(request.urn, Notice(Kind.NOT_READ_BACK, about=cause_of(error)))
        return memory

    def _evidence(self, asked: Any, memory: Memory, last: LastCode | None) -> Evidence:
        sides, diff = self._sides(asked), self._upstream.call("Diff", asked)
        differs = diff.changes == DIFF_SOME
        return Evidence(
            sides,
            TheirDiff(self._upstream, asked, diff, sides).with_unlisted() if differs else [],
            memory,
            last,
        )

    def _read(self, asked: Any) -> Any:
        """Returns the live outputs. None if the resource is not found, or must not be read."""
        if type_of(asked.urn) in _NEVER_READ:
            return None
        fields = {"id": asked.id, "urn": asked.urn, "olds": asked.olds, "old_inputs": asked.news}
        reply = self._upstream.call("Read", MESSAGES["ReadRequest"](**fields))
        return reply.outputs if reply.id else None


def _tokens(record: Record, evidence: Evidence, given: Collection[str] = ()) -> tuple[Token, ...]:
    """Returns the tokens for a replacement.

    They name whole arguments, as `check` sees them on a stack without the plugin.
    """
    sides = evidence.sides
    names = sorted({str(each.path[0]) for each in evidence.differences if each.forces and each.path})
    changes = [
        forcing_change(name, sides.state.get(name), sides.code.get(name)) for name in names or sides.written
    ]
    return tokens.to_replace_with(record, changes, given)


def _memory(request: Any) -> Memory:
    return memory_without_table(type_of(request.urn), request.id, _plain(request.olds))


def _store(outputs: Any, record: PluginRecord, memory: Memory) -> None:
    """Puts the memory into `outputs`, if there is one.

    A resource without a false diff gets no output of ours.
    """
    record = replace(record, memory=Memory(learned=memory.learned).dump() if memory.learned else "")
    outputs.fields.pop(RECORD, None)
    if record != PluginRecord():
        outputs[RECORD] = record.dump()


def _plain(outputs: Any) -> dict[str, Any]:
    """Returns `outputs` as plain values, without the bulky notes that the real plugin keeps there."""
    kept = (key for key in outputs.fields if key == RECORD or not key.startswith("__"))
    return {key: wire.plain_value(outputs.fields[key]) for key in kept}


def _diff_request(write: Any, resource_id: str, outputs: Any) -> Any:
    known = {
        name: getattr(write, name) for name in ("urn", "news", "ignore", "old_inputs") if hasattr(write, name)
    }
    return MESSAGES["DiffRequest"](id=resource_id, olds=outputs, **known)


def _no_changes() -> Any:
    return MESSAGES["DiffResponse"](changes=DIFF_NONE, has_details=True)


def _copy(message: Any) -> Any:
    return type(message).FromString(message.SerializeToString())
