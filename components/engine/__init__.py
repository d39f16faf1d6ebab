"""Every use of Pulumi below its public SDK. Look here first after an upgrade of Pulumi."""

from .support import check

check()
