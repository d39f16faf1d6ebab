"""What is remembered of the code is lost or wrong, so an edit is lost or unchanged code acts."""

import pytest

from tests.faults.programs import cluster, cluster_id, gpu, pool, pool_id, scaling, vm, vm_id

PROD = cluster(plain=True)
BARE = cluster(plain=True, remove_default_node_pool=True)
SPOT = {"spot": True}
DNS = {"dns_cache_config": {"enabled": True}}


def dns_cache(app):
    return app.cloud.get(cluster_id())["addonsConfig"]["dnsCacheConfig"].get("enabled", False)


def test_unchanged_code_does_not_shrink_a_pool_whose_size_was_once_copied_into_the_code(guarded):
    def program(count):
        return BARE, scaling(plain=True, initial_node_count=None, node_count=count)

    guarded.given(*program(1))
    guarded.cloud.patch(pool_id(), {"_targetSize": 3})
    guarded.refresh()
    guarded.given(*program(3))
    guarded.cloud.patch(pool_id(), {"_targetSize": 20})
    guarded.refresh()
    guarded.run("up")
    assert guarded.nodes() == 20


@pytest.mark.slow
def test_unchanged_code_does_not_shrink_a_pool_after_uninstall_and_refresh(app):
    def program(count):
        return cluster(remove_default_node_pool=True), scaling(initial_node_count=None, node_count=count)

    app.given(*program(1))
    app.switch("init")
    app.given(*program(3))
    app.switch("uninstall")
    app.cloud.patch(pool_id(), {"_targetSize": 20})
    app.refresh()
    app.stack.up()
    assert app.nodes() == 20


@pytest.mark.slow
def test_a_block_that_was_copied_from_the_cloud_into_the_code_can_be_removed(guarded):
    guarded.given(PROD)
    guarded.cloud.patch(cluster_id(), {"addonsConfig": {"dnsCacheConfig": {"enabled": True}}})
    guarded.refresh()
    guarded.given(cluster(plain=True, addons_config=DNS))
    guarded.given(PROD)
    assert not dns_cache(guarded)


@pytest.mark.slow
def test_a_block_that_was_added_under_the_plugin_can_be_removed_after_uninstall_and_refresh(app):
    app.given(cluster())
    app.switch("init")
    app.given(cluster(addons_config=DNS))
    app.switch("uninstall")
    app.refresh()
    app.given(cluster())
    assert not dns_cache(app)


@pytest.mark.slow
def test_an_edit_that_hold_refused_has_held_is_made_once_it_is_approved(app):
    app.given(PROD, pool(plain=True, node_config={"spot": False}))
    app.switch("init")
    app.stack.set_config("steady:holdRefused", True)
    held = app.run("up --skip-preview", PROD, pool(plain=True, node_config=SPOT))
    app.stack.set_config("steady:holdRefused", None)
    app.approve(held)
    app.given()
    assert app.pools()["work"]["config"].get("spot")


def test_a_revert_after_a_run_that_was_killed_after_its_last_write_is_not_lost(guarded):
    guarded.given(PROD, pool(plain=True, node_config=gpu("DEFAULT")))
    guarded.killed_up(PROD, pool(plain=True, node_config=gpu("LATEST")), at=("PUT", "nodePools"))
    result = guarded.run("up --skip-preview", PROD, pool(plain=True, node_config=gpu("DEFAULT")))
    (card,) = guarded.pools()["work"]["config"]["accelerators"]
    assert not result.ok or card["gpuDriverInstallationConfig"]["gpuDriverVersion"] == "DEFAULT"


@pytest.mark.slow
def test_no_drift_once_the_clouds_value_is_written_in_the_code(guarded):
    guarded.given(vm(plain=True))
    bigger = guarded.cloud.get(vm_id())["machineType"].replace("standard-2", "standard-4")
    guarded.cloud.patch(vm_id(), {"machineType": bigger})
    guarded.refresh()
    guarded.given(vm(plain=True, machine_type="n1-standard-4"))
    assert guarded.drift().returncode == 0


@pytest.mark.slow
def test_no_drift_after_a_run_that_died_between_a_creation_and_its_ledger(app):
    app.given(cluster(), pool())
    # The state that such a run leaves.
    state = app.stack.export()
    records = state["deployment"]["resources"]
    records[:] = [each for each in records if not each["urn"].endswith("::work-ledger")]
    app.stack.import_(state)
    assert app.drift().returncode == 0
