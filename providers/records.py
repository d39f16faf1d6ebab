"""From Pulumi's form of a resource in state, in an export or a preview, to the `Record` that is judged."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from .decision.stack import Record
from .fields import secrets, wire
from .kinds import RESOURCES
from .urns import Urn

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


def record_of(raw: Mapping[str, Any], whole: bool = True) -> Record:
    """`whole` is unset for a form without dependencies and times, such as an event of the engine's."""
    urn, outputs = Urn.parse(raw["urn"]), raw.get("outputs") or {}
    token, resource_id = raw.get("type") or urn.types[-1], raw.get("id") or ""
    table, fed_by = RESOURCES.get(token), (raw.get("propertyDependencies") or {}).values()
    return Record(
        raw["urn"],
        token,
        urn.name,
        resource_id,
        _marks(token, outputs, raw.get("created", "") if whole else None),
        table.owner(resource_id) if table else "",
        raw.get("inputs") or {},
        outputs,
        policy=str(wire.unwrapped(outputs.get("deletionPolicy"))[0] or ""),
        protection=wire.unwrapped(outputs.get("deletionProtection"))[0] is True,
        protect=bool(raw.get("protect")),
        retained=bool(raw.get("retainOnDelete")),
        provider=raw.get("provider") or "",
        after=frozenset((*(raw.get("dependencies") or ()), raw.get("parent", ""))) if whole else None,
        fed_by=frozenset(each for urns in fed_by for each in urns or ()),
        doomed=bool(raw.get("delete")),
        unowned=bool(raw.get("external") or raw.get("pendingReplacement")),
        failed=bool(raw.get("initErrors")),
        modified=raw.get("modified", "") if whole else None,
    )


def _marks(token: str, outputs: Mapping[str, Any], created: str | None) -> tuple[str, ...] | None:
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
