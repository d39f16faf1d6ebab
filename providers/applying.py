"""Running routes against the live resource, and recording what came of them."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from typing import Any

from . import api, compare, paths, rest, settling, shapes
from .jobs import Job, RouteError, Target
from .memory import Memory, Reading, compact, overlaid
from .routing import DEFAULT_POOL, Step
from .table import Table
from .tables import TABLES
from .values import Path, Tree, dig, merged, within

_LOOK_TIMEOUT = 60.0


@dataclass(frozen=True)
class Watch:
    """What it takes to read a resource from the API."""

    kind: str
    id: str
    #: The settings of the resource's provider. They may hold credentials.
    settings: Mapping[str, Any] = field(repr=False)
    #: The provider is the default one, whose current settings are in the stack's config.
    default_provider: bool

    @property
    def table(self) -> Table:
        return TABLES[self.kind]

    def session(self, timeout: float, progress: Callable[[str], None] = lambda text: None) -> api.Session:
        return api.Session(Target(self.kind, self.id), self.settings, timeout, progress)

    def look(self, session: api.Session, about: Iterable[Path]) -> Tree:
        """The live resource. Of a cluster's pools it has those that `about` leads into."""
        pools = {str(path[1]) if path[0] == "node_pools" else DEFAULT_POOL for path in about}
        live: Tree = shapes.read(self.table.root, session.observe(pools))
        return live


@dataclass(frozen=True)
class Work:
    """The routes of one update, with all that the ledger's provider needs to judge them."""

    steps: Sequence[Step]
    declared: Tree = field(repr=False)
    stored: Tree = field(repr=False)
    timeout: float

    def dump(self) -> str:
        return compact(asdict(self))

    @classmethod
    def load(cls, text: str) -> Work:
        record = json.loads(text)
        steps = [
            Step(
                Job(**{**step["job"], "fields": tuple(step["job"]["fields"])}),
                tuple(map(tuple, step["paths"])),
                tuple(map(tuple, step["covers"])),
                step["label"],
                step["stops"],
            )
            for step in record["steps"]
        ]
        return cls(**{**record, "steps": steps})


@dataclass
class Application:
    """One attempt at some work. Afterwards, its attributes say what to store, whether or not it failed."""

    watch: Watch
    work: Work
    memory: Memory
    readings: tuple[Reading, ...]
    progress: Callable[[str], None]
    done: list[Step] = field(default_factory=list)
    error: str = ""

    def run(self) -> None:
        try:
            with self.watch.session(self.work.timeout, self.progress) as session:
                self._run(session)
            self.memory = replace(self.memory, restart=False)
        except RouteError as failure:
            self._recover(failure)

    @property
    def _paths(self) -> set[Path]:
        return {path for step in self.work.steps for path in step.paths}

    def _run(self, session: api.Session) -> None:
        session.rest()
        live = self.watch.look(session, self._paths)
        owed, running = self.memory.restart, live.get("current_status") == "RUNNING"
        for step in self.work.steps:
            # Whatever can be known against any step is known before the first write.
            if not self._arrived(step, live):
                session.check(step.job)
        with ExitStack() as stopped:
            stopping = False
            for step in self.work.steps:
                look = partial(self.watch.look, session, step.paths)
                if not self._arrived(step, live := look()):
                    if step.stops and not stopping:
                        if running and not self.work.declared.get("allow_stopping_for_update"):
                            raise RouteError(
                                "The VM is running. Set allow_stopping_for_update=True to stop it."
                            )
                        self.memory, stopping = replace(self.memory, restart=owed or running), True
                        stopped.enter_context(session.stopped(owed, self.work.declared))
                    session.run(step.job, lambda step=step, look=look: self._arrived(step, look()))  # type: ignore[misc]
                    live = look()
                self._record(step, live)
        if owed and not stopping:
            session.resume(self.work.declared)
        if owed:
            # Taken for stopped, the VM would be stopped again without a warning, and not owed a start.
            self._read(("current_status",), "RUNNING")

    def _arrived(self, step: Step, live: Tree) -> bool:
        if step.job.route == "pool-remove":
            return dig(live, step.covers[0]) is None
        if step.job.pool and dig(live, ("node_pools", step.job.pool)) is None:
            return False
        return step.job.route == "pool-add" or all(self._meets(path, live) for path in step.paths)

    def _meets(self, path: Path, live: Tree) -> bool:
        table = self.watch.table
        node, place = paths.field_at(table.root, path), table.place(self.work.stored)
        want, was, have = (
            compare.canon(node, dig(tree, path), dig(tree, path[:-1]), place)
            for tree in (self.work.declared, self.memory.last, live)
        )
        # An address that was given up comes back as one of the cloud's choosing.
        chosen = node.computed and node.shape == "str" and not want and was and have not in (None, was)
        return not _unseen(table, path, live) and bool(chosen or compare.meets(node, want, have, place, was))

    def _record(self, step: Step, live: Tree) -> None:
        table, declared, stored = self.watch.table, self.work.declared, self.work.stored
        covered = (*step.covers, *self._side_effects(step, live))
        for path in covered:
            value = dig(live, path)
            # The API does not report arguments that only pulumi-gcp knows, such as a pool's name prefix.
            if _unseen(table, path, live) or (step.covers != step.paths or step.job.route == "pool-add"):
                value = merged(dig(declared, path), value)
            self._read(path, value)
        state = overlaid(table.view(stored, declared, self.memory.last), stored, self.readings)
        self.memory = settling.answered(table, self.memory, declared, state, covered)
        if step.job.route == "pool-rebuild":
            self.memory = replace(self.memory, rebuilds=self.memory.rebuilds + 1)
        self.done.append(step)

    def _side_effects(self, step: Step, live: Tree) -> list[Path]:
        """The undeclared neighbours that moved, as a VM's termination action does when it leaves Spot."""
        root, work = self.watch.table.root, self.work
        before = overlaid(work.stored, work.stored, self.readings)
        blocks = {path[:-1]: paths.field_at(root, path[:-1]) for path in step.paths}
        return [
            path
            for block, node in blocks.items()
            for name, child in (node.children.items() if node.carried else ())
            if not child.children and rest.carries(step.job.route, child.path.removeprefix("node_pools."))
            if dig(work.declared, path := (*block, name)) is None and dig(self.memory.last, path) is None
            if (dig(live, path) or None) != (dig(before, path) or None)
        ]

    def _read(self, path: Path, value: Any) -> None:
        kept = (reading for reading in self.readings if not within(reading.path, path))
        self.readings = (*kept, Reading(path, value, dig(self.work.stored, path)))

    def _recover(self, failure: RouteError) -> None:
        """Makes the memory match the cloud after a failure, or marks what cannot be known."""
        left = [step for step in self.work.steps if step not in self.done]
        doubted = {path for step in left for path in step.paths}
        with suppress(RouteError), self.watch.session(min(_LOOK_TIMEOUT, self.work.timeout)) as session:
            session.rest()
            live = self.watch.look(session, doubted)
            if live.get("current_status") == "RUNNING":
                self.memory = replace(self.memory, restart=False)
            for step in left:
                if self._arrived(step, live):
                    self._record(step, live)
                elif (
                    step.job.route == "pool-rebuild"
                    and dig(live, ("node_pools", step.job.pool or "")) is None
                ):
                    continue
                else:
                    for path in step.paths:
                        if not step.job.route.startswith("pool-") or step.job.route == "pool-update":
                            self._read(path, dig(live, path))
                doubted -= set(step.paths)
        self.memory = replace(
            self.memory,
            doubted=(self.memory.doubted - self._paths) | doubted,
            offered=self.work.declared if doubted else None,
        )
        self.error = self._explain(failure)

    def _explain(self, failure: RouteError) -> str:
        applied = "; ".join(step.label for step in self.done)
        left = "; ".join(step.label for step in self.work.steps if step not in self.done)
        lines = [str(failure), f"Already applied: {applied or 'nothing'}."]
        lines += [f"Not applied: {left}."] if left else []
        lines += ["The VM is still stopped."] if self.memory.restart else []
        return "\n".join([*lines, "Once the cause is removed, `pulumi up` carries on from here."])


def _unseen(table: Table, path: Path, live: Tree) -> bool:
    """Whether the API's answer leaves out a value that the cloud always has."""
    node = paths.field_at(table.root, path)
    return node.name == "node_count" and dig(live, path) is None


def reread(watch: Watch, readings: Sequence[Reading]) -> tuple[Reading, ...]:
    """`readings` with today's live values. Raises RouteError."""
    with watch.session(_LOOK_TIMEOUT) as session:
        live = watch.look(session, [reading.path for reading in readings])

    def current(reading: Reading) -> Any:
        value = dig(live, reading.path)
        whole_pool = isinstance(value, dict) and paths.field_at(watch.table.root, reading.path).children
        return merged(reading.live, value) if whole_pool else value

    seen = (reading for reading in readings if not _unseen(watch.table, reading.path, live))
    return tuple(reading._replace(live=current(reading)) for reading in seen)
