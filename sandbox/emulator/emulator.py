"""What tests and the demo hold in their hands."""

import threading
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from fnmatch import fnmatchcase
from typing import Any

from sandbox.emulator import oauth, resources, server
from sandbox.emulator.dataproc import jobs
from sandbox.emulator.dataproc.defaults import DEFAULT_IMAGE
from sandbox.emulator.documents import Json, clone
from sandbox.emulator.faults import Fault
from sandbox.emulator.generic import GenericApi
from sandbox.emulator.gke import capacity
from sandbox.emulator.gke.versions import DEFAULT_VERSION
from sandbox.emulator.names import name_of, parent_of
from sandbox.emulator.routing import Request
from sandbox.emulator.service import Service
from sandbox.emulator.store import Store, Transaction


class Emulator:
    """A cloud on a free loopback port, for the length of a ``with`` block.

    Resources are addressed by pulumi-gcp's ids. In a glob, ``*`` also matches slashes.
    With `assume_existing`, networks, subnetworks and data disks that nobody created can be used and read
    through the API; `get` and `ids` do not show them.
    """

    def __init__(
        self,
        *,
        gke_version: str = DEFAULT_VERSION,
        dataproc_image: str = DEFAULT_IMAGE,
        assume_existing: bool = True,
    ) -> None:
        self._service = Service(Store(gke_version, dataproc_image, assume_existing))
        self.requests: list[Request] = self._service.requests
        self.effects: list[Request] = self._service.effects
        """The writes that took effect, in the order in which they did."""
        self.drains: list[capacity.Drain] = self._service.store.drains
        self.unmodelled: list[str] = self._service.unmodelled
        """One line for each request that was answered with 501."""

    def __enter__(self) -> "Emulator":
        self._server = server.listen(self._service)
        self.url = f"http://127.0.0.1:{self._server.port}"
        self.token_uri = f"{self.url}/token"
        self._thread = threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._server.shutdown()
        self._thread.join()

    def endpoints(self) -> dict[str, str]:
        """The ``gcp:`` settings that send the provider here."""
        return {
            "containerCustomEndpoint": f"{self.url}/v1beta1/",
            "dataprocCustomEndpoint": f"{self.url}/v1/",
            "computeCustomEndpoint": f"{self.url}/compute/beta/",
            "iamCredentialsCustomEndpoint": f"{self.url}/v1/",
            # Not modelled, but a stray call should fail here and at once.
            "resourceManagerCustomEndpoint": f"{self.url}/v1/",
            "storageCustomEndpoint": f"{self.url}/storage/v1/",
        }

    def generic(self, root: str = "", **habits: Any) -> GenericApi:
        """A new API that stores what it is sent, for any service. `habits` are `GenericApi`'s fields.

        Set a service's custom endpoint to its `endpoint`. `root` is its path, for clients that insist on one.
        """
        with self._service.lock:
            root = root or f"/generic/{len(self._service.generic)}/"
            self._service.generic.append(api := GenericApi(self.url, root, **habits))
        return api

    @property
    def tokens(self) -> Collection[str] | None:
        """The bearer tokens that are accepted. None, the default, accepts any."""
        return self._service.tokens

    @tokens.setter
    def tokens(self, accepted: Collection[str] | None) -> None:
        self._service.tokens = accepted

    @staticmethod
    def token_for(principal: str) -> str:
        """The token that `token_uri` and generateAccessToken issue to a service account."""
        return oauth.token_for(principal)

    def get(self, resource_id: str) -> Json | None:
        with self._transaction() as tx:
            return clone(resources.find(tx.store, resource_id))

    def ids(self, glob: str = "*") -> list[str]:
        with self._transaction() as tx:
            return sorted(found for found in resources.all_ids(tx.store) if fnmatchcase(found, glob))

    def everything(self) -> dict[str, Json]:
        """A copy of each resource by its id, with those of the generic APIs. A pool is inside its cluster."""
        with self._transaction() as tx:
            stored = (each for api in self._service.generic for each in api.stored)
            found = {f"{each.collection}/{name_of(each.link)}": each.document for each in stored}
            return clone(found | dict(tx.store.items()))

    def running_nodes(self, cluster_id: str) -> Counter[str]:
        """By zone, the nodes of the cluster's pools that run."""
        with self._transaction() as tx:
            return capacity.running_nodes(tx.store, tx.peek(cluster_id) or {})

    def start_job(self, cluster_id: str, name: str, listings: int | None = None) -> str:
        """Starts a job on a Dataproc cluster, and returns its id. It ends after that many listings."""
        with self._transaction() as tx:
            jobs.start(tx, cluster_id, {"reference": {"jobId": name}}, listings)
        return f"{parent_of(cluster_id)}/jobs/{name}"

    def limit_nodes(self, quota: int | None) -> None:
        """From now on, reject what would give a cluster more nodes than this."""
        self._service.store.node_quota = quota

    def on_create(self, id_glob: str, merge_patch: Json) -> None:
        """Patch every matching resource that a request creates from now on."""
        self._service.creation_patches.append((id_glob, clone(merge_patch)))

    def patch(self, resource_id: str, merge_patch: Json) -> None:
        """Change a resource behind its owner's back."""
        with self._transaction() as tx:
            resources.patch(tx, resource_id, merge_patch)
            if pending := self._service.operations.uncommitted(resource_id):
                # Otherwise the operation's older copy would undo the patch. It may be deleting the resource.
                with suppress(KeyError):
                    resources.patch(pending, resource_id, merge_patch)
                resources.seal(pending)

    def remove(self, resource_id: str) -> None:
        """Delete a resource behind its owner's back."""
        with self._transaction() as tx:
            resources.remove(tx, resource_id)

    def writes(self) -> list[Request]:
        """The requests that asked for a change, whether or not they succeeded."""
        return [request for request in list(self.requests) if request.is_write]

    def clear_requests(self) -> None:
        """Forget `requests`, `effects` and `drains`."""
        with self._service.lock:
            self.requests.clear()
            self.effects.clear()
            self.drains.clear()

    def inject(self, fault: Fault) -> Fault:
        with self._service.lock:
            self._service.faults.append(fault)
        return fault

    def clear_faults(self) -> None:
        """Drop all faults, and let the operations that they slowed down finish."""
        with self._service.lock:
            self._service.faults.clear()
            self.finish_operations()

    def finish_operations(self) -> None:
        with self._service.lock:
            self._service.operations.finish_due(everything=True)

    @contextmanager
    def _transaction(self) -> Iterator[Transaction]:
        with self._service.lock:
            self._service.operations.finish_due()
            tx = Transaction(self._service.store)
            yield tx
            resources.seal(tx)
            tx.commit()
