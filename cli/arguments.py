"""The commands and their arguments."""

from __future__ import annotations

import argparse

from ..providers import config
from ..providers.decision.messages import shown
from ..providers.urns import Urn

_CHECK = """Blocks a preview that would replace or delete a cluster, pool, VM or store of data.
Without --preview-json it runs `pulumi preview` with the arguments after `--`."""
_CHECK_CODES = """exit codes:
  0  nothing destructive, or all of it approved
  1  blocked: a refusal, or an unapproved replacement or deletion
  2  the preview failed or cannot be read"""
_DRIFT = """Reports what was changed in the cloud outside Pulumi. It writes to neither cloud nor state.
It runs `pulumi preview --refresh` with the arguments after `--`."""
_DRIFT_CODES = """exit codes:
  0  no drift
  1  drift, or a difference that may be drift
  2  the cloud or the stack could not be read"""
_APPROVE = """Runs what `check` runs, and asks about each finding that needs approval. It writes those tokens
into the config of the stack, and removes the spent ones. Give it the options that CI gives to `check`."""
_APPROVE_CODES = """exit codes:
  0  nothing is left to approve
  1  something still blocks
  2  the preview failed or a name is wrong, and nothing was written"""


class _Version(argparse.Action):
    """Looks the version up only when it is asked for, since that is slow."""

    def __call__(self, parser: argparse.ArgumentParser, *given: object, **options: object) -> None:
        from importlib import metadata

        print(f"{parser.prog} {metadata.version('pulumi-gcp-steady')}")
        parser.exit()


def parse(argv: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="pulumi-steady", allow_abbrev=False)
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(dest="command", required=True)

    def previewing(name: str, summary: str, usage: str, about: str, codes: str) -> argparse.ArgumentParser:
        command = commands.add_parser(
            name,
            help=summary,
            usage=f"pulumi-steady {name} [options] {usage}",
            description=about,
            epilog=codes,
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,
        )
        command.add_argument(
            "--color", choices=("auto", "always", "never"), default="auto", help="for text; default: auto"
        )
        return command

    check = previewing(
        "check", "judge a preview", "[--preview-json FILE | -- PULUMI_ARGS ...]", _CHECK, _CHECK_CODES
    )
    _add_report(check, "in text, list each held field")
    _add_policy(check)
    check.add_argument(
        "--preview-json", metavar="FILE", help="the output of `pulumi preview --json`; - is standard input"
    )
    about = "let this resource be replaced or deleted; may be repeated"
    check.add_argument("--approve", metavar="URN", type=_urn, action="append", default=[], help=about)

    usage = "[NAME ...] [-- PULUMI_ARGS ...]"
    approve = previewing("approve", "set the tokens that check asks for", usage, _APPROVE, _APPROVE_CODES)
    approve.add_argument(
        "names", metavar="NAME", nargs="*", help="approve only this name or URN, without asking"
    )
    _add_policy(approve)

    drift = previewing(
        "drift", "find changes made outside Pulumi", "[-- PULUMI_ARGS ...]", _DRIFT, _DRIFT_CODES
    )
    _add_report(drift, "also list what Google adds, respells or manages")
    commands.add_parser("init", help=(summary := "guard this project with the plugin"), description=summary)
    summary = "undo init, unless plain pulumi-gcp would then replace or delete something"
    uninstall = commands.add_parser("uninstall", help=summary, description=summary, allow_abbrev=False)
    uninstall.add_argument("--force", action="store_true", help="uninstall without previewing the stacks")

    split = argv.index("--") if "--" in argv else len(argv)
    options, unknown = parser.parse_known_args(argv[:split])
    options.pulumi, command = argv[split + 1 :], commands.choices[options.command]
    if "color" not in options and (unknown or options.pulumi):
        command.error("it takes no other arguments. Run it in the project's folder.")
    if unknown:
        command.error(f"unknown argument {shown(unknown[0])}. Arguments for `pulumi preview` go after `--`.")
    if options.pulumi and getattr(options, "preview_json", None) is not None:
        command.error("with --preview-json no preview is run, so the arguments after `--` would be ignored.")
    return options


def _add_report(command: argparse.ArgumentParser, about_all: str) -> None:
    add = command.add_argument
    add("--format", choices=("text", "markdown", "json"), default="text", help="default: text")
    add("--report-only", action="store_true", help="exit with 0 instead of 1")
    add("--all", action="store_true", help=about_all)


def _add_policy(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add(
        "--strict",
        action="store_true",
        help="let only tokens and these options approve, and no setting or code",
    )
    about = "also block for this resource type, in which * is a wildcard; may be repeated"
    add("--gate", metavar="TYPE", type=_pattern, action="append", default=[], help=about)
    about = "also block for this; may be repeated"
    add("--fail-on", choices=config.FAIL_ON, action="append", default=[], help=about)


def _urn(text: str) -> str:
    try:
        Urn.parse(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(f"{shown(text)}: {error}. Copy it from the report.") from None
    return text


def _pattern(text: str) -> str:
    if problem := config.gate_problem(text):
        raise argparse.ArgumentTypeError(problem)
    return text
