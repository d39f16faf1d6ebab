"""Networks and subnetworks. Their fields are recorded; the refusals are documented."""

import functools
from collections.abc import Iterator
from ipaddress import IPv4Network

from sandbox.emulator.compute import common
from sandbox.emulator.compute.operations import begin
from sandbox.emulator.documents import Json, assign, fill, fingerprint, lookup, merge, without
from sandbox.emulator.errors import invalid
from sandbox.emulator.names import kind_of, link, location_of, name_of, parent_of, project_of, resolve, unlink
from sandbox.emulator.operations import Operation
from sandbox.emulator.routing import Call, Routes
from sandbox.emulator.store import Transaction

routes = Routes("compute")

_NETWORKS = "projects/*/global/networks"
_SUBNETWORKS = "projects/*/regions/*/subnetworks"
_NETWORK_DEFAULTS = {
    "autoCreateSubnetworks": True,
    "networkFirewallPolicyEnforcementOrder": "AFTER_CLASSIC_FIREWALL",
    "routingConfig": {"bgpBestPathSelectionMode": "LEGACY", "routingMode": "REGIONAL"},
}
_SUBNETWORK_DEFAULTS = {
    "allowSubnetCidrRoutesOverlap": False,
    "privateIpGoogleAccess": False,
    "privateIpv6GoogleAccess": "DISABLE_GOOGLE_ACCESS",
    "purpose": "PRIVATE",
    "stackType": "IPV4_ONLY",
}


@functools.cache
def parse_range(text: str) -> IPv4Network:
    try:
        return IPv4Network(text)
    except ValueError:
        raise invalid(f"Invalid value for an IP range: '{text}'. It must be a CIDR range.") from None


def require(tx: Transaction, resource_id: str) -> Json:
    """A network or subnetwork that was created, or is taken to exist."""
    if document := tx.peek(resource_id):
        return document
    name = name_of(resource_id)
    if name != "default" and not common.may_be_assumed(tx, resource_id):
        raise common.not_found(resource_id)
    if kind_of(resource_id) == "networks":
        return {**common.identity("network", resource_id), **_NETWORK_DEFAULTS}
    namesake = f"projects/{project_of(resource_id)}/global/networks/{name}"
    subnetwork = {
        **common.identity("subnetwork", resource_id),
        **_SUBNETWORK_DEFAULTS,
        "ipCidrRange": "10.128.0.0/20" if name == "default" else "10.20.0.0/20",
        "network": link(tx.store.assumed_networks.get(resource_id, namesake)),
        "region": link(parent_of(resource_id)),
    }
    seal_subnetwork(subnetwork, 0)
    return subnetwork


def connect(
    tx: Transaction, project: str, region: str, network: str | None, subnetwork: str | None
) -> tuple[str, str]:
    """The ids of the network and subnetwork that a VM or cluster lands in; either implies the other."""
    network_id = resolve(network or "default", f"projects/{project}/global/networks")
    if subnetwork is None:
        if not require(tx, network_id).get("autoCreateSubnetworks"):
            raise invalid(f"Network '{network_id}' is in custom mode, so a subnetwork must be specified.")
        return (
            network_id,
            f"projects/{project_of(network_id)}/regions/{region}/subnetworks/{name_of(network_id)}",
        )

    subnetwork_id = resolve(subnetwork, f"projects/{project}/regions/{region}/subnetworks")
    if location_of(subnetwork_id) != region:
        raise invalid(f"Subnetwork '{subnetwork_id}' is not in region '{region}'.")
    if network and tx.peek(subnetwork_id) is None:
        tx.store.assumed_networks[subnetwork_id] = network_id
    owner = unlink(require(tx, subnetwork_id)["network"])
    if network and owner != network_id:
        raise invalid(f"Subnetwork '{subnetwork_id}' does not belong to network '{network_id}'.")
    return owner, subnetwork_id


def next_address(tx: Transaction, subnetwork_id: str) -> str:
    # The subnetworks of an auto-mode network are not stored.
    usual = "10.128.0.0/20" if name_of(subnetwork_id) == "default" else "10.20.0.0/20"
    block = parse_range((tx.peek(subnetwork_id) or {}).get("ipCidrRange", usual))
    return str(block[2 + tx.store.serial(subnetwork_id) % (block.num_addresses - 4)])


def next_public_address(tx: Transaction) -> str:
    """From the range that RFC 5737 reserves for documentation."""
    return f"203.0.113.{10 + tx.store.serial('public') % 240}"


def seal_subnetwork(subnetwork: Json, epoch: int) -> None:
    subnetwork["gatewayAddress"] = str(parse_range(subnetwork["ipCidrRange"])[1])
    if "logConfig" in subnetwork:
        subnetwork["enableFlowLogs"] = subnetwork["logConfig"].get("enable", False)
    subnetwork["fingerprint"] = fingerprint(without(subnetwork, "fingerprint"), epoch)


def _references(document: Json) -> Iterator[str]:
    for holder in (document, document.get("networkConfig", {}), *document.get("networkInterfaces", [])):
        yield from (holder.get("network", ""), holder.get("subnetwork", ""))
    for pool in document.get("nodePools", []):
        yield lookup(pool, "networkConfig.subnetwork", "")
    for key in ("networkUri", "subnetworkUri"):
        yield lookup(document, f"config.gceClusterConfig.{key}", "")


def _ranges(subnetwork: Json) -> list[IPv4Network]:
    holders = [subnetwork, *subnetwork.get("secondaryIpRanges", [])]
    return [parse_range(holder.get("ipCidrRange", "")) for holder in holders]


def _check_ranges(tx: Transaction, subnetwork_id: str, subnetwork: Json) -> None:
    own = _ranges(subnetwork)
    if own[0].prefixlen > 29:
        raise invalid(f"Invalid IPCidrRange: {own[0]} is smaller than /29.")
    taken = [
        (other["name"], block)
        for other_id, other in tx.store.items("/subnetworks")
        if other_id != subnetwork_id and other["network"] == subnetwork["network"]
        for block in _ranges(other)
    ]
    for block in own:
        for name, other_block in taken:
            if block.overlaps(other_block):
                raise invalid(f"Invalid IPCidrRange: {block} conflicts with existing subnetwork '{name}'.")
        taken.append((subnetwork["name"], block))


@routes.on("GET", f"{_SUBNETWORKS}/*")
def get_subnetwork(call: Call) -> Json:
    return require(call.tx, call.id)


@routes.on("GET", f"{_NETWORKS}/*")
def get_network(call: Call) -> Json:
    network = dict(require(call.tx, call.id))
    subnetworks = call.tx.store.items("/subnetworks")
    assign(
        network, "subnetworks", [link(id_) for id_, each in subnetworks if each["network"] == link(call.id)]
    )
    return network


@routes.on("DELETE", f"{_NETWORKS}/*")
@routes.on("DELETE", f"{_SUBNETWORKS}/*")
def delete(call: Call) -> Operation:
    require(call.tx, call.id)
    for user_id, user in call.tx.store.items():
        if any(reference.endswith(call.id) for reference in _references(user)):
            raise common.in_use(kind_of(call.id).removesuffix("s"), call.id, user_id)
    call.tx.delete(call.id)
    return begin(call, "delete")


@routes.on("POST", _NETWORKS, "Network")
def insert_network(call: Call) -> Operation:
    network = without(call.body, "params")
    fill(network, _NETWORK_DEFAULTS)
    if "networkProfile" in network:
        network["networkProfile"] = link(unlink(network["networkProfile"]))
    network_id = common.insert(call.tx, call.id, "network", network)
    network["selfLinkWithId"] = link(f"{call.id}/{network['id']}")
    return begin(call, "insert", network_id)


@routes.on("PATCH", f"{_NETWORKS}/*", "Network")
def patch_network(call: Call) -> Operation:
    merge(common.edit(call.tx, call.id), without(call.body, "name"))
    return begin(call, "compute.networks.patch")


@routes.on("POST", _SUBNETWORKS, "Subnetwork")
def insert_subnetwork(call: Call) -> Operation:
    subnetwork = without(call.body, "params")
    network_id = resolve(subnetwork.get("network", ""), f"projects/{project_of(call.id)}/global/networks")
    require(call.tx, network_id)
    fill(subnetwork, _SUBNETWORK_DEFAULTS)
    subnetwork_id = common.insert(call.tx, call.id, "subnetwork", subnetwork)
    subnetwork.update(network=link(network_id), region=link(parent_of(subnetwork_id)))
    _check_ranges(call.tx, subnetwork_id, subnetwork)
    return begin(call, "insert", subnetwork_id)


@routes.on("PATCH", f"{_SUBNETWORKS}/*", "Subnetwork")
def patch_subnetwork(call: Call) -> Operation:
    subnetwork = common.edit(call.tx, call.id)
    common.check_fingerprint(call.body, subnetwork)
    if call.body.get("ipCidrRange", subnetwork["ipCidrRange"]) != subnetwork["ipCidrRange"]:
        raise invalid("The primary range can only be changed with expandIpCidrRange.")
    merge(subnetwork, without(call.body, "name", "network", "region"))
    if call.sent.get("secondaryIpRanges") == []:
        subnetwork.pop("secondaryIpRanges", None)
    _check_ranges(call.tx, call.id, subnetwork)
    return begin(call, "compute.subnetworks.patch")


@routes.on("POST", f"{_SUBNETWORKS}/*", "SubnetworksExpandIpCidrRangeRequest", verb="expandIpCidrRange")
def expand_range(call: Call) -> Operation:
    subnetwork = common.edit(call.tx, call.id)
    old, new = parse_range(subnetwork["ipCidrRange"]), parse_range(call.body.get("ipCidrRange", ""))
    if new == old or not new.supernet_of(old):
        raise invalid(f"The new range {new} must be a superset of the current range {old}.")
    subnetwork["ipCidrRange"] = str(new)
    _check_ranges(call.tx, call.id, subnetwork)
    return begin(call)


@routes.on(
    "POST", f"{_SUBNETWORKS}/*", "SubnetworksSetPrivateIpGoogleAccessRequest", verb="setPrivateIpGoogleAccess"
)
def set_private_access(call: Call) -> Operation:
    common.edit(call.tx, call.id)["privateIpGoogleAccess"] = call.body.get("privateIpGoogleAccess", False)
    return begin(call)
