"""From the engine's request to the facts that a decision is made from."""

from __future__ import annotations

import hashlib
import json
import re
from dataclasses import replace
from typing import Any

from ..decision.history import Traces, recall
from ..decision.model import (
    AS_GIVEN,
    CODE,
    RECORD,
    Approval,
    Facts,
    Handover,
    Memory,
    PluginRecord,
    Program,
    Stack,
    Table,
)
from ..fields import paths, wire
from ..fields.values import Path, Tree
from ..records import traces_of
from . import fates
from .notes import Note, Unfinished
from .run import PluginRun

_NOTHING_HANDED = Handover()
_NO_BEARING_ON_A_DIFF = re.compile("token|credential|impersonate|endpoint|request|timeout", re.IGNORECASE)


def mark_for(provider_inputs: dict[str, Any]) -> str:
    """Returns the plugin's input on the four types.

    It changes with the provider's version and default labels.
    """
    bearing = {key: value for key, value in provider_inputs.items() if not _NO_BEARING_ON_A_DIFF.search(key)}
    return f"{AS_GIVEN} {hashlib.sha256(json.dumps(bearing, sort_keys=True).encode()).hexdigest()[:8]}"


def record_in(outputs: Any) -> PluginRecord:
    return PluginRecord.load(wire.plain_value(outputs.fields[RECORD]) if RECORD in outputs else None)


def _plain(struct: Any) -> dict[str, Any]:
    """Inputs or outputs, without the bulky notes that the real plugin keeps beside them."""
    return {
        key: wire.plain_value(value)
        for key, value in sorted(struct.fields.items())
        if not key.startswith("__") or key in ("__defaults", CODE, RECORD)
    }


def tree(table: Table, struct: Any, secrets: set[str] | None = None) -> Tree:
    found: Tree = wire.read(table.root, wire.without_defaults(_plain(struct)), secrets)
    return found


def traces(table: Table, request: Any) -> Traces:
    return traces_of(table, request.id, _plain(request.old_inputs), _plain(request.olds))


def unfinished(table: Table, stored: Tree, record: PluginRecord, subject: str = "") -> Unfinished:
    def last_write() -> list[Any]:
        return [Memory.load(record.memory).generation if record.memory else 0, *table.incarnation(stored)]

    return Unfinished(subject + table.token, stored, last_write)


def owed_start(table: Table, stored: Tree, record: PluginRecord) -> Unfinished:
    """Returns the note that a VM was seen running before an update that stops it."""
    return unfinished(table, stored, record, "start of ")


def of_new(run: PluginRun, table: Table, request: Any) -> Facts:
    handed = run.handovers.get(request.urn, _NOTHING_HANDED)
    secrets = set(handed.secrets)
    inherited = {key: run.settings[key] for key in table.inherits if key in run.settings}
    declared = inherited | tree(table, request.news, secrets) | wire.read(table.root, handed.declared)
    allowed = handed.allowed if isinstance(handed.allowed, bool) else _patterns(handed.allowed)
    # A new incarnation's memory has to outrank the component's.
    written = (each["memory"] for each in (handed.ledger, handed.journal) if "memory" in each)
    generation = max((Memory.load(each).generation for each in written), default=0)
    owner = table.future_owner(declared, table.place(declared))
    return Facts(
        declared,
        owner_version=(owner and run.notes.get(Note.VERSION, owner)) or "",
        memory=Memory(secrets=frozenset(secrets), generation=generation),
        approval=Approval(allowed, run.reviewed),
        ignore=_patterns(handed.ignore),
        replace_on=_patterns(handed.replace_on),
        explain=run.explain,
        stack=Stack(run.config()),
        holds_reset_inputs=False,
        sees_every_resource=True,
    )


def of_existing(run: PluginRun, table: Table, request: Any) -> Facts:
    facts, handed = of_new(run, table, request), run.handovers.get(request.urn, _NOTHING_HANDED)
    left = traces(table, request)
    stored = (left.stored or {}) | handed.stored
    left = replace(
        left,
        stored=stored,
        ledger=handed.ledger,
        journal=handed.journal,
        unfinished=unfinished(table, stored, left.record).read(),
    )
    memory, readings, _ = recall(table, left)
    restart = memory.restart or bool(owed_start(table, stored, left.record).read())
    return replace(
        facts,
        stored=stored,
        memory=replace(memory, secrets=memory.secrets | facts.memory.secrets, restart=restart),
        readings=readings,
        ignore=(*facts.ignore, *paths.lenient(table.root, request.ignore)),
        failed=left.record.failed,
        rollover=run.rolls(request.urn),
        stack=replace(facts.stack, planned=fates.noted(run.notes))
        if table.owner(request.id)
        else facts.stack,
    )


def with_records(run: PluginRun, request: Any, facts: Facts) -> Facts:
    """Returns `facts` with what is looked up only when something is at stake."""
    record, handed = run.record(request), run.handovers.get(request.urn)
    # A pool's cluster may be going, and its token then counts too.
    planned = facts.stack.planned
    stack = replace(run.stack(), planned=planned) if planned else run.stack(for_tokens=False)
    if not handed:
        return replace(facts, stack=stack, record=record)
    rolling, literal, imported = handed.program or ((), (), ())
    program = Program(frozenset(rolling), frozenset(map(tuple, literal)), frozenset(imported))
    record = replace(record, protect=handed.protected, protect_in_code=True)
    return replace(facts, stack=replace(stack, program=program), record=record)


def _patterns(lists: Any) -> tuple[Path, ...]:
    return tuple(map(tuple, lists))
