"""Nothing is replaced without approval, and a refusal comes before any write."""

import shlex

import pytest

from tests.stacks.app import (
    cluster,
    cluster_id,
    dataproc,
    dataproc_id,
    declare,
    dns,
    opts,
    pool,
    pool_id,
    tokens,
)

EDIT = {"description": "new", "enable_kubernetes_alpha": False, "default_max_pods_per_node": 32}


@pytest.mark.slow
def test_one_message_names_every_fixed_field_and_nothing_is_written(app):
    app.up(cluster(description="old"), dataproc("leaving"))
    edited = cluster(**EDIT, addons_config=dns(True), resource_labels={"team": "web"})
    for result in (app.failing_preview(edited), app.refused(edited)):
        (message,) = (error for error in result.errors if error.startswith("GkeCluster"))
        assert message.startswith('GkeCluster "prod": 2 changes would replace this cluster.')
        assert "description: 'old' -> 'new' (fixed at creation)" in message
        assert "default_max_pods_per_node: 110 -> 32" in message
        assert "every workload on it would be deleted" in message
        assert "allow_replace=['default_max_pods_per_node', 'description']" in message
    assert app.cloud.get(dataproc_id("leaving"))

    app.write(cluster(description="old"), dataproc("leaving"))
    app.assert_settled()
    app.write(edited)
    assert app.stack.destroy().ok
    assert app.cloud.ids("*/clusters/*") == []


@pytest.mark.slow
def test_allow_replace_approves_everything_or_the_listed_paths(app):
    app.up(cluster("all"), cluster("listed"))
    result = app.refused(cluster("all"), cluster("listed", **EDIT, allow_replace=["description"]))
    assert "1 change would replace" in result.errors[0]
    assert "default_max_pods_per_node" in result.errors[0]

    paths = ["description", "defaultMaxPodsPerNode"]
    result = app.up(
        cluster("all", **EDIT, allow_replace=True), cluster("listed", **EDIT, allow_replace=paths)
    )
    assert sorted(app.deletions()) == ["all", "listed"]
    assert all("as approved" in warning for warning in result.warnings)
    assert [app.cloud.get(cluster_id(name))["description"] for name in ("all", "listed")] == ["new"] * 2
    app.assert_settled()


def test_a_token_approves_one_change_once(app):
    app.up(cluster(description="first"))
    result = app.failing_preview(cluster(description="second"))
    app.stack.require(*shlex.split(result.text.partition("change only: pulumi ")[2].partition("\n")[0]))

    assert tokens(app.refused(cluster(description="third"))) != tokens(result)
    app.up(cluster(description="second"))
    assert app.deletions() == ["prod"]
    app.up(cluster(description="first", allow_replace=True))
    app.refused(cluster(description="second"))


def test_deletion_protection_stops_an_approved_replacement_before_anything_goes(app):
    app.up(cluster(deletion_protection=True))
    result = app.refused(cluster(description="new", allow_replace=True))
    assert "apply deletion_protection=False in an update of its own" in result.errors[0]


@pytest.mark.slow
def test_an_edit_that_pulumi_gcp_would_never_send_is_replaced_once_approved(app):
    def program(components, **others):
        return dataproc(cluster_config={"software_config": {"optional_components": components}}, **others)

    app.up(program(["JUPYTER"]))
    app.up(program(["JUPYTER", "DOCKER"], allow_replace=True))
    assert app.deletions() == ["etl"]
    assert "DOCKER" in app.cloud.get(dataproc_id())["config"]["softwareConfig"]["optionalComponents"]
    app.assert_settled()


@pytest.mark.slow
def test_a_replacement_that_cannot_be_forced_prints_the_command_that_does_it(app):
    app.up(cluster(), pool(node_config={"disk_size_gb": 50, "metadata": {"team": "data"}}))
    # pulumi-gcp takes a map that is left out for one that the cloud may choose.
    result = app.refused(cluster(), pool(node_config={"disk_size_gb": 50}, allow_replace=True))
    app.up(args=shlex.split(result.text.partition("To force it: pulumi up ")[2].partition("\n")[0]))
    assert app.deletions() == ["work"]
    assert "team" not in app.cloud.get(pool_id())["config"]["metadata"]
    app.assert_settled()


@pytest.mark.slow
def test_a_replacement_that_would_lose_the_monitoring_unit_says_so_first(app):
    def program(level):
        features = {"threads_per_core": 2, "performance_monitoring_unit": level}
        return cluster(), pool(node_config={"advanced_machine_features": features})

    app.up(*program("ENHANCED"))
    for said in (app.refused(*program("STANDARD")).text, app.check().stdout):
        assert "gets no unit at all" in said and "use pulumi-gcp 10, or write ENHANCED" in said


def test_replace_on_changes_needs_approval_too(app):
    def program(team, **others):
        return dataproc(labels={"team": team}, opts=opts("replace_on_changes=['labels']"), **others)

    app.up(program("a"))
    assert "listed in replace_on_changes" in app.refused(program("b")).errors[0]
    app.up(program("b", allow_replace=["labels"]))
    assert app.deletions() == ["etl"]


def test_hold_refused_lets_a_run_pass_with_the_resource_untouched(app):
    app.up(cluster())
    app.stack.set_config("steady:holdRefused", "true")
    result = app.up(cluster(description="new", addons_config=dns(True)))
    assert app.writes() == []
    assert "would replace this cluster" in result.warnings[0]
    app.stack.set_config("steady:holdRefused", None)
    app.refused()


@pytest.mark.slow
def test_explain_lists_what_was_held_and_why(app):
    app.up(cluster(network="default"))
    respelled = cluster(
        network="projects/demo-project/global/networks/default", datapath_provider="LEGACY_DATAPATH"
    )
    assert "held back" not in app.preview(respelled).text
    app.stack.set_config("steady:explain", "true")
    text = app.preview().text
    assert "will be held back from pulumi-gcp" in text
    assert "datapath_provider: '' -> 'LEGACY_DATAPATH' (the resource already has this value)" in text


@pytest.mark.slow
def test_a_retained_cluster_cannot_be_replaced_under_its_own_name(app):
    def program(option="retain_on_delete=True", **edit):
        return cluster(opts=opts(option), allow_replace=True, **edit), pool()

    app.up(*program())
    for result in (app.refused(*program(description="new")), app.refused(*program("", description="new"))):
        assert "could not have the same name" in result.errors[0]
    assert "will stay in the cloud" in app.up(*program(description="new", name="next")).text
    assert app.cloud.get(cluster_id())


def test_namesakes_have_config_keys_of_their_own(app):
    def program(**edit):
        return cluster(**edit), cluster(name="other", opts=opts("parent=Team('team')"), **edit)

    app.up(*program())
    assert len(tokens(app.failing_preview(*program(description="new")))) == 2


@pytest.mark.slow
def test_another_provider_needs_approval_even_with_the_same_settings(app):
    def program(name="other", alias="", **others):
        provider = declare("gcp.Provider", name, **app.box.provider_args(), opts=opts(alias))
        return provider, cluster(opts=opts(f"provider={name}"), **others), pool(opts=opts(f"provider={name}"))

    app.up(cluster(), pool())
    app.stack.set_config("steady:holdRefused", "true")
    assert "opts.provider: 'default' -> 'other'" in app.refused(*program()).errors[0]
    app.stack.set_config("steady:holdRefused", None)
    app.up(*program(allow_replace=["opts.provider"]))
    assert app.cloud.get(pool_id())
    app.assert_settled()
    assert app.up(*program("renamed", "aliases=[Alias(name='other')]")).steps == []
    app.refused(*program("unrelated"))


def test_a_replacement_that_the_engine_decides_on_is_announced(app):
    app.up(cluster())
    assert "not for an edit" in app.preview(args=["--replace", app.record("prod")["urn"]]).warnings[0]


def test_a_preview_refuses_a_replacement_that_the_tables_did_not_foresee(app):
    wrong_table = """
        from pulumi_gcp_steady.providers import kinds
        from pulumi_gcp_steady.providers.fields import rules
        kinds.CLUSTER.root.children["description"].handlings = (rules.Updatable("", "by mistake"),)
    """
    app.up(cluster())
    message = app.failing_preview(wrong_table, cluster(description="new")).errors[0]
    assert "1 change would replace this cluster" in message
    assert "although these are listed as updatable" in message


def test_a_refusal_in_a_fleet_ends_the_update_before_anything_is_deleted(app):
    fleet = [dataproc(f"etl-{index}") for index in range(12)]
    app.up(cluster(), *fleet)
    assert "would replace this cluster" in app.refused(cluster(description="new"), *fleet[1:]).errors[0]
