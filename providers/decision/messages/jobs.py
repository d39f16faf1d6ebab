"""What a notice says of the jobs on a resource that is replaced or deleted."""

from __future__ import annotations

from collections.abc import Sequence

from ..model import Activity
from .rows import inert

_MOST_NAMED = 20
_WAITS = (
    "The update waits for active jobs to end first, and keeps the {noun} if they outlast its delete timeout."
)


def job_names(jobs: Sequence[str]) -> str:
    """Returns the first of these IDs, and how many more there are."""
    more = f" and {len(jobs) - _MOST_NAMED} more" if len(jobs) > _MOST_NAMED else ""
    return inert(", ".join(jobs[:_MOST_NAMED]) + more)


def jobs_at_stake(activity: Activity | None, noun: str) -> list[str]:
    """Returns the sentences that name the active jobs, and say whether the update waits for them."""
    if activity is None:
        return []
    if activity.gone:
        return [f"The cloud no longer has the {noun}."]
    if activity.error:
        cause = inert(activity.error.partition("\n")[0])
        found = f"Its active jobs could not be listed. {cause}"
    else:
        found = (
            f"Its active jobs: {job_names(activity.jobs)}." if activity.jobs else "It has no active jobs now."
        )
    return [found, _WAITS.format(noun=noun)] if activity.waits else [found]


def offer(activity: Activity | None, how: str) -> str:
    """Returns how to have the update wait, if jobs would be killed. `how` ends the sentence."""
    return (
        f"To have the update wait for its jobs{how}"
        if activity and activity.jobs and not activity.waits
        else ""
    )
