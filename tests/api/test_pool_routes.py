import pytest

from pulumi_gcp_steady.providers.cloud.rest import nest
from pulumi_gcp_steady.providers.fields.route import RouteError
from pulumi_gcp_steady.providers.fields.values import dig
from tests.api.cloud import CLUSTER, POOL

L4 = {"acceleratorType": "nvidia-l4", "acceleratorCount": "1"}
GPUS = "node_config.guest_accelerators"
TAINT = {"key": "team", "value": "a", "effect": "NO_SCHEDULE"}
GKE_TAINT = {"key": "nvidia.com/gpu", "value": "present", "effect": "NO_SCHEDULE"}
ON = {"enabled": True}


def update(cloud, changes):
    values = {}
    for path, value in changes.items():
        for key, inner in nest(path, value).items():
            values[key] = {**values[key], **inner} if key in values else inner
    return cloud.run(POOL, "pool-update", changes, values)


@pytest.mark.parametrize(
    ("path", "value", "body"),
    [
        ("node_config.max_run_duration", "3600s", {"maxRunDuration": "3600s"}),
        ("node_config.flex_start", True, {"flexStart": True}),
        ("queued_provisioning.enabled", True, {"queuedProvisioning": ON}),
        ("node_config.confidential_nodes.enabled", True, {"confidentialNodes": ON}),
        ("node_config.machine_type", "n2-standard-8", {"machineType": "n2-standard-8"}),
        ("node_config.disk_size_gb", 200.0, {"diskSizeGb": "200"}),
        ("node_config.disk_type", "pd-ssd", {"diskType": "pd-ssd"}),
        ("node_config.boot_disk.size_gb", 200, {"bootDisk": {"sizeGb": "200"}}),
        ("node_config.storage_pools", ["fast"], {"storagePools": ["fast"]}),
        ("node_config.labels", {"a": "b"}, {"labels": {"labels": {"a": "b"}}}),
        ("node_config.resource_manager_tags", {"k": "v"}, {"resourceManagerTags": {"tags": {"k": "v"}}}),
        ("node_config.taints", [TAINT], {"taints": {"taints": [TAINT]}}),
        ("node_config.tags", ["web"], {"tags": {"tags": ["web"]}}),
        ("node_config.gcfs_config.enabled", True, {"gcfsConfig": ON}),
        ("node_config.gvnic.enabled", True, {"gvnic": ON}),
        ("node_config.fast_socket.enabled", True, {"fastSocket": ON}),
        ("node_config.containerd_config.writable_cgroups", ON, {"containerdConfig": {"writableCgroups": ON}}),
        (
            "node_config.linux_node_config.sysctls",
            {"a.b": "1"},
            {"linuxNodeConfig": {"sysctls": {"a.b": "1"}}},
        ),
        ("node_config.workload_metadata_config.mode", "GCE_METADATA", None),
        ("node_config.windows_node_config.osversion", "OS_VERSION_LTSC2022", None),
        ("node_config.taint_config.architecture_taint_behavior", "NONE", None),
        ("node_config.kubelet_config.pod_pids_limit", 2048, None),
        ("node_config.kubelet_config.cpu_cfs_quota", False, None),
        ("node_config.logging_variant", "MAX_THROUGHPUT", None),
        (
            "node_config.image_type",
            "UBUNTU_CONTAINERD",
            {"update": {"desiredNodePoolId": "workers", "desiredImageType": "UBUNTU_CONTAINERD"}},
        ),
        ("network_config.enable_private_nodes", True, {"nodeNetworkConfig": {"enablePrivateNodes": True}}),
        ("network_config.network_performance_config.total_egress_bandwidth_tier", "TIER_1", None),
        ("node_locations", ["us-central1-b"], {"locations": ["us-central1-b"]}),
        ("upgrade_settings.max_surge", 3, {"upgradeSettings": {"maxSurge": 3, "strategy": "SURGE"}}),
        ("management.auto_repair", False, {"management": {"autoUpgrade": True}}),
        ("autoscaling.max_node_count", 5, None),
        ("node_count", 3, {"nodeCount": 3}),
        ("node_count", 0, {}),
        ("node_drain_configs", [{"respect_pdb_during_node_pool_deletion": True}], None),
        ("maintenance_policies", [{"exclusion_until_end_of_supports": [ON]}], None),
    ],
)
def test_a_field_arrives_in_one_call_that_is_not_repeated(cloud, path, value, body):
    cloud.pool()
    assert dig(update(cloud, {path: value}), path) == value
    update(cloud, {path: value})
    (sent,) = cloud.sent()
    assert body is None or sent == body


@pytest.mark.parametrize(
    ("path", "config", "body"),
    [
        ("labels", {"labels": {"a": "b"}}, {"labels": {}}),
        ("tags", {"tags": ["web"]}, {"tags": {}}),
        ("taints", {"taints": [TAINT]}, {"taints": {}}),
        ("resource_manager_tags", {"resourceManagerTags": {"tags": {"k": "v"}}}, {"resourceManagerTags": {}}),
        ("gvnic", {"gvnic": ON}, {"gvnic": {}}),
        ("kubelet_config", {"kubeletConfig": {"podPidsLimit": "2048"}}, {"kubeletConfig": {}}),
        ("linux_node_config.sysctls", {"linuxNodeConfig": {"sysctls": {"a": "1"}}}, {"linuxNodeConfig": {}}),
        ("confidential_nodes", {"confidentialNodes": ON}, {"confidentialNodes": {}}),
        ("flex_start", {"flexStart": True}, {"flexStart": False}),
    ],
)
def test_an_absent_field_is_cleared(cloud, path, config, body):
    cloud.pool(config)
    cloud.run(POOL, "pool-update", f"node_config.{path}", {})
    assert cloud.sent() == [body]


def test_autoscaling_keeps_its_other_limits_and_can_be_switched_off(cloud):
    cloud.pool(autoscaling={"enabled": True, "minNodeCount": 1, "maxNodeCount": 3})
    seen = update(cloud, {"autoscaling.max_node_count": 5})
    assert seen["autoscaling"] == {"min_node_count": 1, "max_node_count": 5, "location_policy": "BALANCED"}
    assert "node_count" not in seen
    assert "autoscaling" not in update(cloud, {"autoscaling": None})


def test_blue_green_leaves_the_surge_settings_behind(cloud):
    cloud.pool()
    update(cloud, {"upgrade_settings.strategy": "BLUE_GREEN"})
    assert cloud.sent() == [{"upgradeSettings": {"strategy": "BLUE_GREEN"}}]


def test_version_is_sent_unless_the_prefix_already_fits(cloud):
    cloud.pool()
    current = cloud.get(POOL.id)["version"]
    update(cloud, {"version": ".".join(current.split(".")[:2])})
    assert cloud.writes() == []
    cloud.patch(POOL.id, {"version": "1.20.1-gke.1"})
    assert update(cloud, {"version": current})["version"] == current


def test_gkes_own_labels_and_taints_stay(cloud):
    cloud.pool({"taints": [TAINT, GKE_TAINT], "resourceLabels": {"old": "x", "goog-gke-example": "y"}})
    seen = update(cloud, {"node_config.taints": [], "node_config.resource_labels": {"new": "z"}})[
        "node_config"
    ]
    assert seen["taints"] == [GKE_TAINT]
    assert seen["resource_labels"].keys() >= {"new", "goog-gke-example"}
    assert "old" not in seen["resource_labels"]


def test_only_the_jobs_fields_change(cloud):
    cloud.pool({"kubeletConfig": {"podPidsLimit": "1024", "cpuManagerPolicy": "static"}})
    config = {"kubelet_config": {"pod_pids_limit": 2048, "cpu_manager_policy": "none"}, "tags": ["web"]}
    seen = cloud.run(
        POOL, "pool-update", "node_config.kubelet_config.pod_pids_limit", {"node_config": config}
    )
    assert seen["node_config"]["kubelet_config"]["cpu_manager_policy"] == "static"
    assert len(cloud.writes()) == 1


def test_each_concern_has_its_own_call_and_a_live_one_none(cloud):
    cloud.pool({"tags": ["b", "a"]})
    update(
        cloud,
        {
            "node_config.tags": ["a", "b"],
            "node_config.machine_type": "n2-standard-8",
            "node_config.disk_size_gb": 200,
            "node_locations": ["us-central1-b"],
        },
    )
    assert cloud.sent() == [
        {"locations": ["us-central1-b"]},
        {"machineType": "n2-standard-8", "diskSizeGb": "200"},
    ]


@pytest.mark.parametrize("field", [GPUS, f"{GPUS}.gpu_driver_installation_config.gpu_driver_version"])
def test_gpu_driver_travels_in_the_full_entry(cloud, field):
    driver = "gpuDriverInstallationConfig"
    cloud.pool(
        {"machineType": "g2-standard-4", "accelerators": [{**L4, driver: {"gpuDriverVersion": "DEFAULT"}}]}
    )
    gpus = [
        {"type": "nvidia-tesla-t4", "count": 0},
        {
            "type": "nvidia-l4",
            "count": 1.0,
            "gpu_driver_installation_config": {"gpu_driver_version": "LATEST"},
        },
    ]
    seen = cloud.run(POOL, "pool-update", field, nest(GPUS, gpus))
    assert cloud.sent() == [{"accelerators": [{**L4, driver: {"gpuDriverVersion": "LATEST"}}]}]
    assert dig(seen, GPUS) == gpus[1:]


def test_gpu_sharing_keeps_the_driver(cloud):
    entry = {**L4, "gpuDriverInstallationConfig": {"gpuDriverVersion": "DEFAULT"}}
    cloud.pool({"machineType": "g2-standard-4", "accelerators": [entry]})
    sharing = {"gpu_sharing_strategy": "TIME_SHARING", "max_shared_clients_per_gpu": 2}
    gpus = [{"type": "nvidia-l4", "count": 1, "gpu_sharing_config": sharing}]
    cloud.run(POOL, "pool-update", f"{GPUS}.gpu_sharing_config", nest(GPUS, gpus))
    shared = {"gpuSharingStrategy": "TIME_SHARING", "maxSharedClientsPerGpu": "2"}
    assert cloud.sent() == [{"accelerators": [{**entry, "gpuSharingConfig": shared}]}]


def test_confidential_technology_is_switched_by_way_of_off(cloud):
    cloud.pool({"confidentialNodes": {**ON, "confidentialInstanceType": "SEV"}})
    config = {
        "machine_type": "c3-standard-4",
        "confidential_nodes": {**ON, "confidential_instance_type": "TDX"},
    }
    fields = ["node_config.machine_type", "node_config.confidential_nodes.confidential_instance_type"]
    cloud.run(POOL, "pool-update", fields, {"node_config": config})
    assert cloud.sent() == [
        {"confidentialNodes": {}},
        {"machineType": "c3-standard-4"},
        {"confidentialNodes": {**ON, "confidentialInstanceType": "TDX"}},
    ]


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"node_config.spot": True}, "cannot change node_config.spot"),
        ({"node_config.max_run_duration": None}, "no call that clears"),
        ({GPUS: [{"type": "nvidia-l4", "count": 2}]}, "type or count"),
        ({"node_config.kubelet_config": {"newer": 1}}, "cannot express node_config.kubelet_config.newer"),
        ({"node_config.logging_variant": "NEWER"}, "installed google-cloud-container"),
    ],
)
def test_an_impossible_call_stops_the_job_before_any_write(cloud, changes, reason):
    cloud.pool({"maxRunDuration": "3600s"})
    with pytest.raises(RouteError, match=reason):
        update(cloud, {"management.auto_repair": False, **changes})
    assert cloud.writes() == []


def test_an_inline_pool_is_addressed_by_name(cloud):
    cloud.pool()
    seen = cloud.run(
        CLUSTER, "pool-update", "node_config.tags", nest("node_config.tags", ["a"]), "default-pool"
    )
    assert [pool["node_config"].get("tags") for pool in seen["node_pools"]] == [["a"], None]
    with pytest.raises(RouteError, match=r"node pool other .* no longer exists") as caught:
        cloud.run(CLUSTER, "pool-update", "node_config.tags", {}, "other")
    assert type(caught.value) is RouteError


def test_adding_and_removing_twice_writes_once(cloud):
    cloud.cluster()
    for route, names in [("pool-add", ["default-pool", "workers"]), ("pool-remove", ["default-pool"])]:
        for _ in range(2):
            seen = cloud.run(CLUSTER, route, (), {"node_count": 2}, "workers")
            assert [pool["name"] for pool in seen["node_pools"]] == names
    assert [write.method for write in cloud.writes()] == ["POST", "DELETE"]


@pytest.mark.parametrize(
    ("target", "exists", "methods"),
    [(CLUSTER, True, ["DELETE", "POST"]), (POOL, True, ["DELETE", "POST"]), (CLUSTER, False, ["POST"])],
)
def test_rebuild_ends_with_the_new_pool(cloud, target, exists, methods):
    cloud.pool() if exists else cloud.cluster()
    cloud.run(target, "pool-rebuild", "node_config.spot", nest("node_config.spot", True), "workers")
    assert cloud.get(POOL.id)["config"]["spot"] is True
    assert [write.method for write in cloud.writes()] == methods


@pytest.mark.parametrize(
    ("values", "reason"),
    [
        (nest("node_config.host_maintenance_policy.maintenance_interval", "PERIODIC"), "cannot express"),
        (nest("node_config.taints", [{**TAINT, "effect": "NoSchedule"}]), "cannot send"),
        ({"node_count": 1, "initial_node_count": 1}, "both initial_node_count and node_count"),
        (nest("upgrade_settings.blue_green_settings.node_pool_soak_duration", "60s"), "do not suit"),
    ],
)
def test_rebuild_deletes_nothing_for_a_pool_it_cannot_create(cloud, values, reason):
    cloud.pool()
    with pytest.raises(RouteError, match=reason):
        cloud.run(CLUSTER, "pool-rebuild", (), values, "workers")
    assert cloud.writes() == []


def test_an_explicit_false_is_sent(cloud):
    cloud.cluster()
    config = {"flex_start": False, "kubelet_config": {"single_process_oom_kill": False}}
    cloud.run(CLUSTER, "pool-add", (), {"node_config": config}, "new")
    sent = cloud.sent()[0]["nodePool"]["config"]
    assert (sent["flexStart"], sent["kubeletConfig"]["singleProcessOomKill"]) == (False, False)
