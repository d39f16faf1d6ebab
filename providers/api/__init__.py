"""The cloud calls behind the routes. A Google library is imported only when a call needs it."""

from .errors import Gone
from .session import Session
from .settings import SETTINGS

__all__ = ["SETTINGS", "Gone", "Session"]
