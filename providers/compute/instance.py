"""compute.Instance."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ..decision.model import Change, Facts, Table, Verdict
from ..fields.catalog import Field
from ..fields.common import (
    A_MACHINE,
    A_NAME,
    A_PLACE,
    A_PROJECT,
    A_SET,
    A_SIZE,
    API_DEFAULT,
    API_SETS,
    AT_CREATION,
    BETA_COMPUTED,
    CLEARED,
    DELETION_POLICY,
    ENUMERATIONS,
    FOUND_LATE,
    IN_PLACE,
    KEEPS_LABEL,
    LOWERED,
    NETWORK,
    NEVER_SENT,
    NEW_ONES_HAVE,
    PULUMI_DEFAULT,
    PULUMI_ONLY,
    SPELLINGS,
    WITH_GPUS,
    WITH_SSDS,
    left_to_machine,
    reported_only,
    standard_pmu,
)
from ..fields.meanings import (
    Address,
    Entries,
    Image,
    InstanceMetadata,
    KmsKey,
    LastSegment,
    MachineType,
    Project,
    Range,
    Reference,
    Scopes,
    ServiceAccount,
    Synonyms,
    Timestamp,
)
from ..fields.rules import (
    STOPS,
    Carried,
    Context,
    Default,
    Emptiable,
    Filled,
    Fixed,
    Identified,
    Impossible,
    Kept,
    Means,
    NoEffect,
    Owned,
    Present,
    Protects,
    RepairedBy,
    Resets,
    Routed,
    Rule,
    Sides,
    Sturdy,
    Supplied,
    Unordered,
    Updatable,
    When,
)
from ..fields.values import Tree, dig
from . import stopping
from .interfaces import only_vlans_differ
from .order import ORDER
from .rest_instance import SUBNETWORK, can_migrate, has_gpus, series
from .routes import (
    ACCELERATORS,
    ALIAS_RANGES,
    DISK_PERFORMANCE,
    DISK_POLICIES,
    EXTERNAL_ADDRESS,
    INTERFACES,
    LABELS,
    METADATA,
    SCHEDULING,
)

_COMPUTE_UPDATES = "pulumi-gcp would replace the VM for it, but Compute Engine updates it in place"
_BUILT_IN = "they are part of the machine type"
_BOOT = "boot_disk.initialize_params"
_MISCOUNTED = Impossible(
    "",
    "pulumi-gcp has not seen the last change to the interfaces, and fails on any update until it has",
    hint="Run `pulumi refresh`, then make this change.",
)
_POLICY = Reference("resourcePolicies", "regions")


def _script_moves(here: Context) -> bool:
    declared, _, state = here.values
    in_code, in_state = (
        dig(side, ("metadata", "startup-script")) for side in (here.resource.declared, here.resource.state)
    )
    return bool(
        (declared and not state and declared == in_state) or (state and not declared and state == in_code)
    )


def _stays_in_subnetwork(here: Context) -> bool:
    declared, _, state = here.parent
    for name, meaning in (("network", NETWORK), ("subnetwork", SUBNETWORK)):
        new, old = dig(declared, name), dig(state, name)
        if not (isinstance(new, str) and isinstance(old, str)):
            continue
        if meaning.canon(new, declared, here.place) != meaning.canon(old, state, here.place):
            return False
    return True


def _forced(disks: Any) -> Any:
    """Returns the positions that have force_attach, or may turn out to."""
    if not isinstance(disks, list):
        return disks or []
    return [(index, forced) for index, disk in enumerate(disks) if (forced := dig(disk, "force_attach"))]


def _migrates(here: Context) -> bool:
    """Returns True if a new VM with this code would be migrated for maintenance."""
    code = here.resource.declared
    special = ("guest_accelerators", "confidential_instance_config", "scheduling.preemptible")
    spot = dig(code, "scheduling.provisioning_model") not in (None, "STANDARD")
    return can_migrate(str(code.get("machine_type"))) and not (
        spot or any(dig(code, each) for each in special)
    )


def _attachable(code: Tree) -> bool:
    return series(code.get("machine_type")) == "n1"


def _leaves_n1(here: Context) -> bool:
    return _attachable(here.resource.state) and not _attachable(here.resource.declared)


def _drops_zero_counts(here: Context) -> bool:
    """Returns True for the edit that the guide to pulumi-gcp 10 asks of those who keep their GPUs."""
    declared, last, state = here.values
    # Entries with a count of 0 are dropped when the code is read.
    return declared is None and last == [] and has_gpus(state)


_SPOT_OR_STANDARD = When(
    "between STANDARD and SPOT",
    lambda here: all(
        not model or model in ("STANDARD", "SPOT") for model in (here.values.declared, here.values.state)
    ),
)
_ON_SPOT = When(
    "left out on a Spot VM",
    lambda here: here.values.declared is None and dig(here.parent.state, "provisioning_model") == "SPOT",
)

_SCHEDULING: tuple[Rule, ...] = (
    Updatable("scheduling", IN_PLACE),
    Updatable("scheduling.node_affinities", IN_PLACE, disruption=STOPS),
    Routed(
        "scheduling.graceful_shutdown",
        "pulumi-gcp would stop the VM for it if allowed to, although Compute Engine needs no stop",
        route=SCHEDULING,
    ),
    Routed(
        "scheduling.{availability_domain instance_termination_action}",
        "pulumi-gcp leaves it out of its call, which clears nothing",
        route=SCHEDULING,
        when=CLEARED,
    ),
    Fixed("scheduling.{maintenance_interval preemption_notice_duration}", "not known to be updatable"),
    Routed(
        "scheduling.provisioning_model",
        _COMPUTE_UPDATES,
        route=SCHEDULING,
        when=_SPOT_OR_STANDARD,
        disruption=STOPS,
    ),
    Fixed("scheduling.provisioning_model", AT_CREATION),
    Routed(
        """scheduling.{preemptible max_run_duration termination_time on_instance_stop_action
        local_ssd_recovery_timeout}""",
        _COMPUTE_UPDATES,
        route=SCHEDULING,
        disruption=STOPS,
    ),
    Routed(
        "scheduling.min_node_cpus",
        "pulumi-gcp plans an update for it and sends nothing",
        route=SCHEDULING,
        disruption=STOPS,
    ),
    Carried("scheduling", "sent together with the routed scheduling settings", SCHEDULING),
    Carried("scheduling", "has to wait for the change of GPUs", SCHEDULING, along="guest_accelerators"),
    Resets(
        "scheduling.on_host_maintenance", NEW_ONES_HAVE, "MIGRATE", when=When("the VM can migrate", _migrates)
    ),
    Kept("scheduling.on_host_maintenance", "a VM of this kind cannot migrate"),
    Kept(
        "scheduling.instance_termination_action",
        "max_run_duration stays when the whole block is removed, and needs it",
        when=When(
            "all of `scheduling` is removed from a VM with `max_run_duration`",
            lambda here: here.parent.declared is None and dig(here.parent.state, "max_run_duration"),
        ),
    ),
    Owned(
        "scheduling.{preemptible automatic_restart instance_termination_action}", "Spot implies it", _ON_SPOT
    ),
    RepairedBy("scheduling", FOUND_LATE, SCHEDULING),
    Supplied(
        "scheduling.{instance_termination_action local_ssd_recovery_timeout on_instance_stop_action}",
        "Compute Engine sets it for Spot VMs, time limits and local SSDs",
    ),
    Means("scheduling.termination_time", SPELLINGS, Timestamp()),
    Resets("scheduling.skip_guest_os_shutdown", API_DEFAULT, False),
    Default("scheduling.provisioning_model", API_DEFAULT, "STANDARD"),
    Impossible(
        "guest_accelerators",
        "pulumi-gcp would change the machine type while the GPUs are still attached",
        when=When(
            "the VM also leaves the N1 family, and is to have GPUs",
            lambda here: _leaves_n1(here) and has_gpus(here.resource.declared.get("guest_accelerators")),
        ),
        hint="Remove the GPUs first, and change the machine type in a second update.",
    ),
    Routed(
        "guest_accelerators",
        _COMPUTE_UPDATES,
        route=ACCELERATORS,
        when=When(
            "on an N1 machine",
            lambda here: _attachable(here.resource.declared) or _leaves_n1(here),
            foresees=True,
        ),
        disruption=STOPS,
    ),
    Fixed("guest_accelerators", "GPUs are part of the machine type outside the N1 family"),
    NoEffect("guest_accelerators", _BUILT_IN, when=left_to_machine("machine_type", WITH_GPUS)),
    NoEffect(
        "guest_accelerators",
        "a count of 0 that has left the GPUs attached, as on pulumi-gcp 9, means the same as no list",
        when=When("a list with counts of 0 is removed, and the VM has GPUs", _drops_zero_counts),
        hint="To detach the GPUs, write guest_accelerators=[].",
    ),
    Default("guest_accelerators", "removing the list removes the GPUs", []),
    Means("guest_accelerators.type", SPELLINGS, LastSegment()),
)

_DISKS: tuple[Rule, ...] = (
    Fixed("boot_disk scratch_disks instance_encryption_key", AT_CREATION),
    Fixed("boot_disk.interface scratch_disks.{interface device_name}", NEVER_SENT),
    Fixed(
        f"{_BOOT}.size",
        "a disk cannot shrink",
        when=When("lowered", lambda s: s.values.declared and LOWERED.holds(s)),
    ),
    Updatable(f"boot_disk.auto_delete {_BOOT}.{{size labels}}", IN_PLACE),
    Routed(
        f"{_BOOT}.{{provisioned_iops provisioned_throughput}}",
        _COMPUTE_UPDATES,
        route=DISK_PERFORMANCE,
    ),
    Routed(f"{_BOOT}.resource_policies", _COMPUTE_UPDATES, route=DISK_POLICIES),
    Fixed(
        "attached_disks",
        "pulumi-gcp replaces the VM when force_attach changes at any position",
        when=When(
            "force_attach changes or moves",
            lambda s: _forced(s.values.declared) != _forced(s.values.state),
            foresees=True,
        ),
        hint="force_attach only matters when attaching a disk: leave it, and its position, as it was.",
    ),
    Updatable("attached_disks", IN_PLACE),
    Sturdy("attached_disks", "only force_attach makes pulumi-gcp replace the VM", unless="force_attach"),
    NoEffect(
        "boot_disk.interface",
        "no call changes it, and pulumi-gcp has no record of the one in use",
        when=When("first written", lambda here: not (here.values.last or here.values.state)),
    ),
    NoEffect("scratch_disks", _BUILT_IN, when=left_to_machine("machine_type", WITH_SSDS), inherited=False),
    NoEffect("boot_disk.force_attach erase_windows_vss_signature", "only used when the VM is created"),
    reported_only(
        f"""boot_disk.disk_encryption_key_sha256 instance_encryption_key.sha256
        {_BOOT}.{{source_image_encryption_key source_snapshot_encryption_key}}.sha256"""
    ),
    Means(f"{_BOOT}.image", "a family stands for its images", Image()),
    Means(f"{_BOOT}.{{type replica_zones}}", SPELLINGS, LastSegment()),
    Means(f"{_BOOT}.snapshot", SPELLINGS, Reference("snapshots", "global")),
    Means(f"{_BOOT}.storage_pool", SPELLINGS, Reference("storagePools", "zones")),
    Means(f"{_BOOT}.resource_policies resource_policies", SPELLINGS, _POLICY),
    Means("{boot_disk attached_disks}.source", SPELLINGS, Reference("disks", "zones", by_name=True)),
    Means(
        f"""{{boot_disk attached_disks instance_encryption_key {_BOOT}.source_image_encryption_key
        {_BOOT}.source_snapshot_encryption_key}}.kms_key_self_link""",
        SPELLINGS,
        KmsKey(),
    ),
    Means("boot_disk.guest_os_features", "the image brings features of its own", Entries(sometimes=".*")),
    Unordered(f"attached_disks boot_disk.guest_os_features {_BOOT}.replica_zones", A_SET),
    Default(f"{_BOOT}.resource_policies", "removing the argument detaches the policy", ""),
    Default(f"{_BOOT}.labels", "removing the map removes its entries", {}),
    Kept(f"{_BOOT}.{{size provisioned_iops provisioned_throughput}}", A_SIZE),
    Kept(f"{_BOOT}.type", A_MACHINE),
    Kept("boot_disk.source *.device_name", A_NAME),
    Kept(
        f"""boot_disk.guest_os_features {_BOOT}.{{image snapshot architecture source_image_encryption_key
        source_snapshot_encryption_key}}""",
        "it says what the boot disk was made from, which stays true",
    ),
)

_NETWORKING: tuple[Rule, ...] = (
    Fixed("network_performance_config hostname", AT_CREATION),
    Fixed(
        "network_interfaces",
        AT_CREATION,
        hint="A VLAN interface is added or removed in place if nothing else in the list changes, and a new "
        "one comes last among those of its parent.",
        inherited=False,
    ),
    Fixed("network_interfaces", AT_CREATION),
    Identified("network_interfaces", "an interface with another VLAN is another interface", "vlan"),
    Routed(
        "network_interfaces",
        _COMPUTE_UPDATES,
        route=INTERFACES,
        when=When("only VLAN interfaces come or go", only_vlans_differ, foresees=True),
        inherited=False,
    ),
    RepairedBy("network_interfaces.access_configs", FOUND_LATE, EXTERNAL_ADDRESS),
    RepairedBy("network_interfaces.alias_ip_ranges", FOUND_LATE, ALIAS_RANGES),
    Updatable("network_interfaces.{network subnetwork subnetwork_project}", IN_PLACE, disruption=STOPS),
    Fixed(
        "network_interfaces.network_ip",
        "an address cannot change within its subnetwork",
        when=When("the subnetwork stays", _stays_in_subnetwork),
    ),
    Routed(
        "network_interfaces.access_configs.nat_ip",
        "pulumi-gcp keeps a reserved address that leaves the code",
        route=EXTERNAL_ADDRESS,
        when=CLEARED,
        disruption="the VM will get another, ephemeral external address",
        resets=True,
    ),
    Carried("network_interfaces.access_configs", "sent together with the external address", EXTERNAL_ADDRESS),
    Updatable(
        """network_interfaces.{network_ip access_configs alias_ip_ranges alias_ipv6_ranges igmp_query
        stack_type
        ipv6_address internal_ipv6_prefix_length security_policy} can_ip_forward tags""",
        IN_PLACE,
    ),
    Updatable(
        "network_interfaces.ipv6_access_configs",
        "it comes and goes with stack_type",
        when=When(
            "added or removed with stack_type, without an address or a name",
            lambda here: (
                dig(here.parent.declared, "stack_type") not in (None, dig(here.parent.state, "stack_type"))
                and set(dig(here.values.declared, (0,)) or ()) <= {"network_tier"}
            ),
        ),
        inherited=False,
    ),
    reported_only("network_interfaces.{name ipv6_access_type mac_address parent_nic_name}"),
    Means("network_interfaces.network", SPELLINGS, NETWORK),
    Means("network_interfaces.subnetwork", SPELLINGS, SUBNETWORK),
    Means("network_interfaces.network_attachment", SPELLINGS, Reference("networkAttachments", "regions")),
    Means(
        "network_interfaces.alias_ip_ranges.ip_cidr_range",
        "a range may be given by its size or as one address",
        Range(bare=True),
    ),
    Means(
        "network_interfaces.alias_ipv6_ranges.ip_cidr_range",
        "a range may be given by its size or as one address",
        Range(bare=True, bits=128),
    ),
    Means("network_interfaces.{ipv6_address ipv6_access_configs.external_ipv6}", SPELLINGS, Address()),
    Filled(
        "network_interfaces.{mac_address {access_configs ipv6_access_configs}.security_policy}", BETA_COMPUTED
    ),
    Kept("network_interfaces.{access_configs ipv6_access_configs}.security_policy", API_SETS),
    Means("network_interfaces.security_policy", SPELLINGS, Reference("securityPolicies", "regions")),
    Unordered("network_interfaces.{alias_ip_ranges alias_ipv6_ranges}", A_SET),
    Kept("network_interfaces.{network subnetwork subnetwork_project}", A_PLACE),
    Kept("network_interfaces.ipv6_access_configs.name", A_NAME),
    Kept("*.{internal_ipv6_prefix_length external_ipv6_prefix_length}", A_SIZE),
    Kept(
        "network_interfaces.network_ip",
        "the VM gets an address of its new subnetwork",
        when=When("the subnetwork changes", lambda here: not _stays_in_subnetwork(here)),
    ),
    Kept(
        "network_interfaces.ipv6_address",
        "the address goes with IPv6",
        when=When(
            "the VM leaves IPv6", lambda here: dig(here.parent.declared, "stack_type") in (None, "IPV4_ONLY")
        ),
    ),
    Kept(
        "network_interfaces.access_configs.network_tier",
        "left out, the tier follows the project and the reserved address",
    ),
    Updatable(
        "network_interfaces.access_configs.network_tier",
        IN_PLACE,
        disruption="the VM will briefly lose its external address, and an ephemeral one for good",
    ),
    Resets("network_interfaces.igmp_query", NEW_ONES_HAVE, "IGMP_QUERY_DISABLED"),
    Protects("network_interfaces.security_policy", "the policy will no longer filter the VM's traffic"),
    Protects("tags", "firewall rules for these tags will stop applying"),
    Default("network_interfaces.stack_type", API_DEFAULT, "IPV4_ONLY"),
    Default("network_performance_config.total_egress_bandwidth_tier", API_DEFAULT, "DEFAULT"),
)

_MACHINE: tuple[Rule, ...] = (
    Fixed(
        """name project zone reservation_affinity key_revocation_action_type workload_identity_config params
        advanced_machine_features.enable_uefi_networking""",
        AT_CREATION,
    ),
    Fixed("confidential_instance_config", NEVER_SENT),
    standard_pmu("advanced_machine_features"),
    NoEffect(
        "advanced_machine_features.performance_monitoring_unit",
        "Compute Engine reports STANDARD for a VM that asks for no level, and pulumi-gcp takes it for none",
        when=When("left out where the VM has STANDARD", lambda here: here.values[::2] == (None, "STANDARD")),
    ),
    Updatable(
        "params.resource_manager_tags",
        IN_PLACE,
        when=When(
            "the block exists and stays",
            lambda s: None not in (s.parent.declared, s.parent.state),
            foresees=True,
        ),
    ),
    Updatable(
        "metadata_startup_script",
        IN_PLACE,
        when=When('moved unchanged to or from metadata["startup-script"]', _script_moves),
        brings=("metadata",),
    ),
    Fixed(
        "metadata_startup_script",
        "pulumi-gcp replaces the VM on purpose, so that the script runs again",
        hint='To change the script in place, move it unchanged to metadata["startup-script"], '
        "then edit it there.",
    ),
    Updatable(
        "desired_status",
        IN_PLACE,
        when=When("set to anything but RUNNING", lambda here: here.values.declared not in (None, "RUNNING")),
        disruption="the VM will be stopped or suspended",
    ),
    Updatable(
        "description desired_status deletion_protection labels metadata partner_metadata resource_policies",
        IN_PLACE,
    ),
    Updatable(
        "machine_type min_cpu_platform enable_display service_account advanced_machine_features",
        IN_PLACE,
        disruption=STOPS,
    ),
    Updatable(
        "shielded_instance_config",
        IN_PLACE,
        disruption=STOPS,
        instead={"enable_integrity_monitoring": True, "enable_secure_boot": False, "enable_vtpm": True},
    ),
    *DELETION_POLICY,
    Updatable("allow_stopping_for_update", PULUMI_ONLY),
    Present("service_account", "even without scopes, it attaches an account"),
    Means("service_account.scopes", "aliases stand for URLs", Scopes()),
    Means("service_account.email", SPELLINGS, ServiceAccount()),
    Means("metadata", "the console adds SSH and Windows keys that expire by themselves", InstanceMetadata()),
    Emptiable("labels", KEEPS_LABEL, LABELS),
    RepairedBy("metadata", FOUND_LATE, METADATA),
    Means("machine_type", SPELLINGS, MachineType()),
    Means("zone", SPELLINGS, LastSegment()),
    Means("project network_interfaces.subnetwork_project", A_PROJECT, Project()),
    Means("min_cpu_platform", "no minimum", Synonyms(("automatic", "Automatic", "AUTOMATIC"), "")),
    Unordered("reservation_affinity.specific_reservation.values", A_SET),
    Default("reservation_affinity.type", API_DEFAULT, "ANY_RESERVATION"),
    Default(
        "can_ip_forward deletion_protection shielded_instance_config.enable_secure_boot",
        PULUMI_DEFAULT,
        False,
        in_schema=True,
    ),
    ENUMERATIONS,
    Kept("project zone", A_PLACE),
    NoEffect("desired_status", "without one, the VM stays as it is", when=CLEARED),
    Resets("min_cpu_platform", "no minimum", "AUTOMATIC"),
    Resets("service_account.email", NEW_ONES_HAVE, "default"),
    Protects("service_account.email", "the VM will act as the default Compute Engine account, or as none"),
    Protects("shielded_instance_config.enable_secure_boot", "the VM will boot unsigned code"),
    Protects("deletion_protection", "Compute Engine will let the VM be deleted"),
    Default("key_revocation_action_type", API_DEFAULT, "NONE"),
)


def _view(state: Tree, declared: Tree, last: Tree) -> Tree:
    if declared.get("desired_status") and not state.get("desired_status"):
        # State has a desired status only once the code has given one.
        state = {**state, "desired_status": state.get("current_status", "RUNNING")}
    account = declared.get("service_account")
    if isinstance(account, dict) and not any(account.values()) and not state.get("service_account"):
        # pulumi-gcp takes an account without email or scopes for none, once the VM exists.
        state = {**state, "service_account": account}
    return state


def _review(root: Field, changes: Sequence[Change], facts: Facts, sides: Sides) -> list[Change]:
    stored, live = (len(side.get("network_interfaces") or ()) for side in (facts.stored or {}, sides.state))
    if stored != live:
        changes = [each.refused(_MISCOUNTED) if each.verdict is Verdict.PASSED else each for each in changes]
    return stopping.review(root, changes, facts, sides)


INSTANCE = Table(
    kind="compute.Instance",
    token="gcp:compute/instance:Instance",
    component="ComputeInstance",
    noun="VM",
    loss="The VM {would} be deleted, with its local SSDs and, unless auto_delete is off, its boot disk.",
    service=__package__,
    catalog="instance",
    located_by="zone",
    incarnation=lambda state: [str(state["instance_id"])] if state.get("instance_id") else [],
    marked_in=("instance_id",),
    timeout=20 * 60,
    inherits=("project", "zone"),
    view=_view,
    review=_review,
    stays_stopped=stopping.stays_stopped,
    own_link=lambda state: state.get("self_link"),
    rules=(*_MACHINE, *_SCHEDULING, *_DISKS, *_NETWORKING, *ORDER),
)
