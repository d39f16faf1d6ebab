"""The resources that have a table."""

from functools import cache
from typing import Any

from .compute.instance import INSTANCE as INSTANCE
from .data_types import LOSSES
from .dataproc.cluster import DATAPROC as DATAPROC
from .decision.model import Change, Table, Verdict
from .fields import wire
from .fields.catalog import snake
from .fields.paths import NO_CATALOG
from .gke.cluster import CLUSTER as CLUSTER
from .gke.node_pool import NODE_POOL as NODE_POOL
from .urns import short_type

#: Each table that is imported above, by pulumi-gcp's class.
TABLES = {each.kind: each for each in list(globals().values()) if isinstance(each, Table)}
#: The same by the type of pulumi-gcp's resource, and by the type of our component.
RESOURCES = {table.token: table for table in TABLES.values()}
COMPONENTS = {table.component_token: table for table in TABLES.values()}


@cache
def table_for(token: str) -> Table:
    """Returns a type's table. For any other type, one that has no rules and can only name it and mark it."""
    loss = LOSSES.get(token, "It {would} be deleted.")
    return RESOURCES.get(token) or Table(
        token, token, short_type(token), "resource", loss, "", "", (), "", lambda state: [], 0, ()
    )


def forcing_change(name: str, old: Any, new: Any) -> Change:
    """Returns the change of an argument that replaces a resource without a table. It takes wire forms."""
    marked: set[str] = set()
    old, new = (wire.read(NO_CATALOG, side, marked) for side in (old, new))
    return Change(
        snake(name), Verdict.REPLACES, old, new, "forces the replacement", (name,), secret=bool(marked)
    )
