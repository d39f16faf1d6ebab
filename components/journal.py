"""The component's own outputs, which are written before the resource is touched and without a step.

They hold what must survive a run that dies before the ledger, and what a run that plans nothing has learnt.
"""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from ..providers import routing, shapes
from ..providers.memory import FORMAT, Memory
from ..providers.plan import Plan, Verdict
from ..providers.rules import STOPS_VM
from ..providers.ruling import Ruling
from ..providers.values import Tree
from .recall import Past
from .urns import LEDGER_TOKEN, ledger_name

#: What a preview records. An update plan then accepts the real entry, and never prints it.
FORESEEN = dict.fromkeys(
    ("format", "urns", "provider", "rebuilds", "revision", "memory"), shapes.UNKNOWN_TEXT
)


def beforehand(plan: Plan, ruling: Ruling, declared: Tree) -> Memory:
    """What the next run has to know if this one dies half way."""
    if ruling.refusals:
        return plan.memory
    if ruling.replaces or plan.of(Verdict.REPLACES):
        return replace(plan.memory, intent=declared, predecessor=plan.stored.get("id", ""))
    doubted = {path for step in routing.steps(plan) for path in step.paths}
    stops = any(change.disruption == STOPS_VM for change in plan.in_place)
    return replace(
        plan.memory,
        doubted=plan.memory.doubted | doubted,
        restart=plan.memory.restart or stops,
        offered=declared if ruling.passed or doubted else None,
    )


def entry(past: Past, memory: Memory, provider: str, acting: bool, rebuilds: int) -> dict[str, Any] | None:
    """The component's new outputs, or None if those in state will do."""
    text = memory.dump()
    # Until the children have moved too, the way back to them has to stay.
    inhabited = (
        home
        for home in past.homes[1:]
        if past.urn == str(home.child(past.table.token, home.name))
        or past.ledger_urn == str(home.child(LEDGER_TOKEN, ledger_name(home.name)))
    )
    outputs: dict[str, Any] = {"format": FORMAT, "urns": [str(home) for home in (past.homes[0], *inhabited)]}
    outputs |= {"provider": provider} if provider else {}
    # Kept here too, so that a spent token stays spent if the ledger is lost.
    outputs |= {"rebuilds": rebuilds} if rebuilds else {}
    if text != past.ledger.get("memory"):
        outputs |= {"revision": past.revision, "memory": text}
    # An outdated entry is ignored, and dropping it would cost a checkpoint per resource.
    outdated = past.journal.get("revision", past.revision) != past.revision
    lasting = {key: value for key, value in past.journal.items() if key not in ("revision", "memory")}
    if outputs == past.journal or (outdated and not acting and outputs == lasting):
        return None
    return {**outputs, "memory": shapes.secret(text)} if "memory" in outputs else outputs
