"""The token that `check` prints approves the same thing in `check`, in `up` and in the plugin."""

import json

import pytest

from tests.stacks.app import App, Code, cluster, cluster_id, declare, disk, dns, opts, pool, tokens, vm


@pytest.mark.slow
def test_a_token_from_a_plain_stack_serves_the_plugin(box):
    app = App(box)
    app.up(cluster(plain=True), pool(plain=True), vm(plain=True), disk(type="pd-standard"))
    edited = (cluster(plain=True), pool(plain=True, node_config={"spot": True}), disk(type="pd-ssd"))
    app.stack.set_config("steady:gate", [])
    ungated = app.check(*edited, args=["--format", "json"])
    assert {each["name"]: each["status"] for each in json.loads(ungated.stdout)["findings"]} == {
        "work": "blocked",
        "box": "blocked",
        "data": "ungated",
    }
    app.stack.set_config("steady:gate", None)
    blocked = app.check()
    assert (blocked.returncode, len(tokens(blocked))) == (1, 3)
    app.approve(blocked)
    assert app.check().returncode == 0
    assert app.switch("init").check().returncode == 0
    app.up()
    assert sorted(app.deletions()) == ["box", "data", "work"]
    assert app.check().stdout.count("pulumi config rm --path steady:approve.") == 3


@pytest.mark.slow
def test_fail_on_blocks_disruption_and_drift_and_a_flag_overrides_the_config(box):
    app = App(box)
    app.up(cluster(addons_config=dns(False)))
    assert app.check(cluster(addons_config=dns(True))).returncode == 0
    app.stack.set_config("steady:failOn", ["disrupts"])
    blocked = app.check()
    assert (blocked.returncode, app.check(args=["--fail-on", "drift"]).returncode) == (1, 0)
    app.approve(blocked)
    assert app.check().returncode == 0
    app.cloud.patch(cluster_id(), {"legacyAbac": {"enabled": True}})
    app.refresh()
    assert "enable_legacy_abac" in (drifted := app.check(args=["--fail-on", "drift"])).stdout
    assert drifted.returncode == 1


def test_a_lost_disk_leads_the_report_and_creations_are_named(box):
    app = App(box)
    network = declare("gcp.compute.Network", "aaa", name="aaa", auto_create_subnetworks=False)
    app.up(network, disk())
    app.stack.set_config("steady:gate", [])
    done = app.check(disk("fresh"), args=["--format", "markdown"])
    assert done.returncode == 0
    assert done.stdout.startswith("## Passed: 2 destructive outside the gate.\n\n| Destroys | Creates |")
    assert "Creates `gcp:compute:Disk fresh`." in done.stdout
    assert done.stdout.index('"data"') < done.stdout.index("would be lost") < done.stdout.index('"aaa"')


def test_a_resource_that_could_not_be_diffed_does_not_pass(box):
    def program(*others, **settings):
        provider = declare("gcp.Provider", "own", **box.provider_args() | settings)
        return *others, provider, cluster(plain=True, opts=opts("provider=own"))

    app = App(box)
    app.up(*program())
    done = app.check(*program(disk(), request_reason=Code("data.self_link")))
    assert done.returncode == 1, done.stdout
    assert '"prod"' in done.stdout
