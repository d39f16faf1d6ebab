"""The command's entry point.

It imports late, because the engine waits for the plugin to start in every run.
"""

from __future__ import annotations

import gc
import sys


def main() -> int:
    # Collecting while the modules load costs a tenth of the start, and finds nothing.
    gc.set_threshold(50_000)
    if sys.argv[1:2] == ["plugin"] and sys.argv[2:]:
        from ..providers.plugin.main import main as serve

        return serve(sys.argv[2:])
    from .main import main as command

    return command()
