"""Whether an incarnation may be deleted or replaced. No other code reads a token or a protection."""

from __future__ import annotations

import enum
from collections.abc import Iterator
from dataclasses import dataclass, replace

from ..model import RECORD, Change, Fate, Kind, Notice, Obstacle, PluginRecord, Record, Stack, Token
from . import tokens


@dataclass(frozen=True)
class Removal:
    """The deletion or replacement of one incarnation, or of parts of it, such as inline pools."""

    record: Record
    #: Another takes its place.
    replaced: bool
    #: Any of these approves it. The first is the one to print.
    tokens: tuple[Token | None, ...]
    #: What it goes for. Empty for a deletion, and for a replacement that the engine insists on.
    changes: tuple[Change, ...] = ()
    #: `allow_replace` covers it, or this run has approved it before.
    allowed: bool = False
    #: No edit has caused it. That needs its own token, whatever the type and `steady:approveAll` are.
    unedited: bool = False
    #: It needs approval although its type is not gated.
    gated: bool = False
    #: Only a part of the resource goes.
    part: bool = False
    #: Only the engine can tell whether it goes, so what stands in the way is left for the engine to find.
    uncertain: bool = False
    #: The name that the code gives its successor, and whether that is in the same place. Empty if generated.
    successor: str = ""
    in_same_place: bool = False
    #: The seat will be asked about each resource inside it, and has those created again.
    recreates_members: bool = False

    @classmethod
    def deletion(cls, record: Record) -> Removal:
        """Returns the removal that a Delete of `record` is.

        The old copy from an interrupted replacement is still a part of that replacement.
        """
        return (
            cls.forced(record) if record.pending_delete else cls(record, False, (tokens.to_delete(record),))
        )

    @classmethod
    def forced(cls, record: Record, recreates_members: bool = False) -> Removal:
        return cls(record, True, (tokens.to_force(record),), recreates_members=recreates_members)

    @classmethod
    def for_arguments(
        cls,
        record: Record,
        asked: tuple[Token, ...],
        changes: tuple[Change, ...],
        gated: bool = False,
        unedited: bool = False,
    ) -> Removal:
        """Returns a replacement that no table accounts for.

        Without a token in `asked`, none can approve it.
        """
        return cls(record, True, asked or (None,), changes, gated=gated, unedited=unedited)

    @classmethod
    def possibly(cls, record: Record, token: Token | None, changes: tuple[Change, ...] = ()) -> Removal:
        """Returns a replacement that only the update can rule out."""
        return cls(record, True, (token,), changes, uncertain=True)

    @classmethod
    def of_parts(
        cls, record: Record, token: Token | None, changes: tuple[Change, ...], allowed: bool = False
    ) -> Removal:
        """Returns the deletion of parts of a resource."""
        return cls(record, False, (token,), changes, allowed, part=True)


class Reason(enum.Enum):
    """Why it may go."""

    STAYS_IN_CLOUD = enum.auto()
    GONE = enum.auto()
    UNGATED = enum.auto()
    APPROVED = enum.auto()
    WITH_OWNER = enum.auto()


@dataclass(frozen=True)
class Ruling:
    #: None if it may not go.
    reason: Reason | None = None
    refusals: tuple[Notice, ...] = ()
    #: Worth saying even if it may.
    obstacle: Obstacle | None = None
    #: The verdict is that on the resource which it is inside.
    with_owner: bool = False


def authorize(stack: Stack, removal: Removal) -> Ruling:
    """Returns whether the resource may be deleted or replaced, and why or why not."""
    if exempt := _exemption(stack, removal):
        return exempt
    record = removal.record
    named = any(is_given(stack, token) for token in removal.tokens) or _is_released(stack, record)
    approved = named or removal.allowed or (stack.config.approve_all and not removal.unedited)
    reason = Reason.APPROVED if approved else None
    if not (named or removal.part) and (refusals := _refusals_of_owner(stack, record)) is not None:
        if refusals:
            name = (stack.owner(record) or Record()).name
            return Ruling(None, tuple(_through(name, each) for each in refusals), with_owner=True)
        reason = Reason.WITH_OWNER
    obstacle = None if removal.part else _obstacle(removal)
    refusals = _refusals(stack, removal, reason is not None, obstacle)
    told = None if obstacle is Obstacle.PROTECT_IN_STATE else obstacle
    return Ruling(None if refusals else reason, refusals, told, reason is Reason.WITH_OWNER)


def _exemption(stack: Stack, removal: Removal) -> Ruling | None:
    """Returns the ruling if the removal needs no approval."""
    record = removal.record
    if record.stays_in_cloud and not removal.changes:
        return Ruling(Reason.STAYS_IN_CLOUD)
    if record.gone and not removal.replaced:
        return Ruling(Reason.GONE)
    if not (record.has_table or stack.config.gates(record.type) or removal.gated or removal.unedited):
        return Ruling(Reason.UNGATED)
    companion = None if removal.replaced or removal.part else stack.at(record.deleted_with)
    if companion and stack.fate(companion) is Fate.DELETED:
        # The engine only forgets it. What takes it along is asked about by itself.
        return Ruling(Reason.WITH_OWNER, with_owner=True)
    return None


def _refusals(
    stack: Stack, removal: Removal, approved: bool, obstacle: Obstacle | None
) -> tuple[Notice, ...]:
    """Returns the request for approval, or what stands in the way in spite of one. Then members that do."""
    blocking = None if obstacle is Obstacle.RETAINED else obstacle
    whole = not (removal.part or removal.uncertain)
    members = tuple(_members_in_the_way(stack, removal)) if whole else ()
    if not approved:
        asked = Notice(_refusal(removal), removal.changes, token=removal.tokens[0], obstacle=blocking)
        return (_with_members(asked, stack, removal.record) if whole else asked, *members)
    if blocking not in (None, Obstacle.PROTECT_IN_STATE) and whole:
        kind = Kind.IMPOSSIBLE if removal.changes else Kind.UNDELETABLE
        return (Notice(kind, removal.changes, obstacle=blocking), *members)
    return members


def _refusals_of_owner(stack: Stack, record: Record) -> tuple[Notice, ...] | None:
    """Returns the refusals to remove the resource that `record` is inside, or None if that stays."""
    planned, owner = stack.planned_for_owner(record), stack.owner(record)
    if planned.fate is Fate.REPLACED:
        return ()
    if planned.fate in (Fate.FORCED, Fate.DELETED) and owner and not owner.stays_in_cloud:
        removal = Removal.deletion(owner) if planned.fate is Fate.DELETED else Removal.forced(owner, True)
        return authorize(stack, removal).refusals
    return planned.refusals or None


def _with_members(refusal: Notice, stack: Stack, owner: Record) -> Notice:
    members = stack.members(owner.id)
    others = set(owner.parts).difference(each.id.rpartition("/")[2] for each in members)
    names = tuple(sorted({each.name for each in members}))
    return replace(refusal, members=names, other_parts=tuple(sorted(others)))


def is_given(stack: Stack, token: Token | None) -> bool:
    return token is not None and stack.config.gives(token.value)


def _is_released(stack: Stack, record: Record) -> bool:
    """Returns True for the old copy from an approved replacement, which its successor has a note of."""
    successor, token = stack.at(record.urn) if record.pending_delete else None, tokens.to_delete(record)
    released = PluginRecord.load(successor.outputs.get(RECORD)).releases.split(",") if successor else ()
    return bool(token and token.value in released)


def _refusal(removal: Removal) -> Kind:
    if removal.part:
        return Kind.REFUSED_REBUILD if removal.replaced else Kind.REMOVES_PART
    return Kind.REFUSED if removal.changes else Kind.FORCED if removal.replaced else Kind.DELETION


def _through(owner: str, refusal: Notice) -> Notice:
    """Returns the owner's refusal, as said of a resource inside it."""
    if refusal.kind is Kind.MEMBER_IN_THE_WAY:
        return replace(refusal, kind=Kind.SIBLING_IN_THE_WAY)
    kind = Kind.DELETION if refusal.token else Kind.UNDELETABLE
    return replace(refusal, kind=kind, changes=(), about=owner)


def _obstacle(removal: Removal) -> Obstacle | None:
    record = removal.record
    protected = record.protect and not removal.uncertain
    # One update may lift `protect` and replace. If it does not lift it, the engine refuses by itself.
    if protected and (record.protect_in_code or not removal.replaced):
        return Obstacle.PROTECT_OPTION
    if record.stays_in_cloud:
        return Obstacle.NAME_TAKEN if removal.in_same_place else Obstacle.RETAINED
    if record.policy == "PREVENT":
        return Obstacle.PREVENTED
    if record.protection:
        return Obstacle.PROTECTED
    return Obstacle.PROTECT_IN_STATE if protected else None


def _follows(stack: Stack, removal: Removal, member: Record) -> bool:
    """Returns True if `member` is created again with the owner that `removal` replaces, or need not be."""
    urn = removal.record.urn
    tied = member.component or urn in member.fed_by or member.after is None or member.pending_delete
    return bool(tied or (removal.recreates_members and stack.comes_after(member, urn)))


def _members_in_the_way(stack: Stack, removal: Removal) -> Iterator[Notice]:
    """Yields a refusal for each member that the engine, which deletes those first, would lose unasked."""
    record = removal.record
    old_name = record.id.rpartition("/")[2]
    renamed = removal.changes and removal.successor != old_name
    stale = {name for name, text in stack.program.literal if renamed and text.split("/")[-1] == old_name}
    for member in stack.members(record.id):
        if member.policy == "PREVENT":
            obstacle = Obstacle.MEMBER_PREVENTED
        elif member.protect:
            obstacle = Obstacle.MEMBER_PROTECTED
        elif member.name in stale:
            obstacle = Obstacle.MEMBER_NAMES_OLD_OWNER
        elif removal.replaced and not (_follows(stack, removal, member) or record.pending_delete):
            obstacle = Obstacle.MEMBER_NOT_TIED
        else:
            continue
        yield Notice(Kind.MEMBER_IN_THE_WAY, obstacle=obstacle, about=member.name)
    for other in stack.fed_by(record.urn) if removal.replaced else ():
        if other.component and other.owner not in ("", record.id):
            yield Notice(Kind.MEMBER_IN_THE_WAY, obstacle=Obstacle.MEMBER_TIED_WRONGLY, about=other.name)
