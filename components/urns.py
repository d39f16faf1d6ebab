"""URNs: ours, and the ones that a resource may have had before."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import pulumi

from ..providers.table import Table
from ..providers.tables import TABLES

# Type tokens and child names are a stored format.
LEDGER_TOKEN = "pulumi-python:dynamic/steady:Ledger"
_STACK_TOKEN = "pulumi:pulumi:Stack"


def component_token(table: Table) -> str:
    return f"gcp-steady:index:{table.component}"


def ledger_name(name: str) -> str:
    return f"{name}-ledger"


_WRAPPED = {component_token(table): table.token for table in TABLES.values()}


class Urn(NamedTuple):
    stack: str
    project: str
    types: tuple[str, ...]
    name: str

    @classmethod
    def parse(cls, text: str) -> Urn:
        stack, project, types, name = text.removeprefix("urn:pulumi:").split("::", 3)
        return cls(stack, project, tuple(types.split("$")), name)

    def __str__(self) -> str:
        return f"urn:pulumi:{self.stack}::{self.project}::{'$'.join(self.types)}::{self.name}"

    def child(self, token: str, name: str) -> Urn:
        above = () if self.types == (_STACK_TOKEN,) else self.types
        return self._replace(types=(*above, token), name=name)

    def unwrapped(self) -> list[Urn]:
        """What this would be if our component, and then also those above it, were plain pulumi-gcp."""
        plain = tuple(_WRAPPED.get(token, token) for token in self.types)
        return [self._replace(types=(*self.types[:-1], plain[-1])), self._replace(types=plain)]


async def aliased(aliases: Sequence[Any], own: Urn) -> list[Urn]:
    """The URNs that a resource's `aliases` stand for."""
    found = []
    for alias in [await _resolved(each) for each in aliases]:
        if isinstance(alias, str):
            found.append(Urn.parse(alias))
        elif alias is not None:
            parent = await _resolved(
                alias.parent.urn if isinstance(alias.parent, pulumi.Resource) else alias.parent
            )
            above = own._replace(types=() if parent is None else own.types[:-1])
            above = Urn.parse(parent) if isinstance(parent, str) else above
            given = {
                key: await _resolved(getattr(alias, key)) for key in ("name", "type_", "stack", "project")
            }
            name, token, stack, project = (
                value if isinstance(value, str) else "" for value in given.values()
            )
            urn = above.child(token or own.types[-1], name or own.name)
            found.append(urn._replace(stack=stack or urn.stack, project=project or urn.project))
    return found


async def inherited(parent: pulumi.Resource | None, own: Urn) -> list[Urn]:
    """The URNs that `own` had under the aliases of its direct parent. The name follows the parent's."""
    found = []
    for alias in getattr(parent, "_aliases", ()):
        assert parent
        above, prefix = Urn.parse(await _resolved(alias)), parent.pulumi_resource_name
        name = above.name + own.name.removeprefix(prefix) if own.name.startswith(prefix) else own.name
        # The second is where a run has left it that moved the parent and ended there.
        found += [above.child(own.types[-1], name), own._replace(name=name)]
    return found


async def _resolved(value: Any) -> Any:
    if value is None or value is ... or isinstance(value, (str, pulumi.Alias)):
        return value
    return await pulumi.Output.from_input(value).future()
