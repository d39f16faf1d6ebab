"""What the components and the plugin leave for each other. Both are stored or versioned formats."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from typing import Any

from ..fields import wire
from .memory import FORMAT, FormatError, Memory, check_format, compact

#: The plugin's one output on a resource.
RECORD = "__steady"
#: The function by which a component hands its resource over.
HAND_OVER = "gcp:steady:handOver"


@dataclass(frozen=True)
class Record:
    """What the plugin remembers of one resource."""

    memory: str = field(default="", repr=False)
    readings: str = field(default="", repr=False)
    #: The real plugin's last operation failed.
    failed: bool = False
    #: The token of the resource that this one replaced with approval, and which may therefore be deleted.
    releases: str = ""

    def dump(self) -> dict[str, Any]:
        return wire.secret(
            compact({"format": FORMAT} | {key: value for key, value in vars(self).items() if value})
        )

    @classmethod
    def load(cls, output: Any) -> Record:
        try:
            values = json.loads(wire.unwrapped(output)[0] or '{"format":1}')
            check_format(values.pop("format", None))
            return cls(**values)
        except (TypeError, ValueError, AttributeError):
            raise FormatError(
                "the plugin's record of it cannot be read. Restore the state from a backup."
            ) from None

    def is_newer_than(self, memory: str | None) -> bool:
        if not (self.memory and memory):
            return bool(self.memory)
        return Memory.load(self.memory).generation > Memory.load(memory).generation


@dataclass(frozen=True)
class Handover:
    """A component's options and memory. Paths are patterns from `paths.parse`, as lists."""

    allowed: Any = False
    ignore: Any = ()
    replace_on: Any = ()
    protected: bool = False
    explain: bool = False
    memory: str = field(default="", repr=False)
    readings: str = field(default="", repr=False)
    #: The arguments that only the component has, as declared and as stored.
    declared: dict[str, Any] = field(default_factory=dict, repr=False)
    stored: dict[str, Any] = field(default_factory=dict, repr=False)
    secrets: Any = ()
    #: None leaves it to the stack's setting.
    rollover: bool | None = None
    rolling_pools: Any = ()

    def dump(self) -> str:
        return json.dumps(vars(self), default=lambda unknown: wire.UNKNOWN_TEXT)
