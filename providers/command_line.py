"""Parses a `pulumi` command line."""

from __future__ import annotations

import argparse
import re
from collections.abc import Mapping, Sequence

_COMMANDS = {
    **{each: each for each in ("up", "preview", "destroy", "refresh", "import", "watch")},
    "update": "up",
    "pre": "preview",
    "down": "destroy",
    "dn": "destroy",
}
_WITH_VALUES = (
    "--stack -s",
    "--cwd -C",
    "--config-file",
    "--target -t --target-replace",
    "--exclude -x",
    "--override-env",
)
_SWITCHES = (
    "--refresh -r",
    "--skip-preview -f",
    "--target-dependents",
    "--exclude-dependents",
    "--exclude-protected",
    "--ignore-protect",
    "--continue-on-error",
)
_OFF = re.compile("0|f|false", re.IGNORECASE)


def parse(words: Sequence[str], environment: Mapping[str, str]) -> argparse.Namespace:
    """Returns the command and options in `words`, the arguments after the program's name.

    An option with a value is a list. A switch is a bool, or None if it is not given. Raises
    argparse.ArgumentError.
    """
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False, exit_on_error=False)
    negations: dict[str, str] = {}
    for names in map(str.split, (*_WITH_VALUES, *_SWITCHES)):
        name = names[0][2:].replace("-", "_")
        # Newer engines take each option from the environment too.
        given = environment.get(f"PULUMI_OPTION_{name.upper()}")
        if " ".join(names) in _WITH_VALUES:
            parser.add_argument(*names, action="append", default=[given] if given else [])
            continue
        parser.add_argument(*names, action="store_true", default=not _OFF.fullmatch(given) if given else None)
        parser.add_argument(f"--no-{name}", dest=name, action="store_false", default=argparse.SUPPRESS)
        negations |= dict.fromkeys(names, f"--no-{name}")
    # These are declared only so that their values, and short options joined to them, are parsed correctly.
    parser.add_argument("--message", "-m", "--config", "-c", "--parallel", "-p", "--verbose", "-v", nargs="?")
    parser.add_argument("-d", "-e", "-j", "-Q", "-y", action="store_true")

    def without_value(word: str) -> str:
        """Returns `--switch=value` as the bare switch or its negation, since argparse rejects the value."""
        switch, equals, value = word.partition("=")
        if equals and switch in negations:
            return negations[switch] if _OFF.fullmatch(value) else switch
        return switch if re.fullmatch("-[dejQy]", switch) else word

    found, rest = parser.parse_known_args([*map(without_value, words)])
    found.command = next((_COMMANDS[each] for each in rest if each in _COMMANDS), "")
    return found
