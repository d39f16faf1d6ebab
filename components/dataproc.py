"""DataprocCluster."""

from __future__ import annotations

import pulumi_gcp

from ..providers.tables import DATAPROC
from .base import Steady
from .signatures import DataprocClusterSignature


class DataprocCluster(DataprocClusterSignature, Steady):
    """`pulumi_gcp.dataproc.Cluster` behind the custom diff. It takes its arguments and `allow_replace`."""

    _table = DATAPROC
    _wrapped = staticmethod(lambda: pulumi_gcp.dataproc.Cluster)
