"""The one place where notices become sentences."""

from __future__ import annotations

import json
import shlex
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass

from ...fields import paths
from ..model import Change, Kind, Notice, Table
from . import arguments, moves
from .commands import command
from .rows import Row, inert
from .texts import OBSTACLES, TEXTS

#: Starts a notice that is sent to `pulumi-steady check` as JSON.
AS_DATA = "steady-notice "
#: Is logged once in such a preview, as proof that the notices in it are data.
SPEAKS_DATA = "steady-notices-as-data"
_UNKNOWN = (
    "The value is not known until the update, which will refuse if it differs from today's, when other "
    "resources have already changed."
)
_UNKNOWN_POOLS = "The pools are not known until the update, which will refuse to delete one unapproved."


@dataclass(frozen=True)
class Message:
    """A notice in words."""

    kind: str
    subject: str
    headline: str
    rows: list[Row]
    closing: list[str]
    refuses: bool = False
    #: The tokens that it asks for or has used, and the catalog's names for the fields in `rows`.
    tokens: Sequence[str] = ()
    fields: Sequence[str] = ()

    def __str__(self) -> str:
        first, newline, rest = (self.subject + self.headline).partition("\n")
        lines = [f"{first} [{self.kind}]{newline}{rest}", *(f"  {row}" for row in self.rows), *self.closing]
        return "\n".join(lines)

    def as_data(self) -> str:
        return AS_DATA + json.dumps(asdict(self)).replace("<{%", "\\u003c{%")


def word(table: Table, name: str, notice: Notice, label: str = "") -> Message:
    """Returns `notice` in words. `label` is what the resource is called in place of our class."""
    text, changes = TEXTS[notice.kind], notice.changes
    values = (
        _facts(table, notice) | _consequences(table, notice, label) | _ways_out(table, name, notice, label)
    )
    headline = text.headline if changes else text.without_changes or text.headline
    closing = [
        *_problems(table, notice),
        *(each.format_map(values) for each in (text.consequence, *text.ways_out)),
    ]
    return Message(
        notice.kind.value,
        subject(label or table.component, name),
        headline.format_map(values),
        [Row.of(each) for each in changes] if text.lists_changes else [],
        [line for each in closing for line in each.split("\n") if line],
        notice.refuses,
        [value for token in (notice.token, notice.blanket) if token for value in token.value.split(",")],
        [paths.field_at(table.root, each.path).path for each in changes] if table.catalog else [],
    )


def _problems(table: Table, notice: Notice) -> list[str]:
    spelled = ((paths.spell(table.root, each.path), each.text) for each in notice.problems)
    return [inert(f"  {field}: {text}" if field else f"  {text}") for field, text in spelled]


def _owner(notice: Notice) -> str:
    """Returns the name of the cluster with which the resource would be deleted, if any."""
    return notice.about if notice.kind in (Kind.DELETION, Kind.UNDELETABLE) else ""


def _facts(table: Table, notice: Notice) -> dict[str, str]:
    count, names = len(notice.changes), inert(", ".join(each.field for each in notice.changes))
    owner = _owner(notice)
    return {
        "count": "1 change" if count == 1 else f"{count} changes",
        "known": "1 known difference is" if count == 1 else f"{count} known differences are",
        "problems": str(len(notice.problems)),
        "s": "" if len(notice.problems) == 1 else "s",
        "noun": table.noun,
        "among": f" ({names})" if names else "",
        "with_cluster": inert(f" with its cluster {json.dumps(owner)}") if owner else "",
        "about": inert(notice.about),
        "quoted": inert(shlex.quote(notice.about)),
    }


def _consequences(table: Table, notice: Notice, label: str) -> dict[str, str]:
    lost = moves.REBUILD_LOSS if notice.kind in (Kind.REFUSED_REBUILD, Kind.APPROVED_REBUILD) else table.loss
    loss, outcome = (
        moves.rollovers(notice.moves, verb) or lost.format(would=verb) for verb in ("would", "will")
    )
    in_the_way = OBSTACLES[notice.obstacle].format(noun=table.noun)
    whole_list = any(change.path == ("node_pools",) for change in notice.changes)
    return {
        "loss": loss,
        "outcome": in_the_way or outcome,
        "obstacle": in_the_way,
        "drain": moves.departures(notice.moves, label),
        "expiry": moves.expiry(notice.moves),
        "unknown": _UNKNOWN_POOLS if whole_list else _UNKNOWN,
        "pools": "\n".join(pools_that_go(notice)),
    }


def _ways_out(table: Table, name: str, notice: Notice, label: str) -> dict[str, str]:
    token, hinted = notice.token, "\n".join(hints(notice.changes))
    option = f"allow_replace={inert(repr([each.field for each in notice.changes]))}."
    targeted = f"If it is to be targeted, use: --target {shlex.quote(notice.component)} --target-dependents"
    return {
        "command": command(_owner(notice) or name, token) if token else "",
        "all_the_same": f"To replace it all the same: {command(name, token)}" if token else "",
        "always": "" if label else f"To approve every edit of these fields instead, set {option}",
        "by_option": f": {command(name, notice.blanket)}" if label and notice.blanket else f" with {option}",
        "ignore": "" if table.catalog else keep_by_ignoring(notice.changes),
        "offer": moves.offer(notice.moves, label),
        "target": inert(targeted) if notice.component else "",
        "hints": hinted,
        "remedy": OBSTACLES[notice.obstacle] or hinted or "Revert the change.",
    }


def severity(notice: Notice) -> str:
    """Returns the severity with which a notice is logged if it does not refuse."""
    return TEXTS[notice.kind].severity


def pools_that_go(notice: Notice) -> list[str]:
    """Returns the sentences that name the pools of a cluster that is refused."""
    groups = {
        "The token also releases these pools": notice.members,
        "GKE would also delete these pools, which are inline or not of this stack": notice.other_parts,
    }
    return [inert(f"{text}: {', '.join(names)}.") for text, names in groups.items() if names]


def keep_by_ignoring(changes: Iterable[Change]) -> str:
    """Returns the way out for a type without a table. Empty if pulumi-gcp names no field."""
    entries = sorted({arguments.for_ignore_changes(each.path) for each in changes} - {""})
    return inert(f"To keep the resource as it is, set ignore_changes={entries!r}.") if entries else ""


def subject(label: str, name: str) -> str:
    return inert(f"{label} {json.dumps(name, ensure_ascii=not name.isprintable())}")


def obstacle(notice: Notice) -> str:
    """Returns what stands in the way, approved or not, as a sentence of its own."""
    text = OBSTACLES[notice.obstacle]
    if notice.kind in (Kind.MEMBER_IN_THE_WAY, Kind.SIBLING_IN_THE_WAY):
        return f"The cluster cannot go yet: the pool {json.dumps(notice.about)} {text}"
    return f"The cluster {json.dumps(notice.about)} cannot go yet. {text}" if text and notice.about else text


def hints(changes: Iterable[Change]) -> list[str]:
    return list(dict.fromkeys(change.rule.hint for change in changes if change.rule and change.rule.hint))
