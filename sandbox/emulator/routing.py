"""Requests, and the table that maps them to handlers."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from werkzeug.datastructures import Headers

from sandbox.emulator.documents import Json
from sandbox.emulator.errors import ApiError
from sandbox.emulator.operations import Operation, Operations
from sandbox.emulator.store import Transaction


@dataclass(eq=False)
class Request:
    method: str
    path: str
    query: dict[str, str]
    headers: Headers = field(repr=False)
    body: Any
    """The JSON as sent, or None."""
    status: int = 0
    """0 while unanswered, and for good if the connection was dropped."""
    named_body: Any = field(default=None, repr=False)
    """`body`, with integer enums as names."""
    target: str = ""
    """The id of the resource addressed; after a create, of the new one."""

    @property
    def is_write(self) -> bool:
        reads = ("/wait", "/token", ":generateAccessToken")
        return self.method != "GET" and not self.path.endswith(reads)

    @property
    def token(self) -> str:
        scheme, _, token = self.headers.get("Authorization", "").partition(" ")
        return token if scheme.lower() == "bearer" else ""


@dataclass
class Call:
    """What a handler works with."""

    id: str
    """The resource or collection addressed, without version or verb."""
    verb: str
    query: dict[str, str]
    body: Json
    """Checked and normalised as the API would store it."""
    sent: Json
    """Still with its nulls, falses and empty lists, which clear fields in a patch."""
    tx: Transaction
    operations: Operations

    def poll(self) -> Json:
        operation = self.operations.by_id.get(self.id)
        if operation is None:
            raise ApiError(404, f"Not found: {self.id}.")
        if not operation.ended:
            self.operations.look_at(operation.target)
        return operation.view()


Handler = Callable[[Call], Json | Operation]


@dataclass(frozen=True)
class Route:
    api: str
    method: str
    pattern: re.Pattern[str]
    message: str
    handler: Handler


class Routes(list[Route]):
    def __init__(self, api: str) -> None:
        super().__init__()
        self.api = api

    def on(
        self, method: str, path: str, message: str = "", *, verb: str = ""
    ) -> Callable[[Handler], Handler]:
        """Register a handler. In `path`, `*` is one segment; `message` names the body's proto type."""
        prefix, separator = ("/compute/(v1|beta)", "/") if self.api == "compute" else ("/(v1|v1beta1)", ":")
        suffix = f"{separator}(?P<verb>{verb})" if verb else "(?P<verb>)"
        pattern = re.compile(f"{prefix}/(?P<id>{path.replace('*', '[^/:]+')}){suffix}")

        def register(handler: Handler) -> Handler:
            self.append(Route(self.api, method, pattern, message, handler))
            return handler

        return register
