name: steady-example
description: A GKE cluster with a GPU pool, a Dataproc cluster and a VM, behind the custom diff
runtime: python
