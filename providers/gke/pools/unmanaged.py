"""The pools of a cluster that somebody has made, as opposed to GKE or a rollover."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ...fields.values import dig
from ..rest_cluster import DEFAULT_POOL
from .inheritance import OWNER


def unmanaged_pools(outputs: Mapping[str, Any]) -> set[str]:
    """Returns the names of the pools in a cluster's wire outputs that GKE has not made itself.

    Auto-provisioning starts the names of its own with `nap-`.
    """
    listed = outputs.get("nodePools")
    pools = listed if isinstance(listed, list) and not outputs.get("enableAutopilot") else ()
    names = {dig(pool, "name") for pool in pools if not dig(pool, ("nodeConfig", "resourceLabels", OWNER))}
    return {name for name in names if isinstance(name, str) and not name.startswith("nap-")} - {DEFAULT_POOL}
