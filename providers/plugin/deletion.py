"""One deletion, or one replacement that the engine makes without a diff: what `authorize` is asked."""

from __future__ import annotations

from dataclasses import replace
from functools import cache, partial
from typing import Any

from ..decision.approval import Reason, Removal, tokens
from ..decision.model import RECORD, Activity, Fate, Kind, Notice, PluginRecord, Record
from ..jobs import authorize_live
from ..kinds import table_for
from . import fates, jobs
from .notes import Note
from .run import PluginRun, key_of

_ANNOUNCED = {Reason.APPROVED: Kind.FORCED_APPROVED, Reason.WITH_OWNER: Kind.WITH_OWNER}


def require_replaceable(run: PluginRun, urn: str, record: Record) -> None:
    """Returns if the engine may replace this incarnation without an edit, and refuses otherwise."""
    if fates.is_replaced(run, record.key):
        return
    removal = Removal.forced(record, recreates_members=True)
    activity = cache(partial(jobs.look, run, record))
    ruling = authorize_live(fates.stack(run), removal, activity)
    run.refuse(urn, ruling.refusals)
    note_replaced(run, urn, record, Fate.FORCED if ruling.reason is Reason.STAYS_IN_CLOUD else Fate.REPLACED)
    if ruling.reason in _ANNOUNCED:
        said = Notice(_ANNOUNCED[ruling.reason], token=removal.tokens[0])
        run.say(urn, replace(said, activity=activity()) if table_for(record.type).workload else said)


def require_deletable(run: PluginRun, request: Any, ended: bool, activity: Activity) -> None:
    """Refuses a Delete that is not approved. `ended` says that the program has declared all it keeps."""
    urn = request.urn
    if not run.guards(urn) or fates.is_replaced(run, key_of(request)):
        return
    # The engine would not ask if it went with the resource in `deleted_with`.
    record = replace(run.record(request), deleted_with="")
    if run.notes.get(Note.CHECKED, urn) is not None and not record.pending_delete:
        require_replaceable(run, urn, record)
    else:
        run.refuse(
            urn, authorize_live(fates.stack(run, ended), Removal.deletion(record), lambda: activity).refusals
        )


def note_replaced(run: PluginRun, urn: str, record: Record, fate: Fate = Fate.REPLACED) -> None:
    """Notes that the run replaces the resource.

    The approval lasts for the Create and the Delete that follow, whichever process gets those.
    """
    token = tokens.to_delete(record)
    fates.note(run, fate, record.key, record.key._replace(urn=urn))
    # A still older copy that waits for its deletion stays released.
    waiting = any(
        each.pending_delete and each.urn == record.urn for each in run.stack().members(record.owner)
    )
    earlier = PluginRecord.load(record.outputs.get(RECORD)).releases if waiting else ""
    run.notes.put(Note.RELEASES, urn, value=",".join(filter(None, (token and token.value, earlier))))


def before_creating(run: PluginRun, urn: str) -> str:
    """Refuses a twin of a resource that may not go. Returns the token of what it replaces, if anything."""
    unasked = run.notes.get(Note.RELEASES, urn) is None and not run.notes.get(Note.GONE, urn)
    exists = unasked and run.guards(urn) and run.stack(for_tokens=False).at(urn)
    if exists and (old := run.stack().at(urn)) and old.id and not old.unowned:
        require_replaceable(run, urn, old)
    return str(run.notes.get(Note.RELEASES, urn) or "")
