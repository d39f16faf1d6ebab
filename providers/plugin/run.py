"""What the plugin knows of the run: the engine tells it little, so the rest is asked for."""

from __future__ import annotations

import json
import os
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, cached_property, partial
from typing import Any, NamedTuple, TypeVar

import grpc

from ..cloud.settings import of_provider
from ..config import CHECK_VARIABLE, EXPLAIN_VARIABLE, Config
from ..decision import messages
from ..decision.model import Handover, Key, Notice, Record, Stack
from ..fields import secrets, wire
from ..kinds import RESOURCES, table_for
from ..pulumi_cli import Invocation, PulumiError
from ..records import asked_to_roll, needs_decrypting, record_of
from ..seat import Reporter
from ..update import Watch
from ..urns import Urn, short_type
from . import engine
from .notes import Note, RunNotes
from .process import Failure
from .protocol import CHANNEL, MESSAGES, SEVERITIES

T = TypeVar("T")


@cache
def type_of(urn: str) -> str:
    return Urn.parse(urn).types[-1]


def key_of(request: Any) -> Key:
    """Returns the key of the old resource in a Diff, an Update or a Delete."""
    project = wire.plain_value(request.olds.fields["project"]) if "project" in request.olds else None
    return Key(request.urn, request.id, str(wire.unwrapped(project)[0] or ""))


class _Export(NamedTuple):
    stack: Stack
    hides_values: bool
    hides_marks: bool

    @classmethod
    def of(cls, config: Config, found: Sequence[dict[str, Any]]) -> _Export:
        records = [*map(record_of, found)]
        hides_marks = any(each.marks is None for each in records if each.type.startswith("gcp:"))
        return cls(Stack(config, records), any(map(needs_decrypting, found)), hides_marks)


class PluginRun:
    def __init__(self, address: str) -> None:
        self._address = address
        self._log = grpc.insecure_channel(address, CHANNEL).unary_unary("/pulumirpc.Engine/Log")
        #: The provider's settings that our calls need, and its `default_labels`.
        self.settings: dict[str, Any] = {}
        self.default_labels: Any = None
        #: By URN. A component hands over to the very process that is then asked about its resource.
        self.handovers: dict[str, Handover] = {}
        #: The stack's name in the URNs of the requests.
        self._stack_name = ""
        self._answers: dict[tuple[str, str], Any] = {}
        self._asking: dict[str, threading.Lock] = defaultdict(threading.Lock)
        self._said: set[tuple[str, str]] = set()

    @cached_property
    def _engine(self) -> engine.EngineProcess:
        return engine.find(self._address)

    def configure(self, given: dict[str, Any]) -> None:
        """Takes the provider's inputs. One that is not text may travel as JSON."""
        labels = given.get("defaultLabels")
        labels = json.loads(labels) if isinstance(labels, str) and labels.startswith("{") else labels
        self.default_labels = (
            secrets.unmarked(wire.without_defaults(labels)) if isinstance(labels, dict) else labels
        )
        self.settings = of_provider(given.get)

    def is_about(self, urn: str) -> None:
        if urn and not self._stack_name:
            self._stack_name = Urn.parse(urn).stack

    @property
    def invocation(self) -> Invocation:
        """The engine's command, with the stack of this run."""
        given = self._engine.invocation
        try:
            return given.about(self._stack_name, "" if given.stack else self._selected)
        except PulumiError as error:
            raise Failure(
                f"pulumi-gcp-steady cannot tell which settings apply, so it has stopped: {error}."
            ) from None

    @cached_property
    def _selected(self) -> str:
        """A URN lacks the organization. An update may have waited at its prompt, so its preview says."""
        with self._asking["name"]:
            notes = self.preview_notes or self.notes
            if (name := notes.get(Note.SELECTED)) is None:
                notes.put(Note.SELECTED, value=(name := self._engine.invocation.selected_stack()))
        return str(name)

    @property
    def command(self) -> str:
        return self._engine.invocation.command

    @cached_property
    def notes(self) -> RunNotes:
        return RunNotes(self._engine.run_id)

    @cached_property
    def preview_notes(self) -> RunNotes | None:
        """Those of this update's own preview, if it had one."""
        return self.notes.earlier() if self.command in ("up", "destroy") else None

    @cached_property
    def is_preview(self) -> bool:
        previews_first = self.command in ("up", "destroy") and not self._engine.invocation.skips_preview
        return self.command == "preview" or (previews_first and not self.preview_notes)

    @cached_property
    def reviewed(self) -> bool:
        """This is a preview for `check`. The variable is not enough: it may be set for a whole job."""
        return os.environ.get(CHECK_VARIABLE) == "1" and self.command == "preview"

    @property
    def defers_refusals(self) -> bool:
        """This is the preview of an `up`. It goes on to find every refusal, and the update then stops."""
        return self.command == "up" and self.is_preview and not self.config().hold_refused

    @property
    def explain(self) -> bool:
        return os.environ.get(EXPLAIN_VARIABLE) == "1" or self.config().explain

    def config(self) -> Config:
        """Returns the stack's settings, which takes one run of the CLI."""
        config = self._ask("config", Invocation.config)
        for text in config.warnings:
            self.log("warning", text)
        return config

    def stack(self, fresh: bool = False, for_tokens: bool = True) -> Stack:
        """Returns the state, which takes one run of the CLI. It is decrypted if a decision may need that.

        `fresh` reads it again, and may then show this run's writes. `for_tokens` is unset where no token is
        made for any other resource than the request's own.
        """
        config = self.config()
        resources = self.resources_without_secrets(fresh)
        found = self._ask("records", lambda run: _Export.of(config, resources), fresh)
        if fresh:
            self._answers.pop(("secrets", self.invocation.stack), None)
        return (
            self.with_secrets() if found.hides_values or (for_tokens and found.hides_marks) else found.stack
        )

    def resources_without_secrets(self, fresh: bool = False) -> list[dict[str, Any]]:
        return self._ask("state", lambda run: run.resources(secrets=False), fresh)

    def mirrors_a_secret(self, resource_id: str) -> bool:
        """Returns True if a resource inside this one has a secret. It reads no settings."""
        resources = self.resources_without_secrets()
        return self._ask("members", lambda run: Stack(records=[*map(record_of, resources)])).mirrors_a_secret(
            resource_id
        )

    def record(self, request: Any) -> Record:
        """Returns the resource that a Diff, Update or Delete is about, with the request's outputs."""
        stored = self._stored(type_of(request.urn), key_of(request))
        return record_of({**stored, "id": request.id, "outputs": wire.plain(request.olds)})

    def _stored(self, token: str, key: Key) -> dict[str, Any]:
        # A refresh in this run can change the ID of a type without a table.
        urn = key.urn
        for fresh in (False, True):
            stack = self.stack(fresh, for_tokens=False)
            if found := stack.find(token, key) or (token not in RESOURCES and stack.at(urn)):
                return dict(found.raw)
        if self.notes.get(Note.IMPORTED, urn) or (stack.at(urn) or Record()).unowned:
            return {"urn": urn}
        raise Failure(
            f"pulumi-gcp-steady has stopped the run: `pulumi stack export` shows no {short_type(token)} with "
            "this ID, so that is not the state of this run.\nGive --stack the full name."
        )

    def may_be_refreshed(self) -> bool:
        """Returns True if a refresh or an import has run since the code was last applied."""
        runs = self._ask("history", Invocation.history)
        last = next((each for each in runs if each.applied or each.read_the_cloud), None)
        return last is None or not last.applied

    def guards(self, urn: str) -> bool:
        return type_of(urn) in RESOURCES or self.config().gates(type_of(urn))

    def wait_until_still(self, seconds: float) -> None:
        """Returns once no process has been asked anything for so long, and this one waits for no answer."""
        while self.notes.age() < seconds or any(each.locked() for each in list(self._asking.values())):
            time.sleep(seconds / 10)

    def rolls(self, urn: str) -> bool:
        if not table_for(type_of(urn)).takes_rollover:
            return False
        asked = self.notes.get(Note.ROLLS, urn)
        return self.config().rollover if asked is None else bool(asked)

    def rolls_as_it_goes(self, old: Record) -> bool:
        """Returns True if rollover is on for a resource that is being deleted.

        A component that has left the code hands nothing over.
        """
        declared = self.notes.get(Note.CHECKED, old.urn) is not None
        return self.rolls(old.urn) if declared else asked_to_roll(self.stack(), old)

    def with_secrets(self) -> Stack:
        """Returns the state, decrypted."""
        return self._ask("secrets", lambda run: _Export.of(self.config(), run.resources())).stack

    def watch(self, urn: str, resource_id: str) -> Watch:
        return Watch(RESOURCES[type_of(urn)].kind, resource_id, self.settings, default_provider=False)

    def _ask(self, what: str, ask: Callable[[Invocation], T], fresh: bool = False) -> T:
        invocation = self.invocation
        key = what, invocation.stack
        with self._asking[what]:
            if fresh or key not in self._answers:
                try:
                    self._answers[key] = _twice(partial(ask, invocation))
                except PulumiError as error:
                    raise Failure(
                        f"pulumi-gcp-steady cannot read the stack's {what}, so it has stopped the run: "
                        f"{error}\nCheck that `pulumi config` and `pulumi stack export --show-secrets` work "
                        "here without a prompt."
                    ) from None
            answer: T = self._answers[key]
            return answer

    def log(self, severity: str, text: str, urn: str = "", ephemeral: bool = False) -> None:
        if ephemeral or (urn, text) not in self._said:
            self._said.add((urn, text))
            request = MESSAGES["LogRequest"](
                severity=SEVERITIES[severity], message=text, urn=urn, ephemeral=ephemeral
            )
            self._log(request.SerializeToString())

    def progress(self, urn: str) -> Callable[[str], None]:
        return lambda text: self.log("info", text, urn, ephemeral=True)

    def _reporter(self, urn: str) -> Reporter:
        """Returns the resource's reporter, which speaks of a component's resource as that component."""
        label = "" if urn in self.handovers else short_type(type_of(urn))
        return Reporter(table_for(type_of(urn)), Urn.parse(urn).name, self.config(), self.reviewed, label)

    def message(self, urn: str, notice: Notice) -> str:
        return self._reporter(urn).text(notice)

    def say(self, urn: str, notice: Notice, severity: str = "") -> None:
        self.log(severity or messages.severity(notice), self.message(urn, notice), urn)

    def refuse(self, urn: str, notices: Sequence[Notice], holdable: bool = False) -> None:
        """Raises Failure if there are any. The previews of `check` and of `up` go on, to find all at once.

        With `holdable`, so does a run under `steady:holdRefused`, and the caller holds everything.
        """
        texts = [self.message(urn, replace(notice, refuses=True)) for notice in notices]
        if texts and not self._reporter(urn).goes_on(holdable):
            self.refuse_with(urn, *texts)
        else:
            for text in texts:
                self.log("warning", text, urn)

    def refuse_with(self, urn: str, *texts: str) -> None:
        if deferred := self.defers_refusals:
            self.notes.put(Note.DEFERRED)
        for text in texts:
            self.notes.put(Note.REFUSED, urn, text)
            self.log("warning" if deferred else "error", text, urn)
        if not deferred:
            raise Failure(messages.REFUSED)


def _twice(ask: Callable[[], T]) -> T:
    """Returns the answer of `ask`, tried twice: an update may be rewriting the state as it is read."""
    try:
        return ask()
    except PulumiError:
        return ask()
