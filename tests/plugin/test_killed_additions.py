"""An update is killed when it has added an inline pool or a label, and has stored nothing."""

import shutil

import pytest

from tests.stacks.app import App, cluster, dataproc, dataproc_id, killed_up, opts, pool, pool_id

pytestmark = pytest.mark.slow


def inline(names, plain=True):
    return cluster(plain=plain, initial_node_count=None, node_pools=[{"name": name} for name in names])


def kill_after_adding(app, plain=True):
    app.up(inline("a", plain))
    killed_up(app, inline("ab", plain), at=("POST", "/nodePools$"), when="after")


def pools(app):
    return "".join(each.rpartition("/")[2] for each in app.cloud.ids("*/nodePools/*"))


def change_machine(app):
    shutil.rmtree(app.box.directory / "home" / "steady", ignore_errors=True)


@pytest.mark.parametrize("refresh", [True, False], ids=["refreshed", "unrefreshed"])
@pytest.mark.parametrize("then", ["a", "ab"], ids=["revert", "carry-on"])
def test_the_pool_is_not_forgotten(app, refresh, then):
    kill_after_adding(app)
    if refresh:
        app.refresh()
    if then == "a":
        assert app.check(inline(then)).returncode == 1
        app.approve(app.refused())
    app.up(inline(then))
    assert pools(app) == then
    app.assert_settled()


def test_the_pool_can_become_a_resource_of_its_own(app):
    kill_after_adding(app)
    app.refresh()
    own = pool("b", plain=True, node_count=None, opts=opts(f"import_={pool_id('b')!r}"))
    # The plugin is asked about the cluster before it hears of the import.
    assert "[removes-pool]" in app.refused(inline("a"), own).text
    app.up(inline("ab"), own)
    app.up(inline("a"), own)
    assert (app.deletions(), pools(app)) == ([], "ab")
    app.assert_settled()


def test_on_another_machine_the_pool_stays_and_drift_names_it(app):
    kill_after_adding(app)
    change_machine(app)
    app.up(inline("a"))
    assert pools(app) == "ab"
    found = app.check(command="drift")
    assert found.returncode == 1 and "The pool 'b' was added outside" in found.stdout
    app.refresh()
    assert "The pool 'b' is not in this stack's code" in app.check(command="drift").stdout


def test_components_remember_the_pool_on_any_machine(box):
    app = App(box)
    kill_after_adding(app, plain=False)
    change_machine(app)
    app.refresh()
    app.approve(app.refused(inline("a", plain=False)))
    app.up()
    assert pools(app) == "a"


@pytest.mark.parametrize("refresh", [True, False], ids=["refreshed", "unrefreshed"])
@pytest.mark.parametrize("seat", ["components", "plugin", "both"])
def test_a_label_is_removed_when_it_leaves_the_code(box, seat, refresh):
    def labelled(**labels):
        return dataproc(plain=seat == "plugin", labels={"env": "prod"} | labels)

    def live():
        return app.cloud.get(dataproc_id())["labels"]

    app = App(box, announced=True) if seat == "components" else App(box, announced=True).switch("init")
    app.given(labelled())
    killed_up(app, labelled(team="etl"), at=("PATCH", "/clusters/etl$"), when="after")
    assert "team" in live()
    if refresh:
        app.refresh()
    app.up(labelled())
    assert "team" not in live()
    app.assert_settled()
    app.up(labelled(env="test"))
    assert "team" not in live() and live()["env"] == "test"
