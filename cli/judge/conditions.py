"""For `drift`: the resources that have failed, have stopped or have deleted themselves."""

from __future__ import annotations

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from ...providers import jobs
from ...providers.decision.history import recall
from ...providers.decision.messages import subject
from ...providers.decision.model import Condition, Record, Stack
from ...providers.fields.route import RouteError
from ...providers.fields.values import Tree
from ...providers.kinds import RESOURCES, table_for
from ...providers.pulumi_cli import Invocation
from ..preview.document import Planned
from ..report.findings import Action, Finding, Grade, Remark, Status
from . import recorded, state


def of_deleted(stack: Stack, record: Record, outlook: str) -> Finding | None:
    """Returns the finding for a resource that is gone, if its code has asked for that."""
    workload = table_for(record.type).workload
    own = workload and workload.own_deletion(_last_code(stack, record))
    return _finding(record, own._replace(text=f"{own.text} {outlook}")) if own else None


def of_running(
    run: Invocation, stack: Stack, refreshed: Sequence[Planned]
) -> tuple[list[Finding], list[Remark]]:
    """Returns a finding for each resource that should run and does not, and a warning for each not known.

    pulumi-gcp's outputs do not show that, so the cloud is asked.
    """
    records = (
        state.record_for(stack, step) for step in refreshed if step.new and table_for(step.type).workload
    )
    owned = [each for each in records if not (each.pending_delete or each.unowned)]
    with ThreadPoolExecutor() as threads:
        found = list(threads.map(partial(_look, run, stack), owned))
    return [each for each in found if isinstance(each, Finding)], [
        each for each in found if isinstance(each, Remark)
    ]


def _look(run: Invocation, stack: Stack, record: Record) -> Finding | Remark | None:
    workload = RESOURCES[record.type].workload
    assert workload
    try:
        condition = workload.condition(
            jobs.watch_from_state(run, lambda: stack, record), _last_code(stack, record)
        )
    except RouteError as error:
        return Remark(f"It is not known whether it has failed or stopped. {error}", record.urn)
    return _finding(record, condition) if condition else None


def _last_code(stack: Stack, record: Record) -> Tree:
    table = RESOURCES[record.type]
    return recall(table, recorded.traces(stack, table, record)).memory.last


def _finding(record: Record, condition: Condition) -> Finding:
    action, status = (Action.ENDED, Status.OK) if condition.expected else (Action.DRIFT, Status.DRIFT)
    finding = Finding(record.urn, record.type, record.name, Grade.HELD, action, condition.text, status=status)
    finding.subject = subject(RESOURCES[record.type].component, record.name) if record.component else ""
    return finding
