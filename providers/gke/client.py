"""Reads and operations of one GKE cluster, or of one pool in it."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from functools import cached_property
from typing import Any

from google.cloud import container_v1

from ..cloud import protos
from ..cloud.caller import Caller, Write
from ..cloud.client import Client, error_text
from ..cloud.errors import Denied, NotFound
from ..cloud.labels import relabelled
from ..cloud.mapping import Json
from ..fields.route import Step
from ..fields.values import Path, dig
from .pools import inheritance
from .pools.checks import Versions, is_offered
from .pools.move import Observed
from .rest_cluster import DEFAULT_POOL, cluster_values
from .rest_pool import pool_values

_BUSY = ("PROVISIONING", "RECONCILING", "STOPPING")
_REQUESTS = {
    "update_cluster": container_v1.UpdateClusterRequest,
    "update_node_pool": container_v1.UpdateNodePoolRequest,
    "set_node_pool_management": container_v1.SetNodePoolManagementRequest,
    "set_node_pool_size": container_v1.SetNodePoolSizeRequest,
    "create_node_pool": container_v1.CreateNodePoolRequest,
    "delete_node_pool": container_v1.DeleteNodePoolRequest,
    "set_network_policy": container_v1.SetNetworkPolicyRequest,
    "set_labels": container_v1.SetLabelsRequest,
}


class Gke(Client):
    ID = "projects/*/locations/*/clusters/*(/nodePools/*)?"
    UNSEEN = ("node_count", "remove_default_node_pool")

    def __init__(self, caller: Caller, resource_id: str) -> None:
        self.path, _, self.own_pool = resource_id.partition("/nodePools/")
        self._location, self.name = self.path.split("/clusters/")
        cluster = f"GKE cluster {self.name}"
        super().__init__(caller, f"node pool {self.own_pool} of {cluster}" if self.own_pool else cluster)

    def observe(self, about: Collection[Path] | None = None) -> Json:
        if self.own_pool and self.creating:
            pool = self.pool(self.own_pool)
            return pool_values(self._sized(pool)) if pool else {}
        live = self.target()
        if self.own_pool:
            return pool_values(self._sized(live))
        names = {path[1] if path[0] == "node_pools" else DEFAULT_POOL for path in about or ()}
        wanted = (pool for pool in live.get("nodePools", []) if about is None or pool["name"] in names)
        values = cluster_values({**live, "nodePools": [self._sized(pool) for pool in wanted]})
        # These include the labels that pulumi-gcp leaves out of its output, so they are read one by one.
        return values | {"resource_labels": live.get("resourceLabels", {})}

    def _sized(self, pool: Json) -> Json:
        """Returns `pool` with its size, unless it is autoscaled.

        The autoscaler owns the size of its pools, so those are not worth a call per zone.
        """
        return pool if dig(pool, "autoscaling.enabled") else self.with_size(pool)

    def cluster(self) -> Json:
        return self.fetch(lambda: self._get("get_cluster", self.path))

    def pools(self) -> dict[str, Json]:
        return {pool["name"]: pool for pool in self.cluster().get("nodePools", [])}

    def pool(self, name: str) -> Json | None:
        """Returns a pool of the cluster, or None if the cluster has no such pool."""
        return self.pools().get(name)

    def target(self) -> Json:
        if not self.own_pool:
            return self.cluster()
        return self.fetch(lambda: self._get("get_node_pool", self.part_path(self.own_pool)))

    def pool_label(self, name: str) -> str:
        return f"node pool {name} of GKE cluster {self.name}"

    def part_path(self, name: str) -> str:
        return f"{self.path}/nodePools/{name}"

    def with_size(self, pool: Json) -> Json:
        """Returns `pool` with its nodes per zone as pulumi-gcp counts them, if they can be read."""
        sizes = self.sizes(pool)
        return {**pool, "nodeCount": sum(sizes) // len(sizes)} if sizes else pool

    def sizes(self, pool: Json) -> list[int] | None:
        """Returns the nodes in each zone, which only the pool's instance groups know."""
        settings = self.caller.settings
        # A stand-in for GKE lists groups that Google's own Compute Engine must not be asked about.
        if settings.is_redirected("container") and not settings.is_redirected("compute"):
            return None
        try:
            return [int(self._group(url).get("targetSize", 0)) for url in pool.get("instanceGroupUrls", [])]
        except (Denied, NotFound):
            return None

    def is_stable(self, pool: Json) -> bool:
        return all(dig(self._group(url), "status.isStable") for url in pool.get("instanceGroupUrls", []))

    def inherited(self, pool: Json) -> Observed:
        """Returns what a successor would take over from `pool`."""
        version, (usual, offered) = pool.get("version", ""), self.versions
        found = inheritance.inherited(pool, self.sizes(pool))
        return {**found, "withdrawn": not is_offered(version, offered), "usual": version == usual}

    @cached_property
    def versions(self) -> Versions:
        cluster = self.cluster()
        usual = cluster.get("currentMasterVersion", "")
        try:
            config = self.caller.read(
                "read the versions that GKE offers", lambda: self._get("get_server_config", self._location)
            )
        except (Denied, NotFound):
            return Versions(usual, None)
        channel = dig(cluster, "releaseChannel.channel")
        own = {each.get("channel"): each.get("validVersions", ()) for each in config.get("channels", ())}
        listed = (*config.get("validNodeVersions", ()), *own.get(channel, ()))
        return Versions(usual, listed or None)

    def is_done(self, step: Step) -> bool:
        if step.fields == ("resource_labels",):
            # An empty label and an absent one compare as equal.
            return relabelled(self.cluster().get("resourceLabels"), step) is None
        if not (step.route.creates or step.route.deletes):
            return not step.outgoing
        if step.route.creates and step.route.deletes and not step.replaces:
            # No value shows whether what is left of a move has been done.
            return False
        pools = self.pools()
        runs = dig(pools.get(str(step.part)), "status") == "RUNNING" or not step.route.creates
        return runs and not inheritance.temporary_of(pools, str(step.part))

    def request(self, method: str, body: Mapping[str, Any], before: Any = None) -> Write:
        message = protos.parse(_REQUESTS[method], body)
        # GKE has no request IDs.
        return Write(lambda _: getattr(self._client, method)(message, **self.caller.options()), body, before)

    def is_at_rest(self) -> bool:
        cluster = self.cluster()
        # A sibling pool's own operation is no concern of this pool; a write that it blocks is retried.
        pools = [self.target()] if self.own_pool and not self.creating else cluster.get("nodePools", [])
        return not any(item.get("status") in _BUSY for item in (cluster, *pools))

    def poll(self, operation: Any) -> tuple[bool, str]:
        state = self._get("get_operation", f"{self._location}/operations/{operation.name}")
        return state.get("status") == "DONE", error_text(state.get("error")) or state.get("statusMessage", "")

    def _group(self, url: str) -> Json:
        path = "compute/v1/" + url[url.index("projects/") :]
        return self.caller.read(
            f"read the size of {self.label}", lambda: self.caller.plain("compute", "GET", path)
        )

    def _get(self, method: str, name: str) -> Json:
        return protos.dump(getattr(self._client, method)({"name": name}, **self.caller.options()))

    @cached_property
    def _client(self) -> Any:
        return self.caller.client("container", container_v1.ClusterManagerClient)


CLIENT = Gke
