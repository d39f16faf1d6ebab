"""What the components of one run of one stack share."""

from __future__ import annotations

import asyncio
import gc
import os
from functools import cached_property
from pathlib import Path
from typing import Any

import pulumi

from ..providers.cloud.settings import of_provider
from ..providers.config import CHECK_VARIABLE, DRIFT_VARIABLE, EXPLAIN_VARIABLE, Config, ConfigError
from .engine.monitor import Engine, registrations, wait_in_turn
from .engine.resources import stack_config
from .engine.snapshot import Snapshot
from .errors import ArgumentError, SteadyError

#: From this many components on, speed is worth more than noticing an error in an update at once.
_FLEET = 10


class Run:
    def __init__(self) -> None:
        self.engine = Engine()
        #: The program's GkeCluster components.
        self.clusters: list[Any] = []
        #: The pools whose `cluster` is given as text: their names, with that text.
        self.literal_pools: list[tuple[str, str]] = []
        #: The names of the GkeNodePool components that roll over.
        self.rolling_pools: list[str] = []
        #: The IDs of the pools that are being imported as resources of their own.
        self.imported_pools: list[str] = []
        try:
            self.config = Config.parse(stack_config())
        except ConfigError as error:
            raise ArgumentError(str(error)) from None
        for text in self.config.warnings:
            pulumi.log.warn(text)
        self.explain = self.config.explain or os.environ.get(EXPLAIN_VARIABLE) == "1"
        self.reviewed = self.engine.preview and os.environ.get(CHECK_VARIABLE) == "1"
        self.for_drift = self.reviewed and os.environ.get(DRIFT_VARIABLE) == "1"
        self._snapshot: asyncio.Future[Snapshot] | None = None
        self._listening: asyncio.Future[None] | None = None
        self._providers: dict[str, asyncio.Future[dict[str, Any]]] = {}
        self._failing = False
        self._components = 0
        if self.engine.preview and not self.engine.mocked and self.engine.is_recent():
            # The engine has nothing else to do while the program's text runs.
            self._snapshot = self.engine.aside(Snapshot, self.engine, "")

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
        self._listening = self._listening or asyncio.ensure_future(self.engine.listen())
        await self._listening
        self._snapshot = self._snapshot or self.engine.aside(Snapshot, self.engine, urn)
        return await self._snapshot

    async def provider_settings(self, urn: str) -> dict[str, Any]:
        """The settings of the explicit provider at `urn`, or of the default one, in Python spelling."""
        if not urn:
            return self.default_settings
        if urn not in self._providers:
            self._providers[urn] = self.engine.aside(lambda: of_provider(self.engine.outputs_of(urn).get))
        return await self._providers[urn]

    @cached_property
    def default_settings(self) -> dict[str, Any]:
        return of_provider(lambda key: pulumi.runtime.get_config(f"gcp:{key}"))

    @cached_property
    def may_have_plugin(self) -> bool:
        """Whether the project names a plugin at all. Only the running plugin's answer counts as ours."""
        folders = (Path.cwd(), *Path.cwd().parents)
        project = next((file for folder in folders for file in folder.glob("Pulumi.y*ml")), None)
        return project is not None and b"plugins" in project.read_bytes()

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
