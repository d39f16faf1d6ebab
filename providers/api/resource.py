"""What the routes of every kind of resource share."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping
from typing import Any

from ..jobs import Job, RouteError
from ..rest.shapes import Json
from .caller import Caller, Write
from .errors import Gone, NotFound
from .failures import one_line

Arrived = Callable[[], bool]

#: A new operation can be unknown to the first few polls.
_EARLY_POLLS = 10


def never() -> bool:
    """For a step whose outcome the job's own check says nothing about."""
    return False


class Resource(ABC):
    def __init__(self, caller: Caller, label: str) -> None:
        self.caller = caller
        #: The resource as messages name it.
        self.label = label

    @abstractmethod
    def observe(self, pools: Collection[str] | None) -> Json: ...

    @abstractmethod
    def check(self, job: Job) -> None:
        """Raise what can be known against `job` without writing."""

    @abstractmethod
    def run(self, job: Job, arrived: Arrived) -> None: ...

    @abstractmethod
    def is_at_rest(self) -> bool: ...

    @abstractmethod
    def poll(self, operation: Any) -> tuple[bool, str]:
        """Whether the operation is done, and its error text if it failed."""

    def rest(self) -> None:
        self.caller.wait(f"an earlier operation on {self.label}", self.is_at_rest)

    def fetch(self, call: Callable[[], Json]) -> Json:
        """Read the resource itself, for which 404 means that it is gone."""
        try:
            return self.caller.read(f"read {self.label}", call)
        except NotFound:
            raise Gone(
                f"The {self.label} no longer exists.\nRun `pulumi refresh`, then `pulumi up` to recreate it."
            ) from None

    def change(self, action: str, build: Callable[[], Write | None], arrived: Arrived) -> None:
        """Make one write and wait for its operation."""
        self.caller.report(f"Starting to {action}")
        try:
            operation = self.caller.write(action, build, self.rest, arrived)
        except Gone:
            raise
        except NotFound:
            # Raises Gone if it is the resource that is missing.
            self.is_at_rest()
            raise
        if operation is not None:
            self._finish(action, operation)

    def _finish(self, action: str, operation: Any) -> None:
        misses = 0

        def finished() -> bool:
            nonlocal misses
            try:
                done, error = self.caller.read(
                    f"follow the operation to {action}", lambda: self.poll(operation)
                )
            except NotFound:
                misses += 1
                if misses > _EARLY_POLLS:
                    raise
                return False
            if done and error:
                raise RouteError(
                    self.caller.scrub(f"The operation to {action} failed: {one_line(error)}.\n")
                    + "Remove the cause or revert the change, then run `pulumi up` again."
                )
            return done

        self.caller.wait(f"the operation to {action}", finished)


def error_text(error: Mapping[str, Any] | None) -> str:
    """The text of a ``google.rpc.Status``; empty if it reports no error."""
    if not error:
        return ""
    return str(error.get("message") or f"error code {error.get('code')}")
