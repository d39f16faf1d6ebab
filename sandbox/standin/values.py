"""Converts values between Pulumi's shape (camelCase, single blocks flattened) and Terraform's."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from sandbox.standin.schema import Block, Field
from sandbox.standin.terraform import UNKNOWN, Object

DEFAULTS = "__defaults"


@dataclass(frozen=True)
class Secret:
    value: Any


class InputError(ValueError):
    """An input that the provider binary cannot be given."""

    def __init__(self, path: str, reason: str) -> None:
        super().__init__(f"{path}: {reason}")
        self.path, self.reason = path, reason


def to_terraform(block: Block, properties: Object, *, strict: bool = True, path: str = "") -> Object:
    """Convert inputs or, if not `strict`, stored outputs, which may hold keys of other versions."""
    result: Object = {name: [] if f.nested and f.collection else None for name, f in block.by_name.items()}
    for wire, value in properties.items():
        if value is None or wire.startswith("__"):
            continue
        field = block.by_wire.get(wire)
        if field and field.name:
            result[field.name] = _field_to_terraform(field, value, strict, path + wire)
        elif strict and field:
            raise InputError(
                path + wire,
                "pulumi_gcp has this field, but the sandbox's terraform-provider-google binary does not",
            )
        elif strict:
            raise InputError(path + wire, "Invalid or unknown key")
    return result


def _field_to_terraform(field: Field, value: Any, strict: bool, path: str) -> Any:
    if value is UNKNOWN:
        return [value] if field.flattened and field.scalar else value
    if field.flattened:
        return [_element_to_terraform(field, value, strict, path)]
    if field.is_sequence:
        _expect(value, list, "a list", path)
        return [_element_to_terraform(field, item, strict, f"{path}[{i}]") for i, item in enumerate(value)]
    if field.collection == "map":
        _expect(value, dict, "a map", path)
        return {
            key: _element_to_terraform(field, item, strict, f"{path}.{key}")
            for key, item in value.items()
            if key != DEFAULTS and item is not None
        }
    return _element_to_terraform(field, value, strict, path)


def _element_to_terraform(field: Field, value: Any, strict: bool, path: str) -> Any:
    if value is UNKNOWN:
        return value
    if field.block:
        # The binary crashes on a null among blocks.
        value = {} if value is None else value
        _expect(value, dict, "an object", path)
        return to_terraform(field.block, value, strict=strict, path=f"{path}.")
    return value if value is None or field.scalar == "dynamic" else _coerce(field.scalar, value, path)


def _coerce(scalar: str, value: Any, path: str) -> Any:
    _expect(value, (str, int, float), f"a {scalar}", path)
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if scalar == "string":
        return str(value).lower() if isinstance(value, bool) else str(value)
    if scalar == "bool" and value in ("true", "false"):
        return value == "true"
    if scalar == "number" and isinstance(value, str):
        try:
            return _coerce(scalar, float(value), path)
        except ValueError:
            pass
    if isinstance(value, str) or isinstance(value, bool) != (scalar == "bool"):
        raise InputError(path, f"expected a {scalar}")
    return value


def _expect(value: Any, kind: type | tuple[type, ...], description: str, path: str) -> None:
    if not isinstance(value, kind):
        raise InputError(path, f"expected {description}")


def to_pulumi(block: Block, values: Object) -> Object:
    """Convert a state. Sets keep the provider's order, and an absent single block becomes null."""
    return {
        field.wire: _field_to_pulumi(field, values.get(name))
        for name, field in block.by_name.items()
        if field.wire
    }


def _field_to_pulumi(field: Field, value: Any) -> Any:
    if value is None or value is UNKNOWN:
        return value
    if field.flattened:
        return _element_to_pulumi(field, value[0]) if value else None
    if field.is_sequence:
        return [_element_to_pulumi(field, item) for item in value]
    if field.collection == "map":
        return {key: _element_to_pulumi(field, item) for key, item in value.items()}
    return _element_to_pulumi(field, value)


def _element_to_pulumi(field: Field, value: Any) -> Any:
    if field.block and isinstance(value, dict):
        return to_pulumi(field.block, value)
    # Terraform sends a number as text when a float would not hold it exactly.
    return float(value) if field.scalar == "number" and isinstance(value, str) else value


def mark_secrets(block: Block, value: Any) -> Any:
    """Wrap the fields that the schema calls secret, in an object or a list of objects."""
    if isinstance(value, list):
        return [mark_secrets(block, item) for item in value]
    if not isinstance(value, dict):
        return value
    marked = dict(value)
    for wire, item in value.items():
        field = block.by_wire.get(wire)
        if field and field.secret and item is not None and item is not UNKNOWN:
            marked[wire] = Secret(item)
        elif field and field.block:
            marked[wire] = mark_secrets(field.block, item)
    return marked


def reveal(value: Any) -> Any:
    """Remove every secret mark."""
    if isinstance(value, Secret):
        return reveal(value.value)
    if isinstance(value, dict):
        return {key: reveal(item) for key, item in value.items()}
    return [reveal(item) for item in value] if isinstance(value, list) else value


def has_unknowns(value: Any) -> bool:
    if isinstance(value, dict):
        value = list(value.values())
    return any(map(has_unknowns, value)) if isinstance(value, list) else value is UNKNOWN
