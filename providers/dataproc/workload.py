"""A Dataproc cluster's jobs, and the states that it enters by itself."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, timezone

from ..cloud.errors import Denied, Gone, one_line
from ..decision.messages import job_names
from ..decision.model import Activity, Cloud, Condition
from ..fields.route import RouteError
from ..fields.times import in_utc
from ..fields.values import Tree, dig

#: In seconds. A refusal must not wait long for what only explains it.
_QUICK_LOOK = 10.0
_FAILED, _STOPPED = ("ERROR", "ERROR_DUE_TO_UPDATE"), ("STOPPING", "STOPPED")


class DataprocWorkload:
    """`Workload` says what each method is for."""

    def activity(self, cloud: Cloud) -> Activity:
        with cloud.reading(_QUICK_LOOK) as dataproc:
            try:
                with suppress(Denied):
                    dataproc.cluster()
            except Gone:
                return Activity(gone=True)
            return Activity(dataproc.active_jobs())

    def wait(self, cloud: Cloud, timeout: float, progress: Callable[[str], None]) -> None:
        active: tuple[str, ...] = ()

        def is_idle() -> bool:
            nonlocal active
            before, active = active, dataproc.active_jobs()
            if active and active != before:
                progress(f"Waiting for the jobs of {dataproc.label} to end: {job_names(active)}")
            return not active

        with cloud.reading(timeout, progress) as dataproc:
            try:
                dataproc.caller.wait(f"the jobs of {dataproc.label}", is_idle)
            except RouteError:
                if not active or dataproc.caller.deadline.left or dataproc.caller.deadline.cancelled:
                    raise
                text = f"After {timeout:g} s, these jobs are still active: {job_names(active)}."
                raise RouteError(text) from None

    def condition(self, cloud: Cloud, code: Tree) -> Condition | None:
        with cloud.reading() as dataproc:
            status = dataproc.cluster().get("status") or {}
        state = status.get("state")
        if state in _FAILED:
            detail = f" Dataproc says: {one_line(status['detail'])}." if status.get("detail") else ""
            return Condition(f"It is in the state {state}, which `pulumi up` does not repair.{detail}", False)
        if state not in _STOPPED:
            return None
        if timer := _timer(code, "idle_stop_ttl", "auto_stop_time"):
            return Condition(
                f"It is {state}, as lifecycle_config.{timer} asks. `pulumi up` leaves it so.", True
            )
        return Condition(
            f"It is {state}, and its code does not ask for that. `pulumi up` leaves it so.", False
        )

    def own_deletion(self, code: Tree) -> Condition | None:
        timer = _timer(code, "idle_delete_ttl", "auto_delete_time")
        return Condition(f"It has been deleted, as lifecycle_config.{timer} asks.", True) if timer else None


def _timer(code: Tree, idle: str, scheduled: str) -> str:
    """Returns the name of the timer that may have run out, or "".

    Dataproc does not say for how long a cluster was idle, so that timer always counts.
    """
    timers = dig(code, "cluster_config.lifecycle_config") or {}
    if timers.get(idle):
        return idle
    now = datetime.now(timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")
    return scheduled if timers.get(scheduled) and in_utc(str(timers[scheduled])) <= now else ""
