"""Runs one `pulumi` command."""

from __future__ import annotations

import contextlib
import os
import subprocess
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

import psutil

from sandbox.results import Result

_DEPLOYMENTS = {"preview", "up", "refresh", "destroy", "import"}


class Run:
    """A command in progress. Its output and event log go to files in `logs`."""

    def __init__(
        self, pulumi: Path, args: Sequence[str], cwd: Path, env: Mapping[str, str], logs: Path
    ) -> None:
        self._files = stdout, stderr, events = [logs / name for name in ("stdout", "stderr", "events")]
        events.touch()
        if args and args[0] in _DEPLOYMENTS:
            args = [args[0], "--event-log", str(events), *args[1:]]
        with stdout.open("w") as out, stderr.open("w") as err:
            self._process = subprocess.Popen(
                [str(pulumi), "--non-interactive", "--color", "never", *args],
                cwd=cwd,
                # The event log is a debugging option.
                env={**env, "PULUMI_DEBUG_COMMANDS": "true"},
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=err,
                # Plugins get process groups of their own, but stay in the engine's session.
                start_new_session=True,
            )
        self.pid = self._process.pid

    @property
    def running(self) -> bool:
        return self._process.poll() is None

    def wait(self, timeout: float | None = 900) -> Result:
        """Wait for the end. A run that takes longer than `timeout` seconds is killed."""
        try:
            code = self._process.wait(timeout)
        except subprocess.TimeoutExpired:
            return self.kill()
        except KeyboardInterrupt:
            self.kill()
            raise
        return Result.parse(code, *(file.read_text(errors="replace") for file in self._files))

    def kill(self) -> Result:
        """SIGKILL the engine, and then everything that it started."""
        self._process.kill()
        self._process.wait()
        while survivors := self.processes():
            for process in survivors:
                with contextlib.suppress(psutil.NoSuchProcess):
                    process.kill()
            time.sleep(0.01)
        return self.wait()

    def processes(self) -> list[psutil.Process]:
        """The living processes of this run, orphans included."""
        found = []
        for pid in psutil.pids():
            with contextlib.suppress(OSError, psutil.Error):
                if os.getsid(pid) == self.pid and (p := psutil.Process(pid)).status() != psutil.STATUS_ZOMBIE:
                    found.append(p)
        return found
