"""What Compute offers without anyone creating it, and the instance groups that GKE manages."""

import re

from sandbox.emulator.compute.common import not_found, stored
from sandbox.emulator.documents import Json
from sandbox.emulator.errors import Unmodelled
from sandbox.emulator.names import is_zone, link, location_of, name_of, project_of, region_of
from sandbox.emulator.routing import Call, Routes

routes = Routes("compute")

_PUBLIC_IMAGE = re.compile(r"(centos|cos|debian|fedora|rhel|rocky|sles|sql|ubuntu|windows)-")
_DATED = re.compile(r".*(-v?\d{8}[a-z]?|-\d+-\d+-\d+)")
_RELEASES = {
    "debian-11": "debian-11-bullseye",
    "debian-12": "debian-12-bookworm",
    "debian-13": "debian-13-trixie",
    "ubuntu-2204-lts": "ubuntu-2204-jammy",
    "ubuntu-2404-lts-amd64": "ubuntu-2404-noble-amd64",
}


def image(image_id: str) -> Json:
    """An image by name or family. Every plausible one exists.

    The provider tries a short name as an image, then as a family, first in the caller's project and then in
    a public one, so the wrong guesses must miss.
    """
    project, name = project_of(image_id), name_of(image_id)
    public_project, by_family = project.endswith("-cloud"), "/family/" in image_id
    if not public_project and _PUBLIC_IMAGE.match(name):
        raise not_found(image_id)
    if public_project and by_family == bool(_DATED.fullmatch(name)):
        raise not_found(image_id)
    found: Json = {"kind": "compute#image", "diskSizeGb": "10", "status": "READY"}
    if by_family:
        found["family"] = name
        name = (
            f"{name}-121-18867-0-94" if name.startswith("cos-") else f"{_RELEASES.get(name, name)}-v20260105"
        )
    return {**found, "name": name, "selfLink": link(f"projects/{project}/global/images/{name}")}


@routes.on("GET", "projects/*/global/images/(?:family/)?*")
def get_image(call: Call) -> Json:
    return image(call.id)


@routes.on("GET", "projects/*/zones/*")
def get_zone(call: Call) -> Json:
    name = name_of(call.id)
    if not is_zone(name):
        raise not_found(call.id)
    return {
        "kind": "compute#zone",
        "name": name,
        "description": name,
        "region": link(f"projects/{project_of(call.id)}/regions/{region_of(name)}"),
        "selfLink": link(call.id),
        "status": "UP",
    }


@routes.on("GET", "projects/*/zones/*/machineTypes/*")
def get_machine_type(call: Call) -> Json:
    name = name_of(call.id)
    cpus = re.search(r"-(\d+)", name)
    return {
        "kind": "compute#machineType",
        "name": name,
        "guestCpus": int(cpus[1]) if cpus else 2,
        "selfLink": link(call.id),
        "zone": location_of(call.id),
    }


@routes.on("GET", "projects/*/zones/*/instanceGroupManagers")
def list_instance_group_managers(call: Call) -> Json:
    if "filter" in call.query:
        raise Unmodelled("list filters")
    return {"kind": "compute#instanceGroupManagerList", "items": call.tx.store.children(call.id)}


@routes.on("GET", "projects/*/zones/*/instanceGroupManagers/*")
def get_instance_group_manager(call: Call) -> Json:
    return stored(call.tx, call.id)
