"""Which engine and which pulumi-gcp plugin the sandbox runs: `python -m sandbox.pair`."""

from __future__ import annotations

import functools
import os
import subprocess
import sys
from pathlib import Path

from sandbox import toolchain
from sandbox.fence import Fence

PLUGIN_VARIABLE = "SANDBOX_GCP_PLUGIN"


def real_plugin() -> Path | None:
    """The real plugin's binary, or None if the stand-in serves."""
    if not (named := os.environ.get(PLUGIN_VARIABLE)):
        return None
    if not (os.path.isfile(named) and os.access(named, os.X_OK)):
        raise toolchain.ToolchainError(
            f"{PLUGIN_VARIABLE} is {named!r}, which is not a program. Set it to the path of "
            "pulumi-resource-gcp, or unset it for the stand-in."
        )
    return Path(named).resolve()


def engine_version() -> tuple[int, ...]:
    return tuple(map(int, _version(toolchain.pulumi(), "version").split(".")[:2]))


def plugin_version() -> str:
    """The real plugin's version; empty for the stand-in, which answers for any."""
    return _version(plugin, "--version") if (plugin := real_plugin()) else ""


def describe() -> str:
    stand_in = f"the stand-in over terraform-provider-google {toolchain.DEFAULT_PROVIDER}"
    plugin = f"pulumi-gcp {plugin_version()}" if real_plugin() else stand_in
    return f"Engine: Pulumi {_version(toolchain.pulumi(), 'version')}. Plugin: {plugin}."


@functools.cache
def _version(program: Path, argument: str) -> str:
    with Fence() as fence:
        env = fence.env | {"PULUMI_SKIP_UPDATE_CHECK": "true"}
        return subprocess.check_output([program, argument], env=env, text=True).strip().removeprefix("v")


if __name__ == "__main__":
    try:
        print(plugin_version() if sys.argv[1:] == ["--plugin-version"] else describe())
    except toolchain.ToolchainError as error:
        sys.exit(str(error))
