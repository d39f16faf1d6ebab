"""The rules of each resource, as data."""

from .cluster import CLUSTER
from .dataproc import DATAPROC
from .instance import INSTANCE
from .node_pool import NODE_POOL

TABLES = {table.kind: table for table in (CLUSTER, NODE_POOL, DATAPROC, INSTANCE)}

__all__ = ["CLUSTER", "DATAPROC", "INSTANCE", "NODE_POOL", "TABLES"]
