"""GkeCluster."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import pulumi
import pulumi_gcp

from ..providers import messages, paths
from ..providers.api.settings import Settings
from ..providers.approval import Approval
from ..providers.memory import Memory, Reading
from ..providers.plan import Change, Plan, Verdict
from ..providers.rules import Impossible
from ..providers.ruling import Ruling
from ..providers.table import Problem
from ..providers.tables import CLUSTER, NODE_POOL
from ..providers.tables.cluster import NODE_RANGE
from ..providers.values import Path, Tree, put, within
from .base import Steady
from .guard import Guard
from .kubeconfig import SOURCES, kubeconfig
from .signatures import GkeClusterSignature
from .subnetwork import NodeSubnetwork, stored_subnetwork
from .urns import Urn, component_token

_PROTECTED = Impossible(
    "",
    "the pool would be deleted, and the cluster is protected",
    hint="Revert the change, or approve it with allow_replace=['node_pools'].",
)
_OWN = Impossible(
    "",
    "this pool is a resource of its own, and would be deleted when that leaves the code",
    hint="First remove that resource from the code and, with `pulumi state delete`, from state.",
)


class ClusterGuard(Guard):
    mirrored = frozenset({"nodeConfig", "nodePools"})
    #: The declared node range, once it is known, and the range that the subnetwork had before this run.
    node_range: Any = None
    stored_range: str | None = None

    async def recall(self, urn: str) -> None:
        await super().recall(urn)
        self.stored_range = stored_subnetwork(self)[1].get("ipCidrRange")
        if self.stored_range and self.past.stored is not None:
            self.past.stored[NODE_RANGE] = self.stored_range

    @property
    def holdable(self) -> bool:
        # The subnetwork would leave the program, and be deleted.
        return not (self.stored_range and self.node_range is None)

    def obstacles(self, ruling: Ruling) -> list[str]:
        """The engine deletes the pools before the cluster, and before any of them is asked."""
        if not (ruling.replaces and self.past.stored):
            return []
        stored, found = self.past.stored, []
        renamed = self.declared.get("name") != stored.get("name")
        stale = {
            name
            for name, text in self.run.literal_pools
            if renamed and text.split("/")[-1] == stored.get("name")
        }
        for urn, record in self.snapshot.records().items():
            if record.get("type") != NODE_POOL.token:
                continue
            name, inside = Urn.parse(urn).name, record.get("id", "").startswith(f"{stored.get('id')}/")
            tied = self.past.urn in (record.get("propertyDependencies") or {}).get("cluster", ())
            if inside and name in stale:
                cause = "still names the old cluster. Update its `cluster`"
            elif inside and record.get("outputs", {}).get("deletionPolicy") == "PREVENT":
                cause = "cannot be deleted. First apply deletion_policy='DELETE' to it"
            elif tied and not inside and component_token(NODE_POOL) in Urn.parse(urn).types:
                cause = "is tied to it in state, but is not in it. First run `pulumi up` without this change"
            else:
                continue
            found.append(messages.pool_in_the_way(self.table, self.name, name, cause))
        return found

    def identity(self, outputs: Tree) -> Tree:
        """The cluster's name, location and project in this run."""
        return {"project": self.settings.get("project")} | (self.past.stored or {}) | self.declared | outputs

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
        plan = replace(plan, changes=tuple(self._removal(plan, change) for change in kept))
        earlier = memory.last.get("node_pools") or {}
        pools = declared.get("node_pools")
        for name in pools if isinstance(pools, dict) and not memory.adopting else ():
            if name not in earlier and self._is_a_resource(name, stored):
                plan = _refusing(plan, ("node_pools", name), memory)
        return plan

    def _removal(self, plan: Plan, change: Change) -> Change:
        """Spares a pool that leaves `node_pools` to become a resource, or leaves a protected cluster."""
        if change.verdict is not Verdict.ROUTED or getattr(change.rule, "route", "") != "pool-remove":
            return change
        name = str(change.path[1])
        imported = any(
            each.split("/")[-1] == name and plan.stored.get("name") in each.split("/")
            for each in self.run.imported_pools
        )
        if imported or self._is_a_resource(name, plan.stored):
            return replace(change, verdict=Verdict.HELD, why="the pool is now a resource of its own")
        if self.protected and not Approval(self.options.allowed).covers(plan, change):
            return replace(change, verdict=Verdict.IMPOSSIBLE, rule=_PROTECTED, why=_PROTECTED.why)
        return change

    def _is_a_resource(self, pool: str, stored: Tree) -> bool:
        found = (self.snapshot.outputs(urn) or {} for urn in self.snapshot.named(NODE_POOL.token, pool))
        return any(each.get("id") == f"{stored.get('id')}/nodePools/{pool}" for each in found)


def _refusing(plan: Plan, entry: Path, memory: Memory) -> Plan:
    """`plan` with a new entry of `node_pools` refused, because that pool is a resource of its own."""
    field = paths.spell(CLUSTER.root, entry, memory.secrets)
    secret = paths.is_secret("node_pools.name", memory.secrets)
    change = Change(field, Verdict.IMPOSSIBLE, None, {"name": entry[1]}, _OWN.why, entry, _OWN, secret=secret)
    others = tuple(each for each in plan.changes if not within(each.path, entry))
    pending = replace(plan.memory, last=put(plan.memory.last, entry, None))
    return replace(plan, changes=(*others, change), memory=pending)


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
        return self._kubeconfig(dns=False)

    @cached_property
    def dns_kubeconfig(self) -> pulumi.Output[str]:
        """The same for the control plane's DNS endpoint, which can be open while its address is private."""
        return self._kubeconfig(dns=True)

    def _kubeconfig(self, dns: bool) -> pulumi.Output[str]:
        def build(_: object) -> Any:
            earlier = {} if self._run.engine.mocked or self._ledger.reborn else self._guard.past.stored or {}
            text = kubeconfig(self._live, earlier, Settings(self._guard.settings), dns)
            if text is None or (self._ledger.reborn and self._run.engine.preview):
                return self.resource.id.apply(lambda _: pulumi.UNKNOWN if self._run.engine.preview else "")
            secret = any(path.partition(".")[0] in SOURCES for path in self._guard.memory.secrets)
            return self.resource.urn.apply(lambda _: pulumi.Output.secret(text) if secret else text)

        return self._done.apply(build)
