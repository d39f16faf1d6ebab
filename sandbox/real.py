"""The real plugin's operations without the engine, in the form that the stand-in's `Bridge` has them."""

from __future__ import annotations

import subprocess
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import grpc
from google._upb._message import SetAllowOversizeProtos
from google.protobuf.json_format import ParseDict

from sandbox.standin.bridge import Checked
from sandbox.standin.plan import Plan
from sandbox.standin.terraform import UNLIMITED_MESSAGES, Object, ProviderError, State
from sandbox.standin.wire import decode, encode, messages

pb = messages("provider")
# The plugin's note on the raw state nests deeper than protobuf allows by default.
SetAllowOversizeProtos(True)


class RealPlugin:
    def __init__(self, binary: Path, env: Mapping[str, str], config: Object) -> None:
        # The plugin logs to an engine, so something has to listen.
        log = {"Log": grpc.unary_unary_rpc_method_handler(lambda request, context: b"")}
        self._engine = grpc.server(
            ThreadPoolExecutor(2), [grpc.method_handlers_generic_handler("pulumirpc.Engine", log)]
        )
        address = f"127.0.0.1:{self._engine.add_insecure_port('127.0.0.1:0')}"
        self._engine.start()
        self._process = subprocess.Popen(
            [binary, address], env=env, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        )
        assert self._process.stdout
        self._channel = grpc.insecure_channel(
            f"127.0.0.1:{int(self._process.stdout.readline())}", UNLIMITED_MESSAGES
        )
        self._call(
            "Configure", args=config, variables={f"gcp:config:{key}": str(config[key]) for key in config}
        )

    def __enter__(self) -> RealPlugin:
        return self

    def __exit__(self, *_: object) -> None:
        self._channel.close()
        with self._process:
            self._process.kill()
        self._engine.stop(None)

    def check(self, token: str, name: str, news: Object, olds: Object | None = None) -> Checked:
        reply = self._call("Check", urn=_urn(token, name), news=news, olds=olds or {})
        return Checked(decode(reply.inputs), [(each.property, each.reason) for each in reply.failures])

    def diff(self, token: str, outputs: Object, news: Object, holds: Sequence[str] = ()) -> Plan:
        reply = self._call(
            "Diff", urn=_urn(token), id=outputs["id"], olds=outputs, news=news, ignoreChanges=holds
        )
        details = {path: pb.PropertyDiff.Kind.Name(each.kind) for path, each in reply.detailedDiff.items()}
        changed = reply.changes == pb.DiffResponse.DIFF_SOME
        return Plan(State(None), changed, details if changed else {})

    def create(self, token: str, news: Object, *, timeout: float = 0) -> Object:
        reply = self._call("Create", urn=_urn(token), properties=news, timeout=timeout)
        return decode(reply.properties) | {"id": reply.id}

    def update(
        self, token: str, outputs: Object, news: Object, holds: Sequence[str] = (), *, timeout: float = 0
    ) -> Object:
        reply = self._call(
            "Update",
            urn=_urn(token),
            id=outputs["id"],
            olds=outputs,
            news=news,
            ignoreChanges=holds,
            timeout=timeout,
        )
        return decode(reply.properties) | {"id": outputs["id"]}

    def refresh(self, token: str, outputs: Object, inputs: Object) -> tuple[Object, Object] | None:
        reply = self._call("Read", urn=_urn(token), id=outputs["id"], properties=outputs, inputs=inputs)
        return (decode(reply.properties) | {"id": reply.id}, decode(reply.inputs)) if reply.id else None

    def _call(self, method: str, **fields: Any) -> Any:
        described = pb.DESCRIPTOR.services_by_name["ResourceProvider"].methods_by_name[method]
        request = ParseDict(
            {key: encode(value) for key, value in fields.items()}, getattr(pb, described.input_type.name)()
        )
        try:
            reply = self._channel.unary_unary(f"/pulumirpc.ResourceProvider/{method}")(
                request.SerializeToString()
            )
        except grpc.RpcError as error:
            # A plugin that has panicked is simply gone.
            raise ProviderError(
                "panic: " * (error.code() is grpc.StatusCode.UNAVAILABLE) + error.details()
            ) from None
        return getattr(pb, described.output_type.name).FromString(reply)


def _urn(token: str, name: str = "it") -> str:
    return f"urn:pulumi:direct::demo::{token}::{name}"
