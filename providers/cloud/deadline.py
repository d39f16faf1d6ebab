"""The time that a session has left."""

from __future__ import annotations

import time


class Deadline:
    def __init__(self, allowance: float) -> None:
        self.allowance = allowance
        self.renew()

    def renew(self) -> None:
        self._end = time.monotonic() + self.allowance

    @property
    def left(self) -> float:
        return max(self._end - time.monotonic(), 0.0)
