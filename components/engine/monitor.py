"""A client for the engine of one run, which uses the resource monitor's protocol directly.

The SDK's own transforms drop options and property dependencies, block until earlier resources are created,
and turn a refusal into a traceback. So we speak the protocol ourselves, which is stable, and
take only the connection and the callback server from the SDK.
"""

from __future__ import annotations

import asyncio
import contextlib
import contextvars
import threading
import time
import uuid
from collections import defaultdict
from collections.abc import Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cached_property
from typing import Any, Protocol, TypeVar

import grpc
import pulumi
from google.protobuf.struct_pb2 import Struct
from pulumi.runtime import settings
from pulumi.runtime.mocks import MockMonitor
from pulumi.runtime.proto import callback_pb2, engine_pb2, resource_pb2
from pulumi.runtime.proto.resource_pb2 import RegisterResourceRequest, TransformRequest, TransformResponse

from ...providers.fields.wire import plain_value
from ...providers.urns import COMPONENT_PREFIX, LEDGER
from ..errors import StateError, SteadyError
from . import support

T = TypeVar("T")

_MARK = "__steady"
#: How many seconds an unmarked request waits for our marked one of the same type and name to arrive.
_NAMESAKE_WAIT = 5.0
_SEVERITIES = {"info": engine_pb2.INFO, "warning": engine_pb2.WARNING, "error": engine_pb2.ERROR}


class EngineError(Exception):
    """The engine answered a call with an error."""


class Decider(Protocol):
    parent: str

    async def decide(self, request: TransformRequest) -> TransformResponse: ...

    def stop(self, error: SteadyError) -> SteadyError: ...


def struct_of(values: Mapping[str, Any]) -> Struct:
    struct = Struct()
    struct.update(values)
    return struct


async def registrations() -> None:
    """Waits until the program has nothing more to register."""
    while True:
        # A resource that is made in an `apply` is registered a moment after the call that it waited for.
        await asyncio.sleep(0.05)
        calls = map(asyncio.ensure_future, settings._get_rpc_manager().rpcs)
        if not (pending := [call for call in calls if not call.done()]):
            return
        await asyncio.wait(pending)


class Engine:
    """The engine of one run of one stack."""

    def __init__(self) -> None:
        self.monitor: Any = settings.get_monitor()
        self.preview = pulumi.runtime.is_dry_run()
        #: Mocks run no transforms, have no previous state and load no dynamic provider.
        self.mocked = self.monitor is None or isinstance(self.monitor, MockMonitor)
        #: An inline program of the Automation API has its own thread, and not the CLI's environment.
        self.inline = threading.current_thread() is not threading.main_thread()
        self._log: Any = settings.get_engine()
        self._deciders: dict[str, Decider] = {}
        self._undecided: dict[tuple[str, str], list[Decider]] = defaultdict(list)
        self._callbacks: Any = None
        self._final_token: str | None = None
        self._ordering = threading.Lock()
        # A pool of our own, because the SDK's threads may all be waiting for a decision.
        self._threads = ThreadPoolExecutor()

    def aside(self, work: Callable[..., T], *args: Any) -> asyncio.Future[T]:
        """Starts `work` in a thread at once, and returns its future.

        `invoke` and `record` need this: before it answers, the engine may call a user's transform or hook.
        """
        run = contextvars.copy_context().run
        return asyncio.get_event_loop().run_in_executor(self._threads, run, work, *args)

    def at_length(self, work: Callable[[], T]) -> asyncio.Future[T]:
        """Starts `work`, which may take hours, in a thread that holds up neither `aside` nor an exit."""
        outcome: Future[T] = Future()

        def run() -> None:
            try:
                outcome.set_result(work())
            except Exception as error:
                outcome.set_exception(error)

        outcome.set_running_or_notify_cancel()
        threading.Thread(target=run, daemon=True).start()
        return asyncio.wrap_future(outcome)

    def log(self, severity: str, text: str, urn: str = "") -> None:
        """Logs a message. Unlike `pulumi.log`, it returns only after the engine has received it."""
        self._log.Log(engine_pb2.LogRequest(severity=_SEVERITIES[severity], message=text, urn=urn))

    def is_recent(self) -> bool:
        """Returns True if the engine supports resource hooks, which came after every change that we need.

        Engines do not report their version.
        """
        return self._supports("resourceHooks")

    @cached_property
    def has_error_hooks(self) -> bool:
        return self._supports("errorHooks")

    def _supports(self, feature: str) -> bool:
        return bool(self.monitor.SupportsFeature(resource_pb2.SupportsFeatureRequest(id=feature)).hasSupport)

    async def register_error_hook(self, name: str, work: Callable[[], None]) -> None:
        """Registers a hook that runs `work` when a resource's update fails. The engine waits for it."""

        async def hook(payload: bytes) -> resource_pb2.ErrorHookResponse:
            if resource_pb2.ErrorHookRequest.FromString(payload).failed_operation == "update":
                await self.aside(work)
            return resource_pb2.ErrorHookResponse()

        self._callbacks._callbacks[name] = hook
        callback = callback_pb2.Callback(token=name, target=self._callbacks._target)
        request = resource_pb2.RegisterErrorHookRequest(name=name, callback=callback)
        await self.aside(self.monitor.RegisterErrorHook, request)

    def invoke(self, token: str, provider: Mapping[str, str] | None = None, /, **args: str) -> Struct:
        """Calls a provider function and returns its result. Raises EngineError.

        `provider` has the request fields that select the provider.
        """
        request = resource_pb2.ResourceInvokeRequest(tok=token, args=struct_of(args), acceptResources=True)
        request.MergeFrom(resource_pb2.ResourceInvokeRequest(**provider or {}))  # type: ignore[arg-type]
        try:
            response = self.monitor.Invoke(request)
        except grpc.RpcError as error:
            raise EngineError(error.details()) from None
        if response.failures:
            raise EngineError(response.failures[0].reason)
        return getattr(response, "return")

    def start_dynamic_provider(self) -> None:
        """Makes the engine start the ledgers' dynamic provider early, while it is waiting for the program.

        The engine starts a provider to look up a function, so this invokes one that does not exist.
        """

        def ask() -> None:
            with contextlib.suppress(EngineError):
                self.invoke("pulumi-python:index:start")

        threading.Thread(target=ask, daemon=True).start()

    def outputs_of(self, urn: str) -> dict[str, Any]:
        """Returns the outputs of a resource registered in this run. A component still has its old ones."""
        try:
            return plain_value(self.invoke("pulumi:pulumi:getResource", urn=urn).fields["state"]) or {}
        except EngineError as error:
            raise StateError(_UNANSWERED.format(urn=urn, cause=error)) from None

    def record(self, urn: str, outputs: Mapping[str, Any]) -> None:
        """Sets a component's outputs, and returns once they are in the checkpoint."""
        request = resource_pb2.RegisterResourceOutputsRequest(urn=urn, outputs=struct_of(outputs))
        self.monitor.RegisterResourceOutputs(request)

    async def listen(self) -> None:
        """Starts the callback server through which the engine calls our transform."""
        self._callbacks = await settings._get_callbacks()
        support.require(self._callbacks, "_callbacks _target")
        self._register_transform = self.monitor.RegisterStackTransform

        def register_theirs(*args: Any, **kwargs: Any) -> Any:
            self._final_token = None
            return self._register_transform(*args, **kwargs)

        self.monitor.RegisterStackTransform = register_theirs

    def expect(self, request: RegisterResourceRequest, registration: Decider) -> None:
        """Arranges for `registration` to decide on `request` after every transform of the user's."""
        # Older engines do not tell a transform the parent, so type and name would be ambiguous. The mark
        # travels in both the inputs and the options, because a user's transform may rebuild either.
        mark = f"urn:pulumi:steady::steady::{_MARK}::{uuid.uuid4()}"
        self._deciders[mark] = registration
        self._undecided[request.type, request.name].append(registration)
        request.object[_MARK] = mark
        request.aliases.add(urn=mark)
        self.go_last()

    def go_last(self) -> None:
        """Registers our stack transform, unless it is already the last one.

        Stack transforms run after all others, in the order of registration.
        """
        with self._ordering:
            if self._final_token is None:
                token = self._final_token = str(uuid.uuid4())
                self._callbacks._callbacks[token] = lambda payload: self._transform(token, payload)
                self._register_transform(callback_pb2.Callback(token=token, target=self._callbacks._target))

    async def _transform(self, token: str, payload: bytes) -> TransformResponse:
        request = TransformRequest.FromString(payload)
        aliases, inputs = request.options.aliases, request.properties.fields
        marks = [alias.urn for alias in aliases] + ([inputs[_MARK].string_value] if _MARK in inputs else [])
        mark = next((each for each in marks if each in self._deciders), None)
        if request.type == LEDGER or request.type.startswith(COMPONENT_PREFIX):
            # A transform that protects every resource would keep an adoption from being reverted.
            request.options.protect = False
        elif token == self._final_token and mark is None:
            await self._rule_out_ours(request)
        if token != self._final_token or mark is None:
            return TransformResponse(properties=request.properties, options=request.options)
        inputs.pop(_MARK, None)
        for alias in [alias for alias in aliases if alias.urn == mark]:
            aliases.remove(alias)
        registration = self._deciders.pop(mark)
        self._undecided[request.type, request.name].remove(registration)
        return await registration.decide(request)

    async def _rule_out_ours(self, request: TransformRequest) -> None:
        """Raises SteadyError if `request` is one of ours from which a transform has removed both marks."""
        waiting = self._undecided.get((request.type, request.name), [])
        suspects = [each for each in waiting if request.parent in ("", each.parent)]
        deadline = time.monotonic() + (0 if request.parent else _NAMESAKE_WAIT)
        while unseen := [each for each in suspects if each in waiting]:
            if time.monotonic() >= deadline:
                raise unseen[0].stop(SteadyError(_UNMARKED.format(name=request.name)))
            await asyncio.sleep(0.05)


_UNANSWERED = (
    "pulumi-gcp-steady cannot read {urn}, so it has stopped the run: {cause}\n"
    "If the program has an invoke transform, make it leave the `pulumi:` functions alone."
)
_UNMARKED = (
    "pulumi-gcp-steady cannot guard {name!r}, so it was not touched: a transform has dropped both its inputs "
    "and its options.\nMake the transform build on the ones that it is given."
)
