"""What each route can and cannot send, answered without a cloud call."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache
from typing import Any

from . import dataproc, instance
from .cluster import CLUSTER
from .convert import leaves, unmapped, within
from .pool import POOL
from .pool_updates import CONCERNS
from .shapes import Block

_MAPPED: dict[str, tuple[Block, tuple[str, ...]]] = {
    "dns-cache": (CLUSTER, ("addons_config.dns_cache_config",)),
    "autoprovisioning": (CLUSTER, ("cluster_autoscaling",)),
    "pool-update": (POOL, tuple(path for concern in CONCERNS for path in concern.paths)),
    "dataproc-update": (dataproc.DATAPROC, (*dataproc.MASKS, "cluster_config.lifecycle_config")),
    "scheduling": (instance.INSTANCE, ("scheduling",)),
    "accelerators": (instance.INSTANCE, ("guest_accelerators",)),
    "external-address": (instance.INSTANCE, ("network_interfaces.access_configs",)),
}
_LISTED = {
    "authorized-networks": ("master_authorized_networks_config",),
    "driver-group-size": (dataproc.GROUP_SIZE,),
    "boot-disk-performance": tuple(instance.PERFORMANCE),
    "boot-disk-policies": (instance.POLICIES,),
}
_BLOCKS = {"cluster_autoscaling": CLUSTER, "scheduling": instance.INSTANCE}


@cache
def carries(route: str, field: str) -> bool:
    """Whether `route` can change the dotted `field` in place; for a block, whatever changes inside it."""
    if route in _LISTED:
        return field in _LISTED[route]
    block, paths = _MAPPED.get(route, (POOL, ()))
    return any(within(field, path) for path in paths) and bool(leaves(block, field))


def unsendable(kind: str, values: Mapping[str, Any]) -> list[str]:
    """The dotted paths set in `values` that the v1 API or the mapping cannot express.

    For "pool", `values` are a pool's arguments. For "cluster_autoscaling" and "scheduling", which are sent
    whole, they are the resource's, and only that block is examined.
    """
    if kind in _BLOCKS:
        return unmapped(_BLOCKS[kind], {kind: values.get(kind)})
    if kind != "pool":
        raise ValueError(f"Unknown kind {kind!r}: expected 'pool', 'cluster_autoscaling' or 'scheduling'.")
    # Pools are addressed by name, and only pulumi-gcp makes one up from a prefix.
    nameless = ["name_prefix"] if values.get("name_prefix") and not values.get("name") else []
    return sorted(unmapped(POOL, values) + nameless)
