"""Reading back what our components said in a preview, in the form that `providers.messages` documents."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from ..providers.messages import Headline
from ..providers.table import Table
from . import urns
from .findings import Action, Finding, Grade, Message, Row, Status
from .preview import Diagnostic

_MEANINGS = {
    Headline.REFUSED: (Grade.DESTROYS, Action.REPLACE, Status.REFUSED),
    Headline.REFUSED_REBUILD: (Grade.DESTROYS, Action.REBUILD_POOL, Status.REFUSED),
    Headline.IMPOSSIBLE: (Grade.IMPOSSIBLE, Action.UPDATE, Status.REFUSED),
    Headline.APPROVED: (Grade.DESTROYS, Action.REPLACE, Status.APPROVED),
    Headline.APPROVED_REBUILD: (Grade.DESTROYS, Action.REBUILD_POOL, Status.APPROVED),
    Headline.MAY_REPLACE: (Grade.MAY_REPLACE, Action.REPLACE, Status.BLOCKED),
    Headline.MAY_REPLACE_APPROVED: (Grade.MAY_REPLACE, Action.REPLACE, Status.APPROVED),
    Headline.DEFERRED: (Grade.MAY_REPLACE, Action.REPLACE, Status.OK),
    Headline.WEAKENS: (Grade.DISRUPTS, Action.UPDATE, Status.OK),
    Headline.REMOVES_POOL: (Grade.DESTROYS, Action.DELETE_POOL, Status.BLOCKED),
    Headline.DISRUPTS: (Grade.DISRUPTS, Action.UPDATE, Status.OK),
    Headline.IN_PLACE: (Grade.IN_PLACE, Action.UPDATE, Status.OK),
    Headline.NO_EFFECT: (Grade.HELD, Action.NO_EFFECT, Status.OK),
    Headline.NOT_IN_FORCE: (Grade.HELD, Action.NOT_IN_FORCE, Status.OK),
    Headline.DRIFTED: (Grade.HELD, Action.DRIFT, Status.OK),
    Headline.HELD: (Grade.HELD, Action.HOLD, Status.OK),
}
#: What a pool says about its cluster. These have no count and no rows.
_WITH_CLUSTER = {
    "will be recreated, because its cluster is": (Grade.DESTROYS, Action.REPLACE, Status.APPROVED),
    "is left as it is, because a change to its cluster": (Grade.IMPOSSIBLE, Action.UPDATE, Status.REFUSED),
    "cannot be replaced yet": (Grade.IMPOSSIBLE, Action.REPLACE, Status.REFUSED),
    "goes with its cluster, but": (Grade.IMPOSSIBLE, Action.REPLACE, Status.REFUSED),
}
#: The errors that only say that the run has ended.
_AFTERMATH = re.compile(
    r"pulumi-gcp-steady refused a change\..*"
    r"|an unhandled error occurred: program exited with non-zero exit code: \d+"
    r"|preview failed",
    re.IGNORECASE,
)

_DOUBLE, _SINGLE = r'"(?:[^"\\]|\\.)*"', r"'(?:[^'\\]|\\.)*'"
_VALUE = rf"""(?:[^'"(>]|{_DOUBLE}|{_SINGLE})+"""
_ROW = re.compile(rf'  ((?:[^\s:"]|{_DOUBLE})+): ({_VALUE}) -> ({_VALUE}) \((.*)\)')
_SUBJECT = re.compile(rf"\w+ {_DOUBLE}:? (.*)")
_COUNTED = re.compile(r"\d+ changes? (.*)\.")
_MISTAKES = re.compile(r"\d+ mistakes? in the arguments\.")


@dataclass
class Heard:
    findings: list[Finding] = field(default_factory=list)
    errors: list[Message] = field(default_factory=list)
    warnings: list[Message] = field(default_factory=list)


def hear(diagnostics: list[Diagnostic], failed: bool) -> Heard:
    """Sorts the diagnostics. A failure that a refusal accounts for leaves no error."""
    heard, aftermath = Heard(), []
    for each in dict.fromkeys(diagnostics):
        message = Message(each.text, each.urn)
        if each.severity == "error" and _AFTERMATH.fullmatch(each.text):
            aftermath.append(message)
        elif (urn := _ours(each.urn)) is not None:
            _hear_component(heard, each, urn)
        elif each.severity == "error":
            heard.errors.append(message)
        elif each.severity == "warning":
            heard.warnings.append(message)
    if failed and not heard.errors and not any(each.status is Status.REFUSED for each in heard.findings):
        # A program that dies by itself leaves its reason on standard error.
        printed = "\n".join(each.text for each in diagnostics if each.severity == "info#err")
        heard.errors = [Message(printed)] * bool(printed) + (aftermath or [Message("The preview failed.")])
    return heard


def _ours(text: str) -> urns.Urn | None:
    try:
        urn = urns.Urn.parse(text)
    except ValueError:
        return None
    return urn if urn.types[-1].startswith(urns.COMPONENT_PREFIX) else None


def _hear_component(heard: Heard, diagnostic: Diagnostic, urn: urns.Urn) -> None:
    first, *lines = diagnostic.text.split("\n")
    said = match[1] if (match := _SUBJECT.fullmatch(first)) else ""
    table = urns.COMPONENTS.get(urn.types[-1])
    finding = table and _finding(table, urn, said, lines)
    message = Message(diagnostic.text, diagnostic.urn)
    if finding and finding.grade is Grade.MAY_REPLACE and diagnostic.severity == "error":
        finding.status = Status.REFUSED
    if finding and (diagnostic.severity != "error" or finding.status is Status.REFUSED):
        heard.findings.append(finding)
    elif diagnostic.severity == "error" or _MISTAKES.fullmatch(said):
        heard.errors.append(message)
    elif _COUNTED.fullmatch(said) or ("in the arguments" not in said and any(map(_ROW.fullmatch, lines))):
        # It may be one that blocks.
        advice = (
            "This notice is unknown here. Check with the release of pulumi-gcp-steady that the program uses."
        )
        heard.errors.append(Message(f"{diagnostic.text}\n{advice}", diagnostic.urn))
    elif diagnostic.severity == "warning":
        heard.warnings.append(message)


def _finding(table: Table, urn: urns.Urn, said: str, lines: list[str]) -> Finding | None:
    rows = [_row(line) for line in lines if line.startswith("  ")]
    closing = [line for line in lines if line and not line.startswith("  ")]
    if counted := _COUNTED.fullmatch(said):
        meanings = (
            _MEANINGS.get(each) for each in Headline if each.value.format(noun=table.noun) == counted[1]
        )
    else:
        meanings = (meaning for start, meaning in _WITH_CLUSTER.items() if said.startswith(start))
        closing.insert(0, f"It {said}")
    if (meaning := next(meanings, None)) is None:
        return None
    grade, action, status = meaning
    unsaid = "Nothing is sent to the cloud for this." if grade is Grade.HELD else f"The {table.noun} is kept."
    consequence, *way_out = closing or [unsaid]
    return Finding(str(urn), urn.types[-1], urn.name, grade, action, consequence, way_out, rows, status)


def _row(line: str) -> Row:
    match = _ROW.fullmatch(line)
    return Row(*match.groups()) if match else Row(line.strip(), "?", "?")
