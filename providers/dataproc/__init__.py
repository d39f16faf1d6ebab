"""Dataproc: clusters."""
