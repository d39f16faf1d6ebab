"""What users read about a plan.

Every notice has one form, which ``pulumi-steady check`` reads back from a preview's diagnostics::

    Component "name": 2 changes <headline>.
      field: old -> new (why)
      field: old -> new (why)
    The consequence.
    The way out.
"""

from __future__ import annotations

import enum
import json
import shlex
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from . import approval, paths
from .plan import Change, Plan, Verdict
from .table import Problem, Table

SECRET = "[secret]"
_LONGEST_VALUE = 400
REBUILD_LOSS = (
    "The pool's nodes would be deleted and their pods restarted. The cluster is kept. "
    "By default GKE ignores PodDisruptionBudgets when it deletes a pool."
)


class Headline(enum.Enum):
    """What follows the count. `{noun}` is the table's word for the resource."""

    REFUSED = "would replace this {noun}"
    REFUSED_REBUILD = "would rebuild a pool of this {noun}"
    IMPOSSIBLE = "cannot be made"
    APPROVED = "will replace this {noun}, as approved"
    APPROVED_REBUILD = "will rebuild a pool of this {noun}, as approved"
    MAY_REPLACE = "may replace this {noun}"
    MAY_REPLACE_APPROVED = "may replace this {noun}, as approved"
    DEFERRED = "will be judged in the update"
    REMOVES_POOL = "will delete a pool of this {noun}"
    DISRUPTS = "will be made in place and will disrupt workloads"
    WEAKENS = "will weaken security"
    IN_PLACE = "will be made in place"
    NO_EFFECT = "will have no effect"
    NOT_IN_FORCE = "did not take effect"
    DRIFTED = "made outside Pulumi will be left in place"
    HELD = "will be held back from pulumi-gcp"


def subject(table: Table, name: str) -> str:
    return _inert(f"{table.component} {json.dumps(name, ensure_ascii=not name.isprintable())}")


def _inert(text: str) -> str:
    """Pulumi reads ``<{%`` in a message as the start of a colour code."""
    return text.replace("<{%", "<\\x7b%")


def shown(value: Any) -> str:
    text = _inert(repr(value))
    return text if len(text) <= _LONGEST_VALUE else repr(text[: _LONGEST_VALUE - 3] + "...")


def old_and_new(change: Change) -> tuple[str, str]:
    """Both values as text: masked if secret, and for a map or block only the entries that differ."""
    old, new = change.old, change.new
    if change.secret:
        return ("None" if old is None else SECRET), ("None" if new is None else SECRET)
    if getattr(change.rule, "route", "") == "pool-remove":
        old = {"name": change.path[-1]}
    if isinstance(old, dict) and isinstance(new, dict) and old != new:
        old, new = (
            {key: value for key, value in side.items() if other.get(key) != value}
            for side, other in ((old, new), (new, old))
        )
    return shown(_pruned(old)), shown(new)


def _pruned(value: Any) -> Any:
    """State spells out every empty field of a block."""
    if isinstance(value, list):
        return [_pruned(item) for item in value]
    if isinstance(value, dict):
        return {key: _pruned(item) for key, item in value.items() if item not in ("", [], {})}
    return value


def row(change: Change) -> str:
    old, new = old_and_new(change)
    notes = ["changed outside Pulumi"] if change.drift and change.verdict is not Verdict.DRIFTED else []
    notes += [note for note in (change.why, change.disruption) if note]
    return f"{_inert(change.field)}: {old} -> {new} ({'; '.join(notes)})"


def notice(table: Table, name: str, headline: Headline, changes: Sequence[Change], *closing: str) -> str:
    count = f"{len(changes)} change" + ("" if len(changes) == 1 else "s")
    first = f"{subject(table, name)}: {count} {headline.value.format(noun=table.noun)}."
    return "\n".join([first, *(f"  {row(change)}" for change in changes), *filter(None, closing)])


def hints(changes: Iterable[Change]) -> list[str]:
    return list(dict.fromkeys(change.rule.hint for change in changes if change.rule and change.rule.hint))


def refusal(plan: Plan, name: str, changes: Sequence[Change]) -> str:
    table, rebuild = plan.table, not plan.of(Verdict.REPLACES)
    fields = _inert(repr([each.field for each in changes]))
    return notice(
        table,
        name,
        Headline.REFUSED_REBUILD if rebuild else Headline.REFUSED,
        changes,
        REBUILD_LOSS if rebuild else table.loss,
        *hints(changes),
        f"Revert the change, or approve it with allow_replace={fields}.",
        f"To approve this one change only: {approval.config_command(plan, name, approval.token(plan))}",
    )


def undecided(plan: Plan, name: str, changes: Sequence[Change]) -> str:
    fields = _inert(repr([each.field for each in changes]))
    return notice(
        plan.table,
        name,
        Headline.MAY_REPLACE,
        changes,
        _unknown_until_update(changes),
        f"If it will change, approve that with allow_replace={fields}.",
        "If it will not, go on, and the update still refuses another value: "
        + approval.config_command(plan, name, approval.wait_token(plan)),
    )


def deferred(plan: Plan, name: str, changes: Sequence[Change]) -> str:
    return notice(plan.table, name, Headline.DEFERRED, changes, _unknown_until_update(changes))


def _unknown_until_update(changes: Sequence[Change]) -> str:
    if any(change.path == ("node_pools",) for change in changes):
        return "The pools are not known until the update, which will delete any that are not listed."
    return (
        "The value is not known until the update, which will refuse if it differs from today's, when other "
        "resources have already changed."
    )


def impossible(plan: Plan, name: str, changes: Sequence[Change], *closing: str) -> str:
    closing = closing or tuple(hints(changes)) or ("Revert the change.",)
    return notice(plan.table, name, Headline.IMPOSSIBLE, changes, "Nothing was changed.", *closing)


def unforced(plan: Plan, name: str, urn: str) -> str:
    return impossible(
        plan,
        name,
        plan.of(Verdict.REPLACES),
        "The replacement is approved, but pulumi-gcp sees no difference or the resource is not targeted.",
        f"To force it: pulumi up --replace {_inert(shlex.quote(urn))}",
    )


def unasked(table: Table, name: str) -> str:
    return (
        f"{subject(table, name)} is created anew, and not for an edit: it is gone from the cloud, or the "
        "engine replaces it for --replace, for its provider or with its cluster."
    )


def unforeseen(table: Table, name: str, changes: Sequence[Change]) -> str:
    fields = _inert(repr([each.field for each in changes]))
    cause = (
        "The engine plans a new one, although these are listed as updatable. If it is gone from the cloud, "
        "run `pulumi refresh` first."
    )
    way_out = f"Revert the change, or approve it with allow_replace={fields}."
    return notice(table, name, Headline.REFUSED, changes, table.loss, cause, way_out)


def pool_in_the_way(table: Table, name: str, pool: str, cause: str) -> str:
    return f"{subject(table, name)} cannot be replaced yet: the pool {_inert(json.dumps(pool))} {cause}."


def no_ledger(table: Table, name: str) -> str:
    return (
        f"{subject(table, name)} has no ledger, so changes made in place since the last refresh are not "
        "known.\nRun `pulumi refresh`, then `pulumi up`."
    )


def duplicated(table: Table, name: str, urn: str) -> str:
    return (
        f"{subject(table, name)} is the {table.noun} that state has as {_inert(urn)}, but the engine takes "
        "it for a new one and would delete that.\n"
        "Give it an alias to its old name or parent, and adopt, move and replace in separate updates. If "
        f"this run has created a second {table.noun}, remove it first with `pulumi destroy --target`."
    )


def half_updated(table: Table, name: str, fields: Sequence[str]) -> str:
    among = f" ({_inert(', '.join(fields))})" if fields else ""
    return (
        f"{subject(table, name)} was not touched: pulumi-gcp's last operation on it failed, so state may "
        f"show values that the cloud does not have{among}.\n"
        "Run `pulumi refresh`, then `pulumi up`."
    )


def announcements(plan: Plan, name: str, explain: bool) -> list[tuple[str, str]]:
    """The severity and text of all that is said about a plan that does not replace the resource."""
    removals = [each for each in plan.in_place if getattr(each.rule, "route", "") == "pool-remove"]
    removals += [
        each for each in plan.in_place if each.path == ("remove_default_node_pool",) and each.disruption
    ]
    disrupting = [each for each in plan.in_place if each.disruption and each not in removals]
    weakening = [replace(each, why=each.weakens, rule=None) for each in plan.in_place if each.weakens]
    quiet = [each for each in plan.of(Verdict.ROUTED) if not each.disruption]
    groups: list[tuple[str, Headline, list[Change], str]] = [
        (
            "warning",
            Headline.APPROVED_REBUILD,
            plan.of(Verdict.REBUILDS),
            REBUILD_LOSS.replace("would", "will"),
        ),
        ("warning", Headline.REMOVES_POOL, removals, "The cluster and its other pools are kept."),
        ("warning", Headline.DISRUPTS, disrupting, f"The {plan.table.noun} itself is kept."),
        ("warning", Headline.WEAKENS, weakening, "To keep the protection, put the value back in the code."),
        ("info", Headline.IN_PLACE, quiet, ""),
        ("warning", Headline.NO_EFFECT, plan.of(Verdict.NO_EFFECT), "Nothing is sent to the cloud for this."),
        ("warning", Headline.NOT_IN_FORCE, plan.of(Verdict.NOT_IN_FORCE), NOT_IN_FORCE),
        ("warning", Headline.DRIFTED, plan.of(Verdict.DRIFTED), _DRIFTED),
        ("info", Headline.HELD, plan.of(Verdict.HELD) if explain else [], ""),
    ]
    return [
        (severity, notice(plan.table, name, headline, changes, closing, *_ways_out(headline, changes)))
        for severity, headline, changes, closing in groups
        if changes
    ]


def _ways_out(headline: Headline, changes: Sequence[Change]) -> list[str]:
    return hints(changes) if headline in (Headline.NO_EFFECT, Headline.DISRUPTS) else []


NOT_IN_FORCE = (
    "The cloud has the value on the left, and the code the one on the right. It is not sent again.\n"
    "Write the cloud's value in the code, or list the field in ignore_changes."
)
_DRIFTED = (
    "The cloud has the value on the left, and the code the one on the right.\n"
    "Write the value that you want in the code, or list the field in ignore_changes."
)


def problems(table: Table, name: str, found: Sequence[Problem]) -> str:
    count = f"{len(found)} " + ("mistake" if found[0].fatal else "warning") + ("" if len(found) == 1 else "s")
    rows = (
        f"  {paths.spell(table.root, each.path)}: {each.text}" if each.path else f"  {each.text}"
        for each in found
    )
    return "\n".join([f"{subject(table, name)}: {count} in the arguments.", *map(_inert, rows)])
