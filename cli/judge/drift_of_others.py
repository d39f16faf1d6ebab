"""Drift in a type without a table."""

from __future__ import annotations

from dataclasses import replace

from ...providers.decision.stack import Record
from ...providers.decision.wording import SECRET, Row
from ..preview.document import Planned
from . import properties


def rows(record: Record, step: Planned, plan: Planned | None) -> tuple[list[Row], list[Row]]:
    """What has drifted, and what only differs. `step` is the refresh, and `plan` what `up` would then do."""
    # A refresh rewrites the inputs from the cloud.
    code, cloud = (side.get("inputs", {}) for side in (step.old, step.new))
    moved = [key for key in code if not key.startswith("__") and code[key] != cloud.get(key)]
    found = properties.rows(replace(step, old=step.new, new=step.old), step.diffs or moved)
    return [row for row in found if row.old != row.new or SECRET in row.old], []
