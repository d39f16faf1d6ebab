"""Google Kubernetes Engine, v1 and v1beta1."""

from sandbox.emulator.gke import cluster_updates, clusters, operations, pools

routes = [*clusters.routes, *cluster_updates.routes, *pools.routes, *operations.routes]
