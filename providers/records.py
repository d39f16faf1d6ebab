"""From Pulumi's form of a resource in state, in an export or a preview, to the values that are judged."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache
from typing import Any

from .decision.history import Traces, recall
from .decision.model import CODE, RECORD, Memory, PluginRecord, Record, Stack, Table
from .fields import secrets, wire
from .fields.values import Path, dig
from .kinds import RESOURCES, table_for
from .urns import Urn

Wire = Mapping[str, Any]

#: The outputs by which a resource without a table differs from an earlier one of the same name.
_BIRTH_MARKS = (
    "creationTimestamp",
    "createTime",
    "creationTime",
    "timeCreated",
    "uid",
    "uniqueId",
    "generatedId",
    "number",
    "diskId",
)


def record_of(raw: Wire, whole: bool = True) -> Record:
    """Returns the record of a resource in state.

    `whole` is unset for a form without dependencies and times, such as an event of the engine's.
    """
    urn, outputs = Urn.parse(raw["urn"]), raw.get("outputs") or {}
    token, resource_id = raw.get("type") or urn.types[-1], raw.get("id") or ""
    table = RESOURCES.get(token)
    after = frozenset((*(raw.get("dependencies") or ()), raw.get("parent", "")))
    # The document of an older engine's preview has the year 1 for every time.
    timed = whole and not str(raw.get("created")).startswith("0001-")
    return Record(
        raw["urn"],
        token,
        urn.name,
        resource_id,
        _marks(token, outputs, raw.get("created", "") if timed else None),
        table.owner(resource_id) if table else "",
        raw,
        policy=str(wire.unwrapped(outputs.get("deletionPolicy"))[0] or ""),
        protection=wire.unwrapped(outputs.get("deletionProtection"))[0] is True,
        protect=bool(raw.get("protect")),
        retained=bool(raw.get("retainOnDelete")),
        provider=raw.get("provider") or "",
        component=_component(urn, table, after) if table else "",
        after=after if whole else None,
        fed_by=_sources(raw),
        pending_delete=bool(raw.get("delete")),
        unowned=bool(raw.get("external") or raw.get("pendingReplacement")),
        failed=bool(raw.get("initErrors")),
        modified=raw.get("modified", "") if timed else None,
        deleted_with=raw.get("deletedWith") or "",
        has_table=table is not None,
        parts=_parts(table, outputs) if table else (),
    )


def _component(urn: Urn, table: Table, dependencies: frozenset[str]) -> str:
    """Returns the URN of the component that wraps the resource. In stored format 1 that is its parent."""
    homes = (urn.sibling(table.component_token), urn.outer)
    wrappers = (str(each) for each in homes if each.types[-1:] == (table.component_token,))
    return next((each for each in wrappers if each in dependencies), "")


def _sources(raw: Wire) -> frozenset[str]:
    """Returns the URNs that the resource takes a value from."""
    return frozenset(each for urns in (raw.get("propertyDependencies") or {}).values() for each in urns or ())


def needs_decrypting(raw: Wire) -> bool:
    """Returns True if a decision may need a secret of this exported record, or of the one that replaces it.

    Most secrets in state are of other providers, or are outputs that pulumi-gcp always marks. Where those
    hide a record's `marks`, only a token for that record needs them.
    """
    token, outputs = raw["type"], raw.get("outputs") or {}
    if not token.startswith("gcp:"):
        return False
    if table := RESOURCES.get(token):
        read = [raw.get("inputs"), *(outputs[key] for key in outputs.keys() - _secret_outputs(table))]
    else:
        read = [outputs.get(key) for key in ("project", "deletionPolicy", "deletionProtection")]
    return bool(raw.get("delete") or (table and raw.get("initErrors"))) or secrets.has_masked(read)


@cache
def _secret_outputs(table: Table) -> frozenset[str]:
    """Returns the outputs that hold a secret although the code has none."""
    names = (path.partition(".")[0] for path in _always_secret(table))
    return frozenset({RECORD, *(table.root.children[name].wire for name in names)})


def _parts(table: Table, outputs: Wire) -> tuple[str, ...]:
    """Returns the names of the entries in the resource's keyed lists, such as a cluster's pools."""
    lists = (wire.unwrapped(outputs.get(key))[0] for key in _keyed_lists(table))
    names = (dig(each, "name") for listed in lists if isinstance(listed, list) for each in listed)
    return tuple(name for name in names if isinstance(name, str))


@cache
def _keyed_lists(table: Table) -> list[str]:
    return [each.wire for each in table.root.children.values() if each.keyed]


def asked_to_roll(stack: Stack, record: Record) -> bool:
    """Returns whether rollover was on for a resource that has left the code.

    Its component's last `rollover` decides, or else the stack's setting.
    """
    journal = (stack.at(record.component) or Record()).raw.get("outputs") or {}
    return bool(wire.unwrapped(journal.get("rollover", stack.config.rollover))[0])


def traces_of(table: Table, resource_id: str, inputs: Wire | None, outputs: Wire) -> Traces:
    """Returns what the resource itself says of earlier runs."""
    marked, mark = set[str](), wire.unwrapped((inputs or {}).get(CODE))[0]
    stored = wire.read(table.root, outputs, marked) | {"id": resource_id}
    code = inputs if mark is None else wire.without_defaults(inputs)
    last = None if inputs is None else wire.read(table.root, code, marked)
    secret = frozenset(marked - _always_secret(table))
    return Traces(stored, last, mark, secret, PluginRecord.load(outputs.get(RECORD)))


def secret_places(inputs: Wire) -> list[Path]:
    """Returns where `inputs` have a secret, known or not."""
    return list(secrets.places(inputs, lambda value: wire.unwrapped(value)[1]))


def exposed(table: Table, declared: Wire, stored: Wire) -> frozenset[Path]:
    """Returns the fields that are secret in the inputs `declared`, and readable in those `stored`."""
    found = set()
    for place in secret_places(declared):
        if dig(stored, place) and not secrets.is_secret(dig(stored, place)):
            field = table.root
            for step in place:
                field = field.by_wire.get(str(step), field) if field.shape == "block" else field
            found.add(tuple(field.path.split(".")))
    return frozenset(found)


def memory_without_table(token: str, resource_id: str, outputs: Wire) -> Memory:
    """Returns the memory of a resource without a table, from the plugin's record."""
    traces = Traces({"id": resource_id}, record=PluginRecord.load(outputs.get(RECORD)))
    return recall(table_for(token), traces).memory if traces.record.memory else Memory()


@cache
def _always_secret(table: Table) -> frozenset[str]:
    return frozenset(each.path for each in table.root.descendants() if each.secret)


def _marks(token: str, outputs: Wire, created: str | None) -> tuple[str, ...] | None:
    table = RESOURCES.get(token)
    keys = [table.root.children[name].wire for name in table.marked_in] if table else _BIRTH_MARKS
    found = {key: outputs[key] for key in keys if outputs.get(key)}
    if table:
        marks = table.incarnation(wire.read(table.root, secrets.without_masked(found)))
    else:
        marks = [each for each in wire.bare(secrets.without_masked(found)).values() if isinstance(each, str)]
    if marks:
        return tuple(marks)
    # The time at which Pulumi stored it is second best: an import changes it.
    return None if created is None or secrets.has_masked(found) else (created,)
