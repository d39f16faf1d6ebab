"""GkeNodePool."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import pulumi
import pulumi_gcp

from ..providers import shapes
from ..providers.approval import Approval
from ..providers.plan import Plan
from ..providers.ruling import Ruling
from ..providers.tables import CLUSTER, NODE_POOL
from ..providers.values import Tree
from .base import Steady
from .engine import Request, TransformRequest, TransformResponse, plain, plain_map
from .guard import Guard
from .provider_switch import PATH
from .resolving import resolved, shareable
from .signatures import GkeNodePoolSignature
from .urns import Urn, component_token

if TYPE_CHECKING:
    from .gke import GkeCluster


class PoolGuard(Guard):
    """A pool lives and dies with its cluster."""

    #: The components whose clusters this pool is declared in and was in, if the program has them.
    cluster: GkeCluster | None = None
    home: GkeCluster | None = None
    _cluster_urns: list[str]

    def prepare(self, request: Request) -> None:
        """Keeps one property dependency, or the pool would die with its cluster and stay in state."""
        urns = [urn for urn in request.propertyDependencies["cluster"].urns if f"{CLUSTER.token}::" in urn]
        plain_ones = [urn for urn in urns if component_token(CLUSTER) not in Urn.parse(urn).types[-2:]]
        declared = shapes.read(NODE_POOL.root, plain_map(request.object)) if plain_ones else {}
        wanted = (
            _identity(declared, self.past.stored or {}) if plain_ones and not self.run.engine.mocked else {}
        )
        outputs = (shapes.read(CLUSTER.root, self.run.engine.outputs_of(urn)) for urn in plain_ones)
        found = (
            [urn for urn, each in zip(plain_ones, outputs, strict=True) if _may_be(each, wanted)]
            if wanted
            else plain_ones
        )
        self._cluster_urns = [self.cluster._guard.resource_urn] if self.cluster else sorted(found)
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

    def approval(self) -> Approval:
        """Older engines replace a cluster for its new provider, so that approval covers its pools on all."""
        approval, home = super().approval(), self.home and self.home._guard
        moved = (
            home and home.provider == self.provider and any(each.path == PATH for each in home.ruling.passed)
        )
        if not moved or approval.allowed is True:
            return approval
        return replace(approval, allowed=(*(approval.allowed or ()), PATH))

    def rule_on(self, plan: Plan) -> Ruling:
        ruling = super().rule_on(plan)
        if plan is not self.plan:
            return ruling
        if any(each and each._guard.ruling.refusals for each in (self.cluster, self.home)):
            reason = f"{self.subject} is left as it is, because a change to its cluster was refused."
            return ruling if ruling.refusals or plan.empty else Ruling([reason])
        if self.home and self._goes_with_cluster():
            wanted, new = self.declared.get("cluster"), self.home._guard.declared.get("name")
            old = plan.stored.get("id", "").partition("/nodePools/")[0].rpartition("/")[2]
            if self.cluster is None and isinstance(new, str) and str(wanted).rpartition("/")[2] == old != new:
                return Ruling(
                    [f"{self.subject} goes with its cluster, but names the old one. Update `cluster`."]
                )
            text = f"{self.subject} will be recreated, because its cluster is."
            return Ruling(notices=[("warning", text)], replaces=True)
        return ruling

    @property
    def was_in(self) -> str:
        """The ID of the cluster that state has the pool in."""
        return str((self.past.stored or {}).get("id", "")).partition("/nodePools/")[0]

    def _goes_with_cluster(self) -> bool:
        """Wherever the code puts the pool now, the old one is deleted with the old cluster."""
        if self.home is None:
            return False
        cluster = self.home._guard
        if self.home._ledger.reborn:
            return self.was_in == (cluster.past.stored or {}).get("id")
        # The cluster was replaced under another name, in a run that ended before it got to this pool.
        return self.was_in == cluster.memory.predecessor != self.home._ledger.stored.get("id")

    def unrecreated(self) -> str:
        if not self._goes_with_cluster():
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
        if isinstance(self._arguments["cluster"], str):
            self._run.literal_pools.append((self._guard.name, self._arguments["cluster"]))
        return self._arguments

    async def _gate(self) -> list[pulumi.Resource]:
        await self._recalled
        if self._run.engine.mocked:
            return []
        guard = self._guard
        guard.cluster = await self._cluster()
        guard.home = await self._home()
        return [guard.cluster.resource] if guard.cluster else []

    async def _cluster(self) -> GkeCluster | None:
        """The cluster that the pool is declared in, once that has been decided on."""
        reference, guard = self._arguments["cluster"], self._guard
        given = {name: self._arguments.get(name) for name in ("cluster", "location", "project")}
        known = {"project": await self._project()} | (guard.past.stored or {})
        wanted = _identity(shapes.read(NODE_POOL.root, await resolved(given)), known)
        sources = await reference.resources() if isinstance(reference, pulumi.Output) else set()
        found = [each for each in self._run.clusters if each.resource in sources]
        for cluster in found:
            await cluster._done.future()
        found = [each for each in found if _may_be(each._guard.identity(each._ledger.stored), wanted)]
        # With its name unknown, the cluster is the only source, or else the one that the pool is in.
        if found := (found if len(found) == 1 else [each for each in found if _was(each, guard.was_in)]):
            return found[0]
        for cluster in list(self._run.clusters) if "name" in wanted else ():
            await cluster._recalled
            # Only what is at hand is compared: another cluster's arguments could be waiting for this pool.
            literal = {name: value for name, value in cluster._arguments.items() if isinstance(value, str)}
            project = None if cluster._arguments.get("project") else await cluster._project()
            at_hand = {"project": project} | (cluster._guard.past.stored or {}) | literal
            if self._follows(cluster) or ("name" in at_hand and _may_be(at_hand, wanted)):
                await cluster._done.future()
                identity = cluster._guard.identity(cluster._ledger.stored)
                if identity.get("name") == wanted["name"] and _may_be(identity, wanted):
                    return cluster
        return None

    async def _home(self) -> GkeCluster | None:
        """The cluster that the pool was in, once that has been decided on."""
        guard = self._guard
        if guard.cluster and guard.was_in == guard.cluster._guard.memory.predecessor:
            return guard.cluster
        for cluster in filter(None, (guard.cluster, *self._run.clusters)) if guard.was_in else ():
            await cluster._recalled
            if _was(cluster, guard.was_in):
                await cluster._done.future()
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


def _was(cluster: GkeCluster, cluster_id: str) -> bool:
    return (cluster._guard.past.stored or {}).get("id") == cluster_id


def _may_be(cluster: Tree, wanted: Tree) -> bool:
    """Whether nothing that is known of a cluster tells it from the one that is wanted."""
    return all(
        not isinstance(cluster.get(key), str) or cluster[key] == value for key, value in wanted.items()
    )


def _identity(declared: Tree, stored: Tree) -> dict[str, Any]:
    """The name, location and project of the cluster that a pool is declared in, as far as they are known."""
    identity = {key: declared.get(key) or stored.get(key) for key in ("location", "project")}
    parts = str(declared["cluster"]).split("/") if isinstance(declared["cluster"], str) else []
    if "projects" in parts[:-5]:
        identity = {"project": parts[-5], "location": parts[-3]}
    identity["name"] = parts[-1] if parts else None
    return {key: value for key, value in identity.items() if isinstance(value, str)}
