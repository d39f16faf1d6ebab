"""The routes of GKE clusters and pools."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from ..jobs import Job, RouteError
from ..rest import unsendable
from ..rest.cluster import AUTHORIZED_NETWORKS, CLUSTER, autoscaling, cluster_values
from ..rest.convert import dig, essence, nest, overlaps, to_rest
from ..rest.pool import new_pool, pool_values
from ..rest.pool_updates import Concern, concerns
from ..rest.shapes import Json
from . import messages
from .caller import Write
from .errors import Gone
from .gke import Gke
from .resource import Arrived, never

_DNS_CACHE = "addonsConfig.dnsCacheConfig.enabled"
_ADDRESSES = ("endpoint", "publicEndpoint", "privateEndpoint")


class GkeRoutes(Gke):
    def observe(self, pools: Collection[str] | None) -> Json:
        live = self.target()
        if self.own_pool:
            return pool_values(self._sized(live))
        wanted = (pool for pool in live.get("nodePools", []) if pools is None or pool["name"] in pools)
        return cluster_values({**live, "nodePools": [self._sized(pool) for pool in wanted]})

    def check(self, job: Job) -> None:
        if job.route == "dns-cache":
            self._dns_cache(job)
        elif job.route == "autoprovisioning":
            self._autoprovisioning(job)
        elif job.route == "pool-update":
            self._check_update(job)
        elif job.route in ("pool-add", "pool-rebuild"):
            self._creation(job)

    def run(self, job: Job, arrived: Arrived) -> None:
        if job.route == "dns-cache":
            self.change(f"switch the DNS cache of {self.label}", partial(self._dns_cache, job), arrived)
        elif job.route == "autoprovisioning":
            self.change(
                f"update cluster_autoscaling of {self.label}", partial(self._autoprovisioning, job), arrived
            )
        elif job.route == "authorized-networks":
            self.change(
                f"turn off the authorized networks of {self.label}", self._open_control_plane, arrived
            )
        elif job.route == "pool-update":
            self._check_update(job)
            for concern in concerns(job.fields):
                action = f"update {concern.name} of {self._pool_label(job)}"
                self.change(action, partial(self._update, job, concern), arrived)
        elif self.own_pool:
            # The pool is absent part of the way, so it is the cluster that has to be watched.
            GkeRoutes(self.caller, self.path).run(replace(job, pool=self.own_pool), arrived)
        elif job.route == "pool-remove":
            self._remove(job)
        elif job.route == "pool-add":
            self._add(job, self._creation(job))
        else:
            self._rebuild(job)

    def _dns_cache(self, job: Job) -> Write | None:
        cluster = self.cluster()
        wanted = bool(dig(to_rest(CLUSTER, job.values), _DNS_CACHE))
        if dig(cluster, "autopilot.enabled"):
            raise RouteError(
                f"The {self.label} is an Autopilot cluster, where the DNS cache is always on.\n"
                "Remove addons_config.dns_cache_config."
            )
        version = cluster.get("currentMasterVersion", "")
        if (found := re.match(r"(\d+)\.(\d+)", version)) and (int(found[1]), int(found[2])) < (1, 15):
            raise RouteError(
                f"The DNS cache needs GKE 1.15 or later, and {self.label} runs {version}.\nUpgrade it first."
            )
        if bool(dig(cluster, _DNS_CACHE)) == wanted:
            return None
        update = nest("desiredAddonsConfig.dnsCacheConfig.enabled", wanted)
        return self.request("update_cluster", {"name": self.path, "update": update})

    def _open_control_plane(self) -> Write | None:
        cluster = self.cluster()
        if not dig(cluster, f"{AUTHORIZED_NETWORKS}.enabled"):
            return None
        # The endpoints' other settings are sent as they are, as pulumi-gcp sends them, less the addresses.
        endpoints = {
            name: {key: value for key, value in settings.items() if key not in _ADDRESSES}
            for name, settings in cluster["controlPlaneEndpointsConfig"].items()
        }
        endpoints["ipEndpointsConfig"]["authorizedNetworksConfig"] = {"enabled": False}
        update = {"desiredControlPlaneEndpointsConfig": endpoints, "etag": cluster.get("etag", "")}
        return self.request("update_cluster", {"name": self.path, "update": update})

    def _autoprovisioning(self, job: Job) -> Write | None:
        messages.refuse_unsendable(unsendable("cluster_autoscaling", job.values))
        # A declared sibling unknown to the client is missing from what it reads, and would be erased.
        self._set_autoscaling(to_rest(CLUSTER, job.values).get("autoscaling", {}), {})
        cluster = self.cluster()
        wanted = autoscaling(cluster, job.values, job.fields)
        return (
            None
            if essence(wanted) == essence(cluster.get("autoscaling"))
            else self._set_autoscaling(wanted, cluster)
        )

    def _set_autoscaling(self, wanted: Json, cluster: Mapping[str, Any]) -> Write:
        update = {"desiredClusterAutoscaling": wanted, "etag": cluster.get("etag", "")}
        return self.request(
            "update_cluster", {"name": self.path, "update": update}, cluster.get("autoscaling")
        )

    def _check_update(self, job: Job) -> None:
        """Build every call before the first is sent, so that an impossible one leaves nothing half done."""
        touched = concerns(job.fields)
        paths = [path for concern in touched for path in concern.paths]
        messages.refuse_unsendable([path for path in unsendable("pool", job.values) if overlaps(path, paths)])
        pool = self._live_pool(job)
        for concern in touched:
            self._request(job, concern, pool, job.fields)
            # A declared sibling unknown to the client is missing from what it reads, and would be erased.
            if concern.whole:
                self._request(job, concern, pool, concern.paths)

    def _update(self, job: Job, concern: Concern) -> Write | None:
        pool = self._live_pool(job)
        return self._request(
            job, concern, self.with_size(pool) if "node_count" in concern.paths else pool, job.fields
        )

    def _request(self, job: Job, concern: Concern, pool: Json, fields: tuple[str, ...]) -> Write | None:
        body = concern.body(pool, job.values, fields)
        if body is None:
            return None
        if concern.method == "update_cluster":
            body = {"name": self.path, "update": {**body, "desiredNodePoolId": pool["name"]}}
        else:
            body = {**body, "name": self.pool_path(pool["name"])}
        if concern.method == "update_node_pool":
            body["etag"] = pool.get("etag", "")
        values = pool_values(pool)
        return self.request(concern.method, body, [dig(values, path) for path in concern.paths])

    def _creation(self, job: Job) -> Write:
        name = self._pool_name(job)
        messages.refuse_unsendable(unsendable("pool", {**job.values, "name": name}))
        return self.request("create_node_pool", {"parent": self.path, "nodePool": new_pool(name, job.values)})

    def _add(self, job: Job, creation: Write) -> None:
        name, label = self._pool_name(job), self._pool_label(job)
        self.change(f"create {label}", lambda: None if self.pool(name) else creation, never)
        # With the reply lost, the pool's status is all that is left of a failed operation.
        pool = self.pool(name) or {}
        if pool.get("status") == "ERROR":
            raise RouteError(
                f"GKE could not create {label}: {pool.get('statusMessage', 'it is in state ERROR')}\n"
                "Remove the cause, delete that pool, then run `pulumi up` again."
            )

    def _rebuild(self, job: Job) -> None:
        creation = self._creation(job)
        self._remove(job)
        try:
            self._add(job, creation)
        except Gone:
            raise
        except RouteError as error:
            raise RouteError(f"The old pool is already deleted. {error}") from None

    def _remove(self, job: Job) -> None:
        name = self._pool_name(job)
        deletion = self.request("delete_node_pool", {"name": self.pool_path(name)})
        self.change(f"delete {self._pool_label(job)}", lambda: deletion if self.pool(name) else None, never)

    def _live_pool(self, job: Job) -> Json:
        if self.own_pool:
            return self.target()
        if pool := self.pool(self._pool_name(job)):
            return pool
        raise RouteError(
            f"The {self._pool_label(job)} no longer exists.\nRun `pulumi refresh`, then `pulumi up`."
        )

    def _sized(self, pool: Json) -> Json:
        """The autoscaler owns the size of its pools, so those are not worth a call per zone."""
        return pool if dig(pool, "autoscaling.enabled") else self.with_size(pool)

    def _pool_name(self, job: Job) -> str:
        if not (name := self.own_pool or job.pool):
            raise RouteError(f"The route {job.route} on {self.label} names no pool.")
        return name

    def _pool_label(self, job: Job) -> str:
        return f"node pool {self._pool_name(job)} of GKE cluster {self.name}"
