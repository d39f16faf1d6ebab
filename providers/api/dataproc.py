"""The routes of Dataproc clusters."""

from __future__ import annotations

from collections.abc import Collection
from functools import cached_property, partial
from typing import Any

from google.cloud import dataproc_v1

from ..jobs import Job
from ..rest.convert import dig, put, unmapped, within
from ..rest.dataproc import (
    DATAPROC,
    SECONDARY_WORKERS,
    UPDATES,
    Update,
    changes,
    dataproc_values,
    group_sizes,
)
from ..rest.shapes import Json
from . import messages
from .caller import Caller, Write
from .resource import Arrived, Resource, error_text

_BUSY = ("CREATING", "UPDATING", "DELETING", "STOPPING", "STARTING", "REPAIRING")


class Dataproc(Resource):
    def __init__(self, caller: Caller, resource_id: str) -> None:
        _, project, _, region, _, name = resource_id.split("/")
        super().__init__(caller, f"Dataproc cluster {name}")
        self._path = resource_id
        self._address = {"projectId": project, "region": region, "clusterName": name}

    def observe(self, pools: Collection[str] | None) -> Json:
        return dataproc_values(self._cluster())

    def check(self, job: Job) -> None:
        if job.route == "dataproc-update":
            for part in UPDATES:
                self._update(job, part)
        else:
            for group in group_sizes(self._cluster(), job.values):
                self._resize(job, group)

    def run(self, job: Job, arrived: Arrived) -> None:
        if job.route == "dataproc-update":
            for part in UPDATES:
                self.change(f"update {self.label}", partial(self._update, job, part), arrived)
            return
        for group, (live, wanted) in group_sizes(self._cluster(), job.values).items():
            if live != wanted:
                self.change(
                    f"resize driver group {group} of {self.label}", partial(self._resize, job, group), arrived
                )

    def is_at_rest(self) -> bool:
        return dig(self._cluster(), "status.state") not in _BUSY

    def poll(self, operation: Any) -> tuple[bool, str]:
        # The client's own polling fails on any field that it does not know, although the update succeeded.
        state = self.caller.plain("dataproc", "GET", f"v1/{operation.operation.name}")
        return bool(state.get("done")), error_text(state.get("error"))

    def _update(self, job: Job, part: Update) -> Write | None:
        unknown = unmapped(DATAPROC, job.values)
        messages.refuse_unsendable(
            [path for path in unknown if any(within(path, field) for field in job.fields)]
        )
        cluster = self._cluster()
        changed = part(cluster, changes(cluster, job.values, job.fields))
        if not changed:
            return None
        body: Json = {**self._address, "cluster": {}, "updateMask": ",".join(changed)}
        for mask, value in changed.items():
            if value is not None:
                put(body["cluster"], mask, value)
        if SECONDARY_WORKERS in changed:
            body |= _grace(job)
        return self._request(self._clusters.update_cluster, dataproc_v1.UpdateClusterRequest, body)

    def _resize(self, job: Job, group: str) -> Write | None:
        live, wanted = group_sizes(self._cluster(), job.values)[group]
        if live == wanted:
            return None
        body = {
            "name": f"{self._path}/nodeGroups/{group}",
            "size": wanted,
            **(_grace(job) if wanted < live else {}),
        }
        return self._request(self._groups.resize_node_group, dataproc_v1.ResizeNodeGroupRequest, body)

    def _request(self, method: Any, request_type: Any, body: Json) -> Write:
        message = messages.parse(request_type, body)

        def send(request_id: str) -> Any:
            message.request_id = request_id
            return method(message, **self.caller.options())

        return Write(send, body)

    def _cluster(self) -> Json:
        request = messages.parse(dataproc_v1.GetClusterRequest, self._address)
        return self.fetch(lambda: messages.dump(self._clusters.get_cluster(request, **self.caller.options())))

    @cached_property
    def _clusters(self) -> Any:
        return self.caller.client("dataproc", dataproc_v1.ClusterControllerClient)

    @cached_property
    def _groups(self) -> Any:
        return self.caller.client("dataproc", dataproc_v1.NodeGroupControllerClient)


def _grace(job: Job) -> Json:
    timeout = job.values.get("graceful_decommission_timeout")
    return {"gracefulDecommissionTimeout": timeout} if timeout and timeout != "0s" else {}
