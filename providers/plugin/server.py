"""Answers the engine."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import cache, partial
from typing import Any

import grpc

from ..cloud.deadline import CANCELLED
from ..config import ConfigError
from ..decision import messages
from ..decision.approval import tokens
from ..decision.model import CODE, HAND_OVER, SPENT, FormatError, Handover
from ..fields import wire
from ..kinds import RESOURCES
from ..urns import Urn
from . import bypass, deletion, importing, jobs
from .facts import mark_for
from .notes import Note
from .others import Others
from .process import Failure
from .protocol import CHANNEL, HARMLESS, MESSAGES, SERVICE, replacing
from .run import PluginRun, key_of, type_of
from .tabled import Tabled
from .upstream import DETAILS, Partial, Upstream
from .whole_run import WholeRun

#: The engine warns about a plugin that is older than it asked for, and has not said yet which that is.
_ANY_VERSION = "9999.0.0"
#: The engine's calls mostly wait for the cloud, and each has a thread.
_WORKERS = 1024


class Plugin:
    """Each capitalised method answers the call of that name."""

    def __init__(self, upstream: Upstream, engine: str) -> None:
        self._upstream, self._run = upstream, PluginRun(engine)
        self._tabled, self._others = Tabled(self._run, upstream), Others(self._run, upstream)
        self._whole_run, self._mark = WholeRun(self._run), ""

    def GetPluginInfo(self, payload: bytes) -> Any:
        self._whole_run.at_start()
        return MESSAGES["PluginInfo"](version=_ANY_VERSION)

    def Cancel(self, payload: bytes) -> Any:
        CANCELLED.set()
        self._whole_run.at_end_of_preview()
        return self._upstream.raw("Cancel", payload) if self._upstream.started else b""

    def GetSchema(self, payload: bytes) -> Any:
        in_use: list[str] = []
        # `pulumi import` asks in a run of its own, after the one that has imported.
        with suppress(Failure):
            in_use = [key[0] for key in (self._run.notes.earlier() or self._run.notes).all(Note.PLUGIN)]
        return self._upstream.schema(payload, in_use)

    def CheckConfig(self, payload: bytes) -> Any:
        request = MESSAGES["CheckRequest"].FromString(payload)
        self._run.is_about(request.urn)
        self._start(request.news)
        reply = self._upstream.raw("CheckConfig", payload)
        self._run.notes.put(Note.PROVIDER)
        self._run.notes.put(Note.STARTED)
        if _has_unknown(request.news):
            # The engine then asks nothing about this provider's resources.
            self._run.notes.put(Note.BLIND)
        return reply

    def DiffConfig(self, payload: bytes) -> Any:
        if not self._upstream.has_version:
            self._start(MESSAGES["DiffRequest"].FromString(payload).news)
        return self._upstream.raw("DiffConfig", payload)

    def Configure(self, request: Any) -> Any:
        given = self._start(request.args)
        self._run.notes.put(Note.PLUGIN, self._upstream.version)
        self._run.configure(given)
        self._mark = mark_for(given)
        self._others.configure(given)
        self._run.notes.put(Note.STARTED)
        self._whole_run.configured()
        if self._run.reviewed:
            self._run.log("info", messages.SPEAKS_DATA)
        reply = MESSAGES["ConfigureResponse"].FromString(
            self._upstream.raw("Configure", request.SerializeToString())
        )
        reply.accept_secrets = True
        return reply

    def _start(self, settings: Any) -> dict[str, Any]:
        self._whole_run.require_started()
        given = wire.bare(wire.plain(settings))
        # Newer engines keep what is theirs apart from the provider's settings.
        engines = given | (given.get("__internal") or {})
        self._upstream.choose(engines.get("version") or "", engines.get("pluginDownloadURL") or "")
        return given

    def Invoke(self, request: Any) -> Any:
        if request.tok != HAND_OVER:
            return self._upstream.call("Invoke", request)
        if "urn" in request.args:
            self._take_over(request.args["urn"], request.args["handover"])
        return MESSAGES["InvokeResponse"](result={"taken": True})

    def _take_over(self, urn: str, text: str) -> None:
        try:
            self._run.handovers[urn] = handed = Handover(**json.loads(text))
        except (TypeError, ValueError):
            raise Failure(
                "The program and the plugin are from different releases of pulumi-gcp-steady."
            ) from None
        if handed.rollover is not None:
            self._run.notes.put(Note.ROLLS, urn, value=handed.rollover)

    def Check(self, request: Any) -> Any:
        run, urn = self._run, request.urn
        run.is_about(urn)
        run.notes.put(Note.CHECKED, urn, value=bool(request.olds.fields))
        reply = self._upstream.call("Check", request)
        # What an import stores as inputs is the cloud's word, not the code's.
        if reply.HasField("inputs") and not run.notes.get(Note.IMPORTED, urn):
            reply.inputs[CODE] = self._mark if type_of(urn) in RESOURCES else self._others.note(request.olds)
            self._tabled.moves.name_successor(urn, reply.inputs)
            given = messages.tokens_for(Urn.parse(urn).name, run.config().tokens)
            earlier = request.olds.fields[SPENT].string_value if SPENT in request.olds else ""
            if spent := tokens.spent_after(earlier, given):
                reply.inputs[SPENT] = spent
        return reply

    def Diff(self, request: Any) -> Any:
        run, urn = self._run, request.urn
        run.is_about(urn)
        if self._is_declared(urn):
            run.notes.put(Note.DIFFED, type_of(urn), *key_of(request)[1:], value=urn)
            return self._seat(urn).diff(request)
        # A refresh asks only to display drift. Before a deletion, the engine asks with unknown inputs which
        # dependents have to go first.
        tabled = type_of(urn) in RESOURCES
        reply = self._upstream.call("Diff", request) if tabled else self._others.undeclared_diff(request)
        if replacing(reply) and _has_unknown(request.news) and run.command != "destroy":
            run.notes.put(Note.CASCADE, urn)
            if run.guards(urn):
                deletion.require_replaceable(run, urn, run.record(request))
        return reply

    def Create(self, request: Any) -> Any:
        releases = deletion.before_creating(self._run, request.urn)
        self._run.notes.put(Note.CREATED, request.urn)
        return self._write(request, partial(self._seat(request.urn).create, request, releases))

    def Update(self, request: Any) -> Any:
        return self._write(request, partial(self._seat(request.urn).update, request))

    def _write(self, request: Any, write: Callable[[], Any]) -> Any:
        if not request.preview:
            self._whole_run.before_writing()
        reply = write()
        if request.preview and (not hasattr(request, "id") or _has_unknown(reply.outputs)):
            self._run.notes.put(Note.UNKNOWN)
        return reply

    def Read(self, request: Any) -> Any:
        notes, urn = self._run.notes, request.urn
        self._run.is_about(urn)
        reply = importing.read(self._run, self._upstream, request)
        if not request.old_inputs.fields or reply.id not in ("", request.id):
            notes.put(Note.READ, urn)
        if not request.olds.fields:
            notes.put(Note.IMPORTED, urn)
        elif not reply.id and self._tabled.moves.stands_in(request):
            # Dropped from state, it would leave its stand-in behind.
            return MESSAGES["ReadResponse"](id=request.id, outputs=request.olds, inputs=request.old_inputs)
        elif not reply.id:
            notes.put(Note.GONE, urn)
        elif request.old_inputs.fields:
            for key in (CODE, SPENT) if reply.HasField("inputs") else ():
                if key in request.old_inputs:
                    reply.inputs.fields[key].CopyFrom(request.old_inputs.fields[key])
            self._seat(urn).read(request, reply)
        return reply

    def Delete(self, request: Any) -> Any:
        self._run.is_about(request.urn)
        ended = self._whole_run.before_deleting(request)
        # One look decides both whether it needs approval and whether anything is sent.
        activity = jobs.before_deleting(self._run, request)
        deletion.require_deletable(self._run, request, ended, activity)
        # A refusal that has only been noted must not let this through.
        self._whole_run.require_no_refusal()
        if activity.gone:
            # pulumi-gcp would fail on the 404.
            return b""
        if activity.waits:
            jobs.wait(self._run, request)
            self._whole_run.require_no_refusal()
        self._tabled.moves.before_deleting(request, ended)
        return self._upstream.call("Delete", request)

    def _is_declared(self, urn: str) -> bool:
        return self._run.notes.get(Note.CHECKED, urn) is not None

    def _seat(self, urn: str) -> Tabled | Others:
        return self._tabled if type_of(urn) in RESOURCES else self._others


def _has_unknown(struct: Any) -> bool:
    return wire.UNKNOWN_TEXT.encode() in struct.SerializeToString()


class _Handler(grpc.GenericRpcHandler):
    def __init__(self, plugin: Plugin, upstream: Upstream) -> None:
        self._plugin, self._upstream = plugin, upstream
        self._handler = cache(self._handler_for)

    def service(self, details: Any) -> Any:
        return self._handler(details.method)

    def _handler_for(self, method: str) -> Any:
        name = method.removeprefix(SERVICE)
        if name[:1].isupper() and hasattr(self._plugin, name):
            parse = MESSAGES[f"{name}Request"].FromString if f"{name}Request" in MESSAGES else None
            return grpc.unary_unary_rpc_method_handler(partial(_answer, getattr(self._plugin, name)), parse)
        # Handshake and CheckConfig2 come before the version is known. The engine does without them.
        return (
            grpc.stream_stream_rpc_method_handler(partial(self._forward, method))
            if name in HARMLESS
            else None
        )

    def _forward(self, method: str, requests: Iterator[bytes], context: Any) -> Iterator[bytes]:
        """Passes a call on to the real plugin. On the wire, every call is a stream in each direction."""
        with _reporting(context):
            yield from self._upstream.channel().stream_stream(method)(requests)


def _answer(method: Callable[[Any], Any], request: Any, context: Any) -> Any:
    with _reporting(context):
        reply = method(request)
        return reply if isinstance(reply, bytes) else reply.SerializeToString()


@contextmanager
def _reporting(context: Any) -> Iterator[None]:
    try:
        yield
    except grpc.RpcError as error:
        context.set_trailing_metadata(error.trailing_metadata() or ())
        context.abort(error.code(), error.details())
    except Partial as failure:
        status = MESSAGES["Status"](code=grpc.StatusCode.UNKNOWN.value[0], message=str(failure))
        status.details.add().Pack(failure.state)
        context.set_trailing_metadata([(DETAILS, status.SerializeToString())])
        context.abort(grpc.StatusCode.UNKNOWN, str(failure))
    except FormatError as error:
        context.abort(grpc.StatusCode.UNKNOWN, f"The resource was not touched: {error}")
    except (Failure, ConfigError) as error:
        context.abort(grpc.StatusCode.UNKNOWN, str(error))


@contextmanager
def serve(upstream: Upstream, engine: str) -> Iterator[int]:
    """Serves on loopback for as long as the block lasts, and yields the port."""
    handlers = [bypass.Relay(upstream) if bypass.is_asked() else _Handler(Plugin(upstream, engine), upstream)]
    server = grpc.server(ThreadPoolExecutor(_WORKERS), handlers, options=[*CHANNEL, ("grpc.so_reuseport", 0)])
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    yield port
