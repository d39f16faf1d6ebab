"""The resources that have a table."""

from .compute.instance import INSTANCE
from .dataproc.cluster import DATAPROC
from .gke.cluster import CLUSTER
from .gke.node_pool import NODE_POOL

TABLES = {table.kind: table for table in (CLUSTER, NODE_POOL, DATAPROC, INSTANCE)}
#: The same by the type of pulumi-gcp's resource, and by the type of our component.
RESOURCES = {table.token: table for table in TABLES.values()}
COMPONENTS = {table.component_token: table for table in TABLES.values()}

__all__ = ["CLUSTER", "COMPONENTS", "DATAPROC", "INSTANCE", "NODE_POOL", "RESOURCES", "TABLES"]
