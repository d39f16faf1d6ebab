"""What a cluster's guard has to know of its pools and its subnetwork."""

from __future__ import annotations

import hashlib
import re
from typing import Any

from ..providers.decision.notices import Kind, Notice, Obstacle
from ..providers.fields.values import Tree
from ..providers.fields.wire import bare
from ..providers.gke.cluster import NODE_RANGE
from ..providers.kinds import NODE_POOL
from ..providers.urns import Urn
from .guard import Guard
from .past import Past

_SUBNETWORK = "gcp:compute/subnetwork:Subnetwork"


def subnetwork_name(component: str) -> str:
    """A stored format. pulumi-gcp makes the cloud's name from it, so it has to suit Compute Engine."""
    if _stem(component) == component:
        return _suffixed(component)
    # Two components must not end up with one URN for their subnetworks.
    return _suffixed(f"{_stem(component)[:37]}-{hashlib.sha256(component.encode()).hexdigest()[:6]}")


def _stem(component: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", component.lower()).strip("-")[:44]


def _suffixed(stem: str) -> str:
    return f"{stem}-nodes" if stem[:1].isalpha() else f"gke-{stem}-nodes"


def stored_subnetwork(past: Past) -> tuple[str | None, dict[str, Any]]:
    """The URN and outputs of the subnetwork from earlier runs, which may have a name without the hash."""
    snapshot, homes = past.snapshot, past.homes
    for home in homes:
        own, unhashed = (
            str(home.child(_SUBNETWORK, name))
            for name in (subnetwork_name(home.name), _suffixed(_stem(home.name)))
        )
        for urn in (own, unhashed):
            ambiguous = _stem(home.name) != home.name and urn == unhashed
            if urn in snapshot and (
                not ambiguous or snapshot.required(urn).get("parent") in [*map(str, homes)]
            ):
                return urn, bare(snapshot.outputs(urn) or {})
    return None, {}


class ClusterGuard(Guard):
    mirrored = frozenset({"nodeConfig", "nodePools"})
    #: The declared node range, once it is known, and the range that the subnetwork had before this run.
    node_range: Any = None
    stored_range: str | None = None

    async def recall(self, urn: str) -> None:
        await super().recall(urn)
        self.stored_range = stored_subnetwork(self.past)[1].get("ipCidrRange")
        if self.stored_range and self.past.stored is not None:
            self.past.stored[NODE_RANGE] = self.stored_range

    @property
    def holdable(self) -> bool:
        # The subnetwork would leave the program, and be deleted.
        return not (self.stored_range and self.node_range is None)

    def complete(self, declared: Tree) -> Tree:
        return declared if self.node_range is None else {**declared, NODE_RANGE: self.node_range}

    def after(self, outputs: Tree) -> Tree:
        ignored = self.decision and (NODE_RANGE,) in self.decision.facts.ignore and self.stored_range
        return outputs if self.node_range is None else {**outputs, NODE_RANGE: ignored or self.node_range}

    def is_a_resource(self, pool: str, imports: bool) -> bool:
        stored, snapshot = self.past.stored or {}, self.past.snapshot
        imported = (each.split("/") for each in self.run.imported_pools if imports)
        ids = ((snapshot.outputs(urn) or {}).get("id") for urn in snapshot.named(NODE_POOL.token, pool))
        return f"{stored.get('id')}/nodePools/{pool}" in ids or any(
            parts[-1] == pool and stored.get("name") in parts for parts in imported
        )

    def rolling_pools(self) -> list[str]:
        snapshot, inside = self.past.snapshot, f"{(self.past.stored or {}).get('id')}/"
        records = snapshot.records() if self.run.rolling_pools else {}
        names = {
            Urn.parse(urn).name for urn, each in records.items() if each.get("id", "").startswith(inside)
        }
        return sorted(names.intersection(self.run.rolling_pools))

    def in_the_way(self, declared: Tree) -> list[Notice]:
        """The engine deletes the pools before the cluster, and before any of them is asked."""
        stored, found = self.past.stored or {}, []
        old_name = stored.get("name") if declared.get("name") != stored.get("name") else None
        stale = {name for name, text in self.run.literal_pools if text.split("/")[-1] == old_name}
        for urn, record in self.past.snapshot.records().items():
            if record.get("type") != NODE_POOL.token:
                continue
            pool, inside = Urn.parse(urn), record.get("id", "").startswith(f"{stored.get('id')}/")
            tied = self.past.urn in (record.get("propertyDependencies") or {}).get("cluster", ())
            if inside and pool.name in stale:
                obstacle = Obstacle.POOL_NAMES_OLD_CLUSTER
            elif inside and record.get("outputs", {}).get("deletionPolicy") == "PREVENT":
                obstacle = Obstacle.POOL_PREVENTED
            elif tied and not inside and NODE_POOL.component_token in pool.types:
                obstacle = Obstacle.POOL_TIED_WRONGLY
            else:
                continue
            found.append(Notice(Kind.POOL_IN_THE_WAY, obstacle=obstacle, about=pool.name))
        return found

    def identity(self, outputs: Tree) -> Tree:
        """The cluster's name, location and project in this run, among its other values."""
        declared = self.decision.facts.declared if self.decision else {}
        return {"project": self.settings.get("project")} | (self.past.stored or {}) | declared | outputs
