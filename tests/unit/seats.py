"""The three seats, each given one resource of a stack by something that only plays the engine's part."""

import asyncio
import json
import re
from dataclasses import dataclass, field
from types import SimpleNamespace
from unittest import mock

from pulumi.runtime.proto.resource_pb2 import RegisterResourceRequest, TransformResponse

from pulumi_gcp_steady.cli.judge import gate
from pulumi_gcp_steady.cli.preview.document import Preview
from pulumi_gcp_steady.components.cluster_guard import ClusterGuard
from pulumi_gcp_steady.components.engine.registration import Goal
from pulumi_gcp_steady.components.engine.snapshot import Snapshot
from pulumi_gcp_steady.components.errors import Refused
from pulumi_gcp_steady.components.guard import Guard
from pulumi_gcp_steady.components.node_pool import PoolGuard
from pulumi_gcp_steady.components.options import Options
from pulumi_gcp_steady.components.past import Past
from pulumi_gcp_steady.components.run import Run
from pulumi_gcp_steady.providers.config import Config
from pulumi_gcp_steady.providers.decision.learned.values import note_for
from pulumi_gcp_steady.providers.decision.model.handover import CODE
from pulumi_gcp_steady.providers.fields import wire
from pulumi_gcp_steady.providers.gke.pools import survey
from pulumi_gcp_steady.providers.kinds import CLUSTER, NODE_POOL, RESOURCES
from pulumi_gcp_steady.providers.plugin import engine
from pulumi_gcp_steady.providers.plugin.process import Failure
from pulumi_gcp_steady.providers.plugin.protocol import DIFF_SOME, MESSAGES
from pulumi_gcp_steady.providers.plugin.run import PluginRun
from pulumi_gcp_steady.providers.plugin.server import Plugin
from pulumi_gcp_steady.providers.pulumi_cli import Invocation
from pulumi_gcp_steady.providers.urns import Urn


@dataclass(frozen=True)
class Situation:
    """What the program does to the first of `records`. Without an `edit`, that leaves the code."""

    records: list
    edit: dict | None = None
    #: The other records that leave the code.
    leaving: tuple = ()
    config: dict = field(default_factory=dict)

    @property
    def old(self):
        return self.records[0]

    @property
    def news(self):
        return self.old["inputs"] | self.edit

    @property
    def settings(self):
        return {f"steady:{key}": json.dumps(value) for key, value in self.config.items()}


@dataclass(frozen=True)
class Answer:
    passes: bool
    tokens: frozenset

    @classmethod
    def of(cls, passes, said):
        return cls(
            passes, frozenset(() if passes else re.findall(r"steady:approve\.\S+ (\S+)", " ".join(said)))
        )


def _a_cli_that_has(situation):
    return mock.patch.multiple(
        Invocation,
        resources=lambda self, secrets=True: situation.records,
        config=lambda self: Config.parse(situation.settings),
    )


_NO_CLOUD = mock.patch.object(survey, "take", lambda cloud, names: survey.NOTHING)


def components(situation):
    """None where they are not asked."""
    table, said = RESOURCES.get(situation.old["type"]), []
    if situation.edit is None or table is None:
        return None
    snapshot, run = object.__new__(Snapshot), object.__new__(Run)
    vars(snapshot).update(_invoked=None, _exported={each["urn"]: each for each in situation.records})
    an_engine = SimpleNamespace(
        preview=False,
        mocked=True,
        log=lambda severity, text, urn: said.append(text),
        record=None,
        is_recent=lambda: True,
        aside=lambda *_: asyncio.sleep(0),
    )
    with (
        mock.patch("pulumi_gcp_steady.components.run.Engine", lambda: an_engine),
        mock.patch("pulumi_gcp_steady.components.run.stack_config", lambda: situation.settings),
        _NO_CLOUD,
    ):
        run.__init__()
        run._has_plugin, urn = False, Urn.parse(situation.old["urn"])
        options = Options(table, None, False, None, lambda dotted: False)
        guard = {CLUSTER: ClusterGuard, NODE_POOL: PoolGuard}.get(table, Guard)(run, table, urn.name, options)
        guard.past = Past(table, [urn.sibling(table.component_token)], snapshot, str(urn))
        response = TransformResponse()
        response.properties.update(situation.news)
        try:
            asyncio.run(guard.decide(Goal(response, RegisterResourceRequest(), {})))
        except Refused:
            return Answer.of(False, said)
    return Answer.of(True, said)


class _RealPlugin:
    """Replaces for any difference that it is shown."""

    def __init__(self, situation):
        self._edit = situation.edit

    def call(self, method, request):
        if method == "Check":
            return MESSAGES["CheckResponse"](inputs=request.news)
        if method != "Diff":
            return b""
        news, olds = wire.plain(request.news), wire.plain(request.olds)
        shown = [
            key for key in self._edit or () if key not in request.ignore and news.get(key) != olds.get(key)
        ]
        return (
            MESSAGES["DiffResponse"](changes=DIFF_SOME, replaces=shown, delete_first=True)
            if shown
            else MESSAGES["DiffResponse"]()
        )


def plugin(situation):
    said, numbers = [], plugin.runs
    numbers.append(
        this := engine.EngineProcess(Invocation("up", "dev", skips_preview=True), f"run{len(numbers)}-1")
    )

    def process():
        """A new one for each call, as when pulumi-gcp is upgraded."""
        return Plugin(_RealPlugin(situation), "127.0.0.1:1")

    def request(kind, record, **others):
        mark = {} if record["type"] in RESOURCES else {CODE: note_for({})}
        sides = {"olds": record["outputs"], "old_inputs": record["inputs"] | mark}
        return MESSAGES[f"{kind}Request"](urn=record["urn"], id=record["id"], **sides, **others)

    with (
        _a_cli_that_has(situation),
        mock.patch.object(engine, "find", lambda address: this),
        mock.patch.object(PluginRun, "log", lambda self, severity, text, *_, **__: said.append(text)),
        mock.patch.object(PluginRun, "wait_until_still"),
        mock.patch("pulumi_gcp_steady.providers.plugin.pools.PoolMoves.before_deleting"),
        _NO_CLOUD,
    ):
        for each in situation.records[1:]:
            if each not in situation.leaving:
                process().Check(
                    MESSAGES["CheckRequest"](urn=each["urn"], olds=each["inputs"], news=each["inputs"])
                )
        try:
            if situation.edit is not None:
                old = situation.old
                process().Check(
                    MESSAGES["CheckRequest"](urn=old["urn"], olds=old["inputs"], news=situation.news)
                )
                process().Diff(request("Diff", old, news=situation.news))
            if situation.edit is None or "pool of" not in " ".join(said):
                process().Delete(request("Delete", situation.old))
        except Failure:
            return Answer.of(False, said)
    return Answer.of(True, said)


plugin.runs = []


def check(situation):
    """On the preview of plain pulumi-gcp."""
    old, preview = situation.old, Preview(run=Invocation("preview"))
    steps = [{"op": "delete", "urn": each["urn"], "oldState": each} for each in (old, *situation.leaving)]
    if situation.edit is not None:
        new = old | {"inputs": situation.news, "outputs": {}}
        steps[0] |= {"op": "replace", "newState": new, "replaceReasons": list(situation.edit)}
    preview.take_digest({"config": situation.settings, "steps": steps, "changeSummary": {"same": 1}})
    with _a_cli_that_has(situation):
        (finding,) = (each for each in gate.judge(preview).findings if each.urn == old["urn"])
    return Answer.of(not finding.blocks, finding.way_out)


SEATS = (components, plugin, check)
