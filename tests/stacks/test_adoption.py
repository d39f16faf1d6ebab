"""In and out: adopting, importing, renaming and leaving touch nothing in the cloud."""

import re

import pytest

from sandbox.emulator import Fault
from tests.stacks.app import (
    Code,
    cluster,
    cluster_id,
    dataproc,
    declare,
    disk,
    dns,
    examples,
    gpu,
    opts,
    pool,
    pool_id,
    vm,
    vm_id,
)

SCOPES = {"gce_cluster_config": {"service_account_scopes": ["cloud-platform"], "internal_ip_only": True}}


def assert_untouched(app, result):
    assert app.writes() == [], result.text
    assert [step for step in result.steps if step.type.startswith("gcp:")] == [], result.text


def test_switching_the_class_adopts_with_no_write_and_keeps_guarding(app):
    def program(plain, **edit):
        return (
            "team = Team('team')",
            cluster(plain=plain, name=None, **edit),
            pool(plain=plain, name=None, node_config=gpu()),
            dataproc(plain=plain, cluster_config=SCOPES, opts=opts("parent=team")),
            vm(plain=plain, name=None, network_interfaces=[{"network": "global/networks/default"}]),
            cluster("parent", plain=plain, opts=opts("parent=team, protect=False")),
            pool("child", plain=plain, cluster=Code("parent.name"), opts=opts("parent=parent")),
            pool("stays-plain", plain=True, cluster=Code("parent.name"), opts=opts("parent=parent")),
        )

    app.up(*program(plain=True))
    app.refresh()
    assert "replace" in app.preview().ops("dataproc")

    assert_untouched(app, app.preview(*program(plain=False)))
    result = app.up()
    assert_untouched(app, result)
    assert result.warnings == []
    app.assert_settled()
    app.refused(*program(plain=False, description="new"))


def test_an_edit_made_while_adopting_is_not_hidden(app):
    app.up(cluster(plain=True), pool(plain=True, node_config=gpu()))
    assert "node_config.spot" in app.refused(cluster(), pool(node_config=gpu(spot=True))).errors[0]
    app.up(cluster(addons_config=dns(True), resource_labels={"a": "b"}), pool(node_config=gpu("LATEST")))
    assert (app.dns_cache(), app.driver(), app.deletions()) == (True, "LATEST", [])
    assert app.cloud.get(cluster_id())["resourceLabels"]["a"] == "b"
    app.assert_settled()


@pytest.mark.slow
def test_import(app):
    def program(plain, **ids):
        def importing(name):
            return opts(f"import_={ids[name]!r}") if ids else None

        return (
            cluster(plain=plain, opts=importing("prod")),
            pool(plain=plain, node_config=gpu(), opts=importing("work")),
            vm(plain=plain, metadata={"key": Code("Output.secret('hunter2')")}, opts=importing("box")),
        )

    elsewhere = app.box.stack("", name="elsewhere")
    app.stack, ours = elsewhere, app.stack
    app.up(*program(plain=True))
    app.stack = ours

    ids = {"prod": cluster_id(), "work": pool_id(), "box": vm_id()}
    app.preview(*program(plain=False, **ids))
    # On newer engines, only an update of state stores the code's inputs, with the secret's mark.
    assert sorted(app.up().ops("gcp:")) in (["import"] * 3, ["import"] * 3 + ["update"] * 3)
    assert app.writes() == []
    assert "hunter2" not in str(app.state())
    # The provider's own settings, such as deletion_protection, reach state in the next update.
    assert "replace" not in app.up(*program(plain=False)).ops()
    assert app.deletions() == []
    assert app.record("box")["outputs"].get("deletionPolicy") != "PREVENT"
    assert "hunter2" not in str(app.state())
    app.assert_settled()
    app.refused(*program(plain=False)[::2], pool(node_config=gpu(spot=True)))


@pytest.mark.slow
def test_renaming_or_reparenting_keeps_the_memory_and_the_guard(app):
    def program(moved, **edit):
        if not moved:
            under = {name: opts("parent=team") for name in "cd"}
            return "team = Team('team')", *(
                cluster(label, name=None, addons_config=dns(edit.get("cache")), opts=under.get(label[-1]))
                for label in ("a", "b", "team-c", "d")
            )
        same = {"name": None, "addons_config": dns(edit.pop("cache")), **edit}
        return (
            "org = Team('org')",
            "crew = Team('crew', Opts(parent=org, aliases=[Alias(name='team', parent=None)]))",
            cluster("renamed", opts=opts("aliases=[Alias(name='a')]"), **same),
            cluster("b", opts=opts("parent=org, aliases=[Alias(parent=None)]"), **same),
            cluster("crew-c", opts=opts("parent=crew"), **same),
            cluster("d", opts=opts("parent=crew"), **same),
        )

    app.up(*program(False, cache=False))
    app.up(*program(False, cache=True))
    refusal = app.failing_preview(*program(True, cache=True, description="new"))
    assert sum("would replace this cluster" in error for error in refusal.errors) == 4
    app.refused()
    assert_untouched(app, app.up(*program(True, cache=True)))
    app.assert_settled()
    # pulumi-gcp's outputs still say "off": only the ledger knows that this is an edit.
    app.up(*program(True, cache=False))
    assert len(app.writes()) == 4


def test_the_documented_way_in_and_out(app):
    plain, adopted = examples("docs/adopting.md")
    app.up(plain)
    assert_untouched(app, app.up(adopted))
    assert_untouched(app, app.up(plain))
    assert [each["type"] for each in app.state() if "steady" in each["urn"]] == []
    app.assert_settled()


def test_a_revert_that_also_removes_the_library_writes_nothing(app, tmp_path):
    def program(plain):
        rolling = {} if plain else {"rollover": True}
        return (
            "pulumi.runtime.register_resource_transform(lambda it: pulumi.ResourceTransformResult("
            "it.props, Opts.merge(it.opts, Opts(protect=True))))",
            cluster(plain=plain, name=None, opts=opts("parent=Team('team')")),
            pool(plain=plain, name=None, opts=opts("parent=prod"), **rolling),
            disk(name=None, opts=opts("parent=Team('unit', Opts(parent=work))")),
            vm(plain=plain, name=None, opts=opts("depends_on=[work], deleted_with=prod")),
        )

    app.up(*program(plain=True))
    before = {each["urn"] for each in app.state()}
    assert_untouched(app, app.up(*program(plain=False)))
    assert before < {each["urn"] for each in app.state()}
    source = app.stack.dir / "__main__.py"
    uninstall = "import sys; sys.meta_path[:] = [it for it in sys.meta_path if 'steady' not in repr(it)]"
    (tmp_path / "sitecustomize.py").write_text(uninstall)
    app.stack.env["PYTHONPATH"] = str(tmp_path)
    assert "No module named" in app.run("preview", *program(plain=True)).text
    source.write_text(re.sub(r"from pulumi_gcp_steady.*", "", source.read_text()))
    assert_untouched(app, app.up())
    assert {each["urn"] for each in app.state() if "pulumi:providers" not in each["urn"]} <= before


@pytest.mark.slow
def test_only_adopting_a_secret_needs_the_passphrase_in_the_environment(app):
    def program(plain=False):
        secret = {"password": Code("Output.secret('hunter2')")}
        return dataproc(plain=plain, cluster_config=SCOPES), vm(plain=plain, metadata=secret)

    app.up(program(plain=True)[0])
    app.refresh()
    typed_at_a_prompt = "import os; del os.environ['PULUMI_CONFIG_PASSPHRASE']"
    assert_untouched(app, app.up(typed_at_a_prompt, program()[0]))
    app.up(program()[0], program(plain=True)[1])
    assert "A passphrase has to be in" in app.refused(typed_at_a_prompt, *program()).text
    assert_untouched(app, app.up(*program()))


def test_adopting_while_the_parent_moves(app):
    app.up("team = Team('team')", cluster(plain=True, name=None, opts=opts("parent=team")))
    moved = "team = Team('team', Opts(parent=Team('org'), aliases=[Alias(parent=None)]))"
    assert_untouched(app, app.up(moved, cluster(name=None, opts=opts("parent=team"))))


@pytest.mark.slow
def test_a_move_that_we_cannot_follow_changes_nothing_until_it_is_adopted(app):
    under = opts("parent=Team('team', Opts(parent=unit))")
    app.up("unit = Team('unit')", cluster(plain=True, name=None, opts=under), dataproc())
    unit = "unit = Team('unit', Opts(parent=Team('org'), aliases=[Alias(parent=None)]))"
    renamed = app.failing_preview(dataproc("renamed", name="etl"))
    assert "Give it an alias" in renamed.errors[0]
    moved = app.preview(unit, cluster(name=None, description="new", opts=under), dataproc())
    assert_untouched(app, moved)
    assert "by an alias further up" in moved.warnings[0]
    app.stack.up()
    assert app.writes() == []
    assert "description" in app.refused().errors[0]


@pytest.mark.slow
def test_a_namesake_in_another_project_is_a_new_resource(app):
    app.up(cluster())
    provider = declare("gcp.Provider", "staging", **app.box.provider_args() | {"project": "staging-project"})
    app.up(
        cluster(), provider, cluster("twin", name="prod", description="other", opts=opts("provider=staging"))
    )
    assert app.writes() == ["POST clusters"]
    app.assert_settled()


def test_children_may_depend_on_their_parent_and_on_each_other(app):
    def program(plain):
        return (
            cluster(plain=plain),
            dataproc(opts=opts("depends_on=[prod]")),
            pool("a", opts=opts("parent=prod, depends_on=[prod, etl]"), plain=plain),
            pool("b", opts=opts("parent=prod, depends_on=[prod]"), plain=True),
        )

    app.up(*program(plain=True))
    assert_untouched(app, app.up(*program(plain=False)))


@pytest.mark.slow
def test_a_deleted_ledger_is_noticed(app):
    app.up(cluster(addons_config=dns(False)))
    app.up(cluster(addons_config=dns(True)))
    app.stack.require("state", "delete", "--yes", app.record("prod-ledger", "pulumi-python")["urn"])
    app.cloud.inject(Fault("GET", "/clusters/prod$", "status", None, status=403))
    assert "[no-ledger]" in app.refused(cluster(addons_config=dns(False))).text
    app.cloud.clear_faults()
    app.up()
    assert not app.dns_cache()


def test_a_run_that_moved_only_the_parent_loses_no_child(app):
    app.up("team = Team('team')", cluster("team-c", name=None, opts=opts("parent=team")))
    crew = "crew = Team('crew', Opts(parent=Team('org'), aliases=[Alias(name='team', parent=None)]))"
    app.failing_up(crew, "def end(_): raise pulumi.RunError('unrelated')", "crew.urn.apply(end)")
    assert_untouched(app, app.up(crew, cluster("crew-c", name=None, opts=opts("parent=crew"))))
