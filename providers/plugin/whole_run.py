"""The question about the whole run: does it lose anything that is not approved?

It is asked as early as the plugin can know. A `destroy` knows from state at its start, and an `up` from its
own preview. Without a preview, the first deletion after the program has ended knows.
"""

from __future__ import annotations

import re
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from ..config import ConfigError
from ..decision import messages
from ..decision.approval import Removal
from ..decision.model import Fate, Key, Notice, Record, Stack
from ..jobs import authorize_live
from ..records import record_of
from . import fates, jobs
from .notes import Note, RunNotes
from .process import Failure
from .run import PluginRun, key_of, type_of

#: A frame of an SDK's `apply`, in the trace that newer engines store of a resource's registration.
_IN_AN_APPLY = re.compile(
    r"pulumi/output\.\w+#|pulumi/sdk/.*/internal/types\.go#|Output(Internal)?\.(cs|java)#"
)
#: For how long, in seconds, the engine must have asked nothing before a deletion in the middle of a run.
_STILL = 1.0
_NO_CRASH = "Pulumi may add that the plugin has exited prematurely, which only means this stop."

Refusals = list[tuple[str, Notice]]


class WholeRun:
    def __init__(self, run: PluginRun) -> None:
        self._run = run
        self._judging = threading.Lock()
        self._passed = self._configured = False
        self._stop: Failure | None = None

    def at_start(self) -> None:
        """Raises Failure if the run is known to be refused. The engine would not wait for Configure."""
        run = self._run
        try:
            command = run.command
        except Failure:
            # Not every command that starts a plugin has a stack. One that does stops at its next call.
            return
        preview = run.preview_notes
        try:
            if preview:
                for urn, text in preview.all(Note.REFUSED):
                    run.log("error", text, urn)
                self._refuse(self._refusals(preview, previewed=True), bool(preview.all(Note.REFUSED)))
            elif command == "destroy" and not run.invocation.is_refreshing():
                self._refuse(self._refusals(run.notes))
        except Failure as failure:
            # The engine reports a plugin that fails here as crashed. It waits for CheckConfig, if one comes.
            if not (preview and preview.get(Note.PROVIDER) and not run.invocation.is_refreshing()):
                raise Failure(f"{failure}\n{_NO_CRASH}") from None
            self._stop = failure
        if command in ("up", "preview"):
            _in_background(run.config)
        # The real plugin is still starting. Most runs need the state, and one process reads it early.
        if (
            command in ("up", "preview", "refresh")
            and not (preview or run.reviewed)
            and run.notes.claim(Note.GATED)
        ):
            _in_background(
                partial(self._gated, run.notes) if run.is_preview else run.resources_without_secrets
            )

    def require_started(self) -> None:
        """Raises the Failure that `at_start` has left for the provider's next call."""
        if self._stop:
            raise self._stop

    def configured(self) -> None:
        self._configured = True

    def at_end_of_preview(self) -> None:
        """Says what the update will refuse. Only newer engines tell a plugin that the preview has ended."""
        run = self._run
        with suppress(Failure, ConfigError):
            # After a refusal, the rest of the program has not run.
            failed = run.notes.all(Note.REFUSED) and not run.notes.get(Note.DEFERRED)
            if self._configured and run.is_preview and not (run.reviewed or failed):
                refusals = self._refusals(run.notes, previewed=True)
                if refusals and run.notes.claim(Note.REFUSED):
                    for urn, notice in refusals:
                        run.say(urn, notice, "warning")
                    run.log("warning", messages.WILL_BE_REFUSED)

    def before_writing(self) -> None:
        """Stops an update that was taken for the preview of an `up`, and so has gone on after a refusal."""
        if self._run.notes.get(Note.DEFERRED):
            self.require_no_refusal()

    def before_deleting(self, request: Any) -> bool:
        """Raises Failure if the run is refused. Returns whether the program has ended."""
        run, ended = self._run, self._has_ended(request)
        if not ended and not run.preview_notes:
            run.wait_until_still(_STILL)
        if not ended and (text := run.notes.get(Note.UNLESS_CREATED, *key_of(request))):
            run.refuse_with(request.urn, text)
        with self._judging:
            self.require_no_refusal()
            if ended and not self._passed:
                refusals = self._refusals(run.notes)
                # The engine deletes such a resource when the one that it names is replaced.
                if refusals and (run.stack().at(request.urn) or Record()).raw.get("replaceWith"):
                    return False
                self._refuse(refusals)
                self._passed = True
        return ended

    def require_no_refusal(self) -> None:
        """Raises if the run has refused anything. Under --continue-on-error the engine goes on after that."""
        if self._run.notes.all(Note.REFUSED):
            raise Failure(messages.REFUSED)

    def _has_ended(self, request: Any) -> bool:
        """Returns True if the program has ended. Until then, the engine deletes only for a replacement."""
        notes = self._run.notes
        urn = fates.Declared.of(notes).urn_of(key_of(request))
        awaited = notes.get(Note.CHECKED, urn) is False and not notes.get(Note.CREATED, urn)
        return self._run.command == "destroy" or not (awaited or notes.get(Note.CASCADE, urn))

    def _refuse(self, refusals: Refusals, anyway: bool = False) -> None:
        for urn, notice in refusals:
            with suppress(Failure):
                self._run.refuse(urn, [notice])
        if refusals or anyway:
            raise Failure(messages.REFUSED)

    def _refusals(self, notes: RunNotes, previewed: bool = False) -> Refusals:
        """Returns the refusals of the deletions in the run that has left `notes`, whose program has ended."""
        run, declared = self._run, fates.Declared.of(notes)
        if all(declared.keeps(Key(*key), pending_delete) for *key, pending_delete in self._gated(notes)):
            return []
        stack, found = fates.stack(run, ended=True, notes=notes), []
        is_refused = previewed and bool(notes.all(Note.REFUSED))
        for record in stack.records:
            if stack.fate(record) is not Fate.DELETED or not record.type.startswith("gcp:"):
                continue
            # Of another package's resource, it is not known whether it goes and takes this one along.
            foreign = record.deleted_with and not type_of(record.deleted_with).startswith("gcp:")
            if foreign and run.command != "destroy":
                continue
            ruling = authorize_live(
                stack, Removal.deletion(record), partial(jobs.look_from_state, run, record)
            )
            if ruling.refusals and not ruling.with_owner:
                found += [(record.urn, each) for each in ruling.refusals]
                unsure = previewed and run.command != "destroy" and _may_be_skipped(stack, record, notes)
                is_refused = is_refused or not unsure
        # What a preview may have skipped stops no run, but its token is listed with the others.
        return found if is_refused else []

    def _gated(self, notes: RunNotes) -> list[list[Any]]:
        """Returns the key of each gated resource in state, and whether it is an old copy.

        No secret is decrypted.
        """
        run = self._run
        if (known := notes.get(Note.GATED, run.invocation.stack)) is None:
            records = (record_of(each) for each in run.resources_without_secrets() if run.guards(each["urn"]))
            known = [[*each.key, each.pending_delete] for each in records if not each.unowned]
            notes.put(Note.GATED, run.invocation.stack, value=known)
        return list(known)


def _may_be_skipped(stack: Stack, record: Record, notes: RunNotes) -> bool:
    """Returns True if the update may declare a resource that the preview, which has left `notes`, did not."""
    if record.pending_delete:
        return False
    if notes.get(Note.BLIND):
        return True
    # A preview does not run an `apply` on a value that it does not know.
    if trace := record.raw.get("stackTrace"):
        return any(_IN_AN_APPLY.search(frame.get("sourcePosition", "")) for frame in trace)
    new = (urn for (urn,) in notes.all(Note.CREATED) if stack.at(urn) is None)
    return bool(notes.get(Note.UNKNOWN)) and all(type_of(urn) != record.type for urn in new)


def _in_background(work: Callable[[], object]) -> None:
    """Calls `work` in a thread, and drops its error.

    Whoever needs the answer asks again, and gets the error then.
    """

    def attempt() -> None:
        with suppress(Failure, ConfigError):
            work()

    threading.Thread(target=attempt, daemon=True).start()
