"""One trial's corner of the project: a network and what else it needs, and the removal of all of it.

The names of all that a trial makes are known beforehand, so removing it takes no list and no Pulumi state.
"""

from __future__ import annotations

import time
from dataclasses import dataclass
from typing import Any

from tools.google.gateway import Exchange, Gateway
from tools.google.targets import Destination
from tools.google.trials import ByHand, GoogleTrial

_RANGE = "10.20.0.0/20"
#: How long a resource may take to appear or to go, in seconds. One that is being created cannot be deleted.
_PATIENCE = 45 * 60
_COMPUTE = "compute/compute/v1/projects/{project}"
_GKE = "container/v1/projects/{project}/locations/{zone}/clusters"
#: Each starts with its service. A resource comes before what it depends on.
_COLLECTIONS = {
    "GkeCluster": _GKE,
    "GkeNodePool": _GKE,
    "DataprocCluster": "dataproc/v1/projects/{project}/regions/{region}/clusters",
    "job": "dataproc/v1/projects/{project}/regions/{region}/jobs",
    "ComputeInstance": f"{_COMPUTE}/zones/{{zone}}/instances",
    "disk": f"{_COMPUTE}/zones/{{zone}}/disks",
    "snapshot schedule": f"{_COMPUTE}/regions/{{region}}/resourcePolicies",
    "address": f"{_COMPUTE}/regions/{{region}}/addresses",
    "firewall rule": f"{_COMPUTE}/global/firewalls",
    "second subnetwork": f"{_COMPUTE}/regions/{{region}}/subnetworks",
    "second network": f"{_COMPUTE}/global/networks",
    "subnetwork": f"{_COMPUTE}/regions/{{region}}/subnetworks",
    "network": f"{_COMPUTE}/global/networks",
}


class Unconfirmed(Exception):
    """The cloud or Pulumi did not do as expected. The text says how."""


@dataclass(frozen=True)
class Venue:
    project: str
    zone: str
    prefix: str


class Site:
    def __init__(self, target: Destination, place: Venue, trial: GoogleTrial) -> None:
        self.name, self._trial = f"{place.prefix}-{trial.name}", trial
        self.gateway = Gateway(target, place.project, self.name)
        #: What the trial's placeholders stand for.
        self.values = vars(place) | {"name": self.name, "region": place.zone.rpartition("-")[0]}

    def call(self, method: str, kind: str, body: Any = None, verb: str = "") -> Exchange:
        """To our resource of that kind. A POST without a verb creates it."""
        service, _, collection = _COLLECTIONS[kind].format(**self.values).partition("/")
        name, (verb, _, query) = self.name + "-2" * kind.startswith("second "), verb.partition("?")
        if method == "POST" and not verb:
            return self.gateway.send(service, method, f"/{collection}", {"name": name} | body)
        return self.gateway.send(service, method, f"/{collection}/{name}{verb and '/'}{verb}", body, query)

    def read(self, kind: str) -> Any:
        return _successful(self.call("GET", kind))

    def prepare(self) -> None:
        network = {"network": f"projects/{self.values['project']}/global/networks/{self.name}"}
        daily = {"dailySchedule": {"daysInCycle": 1, "startTime": _half_a_day_away()}}
        bodies: dict[str, dict[str, Any]] = {
            "network": {"autoCreateSubnetworks": False},
            "subnetwork": network | {"ipCidrRange": _RANGE, "privateIpGoogleAccess": True},
            "firewall rule": network | {"sourceRanges": [_RANGE], "allowed": [{"IPProtocol": "all"}]},
            "second network": {"autoCreateSubnetworks": False},
            "second subnetwork": {"network": f"{network['network']}-2", "ipCidrRange": "10.30.0.0/20"},
            "address": {},
            "snapshot schedule": {"snapshotSchedulePolicy": {"schedule": daily}},
        }
        for kind in ("network", "subnetwork", *self._trial.props):
            self._finish(_successful(self.call("POST", kind, bodies[kind])))
        if "address" in self._trial.props:
            self.values["address"] = self.read("address")["address"]

    def start_job(self) -> None:
        """Submits a job that takes five minutes to the trial's Dataproc cluster."""
        job = {
            "reference": {"jobId": self.name},
            "placement": {"clusterName": self.name},
            "pigJob": {"queryList": {"queries": ["sh sleep 300"]}},
        }
        service, _, jobs = _COLLECTIONS["job"].format(**self.values).partition("/")
        _successful(self.gateway.send(service, "POST", f"/{jobs}:submit", {"job": job}))

    def meddle(self, change: ByHand) -> None:
        holder = self.read("ComputeInstance")[change.part]
        fingerprint = {"fingerprint": (holder[0] if isinstance(holder, list) else holder)["fingerprint"]}
        sent = self.call(change.method, "ComputeInstance", change.body | fingerprint, change.verb)
        self._finish(_successful(sent))

    def _finish(self, operation: Any) -> None:
        end = time.monotonic() + _PATIENCE
        while operation["status"] != "DONE" and time.monotonic() < end:
            time.sleep(self.gateway.target.pause)
            path = f"/compute/v1/projects/{operation['selfLink'].partition('/projects/')[2]}"
            operation = _successful(self.gateway.send("compute", "GET", path))
        if operation["status"] != "DONE" or "error" in operation:
            raise Unconfirmed(f"{operation['targetLink']} was not written: {operation.get('error')}")

    def remove(self) -> list[str]:
        """Returns what is left, with the reason. What it depends on then stays too."""
        made = {self._trial.kind, *self._trial.props, "subnetwork", "network"}
        made |= {"disk"} if self._trial.kind == "ComputeInstance" else set()
        made |= {"job" for claim in self._trial.claims if claim.with_job}
        for kind in (each for each in _COLLECTIONS if each in made):
            if reason := self._delete(kind):
                return [f"{kind} {self.name}, with its network: {reason}"]
        return []

    def _delete(self, kind: str) -> str:
        end = time.monotonic() + _PATIENCE
        while (answer := self.call("GET", kind)).status != 404:
            if answer.status == 403 and "SERVICE_DISABLED" in str(answer.response):
                break
            if answer.status == 200:
                answer = self.call("DELETE", kind)
            if answer.status in (401, 403) and "ratelimit" not in str(answer.response).lower():
                return answer.complaint
            if time.monotonic() > end:
                return f"it is still there after {_PATIENCE // 60} minutes. {answer.complaint}"
            time.sleep(self.gateway.target.pause)
        return ""


def _half_a_day_away() -> str:
    """A snapshot would outlive the run."""
    return f"{(time.gmtime().tm_hour + 12) % 24 // 4 * 4:02}:00"


def _successful(exchange: Exchange) -> Any:
    if exchange.status != 200:
        raise Unconfirmed(exchange.complaint)
    return exchange.response
