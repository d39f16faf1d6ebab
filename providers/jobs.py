"""What the diff hands to the API layer: in-place changes as plain data."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Target:
    """One cloud resource: `kind` as in ``container.Cluster``, and pulumi-gcp's ID for it."""

    kind: str
    id: str


@dataclass(frozen=True)
class Job:
    """One route to run.

    `values` are arguments in pulumi-gcp's Python spelling: the resource's, or those of `pool` when the job
    is aimed at one pool of a cluster. `fields` are the dotted paths in `values`, without list positions,
    that have to change. A field that is absent from `values` is to be cleared.
    """

    route: str
    fields: tuple[str, ...]
    values: Mapping[str, Any] = field(repr=False)
    pool: str | None = None
    #: The resource's arguments before the edit, and the exact places in them that change.
    last: Mapping[str, Any] = field(default_factory=dict, repr=False)
    paths: Sequence[Sequence[str | int]] = ()


class RouteError(Exception):
    """A call failed for good. The text names the cause and holds no credential."""
