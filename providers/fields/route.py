"""A route: an API call of ours for an edit that pulumi-gcp would replace for, or would never send."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from .values import Path, within


class RouteError(Exception):
    """A call failed for good. The text names the cause and holds no credential."""


@dataclass(frozen=True)
class Route:
    name: str
    #: Makes the calls through the service's client. It is also run as a rehearsal, in which nothing is sent.
    send: Callable[[Any, Step], None] = field(repr=False)
    #: Whether it can change a dotted field; for a block, whatever changes inside it.
    carries: Callable[[str], bool] = field(repr=False)
    #: Why the API would reject a step, and the way out, as far as that can be known without a call.
    problem: Callable[[Step], tuple[str, str] | None] = field(repr=False, default=lambda step: None)
    #: Lower ones run first.
    order: int = 0
    #: It makes or unmakes a whole part of the resource, such as a pool.
    creates: bool = False
    deletes: bool = False
    #: The seconds that it adds to the resource's timeout.
    takes: float = 0
    #: If it creates the resource itself again: the outputs that then change, whatever the edit.
    renews: tuple[str, ...] = ()
    #: And whether another edited field arrives with that. Some are known to pulumi-gcp alone.
    brings: Callable[[str], bool] = field(repr=False, default=lambda field: False)


@dataclass(frozen=True)
class Step:
    """One route to run, with the changes that it carries."""

    route: Route
    #: The dotted paths in `values`, without list positions, that have to change. An absent one is cleared.
    fields: tuple[str, ...]
    #: The resource's arguments in Python spelling, or those of `part`.
    values: Mapping[str, Any] = field(repr=False)
    #: The name of the part that the step is aimed at, and where that is in the resource's tree.
    part: str | None = None
    part_path: Path = ()
    #: The changed places in the resource's tree, and `values` as they were before the edit.
    paths: tuple[Path, ...] = ()
    last: Mapping[str, Any] = field(default_factory=dict, repr=False)
    #: The changed fields as a message lists them.
    label: str = ""
    stops: bool = False
    #: For a part that is replaced: its entry in `Memory.outgoing`.
    outgoing: Mapping[str, Any] = field(default_factory=dict, repr=False)
    #: The part that is there has to go. Without this, a rollover only finishes what an earlier run began.
    replaces: bool = False
    #: For a part that is deleted for good: the others that are, and so will take none of its work.
    leaving: tuple[str, ...] = ()

    @property
    def covers(self) -> tuple[Path, ...]:
        """What the step sets: the changed places, or a whole part."""
        if not (self.route.creates or self.route.deletes):
            return self.paths
        if self.part_path:
            return (self.part_path, *(path for path in self.paths if not within(path, self.part_path)))
        brought = (each.partition(".")[0] for each in self.fields if self.route.brings(each))
        renewed = ((name,) for name in (*self.route.renews, *brought))
        return tuple(dict.fromkeys((*renewed, *(path[:1] for path in self.paths))))
