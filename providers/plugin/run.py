"""What the plugin knows of the run: the engine tells it little, so the rest is asked for."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, cached_property
from typing import Any, TypeVar

import grpc

from ..config import CHECK_VARIABLE, EXPLAIN_VARIABLE, Config
from ..decision import wording
from ..decision.handover import Handover
from ..decision.notices import Notice
from ..decision.stack import Record, Stack
from ..fields import wire
from ..kinds import RESOURCES, table_for
from ..pulumi_cli import Invocation, PulumiError
from ..records import record_of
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


class PluginRun:
    def __init__(self, address: str) -> None:
        self._address = address
        self._log = grpc.insecure_channel(address, CHANNEL).unary_unary("/pulumirpc.Engine/Log")
        #: The provider's settings.
        self.settings: dict[str, Any] = {}
        #: By URN. A component hands over to the very process that is then asked about its resource.
        self.handovers: dict[str, Handover] = {}
        self._answers: dict[str, Any] = {}
        self._asking = threading.Lock()
        self._said: set[tuple[str, str]] = set()

    @cached_property
    def _engine(self) -> engine.EngineProcess:
        return engine.find(self._address)

    @property
    def invocation(self) -> Invocation:
        return self._engine.invocation

    @cached_property
    def notes(self) -> RunNotes:
        return RunNotes(self._engine.run_id)

    @cached_property
    def reviewed(self) -> bool:
        """This is a preview for `check`. The variable is not enough: it may be set for a whole job."""
        return os.environ.get(CHECK_VARIABLE) == "1" and self.invocation.command == "preview"

    @property
    def explain(self) -> bool:
        return os.environ.get(EXPLAIN_VARIABLE) == "1" or self.config().explain

    def config(self) -> Config:
        """It costs one run of the CLI."""
        config = self._ask("config", self.invocation.config)
        for text in config.warnings:
            self.log("warning", text)
        return config

    def stack(self, fresh: bool = False) -> Stack:
        """The state, at the same cost. `fresh` reads it again, with all that this run has written so far."""
        config = self.config()
        return self._ask(
            "state", lambda: Stack(config, [*map(record_of, self.invocation.resources())]), fresh
        )

    def record(self, request: Any) -> Record:
        """The resource that a Diff, an Update or a Delete is about, with the outputs that came with it."""
        token, outputs = type_of(request.urn), wire.plain(request.olds)
        return record_of(
            {**self._stored(token, request.id, request.urn), "id": request.id, "outputs": outputs}
        )

    def _stored(self, token: str, resource_id: str, urn: str) -> dict[str, Any]:
        # A refresh in this run can change the ID of a type without a table.
        for fresh in (False, True):
            stack = self.stack(fresh)
            if found := stack.find(token, resource_id, urn) or (token not in RESOURCES and stack.at(urn)):
                return dict(found.raw)
        if self.notes.get(Note.IMPORTED, urn) or (stack.at(urn) or Record()).unowned:
            return {"urn": urn}
        raise Failure(
            f"pulumi-gcp-steady has stopped the run: `pulumi stack export` shows no {short_type(token)} with "
            "this ID, so that is not the state of this run.\nGive --stack the full name."
        )

    def may_be_refreshed(self) -> bool:
        return self._ask("history", self.invocation.may_be_refreshed)

    def guards(self, urn: str) -> bool:
        return self.config().gates(type_of(urn))

    def rolls(self, urn: str) -> bool:
        if not table_for(type_of(urn)).moves:
            return False
        asked = self.notes.get(Note.ROLLS, urn)
        return self.config().rollover if asked is None else bool(asked)

    def watch(self, urn: str, resource_id: str) -> Watch:
        return Watch(RESOURCES[type_of(urn)].kind, resource_id, self.settings, default_provider=False)

    def _ask(self, what: str, ask: Callable[[], T], fresh: bool = False) -> T:
        with self._asking:
            if fresh or what not in self._answers:
                try:
                    self._answers[what] = _twice(ask)
                except PulumiError as error:
                    raise Failure(
                        f"pulumi-gcp-steady cannot read the stack's {what}, so it has stopped the run: "
                        f"{error}\nCheck that `pulumi config` and `pulumi stack export` work here."
                    ) from None
            answer: T = self._answers[what]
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

    def say(self, urn: str, notice: Notice, severity: str = "") -> None:
        """A component's resource is spoken of as that component."""
        token = type_of(urn)
        label = "" if urn in self.handovers else short_type(token)
        message = wording.word(table_for(token), Urn.parse(urn).name, notice, label)
        self.log(
            severity or wording.severity(notice), message.as_data() if self.reviewed else str(message), urn
        )

    def refuse(self, urn: str, notices: Sequence[Notice], holdable: bool = False) -> None:
        """Raises Failure if there are any. A preview for `check` goes on, to show every refusal at once.

        With `holdable`, so does a run under `steady:holdRefused`, and the caller holds everything.
        """
        goes_on = bool(notices) and (self.reviewed or (holdable and self.config().hold_refused))
        for notice in notices:
            self.say(urn, replace(notice, refuses=True), "warning" if goes_on else "error")
        if notices and not goes_on:
            raise Failure(wording.REFUSED)


def _twice(ask: Callable[[], T]) -> T:
    """An update may be rewriting the state just as it is read."""
    try:
        return ask()
    except PulumiError:
        return ask()
