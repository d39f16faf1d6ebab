"""What the components of one run of one stack share."""

from __future__ import annotations

import asyncio
import gc
import json
import os
from typing import Any

import pulumi

from ..providers.cloud.settings import of_provider
from .engine.monitor import Engine, registrations, wait_in_turn
from .engine.snapshot import Snapshot
from .errors import ArgumentError, SteadyError

# Set by `pulumi-steady check`, which must not write to the stack's config.
_EXPLAIN, _CHECK = "PULUMI_STEADY_EXPLAIN", "PULUMI_STEADY_CHECK"
#: From this many components on, speed is worth more than noticing an error in an update at once.
_FLEET = 10


class Run:
    def __init__(self) -> None:
        self.engine = Engine()
        #: The program's GkeCluster components.
        self.clusters: list[Any] = []
        #: The pools whose `cluster` is given as text: their names, with that text.
        self.literal_pools: list[tuple[str, str]] = []
        #: The IDs of the pools that are being imported as resources of their own.
        self.imported_pools: list[str] = []
        config = pulumi.Config("steady")
        try:
            self.explain = bool(config.get_bool("explain")) or os.environ.get(_EXPLAIN) == "1"
            self.hold_refused = bool(config.get_bool("holdRefused"))
        except pulumi.ConfigTypeError as error:
            raise ArgumentError(f"{error}. Set it to true or false.") from None
        self.reviewed = self.engine.preview and os.environ.get(_CHECK) == "1"
        self.tokens = _tokens(config.get("approve"))
        self._snapshot: asyncio.Future[Snapshot] | None = None
        self._providers: dict[str, dict[str, Any]] = {}
        self._failing = False
        self._components = 0

    def enrol(self) -> None:
        """Counts a component, and tunes the run for their number."""
        engine = self.engine
        self._components += 1
        if engine.mocked:
            return
        if self._components == (1 if engine.preview else _FLEET):
            wait_in_turn()
        if self._components == 1 and engine.preview:
            engine.start_dynamic_provider()
        if self._components == _FLEET and not engine.inline:
            # pulumi-gcp's types live as long as this process. Every full collection would walk them again.
            gc.freeze()

    @staticmethod
    def current() -> Run:
        """Kept on the root stack resource, because one process may run several stacks."""
        root = pulumi.runtime.get_root_resource()
        if root is None:
            return Run()
        if "_steady_run" not in vars(root):
            vars(root)["_steady_run"] = Run()
        run: Run = vars(root)["_steady_run"]
        return run

    async def snapshot(self, urn: str) -> Snapshot:
        """The previous state. `urn` is that of a component that has been registered."""

        async def start() -> Snapshot:
            await self.engine.listen()
            return Snapshot(self.engine, urn)

        self._snapshot = self._snapshot or asyncio.ensure_future(start())
        return await self._snapshot

    def provider_settings(self, urn: str) -> dict[str, Any]:
        """The settings of the explicit provider at `urn`, or of the default one, in Python spelling."""
        if urn not in self._providers:
            given = (
                self.engine.outputs_of(urn).get
                if urn
                else lambda key: pulumi.runtime.get_config(f"gcp:{key}")
            )
            self._providers[urn] = of_provider(given)
        return self._providers[urn]

    def fail_later(self, error: SteadyError) -> None:
        """Lets the other resources have their say, then fails the run before the engine deletes anything.

        An error in the log is not enough: the run would succeed.
        """

        async def fail() -> Any:
            await registrations()
            raise error

        if not self._failing:
            self._failing = True
            pulumi.Output.from_input(fail())


def _tokens(text: str | None) -> frozenset[str]:
    """`steady:approve` may be a map or list of tokens, or tokens separated by commas."""
    try:
        value = json.loads(text or "[]")
    except ValueError:
        value = (text or "").replace(",", " ").split()
    value = list(value.values()) if isinstance(value, dict) else value
    return frozenset(map(str, value if isinstance(value, list) else [value]))
