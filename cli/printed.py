"""Notices in a preview that was saved without asking for them as data.

The kind is the code in brackets. The first release printed none, so its sentences are listed here; nothing
that is printed today has to match them.
"""

from __future__ import annotations

import re

from ..providers.decision.notices import Kind
from ..providers.decision.wording import Message, Row

_DOUBLE, _SINGLE = r'"(?:[^"\\]|\\.)*"', r"'(?:[^'\\]|\\.)*'"
_VALUE = rf"""(?:[^'"(>]|{_DOUBLE}|{_SINGLE})+"""
_ROW = re.compile(rf'  ((?:[^\s:"]|{_DOUBLE})+): ({_VALUE}) -> ({_VALUE}) \((.*)\)')
_FIRST_LINE = re.compile(rf"([\w:]+ {_DOUBLE})(.*?)(?: \[([a-z-]+)\])?")
_COUNT = r": \d+ changes? "
_FIRST_RELEASE = {
    _COUNT + r"would replace this \w+\.": Kind.REFUSED,
    _COUNT + r"would rebuild a pool of this \w+\.": Kind.REFUSED_REBUILD,
    _COUNT + r"cannot be made\.": Kind.IMPOSSIBLE,
    _COUNT + r"will replace this \w+, as approved\.": Kind.APPROVED,
    _COUNT + r"will rebuild a pool of this \w+, as approved\.": Kind.APPROVED_REBUILD,
    _COUNT + r"may replace this \w+\.": Kind.MAY_REPLACE,
    _COUNT + r"may replace this \w+, as approved\.": Kind.MAY_REPLACE_APPROVED,
    _COUNT + r"will delete a pool of this \w+\.": Kind.REMOVES_POOL,
    _COUNT + r"will be made in place and will disrupt workloads\.": Kind.DISRUPTS,
    _COUNT + r"will be made in place\.": Kind.IN_PLACE,
    _COUNT + r"will have no effect\.": Kind.NO_EFFECT,
    _COUNT + r"did not take effect\.": Kind.NOT_IN_FORCE,
    _COUNT + r"made outside Pulumi will be left in place\.": Kind.DRIFTED,
    _COUNT + r"will be held back from pulumi-gcp\.": Kind.HELD,
    r": \d+ mistakes? in the arguments\.": Kind.MISTAKES,
    r": \d+ warnings? in the arguments\.": Kind.CAUTIONS,
    r" will be recreated, because its cluster is\.": Kind.WITH_CLUSTER,
    r" is left as it is, because .*": Kind.CLUSTER_REFUSED,
    r" goes with its cluster, but .*": Kind.NOT_RECREATED,
    r" is the \w+ that state has as .*": Kind.DUPLICATED,
    r" was not touched: pulumi-gcp's last operation .*": Kind.HALF_UPDATED,
}


def read(text: str) -> Message | None:
    """None if `text` is no notice. The kind is empty for one that is not known."""
    first, *lines = text.split("\n")
    subject, headline, kind = found.groups() if (found := _FIRST_LINE.fullmatch(first)) else ("", first, "")
    kind = kind or next(
        (each.value for words, each in _FIRST_RELEASE.items() if re.fullmatch(words, headline)), ""
    )
    rows = [(line, _ROW.fullmatch(line)) for line in lines if line.startswith("  ")]
    if not (kind or re.match(_COUNT, headline) or any(match for _, match in rows)):
        return None
    if kind in (Kind.MISTAKES.value, Kind.CAUTIONS.value):
        return Message(kind, subject, headline, [], lines)
    parsed = [Row(*match.groups()) if match else Row(line.strip(), "?", "?") for line, match in rows]
    return Message(
        kind, subject, headline, parsed, [line for line in lines if line and not line.startswith("  ")]
    )
