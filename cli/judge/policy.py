"""What `check` is told to let through and to block."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ...providers.config import Config


@dataclass(frozen=True)
class Policy:
    """The command's own options."""

    #: The URNs given with --approve.
    approved: Sequence[str] = ()
    gate: Sequence[str] = ()
    fail_on: Sequence[str] = ()
    #: Only tokens and these options approve, and the stack's settings only add to what blocks.
    strict: bool = False

    def applied_to(self, config: Config) -> Config:
        """Returns the stack's settings under these options.

        `gate` only adds to steady:gate, so that the check passes nothing that the plugin would stop.
        """
        fail_on = (*self.fail_on, *config.fail_on) if self.strict else tuple(self.fail_on or config.fail_on)
        config = config.strict() if self.strict else config
        return replace(config, gate=(*config.gate, *self.gate), fail_on=fail_on)
