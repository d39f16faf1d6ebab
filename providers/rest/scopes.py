"""OAuth scope aliases, as pulumi-gcp expands them for nodes."""

from __future__ import annotations

from collections.abc import Iterable

_PREFIX = "https://www.googleapis.com/auth/"
_SUFFIXES = {
    "bigquery": "bigquery",
    "cloud-platform": "cloud-platform",
    "cloud-source-repos": "source.full_control",
    "cloud-source-repos-ro": "source.read_only",
    "compute-ro": "compute.readonly",
    "compute-rw": "compute",
    "datastore": "datastore",
    "logging-write": "logging.write",
    "monitoring": "monitoring",
    "monitoring-read": "monitoring.read",
    "monitoring-write": "monitoring.write",
    "pubsub": "pubsub",
    "service-control": "servicecontrol",
    "service-management": "service.management.readonly",
    "sql": "sqlservice",
    "sql-admin": "sqlservice.admin",
    "storage-full": "devstorage.full_control",
    "storage-ro": "devstorage.read_only",
    "storage-rw": "devstorage.read_write",
    "taskqueue": "taskqueue",
    "trace": "trace.append",
    "useraccounts-ro": "cloud.useraccounts.readonly",
    "useraccounts-rw": "cloud.useraccounts",
    "userinfo-email": "userinfo.email",
}

#: What pulumi-gcp gives a pool that has no ``node_config``.
NODE_DEFAULTS = (
    "storage-ro",
    "logging-write",
    "monitoring",
    "service-management",
    "service-control",
    "trace",
)


def expand(scopes: Iterable[str]) -> list[str]:
    """Each scope once, as a URL."""
    return list(
        dict.fromkeys(_PREFIX + _SUFFIXES[scope] if scope in _SUFFIXES else scope for scope in scopes)
    )
