"""GkeCluster."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import pulumi
import pulumi_gcp

from ..providers.memory import Memory, Reading
from ..providers.plan import Change, Plan, Verdict
from ..providers.table import Problem
from ..providers.tables import CLUSTER, NODE_POOL
from ..providers.tables.cluster import NODE_RANGE
from ..providers.values import Tree
from .base import Steady
from .guard import Guard
from .kubeconfig import SOURCES, kubeconfig
from .signatures import GkeClusterSignature
from .subnetwork import NodeSubnetwork, stored_subnetwork


class ClusterGuard(Guard):
    mirrored = frozenset({"nodeConfig", "nodePools"})
    #: The declared node range, once it is known, and the range that the subnetwork had before this run.
    node_range: Any = None
    stored_range: str | None = None

    async def recall(self, urn: str) -> None:
        await super().recall(urn)
        self.stored_range = stored_subnetwork(self)[1].get("ipCidrRange")
        if self.past.stored is not None and self.stored_range:
            self.past.stored[NODE_RANGE] = self.stored_range

    def complete(self, declared: Tree) -> Tree:
        return declared if self.node_range is None else {**declared, NODE_RANGE: self.node_range}

    def after(self, outputs: Tree) -> Tree:
        ignored = (NODE_RANGE,) in self.ignore and self.stored_range
        return outputs if self.node_range is None else {**outputs, NODE_RANGE: ignored or self.node_range}

    def diff(self, declared: Tree, memory: Memory, stored: Tree, readings: tuple[Reading, ...]) -> Plan:
        plan = super().diff(declared, memory, stored, readings)
        # A new range brings a new subnetwork: that is one change, under the name that the user wrote.
        moves = any(change.path == (NODE_RANGE,) for change in plan.of(Verdict.REPLACES, Verdict.IMPOSSIBLE))
        kept = (each for each in plan.changes if not (moves and each.path == ("subnetwork",)))
        return replace(plan, changes=tuple(self._sparing(change, stored) for change in kept))

    def _sparing(self, change: Change, stored: Tree) -> Change:
        """A pool that leaves `node_pools` to become a resource of its own is not deleted."""
        if change.verdict is not Verdict.ROUTED or getattr(change.rule, "route", "") != "pool-remove":
            return change
        name = str(change.path[1])
        managed = [
            (self.snapshot.outputs(urn) or {}).get("id") for urn in self.snapshot.named(NODE_POOL.token, name)
        ]
        imported = any(
            each.split("/")[-1] == name and stored.get("name") in each.split("/")
            for each in self.run.imported_pools
        )
        if imported or f"{stored.get('id')}/nodePools/{name}" in managed:
            return replace(change, verdict=Verdict.HELD, why="the pool is now a resource of its own")
        return change


class GkeCluster(GkeClusterSignature, Steady):
    """`pulumi_gcp.container.Cluster` behind the custom diff.

    It takes the same arguments, `allow_replace`, and `node_ipv4_cidr_block`: a range for which it creates the
    nodes' subnetwork.
    """

    _table = CLUSTER
    _guard_class = ClusterGuard
    _wrapped = staticmethod(lambda: pulumi_gcp.container.Cluster)
    _guard: ClusterGuard

    if TYPE_CHECKING:
        # The SDK evaluates a resource's annotations, and this one would load all of pulumi_gcp.compute.
        node_subnetwork: pulumi_gcp.compute.Subnetwork | None
    #: The subnetwork that was created for `node_ipv4_cidr_block`.
    node_subnetwork = None

    def _mistakes(self, wrapped: type, arguments: Tree, installed: Callable[[str], bool]) -> list[Problem]:
        found = super()._mistakes(wrapped, arguments, installed)
        if arguments.get(NODE_RANGE) is not None and arguments.get("subnetwork") is not None:
            conflict = "cannot be combined with subnetwork: it creates one. Keep one of the two."
            found.append(Problem((NODE_RANGE,), conflict))
        return [*found, *CLUSTER.check({NODE_RANGE: arguments.get(NODE_RANGE)}, {})]

    def _forwarded(self) -> Tree:
        self._run.clusters.append(self)
        arguments = dict(self._arguments)
        if arguments.pop(NODE_RANGE, None) is not None:
            self.node_subnetwork = NodeSubnetwork(self._guard, self._arguments, self._recalled).register(self)
            arguments["subnetwork"] = self.node_subnetwork.id
        return arguments

    @cached_property
    def kubeconfig(self) -> pulumi.Output[str]:
        """A kubeconfig without a token: it runs gke-gcloud-auth-plugin.

        It stays known in the preview of an in-place update, so that Kubernetes resources are not replaced.
        """

        def build(_: object) -> Any:
            earlier = {} if self._run.engine.mocked or self._ledger.reborn else self._guard.past.stored or {}
            text = kubeconfig(self._live, earlier) if self._live or earlier else None
            if text is None or (self._ledger.reborn and self._run.engine.preview):
                return self.resource.id.apply(lambda _: pulumi.UNKNOWN if self._run.engine.preview else "")
            secret = any(path.partition(".")[0] in SOURCES for path in self._guard.memory.secrets)
            return self.resource.urn.apply(lambda _: pulumi.Output.secret(text) if secret else text)

        return self._done.apply(build)
