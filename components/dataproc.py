"""DataprocCluster."""

from __future__ import annotations

from ..providers.kinds import DATAPROC
from .base import Steady
from .signatures import DataprocClusterSignature


class DataprocCluster(DataprocClusterSignature, Steady):
    """`pulumi_gcp.dataproc.Cluster` behind the custom diff.

    It takes the same arguments, `allow_replace` and `rollover`.
    """

    _table = DATAPROC
