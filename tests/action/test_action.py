"""The steps of action.yml, against a mock of GitHub."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from sandbox import toolchain
from tests.action import runner
from tests.action.runner import ACTION, BOT, JOB_TOKEN
from tests.stacks.app import App, examples, vm

PASSED, BLOCKED = "## Passed: nothing is destroyed.\n", "## Blocked: 1 refused → Größe.\n"
FAKE = """#!/bin/sh
printf '%s\\n' "$PWD" "$@" > "$NOTES/arguments"; env > "$NOTES/environment"
printf %s "$REPORT"; exit "$CODE"
"""


@pytest.fixture
def issue():
    with runner.github() as issue:
        yield issue


@pytest.fixture
def action(issue, tmp_path):
    """Runs the action with a `pulumi-steady` that answers as it is told."""
    for name in ("bin", "workspace/infra"):
        (tmp_path / name).mkdir(parents=True)
    (tmp_path / "bin/python3").symlink_to(sys.executable)
    (tmp_path / "bin/pulumi-steady").write_text(FAKE)
    (tmp_path / "bin/pulumi-steady").chmod(0o755)

    def run(report=PASSED, code=0, **inputs):
        env = {"PATH": f"{tmp_path}/bin:/usr/bin:/bin", "NOTES": str(tmp_path)}
        inputs = {"stack": "prod"} | {name.replace("_", "-"): value for name, value in inputs.items()}
        return runner.run(issue, tmp_path / "workspace", env | {"REPORT": report, "CODE": str(code)}, inputs)

    return run


def test_each_stack_project_and_command_keeps_one_comment(action, issue):
    blocked = action(BLOCKED, 1)
    assert (blocked.code, blocked.outputs["exit-code"]) == (1, "1")
    assert Path(blocked.outputs["report"]).read_text() == BLOCKED
    for other in (
        {"stack": "prod-eu"},
        {"work_dir": "infra"},
        {"command": "drift"},
        {"work_dir": "./infra/"},
    ):
        assert action(**other).code == 0
    assert [body.partition("\n\n")[2] for body in issue.bodies()] == [BLOCKED, PASSED, PASSED, PASSED]
    assert "`pulumi-steady check` of stack `prod` in `infra`\n" in issue.bodies()[2]
    action()
    assert [body.partition("\n\n")[2] for body in issue.bodies()] == [PASSED] * 4


@pytest.mark.parametrize(
    "identity",
    [{}, {"token": "a-persons-token"}, {"token": "an-apps-token", "bot": "infra[bot]"}],
    ids=["job", "person", "app"],
)
def test_only_our_own_comment_is_edited_on_whatever_page(action, issue, identity):
    action(**identity)
    ours = issue.comments.pop()
    for login in ("mallory", "another[bot]", None):
        issue.add(login, ours["body"])
    issue.add(ours["user"]["login"], f"Another workflow quotes it:\n{ours['body']}")
    while len(issue.comments) < 200:
        issue.add(BOT, "Pulumi's own preview")
    others = issue.bodies()
    action(**identity)
    action(BLOCKED, 1, **identity)
    assert issue.bodies() == [*others, ours["body"].replace(PASSED, BLOCKED)]


def test_inputs_are_data(action, issue, tmp_path):
    assert not any("${{" in step["run"] for step in ACTION["runs"]["steps"])
    odd = "a b'\"; touch x; $(touch x) `touch x` --> @team *"
    (folder := tmp_path / "workspace" / odd).mkdir()
    done = action(stack=odd, work_dir=odd, options=f"--gate={odd}\r\n\n", pulumi_options="--refresh\n")
    assert done.code == 0
    assert (tmp_path / "arguments").read_text().splitlines() == [
        *(str(folder), "check", f"--gate={odd}", "--format=markdown"),
        *("--", "--refresh", f"--stack={odd}"),
    ]
    assert list(tmp_path.rglob("x")) == []
    assert JOB_TOKEN not in (tmp_path / "environment").read_text() + done.log
    (body,) = issue.bodies()
    assert (body.count("-->"), body.count("`"), "@" in body) == (1, 6, False)


def test_the_longest_report_fits(action, issue):
    action(PASSED.ljust(65_000, "x"), stack="s" * 999, work_dir="infra")
    assert len(issue.comments) == 1


@pytest.mark.parametrize(
    "failure",
    [{"report": "", "code": 1}, {"report": "usage: ...", "code": 0}, {"code": 137}],
    ids=["crash", "no-verdict", "killed"],
)
def test_a_run_without_a_verdict_fails_and_takes_back_an_earlier_pass(action, issue, failure):
    action()
    assert action(**failure).code == 2
    (body,) = issue.bodies()
    assert "## Failed" in body


@pytest.mark.parametrize(("name", "value"), [("command", "uninstall"), ("stack", " "), ("work-dir", "gone")])
def test_a_bad_input_is_named_and_nothing_runs(action, tmp_path, name, value):
    done = action(**{name: value})
    assert done.code == 2
    assert f"::error::The input `{name}`" in done.log
    assert not (tmp_path / "arguments").exists()


@pytest.mark.parametrize(
    ("inputs", "warning"),
    [
        ({"token": "read-only"}, "pull-requests: write"),
        ({"token": "hunter2\nx"}, "not posted"),
        ({"issue": "7/../8"}, "not a number"),
        ({"issue": ""}, None),
        ({"comment": "false"}, None),
    ],
)
def test_the_verdict_stands_without_a_comment(action, issue, inputs, warning):
    for code in (0, 1):
        done = action(code=code, **inputs)
        assert (done.code, issue.comments, "hunter2" in done.log) == (code, [], False)
        assert warning in done.log if warning else "::warning" not in done.log


def test_actionlint_passes_the_steps_and_the_example(tmp_path):
    """It reads only an action's inputs and outputs, so the steps are shown to it as a workflow."""
    if (linter := toolchain.actionlint()) is None:
        pytest.skip("actionlint cannot be installed here")
    for name in (".git", ".github/workflows"):
        (tmp_path / name).mkdir(parents=True)
    shutil.copy(toolchain.ROOT / "action.yml", tmp_path)
    (example,) = examples("docs/action.md", "yaml")
    (tmp_path / ".github/workflows/example.yml").write_text(re.sub(r"OWNER/\S+", "./", example))
    job = {
        "runs-on": "ubuntu-latest",
        "steps": ACTION["runs"]["steps"],
        "outputs": {name: each["value"] for name, each in ACTION["outputs"].items()},
    }
    call = {"inputs": {name: {"type": "string"} for name in ACTION["inputs"]}}
    steps = yaml.safe_dump({"on": {"workflow_call": call}, "jobs": {"steps": job}})
    (tmp_path / ".github/workflows/steps.yml").write_text(steps)
    done = subprocess.run([linter], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.slow
def test_check_and_drift_on_the_engine(box, issue):
    app = App(box)
    app.up(vm(plain=True))
    app.write("")
    for command, code in (("check", 1), ("drift", 0)):
        done = runner.run(issue, app.stack.dir, box.env, {"stack": "dev", "command": command})
        assert done.code == code, done.log
    blocked, drift = issue.bodies()
    assert "## Blocked" in blocked and "steady:approve" in blocked and "## No drift" in drift


@pytest.mark.slow
def test_it_installs_itself_where_the_project_has_no_release(issue, tmp_path):
    (folder := tmp_path / "action").mkdir()
    shutil.copytree(toolchain.ROOT / "tools/action", folder / "tools/action")
    # A stand-in for the package that pip can build with no index.
    (folder / "pyproject.toml").write_text(
        '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'
    )
    (folder / "backend.py").write_text(BACKEND)
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/python3").symlink_to(sys.executable)
    env = {"PATH": f"{tmp_path}/bin:/usr/bin:/bin", "PIP_NO_INDEX": "1", "PIP_NO_CACHE_DIR": "1"}
    done = runner.run(issue, tmp_path / "bin", env, {"stack": "prod"}, folder)
    assert done.code == 0, done.log
    assert issue.bodies()[0].endswith("## On PATH: True\n")


BACKEND = """
import zipfile

def build_wheel(directory, *_, **__):
    code = "import shutil\\ndef main(): print('## On PATH:', bool(shutil.which('pulumi-steady')))"
    with zipfile.ZipFile(f"{directory}/it-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("it.py", code)
        wheel.writestr("it-1.dist-info/METADATA", "Metadata-Version: 2.1\\nName: it\\nVersion: 1\\n")
        wheel.writestr("it-1.dist-info/WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\n")
        wheel.writestr("it-1.dist-info/entry_points.txt", "[console_scripts]\\npulumi-steady = it:main\\n")
        wheel.writestr("it-1.dist-info/RECORD", "")
    return "it-1-py3-none-any.whl"
"""
