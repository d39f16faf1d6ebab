"""The emulated cloud's resources, and all-or-nothing changes to them."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from sandbox.emulator.documents import Json, clone


@dataclass
class Store:
    """REST objects by id. One store is behind every API and version."""

    gke_version: str
    dataproc_image: str
    assume_existing: bool
    collections: dict[str, dict[str, Json]] = field(default_factory=lambda: defaultdict(dict))
    # What was deleted is no longer taken to exist.
    deleted: set[str] = field(default_factory=set)
    # For a subnetwork that is only taken to exist: the network that it was last named with.
    assumed_networks: dict[str, str] = field(default_factory=dict)
    # Mixed into etags and fingerprints, so that they can go stale with no visible change.
    epochs: Counter[str] = field(default_factory=Counter)
    # The most nodes that a cluster may have.
    node_quota: int | None = None
    drains: list[Any] = field(default_factory=list)
    # The GKE versions that the server config has listed.
    offered: set[str] = field(default_factory=set)
    # By Dataproc job: for how many more listings it runs.
    listings_left: dict[str, int] = field(default_factory=dict)
    _serials: Counter[str] = field(default_factory=Counter)

    def get(self, resource_id: str) -> Json | None:
        return self.collections.get(resource_id.rpartition("/")[0], {}).get(resource_id)

    def children(self, collection: str) -> list[Json]:
        return list(self.collections.get(collection, {}).values())

    def items(self, collection_suffix: str = "") -> Iterator[tuple[str, Json]]:
        for collection, members in self.collections.items():
            if collection.endswith(collection_suffix):
                yield from members.items()

    def serial(self, counter: str) -> int:
        """0, 1, 2 and so on, for handing out addresses."""
        self._serials[counter] += 1
        return self._serials[counter] - 1


class Transaction:
    """Working copies, which reach the store only if the operation succeeds."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self.changed: dict[str, Json | None] = {}

    def peek(self, resource_id: str) -> Json | None:
        """The current object, which the caller must not modify."""
        return self.changed[resource_id] if resource_id in self.changed else self.store.get(resource_id)

    def edit(self, resource_id: str) -> Json:
        if resource_id not in self.changed:
            self.changed[resource_id] = clone(self.store.get(resource_id))
        document = self.changed[resource_id]
        if document is None:
            raise KeyError(f"{resource_id} does not exist in the emulator")
        return document

    def put(self, resource_id: str, document: Json) -> None:
        self.changed[resource_id] = document

    def delete(self, resource_id: str) -> None:
        self.changed[resource_id] = None

    def commit(self) -> None:
        for resource_id, document in self.changed.items():
            members = self.store.collections[resource_id.rpartition("/")[0]]
            if document is None:
                members.pop(resource_id, None)
                self.store.deleted.add(resource_id)
            else:
                members[resource_id] = document
                self.store.deleted.discard(resource_id)
