"""What a new pool takes over from the one that it replaces, and how a temporary pool is told from others."""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from ...cloud.mapping import Json
from ...fields.meanings import version_key
from ...fields.values import Tree, dig, has_unknown, put
from ..rest_pool import pool_values
from .move import Observed, PoolMove

SIZES = ("node_count", "initial_node_count")
#: A temporary pool's labels: the name that it stands in for, that pool's instance groups, its arguments, and
#: those of `_TAKEN_OVER` that it did not take over.
OWNER, ORIGIN, SETTINGS, EDITED = "steady-stands-in-for", "steady-origin", "steady-settings", "steady-edited"
_TAKEN_OVER = ("node_count", "node_locations", "version")
#: Besides the limits, what is taken over only where the code has no say in it.
_IF_IGNORED = ("management", "max_pods_per_node")
_PRIVATE = ("network_config", "enable_private_nodes")
#: GKE takes limits for each zone or for the whole pool, and not both.
_LIMITS = (("min_node_count", "max_node_count"), ("total_min_node_count", "total_max_node_count"))


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=repr).encode()).hexdigest()[:12]


def fingerprint(values: Mapping[str, Any]) -> str:
    return digest({key: value for key, value in values.items() if key != "initial_node_count"})


def temporary_name(name: str) -> str:
    """Returns the name of a pool's temporary pool, of at most 40 characters.

    The digest keeps apart the names that start alike.
    """
    return f"{name[:29].rstrip('-')}-tmp-{digest(name)[:6]}"


def successor_name(name: str, groups: Sequence[str]) -> str:
    """Returns a name that pulumi-gcp has generated with seven other digits, and "" for any other name."""
    generated = isinstance(name, str) and groups and re.fullmatch(r".*[0-9a-f]{7}", name)
    return name[:-7] + digest(sorted(groups))[:7] if generated else ""


def temporary_labels(pool: Json, values: Mapping[str, Any], edited: Sequence[str]) -> dict[str, str]:
    labels = {OWNER: pool["name"], ORIGIN: digest(groups(pool)), SETTINGS: fingerprint(values)}
    own = "-".join(name for name in _TAKEN_OVER if name in edited)
    return labels | ({EDITED: own} if own else {})


def label(pool: Json | None, key: str) -> str:
    return str(dig(pool, ("config", "resourceLabels", key)) or "")


def temporary_of(pools: Mapping[str, Json], name: str) -> Json | None:
    """Returns the temporary pool of the pool `name`, if there is one.

    Only the name and the label together prove that a pool is ours.
    """
    pool = pools.get(temporary_name(name))
    return pool if label(pool, OWNER) == name else None


def groups(pool: Json) -> list[str]:
    return sorted(url.rpartition("/")[2] for url in pool.get("instanceGroupUrls", ()))


def has_succeeded(pool: Json | None, temporary: Json | None) -> bool:
    return bool(pool and temporary and label(temporary, ORIGIN) != digest(groups(pool)))


def inherited(pool: Json, sizes: list[int] | None) -> Observed:
    """Returns what a successor takes over from a live pool.

    The size is that of the largest zone, because a new pool has one size for all.
    """
    found: Observed = {
        "size": max(sizes) if sizes else None,
        "total": sum(sizes) if sizes else None,
        "zones": pool.get("locations"),
        "version": pool.get("version"),
        "private": bool(dig(pool, "networkConfig.enablePrivateNodes")),
        "groups": groups(pool),
        "others": {key: value for key, value in pool_values(pool).items() if key in _IF_IGNORED},
    }
    # A drain turns the autoscaler off, so that a pool has no limits says nothing against those seen earlier.
    return {**found, "limits": limits} if (limits := limits_of(pool)) else found


def for_another_cluster(found: Observed) -> Observed:
    """Returns the part of `found` that holds in any cluster. Zones, versions and networks may differ."""
    return {
        "size": found.get("size"),
        "total": found.get("total"),
        "limits": found.get("limits"),
        "groups": found.get("groups"),
    }


def limits_of(pool: Json | None) -> Tree | None:
    return pool_values(pool).get("autoscaling") if pool else None


def recorded(pool: Tree) -> Observed:
    """Returns what a successor takes over from state, where the live pool was not seen."""
    limits = {key: value for key, value in (pool.get("autoscaling") or {}).items() if value}
    found: Observed = {"size": pool.get("node_count")}
    return {**found, "limits": limits} if limits else found


def edits(fields: Sequence[str], drifted: Sequence[str]) -> set[str]:
    """Returns the arguments in which the code outranks the old pool, from the dotted edited fields.

    Only an edit of an upper limit asks for fewer nodes. Above any other limit, the autoscaler removes nodes
    as their pods allow.
    """
    lowering = ("autoscaling", *(f"autoscaling.{most}" for _, most in _LIMITS))
    asked = (each for each in fields if each in lowering and each not in drifted)
    others = (each for each in fields if not each.startswith("autoscaling"))
    return {each.partition(".")[0] for each in (*asked, *others)}


def carried(values: Tree, old: PoolMove) -> Tree:
    """Returns `values` with the old pool's size, zones, version and privacy, unless the edit changes them."""
    edited, values = old.edited, _with_live_limits(values, old)
    values |= {key: value for key, value in old.others.items() if key in old.ignored}
    if old.zones and "node_locations" not in edited:
        values["node_locations"] = old.zones
    if old.version and "version" not in edited:
        values = put(values, ("version",), _version(values.get("version"), old))
    if old.private and dig(values, _PRIVATE) is None:
        values = put(values, _PRIVATE, True)
    return _with_size(values, old)


def _with_size(values: Tree, old: PoolMove) -> Tree:
    """Returns `values` with as many nodes as the old pool has, within the new limits."""
    edited = old.edited
    key = "initial_node_count" if values.get("node_count") is None else "node_count"
    limits, asked = values.get("autoscaling"), values.get(key) or 0
    if old.size is None or has_unknown([limits, asked, values.get("node_locations")]):
        return values
    if is_queued(values):
        return values | {key: 0}
    size = old.size
    if key in edited or (key == "node_count" and limits is None):
        size = asked if key == "node_count" and key in edited else max(size, asked)
    if limits and not (key == "node_count" and key in edited):
        size = _within(limits, size, len(values.get("node_locations") or ()) or 1, old)
    return values | {key: size}


def _version(declared: Any, old: PoolMove) -> Any:
    """Returns the live version. Once GKE has withdrawn that, it returns a way to ask for one no older."""
    if old.withdrawn and old.usual:
        return None
    asked = version_key(declared) if old.withdrawn and isinstance(declared, str) else None
    return (
        declared
        if asked is not None and asked >= version_key(str(old.version))[: len(asked)]
        else old.version
    )


def _with_live_limits(values: Tree, old: PoolMove) -> Tree:
    """Returns `values` with the old pool's limits where the code ignores them.

    The limits that the code ignores are somebody else's, and the code's would shrink the new pool.
    """
    live, values = old.limits, dict(values)
    for field in old.ignored:
        name = field.partition(".")[2]
        if field == "autoscaling":
            values = put(values, ("autoscaling",), live)
        elif field.startswith("autoscaling.") and live and isinstance(values.get("autoscaling"), dict):
            # The cloud may have the other kind of limit, which cannot be mixed with the code's.
            switched = any(name in pair and not live.keys() & set(pair) for pair in _LIMITS)
            for each in (*_LIMITS[0], *_LIMITS[1]) if switched else (name,):
                values = put(values, ("autoscaling", each), live.get(each))
    return values


def _within(limits: Tree, size: int, zones: int, old: PoolMove) -> int:
    edited, running = old.edited, old.total or size * zones
    most, most_in_all = limits.get("max_node_count"), limits.get("total_max_node_count")
    least = max(limits.get("min_node_count") or 0, _share(limits.get("total_min_node_count") or 0, zones))
    size = max(size, least)
    if "node_locations" in edited:
        # Fewer zones have to hold as many nodes.
        size = max(size, min(_share(running, zones), most or running))
    if "autoscaling" in edited and most:
        return min(size, int(most))
    if "autoscaling" in edited and most_in_all and running > most_in_all:
        return min(size, _share(most_in_all, zones))
    return size


def _share(nodes: int, zones: int) -> int:
    return -(-nodes // zones)


def is_queued(values: Mapping[str, Any]) -> bool:
    """Returns True for an autoscaled pool with queued provisioning or flex-start.

    Such a pool gets nodes only from its autoscaler, for pods that wait, and GKE refuses it a count.
    """
    waits = (
        dig(values, "queued_provisioning.enabled") is True or dig(values, "node_config.flex_start") is True
    )
    return waits and values.get("autoscaling") is not None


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
