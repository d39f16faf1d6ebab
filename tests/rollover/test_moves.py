"""An approved replacement keeps the nodes running."""

import pytest

from sandbox.emulator import Fault
from tests.rollover.scene import CREATE, SIZE, mainly_components
from tests.stacks.app import cluster_id, tokens


@pytest.mark.parametrize(
    ("seat", "shape"),
    [
        pytest.param(seat, shape, marks=() if shape in in_ci else pytest.mark.slow)
        for seat, in_ci in (("components", ("generated", "inline")), ("plugin", ("named",)))
        for shape in ("named", "generated", "inline", "default")
    ],
)
def test_a_pool_rolls_over_at_its_live_size_and_version(scene, shape):
    app = scene(shape)
    refusal = app.refused(*app.program(spot=True))
    assert "20 more nodes in each zone (40 in all)" in refusal.text
    assert "cloud.google.com/gke-nodepool" in refusal.text
    assert "only workloads that have a PodDisruptionBudget" in refusal.text
    app.approve(refusal)
    app.up()
    assert len(app.cloud.drains) == (1 if shape == "generated" else 2)
    assert all(each.respects_budgets and not each.autoscaled for each in app.cloud.drains)
    app.assert_ends(spot=True)
    assert not app.assert_settled().warnings
    if shape in ("named", "inline"):
        assert tokens(app.refused(*app.program())) != tokens(refusal)
        assert not app.up(*app.program(spot=True), args=["--refresh"]).warnings
        assert app.writes() == []


@pytest.mark.slow
def test_the_new_limits_bound_the_size_and_check_shows_the_steps(scene):
    app = scene("named").approve_all()
    report = app.check(*app.program(spot=True, most=5))
    assert report.returncode == 0, report.stdout
    assert "1. create the temporary pool" in report.stdout and "5 more nodes in each zone" in report.stdout
    app.up()
    app.assert_ends(spot=True, size=5)


@pytest.mark.slow
def test_a_renamed_pool_is_created_first(scene):
    app = scene("named").approve_all()
    app.up(*app.program(spot=True, name="other"))
    app.name = "other"
    app.assert_ends(spot=True)


@pytest.mark.slow
@pytest.mark.parametrize("seat", ["components"])
def test_it_is_undone_with_rollover_off_and_no_refresh(scene):
    app = scene("named").approve_all()
    app.up(*app.program(spot=True))
    app.rollover = False
    app.up(*app.program())
    assert app.writes() == ["DELETE work", "POST nodePools"]
    app.assert_ends(spot=False, outage=True)
    app.assert_settled()


@pytest.mark.slow
def test_the_default_pool_is_drained_and_stays_removed(scene):
    app = scene("default").approve_all()
    (code,) = app.program()
    app.up(code[:-1] + ", remove_default_node_pool=True)")
    assert [tuple(each) for each in app.cloud.drains] == [("default-pool", True, False)]
    assert not app.assert_settled().warnings
    app.refresh()
    app.assert_settled()


@mainly_components
def test_what_cannot_roll_over_is_refused_before_any_write(scene):
    app = scene("named").approve_all()
    assert "the cluster is replaced too" in app.refused(*app.program(spot=True, description="new")).text
    pods = {"create_pod_range": True, "pod_range": "pods", "pod_ipv4_cidr_block": "10.200.0.0/16"}
    assert "pod range" in app.refused(*app.program(network_config=pods)).text
    app.cloud.inject(Fault("GET", "instanceGroupManagers", "status", None, status=403))
    assert "live size is not known" in app.refused(*app.program(spot=True)).text


@pytest.mark.parametrize("shape", ["named", pytest.param("inline", marks=pytest.mark.slow)])
@mainly_components
def test_without_it_the_pool_comes_back_at_its_live_size(scene, shape):
    app = scene(shape, rollover=False)
    refusal = app.refused(*app.program(spot=True))
    assert "The old nodes go first" in refusal.text and "rollover" in refusal.text
    app.approve(refusal)
    app.cloud.inject(Fault(*CREATE, "status", None, status=403, message="Insufficient quota"))
    assert not app.run("up --skip-preview").ok
    app.heal()
    app.up()
    assert app.cloud.running_nodes(cluster_id()).total() == 2 * SIZE
    if not app.plain:
        app.assert_ends(spot=True, outage=True)
    app.assert_settled()
