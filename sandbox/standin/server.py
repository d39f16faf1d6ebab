"""The plugin process: serves Pulumi's provider protocol from a `Bridge`."""

from __future__ import annotations

import gc
import json
import os
import re
import signal
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import grpc
from google.protobuf.empty_pb2 import Empty

from sandbox.standin.bridge import Bridge, PartialFailure, deletes_before_replacing
from sandbox.standin.schema import Schema
from sandbox.standin.settings import SECRET_KEYS, Settings
from sandbox.standin.terraform import UNKNOWN, UNLIMITED_MESSAGES, Object, ProviderError
from sandbox.standin.values import InputError, Secret, has_unknowns
from sandbox.standin.wire import decode, encode, messages

pb = messages("provider")

# Enough to overlap the waits for operations; the work itself shares one interpreter lock.
_WORKERS = 64


class Plugin:
    """Each capitalised method answers the call of that name."""

    def __init__(self, schema: Schema, binary: Path, version: str, replay_holds: bool, engine: str) -> None:
        self._schema, self._binary, self._version = schema, binary, version
        self._replay_holds, self._engine = replay_holds, engine
        self._checked: set[str] = set()
        self._bridge: Bridge

    def GetPluginInfo(self, _: Any) -> Any:
        return messages("plugin").PluginInfo(version=self._version)

    def Cancel(self, _: Any) -> Any:
        return Empty()

    def CheckConfig(self, request: Any) -> Any:
        response = pb.CheckResponse(inputs=request.news)
        news = decode(request.news)
        try:
            Settings.parse(self._schema.config, news)
        except InputError as error:
            response.failures.add(property=error.path, reason=error.reason)
        for key in SECRET_KEYS:
            if isinstance(news.get(key), str):
                response.inputs.fields[key].Clear()
                response.inputs[key] = encode(Secret(news[key]))
        return response

    def DiffConfig(self, request: Any) -> Any:
        """No setting replaces the provider, and with it every resource."""
        olds, news = decode(request.old_inputs) or decode(request.olds), decode(request.news)
        changed = sorted(k for k in olds | news if olds.get(k) != news.get(k) and not k.startswith("__"))
        return pb.DiffResponse(changes="DIFF_SOME" if changed else "DIFF_NONE", diffs=changed)

    def Configure(self, request: Any) -> Any:
        self._bridge = Bridge(self._schema, self._binary, os.environ, decode(request.args))
        # Like the real plugin, this leaves it to the engine to mark outputs whose inputs were secret.
        return pb.ConfigureResponse(supportsPreview=True, acceptSecrets=False)

    def Check(self, request: Any) -> Any:
        self._checked.add(request.urn)
        name = request.urn.split("::", 3)[3]
        news, olds = decode(request.news), decode(request.olds)
        checked = self._bridge.check(_token(request), name, news, olds, request.randomSeed)
        for warning in checked.warnings:
            self._warn(request.urn, f"verification warning: {warning}")
        failures = [{"property": path, "reason": reason} for path, reason in checked.failures]
        return pb.CheckResponse(inputs=_struct(checked.inputs), failures=failures)

    def Diff(self, request: Any) -> Any:
        news, holds = decode(request.news), list(request.ignoreChanges)
        # Only the search for what a deletion takes with it diffs unknown inputs that were never checked.
        if self._replay_holds and not holds and request.urn not in self._checked and has_unknowns(news):
            holds = _stored_holds(request.urn)
        plan = self._bridge.diff(_token(request), _outputs(request, request.olds), news, holds)
        return pb.DiffResponse(
            changes="DIFF_SOME" if plan.changed else "DIFF_NONE",
            diffs=_top_level(list(plan.details)),
            replaces=_top_level(plan.replaces),
            deleteBeforeReplace=bool(plan.replaces) and deletes_before_replacing(news),
            detailedDiff={path: pb.PropertyDiff(kind=kind) for path, kind in plan.details.items()},
            hasDetailedDiff=True,
        )

    def Create(self, request: Any) -> Any:
        outputs = self._bridge.create(
            _token(request), decode(request.properties), preview=request.preview, timeout=request.timeout
        )
        resource_id = "" if outputs["id"] is UNKNOWN else outputs["id"]
        return pb.CreateResponse(id=resource_id, properties=_struct(outputs, unknowns=request.preview))

    def Update(self, request: Any) -> Any:
        outputs = self._bridge.update(
            _token(request),
            _outputs(request, request.olds),
            decode(request.news),
            list(request.ignoreChanges),
            preview=request.preview,
            timeout=request.timeout,
        )
        return pb.UpdateResponse(properties=_struct(outputs, unknowns=request.preview))

    def Delete(self, request: Any) -> Any:
        self._bridge.delete(_token(request), _outputs(request, request.properties), timeout=request.timeout)
        return Empty()

    def Read(self, request: Any) -> Any:
        if request.properties.fields:
            outputs = _outputs(request, request.properties)
            found = self._bridge.refresh(_token(request), outputs, decode(request.inputs))
        else:
            found = self._bridge.import_(_token(request), request.id)
        if found is None:
            return pb.ReadResponse()
        outputs, inputs = found
        return pb.ReadResponse(id=outputs["id"], properties=_struct(outputs), inputs=_struct(inputs))

    def Invoke(self, request: Any) -> Any:
        raise ProviderError(f"The stand-in serves no functions, so not {request.tok}.")

    def _warn(self, urn: str, message: str) -> None:
        log = messages("engine").LogRequest(severity="WARNING", urn=urn, message=message)
        with grpc.insecure_channel(self._engine) as channel:
            channel.unary_unary("/pulumirpc.Engine/Log")(log.SerializeToString())


def _token(request: Any) -> str:
    return request.urn.split("::")[2].rpartition("$")[2]


def _outputs(request: Any, stored: Any) -> Object:
    return decode(stored) | {"id": request.id}


def _struct(properties: Object, *, unknowns: bool = True) -> Any:
    struct = pb.CheckResponse().inputs
    struct.update(encode(properties, unknowns=unknowns))
    return struct


def _top_level(paths: list[str]) -> list[str]:
    return sorted({re.split(r"[.\[]", path)[0] for path in paths})


def _stored_holds(urn: str) -> list[str]:
    """Newer engines send a dependent's stored `ignore_changes` themselves. Read them from the backend."""
    stack, project = urn.removeprefix("urn:pulumi:").split("::")[:2]
    backend = Path(os.environ["PULUMI_BACKEND_URL"].removeprefix("file://"))
    checkpoint = json.loads((backend / ".pulumi" / "stacks" / project / f"{stack}.json").read_bytes())
    resources = checkpoint["checkpoint"]["latest"]["resources"]
    return next((r.get("ignoreChanges", []) for r in resources if r["urn"] == urn), [])


def _handler(answer: Callable[[Any], Any], request_type: Any) -> Any:
    def handle(request: Any, context: Any) -> bytes:
        try:
            return answer(request).SerializeToString()
        except PartialFailure as failure:
            status = messages("status").Status(code=grpc.StatusCode.UNKNOWN.value[0], message=str(failure))
            status.details.add().Pack(
                pb.ErrorResourceInitFailed(
                    id=failure.outputs["id"],
                    properties=_struct(failure.outputs, unknowns=False),
                    reasons=failure.reasons,
                )
            )
            context.set_trailing_metadata([("grpc-status-details-bin", status.SerializeToString())])
            return context.abort(grpc.StatusCode.UNKNOWN, str(failure))
        except (ProviderError, InputError) as error:
            return context.abort(grpc.StatusCode.UNKNOWN, str(error))

    return grpc.unary_unary_rpc_method_handler(handle, request_type.FromString)


def main() -> None:
    """The launcher passes the schema, the binary, the version and the mode; the engine adds its address."""
    schema, binary, version, mode, *_, engine = sys.argv[1:]
    parent = os.getppid()
    # Ctrl-C is for the engine, which then waits for calls in flight.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    plugin = Plugin(Schema.load(Path(schema)), Path(binary), version, mode == "replay-holds", engine)
    handlers = {
        method.name: _handler(getattr(plugin, method.name), getattr(pb, method.input_type.name, Empty))
        for method in pb.DESCRIPTOR.services_by_name["ResourceProvider"].methods
        if hasattr(plugin, method.name)
    }
    server = grpc.server(
        ThreadPoolExecutor(_WORKERS),
        [grpc.method_handlers_generic_handler("pulumirpc.ResourceProvider", handlers)],
        options=[*UNLIMITED_MESSAGES, ("grpc.so_reuseport", 0)],
    )
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    gc.freeze()
    gc.enable()
    print(port, flush=True)
    while os.getppid() == parent:
        time.sleep(0.1)
    os._exit(0)
