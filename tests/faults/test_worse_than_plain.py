"""The library causes a harm that plain pulumi-gcp does not, or lets a secret be read."""

import pytest

from tests.faults.programs import cluster, dataproc, inline, opts, pool, secret, vm

PROD = cluster(plain=True)
HIDDEN = {"key": secret("hunter2")}


def test_reverting_the_adoption_writes_nothing(app):
    def program(plain):
        return cluster(plain=plain, name=None), pool(plain=plain, name=None, opts=opts("parent=prod"))

    app.given(*program(plain=True))
    app.given(*program(plain=False))
    assert app.run("up", *program(plain=True)).ok
    assert not app.writes()


def test_a_secret_that_a_rollover_adds_is_not_readable_in_state(guarded):
    guarded.stack.set_config("steady:rollover", True)
    guarded.given(PROD, pool(plain=True, node_config={"machine_type": "e2-small"}))
    edited = pool(plain=True, node_config={"machine_type": "e2-small", "metadata": HIDDEN})
    guarded.approve(guarded.run("preview", PROD, edited))
    guarded.given()
    assert guarded.readable("hunter2") == []


@pytest.mark.parametrize("plain", [False, True], ids=["components", "plugin"])
def test_a_pools_secret_is_not_readable_in_its_clusters_outputs_after_a_refresh(app, plain):
    if plain:
        app.switch("init")
    app.given(cluster(plain=plain), pool(plain=plain, node_config={"metadata": HIDDEN}))
    app.refresh()
    assert app.readable("hunter2") == []


@pytest.mark.parametrize("plain", [False, True], ids=["components", "plugin"])
def test_a_value_that_becomes_secret_is_no_longer_readable_in_state(app, plain):
    if plain:
        app.switch("init")
    app.given(cluster(plain=plain), pool(plain=plain, node_config={"metadata": {"key": "hunter2"}}))
    app.given(cluster(plain=plain), pool(plain=plain, node_config={"metadata": HIDDEN}))
    assert app.readable("hunter2") == []


@pytest.mark.slow
@pytest.mark.parametrize("plain", [False, True], ids=["components", "plugin"])
def test_values_of_every_kind_that_become_secret_are_no_longer_readable_in_state(app, plain):
    def program(text):
        config = {"metadata": {"key": text}, "labels": {"key": text}}
        return (
            inline({"name": "a", "node_config": config}, plain=plain, description=text),
            dataproc(plain=plain, cluster_config={"gce_cluster_config": {"metadata": {"key": text}}}),
            vm(plain=plain, metadata={"key": text}, description=text, labels={"key": text}, tags=[text]),
        )

    if plain:
        app.switch("init")
    app.given(*program("hunter2"))
    app.given(*program(secret("hunter2")))
    assert (app.writes(), app.readable("hunter2")) == ([], [])
    app.refresh()
    app.given()
    assert (app.writes(), app.readable("hunter2")) == ([], [])
