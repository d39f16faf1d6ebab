"""Pulumi URNs and type tokens. Our own types and names here are stored in state, so they must not change."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

COMPONENT_PREFIX = "gcp-steady:index:"
LEDGER = "pulumi-python:dynamic/steady:Ledger"
STACK = "pulumi:pulumi:Stack"


def ledger_name(name: str) -> str:
    return f"{name}-ledger"


def ledger_properties(values: Mapping[str, Any]) -> dict[str, Any]:
    """Returns a ledger's values under names that Pulumi does not display."""
    return {f"__{name}": value for name, value in values.items()}


def ledger_values(properties: Mapping[str, Any]) -> dict[str, Any]:
    """Returns the reverse of `ledger_properties`. Before stored format 3, the names were displayed."""
    return {name.removeprefix("__"): value for name, value in properties.items()}


class Urn(NamedTuple):
    stack: str
    project: str
    #: The parents' types, then the resource's own.
    types: tuple[str, ...]
    name: str

    @classmethod
    def parse(cls, text: str) -> Urn:
        """Returns the parsed URN, or raises ValueError.

        The name is never split, so it cannot pose as a type.
        """
        parts = text.split("::", 3)
        if len(parts) < 4 or not text.startswith("urn:pulumi:"):
            raise ValueError("it is not of the form urn:pulumi:STACK::PROJECT::TYPE::NAME")
        return cls(parts[0].removeprefix("urn:pulumi:"), parts[1], tuple(parts[2].split("$")), parts[3])

    def __str__(self) -> str:
        return f"urn:pulumi:{self.stack}::{self.project}::{'$'.join(self.types)}::{self.name}"

    def child(self, token: str, name: str | None = None) -> Urn:
        """Returns the URN of a child of this resource, by default with the same name."""
        above = () if self.types == (STACK,) else self.types
        return self._replace(types=(*above, token), name=self.name if name is None else name)

    def sibling(self, token: str) -> Urn:
        """Returns the URN with another type, and the same parent and name."""
        return self._replace(types=(*self.types[:-1], token))

    @property
    def outer(self) -> Urn:
        """The parent's URN, assuming that the parent has the same name."""
        return self._replace(types=self.types[:-1])


def short_type(token: str) -> str:
    """Returns a type as Pulumi displays it: ``gcp:sql:Database`` for ``gcp:sql/database:Database``."""
    package, _, rest = token.partition(":")
    module, _, name = rest.rpartition(":")
    return f"{package}:{module.rpartition('/')[0]}:{name}" if "/" in module else token


def ledger_of(component: Urn) -> Urn:
    """Returns the URN of the component's ledger."""
    return component.child(LEDGER, ledger_name(component.name))
