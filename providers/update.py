"""Running routes against the live resource, and recording what came of them."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, Any

from .cloud.session import session
from .cloud.settings import Settings
from .decision.decide import Decision
from .decision.diff import steps
from .decision.history import evidence
from .decision.messages import SECRET
from .decision.model import Memory, Reading, Table, compact, overlaid
from .fields import compare, paths, wire
from .fields.route import RouteError, Step
from .fields.values import Path, Tree, dig, leaves, merged, within
from .kinds import TABLES

if TYPE_CHECKING:
    from .cloud.client import Client

_READ_TIMEOUT = 60.0


@dataclass(frozen=True)
class Watch:
    """What it takes to read a resource from the API."""

    kind: str
    id: str
    #: The settings of the resource's provider. They may hold credentials.
    settings: Mapping[str, Any] = field(repr=False)
    #: The provider is the default one, whose current settings are in the stack's config.
    default_provider: bool
    #: The resource's URN, if its ledger is to remove a rollover's leftovers when it is deleted.
    rolls: str = ""
    #: And the name under which the CLI finds its stack.
    stack: str = ""

    @property
    def table(self) -> Table:
        return TABLES[self.kind]

    def dump(self) -> str:
        return json.dumps(
            {key: value for key, value in vars(self).items() if key not in ("rolls", "stack") or value}
        )

    @property
    def has_fixed_token(self) -> bool:
        return Settings(self.settings).has_fixed_token

    def session(
        self, timeout: float, progress: Callable[[str], None] = lambda text: None
    ) -> AbstractContextManager[Client]:
        """Returns the client for writes, once this process has ended its other writes to the cluster."""
        return session(self.table.service, self.id, self.settings, timeout, progress)

    def reading(
        self, timeout: float = _READ_TIMEOUT, progress: Callable[[str], None] = lambda text: None
    ) -> AbstractContextManager[Client]:
        """Returns the client for reads, which wait for no write."""
        return session(self.table.service, self.id, self.settings, timeout, progress, writes=False)

    def look(self, client: Client, about: Sequence[Path] | None) -> Tree:
        live: Tree = wire.read(self.table.root, client.observe(about))
        return live


@dataclass(frozen=True)
class Work:
    """The routes of one update, with all that is needed to judge them."""

    steps: Sequence[Step]
    declared: Tree = field(repr=False)
    stored: Tree = field(repr=False)
    timeout: float

    @classmethod
    def of(cls, left: Decision, stored: Tree, timeout: float) -> Work:
        """Returns the work that `left` has to do. `timeout` is the user's own, or 0."""
        usual = left.plan.table.timeout + sum(step.route.takes for step in left.steps)
        return cls(left.steps, left.plan.declared, stored, timeout or usual)

    def dump(self) -> str:
        return compact(
            vars(self) | {"steps": [vars(each) | {"route": each.route.name} for each in self.steps]}
        )

    @classmethod
    def load(cls, text: str, table: Table) -> Work:
        record = json.loads(text)
        for step in record["steps"]:
            step.update(route=table.routes[step["route"]], paths=tuple(map(tuple, step["paths"])))
            step.update(fields=tuple(step["fields"]), part_path=tuple(step["part_path"]))
            step.update(leaving=tuple(step["leaving"]))
        return cls(**record | {"steps": [Step(**step) for step in record["steps"]]})


@dataclass
class Update:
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
            with self.watch.session(self.work.timeout, self.progress) as client:
                self._run(client)
            self.memory = replace(self.memory, restart=False)
        except RouteError as failure:
            self._recover(failure)

    @property
    def _paths(self) -> list[Path]:
        return [path for step in self.work.steps for path in step.paths]

    def _look(self, client: Client, *about: Step) -> Tree:
        return self.watch.look(client, [path for step in about for path in step.covers])

    def _at_rest(self, client: Client) -> Tree:
        client.creating = any(step.route.takes for step in self.work.steps)
        client.rest()
        return self._look(client, *(step for step in self.work.steps if step not in self.done))

    def _run(self, client: Client) -> None:
        live, declared, power = self._at_rest(client), self.work.declared, client.POWER
        owed, running = self.memory.restart, client.is_on(live)
        for step in self.work.steps:
            # Whatever can be known against any step is known before the first write.
            if not self._arrived(client, step, live):
                client.check(step)
        with ExitStack() as stopped:
            stopping = False
            for step in self.work.steps:
                if not self._arrived(client, step, live := self._look(client, step)):
                    if step.stops and not stopping:
                        if power and running and not declared.get(power.allowed_by):
                            noun = self.watch.table.noun
                            raise RouteError(
                                f"The {noun} is running. Set {power.allowed_by}=True to stop it."
                            )
                        self.memory, stopping = replace(self.memory, restart=owed or running), True
                        stopped.enter_context(client.stopped(owed, declared))
                    client.run(step, partial(self._has_arrived, client, step))
                    live = self._look(client, step)
                self._record(client, step, live)
            if owed and not stopping and client.is_off(self.watch.look(client, ())):
                stopped.enter_context(client.stopped(owed, declared))
        if owed and power:
            # Taken for stopped, it would be stopped again without a warning, and not owed a start.
            self._read((power.status,), power.on)

    def _has_arrived(self, client: Client, step: Step) -> bool:
        return self._arrived(client, step, self._look(client, step))

    def _arrived(self, client: Client, step: Step, live: Tree) -> bool:
        route, absent = step.route, bool(step.part) and not dig(live, step.part_path)
        if route.creates != route.deletes:
            return absent == route.deletes and client.is_done(step)
        met = (not client.is_unseen(path, live) and self._meets(path, live) for path in step.paths)
        return not absent and all(met) and client.is_done(step)

    def _meets(self, path: Path, live: Tree) -> bool:
        table = self.watch.table
        node, place = paths.field_at(table.root, path), table.place(self.work.stored)
        want, was, have = (
            compare.canon(node, dig(tree, path), dig(tree, path[:-1]), place)
            for tree in (self.work.declared, self.memory.last, live)
        )
        # An address that was given up comes back as one of the cloud's choosing.
        chosen = node.computed and node.shape == "str" and not want and was and have not in (None, was)
        return bool(chosen or compare.meets(node, want, have, place, was))

    def _record(self, client: Client, step: Step, live: Tree) -> None:
        table, declared, stored = self.watch.table, self.work.declared, self.work.stored
        covered = (*step.covers, *self._side_effects(step, live))
        for path in covered:
            value = dig(live, path)
            # The API does not report arguments that only pulumi-gcp knows, such as a name's prefix.
            if client.is_unseen(path, live) or step.route.creates:
                value = merged(dig(declared, path), value)
            self._read(path, value)
        state = overlaid(table.view(stored, declared, self.memory.last), stored, self.readings)
        self.memory = evidence.answered(table, self.memory, declared, state, covered)
        self.done.append(step)
        self.memory = table.lifecycle.after_step(
            self.memory, step, [each for each in self.work.steps if each not in self.done]
        )

    def _side_effects(self, step: Step, live: Tree) -> list[Path]:
        """Returns the undeclared neighbours that moved, as a VM's termination action does after Spot."""
        root, work = self.watch.table.root, self.work
        before = overlaid(work.stored, work.stored, self.readings)
        blocks = {path[:-1]: paths.field_at(root, path[:-1]) for path in step.paths}
        return [
            path
            for block, node in blocks.items()
            for name, child in (node.children.items() if node.carried else ())
            if not child.children and step.route.carries(steps.field_of(self.watch.table, (*block, name)))
            if dig(work.declared, path := (*block, name)) is None and dig(self.memory.last, path) is None
            if (dig(live, path) or None) != (dig(before, path) or None)
        ]

    def _read(self, path: Path, value: Any) -> None:
        kept = (reading for reading in self.readings if not within(reading.path, path))
        self.readings = (*kept, Reading(path, value, dig(self.work.stored, path)))

    def _recover(self, failure: RouteError) -> None:
        """Makes the memory match the cloud after a failure, or marks what cannot be known."""
        left = [step for step in self.work.steps if step not in self.done]
        unconfirmed = {path for step in left for path in step.paths if not step.route.takes}
        with suppress(RouteError), self.watch.session(min(_READ_TIMEOUT, self.work.timeout)) as client:
            live = self._at_rest(client)
            if client.is_on(live):
                self.memory = replace(self.memory, restart=False)
            for step in left:
                if self._arrived(client, step, live):
                    self._record(client, step, live)
                elif step.route.creates and self._is_halfway(client, step, live):
                    continue
                elif not (step.route.creates or step.route.deletes):
                    for path in step.paths:
                        self._read(path, dig(live, path))
                unconfirmed -= set(step.paths)
        self.memory = replace(
            self.memory,
            unconfirmed=(self.memory.unconfirmed.difference(self._paths)) | unconfirmed,
            sent_code=self.work.declared if unconfirmed else None,
        )
        self.error = self._explain(failure)

    def _is_halfway(self, client: Client, step: Step, live: Tree) -> bool:
        """Returns True if the old part has gone without a successor, or the new one does not run."""
        return step.route.deletes if dig(live, step.part_path) is None else not client.is_done(step)

    def _explain(self, failure: RouteError) -> str:
        applied = "; ".join(step.label for step in self.done)
        left = "; ".join(step.label for step in self.work.steps if step not in self.done)
        lines = [str(failure), f"Already applied: {applied or 'nothing'}."]
        lines += [f"Not applied: {left}."] if left else []
        lines += [f"The {self.watch.table.noun} is still stopped."] if self.memory.restart else []
        text = "\n".join([*lines, "Once the cause is removed, `pulumi up` carries on from here."])
        # An API's error may quote the value that it rejected.
        for path in self._paths:
            for each in paths.holding(
                paths.field_at(self.watch.table.root, path), dig(self.work.declared, path)
            ):
                if each.secret or paths.is_secret(each.path, self.memory.secrets):
                    values = leaves([dig(self.work.declared, path), dig(self.work.stored, path)])
                    for value in filter(None, values):
                        text = text.replace(value, SECRET) if isinstance(value, str) else text
        return text


def start_again(decision: Decision, watch: Watch, progress: Callable[[str], None]) -> str:
    """Starts what pulumi-gcp's failed update has left stopped. Returns the error if that fails too."""
    plan = decision.plan
    work = Work((), plan.declared, plan.stored, plan.table.timeout)
    update = Update(watch, work, decision.memory, (), progress)
    update.run()
    return update.error


def reread(watch: Watch, readings: Sequence[Reading]) -> tuple[Reading, ...]:
    """Returns `readings` with today's live values. Raises RouteError."""
    with watch.reading() as client:
        live = watch.look(client, [reading.path for reading in readings])

    def current(reading: Reading) -> Any:
        value = dig(live, reading.path)
        whole = isinstance(value, dict) and paths.field_at(watch.table.root, reading.path).children
        return merged(reading.live, value) if whole else value

    seen = (reading for reading in readings if not client.is_unseen(reading.path, live))
    return tuple(reading._replace(live=current(reading)) for reading in seen)
