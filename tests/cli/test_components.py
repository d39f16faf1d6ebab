"""Verdicts on a stack of our components, from saved previews and from ones that the command runs."""

import json
import os
from types import SimpleNamespace
from unittest import mock

import pytest

from sandbox.harness import Sandbox
from tests.cli.previews import HOME, approving, check, keep, rows, run

PROGRAM = """
import pulumi, pulumi_gcp as gcp
from pulumi_gcp_steady.components import GkeCluster, GkeNodePool

def pick(edit, before, after):
    return after if edit in EDITS else before

place = {"location": "us-central1-a"}

def cluster(name, **arguments):
    arguments.setdefault("initial_node_count", None if "node_pools" in arguments else 1)
    return GkeCluster(name, name=name, deletion_protection=False, **place, **arguments)

later = gcp.compute.Network("new").gateway_ipv4 if "unknown" in EDITS else "known"
approved = cluster("approved", description=pick("approved", "a", "b"), allow_replace=["description"])
GkeNodePool("follower", name="follower", cluster=approved.name, **place)
cluster("unknown", description=later)
cluster("unknown-approved", description=later, allow_replace=["description"])
cluster("inline", node_pools=[{"name": name} for name in pick("pool", "ab", "a")])
strict = cluster(
    "strict",
    description=pulumi.Output.secret(pick("refused", "hunter2-before", "hunter2-after")),
    network=pick("mild", "default", "global/networks/default"),
    resource_labels={"team": pick("mild", "a", "b")},
    addons_config={"dns_cache_config": {"enabled": pick("mild", False, True)}},
)
GkeNodePool("waiting", name="waiting", cluster=strict.name, node_count=pick("refused", 1, 2), **place)
if "removed" not in EDITS:
    cluster("removed")
if "mistake" in EDITS:
    cluster("mistake", machine_tpye="e2-medium")
"""


def component(name):
    return f"{HOME}gcp-steady:index:GkeCluster::{name}"


def wrapped(name):
    return f"{HOME}gcp:container/cluster:Cluster::{name}"


@pytest.fixture(scope="module")
def steady(tmp_path_factory):
    directory = tmp_path_factory.mktemp("steady")
    with Sandbox(directory / "sandbox", warm=True) as box:
        stack = box.stack(f"EDITS = ()\n{PROGRAM}")
        assert (result := stack.up()).ok, result

        def edit(*edits):
            stack.write(f"EDITS = {edits!r}\n{PROGRAM}")

        def live(*arguments):
            with mock.patch.dict(os.environ, box.env, clear=True):
                return run("--format", "json", "--", "--cwd", stack.dir, *arguments)

        edit("approved", "unknown", "mild", "removed")
        stack.env["PULUMI_STEADY_CHECK"] = "1"
        keep(stack, directory, "edited", "--replace", wrapped("inline"))
        edit("refused", "pool", "removed")
        keep(stack, directory, "refused")
        stack.env.clear()
        edit("mild")
        keep(stack, directory, "without-data")
        yield SimpleNamespace(saved=directory, stack=stack, edit=edit, live=live)


@pytest.fixture(scope="module")
def edited(steady):
    return check(steady.saved / "edited.json")


def verdicts(result, name):
    return [(each["grade"], each["action"], each["status"]) for each in result.about(name)]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("approved", [("destroys", "replace", "approved")]),
        ("follower", [("destroys", "replace", "approved")]),
        ("unknown", [("may-replace", "replace", "blocked")]),
        ("unknown-approved", [("may-replace", "replace", "approved")]),
        ("removed", [("destroys", "delete", "blocked")]),
        ("inline", [("destroys", "replace", "blocked")]),
        ("strict", [("disrupts", "update", "ok"), ("in-place", "update", "ok")]),
    ],
)
def test_grades(edited, name, expected):
    assert verdicts(edited, name) == expected


def test_each_field_is_reported_once_and_no_ledger_is(edited):
    assert [rows(each) for each in edited.about("strict")] == [
        [("addons_config.dns_cache_config.enabled", "False", "True")],
        [("resource_labels", "{'team': 'a'}", "{'team': 'b'}")],
    ]
    assert "ledger" not in edited.out.lower()


def test_events_give_the_same_findings(steady, edited):
    assert check(steady.saved / "edited.jsonl").report == edited.report


def test_one_preview_shows_every_refusal_and_the_deletions_behind_them(steady):
    result = check(steady.saved / "refused.json")
    assert {each["name"]: (each["action"], each["status"]) for each in result.blocking()} == {
        "strict": ("replace", "refused"),
        "inline": ("delete-pool", "refused"),
        "removed": ("delete", "blocked"),
    }
    assert all("pulumi config set" in " ".join(each["way_out"]) for each in result.blocking())


@pytest.mark.parametrize("file", ["without-data.json", "without-data.jsonl"])
def test_a_preview_that_was_saved_without_our_data_fails_and_says_how_to_save_it(steady, file):
    result = check(steady.saved / file)
    assert result.code == 2
    assert "PULUMI_STEADY_CHECK=1 pulumi preview" in result.report["errors"][0]["message"]


@pytest.mark.parametrize("urn", [component, wrapped])
def test_either_urn_approves(steady, edited, urn):
    approvals = approving({"urn": urn(name)} for name in ("unknown", "removed", "inline"))
    result = check(steady.saved / "edited.json", *approvals)
    assert (edited.code, result.code, result.report["warnings"]) == (1, 0, edited.report["warnings"])


def test_approval_of_an_unknown_field_does_not_cover_another_cause(steady, saved):
    digest = json.loads((steady.saved / "edited.json").read_text())
    step = next(each for each in digest["steps"] if each["urn"] == wrapped("unknown-approved"))
    step |= {"replaceReasons": ["provider"], "detailedDiff": None}
    assert ("destroys", "replace", "blocked") in verdicts(check(saved(digest)), "unknown-approved")


@pytest.mark.parametrize("file", ["refused.json", "refused.jsonl"])
def test_refusal_blocks_and_no_flag_approves_it(steady, file):
    result = check(steady.saved / file, "--approve", component("strict"), "--approve", wrapped("strict"))
    finding = result.only("strict")
    assert (result.code, result.report["errors"], finding["status"]) == (1, [], "refused")
    assert rows(finding) == [("description", "[secret]", "[secret]")]
    assert "pulumi config set --path steady:approve.strict-" in finding["way_out"][0]
    assert "allow_replace=['description']" in finding["way_out"][1]
    assert "hunter2" not in result.out


def test_refusal_does_not_excuse_another_error(steady, saved):
    digest = json.loads((steady.saved / "refused.json").read_text())
    digest["diagnostics"].append({"severity": "error", "message": "error: quota exceeded\n"})
    result = check(saved(digest))
    assert (result.code, result.report["errors"]) == (2, [{"urn": None, "message": "quota exceeded"}])
    assert result.only("strict")["status"] == "refused"


def test_runs_the_preview_shows_progress_and_lists_what_is_held(steady):
    steady.edit("approved", "mild")
    result = steady.live()
    assert result.code == 0, result.out
    assert verdicts(result, "follower") == [("destroys", "replace", "approved")]
    assert "network" in [
        row[0] for each in result.about("strict") if each["grade"] == "held" for row in rows(each)
    ]
    assert "pulumi preview has ended" in result.err


def test_refusal_blocks_when_it_fails_the_run_and_when_it_is_held(steady):
    steady.edit("refused")
    failing = steady.live()
    steady.stack.set_config("steady:holdRefused", "true")
    held = steady.live()
    steady.stack.set_config("steady:holdRefused", None)
    for result in (failing, held):
        assert (result.code, result.only("strict")["status"]) == (1, "refused")
    assert held.about("waiting") == []
    assert "steady:holdRefused is on" in held.report["warnings"][0]["message"]


def test_mistake_in_the_arguments_fails(steady):
    steady.edit("mistake")
    result = steady.live()
    assert result.code == 2
    assert "machine_tpye" in result.report["errors"][0]["message"]


def test_pulumis_own_error_is_passed_on(steady):
    result = steady.live("--stack", "absent")
    assert result.code == 2
    assert "no stack named 'absent'" in result.report["errors"][0]["message"]


def test_missing_pulumi_is_explained(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    result = run()
    assert result.code == 2
    assert "Put it on PATH" in result.out
