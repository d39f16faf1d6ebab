"""Opens a shell in which `pulumi` works on the repository's example stack: `python -m sandbox.shell`."""

from __future__ import annotations

import itertools
import os
import signal
import subprocess
import sys
import tempfile

from sandbox import pair, toolchain
from sandbox.harness import Sandbox, SandboxError

_WELCOME = """\
Stack {name} is selected, and Google Cloud is emulated at {url}.
Try `pulumi preview` and `pulumi up`, edit __main__.py, and preview again.
`exit` discards the stack and the emulated cloud."""


def _free_stack_name() -> str:
    """Another shell, or a stack of the user's, may own Pulumi.sandbox.yaml."""
    names = itertools.chain(["sandbox"], (f"sandbox{n}" for n in itertools.count(2)))
    return next(name for name in names if not (toolchain.ROOT / f"Pulumi.{name}.yaml").exists())


def main() -> int:
    name = _free_stack_name()
    # Closing the terminal must still remove the config file from the checkout.
    for ending in (signal.SIGHUP, signal.SIGTERM):
        signal.signal(ending, lambda number, _: sys.exit(128 + number))
    with tempfile.TemporaryDirectory(prefix="sandbox-") as directory, Sandbox(directory) as box:
        try:
            box.stack_in(toolchain.ROOT, name)
            print(pair.describe(), _WELCOME.format(name=name, url=box.cloud.url), sep="\n", file=sys.stderr)
            # Ctrl-C is for the shell. Unlike SIG_IGN, a handler is not inherited.
            signal.signal(signal.SIGINT, lambda *_: None)
            # The sandbox's HOME keeps the user's start-up files from exporting real credentials again.
            env = box.env | {"PS1": "(sandbox) $ "}
            for variable in ("SHELL", "EDITOR", "VISUAL", "PAGER", "COLORTERM", "NO_COLOR"):
                if variable in os.environ:
                    env[variable] = os.environ[variable]
            for startup in (".bashrc", ".zshrc"):
                with open(os.path.join(env["HOME"], startup), "w") as file:
                    file.write(f"PS1='{env['PS1']}'\n")
            return subprocess.call([env.get("SHELL", "/bin/sh")], cwd=toolchain.ROOT, env=env)
        finally:
            (toolchain.ROOT / f"Pulumi.{name}.yaml").unlink(missing_ok=True)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (SandboxError, toolchain.ToolchainError) as error:
        sys.exit(str(error))
