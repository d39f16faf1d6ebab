"""Forks Pulumi's Python processes from one that has already imported the large libraries.

Importing pulumi_gcp and the Google clients is most of the time of a run. The price is that a program
finds them in `sys.modules`, has the same hash seed in every run, and is no child of the engine. So
measure time, memory and imports in a cold sandbox.
"""

from __future__ import annotations

import atexit
import functools
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

from sandbox.fence import Fence

_HERE = Path(__file__).parent


@functools.cache
def command() -> list[str]:
    """What to run in place of `python`. The server behind it lasts as long as this process."""
    resources = ExitStack()
    atexit.register(resources.close)
    # google-auth reads the metadata server's address when it is imported.
    env = resources.enter_context(Fence()).env | {"GRPC_VERBOSITY": "error"}
    address = str(Path(env["TMPDIR"], "warm"))
    server = resources.enter_context(
        subprocess.Popen(
            [sys.executable, "-u", str(_HERE / "server.py"), address],
            env=env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
        )
    )
    assert server.stdout
    if not server.stdout.readline():
        raise RuntimeError("The warm Python server did not start.")
    return [sys.executable, "-I", "-S", str(_HERE / "client.py"), address]
