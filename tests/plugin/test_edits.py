"""Plain pulumi-gcp programs under the plugin."""

import json
import os
import signal
import threading

import psutil
import pytest

from sandbox.emulator import Fault
from tests.stacks.app import (
    Code,
    cluster,
    cluster_id,
    dataproc,
    dns,
    gpu,
    killed_up,
    opts,
    pool,
    pool_id,
    vm,
    vm_id,
)

PROD = cluster(plain=True)


def test_a_routed_edit_is_an_update_of_the_real_resource(app):
    app.up(PROD, pool(plain=True, node_config=gpu()), dataproc(plain=True))
    app.refresh()
    app.assert_settled()
    edited = (PROD, pool(plain=True, node_config=gpu("LATEST")), dataproc(plain=True))
    preview = app.preview(*edited, args=["--diff"])
    assert [(step.op, step.name) for step in preview.steps] == [("update", "work")]
    assert '"DEFAULT" => "LATEST"' in preview.text
    app.up()
    assert (app.driver(), app.deletions()) == ("LATEST", [])
    assert "LATEST" in json.dumps(app.record("work")["outputs"]["nodeConfig"])
    app.assert_settled()
    app.up(PROD, pool(plain=True, node_config=gpu()), dataproc(plain=True))
    assert app.driver() == "DEFAULT"


def test_a_replacement_needs_its_token_and_spends_it(app):
    app.up(PROD, pool(plain=True))
    spot = (PROD, pool(plain=True, node_config={"spot": True}))
    preview = app.failing_preview(*spot)
    assert "node_config.spot: False -> True" in preview.text
    assert "allow_replace" not in preview.text
    app.approve(app.refused())
    app.up()
    assert app.writes() == ["DELETE work", "POST nodePools"]
    app.assert_settled()
    app.refused(PROD, pool(plain=True, node_config={"spot": False}))


@pytest.mark.slow
def test_plans_targets_and_refreshes_work(app):
    app.up(PROD, pool(plain=True, node_config=gpu()))
    edited = (cluster(plain=True, addons_config=dns(True)), pool(plain=True, node_config=gpu("LATEST")))
    app.up(*edited, args=["--target", app.record("prod")["urn"]])
    assert (app.dns_cache(), app.driver()) == (True, "DEFAULT")
    app.stack.env["PULUMI_EXPERIMENTAL"] = "true"
    app.preview(args=["--save-plan", "plan.json"])
    app.up(args=["--plan", "plan.json"])
    assert app.driver() == "LATEST"
    app.cloud.patch(cluster_id(), {"addonsConfig": {"dnsCacheConfig": {"enabled": False}}})
    app.up(args=["--refresh"])
    assert (app.dns_cache(), app.deletions()) == (True, [])


@pytest.mark.slow
def test_import(app):
    app.up(vm(plain=True))
    app.stack.require("state", "delete", "--yes", app.record("box")["urn"])
    # Older engines find a difference in these labels, with plain pulumi-gcp too.
    imported = app.up(vm(plain=True, opts=opts(f"import_={vm_id()!r}, ignore_changes=['pulumiLabels']")))
    assert (app.writes(), imported.warnings) == ([], [])
    app.up(vm(plain=True))
    assert app.writes() == []


def test_a_secret_stays_one(app):
    def program(text):
        return PROD, pool(plain=True, node_config={"metadata": {"key": Code(f"Output.secret({text!r})")}})

    app.up(*program("hunter2-old"))
    refusal = app.refused(*program("hunter2-new"))
    assert "[secret]" in refusal.text
    assert "hunter2" not in refusal.text + json.dumps(refusal.events)
    app.approve(refusal)
    app.up()
    assert app.cloud.get(pool_id())["config"]["metadata"]["key"] == "hunter2-new"
    assert "hunter2" not in json.dumps(app.record("work"))


@pytest.mark.slow
def test_a_failed_route_keeps_state_and_is_tried_again(app):
    app.up(PROD, pool(plain=True, node_config=gpu()))
    app.cloud.inject(Fault("PUT", "nodePools", "operation_error", message="No GPUs left"))
    assert "No GPUs left" in app.failing_up(PROD, pool(plain=True, node_config=gpu("LATEST"))).text
    app.up()
    assert (app.driver(), app.deletions()) == ("LATEST", [])
    app.assert_settled()


@pytest.mark.parametrize("when", [pytest.param("before", marks=pytest.mark.slow), "after"])
def test_one_more_up_after_a_kill(app, when):
    app.up(PROD, pool(plain=True, node_config=gpu()))
    killed_up(app, PROD, pool(plain=True, node_config=gpu("LATEST")), at=("PUT", "nodePools"), when=when)
    app.up()
    assert (app.driver(), app.deletions()) == ("LATEST", [])
    app.assert_settled()


@pytest.mark.slow
def test_a_vm_is_started_after_a_kill_in_pulumi_gcps_own_update(app):
    def program(size):
        return vm(plain=True, machine_type=size, allow_stopping_for_update=True)

    app.up(program("e2-small"))
    killed_up(app, program("e2-medium"), at=("POST", "setMachineType"), when="before")
    assert app.cloud.get(vm_id())["status"] == "TERMINATED"
    app.up()
    assert app.cloud.get(vm_id())["status"] == "RUNNING"
    app.assert_settled()


@pytest.mark.slow
def test_ctrl_c_ends_a_route_and_every_process(app):
    app.up(PROD, pool(plain=True, node_config=gpu()))
    reached = threading.Event()
    app.cloud.inject(Fault("PUT", "nodePools", "slow", seconds=600))
    app.cloud.inject(Fault("PUT", "nodePools", "after", callback=lambda request: reached.set()))
    app.write(PROD, pool(plain=True, node_config=gpu("LATEST")))
    run = app.stack.start("up")
    assert reached.wait(120)
    engine, *started = run.processes()
    os.kill(engine.pid, signal.SIGINT)
    assert not run.wait().ok
    assert [each for each in psutil.wait_procs(started, timeout=10)[1] if each.status() != "zombie"] == []


@pytest.mark.slow
def test_a_missing_or_broken_real_plugin_is_named(app):
    app.up(PROD)
    (script,) = (app.box.directory / "home" / "plugins").glob("resource-gcp-*/pulumi-resource-gcp")
    script.write_text("#!/bin/sh\necho 'its own last words' >&2\nexit 3\n")
    assert "its own last words" in app.box.start(("preview",), app.stack.dir, {}).wait().text
    script.unlink()
    assert "pulumi plugin install resource gcp" in app.box.start(("preview",), app.stack.dir, {}).wait().text
