"""Compares the last applied code, as the stack's state records it, with what a refresh has just found."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ...providers.decision.decide import decide
from ...providers.decision.history import Traces, advanced, recall
from ...providers.decision.model import Facts, Plan, Record, Stack, Table, overlaid
from ...providers.fields import paths, secrets, wire
from ...providers.fields.values import Path
from ...providers.records import traces_of
from ...providers.urns import Urn, ledger_of, ledger_values
from ..preview.document import Planned


def traces(stack: Stack, table: Table, record: Record) -> Traces:
    found = traces_of(
        table, record.id, *(secrets.without_masked(side) for side in (record.inputs, record.outputs))
    )
    if not record.component:
        return found
    home = Urn.parse(record.component)
    beside = (stack.at(str(urn)) for urn in (ledger_of(home), home))
    ledger, journal = (wire.bare(each.outputs) if each else {} for each in beside)
    return replace(found, ledger=ledger_values(ledger), journal=journal)


def differences(table: Table, left: Traces, record: Record, step: Planned, ignored: Sequence[Path]) -> Plan:
    """Returns the diff between the last applied code and the cloud as the refresh in `step` found it."""
    stored, (memory, readings, _) = left.stored or {}, recall(table, left)
    memory = advanced(table, memory, memory.last, stored, readings)
    # A preview masks secrets, so they are taken to be as they were.
    outputs = secrets.without_masked(secrets.unmasked(step.new["outputs"], record.outputs))
    after = traces_of(table, record.id, None, outputs)
    hidden = {
        table.root.by_wire[str(place[0])].name
        for place in secrets.places(step.new["outputs"])
        if place[0] in table.root.by_wire
    }
    # The refresh supersedes our earlier API readings, except of fields that are masked or that pulumi-gcp
    # never reads back. It cannot see the component's own arguments either.
    lasting = (each for each in readings if each.path in table.unread or each.path[0] in hidden)
    found = overlaid(after.stored or {}, after.stored or {}, lasting)
    found |= {name: memory.last[name] for name in table.extra if name in memory.last}
    # Under a component, the stored ignoreChanges are the component's holds and not the user's option.
    ignore = (
        *ignored,
        *paths.lenient(table.root, () if record.component else record.raw.get("ignoreChanges") or ()),
    )
    memory = memory if record.component else replace(memory, secrets=memory.secrets | after.secrets)
    return decide(table, Facts(memory.last, found, memory, ignore=ignore, routing=False)).plan
