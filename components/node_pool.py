"""GkeNodePool."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from typing import Any

import pulumi

from ..providers.decision.model import PROVIDER, Facts, Fate, Key, PlannedFate
from ..providers.fields import wire
from ..providers.fields.catalog import Field
from ..providers.fields.values import Tree
from ..providers.kinds import CLUSTER, NODE_POOL
from ..providers.urns import Urn
from .base import Steady
from .engine.outputs import may_be_secret, resolved, shareable
from .engine.registration import Goal
from .gke import GkeCluster
from .guard import Guard
from .signatures import GkeNodePoolSignature

_WHERE = ("cluster", "location", "project")


class PoolGuard(Guard):
    """A pool lives and dies with its cluster."""

    #: The components whose clusters this pool is declared in and was in, if the program has them.
    cluster: GkeCluster | None = None
    home: GkeCluster | None = None

    @property
    def was_in(self) -> str:
        """The ID of the cluster that state has the pool in."""
        return NODE_POOL.owner((self.past.stored or {}).get("id", ""))

    @property
    def has_leftovers(self) -> bool:
        """A rollover that was cut short leaves a temporary pool."""
        return self.rollover and not self.options.given.retain_on_delete

    def goes_with(self, goal: Goal) -> bool:
        return Urn.parse(goal.deleted_with).types[-1] == CLUSTER.token

    async def decide(self, goal: Goal) -> None:
        await super().decide(goal)
        # Without this one property dependency, the pool would die with its cluster and stay in state.
        urns = [self.cluster._guard.past.resource_urn] if self.cluster else await self._plain_clusters(goal)
        if urns and "cluster" in goal.inputs:
            goal.depend("cluster", urns)

    async def _plain_clusters(self, goal: Goal) -> list[str]:
        wanted = _identity(self.complete(wire.read(NODE_POOL.root, goal.inputs)), self.past.stored or {})
        wrapped = {
            each._guard.past.resource_urn for each in self.run.clusters if hasattr(each._guard, "past")
        }
        sources = sorted(set(goal.sources.get("cluster", ())) - wrapped)
        plain = (urn for urn in sources if Urn.parse(urn).types[-1] == CLUSTER.token)
        engine = self.run.engine
        outputs = {urn: await engine.aside(engine.outputs_of, urn) for urn in plain}
        return [urn for urn, each in outputs.items() if _may_be(wire.read(CLUSTER.root, each), wanted)]

    def facts(self, declared: Tree, secrets: Collection[str]) -> Facts:
        facts, home = super().facts(declared, secrets), self.home and self.home._guard
        if (planned := self._planned_for_cluster()) != PlannedFate():
            key = Key(home.past.resource_urn if home else "", self.was_in)
            facts = replace(facts, stack=replace(facts.stack, planned={key: planned}))
        if (host := self.cluster and self.cluster._guard.decision) and not (host.replaces or host.left_out):
            facts = replace(facts, owner_version=CLUSTER.version(host.plan.changes, host.plan.state))
        # Older engines replace a cluster for its new provider, so that approval covers its pools on all.
        moves = home and home.decision and home.decision.facts.provider and home.provider == self.provider
        if not moves or facts.approval.allowed is True:
            return facts
        return replace(
            facts, approval=replace(facts.approval, allowed=(*(facts.approval.allowed or ()), PROVIDER))
        )

    def _planned_for_cluster(self) -> PlannedFate:
        decisions = (each._guard.decision for each in (self.cluster, self.home) if each)
        if any(each and each.refusals for each in decisions):
            return PlannedFate(Fate.REFUSED)
        # Wherever the code puts the pool now, the old one is deleted with the old cluster. That may also
        # have been replaced under another name, in a run that ended before it got to this pool.
        if not (self.home and (self.home._ledger.recreated or not _was(self.home, self.was_in))):
            return PlannedFate()
        return PlannedFate(
            Fate.REPLACED, "" if self.cluster else str(self.home._guard.identity({}).get("name"))
        )


class GkeNodePool(GkeNodePoolSignature, Steady):
    """`pulumi_gcp.container.NodePool` behind the custom diff.

    It takes the same arguments, `allow_replace` and `rollover`.
    An approved replacement of its `GkeCluster` covers it, whether `cluster` is an Output or a name.
    """

    _table = NODE_POOL
    _guard_class = PoolGuard
    _guard: PoolGuard

    def _forwarded(self) -> Tree:
        if self._options.given.import_:
            self._run.imported_pools.append(self._options.given.import_)
        if self._guard.rollover:
            self._run.rolling_pools.append(self._guard.name)
        self._arguments = {name: shareable(value) for name, value in self._arguments.items()}
        if isinstance(self._arguments["cluster"], str):
            self._run.literal_pools.append((self._guard.name, self._arguments["cluster"]))
        own = {name: value for name, value in self._arguments.items() if name not in _WHERE}
        for field, output in _outputs(NODE_POOL.root, own):
            # What comes from another resource is known too late. It counts where free text can stand.
            free = field.shape in ("map", "block", "blocks")
            self._run.secret_pools.append((self._arguments["cluster"], may_be_secret(output, free)))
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
        """Returns the cluster that the pool is declared in, once that has been decided on."""
        given = {name: self._arguments.get(name) for name in ("cluster", "location", "project")}
        known = {"project": await self._project()} | (self._guard.past.stored or {})
        wanted = _identity(wire.read(NODE_POOL.root, await resolved(given)), known)
        return await self._cluster_by_output(wanted) or await self._cluster_by_name(wanted)

    async def _cluster_by_output(self, wanted: Tree) -> GkeCluster | None:
        """Returns the cluster whose output the `cluster` argument comes from."""
        reference = self._arguments["cluster"]
        sources = await reference.resources() if isinstance(reference, pulumi.Output) else set()
        found = [each for each in self._run.clusters if each.resource in sources]
        for cluster in found:
            await cluster._done.future()
        found = [each for each in found if _may_be(each._guard.identity(each._ledger.stored), wanted)]
        # With its name unknown, the cluster is the only source, or else the one that the pool is in.
        found = found if len(found) == 1 else [each for each in found if _was(each, self._guard.was_in)]
        return found[0] if found else None

    async def _cluster_by_name(self, wanted: Tree) -> GkeCluster | None:
        """Returns the program's cluster that has the name, location and project in `wanted`."""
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
        """Returns the cluster that the pool was in, once that has been decided on."""
        guard = self._guard
        decision = guard.cluster and guard.cluster._guard.decision
        if decision and guard.was_in and guard.was_in == decision.facts.memory.predecessor:
            return guard.cluster
        for cluster in filter(None, (guard.cluster, *self._run.clusters)) if guard.was_in else ():
            await cluster._recalled
            if _was(cluster, guard.was_in):
                await cluster._done.future()
                return cluster
        return None

    def _follows(self, cluster: GkeCluster) -> bool:
        """Returns True if `cluster` is certain not to be waiting for this pool."""
        given = self._options.given
        before = [
            given.parent,
            *(given.depends_on if isinstance(given.depends_on, list) else [given.depends_on]),
        ]
        shares_name = cluster._arguments.get("name") is self._arguments["cluster"]
        return shares_name or any(each is cluster or each is cluster.resource for each in before)


def _outputs(field: Field, value: Any) -> Iterator[tuple[Field, pulumi.Output[Any]]]:
    if isinstance(value, pulumi.Output):
        yield field, value
    elif isinstance(value, (list, tuple)):
        for item in value:
            yield from _outputs(field, item)
    elif isinstance(value, Mapping) or (field.children and hasattr(value, "__dict__")):
        for key, item in (value if isinstance(value, Mapping) else vars(value)).items():
            yield from _outputs(field.by_wire.get(key) or field.children.get(key, field), item)


def _was(cluster: GkeCluster, cluster_id: str) -> bool:
    return (cluster._guard.past.stored or {}).get("id") == cluster_id


def _may_be(cluster: Tree, wanted: Tree) -> bool:
    """Returns True if nothing that is known of a cluster tells it from the one that is wanted."""
    return all(
        not isinstance(cluster.get(key), str) or cluster[key] == value for key, value in wanted.items()
    )


def _identity(declared: Tree, stored: Tree) -> dict[str, Any]:
    """Returns what is known of the name, location and project of a pool's declared cluster."""
    identity = {key: declared.get(key) or stored.get(key) for key in ("location", "project")}
    parts = str(declared["cluster"]).split("/") if isinstance(declared["cluster"], str) else []
    if "projects" in parts[:-5]:
        identity = {"project": parts[-5], "location": parts[-3]}
    identity["name"] = parts[-1] if parts else None
    return {key: value for key, value in identity.items() if isinstance(value, str)}
