"""The plugin's process: `pulumi-steady plugin`, which the engine starts."""

from __future__ import annotations

import gc
import os
import signal
import threading
import time
from collections.abc import Sequence
from contextlib import suppress

from .process import Failure, Process, find

_ENDINGS = (signal.SIGINT, signal.SIGTERM)
#: How long a call whose caller has gone may keep the process alive, in seconds.
_GRACE = 2


def main(arguments: Sequence[str]) -> int:
    """Runs the plugin until the engine ends it. `arguments` are the engine's, with its address last."""
    # The engine names the version only later. The guess is nearly always right, and starts while we load.
    guess = None
    with suppress(Failure):
        guess = Process(program, arguments) if (program := find("")) else None
    from ..cloud.deadline import CANCELLED
    from . import server
    from .upstream import Upstream

    upstream, parent = Upstream(arguments, guess), os.getppid()
    for ending in _ENDINGS:
        signal.signal(ending, signal.default_int_handler)
    try:
        with suppress(KeyboardInterrupt), server.serve(upstream, arguments[-1]) as port:
            print(port, flush=True)
            while os.getppid() == parent:
                time.sleep(0.2)
    finally:
        CANCELLED.set()
        upstream.stop()
        _end_soon()
        # The engine waits for this process, and a last collection would take most of that time.
        gc.freeze()
    return 0


def _end_soon() -> None:
    """Kills this process after a grace period.

    Python waits for the threads of unfinished calls, and one may be waiting for a silent server.
    """
    for ending in _ENDINGS:
        signal.signal(ending, signal.SIG_DFL)
    deadline = threading.Timer(_GRACE, signal.raise_signal, [signal.SIGTERM])
    deadline.daemon = True
    deadline.start()
