"""The Dataproc client for one cluster: reads, updates, operations and jobs."""

from __future__ import annotations

from collections.abc import Collection
from functools import cached_property
from typing import Any

from google.cloud import dataproc_v1

from ..cloud import protos
from ..cloud.caller import Caller, Write
from ..cloud.client import Client, error_text
from ..cloud.labels import relabelled
from ..cloud.mapping import Json
from ..cloud.rest import from_rest
from ..fields.route import Step
from ..fields.values import Path, dig
from .rest_cluster import DATAPROC

_BUSY = ("CREATING", "UPDATING", "DELETING", "STOPPING", "STARTING", "REPAIRING")


class Dataproc(Client):
    ID = "projects/*/regions/*/clusters/*"

    def __init__(self, caller: Caller, resource_id: str) -> None:
        _, project, _, region, _, name = resource_id.split("/")
        super().__init__(caller, f"Dataproc cluster {name}")
        self._path = resource_id
        self._address = {"projectId": project, "region": region, "clusterName": name}

    def observe(self, about: Collection[Path] | None = None) -> Json:
        cluster = self.cluster()
        return from_rest(DATAPROC, cluster) | {"labels": cluster.get("labels", {})}

    def cluster(self) -> Json:
        request = protos.parse(dataproc_v1.GetClusterRequest, self._address)
        return self.fetch(lambda: protos.dump(self._clusters.get_cluster(request, **self.caller.options())))

    def active_jobs(self) -> tuple[str, ...]:
        """Returns the IDs of the cluster's jobs that have not ended, from all pages."""
        request = protos.parse(dataproc_v1.ListJobsRequest, self._address | {"jobStateMatcher": "ACTIVE"})

        def listed() -> tuple[str, ...]:
            jobs = self._jobs.list_jobs(request, **self.caller.options())
            return tuple(sorted(each.reference.job_id for each in jobs))

        return self.caller.read(f"list the jobs of {self.label}", listed)

    def update(self, body: Json) -> Write:
        return self._request(
            self._clusters.update_cluster, dataproc_v1.UpdateClusterRequest, self._address | body
        )

    def resize(self, group: str, body: Json) -> Write:
        body = {"name": f"{self._path}/nodeGroups/{group}", **body}
        return self._request(self._groups.resize_node_group, dataproc_v1.ResizeNodeGroupRequest, body)

    def is_done(self, step: Step) -> bool:
        # The comparison treats an empty label as absent, so check the live labels exactly.
        return step.fields != ("labels",) or relabelled(self.cluster().get("labels"), step) is None

    def is_at_rest(self) -> bool:
        return dig(self.cluster(), "status.state") not in _BUSY

    def poll(self, operation: Any) -> tuple[bool, str]:
        # The client's own polling fails on any field that it does not know, although the update succeeded.
        state = self.caller.plain("dataproc", "GET", f"v1/{operation.operation.name}")
        return bool(state.get("done")), error_text(state.get("error"))

    def _request(self, method: Any, request_type: Any, body: Json) -> Write:
        message = protos.parse(request_type, body)

        def send(request_id: str) -> Any:
            message.request_id = request_id
            return method(message, **self.caller.options())

        return Write(send, body)

    @cached_property
    def _clusters(self) -> Any:
        return self.caller.client("dataproc", dataproc_v1.ClusterControllerClient)

    @cached_property
    def _jobs(self) -> Any:
        return self.caller.client("dataproc", dataproc_v1.JobControllerClient)

    @cached_property
    def _groups(self) -> Any:
        return self.caller.client("dataproc", dataproc_v1.NodeGroupControllerClient)


CLIENT = Dataproc
