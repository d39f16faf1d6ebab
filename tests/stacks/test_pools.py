"""Pools live and die with their cluster, whether they are resources of their own or inline."""

import pytest

from tests.stacks.app import App, Code, cluster, cluster_id, gpu, pool, pool_id


def pools():
    return (
        pool("by-output"),
        pool("by-id", cluster=Code("prod.id"), location=None),
        pool("by-name", cluster="prod", opts=Code("Opts(depends_on=[prod])")),
        pool("plain", plain=True),
    )


def live_pools(app, name="prod"):
    return sorted(each.rpartition("/")[2] for each in app.cloud.ids(f"*/clusters/{name}/nodePools/*"))


@pytest.mark.parametrize("replay_holds", [pytest.param(False, marks=pytest.mark.slow), True])
def test_an_approved_cluster_replacement_brings_its_pools_back_and_a_refused_one_deletes_none(
    box, replay_holds
):
    box.replay_holds = replay_holds
    app = App(box)
    app.up(cluster(), *pools())
    app.up()
    before = live_pools(app)
    app.refused(cluster(description="new"), *pools())

    approved = cluster(description="new", allow_replace=True)
    assert app.preview(approved, *pools()).ops("nodePool").count("replace") == 4
    app.up()
    assert app.cloud.get(cluster_id())["description"] == "new"
    assert live_pools(app) == before
    app.assert_settled()


@pytest.mark.slow
def test_the_pools_of_an_auto_named_cluster_move_to_its_replacement(app):
    app.up(cluster(name=None), pool())
    (old,) = app.cloud.ids("*/nodePools/work")
    app.up(cluster(name=None, description="new", allow_replace=True), pool())
    (new,) = app.cloud.ids("*/nodePools/work")
    assert new != old
    app.assert_settled()


def test_a_pools_approved_replacement_waits_for_its_clusters_refusal(app):
    app.up(cluster(), pool())
    app.refused(cluster(description="new"), pool(node_config={"spot": True}, allow_replace=True))


def test_a_pool_with_a_literal_cluster_name_is_created_after_that_cluster(app):
    app.up(cluster(), pool(cluster="prod"))
    assert live_pools(app) == ["default-pool", "work"]


def test_every_pool_route_arrives_and_a_later_update_by_pulumi_gcp_undoes_none(app):
    def program(edited, **labels):
        shared = gpu("LATEST" if edited else "DEFAULT", labels=labels or None)
        timed = {"max_run_duration": "7200s" if edited else "3600s", "labels": labels or None}
        confidential = {"enabled": True, "confidential_instance_type": "SEV_SNP" if edited else "SEV"}
        if edited:
            sharing = {"gpu_sharing_strategy": "TIME_SHARING", "max_shared_clients_per_gpu": 2}
            shared["guest_accelerators"][0]["gpu_sharing_config"] = sharing
        return (
            cluster(),
            pool(node_config=shared),
            pool("timed", node_config=timed),
            pool(
                "sealed", node_config={"machine_type": "n2d-standard-2", "confidential_nodes": confidential}
            ),
            pool(
                "queued",
                node_count=0,
                autoscaling={"min_node_count": 0, "max_node_count": 2},
                node_config={"flex_start": edited or None},
                queued_provisioning={"enabled": True} if edited else None,
            ),
        )

    def routed():
        work, timed, sealed, queued = (
            app.cloud.get(pool_id(n)) for n in ("work", "timed", "sealed", "queued")
        )
        return (
            app.driver(),
            work["config"]["accelerators"][0]["gpuSharingConfig"]["gpuSharingStrategy"],
            timed["config"]["maxRunDuration"],
            sealed["config"]["confidentialNodes"]["confidentialInstanceType"],
            (queued["config"]["flexStart"], queued["queuedProvisioning"]["enabled"]),
        )

    wanted = ("LATEST", "TIME_SHARING", "7200s", "SEV_SNP", (True, True))
    app.up(*program(False))
    result = app.up(*program(True))
    assert result.ops("gcp:") == []
    assert sum("GKE will recreate the nodes" in warning for warning in result.warnings) == 4
    assert routed() == wanted
    assert app.up(*program(True, team="ml")).ops("gcp:") == ["update"] * 2
    assert routed() == wanted
    app.refresh()
    assert app.assert_settled().warnings == []


@pytest.mark.slow
def test_a_disruptive_update_by_pulumi_gcp_is_announced_too(app):
    app.up(cluster(), pool(node_config={"machine_type": "e2-medium"}))
    result = app.preview(cluster(), pool(node_config={"machine_type": "e2-standard-4"}))
    assert result.ops("gcp:") == ["update"]
    assert "GKE will recreate the nodes" in result.warnings[0]


def inline(*entries, **others):
    return cluster(
        initial_node_count=None, node_pools=[{"node_count": 1, **each} for each in entries], **others
    )


@pytest.mark.slow
def test_inline_pools_are_added_removed_and_updated_by_name(app):
    a, b, c = ({"name": name, "node_config": {"machine_type": "e2-medium"}} for name in "abc")
    app.up(inline(a, b, {"name": "work", "node_config": gpu()}))
    bigger = {"name": "b", "node_config": {"machine_type": "e2-standard-4", "disk_size_gb": 200}}
    app.approve(app.refused(inline(c, {"name": "work", "node_config": gpu("LATEST")}, bigger)))
    result = app.up()
    assert result.ops("gcp:") == []
    assert any("will delete a pool" in warning for warning in result.warnings)
    assert (app.writes()[0], app.writes()[-1]) == ("POST nodePools", "DELETE a")
    assert live_pools(app) == ["b", "c", "work"]
    assert app.cloud.get(pool_id("b"))["config"]["diskSizeGb"] == 200
    assert app.driver() == "LATEST"
    app.assert_settled()
    app.refresh()
    assert app.assert_settled().warnings == []


@pytest.mark.slow
def test_a_fixed_field_of_an_inline_or_default_pool_rebuilds_that_pool_only(app):
    def program(spot, **others):
        entries = {"name": "a", "node_config": {"spot": spot}}, {"name": "b"}
        return inline(*entries, **others), cluster("small", node_config={"spot": spot}, **others)

    app.up(*program(False))
    assert "would rebuild a pool of this cluster" in app.refused(*program(True)).errors[0]
    app.up(*program(True, allow_replace=True))
    assert sorted(app.deletions()) == ["a", "default-pool"]
    assert app.cloud.get(pool_id("a"))["config"]["spot"]
    assert app.cloud.get(pool_id("default-pool", "small"))["config"]["spot"]
    app.assert_settled()
    app.refresh()
    assert app.assert_settled().warnings == []


def test_a_pool_comes_back_when_a_plain_cluster_is_replaced_under_it(app):
    app.up(cluster(plain=True), pool(node_config=gpu()))
    app.up(cluster(plain=True, description="new"), pool(node_config=gpu("LATEST")))
    assert app.driver() == "LATEST"
    app.assert_settled()


@pytest.mark.slow
def test_pools_follow_a_cluster_that_is_replaced_under_another_name(app):
    app.up(cluster(), pool(), pool("literal", cluster="prod"))
    app.up(cluster(name="next", allow_replace=["name"]), pool(), pool("literal", cluster="next"))
    assert live_pools(app, "next") == ["default-pool", "literal", "work"]
    app.assert_settled()


def test_moving_a_pool_to_a_new_cluster_needs_approval(app):
    app.up(cluster(), pool())
    result = app.failing_up(cluster(), cluster("next"), pool(cluster=Code("next.name")))
    assert "cluster: 'prod' -> 'next'" in result.errors[0]
    assert app.deletions() == []


def test_a_protected_cluster_loses_an_inline_pool_only_with_approval(app):
    protected = Code("Opts(protect=True)")
    app.up(inline({"name": "a"}, {"name": "b"}, opts=protected))
    assert "the cluster is protected" in app.refused(inline({"name": "a"}, opts=protected)).errors[0]
    app.up(inline({"name": "a"}, opts=protected, allow_replace=["node_pools"]))
    assert app.deletions() == ["b"]


def test_a_pool_that_becomes_inline_is_not_deleted(app):
    app.up(inline({"name": "a"}), pool())
    assert "a resource of its own" in app.refused(inline({"name": "a"}, {"name": "work"})).errors[0]


@pytest.mark.slow
def test_an_inline_pool_is_imported_in_the_update_that_it_leaves_the_cluster(app):
    app.up(inline({"name": "a"}, {"name": "work", "node_count": 1}))
    app.up(inline({"name": "a"}), pool(opts=Code(f"Opts(import_={pool_id()!r})")))
    assert app.writes() == []
    app.up(inline({"name": "a"}), pool())
    assert (app.writes(), live_pools(app)) == ([], ["a", "work"])
    app.assert_settled()


@pytest.mark.slow
def test_a_pool_that_shares_its_clusters_name_output_comes_back(app):
    def program(**edit):
        name = "name = Output.concat('pr', 'od')"
        return name, cluster(name=Code("name"), allow_replace=True, **edit), pool(cluster=Code("name"))

    app.up(*program())
    app.up(*program(description="new"))
    assert app.cloud.get(pool_id())


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "kind"), [("prod", "pool-in-the-way"), (Code("Output.concat('pr', 'od')"), "names-old-cluster")]
)
def test_a_pool_that_still_names_a_renamed_cluster_stops_the_preview(app, name, kind):
    app.up(cluster(), pool(cluster=name, opts=Code("Opts(depends_on=[prod])")))
    result = app.failing_preview(cluster(name="next", allow_replace=True), pool(cluster=name))
    assert f"[{kind}]" in result.errors[0]


@pytest.mark.parametrize("refreshing", [False, True])
@pytest.mark.slow
def test_a_field_that_is_routed_one_way_and_passed_the_other_follows_every_edit(app, refreshing):
    app.up(cluster(), pool(node_config={"labels": {"a": "b"}}))
    for labels in ({}, {"a": "b"}, {}):
        result = app.up(cluster(), pool(node_config={"labels": labels}))
        assert result.warnings == []
        assert app.cloud.get(pool_id())["config"].get("labels", {}) == labels
        if refreshing and not labels:
            app.refresh()
