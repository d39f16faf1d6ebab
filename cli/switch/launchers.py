"""The launcher files that `pulumi-steady init` writes, through which the engine starts our plugin."""

from __future__ import annotations

import shlex
from collections.abc import Sequence
from pathlib import PureWindowsPath

from ...providers.plugin.process import FOLDER, PROGRAM

SIGNATURE = "Written by `pulumi-steady init`."
_MISSING = (
    "This project is guarded by pulumi-gcp-steady, which is not installed. Install it with pip in the "
    "project's environment, or for all projects with: {command}"
)
_SHELL = """#!/bin/sh
# {signature} Starts the plugin from the project's environment, or else from PATH.
project=$(dirname "$0")/..
for environment in {environments}; do
    [ -x "$environment/bin/pulumi-steady" ] && exec "$environment/bin/pulumi-steady" plugin "$@"
done
command -v pulumi-steady >/dev/null && exec pulumi-steady plugin "$@"
echo {missing} >&2
exit 1
"""
_BATCH = """@echo off
rem {signature} Starts the plugin from the project's environment, or else from PATH.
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
_WHY = f"{SIGNATURE} From a subfolder, Pulumi before 3.160 finds a plugin only here."
#: Launchers in the project's root folder, for engines before 3.160.
STUBS = {
    PROGRAM: f'#!/bin/sh\n# {_WHY}\nexec "$(dirname "$0")/{FOLDER}/{PROGRAM}" "$@"\n',
    f"{PROGRAM}.cmd": f'@echo off\r\nrem {_WHY}\r\n"%~dp0{FOLDER}\\{PROGRAM}.cmd" %*\r\n',
}
NAMES = (f"{FOLDER}/{PROGRAM}", f"{FOLDER}/{PROGRAM}.cmd", f"{FOLDER}/.gitattributes")


def files(environments: Sequence[str], poetry: bool, install: str) -> dict[str, str]:
    """Returns the text of each launcher file by its path. A relative path starts at the project.

    `install` is the command to suggest if the package is missing.
    """
    in_shell, in_batch = [], []
    for each in environments:
        shell_base, batch_base = ("", "") if PureWindowsPath(each).root else ('"$project"/', "%~dp0..\\")
        in_shell.append(shell_base + shlex.quote(each))
        in_batch.append(_IN_BATCH.format(batch_base + each.replace("/", "\\").replace("%", "%%")))
    if poetry:
        in_shell.append(f'"$(cd "$project" && {_POETRY} 2>/dev/null || echo "$project")"')
        ask = f'cd /d "%~dp0.." ^&^& {_POETRY} 2^>nul'
        in_batch.append(f"for /f \"delims=\" %%e in ('{ask}') do {_IN_BATCH.format('%%e')}")
    missing = _MISSING.format(command=install)
    shell = _SHELL.format(environments=" ".join(in_shell), missing=shlex.quote(missing), signature=SIGNATURE)
    batch = _BATCH.format(environments="\n".join(in_batch), missing=missing, signature=SIGNATURE)
    return dict(zip(NAMES, (shell, batch.replace("\n", "\r\n"), "* -text\n"), strict=True))
