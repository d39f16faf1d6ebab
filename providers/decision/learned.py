"""The judgement for types without a table: what a write has left different is held until a side moves."""

from __future__ import annotations

import enum
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from ..fields.values import Path, has_unknown, within
from .change import Change, Verdict
from .memory import Learned, Memory
from .notices import Kind, Notice
from .sides import CodeAndState, Difference, LastCode, digest

FORCES = "forces the replacement"


class Cause(enum.Enum):
    """Why pulumi-gcp would replace a resource. Of several causes, the first here counts."""

    #: As with plain pulumi-gcp.
    EDIT = enum.auto()
    #: An edit inside a value that would replace it without the edit too. Any type needs approval.
    ENTANGLED = enum.auto()
    #: The code differs from inputs that were stored without the plugin, so it may or may not be an edit.
    UNTOLD = enum.auto()
    #: It is held, with a warning.
    UNEDITED = enum.auto()
    #: The provider has chosen to, as for a connection that was closed. As with plain pulumi-gcp.
    PROVIDER = enum.auto()
    #: A difference that the create itself left. It is held.
    KNOWN = enum.auto()


@dataclass(frozen=True)
class Evidence:
    """What a seat has gathered about one resource."""

    sides: CodeAndState
    differences: Sequence[Difference]
    memory: Memory = field(default_factory=Memory)
    #: None for a resource that has just been created.
    last: LastCode | None = None
    #: The places at which the last code forces a replacement too. None if the seat has not asked.
    forced_before: Sequence[Path] | None = None


@dataclass(frozen=True)
class Outlook:
    #: None if nothing forces a replacement.
    cause: Cause | None
    #: What forces it, apart from what is known, unless all of it is.
    forcing: tuple[Change, ...]
    #: The known differences that nothing is sent for, if the resource is kept.
    held: tuple[Change, ...]
    #: If the resource is kept, it needs no update either.
    quiet: bool


def needs_earlier_diff(evidence: Evidence) -> bool:
    """Whether `judge` would go by `forced_before`. The file behind an earlier asset may be gone."""
    sides, last = evidence.sides, evidence.last
    unexplained = any(each.forces and not _is_held(evidence, each) for each in evidence.differences)
    return bool(unexplained and last and last.as_sides(sides).written != sides.written and not last.has_asset)


def judge(evidence: Evidence) -> Outlook:
    sides = evidence.sides
    held = [each for each in evidence.differences if _is_held(evidence, each)]
    left = [each for each in evidence.differences if each not in held]
    causes = {each: _cause(evidence, each, left) for each in left if each.forces}
    causes = causes or {each: Cause.KNOWN for each in held if each.forces}
    quiet = all(each.forces for each in left)
    return Outlook(
        min(causes.values(), key=lambda cause: cause.value, default=None),
        tuple(sides.change(each, Verdict.REPLACES, FORCES) for each in causes),
        # An update sends the others along, as it would without us.
        _changes(sides, [each for each in held if quiet or each.forces], Verdict.HELD),
        quiet,
    )


def _is_held(evidence: Evidence, difference: Difference) -> bool:
    sides, known = evidence.sides, _known(evidence, difference)
    if not (known and known.held and known.state == sides.state_digest(difference.path)):
        return False
    if difference.forces:
        return True
    # The provider does not list every edit in a set, so any edit of the same argument releases it.
    edited = evidence.last and evidence.last.edits(sides, Difference(difference.path[:1]))
    return known.release == sides.release and not edited


def _known(evidence: Evidence, difference: Difference) -> Learned | None:
    """The same difference, if a write with the same code there has left it."""
    if has_unknown(evidence.sides.source(difference)):
        return None
    wanted = (difference.path, difference.forces, _code_digest(evidence.sides, difference))
    return next(
        (each for each in evidence.memory.learned if (each.path, each.forces, each.code) == wanted), None
    )


def _code_digest(sides: CodeAndState, difference: Difference) -> str:
    # An update's state may move, so there the provider's own paths say whether it is still the same.
    return digest([sides.source(difference), () if difference.forces else difference.listed])


def _cause(evidence: Evidence, difference: Difference, left: Sequence[Difference]) -> Cause:
    sides, last, before = evidence.sides, evidence.last, evidence.forced_before
    remembered = any(each.forces and _overlap(each.path, difference.path) for each in evidence.memory.learned)
    earlier = any(_overlap(each, difference.path) for each in before or ())
    # The update judges an unknown value again.
    if last is None or (
        has_unknown(sides.source(difference)) and not (earlier and sides.is_opaque(difference))
    ):
        return Cause.EDIT
    if last.edits_setting(sides, difference):
        return Cause.ENTANGLED if remembered else Cause.EDIT
    edited = last.edits(sides, difference)
    if edited and (remembered or earlier):
        return Cause.ENTANGLED
    if edited or (before is not None and not earlier):
        return Cause.UNTOLD if last.settings is None else Cause.EDIT
    # Beside any other difference, the provider may only be reacting to that.
    return Cause.PROVIDER if all(each.computed for each in left) and not remembered else Cause.UNEDITED


def settle(evidence: Evidence, before: CodeAndState | None = None) -> tuple[Memory, list[Notice]]:
    """The memory after a write, and what to say. `evidence` is about a read that followed it.

    `before` has the state that an update started from.
    """
    sides, learned = evidence.sides, []
    found: dict[Kind, list[Difference]] = {
        Kind.UNSETTLED: [],
        Kind.NOT_IN_FORCE: [],
        Kind.KNOWN_REPLACEMENT: [],
    }
    for each in evidence.differences:
        known = _known(evidence, each)
        fresh = Learned(each.path, _code_digest(sides, each), sides.state_digest(each.path), each.forces)
        entry = (
            _forcing(evidence, each, fresh, known)
            if each.forces
            else _in_place(evidence, each, fresh, known, before)
        )
        if entry is None:
            continue
        learned.append(entry)
        news = not (known and (known.held, known.state) == (entry.held, entry.state))
        if news and (each.forces or not sides.is_opaque(each)):
            kind = Kind.NOT_IN_FORCE if entry.held else Kind.UNSETTLED
            found[Kind.KNOWN_REPLACEMENT if each.forces else kind].append(each)
    notices = [
        Notice(kind, _changes(sides, each, Verdict.NOT_IN_FORCE)) for kind, each in found.items() if each
    ]
    return replace(evidence.memory, learned=tuple(learned)), notices


def _forcing(
    evidence: Evidence, difference: Difference, fresh: Learned, known: Learned | None
) -> Learned | None:
    """The same create would get the same answer. But what an update only comes across may be drift."""
    sides, last = evidence.sides, evidence.last
    ours = last is None or (last.settings is not None and last.edits(sides, difference))
    if not (ours or (known and known.state == fresh.state)):
        return None
    return fresh._replace(held=not (sides.is_opaque(difference) or sides.is_content_hash(difference)))


def _in_place(
    evidence: Evidence,
    difference: Difference,
    fresh: Learned,
    known: Learned | None,
    before: CodeAndState | None,
) -> Learned | None:
    """Some values arrive only with a second write, so an update with the same code has to be futile first."""
    sides, last = evidence.sides, evidence.last
    if sides.is_content_hash(difference):
        return None
    futile, earlier = (known.futile + 1, known.state) if known else (0, "")
    if not known and before and last and last.settings is None and not last.edits(sides, difference):
        # The write before was made without the plugin, with this same code.
        earlier = before.state_digest(difference.path)
        futile = int(earlier == fresh.state)
    # A value that holds its own etag moves with every write.
    held = (futile == 1 and earlier == fresh.state) or futile > 1
    return fresh._replace(held=held, futile=min(futile, 2), release=sides.release)


def after_read(memory: Memory, sides: CodeAndState) -> Memory:
    """A difference that was learnt from a stale read must not hide the same drift later."""
    kept = tuple(each for each in memory.learned if each.state == sides.state_digest(each.path))
    return replace(memory, learned=kept)


def _changes(sides: CodeAndState, differences: Sequence[Difference], verdict: Verdict) -> tuple[Change, ...]:
    """Without the outputs that any change makes unknown, unless they are all that there is."""
    telling = [each for each in differences if each.forces or not sides.is_opaque(each)] or differences
    return tuple(sides.change(each, verdict, FORCES * each.forces) for each in telling)


def _overlap(one: Path, other: Path) -> bool:
    return within(one, other) or within(other, one)
