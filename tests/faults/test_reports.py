"""A report misleads the person who has to decide."""

import pytest

from tests.faults.programs import cluster, gpu, opts, pool, pool_id, secret, vm

PROD = cluster(plain=True)
HIDDEN = {"key": secret("hunter2")}


def test_check_blocks_a_disruptive_edit_of_a_block_whose_output_is_secret(app):
    def program(size):
        hidden = opts("additional_secret_outputs=['nodeConfig']")
        return PROD, pool(plain=True, node_config={"machine_type": size}, opts=hidden)

    app.given(*program("e2-small"))
    assert app.check(*program("e2-medium"), args=["--fail-on", "disrupts"]).returncode == 1


@pytest.mark.slow
def test_no_drift_after_a_routed_edit_beside_a_secret(app):
    for driver in ("DEFAULT", "LATEST"):
        app.given(cluster(), pool(node_config=gpu(driver, metadata=HIDDEN)))
    assert app.drift().returncode == 0


def test_drift_finds_a_change_beside_a_secret(app):
    app.given(
        cluster(), pool(node_config={"machine_type": "e2-small", "metadata": {"key": secret("hunter2")}})
    )
    app.cloud.patch(pool_id(), {"config": {"machineType": "e2-standard-32"}})
    assert app.drift().returncode == 1


@pytest.mark.slow
def test_a_refusal_shows_where_two_long_texts_differ(app):
    script = "".join(f"echo step {each}\n" for each in range(31))
    app.given(vm(metadata_startup_script=script + "start blue"))
    said = app.run("preview", vm(metadata_startup_script=script + "start green")).text
    assert "blue" in said and "green" in said


def test_check_says_that_everything_is_approved(app):
    app.given(cluster())
    app.stack.set_config("steady:approveAll", True)
    assert "approveAll" in app.check().stdout


def test_check_lists_every_refusal_under_the_plugin(app):
    def program(spot):
        pools = (pool(name, plain=True, node_config={"spot": spot}) for name in ("first", "second"))
        return cluster(plain=True), *pools

    app.switch("init")
    app.given(*program(False))
    report = app.check(*program(True)).stdout
    assert '"first"' in report and '"second"' in report
