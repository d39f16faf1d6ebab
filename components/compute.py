"""ComputeInstance."""

from __future__ import annotations

from ..providers.kinds import INSTANCE
from .base import Steady
from .signatures import ComputeInstanceSignature


class ComputeInstance(ComputeInstanceSignature, Steady):
    """`pulumi_gcp.compute.Instance` behind the custom diff. It takes its arguments and `allow_replace`."""

    _table = INSTANCE
