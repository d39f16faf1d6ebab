"""Where earlier runs left one component's resource, ledger and journal. `recall` says what they mean."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from ..providers.decision import history
from ..providers.decision.history import Recalled, Traces
from ..providers.decision.model import FormatError, Table, check_format
from ..providers.fields import compare, wire
from ..providers.fields.values import Tree
from ..providers.fields.wire import bare
from ..providers.records import traces_of
from ..providers.urns import Urn, ledger_of, ledger_values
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
    #: `rollover` in this run, which the journal keeps for the run that finds it gone from the code.
    rollover: bool | None = field(default=None, init=False)
    #: The component's own outputs: see journal.py.
    journal: dict[str, Any] = field(default_factory=dict, repr=False)
    #: The values of the arguments that only the component has.
    extra: Tree = field(default_factory=dict, repr=False)

    @property
    def component_urn(self) -> str:
        return str(self.homes[0])

    @property
    def resource_urn(self) -> str:
        """Where the wrapped resource is now: where plain pulumi-gcp has it."""
        return str(self.homes[0].sibling(self.table.token))

    @property
    def own_ledger_urn(self) -> str:
        """Where the ledger is now."""
        return str(ledger_of(self.homes[0]))

    @cached_property
    def _traces(self) -> Traces:
        """Read on first use, which is while the engine is busy with other resources."""
        outputs = self.snapshot.outputs(self.urn) if self.urn else None
        found = Traces() if outputs is None else traces_of(self.table, outputs.get("id", ""), None, outputs)
        return replace(found, ledger=self.ledger, journal=self.journal)

    @property
    def stored(self) -> Tree | None:
        """pulumi-gcp's outputs."""
        stored = self._traces.stored
        return stored | self.extra if stored and self.extra else stored

    @property
    def revision(self) -> int:
        return int(self.ledger.get("revision", 0))

    @cached_property
    def recalled(self) -> Recalled:
        traces = self._traces
        if self.urn and history.needs_inputs(self.table, traces):
            # Nothing can be adopted without them. Elsewhere they only add to what is known.
            lookup = self.snapshot.record if traces.ledger or traces.journal else self.snapshot.required
            if record := lookup(self.urn):
                whole = traces_of(self.table, record["id"], record.get("inputs") or {}, record["outputs"])
                traces = replace(traces, inputs=whole.inputs, mark=whole.mark, secrets=whole.secrets)
        return history.recall(self.table, replace(traces, stored=self.stored))

    @cached_property
    def namesakes(self) -> list[str]:
        """The IDs of the resources that a new one may turn out to be, by an alias on a distant ancestor."""
        urns = () if self.urn else self.snapshot.called(self.table.token, self.homes[0].name)
        return [(self.snapshot.outputs(urn) or {}).get("id", "") for urn in urns]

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
                self.urn, found = urn, Urn.parse(urn)
                _load_ledger(self, [found.sibling(table.component_token), found.outer], snapshot)
                for outdated in ("_traces", "recalled"):
                    vars(self).pop(outdated, None)
                return


def places(table: Table, home: Urn) -> tuple[Urn, Urn]:
    """Returns the two URNs that the resource of a component at `home` may have.

    It is beside the component, or in stored format 1 below it.
    """
    return home.sibling(table.token), home.child(table.token)


async def find(table: Table, own: Urn, aliases: Sequence[Urn], engine: Engine, snapshot: Snapshot) -> Past:
    """Returns what earlier runs have stored of the component. Raises FormatError.

    `own` is the component's URN, and `aliases` are the wrapped resource's.
    """
    # The engine follows every alias, inherited ones too, and hands the component its old outputs.
    outputs = snapshot.outputs(str(own))
    journal = bare(await engine.aside(engine.outputs_of, str(own)) if outputs is None else outputs)
    if journal:
        check_format(journal.get("format"))
    plain = [urn for urn in aliases if urn.types[-1] == table.token]
    homes = [
        own,
        *map(Urn.parse, journal.get("urns", ())),
        *(urn.sibling(table.component_token) for urn in plain),
    ]
    # After a run that moved the component and ended there, its children have the new types and the old name.
    halfway = [home._replace(name=other.name) for home in homes for other in homes]
    halfway = [home for home in halfway if home not in homes and home not in snapshot]
    past = Past(table, list(dict.fromkeys((*homes, *halfway))), snapshot, journal=journal)
    below = [home.child(table.token) for home in past.homes]
    beside = [home.sibling(table.token) for home in homes]
    if found := next((urn for urn in (*beside[:1], *below, *beside) if urn in snapshot), None):
        past.urn = str(found)
        if found != beside[0]:
            past.aliases = list(dict.fromkeys(map(str, (found, *below))))
    if journal and not any(home in snapshot for home in past.homes):
        raise FormatError("the state that was read is not the one that the engine is using.")
    _load_ledger(past, past.homes, snapshot)
    return past


def _load_ledger(past: Past, homes: Iterable[Urn], snapshot: Snapshot) -> None:
    for home in homes:
        urn = str(ledger_of(home))
        if (outputs := snapshot.outputs(urn)) is not None:
            past.ledger_urn, past.ledger = urn, ledger_values(bare(outputs))
            check_format(past.ledger.get("format"))
            return
