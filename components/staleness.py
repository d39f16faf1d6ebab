"""Asks the cloud where a command has reached a resource and missed its ledger.

A route leaves pulumi-gcp's outputs stale, and the ledger's readings correct them. `state rename`,
`state move` and `destroy --exclude-protected` lose the ledger, and a targeted refresh leaves it behind.
"""

from __future__ import annotations

from dataclasses import replace

from ..providers.cloud.errors import Gone
from ..providers.decision.diff import stale
from ..providers.decision.model import Facts
from ..providers.update import Watch, reread
from .past import Past
from .run import Run

#: Among a wrapped resource's ignore_changes, where it holds nothing. Every command keeps it in state.
HAS_LEDGER = "__steadyLedger"


def corrected(run: Run, past: Past, facts: Facts, watch: Watch) -> Facts:
    """Returns `facts` corrected from the cloud, or itself if it can be trusted. Raises RouteError."""
    try:
        if _has_lost_its_ledger(past):
            with watch.reading() as client:
                live = watch.look(client, None)
            return stale.corrected(past.table, facts, live, lambda path: client.is_unseen(path, live))
        correcting = (each for each in facts.readings if each.outranks(facts.stored or {}))
        if any(each.live != each.stale for each in correcting) and run.follows_a_targeted_refresh(
            past.snapshot
        ):
            return replace(facts, readings=reread(watch, facts.readings))
    except Gone:
        # As without us, it takes a refresh to find that out.
        pass
    return facts


def _has_lost_its_ledger(past: Past) -> bool:
    if not past.urn or past.ledger or past.recalled.from_plugin:
        return False
    return bool(past.journal) or HAS_LEDGER in (past.snapshot.record(past.urn) or {}).get("ignoreChanges", ())
