"""Pulumi's plugin protocol: its generated messages, and property values as they travel."""

from __future__ import annotations

import importlib
import importlib.util
import sys
import types
from pathlib import Path
from typing import Any

from sandbox.standin.terraform import UNKNOWN, Object
from sandbox.standin.values import Secret

_SIGNATURE = "4dabf18193072939515e22adb298388d"
_SECRET = "1b47061264138c4ac30d75fd1eb44270"
_UNKNOWN_STRING = "04da6b54-80e4-46f7-96ec-b56ff0331ba9"
_UNKNOWNS = {
    _UNKNOWN_STRING,
    "1c4a061d-8072-4f0a-a4cb-0ff528b18fe7",  # bool
    "3eeb2bf0-c639-47a8-9e75-3b44932eb421",  # number
    "6a19a0b0-7e62-4c92-b797-7f8e31da9cc2",  # array
    "dd056dcd-154b-4c76-9bd3-c8f88648b5ff",  # object
}


def messages(name: str) -> Any:
    """Load one of the SDK's generated modules alone: importing `pulumi` takes longer than all the rest."""
    package = "_pulumi_messages"
    if package not in sys.modules:
        spec = importlib.util.find_spec("pulumi")
        assert spec and spec.origin
        sys.modules[package] = types.ModuleType(package)
        sys.modules[package].__path__ = [str(Path(spec.origin).parent / "runtime" / "proto")]
    return importlib.import_module(f"{package}.{name}_pb2")


def decode(struct: Any) -> Object:
    """Read properties, without their secret marks."""
    return {key: _decode(value) for key, value in struct.fields.items()}


def _decode(value: Any) -> Any:
    kind = value.WhichOneof("kind")
    if kind == "struct_value":
        decoded = decode(value.struct_value)
        return decoded.get("value") if decoded.get(_SIGNATURE) == _SECRET else decoded
    if kind == "list_value":
        return [_decode(item) for item in value.list_value.values]
    if kind in (None, "null_value"):
        return None
    scalar = getattr(value, kind)
    return UNKNOWN if scalar in _UNKNOWNS else scalar


def encode(value: Any, *, unknowns: bool = True) -> Any:
    """Return plain data for a `Struct` field. Without `unknowns`, they become null."""
    if isinstance(value, dict):
        return {key: encode(item, unknowns=unknowns) for key, item in value.items()}
    if isinstance(value, list):
        return [encode(item, unknowns=unknowns) for item in value]
    if isinstance(value, Secret):
        return {_SIGNATURE: _SECRET, "value": encode(value.value, unknowns=unknowns)}
    if value is UNKNOWN:
        return _UNKNOWN_STRING if unknowns else None
    return value
