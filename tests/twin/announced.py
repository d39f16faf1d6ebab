"""Whether `pulumi-steady check` showed each write of an update.

The cloud is compared before and after, value by value. The matching knows how Google spells a few of
pulumi-gcp's names, and nothing of the library's tables.
"""

import json
import re
from contextlib import contextmanager
from dataclasses import dataclass

#: What the cloud works out from other values.
_DERIVED = re.compile(
    r"etag|[fF]ingerprint|Time(stamp)?$|^status|^conditions|\.instance(Names|References)|^current|^updateInfo"
    r"|resourceVersion$"
    r"|instanceGroupUrls|\.steady-|^nodeConfig|^metrics|managedGroupConfig|^cpuPlatform|^initialNodeCount"
    r"|^selfLink|^name$"
)
#: pulumi-gcp's names that the API spells otherwise, as patterns. Empty for a block that it does not have.
_SPELLINGS = {
    "cluster_config": "",
    "node_config": "",
    "node_pools": "",
    "template": "",
    "guest_accelerators": "accelerators",
    "preemptible_worker_config": "secondaryWorkerConfig",
    "attached_disks": "disks",
    "effective_labels": "(resource)?labels",
    "pulumi_labels": "(resource)?labels",
    "envs": "env",
}
#: Values that the API changes along with another.
_FOLLOWS = {
    "scheduling": "scheduling",
    "secondaryWorkerConfig": "preemptible_worker_config",
    "bootDisk": "disk_size_gb",
}
_DESTROYING = ("delete", "replace", "delete-pool", "rebuild-pool")
_WRITING = (*_DESTROYING, "update")
#: The flags of `up` that a preview does not take.
_ONLY_FOR_UP = ("--skip-preview", "--continue-on-error", "--yes")


def snapshot(cloud):
    """Each resource's values by their dotted path. A pool is a resource of its own, with its size."""
    documents, found = cloud.everything(), {}
    for resource_id, document in documents.items():
        for pool in document.pop("nodePools", ()):
            groups = (
                documents.get(url[url.find("projects/") :], {}) for url in pool.get("instanceGroupUrls", ())
            )
            size = max((group.get("targetSize", 0) for group in groups), default=0)
            found[f"{resource_id}/nodePools/{pool['name']}"] = dict(_leaves(pool | {"nodeCount": size}))
        if not re.search("/instanceGroupManagers/|/regions/[^/]+/jobs/", resource_id):
            found[resource_id] = dict(_leaves(document))
    return found


def _leaves(value, path=""):
    if isinstance(value, (dict, list)):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _leaves(item, f"{path}.{key}")
    elif value:
        yield path[1:], value


def changes(before, after):
    """The resource and the path of each value that differs between two snapshots."""
    return {
        (resource_id, path)
        for resource_id in before.keys() & after.keys()
        for path in {*before[resource_id], *after[resource_id]}
        if before[resource_id].get(path) != after[resource_id].get(path) and not _DERIVED.search(path)
    }


def is_about(field, path):
    """Whether a field of a report leads to this value of the API."""
    names = re.sub(r"\[[^]]*\]", "", field).split(".")
    wanted = filter(None, (_SPELLINGS.get(name, name.replace("_", "")) for name in names))
    pattern = r"(.*\.)?" + r"\.(.*\.)?".join(wanted) + r"(\..*)?"
    follows = any(block in path.split(".") and name in names for block, name in _FOLLOWS.items())
    return follows or bool(re.fullmatch(pattern, path, re.IGNORECASE))


def check(stack, flags=()):
    """`pulumi-steady check` for the update that has these flags."""
    return stack.steady(
        "check", "--format", "json", "--", *(each for each in flags if each not in _ONLY_FOR_UP)
    )


@dataclass
class Shown:
    """A report, and the cloud and the state when it was made."""

    report: dict
    before: dict
    records: list

    @classmethod
    def of(cls, checked, stack, cloud):
        return cls(json.loads(checked.stdout), snapshot(cloud), stack.checkpoint())

    def unannounced(self, stack, cloud, tolerated=()):
        """What has been written since and is not in the report. The cloud's log must start at the report."""
        after, records = snapshot(cloud), [*self.records, *stack.checkpoint()]
        found = []
        for resource_id in sorted({*self.before, *after}):
            names = _names_of(resource_id, records)
            said = [each for each in self.report["findings"] if each["name"] in names]
            said = [each for each in said if each["action"] in _WRITING]
            is_new = any(each.partition(" ")[2] in names for each in self.report["creations"])
            if is_new or any(_is_about_the_whole(each) for each in said):
                continue
            fields = [change["field"] for each in said for change in each["changes"]]
            found += self._unlisted(resource_id, after, fields, tolerated)
            verbs = _verbs(cloud, resource_id)
            if "DELETE" in verbs and not any(re.fullmatch(r"node_pools\[.*\]", each) for each in fields):
                found.append(f"{resource_id}: deleted")
            disrupts = "desired_status" in fields or any(
                each["grade"] in ("disrupts", "may-replace") for each in said
            )
            if verbs & {"stop", "start"} and not disrupts:
                found.append(f"{resource_id}: stopped or started")
            if "start" in verbs and "stop" not in verbs and "desired_status" not in fields:
                found.append(f"{resource_id}: started, and this update had not stopped it")
        return found

    def _unlisted(self, resource_id, after, fields, tolerated):
        if resource_id not in self.before or resource_id not in after:
            is_entry = any(re.fullmatch(r"node_pools(\[[^]]*\])?", each) for each in fields)
            return [] if is_entry else [f"{resource_id}: created or gone"]
        old, new = self.before[resource_id], after[resource_id]
        return [
            f"{resource_id}: {path} went from {old.get(path)!r} to {new.get(path)!r}"
            for _, path in sorted(changes({resource_id: old}, {resource_id: new}).difference(tolerated))
            if not any(is_about(field, path) for field in fields)
        ]


def _is_about_the_whole(finding):
    """A finding without a field is, like that of the rest of a pool's move."""
    return (finding["action"] in _DESTROYING and finding["status"] != "ok") or not finding["changes"]


def _names_of(resource_id, records):
    """The program's names for this resource, for what owns a part of it, and for a pool's cluster."""
    parts = resource_id.partition("-tmp-")[0].split("/")
    cluster = parts[-3] if parts[-2] == "nodePools" else None
    return {
        each["urn"].rpartition("::")[2]
        for each in records
        if each["type"].startswith("gcp:") and (own := each.get("id", "").split("/"))
        if own[-1] in (parts[-1], cluster) or (parts[-1] in own and "nodePools" not in own)
    }


def _verbs(cloud, resource_id):
    name = "/".join(resource_id.split("/")[-2:])
    found = set()
    for request in cloud.effects:
        if request.method == "DELETE" and request.path.endswith(name):
            found.add("DELETE")
        elif f"{name}/" in request.path:
            found.add(request.path.rpartition("/")[2])
    return found


@contextmanager
def announcing(stack, cloud, flags=()):
    """Around an update with these flags. Fails if that writes what `check` does not show."""
    shown = Shown.of(check(stack, flags), stack, cloud)
    cloud.clear_requests()
    yield
    assert shown.unannounced(stack, cloud) == []
