"""What the engine does with secrets for a plugin that declines them, as the real one does.

We accept them, so as to know what not to print. So the marks are ours to take off and to put back.
"""

from __future__ import annotations

from typing import Any

from ..fields.wire import SECRET, SIGNATURE

_MARK = SECRET.encode()


def has_secret(message: Any) -> bool:
    """Searching the bytes is far quicker than a walk, and most values have none."""
    return _MARK in message.SerializeToString()


def _is_secret(value: Any) -> bool:
    fields = value.struct_value.fields
    return SIGNATURE in fields and fields[SIGNATURE].string_value == SECRET


def strip(struct: Any) -> None:
    for value in struct.fields.values() if has_secret(struct) else ():
        _strip(value)


def _strip(value: Any) -> None:
    if not has_secret(value):
        return
    while _is_secret(value):
        value.ParseFromString(value.struct_value.fields["value"].SerializeToString())
    if value.HasField("struct_value"):
        strip(value.struct_value)
    for item in value.list_value.values:
        _strip(item)


def restore(outputs: Any, inputs: Any) -> None:
    """Marks each output whose input holds a secret, block by block."""
    for key, given in inputs.fields.items() if has_secret(inputs) else ():
        if key not in outputs.fields or not has_secret(given) or _is_secret(value := outputs.fields[key]):
            continue
        if value.HasField("struct_value") and given.HasField("struct_value") and not _is_secret(given):
            restore(value.struct_value, given.struct_value)
        else:
            plain = value.SerializeToString()
            value.Clear()
            value.struct_value.fields["value"].ParseFromString(plain)
            value.struct_value[SIGNATURE] = SECRET
