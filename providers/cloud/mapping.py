"""The vocabulary of the mapping tables: what one argument looks like on either side."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from ..fields.times import in_utc, seconds

Json = dict[str, Any]


def _unchanged(value: Any) -> Any:
    return value


@dataclass(frozen=True)
class Leaf:
    """An argument that travels as one value: a scalar, a list of scalars or a map."""

    send: Callable[[Any], Any] = _unchanged
    read: Callable[[Any], Any] = _unchanged
    #: Dotted place in the parent's REST object, where it is not the argument's name in camel case.
    at: str | None = None
    #: What pulumi-gcp sends when the enclosing block is written without this argument.
    default: Any = None
    #: What the API means by leaving the field out of an object that is there.
    silent: Any = None
    #: The API tells false or zero from absent.
    explicit: bool = False
    #: Fields of the same REST object that cannot be set beside this one.
    excludes: tuple[str, ...] = ()
    #: Set by the API, so never sent.
    output: bool = False

    def __call__(self, at: str | None = None, **changes: Any) -> Leaf:
        return replace(self, at=at or self.at, **changes)


@dataclass(frozen=True)
class Block:
    """An argument with arguments of its own. A `None` among them steers pulumi-gcp and has no REST field."""

    fields: Mapping[str, Leaf | Block | None] = field(repr=False)
    at: str | None = None
    #: A list on both sides.
    many: bool = False
    #: A list of at most one in pulumi-gcp, an object in REST.
    boxed: bool = False
    #: Means something even when it is empty.
    marker: bool = False
    excludes: tuple[str, ...] = ()


def _duration(value: Any) -> str:
    """Spell seconds as the API answers them; leave anything else for the client to reject."""
    if (length := seconds(str(value))) is None:
        return str(value)
    digits = next((n for n in (0, 3, 6) if length == round(length, n)), 9)
    return f"{length:.{digits}f}s"


def _text(value: Any) -> str:
    """Pulumi turns a number or a boolean into text where the schema asks for text."""
    if isinstance(value, bool):
        return str(value).lower()
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _enum(value: Any) -> Any:
    return None if str(value).endswith("UNSPECIFIED") else value


TEXT = Leaf(_text)
ENUM = Leaf(_enum)
FLAG = Leaf(bool, silent=False)
INT = Leaf(int, int)
LONG = Leaf(lambda value: str(int(value)) if int(value) else None, int)
FLOAT = Leaf(float, float)
DURATION = Leaf(_duration)
TIMESTAMP = Leaf(in_utc)
TEXTS = Leaf(lambda values: [_text(value) for value in values if value is not None], list)
MAP = Leaf(lambda items: {key: _text(value) for key, value in items.items() if value is not None}, dict)
