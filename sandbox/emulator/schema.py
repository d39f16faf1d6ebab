"""Reads request bodies against the proto descriptors of Google's own clients."""

import functools
import importlib
import re
from collections.abc import Callable
from typing import Any

from google.protobuf import duration_pb2, field_mask_pb2, timestamp_pb2
from google.protobuf.descriptor import FieldDescriptor

from sandbox.emulator.documents import Json
from sandbox.emulator.errors import ApiError, invalid

# One message, as each version of its API describes it. The first version to know a field decides.
Message = tuple[Any, ...]

_WRITTEN_AS_TEXT = {
    "google.protobuf.Duration": duration_pb2.Duration,
    "google.protobuf.FieldMask": field_mask_pb2.FieldMask,
    "google.protobuf.Timestamp": timestamp_pb2.Timestamp,
}
# The provider sends these, and no client describes them.
_IGNORED = {("Network", "fingerprint"), ("NetworkRoutingConfig", "deleteBgpAlwaysCompareMed")}
_INT32 = (FieldDescriptor.CPPTYPE_INT32, FieldDescriptor.CPPTYPE_UINT32)
_INT64 = (FieldDescriptor.CPPTYPE_INT64, FieldDescriptor.CPPTYPE_UINT64)
_FLOAT = (FieldDescriptor.CPPTYPE_FLOAT, FieldDescriptor.CPPTYPE_DOUBLE)


@functools.cache
def message(api: str, name: str, version: str = "v1") -> Message:
    """Look a message up, importing its client on first use: that takes seconds for Compute."""
    packages = [f"{api}_v1"]
    if api == "container":
        # Enum numbers differ between the two versions, so the one that was called comes first.
        packages.insert(0 if version == "v1beta1" else 1, "container_v1beta1")
    classes = (getattr(importlib.import_module(f"google.cloud.{p}"), name, None) for p in packages)
    return tuple(cls.pb().DESCRIPTOR for cls in classes if cls is not None)


@functools.cache
def fields(described: Message) -> dict[str, list[Any]]:
    found: dict[str, list[Any]] = {}
    for descriptor in described:
        for field in descriptor.fields:
            for spelling in {field.json_name, field.name.rstrip("_")}:
                found.setdefault(spelling, []).append(field)
    return found


def as_stored(body: Any, described: Message) -> Json:
    """The body as the API would echo it. Raises for an unknown field or a value of the wrong type."""
    return _read_message(body, described, "", normalise=True)


def with_enum_names(body: Any, described: Message) -> Json:
    """The body as it was sent, except that integer enums are named."""
    return _read_message(body, described, "", normalise=False)


def _read_message(body: Any, described: Message, path: str, normalise: bool) -> Json:
    if not isinstance(body, dict):
        raise _bad_value(path, body)
    known = fields(described)
    result: Json = {}
    for key, value in body.items():
        if (described[0].name, key) in _IGNORED:
            continue
        if key not in known:
            raise invalid(
                f"Invalid JSON payload received. Unknown name \"{key}\" at '{path}': Cannot find field."
            )
        versions = known[key]
        if value is not None:
            value = _read_field(value, versions, f"{path}.{key}".lstrip("."), normalise)
        if not normalise:
            result[key] = value
        elif not _vanishes(value, versions[0]):
            result[versions[0].json_name] = value
    return result


def _is_map(field: Any) -> bool:
    return field.message_type is not None and field.message_type.GetOptions().map_entry


def _is_repeated(field: Any) -> bool:
    # protobuf 6 replaced `label` by `is_repeated`.
    return field.is_repeated if hasattr(field, "is_repeated") else field.label == field.LABEL_REPEATED


def _read_field(value: Any, versions: list[Any], path: str, normalise: bool) -> Any:
    if _is_map(versions[0]):
        if not isinstance(value, dict):
            raise _bad_value(path, value)
        entries = [field.message_type.fields_by_name["value"] for field in versions]
        return {key: _read_value(item, entries, f"{path}.{key}", normalise) for key, item in value.items()}
    if _is_repeated(versions[0]):
        if not isinstance(value, list):
            raise _bad_value(path, value)
        # Assumed: Google skips the null in the provider's `nodeAffinities: [null]`.
        return [
            None if item is None else _read_value(item, versions, f"{path}[{index}]", normalise)
            for index, item in enumerate(value)
            if item is not None or not normalise
        ]
    return _read_value(value, versions, path, normalise)


def _read_value(value: Any, versions: list[Any], path: str, normalise: bool) -> Any:
    field = versions[0]
    if field.enum_type is not None:
        return _read_enum(value, versions, path)
    if field.message_type is not None and not field.message_type.full_name.startswith("google.protobuf."):
        return _read_message(value, tuple(f.message_type for f in versions), path, normalise)
    if not normalise:
        return value
    if value and (allowed := _text_enum(field)) and str(value) not in allowed:
        raise _bad_value(path, value)
    try:
        return _scalar_reader(field)(value)
    except (AttributeError, TypeError, ValueError):
        raise _bad_value(path, value) from None


def _read_enum(value: Any, versions: list[Any], path: str) -> str:
    for field in versions:
        if value == "":
            return field.enum_type.values[0].name
        if isinstance(value, str) and value.upper() in field.enum_type.values_by_name:
            return value.upper()
        if isinstance(value, int) and value in field.enum_type.values_by_number:
            return field.enum_type.values_by_number[value].name
    raise _bad_value(path, value)


@functools.cache
def _text_enum(field: Any) -> frozenset[str]:
    """Compute types its enums as text, and lists their values in a nested enum named after the field."""
    name = field.json_name[0].upper() + field.json_name[1:]
    enum = field.containing_type.enum_types_by_name.get(name)
    return frozenset(enum.values_by_name if enum else ())


@functools.cache
def _scalar_reader(field: Any) -> Callable[[Any], Any]:
    if field.message_type is not None:
        if field.message_type.full_name in _WRITTEN_AS_TEXT:
            return functools.partial(_respell, _WRITTEN_AS_TEXT[field.message_type.full_name])
        wrapped = field.message_type.fields_by_name.get("value")
        return _scalar_reader(wrapped) if wrapped else dict
    if field.cpp_type in _INT64:
        return lambda value: str(_integer(value))
    if field.cpp_type in _INT32:
        return _integer
    if field.cpp_type in _FLOAT:
        return float
    return functools.partial(_of_type, bool if field.cpp_type == field.CPPTYPE_BOOL else str)


def _integer(value: Any) -> int:
    if not re.fullmatch(r"-?\d+(\.0)?", str(value)):
        raise ValueError(value)
    return int(value)


def _of_type(expected: type, value: Any) -> Any:
    if not isinstance(value, expected):
        raise TypeError(value)
    return value


def _respell(well_known: Any, text: str) -> str:
    """Timestamps come back in UTC, and durations without trailing zeros."""
    if text == "":
        return text
    parsed = well_known()
    parsed.FromJsonString(text)
    return parsed.ToJsonString()


def _vanishes(value: Any, field: Any) -> bool:
    """Recorded: false and zero survive only in fields that track presence."""
    if value is None or value == "":
        return True
    if _is_repeated(field):
        return not value
    if field.has_presence:
        return False
    if field.enum_type is not None:
        return value == field.enum_type.values[0].name
    return value == "0" if field.cpp_type in _INT64 else not value


def _bad_value(path: str, value: Any) -> ApiError:
    return invalid(f"Invalid JSON payload received. Invalid value at '{path}': {value!r}")
