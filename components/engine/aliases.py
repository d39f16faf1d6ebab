"""The URNs that a resource may have had before."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import pulumi

from ...providers.urns import Urn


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
    for alias in parent._aliases if parent else ():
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
