"""The folder that `pulumi-steady init` writes, by which the engine starts our plugin."""

from __future__ import annotations

import shlex
from collections.abc import Sequence

_MISSING = (
    "This project is guarded by pulumi-gcp-steady, which is not installed: install it from its repository "
    "with pip in the project's environment, or with pipx or uv tool."
)
_SHELL = """#!/bin/sh
# Written by `pulumi-steady init`. Starts the plugin from the project's environment, or else from PATH.
project=$(dirname "$0")/..
for environment in {environments}; do
    [ -x "$environment/bin/pulumi-steady" ] && exec "$environment/bin/pulumi-steady" plugin "$@"
done
command -v pulumi-steady >/dev/null && exec pulumi-steady plugin "$@"
echo {missing} >&2
exit 1
"""
_BATCH = """@echo off
rem Written by `pulumi-steady init`. Starts the plugin from the project's environment, or else from PATH.
setlocal
set "found="
{environments}
if not defined found for %%p in (pulumi-steady.exe) do set "found=%%~$PATH:p"
if not defined found (
    echo {missing} 1>&2
    exit /b 1
)
"%found%" plugin %*
"""
_EXE = "{0}\\Scripts\\pulumi-steady.exe"
_IN_BATCH = f'if not defined found if exist "{_EXE}" set "found={_EXE}"'
_POETRY = "poetry env info --path"


def files(environments: Sequence[str], poetry: bool) -> dict[str, str]:
    """The text of each file. `environments` are relative to the project."""
    in_shell = [f'"$project"/{shlex.quote(each)}' for each in environments]
    in_batch = [
        _IN_BATCH.format("%~dp0..\\" + each.replace("/", "\\").replace("%", "%%")) for each in environments
    ]
    if poetry:
        in_shell.append(f'"$(cd "$project" && {_POETRY} 2>/dev/null || echo "$project")"')
        in_batch.append(f"for /f \"delims=\" %%e in ('{_POETRY} 2^>nul') do {_IN_BATCH.format('%%e')}")
    return {
        "pulumi-resource-gcp": _SHELL.format(environments=" ".join(in_shell), missing=shlex.quote(_MISSING)),
        "pulumi-resource-gcp.cmd": _BATCH.format(environments="\n".join(in_batch), missing=_MISSING).replace(
            "\n", "\r\n"
        ),
        ".gitattributes": "* -text\n",
    }
