"""What a stack's state remembers of the code, beside what a refresh has just found."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from ..providers.decision import evidence
from ..providers.decision.change import Change
from ..providers.decision.decide import decide
from ..providers.decision.facts import Facts
from ..providers.decision.handover import RECORD, Record
from ..providers.decision.memory import Memory, Reading, check_format, load_readings, overlaid
from ..providers.decision.table import Table
from ..providers.fields import paths, wire
from ..providers.fields.values import Tree
from ..providers.urns import LEDGER, Urn, ledger_name
from . import masking, wrapping
from .preview import Step


class Records:
    """The records of an export with its secrets. `ignored` has the components' patterns, by resource."""

    def __init__(self, records: Iterable[Tree], ignored: Mapping[str, list[Any]]) -> None:
        self._records = {each["urn"]: each for each in records if not each.get("delete")}
        self._ignored = ignored

    def is_external(self, urn: str) -> bool:
        return bool(self._records.get(urn, {}).get("external"))

    def remembers(self, urn: str) -> bool:
        return self._written(urn) is not None

    def differences(self, table: Table, step: Step) -> tuple[Change, ...]:
        """Between the code that was last applied, and the cloud as the refresh in `step` found it."""
        record, root, secrets = self._records.get(step.urn) or step.old, table.root, set[str]()
        before = record.get("outputs", {})
        # A preview masks secrets, so they are taken to be as they were.
        after = _unmasked(step.new["outputs"], before)
        stored, found = (
            wire.read(root, _bare(side), secrets) | {"id": step.old["id"]} for side in (before, after)
        )
        inputs = wire.read(root, _bare(record.get("inputs", {})), secrets)
        secrets -= {each.path for each in root.descendants() if each.secret}
        if written := self._written(step.urn):
            memory, readings = written
        else:
            memory, readings = evidence.adopted(table, inputs, stored), ()
        if memory.adopting:
            settled = decide(table, Facts(memory.last, stored, memory, routing=False)).plan.memory
            memory = replace(settled, last=memory.last, adopting=False)
        # The refresh has outdated every other reading. And it cannot see the component's own arguments.
        found = overlaid(found, stored, (each for each in readings if each.path in table.unread))
        found |= {name: memory.last[name] for name in table.extra if name in memory.last}
        stored_ignores = () if wrapping.component_of(step.urn, None) else record.get("ignoreChanges") or ()
        ignore = (*map(tuple, self._ignored.get(step.urn, ())), *paths.lenient(root, stored_ignores))
        memory = replace(memory, secrets=memory.secrets | secrets)
        return decide(table, Facts(memory.last, found, memory, ignore=ignore, routing=False)).plan.changes

    def _outputs(self, urn: object) -> Tree:
        return wire.bare(self._records.get(str(urn), {}).get("outputs") or {})

    def _written(self, urn: str) -> tuple[Memory, tuple[Reading, ...]] | None:
        """The newest of the ledger's, the journal's and the plugin's memory."""
        record, ledger, text = Record.load(self._outputs(urn).get(RECORD)), {}, None
        if component := wrapping.component_of(urn, None):
            home = Urn.parse(component)
            ledger, journal = self._outputs(home.child(LEDGER, ledger_name(home.name))), self._outputs(home)
            check_format(ledger.get("format", 1))
            current = journal.get("revision") == ledger.get("revision", 0)
            text = (journal.get("memory") if current else None) or ledger.get("memory")
        if record.is_newer_than(text):
            return Memory.load(record.memory), load_readings(record.readings)
        return (Memory.load(text), load_readings(ledger.get("readings"))) if text else None


def _unmasked(value: Any, known: Any) -> Any:
    if masking.is_masked(value):
        return known
    plain, secret = wire.unwrapped(known)
    if isinstance(value, dict):
        value = {
            key: _unmasked(item, plain.get(key) if isinstance(plain, dict) else None)
            for key, item in value.items()
        }
    elif isinstance(value, list):
        earlier = dict(enumerate(plain)) if isinstance(plain, list) else {}
        value = [_unmasked(item, earlier.get(at)) for at, item in enumerate(value)]
    return wire.secret(value) if secret else value


def _bare(values: Tree) -> Tree:
    """Without the secrets whose value is not at hand."""

    def lacking(value: Any) -> bool:
        return masking.is_masked(value) and not (isinstance(value, dict) and "value" in value)

    def kept(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: kept(item) for key, item in value.items() if not lacking(item)}
        return [kept(item) for item in value if not lacking(item)] if isinstance(value, list) else value

    bare: Tree = kept(values)
    return bare
