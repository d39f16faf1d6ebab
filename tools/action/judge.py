"""Runs `pulumi-steady check` or `drift`, and ends with its exit code."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

_COMMAND = "pulumi-steady"
_NO_REPORT = "## Failed: nothing was judged.\n\nThe job's log says why.\n"


class Mistake(Exception):
    """An input has a bad value."""


def main() -> int:
    scratch = Path(tempfile.mkdtemp(prefix="steady-", dir=os.environ["RUNNER_TEMP"]))
    try:
        code, report = _judge(scratch)
    except (Mistake, OSError, subprocess.CalledProcessError) as error:
        print(f"::error::{ascii(str(error))[1:-1].replace('%', '%25')}")
        code, report = 2, ""
    if code not in (0, 1, 2) or not report.startswith("## "):
        # A comment from an earlier commit must not go on saying that all is well.
        code, report = 2, _NO_REPORT
    (file := scratch / "report.md").write_text(report, encoding="utf-8")
    sys.stdout.flush()
    sys.stdout.buffer.write(file.read_bytes())
    with open(os.environ["GITHUB_OUTPUT"], "a", encoding="utf-8") as outputs:
        outputs.write(f"exit-code={code}\nreport={file}\n")
    return code


def _judge(scratch: Path) -> tuple[int, str]:
    command, stack = os.environ["STEADY_COMMAND"], os.environ["STEADY_STACK"].strip()
    folder = Path(os.environ["STEADY_WORK_DIR"]).absolute()
    if command not in ("check", "drift"):
        raise Mistake("The input `command` must be check or drift.")
    if not stack:
        raise Mistake("The input `stack` is empty.")
    if not folder.is_dir():
        raise Mistake("The input `work-dir` names no folder. Check out the repository first.")
    # The plugin's launcher looks on PATH too. The rest of that environment must not shadow the project's.
    (scratch / "bin").mkdir()
    (program := scratch / "bin" / _COMMAND).symlink_to(_find(folder) or _install(scratch / "venv"))
    words = [str(program), command, *_lines("STEADY_OPTIONS"), "--format=markdown"]
    words += ["--", *_lines("STEADY_PULUMI_OPTIONS"), f"--stack={stack}"]
    env = os.environ | {"PATH": f"{program.parent}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(words, cwd=folder, env=env, stdout=subprocess.PIPE, encoding="utf-8")
    return done.returncode, done.stdout


def _lines(variable: str) -> list[str]:
    return [line.strip() for line in os.environ[variable].split("\n") if line.strip()]


def _find(folder: Path) -> str | None:
    """The project's own release comes first, since it is the one that `pulumi up` will obey."""
    places = [str(folder / "venv/bin"), str(folder / ".venv/bin"), os.environ["PATH"]]
    found = shutil.which(_COMMAND, path=os.pathsep.join(places))
    return found and os.path.abspath(found)


def _install(environment: Path) -> Path:
    subprocess.run([sys.executable, "-m", "venv", environment], check=True)
    install = ["-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    subprocess.run([environment / "bin/python", *install, os.environ["GITHUB_ACTION_PATH"]], check=True)
    return environment / "bin" / _COMMAND


if __name__ == "__main__":
    sys.exit(main())
