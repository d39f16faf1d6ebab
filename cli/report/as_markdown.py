"""Renders the report as Markdown, for a pull-request comment or a job summary."""

from __future__ import annotations

import re
import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

from .as_text import subject
from .escaping import code, printable, prose
from .findings import TITLES, Action, Finding, Grade, Remark, Report, Status

#: The longest report, in UTF-8 bytes, so that it also fits a limit on characters.
LIMIT = 65_000
# Set aside for the headings, and for saying what was cut.
_RESERVE = 1_000
# These limits apply only to a report that is too long, so that no one part can crowd out the others.
_MOST_ROWS = 10
_MOST_ERRORS = 5
_LONGEST = 1_000
_MOST_CREATIONS, _MOST_TOKENS, _LONGEST_NAME = 50, 30, 200
_WIDTH = 100
_ELSEWHERE = "`--format text` or `--format json` has everything."


def render(report: Report) -> str:
    everything = _fitting(report, shorten=False)
    return everything if everything is not None else _fitting(report, shorten=True) or ""


def _fitting(report: Report, shorten: bool) -> str | None:
    """Returns the report within LIMIT. If it is too long, `shorten` cuts the least important parts.

    Without `shorten`, returns None for a report that is too long.
    """
    head = [f"## {report.verdict()}", *(f"> [!WARNING]\n> {prose(alert)}" for alert in report.alerts)]
    head += filter(None, [_counts(report), report.plan()])
    head += _tokens(report.approved_by_tokens) + _creations(report.creations)
    errors = report.errors[:_MOST_ERRORS] if shorten else report.errors
    # The sort is stable, so the worst stays first among both the blocking and the other findings.
    parts: list[Finding | Remark] = [*errors, *sorted(report.findings, key=lambda each: not each.blocks)]
    parts += report.warnings
    room = LIMIT - _size("\n\n".join(head)) - _RESERVE
    texts: dict[int, str] = {}
    for part in parts:
        text = _finding(part, shorten) if isinstance(part, Finding) else _message(part, shorten)
        room -= _size(text) + 2
        if room < 0:
            if not shorten:
                return None
            break
        texts[id(part)] = text

    sections: list[tuple[str, Sequence[Finding | Remark]]] = [("Errors", report.errors)]
    held = [each for each in report.findings if not _stands_out(each)]
    others = filter(_stands_out, report.findings)
    sections += [(TITLES[grade], list(group)) for grade, group in groupby(others, lambda each: each.grade)]
    sections += [("Warnings", report.warnings), (TITLES[Grade.HELD], held)]
    body, cut = [], Counter[str]()
    for title, members in sections:
        kept = [texts[id(each)] for each in members if id(each) in texts]
        if kept and members is held:
            body += [
                f"<details><summary>Held back from pulumi-gcp: {len(kept)}</summary>",
                *kept,
                "</details>",
            ]
        elif kept:
            body += [f"### {title}", *kept]
        cut[title] += len(members) - len(kept)
    if shorten:
        counts = ", ".join(f"{count} under {title}" for title, count in cut.items() if count)
        head.append(f"> **This report was cut to fit.** {counts and f'Left out: {counts}. '}{_ELSEWHERE}")
    return "\n\n".join([*head, *body]) + "\n"


def _stands_out(finding: Finding) -> bool:
    """Returns False for a plain hold, which is collapsed. Drift and edits without effect stay visible."""
    return finding.action is not Action.HOLD


def _counts(report: Report) -> str:
    graded = Counter(finding.grade for finding in report.findings)
    counts = {TITLES[grade]: graded[grade] for grade in Grade} | {"Creates": len(report.creations)}
    columns = [(title, "--:", str(count)) for title, count in counts.items() if count]
    return "\n".join(f"| {' | '.join(line)} |" for line in zip(*columns, strict=True))


def _tokens(approved: Sequence[Finding]) -> list[str]:
    lines = [
        f"- {code(each.approved_by[:_LONGEST_NAME])}: {code(subject(each)[:_LONGEST_NAME])}, {each.what}"
        for each in approved[:_MOST_TOKENS]
    ]
    more = [f"- and {len(approved) - len(lines)} more"] if len(approved) > len(lines) else []
    return ["Tokens used:", "\n".join(lines + more)] if lines else []


def _creations(created: Sequence[str]) -> list[str]:
    names = [code(name[:_LONGEST_NAME]) for name in created[:_MOST_CREATIONS]]
    more = [f"and {len(created) - len(names)} more"] if len(created) > len(names) else []
    return [f"Creates {', '.join(names + more)}."] if names else []


def _size(text: str) -> int:
    return len(text.encode())


def _clip(text: str, shorten: bool) -> str:
    text = printable(text)
    return f"{text[:_LONGEST]}..." if shorten and len(text) > _LONGEST else text


def _finding(finding: Finding, shorten: bool) -> str:
    status = "" if finding.status is Status.OK else f" (**{finding.status.value}**)"
    first = f"- {code(_clip(subject(finding), shorten))}: {finding.what}{status}"
    return "\n".join([first, *(f"  - {line}" for line in _details(finding, shorten))])


def _details(finding: Finding, shorten: bool) -> Iterator[str]:
    rows = finding.rows[:_MOST_ROWS] if shorten else finding.rows
    for row in rows:
        field, old, new = (code(_clip(text, shorten)) for text in (row.field, row.old, row.new))
        yield f"{field}: {old} → {new}" + (row.why and f" ({prose(_clip(row.why, shorten))})")
    if len(rows) < len(finding.rows):
        yield f"and {len(finding.rows) - len(rows)} more"
    for text in (finding.consequence, *finding.way_out):
        yield prose(_clip(text, shorten))


def _wrapped(line: str) -> str:
    """Returns `line` wrapped, since a code block only scrolls. A command stays on one line, to be copied."""
    if len(line) <= _WIDTH or len(line) > _LONGEST or "pulumi " in line:
        return line
    indent = " " * (len(line) - len(line.lstrip()) + 2)
    return textwrap.fill(
        line, _WIDTH, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
    )


def _message(message: Remark, shorten: bool) -> str:
    lines = [*filter(None, [message.urn]), *message.text.expandtabs(4).split("\n")]
    text = "\n".join(_wrapped(printable(line)) for line in lines)
    if shorten and len(text) > 2 * _LONGEST:
        # Keep the end too, where a traceback has its error.
        text = f"{text[:_LONGEST]}\n...\n{text[-_LONGEST:]}"
    # The report may be printed to a GitHub Actions log, where a line that starts with "::" is a command.
    text = re.sub(r"(?m)^( *)::", r"\1\\x3a:", text)
    fence = "`" * max(3, max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{fence}text\n{text}\n{fence}"
