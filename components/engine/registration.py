"""Intercepts the registration of one resource, between the SDK and the engine."""

from __future__ import annotations

import contextvars
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from functools import cached_property
from types import MappingProxyType
from typing import Any, NamedTuple, TypeVar

import grpc
from pulumi.runtime import settings
from pulumi.runtime.proto.resource_pb2 import (
    RegisterResourceRequest,
    RegisterResourceResponse,
    TransformRequest,
    TransformResponse,
)

from ...providers.fields import wire
from ..errors import SteadyError
from .monitor import Engine

T = TypeVar("T")

#: The options for which the engine replaces a resource without a diff.
FORCING = ("replace_with", "replacement_trigger")
_UNGUARDED = "The engine did not ask pulumi-gcp-steady about {name!r}. Use Pulumi 3.125 or later."


class Amendment(NamedTuple):
    """Additions to a registration that are known only just before it is sent."""

    inputs: Mapping[str, Any] = MappingProxyType({})
    secret_outputs: Sequence[str] = ()
    aliases: Sequence[str] = ()
    dependencies: Sequence[str] = ()
    #: If set, the engine is not told of the resource, and the SDK is answered with this URN alone.
    withheld_as: str = ""


class Registration:
    def __init__(
        self, engine: Engine, token: str, name: str, amend: Callable[[], Amendment] = Amendment
    ) -> None:
        self._engine, self._identity, self._amend = engine, (token, name), amend
        self._response: Any = None

    def of(self, construct: Callable[[], T]) -> T:
        """Calls `construct` with this object as the SDK's resource monitor, and returns the resource."""

        def intercepted() -> T:
            if self._engine.monitor is not None:
                settings.SETTINGS.monitor = self
            return construct()

        return contextvars.copy_context().run(intercepted)

    @property
    def answered(self) -> bool:
        return self._response is not None

    @property
    def id(self) -> str:
        return str(self._response.id)

    @property
    def skipped(self) -> bool:
        """True if the engine skipped the resource: it or a dependency failed, or its creation is left out.

        Current engines report the latter, and from 3.272 both, as a success whose outputs are unknown.
        """
        return self.failed or (getattr(self._response, "unknown", False) and not self._engine.preview)

    @property
    def failed(self) -> bool:
        """True if the engine says that it skipped the resource because of a failure."""
        return bool(self._response.result)

    @cached_property
    def outputs(self) -> dict[str, Any]:
        return wire.plain(self._response.object)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._engine.monitor, name)

    def RegisterResource(self, request: RegisterResourceRequest) -> Any:
        if (request.type, request.name) != self._identity:
            # A transformation may create resources of its own meanwhile.
            return self._engine.monitor.RegisterResource(request)
        self._response = self._register(request)
        return self._response

    def _register(self, request: RegisterResourceRequest) -> Any:
        late = self._amend()
        if late.withheld_as:
            return RegisterResourceResponse(urn=late.withheld_as)
        request.object.update(late.inputs)
        request.additionalSecretOutputs.extend(late.secret_outputs)
        request.dependencies.extend(late.dependencies)
        for urn in late.aliases:
            request.aliases.add(urn=urn)
        if not self._engine.mocked:
            self._engine.go_last()
        return self._engine.monitor.RegisterResource(request)


class Goal:
    """A resource's inputs and options after all of the user's transforms, for us to read and change."""

    def __init__(
        self, response: TransformResponse, request: RegisterResourceRequest, sources: Mapping[str, list[str]]
    ) -> None:
        self._inputs, self._options = response.properties, response.options
        options = response.options
        self.inputs = wire.plain(response.properties)
        #: The URNs that each input's value came from.
        self.sources = sources
        self.provider, self.protected, self.retained = (
            options.provider,
            options.protect,
            options.retain_on_delete,
        )
        #: True if the program named no provider, so that any provider comes from a transform or the parent.
        self.provider_is_implied = not request.provider
        self.timeout, self.imports = options.custom_timeouts.update, bool(getattr(options, "import", ""))
        self.delete_timeout = options.custom_timeouts.delete
        #: The URNs of all that it depends on.
        self.needs = {
            request.parent,
            options.provider.rpartition("::")[0],
            options.deleted_with,
            *request.dependencies,
            *options.depends_on,
        }
        #: The request fields that send an invoke to the same provider.
        self.via = {
            "provider": options.provider,
            "version": options.version,
            "pluginDownloadURL": options.plugin_download_url,
        }
        self.deleted_with = options.deleted_with
        self.secret_outputs = list(options.additional_secret_outputs)
        # The decision applies these two options itself, so that equivalent spellings compare as equal.
        self.ignore, self.replace_on = list(options.ignore_changes), list(options.replace_on_changes)
        del options.ignore_changes[:], options.replace_on_changes[:]
        given = (
            field.name
            for each in (request, options)
            for field, value in each.ListFields()
            if field.name in FORCING and _is_set(value)
        )
        self.forcing = sorted(set(given))

    def set(self, name: str, value: Any) -> None:
        """Sets an input, or removes it if `value` is None."""
        if value is not None:
            self._inputs[name] = value
        elif name in self._inputs:
            del self._inputs[name]

    def depend(self, name: str, urns: list[str]) -> None:
        """Gives an input a property dependency, which the engine reads from the value itself."""
        value, secret = wire.unwrapped(wire.plain_value(self._inputs.fields[name]))
        marks = {wire.SIGNATURE: wire.OUTPUT_VALUE, "secret": secret, "dependencies": urns}
        self._inputs[name] = marks | ({"value": value} if isinstance(value, str) else {})

    def hold(self, paths: Iterable[str]) -> None:
        self._options.ignore_changes.extend(paths)

    def keep_secret(self, outputs: Iterable[str]) -> None:
        self._options.additional_secret_outputs.extend(sorted({*outputs} - {*self.secret_outputs}))

    def alias(self, urns: Iterable[str]) -> None:
        for urn in urns:
            self._options.aliases.add(urn=urn)

    def delete_first_by_default(self) -> None:
        if not self._options.HasField("delete_before_replace"):
            self._options.delete_before_replace = True

    def on_error(self, hook: str) -> None:
        self._options.hooks.on_error.append(hook)

    def create_first(self) -> None:
        self._options.delete_before_replace = False

    def replace_on_any_change(self) -> None:
        self._options.replace_on_changes.append("*")


def _is_set(option: Any) -> bool:
    return not hasattr(option, "WhichOneof") or wire.plain_value(option) is not None


class GuardedRegistration(Registration):
    """A registration that calls `decide` after all transforms.

    A SteadyError from it stops the registration.
    """

    def __init__(
        self,
        engine: Engine,
        token: str,
        name: str,
        decide: Callable[[Goal], Awaitable[None]],
        after: Callable[[], str],
    ) -> None:
        """Sets up the registration. `after` returns a URN, or "", to depend on whatever a transform does."""
        super().__init__(engine, token, name)
        self._after = after
        self.parent = ""
        self._decide, self._decided = decide, engine.mocked
        self._stopped: SteadyError | None = None

    def _register(self, request: RegisterResourceRequest) -> Any:
        self.parent, self._request = request.parent, request
        self._sources = {name: list(each.urns) for name, each in request.propertyDependencies.items()}
        # Before replacing a resource, the engine deletes whatever has a property dependency on it and might
        # be replaced in turn, without calling a transform. So these become plain dependencies.
        for name in request.object.fields:
            del request.propertyDependencies[name].urns[:]
        if not self._decided:
            # Older engines go by the request, and newer ones by the options that the last transform leaves.
            request.dependencies.extend(filter(None, [self._after()]))
            self._engine.expect(request, self)
        try:
            response = self._engine.monitor.RegisterResource(request)
        except grpc.RpcError:
            if self._stopped:
                raise self._stopped from None
            raise
        if not self._decided:
            raise SteadyError(_UNGUARDED.format(name=request.name))
        return response

    async def decide(self, request: TransformRequest) -> TransformResponse:
        self._decided = True
        response = TransformResponse(properties=request.properties, options=request.options)
        response.options.depends_on.extend(filter(None, [self._after()]))
        try:
            await self._decide(Goal(response, self._request, self._sources))
        except SteadyError as error:
            raise self.stop(error) from None
        return response

    def stop(self, error: SteadyError) -> SteadyError:
        """Makes the registration raise `error` instead of the engine's gRPC error, and returns `error`."""
        self._stopped = error
        return error
