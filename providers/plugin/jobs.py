"""The jobs on a resource that the engine deletes."""

from __future__ import annotations

from functools import partial
from typing import Any

from .. import jobs
from ..decision.model import Activity, Record
from ..kinds import RESOURCES, table_for
from .run import PluginRun, type_of


def look(run: PluginRun, record: Record) -> Activity:
    """Returns what a resource of this process's provider is doing."""
    watch = partial(run.watch, record.urn, record.id)
    return jobs.look(RESOURCES[record.type], watch, run.rolls_as_it_goes(record))


def look_from_state(run: PluginRun, record: Record) -> Activity:
    """Returns what a resource of any provider is doing, also before this process has been configured."""
    watch = partial(jobs.watch_from_state, run.invocation, run.with_secrets, record)
    return jobs.look(RESOURCES[record.type], watch, run.rolls_as_it_goes(record))


def before_deleting(run: PluginRun, request: Any) -> Activity:
    """Returns the activity of the resource in a Delete. It is idle if no job can be lost."""
    if not table_for(type_of(request.urn)).workload or (record := run.record(request)).stays_in_cloud:
        return Activity()
    return look(run, record)


def wait(run: PluginRun, request: Any) -> None:
    """Returns once the jobs of the resource in a Delete have ended, and otherwise refuses."""
    urn = request.urn
    run.refuse(urn, jobs.wait(run.watch(urn, request.id), request.timeout, run.progress(urn)))
