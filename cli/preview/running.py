"""Runs `pulumi preview`, and shows progress on standard error."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from ...providers.config import CHECK_VARIABLE, EXPLAIN_VARIABLE
from ...providers.pulumi_cli import Invocation, PulumiError, engine_version
from ...providers.urns import Urn
from .document import Preview, Unreadable
from .reading import Reader

_COMMAND = ("pulumi", "preview", "--json", "--non-interactive", "--show-replacement-steps")
# Unlike the digest, the stream shows progress, and it can be read without being kept.
_SWITCHES = ("PULUMI_ENABLE_STREAMING_JSON_PREVIEW", EXPLAIN_VARIABLE, CHECK_VARIABLE)
#: Versions between these two can leak secret maps and lists into the JSON. 3.259 still masks them, and 3.273
#: says that it fixes the leak.
_LAST_TO_MASK, _MENDED = (3, 259), (3, 273)


def run(
    arguments: Sequence[str], *switches: str, meanwhile: Callable[[Invocation], object] | None = None
) -> Preview:
    """Runs `pulumi preview` and returns the result. `switches` are more environment variables to set to 1.

    `meanwhile` is called in a thread, to read ahead what the caller will need. Its errors are dropped.
    """
    reader = Reader()
    try:
        invocation = Invocation.parse(arguments)
    except PulumiError as error:
        raise Unreadable(f"Cannot run `pulumi`: {error}.") from None
    with (
        tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as stderr,
        ThreadPoolExecutor() as aside,
    ):
        selected = aside.submit(lambda: "" if invocation.stack else invocation.selected_stack())
        if meanwhile:
            aside.submit(lambda: meanwhile(invocation.about("", selected.result())))
        version = aside.submit(engine_version)
        try:
            process = subprocess.Popen(
                [*_COMMAND, *arguments],
                env=os.environ | dict.fromkeys((*_SWITCHES, *switches), "1"),
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=stderr,
                encoding="utf-8",
                errors="replace",
            )
        except OSError as error:
            raise Unreadable(
                f"Cannot run `pulumi`: {error.strerror}. Put it on PATH, or pass --preview-json FILE."
            ) from None
        with process, _progress(reader.preview):
            try:
                _follow(process.stdout or (), reader)
            except BaseException:
                process.terminate()
                raise
        stderr.seek(0)
        complaint = stderr.read().strip()
    _require_masking(version.result())
    preview = reader.preview
    name = Urn.parse(preview.steps[0].urn).stack if preview.steps and not invocation.stack else ""
    preview.run = invocation.about(name, selected.result())
    if process.returncode:
        # What comes before Pulumi's error is warnings, such as that there is a newer version.
        _, found, error_text = f"\n{complaint}".partition("\nerror: ")
        if found or not preview.failed:
            preview.say("error", error_text or f"pulumi exited with {process.returncode}.\n{complaint}")
        return preview
    return reader.finish()


def _require_masking(version: tuple[int, int] | None) -> None:
    """Raises Unreadable unless this engine is known to keep secrets out of its JSON."""
    if version is None:
        raise Unreadable("`pulumi version` did not answer, so it is not known whether Pulumi masks secrets.")
    if _LAST_TO_MASK < version < _MENDED:
        raise Unreadable(
            f"Pulumi {version[0]}.{version[1]} can show secrets in a preview's JSON, and a report would "
            "publish them. Upgrade to Pulumi 3.273 or later."
        )


def _follow(lines: Iterable[str], reader: Reader) -> None:
    other = []
    for line in lines:
        if line.startswith('{"') and line.endswith("}\n"):
            reader.feed(line)
        else:
            other.append(line)
    reader.feed("".join(other))


@contextmanager
def _progress(preview: Preview) -> Iterator[None]:
    """Shows progress during the block: one line on a terminal, or one every ten seconds in a log."""
    terminal, started, ended = sys.stderr.isatty(), time.monotonic(), threading.Event()

    def show(state: str, last: bool = False) -> None:
        count = len({step.urn for step in list(preview.steps)})
        seconds = time.monotonic() - started
        line = f"pulumi preview {state}: {count} resource{'' if count == 1 else 's'}, {seconds:.0f} s"
        print(
            f"\r{line}\x1b[K" if terminal else line,
            end="" if terminal and not last else "\n",
            file=sys.stderr,
        )
        sys.stderr.flush()

    def tick() -> None:
        while not ended.wait(0.25 if terminal else 10):
            show("is running")

    show("is running")
    ticker = threading.Thread(target=tick, daemon=True)
    ticker.start()
    try:
        yield
    finally:
        ended.set()
        ticker.join()
        show("has ended", last=True)
