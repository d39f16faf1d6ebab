"""Long-running operations, apart from how each API spells them."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field

from sandbox.emulator.documents import Json, now
from sandbox.emulator.store import Transaction


@dataclass
class Operation:
    id: str
    type: str
    target: str
    render: Callable[["Operation", bool], Json]
    """Spells the operation as its API does, finished or not."""
    creates: bool = False
    deletes: bool = False
    error: str = ""
    error_status: int = 500
    started: str = field(default_factory=now)
    ended: str = ""

    def view(self) -> Json:
        return self.render(self, bool(self.ended))


@dataclass
class _Running:
    operation: Operation
    changes: Transaction | None
    on_finish: Callable[[], None]
    polls: float
    deadline: float


def owner_of(resource_id: str) -> str:
    """The resource that a write keeps busy: for a pool or node group, its cluster."""
    parts = resource_id.split("/")
    return "/".join(parts[: 5 if parts[2:3] == ["global"] else 6])


class Operations:
    def __init__(self) -> None:
        self.by_id: dict[str, Operation] = {}
        self.by_request_id: dict[tuple[str, ...], Operation] = {}
        self._running: dict[str, _Running] = {}

    def start(
        self,
        operation: Operation,
        changes: Transaction | None,
        on_finish: Callable[[], None],
        polls: float,
        seconds: float,
    ) -> None:
        """Run until `polls` looks or `seconds` have passed, whichever comes first."""
        self.by_id[operation.id] = operation
        owner = owner_of(operation.target)
        self._running[owner] = _Running(operation, changes, on_finish, polls, time.monotonic() + seconds)
        self.finish_due()

    def look_at(self, resource_id: str) -> Operation | None:
        """The operation that keeps a resource busy.

        Every look brings its end nearer, so that it also ends when the client that began it is dead.
        """
        running = self._running.get(owner_of(resource_id))
        if running is None:
            return None
        running.polls -= 1
        return running.operation

    def uncommitted(self, resource_id: str) -> Transaction | None:
        """The changes that a running operation has yet to make to a resource."""
        running = self._running.get(owner_of(resource_id))
        return running.changes if running else None

    def finish_due(self, *, everything: bool = False) -> None:
        for owner, running in list(self._running.items()):
            if everything or running.polls <= 0 or running.deadline <= time.monotonic():
                del self._running[owner]
                running.operation.ended = now()
                running.on_finish()
