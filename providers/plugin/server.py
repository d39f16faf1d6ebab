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
from ..decision.handover import HAND_OVER, RECORD, Handover
from ..decision.memory import FormatError
from ..decision.notices import Kind
from ..fields import wire
from ..kinds import NODE_POOL, RESOURCES
from . import deletion
from .facts import record_in
from .guarded import Guarded
from .others import Others, code_of
from .process import Failure
from .protocol import CHANNEL, MESSAGES, SERVICE, replacing
from .run import Run, type_of
from .upstream import CODE, DETAILS, Partial, Upstream

#: The engine warns about a plugin that is older than it asked for, and has not said yet which that is.
_ANY_VERSION = "9999.0.0"
#: The engine's calls mostly wait for the cloud, and each has a thread.
_WORKERS = 1024


class Plugin:
    """Each capitalised method answers the call of that name."""

    def __init__(self, upstream: Upstream, engine: str) -> None:
        self._upstream, self._run = upstream, Run(engine)
        self._guarded, self._others = Guarded(self._run, upstream), Others(self._run, upstream)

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
        self._run.settings = of_provider(self._start(request.args).get)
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
        try:
            self._run.handovers[request.args["urn"]] = Handover(**json.loads(request.args["handover"]))
        except TypeError:
            raise Failure("The program has a newer pulumi-gcp-steady than its plugin.") from None
        return MESSAGES["InvokeResponse"](result={"taken": True})

    def Check(self, request: Any) -> Any:
        self._run.checked[request.urn] = bool(request.olds.fields)
        reply = self._upstream.call("Check", request)
        # What an import stores as inputs is the cloud's word, not the code's.
        if reply.HasField("inputs") and request.urn not in self._run.imported:
            request.news.fields.pop(CODE, None)
            reply.inputs[CODE] = "" if type_of(request.urn) in RESOURCES else code_of(request.news)
        return reply

    def Diff(self, request: Any) -> Any:
        run, urn = self._run, request.urn
        if urn in run.checked:
            if RECORD in request.olds and (predecessor := record_in(request.olds).releases):
                run.released.setdefault(predecessor, "")
            return self._seat(urn).diff(request)
        # A refresh asks only to display drift. Before a deletion, the engine asks with unknown inputs which
        # dependents have to go first.
        reply = self._upstream.call("Diff", request)
        if (
            replacing(reply)
            and wire.UNKNOWN_TEXT.encode() in request.news.SerializeToString()
            and run.guards(urn)
        ):
            deletion.require(run, urn, request.id, wire.plain(request.olds), Kind.FORCED)
        return reply

    def Create(self, request: Any) -> Any:
        return self._seat(request.urn).create(request, deletion.before_creating(self._run, request.urn))

    def Update(self, request: Any) -> Any:
        return self._seat(request.urn).update(request)

    def Read(self, request: Any) -> Any:
        reply = self._upstream.call("Read", request)
        if not request.olds.fields:
            self._run.imported.add(request.urn)
        elif not reply.id and _is_pool(request) and self._guarded.pools.stands_in(request.urn, request.id):
            # Dropped from state, the pool would leave its temporary one behind.
            return MESSAGES["ReadResponse"](id=request.id, outputs=request.olds, inputs=request.old_inputs)
        elif not reply.id:
            self._run.gone.add(request.urn)
        elif request.old_inputs.fields:
            self._seat(request.urn).read(request, reply)
            if CODE in request.old_inputs and reply.HasField("inputs"):
                reply.inputs.fields[CODE].CopyFrom(request.old_inputs.fields[CODE])
        return reply

    def Delete(self, request: Any) -> Any:
        if self._run.guards(request.urn):
            deletion.require(self._run, request.urn, request.id, wire.plain(request.olds), Kind.DELETION)
        if _is_pool(request):
            self._guarded.pools.before_deleting(request)
        return self._upstream.call("Delete", request)

    def _seat(self, urn: str) -> Guarded | Others:
        return self._guarded if type_of(urn) in RESOURCES else self._others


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
