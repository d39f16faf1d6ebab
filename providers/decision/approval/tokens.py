"""Tokens. Each approves one action on one incarnation, with those new values, once.

`make` is the only maker, for every seat. The other functions say which values an action is about.
"""

from __future__ import annotations

import hashlib
import json
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from ...fields import compare, paths
from ...fields.values import Path, dig, has_unknown
from ..model import Change, Plan, Record, Token, Verdict

_as_text = json.JSONEncoder(sort_keys=True, default=repr).encode


def make(action: str, record: Record, *values: Any, secret: bool = False) -> Token | None:
    """Returns a token for `action` on this incarnation, or None if the seat cannot see that.

    No value may be masked.
    """
    if record.marks is None:
        return None
    text = _as_text([record.type, record.id, sorted(record.marks), *values]).encode()
    # The token is printed, so a secret value must not be cheap to guess from it.
    slow = secret and hashlib.pbkdf2_hmac("sha256", text, record.id.encode(), 600_000)
    return Token(f"{action}-{(slow or hashlib.sha256(text).digest()).hex()[:12]}", record.id)


def to_delete(record: Record) -> Token | None:
    """Returns the token for a deletion. Its value is also stored, as `PluginRecord.releases`."""
    return make("delete", record)


def to_force(record: Record) -> Token | None:
    """Returns the token for a replacement that the engine insists on, whatever the arguments are."""
    return make("replace", record)


def to_replace(record: Record, plan: Plan) -> Token | None:
    """Returns the token for the replacements in `plan`.

    Each part that is rebuilt has a token of its own, which lasts if another part's move fails.
    """
    if changes := plan.of(Verdict.REPLACES):
        return _for_values(record, plan, changes)
    parts: dict[Path, list[Change]] = {}
    for change in plan.of(Verdict.REBUILDS):
        parts.setdefault(plan.table.lifecycle.part_at(change.path), []).append(change)
    return _joined(_for_values(record, plan, each) for each in parts.values())


def _for_values(record: Record, plan: Plan, changes: Sequence[Change]) -> Token | None:
    place, values = plan.table.place(plan.state, plan.declared), []
    for change in changes:
        field, siblings = paths.field_at(plan.table.root, change.path), dig(plan.declared, change.path[:-1])
        value = None if has_unknown(change.new) else compare.canon(field, change.new, siblings, place)
        values.append(_as_text([change.path, value]))
    secret = any(change.secret for change in changes)
    return make("replace", record, plan.memory.rebuilds, sorted(values), secret=secret)


def to_replace_with(
    record: Record, changes: Sequence[Change], given: Collection[str] = ()
) -> tuple[Token, ...]:
    """Returns the tokens for changes that no table knows: one to print, then one from a preview.

    An unknown value has a part of its own, which holds whichever of the others turn out to change. `given`
    are the tokens that may be such parts.
    """
    blankets = {each.field: _for_any_value(record, [each.field]) for each in changes}

    def token(left_open: set[str]) -> Token | None:
        known = [each for each in changes if each.field not in left_open]
        parts = [blankets[field] for field in sorted(left_open)]
        if known or not parts:
            values = {each.field: each.new for each in known}
            parts.append(make("replace", record, values, secret=any(each.secret for each in known)))
        return _joined(parts)

    unknown = {each.field for each in changes if has_unknown(each.new)}
    approved = {field for field, each in blankets.items() if each and each.value in given} - unknown
    return tuple(filter(None, (token(unknown), token(unknown | approved) if approved else None)))


def _for_any_value(record: Record, *values: Any) -> Token | None:
    """Returns a token for any new value.

    The value may turn out the same and the incarnation stay, so the token depends on `record.spent`.
    """
    return make("any", record, *values, *([record.spent] if record.spent else []))


def spent_after(earlier: str, given: Collection[str]) -> str:
    """Returns `Record.spent` after an update of a resource that was `given` these tokens."""
    blankets = sorted(each for each in given if each.startswith("any-"))
    return hashlib.sha256(" ".join(blankets).encode()).hexdigest()[:12] if blankets else earlier


def to_wait(record: Record, changes: Iterable[Change]) -> Token | None:
    """Lets a preview pass on unknown values. It approves no replacement."""
    return make("wait", record, sorted(repr(change.path) for change in changes))


def for_any_value(record: Record, plan: Plan, fields: Iterable[Path]) -> Token | None:
    """Approves whatever these fields turn out to be."""
    return _joined(_for_any_value(record, plan.memory.rebuilds, path) for path in fields)


def to_remove_parts(record: Record, plan: Plan, changes: Iterable[Change]) -> Token | None:
    """Returns the token for the deletion of the parts that `changes` remove."""
    lifecycle = plan.table.lifecycle
    parts = (lifecycle.part_at(each.path) for each in changes)
    return _joined(make("delete", record, part[-1], lifecycle.marks_of(part, plan.state)) for part in parts)


def to_allow(record: Record, values: Iterable[Any]) -> Token | None:
    """Returns the token for what only `check` blocks.

    The incarnation outlives such an edit, so the token ends with the next write.
    """
    return None if record.modified is None else make("allow", record, record.modified, sorted(values))


def _joined(found: Iterable[Token | None]) -> Token | None:
    parts = list(found)
    whole = [each for each in parts if each]
    return Token(",".join(each.value for each in whole), whole[0].resource) if whole == parts != [] else None
