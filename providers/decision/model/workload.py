"""What a resource that runs jobs, and can end by itself, adds to its removal and to `drift`."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple, Protocol

from ...fields.values import Tree
from .lifecycle import Cloud
from .notices import Activity


class Condition(NamedTuple):
    """A resource is not running, and why."""

    #: A sentence for the report.
    text: str
    #: The code asks for it, so it is no drift.
    expected: bool


class Workload(Protocol):
    """`code` is the resource's arguments as they were last applied."""

    def activity(self, cloud: Cloud) -> Activity:
        """Returns what the resource is doing. Raises RouteError, within seconds."""

    def wait(self, cloud: Cloud, timeout: float, progress: Callable[[str], None]) -> None:
        """Returns once no job is active. Raises RouteError, naming the jobs, after `timeout` seconds."""

    def condition(self, cloud: Cloud, code: Tree) -> Condition | None:
        """Returns why the resource is not running, or None if it is. Raises RouteError."""

    def own_deletion(self, code: Tree) -> Condition | None:
        """Returns why a resource that is gone may have deleted itself, or None if it cannot have."""
