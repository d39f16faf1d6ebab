"""The command line: arguments, output and exit code."""

from __future__ import annotations

import argparse
import gc
import io
import os
import sys
import traceback
from collections.abc import Sequence

from ..providers.decision.wording import shown
from ..providers.urns import Urn
from . import as_json, as_markdown, as_text, gate, reading, running
from .escaping import printable
from .findings import Message, Report
from .preview import Unreadable

_EXIT_CODES = """exit codes:
  0  nothing destructive, or all of it approved
  1  blocked: a refusal, or an unapproved replacement or deletion
  2  the preview failed or cannot be read"""


def main(argv: Sequence[str] | None = None) -> int:
    options = _parse(list(sys.argv[1:] if argv is None else argv))
    # A preview is millions of objects without a cycle, and looking for one would double the time.
    collecting = gc.isenabled()
    gc.disable()
    try:
        return _check(options)
    except KeyboardInterrupt:
        print("pulumi-steady: interrupted.", file=sys.stderr)
    except Exception:
        # Python would exit with 1, which a pipeline takes for a verdict.
        traceback.print_exc()
        print("pulumi-steady: this is a bug in pulumi-gcp-steady. Nothing was judged.", file=sys.stderr)
    finally:
        if collecting:
            gc.enable()
    return 2


def _check(options: argparse.Namespace) -> int:
    try:
        saved = options.preview_json
        preview = running.run(options.pulumi) if saved is None else reading.read(saved)
        report = gate.judge(preview, options.approve, options.gate)
    except Unreadable as error:
        report = Report(errors=[Message(str(error))])
    report.report_only = options.report_only
    if summary := os.environ.get("GITHUB_STEP_SUMMARY"):
        _append(summary, as_markdown.render(report))
    if options.format == "text":
        _print(as_text.render(report, _colours(options.color)))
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
        # The verdict stands. Python would flush again when it exits, and change the exit code.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):
            print(f"pulumi-steady: cannot write the report: {error.strerror}.", file=sys.stderr)


def _append(path: str, text: str) -> None:
    try:
        with open(path, "a", encoding="utf-8") as file:
            file.write(f"\n{text}" if file.tell() else text)
    except OSError as error:
        print(f"pulumi-steady: cannot write to GITHUB_STEP_SUMMARY: {error.strerror}.", file=sys.stderr)


def _parse(argv: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="pulumi-steady", allow_abbrev=False)
    check = parser.add_subparsers(dest="command", required=True).add_parser(
        "check",
        help="judge a preview",
        usage="pulumi-steady check [options] [--preview-json FILE | -- PULUMI_ARGS ...]",
        description="Blocks a preview that would replace or delete a cluster, pool or VM, and says why.\n"
        "Without --preview-json it runs `pulumi preview` with the arguments after `--`.",
        epilog=_EXIT_CODES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    add = check.add_argument
    add("--preview-json", metavar="FILE", help="the output of `pulumi preview --json`; - is standard input")
    add("--format", choices=("text", "markdown", "json"), default="text", help="default: text")
    add(
        "--approve",
        metavar="URN",
        type=_urn,
        action="append",
        default=[],
        help="let this resource be replaced or deleted; may be repeated",
    )
    add(
        "--gate",
        metavar="TYPE",
        type=_pattern,
        action="append",
        default=[],
        help="also block for this resource type, in which * is a wildcard; may be repeated",
    )
    add("--report-only", action="store_true", help="exit with 0 instead of 1")
    add("--color", choices=("auto", "always", "never"), default="auto", help="for text; default: auto")
    split = argv.index("--") if "--" in argv else len(argv)
    options, unknown = parser.parse_known_args(argv[:split])
    options.pulumi = argv[split + 1 :]
    if unknown:
        check.error(f"unknown argument {shown(unknown[0])}. Arguments for `pulumi preview` go after `--`.")
    if options.pulumi and options.preview_json is not None:
        check.error("with --preview-json no preview is run, so the arguments after `--` would be ignored.")
    return options


def _urn(text: str) -> str:
    try:
        Urn.parse(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(f"{shown(text)}: {error}. Copy it from the report.") from None
    return text


def _pattern(text: str) -> str:
    """A pattern that can match no type would leave the gate open without a word."""
    if (
        ("*" not in text and text.count(":") < 2)
        or "," in text
        or text.startswith("urn:")
        or text.split() != [text]
    ):
        raise argparse.ArgumentTypeError(
            f"{shown(text)} is not one resource type, such as 'gcp:sql:DatabaseInstance' or 'gcp:sql*'."
        )
    return text
