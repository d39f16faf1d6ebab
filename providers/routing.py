"""From changes to API calls: which routes run, in what order, and whether they can."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from . import paths, rest
from .jobs import Job
from .memory import Reading
from .plan import Change, Plan, Verdict
from .rules import STOPS_VM, Handling, Impossible, Routed
from .table import Table
from .values import Path, Tree, dig, has_unknown, put, within

DEFAULT_POOL = "default-pool"
# New pools come first and removals last, so that evicted pods have somewhere to go.
# GPUs go before the scheduling that they forbid is set.
_ORDER = {"pool-add": -1, "scheduling": 1, "pool-rebuild": 1, "pool-remove": 2}
_WHOLE_POOL = ("pool-add", "pool-rebuild", "pool-remove")
_KEPT_BY_DEFAULT_POOL = ("autoscaling", "management", "max_pods_per_node", "node_locations", "version")

_NO_STOPPING = Impossible(
    "",
    "the VM has to be stopped for this",
    hint="Set allow_stopping_for_update=True, or stop the VM with desired_status='TERMINATED'.",
)
_NO_KEY = Impossible(
    "",
    "the VM has to be stopped, and could not start again without the key of an encrypted disk",
    hint="Set disk_encryption_key_raw or disk_encryption_key_rsa on each disk that has a key of your own.",
)
_STALE_BLOCK = Impossible(
    "",
    "pulumi-gcp would send an outdated value of a routed field along with it",
    hint="Run `pulumi refresh`, then make this change.",
)
_STALE_VALUE = replace(_STALE_BLOCK, why="pulumi-gcp has not seen the last change to it")


@dataclass(frozen=True)
class Step:
    """One job, with the changes that it carries."""

    job: Job
    #: The changed fields in the resource's tree.
    paths: tuple[Path, ...]
    #: What the job sets: those fields, or a whole pool.
    covers: tuple[Path, ...]
    label: str
    stops: bool


def runs(declared: Tree, state: Tree) -> bool:
    """Whether a VM is running, and meant to go on."""
    return (
        state.get("current_status", "RUNNING") == "RUNNING" and declared.get("desired_status") != "TERMINATED"
    )


def vetted(plan: Plan, readings: Sequence[Reading]) -> Plan:
    """`plan` with edits moved to the route that has to carry them, and with what cannot be sent refused."""
    if plan.empty:
        return plan
    stale = [each.path for each in readings if each.outranks(plan.stored) and each.live != each.stale]
    routed = [change.path for change in plan.of(Verdict.ROUTED)]
    changes = (_sendable(plan, _carried(plan, change, stale, routed)) for change in plan.changes)
    return replace(plan, changes=tuple(changes))


def _carried(plan: Plan, change: Change, stale: list[Path], routed: list[Path]) -> Change:
    if change.verdict is not Verdict.PASSED or change.rule is None:
        return change
    for depth, (_, node, _) in enumerate(paths.fields_along(plan.table.root, change.path), 1):
        for carrier in node.carried:
            along = tuple(carrier.along.split(".")) if carrier.along else change.path[:depth]
            outdated = any(within(path, along) for path in stale)
            if outdated or any(within(path, along) for path in routed):
                rule = Routed("", carrier.why, route=carrier.route, disruption=change.rule.disruption)
                if rest.carries(carrier.route, _field(plan, change)):
                    return replace(change, verdict=Verdict.ROUTED, rule=rule, why=rule.why)
                if outdated:
                    return _refused(change, _STALE_BLOCK)
    return _unseen(plan, change, change.rule) if any(within(change.path, path) for path in stale) else change


def _unseen(plan: Plan, change: Change, rule: Handling) -> Change:
    """pulumi-gcp would compare this edit with a value that a route has since changed."""
    routes = (each.route for each in plan.table.rules if isinstance(each, Routed))
    route = next((each for each in routes if rest.carries(each, _field(plan, change))), None)
    if route is None:
        return _refused(change, _STALE_VALUE)
    routed = Routed("", _STALE_VALUE.why, route=route, disruption=rule.disruption)
    return replace(change, verdict=Verdict.ROUTED, rule=routed, why=routed.why)


def _sendable(plan: Plan, change: Change) -> Change:
    stopping = change.disruption == STOPS_VM
    # Routes come after pulumi-gcp's update, which starts a VM that is meant to run.
    started = change.verdict is Verdict.ROUTED and plan.declared.get("desired_status") == "RUNNING"
    if stopping and not (started or runs(plan.declared, plan.state)) and change.rule:
        return replace(change, rule=replace(change.rule, disruption=""))
    if stopping and plan.declared.get("allow_stopping_for_update") is not True:
        return _refused(change, _NO_STOPPING)
    if stopping and _lacks_a_disk_key(plan):
        return _refused(change, _NO_KEY)
    route = _route(change)
    if route in ("pool-add", "pool-rebuild", "pool-update") and (fault := _invalid(plan, change, route)):
        return _refused(change, Impossible("", fault, hint="Correct the pool's arguments."))
    if route in ("pool-add", "pool-rebuild"):
        values = _pool_values(plan, change.path)
        lacking = [] if has_unknown(values) else rest.unsendable("pool", values)
    elif route and route != "pool-remove" and not has_unknown(change.new):
        lacking = [] if rest.carries(route, _field(plan, change)) else [_field(plan, change)]
    else:
        lacking = []
    if not lacking:
        return change
    hint = (
        "Move the pool into a GkeNodePool of its own." if in_pool(plan, change.path) else "Revert the change."
    )
    return _refused(change, Impossible("", f"the v1 API cannot be sent {', '.join(lacking)}", hint=hint))


def _lacks_a_disk_key(plan: Plan) -> bool:
    """Whether a disk is under a customer-supplied key, and the code gives fewer keys than there are."""

    def count(tree: Tree, *names: str) -> int:
        attached = tree.get("attached_disks")
        disks = [tree.get("boot_disk"), *(attached if isinstance(attached, list) else [attached])]
        return sum(any(dig(disk, name) for name in names) for disk in disks)

    given = count(plan.declared, "disk_encryption_key_raw", "disk_encryption_key_rsa")
    return given < count(plan.state, "disk_encryption_key_sha256")


def _invalid(plan: Plan, change: Change, route: str) -> str:
    """What GKE would reject in a pool. pulumi-gcp never checks what it is not shown."""
    pool = in_pool(plan, change.path)
    values = _pool_values(plan, change.path) if pool else plan.declared
    node = plan.table.root.children["node_pools"] if pool else plan.table.root
    if route == "pool-update":
        inside = change.path[2:] if change.path[0] == "node_pools" else change.path
        block = inside[:2] if inside[0] == "node_config" else inside[:1]
        values = put({}, block, dig(values, block))
    return rest.pool_problem(node, values, whole=route != "pool-update")


def _refused(change: Change, rule: Impossible) -> Change:
    return replace(change, verdict=Verdict.IMPOSSIBLE, rule=rule, why=rule.why)


def _route(change: Change) -> str | None:
    if change.verdict is Verdict.REBUILDS:
        return "pool-rebuild"
    return change.rule.route if change.verdict is Verdict.ROUTED and isinstance(change.rule, Routed) else None


def in_pool(plan: Plan, path: Path) -> Path | None:
    """Where the cluster's pool that `path` belongs to is in the tree."""
    if "node_pools" not in plan.table.root.children:
        return None
    return path[:2] if path[0] == "node_pools" else path[:1] if path[0] == "node_config" else None


def _pool_name(pool: Path) -> str:
    return str(pool[-1]) if pool[0] == "node_pools" else DEFAULT_POOL


def _pool_values(plan: Plan, path: Path) -> Tree:
    if path[0] == "node_pools":
        return {**(dig(plan.declared, path[:2]) or {}), "name": path[1]}
    live = dig(plan.state, ("node_pools", DEFAULT_POOL)) or {}
    return {
        **{name: live[name] for name in _KEPT_BY_DEFAULT_POOL if live.get(name)},
        "name": DEFAULT_POOL,
        "initial_node_count": live.get("node_count", plan.declared.get("initial_node_count")),
        "node_config": plan.declared.get("node_config"),
    }


def _field(plan: Plan, change: Change) -> str:
    return paths.field_at(plan.table.root, change.path).path.removeprefix("node_pools.")


def passed(plan: Plan) -> list[Change]:
    """The changes that pulumi-gcp makes. A pool that is rebuilt gets its other edits in the rebuilding."""
    rebuilt = {in_pool(plan, change.path) for change in plan.of(Verdict.REBUILDS)}
    return [change for change in plan.of(Verdict.PASSED) if in_pool(plan, change.path) not in rebuilt]


def steps(plan: Plan) -> list[Step]:
    """The jobs for the routed changes and rebuilds in `plan`, in the order in which they are to run."""
    rebuilt = {in_pool(plan, change.path) for change in plan.of(Verdict.REBUILDS)}
    groups: dict[tuple[str, Path | None], list[Change]] = {}
    for change in plan.of(Verdict.PASSED, Verdict.ROUTED, Verdict.REBUILDS):
        pool = in_pool(plan, change.path)
        if route := "pool-rebuild" if pool in rebuilt else _route(change):
            groups.setdefault((route, pool), []).append(change)
    found = []
    for (route, pool), changes in groups.items():
        fields = tuple(dict.fromkeys(_field(plan, change) for change in changes))
        job = Job(route, fields, plan.declared, last=plan.memory.last, paths=[each.path for each in changes])
        if pool:
            job = replace(job, values=_pool_values(plan, pool), pool=_pool_name(pool), last={})
        deciding = [
            change for change in changes if route != "pool-rebuild" or change.verdict is Verdict.REBUILDS
        ]
        changed = tuple(change.path for change in deciding)
        covers = (pool,) if pool and route in _WHOLE_POOL else changed
        label = ", ".join(change.field for change in changes)
        found.append(Step(job, changed, covers, label, any(_needs_stop(plan, change) for change in changes)))
    return sorted(found, key=lambda step: (_ORDER.get(step.job.route, 0), step.stops))


def _needs_stop(plan: Plan, change: Change) -> bool:
    """By the table, not the change, which has no disruption if the VM was last seen stopped."""
    rules = paths.field_at(plan.table.root, change.path).handlings
    return any(rule.disruption == STOPS_VM for rule in rules)


def unread(table: Table, path: Path) -> bool:
    """Whether pulumi-gcp copies this routed field from the code rather than reading it."""
    return any(
        isinstance(rule, Routed) and rule.unread for rule in paths.field_at(table.root, path).handlings
    )


def watched(table: Table, declared: Tree, stored: Tree, readings: Sequence[Reading]) -> tuple[Reading, ...]:
    """The readings worth keeping: those that correct pulumi-gcp's outputs, or that it cannot see."""
    kept = [each for each in readings if each.outranks(stored)]
    kept = [
        each
        for index, each in enumerate(kept)
        if each.live != each.stale
        or unread(table, each.path)
        or any(within(each.path, earlier.path) for earlier in kept[:index])
    ]
    for rule in table.rules:
        for dotted in rule.fields() if isinstance(rule, Routed) and rule.unread else ():
            path = tuple(dotted.split("."))
            if dig(declared, path) and not any(each.path == path for each in kept):
                kept.append(Reading(path, dig(stored, path), dig(stored, path)))
    return tuple(kept)
