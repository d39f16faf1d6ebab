"""`pulumi_gcp_steady.diff.diff`, and the rules that the project exists for."""

import pulumi_gcp
import pytest

from pulumi_gcp_steady.diff import UNKNOWN, Verdict, diff
from pulumi_gcp_steady.providers.decision.diff import holds
from pulumi_gcp_steady.providers.decision.model.facts import Facts
from pulumi_gcp_steady.providers.kinds import CLUSTER, DATAPROC, TABLES
from tests.diff import samples
from tests.diff.samples import SCOPE

THREE = [SCOPE + each for each in ("cloud.useraccounts.readonly", "devstorage.read_write", "logging.write")]


def told(plan):
    return {change.field: change.verdict for change in plan.changes if change.verdict is not Verdict.HELD}


def test_the_example_in_the_docstring():
    plan = diff("GkeNodePool", declared={"node_config": {"spot": True}}, last={"node_config": {}})
    [change] = plan.replaces
    assert (change.field, change.old, change.new) == ("node_config.spot", False, True)
    assert (plan.empty, plan.in_place) == (False, [])


def test_the_resource_may_be_a_class_a_subclass_or_a_kind():
    from pulumi_gcp_steady.components import ComputeInstance

    class Bastion(ComputeInstance):
        pass

    for resource in (ComputeInstance, Bastion, "compute.Instance"):
        assert told(diff(resource, {"tags": ["a"]}, {"tags": ["b"]})) == {"tags": Verdict.PASSED}


def test_args_classes_dicts_and_camel_case_are_one_spelling():
    typed = pulumi_gcp.container.NodePoolNodeConfigArgs(machine_type="e2-small", disk_size_gb=50)
    last = {"nodeConfig": {"machineType": "e2-small", "diskSizeGb": 50.0}}
    assert diff("GkeNodePool", {"node_config": typed}, last).changes == ()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("Bucket", {}, {}), "is not one of .*GkeCluster"),
        (("GkeCluster", {}), "nothing to compare with"),
        (("GkeCluster", {"netwrok": "a"}, {}), "Did you mean 'network'"),
        (("GkeCluster", {"cluster_ipv4_cidr": "10.0.0.1/8"}, {}), "host bits"),
        (("GkeCluster", {"node_locations": "us-central1-a"}, {}), "is not a list"),
    ],
)
def test_mistakes_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        diff(*arguments)


def test_an_unknown_value_may_replace_only_where_a_known_one_would():
    plan = diff("GkeCluster", {"network": UNKNOWN, "resource_labels": UNKNOWN}, {"network": "a"})
    assert told(plan) == {"network": Verdict.MAY_REPLACE, "resource_labels": Verdict.PASSED}


def test_ignored_fields_are_left_out_and_a_misspelt_path_is_refused():
    now, last = {"node_config": {"spot": True, "tags": ["a"]}}, {"node_config": {}}
    assert told(diff("GkeNodePool", now, last, ignore_changes=["nodeConfig.spot"])) == {
        "node_config.tags": Verdict.PASSED
    }
    with pytest.raises(ValueError, match="Did you mean 'spot'"):
        diff("GkeNodePool", now, last, ignore_changes=["node_config.spott"])


def test_drift_is_repaired_where_it_can_be_and_reported_where_it_cannot():
    code = {"node_count": 1, "node_config": {"service_account": "a@example.com"}}
    moved = {"node_count": 2, "node_config": {"service_account": "b@example.com"}}
    expected = {"node_count": Verdict.ROUTED, "node_config.service_account": Verdict.DRIFTED}
    assert told(diff("GkeNodePool", code, code, state=moved, settled=code)) == expected


def test_a_value_that_the_cloud_did_not_take_is_reported_and_not_sent_again():
    code, answer = (
        {"cluster_config": {"gce_cluster_config": {"internal_ip_only": each}}} for each in (False, True)
    )
    plan = diff("DataprocCluster", code, code, state=answer)
    assert told(plan) == {"cluster_config.gce_cluster_config.internal_ip_only": Verdict.NOT_IN_FORCE}
    assert plan.empty


def test_adoption_refuses_a_fixed_field_that_differs_for_no_known_reason():
    assert told(diff("GkeCluster", {"network": "a"}, state={"network": "b"})) == {"network": Verdict.REPLACES}


def test_a_default_pool_that_is_already_gone_is_not_removed_again_after_an_import():
    declared, imported = (
        {"remove_default_node_pool": True},
        {"self_link": "link", "node_pools": [{"name": "apps"}]},
    )
    assert told(diff("GkeCluster", declared, state=imported)) == {}
    imported["node_pools"].append({"name": "default-pool"})
    assert told(diff("GkeCluster", declared, state=imported)) == {"remove_default_node_pool": Verdict.PASSED}


@pytest.mark.parametrize(
    ("field", "empty", "live"),
    [
        ("subnetwork", "", "nodes"),
        ("datapath_provider", "DATAPATH_PROVIDER_UNSPECIFIED", "ADVANCED_DATAPATH"),
    ],
)
def test_an_empty_value_leaves_the_choice_to_the_cloud_unless_it_takes_one_back(field, empty, live):
    assert told(diff("GkeCluster", {field: empty}, {}, {field: live})) == {}
    assert told(diff("GkeCluster", {field: empty}, {field: live})) == {field: Verdict.REPLACES}


def test_a_surplus_is_not_hidden_at_adoption():
    plan = diff("ComputeInstance", {"tags": ["web"]}, state={"tags": ["web", "open-ssh"]})
    assert told(plan) == {"tags": Verdict.PASSED}


def test_a_value_that_leaves_an_entry_of_a_set_is_reported():
    now, last = ({"attached_disks": [{"source": "data", **more}]} for more in ({}, {"device_name": "data"}))
    assert told(diff("ComputeInstance", now, last)) == {"attached_disks": Verdict.NO_EFFECT}


def test_a_star_ignores_everything():
    plan = diff(
        "GkeCluster", {"network": "a", "resource_labels": {"a": "1"}}, {"network": "b"}, ignore_changes=["*"]
    )
    assert plan.changes == ()
    assert {("network",), ("resource_labels",)} <= set(holds.show(plan, [], Facts({})).held)


def test_a_route_needs_permission_to_stop_a_vm_that_the_same_update_starts():
    last = {"desired_status": "TERMINATED", "scheduling": {"provisioning_model": "SPOT"}}
    plan = diff(
        "ComputeInstance", {"desired_status": "RUNNING"}, last, last | {"current_status": "TERMINATED"}
    )
    assert told(plan)["scheduling.provisioning_model"] is Verdict.IMPOSSIBLE


def scoped(*scopes):
    return {"cluster_config": {"gce_cluster_config": {"service_account_scopes": list(scopes)}}}


@pytest.mark.parametrize("last", [scoped("cloud-platform", "sql-admin"), None], ids=["deployed", "adopted"])
@pytest.mark.parametrize(
    ("scopes", "same"),
    [
        (["cloud-platform", "sql-admin"], True),
        ([SCOPE + "sqlservice.admin", "cloud-platform"], True),
        (["storage-rw", "sql-admin", "logging-write", "cloud-platform", "useraccounts-ro"], True),
        (["cloud-platform", "sql-admin", THREE[1]], True),
        (["sql-admin"], False),
        (["sql-admin", *THREE], False),
        (["cloud-platform", "sql"], False),
        (["cloud-platform", "sql-admin", "storage-full"], False),
    ],
)
def test_dataproc_scopes(last, scopes, same):
    live = scoped(SCOPE + "cloud-platform", *THREE, SCOPE + "sqlservice.admin")
    expected = {} if same else {"cluster_config.gce_cluster_config.service_account_scopes": Verdict.REPLACES}
    assert told(diff("DataprocCluster", scoped(*scopes), last, live)) == expected


@pytest.mark.parametrize(
    ("network", "same"),
    [
        ("app", True),
        ("global/networks/app", True),
        ("demo/app", True),
        ("projects/demo/global/networks/app", True),
        ("https://compute.googleapis.com/compute/beta/projects/demo/global/networks/app", True),
        ("projects/host/global/networks/app", False),
        ("host/app", False),
        ("app-2", False),
    ],
)
def test_a_vms_network(network, same):
    def on(name):
        return {"network_interfaces": [{"network": name}], "allow_stopping_for_update": True}

    live = on("https://www.googleapis.com/compute/v1/projects/demo/global/networks/app")
    plan = diff("ComputeInstance", on(network), on("app"), live, project="demo")
    assert told(plan) == ({} if same else {"network_interfaces[0].network": Verdict.PASSED})


def test_a_vm_is_stopped_only_with_permission():
    now, last = {"machine_type": "e2-small"}, {"machine_type": "e2-medium"}
    assert told(diff("ComputeInstance", now, last)) == {"machine_type": Verdict.IMPOSSIBLE}
    [change] = diff("ComputeInstance", now, last, last | {"current_status": "TERMINATED"}).changes
    assert (change.verdict, change.disruption) == (Verdict.PASSED, "")


@pytest.mark.parametrize(
    ("enabled", "state", "reason"),
    [
        (True, {"master_version": "1.14.10-gke.50"}, "needs GKE 1.15 or later"),
        (True, {"master_version": "1.15.0-gke.1"}, None),
        (True, {"master_version": "1.100.0-gke.1"}, None),
        (False, {"master_version": "1.14.10-gke.50"}, None),
        (True, {"enable_autopilot": True}, "cannot be set on Autopilot"),
        (False, {"enable_autopilot": True}, "cannot be set on Autopilot"),
        (True, {"enable_autopilot": False}, None),
    ],
)
def test_the_dns_cache_is_refused_where_gke_lacks_it(enabled, state, reason):
    problems = CLUSTER.check({"addons_config": {"dns_cache_config": {"enabled": enabled}}}, state)
    assert [each.fatal and reason in each.text for each in problems] == ([True] if reason else [])


@pytest.mark.parametrize(
    ("image", "gce", "warned"),
    [("2.2", {}, True), ("2.10-debian12", {}, True), (None, {}, True), ("2.1-debian11", {}, False),
     ("2.2", {"internal_ip_only": False}, False), ("2.2", None, False)],
)  # fmt: skip
def test_implicit_public_addresses_are_warned_of(image, gce, warned):
    declared = {"cluster_config": {"gce_cluster_config": gce, "software_config": {"image_version": image}}}
    assert [each.fatal for each in DATAPROC.check(declared, {})] == ([False] if warned else [])


@pytest.mark.parametrize("table", TABLES.values(), ids=repr)
def test_nothing_is_held_between_equal_values(table):
    for field in (each for each in samples.settable(table.root) if each.name not in table.extra):
        new, old = (samples.setting(table, field.path, value) for value in samples.values(field))
        for last in (old, samples.setting(table, field.path, None)):
            held = diff(table.component, new, last, new, last).of(Verdict.HELD)
            assert [each for each in held if each.old == each.new] == []


def test_a_minimum_that_the_control_plane_has_passed_has_no_effect():
    def verdicts(minimum):
        state = {"min_master_version": "1.31", "master_version": "1.33.5-gke.1"}
        plan = diff("GkeCluster", {"min_master_version": minimum}, {"min_master_version": "1.31"}, state)
        return [each.verdict for each in plan.changes]

    expected = [[Verdict.NO_EFFECT], [], [Verdict.NO_EFFECT], [Verdict.HELD], [Verdict.PASSED]]
    assert [verdicts(f"1.{minor}") for minor in range(30, 35)] == expected


@pytest.mark.parametrize("configs", ["access_configs", "ipv6_access_configs"])
def test_a_beta_field_that_only_the_api_sets_is_no_drift(configs):
    def vm(**reported):
        return {
            "network_interfaces": [{"network": "default", configs: [{"network_tier": "PREMIUM", **reported}]}]
        }

    plan = diff("ComputeInstance", vm(), last=vm(), state=vm(security_policy="armor"), settled=vm())
    assert plan.empty and not plan.in_place


def test_an_edit_beside_a_field_that_only_the_api_sets_is_sent():
    def vm(tier, **reported):
        return {
            "network_interfaces": [
                {"network": "default", "access_configs": [{"network_tier": tier, **reported}]}
            ]
        }

    plan = diff(
        "ComputeInstance", vm("STANDARD"), last=vm("PREMIUM"), state=vm("PREMIUM", security_policy="armor")
    )
    assert list(told(plan).values()) == [Verdict.PASSED]


@pytest.mark.parametrize(("enabled", "ends"), [(True, False), (False, True), (None, True)])
def test_the_times_of_a_maintenance_exclusion_do_not_keep_it_from_ending(enabled, ends):
    def pool(enabled, **reported):
        exclusion = {"exclusion_until_end_of_supports": [{"enabled": enabled, **reported}]}
        return {} if enabled is None else {"maintenance_policies": [exclusion]}

    state = pool(True, start_time="2026-01-01T00:00:00Z", end_time="2027-01-01T00:00:00Z")
    plan = diff("GkeNodePool", pool(enabled), last=pool(True), state=state)
    assert (bool(plan.in_place), plan.empty) == (ends, not ends)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ({"batch_percentage": 0.2}, {"batch_node_count": 1}),
        ({"batch_node_count": 2}, {"batch_node_count": 0}),
        ({"batch_soak_duration": "60s"}, {"batch_soak_duration": "0s"}),
    ],
)
def test_the_defaults_of_a_blue_green_batch_hide_no_edit(old, new):
    def pool(policy):
        settings = {"strategy": "BLUE_GREEN", "blue_green_settings": {"standard_rollout_policy": policy}}
        return {"upgrade_settings": settings}

    plan = diff("GkeNodePool", pool(new), last=pool(old))
    assert [change.path[-1] for change in plan.in_place] == list(new)


@pytest.mark.parametrize(
    ("limit", "code", "verdict"),
    [
        ({"max_run_duration": {"seconds": 600}}, {}, Verdict.NO_EFFECT),
        ({"max_run_duration": {"seconds": 600}}, {"scheduling": {"automatic_restart": True}}, Verdict.ROUTED),
        ({"termination_time": "2031-01-01T00:00:00Z"}, {}, Verdict.ROUTED),
    ],
)
def test_a_termination_action_stays_only_with_a_limit_that_stays(limit, code, verdict):
    last = {"scheduling": limit | {"instance_termination_action": "STOP"}}
    assert told(diff("ComputeInstance", code, last=last))["scheduling.instance_termination_action"] is verdict


@pytest.mark.parametrize(("old", "new"), [(None, 7), (7, 8)])
def test_the_default_generation_of_an_init_script_hides_no_edit(old, new):
    def pool(generation):
        script = {"gcs_uri": "gs://ops/init.sh", "gcs_generation": generation}
        return {"node_config": {"linux_node_config": {"custom_node_init": {"init_script": script}}}}

    plan = diff("GkeNodePool", pool(new), last=pool(old))
    assert [(change.path[-1], change.new) for change in plan.in_place] == [("gcs_generation", new)]
