"""The routes of VMs and their boot disks."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable
from functools import partial

from ..jobs import Job, RouteError
from ..rest import instance as mapping
from ..rest import unsendable
from ..rest.convert import dig, to_rest
from ..rest.shapes import Json
from . import messages
from .caller import Write
from .compute import Compute, Place
from .resource import Arrived


class ComputeRoutes(Compute):
    def observe(self, pools: Collection[str] | None) -> Json:
        instance = self.instance()
        place = self.boot_disk(instance)
        return mapping.instance_values(instance, self.disk(place) if place else None)

    def check(self, job: Job) -> None:
        for _, build in self._steps(job):
            build()

    def run(self, job: Job, arrived: Arrived) -> None:
        self.check(job)
        for action, build in self._steps(job):
            self.change(f"{action} of {self.label}", build, arrived)

    def _steps(self, job: Job) -> list[tuple[str, Callable[[], Write | None]]]:
        steps: dict[str, list[tuple[str, Callable[[Job], Write | None]]]] = {
            "scheduling": [("set the scheduling", self._scheduling)],
            "accelerators": [
                ("set on_host_maintenance", self._terminate_on_maintenance),
                ("set the accelerators", self._accelerators),
            ],
            "boot-disk-performance": [("change the boot disk's performance", self._performance)],
            # A disk takes one snapshot schedule, so the old one goes first.
            "boot-disk-policies": [
                ("remove a policy from the boot disk", partial(self._policies, "remove")),
                ("add a policy to the boot disk", partial(self._policies, "add")),
            ],
            "external-address": [
                (f"{verb} the external address", partial(self._address, verb, int(index)))
                for index in dict.fromkeys(path[1] for path in job.paths if path[0] == "network_interfaces")
                for verb in ("delete", "add")
            ],
        }
        return [(action, partial(build, job)) for action, build in steps[job.route]]

    def _scheduling(self, job: Job) -> Write | None:
        instance = self.instance()
        return self._set_scheduling(job, instance, mapping.scheduling(instance, job.values, job.fields))

    def _terminate_on_maintenance(self, job: Job) -> Write | None:
        if not mapping.accelerators(job.values, self.project, self.zone):
            return None
        instance = self.instance()
        return self._set_scheduling(
            job, instance, {**instance.get("scheduling", {}), "onHostMaintenance": "TERMINATE"}
        )

    def _set_scheduling(self, job: Job, instance: Json, wanted: Json) -> Write | None:
        live = instance.get("scheduling", {})
        if wanted == live:
            return None
        # Should the call overwrite the object, it would erase a declared field that the client cannot see.
        messages.refuse_unsendable(unsendable("scheduling", job.values))
        declared = to_rest(mapping.INSTANCE, job.values).get("scheduling", {})
        for body in (declared, wanted):
            # Only for the client's check of the names and values.
            self.request(self.vm, "set_scheduling", {"schedulingResource": body})
        cleared: Json = {
            key: [] if isinstance(live[key], list) else None for key in live if key not in wanted
        }
        return self.plain_request("setScheduling", cleared | wanted, live)

    def _address(self, verb: str, index: int, job: Job) -> Write | None:
        """Compute Engine changes an external address only by taking the access config off and on again."""
        interface = self.instance()["networkInterfaces"][index]
        live = next(iter(interface.get("accessConfigs", [])), None)
        wanted, was = (mapping.access_config(code, index) for code in (job.values, job.last))
        body: Json = {"networkInterface": interface["name"]}
        if verb == "add":
            if live or wanted is None:
                return None
            body["accessConfigResource"] = wanted
        elif live and not mapping.grants(live, wanted, was):
            body["accessConfig"] = live["name"]
        else:
            return None
        return self.request(self.vm, f"{verb}_access_config", body)

    def _accelerators(self, job: Job) -> Write | None:
        wanted = mapping.accelerators(job.values, self.project, self.zone)
        if _cards(wanted) == _cards(self.instance().get("guestAccelerators", [])):
            return None
        body = {"instancesSetMachineResourcesRequestResource": {"guestAccelerators": wanted}}
        return self.request(self.vm, "set_machine_resources", body)

    def _performance(self, job: Job) -> Write | None:
        place = self._boot_disk()
        changed = mapping.performance(self.disk(place), job.values, job.fields)
        if not changed:
            return None
        # The client cannot repeat `paths`, and a second call would have to wait four hours.
        mask = {"paths" if len(changed) == 1 else "updateMask": ",".join(changed)}
        return self.request(
            place, "update", {**mask, "diskResource": {"name": place.address["disk"], **changed}}
        )

    def _policies(self, verb: str, job: Job) -> Write | None:
        place = self._boot_disk()
        project, region = place.address["project"], self.zone.rpartition("-")[0]
        live = mapping.policies(self.disk(place).get("resourcePolicies"), project, region)
        wanted = mapping.policies(dig(job.values, mapping.POLICIES), project, region)
        source, others = (wanted, live) if verb == "add" else (live, wanted)
        if not (policies := [policy for policy in source if policy not in others]):
            return None
        disks = "disks" if "zone" in place.address else "regionDisks"
        body = {f"{disks}{verb.title()}ResourcePoliciesRequestResource": {"resourcePolicies": policies}}
        return self.request(place, f"{verb}_resource_policies", body)

    def _boot_disk(self) -> Place:
        if place := self.boot_disk(self.instance()):
            return place
        raise RouteError(f"The {self.label} has no boot disk.\nAttach one, then run `pulumi up` again.")


def _cards(accelerators: Iterable[Json]) -> list[tuple[str, int]]:
    return sorted(
        (entry["acceleratorType"].split("/")[-1], entry.get("acceleratorCount", 0)) for entry in accelerators
    )
