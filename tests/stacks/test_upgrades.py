"""Stacks that earlier releases deployed open unchanged. Never edit or regenerate a folder in `releases/`."""

import json
from pathlib import Path

import pytest

from pulumi_gcp_steady.providers.decision.model.memory import FORMAT
from sandbox.pair import real_plugin
from sandbox.standin.state import FORMER_PATCHES

FOLDER = Path(__file__).parent / "releases"
RELEASES = sorted(FOLDER.glob("format-?"))


def restore(app, release, edit=lambda resource: None):
    exported = json.loads((release / "stack.json").read_text())
    for resource in exported["deployment"]["resources"]:
        if real_plugin():
            resource.get("outputs", {}).pop(FORMER_PATCHES, None)
        edit(resource)
    app.stack.import_(exported)
    return (release / "program.txt").read_text()


def test_the_current_format_has_a_stack():
    assert f"format-{FORMAT}" in [release.name for release in RELEASES]


@pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)
def test_an_earlier_releases_stack_previews_as_unchanged_and_keeps_its_memory(app, release):
    program = restore(app, release)
    result = app.preview(program, "declare(edited=True)")
    assert (result.steps, result.warnings, app.cloud.requests) == ([], [], [])

    # pulumi-gcp's stored outputs are from before the routes, so only the ledgers know that these are edits.
    app.stack.set_config("steady:approveAll", True)
    reverted = app.preview(program, "declare(edited=False)")
    ledgers = ["box-ledger", "etl-ledger", "inline-ledger", "prod-ledger", "work-ledger"]
    assert sorted(step.name for step in reverted.steps) == ledgers


def test_a_format_1_stack_moves_to_plain_urns_with_its_users_children_and_can_then_be_reverted(app):
    program = restore(app, FOLDER / "format-1-children")
    upgrade = app.up(program, "declare(edited=True)")
    assert (upgrade.steps, upgrade.warnings, app.cloud.requests) == ([], [], [])
    assert [
        each["urn"] for each in app.state() if each["type"][:4] == "gcp:" and "steady" in each["urn"]
    ] == []
    app.assert_settled()
    assert app.preview(program, "declare(edited=False)").ops() == ["update"]
    plain = "from pulumi_gcp.container import Cluster as GkeCluster, NodePool as GkeNodePool"
    assert app.up(plain, program, "declare(edited=False)").ops("gcp:") == []
    assert app.cloud.requests == []


@pytest.mark.slow
@pytest.mark.parametrize("first", ["ends early", "is targeted", "has the plugin"])
def test_the_first_update_of_a_format_1_stack_may_be_a_partial_one(app, first):
    program = restore(app, FOLDER / "format-1-children")
    if first == "ends early":
        end = """
            def end(it):
                if it.name == "of-a-team" and it.type_.startswith("gcp:"):
                    raise pulumi.RunError("unrelated")
            pulumi.runtime.register_resource_transform(end)
        """
        assert not app.run("up --skip-preview", end, program, "declare(edited=True)").ok
    elif first == "is targeted":
        # The engine cannot follow the aliases of untargeted children, and may stop.
        app.run(f"up --skip-preview --target {app.record('prod')['urn']}", program, "declare(edited=True)")
    else:
        app.switch("init")
    assert app.cloud.requests == []
    assert (app.up(program, "declare(edited=True)").steps, app.cloud.requests) == ([], [])
    assert app.preview(program, "declare(edited=False)").ops() == ["update"]


def test_a_ledger_from_a_newer_release_gets_a_clear_error(app):
    def from_the_future(resource):
        if resource["urn"].endswith("::etl-ledger"):
            resource["outputs"]["__format"] = FORMAT + 1

    program = restore(app, RELEASES[-1], from_the_future)
    text = app.refused(program, "declare(edited=True)").text
    assert f'DataprocCluster "etl" was not touched: its ledger has format {FORMAT + 1}' in text
    assert "Upgrade pulumi-gcp-steady" in text
