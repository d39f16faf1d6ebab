"""The subnetwork behind `node_ipv4_cidr_block`."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Awaitable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import pulumi
import pulumi_gcp

from ..providers import messages, shapes, validation
from ..providers.meanings import Place
from ..providers.plan import Verdict
from ..providers.tables import CLUSTER
from ..providers.tables.cluster import NODE_RANGE
from ..providers.tables.common import NETWORK
from ..providers.values import UNKNOWN, Tree, has_unknown
from .errors import ArgumentError
from .recall import bare
from .resolving import later, resolved
from .run import refused

if TYPE_CHECKING:
    from .gke import ClusterGuard

_TOKEN = "gcp:compute/subnetwork:Subnetwork"


def _name(component: str) -> str:
    """A stored format. pulumi-gcp makes the cloud's name from it, so it has to suit Compute Engine."""
    if _stem(component) == component:
        return _suffixed(component)
    # Two components must not end up with one URN for their subnetworks.
    return _suffixed(f"{_stem(component)[:37]}-{hashlib.sha256(component.encode()).hexdigest()[:6]}")


def _stem(component: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", component.lower()).strip("-")[:44]


def _suffixed(stem: str) -> str:
    return f"{stem}-nodes" if stem[:1].isalpha() else f"gke-{stem}-nodes"


def stored_subnetwork(guard: ClusterGuard) -> tuple[str | None, dict[str, Any]]:
    """The URN and outputs of the subnetwork from earlier runs, which may have a name without the hash."""
    snapshot, homes = guard.snapshot, guard.past.homes
    for home in homes:
        own, unhashed = (
            str(home.child(_TOKEN, name)) for name in (_name(home.name), _suffixed(_stem(home.name)))
        )
        for urn in (own, unhashed):
            ambiguous = _stem(home.name) != home.name and urn == unhashed
            if urn in snapshot and (not ambiguous or snapshot.required(urn).get("parent") in map(str, homes)):
                return urn, bare(snapshot.outputs(urn) or {})
    return None, {}


class NodeSubnetwork:
    """Auto-named, so that a new one is created before the old one goes, with the cluster moved in between."""

    def __init__(self, guard: ClusterGuard, arguments: Tree, recalled: Awaitable[None]) -> None:
        self._guard, self._arguments, self._recalled = guard, arguments, recalled

    def register(self, parent: pulumi.Resource) -> pulumi_gcp.compute.Subnetwork:
        given = self._guard.options.given
        self._provider = parent.get_provider(CLUSTER.token)
        decided = later(self._decide())
        sources = [self._arguments.get(name) for name in (NODE_RANGE, "network", "location", "project")]

        def argument(name: str) -> pulumi.Output[Any]:
            return decided.apply(lambda values: pulumi.UNKNOWN if values[name] is UNKNOWN else values[name])

        async def dependencies() -> list[pulumi.Resource]:
            outputs = [each for each in sources if isinstance(each, pulumi.Output)]
            return [resource for each in outputs for resource in await each.resources()]

        options = pulumi.ResourceOptions(
            parent=parent,
            depends_on=pulumi.Output.from_input(dependencies()),
            aliases=[argument("alias")],
            protect=self._guard.options.protect,
            retain_on_delete=given.retain_on_delete,
            version=given.version,
            plugin_download_url=given.plugin_download_url,
        )
        return pulumi_gcp.compute.Subnetwork(
            _name(self._guard.name),
            opts=pulumi.ResourceOptions.merge(options, pulumi.ResourceOptions(depends_on=given.depends_on)),
            private_ip_google_access=True,
            **{name: argument(name) for name in ("ip_cidr_range", "network", "region", "project")},
        )

    async def _decide(self) -> Tree:
        await self._recalled
        guard, secrets = self._guard, set[str]()
        declared = shapes.read(CLUSTER.root, await resolved(self._arguments), secrets)
        guard.node_range = declared[NODE_RANGE]
        only_range = {NODE_RANGE: guard.node_range}
        if found := validation.mistakes(CLUSTER, only_range, bool, secrets) or list(
            CLUSTER.check(only_range, {})
        ):
            raise ArgumentError(messages.problems(CLUSTER, guard.name, found))
        mocked = guard.run.engine.mocked
        provider = await self._provider.urn.future() if self._provider and not mocked else ""
        urn, before = (None, {}) if mocked else stored_subnetwork(guard)
        stored = None if mocked else guard.past.stored
        wanted = self._wanted(declared, stored or {}, guard.run.provider_settings(provider or ""))
        kept = {
            "ip_cidr_range": before.get("ipCidrRange"),
            "network": before.get("network") and NETWORK.canon(before["network"], {}, Place()),
            "region": before.get("region"),
            "project": before.get("project"),
        }
        values = (
            wanted if stored is None or wanted == kept else self._rehearse(declared, secrets, wanted, kept)
        )
        if NODE_RANGE in secrets and values["ip_cidr_range"] is not UNKNOWN:
            values["ip_cidr_range"] = pulumi.Output.secret(values["ip_cidr_range"])
        return {**values, "alias": urn or pulumi.Alias()}

    def _wanted(self, declared: Tree, stored: Tree, settings: Tree) -> Tree:
        project = declared.get("project") or stored.get("project") or settings.get("project")
        location = (
            declared.get("location")
            or stored.get("location")
            or settings.get("zone")
            or settings.get("region")
        )
        network = declared.get("network", "default")
        if isinstance(network, str) and isinstance(project, str):
            # A Shared VPC's subnetworks are in the host project.
            network = NETWORK.canon(network, {}, Place(project))
            project = network.split("/")[1] if network.startswith("projects/") else project
        region = Place("", location).region if isinstance(location, str) else location
        return {
            "ip_cidr_range": declared[NODE_RANGE],
            "network": network,
            "region": region,
            "project": project,
        }

    def _rehearse(self, declared: Tree, secrets: set[str], wanted: Tree, kept: Tree) -> Tree:
        """The subnetwork is written before its cluster is decided on, so that decision is rehearsed here.

        No transform has run yet, so an argument that the code does not set is taken to be unchanged.
        """
        guard, past = self._guard, self._guard.past
        assert past.stored is not None
        memory = past.memory()
        memory = replace(memory, secrets=memory.secrets | secrets)
        unset = {name: value for name, value in memory.last.items() if name != "network"}
        plan = guard.diff(unset | declared, memory, past.stored, past.readings)
        ruling = guard.rule_on(plan)
        if ruling.refusals:
            guard.refuse(ruling.refusals)
        if ruling.replaces or (has_unknown(wanted) and guard.options.allowed is True):
            return wanted
        if kept["ip_cidr_range"] is None:
            if ruling.refusals:
                raise refused()
            return wanted
        widened = not ruling.refusals and any(each.path == (NODE_RANGE,) for each in plan.of(Verdict.PASSED))
        return {**kept, "ip_cidr_range": wanted["ip_cidr_range"]} if widened else kept
