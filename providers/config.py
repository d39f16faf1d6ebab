"""This library's settings, which the components, the plugin and the CLI read from ``steady:`` config."""

from __future__ import annotations

import difflib
import json
import shlex
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from typing import Any

from . import data_types
from .urns import short_type

#: Set by `pulumi-steady check`, which must not write to the stack's config.
EXPLAIN_VARIABLE, CHECK_VARIABLE = "PULUMI_STEADY_EXPLAIN", "PULUMI_STEADY_CHECK"
#: Set by `pulumi-steady drift`. A component then logs its ignore_changes as JSON, after IGNORES.
DRIFT_VARIABLE, IGNORES = "PULUMI_STEADY_DRIFT", "steady-ignores "
FAIL_ON = ("disrupts", "drift")
_KEYS = ("approve", "approveAll", "explain", "failOn", "gate", "holdRefused", "passThrough", "rollover")
#: pulumi-gcp's other ways to declare one VM. Like the types with a table, they always need approval.
_ALWAYS_GATED = (
    "gcp:compute/instanceFromMachineImage:InstanceFromMachineImage",
    "gcp:compute/instanceFromTemplate:InstanceFromTemplate",
)


class ConfigError(Exception):
    """A setting has a bad value. The message says which, and what is allowed."""


@dataclass(frozen=True)
class Config:
    #: The one-time approval tokens, each with its key under steady:approve, or "".
    tokens: Mapping[str, str] = field(default_factory=dict)
    approve_all: bool = False
    #: Type patterns, and "data". A leading "!" excludes types, and the last pattern that matches wins.
    gate: tuple[str, ...] = ("data",)
    fail_on: tuple[str, ...] = ()
    rollover: bool = False
    explain: bool = False
    hold_refused: bool = False
    warnings: tuple[str, ...] = ()
    #: Patterns of the types without a table whose false diffs the plugin leaves alone.
    pass_through: tuple[str, ...] = ()
    #: The stack that these settings are of, and its config file if the command line has named one.
    stack: str = ""
    file: str = ""

    @classmethod
    def parse(cls, config: Mapping[str, str]) -> Config:
        """Returns our settings from all of a stack's config, as text by full key. Raises ConfigError."""
        ours = {key.rpartition(":")[2]: text for key, text in config.items() if key.startswith("steady:")}
        approvals = _decoded(ours.get("approve", ""))
        keyed = approvals.items() if isinstance(approvals, dict) else [("", approvals)]
        gate, fail_on = _words(ours.get("gate")), _words(ours.get("failOn"))
        if problem := next(filter(None, (gate_problem(each.removeprefix("!")) for each in gate)), ""):
            raise ConfigError(f"steady:gate: {problem}")
        passed = _words(ours.get("passThrough"))
        for each in passed:
            if problem := gate_problem(each) or ("'data' is only for steady:gate." if each == "data" else ""):
                raise ConfigError(f"steady:passThrough: {problem}")
        if wrong := [each for each in fail_on if each not in FAIL_ON]:
            raise ConfigError(f"steady:failOn: {wrong[0]!r} is not one of {', '.join(FAIL_ON)}.")
        return cls(
            {token: key for key, value in keyed for token in _words(value)},
            _flag(ours, "approveAll"),
            # Only an empty list opts out of the types that hold data.
            () if _decoded(ours.get("gate")) == [] else ("data", *gate),
            fail_on,
            _flag(ours, "rollover"),
            _flag(ours, "explain"),
            _flag(ours, "holdRefused"),
            tuple(_unknown(key) for key in sorted(ours) if key not in _KEYS),
            passed,
        )

    def command(self, *words: str) -> str:
        """Returns the `pulumi config` command line that applies `words` to this very config."""
        options = (("--stack", self.stack), ("--config-file", self.file))
        return shlex.join(
            ["pulumi", "config", *words, *(word for each in options if each[1] for word in each)]
        )

    def strict(self) -> Config:
        """Returns these settings without those that let more through, tokens aside.

        A type that is passed through is gated, because the plugin no longer holds its false replacements.
        """
        added = (each for each in self.gate if not each.startswith("!"))
        return replace(self, approve_all=False, gate=("data", *added, *self.pass_through))

    def gives(self, token: str) -> bool:
        """Returns True if steady:approve has each of the comma-separated parts of `token`."""
        return all(part in self.tokens for part in token.split(","))

    def gates(self, token: str) -> bool:
        """Returns True if deleting or replacing a resource of this type without a table needs approval."""
        for entry in reversed(self.gate):
            pattern = entry.removeprefix("!")
            if token in data_types.GATED if pattern == "data" else _matches(token, (pattern,)):
                return pattern == entry or token in _ALWAYS_GATED
        return token in _ALWAYS_GATED

    def passes_through(self, token: str) -> bool:
        return _matches(token, self.pass_through)


def _matches(token: str, patterns: tuple[str, ...]) -> bool:
    spellings = (token.lower(), short_type(token).lower())
    return any(fnmatchcase(each, pattern.lower()) for each in spellings for pattern in patterns)


def gate_problem(text: str) -> str:
    """Returns what is wrong with a type pattern, or "" if it is valid.

    A pattern that can match no type would silently protect nothing.
    """
    vague = "*" not in text and text.count(":") < 2
    if text != "data" and (vague or "," in text or text.startswith(("urn:", "!")) or text.split() != [text]):
        return f"{text!r} is not one resource type, such as 'gcp:sql:DatabaseInstance' or 'gcp:sql*'."
    return ""


def _decoded(value: Any) -> Any:
    with suppress(ValueError, TypeError):
        return json.loads(value)
    return value


def _words(value: Any) -> tuple[str, ...]:
    """Returns the words in a list, a JSON list, or text that is separated by commas or spaces."""
    items = value if isinstance(value := _decoded(value), list) else [value]
    return tuple(word for item in items if item is not None for word in str(item).replace(",", " ").split())


def _flag(ours: Mapping[str, str], key: str) -> bool:
    if (text := ours.get(key, "false")).lower() not in ("true", "false"):
        raise ConfigError(f"steady:{key} is {text!r}. Set it to true or false.")
    return text.lower() == "true"


def _unknown(key: str) -> str:
    close = difflib.get_close_matches(key, _KEYS, n=1)
    return f"{f'steady:{key}'!r} is not a setting, and is ignored." + "".join(
        f" Did you mean steady:{each}?" for each in close
    )
