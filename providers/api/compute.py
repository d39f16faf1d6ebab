"""Reads, operations and the power state of one VM."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from google.cloud import compute_v1

from ..jobs import RouteError
from ..rest.convert import dig
from ..rest.instance import disk_keys
from ..rest.shapes import Json
from . import messages
from .caller import Caller, Write
from .resource import Resource, never

_BUSY = ("PENDING", "PROVISIONING", "STAGING", "PENDING_STOP", "STOPPING", "SUSPENDING", "REPAIRING")
_STOPPED = ("TERMINATED", "STOPPED")


@dataclass(frozen=True)
class Place:
    """A VM or a disk: its client, and the fields that address it in a request."""

    client: str
    address: Mapping[str, str]


class Compute(Resource):
    def __init__(self, caller: Caller, resource_id: str) -> None:
        _, self.project, _, self.zone, _, name = resource_id.split("/")
        super().__init__(caller, f"VM {name}")
        self.vm = Place("InstancesClient", {"project": self.project, "zone": self.zone, "instance": name})
        self._clients: dict[str, Any] = {}
        self._disk_keys: list[Json] = []

    def instance(self) -> Json:
        return self.fetch(lambda: self._get(self.vm))

    def boot_disk(self, instance: Mapping[str, Any]) -> Place | None:
        source = next((disk.get("source", "") for disk in instance.get("disks", []) if disk.get("boot")), "")
        found = re.search(r"projects/([^/]+)/(zone|region)s/([^/]+)/disks/([^/]+)$", source)
        if not found:
            return None
        client = "DisksClient" if found[2] == "zone" else "RegionDisksClient"
        return Place(client, {"project": found[1], found[2]: found[3], "disk": found[4]})

    def disk(self, place: Place) -> Json:
        return self.caller.read(f"read the boot disk of {self.label}", lambda: self._get(place))

    def request(self, place: Place, method: str, body: Mapping[str, Any], before: Any = None) -> Write:
        noun = place.client.removesuffix("sClient")
        message = messages.parse(
            getattr(compute_v1, f"{method.title().replace('_', '')}{noun}Request"), {**place.address, **body}
        )

        def send(request_id: str) -> Any:
            message.request_id = request_id
            # The plain methods return an operation that polls Google's default host, whatever the endpoint.
            call = getattr(self._client(place.client), f"{method}_unary")
            return place, call(message, **self.caller.options()).name

        return Write(send, body, before)

    def plain_request(self, verb: str, body: Mapping[str, Any], before: Any) -> Write:
        """A call on the VM whose nulls and empty lists matter, which the client would drop."""
        path = "compute/v1/projects/{project}/zones/{zone}/instances/{instance}/".format(**self.vm.address)

        def send(request_id: str) -> Any:
            reply = self.caller.plain(
                "compute", "POST", path + verb, json=body, params={"requestId": request_id}
            )
            return self.vm, reply["name"]

        return Write(send, body, before)

    def is_at_rest(self) -> bool:
        # Only power operations show in the status. The API turns a write away while any other runs.
        return self.instance().get("status") not in _BUSY

    def poll(self, operation: Any) -> tuple[bool, str]:
        place, name = operation
        scope = "zone" if "zone" in place.address else "region"
        address = {
            "project": place.address["project"],
            scope: place.address[scope],
            "operation": name,
        }
        state = self._get(Place(f"{scope.title()}OperationsClient", address))
        errors = [error.get("message") or error.get("code", "") for error in dig(state, "error.errors") or []]
        if not errors and state.get("httpErrorStatusCode", 0) >= 400:
            errors = [state.get("httpErrorMessage") or f"HTTP {state['httpErrorStatusCode']}"]
        return state.get("status") == "DONE", "; ".join(errors)

    def is_running(self) -> bool:
        """Whether the VM, once at rest, is running; it is stopped otherwise."""
        self.rest()
        status = self.instance().get("status")
        if status == "SUSPENDED":
            raise RouteError(
                f"The {self.label} is suspended, and stopping it would discard its memory.\n"
                "Resume or stop it, then run `pulumi up` again."
            )
        return status not in _STOPPED

    def stop(self) -> None:
        def build() -> Write | None:
            instance = self.instance()
            if instance.get("status") in _STOPPED:
                return None
            # With local SSDs the API insists on a choice. False preserves their data.
            has_ssd = any(disk.get("type") == "SCRATCH" for disk in instance.get("disks", []))
            return self.request(self.vm, "stop", {"discardLocalSsd": False} if has_ssd else {})

        self.change(f"stop {self.label}", build, never)

    def unlock(self, declared: Mapping[str, Any]) -> None:
        """Takes the keys that `start` will need from the arguments. Raises if one is missing."""
        self._disk_keys = disk_keys(self.instance(), declared)
        self.caller.secrets |= {key for disk in self._disk_keys for key in disk["diskEncryptionKey"].values()}

    def start(self) -> None:
        def build() -> Write | None:
            if self.instance().get("status") not in _STOPPED:
                return None
            if not self._disk_keys:
                return self.request(self.vm, "start", {})
            body = {"instancesStartWithEncryptionKeyRequestResource": {"disks": self._disk_keys}}
            return self.request(self.vm, "start_with_encryption_key", body)

        self.rest()
        self.change(f"start {self.label}", build, never)

    def _get(self, place: Place) -> Json:
        return messages.dump(self._client(place.client).get(dict(place.address), **self.caller.options()))

    def _client(self, name: str) -> Any:
        if name not in self._clients:
            self._clients[name] = self.caller.client("compute", getattr(compute_v1, name))
        return self._clients[name]
