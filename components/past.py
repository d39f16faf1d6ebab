"""What earlier runs left of one component: its resource, its ledger and its journal."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from ..providers.decision import evidence
from ..providers.decision.handover import RECORD, Record
from ..providers.decision.memory import FormatError, Memory, Reading, check_format, load_readings
from ..providers.decision.table import Table
from ..providers.fields import compare, wire
from ..providers.fields.values import Tree
from ..providers.fields.wire import bare
from ..providers.kinds import COMPONENTS
from ..providers.urns import LEDGER, Urn, ledger_name
from .engine.monitor import Engine
from .engine.snapshot import Snapshot


@dataclass
class Past:
    """One component's previous state."""

    table: Table
    #: The URNs that the component has had, the present one first.
    homes: list[Urn]
    snapshot: Snapshot = field(repr=False)
    #: Where the wrapped resource was. None if it is new.
    urn: str | None = None
    #: What the engine may know it by. In an update, state already shows it under the parents that have moved.
    aliases: list[str] = field(default_factory=list)
    ledger_urn: str | None = None
    ledger: dict[str, Any] = field(default_factory=dict, repr=False)
    #: The component's own outputs: see journal.py.
    journal: dict[str, Any] = field(default_factory=dict, repr=False)

    @property
    def resource_urn(self) -> str:
        """Where the wrapped resource is now."""
        return str(self.homes[0].child(self.table.token))

    @cached_property
    def stored(self) -> Tree | None:
        """pulumi-gcp's outputs. Read on first use, which is while the engine is busy with other resources."""
        return wire.read(self.table.root, self.snapshot.outputs(self.urn)) if self.urn else None

    @property
    def revision(self) -> int:
        return int(self.ledger.get("revision", 0))

    @cached_property
    def record(self) -> Record:
        """What the plugin has left on the resource, if it was ever in use."""
        return Record.load(self.urn and self.snapshot.output(self.urn, RECORD))

    @property
    def ledger_is_behind(self) -> bool:
        return self.record.is_newer_than(self.ledger.get("memory"))

    @property
    def readings(self) -> tuple[Reading, ...]:
        return load_readings(self.record.readings if self.ledger_is_behind else self.ledger.get("readings"))

    @property
    def written(self) -> str | None:
        """The newest stored memory. The journal counts until the ledger's next update."""
        current = self.journal.get("revision") == self.revision
        ours = (self.journal.get("memory") if current else None) or self.ledger.get("memory")
        return self.record.memory if self.record.is_newer_than(ours) else ours

    @property
    def outgoing(self) -> Mapping[str, Tree]:
        """What outlasts a pool that has left the state halfway through its replacement."""
        return Memory.load(self.written).outgoing if self.table.is_pool and self.written else {}

    def memory(self) -> Memory:
        """The memory of the incarnation that is in state."""
        assert self.stored is not None
        if self.written is None:
            return self._adopted()
        memory, marks = Memory.load(self.written), self.table.incarnation(self.stored)
        if memory.intent is not None and not (memory.incarnation and memory.same_incarnation(marks)):
            # The resource was created, and the run ended before the ledger learnt what the cloud answered.
            born = evidence.born(self.table, memory.intent, self.stored, memory)
            if memory.last and born.missed:
                born = evidence.without_unsent(
                    born, memory.last, self.snapshot.inputs(self.table, str(self.urn))
                )
            return replace(born, adopting=True)
        return replace(memory, incarnation=tuple(marks))

    def _adopted(self) -> Memory:
        """The stored inputs stand in for `last`. They say at least which fields the code had."""
        assert self.urn and self.stored is not None
        root, secrets = self.table.root, set[str]()
        record = self.snapshot.required(self.urn)
        wire.read(root, record.get("outputs"), secrets)
        last = wire.read(root, record.get("inputs") or {}, secrets)
        return replace(
            evidence.adopted(self.table, last, self.stored),
            secrets=frozenset(secrets - {each.path for each in root.descendants() if each.secret}),
            rebuilds=self._rebuilds(),
        )

    def _rebuilds(self) -> int:
        """At least as many as a lost ledger had counted. Early journals have the count in their memory."""
        noted = Memory.load(self.journal["memory"]).rebuilds + 1 if "memory" in self.journal else 0
        return int(self.journal.get("rebuilds", noted))

    def search(self, declared: Tree, settings: Tree) -> None:
        """Looks for the resource by its explicit name, in case the engine follows an alias unseen."""
        table, snapshot, name = self.table, self.snapshot, declared.get("name")
        location = (
            table.root.children[table.located_by].default or settings.get("zone") or settings.get("region")
        )
        declared = {"project": settings.get("project"), table.located_by: location} | declared
        for urn in snapshot.named(table.token, name) if isinstance(name, str) else ():
            stored = wire.read(table.root, snapshot.outputs(urn))
            place = table.place(stored)
            keys = (key for key in ("project", table.located_by, "cluster") if declared.get(key))
            pairs = ((table.root.children[key], declared[key], stored.get(key)) for key in keys)
            if all(compare.canon(f, a, None, place) == compare.canon(f, b, None, place) for f, a, b in pairs):
                self.stored, self.urn = stored, urn
                _load_ledger(self, [Urn.parse(urn).outer], snapshot)
                return


def unwrapped(urn: Urn) -> list[Urn]:
    """What `urn` would be if our component, and then also those above it, were plain pulumi-gcp."""
    plain = tuple(COMPONENTS[token].token if token in COMPONENTS else token for token in urn.types)
    return [urn._replace(types=(*urn.types[:-1], plain[-1])), urn._replace(types=plain)]


async def find(table: Table, own: Urn, aliases: Sequence[Urn], engine: Engine, snapshot: Snapshot) -> Past:
    """Raises FormatError."""
    # The engine follows every alias, inherited ones too, and hands the component its old outputs.
    outputs = snapshot.outputs(str(own))
    journal = bare(await engine.aside(engine.outputs_of, str(own)) if outputs is None else outputs)
    if journal:
        check_format(journal.get("format"))
    ours = [urn for urn in (own, *aliases) if urn.types[-1] == table.component_token]
    homes = [own, *map(Urn.parse, journal.get("urns", ())), *ours]
    # After a run that moved the component and ended there, its children have the new types and the old name.
    halfway = (home._replace(name=other.name) for home in homes for other in homes)
    homes += [home for home in halfway if home not in snapshot]
    past = Past(table, list(dict.fromkeys(homes)), snapshot, journal=journal)
    wrapped = [home.child(table.token) for home in past.homes]
    plain = [urn for home in ours for urn in unwrapped(home)]
    others = [urn for urn in aliases if urn not in ours]
    for urn in (*wrapped, *plain, *others):
        if urn.types[-1] == table.token and urn in snapshot:
            past.urn = str(urn)
            if urn != wrapped[0]:
                past.aliases = list(dict.fromkeys(map(str, [urn, *(plain if urn in plain else ())])))
            break
    if journal and not any(home in snapshot for home in past.homes):
        raise FormatError("the state that was read is not the one that the engine is using.")
    _load_ledger(past, past.homes, snapshot)
    return past


def _load_ledger(past: Past, homes: Iterable[Urn], snapshot: Snapshot) -> None:
    for home in homes:
        urn = str(home.child(LEDGER, ledger_name(home.name)))
        if (outputs := snapshot.outputs(urn)) is not None:
            past.ledger_urn, past.ledger = urn, bare(outputs)
            check_format(past.ledger.get("format"))
            return
