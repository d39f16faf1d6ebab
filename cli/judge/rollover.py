"""What becomes of the work on a resource whose removal no component or plugin has announced.

Only the plugin can drain a pool or wait for jobs then, because Pulumi deletes without asking a component.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

from ...providers import jobs
from ...providers.cloud.settings import Settings, of_provider
from ...providers.decision import messages
from ...providers.decision.approval import Removal
from ...providers.decision.model import Stack
from ...providers.kinds import RESOURCES
from ...providers.pulumi_cli import Invocation
from ...providers.records import asked_to_roll
from ..preview.document import Preview
from ..report.findings import Action, Finding, Remark, Status
from . import state

_DRAINED = "Its nodes would be drained and deleted, once the cluster's other pools run."
_UNDRAINED = (
    "Rollover is on, but this pool would not be drained: Pulumi deletes it without asking a component, and "
    "PodDisruptionBudgets would be ignored. The plugin drains it. To switch that on: pulumi-steady init"
)
_UNAWAITED = (
    "Rollover is on, but nothing would wait for this {noun}'s jobs: Pulumi deletes it without asking a "
    "component. The plugin waits for them. To switch that on: pulumi-steady init"
)


def explain(preview: Preview, stack: Stack, findings: Sequence[Finding]) -> list[Remark]:
    """Adds the drains and active jobs to the findings. Returns a warning where rollover would do nothing."""
    whole = [(each, each.removal) for each in findings if each.removal and not each.removal.part]
    lost = [(each, what) for each, what in whole if what.record.has_table and not what.record.stays_in_cloud]
    plugin = state.has_plugin(preview)
    warnings = list(_deletions(preview, stack, plugin, lost))
    if preview.run:
        unannounced = (each for each in lost if each[0].status is Status.BLOCKED)
        busy = [each for each in unannounced if RESOURCES[each[1].record.type].workload]
        with ThreadPoolExecutor() as threads:
            list(threads.map(partial(_name_jobs, preview.run, stack, plugin), busy))
    return warnings


def _deletions(
    preview: Preview, stack: Stack, plugin: bool, lost: Sequence[tuple[Finding, Removal]]
) -> Iterator[Remark]:
    """Rewords the deletions that are drains, and yields a warning for each that rollover would miss."""
    leaving = {what.record.id for _, what in lost}
    fixed = Settings(of_provider(lambda key: preview.config.get(f"gcp:{key}"))).has_fixed_token
    for finding, what in lost:
        record, table = what.record, RESOURCES[what.record.type]
        if finding.action is not Action.DELETE or record.pending_delete or not asked_to_roll(stack, record):
            continue
        is_drained = table.lifecycle.can_roll_over and record.owner and record.owner not in leaving
        if is_drained and plugin:
            finding.consequence = " ".join([_DRAINED, *messages.drain(fixed).splitlines()])
        elif (is_drained or table.workload) and not plugin:
            yield Remark(_UNDRAINED if is_drained else _UNAWAITED.format(noun=table.noun), finding.urn)


def _name_jobs(run: Invocation, stack: Stack, plugin: bool, loss: tuple[Finding, Removal]) -> None:
    """Adds the resource's active jobs to its finding, and notes whether the resource is gone."""
    finding, removal = loss
    record, table = removal.record, RESOURCES[removal.record.type]
    watch = partial(jobs.watch_from_state, run, lambda: stack, record)
    activity = jobs.look(table, watch, waits=plugin and asked_to_roll(stack, record))
    finding.consequence = " ".join([finding.consequence, *messages.jobs_at_stake(activity, table.noun)])
    finding.removal = replace(removal, record=replace(record, gone=activity.gone))
