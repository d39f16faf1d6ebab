"""The jobs on a resource that is to be replaced or deleted, for all three seats."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache
from typing import Any

from .cloud.settings import of_provider
from .decision import messages
from .decision.approval import Removal, Ruling, authorize
from .decision.model import Activity, Kind, Notice, Record, Stack, Table
from .fields.route import RouteError
from .kinds import RESOURCES, table_for
from .pulumi_cli import Invocation, PulumiError
from .update import Watch
from .urns import Urn


def look(table: Table, watch: Callable[[], Watch], waits: bool) -> Activity:
    """Returns what the resource is doing, or why that is not known. The table must have a workload."""
    assert table.workload
    try:
        return table.workload.activity(watch())._replace(waits=waits)
    except RouteError as error:
        return Activity(error=str(error), waits=waits)


def naming(notices: Iterable[Notice], activity: Callable[[], Activity]) -> tuple[Notice, ...]:
    """Returns `notices` with the activity on those that are about the loss of the resource."""
    return tuple(
        replace(each, activity=activity()) if messages.is_about_a_loss(each) else each for each in notices
    )


def authorize_live(stack: Stack, removal: Removal, activity: Callable[[], Activity]) -> Ruling:
    """Returns what `authorize` says once the cloud has been asked, which it is only for a refusal."""
    ruling = authorize(stack, removal)
    if not (ruling.refusals and table_for(removal.record.type).workload):
        return ruling
    found = activity()
    ruling = authorize(stack, replace(removal, record=replace(removal.record, gone=found.gone)))
    return replace(ruling, refusals=naming(ruling.refusals, lambda: found))


def wait(watch: Watch, timeout: float, progress: Callable[[str], None]) -> tuple[Notice, ...]:
    """Waits for the resource's jobs to end, and returns the refusal if that is not seen to happen.

    `timeout` is the user's own for a deletion, or 0.
    """
    assert watch.table.workload
    try:
        watch.table.workload.wait(watch, timeout or watch.table.timeout, progress)
    except RouteError as error:
        return (Notice(Kind.JOBS_ACTIVE, about=str(error)),)
    return ()


def watch_from_state(run: Invocation, stack: Callable[[], Stack], record: Record) -> Watch:
    """Returns access to a resource for a seat that is not its provider. Raises RouteError.

    The default provider has the settings of the config. Another has those in `stack`, which has the secrets.
    """
    urn = record.provider.rpartition("::")[0]
    if urn and Urn.parse(urn).name.startswith("default"):
        settings = _default_settings(run)
    elif provider := stack().at(urn):
        settings = of_provider(provider.inputs.get)
    else:
        raise RouteError("Its provider's settings are not known.")
    return Watch(RESOURCES[record.type].kind, record.id, settings, default_provider=False)


@cache
def _default_settings(run: Invocation) -> dict[str, Any]:
    try:
        config = run.settings("gcp:")
    except PulumiError as error:
        raise RouteError(f"Its provider's settings are not known: {error}.") from None
    return of_provider(lambda key: config.get(f"gcp:{key}"))
