"""What the plugin knows of the run: the engine tells it little, so the rest is asked for or inferred."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NoReturn, TypeVar

import grpc

from .. import pulumi_cli
from ..config import CHECK_VARIABLE, EXPLAIN_VARIABLE, Config
from ..decision import wording
from ..decision.handover import Handover
from ..decision.notices import Notice
from ..kinds import RESOURCES, table_for
from ..update import Watch
from ..urns import Urn, short_type
from .process import Failure
from .protocol import CHANNEL, MESSAGES, SEVERITIES

T = TypeVar("T")


@cache
def type_of(urn: str) -> str:
    return Urn.parse(urn).types[-1]


class Run:
    def __init__(self, engine: str) -> None:
        self._log = grpc.insecure_channel(engine, CHANNEL).unary_unary("/pulumirpc.Engine/Log")
        self.reviewed, self.explain = (
            os.environ.get(name) == "1" for name in (CHECK_VARIABLE, EXPLAIN_VARIABLE)
        )
        #: The provider's settings.
        self.settings: dict[str, Any] = {}
        self.handovers: dict[str, Handover] = {}
        #: By URN: whether the program's resource was checked against an old one, and so is meant to stay.
        self.checked: dict[str, bool] = {}
        #: The URNs that this run has imported, and those whose resource has left the cloud.
        self.imported: set[str] = set()
        self.gone: set[str] = set()
        #: The deletion tokens that an approved replacement stands for, with the URN that it was for.
        self.released: dict[str, str] = {}
        #: The IDs of the clusters that are being replaced.
        self.replaced_clusters: set[str] = set()
        self._answers: dict[str, Any] = {}
        self._asking = threading.RLock()
        self._said: set[tuple[str, str]] = set()

    def config(self, urn: str) -> Config:
        """It costs a run of the CLI, so it is asked for only when something is created or at stake."""
        config = self._ask("config", urn, pulumi_cli.config)
        for text in config.warnings:
            self.log("warning", text)
        return config

    def records(self, urn: str) -> list[dict[str, Any]]:
        """The state of the stack that `urn` is in, at the same cost."""
        return self._ask("state", urn, lambda stack: pulumi_cli.resources(stack, "--show-secrets"))

    def record(self, urn: str) -> dict[str, Any]:
        by_urn = self._ask(
            "index",
            urn,
            lambda _: {each["urn"]: each for each in self.records(urn) if not each.get("delete")},
        )
        return by_urn.get(urn, {})

    def guards(self, urn: str) -> bool:
        return type_of(urn) in RESOURCES or self.config(urn).gates(type_of(urn))

    def rolls(self, urn: str) -> bool:
        asked = self.handovers[urn].rollover if urn in self.handovers else None
        return bool(table_for(type_of(urn)).moves) and (self.config(urn).rollover if asked is None else asked)

    def watch(self, urn: str, resource_id: str) -> Watch:
        return Watch(RESOURCES[type_of(urn)].kind, resource_id, self.settings, default_provider=False)

    def _ask(self, what: str, urn: str, ask: Callable[[str], T]) -> T:
        with self._asking:
            if what not in self._answers:
                name = Urn.parse(urn).stack
                try:
                    try:
                        self._answers[what] = ask(f"--stack={name}")
                    except pulumi_cli.PulumiError:
                        # A URN lacks the organization. And an update may have been rewriting the state.
                        self._answers[what] = ask(f"--stack={_qualified(name)}")
                except pulumi_cli.PulumiError as error:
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
        parsed, handed = Urn.parse(urn), urn in self.handovers
        token = parsed.types[-1]
        message = wording.word(table_for(token), parsed.name, notice, "" if handed else short_type(token))
        text = message.as_data() if self.reviewed else str(message)
        self.log(severity or wording.severity(notice), text, str(parsed.outer) if handed else urn)

    def refuse(self, urn: str, notices: Sequence[Notice]) -> NoReturn:
        for notice in notices:
            self.say(urn, notice, "error")
        raise Failure(wording.REFUSED)


def _qualified(name: str) -> str:
    stacks = sorted(pulumi_cli.ask("stack", "ls", "--json"), key=lambda each: not each.get("current"))
    namesakes = [each for each in stacks if each["name"].rpartition("/")[2] == name]
    return (
        str(namesakes[0]["name"])
        if len(namesakes) == 1 or (namesakes and namesakes[0].get("current"))
        else name
    )
