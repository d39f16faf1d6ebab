"""`pulumi-steady approve`."""

import json
import os
import pty
import subprocess
import sys
from pathlib import Path

import pytest

from tests.faults.programs import SPOT, cluster, disk, pool, vm

slow = pytest.mark.slow


def approve(app, *args):
    return app.stack.steady("approve", *args)


def in_a_terminal(app, answers):
    ours, theirs = pty.openpty()
    os.write(ours, answers.encode())
    try:
        words, env = [Path(sys.executable).with_name("pulumi-steady"), "approve"], app.box.env | app.stack.env
        return subprocess.run(words, cwd=app.stack.dir, env=env, stdin=theirs, capture_output=True, text=True)
    finally:
        os.close(ours)
        os.close(theirs)


def given_tokens(app, *where):
    config = json.loads(app.stack.require("config", "--json", *where))
    return config.get("steady:approve", {}).get("objectValue", {})


def stems(app, *where):
    return sorted(key.rpartition("-")[0] for key in given_tokens(app, *where))


def test_it_approves_only_what_is_named_and_then_removes_what_is_spent(app):
    app.given(vm(hostname="a.example.com"), disk())
    app.write(vm(hostname="b.example.com"))
    done = approve(app)
    assert (done.returncode, stems(app)) == (1, []) and done.stdout.count("Not approved") == 2
    assert (approve(app, "box").returncode, stems(app)) == (1, ["box"])
    assert (approve(app, app.urn("data")).returncode, stems(app)) == (0, ["box", "data"])
    app.given()
    assert sorted(app.deletions()) == ["box", "data"]
    assert approve(app).returncode == 0
    assert "steady:approve" not in app.stack.config_file.read_text()


@slow
def test_in_a_terminal_it_asks_about_each(guarded):
    guarded.given(disk("a"), disk("b"), disk("c"))
    guarded.write("")
    done = in_a_terminal(guarded, "y\n\nyes\n")
    assert (done.returncode, stems(guarded)) == (1, ["a", "c"])
    assert done.stdout.count("in the stack dev? [y/N]") == 3
    assert in_a_terminal(guarded, "y\n").returncode == 0
    assert guarded.run("up").ok


@slow
def test_it_writes_to_the_stack_and_the_file_that_it_checked(app):
    app.box.stack_in(app.stack.dir, "prod").config_file.rename(app.stack.dir / "live.yaml")
    where = ["--stack", "prod", "--config-file", "live.yaml"]
    app.write(disk())
    assert app.stack.up(*where).ok
    app.stack.require("stack", "select", "dev")
    app.write("")
    assert approve(app, "data", "--", *where).returncode == 0
    assert (stems(app, *where), stems(app)) == (["data"], [])


@slow
def test_it_writes_nothing_for_a_wrong_name_or_a_failed_preview(app):
    app.given(
        cluster(plain=True), pool(plain=True), disk("twin", name="other"), vm("twin", plain=True), disk()
    )
    app.stack.set_config("steady:approve", {"old-1234": "delete-0123456789ab"})
    before = app.stack.config_file.read_bytes()
    app.write(disk())
    for names, said in (
        (["prod", "data"], "nothing called 'data' needs approval"),
        (["twin"], "several resources are called 'twin'"),
        (["work"], "goes with its cluster"),
    ):
        done = approve(app, *names)
        assert done.returncode == 2 and said in done.stderr
    app.write("raise RuntimeError('broken')")
    done = approve(app, "prod")
    assert done.returncode == 2 and "broken" in done.stdout
    assert app.stack.config_file.read_bytes() == before


@slow
def test_a_cluster_takes_its_pools_along_and_a_list_of_tokens_keeps_what_is_needed(app, plain):
    app.given(cluster(plain=plain), pool(plain=plain), disk())
    app.write(cluster(plain=plain, description="new"), pool(plain=plain, node_config=SPOT))
    assert approve(app, "data").returncode == 1
    (needed,) = given_tokens(app).values()
    app.stack.set_config("steady:approve", [needed, "delete-0123456789ab"])
    done = approve(app, "prod")
    assert done.returncode == 0, done.stdout + done.stderr
    assert len(given_tokens(app)) == 2 and needed in given_tokens(app).values()
    assert app.run("up").ok


@slow
def test_only_a_whole_preview_removes_a_token_and_it_keeps_the_others(app):
    app.given(disk("a"), disk("b"))
    app.write("")
    approve(app, "a")
    assert approve(app, "b", "--", "--target", app.urn("b")).returncode == 0
    assert stems(app) == ["a", "b"]
    app.write(disk("a"))
    assert (approve(app).returncode, stems(app)) == (0, ["b"])
