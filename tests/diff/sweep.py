"""Sets, changes, empties and removes one field against the real provider, and says what went wrong.

The judge is a twin that is created from the edited code. If the twin differs from the original, the edit is
real and must not be held in silence; if it does not, the edit must not be refused.
"""

from __future__ import annotations

import copy
from collections.abc import Iterator
from functools import cache

from pulumi_gcp_steady.providers.decision.model.change import PENDING, Verdict
from pulumi_gcp_steady.providers.fields.common import PULUMI_ONLY
from pulumi_gcp_steady.providers.fields.rules import Resets
from sandbox.pair import real_plugin
from sandbox.standin.schema import Schema
from sandbox.standin.survey import schema_path
from sandbox.standin.terraform import ProviderError
from tests.diff import samples
from tests.diff.direct import Rejected

# Other values would need another project, place or name than the direct's.
IDENTITY = {"name", "project", "location", "region", "zone", "cluster", "node_ipv4_cidr_block"}
IDENTITY |= {"name_prefix", "node_pools.name_prefix"}
_BROKEN = {
    "virtual_cluster_config": "not in the emulator",
    "host_maintenance_policy": "the provider never sends it",
    ".nanos": "the provider crashes on it",
    "internal_ipv6_prefix_length": "the provider crashes on it",
    "exclusion_until_end_of_supports.start_time": "only the API sets it",
    "exclusion_until_end_of_supports.end_time": "only the API sets it",
    "tpu_config.ipv4_cidr_block": "only the API sets it",
    "access_configs.security_policy": "only the API sets it",
    "network_interfaces.vlan": "needs a second interface, which test_lists.py has",
    "mac_address": "only the API sets it",
    "erase_windows_vss_signature": "not in the emulator",
    "network_interfaces.security_policy": "not in the emulator",
    "partner_metadata": "not in the emulator",
    "scheduling.maintenance_interval": "not in the emulator",
}
# Required in the beta provider, which crashes without it and takes the other threads' calls along.
_NEVER_EMPTY = {"network_interfaces.alias_ipv6_ranges.ip_cidr_range"}
_EMPTY = {"str": "", "list": [], "map": {}}


def fields(table):
    return [each for each in samples.settable(table.root) if not unreachable(table, each)]


def unreachable(table, field):
    """Why the sweep cannot try a field with the plugin in use; empty if it can."""
    if field.path in IDENTITY:
        return "names or places the resource"
    if why := next((why for part, why in _BROKEN.items() if part in field.path), ""):
        return why
    if table.kind == "container.NodePool" and "workload_metadata_config" in field.path:
        return "needs Workload Identity in the cluster, whose own sweep has this field"
    if field.path not in _installed(table):
        return "newer than the plugin"
    return "" if field.probed or real_plugin() else "not in the stand-in's provider"


@cache
def _installed(table):
    return {path for path, _ in Schema.load(schema_path()).resources[table.token].block.walk()}


# What is no fault of the diff's: the ending of a field's path, and words of the complaint.
_KNOWN = {
    # The default depends on the image, so going back to it needs approval.
    "internal_ip_only": "needless refusal",
    # The management settings only exist while auto-provisioning is on.
    "cluster_autoscaling.enabled": "also changes",
    # Leaving these out gives true in a new cluster, and false in an update, with plain pulumi-gcp too.
    "enable_insecure_binding_system_authenticated": "first -> no enable_insecure",
    "enable_insecure_binding_system_unauthenticated": "first -> no enable_insecure",
    # Without a desired status, the VM stays as it is.
    "desired_status": "first -> no desired_status: nothing is sent",
    # Without a maximum, the block is not valid.
    "max_node_count": "max_node_count: also changes",
    # State has false for unset, which means true.
    "node_pools.node_config.kubelet_config.cpu_cfs_quota": "first -> no ",
    "cpu_cfs_quota": "ends as [True], not []",
    # State lists only the taints whose keys pulumi-gcp itself has sent.
    "node_pools.node_config.taints.key": "also changes",
    # A surge upgrade needs a surge.
    "node_pools.upgrade_settings.strategy": "also changes",
    # A removed block is sent as DISABLED, which is what a cluster without it does.
    "binary_authorization.enabled": "no binary_authorization: also changes",
    "binary_authorization.evaluation_mode": "ends as ['DISABLED'], not []",
    # Likewise, as PLATFORM_DEFAULT.
    "cluster_dns": "ends as ['PLATFORM_DEFAULT'], not []",
    "cluster_dns_domain": "also changes ['dns_config.cluster_dns']",
    "cluster_dns_scope": "also changes ['dns_config.cluster_dns']",
    "additive_vpc_scope_dns_domain": "also changes ['dns_config.cluster_dns']",
    # A minimum that the control plane has reached asks for nothing.
    "min_master_version": "hidden",
    # The network follows the subnetwork, and the cloud picks another ephemeral address for each twin.
    "network_interfaces.subnetwork": "also changes ['network_interfaces.network']",
    "nat_ip": "ends as ['203.0.113.",
    # In a block that is there, pulumi-gcp creates these as false, which is not GKE's default.
    "auto_provisioning_defaults.management.auto_repair": "no auto_repair: hidden",
    "auto_provisioning_defaults.management.auto_upgrade": "no auto_upgrade: hidden",
    # A refresh empties the default, which can then be neither held nor sent.
    "dns_config.cluster_dns": "plans {'dnsConfig.clusterDns': 'UPDATE'}",
    # pulumi-gcp gives a pool with an image of its own the image type CUSTOM_CONTAINERD.
    "node_image_configs.image": "node_config.image_type'",
    "node_image_configs.image_project": "node_config.image_type'",
    # pulumi-gcp never sends STANDARD where there is no value, and each run says so.
    "performance_monitoring_unit": "no effect",
    # So the twin lacks it, where an update from another value has it.
    "features.performance_monitoring_unit": "ends as ['STANDARD'], not []",
    # A pool without a name cannot be matched, and is refused.
    "node_pools.name": "empty: unchanged code plans impossible",
    # The interval stays, but the feature is off.
    "rotation_interval": "_config: ends as ['3600s']",
    # pulumi-gcp itself turns an empty list into gke://*.
    "autopilot_privileged_admissions": "empty: ",
    # Those are the partners' lists, which a new cluster allows. The emulator does not report them.
    "privileged_admissions": "ends as ['gke://*'], not []",
    # A refresh drops a required block that is empty from the inputs, and Check rejects them.
    "clients.cert.gcp_secret_manager_secret_uri": "Missing required argument",
}


def is_known(field, fault):
    return any(field.path.endswith(ending) and text in fault for ending, text in _KNOWN.items())


def variants(table, field):
    """The code with either value, without the field, and without each of the blocks around it."""
    first, second = (samples.setting(table, field.path, value) for value in samples.values(field))
    found, path, node = {"first": first, "second": second}, field.path, field
    if field.shape in _EMPTY and not (field.enum or field.required or field.path in _NEVER_EMPTY):
        found["empty"] = samples.setting(table, path, _EMPTY[field.shape])
    while path:
        if not node.required and not node.keyed:
            found[f"no {node.name}"] = samples.setting(table, path, None)
        path = path.rpartition(".")[0]
        node = path and table.root.find(path)
    found = {name: samples.with_requirements(table, field.path, code) for name, code in found.items()}
    return {name: code for name, code in found.items() if name == "first" or code != found["first"]}


def faults(direct, table, field) -> Iterator[str]:
    twins = {}
    for name, code in variants(table, field).items():
        key = table, repr(code)
        if key not in direct.twins:
            try:
                twin = refreshed(direct, table, code)
            except (Rejected, ProviderError) as error:
                if name == "first":
                    yield f"no valid sample: {error}"
                    return
                if "panic:" in str(error):
                    # The provider crashes on some empty blocks.
                    direct.restart()
                continue
            twin.remove()
            direct.twins[key] = twin
            yield from (f"{name}: {text}" for text in guarded(unsteady(twin, fresh=True)))
        twins[name] = direct.twins[key]
    for other in list(twins)[1:]:
        for old, new in ((other, "first"), ("first", other)):
            yield from (f"{old} -> {new}: {text}" for text in guarded(_edit(twins[old], twins[new], field)))


def refreshed(direct, table, code):
    resource = direct.deploy(table, code)
    resource.refresh()
    return resource


def guarded(found):
    try:
        yield from found
    except (Rejected, ProviderError, AssertionError, KeyError) as error:
        yield f"fails: {error!r}"


def unsteady(resource, fresh=False):
    for adopting in (False, True) if fresh else (False,):
        seen = resource.preview(resource.arguments, adopting=adopting)
        if news := [each for each in seen.plan.changes if each.verdict is not Verdict.HELD]:
            yield f"unchanged code {'adopts with' if adopting else 'plans'} {told(news)}"
        elif seen.upstream.changed:
            yield f"the provider plans {seen.upstream.details} for unchanged code"


def _edit(resource, edited, field):
    seen = resource.preview(edited.arguments)
    old, new = at(resource.stored, field), at(edited.stored, field)
    if mismatch := _mismatch(seen):
        yield mismatch
    elif seen.decision.refusals:
        if old == new and _bare(resource) == _bare(edited):
            yield f"needless refusal: {told(seen.plan.of(*PENDING))}"
    elif not seen.plan.empty:
        yield from _update(refreshed(resource.direct, resource.table, resource.arguments), edited, field)
    elif old != new and not seen.plan.of(Verdict.NO_EFFECT):
        yield f"hidden: {old} -> {new}"


def _mismatch(seen):
    if seen.upstream.replaces or seen.upstream.changed != bool(seen.decision.passed):
        return f"the provider plans {seen.upstream.details} when passed {told(seen.decision.passed)}"
    return None


def _update(resource, twin, field):
    bystander, plan = copy.copy(resource), resource.diff(twin.arguments)
    if not resource.up(twin.arguments) and any(each.why != PULUMI_ONLY for each in plan.in_place):
        yield f"nothing is sent for {told(plan.in_place)}"
        return
    yield from unsteady(resource)
    resource.refresh()
    yield from (f"after a refresh, {text}" for text in unsteady(resource))

    live = at(resource.diff(twin.arguments).state, field)
    if live != (wanted := at(twin.diff(twin.arguments).state, field)) and not plan.of(Verdict.NO_EFFECT):
        yield f"ends as {live}, not {wanted}"
    old, new, wanted = _bare(bystander), _bare(resource), _bare(twin)
    if moved := [path for path in {*old, *new} if new.get(path) != old.get(path) == wanted.get(path)]:
        yield f"also changes {moved}"

    # To a stack that still has the old code, the edit is drift.
    bystander.refresh()
    seen = bystander.preview(bystander.arguments)
    if mismatch := _mismatch(seen) or seen.plan.replaces:
        yield f"as drift, {mismatch}"
    resource.remove()


def told(changes):
    return "; ".join(f"{each.verdict.value} {each.field}: {each.old!r} -> {each.new!r}" for each in changes)


def at(state, field):
    """The field's values. Where state has none, that is the one in force by default."""
    found = [value for path, value in _leaves(state, ()) if f"{'.'.join(path)}.".startswith(f"{field.path}.")]
    return list(filter(None, found or [_resting(field)]))


def _resting(field):
    resets = (rule.value for rule in field.removals if isinstance(rule, Resets) and not rule.when)
    return None if field.shape in ("list", "map") else next(resets, field.default)


def _leaves(value, path):
    """The switches and the values that are not empty, by their paths without list positions or pool names."""
    if isinstance(value, list) or path == ("node_pools",):
        for item in value if isinstance(value, list) else value.values():
            yield from _leaves(item, path) if isinstance(value, list) else _fields(item, path)
    elif isinstance(value, dict):
        yield from _fields(value, path)
    elif (value or value is False) and not str(value).endswith("UNSPECIFIED"):
        yield path, value


def _fields(block, path):
    for name in sorted(block):
        yield from _leaves(block[name], (*path, name))


# What the cloud makes up anew for each resource.
_UNIQUE = {
    "name",
    "endpoint",
    "source",
    "network_ip",
    "nat_ip",
    "pod_range",
    "temp_bucket",
    "strategy",
    "node_group_id",
}


def _bare(resource):
    """The arguments in state, less those that differ between twins."""
    found = {}
    for path, value in _leaves(resource.stored, ()):
        node = resource.table.root
        for step in path:
            node = node.child(step) if node.children else node
        if (
            node.known
            and value not in (False, node.provider_default, _resting(node))
            and not node.output
            and node.name not in _UNIQUE
            and not node.name.endswith(("_cidr", "_cidr_block", "_range_name"))
        ):
            found.setdefault(".".join(path), []).append(value)
    return found
