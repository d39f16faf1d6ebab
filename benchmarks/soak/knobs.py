"""The settings that the soak turns: how each is written in the code, and where the cloud shows it."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any

from sandbox.emulator import Emulator
from tests.stacks.app import cluster, cluster_id, dataproc, dataproc_id, gpu, opts, pool, pool_id, vm, vm_id

_IDS = {
    "prod": cluster_id(),
    "work": pool_id(),
    "inline": pool_id("a", "inline"),
    "etl": dataproc_id(),
    "box": vm_id(),
}


@dataclass(frozen=True)
class Knob:
    name: str
    resource: str
    values: tuple[Any, ...]
    #: The dotted path in the REST object. Empty for a respelling, which must change nothing.
    shows_at: str = ""
    #: Needs approval.
    fixed: bool = False
    drifts: bool = False
    #: What the cloud has when the code leaves the setting out. None if the soak never leaves it out.
    unset: Any = None

    def read(self, cloud: Emulator) -> Any:
        if self.name == "extra_pool":
            return cloud.get(pool_id("b", "inline")) is not None
        value: Any = cloud.get(_IDS[self.resource])
        for step in self.shows_at.split("."):
            value = value[int(step)] if step.isdigit() else (value or {}).get(step)
        # The API leaves out false and zero, and answers a machine type with its link.
        return value.rpartition("/")[2] if isinstance(value, str) else value or type(self.values[0])()

    def drift(self, cloud: Emulator, value: Any) -> None:
        for step in reversed(self.shows_at.split(".")):
            value = {step: value}
        cloud.patch(_IDS[self.resource], value)


_SWITCH, _TEAMS = (False, True), ("red", "green", "blue")
_DRIVER = "config.accelerators.0.gpuDriverInstallationConfig.gpuDriverVersion"
_NETWORKS = ("default", "global/networks/default", "projects/demo-project/global/networks/default")
_SCOPES = (["cloud-platform"], ["https://www.googleapis.com/auth/cloud-platform", "logging-write"])

KNOBS = (
    Knob("dns", "prod", _SWITCH, "addonsConfig.dnsCacheConfig.enabled", drifts=True, unset=False),
    Knob("no_balancing", "prod", _SWITCH, "addonsConfig.httpLoadBalancing.disabled", drifts=True),
    Knob("cluster_team", "prod", _TEAMS, "resourceLabels.team", drifts=True, unset=""),
    Knob("description", "prod", ("one", "two"), "description", fixed=True),
    Knob("cluster_network", "prod", _NETWORKS[::2]),
    Knob("driver", "work", ("DEFAULT", "LATEST"), _DRIVER),
    Knob("run_time", "work", ("3600s", "7200s", "9000s"), "config.maxRunDuration", drifts=True),
    Knob("pool_team", "work", _TEAMS, "config.labels.team", drifts=True, unset=""),
    Knob("disk", "work", (100, 150, 200), "config.diskSizeGb", drifts=True, unset=100),
    Knob("spot", "work", _SWITCH, "config.spot", fixed=True),
    Knob("extra_pool", "inline", _SWITCH, "name"),
    Knob("inline_machine", "inline", ("e2-medium", "e2-standard-4"), "config.machineType", drifts=True),
    Knob("inline_team", "inline", _TEAMS, "config.labels.team", drifts=True, unset=""),
    Knob("inline_spot", "inline", _SWITCH, "config.spot", fixed=True),
    Knob("idle", "etl", ("600s", "900s"), "config.lifecycleConfig.idleDeleteTtl", drifts=True, unset=""),
    Knob("secondary", "etl", (0, 2, 4), "config.secondaryWorkerConfig.numInstances", unset=0),
    Knob("workers", "etl", (2, 3, 5), "config.workerConfig.numInstances", drifts=True),
    Knob("etl_team", "etl", _TEAMS, "labels.team", drifts=True),
    Knob("masters", "etl", (1, 3), "config.masterConfig.numInstances", fixed=True),
    Knob("scopes", "etl", _SCOPES),
    Knob("model", "box", ("STANDARD", "SPOT"), "scheduling.provisioningModel", unset="STANDARD"),
    Knob("machine", "box", ("n1-standard-2", "n1-standard-4"), "machineType"),
    Knob("vm_team", "box", _TEAMS, "labels.team", drifts=True, unset=""),
    Knob("hostname", "box", ("a.example.com", "b.example.com"), "hostname", fixed=True),
    Knob("vm_network", "box", _NETWORKS),
)


def _pruned(value: Any) -> Any:
    """`value` as a user would write it: without what is unset, and without the blocks that this empties."""
    if isinstance(value, list):
        return [_pruned(item) for item in value]
    if isinstance(value, dict):
        return {key: kept for key, item in value.items() if (kept := _pruned(item)) is not None} or None
    return value


def program(
    code: Mapping[str, Any], approved: Collection[str] = (), plain: bool = False, version: str = ""
) -> list[str]:
    """The program for one value of each knob. `approved` names the resources that may be replaced."""
    spot = code["model"] == "SPOT"
    inline = {"machine_type": code["inline_machine"], "spot": code["inline_spot"]}
    entries = [{"name": "a", "node_config": {**inline, "labels": {"team": code["inline_team"]}}}]
    entries += [{"name": "b"}] * code["extra_pool"]
    scheduling = {
        "provisioning_model": code["model"],
        "preemptible": spot,
        "automatic_restart": not spot,
        "on_host_maintenance": "TERMINATE" if spot else "MIGRATE",
    }

    def line(declare: Callable[..., str], name: str, **arguments: Any) -> str:
        given = {key: _pruned(value) for key, value in arguments.items()}
        given["opts"] = opts(f"version={version!r}") if version else None
        return declare(name, plain=plain, allow_replace=name in approved or None, **given)

    return [
        line(
            cluster,
            "prod",
            addons_config={
                "dns_cache_config": {"enabled": code["dns"]},
                "http_load_balancing": {"disabled": code["no_balancing"]},
            },
            resource_labels={"team": code["cluster_team"]},
            description=code["description"],
            network=code["cluster_network"],
            remove_default_node_pool=True,
        ),
        line(
            pool,
            "work",
            node_config=gpu(
                code["driver"],
                max_run_duration=code["run_time"],
                labels={"team": code["pool_team"]},
                disk_size_gb=code["disk"],
                spot=code["spot"],
            ),
        ),
        line(
            cluster,
            "inline",
            initial_node_count=None,
            node_pools=[{**each, "node_count": 1} for each in entries],
        ),
        line(
            dataproc,
            "etl",
            labels={"team": code["etl_team"]},
            cluster_config={
                "gce_cluster_config": {"service_account_scopes": code["scopes"], "internal_ip_only": True},
                "lifecycle_config": {"idle_delete_ttl": code["idle"]},
                "master_config": {"num_instances": code["masters"]},
                "worker_config": {"num_instances": code["workers"]},
                "preemptible_worker_config": {"num_instances": code["secondary"]},
            },
        ),
        line(
            vm,
            "box",
            machine_type=code["machine"],
            labels={"team": code["vm_team"]},
            hostname=code["hostname"],
            network_interfaces=[{"network": code["vm_network"]}],
            scheduling=code["model"] and scheduling,
            allow_stopping_for_update=True,
        ),
    ]
