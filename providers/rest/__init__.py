"""pulumi-gcp's arguments as REST JSON, and back. Pure: no Google client, no network."""

from .pool_updates import is_gke_taint
from .routes import carries, unsendable

__all__ = ["carries", "is_gke_taint", "unsendable"]
