"""What pulumi-gcp does to a resource's inputs: in Check, on refresh and on import."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Collection
from typing import Any

from sandbox.standin.schema import Block, Field
from sandbox.standin.terraform import Object
from sandbox.standin.values import DEFAULTS

# The provider rewrites these on their way into state, so a refresh leaves the user's spelling alone.
_RESPELLED_IN_STATE = {"oauth_scopes", "service_account_scopes", "scopes"}


def generated_name(logical_name: str, olds: Object, seed: bytes) -> str:
    """The name of a resource whose code gives none. The engine passes no `olds` for a replacement."""
    if isinstance(olds.get("name"), str):
        return olds["name"]
    return f"{logical_name}-{hashlib.sha256(seed or os.urandom(16)).hexdigest()[:7]}"


def with_defaults(block: Block, news: Any, olds: Any, skip: Collection[str] = (), path: str = "") -> Any:
    """Fill in defaults and list them in `__defaults`, except at the Terraform paths in `skip`."""
    if isinstance(news, list):
        olds = olds if isinstance(olds, list) else []
        return [
            with_defaults(block, item, olds[i] if i < len(olds) else None, skip, path)
            for i, item in enumerate(news)
        ]
    if not isinstance(news, dict):
        return news
    olds = olds if isinstance(olds, dict) else {}
    # A refresh removes the top-level list when it is empty. Any old value then passes for a default.
    reusable = olds.get(DEFAULTS, olds)
    result = {wire: value for wire, value in news.items() if value is not None}
    filled = []
    for wire, field in block.by_wire.items():
        if wire in result:
            if field.block:
                inner = f"{path}{field.name}."
                result[wire] = with_defaults(field.block, result[wire], olds.get(wire), skip, inner)
        elif _has_default(field) and path + field.name not in skip:
            reused = wire in reusable and olds.get(wire) is not None
            if reused or field.default:
                result[wire] = olds[wire] if reused else field.default
                filled.append(wire)
    result[DEFAULTS] = sorted(filled)
    return result


def _has_default(field: Field) -> bool:
    return field.default is not None and not field.computed and not field.deprecated


def refreshed(block: Block, inputs: Object, outputs: Object, nested: bool = False) -> Object:
    """Rewrite the inputs that exist from the outputs. Nothing is added, not even to a list or a map."""
    result = {
        wire: _refreshed_value(block.by_wire[wire], value, outputs[wire])
        for wire, value in inputs.items()
        if wire in outputs and wire in block.by_wire
    }
    unchanged = [wire for wire in inputs.get(DEFAULTS, []) if result.get(wire) == inputs.get(wire)]
    if unchanged or (nested and DEFAULTS in inputs):
        result[DEFAULTS] = unchanged
    return result


def _refreshed_value(field: Field, old: Any, new: Any) -> Any:
    if isinstance(old, list) and isinstance(new, list):
        if field.collection == "set" and field.block:
            new = _closest_first(old, new)
        return [_refreshed_value(field, *pair) for pair in zip(old, new, strict=False)]
    if isinstance(old, dict) and isinstance(new, dict):
        return refreshed(field.block, old, new, True) if field.block else {k: new[k] for k in old if k in new}
    return old if field.name in _RESPELLED_IN_STATE and isinstance(new, str) else new


def _closest_first(old: list[Object], new: list[Object]) -> list[Object]:
    remaining, ordered = list(new), []
    for wanted in old[: len(new)]:
        scores = [sum(item.get(key) == value for key, value in wanted.items()) for item in remaining]
        ordered.append(remaining.pop(scores.index(max(scores))))
    return ordered


def imported(block: Block, outputs: Object) -> Object:
    """The inputs that describe a resource found in the cloud: its arguments, less defaults and zeros."""
    result: Object = {}
    for wire, field in block.by_wire.items():
        value = outputs.get(wire)
        if field.output or value is None:
            continue
        if field.block and isinstance(value, list):
            value = [imported(field.block, item or {}) for item in value]
        elif field.block:
            value = imported(field.block, value)
        elif isinstance(value, dict):
            value = value | {DEFAULTS: []}
        is_zero = not value or value == {DEFAULTS: []}
        needless = value == field.default if _has_default(field) else is_zero
        if field.required or not needless:
            result[wire] = value
    return result | {DEFAULTS: []}
