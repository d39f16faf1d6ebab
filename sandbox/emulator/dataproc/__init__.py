"""Dataproc, v1."""

from sandbox.emulator.dataproc import clusters, jobs, operations, policies

routes = [*clusters.routes, *jobs.routes, *policies.routes, *operations.routes]
