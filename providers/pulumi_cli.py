"""Runs the `pulumi` command to read a stack's state, config and history."""

from __future__ import annotations

import argparse
import json
import os
import re
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from . import command_line
from .config import Config
from .decision.model import Scope
from .fields.values import dig
from .fields.wire import SECRET, SIGNATURE, secret

_TIMEOUT = 300
_PROJECT_FILES = ("Pulumi.yaml", "Pulumi.yml", "Pulumi.json")


class PulumiError(Exception):
    """The command could not be run, or failed. The text says why."""


class PastRun(NamedTuple):
    """An entry of a stack's history."""

    #: True if the run may have stored the cloud's values as inputs, by a refresh or an import.
    read_the_cloud: bool
    #: True if the run stored the code as the inputs of every resource that it reached.
    applied: bool
    #: True if the run had --target or --exclude.
    narrowed: bool

    @classmethod
    def of(cls, entry: dict[str, Any]) -> PastRun:
        flags = {key.removeprefix("pulumi.flag.") for key in entry.get("environment") or ()}
        imported, is_update = "import" in (entry.get("resourceChanges") or ()), entry["kind"] == "update"
        applied = is_update and entry["result"] == "succeeded" and not imported
        narrowed = not flags.isdisjoint(("target", "exclude"))
        return cls(imported or not is_update or "refresh" in flags, applied, narrowed)


@dataclass(frozen=True)
class Invocation:
    """One run of `pulumi`: its stack, its options, and the resources that it targets."""

    command: str = ""
    #: The stack as it was typed, since a bare name depends on the default organization. Empty for the
    #: selected stack.
    stack: str = ""
    cwd: str = ""
    config_file: str = ""
    scope: Scope = field(default_factory=Scope)
    overrides_environment: bool = False
    #: The value of --refresh. None leaves it to the project's settings.
    refresh: bool | None = None
    skips_preview: bool = False
    ignores_protect: bool = False
    continues_on_error: bool = False

    @classmethod
    def parse(cls, words: Sequence[str], environment: Mapping[str, str] = os.environ) -> Invocation:
        """Returns the run for `words`, the arguments after the program's name. Raises PulumiError."""
        try:
            found = command_line.parse(words, environment)
        except argparse.ArgumentError as error:
            raise PulumiError(f"its command line cannot be read: {error}") from None
        stack, cwd, config_file = (["", *each][-1] for each in (found.stack, found.cwd, found.config_file))
        switches = (found.target_dependents, found.exclude_dependents, found.exclude_protected)
        return cls(
            found.command,
            stack,
            cwd,
            config_file,
            Scope((*found.target,), (*found.exclude,), *map(bool, switches)),
            overrides_environment=bool(found.override_env),
            refresh=found.refresh,
            skips_preview=bool(found.skip_preview),
            ignores_protect=bool(found.ignore_protect),
            continues_on_error=bool(found.continue_on_error or environment.get("PULUMI_CONTINUE_ON_ERROR")),
        )

    def is_refreshing(self) -> bool:
        """Returns True if the run refreshes first, for --refresh or the project's `options.refresh`."""
        if self.refresh is not None:
            return self.refresh
        file = project_file(Path(self.cwd).absolute())
        # Importing the YAML library is the slowest part, and few project files mention "refresh".
        if not file or b"refresh" not in file.read_bytes():
            return False
        from ruamel.yaml import YAML
        from ruamel.yaml.error import YAMLError

        try:
            return bool(dig(YAML(typ="safe", pure=True).load(file), "options.refresh") == "always")
        except YAMLError:
            return True

    def about(self, name: str, selected: str) -> Invocation:
        """Returns this run with an explicit stack, since another terminal can change the selected one.

        `name` is the stack's name in a URN, which lacks the organization. Raises PulumiError if the command
        line names another stack.
        """
        stack = self.stack or selected
        if name and stack.rpartition("/")[2] != name:
            if self.stack:
                raise PulumiError(
                    f"the run is about the stack {name!r}, and its command line names {stack!r}"
                )
            stack = name
        return replace(self, stack=stack)

    def selected_stack(self) -> str:
        """Returns the selected stack, with its organization unless that is the default, or else ""."""
        with suppress(PulumiError):
            return run("stack", "--show-name", *self.options).decode().strip()
        return ""

    @property
    def options(self) -> list[str]:
        """The options that point another `pulumi` command at the same stack."""
        return [f"--{name}={value}" for name, value in (("stack", self.stack), ("cwd", self.cwd)) if value]

    def resources(self, secrets: bool = True) -> list[dict[str, Any]]:
        """Returns the stack's state records as this run sees them: unprotected under --ignore-protect."""
        found = resources(*self.options, *(["--show-secrets"] if secrets else []))
        return [each | {"protect": False} for each in found] if self.ignores_protect else found

    def history(self) -> list[PastRun]:
        """Returns the last few runs that have ended, the newest first."""
        runs = ask("stack", "history", "--json", *self.options) or []
        return [PastRun.of(each) for each in runs if each["result"] != "in-progress"]

    @property
    def config_options(self) -> list[str]:
        """The options that point `pulumi config` at this run's config."""
        return [*self.options, *([f"--config-file={self.config_file}"] if self.config_file else [])]

    def config(self) -> Config:
        """Returns this run's ``steady:`` settings. Raises PulumiError or ConfigError."""
        return replace(Config.parse(self.settings("steady:")), stack=self.stack, file=self.config_file)

    def settings(self, namespace: str) -> dict[str, str]:
        """Returns this run's config values whose keys start with `namespace`, as text. Raises PulumiError."""
        if self.overrides_environment:
            raise PulumiError("`pulumi config` cannot show the settings of a run with --override-env")
        # Pulumi takes a missing file for an empty one.
        if self.config_file and not Path(self.cwd, self.config_file).is_file():
            raise PulumiError(f"its config file {self.config_file!r} does not exist")

        def read(*options: str) -> dict[str, Any]:
            everything = ask("config", "--json", *self.config_options, *options)
            return {key: each for key, each in everything.items() if key.startswith(namespace)}

        # --show-secrets decrypts every secret and opens the ESC environments, so use it only if need be.
        found = read()
        if any(each.get("secret") or "[unknown]" in json.dumps(each) for each in found.values()):
            found = read("--show-secrets")
        return {key: each.get("value") or json.dumps(each.get("objectValue")) for key, each in found.items()}


def project_file(folder: Path) -> Path | None:
    """Returns the project file in `folder` or the nearest folder above it, or None."""
    files = (each / name for each in (folder, *folder.parents) for name in _PROJECT_FILES)
    return next((file for file in files if file.is_file()), None)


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


def engine_version() -> tuple[int, int] | None:
    """Returns the major and minor version of the `pulumi` on PATH, or None if it does not say."""
    with suppress(OSError, subprocess.SubprocessError):
        env = os.environ | {"PULUMI_SKIP_UPDATE_CHECK": "true"}
        said = subprocess.run(["pulumi", "version"], env=env, capture_output=True, text=True, timeout=60)
        if version := re.match(r"v?(\d+)\.(\d+)", said.stdout):
            return int(version[1]), int(version[2])
    return None


def ask(*words: str) -> Any:
    """Runs a `pulumi` command and returns its JSON output, with decrypted secrets in wire form."""
    try:
        return json.loads(run(*words), object_hook=_revealed)
    except ValueError:
        raise PulumiError(f"`pulumi {words[0]}` did not print JSON") from None


def deployment(*options: str) -> dict[str, Any]:
    """Returns a stack's exported state."""
    return ask("stack", "export", *options).get("deployment") or {}


def resources(*options: str) -> list[dict[str, Any]]:
    """Returns the resource records of a stack's state, including those that are pending deletion."""
    return list(deployment(*options).get("resources") or ())


def _revealed(value: dict[str, Any]) -> dict[str, Any]:
    if value.get(SIGNATURE) == SECRET and "plaintext" in value:
        return secret(json.loads(value["plaintext"], object_hook=_revealed))
    return value
