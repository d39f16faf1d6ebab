"""Refusals and notices, as data. `wording` makes sentences of them."""

from __future__ import annotations

import enum
from dataclasses import dataclass
from typing import NamedTuple

from ...fields.values import Path
from .change import Change


class Kind(enum.Enum):
    """The values are printed with each notice, and `pulumi-steady check` goes by them. They never change."""

    REFUSED = "refused"
    REFUSED_REBUILD = "refused-rebuild"
    UNFORESEEN = "unforeseen"
    IMPOSSIBLE = "impossible"
    UNFORCED = "unforced"
    MISTAKES = "mistakes"
    DUPLICATED = "duplicated"
    HALF_UPDATED = "half-updated"
    MEMBER_IN_THE_WAY = "pool-in-the-way"
    SIBLING_IN_THE_WAY = "sibling-in-the-way"
    UNDELETABLE = "undeletable"
    OWNER_REFUSED = "cluster-refused"
    NAMES_OLD_OWNER = "names-old-cluster"
    NOT_RECREATED = "not-recreated"
    ROUTE_FAILED = "route-failed"
    DELETION = "deletion"
    FORCED = "forced"
    NO_ROLLOVER = "no-rollover"
    UNSURVEYED = "unsurveyed"
    AFTER_FAILED_CREATION = "after-failed-pool"
    UNSEEN_COMMAND = "unseen-command"
    JOBS_ACTIVE = "jobs-active"

    MAY_REPLACE = "may-replace"
    MAY_REPLACE_APPROVED = "may-replace-approved"
    FORCED_APPROVED = "forced-approved"
    DEFERRED = "deferred"
    APPROVED = "approved"
    APPROVED_REBUILD = "approved-rebuild"
    WITH_OWNER = "with-cluster"
    RESUMES = "resumes"
    RESTARTS = "restarts"
    UNASKED = "unasked"
    REMOVES_PART = "removes-pool"
    REMOVES_PART_APPROVED = "removes-pool-approved"
    FALSE_REPLACEMENT = "false-replacement"
    UNTOLD_REPLACEMENT = "untold-replacement"
    KNOWN_REPLACEMENT = "known-replacement"
    CREATION_ONLY = "creation-only"
    KNOWN = "known"
    UNSETTLED = "unsettled"
    NOT_READ_BACK = "not-read-back"
    SPENT = "spent"
    DISRUPTS = "disrupts"
    WEAKENS = "weakens"
    IN_PLACE = "in-place"
    NO_EFFECT = "no-effect"
    NOT_IN_FORCE = "not-in-force"
    DRIFTED = "drifted"
    HELD = "held"
    CAUTIONS = "cautions"
    MOVED = "moved"
    NO_LEDGER = "no-ledger"
    LEFT_OVER = "left-over"
    LEDGER_LEFT_OUT = "ledger-left-out"


class Obstacle(enum.Enum):
    """Why a replacement would not end as the user expects."""

    PROTECTED = enum.auto()
    PREVENTED = enum.auto()
    PROTECT_OPTION = enum.auto()
    PROTECT_IN_STATE = enum.auto()
    PROTECT_UNSEEN = enum.auto()
    NAME_TAKEN = enum.auto()
    RETAINED = enum.auto()
    MEMBER_NAMES_OLD_OWNER = enum.auto()
    MEMBER_PREVENTED = enum.auto()
    MEMBER_PROTECTED = enum.auto()
    MEMBER_NOT_TIED = enum.auto()
    MEMBER_TIED_WRONGLY = enum.auto()


class Token(NamedTuple):
    value: str
    #: The ID of the resource that it is for.
    resource: str

    @property
    def action(self) -> str:
        """What it approves: "replace", "delete", "any", "wait" or "allow"."""
        return self.value.partition("-")[0]


class Move(NamedTuple):
    """The replacement of one pool."""

    pool: str
    rolls: bool
    keeps_name: bool
    temporary: str
    #: The new pool's nodes in each zone and its zones, as far as they are known.
    size: int | None = None
    zones: int = 0
    #: The pool is drained and has no successor.
    leaves: bool = False
    #: The provider's token cannot be renewed, and the move may outlast it.
    fixed_token: bool = False


class Activity(NamedTuple):
    """What a resource that runs jobs is doing."""

    #: The IDs of its active jobs.
    jobs: tuple[str, ...] = ()
    #: Why those are not known.
    error: str = ""
    #: The cloud no longer has the resource.
    gone: bool = False
    #: Rollover is on, so its removal waits for the jobs.
    waits: bool = False


@dataclass(frozen=True)
class Problem:
    """A mistake in the arguments, or with `fatal` unset something that the user should know."""

    path: Path
    text: str
    fatal: bool = True


@dataclass(frozen=True)
class Notice:
    kind: Kind
    changes: tuple[Change, ...] = ()
    problems: tuple[Problem, ...] = ()
    #: What lets the run go on.
    token: Token | None = None
    obstacle: Obstacle | None = None
    #: What else it is about: a URN, a pool's name, or the API's answer.
    about: str = ""
    #: The resources inside it that go too, and that the token releases.
    members: tuple[str, ...] = ()
    #: Its parts that are no resources of this stack: inline ones, and those of others.
    other_parts: tuple[str, ...] = ()
    #: Approves whatever the unknown values turn out to be, where there is no `allow_replace`.
    blanket: Token | None = None
    moves: tuple[Move, ...] = ()
    activity: Activity | None = None
    #: The URN of the component, where --target may have left its children out.
    component: str = ""
    #: It stops an update, even where the preview or `steady:holdRefused` lets the run go on.
    refuses: bool = False
