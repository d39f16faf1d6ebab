"""Who may delete what, and the replacements that the engine makes without asking for a diff."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..decision.notices import Kind, Notice, Obstacle, Token
from ..fields import wire
from ..kinds import CLUSTER, NODE_POOL, deletion_token
from ..urns import Urn
from .run import Run, type_of


def require(run: Run, urn: str, resource_id: str, outputs: Mapping[str, Any], kind: Kind) -> None:
    """Returns if this incarnation may go, and refuses otherwise."""
    token = deletion_token(type_of(urn), resource_id, outputs)
    if token.value in run.released or _setting(outputs, "deletionPolicy") == "ABANDON":
        return
    config = run.config(urn)
    # `check` sees no secret, so its token for a Dataproc cluster cannot name the incarnation. It counts only
    # where it stands alone.
    visible = {key: value for key, value in outputs.items() if not wire.unwrapped(value)[1]}
    public = deletion_token(type_of(urn), resource_id, visible).value
    alone = public in config.tokens and list(config.tokens.values()).count(config.tokens[public]) == 1
    if not (config.approve_all or token.value in config.tokens or alone):
        both = token._replace(value=",".join(dict.fromkeys((token.value, public))))
        cluster = _departing_cluster(run, urn, resource_id)
        if cluster is None:
            run.refuse(
                urn,
                [
                    Notice(
                        kind,
                        token=both,
                        pools=pools_of(run, urn, resource_id),
                        obstacle=_obstacle(run.record(urn)),
                    )
                ],
            )
        clusters = deletion_token(CLUSTER.token, cluster["id"], cluster["outputs"])
        obstacle = _obstacle(cluster)
        if cluster["id"] not in run.replaced_clusters and (obstacle or clusters.value not in config.tokens):
            about, pools = Urn.parse(cluster["urn"]).name, pools_of(run, cluster["urn"], cluster["id"])
            run.refuse(
                urn, [Notice(Kind.DELETION, token=clusters, about=about, pools=pools, obstacle=obstacle)]
            )
    release(run, urn, token, replaced=kind is Kind.FORCED)


def release(run: Run, urn: str, token: Token, replaced: bool = True) -> None:
    run.released[token.value] = urn
    if replaced and type_of(urn) == CLUSTER.token:
        run.replaced_clusters.add(token.resource)


def before_creating(run: Run, urn: str) -> str:
    """Refuses a twin of a resource that may not go. Returns the token of what it replaces, if anything."""
    if urn in run.gone or not run.guards(urn):
        return ""
    if approved := next((token for token, each in run.released.items() if each == urn), ""):
        return approved
    old = run.record(urn)
    if not old.get("id") or any(old.get(key) for key in ("pendingReplacement", "external", "retainOnDelete")):
        return ""
    require(run, urn, old["id"], old.get("outputs", {}), Kind.FORCED)
    return deletion_token(type_of(urn), old["id"], old.get("outputs", {})).value


def pools_of(run: Run, urn: str, cluster_id: str) -> tuple[str, ...]:
    records = run.records(urn) if type_of(urn) == CLUSTER.token else ()
    pools = (
        each
        for each in records
        if each["type"] == NODE_POOL.token and each.get("id", "").startswith(f"{cluster_id}/")
    )
    return tuple(sorted({Urn.parse(each["urn"]).name for each in pools}))


def _departing_cluster(run: Run, urn: str, pool_id: str) -> dict[str, Any] | None:
    """The record of a pool's cluster, if this run is out to delete that too."""
    if type_of(urn) != NODE_POOL.token:
        return None
    cluster_id = pool_id.partition("/nodePools/")[0]
    for each in run.records(urn):
        if each["type"] == CLUSTER.token and each.get("id") == cluster_id and not each.get("external"):
            stays = (
                run.checked.get(each["urn"])
                and not each.get("delete")
                and cluster_id not in run.replaced_clusters
            )
            kept = each.get("retainOnDelete") or _setting(each["outputs"], "deletionPolicy") == "ABANDON"
            # Another provider's process would have been asked about the cluster, so we know nothing of it.
            ours = each.get("provider") == run.record(urn).get("provider", each.get("provider"))
            return each if ours and not (stays or kept) else None
    return None


def _obstacle(record: Mapping[str, Any]) -> Obstacle | None:
    outputs = record.get("outputs", {})
    if record.get("protect"):
        return Obstacle.PROTECT_OPTION
    if _setting(outputs, "deletionPolicy") == "PREVENT":
        return Obstacle.PREVENTED
    return Obstacle.PROTECTED if _setting(outputs, "deletionProtection") else None


def _setting(outputs: Mapping[str, Any], name: str) -> Any:
    return wire.unwrapped(outputs.get(name))[0]
