"""The table of rules for dataproc.Cluster."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ..decision.model import Problem, Table
from ..fields.common import (
    A_MACHINE,
    A_NAME,
    A_PLACE,
    A_PROJECT,
    A_SET,
    A_SIZE,
    A_VERSION,
    API_DEFAULT,
    AT_CREATION,
    DELETION_POLICY,
    DROPS_EMPTY,
    ENUMERATIONS,
    FOUND_LATE,
    IN_PLACE,
    KEEPS_LABEL,
    LOWERED,
    NETWORK,
    NEVER_SENT,
    PULUMI_ONLY,
    RENAMED,
    SPELLINGS,
    SUBNETWORK,
    reported_only,
)
from ..fields.meanings import (
    Caseless,
    DiskType,
    Duration,
    Entries,
    Image,
    ImageVersion,
    KmsKey,
    LastSegment,
    Link,
    MachineType,
    Project,
    Reference,
    Scopes,
    ServiceAccount,
    Synonyms,
    Timestamp,
    version_key,
)
from ..fields.order import Before, Pairing
from ..fields.rules import (
    Default,
    Emptiable,
    Fixed,
    Kept,
    Means,
    Owned,
    Renamed,
    RepairedBy,
    Resets,
    Routed,
    Rule,
    Sparse,
    Unordered,
    Updatable,
    When,
    under,
)
from ..fields.values import UNKNOWN, Tree, dig, put
from .importing import to_import
from .routes import DRIVER_GROUP_SIZE, LABELS, UPDATE
from .workload import DataprocWorkload

_DRIVERS = "auxiliary_node_groups.node_groups.node_group_config"
_FLEXIBLE = "{master_config worker_config preemptible_worker_config}.instance_flexibility_policy"
_GROUPS = f"master_config worker_config {_DRIVERS}"
_LOSES_WORK = "jobs on the removed workers are killed, unless graceful_decommission_timeout lets them finish"
_GCE = ("cluster_config", "gce_cluster_config")
_SOFTWARE = ("cluster_config", "software_config")

_AUTOSCALED = When(
    "an autoscaling policy is attached",
    lambda here: dig(here.resource.declared, "cluster_config.autoscaling_config.policy_uri"),
)
_MULTI_TENANT = When(
    "the cluster has a mapping and keeps one", lambda here: here.values.declared and here.values.state
)

_CONFIG: tuple[Rule, ...] = (
    Fixed(
        "security_config.kerberos_config software_config.optional_components encryption_config "
        "worker_config.min_num_instances",
        NEVER_SENT,
    ),
    Updatable("worker_config.num_instances", IN_PLACE, when=LOWERED, disruption=_LOSES_WORK),
    Updatable("worker_config.num_instances autoscaling_config", IN_PLACE),
    *(
        Routed(paths, why, route=route, when=when, disruption=disruption)
        for paths, why, route in (
            (
                "preemptible_worker_config.num_instances",
                "pulumi-gcp would replace the cluster for its first secondary workers",
                UPDATE,
            ),
            (f"{_DRIVERS}.num_instances", "Dataproc resizes a driver group in place", DRIVER_GROUP_SIZE),
        )
        for when, disruption in ((LOWERED, _LOSES_WORK), (None, ""))
    ),
    Routed("lifecycle_config", "pulumi-gcp sends only one of the timers that change together", route=UPDATE),
    Routed(
        "security_config.identity_config.user_service_account_mapping",
        "pulumi-gcp plans an update for it and sends nothing",
        route=UPDATE,
        when=_MULTI_TENANT,
        unread=True,
    ),
    reported_only(
        f"""bucket endpoint_config.http_ports lifecycle_config.idle_start_time software_config.properties
        {{{_GROUPS} preemptible_worker_config}}.instance_names {_FLEXIBLE}.instance_selection_results
        auxiliary_node_groups.node_groups.name"""
    ),
    RepairedBy("autoscaling_config worker_config.num_instances", FOUND_LATE, UPDATE),
    Renamed(
        "gce_cluster_config.confidential_instance_config.enable_confidential_compute",
        RENAMED,
        to="confidential_instance_type",
        values=((True, "SEV"),),
    ),
    Resets("endpoint_config.enable_http_port_access", API_DEFAULT, False),
    Owned(
        "{worker_config preemptible_worker_config}.num_instances",
        "the autoscaler sets the count",
        _AUTOSCALED,
    ),
    Means(
        "gce_cluster_config.service_account_scopes",
        "aliases stand for URLs, and Dataproc adds three scopes to any explicit list",
        Scopes(
            always=("useraccounts-ro", "storage-rw", "logging-write"),
            sometimes=("https://www.googleapis.com/auth/cloudkms",),
        ),
    ),
    Means(
        "gce_cluster_config.metadata",
        "Dataproc adds these to a multi-tenant cluster",
        Entries(sometimes="block-project-ssh-keys|hermetic-vm"),
    ),
    Means("gce_cluster_config.network", SPELLINGS, NETWORK),
    Means("gce_cluster_config.subnetwork", SPELLINGS, SUBNETWORK),
    Means("gce_cluster_config.service_account", SPELLINGS, ServiceAccount()),
    Means(
        "gce_cluster_config.node_group_affinity.node_group_uri", SPELLINGS, Reference("nodeGroups", "zones")
    ),
    Means(f"gce_cluster_config.zone {{{_GROUPS}}}.accelerators.accelerator_type", SPELLINGS, LastSegment()),
    Means(
        f"{{{_GROUPS}}}.machine_type {_FLEXIBLE}.instance_selection_lists.machine_types",
        SPELLINGS,
        MachineType(),
    ),
    Means(
        f"{{{_GROUPS}}}.min_cpu_platform", "no minimum", Synonyms(("automatic", "Automatic", "AUTOMATIC"), "")
    ),
    Means("{master_config worker_config}.image_uri", SPELLINGS, Image()),
    Means("autoscaling_config.policy_uri", SPELLINGS, Reference("autoscalingPolicies", "regions")),
    Means("metastore_config.dataproc_metastore_service", SPELLINGS, Link()),
    Means("encryption_config.kms_key_name security_config.kerberos_config.kms_key_uri", SPELLINGS, KmsKey()),
    Means("software_config.image_version", "a short version stands for its newest image", ImageVersion()),
    Means("lifecycle_config.{idle_delete_ttl idle_stop_ttl}", SPELLINGS, Duration()),
    Means("lifecycle_config.{auto_delete_time auto_stop_time}", "Dataproc answers in UTC", Timestamp()),
    Means(
        f"""{{master_config worker_config preemptible_worker_config {_FLEXIBLE}.instance_selection_lists
        }}.disk_config.attached_disk_configs.{{disk_type type}}""",
        SPELLINGS,
        DiskType(),
    ),
    Means(f"{{{_GROUPS} preemptible_worker_config}}.disk_config.local_ssd_interface", SPELLINGS, Caseless()),
    Unordered(
        f"""dataproc_metric_config.metrics auxiliary_node_groups.node_groups.roles
        {_FLEXIBLE}.instance_selection_lists {_FLEXIBLE}.instance_selection_lists.machine_types""",
        A_SET,
    ),
    Default(f"{{{_GROUPS} preemptible_worker_config}}.disk_config.local_ssd_interface", API_DEFAULT, "scsi"),
    Default(
        "gce_cluster_config.reservation_affinity.consume_reservation_type", API_DEFAULT, "ANY_RESERVATION"
    ),
    Default("gce_cluster_config.service_account", API_DEFAULT, "default"),
    Default("gce_cluster_config.metadata", "removing the map removes its entries", {}),
    Default(f"{{{_GROUPS}}}.min_cpu_platform", "no minimum", "AUTOMATIC"),
    Default("cluster_tier", API_DEFAULT, "CLUSTER_TIER_STANDARD"),
    Default("cluster_type", API_DEFAULT, "STANDARD"),
    Default("engine", API_DEFAULT, "DEFAULT"),
    Default("security_config.kerberos_config.tgt_lifetime_hours", API_DEFAULT, 10),
)

_ON_GKE: tuple[Rule, ...] = (
    Means(
        """auxiliary_services_config.{metastore_config.dataproc_metastore_service
        spark_history_server_config.dataproc_cluster}
        kubernetes_cluster_config.gke_cluster_config.{gke_cluster_target node_pool_targets.node_pool}""",
        SPELLINGS,
        Link(),
    ),
    Means(
        "kubernetes_cluster_config.kubernetes_software_config.properties",
        "Dataproc adds properties of its own",
        Entries(sometimes="(dpgke|spark):.*"),
    ),
    Unordered("kubernetes_cluster_config.gke_cluster_config.node_pool_targets", A_SET),
)


_POLICY = "cluster_config.autoscaling_config"
_COUNTS = "cluster_config.{worker_config preemptible_worker_config}.num_instances"
_APART = "Dataproc changes the autoscaling policy and the counts in separate calls"
_ORDER: tuple[Rule, ...] = tuple(
    Before(
        first,
        _APART,
        then=then,
        when=when,
        source="https://github.com/DataBiosphere/terra-workspace-manager/pull/1391",
        routes=(UPDATE,),
    )
    for first, then, when in (
        (
            _POLICY,
            _COUNTS,
            Pairing("the policy goes", lambda policy, *_: not dig(policy.declared, "policy_uri")),
        ),
        (
            _COUNTS,
            _POLICY,
            Pairing("a policy is set", lambda _, policy, __: dig(policy.declared, "policy_uri")),
        ),
    )
)


def _view(state: Tree, declared: Tree, last: Tree) -> Tree:
    """Returns `state` with the live staging bucket and override properties filled in where it lacks them.

    pulumi-gcp only echoes the code in those two arguments, and reports the cloud's values under other names.
    """
    staging = ("cluster_config", "staging_bucket")
    if dig(declared, staging) and not dig(state, staging):
        state = put(state, staging, dig(state, "cluster_config.bucket"))
    overrides, live = (
        dig(declared, (*_SOFTWARE, "override_properties")),
        dig(state, (*_SOFTWARE, "properties")),
    )
    if isinstance(overrides, dict) and live:
        stored = dig(state, (*_SOFTWARE, "override_properties")) or {}
        state = put(
            state, (*_SOFTWARE, "override_properties"), {k: live[k] for k in overrides if k in live} | stored
        )
    return state


def _problems(declared: Tree, state: Tree) -> Iterator[Problem]:
    gce, image = dig(declared, _GCE), (*_SOFTWARE, "image_version")
    version = dig(declared, image) or dig(state, image)
    # With no version given, Dataproc picks its newest default, which is past 2.2.
    recent = version_key(str(version).partition("-")[0]) >= (2, 2) or not version
    if isinstance(gce, dict) and "internal_ip_only" not in gce and recent and version is not UNKNOWN:
        yield Problem(
            (*_GCE, "internal_ip_only"),
            "is not set. From image 2.2 Dataproc defaults to internal addresses only, but pulumi-gcp sends "
            "false whenever it creates a cluster with gce_cluster_config, and the nodes then get public "
            "addresses. Set it to True or False.",
            fatal=False,
        )


def _project_number(state: Tree) -> str:
    """Returns the project number from the name of the temp bucket that Dataproc made, or ""."""
    found = re.fullmatch(r"dataproc-temp-.+-(\d{6,})-\w+", str(dig(state, "cluster_config.temp_bucket")))
    return found[1] if found else ""


def _incarnation(state: Tree) -> list[str]:
    uuid = dig(state, ("effective_labels", "goog-dataproc-cluster-uuid"))
    return [uuid] if isinstance(uuid, str) else []


DATAPROC = Table(
    kind="dataproc.Cluster",
    token="gcp:dataproc/cluster:Cluster",
    component="DataprocCluster",
    noun="cluster",
    loss="The cluster {would} be deleted, with its running jobs and everything in HDFS.",
    service=__package__,
    catalog="cluster",
    located_by="region",
    incarnation=_incarnation,
    marked_in=("effective_labels",),
    timeout=45 * 60,
    view=_view,
    project_number=_project_number,
    check=_problems,
    workload=DataprocWorkload(),
    to_import=to_import,
    rules=(
        Fixed("name project region cluster_config virtual_cluster_config", AT_CREATION),
        Means("project", A_PROJECT, Project()),
        Updatable("labels", IN_PLACE),
        Emptiable("labels", KEEPS_LABEL, LABELS),
        *DELETION_POLICY,
        ENUMERATIONS,
        Kept("project *.{zone network locations}", A_PLACE),
        Sparse("*.attached_disk_configs", DROPS_EMPTY),
        Renamed("*.attached_disk_configs.disk_type", RENAMED, to="type"),
        Kept("*.{temp_bucket node_group_id}", A_NAME),
        Kept("*.image_version", A_VERSION),
        Kept("*.{machine_type instance_selection_lists}", A_MACHINE),
        Kept(
            """*.{num_instances min_num_instances boot_disk_size_gb num_local_ssds autoscaling
            local_ssd_count}""",
            A_SIZE,
        ),
        Updatable("graceful_decommission_timeout", PULUMI_ONLY),
        Means("graceful_decommission_timeout", SPELLINGS, Duration()),
        Means("labels", "Dataproc adds labels of its own", Entries(reserved="goog-dataproc-.*")),
        *_ORDER,
        *(under("cluster_config", rule) for rule in _CONFIG),
        *(under("virtual_cluster_config", rule) for rule in _ON_GKE),
    ),
)
