"""Room for nodes, and what deleting a pool does to its pods.

Documented: a quota rejects the request; a stockout fails the operation and leaves the pool broken, under its
name; a pool that is RUNNING_WITH_ERROR is usable in part; a deletion respects PodDisruptionBudgets only if
the pool says so. Assumed: the wording, and that a pool which waits for its nodes cannot be given a count.
"""

from collections import Counter
from typing import NamedTuple

from sandbox.emulator.documents import Json, lookup
from sandbox.emulator.errors import ApiError, invalid
from sandbox.emulator.names import location_of, unlink
from sandbox.emulator.store import Store, Transaction


class Drain(NamedTuple):
    """The deletion of a pool, with the settings that it had then."""

    pool: str
    respects_budgets: bool
    autoscaled: bool

    @classmethod
    def of(cls, pool: Json) -> "Drain":
        respects = lookup(pool, "nodeDrainConfig.respectPdbDuringNodePoolDeletion")
        return cls(pool["name"], bool(respects), bool(lookup(pool, "autoscaling.enabled")))


def _groups(tx: Transaction, pool: Json) -> Counter[str]:
    ids = map(unlink, pool.get("instanceGroupUrls", ()))
    return Counter({location_of(each): (tx.peek(each) or {}).get("targetSize", 0) for each in ids})


def running_nodes(store: Store, cluster: Json) -> Counter[str]:
    tx, pools = Transaction(store), cluster.get("nodePools", ())
    return sum((_serving(tx, pool) for pool in pools), Counter())


def _serving(tx: Transaction, pool: Json) -> Counter[str]:
    if pool["status"] not in ("RUNNING", "RUNNING_WITH_ERROR"):
        return Counter()
    short = any(each.get("code") == "GCE_STOCKOUT" for each in pool.get("conditions", ()))
    # A stockout has let half of the nodes come up.
    return Counter({zone: size // 2 if short else size for zone, size in _groups(tx, pool).items()})


def refuse_count_if_queued(pool: Json, count: int) -> None:
    waits = lookup(pool, "queuedProvisioning.enabled") or lookup(pool, "config.flexStart")
    if count and waits and lookup(pool, "autoscaling.enabled"):
        raise invalid(
            "A node pool with queued provisioning or flex start gets its nodes from the autoscaler."
        )


def require_quota(tx: Transaction, cluster: Json) -> None:
    wanted = sum(_groups(tx, pool).total() for pool in cluster.get("nodePools", ()))
    if tx.store.node_quota is not None and wanted > tx.store.node_quota:
        raise ApiError(
            403,
            f"Insufficient regional quota to satisfy request: resource CPUS: the request needs {wanted} "
            f"nodes, and the quota allows {tx.store.node_quota}.",
        )


def break_pool(pool: Json, status: str, message: str) -> None:
    pool.update(status=status, conditions=[{"code": "GCE_STOCKOUT", "message": message}])
