"""Running the command, and keeping the real engine's previews for it."""

import contextlib
import io
import json
from dataclasses import dataclass

from pulumi_gcp_steady.cli.main import main

HOME = "urn:pulumi:dev::demo::"


@dataclass
class Checked:
    code: int
    out: str
    err: str

    @property
    def report(self):
        return json.loads(self.out)

    def about(self, name):
        return [finding for finding in self.report["findings"] if finding["name"] == name]

    def only(self, name):
        (finding,) = self.about(name)
        return finding

    def blocking(self):
        return [each for each in self.report["findings"] if each["status"] in ("blocked", "refused")]


def run(*arguments):
    out, err = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        try:
            code = main(["check", *map(str, arguments)])
        except SystemExit as stop:
            code = stop.code
    assert "Traceback" not in err.getvalue(), err.getvalue()
    return Checked(code, out.getvalue(), err.getvalue())


def check(path, *arguments, form="json"):
    return run("--preview-json", path, "--format", form, *arguments)


def approving(findings):
    return [word for finding in findings for word in ("--approve", finding["urn"])]


def rows(finding):
    return [(each["field"], each["old"], each["new"]) for each in finding["changes"]]


def keep(stack, directory, name, *arguments):
    """Saves one preview in both forms, as `name.json` and `name.jsonl`."""
    result = stack.preview("--json", *arguments)
    (directory / f"{name}.json").write_text(result.stdout)
    lines = (json.dumps(event, separators=(",", ":")) + "\n" for event in result.events)
    (directory / f"{name}.jsonl").write_text("".join(lines))
    return result


def step_of(digest, name):
    return next(step for step in reversed(digest["steps"]) if step["urn"].endswith(f"::{name}"))
