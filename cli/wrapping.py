"""Telling the resources inside our components from plain ones."""

from __future__ import annotations

from ..providers.kinds import COMPONENTS
from ..providers.urns import Urn


def component_of(resource: str, parent: object) -> str | None:
    """`parent`, if it is the component of ours that wraps `resource`."""
    urn = Urn.parse(resource)
    table = COMPONENTS.get(urn.types[-2]) if len(urn.types) > 1 else None
    return (
        str(urn.outer)
        if table and table.token == urn.types[-1] and parent in (str(urn.outer), None)
        else None
    )
