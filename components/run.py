"""What the components of one run of one stack share."""

from __future__ import annotations

import asyncio
import os
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from itertools import takewhile
from typing import Any

import pulumi

from ..providers.cloud.settings import of_provider
from ..providers.config import CHECK_VARIABLE, DRIFT_VARIABLE, EXPLAIN_VARIABLE, Config, ConfigError
from ..providers.decision.messages import SPEAKS_DATA
from ..providers.decision.model import Program, Stack
from ..providers.pulumi_cli import Invocation, PulumiError, engine_version
from ..providers.records import record_of
from . import handover
from .engine import process
from .engine.monitor import Engine, registrations
from .engine.registration import Goal
from .engine.resources import stack_config
from .engine.snapshot import Snapshot, stack_names
from .errors import ArgumentError, SteadyError


class Run:
    def __init__(self) -> None:
        self.engine = Engine()
        #: The program's GkeCluster components.
        self.clusters: list[Any] = []
        #: The GkeNodePool components that may have a secret: their `cluster`, and what will tell.
        self.secret_pools: list[tuple[Any, Callable[[], bool]]] = []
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
        #: The name of a pool or a cluster whose creation has failed in this run.
        self.failed_creation = ""
        self._after_targeted_refresh: bool | None = None
        self._stack: Stack | None = None
        self._has_plugin: bool | None = (
            None if self.engine.mocked else handover.project_has_plugin(self.engine)
        )
        if not self.engine.mocked:
            # The engine has nothing else to do while the program's text runs.
            self.engine.start_dynamic_provider()
            self._snapshot = self.engine.aside(Snapshot, self.engine, "") if self.engine.is_recent() else None
            if self.reviewed:
                self.engine.log("info", SPEAKS_DATA)

    @staticmethod
    def current() -> Run:
        """Returns this run. It is kept on the root stack resource, as one process may run several stacks."""
        root = pulumi.runtime.get_root_resource()
        if root is None:
            return Run()
        if "_steady_run" not in vars(root):
            vars(root)["_steady_run"] = Run()
        run: Run = vars(root)["_steady_run"]
        return run

    async def listening(self) -> list[pulumi.Resource]:
        """Returns, with nothing to depend on, once the engine can ask us about a resource."""
        if not self.engine.mocked:
            self._listening = self._listening or asyncio.ensure_future(self.engine.listen())
            await self._listening
        return []

    def stack(self, snapshot: Snapshot) -> Stack:
        """Returns the stack with all its records, which takes one run of the CLI."""
        if self._stack is None:
            lifted = {"protect": False} if self.ignores_protect else {}
            self._stack = Stack(self.config, [record_of(each | lifted) for each in snapshot.best_records()])
        return replace(self._stack, program=self.program)

    @property
    def program(self) -> Program:
        return Program(
            frozenset(self.rolling_pools), frozenset(self.literal_pools), frozenset(self.imported_pools)
        )

    @cached_property
    def invocation(self) -> Invocation | None:
        """The `pulumi` command, if it can be seen."""
        return None if self.engine.mocked else process.invocation(self.engine.monitor)

    @cached_property
    def located_config(self) -> Config:
        """The settings, with the stack and the file that a printed command has to name."""
        file = self.invocation.config_file if self.invocation else ""
        return replace(self.config, stack=stack_names()[-1], file=file)

    @property
    def ignores_protect(self) -> bool:
        return bool(self.invocation and self.invocation.ignores_protect)

    @cached_property
    def replaces_for_deleted_with(self) -> bool:
        """True if the engine replaces a resource, without a diff, when its `deleted_with` is replaced."""
        return self.engine.is_recent() and ((version := engine_version()) is None or version >= (3, 260))

    @cached_property
    def refreshes(self) -> bool:
        return bool(self.invocation and self.invocation.is_refreshing())

    @cached_property
    def routes_stops(self) -> bool:
        """An engine without error hooks ends the program at a failure. --target may leave a route out."""
        return bool(self.invocation and not (self.invocation.scope.targets or self.engine.has_error_hooks))

    @cached_property
    def holds_narrowly(self) -> bool:
        return bool(self.invocation) and not self.refreshes and self.engine.is_recent()

    def follows_a_targeted_refresh(self, snapshot: Snapshot) -> bool:
        """Returns True if a refresh since the last whole run may have missed a resource's ledger."""
        if self._after_targeted_refresh is None:
            try:
                recent = takewhile(
                    lambda each: each.narrowed or not each.applied, Invocation(stack=snapshot.name).history()
                )
                self._after_targeted_refresh = any(each.narrowed and each.read_the_cloud for each in recent)
            except PulumiError:
                self._after_targeted_refresh = True
        return self._after_targeted_refresh

    async def has_plugin(self, goal: Goal) -> bool:
        return await handover.answers(self.engine, goal) if self._has_plugin is None else self._has_plugin

    async def snapshot(self, urn: str) -> Snapshot:
        """Returns the previous state. `urn` is that of a component that has been registered."""
        self._snapshot = self._snapshot or self.engine.aside(Snapshot, self.engine, urn)
        return await self._snapshot

    async def provider_settings(self, urn: str) -> dict[str, Any]:
        """Returns the settings of the provider at `urn`, or the default one's, in Python spelling."""
        if not urn:
            return self.default_settings
        if urn not in self._providers:
            self._providers[urn] = self.engine.aside(lambda: of_provider(self.engine.outputs_of(urn).get))
        return await self._providers[urn]

    @cached_property
    def default_settings(self) -> dict[str, Any]:
        return of_provider(lambda key: pulumi.runtime.get_config(f"gcp:{key}"))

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
