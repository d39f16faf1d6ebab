"""Renders the report as text, for a terminal or a log."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from itertools import groupby

from ...providers import urns
from .escaping import printable
from .findings import TITLES, Action, Finding, Outcome, Remark, Report, Status

_BOLD, _RED, _GREEN, _YELLOW = "1", "1;31", "1;32", "1;33"
_STATUS_COLOURS = {
    Status.REFUSED: _RED,
    Status.BLOCKED: _RED,
    Status.DRIFT: _RED,
    Status.DRIFT_OR_EDIT: _YELLOW,
    Status.APPROVED: _GREEN,
    Status.UNGATED: _YELLOW,
}

Paint = Callable[[str, str], str]


def render(report: Report, colour: bool = False, lists_held: bool = False) -> str:
    """Returns the report. What is only held takes one line, unless `lists_held` is set."""
    paint = _painter(colour)
    listed = [each for each in report.findings if lists_held or each.action is not Action.HOLD]
    lines = [line for alert in report.alerts for line in (paint(f"Note: {alert}", _YELLOW), "")]
    lines += _messages(paint("Errors", _RED), report.errors)
    for grade, findings in groupby(listed, lambda finding: finding.grade):
        lines.append(paint(TITLES[grade], _BOLD))
        for finding in findings:
            lines += _finding(finding, paint)
    if held := {each.urn for each in report.findings if each.action is Action.HOLD and not lists_held}:
        resources = "1 resource" if len(held) == 1 else f"{len(held)} resources"
        lines += [f"Differences in {resources} are held, and change nothing. To list them: --all", ""]
    if approved := report.approved_by_tokens:
        used = (f"  {_line(f'{each.approved_by}: {subject(each)}, {each.what}')}" for each in approved)
        lines += [paint("Tokens used", _BOLD), *used, ""]
    if report.creations:
        lines += [paint("Creates", _BOLD), *(f"  {_line(name)}" for name in report.creations), ""]
    lines += _messages(paint("Warnings", _YELLOW), report.warnings)
    verdict = paint(report.verdict(), _GREEN if report.outcome is Outcome.PASSED else _RED)
    return "\n".join([*lines, *filter(None, [report.plan()]), verdict, ""])


def render_finding(finding: Finding, colour: bool) -> str:
    return "\n".join(_finding(finding, _painter(colour))) + "\n"


def _painter(colour: bool) -> Paint:
    return lambda text, code: f"\x1b[{code}m{text}\x1b[0m" if colour else text


def subject(finding: Finding) -> str:
    """Returns the resource's label: our class or else Pulumi's short type, followed by its name."""
    return (
        finding.subject or f"{urns.short_type(finding.type)} {json.dumps(finding.name, ensure_ascii=False)}"
    )


def _finding(finding: Finding, paint: Paint) -> Iterator[str]:
    colour = _STATUS_COLOURS.get(finding.status)
    status = f" [{paint(finding.status.value, colour)}]" if colour else ""
    yield f"  {paint(_line(subject(finding)), _BOLD)}: {finding.what}{status}"
    for row in finding.rows:
        yield "      " + _line(str(row))
    for text in (finding.consequence, *finding.way_out):
        yield f"    {_line(text)}"
    yield ""


def _messages(title: str, messages: list[Remark]) -> Iterator[str]:
    if messages:
        yield title
    for message in messages:
        if message.urn:
            yield f"  {_line(message.urn)}"
        yield from (f"    {_line(line)}" for line in message.text.expandtabs(4).split("\n"))
        yield ""


def _line(text: str) -> str:
    """Returns `text` as one printable line, with a leading "::" escaped.

    GitHub Actions runs such a line as a command, however far it is indented.
    """
    text = printable(text)
    return text.replace("::", "\\x3a:", 1) if text.lstrip().startswith("::") else text
