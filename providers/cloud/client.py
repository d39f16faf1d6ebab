"""What the routes of every kind of resource share."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping
from contextlib import AbstractContextManager
from typing import Any, ClassVar, NamedTuple

from ..fields.route import RouteError, Step
from ..fields.values import Path, dig
from .caller import Caller, Write
from .errors import Gone, NotFound, one_line
from .mapping import Json

#: A new operation can be unknown to the first few polls.
_EARLY_POLLS = 10


class Power(NamedTuple):
    """The output that says whether a resource runs, its two values, and the argument that allows a stop."""

    status: str
    on: str
    off: str
    allowed_by: str


class Client(ABC):
    """One resource in one session. A service's `client` module names its subclass `CLIENT`."""

    #: The shape of pulumi-gcp's ID, as a regular expression in which * is one segment.
    ID: ClassVar[str]
    #: The fields that the API cannot always be asked for.
    UNSEEN: ClassVar[tuple[str, ...]] = ()
    #: For a resource that some routes stop.
    POWER: ClassVar[Power | None] = None

    def __init__(self, caller: Caller, label: str) -> None:
        self.caller = caller
        #: The resource as messages name it.
        self.label = label
        self.rehearsing = False
        #: A route may create the resource, so it is no failure if that is absent.
        self.creating = False
        self._arrived: Callable[[], bool] = bool

    @abstractmethod
    def observe(self, about: Collection[Path] | None = None) -> Json:
        """The fields that routes can touch, live, in the shape of pulumi-gcp's outputs.

        What costs further calls is read only as far as the paths in `about` lead into it.
        """

    @abstractmethod
    def is_at_rest(self) -> bool: ...

    @abstractmethod
    def poll(self, operation: Any) -> tuple[bool, str]:
        """Whether the operation is done, and its error text if it failed."""

    def is_done(self, step: Step) -> bool:
        """Whether nothing is left to do for a step whose values have arrived."""
        return True

    def is_unseen(self, path: Path, live: Json) -> bool:
        """Whether `live` leaves out a value that the resource may well have."""
        return path[-1] in self.UNSEEN and dig(live, path) is None

    def check(self, step: Step) -> None:
        """Build every call of `step` and send none, so that an impossible one leaves nothing half done."""
        if refused := [field for field in step.fields if not step.route.carries(field)]:
            raise RouteError(
                f"The route {step.route.name} cannot change {', '.join(refused)}. Nothing was sent."
            )
        self.rehearsing = True
        try:
            step.route.send(self, step)
        finally:
            self.rehearsing = False

    def run(self, step: Step, arrived: Callable[[], bool]) -> None:
        """Make the calls and wait for them. `arrived` is asked before a call in doubt is repeated."""
        self._arrived = arrived
        try:
            step.route.send(self, step)
        finally:
            self._arrived = bool

    def is_on(self, live: Json) -> bool:
        return bool(self.POWER and live.get(self.POWER.status) == self.POWER.on)

    def is_off(self, live: Json) -> bool:
        return bool(self.POWER and live.get(self.POWER.status) == self.POWER.off)

    def stopped(self, resume: bool, declared: Mapping[str, Any]) -> AbstractContextManager[None]:
        """Keep the resource stopped for the block, then start it if it was running or `resume` is true."""
        raise RouteError(f"The {self.label} cannot be stopped or started.")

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

    def change(self, action: str, build: Callable[[], Write | None]) -> None:
        """Make one write, unless `build` finds nothing to send, and wait for its operation."""
        if self.rehearsing:
            build()
            return
        self.caller.report(f"Starting to {action}")
        try:
            operation = self.caller.write(action, build, self.rest, self._arrived)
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
