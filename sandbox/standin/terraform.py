"""A client for a terraform-provider-google process (go-plugin, protocol 5)."""

from __future__ import annotations

import subprocess
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import grpc
import msgpack
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

Object = dict[str, Any]
Steps = tuple[str | int, ...]


class Unknown:
    """A value that is not known until the update runs."""

    def __repr__(self) -> str:
        return "UNKNOWN"

    def __deepcopy__(self, memo: object) -> Unknown:
        return self


UNKNOWN = Unknown()
UNLIMITED_MESSAGES = [("grpc.max_receive_message_length", -1), ("grpc.max_send_message_length", -1)]

_SERVICE = "tfplugin5.Provider"
_ERROR = 1
_PLUGIN_ENV = {
    "TF_PLUGIN_MAGIC_COOKIE": "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2",
    "PLUGIN_PROTOCOL_VERSIONS": "5",
    "TF_LOG_SDK": "off",
    "TF_LOG_SDK_PROTO": "off",
    "TF_LOG_SDK_MUX": "off",
    "TF_LOG_SDK_HELPER_SCHEMA": "off",
    "TF_LOG_SDK_FRAMEWORK": "off",
    # Most of the start-up is otherwise spent collecting garbage while 1,000 schemas are built.
    "GOGC": "400",
}
# The shell outlives a SIGKILL of this process just long enough to see its stdin close.
_SUPERVISOR = '"$0" & exec >&-; read -r _; kill -9 $!; wait'


class ProviderError(Exception):
    """The provider refused a request or died."""


@dataclass(frozen=True)
class Diagnostic:
    is_error: bool
    message: str
    path: Steps


@dataclass(frozen=True)
class State:
    """A resource's attributes, None if it does not exist, and the provider's private notes on it."""

    values: Object | None
    private: bytes = b""


class Terraform:
    """One provider process. Values are plain data in Terraform's shape, with every attribute present.

    `env` must come from a `Fence`. `protocol` is an earlier client's, and saves asking for it again.
    """

    def __init__(self, binary: Path, env: Mapping[str, str], protocol: bytes | None = None) -> None:
        if "GCE_METADATA_HOST" not in env or "HTTPS_PROXY" not in env:
            raise ProviderError("The provider runs only in the sandbox's environment: it would call Google.")
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        self._process = subprocess.Popen(
            ["/bin/sh", "-c", _SUPERVISOR, str(binary)],
            env={**env, **_PLUGIN_ENV},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
        )
        assert self._process.stdout
        handshake = self._process.stdout.readline().decode().split("|")
        if len(handshake) < 5:
            self._process.communicate()
            raise ProviderError(f"{binary.name} did not start: {self._last_words()}")
        target = f"unix:{handshake[3]}" if handshake[2] == "unix" else handshake[3]
        self._channel = grpc.insecure_channel(target, [*UNLIMITED_MESSAGES, ("grpc.enable_http_proxy", 0)])
        self.protocol = protocol or self._reflect()
        pool = descriptor_pool.DescriptorPool()
        for file in descriptor_pb2.FileDescriptorSet.FromString(self.protocol).file:
            pool.Add(file)
        self._methods = {
            method.name: (
                message_factory.GetMessageClass(method.input_type),
                message_factory.GetMessageClass(method.output_type),
            )
            for method in pool.FindServiceByName(_SERVICE).methods
        }

    def __enter__(self) -> Terraform:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._channel.close()
        self._process.communicate()
        self._log.close()

    def schema(self) -> Any:
        """The schemas of the provider and all its resources, as a protocol message."""
        return _checked(self._call("GetSchema"))

    def configure(self, config: Object) -> None:
        _checked(self._call("Configure", terraform_version="1.9.0", config=_pack(config)))

    def validate(self, type_name: str, config: Object) -> list[Diagnostic]:
        method, fields = "ValidateResourceTypeConfig", {}
        if "client_capabilities" in self._methods[method][0].DESCRIPTOR.fields_by_name:
            fields["client_capabilities"] = {"write_only_attributes_allowed": True}
        return _diagnostics(self._call(method, type_name=type_name, config=_pack(config), **fields))

    def upgrade(self, type_name: str, version: int, state_json: bytes) -> Object | None:
        reply = self._call(
            "UpgradeResourceState", type_name=type_name, version=version, raw_state={"json": state_json}
        )
        return _unpack(_checked(reply).upgraded_state)

    def plan(
        self, type_name: str, prior: State, proposed: Object, config: Object
    ) -> tuple[State, list[Steps], bool]:
        """Return the planned state, the paths that force a replacement, and whether the older SDK planned."""
        reply = self._call(
            "PlanResourceChange",
            type_name=type_name,
            prior_state=_pack(prior.values),
            prior_private=prior.private,
            proposed_new_state=_pack(proposed),
            config=_pack(config),
        )
        planned = State(_unpack(_checked(reply).planned_state), reply.planned_private)
        return planned, [_steps(path) for path in reply.requires_replace], reply.legacy_type_system

    def apply(
        self, type_name: str, prior: State, planned: State, config: Object | None
    ) -> tuple[State, list[str]]:
        """Return the new state and the errors. A failed call can still have changed the resource."""
        reply = self._call(
            "ApplyResourceChange",
            type_name=type_name,
            prior_state=_pack(prior.values),
            planned_state=_pack(planned.values),
            planned_private=planned.private,
            config=_pack(config),
        )
        return State(_unpack(reply.new_state), reply.private), _errors(reply)

    def read(self, type_name: str, state: State) -> State:
        reply = self._call(
            "ReadResource", type_name=type_name, current_state=_pack(state.values), private=state.private
        )
        return State(_unpack(_checked(reply).new_state), reply.private)

    def import_(self, type_name: str, resource_id: str) -> State:
        reply = _checked(self._call("ImportResourceState", type_name=type_name, id=resource_id))
        for found in reply.imported_resources:
            if found.type_name == type_name:
                return State(_unpack(found.state), found.private)
        return State(None)

    def _call(self, method: str, **fields: Any) -> Any:
        request, response = self._methods[method]
        call = self._channel.unary_unary(
            f"/{_SERVICE}/{method}", request.SerializeToString, response.FromString
        )
        try:
            return call(request(**fields))
        except grpc.RpcError as error:
            raise ProviderError(
                f"The provider failed in {method}: {error.details()}\n{self._last_words()}"
            ) from None

    def _reflect(self) -> bytes:
        from grpc_reflection.v1alpha import reflection_pb2, reflection_pb2_grpc

        question = reflection_pb2.ServerReflectionRequest(file_containing_symbol=_SERVICE)
        (answer,) = reflection_pb2_grpc.ServerReflectionStub(self._channel).ServerReflectionInfo(
            iter([question])
        )
        files = map(
            descriptor_pb2.FileDescriptorProto.FromString,
            answer.file_descriptor_response.file_descriptor_proto,
        )
        # The answer lists a file before its imports, and a pool wants them first.
        return descriptor_pb2.FileDescriptorSet(file=list(files)[::-1]).SerializeToString()

    def _last_words(self) -> str:
        self._log.seek(0)
        log = self._log.read().decode(errors="replace")
        panic = log.rfind("panic: ")
        return log[panic : panic + 2000] if panic >= 0 else log[-500:]


def _pack(value: Object | None) -> dict[str, bytes]:
    return {"msgpack": msgpack.packb(value, default=_pack_unknown)}


def _pack_unknown(value: object) -> msgpack.ExtType:
    if value is not UNKNOWN:
        raise TypeError(f"Terraform has no value like {value!r}")
    return msgpack.ExtType(0, b"\0")


def _unpack(value: Any) -> Object | None:
    return msgpack.unpackb(value.msgpack, ext_hook=lambda *_: UNKNOWN) if value.msgpack else None


def _steps(path: Any) -> Steps:
    return tuple(getattr(step, step.WhichOneof("selector")) for step in path.steps)


def _diagnostics(reply: Any) -> list[Diagnostic]:
    return [
        Diagnostic(d.severity == _ERROR, ": ".join(filter(None, (d.summary, d.detail))), _steps(d.attribute))
        for d in reply.diagnostics
    ]


def _errors(reply: Any) -> list[str]:
    return [diagnostic.message for diagnostic in _diagnostics(reply) if diagnostic.is_error]


def _checked(reply: Any) -> Any:
    if errors := _errors(reply):
        raise ProviderError("\n".join(errors))
    return reply
