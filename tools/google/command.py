"""The command line behind `make test-google` and `make sweep-google`."""

from __future__ import annotations

import argparse
import re
import signal
import sys
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path

from google.auth.exceptions import GoogleAuthError

from sandbox.emulator import Emulator
from sandbox.toolchain import ROOT
from tools.google import runs, targets
from tools.google.site import Venue
from tools.google.trials import TRIALS

_EMULATED_KEY = "projects/demo-project/locations/us-central1/keyRings/nodes/cryptoKeys/one"


def main(argv: Sequence[str], emulated: targets.Destination | None = None) -> int:
    """`emulated` is an emulator that is already running, for --emulator."""
    options = _parse(argv)
    for ending in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, signal.default_int_handler)
    with ExitStack() as stack:

        def connect() -> targets.Destination:
            if options.google:
                return targets.google()
            return emulated or targets.emulated(
                *targets.addresses(stack.enter_context(Emulator(assume_existing=False)))
            )

        try:
            return (_test if options.command == "test" else _sweep)(options, connect)
        except GoogleAuthError:
            print(
                "The credentials are missing or have expired: gcloud auth application-default login",
                file=sys.stderr,
            )
        except KeyboardInterrupt:
            print("Interrupted.", file=sys.stderr)
    return 2


def _test(options: argparse.Namespace, connect: Callable[[], targets.Destination]) -> int:
    place = Venue(options.project, options.zone, runs.new_prefix())
    trials = [each for each in TRIALS if each.name in (options.only or [each.name])]
    kms_key = options.kms_key or ("" if options.google else _EMULATED_KEY)
    if not kms_key and (keyed := [each for each in trials if "$kms_key" in str(each.claims)]):
        print(f"Without KMS_KEY, the trial {keyed[0].name} is left out: a key could not be removed again.")
        trials = [each for each in trials if each not in keyed]
    if not (trials and _agreed(options, runs.plan(place, trials))):
        return 2
    return runs.run(connect(), place, trials, kms_key, options.out)


def _sweep(options: argparse.Namespace, connect: Callable[[], targets.Destination]) -> int:
    places = runs.unfinished(options.project, options.out)
    if options.prefix:
        named = [each for each in places if each.prefix == options.prefix]
        places = named or [Venue(options.project, options.zone, options.prefix)]
    if not places:
        print("This checkout has no unfinished run in that project. For another's, give its ZONE and PREFIX.")
        return 0
    listed = "".join(f"\n  {each.prefix}-* in {each.zone}" for each in places)
    if not _agreed(options, f"This deletes what these runs made in the project {options.project}:{listed}"):
        return 2
    return runs.sweep(connect(), places, options.out)


def _agreed(options: argparse.Namespace, plan: str) -> bool:
    print(plan if options.google else f"On the emulator, so nothing below reaches Google.\n{plan}")
    if options.yes:
        return True
    print("\nType the project's ID to go on: ", end="", flush=True)
    if not (agreed := sys.stdin.readline().strip() == options.project):
        print("Nothing was done.")
    return agreed


def _parse(argv: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m tools.google", allow_abbrev=False)
    add, where = parser.add_argument, parser.add_mutually_exclusive_group(required=True)
    add("command", choices=("test", "sweep"))
    where.add_argument("--google", action="store_true")
    where.add_argument("--emulator", action="store_true")
    add("--project", required=True, type=_like(r"[a-z][a-z0-9-]{4,28}[a-z0-9]", "a project's ID"))
    add("--zone", default="us-central1-a", type=_like(r"[a-z]+-[a-z]+\d+-[a-z]", "a zone"))
    add("--only", nargs="+", choices=[each.name for each in TRIALS], help="the trials to run")
    add("--kms-key", type=_like(r"projects/[\w./-]+/cryptoKeys/[\w-]+", "a key's full name"))
    add("--prefix", type=_like(r"steady-[0-9a-f]{8}", "a prefix that a run has printed"))
    add("--yes", action="store_true", help="do not ask")
    add("--out", type=Path, help="default: build/google, or build/emulator")
    options = parser.parse_args(argv)
    options.out = options.out or ROOT / "build" / ("google" if options.google else "emulator")
    return options


def _like(pattern: str, noun: str) -> Callable[[str], str]:
    def checked(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise argparse.ArgumentTypeError(f"{text!r} is not {noun}")
        return text

    return checked
