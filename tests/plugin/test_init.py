"""`pulumi-steady init` and `uninstall` on files as users have them. No engine runs here."""

import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from pulumi_gcp_steady.cli.main import main
from pulumi_gcp_steady.cli.switch import origin
from pulumi_gcp_steady.providers.plugin import process

YAML = """# The team's project.
name: shop
runtime:
  name: python   # not node
  options:
    virtualenv: "env"
description: Größe
"""
OURS = {"name": "gcp", "path": "./.pulumi-steady"}
LAUNCHER = ".pulumi-steady/pulumi-resource-gcp"
SYSTEM = {"PATH": "/usr/bin:/bin"}


def script(path, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path


@pytest.fixture
def pulumi(tmp_path, monkeypatch):
    """Sets what `pulumi` does. At first it is a current one whose backend has no stack."""
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))

    def behave(version="v3.259.0", otherwise="echo []"):
        script(tmp_path / "bin" / "pulumi", f'[ "$1" = version ] && echo {version} && exit\n{otherwise}')

    behave()
    return behave


@pytest.fixture
def project(tmp_path, monkeypatch, pulumi):
    (folder := tmp_path / "the project").mkdir()
    monkeypatch.chdir(folder)
    return folder / "Pulumi.yaml"


FILES = {
    "plain": YAML,
    "notepad": "\ufeff" + YAML.replace("\n", "\r\n"),
    "mixed-endings": YAML.replace("\n", "\r\n", 3),
    "licence": f"# Copyright Example Ltd.\n---\n{YAML}",
    "document-end": f"{YAML}...\n# after\n",
    "no-final-newline": YAML.rstrip(),
    "ends-in-a-comment": f"{YAML}# the end",
    "ends-in-a-block": f"{YAML}author: |\n  One\n  Two",
    "ends-in-a-kept-block": f"{YAML}author: |+\n  One\n\n\n",
    "indented": "".join(f"  {line}\n" for line in YAML.splitlines()),
    "odd-spacing": "name:   'shop'   \nruntime: {name: python,options: { }}\n\n\n",
    "gate": f"{YAML}config:\n    steady:gate:\n        value: [data]\n    empty: ~\n",
    "anchors": f"{YAML}config:\n  a: &a {{value: 0x1F}}\n  b: *a\n",
    "no-date": f"{YAML}config:\n  until: 2024-13-45\n",
    "analyzers": f"plugins:  # ours\n    analyzers:\n    - {{name: a, path: a}}\n{YAML}",
    "providers": f"plugins:\n  providers:\n  # Patched.\n  - name: aws\n    path: a\n\n# Next.\n{YAML}",
    "indented-providers": f"{YAML}plugins:\n  providers:\n      - name: aws\n        path: a",
    "flow-providers": f"{YAML}plugins:\n  providers: [ {{name: aws, path: a}} ]\n",
    "empty-providers": f"{YAML}plugins:\n  providers: []\n",
    "empty-flow": f"{YAML}plugins: {{providers: []}}\n",
    "empty-plugins": f"{YAML}plugins: {{}}\n",
    "null-plugins": f"plugins:\n{YAML}",
    "null-providers": f"{YAML}plugins:\n  providers: # none yet\n",
    "json": json.dumps({"name": "shop", "runtime": "python"}, indent=2),
}


@pytest.mark.parametrize("text", FILES.values(), ids=FILES)
def test_both_can_be_run_twice_and_leave_every_other_byte(project, capsys, text):
    project.write_bytes(text.encode())
    assert main(["init"]) == main(["init"]) == 0
    assert capsys.readouterr().out.endswith("already set up. Nothing was changed.\n")

    edited = project.read_bytes().decode()
    start = next(at for at in range(len(edited)) if text[at : at + 1] != edited[at])
    assert edited.endswith(text[start:])
    expected = yaml.load(text, yaml.BaseLoader)
    plugins = expected["plugins"] = expected.get("plugins") or {}
    plugins["providers"] = [OURS, *plugins.get("providers", ())]
    assert yaml.load(edited, yaml.BaseLoader) == expected

    assert main(["uninstall"]) == main(["uninstall"]) == 0
    assert capsys.readouterr().out.endswith("not set up. Nothing was changed.\n")
    assert (project.read_bytes(), list(project.parent.iterdir())) == (text.encode(), [project])


@pytest.mark.parametrize(
    ("section", "left"),
    [
        ("plugins:\n  providers:\n    - name: gcp\n      path: ./.pulumi-steady\n# Kept.\n", "# Kept.\n"),
        (
            "plugins:\n  providers:\n  - {name: a, path: a}\n  - path: .pulumi-steady/\n    name: gcp\n",
            "plugins:\n  providers:\n  - {name: a, path: a}\n",
        ),
        (
            "plugins:  # Added by `pulumi-steady init`.\n  providers:\n"
            "    - {name: gcp, path: .pulumi-steady}\n  analyzers: []\n",
            "plugins:  # Added by `pulumi-steady init`.\n  analyzers: []\n",
        ),
    ],
    ids=["unmarked", "moved", "joined"],
)
def test_an_entry_that_was_edited_since_is_removed_alone(project, section, left):
    project.write_text(section + YAML)
    assert main(["uninstall"]) == 0
    assert project.read_text() == left + YAML


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (f"{YAML}plugins:\n  providers:\n  - {{name: gcp, path: mine}}\n", "already has a project plugin"),
        (f"{YAML}plugins:\n  providers:\n  - {{name: gcp, path: .}}\n", "already has a project plugin"),
        (YAML.encode("utf-16"), "not UTF-8"),
        ("name: [", "not valid YAML in line 1"),
        ("name: a\0", "not valid YAML"),
        ("name: " + "[" * 600, "not valid YAML"),
        ("", "has no name"),
        ("- name", "has no name"),
        (f"{YAML}plugins: []\n", "should be a mapping"),
        (f"{YAML}plugins: {{}}\nplugins: {{}}\n", "has plugins twice"),
        (f"{YAML}a: &shared {{}}\nplugins: *shared\n", "by hand"),
        (YAML + "#" * 2**20, "limit of 1 MiB"),
    ],
    ids=lambda each: each if len(each) < 30 else "",
)
def test_what_cannot_be_edited_is_left_alone(project, capsys, content, cause):
    project.write_bytes(content := content.encode() if isinstance(content, str) else content)
    assert main(["init"]) == 2
    assert cause in capsys.readouterr().err
    assert (project.read_bytes(), list(project.parent.iterdir())) == (content, [project])


def test_a_project_in_json_stays_json(project):
    (file := project.with_suffix(".json")).write_text(FILES["json"])
    assert main(["init"]) == 0
    assert json.loads(file.read_text())["plugins"] == {"providers": [OURS]}
    assert (main(["uninstall"]), file.read_text()) == (0, FILES["json"])


def test_an_old_engine_gets_the_one_path_that_it_finds_from_a_subfolder(project, pulumi):
    project.write_text(YAML)
    main(["init"])
    for version in ("v3.159.0", "v3.259.0"):
        pulumi(version)
        assert main(["init"]) == 0
        assert yaml.safe_load(project.read_text())["plugins"] == {"providers": [OURS | {"path": "."}]}
    shutil.rmtree(project.with_name(".pulumi-steady"))
    assert (main(["init"]), (project.parent / LAUNCHER).exists()) == (0, True)
    assert main(["uninstall"]) == 0
    assert (project.read_text(), list(project.parent.iterdir())) == (YAML, [project])


def test_a_users_own_build_in_the_projects_folder_is_neither_overwritten_nor_removed(project, pulumi):
    project.write_text(YAML)
    pulumi("v3.125.0")
    theirs = script(project.with_name("pulumi-resource-gcp"), "echo mine")
    assert (main(["init"]), main(["uninstall"])) == (2, 0)
    assert "mine" in theirs.read_text()


@pytest.mark.parametrize(
    ("answer", "settings", "said"),
    [("echo 'not logged in' >&2; exit 1", None, "not logged in"), ("echo []", "prod", "Pulumi.prod.yaml")],
    ids=["no-backend", "another-backend"],
)
def test_stacks_that_cannot_be_seen_keep_the_plugin(project, pulumi, capsys, answer, settings, said):
    project.write_text(YAML)
    main(["init"])
    pulumi(otherwise=answer)
    if settings:
        project.with_name(f"Pulumi.{settings}.yaml").write_text("config: {}\n")
    assert main(["uninstall"]) == 2
    assert said in capsys.readouterr().err
    assert ".pulumi-steady" in project.read_text() and (project.parent / LAUNCHER).exists()
    assert main(["uninstall", "--force"]) == 0
    assert project.read_text() == YAML


def test_a_teammate_without_the_package_is_told_the_command(project, monkeypatch):
    monkeypatch.setattr(origin, "install_command", lambda: "pipx install git+https://example.com/it")
    project.write_text(YAML)
    main(["init"])
    done = subprocess.run([project.parent / LAUNCHER, "127.0.0.1:1"], env=SYSTEM, capture_output=True)
    assert (done.returncode, done.stdout, done.stderr.count(b"\n")) == (1, b"", 1)
    assert done.stderr.endswith(b": pipx install git+https://example.com/it\n")


@pytest.mark.parametrize("launcher", [LAUNCHER, "pulumi-resource-gcp"])
def test_the_launcher_finds_the_projects_environment_wherever_it_runs(project, pulumi, launcher):
    project.write_text(YAML)
    pulumi("v3.125.0")
    main(["init"])
    script(project.parent / "env/bin/pulumi-steady", 'echo "$*"')
    said = subprocess.check_output([project.parent / launcher, "address"], env=SYSTEM, cwd="/", text=True)
    assert said == "plugin address\n"
    assert not any(str(project.parent) in each.read_text() for each in project.parent.glob(".*/*"))


def git(url, **more):
    return {"url": url, "vcs_info": {"vcs": "git", "commit_id": "0" * 40, **more}}


@pytest.mark.parametrize(
    ("record", "source"),
    [
        (git("https://example.com/a/b.git", requested_revision="v1"), "git+https://example.com/a/b.git@v1"),
        (git("https://me:hunter2@example.com:8443/b?token=hunter2"), "git+https://example.com:8443/b"),
        (git("https://hunter2@example.com/b"), "git+https://example.com/b"),
        (git("ssh://git@example.com/a/b"), "git+ssh://git@example.com/a/b"),
        (git("ssh://me@example.com/a/b"), "git+ssh://example.com/a/b"),
        (git("file:///home/me/b"), None),
        (git("https://example.com/a&b"), None),
        ({"url": "https://example.com/hunter2/b.whl", "archive_info": {}}, None),
        ({"url": "file:///home/me/b", "dir_info": {}}, None),
        ({}, None),
    ],
)
def test_the_command_holds_nothing_personal(record, source):
    command = origin.command_for(json.dumps(record))
    assert command == f"pipx install {source or 'PATH/TO/A/CLONE/OF/pulumi-gcp-steady'}"


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_a_clone_is_named_by_its_remote(tmp_path):
    (tmp_path / ".git").mkdir()
    (tmp_path / ".git/config").write_text('[remote "origin"]\nurl = git@example.com:team/it.git\n')
    command = origin.command_for(json.dumps({"url": tmp_path.as_uri(), "dir_info": {}}))
    assert command == "pipx install git+ssh://git@example.com/team/it.git"


def test_our_launchers_on_path_are_not_taken_for_the_real_plugin(project, pulumi, tmp_path, monkeypatch):
    project.write_text(YAML)
    pulumi("v3.125.0")
    main(["init"])
    real = script(tmp_path / "real" / "pulumi-resource-gcp", "")
    monkeypatch.setenv("PATH", f".::.pulumi-steady:{project.parent}:{real.parent}")
    assert process.find("9.0.0") == str(real)


def test_the_real_plugin_is_installed_beside_a_newer_one(pulumi, tmp_path, monkeypatch):
    monkeypatch.setenv("PULUMI_HOME", str(tmp_path))
    script(tmp_path / "plugins/resource-gcp-v10.2.0/pulumi-resource-gcp", "")
    wanted = script(tmp_path / "download/pulumi-resource-gcp", "")
    cached = tmp_path / "plugins/resource-gcp-v9.35.0"
    pulumi(otherwise=f'case "$*" in *"9.35.0 --exact"*) /bin/mv {wanted.parent} {cached};; esac')
    monkeypatch.setenv("PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION", "true")
    with pytest.raises(process.Failure, match=r"pulumi plugin install resource gcp 9\.35\.0 --exact$"):
        process.install("9.35.0", "")
    monkeypatch.delenv("PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION")
    assert process.install("9.35.0", "") == str(cached / wanted.name)


@pytest.mark.parametrize("busy", [False, True], ids=["idle", "in-a-call-that-never-ends"])
def test_the_plugin_ends_on_an_interrupt(pulumi, tmp_path, busy):
    import grpc

    os.mkfifo(reached := tmp_path / "reached")
    # With no real plugin anywhere, the first call waits for this `pulumi` to install one.
    pulumi(otherwise=f"echo > {reached}; while kill -0 $PPID; do /bin/sleep 0.1; done")
    words = [Path(sys.executable).with_name("pulumi-steady"), "plugin", "127.0.0.1:1"]
    env = {"PATH": os.environ["PATH"], "PULUMI_HOME": str(tmp_path)}
    with subprocess.Popen(words, env=env, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as plugin:
        address = f"127.0.0.1:{int(plugin.stdout.readline())}"
        with grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0)]) as channel:
            if busy:
                call = channel.unary_unary("/pulumirpc.ResourceProvider/CheckConfig").future(b"")
                reached.read_text()
                assert not call.done()
            plugin.send_signal(signal.SIGINT)
            try:
                assert plugin.wait(60) == (-signal.SIGTERM if busy else 0)
            finally:
                plugin.kill()
        assert plugin.stderr.read() == b""
