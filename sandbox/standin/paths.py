"""Translates between Pulumi's property paths and Terraform's steps."""

from __future__ import annotations

import json
import re

from sandbox.standin.schema import Block
from sandbox.standin.terraform import Steps

_SEGMENT = re.compile(r'\[(\d+)\]|\[("(?:[^"\\]|\\.)*")\]|([^.\[]+)')
_PLAIN_KEY = re.compile(r"[A-Za-z_]\w*", re.ASCII)


def to_steps(block: Block, path: str) -> Steps | None:
    """The steps for an exact camelCase path, or None where it names nothing, as wildcards do."""
    segments = [int(i) if i else json.loads(key) if key else name for i, key, name in _SEGMENT.findall(path)]
    steps: list[str | int] = []
    current: Block | None = block
    while segments:
        field = current.by_wire.get(str(segments.pop(0))) if current else None
        if field is None or not field.name:
            return None
        steps.append(field.name)
        if segments and field.flattened:
            steps.append(0)
        elif segments and field.collection:
            if isinstance(segments[0], int) != field.is_sequence:
                return None
            steps.append(segments.pop(0))
        current = field.block
    return tuple(steps) or None


def to_segments(block: Block, steps: Steps) -> Steps:
    """The keys and indexes in Pulumi's shape, as far as pulumi_gcp has the fields."""
    segments: list[str | int] = []
    remaining = list(steps)
    current: Block | None = block
    while remaining and current:
        field = current.by_name.get(str(remaining.pop(0)))
        if field is None or not field.wire:
            break
        segments.append(field.wire)
        if remaining and field.collection:
            element = remaining.pop(0)
            if not field.flattened:
                segments.append(element)
        current = field.block
    return tuple(segments)


def to_path(block: Block, steps: Steps) -> str:
    return "".join(
        f".{segment}" if _PLAIN_KEY.fullmatch(str(segment)) else f"[{json.dumps(segment)}]"
        for segment in to_segments(block, steps)
    ).removeprefix(".")


def within(steps: Steps, ancestor: Steps) -> bool:
    return steps[: len(ancestor)] == ancestor
