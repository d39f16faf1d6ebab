"""`pulumi-steady approve`: writes the tokens that `check` asks for into the config of the checked stack."""

from __future__ import annotations

import json
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence

from ..providers import pulumi_cli
from ..providers.decision.messages import shown
from ..providers.pulumi_cli import Invocation, PulumiError
from .judge import gate, state
from .judge.policy import Policy
from .preview import running
from .preview.document import Unreadable
from .report import as_text
from .report.escaping import printable, shell_word
from .report.findings import Finding, Remark, Report

_KEY = "steady:approve"


class Mistake(Exception):
    """A name on the command line does not say what to approve."""


def run(
    names: Sequence[str], policy: Policy, arguments: Sequence[str], write: Callable[[str], None], colour: bool
) -> int:
    """Approves the resources in `names`, or else those that the user agrees to. Returns the exit code."""
    try:
        preview = running.run(arguments)
        report = gate.judge(preview, policy)
    except Unreadable as error:
        report = Report(errors=[Remark(str(error))])
    if report.errors:
        write(f"{as_text.render(Report(errors=report.errors), colour)}Nothing was written.\n")
        return 2
    assert preview.run
    blocking = [each for each in report.findings if each.blocks]
    try:
        named = _named(names, blocking)
        asks = not names and sys.stdin.isatty()
        approved = []
        for finding in blocking:
            write(as_text.render_finding(finding, colour))
            if finding.asks and (_agrees(finding, report.config.stack) if asks else finding.urn in named):
                approved.append(finding)
        write(_lines(_save(preview.run, report, approved)))
    except (Mistake, PulumiError) as error:
        print(f"pulumi-steady: {printable(str(error))}", file=sys.stderr)
        return 2
    write(_lines(left := _left(blocking, approved, asks)))
    return int(bool(left))


def _named(names: Iterable[str], blocking: Sequence[Finding]) -> set[str]:
    """Returns the URN that each name or URN stands for. Raises Mistake unless that is exactly one."""
    urns = set()
    for name in names:
        found = [each for each in blocking if name in (each.name, each.urn, state.component_beside(each.urn))]
        if len(meant := sorted({each.urn for each in found})) > 1:
            raise Mistake(
                f"several resources are called {shown(name)}. Give a URN: {' '.join(map(shell_word, meant))}"
            )
        if not found:
            raise Mistake(
                f"nothing called {shown(name)} needs approval in this preview. Nothing was written."
            )
        if not any(each.asks for each in found):
            why = (
                "goes with its cluster, so name that"
                if found[0].follows
                else "is blocked, and no token approves it"
            )
            raise Mistake(f"{shown(name)} {why}. Nothing was written.")
        urns.update(meant)
    return urns


def _agrees(finding: Finding, stack: str) -> bool:
    question = f"Approve this {finding.what} of {as_text.subject(finding)}"
    if finding.asks and finding.asks.token.startswith("wait-"):
        question = f"Let the update judge the unknown value of {as_text.subject(finding)}"
    try:
        return input(printable(f"{question} in the stack {stack}? [y/N] ")).strip().lower() in ("y", "yes")
    except EOFError:
        return False


def _save(run: Invocation, report: Report, approved: Sequence[Finding]) -> list[str]:
    """Sets the tokens of `approved`, removes the spent ones, and returns the lines that say so."""
    config, new = report.config, dict(each.asks for each in approved if each.asks)
    before = _by_key(config.tokens)
    kept = _by_key({token: key for token, key in config.tokens.items() if token not in report.spent})
    if not (new or report.spent):
        return ["Nothing was written."]

    def edit(*words: str) -> None:
        pulumi_cli.run("config", *words, *run.config_options)

    # A list of tokens has to make way for a map.
    if starts_anew := "" in config.tokens.values() or not (kept or new):
        edit("rm", _KEY)
    elif gone := before.keys() - kept.keys() - new.keys():
        edit("rm-all", "--path", *(f"{_KEY}[{json.dumps(key)}]" for key in sorted(gone)))
    if entries := (kept | new if starts_anew else new):
        edit("set-all", "--path", *(f"--plaintext={_KEY}.{key}={token}" for key, token in entries.items()))
    lines = [f"Approved: {as_text.subject(each)}, {each.what}." for each in approved]
    lines += (f"Removed the spent token {token}." for token in sorted(report.spent))
    return [*lines, f"The config of the stack {config.stack} has changed. Commit it."]


def _by_key(tokens: Mapping[str, str]) -> dict[str, str]:
    """Returns `Config.tokens` as steady:approve has them. A token from a list becomes its own key."""
    parts = defaultdict(list)
    for token, key in tokens.items():
        parts[key or token].append(token)
    return {key: ",".join(each) for key, each in parts.items()}


def _left(blocking: Sequence[Finding], approved: Sequence[Finding], asked: bool) -> list[str]:
    """Returns a line for each finding that still blocks, but for those that only follow from another."""
    given = {each.asks for each in approved}
    leading = [each for each in blocking if not each.follows] or blocking
    left = [each for each in leading if each.asks not in given]
    how = "" if asked else " To approve it, add its name to this command."
    return [
        f"Not approved: {as_text.subject(each)}, {each.what}.{how}"
        if each.asks
        else f"Still blocked: {as_text.subject(each)}, {each.what}."
        for each in left
    ]


def _lines(lines: Iterable[str]) -> str:
    return "".join(f"{printable(line)}\n" for line in lines)
