import pytest

from tests.stacks.app import App, dataproc, dataproc_id

URL = "https://www.googleapis.com/auth/"
ADDED = [URL + "cloud.useraccounts.readonly", URL + "devstorage.read_write", URL + "logging.write"]


def config(**gce):
    return {"gce_cluster_config": gce, "software_config": {"image_version": "2.2"}}


def scoped(scopes, **arguments):
    return dataproc(cluster_config=config(service_account_scopes=scopes, internal_ip_only=True), **arguments)


def test_scopes_plan_nothing_in_any_spelling_and_dropping_one_is_a_change(app):
    app.up(scoped(["cloud-platform", "bigquery"]))
    app.refresh()
    assert app.assert_settled().warnings == []
    assert app.preview(scoped([*ADDED, URL + "bigquery", URL + "cloud-platform"])).steps == []
    assert "service_account_scopes" in app.refused(scoped(["cloud-platform"])).errors[0]


def test_internal_ip_only_false_is_sent_and_leaving_it_out_is_warned_about(app):
    result = app.up(
        dataproc("explicit", cluster_config=config(internal_ip_only=False)),
        dataproc("silent", cluster_config=config(tags=["spark"])),
    )
    (request,) = (each for each in app.cloud.writes() if each.body["clusterName"] == "explicit")
    assert request.body["config"]["gceClusterConfig"]["internalIpOnly"] is False
    (warning,) = result.warnings
    assert 'DataprocCluster "silent"' in warning
    assert "public addresses" in warning


@pytest.mark.stand_in("only provider 5.34 drops the value")
def test_a_false_that_the_old_provider_drops_is_reported_by_name(box):
    box.provider = "5.34"
    app = App(box)
    result = app.up(dataproc(cluster_config=config(internal_ip_only=False)))
    assert app.cloud.get(dataproc_id())["config"]["gceClusterConfig"]["internalIpOnly"] is True
    (warning,) = result.warnings
    assert "did not take effect" in warning
    assert "cluster_config.gce_cluster_config.internal_ip_only: True -> False" in warning
    assert app.assert_settled().warnings == [warning]


def test_every_route_arrives_and_a_later_update_by_pulumi_gcp_undoes_none(app):
    def program(secondary, ttl, users, drivers, **others):
        group = {"roles": ["DRIVER"], "node_group_config": {"num_instances": drivers}}
        mapping = {f"{user}@example.com": f"{user}@demo-project.iam.gserviceaccount.com" for user in users}
        return dataproc(
            cluster_config={
                "worker_config": {"num_instances": others.pop("workers", 2)},
                **({"preemptible_worker_config": {"num_instances": secondary}} if secondary else {}),
                "lifecycle_config": {"idle_delete_ttl": f"{2 * ttl}s", "idle_stop_ttl": f"{ttl}s"},
                "security_config": {"identity_config": {"user_service_account_mapping": mapping}},
                "auxiliary_node_groups": [{"node_groups": [group]}],
            },
            **others,
        )

    def routed():
        live = app.cloud.get(dataproc_id())["config"]
        return (
            live["secondaryWorkerConfig"]["numInstances"],
            [live["lifecycleConfig"][timer] for timer in ("idleDeleteTtl", "idleStopTtl")],
            len(live["securityConfig"]["identityConfig"]["userServiceAccountMapping"]),
            live["auxiliaryNodeGroups"][0]["nodeGroup"]["nodeGroupConfig"]["numInstances"],
        )

    app.up(program(0, 600, "a", 1))
    assert app.up(program(3, 900, "ab", 2)).ops("gcp:") == []
    assert routed() == (3, ["1800s", "900s"], 2, 2)
    assert app.up(program(3, 900, "ab", 2, workers=4, labels={"team": "data"})).ops("gcp:") == ["update"]
    assert routed() == (3, ["1800s", "900s"], 2, 2)
    assert app.cloud.get(dataproc_id())["config"]["workerConfig"]["numInstances"] == 4
    app.refresh()
    assert app.assert_settled().warnings == []
