"""Asking the `pulumi` command about a stack."""

from __future__ import annotations

import argparse
import json
import os
import re
import shutil
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .config import Config
from .fields.wire import SECRET, SIGNATURE, secret

_TIMEOUT = 300
_COMMANDS = {
    **{each: each for each in ("up", "preview", "destroy", "refresh", "import", "watch")},
    "update": "up",
    "pre": "preview",
    "down": "destroy",
    "dn": "destroy",
}


class PulumiError(Exception):
    """The command could not be run, or failed. The text says why."""


@dataclass(frozen=True)
class Invocation:
    """One run of `pulumi`: which stack it is about, with which settings, and how far it reaches."""

    command: str = ""
    #: As it was typed, because a bare name depends on the default organization. Empty for the selected one.
    stack: str = ""
    cwd: str = ""
    config_file: str = ""
    targets: tuple[str, ...] = ()
    excludes: tuple[str, ...] = ()
    overrides_environment: bool = False

    @classmethod
    def parse(cls, words: Sequence[str]) -> Invocation:
        """`words` follow the program's name. Raises PulumiError."""
        parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False, exit_on_error=False)
        for names in (
            "--stack -s",
            "--cwd -C",
            "--config-file",
            "--target -t --target-replace",
            "--exclude -x",
            "--override-env",
        ):
            # Newer engines take each option from the environment too.
            given = os.environ.get(f"PULUMI_OPTION_{names.split()[0][2:].upper().replace('-', '_')}")
            parser.add_argument(*names.split(), action="append", default=[given] if given else [])
        # These are named only so that their values, and letters that are joined to them, are read rightly.
        parser.add_argument(
            "--message", "-m", "--config", "-c", "--parallel", "-p", "--verbose", "-v", nargs="?"
        )
        parser.add_argument("-d", "-e", "-f", "-j", "-Q", "-r", "-y", action="store_true")
        try:
            found, rest = parser.parse_known_args(
                [each for each in words if not re.match(r"-[defjQry]=", each)]
            )
        except argparse.ArgumentError as error:
            raise PulumiError(f"its command line cannot be read: {error}") from None
        stack, cwd, config_file = (["", *each][-1] for each in (found.stack, found.cwd, found.config_file))
        command = next((_COMMANDS[each] for each in rest if each in _COMMANDS), "")
        return cls(
            command, stack, cwd, config_file, (*found.target,), (*found.exclude,), bool(found.override_env)
        )

    def reaches(self, urn: str) -> bool:
        """Whether it is certain that --target and --exclude leave this resource to be acted on."""
        return not self.excludes and (not self.targets or any(_matches(each, urn) for each in self.targets))

    @property
    def options(self) -> list[str]:
        """What leads another command to the same stack."""
        return [f"--{name}={value}" for name, value in (("stack", self.stack), ("cwd", self.cwd)) if value]

    def resources(self) -> list[dict[str, Any]]:
        return resources(*self.options, "--show-secrets")

    def may_be_refreshed(self) -> bool:
        """Whether the last run can have stored the cloud's values as inputs, by a refresh or an import."""
        runs = ask("stack", "history", "--json", *self.options) or []
        last: dict[str, Any] = next((each for each in runs if each["result"] != "in-progress"), {})
        imported = "import" in (last.get("resourceChanges") or ())
        return imported or (last.get("kind"), last.get("result")) != ("update", "succeeded")

    def config(self) -> Config:
        """Raises PulumiError or ConfigError."""
        words = ["config", "--json", *self.options]
        if self.overrides_environment:
            raise PulumiError("`pulumi config` cannot show the settings of a run with --override-env")
        if self.config_file:
            # Pulumi takes a missing file for an empty one.
            if not Path(self.cwd, self.config_file).is_file():
                raise PulumiError(f"its config file {self.config_file!r} does not exist")
            words.append(f"--config-file={self.config_file}")
        found = _ours(ask(*words))
        # That decrypts every secret and opens the ESC environments, so only our own settings are a cause.
        if any(each.get("secret") or "[unknown]" in json.dumps(each) for each in found.values()):
            found = _ours(ask(*words, "--show-secrets"))
        return Config.parse(
            {key: each.get("value") or json.dumps(each.get("objectValue")) for key, each in found.items()}
        )


def _ours(settings: dict[str, Any]) -> dict[str, Any]:
    return {key: each for key, each in settings.items() if key.startswith("steady:")}


def _matches(pattern: str, urn: str) -> bool:
    """In a target, one star stays within a part of the URN, and two do not."""
    return bool(re.fullmatch(re.escape(pattern).replace(r"\*\*", ".*").replace(r"\*", "[^:]*"), urn))


def run(*words: str) -> bytes:
    if not (cli := shutil.which("pulumi")):
        raise PulumiError("`pulumi` is not on PATH")
    try:
        done = subprocess.run(
            [cli, "--non-interactive", *words],
            capture_output=True,
            stdin=subprocess.DEVNULL,
            timeout=_TIMEOUT,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise PulumiError(f"`pulumi {words[0]}` failed: {type(error).__name__}") from None
    if done.returncode:
        raise PulumiError(
            f"`pulumi {' '.join(words[:2])}` failed: {done.stderr.decode(errors='replace').strip()[:300]}"
        )
    return done.stdout


def ask(*words: str) -> Any:
    """What a command prints as JSON, with secrets in the form that the engine's protocol gives them."""
    try:
        return json.loads(run(*words), object_hook=_revealed)
    except ValueError:
        raise PulumiError(f"`pulumi {words[0]}` did not print JSON") from None


def resources(*options: str) -> list[dict[str, Any]]:
    """The records of a stack's state, with those that wait to be deleted."""
    return list((ask("stack", "export", *options).get("deployment") or {}).get("resources") or ())


def _revealed(value: dict[str, Any]) -> dict[str, Any]:
    if value.get(SIGNATURE) == SECRET and "plaintext" in value:
        return secret(json.loads(value["plaintext"], object_hook=_revealed))
    return value
