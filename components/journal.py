"""The component's own outputs, which are written before the resource is touched and without a step.

They hold what must survive a run that dies before the ledger, and what a run that plans nothing has learnt.
"""

from __future__ import annotations

from typing import Any

from ..providers.decision.decide import Decision
from ..providers.decision.history import Recalled
from ..providers.decision.model import FORMAT, Memory, Reading, Verdict, dump_readings
from ..providers.fields import wire
from ..providers.fields.values import has_unknown
from ..providers.urns import ledger_of
from .past import Past, places

_SECRET = ("memory", "readings")
#: What a preview records. An update plan then accepts any real entry, and never prints it.
FORESEEN = dict.fromkeys(
    ("format", "urns", "provider", "rollover", "rebuilds", "revision", "memory", "readings"),
    wire.UNKNOWN_TEXT,
)


def entry(past: Past, decision: Decision, provider: str) -> dict[str, Any] | None:
    """Returns the component's new outputs, or None if those in state will do."""
    if has_unknown(decision.facts.declared):
        return None
    memory, plan = decision.memory, decision.plan
    text, acting = memory.dump(), decision.creates or not plan.empty
    rebuilds = memory.rebuilds + (0 if decision.refusals else len(plan.of(Verdict.REBUILDS)))
    outputs = _whereabouts(past, provider)
    # Kept here too, so that a spent token stays spent if the ledger is lost.
    outputs |= {"rebuilds": rebuilds} if rebuilds else {}
    if past.recalled.from_plugin:
        outputs |= _copy(past, memory, past.recalled.readings)
    elif text != past.ledger.get("memory"):
        outputs |= {"revision": past.revision, "memory": text}
    # An outdated entry is ignored, and dropping it would cost a checkpoint per resource.
    outdated = past.journal.get("revision", past.revision) != past.revision
    lasting = {key: value for key, value in past.journal.items() if key not in ("revision", *_SECRET)}
    if outputs == past.journal or (outdated and not acting and outputs == lasting):
        return None
    return _marked(outputs)


def under_the_plugin(past: Past, recalled: Recalled | None, provider: str) -> dict[str, Any] | None:
    """Returns the journal's outputs with a copy of the plugin's memory, or None if they are unchanged.

    Without the copy, the memory would not outlast an uninstall and a refresh.
    """
    kept = {key: value for key, value in past.journal.items() if key not in ("provider", "rollover")}
    outputs = kept | _whereabouts(past, provider) | (_copy(past, *recalled[:2]) if recalled else {})
    return None if outputs == past.journal else _marked(outputs)


def _copy(past: Past, memory: Memory, readings: tuple[Reading, ...]) -> dict[str, Any]:
    return {"revision": past.revision, "memory": memory.dump(), "readings": dump_readings(readings)}


def _marked(outputs: dict[str, Any]) -> dict[str, Any]:
    return {key: wire.secret(value) if key in _SECRET else value for key, value in outputs.items()}


def _whereabouts(past: Past, provider: str) -> dict[str, Any]:
    # Until the children have moved too, the way back to them has to stay.
    inhabited = (
        home
        for home in past.homes[1:]
        if past.urn in [*map(str, places(past.table, home))] or past.ledger_urn == str(ledger_of(home))
    )
    outputs: dict[str, Any] = {"format": FORMAT, "urns": [str(home) for home in (past.homes[0], *inhabited)]}
    outputs |= {} if past.rollover is None else {"rollover": past.rollover}
    return outputs | ({"provider": provider} if provider else {})
