"""Reading URNs, and finding our components and the resources that they wrap in them."""

from __future__ import annotations

from typing import NamedTuple

from ..providers.table import Table
from ..providers.tables import TABLES

LEDGER = "pulumi-python:dynamic/steady:Ledger"
STACK = "pulumi:pulumi:Stack"
COMPONENT_PREFIX = "gcp-steady:index:"
#: The tables by the type of pulumi-gcp's resource, and by the type of our component.
RESOURCES = {table.token: table for table in TABLES.values()}
COMPONENTS = {COMPONENT_PREFIX + table.component: table for table in TABLES.values()}


class Urn(NamedTuple):
    #: ``urn:pulumi:stack::project``
    home: str
    #: The parents' types, then the resource's own.
    types: tuple[str, ...]
    name: str

    @classmethod
    def parse(cls, text: str) -> Urn:
        """Raises ValueError. The name comes last and is never searched, so it cannot pose as a type."""
        parts = text.split("::", 3)
        if len(parts) < 4 or not text.startswith("urn:pulumi:"):
            raise ValueError("it is not of the form urn:pulumi:STACK::PROJECT::TYPE::NAME")
        return cls("::".join(parts[:2]), tuple(parts[2].split("$")), parts[3])

    def __str__(self) -> str:
        return f"{self.home}::{'$'.join(self.types)}::{self.name}"


def wrapped_by(component: str, table: Table) -> str:
    """The URN of the pulumi-gcp resource inside one of our components."""
    urn = Urn.parse(component)
    return str(urn._replace(types=(*urn.types, table.token)))


def component_of(resource: str, parent: object) -> str | None:
    """`parent`, if it is the component of ours that wraps `resource`."""
    urn = Urn.parse(resource)
    table = COMPONENTS.get(urn.types[-2]) if len(urn.types) > 1 else None
    component = str(urn._replace(types=urn.types[:-1]))
    return component if table and table.token == urn.types[-1] and parent in (component, None) else None


def short_type(token: str) -> str:
    """A type as Pulumi displays it: ``gcp:sql:Database`` for ``gcp:sql/database:Database``."""
    package, _, rest = token.partition(":")
    module, _, name = rest.rpartition(":")
    return f"{package}:{module.rpartition('/')[0]}:{name}" if "/" in module else token
