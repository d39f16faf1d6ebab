"""Deletions, and the replacements that the engine makes without asking for a diff: what `may_go` is asked."""

from __future__ import annotations

from dataclasses import replace

from ..decision import tokens
from ..decision.departure import Going, Grounds, may_go
from ..decision.handover import RECORD, PluginRecord
from ..decision.notices import Kind, Notice
from ..decision.stack import Record
from .notes import Note
from .run import PluginRun

_ANNOUNCED = {Grounds.APPROVED: Kind.FORCED_APPROVED, Grounds.WITH_OWNER: Kind.WITH_CLUSTER}


def require(run: PluginRun, urn: str, record: Record, replaced: bool) -> None:
    """Returns if this incarnation may go, and refuses otherwise."""
    if is_replaced(run, record.type, record.id):
        return
    going = replace(Going.forced(record) if replaced else Going.deletion(record), recreates_members=True)
    ruling = may_go(run.stack(), going, owner_going(run, record, at_the_end=not replaced))
    run.refuse(urn, ruling.refusals)
    if replaced:
        note_replaced(run, urn, record)
    if replaced and ruling.grounds in _ANNOUNCED:
        run.say(urn, Notice(_ANNOUNCED[ruling.grounds], token=going.tokens[0]))


def note_replaced(run: PluginRun, urn: str, record: Record) -> None:
    """The approval lasts for the Create and the Delete that follow, whichever process gets those."""
    token = tokens.to_delete(record)
    run.notes.put(Note.REPLACED, record.type, record.id)
    # A still older copy that waits for its deletion stays released.
    waiting = any(each.doomed and each.urn == record.urn for each in run.stack().members(record.owner))
    earlier = PluginRecord.load(record.outputs.get(RECORD)).releases if waiting else ""
    run.notes.put(Note.RELEASES, urn, value=",".join(filter(None, (token and token.value, earlier))))


def is_replaced(run: PluginRun, type_token: str, resource_id: str) -> bool:
    return bool(run.notes.get(Note.REPLACED, type_token, resource_id))


def before_creating(run: PluginRun, urn: str) -> str:
    """Refuses a twin of a resource that may not go. Returns the token of what it replaces, if anything."""
    unasked = run.notes.get(Note.RELEASES, urn) is None and not run.notes.get(Note.GONE, urn)
    if unasked and run.guards(urn) and (old := run.stack().at(urn)) and old.id and not old.unowned:
        require(run, urn, old, replaced=True)
    return str(run.notes.get(Note.RELEASES, urn) or "")


def owner_going(run: PluginRun, record: Record, at_the_end: bool) -> Going | None:
    """What this run does to a pool's cluster, if it is certain to take that away.

    `at_the_end` is for the deletions that come after the program has declared all that it wants to keep.
    """
    if (owner := run.stack().owner(record)) is None:
        return None
    replaced, checked = (
        run.notes.get(Note.REPLACED, owner.type, owner.id),
        run.notes.get(Note.CHECKED, owner.urn),
    )
    # For --replace, the engine checks the inputs as if they were new, and asks for no diff.
    if replaced or (replaced is None and checked is False):
        return replace(Going.forced(owner), allowed=bool(replaced), recreates_members=True)
    undeclared = owner.doomed or (replaced is None and checked is None)
    return Going.deletion(owner) if at_the_end and undeclared and run.invocation.reaches(owner.urn) else None
