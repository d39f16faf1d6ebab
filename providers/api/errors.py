"""The failures that callers and routes tell apart."""

from __future__ import annotations

from ..jobs import RouteError


class Gone(RouteError):
    """The resource does not exist."""


class NotFound(RouteError):
    """A call answered 404, which may be about something that the request refers to."""


class Denied(RouteError):
    """A call answered 403."""
