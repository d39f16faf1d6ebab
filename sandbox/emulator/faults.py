"""Faults that a test can inject."""

import json
import re
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, field
from typing import Literal, get_args

from sandbox.emulator.routing import Request

Kind = Literal[
    "busy",
    "status",
    "drop",
    "stale",
    "lost_reply",
    "operation_error",
    "no_effect",
    "slow",
    "before",
    "after",
    "stockout",
    "expiry",
]

_ONLY_FOR_WRITES = ("busy", "stale", "operation_error", "no_effect", "slow", "stockout")


@dataclass(eq=False)
class Fault:
    """Makes the next `times` matching requests go wrong; with ``times=None``, all of them.

    `method` is a regular expression (``"PUT|POST"``) or ``"*"``; `path_regex` is searched for in the
    path. The kinds:

    busy             the API's answer while another operation runs; for GKE, HTTP 400
    status           HTTP `status` (503), with `message` and the legacy `reason` if given
    drop             the connection closes before anything happens
    stale            the etags and fingerprints move on, and the write is refused (409 or 412)
    lost_reply       the write takes effect, then the connection closes, or `status` is answered
    operation_error  the operation ends in `message` and changes nothing
    stockout         a pool's creation ends in `message`, and leaves it in the status `reason` (ERROR)
    expiry           the request's access token expires: HTTP 401, until a token is issued again
    no_effect        the operation succeeds and changes nothing
    slow             the operation runs for `polls` looks (2) or for `seconds`. A look is a poll, a read
                     of the resource or a write refused as busy. An update or delete lands at the end
    before, after    ``callback(request)`` runs before the request is handled, or between that and the reply

    On one request, every matching callback runs, `slow` applies, and so does the first other fault.
    """

    method: str
    path_regex: str
    kind: Kind
    times: int | None = 1
    _: KW_ONLY
    status: int | None = None
    message: str = ""
    reason: str = ""
    polls: int | None = None
    seconds: float | None = None
    callback: Callable[[Request], object] | None = None
    body_regex: str = ""
    """Searched for in the JSON text of `Request.named_body`."""
    skip: int = 0
    """How many matching requests to let through first."""
    fired: int = field(default=0, init=False)
    _expired: str | None = field(default=None, init=False)

    def __post_init__(self) -> None:
        if self.kind not in get_args(Kind):
            raise ValueError(f"Unknown kind of fault {self.kind!r}; choose from {', '.join(get_args(Kind))}")
        if (self.kind in ("before", "after")) != (self.callback is not None):
            raise ValueError("The kinds 'before' and 'after' need a callback, and no other kind takes one")

    def fires_on(self, request: Request) -> bool:
        """Whether the fault applies to this request, which then counts against `skip` or `times`."""
        if (
            (self.times is not None and self.fired >= self.times)
            or (self.kind in _ONLY_FOR_WRITES and not request.is_write)
            or (self.method != "*" and not re.fullmatch(self.method, request.method))
            or not re.search(self.path_regex, request.path)
            or (self.body_regex and not re.search(self.body_regex, json.dumps(request.named_body)))
        ):
            return False
        if self.skip:
            self.skip -= 1
            return False
        self.fired += 1
        return True

    def rejects_token_of(self, request: Request) -> bool:
        """For the kind `expiry`."""
        if request.path == "/token" or request.path.endswith(":generateAccessToken"):
            # The emulator issues the same text to a principal every time.
            self._expired = self._expired if request.token == self._expired else None
        elif self.fires_on(request):
            self._expired = request.token
        return request.token == self._expired


@dataclass
class Fired:
    """The faults that apply to one request."""

    callbacks: list[Fault] = field(default_factory=list)
    slow: Fault | None = None
    failure: Fault | None = None

    @classmethod
    def among(cls, faults: list[Fault], request: Request) -> "Fired":
        fired = cls()
        for fault in faults:
            if fault.callback is not None:
                if fault.fires_on(request):
                    fired.callbacks.append(fault)
            elif fault.kind == "expiry":
                if fault.rejects_token_of(request):
                    fired.failure = Fault("*", "", "status", status=401, message="The token has expired.")
            elif fault.kind == "slow":
                if fired.slow is None and fault.fires_on(request):
                    fired.slow = fault
            elif fired.failure is None and fault.fires_on(request):
                fired.failure = fault
        return fired

    def failing_with(self, kind: Kind) -> Fault | None:
        return self.failure if self.failure and self.failure.kind == kind else None

    def run_callbacks(self, when: Kind, request: Request) -> None:
        for fault in self.callbacks:
            if fault.kind == when and fault.callback is not None:
                fault.callback(request)

    def duration(self) -> tuple[float, float]:
        """For how many looks, and how many seconds, the request's operation runs."""
        if self.slow is None:
            return 0, 0
        polls, seconds = self.slow.polls, self.slow.seconds
        if seconds is None:
            return 2 if polls is None else polls, float("inf")
        return float("inf") if polls is None else polls, seconds
