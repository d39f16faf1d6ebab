"""What a new pool takes over from the one that it replaces, and how a temporary pool is told from others."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Mapping
from typing import Any

from ..cloud.mapping import Json
from ..fields.values import Tree, dig, has_unknown, put

#: A temporary pool's labels: the name that it stands in for, that pool's instance groups, and its arguments.
OWNER, ORIGIN, SETTINGS = "steady-stands-in-for", "steady-origin", "steady-settings"
_PRIVATE = ("network_config", "enable_private_nodes")


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=repr).encode()).hexdigest()[:12]


def fingerprint(values: Mapping[str, Any]) -> str:
    return digest({key: value for key, value in values.items() if key != "initial_node_count"})


def temporary_name(name: str) -> str:
    """At most 40 characters. The digest keeps apart the names that start alike."""
    return f"{name[:29].rstrip('-')}-tmp-{digest(name)[:6]}"


def label(pool: Json | None, key: str) -> str:
    return str(dig(pool, ("config", "resourceLabels", key)) or "")


def temporary_of(pools: Mapping[str, Json], name: str) -> Json | None:
    """Only the name and the label together prove that a pool is ours."""
    pool = pools.get(temporary_name(name))
    return pool if label(pool, OWNER) == name else None


def groups(pool: Json) -> list[str]:
    return sorted(url.rpartition("/")[2] for url in pool.get("instanceGroupUrls", ()))


def has_succeeded(pool: Json | None, temporary: Json | None) -> bool:
    return bool(pool and temporary and label(temporary, ORIGIN) != digest(groups(pool)))


def heritage(pool: Json, sizes: list[int] | None) -> Tree:
    """The size is that of the largest zone, because a new pool has one size for all."""
    return {
        "size": max(sizes) if sizes else None,
        "zones": pool.get("locations"),
        "version": pool.get("version"),
        "private": bool(dig(pool, "networkConfig.enablePrivateNodes")),
        "groups": groups(pool),
    }


def carried(values: Tree, old: Mapping[str, Any]) -> Tree:
    """`values` with the old pool's size, zones, version and privacy, unless the edit changes them."""
    edited, values = old.get("edited", ()), dict(values)
    for key, name in (("zones", "node_locations"), ("version", "version")):
        if old.get(key) and name not in edited:
            values[name] = old[key]
    if old.get("private") and dig(values, _PRIVATE) is None:
        values = put(values, _PRIVATE, True)
    key = "initial_node_count" if values.get("node_count") is None else "node_count"
    limits, asked = values.get("autoscaling"), values.get(key) or 0
    if old.get("size") is None or has_unknown([limits, asked, values.get("node_locations")]):
        return values
    size = old["size"]
    if key in edited or (key == "node_count" and limits is None):
        size = asked if key == "node_count" and key in edited else max(size, asked)
    if limits:
        zones = len(values.get("node_locations") or ()) or 1
        size = max(
            size, limits.get("min_node_count") or 0, -(-(limits.get("total_min_node_count") or 0) // zones)
        )
        total = limits.get("total_max_node_count")
        size = min(size, max(total // zones, 1) if total else limits.get("max_node_count") or size)
    return values | {key: size}


def size_in(values: Mapping[str, Any]) -> int:
    return int(values.get("node_count") or values.get("initial_node_count") or 0)


def clash(values: Tree, other: Tree) -> str:
    network = values.get("network_config")
    for key in ("pod_range", "pod_ipv4_cidr_block") if dig(network, "create_pod_range") is True else ():
        wanted = dig(network, key)
        if (
            isinstance(wanted, str)
            and wanted[:1] not in ("", "/")
            and wanted == dig(other, ("network_config", key))
        ):
            return f"two pools cannot both create the pod range that network_config.{key} gives"
    return ""
