"""What the plugin has to know beyond one call, and cannot put into state. It is kept under PULUMI_HOME.

A run has one plugin process for each provider and version. When pulumi-gcp is upgraded, an old resource's
Delete goes to another than its Diff did. No note holds a secret.
"""

from __future__ import annotations

import enum
import hashlib
import json
import os
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path as File
from typing import IO, Any

from ..fields.values import Path, Tree
from .process import Failure

#: In seconds. No run lasts this long.
_KEPT_FOR = 3 * 24 * 3600


class Note(enum.Enum):
    #: By URN: the program has the resource. The value is whether it was checked against an old one.
    CHECKED = "checked"
    #: By URN: this run has imported it, or has found it gone from the cloud.
    IMPORTED = "imported"
    GONE = "gone"
    #: By URN: its component's `rollover`.
    ROLLS = "rolls"
    #: By URN: it is read and not managed, or a refresh has given it another ID.
    READ = "read"
    #: By type, ID and project: the URN under which the engine has asked for its diff.
    DIFFED = "diffed"
    #: By URN: the engine has begun to create it, or deletes it before something that it depends on.
    CREATED = "created"
    CASCADE = "cascade"
    #: By `Key`: the name of its `Fate`, unless it is kept.
    FATE = "fate"
    #: By `Key`: the refusal if the engine deletes it before it has created the replacement.
    UNLESS_CREATED = "unless created"
    #: By URN: what the approval of its replacement releases, for the successor's record.
    RELEASES = "releases"
    #: By ID, of a pool that the engine replaces: the names of the arguments that are edited and ignored.
    OUTGOING = "outgoing"
    #: By that ID: the URN of its successor, once that is created.
    SUCCEEDED = "succeeded"
    #: By ID, of a cluster: the version of its control plane once its edits are made.
    VERSION = "version"
    #: By URN and text: a refusal.
    REFUSED = "refused"
    #: By the stack's name: the gated resources in state.
    GATED = "gated"
    #: By version of pulumi-gcp: a provider has asked for it.
    PLUGIN = "plugin"
    #: Of the run: the stack that was selected at its start, and the name of a pool whose creation has failed.
    SELECTED = "selected"
    FAILED_CREATION = "failed pool"
    #: It has set a provider up; has one with unknown settings; has an unknown output; defers a refusal.
    STARTED = "started"
    BLIND = "blind"
    UNKNOWN = "unknown"
    DEFERRED = "deferred"
    #: Its program has declared a provider, and it has said that it holds known differences.
    PROVIDER = "provider"
    HELD = "held"


def _folder(name: str) -> File:
    return File(os.environ.get("PULUMI_HOME") or File.home() / ".pulumi", "steady", name)


@contextmanager
def _failing_closed() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Failure(
            f"pulumi-gcp-steady cannot keep its notes, so it has stopped the run: {error}\n"
            "Set PULUMI_HOME to a folder that can be written to."
        ) from None


class RunNotes:
    """Shared by all plugin processes of one preview or update: a file that each appends lines to."""

    def __init__(self, run_id: str) -> None:
        self._file = _folder("runs") / run_id
        self._known: dict[str, dict[tuple[str, ...], Any]] = defaultdict(dict)
        self._read = 0
        self._lock = threading.Lock()

    def put(self, note: Note, *key: str, value: Any = True) -> None:
        with self._lock, _failing_closed():
            self._opened.write(json.dumps([[note.value, *key], value]).encode() + b"\n")

    def get(self, note: Note, *key: str) -> Any:
        """Returns the note's value, or None if there is none."""
        with self._lock:
            return self._current(note).get(key)

    def all(self, note: Note) -> dict[tuple[str, ...], Any]:
        """Returns the values by their keys."""
        with self._lock:
            return dict(self._current(note))

    def claim(self, note: Note) -> bool:
        """Returns True if this is the first process to claim the job that `note` stands for."""
        with _failing_closed():
            self._file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with _failing_closed(), suppress(FileExistsError):
            File(f"{self._file}.{note.value}").touch(exist_ok=False)
            return True
        return False

    def age(self) -> float:
        """Returns the seconds since the last note."""
        with _failing_closed():
            return time.time() - self._file.stat().st_mtime

    def earlier(self) -> RunNotes | None:
        """Returns the notes of this engine process's previous run, which is an update's preview."""
        engine = self._file.name.rpartition("-")[0]
        ports = (each.name.removeprefix(f"{engine}-") for each in self._file.parent.glob(f"{engine}-*"))
        others = (RunNotes(f"{engine}-{port}") for port in ports if port.isdigit())
        return next((each for each in others if each._file != self._file and each.get(Note.STARTED)), None)

    def _current(self, note: Note) -> dict[tuple[str, ...], Any]:
        with _failing_closed():
            self._opened.seek(self._read)
            lines, newline, _ = self._opened.read().rpartition(b"\n")
        self._read += len(lines + newline)
        for (kind, *key), value in map(json.loads, lines.splitlines()):
            self._known[kind][tuple(key)] = value
        return self._known[note.value]

    @cached_property
    def _opened(self) -> IO[bytes]:
        self._file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        for earlier in self._file.parent.iterdir():
            with suppress(OSError):
                if earlier.stat().st_mtime < time.time() - _KEPT_FOR:
                    earlier.unlink()
        return self._file.open("a+b", buffering=0)


class Unfinished:
    """The routed fields and new labels that an update is sending. A killed update stores nothing else.

    The note counts until the update has ended, or a refresh has changed the outputs that it started from.
    A refresh does not show who added a pool or a label, so what is `lasting` counts for as long as
    `last_write` does.
    """

    def __init__(self, type_token: str, stored: Tree, last_write: Callable[[], Any] = list) -> None:
        self._file = _folder("unfinished") / _digest([type_token, stored.get("id")])
        self._stored, self._last_write = stored, last_write

    def read(self) -> Mapping[Path, Any]:
        # Half a note is from a run that was killed before it had sent anything.
        with _failing_closed(), suppress(FileNotFoundError, ValueError):
            entries = json.loads(self._file.read_bytes())
            current = _digest(self._stored), _digest(self._last_write())
            return {tuple(path): value for path, value, since in entries if since in current}
        return {}

    def begin(self, values: Mapping[Path, Any], lasting: Collection[Path] = ()) -> None:
        entries = [
            [path, value, _digest(self._last_write() if path in lasting else self._stored)]
            for path, value in values.items()
        ]
        with _failing_closed():
            self._file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._file.write_text(json.dumps(entries))

    def end(self) -> None:
        with _failing_closed():
            self._file.unlink(missing_ok=True)


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:32]
