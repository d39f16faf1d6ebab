"""pulumi-gcp's arguments as REST JSON, and back. Pure: no Google client, no network."""

from .pool_checks import pool_problem
from .pool_updates import is_gke_taint
from .routes import carries, unsendable

__all__ = ["carries", "is_gke_taint", "pool_problem", "unsendable"]
