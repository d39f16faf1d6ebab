"""Deploys `program.txt` in a new folder of tests/stacks/releases, and exports the stack beside it.

Run it once for each stored format: `python -m tools.freeze_stack tests/stacks/releases/format-N`.
"""

from __future__ import annotations

import json
import sys
import tempfile
from pathlib import Path

from sandbox.harness import Sandbox
from tests.stacks.app import App


def main(folder: Path) -> None:
    target = folder / "stack.json"
    if target.exists():
        sys.exit(f"{target} stands for stacks that users have. Make a new folder instead of replacing it.")
    program = (folder / "program.txt").read_text()
    with tempfile.TemporaryDirectory() as directory, Sandbox(directory) as box:
        app = App(box)
        app.up(program, "declare(edited=False)")
        app.up(program, "declare(edited=True)")
        exported = app.stack.export(show_secrets=True)
    for resource in exported["deployment"]["resources"]:
        resource.pop("sourcePosition", None)
    target.write_text(json.dumps(exported, indent=1) + "\n")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
