"""The command line: runs a command, prints its output and returns its exit code."""

from __future__ import annotations

import argparse
import io
import os
import sys
import traceback
from collections.abc import Sequence

from ..providers.config import EXPLAIN_VARIABLE
from . import approve, arguments
from .judge import drift, gate
from .judge.policy import Policy
from .preview import reading, running
from .preview.document import Unreadable
from .report import as_json, as_markdown, as_text
from .report.escaping import printable
from .report.findings import Remark, Report


def main(argv: Sequence[str] | None = None) -> int:
    options = arguments.parse(list(sys.argv[1:] if argv is None else argv))
    if options.command in ("init", "uninstall"):
        return _switch(options)
    try:
        return _approve(options) if options.command == "approve" else _report(options)
    except KeyboardInterrupt:
        print("pulumi-steady: interrupted.", file=sys.stderr)
    except Exception:
        # Python would exit with 1, which a pipeline would read as "blocked".
        traceback.print_exc()
        print("pulumi-steady: this is a bug in pulumi-gcp-steady. Nothing was judged.", file=sys.stderr)
    return 2


def _switch(options: argparse.Namespace) -> int:
    from .switch import commands

    return commands.run(options.command, getattr(options, "force", False), _print)


def _approve(options: argparse.Namespace) -> int:
    return approve.run(options.names, _policy(options), options.pulumi, _print, _colours(options.color))


def _policy(options: argparse.Namespace) -> Policy:
    return Policy(getattr(options, "approve", ()), options.gate, options.fail_on, options.strict)


def _report(options: argparse.Namespace) -> int:
    try:
        if options.command == "drift":
            report = drift.run(options.pulumi, options.all)
        else:
            saved = options.preview_json
            preview = running.run(options.pulumi) if saved is None else reading.read(saved)
            report = gate.judge(preview, _policy(options))
    except Unreadable as error:
        report = Report(errors=[Remark(str(error))])
    report.report_only, report.of_drift = options.report_only, options.command == "drift"
    if summary := os.environ.get("GITHUB_STEP_SUMMARY"):
        _append(summary, as_markdown.render(report))
    if options.format == "text":
        explains = report.config.explain or os.environ.get(EXPLAIN_VARIABLE) == "1"
        _print(as_text.render(report, _colours(options.color), options.all or explains))
    else:
        _print((as_json if options.format == "json" else as_markdown).render(report), encoding="utf-8")
    if report.errors and not sys.stdout.isatty():
        # The report has gone to a file or a pipe, and the log should say why the job failed.
        reason = report.errors[0].text.partition("\n")[0]
        print(f"pulumi-steady: {printable(reason)}", file=sys.stderr)
    return report.exit_code


def _colours(choice: str) -> bool:
    wanted = sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    return choice == "always" or (choice == "auto" and wanted)


def _print(text: str, encoding: str | None = None) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding=encoding, errors="backslashreplace")
    try:
        sys.stdout.write(text)
        sys.stdout.flush()
    except OSError as error:
        # Keep the exit code: Python flushes again at exit, and a second failure would change it.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):
            print(f"pulumi-steady: cannot write the report: {error.strerror}.", file=sys.stderr)


def _append(path: str, text: str) -> None:
    try:
        with open(path, "a", encoding="utf-8") as file:
            file.write(f"\n{text}" if file.tell() else text)
    except OSError as error:
        print(f"pulumi-steady: cannot write to GITHUB_STEP_SUMMARY: {error.strerror}.", file=sys.stderr)
