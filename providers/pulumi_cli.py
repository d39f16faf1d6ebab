"""Asking the `pulumi` command about a stack."""

from __future__ import annotations

import json
import shutil
import subprocess
from typing import Any

from .config import Config
from .fields.wire import SECRET, SIGNATURE

_TIMEOUT = 300


class PulumiError(Exception):
    """The command could not be run, or failed. The text says why."""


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


def config(*options: str) -> Config:
    """Raises PulumiError or ConfigError. Secrets are decrypted only if one of our own settings is one."""
    found = ask("config", "--json", *options)
    if any(key.startswith("steady:") and each.get("secret") for key, each in found.items()):
        found = ask("config", "--json", "--show-secrets", *options)
    return Config.parse(
        {key: each.get("value") or json.dumps(each.get("objectValue")) for key, each in found.items()}
    )


def _revealed(value: dict[str, Any]) -> dict[str, Any]:
    if value.get(SIGNATURE) == SECRET and "plaintext" in value:
        return {SIGNATURE: SECRET, "value": json.loads(value["plaintext"], object_hook=_revealed)}
    return value
