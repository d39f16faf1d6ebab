"""pulumi-gcp's clusters, node pools and VMs, behind a diff that replaces nothing without approval."""

from .compute import ComputeInstance
from .dataproc import DataprocCluster
from .errors import ArgumentError, Refused, StateError, SteadyError
from .gke import GkeCluster
from .node_pool import GkeNodePool

__all__ = [
    "ArgumentError",
    "ComputeInstance",
    "DataprocCluster",
    "GkeCluster",
    "GkeNodePool",
    "Refused",
    "StateError",
    "SteadyError",
]
