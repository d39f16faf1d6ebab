"""Virtual environments outside the checkout, with the library installed as a user installs it."""

import os
import subprocess
import sys
import sysconfig
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def run(*command, cwd=None):
    """What a command printed. It has to succeed."""
    env = {name: value for name, value in os.environ.items() if not name.startswith(("PYTHON", "GIT_DIR"))}
    done = subprocess.run(list(map(str, command)), cwd=cwd, env=env, capture_output=True, text=True)
    assert done.returncode == 0, f"{command} failed:\n{done.stdout}{done.stderr}"
    return done.stdout


class Venv:
    def __init__(self, directory, python=sys.executable):
        run(python, "-m", "venv", "--without-pip", directory)
        self.dir, self.python = directory, directory / "bin" / "python"
        (self.site,) = directory.glob("lib/python*/site-packages")
        self.package = self.site / "pulumi_gcp_steady"

    def install(self, *arguments):
        pip = (sys.executable, "-m", "pip", "--python", self.python, "--disable-pip-version-check")
        run(*pip, "install", "--quiet", "--no-compile", *arguments, cwd=self.dir)

    def borrow_dependencies(self):
        """Python does not read the .pth files of a borrowed directory, so our editable install stays out."""
        (self.site / "borrowed.pth").write_text(sysconfig.get_path("purelib"))

    def evaluate(self, code):
        return run(self.python, "-c", code, cwd=self.dir).strip()

    def version(self, distribution):
        return self.evaluate(f"from importlib.metadata import version; print(version({distribution!r}))")


def light_venv(directory, requirement):
    """A venv that has the library for itself, and its dependencies from the venv that runs the tests."""
    venv = Venv(directory)
    venv.install("--no-deps", requirement)
    venv.borrow_dependencies()
    return venv
