"""The DNS cache goes through the ledger's provider, in one narrow call."""

import pytest

from tests.stacks.app import Code, cluster, cluster_id, dns, pool, pool_id

EXPORT = "pulumi.export('cache', prod.addons_config.dns_cache_config.enabled)"


def test_on_off_and_on_again_all_arrive_and_the_cluster_survives(app):
    app.up(cluster(addons_config=dns(False)), pool())
    born = app.cloud.get(cluster_id())["id"], app.cloud.get(pool_id())["instanceGroupUrls"]

    preview = app.preview(cluster(addons_config=dns(True)), pool(), EXPORT)
    assert [(step.name, step.op) for step in preview.steps] == [("prod-ledger", "update")]
    (warning,) = preview.warnings
    assert "addons_config.dns_cache_config.enabled: False -> True" in warning
    assert "GKE will recreate the nodes" in warning

    for wanted in (True, False, True):
        app.up(cluster(addons_config=dns(wanted)), pool(), EXPORT)
        (write,) = app.cloud.writes()
        assert write.method == "PUT"
        assert list(write.body["update"]) == ["desiredAddonsConfig"]
        assert list(write.body["update"]["desiredAddonsConfig"]) == ["dnsCacheConfig"]
        assert app.dns_cache() is wanted
        assert app.stack.outputs() == {"cache": wanted}
    app.assert_settled()
    assert (app.cloud.get(cluster_id())["id"], app.cloud.get(pool_id())["instanceGroupUrls"]) == born


@pytest.mark.slow
def test_another_add_on_never_switches_it_back_and_drift_is_repaired(app):
    balancing = {"http_load_balancing": {"disabled": True}}
    app.up(cluster("a", addons_config=dns(False)), cluster("b"), cluster("c", addons_config=dns(False)))
    app.up(
        cluster("a", addons_config=dns(True)),
        cluster("b", addons_config=dns(True)),
        cluster("c", addons_config=dns(True, **balancing)),
    )
    app.up(*(cluster(name, addons_config=dns(True, **balancing)) for name in "abc"))
    for name in "abc":
        assert app.dns_cache(name)
        assert app.cloud.get(cluster_id(name))["addonsConfig"]["httpLoadBalancing"] == {"disabled": True}

    for name in "abc":
        app.cloud.patch(cluster_id(name), {"addonsConfig": {"dnsCacheConfig": {"enabled": False}}})
    app.refresh()
    assert "changed outside Pulumi" in app.up().text
    assert [app.dns_cache(name) for name in "abc"] == [True] * 3
    app.assert_settled()


def test_drift_back_to_the_value_that_pulumi_gcp_last_saw_is_found(app):
    app.up(cluster(addons_config=dns(False)))
    app.up(cluster(addons_config=dns(True)))
    app.cloud.patch(cluster_id(), {"addonsConfig": {"dnsCacheConfig": {"enabled": False}}})
    app.refresh()
    app.up()
    assert app.dns_cache()


def test_it_is_refused_on_autopilot_and_on_old_clusters(app):
    def program(addons):
        autopilot = {"enable_autopilot": True, "initial_node_count": None, "location": "us-central1"}
        return cluster("old", addons_config=addons), cluster("auto", addons_config=addons, **autopilot)

    app.cloud.on_create("*/clusters/old", {"currentMasterVersion": "1.14.10-gke.50"})
    app.up(*program(None))
    text = app.failing_preview(*program(dns(True))).text
    assert "needs GKE 1.15 or later, not 1.14.10-gke.50" in text
    assert "cannot be set on Autopilot" in text
    assert "Conflicting configuration" not in text
    app.refused()
    app.stack.set_config("steady:holdRefused", "true")
    assert len(app.up().warnings) == 2
    assert app.writes() == []


def test_args_classes_and_outputs_mean_the_same_as_dicts(app):
    app.up(cluster(addons_config=dns(False)))
    cache = "gcp.container.ClusterAddonsConfigDnsCacheConfigArgs(enabled=Output.from_input(True))"
    app.up(cluster(addons_config=Code(f"gcp.container.ClusterAddonsConfigArgs(dns_cache_config={cache})")))
    assert app.dns_cache()
    bundle = f"name='prod', location='us-central1-a', initial_node_count=1, addons_config={dns(True)}"
    result = app.preview(
        f"GkeCluster('prod', gcp.container.ClusterArgs({bundle}, deletion_protection=False))"
    )
    assert result.steps == []
