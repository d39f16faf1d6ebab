"""Resource ids, such as ``projects/P/zones/Z/instances/N``, and references to them."""

import re

from sandbox.emulator.errors import invalid

COMPUTE_LINK = "https://www.googleapis.com/compute/v1/"


def project_of(resource_id: str) -> str:
    return resource_id.split("/")[1]


def location_of(resource_id: str) -> str:
    return resource_id.split("/")[3]


def name_of(reference: str) -> str:
    return reference.rpartition("/")[2]


def parent_of(resource_id: str) -> str:
    return resource_id.rsplit("/", 2)[0]


def is_zone(location: str) -> bool:
    return location.count("-") == 2


def region_of(location: str) -> str:
    return location.rpartition("-")[0] if is_zone(location) else location


def kind_of(resource_id: str) -> str:
    """The collection that holds a resource, with the two kinds of cluster told apart."""
    parts = resource_id.split("/")
    if len(parts) < 4:
        return ""
    if parts[-2] == "clusters":
        return "gkeClusters" if parts[2] == "locations" else "dataprocClusters"
    return parts[-2]


def resolve(reference: str, collection: str) -> str:
    """The id meant by a name, partial path or URL; a bare name is looked for in `collection`."""
    if "projects/" in reference:
        return reference[reference.index("projects/") :]
    if "/" in reference:
        return f"projects/{project_of(collection)}/{reference}"
    return f"{collection}/{reference}"


def link(resource_id: str) -> str:
    return COMPUTE_LINK + resource_id


def unlink(url: str) -> str:
    return url[url.find("projects/") :]


def checked_name(name: str | None, limit: int) -> str:
    if not name or len(name) > limit or not re.fullmatch(r"[a-z]([-a-z0-9]*[a-z0-9])?", name):
        raise invalid(
            f"Invalid name {name!r}: use at most {limit} lowercase letters, digits and hyphens, "
            "starting with a letter and not ending in a hyphen."
        )
    return name
