"""`pulumi-steady drift`."""

import json

import pytest

from sandbox.emulator import Fault
from tests.stacks.app import App, cluster, cluster_id, dataproc, disk, dns, pool, pool_id, vm, vm_id

AUTOSCALED = {"node_count": None, "initial_node_count": 1, "autoscaling": {"max_node_count": 9}}
SCOPES = {"gce_cluster_config": {"service_account_scopes": ["cloud-platform"]}}


def drift(app, *lines, args=()):
    done = app.check(*lines, command="drift", args=["--format", "json", *args])
    assert app.writes() == []
    report = json.loads(done.stdout)
    assert report["exit_code"] == done.returncode
    return done.returncode, {each["name"]: each for each in report["findings"]}


def rows(finding):
    return [(each["field"], each["code"], each["cloud"]) for each in finding["changes"]]


@pytest.mark.parametrize("seat", ["plain", "components", pytest.param("plugin", marks=pytest.mark.slow)])
def test_what_is_drift_and_what_is_not(box, seat):
    app, plain = App(box), seat != "components"

    def program(team):
        return (
            cluster(plain=plain, addons_config=dns(True), resource_labels={"team": team}),
            pool(plain=plain, **AUTOSCALED),
            dataproc(plain=plain, cluster_config=SCOPES),
            disk(description="ours"),
            disk("gone"),
        )

    if seat == "plugin":
        app.switch("init")
    app.up(*program("a"))
    state = app.state()
    app.cloud.patch(pool_id(), {"_targetSize": 7})
    assert drift(app, *program("pending")) == (0, {})

    app.cloud.patch(cluster_id(), {"addonsConfig": {"dnsCacheConfig": {"enabled": False}}})
    app.cloud.patch(app.record("data")["id"], {"description": "by hand"})
    app.cloud.remove(app.record("gone")["id"])
    code, found = drift(app, args=["--all"])
    assert (code, {name for name, each in found.items() if each["status"] == "drift"}) == (
        1,
        {"prod", "data", "gone"},
    )
    assert rows(found["data"]) == [("description", "'ours'", "'by hand'")]
    assert "deleted outside Pulumi" in found["gone"]["consequence"]
    assert found["etl"]["status"] == "ok"
    assert app.state() == state

    app.refresh()
    code, found = drift(app, *program("a"))
    assert (code, found["prod"]["status"]) == (1, "drift-or-edit" if seat == "plain" else "drift")
    assert rows(found["prod"]) == [("addons_config.dns_cache_config.enabled", "True", "False")]
    assert found["prod"]["grade"] == "disrupts"
    assert all("`up` would set it back" in each["why"] for each in found["prod"]["changes"])
    assert not found.keys() & {"work", "etl"}


def test_a_cloud_that_cannot_be_read_is_a_failure(box):
    app = App(box)
    app.up(vm())
    app.cloud.patch(vm_id(), {"description": "by hand"})
    assert "`'by hand'`" in app.check(command="drift", args=["--format", "markdown"]).stdout
    app.cloud.inject(Fault("GET", "/instances/", "status", None, status=403))
    assert drift(app) == (2, {})
