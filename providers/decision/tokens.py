"""Tokens that approve one change, once."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ..fields import compare, paths
from ..fields.values import Path, dig, has_unknown
from .change import NEED_APPROVAL, Change, Verdict
from .notices import Token
from .plan import Plan

#: The outputs by which one resource differs from an earlier one of the same name.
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
_as_text = json.JSONEncoder(sort_keys=True).encode


def needing(plan: Plan) -> list[Change]:
    """The changes that need approval. A pool that goes with its cluster needs none of its own."""
    return plan.of(Verdict.REPLACES) or plan.of(*NEED_APPROVAL)


def to_replace(plan: Plan) -> Token:
    """Names these new values on this incarnation, so it approves nothing else and nothing twice."""
    place = plan.table.place(plan.state, plan.declared)
    changes = needing(plan)
    described = []
    for change in changes:
        field = paths.field_at(plan.table.root, change.path)
        siblings = dig(plan.declared, change.path[:-1])
        value = None if has_unknown(change.new) else compare.canon(field, change.new, siblings, place)
        described.append(_as_text([change.path, value]))
    salt = json.dumps([plan.table.kind, plan.stored.get("id"), plan.memory.incarnation, plan.memory.rebuilds])
    # The token is printed, so a secret value must not be cheap to guess from it.
    rounds = 600_000 if any(change.secret for change in changes) else 1
    digest = hashlib.pbkdf2_hmac("sha256", "".join(sorted(described)).encode(), salt.encode(), rounds)
    return Token("replace-" + digest.hex()[:12], str(plan.stored.get("id")))


def to_wait(plan: Plan) -> Token:
    """Lets a preview pass on unknown values. It approves no replacement."""
    unknown = sorted(repr(change.path) for change in plan.of(Verdict.MAY_REPLACE))
    return _token("wait", plan.table.kind, str(plan.stored.get("id")), plan.memory.incarnation, unknown)


def for_any_value(plan: Plan, fields: Iterable[Path]) -> Token:
    """Approves whatever these fields turn out to be, on this incarnation."""
    marks = (plan.memory.incarnation, plan.memory.rebuilds)
    return _joined(_token("any", plan.table.kind, str(plan.stored.get("id")), marks, path) for path in fields)


def to_delete(type_token: str, resource_id: str, marks: Iterable[Any]) -> Token:
    """Approves the end of one incarnation, whether it is deleted or the engine insists on replacing it."""
    return _token("delete", type_token, resource_id, sorted(marks))


def to_remove_pools(plan: Plan, changes: Iterable[Change]) -> Token:
    def one(change: Change) -> Token:
        name = change.path[1] if len(change.path) > 1 else "default-pool"
        groups = dig(plan.state, ("node_pools", name, "instance_group_urls")) or ()
        return _token("delete", plan.table.kind, str(plan.stored.get("id")), name, groups)

    return _joined(map(one, changes))


def to_replace_other(
    type_token: str, resource_id: str, outputs: Mapping[str, Any], changes: Sequence[Change]
) -> tuple[Token, ...]:
    """For a type without a table: the token to print, then the one of a preview with unknown values."""
    values = {each.field: None if each.secret else each.new for each in changes}
    choices = [values] * (not any(has_unknown(each.new) for each in changes)) + [dict.fromkeys(values)]
    return tuple(_token("replace", type_token, resource_id, birth_marks(outputs), each) for each in choices)


def to_allow(urn: str, what: Iterable[Any]) -> Token:
    """Lets through what only `check --fail-on` blocks."""
    return _token("allow", "", urn, sorted(what))


def birth_marks(outputs: Mapping[str, Any]) -> list[str]:
    return [str(outputs[key]) for key in _BIRTH_MARKS if isinstance(outputs.get(key), str) and outputs[key]]


def _token(verb: str, kind: str, resource_id: str, *what: Any) -> Token:
    described = _as_text([kind, resource_id, *what])
    return Token(f"{verb}-{hashlib.sha256(described.encode()).hexdigest()[:12]}", resource_id)


def _joined(found: Iterable[Token]) -> Token:
    values, resources = zip(*found, strict=True)
    return Token(",".join(values), resources[0])
