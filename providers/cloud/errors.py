"""The failures that callers and routes tell apart."""

from __future__ import annotations

from ..fields.route import RouteError


class Gone(RouteError):
    """The resource does not exist."""


class NotFound(RouteError):
    """A call answered 404, which may be about something that the request refers to."""


class Denied(RouteError):
    """A call answered 403."""


def refuse_unsendable(paths: list[str]) -> None:
    if paths:
        raise RouteError(
            f"The v1 API, which in-place changes go through, cannot express {', '.join(paths)}.\n"
            "Nothing was sent, since the call would drop that. Remove it, or revert the change."
        )


def one_line(text: object) -> str:
    return " ".join(str(text).split()).rstrip(".")
