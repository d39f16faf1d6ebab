"""The ledger's dynamic provider.

Pulumi pickles the provider into every stack's state by module and class name, so
``pulumi_gcp_steady.providers.ledger.LedgerProvider`` is a stored format and must stay importable. This module
is loaded on every preview, and so imports the rest of the library only when there is work.

These properties have the prefix ``__``, so that Pulumi displays only the others: each routed edit as text.

==============  =======================================================================================
``format``      The version of all this.
``revision``    Counts the ledger's updates. The component raises it when it has something to store or run.
``memory``      Secret: a `Memory`.
``readings``    Secret: routed fields' live values, where they outrank pulumi-gcp's outputs.
``watch``       Secret: how to read those values again.
``work``        Secret, input only: the routes to run.
``error``       Secret, output only: why the routes of this revision failed.
==============  =======================================================================================
"""

from __future__ import annotations

import base64
import json
import pickle
import pydoc
import sys
from operator import methodcaller
from typing import TYPE_CHECKING, Any

from pulumi.dynamic import (
    CheckResult,
    Config,
    ConfigureRequest,
    CreateResult,
    DiffResult,
    ReadResult,
    ResourceProvider,
    UpdateResult,
)

from .urns import ledger_properties, ledger_values

if TYPE_CHECKING:
    from .update import Watch

STORED = ("format", "revision", "memory", "readings", "watch")
SECRETS = ("memory", "readings", "watch", "work", "error")
_STALE = (
    "`pulumi stack export` does not show this run yet, so it cannot tell whether the pool has left the code. "
    "If it has, delete the temporary pool in GKE."
)


class LedgerProvider(ResourceProvider):
    _config: Config | None = None

    def configure(self, req: ConfigureRequest) -> None:
        self._config = req.config

    def check(self, _olds: dict[str, Any], news: dict[str, Any]) -> CheckResult:
        """Keeps the last update's edits among the inputs of the next, lest they be displayed as removed."""
        is_update = _olds.get("__revision") not in (None, news.get("__revision"))
        shown = {key: value for key, value in _olds.items() if is_update and not key.startswith("__")}
        return CheckResult(shown | news, [])

    def diff(self, _id: str, _olds: dict[str, Any], _news: dict[str, Any]) -> DiffResult:
        """Reports a change if the component has raised the revision. A rotated credential is no change."""
        old, new = (ledger_values(each).get("revision") for each in (_olds, _news))
        return DiffResult(changes=old != new, replaces=[])

    def create(self, props: dict[str, Any]) -> CreateResult:
        return CreateResult("ledger", ledger_properties(_apply(ledger_values(props))))

    def update(self, _id: str, _olds: dict[str, Any], _news: dict[str, Any]) -> UpdateResult:
        olds, news = ledger_values(_olds), ledger_values(_news)
        return UpdateResult(ledger_properties(_apply(news | _refreshed(olds, news))))

    def read(self, id_: str, props: dict[str, Any]) -> ReadResult:
        """Finds drift in the routed fields that pulumi-gcp's own refresh could not show."""
        values = ledger_values(props)
        if values.get("readings") and values.get("watch"):
            values |= _reread(values, self._config)
        # The engine keeps a secret's mark only under the name that it had.
        return ReadResult(id_, {key: values[key.removeprefix("__")] for key in props})

    def delete(self, _id: str, _props: dict[str, Any]) -> None:
        """Touches nothing in the cloud, but for the leftovers of a rollover that never ended."""
        values = ledger_values(_props)
        if json.loads(values.get("watch") or "{}").get("rolls"):
            _tidy(values, self._config)


class _Call:
    """Is unpickled as the result of a call."""

    def __init__(self, function: Any, *arguments: Any) -> None:
        self._call = function, arguments

    def __reduce__(self) -> tuple[Any, tuple[Any, ...]]:
        return self._call


def pickled() -> str:
    """Returns the provider as state has it.

    Without the library it loads as Pulumi's base class, which is idle.

    So the revert of an adoption can take the library away in the same commit.
    """
    found = _Call(getattr, _Call(pydoc.locate, __name__), LedgerProvider.__name__, ResourceProvider)
    return base64.b64encode(pickle.dumps(_Call(methodcaller("__call__"), found), protocol=4)).decode()


def _apply(props: dict[str, Any]) -> dict[str, Any]:
    """Runs the routes. A failure is stored rather than raised, so that what was applied is stored too."""
    outs = {key: props[key] for key in STORED if key in props}
    if not props.get("work"):
        return outs

    from .decision.model import Memory, dump_readings, load_readings
    from .update import Update, Watch, Work

    watch = Watch(**json.loads(props["watch"]))
    update = Update(
        watch,
        Work.load(props["work"], watch.table),
        Memory.load(props["memory"]),
        load_readings(props.get("readings")),
        progress=lambda text: print(text, file=sys.stderr, flush=True),
    )
    update.run()
    outs.update(memory=update.memory.dump(), readings=dump_readings(update.readings))
    if update.error:
        outs["error"] = update.error
    return outs


def _refreshed(olds: dict[str, Any], news: dict[str, Any]) -> dict[str, Any]:
    """Returns the readings to store, with what a refresh in this run has found.

    Under ``up --refresh``, the component has worked from the readings before the refresh.
    """
    from .decision.model import dump_readings, load_readings

    if not news.get("readings"):
        return {}
    current = {each.path: each for each in load_readings(olds.get("readings"))}
    readings = []
    for given in load_readings(news["readings"]):
        found = current.get(given.path)
        # Where the refresh has dropped a reading, pulumi-gcp's output is the current value.
        readings.append(found if found and found.stale == given.stale else given._replace(live=given.stale))
    return {"readings": dump_readings(readings)}


def _watch(props: dict[str, Any], config: Config | None) -> Watch:
    from .cloud.settings import SETTINGS, of_provider
    from .update import Watch

    record = json.loads(props["watch"])
    if record["default_provider"]:
        # Older engines do not pass the stack's config on.
        current = of_provider(lambda key: config and config.get(f"gcp:{key}"))
        record["settings"] = current if current.keys() & set(SETTINGS) else record["settings"]
    return Watch(**record)


def _tidy(props: dict[str, Any], config: Config | None) -> None:
    from . import pulumi_cli
    from .decision.model import CODE
    from .fields.route import RouteError
    from .records import record_of
    from .urns import Urn

    watch = _watch(props, config)

    def goes(exists: bool) -> bool:
        """Returns True if the resource goes with its ledger.

        A ledger is also deleted when its resource goes back to plain pulumi-gcp. Under the plugin, the
        leftovers go with the resource, once that is approved.
        """
        state = pulumi_cli.deployment(f"--stack={watch.stack or Urn.parse(watch.rolls).stack}")
        if not (found := [each for each in state.get("resources") or () if each.get("id") == watch.id]):
            # The engine may have deleted it already. One that has only left the state is somebody else's.
            return not exists
        # A current export has this very deletion as pending.
        if not state.get("pending_operations"):
            raise pulumi_cli.PulumiError(_STALE)
        return all(record_of(each).component and CODE not in each.get("inputs", {}) for each in found)

    try:
        watch.table.lifecycle.remove_leftovers(watch, goes)
    except (RouteError, pulumi_cli.PulumiError) as failure:
        # A stored token that has expired must not block a destroy for good.
        print(f"warning: a temporary pool of {watch.id} may be left. {failure}", file=sys.stderr)


def _reread(props: dict[str, Any], config: Config | None) -> dict[str, Any]:
    from .decision.model import FormatError, check_format, dump_readings, load_readings
    from .fields.route import RouteError
    from .update import reread

    try:
        check_format(props.get("format"))
        readings = load_readings(props["readings"])
    except FormatError:
        # The next preview says what is wrong; a refresh must not rewrite what it cannot read.
        return {}
    watch = _watch(props, config)
    try:
        return {"readings": dump_readings(reread(watch, readings))}
    except RouteError as failure:
        # An expired token must not break a refresh. pulumi-gcp is reading the same resource in this run,
        # so its outputs take over, except where it cannot see.
        kept = [reading for reading in readings if reading.path in watch.table.unread]
        if kept:
            print(
                f"warning: drift in routed fields of {watch.id} was not checked. {failure}", file=sys.stderr
            )
        return {"readings": dump_readings(kept)}
