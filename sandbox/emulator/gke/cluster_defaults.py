"""What GKE adds to, drops from and respells in a cluster. Recorded, unless a comment says otherwise."""

import ipaddress
import secrets
from base64 import b64encode

from sandbox.emulator.compute import networks
from sandbox.emulator.documents import PROJECT_NUMBER, Json, assign, clone, fill, lookup, now
from sandbox.emulator.errors import Unmodelled, invalid
from sandbox.emulator.gke import model, versions
from sandbox.emulator.gke.pool_defaults import DEFAULT_SCOPES, add_pool
from sandbox.emulator.names import is_zone, location_of, name_of, project_of, region_of
from sandbox.emulator.store import Transaction

_DNS_CACHE_BY_DEFAULT = (1, 34, 1, 3720000)
_IP_ENDPOINTS = "controlPlaneEndpointsConfig.ipEndpointsConfig"
_AUTH = "https://www.googleapis.com/auth/"
_MONITORED = "SYSTEM_COMPONENTS STORAGE HPA POD DAEMONSET DEPLOYMENT STATEFULSET CADVISOR KUBELET DCGM JOBSET"

_DEFAULTS: Json = {
    "autopilot": {},
    "autoscaling": {},
    "databaseEncryption": {"state": "DECRYPTED"},
    "defaultMaxPodsConstraint": {"maxPodsPerNode": "110"},
    "enterpriseConfig": {"clusterTier": "STANDARD"},
    "legacyAbac": {},
    "loggingService": "logging.googleapis.com/kubernetes",
    "master": {},
    "masterAuth": {"clientCertificateConfig": {}},
    "monitoringService": "monitoring.googleapis.com/kubernetes",
    "networkConfig": {"defaultSnatStatus": {}, "serviceExternalIpsConfig": {}},
    "nodePoolAutoConfig": {"nodeKubeletConfig": {"insecureKubeletReadonlyPortEnabled": False}},
    "nodePoolDefaults": {
        "nodeConfigDefaults": {
            "loggingConfig": {"variantConfig": {"variant": "DEFAULT"}},
            "nodeKubeletConfig": {"insecureKubeletReadonlyPortEnabled": False},
        }
    },
    "notificationConfig": {"pubsub": {}},
    "privateCluster": True,
    "protectConfig": {
        "workloadConfig": {"auditMode": "BASIC"},
        "workloadVulnerabilityMode": "WORKLOAD_VULNERABILITY_MODE_UNSPECIFIED",
    },
    "rbacBindingConfig": {
        "enableInsecureBindingSystemAuthenticated": True,
        "enableInsecureBindingSystemUnauthenticated": True,
    },
    "securityPostureConfig": {"mode": "BASIC", "vulnerabilityMode": "VULNERABILITY_MODE_UNSPECIFIED"},
    "userManagedKeysConfig": {},
}
_PROVISIONED_POOLS: Json = {
    "imageType": "COS_CONTAINERD",
    "oauthScopes": DEFAULT_SCOPES,
    "serviceAccount": "default",
}
_UNTIL_1_34: Json = {
    "anonymousAuthenticationConfig": {"mode": "ENABLED"},
    "podAutoscaling": {"hpaProfile": "HPA_PROFILE_UNSPECIFIED"},
}
_FROM_1_35: Json = {
    "anonymousAuthenticationConfig": {"mode": "LIMITED"},
    "autoscaling": {"autoprovisioningNodePoolDefaults": {}},
    "controlPlaneEgress": {"mode": "VIA_CONTROL_PLANE"},
    "controlPlaneEndpointsConfig": {"dnsEndpointConfig": {"enableK8sCertsViaDns": False}},
    "podAutoscaling": {"hpaProfile": "PERFORMANCE"},
}


def build_cluster(tx: Transaction, cluster_id: str, cluster: Json) -> None:
    """Turn the body of a create request into the cluster that a read returns."""
    location = location_of(cluster_id)
    version = versions.resolve(cluster.get("initialClusterVersion"), tx.store.gke_version)
    identity = secrets.token_hex(32)
    fill(cluster, _DEFAULTS)
    fill(cluster, _FROM_1_35 if versions.numbers(version) >= (1, 35) else _UNTIL_1_34)
    cluster.setdefault("releaseChannel", {"channel": "REGULAR"})
    cluster.setdefault("shieldedNodes", {"enabled": True})
    cluster.setdefault("locations", [location] if is_zone(location) else [f"{location}-{z}" for z in "abc"])
    cluster.update(
        createTime=now(),
        currentMasterVersion=version,
        currentNodeVersion=version,
        id=identity,
        initialClusterVersion=version,
        location=location,
        selfLink=model.self_link(cluster_id),
        status="RUNNING",
        zone=location,
    )
    cluster["masterAuth"]["clusterCaCertificate"] = b64encode(f"CA of {identity}".encode()).decode()
    # Documented: a client certificate is issued on request.
    if lookup(cluster, "masterAuth.clientCertificateConfig.issueClientCertificate"):
        cluster["masterAuth"]["clientCertificate"] = b64encode(f"Client of {identity}".encode()).decode()
    _build_addons(cluster)
    _build_telemetry(cluster)
    _build_network(tx, cluster_id, cluster)
    _build_endpoints(tx, cluster)
    if cluster["autopilot"].get("enabled"):
        _build_autopilot(cluster_id, cluster)
    complete_cluster(cluster)
    _build_pools(tx, cluster_id, cluster)


def _build_addons(cluster: Json) -> None:
    addons = cluster.setdefault("addonsConfig", {})
    addons["gcePersistentDiskCsiDriverConfig"] = {"enabled": True}
    addons.setdefault("kubernetesDashboard", {"disabled": True})
    addons.setdefault("networkPolicyConfig", {"disabled": True})
    if versions.numbers(cluster["currentMasterVersion"]) >= _DNS_CACHE_BY_DEFAULT:
        addons.setdefault("dnsCacheConfig", {"enabled": True})


def _build_telemetry(cluster: Json) -> None:
    logged = {"enableComponents": ["SYSTEM_COMPONENTS", "WORKLOADS"]}
    monitored = {"enableComponents": _MONITORED.split()}
    logging, monitoring = cluster.setdefault("loggingConfig", {}), cluster.setdefault("monitoringConfig", {})
    logging.setdefault("componentConfig", {} if cluster["loggingService"] == "none" else logged)
    monitoring.setdefault("componentConfig", {} if cluster["monitoringService"] == "none" else monitored)
    monitoring.setdefault("managedPrometheusConfig", {"enabled": True})
    monitoring.setdefault("advancedDatapathObservabilityConfig", {})


def _build_network(tx: Transaction, cluster_id: str, cluster: Json) -> None:
    allocation = cluster.setdefault("ipAllocationPolicy", {})
    if allocation.get("createSubnetwork"):
        raise Unmodelled("ipAllocationPolicy.createSubnetwork")
    network, subnetwork = networks.connect(
        tx,
        project_of(cluster_id),
        region_of(cluster["location"]),
        cluster.get("network"),
        cluster.get("subnetwork"),
    )
    cluster.update(network=name_of(network), subnetwork=name_of(subnetwork))
    cluster["networkConfig"].update(network=network, subnetwork=subnetwork)

    ranges = networks.require(tx, subnetwork).get("secondaryIpRanges", [])
    named = {entry["rangeName"]: entry.get("ipCidrRange") for entry in ranges}
    pods = _place_range(
        named.get(allocation.get("clusterSecondaryRangeName"))
        or allocation.get("clusterIpv4CidrBlock")
        or cluster.get("clusterIpv4Cidr", "/14"),
        "10.112.0.0",
    )
    services = _place_range(
        named.get(allocation.get("servicesSecondaryRangeName"))
        or allocation.get("servicesIpv4CidrBlock", "/20"),
        "34.118.224.0",
    )
    cluster.update(clusterIpv4Cidr=pods, servicesIpv4Cidr=services)
    allocation.update(
        clusterIpv4Cidr=pods,
        clusterIpv4CidrBlock=pods,
        servicesIpv4Cidr=services,
        servicesIpv4CidrBlock=services,
    )
    # Recorded: `useIpAliases: false` comes back true. Documented: only `useRoutes` prevents that.
    if not allocation.get("useRoutes"):
        allocation["useIpAliases"] = True
    fill(
        allocation,
        {
            "clusterSecondaryRangeName": f"gke-{cluster['name']}-pods-{cluster['id'][:8]}",
            "networkTierConfig": {"networkTier": "NETWORK_TIER_DEFAULT"},
            "podCidrOverprovisionConfig": {},
            "stackType": "IPV4",
        },
    )


def _place_range(block: str, start: str) -> str:
    """A range given only by its size is put at `start`."""
    try:
        return str(ipaddress.IPv4Network(start + block if block.startswith("/") else block, strict=False))
    except ValueError:
        raise invalid(f"{block!r} is not a valid CIDR range.") from None


def _build_endpoints(tx: Transaction, cluster: Json) -> None:
    private = cluster.get("privateClusterConfig", {})
    if private.get("enablePrivateNodes"):
        cluster["networkConfig"].setdefault("defaultEnablePrivateNodes", True)
    if "masterIpv4CidrBlock" in private:
        private_endpoint = str(networks.parse_range(private["masterIpv4CidrBlock"])[2])
    else:
        private_endpoint = networks.next_address(tx, cluster["networkConfig"]["subnetwork"])
    host = f"gke-{cluster['id'][:36]}-{PROJECT_NUMBER}.{cluster['location']}.gke.goog"
    endpoints = {
        "dnsEndpointConfig": {"allowExternalTraffic": False, "endpoint": host},
        "ipEndpointsConfig": {
            # Clients older than controlPlaneEndpointsConfig say the same in other fields.
            "authorizedNetworksConfig": cluster.get("masterAuthorizedNetworksConfig", {}),
            "enablePublicEndpoint": not private.get("enablePrivateEndpoint"),
            "enabled": True,
            "privateEndpoint": private_endpoint,
        },
    }
    fill(cluster, {"controlPlaneEndpointsConfig": endpoints})
    assign(cluster, "privateClusterConfig.publicEndpoint", networks.next_public_address(tx))
    if "masterIpv4CidrBlock" in private:
        collection = cluster["networkConfig"]["subnetwork"].rpartition("/")[0]
        subnetwork = f"{collection}/gke-{cluster['name']}-{cluster['id'][:8]}-pe-subnet"
        lookup(cluster, _IP_ENDPOINTS).setdefault("privateEndpointSubnetwork", subnetwork)


def _build_autopilot(cluster_id: str, cluster: Json) -> None:
    """Documented: what Autopilot always switches on."""
    for addon in ("dnsCacheConfig", "gcpFilestoreCsiDriverConfig", "gcsFuseCsiDriverConfig"):
        cluster["addonsConfig"][addon] = {"enabled": True}
    cluster["autoscaling"]["enableNodeAutoprovisioning"] = True
    cluster["networkConfig"].update(datapathProvider="ADVANCED_DATAPATH", enableIntraNodeVisibility=True)
    cluster["shieldedNodes"] = {"enabled": True}
    cluster["verticalPodAutoscaling"] = {"enabled": True}
    cluster["workloadIdentityConfig"] = {"workloadPool": f"{project_of(cluster_id)}.svc.id.goog"}


def _build_pools(tx: Transaction, cluster_id: str, cluster: Json) -> None:
    pools = cluster.pop("nodePools", [])
    if pools and "initialNodeCount" in cluster:
        raise invalid("It's invalid to specify both cluster.initial_node_count and a node pool.")
    if not pools:
        if "initialNodeCount" not in cluster and not cluster["autopilot"].get("enabled"):
            raise invalid("Cluster.initial_node_count must be greater than zero.")
        pools = [{"name": "default-pool", "config": clone(cluster.get("nodeConfig", {}))}]
        assign(pools[0], "initialNodeCount", cluster.get("initialNodeCount"))
    for pool in pools:
        add_pool(tx, cluster_id, cluster, pool)


def complete_cluster(cluster: Json) -> None:
    """The defaults and mirrored fields that follow an update too."""
    for path in ("networkPolicy", "maintenancePolicy.window"):
        if lookup(cluster, path) == {}:
            assign(cluster, path, None)
    if daily := lookup(cluster, "maintenancePolicy.window.dailyMaintenanceWindow"):
        daily["duration"] = "PT4H0M0S"
    encryption = cluster["databaseEncryption"]
    encryption["currentState"] = f"CURRENT_STATE_{encryption.get('state', 'DECRYPTED')}"
    silent = cluster["loggingService"] == cluster["monitoringService"] == "none"
    telemetry = lookup(cluster, "clusterTelemetry.type") or "ENABLED"
    cluster["clusterTelemetry"] = {"type": "DISABLED" if silent else telemetry}
    if "cloudRunConfig" in cluster["addonsConfig"]:
        cluster["addonsConfig"]["cloudRunConfig"].setdefault(
            "loadBalancerType", "LOAD_BALANCER_TYPE_EXTERNAL"
        )
    if lookup(cluster, "confidentialNodes.enabled"):
        cluster["confidentialNodes"].setdefault("confidentialInstanceType", "SEV")
    _complete_autoscaling(cluster["autoscaling"])
    _mirror_endpoints(cluster)


def _complete_autoscaling(autoscaling: Json) -> None:
    autoscaling.setdefault("autoscalingProfile", "BALANCED")
    if not autoscaling.keys() & {"enableNodeAutoprovisioning", "autoprovisioningNodePoolDefaults"}:
        return
    defaults = autoscaling.setdefault("autoprovisioningNodePoolDefaults", {})
    if defaults.get("minCpuPlatform", "").lower() == "automatic":
        del defaults["minCpuPlatform"]
    if (upgrades := defaults.get("upgradeSettings")) is not None:
        upgrades.setdefault("strategy", "SURGE")
        assign(upgrades, "blueGreenSettings", upgrades.get("blueGreenSettings") or None)
    defaults.setdefault("management", {"autoRepair": True, "autoUpgrade": True})
    if autoscaling.get("enableNodeAutoprovisioning"):
        defaults.setdefault("oauthScopes", [f"{_AUTH}userinfo.email", f"{_AUTH}cloud-platform"])
    fill(defaults, _PROVISIONED_POOLS)
    # Assumed: monitoring.write is enough too.
    sufficient = {_AUTH + scope for scope in ("monitoring", "monitoring.write", "cloud-platform")}
    if sufficient.isdisjoint(defaults["oauthScopes"]):
        defaults["oauthScopes"].append(f"{_AUTH}monitoring")


def _mirror_endpoints(cluster: Json) -> None:
    endpoints, private = lookup(cluster, _IP_ENDPOINTS), cluster["privateClusterConfig"]
    authorized = endpoints.setdefault("authorizedNetworksConfig", {})
    # Assumed: switching the allow list off leaves none of its settings.
    switched_off = lookup(cluster, "masterAuthorizedNetworksConfig.enabled")
    own_range = "masterIpv4CidrBlock" in private
    if own_range:
        authorized.setdefault("privateEndpointEnforcementEnabled", True)
    elif not (authorized.get("enabled") or switched_off):
        authorized.setdefault("gcpPublicCidrsAccessEnabled", True)
    cluster["masterAuthorizedNetworksConfig"] = clone(authorized)

    public = endpoints.get("enablePublicEndpoint")
    assign(endpoints, "publicEndpoint", private["publicEndpoint"] if public else None)
    assign(endpoints, "globalAccess", endpoints.get("globalAccess") or None)
    cluster["endpoint"] = endpoints["publicEndpoint" if public else "privateEndpoint"]
    if not endpoints.get("enabled"):
        # Assumed.
        cluster["endpoint"] = lookup(cluster, "controlPlaneEndpointsConfig.dnsEndpointConfig.endpoint")

    private["privateEndpoint"] = endpoints["privateEndpoint"]
    assign(private, "enablePrivateEndpoint", not public or None)
    assign(private, "enablePrivateNodes", cluster["networkConfig"].get("defaultEnablePrivateNodes") or None)
    assign(private, "masterGlobalAccessConfig", {"enabled": True} if "globalAccess" in endpoints else None)
    if not own_range:
        assign(private, "privateEndpointSubnetwork", endpoints.get("privateEndpointSubnetwork"))
