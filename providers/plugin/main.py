"""The plugin's process: `pulumi-steady plugin`, which the engine starts."""

from __future__ import annotations

import gc
import os
import signal
import time
from collections.abc import Sequence
from contextlib import suppress

from .process import Failure, Process, find


def main(arguments: Sequence[str]) -> int:
    """`arguments` are the engine's, with its address last."""
    # The engine names the version only later. The guess is nearly always right, and starts while we load.
    guess = None
    with suppress(Failure):
        guess = Process(program, arguments) if (program := find("")) else None
    gc.disable()
    from .server import serve
    from .upstream import Upstream

    upstream, parent = Upstream(arguments, guess), os.getppid()
    for ending in (signal.SIGINT, signal.SIGTERM):
        signal.signal(ending, signal.default_int_handler)
    try:
        with serve(upstream, arguments[-1]) as port:
            gc.freeze()
            gc.enable()
            print(port, flush=True)
            while os.getppid() == parent:
                time.sleep(0.2)
    except KeyboardInterrupt:
        pass
    finally:
        upstream.stop()
    # Threads may be in the middle of a call whose caller has gone.
    os._exit(0)
