"""The types without a table. Only what they would be replaced for is looked at."""

from __future__ import annotations

import hashlib
from typing import Any

from ..decision import tokens
from ..decision.departure import Going, may_go
from ..decision.handover import CODE, RECORD, PluginRecord
from ..decision.notices import Kind, Notice
from ..fields import wire
from ..fields.paths import segments
from ..kinds import forcing_change
from . import deletion, secrets
from .protocol import replacing
from .run import PluginRun
from .upstream import Partial, Upstream

_INHERITED = ("project", "region", "zone", "location")


def code_of(news: Any) -> Any:
    """A short hash of each argument, by which a later run tells an edit from a difference in the cloud."""
    if wire.UNKNOWN_TEXT.encode() in news.SerializeToString():
        # An update plan accepts any value for it. Until the update, everything counts as edited.
        return wire.UNKNOWN_TEXT
    hashes = (
        _hash(key.encode()) + _hash(value.SerializeToString(deterministic=True))
        for key, value in news.fields.items()
    )
    text = " ".join(sorted(hashes))
    return wire.secret(text) if secrets.has_secret(news) else text


def _hash(data: bytes) -> str:
    return hashlib.blake2s(data, digest_size=4).hexdigest()


def _unedited(request: Any, arguments: list[str]) -> bool:
    """Whether it is certain that the code has not changed in any of `arguments`."""
    if CODE not in request.old_inputs or CODE not in request.news:
        return False
    old, new = (
        wire.unwrapped(wire.plain_value(side.fields[CODE]))[0] for side in (request.old_inputs, request.news)
    )
    if not (isinstance(old, str) and isinstance(new, str)):
        return False
    edited = {each[:8] for each in set(old.split()) ^ set(new.split())}
    given = {each[:8] for each in new.split()}
    # An argument that is left out follows the provider's setting, so that is what has changed.
    inherited = any(name in _INHERITED and _hash(name.encode()) not in given for name in arguments)
    return not inherited and edited.isdisjoint(_hash(name.encode()) for name in arguments)


class Others:
    def __init__(self, run: PluginRun, upstream: Upstream) -> None:
        self._run, self._upstream = run, upstream
        self._held: dict[str, list[str]] = {}

    def diff(self, request: Any) -> Any:
        run, urn, reply = self._run, request.urn, self._upstream.call("Diff", request)
        if not (paths := replacing(reply)):
            return reply
        arguments = sorted({str(segments(path)[0]) for path in paths} - {"__meta"})
        olds, unedited = wire.plain(request.olds), bool(arguments) and _unedited(request, arguments)
        news = wire.plain(request.news)
        changes = tuple(forcing_change(name, olds.get(name), news.get(name)) for name in arguments)
        if not run.guards(urn):
            if unedited:
                run.say(urn, Notice(Kind.UNEDITED, changes))
            return reply

        record = run.record(request)
        going = Going(
            record, True, tokens.to_replace_with(record, changes) or (None,), changes, unedited=unedited
        )
        ruling = may_go(run.stack(), going)
        if unedited and ruling.refusals:
            request.ignore.extend(arguments)
            if not replacing(held := self._upstream.call("Diff", request)):
                self._held[urn] = arguments
                run.say(urn, Notice(Kind.FALSE_REPLACEMENT, changes, token=going.tokens[0]))
                return held
        run.refuse(urn, ruling.refusals)
        deletion.note_replaced(run, urn, record)
        if not ruling.refusals:
            run.say(urn, Notice(Kind.APPROVED, changes, token=going.tokens[0]))
        return reply

    def create(self, request: Any, replaces: str) -> Any:
        reply = self._upstream.call("Create", request)
        if replaces and reply.id:
            reply.outputs[RECORD] = PluginRecord(releases=replaces).dump()
        return reply

    def update(self, request: Any) -> Any:
        request.ignore.extend(self._held.get(request.urn, ()))
        try:
            return _keeping_record(self._upstream.call("Update", request), request)
        except Partial as failure:
            _keeping_record(failure.state, request)
            raise

    def read(self, request: Any, reply: Any) -> None:
        _keeping_record(reply, request)


def _keeping_record(reply: Any, request: Any) -> Any:
    if RECORD in request.olds:
        reply.outputs.fields[RECORD].CopyFrom(request.olds.fields[RECORD])
    return reply
