"""Updating and replacing node pools, whether they are resources of their own or part of a cluster.

Start at `lifecycle`, through which the decision asks `replacement` and `resumption` what is to be done.
`routes` and `rollover` then make the calls.
"""
