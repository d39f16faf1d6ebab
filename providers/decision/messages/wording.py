"""The one place where notices become sentences."""

from __future__ import annotations

import json
import shlex
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass

from ...config import Config
from ...fields import paths
from ..model import Change, Kind, Notice, Table, Token
from . import arguments, jobs, moves
from .commands import command, config_key
from .grades import Action
from .rows import Row, inert
from .texts import OBSTACLES, TEXTS

#: Starts a notice that is sent to `pulumi-steady check` as JSON.
AS_DATA = "steady-notice "
#: Is logged once in such a preview, as proof that the notices in it are data.
SPEAKS_DATA = "steady-notices-as-data"
_NO_CONFIG = Config()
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
    #: The tokens of which each would approve it, and the catalog's names for the fields in `rows`.
    tokens: Sequence[str] = ()
    fields: Sequence[str] = ()
    #: The key under steady:approve for the first of `tokens`. Empty if that is not this resource's to give.
    key: str = ""

    def __str__(self) -> str:
        first, newline, rest = (self.subject + self.headline).partition("\n")
        lines = [f"{first} [{self.kind}]{newline}{rest}", *(f"  {row}" for row in self.rows), *self.closing]
        return "\n".join(lines)

    def as_data(self) -> str:
        return AS_DATA + json.dumps(asdict(self)).replace("<{%", "\\u003c{%")


def word(table: Table, name: str, notice: Notice, label: str = "", config: Config = _NO_CONFIG) -> Message:
    """Returns `notice` in words.

    `label` is what the resource is called in place of our class, and `config` is what commands are to edit.
    """
    text, changes = TEXTS[notice.kind], notice.changes
    values = _facts(table, notice) | _consequences(table, notice) | _rollover(notice, config, label)
    values |= _ways_out(table, name, notice, label, config)
    # A component's way to approve any value is `allow_replace`.
    offered = notice.token or (notice.blanket if label else None)
    headline = text.headline if changes else text.without_changes or text.headline
    closing = [
        *_problems(table, notice),
        *(each.format_map(values) for each in (text.consequence, *text.ways_out)),
    ]
    return Message(
        notice.kind.value,
        "This run" if text.of_the_run else subject(label or table.component, name),
        headline.format_map(values),
        [Row.of(each) for each in changes] if text.lists_changes else [],
        [line for each in closing for line in each.split("\n") if line],
        notice.refuses,
        [token.value for token in (notice.token, notice.blanket) if token],
        [paths.field_at(table.root, each.path).path for each in changes] if table.catalog else [],
        config_key(name, offered) if offered and not _owner(notice) else "",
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
        "problems": str(len(notice.problems)),
        "s": "" if len(notice.problems) == 1 else "s",
        "noun": table.noun,
        "among": f" ({names})" if names else "",
        "with_cluster": inert(f" with its cluster {json.dumps(owner)}") if owner else "",
        "about": inert(notice.about),
        "quoted": inert(shlex.quote(notice.about)),
    }


def _consequences(table: Table, notice: Notice) -> dict[str, str]:
    lost = moves.REBUILD_LOSS if notice.kind in (Kind.REFUSED_REBUILD, Kind.APPROVED_REBUILD) else table.loss
    loss, outcome = (
        "\n".join(
            [
                moves.rollovers(notice.moves, verb) or lost.format(would=verb),
                *jobs.jobs_at_stake(notice.activity, table.noun),
            ]
        )
        for verb in ("would", "will")
    )
    in_the_way = OBSTACLES[notice.obstacle].format(noun=table.noun)
    whole_list = any(change.path == ("node_pools",) for change in notice.changes)
    return {
        "loss": loss,
        "outcome": in_the_way or outcome,
        "obstacle": in_the_way,
        "expiry": moves.expiry(notice.moves),
        "unknown": _UNKNOWN_POOLS if whole_list else _UNKNOWN,
        "pools": "\n".join(pools_that_go(notice)),
    }


def _rollover(notice: Notice, config: Config, label: str) -> dict[str, str]:
    how = moves.to_turn_on(config, has_component=not label)
    return {
        "drain": moves.departures(notice.moves, how),
        "offer": moves.offer(notice.moves, how) or jobs.offer(notice.activity, how),
        "no_rollover": inert(config.command("set", "steady:rollover", "false")),
    }


def _ways_out(table: Table, name: str, notice: Notice, label: str, config: Config) -> dict[str, str]:
    def setting(token: Token | None) -> str:
        return command(config, config_key(_owner(notice) or name, token), token.value) if token else ""

    hinted = "\n".join(hints(notice.changes))
    option = f"allow_replace={inert(repr([each.field for each in notice.changes]))}."
    targeted = f"If it is to be targeted, use: --target {shlex.quote(notice.component)} --target-dependents"
    return {
        "command": setting(notice.token),
        "all_the_same": f"To replace it all the same: {setting(notice.token)}" if notice.token else "",
        "always": "" if label else f"To approve every edit of these fields instead, set {option}",
        "approve_all": inert(config.command("set", "steady:approveAll", "true")),
        "by_option": f": {setting(notice.blanket)}" if label and notice.blanket else f" with {option}",
        "ignore": "" if table.catalog else keep_by_ignoring(notice.changes),
        "remove": inert(config.command("rm", "--path", notice.about)),
        "target": inert(targeted) if notice.component else "",
        "hints": hinted,
        "remedy": OBSTACLES[notice.obstacle] or hinted or "Revert the change.",
    }


def is_about_a_loss(notice: Notice) -> bool:
    """Returns True if the notice refuses or announces the replacement or deletion of a whole resource."""
    grading = TEXTS[notice.kind].grading
    return bool(grading and grading.action in (Action.REPLACE, Action.DELETE) and notice.token)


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
