"""What a cluster's guard has to know of its pools and its subnetwork."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Sequence
from dataclasses import astuple
from typing import Any

from ..providers.decision.decide import Decision
from ..providers.fields.values import Tree
from ..providers.fields.wire import bare
from ..providers.gke.cluster import NODE_RANGE
from ..providers.urns import Urn
from .guard import Guard
from .past import Past

_SUBNETWORK = "gcp:compute/subnetwork:Subnetwork"


def subnetwork_name(component: str) -> str:
    """Returns the Pulumi name of a cluster's subnetwork, which is part of the stored format.

    pulumi-gcp makes the cloud's name from it, so it has to suit Compute Engine.
    """
    if _stem(component) == component:
        return _suffixed(component)
    # Two components must not end up with one URN for their subnetworks.
    return _suffixed(f"{_stem(component)[:37]}-{hashlib.sha256(component.encode()).hexdigest()[:6]}")


def _stem(component: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", component.lower()).strip("-")[:44]


def _suffixed(stem: str) -> str:
    return f"{stem}-nodes" if stem[:1].isalpha() else f"gke-{stem}-nodes"


def stored_subnetwork(past: Past) -> tuple[str | None, dict[str, Any]]:
    """Returns the URN and outputs of the subnetwork in state, whose name may lack the hash."""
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
    #: The declared node range, once it is known, and the range that the subnetwork had before this run.
    node_range: Any = None
    stored_range: str | None = None

    async def recall(self, own: Urn, aliases: Sequence[Urn]) -> None:
        await super().recall(own, aliases)
        if stored_range := stored_subnetwork(self.past)[1].get("ipCidrRange"):
            self.stored_range = self.past.extra[NODE_RANGE] = stored_range

    def vouch_for(self, decision: Decision) -> Decision:
        if decision.replaces:
            # Only whole records say whether a pool stands in the way. This raises without them.
            self.past.snapshot.records()
        return decision

    def program(self) -> Sequence[list[Any]]:
        return [sorted(each) for each in astuple(self.run.program)]

    def mirrors_a_secret(self) -> bool:
        """Returns True if a pool with a secret may be in this cluster.

        The pools are decided on later, so any pool counts whose `cluster` is not plainly another one.
        """
        others = [each for each in self.run.clusters if each._guard is not self]
        return any(
            is_secret() and not any(reference is vars(each).get("name") for each in others)
            for reference, is_secret in self.run.secret_pools
        )

    @property
    def holdable(self) -> bool:
        # The subnetwork would leave the program, and be deleted.
        return not (self.stored_range and self.node_range is None)

    def complete(self, declared: Tree) -> Tree:
        return declared if self.node_range is None else {**declared, NODE_RANGE: self.node_range}

    def after(self, outputs: Tree) -> Tree:
        ignored = self.decision and (NODE_RANGE,) in self.decision.facts.ignore and self.stored_range
        return outputs if self.node_range is None else {**outputs, NODE_RANGE: ignored or self.node_range}

    def identity(self, outputs: Tree) -> Tree:
        """Returns the cluster's name, location and project in this run, among its other values."""
        declared = self.decision.facts.declared if self.decision else {}
        return {"project": self.settings.get("project")} | (self.past.stored or {}) | declared | outputs
