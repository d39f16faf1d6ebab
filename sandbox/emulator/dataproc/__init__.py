"""Dataproc, v1."""

from sandbox.emulator.dataproc import clusters, operations, policies

routes = [*clusters.routes, *policies.routes, *operations.routes]
