"""Answers the engine. A call that has no method here is forwarded as it is."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache, partial
from typing import Any

import grpc

from ..cloud.deadline import CANCELLED
from ..cloud.settings import of_provider
from ..config import ConfigError
from ..decision.handover import CODE, HAND_OVER, Handover
from ..decision.memory import FormatError
from ..decision.wording import SPEAKS_DATA
from ..fields import wire
from ..kinds import NODE_POOL, RESOURCES
from . import deletion
from .facts import mark_for
from .notes import Note
from .others import Others
from .process import Failure
from .protocol import CHANNEL, MESSAGES, SERVICE, replacing
from .run import PluginRun, type_of
from .tabled import Tabled
from .upstream import DETAILS, Partial, Upstream

#: The engine warns about a plugin that is older than it asked for, and has not said yet which that is.
_ANY_VERSION = "9999.0.0"
#: The engine's calls mostly wait for the cloud, and each has a thread.
_WORKERS = 1024


class Plugin:
    """Each capitalised method answers the call of that name."""

    def __init__(self, upstream: Upstream, engine: str) -> None:
        self._upstream, self._run = upstream, PluginRun(engine)
        self._tabled, self._others = Tabled(self._run, upstream), Others(self._run, upstream)
        self._mark = ""

    def GetPluginInfo(self, payload: bytes) -> Any:
        return MESSAGES["PluginInfo"](version=_ANY_VERSION)

    def Cancel(self, payload: bytes) -> Any:
        CANCELLED.set()
        return self._upstream.raw("Cancel", payload) if self._upstream.started else b""

    def CheckConfig(self, payload: bytes) -> Any:
        self._start(MESSAGES["CheckRequest"].FromString(payload).news)
        return self._upstream.raw("CheckConfig", payload)

    def DiffConfig(self, payload: bytes) -> Any:
        self._start(MESSAGES["DiffRequest"].FromString(payload).news)
        return self._upstream.raw("DiffConfig", payload)

    def Configure(self, request: Any) -> Any:
        given = self._start(request.args)
        self._run.settings, self._mark = of_provider(given.get), mark_for(given)
        self._others.configure(given)
        if self._run.reviewed:
            self._run.log("info", SPEAKS_DATA)
        reply = MESSAGES["ConfigureResponse"].FromString(
            self._upstream.raw("Configure", request.SerializeToString())
        )
        reply.accept_secrets = True
        return reply

    def _start(self, settings: Any) -> dict[str, Any]:
        given = wire.bare(wire.plain(settings))
        # Newer engines keep what is theirs apart from the provider's settings.
        engines = given | (given.get("__internal") or {})
        self._upstream.start(engines.get("version") or "", engines.get("pluginDownloadURL") or "")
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
        notes = self._run.notes
        notes.put(Note.CHECKED, request.urn, value=bool(request.olds.fields))
        reply = self._upstream.call("Check", request)
        # What an import stores as inputs is the cloud's word, not the code's.
        if reply.HasField("inputs") and not notes.get(Note.IMPORTED, request.urn):
            reply.inputs[CODE] = self._mark if type_of(request.urn) in RESOURCES else self._others.note
            self._tabled.pools.name_successor(request.urn, reply.inputs)
        return reply

    def Diff(self, request: Any) -> Any:
        run, urn = self._run, request.urn
        if self._is_declared(urn):
            return self._seat(urn).diff(request)
        # A refresh asks only to display drift. Before a deletion, the engine asks with unknown inputs which
        # dependents have to go first.
        tabled = type_of(urn) in RESOURCES
        reply = self._upstream.call("Diff", request) if tabled else self._others.undeclared_diff(request)
        if (
            replacing(reply)
            and wire.UNKNOWN_TEXT.encode() in request.news.SerializeToString()
            and run.guards(urn)
        ):
            deletion.require(run, urn, run.record(request), replaced=True)
        return reply

    def Create(self, request: Any) -> Any:
        return self._seat(request.urn).create(request, deletion.before_creating(self._run, request.urn))

    def Update(self, request: Any) -> Any:
        return self._seat(request.urn).update(request)

    def Read(self, request: Any) -> Any:
        reply = self._upstream.call("Read", request)
        if not request.olds.fields:
            self._run.notes.put(Note.IMPORTED, request.urn)
        elif not reply.id and _is_pool(request) and self._tabled.pools.stands_in(request):
            # Dropped from state, the pool would leave its temporary one behind.
            return MESSAGES["ReadResponse"](id=request.id, outputs=request.olds, inputs=request.old_inputs)
        elif not reply.id:
            self._run.notes.put(Note.GONE, request.urn)
        elif request.old_inputs.fields:
            if CODE in request.old_inputs and reply.HasField("inputs"):
                reply.inputs.fields[CODE].CopyFrom(request.old_inputs.fields[CODE])
            self._seat(request.urn).read(request, reply)
        return reply

    def Delete(self, request: Any) -> Any:
        run, urn = self._run, request.urn
        if run.guards(urn) and not deletion.is_replaced(run, type_of(urn), request.id):
            record = run.record(request)
            deletion.require(run, urn, record, replaced=self._is_declared(urn) and not record.doomed)
        if _is_pool(request):
            self._tabled.pools.before_deleting(request)
        return self._upstream.call("Delete", request)

    def _is_declared(self, urn: str) -> bool:
        return self._run.notes.get(Note.CHECKED, urn) is not None

    def _seat(self, urn: str) -> Tabled | Others:
        return self._tabled if type_of(urn) in RESOURCES else self._others


def _is_pool(request: Any) -> bool:
    return type_of(request.urn) == NODE_POOL.token


class _Handler(grpc.GenericRpcHandler):
    def __init__(self, plugin: Plugin, upstream: Upstream) -> None:
        self._plugin, self._upstream = plugin, upstream
        self._handler = cache(self._handler_for)

    def service(self, details: Any) -> Any:
        return self._handler(details.method)

    def _handler_for(self, method: str) -> Any:
        name = method.removeprefix(SERVICE)
        if name == "Handshake":
            # It comes before the version is known. The engine then goes on as with older plugins.
            return None
        if name[:1].isupper() and hasattr(self._plugin, name):
            parse = MESSAGES[f"{name}Request"].FromString if f"{name}Request" in MESSAGES else None
            return grpc.unary_unary_rpc_method_handler(partial(_answer, getattr(self._plugin, name)), parse)
        return grpc.stream_stream_rpc_method_handler(partial(self._forward, method))

    def _forward(self, method: str, requests: Iterator[bytes], context: Any) -> Iterator[bytes]:
        """On the wire, every call is a stream in each direction."""
        with _reporting(context):
            yield from self._upstream.start().stream_stream(method)(requests)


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
    """The port, on loopback, for as long as the block lasts."""
    handlers = [_Handler(Plugin(upstream, engine), upstream)]
    server = grpc.server(ThreadPoolExecutor(_WORKERS), handlers, options=[*CHANNEL, ("grpc.so_reuseport", 0)])
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    yield port
