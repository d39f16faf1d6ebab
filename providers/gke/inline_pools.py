"""The pools that are part of a cluster: the entries of `node_pools`, and the default pool."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ..decision.model import Change, Facts, Verdict
from ..fields import paths
from ..fields.catalog import Field
from ..fields.common import (
    CLEARED,
    IN_PLACE,
    reported_only,
)
from ..fields.rules import (
    DELETES_PART,
    Context,
    Fixed,
    Impossible,
    Keyed,
    NoEffect,
    Rebuilds,
    Routed,
    Rule,
    Sides,
    Updatable,
    When,
    under,
)
from ..fields.values import Tree, dig, within
from .node_pool import POOL, POOL_NODE_CONFIG
from .pools.layout import REMOVES_DEFAULT, InlinePools
from .pools.routes import POOL_ADD, POOL_DRAIN, POOL_REMOVE, POOL_UPDATE
from .pools.survey import survey_in
from .rest_cluster import DEFAULT_POOL

_DRAINED = Routed("", "the pool is drained and deleted", route=POOL_DRAIN, disruption=DELETES_PART)
_PROTECTED = Impossible(
    "",
    "the pool would be deleted, and the cluster is protected",
    hint="Revert the change, or approve it with allow_replace=['node_pools'].",
)
_OWN = Impossible(
    "",
    "this pool is a resource of its own, and would be deleted when that leaves the code",
    hint="First remove that resource from the code and, with `pulumi state delete`, from state.",
)


def lacks_default_pool(state: Tree) -> bool:
    # Only real outputs have a self link, and only they list the pools.
    listed = "self_link" in state and not state.get("skip_node_pool_refresh")
    return listed and dig(state, ("node_pools", DEFAULT_POOL)) is None


def _has_no_default_pool(here: Context) -> bool:
    declared, _, state = here.resource
    return bool(declared.get("remove_default_node_pool")) or lacks_default_pool(state)


def _unnamed(here: Context) -> bool:
    return here.entry and not dig(here.values.declared or here.values.last, "name")


AUTOPILOT = When("on Autopilot", lambda here: here.resource.state.get("enable_autopilot"), foresees=True)
_DEFAULT_POOL_GOES = When(
    "turned on while the default pool exists",
    lambda here: here.values.declared and dig(here.resource.state, ("node_pools", DEFAULT_POOL)),
)


def _kept_in_cluster(rule: Rule) -> Rule:
    """Returns `rule` with `Rebuilds` in place of `Fixed`.

    What would replace a pool of its own only rebuilds a pool that is part of the cluster.
    """
    return Rebuilds(rule.paths, rule.why, when=rule.when, hint=rule.hint) if isinstance(rule, Fixed) else rule


def _inline(rule: Rule) -> Rule:
    """Returns a pool's rule as it applies to `node_pools`, with an update routed.

    pulumi-gcp matches inline pools by position, and so is never shown an edit to one.
    """
    if isinstance(rule, Updatable):
        why = "GKE updates the pool in place"
        rule = Routed(rule.paths, why, route=POOL_UPDATE, when=rule.when, disruption=rule.disruption)
    return under("node_pools", _kept_in_cluster(rule))


POOLS: tuple[Rule, ...] = (
    NoEffect("node_config", "Autopilot chooses its own node settings", when=AUTOPILOT, ever=True),
    NoEffect(
        "node_config",
        "it describes the default pool, which this cluster does not have",
        when=When("the default pool is removed", _has_no_default_pool),
        hint="Put node settings on the pools that run the workloads.",
    ),
    *map(_kept_in_cluster, POOL_NODE_CONFIG),
    NoEffect(
        "initial_node_count",
        "only used when the cluster is created",
        hint="To resize a pool, set its node_count or autoscaling.",
    ),
    Updatable(
        "remove_default_node_pool",
        "deletes the default pool",
        when=_DEFAULT_POOL_GOES,
        disruption=DELETES_PART,
    ),
    Updatable("remove_default_node_pool", IN_PLACE),
    NoEffect(
        "remove_default_node_pool",
        "a removed default pool does not come back",
        when=CLEARED,
        hint="Add a GkeNodePool instead.",
    ),
    Keyed(
        "node_pools",
        "GKE addresses pools by name",
        unclassified=Impossible(
            "",
            "not in this release's tables",
            hint="Move the pool into a GkeNodePool of its own, or upgrade this library.",
        ),
        at_adoption=NoEffect(
            "",
            "adopting a cluster deletes none of its pools",
            hint="To delete the pool, list it again, run `pulumi up`, and then remove it.",
        ),
    ),
    Impossible(
        "node_pools",
        "pools are added and removed by name, and this one has none",
        when=When("an entry without a name is added or removed", _unnamed),
        hint="First give every entry of node_pools the name that GKE reports for it.",
        inherited=False,
    ),
    NoEffect(
        "node_pools",
        "pools are not deleted just because the whole argument is gone",
        when=When("the argument is removed", lambda here: not here.entry and here.values.declared is None),
        hint="To delete them, remove their entries and leave node_pools=[].",
        inherited=False,
    ),
    Routed(
        "node_pools",
        "the pool is deleted",
        route=POOL_REMOVE,
        when=When("an entry is removed", lambda here: here.entry and here.values.declared is None),
        disruption=DELETES_PART,
        inherited=False,
    ),
    Routed("node_pools", "the pool is created", route=POOL_ADD, inherited=False),
    *map(_inline, POOL),
    reported_only("node_pools.{instance_group_urls managed_instance_group_urls}"),
    NoEffect("node_pools.ignore_node_count_changes", "autoscaled counts are left alone in any case"),
)


def _is_a_resource(facts: Facts, pool: str) -> bool:
    return any(each.id.rpartition("/")[2] == pool for each in facts.members)


def _is_imported(facts: Facts, pool: str) -> bool:
    ids = (each.split("/") for each in facts.stack.program.imported)
    return any(parts[-1] == pool and dig(facts.stored, "name") in parts for parts in ids)


def _drained(change: Change, facts: Facts, state: Tree) -> Change:
    # pulumi-gcp copies this argument from the code, and was not shown it if the pool was drained.
    unshown = change.path == REMOVES_DEFAULT and change.drift and not facts.memory.adopting
    if unshown and (lacks_default_pool(state) or _is_a_resource(facts, DEFAULT_POOL)):
        return replace(change, verdict=Verdict.HELD, why="the default pool has been removed")
    if not change.deletes_part:
        return change
    seen = survey_in(facts).pools.get(str(InlinePools().at(change.path)[1]))
    # What began as a rollover ends as one.
    if facts.rollover or (seen and seen.temporary):
        return replace(change, verdict=Verdict.ROUTED, rule=_DRAINED, why=_DRAINED.why)
    return change


def review(root: Field, changes: Sequence[Change], facts: Facts, sides: Sides) -> list[Change]:
    """Spares pools that are resources of their own or in a protected cluster, and drains those that go."""

    def spared(change: Change) -> Change:
        if not (change.route and change.route.deletes):
            return change
        if _is_a_resource(facts, str(change.path[1])) or _is_imported(facts, str(change.path[1])):
            return replace(change, verdict=Verdict.HELD, why="the pool is now a resource of its own")
        return (
            change.refused(_PROTECTED)
            if facts.record.protect and not facts.approval.covers(change, sides)
            else change
        )

    found = [_drained(spared(change), facts, sides.state) for change in changes]
    pools, secrets = sides.declared.get("node_pools"), facts.memory.secrets
    for name in pools if isinstance(pools, dict) and not facts.memory.adopting else ():
        entry = ("node_pools", name)
        if dig(sides.last, entry) is None and _is_a_resource(facts, name):
            secret = paths.is_secret("node_pools.name", secrets)
            added = Change(
                paths.spell(root, entry, secrets),
                Verdict.HELD,
                None,
                {"name": name},
                "",
                entry,
                secret=secret,
            )
            found = [*(each for each in found if not within(each.path, entry)), added.refused(_OWN)]
    return found
