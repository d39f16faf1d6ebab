"""The emulator's own behaviour, through plain HTTP and Google's Python clients."""

import base64
import json
import uuid

import pytest
import requests
from google.api_core import exceptions
from google.cloud import compute_v1, container_v1, container_v1beta1, dataproc_v1
from google.oauth2.credentials import Credentials

from sandbox.emulator import Emulator, Fault

CLUSTER = "projects/p/locations/us-central1-a/clusters/main"
POOL = f"{CLUSTER}/nodePools/default-pool"
ETL = "projects/p/regions/us-central1/clusters/etl"
VM = "projects/p/zones/us-central1-a/instances/vm"
DISK = "projects/p/zones/us-central1-a/disks/vm"
NETWORK = "projects/p/global/networks/vpc"
SUBNET = "projects/p/regions/us-central1/subnetworks/nodes"
AUTH = "https://www.googleapis.com/auth/"
DNS_CACHE_ON = {"update": {"desiredAddonsConfig": {"dnsCacheConfig": {"enabled": True}}}}
GPU = {"acceleratorType": "nvidia-l4", "acceleratorCount": 1}


class Api:
    def __init__(self, cloud):
        self.cloud = cloud
        self.session = requests.Session()
        self.session.trust_env = False
        self.session.headers["Authorization"] = "Bearer dummy"

    def __call__(self, method, path, body=None, **query):
        version = "v1" if "/clusters" in path or "/locations/" in path else "compute/v1"
        return self.session.request(method, f"{self.cloud.url}/{version}/{path}", json=body, params=query)

    def ok(self, method, path, body=None, **query):
        reply = self(method, path, body, **query)
        assert reply.status_code == 200, reply.text
        return reply.json()

    def refusal(self, method, path, body=None, **query):
        error = self(method, path, body, **query).json()["error"]
        return f"{error['code']} {error['message']}"

    def poll(self, operation):
        return self.ok("GET", f"projects/p/locations/us-central1-a/operations/{operation['name']}")

    def create(self, resource_id, **fields):
        collection, _, name = resource_id.rpartition("/")
        body = {"name": name, **fields}
        if resource_id == ETL:
            body = {"clusterName": name, "config": fields}
        elif collection.endswith("/clusters"):
            body = {"cluster": {"initialNodeCount": 1, **body}}
        elif collection.endswith("/nodePools"):
            body = {"nodePool": body}
        elif collection.endswith("/instances"):
            image = "projects/debian-cloud/global/images/family/debian-12"
            disk = {"boot": True, "autoDelete": True, "initializeParams": {"sourceImage": image}}
            body = {"machineType": "n1-standard-1", "disks": [disk], "networkInterfaces": [{}], **body}
        self.ok("POST", collection, body)
        return self.cloud.get(resource_id)

    def client(self, client_class):
        options = {"api_endpoint": self.cloud.url}
        return client_class(credentials=Credentials("dummy"), transport="rest", client_options=options)


@pytest.fixture
def cloud(monkeypatch):
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    with Emulator() as emulator:
        yield emulator


@pytest.fixture
def api(cloud):
    return Api(cloud)


@pytest.fixture
def cluster(api):
    created = api.create(CLUSTER)
    api.cloud.clear_requests()
    return created


def dns_cache(cloud):
    return cloud.get(CLUSTER)["addonsConfig"].get("dnsCacheConfig")


class TestRequests:
    def test_a_bearer_token_is_required_and_can_be_restricted(self, api, cloud, cluster):
        cloud.tokens = {"other"}
        assert api("GET", CLUSTER).status_code == 401
        cloud.tokens = {"dummy"}
        assert api("GET", CLUSTER).status_code == 200
        cloud.tokens = None
        del api.session.headers["Authorization"]
        assert api("GET", CLUSTER).status_code == 401

    @pytest.mark.parametrize(
        ("path", "body", "complaint"),
        [
            (
                CLUSTER,
                {"cluster": {"addonsConfig": {"dnsCache": {}}}},
                "\"dnsCache\" at 'cluster.addonsConfig'",
            ),
            (CLUSTER, {"cluster": {"releaseChannel": {"channel": "FAST"}}}, "cluster.releaseChannel.channel"),
            (CLUSTER, {"cluster": {"initialNodeCount": "many"}}, "cluster.initialNodeCount"),
            (CLUSTER, {"cluster": {"name": "Main"}}, "Invalid name"),
            (ETL, {"config": {"workers": 2}}, '"workers"'),
            (VM, {"scheduling": {"preemptible": "yes"}}, "scheduling.preemptible"),
            (VM, {"scheduling": {"provisioningModel": "CHEAP"}}, "scheduling.provisioningModel"),
            (VM, ["not an object"], "Invalid JSON payload"),
        ],
    )
    def test_a_bad_body_is_rejected_by_name(self, api, cloud, path, body, complaint):
        refusal = api.refusal("POST", path.rpartition("/")[0], body)
        assert refusal.startswith("400") and complaint in refusal
        assert cloud.ids() == []

    def test_what_is_not_modelled_fails_loudly(self, api, cloud, cluster):
        assert api("POST", f"{CLUSTER}:startIpRotation", {}).status_code == 501
        assert len(cloud.unmodelled) == 1 and "startIpRotation" in cloud.unmodelled[0]

    def test_integer_enums_are_logged_both_ways_and_answered_by_name(self, api, cloud, cluster):
        update = {"desired_release_channel": {"channel": "STABLE"}}
        api.client(container_v1.ClusterManagerClient).update_cluster(name=CLUSTER, update=update)
        (request,) = cloud.writes()
        assert request.body["update"] == {"desiredReleaseChannel": {"channel": 3}}
        assert request.named_body["update"] == {"desiredReleaseChannel": {"channel": "STABLE"}}
        assert cloud.get(CLUSTER)["releaseChannel"] == {"channel": "STABLE"}

    @pytest.mark.parametrize("version", ["v1", "v1beta1", "v1beta1/v1"])
    def test_every_version_reads_one_store(self, api, cloud, cluster, version):
        assert api.session.get(f"{cloud.url}/{version}/{CLUSTER}").json() == cluster

    def test_a_key_and_impersonation_yield_tokens_that_name_the_account(self, api, cloud):
        claims = base64.urlsafe_b64encode(json.dumps({"iss": "key@p"}).encode()).decode().rstrip("=")
        form = {"grant_type": "urn:ietf:params:oauth:grant-type:jwt-bearer", "assertion": f"h.{claims}.s"}
        token = api.session.post(cloud.token_uri, data=form).json()["access_token"]
        assert token == cloud.token_for("key@p")
        assert api.session.post(cloud.token_uri, data={"assertion": "junk"}).status_code == 400

        url = f"{cloud.url}/v1/projects/-/serviceAccounts/deploy@p:generateAccessToken"
        body = {"scope": [f"{AUTH}cloud-platform"], "lifetime": "3600s"}
        answer = api.session.post(url, json=body, headers={"Authorization": f"Bearer {token}"}).json()
        assert answer["accessToken"] == cloud.token_for("deploy@p")
        assert cloud.requests[-1].token == token
        assert cloud.writes() == []


class TestGke:
    def test_addons_left_out_stay_and_false_is_dropped(self, api, cloud, cluster):
        api.ok("PUT", CLUSTER, DNS_CACHE_ON)
        api.ok("PUT", CLUSTER, {"update": {"desiredAddonsConfig": {"httpLoadBalancing": {"disabled": True}}}})
        assert dns_cache(cloud) == {"enabled": True}
        api.ok("PUT", CLUSTER, {"update": {"desiredAddonsConfig": {"dnsCacheConfig": {"enabled": False}}}})
        assert dns_cache(cloud) == {}

    @pytest.mark.parametrize(
        ("message", "path"), [("ClusterUpdate", CLUSTER), ("UpdateNodePoolRequest", POOL)]
    )
    def test_every_update_field_is_modelled(self, api, cloud, cluster, message, path):
        for version, client in (("v1", container_v1), ("v1beta1", container_v1beta1)):
            for field in getattr(client, message).pb().DESCRIPTOR.fields:
                value = {field.CPPTYPE_STRING: "1.32", field.CPPTYPE_BOOL: True}.get(field.cpp_type, 1)
                if field.message_type:
                    value = "60s" if field.message_type.name == "Duration" else {}
                body = {field.json_name: [value] if field.is_repeated else value}
                body = {"update": body} if path == CLUSTER else body
                api.session.put(f"{cloud.url}/{version}/{path}", json=body)
        assert cloud.unmodelled == []
        assert len(cloud.effects) > len(cloud.writes()) * 2 / 3

    def test_an_update_holds_exactly_one_change(self, api, cluster):
        two = {"update": {**DNS_CACHE_ON["update"], "desiredShieldedNodes": {}}}
        assert "Only one field" in api.refusal("PUT", CLUSTER, two)
        assert "Must specify" in api.refusal("PUT", CLUSTER, {"update": {}})

    def test_an_old_etag_is_refused(self, api, cluster):
        body = {"update": {**DNS_CACHE_ON["update"], "etag": cluster["etag"]}}
        assert [api("PUT", CLUSTER, body).status_code for _ in range(2)] == [200, 409]

    @pytest.mark.parametrize(
        ("wanted", "version"),
        [("1.32", "1.32.4-gke.1415000"), ("1.3", "1.3.1-gke.1000000"), ("1.31.2-gke.5", "1.31.2-gke.5")],
    )
    def test_version_prefixes_resolve(self, api, cluster, wanted, version):
        assert api.create(f"{CLUSTER}/nodePools/more", version=wanted)["version"] == version

    def test_a_gpu_driver_can_change_but_not_the_count(self, api, cloud, cluster):
        pool = f"{CLUSTER}/nodePools/gpu"
        api.create(pool, config={"accelerators": [GPU]})
        driver = {"gpuDriverInstallationConfig": {"gpuDriverVersion": "LATEST"}}
        api.ok("PUT", pool, {"accelerators": [{**GPU, **driver}]})
        assert cloud.get(pool)["config"]["accelerators"] == [{**GPU, "acceleratorCount": "1", **driver}]
        assert "cannot be updated" in api.refusal(
            "PUT", pool, {"accelerators": [{**GPU, "acceleratorCount": 2}]}
        )

    def test_deleting_takes_the_pools_and_a_namesake_is_a_new_incarnation(self, api, cloud, cluster):
        api.ok("DELETE", CLUSTER)
        assert cloud.ids() == []
        again = api.create(CLUSTER)
        assert again["instanceGroupUrls"] != cluster["instanceGroupUrls"]
        endpoints = [each["controlPlaneEndpointsConfig"]["dnsEndpointConfig"] for each in (cluster, again)]
        assert endpoints[0] != endpoints[1]


class TestDataproc:
    def test_three_scopes_join_an_explicit_list(self, api):
        created = api.create(ETL, gceClusterConfig={"serviceAccountScopes": [f"{AUTH}pubsub"]})
        scopes = ["cloud.useraccounts.readonly", "devstorage.read_write", "logging.write", "pubsub"]
        assert created["config"]["gceClusterConfig"]["serviceAccountScopes"] == [AUTH + s for s in scopes]

    @pytest.mark.parametrize(
        ("image", "sent", "expected"), [("2.1", None, False), ("2.2", None, True), ("2.2", False, False)]
    )
    def test_internal_ip_only_defaults_by_image(self, api, image, sent, expected):
        created = api.create(
            ETL, softwareConfig={"imageVersion": image}, gceClusterConfig={"internalIpOnly": sent}
        )
        assert created["config"]["gceClusterConfig"]["internalIpOnly"] is expected

    def test_masks_combine_and_a_masked_field_with_no_value_is_cleared(self, api):
        api.create(ETL, lifecycleConfig={"idleDeleteTtl": "600s", "idleStopTtl": "300s"})
        masks = ["config.lifecycle_config.idle_stop_ttl", "config.secondary_worker_config.num_instances"]
        request = {"project_id": "p", "region": "us-central1", "cluster_name": "etl"}
        request["cluster"] = {"config": {"secondary_worker_config": {"num_instances": 3}}}
        request["update_mask"] = {"paths": masks}
        config = api.client(dataproc_v1.ClusterControllerClient).update_cluster(request).result().config
        assert config.secondary_worker_config.num_instances == 3
        assert "idle_delete_ttl" in config.lifecycle_config and "idle_stop_ttl" not in config.lifecycle_config

    def test_a_fixed_field_has_no_mask(self, api):
        api.create(ETL)
        assert "not supported" in api.refusal("PATCH", ETL, {}, updateMask="config.software_config")

    def test_a_node_group_is_resized(self, api):
        group = {"roles": ["DRIVER"], "nodeGroupConfig": {"numInstances": 1}}
        api.create(ETL, auxiliaryNodeGroups=[{"nodeGroupId": "drivers", "nodeGroup": group}])
        client = api.client(dataproc_v1.NodeGroupControllerClient)
        name = f"{ETL}/nodeGroups/drivers"
        client.resize_node_group(name=name, size=3).result()
        assert client.get_node_group(name=name).node_group_config.num_instances == 3


class TestCompute:
    @pytest.mark.parametrize(
        ("verb", "body"),
        [
            ("setScheduling", {"provisioningModel": "SPOT", "preemptible": True, "automaticRestart": False}),
            ("setMachineResources", {"guestAccelerators": [GPU]}),
            ("setMachineType", {"machineType": "zones/us-central1-a/machineTypes/n1-standard-2"}),
        ],
    )
    def test_some_changes_need_a_stopped_vm(self, api, cloud, verb, body):
        before = api.create(VM, scheduling={"onHostMaintenance": "TERMINATE"})
        assert "must be stopped" in api.refusal("POST", f"{VM}/{verb}", body)
        assert cloud.get(VM) == before
        api.ok("POST", f"{VM}/stop")
        stopped = cloud.get(VM)
        api.ok("POST", f"{VM}/{verb}", body)
        assert cloud.get(VM) != stopped

    def test_the_restart_policy_changes_while_running(self, api, cloud):
        api.create(VM)
        api.ok("POST", f"{VM}/setScheduling", {"automaticRestart": False})
        assert cloud.get(VM)["scheduling"]["automaticRestart"] is False

    def test_metadata_needs_the_current_fingerprint(self, api):
        body = {**api.create(VM)["metadata"], "items": [{"key": "role", "value": "web"}]}
        assert [api("POST", f"{VM}/setMetadata", body).status_code for _ in range(2)] == [200, 412]

    def test_update_loses_what_it_leaves_out(self, api, cloud):
        api.create(VM, labels={"team": "search"})
        client, where = api.client(compute_v1.InstancesClient), {"project": "p", "zone": "us-central1-a"}
        instance = client.get(**where, instance="vm")
        instance.labels, instance.description = {}, "new"
        client.update_unary(**where, instance="vm", instance_resource=instance)
        assert (cloud.get(VM)["description"], cloud.get(VM).get("labels")) == ("new", None)

    def test_a_disk_only_grows_and_goes_with_its_vm(self, api, cloud):
        api.create(VM)
        assert "must be larger" in api.refusal("POST", f"{DISK}/resize", {"sizeGb": 5})
        assert "pd-standard" in api.refusal("PATCH", DISK, {"provisionedIops": 1}, paths="provisionedIops")
        api.ok("POST", f"{DISK}/resize", {"sizeGb": 20})
        assert cloud.get(VM)["disks"][0]["diskSizeGb"] == "20"
        api.ok("DELETE", VM)
        assert cloud.ids() == []

    @pytest.mark.parametrize(
        ("user", "fields"),
        [
            (CLUSTER, {"network": "vpc", "subnetwork": "nodes"}),
            (ETL, {"gceClusterConfig": {"subnetworkUri": "nodes"}}),
            (VM, {"networkInterfaces": [{"subnetwork": SUBNET}]}),
        ],
    )
    def test_a_subnetwork_in_use_cannot_be_deleted(self, api, user, fields):
        api.create(SUBNET, network=NETWORK, ipCidrRange="10.0.0.0/24")
        api.create(user, **fields)
        assert f"being used by '{user}'" in api.refusal("DELETE", SUBNET)
        api.ok("DELETE", user)
        api.ok("DELETE", SUBNET)
        assert api("GET", SUBNET).status_code == 404

    def test_ranges_only_widen_and_never_overlap_in_one_network(self, api, cloud):
        api.create(SUBNET, network=NETWORK, ipCidrRange="10.0.0.0/24")
        api.create(f"{SUBNET}2", network=NETWORK, ipCidrRange="10.0.2.0/24")
        api.create(f"{SUBNET}3", network="elsewhere", ipCidrRange="10.0.0.0/16")
        expand = f"{SUBNET}/expandIpCidrRange"
        assert "superset" in api.refusal("POST", expand, {"ipCidrRange": "10.0.0.0/25"})
        assert "conflicts" in api.refusal("POST", expand, {"ipCidrRange": "10.0.0.0/22"})
        api.ok("POST", expand, {"ipCidrRange": "10.0.0.0/23"})
        assert cloud.get(SUBNET)["ipCidrRange"] == "10.0.0.0/23"


class TestTampering:
    def test_a_creation_patch_reaches_the_vm_and_its_disk(self, api, cloud):
        cloud.on_create("*/instances/vm", {"cpuPlatform": None, "_disk": {"provisionedIops": "3600"}})
        assert "cpuPlatform" not in api.create(VM)
        assert cloud.get(DISK)["provisionedIops"] == "3600"

    def test_pools_can_drift_in_size_and_number(self, api, cloud, cluster):
        groups = "projects/p/zones/us-central1-a/instanceGroupManagers"
        cloud.patch(POOL, {"_targetSize": 4})
        assert [group["targetSize"] for group in api.ok("GET", groups)["items"]] == [4]
        pool = {"name": "new", "initialNodeCount": 2, "instanceGroupUrls": [f"https://host/{groups}/new-grp"]}
        cloud.patch(CLUSTER, {"nodePools": [pool]})
        assert [group["targetSize"] for group in api.ok("GET", groups)["items"]] == [2]
        assert cloud.ids("*/nodePools/*") == [f"{CLUSTER}/nodePools/new"]

    def test_removal_is_seen_by_the_api_but_is_no_request(self, api, cloud, cluster):
        cloud.remove(POOL)
        assert api("GET", POOL).status_code == 404
        assert "nodeConfig" not in cloud.get(CLUSTER)
        assert cloud.writes() == []
        with pytest.raises(KeyError, match="default-pool"):
            cloud.patch(POOL, {})


class TestFaults:
    def test_a_busy_cluster_answers_as_gke_does(self, api, cloud, cluster):
        cloud.inject(Fault("PUT", "/clusters/main$", "busy"))
        client = api.client(container_v1.ClusterManagerClient)
        with pytest.raises(exceptions.BadRequest, match="incompatible operation") as raised:
            client.update_cluster(name=CLUSTER, update={"desired_locations": ["us-central1-b"]})
        assert [detail["reason"] for detail in raised.value.details] == ["CLUSTER_ALREADY_HAS_OPERATION"]

    def test_a_fault_skips_then_fires_then_is_spent(self, api, cloud, cluster):
        fault = cloud.inject(Fault("GET|PUT", "main", "status", 2, status=429, skip=1))
        assert [api("GET", CLUSTER).status_code for _ in range(4)] == [200, 429, 429, 200]
        assert fault.fired == 2

    def test_a_fault_can_pick_a_request_by_its_body(self, api, cloud, cluster):
        cloud.inject(Fault("*", "", "status", None, status=403, body_regex="dnsCacheConfig"))
        assert api("PUT", CLUSTER, {"update": {"desiredShieldedNodes": {}}}).status_code == 200
        assert api("PUT", CLUSTER, DNS_CACHE_ON).status_code == 403
        cloud.clear_faults()
        assert api("PUT", CLUSTER, DNS_CACHE_ON).status_code == 200

    @pytest.mark.parametrize(("kind", "applied"), [("drop", False), ("lost_reply", True)])
    def test_a_connection_breaks_before_or_after_the_write(self, api, cloud, cluster, kind, applied):
        cloud.inject(Fault("PUT", "main", kind))
        with pytest.raises(requests.ConnectionError):
            api("PUT", CLUSTER, DNS_CACHE_ON)
        assert [request.status for request in cloud.writes()] == [0]
        assert bool(dns_cache(cloud)) == bool(cloud.effects) == applied

    def test_a_request_id_makes_a_retry_harmless(self, api, cloud):
        api.create(VM)
        cloud.clear_requests()
        cloud.inject(Fault("POST", "/stop$", "lost_reply", status=502))
        request_id = uuid.uuid4()
        assert [api("POST", f"{VM}/stop", requestId=request_id).status_code for _ in range(2)] == [502, 200]
        assert [effect.target for effect in cloud.effects] == [VM]
        assert "non-zero UUID" in api.refusal("POST", f"{VM}/stop", requestId=uuid.UUID(int=0))

    def test_after_a_stale_fault_only_a_fresh_fingerprint_works(self, api, cloud):
        old = api.create(VM)["tags"]
        cloud.inject(Fault("POST", "setTags", "stale"))
        assert [api("POST", f"{VM}/setTags", old).status_code for _ in range(2)] == [412, 412]
        assert api("POST", f"{VM}/setTags", cloud.get(VM)["tags"]).status_code == 200

    @pytest.mark.parametrize(("kind", "message"), [("operation_error", "No room."), ("no_effect", None)])
    def test_an_operation_can_end_without_effect(self, api, cloud, cluster, kind, message):
        cloud.inject(Fault("PUT", "main", kind, message="No room."))
        operation = api.poll(api.ok("PUT", CLUSTER, DNS_CACHE_ON))
        assert (operation["status"], operation.get("statusMessage")) == ("DONE", message)
        assert (cloud.get(CLUSTER), cloud.effects) == (cluster, [])

    def test_the_clients_understand_failed_operations(self, api, cloud):
        api.create(ETL)
        api.create(VM)
        cloud.inject(Fault("*", "", "operation_error", 2, message="No room."))
        dataproc = api.client(dataproc_v1.ClusterControllerClient)
        with pytest.raises(exceptions.GoogleAPICallError, match="No room"):
            dataproc.delete_cluster(project_id="p", region="us-central1", cluster_name="etl").result()
        name = api.ok("DELETE", VM)["name"]
        waited = api.client(compute_v1.ZoneOperationsClient).wait(
            project="p", zone="us-central1-a", operation=name
        )
        assert [error.message for error in waited.error.errors] == ["No room."]
        assert cloud.get(ETL) and cloud.get(VM)

    def test_a_slow_operation_keeps_the_cluster_busy_and_lands_at_its_end(self, api, cloud, cluster):
        cloud.inject(Fault("PUT", "main", "slow", polls=3))
        operation = api.ok("PUT", CLUSTER, DNS_CACHE_ON)
        assert api.ok("GET", CLUSTER)["status"] == "RECONCILING"
        assert operation["name"] in api.refusal("DELETE", POOL)
        assert dns_cache(cloud) is None
        assert [api.poll(operation)["status"] for _ in range(2)] == ["RUNNING", "DONE"]
        assert dns_cache(cloud) == {"enabled": True}

    def test_drift_during_a_slow_operation_survives_it(self, api, cloud, cluster):
        cloud.inject(Fault("PUT", "main", "slow", seconds=3600))
        api.ok("PUT", CLUSTER, DNS_CACHE_ON)
        cloud.patch(CLUSTER, {"description": "edited"})
        cloud.finish_operations()
        assert (cloud.get(CLUSTER)["description"], dns_cache(cloud)) == ("edited", {"enabled": True})

    def test_callbacks_see_the_cloud_on_either_side_of_the_write(self, api, cloud, cluster):
        seen = []
        for kind in ("after", "before"):
            cloud.inject(Fault("PUT", "main", kind, callback=lambda request: seen.append(dns_cache(cloud))))
        api.ok("PUT", CLUSTER, DNS_CACHE_ON)
        assert seen == [None, {"enabled": True}]

    def test_a_misspelt_fault_is_refused(self):
        with pytest.raises(ValueError, match="lost_reply"):
            Fault("PUT", "", "lost")
        with pytest.raises(ValueError, match="need a callback"):
            Fault("PUT", "", "before")
