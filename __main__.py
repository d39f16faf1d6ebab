"""An example stack. It runs unchanged on Google Cloud and in the sandbox.

Each setting is one edit to try:

    pulumi config set dnsCache true       # in place, with a warning about the nodes
    pulumi config set gpuDriver LATEST    # in place, where plain pulumi-gcp replaces the pool
    pulumi config set spot true           # refused: it needs a new pool
"""

import pulumi

from pulumi_gcp_steady.components import ComputeInstance, DataprocCluster, GkeCluster, GkeNodePool

config = pulumi.Config()
region = config.get("region") or "us-central1"
zone = config.get("zone") or f"{region}-a"

cluster = GkeCluster(
    "prod",
    location=zone,
    initial_node_count=1,
    remove_default_node_pool=True,
    deletion_protection=False,
    addons_config={"dns_cache_config": {"enabled": config.get_bool("dnsCache") or False}},
)

GkeNodePool(
    "gpu",
    cluster=cluster.name,
    location=zone,
    node_count=1,
    node_config={
        "machine_type": "g2-standard-4",
        "spot": config.get_bool("spot") or False,
        "guest_accelerators": [
            {
                "type": "nvidia-l4",
                "count": 1,
                "gpu_driver_installation_config": {
                    "gpu_driver_version": config.get("gpuDriver") or "DEFAULT"
                },
            }
        ],
    },
)

DataprocCluster(
    "etl",
    region=region,
    cluster_config={
        "gce_cluster_config": {"service_account_scopes": ["cloud-platform"], "internal_ip_only": False},
        "software_config": {"image_version": "2.2"},
    },
)

ComputeInstance(
    "bastion",
    zone=zone,
    machine_type="e2-medium",
    boot_disk={"initialize_params": {"image": "debian-cloud/debian-12"}},
    network_interfaces=[{"network": "global/networks/default"}],
)

pulumi.export("cluster", cluster.name)
pulumi.export("kubeconfig", cluster.kubeconfig)
