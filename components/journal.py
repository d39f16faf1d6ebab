"""The component's own outputs, which are written before the resource is touched and without a step.

They hold what must survive a run that dies before the ledger, and what a run that plans nothing has learnt.
"""

from __future__ import annotations

from typing import Any

from ..providers.decision.change import Verdict
from ..providers.decision.decide import Decision
from ..providers.decision.memory import FORMAT
from ..providers.fields import wire
from ..providers.fields.values import has_unknown
from ..providers.urns import LEDGER, ledger_name
from .past import Past

#: What a preview records. An update plan then accepts any real entry, and never prints it.
FORESEEN = dict.fromkeys(("format", "urns", "provider", "rebuilds", "revision", "memory"), wire.UNKNOWN_TEXT)


def entry(past: Past, decision: Decision, provider: str) -> dict[str, Any] | None:
    """The component's new outputs, or None if those in state will do."""
    if has_unknown(decision.facts.declared):
        return None
    memory, plan = decision.memory, decision.plan
    text, acting = memory.dump(), decision.creates or not plan.empty
    rebuilds = memory.rebuilds + (0 if decision.refusals else len(plan.of(Verdict.REBUILDS)))
    outputs = _whereabouts(past, provider)
    # Kept here too, so that a spent token stays spent if the ledger is lost.
    outputs |= {"rebuilds": rebuilds} if rebuilds else {}
    if text != past.ledger.get("memory"):
        outputs |= {"revision": past.revision, "memory": text}
    # An outdated entry is ignored, and dropping it would cost a checkpoint per resource.
    outdated = past.journal.get("revision", past.revision) != past.revision
    lasting = {key: value for key, value in past.journal.items() if key not in ("revision", "memory")}
    if outputs == past.journal or (outdated and not acting and outputs == lasting):
        return None
    return {**outputs, "memory": wire.secret(text)} if "memory" in outputs else outputs


def whereabouts(past: Past, provider: str) -> dict[str, Any] | None:
    """The entry of a component that leaves its memory to the plugin, or None if the one in state will do."""
    kept = {key: value for key, value in past.journal.items() if key != "provider"}
    outputs = kept | _whereabouts(past, provider)
    if outputs == past.journal:
        return None
    return outputs | {key: wire.secret(kept[key]) for key in kept.keys() & {"memory"}}


def _whereabouts(past: Past, provider: str) -> dict[str, Any]:
    # Until the children have moved too, the way back to them has to stay.
    inhabited = (
        home
        for home in past.homes[1:]
        if past.urn == str(home.child(past.table.token, home.name))
        or past.ledger_urn == str(home.child(LEDGER, ledger_name(home.name)))
    )
    outputs: dict[str, Any] = {"format": FORMAT, "urns": [str(home) for home in (past.homes[0], *inhabited)]}
    return outputs | ({"provider": provider} if provider else {})
