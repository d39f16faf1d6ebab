"""Compute Engine, v1 and beta. Bodies are checked against v1."""

from sandbox.emulator.compute import (
    catalog,
    disks,
    instance_updates,
    instances,
    interfaces,
    networks,
    operations,
)

routes = [
    *instances.routes,
    *instance_updates.routes,
    *interfaces.routes,
    *disks.routes,
    *networks.routes,
    *catalog.routes,
    *operations.routes,
]
