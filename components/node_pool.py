"""GkeNodePool."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import pulumi
import pulumi_gcp

from ..providers import shapes
from ..providers.plan import Plan
from ..providers.ruling import Ruling
from ..providers.tables import CLUSTER, NODE_POOL
from ..providers.values import Tree
from .base import Steady
from .engine import Request, TransformRequest, TransformResponse, plain
from .guard import Guard
from .resolving import resolved, shareable
from .signatures import GkeNodePoolSignature

if TYPE_CHECKING:
    from .gke import GkeCluster


class PoolGuard(Guard):
    """A pool lives and dies with its cluster."""

    #: The component whose cluster this pool is in, if the program has it.
    cluster: GkeCluster | None = None
    _cluster_urns: list[str]

    def prepare(self, request: Request) -> None:
        """Keeps one property dependency, or the pool would die with its cluster and stay in state."""
        clusters = [
            urn for urn in request.propertyDependencies["cluster"].urns if f"{CLUSTER.token}::" in urn
        ]
        ours = [self.cluster._guard.resource_urn] if self.cluster else []
        self._cluster_urns = sorted({*clusters, *ours})
        super().prepare(request)

    def decide(self, request: TransformRequest) -> TransformResponse:
        response = super().decide(request)
        if self._cluster_urns and "cluster" in response.properties:
            # Attached last, because a transform that returns a result drops it.
            value, secret = shapes.unwrapped(plain(response.properties.fields["cluster"]))
            known = {"value": value} if isinstance(value, str) else {}
            marks = {
                shapes.SIGNATURE: shapes.OUTPUT_VALUE,
                "secret": secret,
                "dependencies": self._cluster_urns,
            }
            response.properties["cluster"] = marks | known
        return response

    def rule_on(self, plan: Plan) -> Ruling:
        ruling = super().rule_on(plan)
        if self.cluster is None or plan is not self.plan:
            return ruling
        if self.cluster._guard.ruling.refusals:
            reason = f"{self.subject} is left as it is, because a change to its cluster was refused."
            return ruling if ruling.refusals or plan.empty else Ruling([reason])
        if self._goes_with_cluster(plan.stored):
            wanted, new = self.declared.get("cluster"), self.cluster._guard.declared.get("name")
            if isinstance(wanted, str) and isinstance(new, str) and wanted.rpartition("/")[2] != new:
                return Ruling(
                    [f"{self.subject} goes with its cluster, but names the old one. Update `cluster`."]
                )
            text = f"{self.subject} will be recreated, because its cluster is."
            return Ruling(notices=[("warning", text)], replaces=True)
        return ruling

    def _goes_with_cluster(self, stored: Tree) -> bool:
        assert self.cluster
        cluster = self.cluster._guard
        was_in = stored.get("id", "").partition("/nodePools/")[0]
        if self.cluster._ledger.reborn:
            return was_in == (cluster.past.stored or {}).get("id")
        # The cluster was replaced under another name, in a run that ended before it got to this pool.
        return was_in == cluster.memory.predecessor != self.cluster._ledger.stored.get("id")

    def unrecreated(self) -> str:
        assert self.plan
        if not (self.cluster and self._goes_with_cluster(self.plan.stored)):
            return super().unrecreated()
        return (
            f"{self.subject} goes with its cluster, but this run does not recreate it: the pool is not "
            "targeted, or the state does not record yet that it belongs to that cluster.\n"
            "If the cluster has been replaced, run `pulumi refresh`, then `pulumi up`. If not, apply the "
            "code without the cluster's change first."
        )


class GkeNodePool(GkeNodePoolSignature, Steady):
    """`pulumi_gcp.container.NodePool` behind the custom diff. It takes its arguments and `allow_replace`.

    An approved replacement of its `GkeCluster` covers it, whether `cluster` is an Output or a name.
    """

    _table = NODE_POOL
    _guard_class = PoolGuard
    _wrapped = staticmethod(lambda: pulumi_gcp.container.NodePool)
    _guard: PoolGuard

    def _forwarded(self) -> Tree:
        if self._options.given.import_:
            self._run.imported_pools.append(self._options.given.import_)
        self._arguments = {name: shareable(value) for name, value in self._arguments.items()}
        return self._arguments

    async def _gate(self) -> list[pulumi.Resource]:
        await self._recalled
        if self._run.engine.mocked:
            return []
        self._guard.cluster = cluster = await self._cluster()
        if cluster is None:
            return []
        await cluster._done.future()
        return [cluster.resource]

    async def _cluster(self) -> GkeCluster | None:
        reference = self._arguments["cluster"]
        sources = await reference.resources() if isinstance(reference, pulumi.Output) else set()
        if len(found := [each for each in self._run.clusters if each.resource in sources]) == 1:
            return found[0]
        given = {name: self._arguments.get(name) for name in ("cluster", "location", "project")}
        wanted = _identity(shapes.read(NODE_POOL.root, await resolved(given)), self._guard.past.stored or {})
        for cluster in list(self._run.clusters):
            await cluster._recalled
            # Only what is at hand is compared: another cluster's arguments could be waiting for this pool.
            literal = {name: value for name, value in cluster._arguments.items() if isinstance(value, str)}
            stored = cluster._guard.past.stored or {}
            if _is(stored | literal, wanted) or _is(stored, wanted):
                return cluster
            if self._follows(cluster):
                await cluster._done.future()
                if _is(literal | cluster._ledger.stored, wanted):
                    return cluster
        return None

    def _follows(self, cluster: GkeCluster) -> bool:
        """Whether `cluster` is certain not to be waiting for this pool."""
        given = self._options.given
        before = [
            given.parent,
            *(given.depends_on if isinstance(given.depends_on, list) else [given.depends_on]),
        ]
        shares_name = cluster._arguments.get("name") is self._arguments["cluster"]
        return shares_name or any(each is cluster or each is cluster.resource for each in before)


def _is(cluster: Tree, wanted: Tree) -> bool:
    named = "name" in cluster and "name" in wanted
    return named and all(cluster.get(key, value) == value for key, value in wanted.items())


def _identity(declared: Tree, stored: Tree) -> dict[str, Any]:
    """The name, location and project of the cluster that a pool is declared in, as far as they are known."""
    identity = {key: declared.get(key) or stored.get(key) for key in ("location", "project")}
    parts = str(declared["cluster"]).split("/") if isinstance(declared["cluster"], str) else []
    if "projects" in parts[:-5]:
        identity = {"project": parts[-5], "location": parts[-3]}
    identity["name"] = parts[-1] if parts else None
    return {key: value for key, value in identity.items() if isinstance(value, str)}
