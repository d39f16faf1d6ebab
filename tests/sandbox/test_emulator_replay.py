"""Holds the emulator to recorded traffic of the real APIs. Run with -s to see the score.

Every recorded request is sent again, and the answer is compared leaf by leaf, in both directions: a field
that only the emulator returns counts against it too.
"""

import json
import re
from collections import Counter
from pathlib import Path
from urllib.parse import urlsplit

import pytest
import requests
from google.cloud import dataproc_v1

from sandbox.emulator import Emulator

TRAFFIC = Path(__file__).resolve().parents[3] / "shared" / "traffic"

pytestmark = pytest.mark.skipif(not TRAFFIC.is_dir(), reason="the recordings are not in this checkout")

# Instance templates are not modelled.
SKIPPED_SCENARIOS = {"compute-instance-from-template"}

# In these tables, each reason has patterns that are searched for in "<kind of answer>:<path>".

# Both sides must have these, but the values cannot agree.
VOLATILE = {
    "the clock": [r"(Time|Timestamp|create-timestamp)$"],
    "random ids, and names made of them": [
        r"(\.id|[uU]uid|targetId|selfLinkWithId|Bucket|clusterCaCertificate|privateEndpointSubnetwork)$",
        r"(\.podRange|clusterSecondaryRangeName|instanceGroupManagerName|instanceTemplateName)$",
        r"instanceGroupUrls|secondaryWorkerConfig\.instanceNames",
        r"^(operation|group):\.(name|selfLink|baseInstanceName|instanceGroup)$",
    ],
    "opaque versions": [r"(etag|[fF]ingerprint|resourceVersion)$"],
    "allocated addresses": [
        r"(\.endpoint|\.privateEndpoint|\.publicEndpoint|natIP|networkIP|gatewayAddress)$",
        r"(clusterIpv4Cidr|clusterIpv4CidrBlock|podIpv4CidrBlock)$",
    ],
    "the newest image of the day": [r"(imageUri|sourceImage)$", r"^image:\.(name|selfLink)$"],
    "chosen by capacity": [r"cpuPlatform$", r"locations\[\d\]$", r"^group:\.zone$"],
    "how far the work had got": [r"^operation:\.metadata\.status\.innerState$"],
}

# The real APIs return these and the emulator does not. If it does return one, the value must be right.
OMITTED = {
    "Dataproc's other default properties": [r"softwareConfig\.properties\."],
    "progress reports and usage figures": [
        r"^operation:\.(progress|warnings|metadata\.(description|warnings|statusHistory|childOperationIds))",
        r"\.metrics\.|RangeUtilization$|kubeletCertInfo|resourceStatus|last(At|De)tachTimestamp",
    ],
    "details of objects that the provider only looks up": [r"^(group|image|zone):(?!\.(name|targetSize)$)"],
    "how Dataproc manages its VMs": [
        r"managedGroupConfig|instanceReferences|startupConfig|instanceMachineTypes|instanceSelectionResults"
    ],
    "licences and compliance marks": [r"\.license|satisfiesPz|sourceImageId"],
    "only in beta": [r"shieldedVm|\.(locked|multiWriter|nodeMetadata|identityNamespace|identityProvider)$"],
    "only in the newest recordings": [r"nodeImageConfig|nodeReadinessConfig|nodeCreationConfig"],
    "the recording project's own set-up": [
        r"^network:\.(peerings|subnetworks|description|mtu|selfLinkWithId)",
        r"gceClusterConfig\.resourceManagerTags",
    ],
    "ranges that Google adds to a network": [r"^subnetwork:\.secondaryIpRanges", r"internalIpv6Range"],
}

# The emulator always returns these, and some recordings lack them.
ADDED = {
    "newer than the recording": [
        r"bootDisk\.|maxParallelImagePulls|networkTierConfig|nodePools\[\d+\]\.networkConfig\.subnetwork",
        r"labels\.goog-dataproc-(cluster-create-timestamp|drz-resource-uuid)",
    ],
    "deleted from the recording": [
        r"^disk:\.(sizeGb|enableConfidentialCompute)|^image:\.diskSizeGb|^network:\.routingConfig"
    ],
}

# Where the emulator knowingly differs: (scenarios, fields, why).
KNOWN = [
    ("", r"^operation:\.(status|startTime)$", "a new operation is sometimes PENDING; ours is RUNNING"),
    ("container", r"^operation:\.targetLink$", "some Compute links carry the project number"),
    ("", r"^operation:.*operationType$", "a few operations have longer type names"),
    ("", r"^subnetwork:\.privateIpGoogleAccess$", "GKE switches it on in the subnetwork of a cluster"),
    ("", r"\.currentNodeCount$", "GKE's count lags behind the pools"),
    ("addons-2025|autoprovisioning$|vpc-native", "anonymousAuthenticationConfig", "not yet rolled out"),
    ("vpc-native", "ReadonlyPortEnabled|userManagedKeysConfig|enableComponents", "defaults of GKE 1.31"),
    ("labels-logging", r"monitoringConfig\.componentConfig", "switching monitoring off added components"),
    ("kubelet-config|local-ssd", "maxParallelImagePulls", "3 on some machines"),
    ("int-enums|flexible-vms|image-2-0", "(machineTypeUri|bootDiskType)$", "the default is n1, n2 or n4"),
    ("flexible-vms|secondary-workers", r"response\.config\.secondaryWorkerConfig", "sparse in an operation"),
    ("flexible-vms", r"secondaryWorkerConfig\.preemptibility", "flexible secondary workers were Spot"),
    ("image-properties", r"response.*instanceNames|optionalComponents", "created as a node group cluster"),
    ("gcloud-resize", "goog-drz-dataproc-uuid", "an older name of a label"),
    ("pinned-image", "architecture|guestOsFeatures", "an image from 2021 has fewer features"),
    ("pinned-image", r"^subnetwork:\.ipCidrRange$", "our default subnetwork has one range in every region"),
    ("subnetwork-external-ip", r"^disk:\.type$", "recorded as a relative path"),
    ("instance-updates", r"scheduling\.provisioningModel", "absent from one recording"),
    ("network-update", "enableUlaInternalIpv6", "false is not echoed"),
]


def leaves(value, path=""):
    if isinstance(value, dict) and value:
        for key, item in value.items():
            yield from leaves(item, f"{path}.{key}")
    elif isinstance(value, list) and value:
        # Recorded: the order of monitoring components varies.
        for index, item in enumerate(sorted(value) if path.endswith("enableComponents") else value):
            yield from leaves(item, f"{path}[{index}]")
    elif isinstance(value, str):
        # The recordings' beta links were partly rewritten to v1.
        yield path, value.replace("/compute/beta/", "/compute/v1/")
    else:
        yield path, value


def listed(table, key):
    return any(re.search(pattern, key) for patterns in table.values() for pattern in patterns)


def kind_of_answer(exchange):
    url, response = exchange["url"], exchange["response"] or {}
    if "error" in response:
        return "error"
    if "operationType" in response or "operationType" in response.get("metadata", {}):
        return "operation"
    kinds = {
        "instanceGroupManagers": "group",
        "/images/": "image",
        "container.": "gke",
        "dataproc.": "dataproc",
    }
    return next(
        (kind for mark, kind in kinds.items() if mark in url), response.get("kind", "").split("#")[-1]
    )


class Replay:
    """Sends one scenario's requests, with the recorded ids and fingerprints swapped for the emulator's."""

    def __init__(self, cloud):
        self.cloud = cloud
        self.session = requests.Session()
        self.session.trust_env = False
        self.session.headers["Authorization"] = "Bearer dummy"
        self.operations = {}
        self.groups = {}

    def send(self, exchange):
        url = urlsplit(exchange["url"])
        parent, _, name = url.path.rpartition("/")
        path = self.groups.get(name) or f"{parent}/{self.operations.get(name, name)}"
        body = exchange["request"]
        if body and re.search("labelFingerprint|resourceVersion", json.dumps(body)):
            live = self.cloud.get(re.search(r"projects/.*?(?=[:/]set|$)", path)[0])
            if "labelFingerprint" in body:
                body = body | {key: live[key] for key in ("labelFingerprint", "fingerprint") if key in body}
            else:
                version = live["maintenancePolicy"]["resourceVersion"]
                body = {"maintenancePolicy": {**body["maintenancePolicy"], "resourceVersion": version}}
        if path.endswith(("/setMetadata", "/updateNetworkInterface")):
            live = self.cloud.get(re.search(r"projects/.*(?=/)", path)[0])
            part = live["metadata"] if path.endswith("Metadata") else live["networkInterfaces"][0]
            body = {**body, "fingerprint": part["fingerprint"]}
        reply = self.session.request(exchange["method"], f"{self.cloud.url}{path}?{url.query}", json=body)
        assert reply.status_code == exchange["status"], (exchange["url"], reply.text)
        self.learn_names(exchange, reply.json())
        return reply

    def learn_names(self, exchange, answer):
        ours = dict(leaves(answer))
        for path, recorded in leaves(exchange["response"]):
            if path == ".name" and kind_of_answer(exchange) == "operation":
                self.operations[recorded.rpartition("/")[2]] = ours[path].rpartition("/")[2]
            elif "instanceGroupUrls" in path:
                self.groups[recorded.rpartition("/")[2]] = urlsplit(ours[path]).path


def recorded_leaves(exchange):
    """The recorded answer, with enums as names: the emulator never answers with integers."""
    enums = {
        "preemptibility": dataproc_v1.InstanceGroupConfig.Preemptibility,
        "state": dataproc_v1.ClusterStatus.State,
    }
    for path, value in leaves(exchange["response"] or {}):
        enum = enums.get(path.rpartition(".")[2])
        if path.startswith(".metadata.status") and enum:
            enum = dataproc_v1.ClusterOperationStatus.State
        yield path, enum(value).name if enum and isinstance(value, int) else value


def classify(scenario, key, recorded, ours):
    if recorded == ours:
        return "equal"
    if recorded is not None and ours is not None and listed(VOLATILE, key):
        return "volatile"
    if ours is None and listed(OMITTED, key):
        return "omitted"
    if recorded is None and listed(ADDED, key):
        return "added"
    if any(re.search(where, scenario) and re.search(fields, key) for where, fields, _ in KNOWN):
        return "known"
    return "wrong"


def compare(file):
    """Yields, for each exchange, the verdict on each of its fields."""
    scenario = json.loads(file.read_text())
    text = json.dumps(scenario)
    # The default versions of the day, and the zone in which Dataproc found room, are inputs of a scenario.
    patterns = {
        "gke_version": r'"initialClusterVersion": "([^"]+-gke[^"]+)"',
        "dataproc_image": r'"imageVersion": "([^"]+)"',
    }
    defaults = {name: match[1] for name, pattern in patterns.items() if (match := re.search(pattern, text))}
    zone = re.search(r'"zoneUri": "https[^"]+/zones/([^"]+)"', text)
    with Emulator(assume_existing=False, **defaults) as cloud:
        replay = Replay(cloud)
        for exchange in scenario["exchanges"]:
            answer = replay.send(exchange).text
            if zone:
                answer = answer.replace(f"/zones/{zone[1][:-1]}a", f"/zones/{zone[1]}")
            recorded, ours = dict(recorded_leaves(exchange)), dict(leaves(json.loads(answer)))
            kind = kind_of_answer(exchange)
            fields = [(f"{kind}:{path}", recorded.get(path), ours.get(path)) for path in recorded | ours]
            yield [(classify(file.stem, *field), *field) for field in fields]
        assert cloud.unmodelled == []


# The floors keep a broader exemption from hiding a loss.
@pytest.mark.parametrize(("api", "floor"), [("container", 8700), ("dataproc", 1850), ("compute", 1150)])
def test_answers_match_the_recordings(api, floor):
    files = [file for file in sorted(TRAFFIC.glob(f"{api}-*.json")) if file.stem not in SKIPPED_SCENARIOS]
    exchanges = [(file.stem, fields) for file in files for fields in compare(file)]
    score = Counter(verdict for _, fields in exchanges for verdict, *_ in fields)
    print(f"\n{api}: {len(files)} scenarios, {len(exchanges)} exchanges, fields {dict(score.most_common())}")

    wrong = [(name, *field) for name, fields in exchanges for verdict, *field in fields if verdict == "wrong"]
    assert wrong == []
    assert score["equal"] >= floor
