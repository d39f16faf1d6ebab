"""One visit to one cloud resource: look at it, run jobs, look again."""

from __future__ import annotations

import re
import threading
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, Any, cast

from ..jobs import Job, RouteError, Target
from ..rest import carries
from ..rest.pool_updates import GPUS
from .deadline import Deadline
from .errors import Gone
from .settings import Settings

if TYPE_CHECKING:
    from .compute import Compute
    from .resource import Resource

_WHOLE_POOL = ("pool-add", "pool-remove", "pool-rebuild")
_ROUTES = {
    "container.Cluster": (
        "dns-cache",
        "autoprovisioning",
        "authorized-networks",
        "pool-update",
        *_WHOLE_POOL,
    ),
    "container.NodePool": ("pool-update", *_WHOLE_POOL),
    "dataproc.Cluster": ("dataproc-update", "driver-group-size"),
    "compute.Instance": (
        "scheduling",
        "accelerators",
        "boot-disk-performance",
        "boot-disk-policies",
        "external-address",
    ),
}
_IDS = {
    "container.Cluster": "projects/*/locations/*/clusters/*",
    "container.NodePool": "projects/*/locations/*/clusters/*/nodePools/*",
    "dataproc.Cluster": "projects/*/regions/*/clusters/*",
    "compute.Instance": "projects/*/zones/*/instances/*",
}

_locks: dict[str, threading.RLock] = {}


class Session:
    """The calls on one resource, under one deadline of `timeout` seconds.

    `settings` is the gcp provider's configuration in snake case. Entering waits for other sessions of this
    process on the same cluster or its pools, because GKE runs one operation per cluster. Every failure is
    a `RouteError`, and `Gone` if the resource does not exist.
    """

    def __init__(
        self,
        target: Target,
        settings: Mapping[str, Any],
        timeout: float,
        progress: Callable[[str], None] = lambda text: None,
    ) -> None:
        shape = _IDS.get(target.kind)
        if not shape or not re.fullmatch(shape.replace("*", "[^/]+"), target.id):
            raise RouteError(
                f"{target.id!r} is not the ID of a {target.kind}" + (f" ({shape})." if shape else ".")
            )
        self._target = target
        self._settings = Settings(settings)
        self._deadline = Deadline(timeout)
        self._progress = progress
        self._exit = ExitStack()

    def __enter__(self) -> Session:
        owner = self._target.id.partition("/nodePools/")[0]
        lock = _locks.setdefault(owner, threading.RLock())
        if not lock.acquire(timeout=min(self._deadline.left, threading.TIMEOUT_MAX)):
            raise RouteError(
                f"Timed out after {self._deadline.allowance:g} s waiting for other changes to {owner}.\n"
                "Nothing was sent: run `pulumi up` again, or raise custom_timeouts."
            )
        self._exit.callback(lock.release)
        return self

    def __exit__(self, *error: object) -> None:
        self.__dict__.pop("_resource", None)
        self._exit.close()

    def observe(self, pools: Collection[str] | None = None) -> dict[str, Any]:
        """The fields that routes can touch, live, in the shape of pulumi-gcp's outputs.

        A pool's size costs a call for each zone, so `pools` limits which of a cluster's pools are read.
        """
        return self._resource.observe(pools)

    def rest(self) -> None:
        """Wait until no operation is running on the resource."""
        self._resource.rest()

    def check(self, job: Job) -> None:
        """Raise what `run` would raise before it writes, so that no VM is stopped in vain."""
        self._admit(job)
        self._resource.check(job)

    def run(self, job: Job, arrived: Callable[[], bool]) -> None:
        """Make the calls and wait for them. `arrived` is asked before a call in doubt is repeated."""
        self._admit(job)
        self._resource.run(job, arrived)

    @contextmanager
    def stopped(self, resume: bool, declared: Mapping[str, Any] | None = None) -> Iterator[None]:
        """Keep the VM stopped for the block, then start it if it was running or `resume` is true."""
        running = self._vm.is_running()
        if running or resume:
            self._vm.unlock(declared or {})
        try:
            if running:
                self._vm.stop()
            yield
        except Gone:
            raise
        except BaseException as failure:
            if running or resume:
                self._restart(f"{failure}\n" if isinstance(failure, Exception) else "")
            raise
        if running or resume:
            self._restart("")

    def resume(self, declared: Mapping[str, Any] | None = None) -> None:
        """Start the VM if it is stopped."""
        self._vm.unlock(declared or {})
        self._vm.start()

    def _restart(self, earlier_failure: str) -> None:
        # The block may have ended because time ran out, and the VM must not stay down for that.
        self._deadline.renew()
        try:
            self._vm.start()
        except Gone:
            raise
        except RouteError as error:
            raise RouteError(f"{earlier_failure}The {self._vm.label} may still be stopped. {error}") from None

    def _admit(self, job: Job) -> None:
        if job.route not in _ROUTES[self._target.kind]:
            raise RouteError(f"A {self._target.kind} has no route {job.route!r}.")
        if job.route in _WHOLE_POOL:
            return
        # A pool's GPU list may be named whole: the route itself verifies that types and counts stay.
        fields = [field for field in job.fields if (job.route, field) != ("pool-update", GPUS)]
        if refused := [field for field in fields if not carries(job.route, field)]:
            raise RouteError(f"The route {job.route} cannot change {', '.join(refused)}. Nothing was sent.")

    @property
    def _vm(self) -> Compute:
        if self._target.kind != "compute.Instance":
            raise RouteError(f"A {self._target.kind} cannot be stopped or started.")
        return cast("Compute", self._resource)

    @cached_property
    def _resource(self) -> Resource:
        # Each client takes up to seconds to import, so only the one for this kind is loaded.
        from .caller import Caller

        kind, resource_id = self._target.kind, self._target.id
        caller = Caller(self._settings, resource_id.split("/")[1], self._deadline, self._progress)
        self._exit.callback(caller.close)
        if kind == "compute.Instance":
            from .compute_routes import ComputeRoutes

            return ComputeRoutes(caller, resource_id)
        if kind == "dataproc.Cluster":
            from .dataproc import Dataproc

            return Dataproc(caller, resource_id)
        from .gke_routes import GkeRoutes

        return GkeRoutes(caller, resource_id)
