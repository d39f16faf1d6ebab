"""Noticing a project that has lost the plugin, as happens when a tool writes Pulumi.yaml anew."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from ...providers.decision.handover import CODE
from .errors import ProjectError
from .project import Project

WARNING = (
    "This stack was last updated under pulumi-gcp-steady's plugin, but the project does not have it now, so "
    "`pulumi up` is not guarded. Unless it was uninstalled on purpose, run: pulumi-steady init"
)


def has_plugin(folder: Path) -> bool | None:
    """Whether the project of `folder`, or above it, has our plugin. None if no project can be read."""
    try:
        return bool(Project(folder).plugin_path)
    except (ProjectError, OSError):
        return None


def has_marks(records: Iterable[Mapping[str, Any]]) -> bool:
    """Whether the plugin stored any of these: a state's resources, or the old sides of a preview's steps.

    Only the input tells. The output of an unchanged resource outlives the plugin.
    """
    return any(CODE in (record.get("inputs") or ()) for record in records)
