"""`pulumi-steady init` and `uninstall` on files as users have them."""

import subprocess

import pytest

from pulumi_gcp_steady.cli.main import main

YAML = """# The team's project.
name: shop
runtime:
  name: python   # not node
  options:
    virtualenv: "env"
description: Größe
"""


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path / "Pulumi.yaml"


@pytest.mark.parametrize(
    "content",
    [YAML.encode(), YAML.replace("\n", "\r\n").encode("utf-8-sig"), f"---\n{YAML}".encode()],
    ids=["plain", "notepad", "document-start"],
)
def test_both_can_be_run_twice_and_leave_the_file_as_it_was(project, capsys, content):
    project.write_bytes(content)
    assert main(["init"]) == main(["init"]) == 0
    assert capsys.readouterr().out.endswith("already set up. Nothing was changed.\n")
    assert project.read_bytes().startswith(content)
    assert b"steady:gate" in project.read_bytes()
    assert not any(str(project.parent) in each.read_text() for each in project.parent.glob(".*/*"))
    assert main(["uninstall"]) == main(["uninstall"]) == 0
    assert capsys.readouterr().out.endswith("not set up. Nothing was changed.\n")
    assert (project.read_bytes(), list(project.parent.iterdir())) == (content, [project])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (
            f"{YAML}plugins:\n  providers:\n  - {{name: gcp, path: mine}}\n".encode(),
            "already has a project plugin",
        ),
        (YAML.encode("utf-16"), "not UTF-8"),
        (b"name: [", "not valid YAML"),
        (b"", "has no name"),
        (f"{YAML}plugins: []\n".encode(), "should be a mapping"),
    ],
)
def test_what_cannot_be_edited_is_left_alone(project, capsys, content, cause):
    project.write_bytes(content)
    assert main(["init"]) == 2
    assert cause in capsys.readouterr().err
    assert (project.read_bytes(), list(project.parent.iterdir())) == (content, [project])


def test_a_teammate_without_the_package_is_told_and_stopped(project):
    project.write_text(YAML)
    main(["init"])
    launcher = project.parent / ".pulumi-steady" / "pulumi-resource-gcp"
    done = subprocess.run(
        [launcher, "127.0.0.1:1"], env={"PATH": "/usr/bin:/bin"}, capture_output=True, text=True
    )
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
    assert "pipx" in done.stderr
