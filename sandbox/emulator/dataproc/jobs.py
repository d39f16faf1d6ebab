"""Dataproc jobs, from the definition of JobController. No traffic of these calls was recorded.

A job runs nothing. It is done once the jobs of its region have been listed a number of times.
"""

import uuid

from sandbox.emulator.documents import Json, lookup, now
from sandbox.emulator.errors import ApiError, failed_precondition, invalid
from sandbox.emulator.names import name_of, parent_of, project_of
from sandbox.emulator.routing import Call, Routes
from sandbox.emulator.store import Store, Transaction

routes = Routes("dataproc")

_JOBS = "projects/*/regions/*/jobs"
_ENDED = ("CANCELLED", "DONE", "ERROR")
#: By JobStateMatcher's name and number: whether an active job matches, and whether an ended one does.
_MATCHERS = {"ALL": (True, True), "ACTIVE": (True, False), "NON_ACTIVE": (False, True)}
_MATCHERS |= {str(number): each for number, each in enumerate(_MATCHERS.values())}
#: A server may return fewer than were asked for. So few make every client turn pages.
_LARGEST_PAGE = 3
#: For how many listings a job runs that came through the API.
_LISTINGS = 8


def start(tx: Transaction, cluster_id: str, job: Json, listings: int | None) -> Json:
    """Stores a running job. With `listings` None, it runs until it is ended from outside."""
    if (cluster := tx.peek(cluster_id)) is None:
        raise ApiError(404, f"Not found: Cluster {cluster_id}")
    name = lookup(job, "reference.jobId") or str(uuid.uuid4())
    if tx.peek(job_id := f"{parent_of(cluster_id)}/jobs/{name}"):
        raise ApiError(409, f"Already exists: Job {job_id}")
    job = job | {
        "reference": {"projectId": project_of(cluster_id), "jobId": name},
        "placement": {"clusterName": name_of(cluster_id), "clusterUuid": cluster["clusterUuid"]},
        "status": {"state": "RUNNING", "stateStartTime": now()},
        "jobUuid": str(uuid.uuid4()),
    }
    tx.put(job_id, job)
    if listings is not None:
        tx.store.listings_left[job_id] = listings
    return job


def kill_all(tx: Transaction, cluster_id: str) -> None:
    """Assumed: the active jobs of a cluster that is deleted fail."""
    for job_id, job in _of_region(tx.store, parent_of(cluster_id)):
        if job["placement"]["clusterName"] == name_of(cluster_id) and not job.get("done"):
            _end(tx.edit(job_id), "ERROR")


def _of_region(store: Store, region: str) -> list[tuple[str, Json]]:
    return list(store.items(f"{region}/jobs"))


def _end(job: Json, state: str) -> None:
    job.update(status={"state": state, "stateStartTime": now()}, done=True)


def _require(call: Call) -> Json:
    if (job := call.tx.peek(call.id)) is None:
        raise ApiError(404, f"Not found: Job {call.id}")
    return job


@routes.on("POST", _JOBS, "SubmitJobRequest", verb="submit")
def submit_job(call: Call) -> Json:
    job = call.body.get("job") or {}
    cluster_id = f"{call.id.removesuffix('/jobs')}/clusters/{lookup(job, 'placement.clusterName')}"
    return start(call.tx, cluster_id, job, _LISTINGS)


@routes.on("GET", _JOBS)
def list_jobs(call: Call) -> Json:
    query, store = call.query, call.tx.store
    if "filter" in query or query.get("jobStateMatcher", "ALL") not in _MATCHERS:
        raise invalid("The emulator takes a jobStateMatcher, and no filter.")
    jobs = _of_region(store, call.id.removesuffix("/jobs"))
    for job_id, job in jobs if "pageToken" not in query else ():
        if job_id in store.listings_left and not job.get("done"):
            store.listings_left[job_id] -= 1
            if store.listings_left[job_id] < 0:
                _end(job, "DONE")
    wanted, after = _MATCHERS[query.get("jobStateMatcher", "ALL")], query.get("pageToken", "")
    found = [
        job
        for job_id, job in sorted(jobs, key=lambda each: each[0])
        if name_of(job_id) > after
        and wanted[job["status"]["state"] in _ENDED]
        and query.get("clusterName") in (None, job["placement"]["clusterName"])
    ]
    page = found[: min(int(query.get("pageSize") or _LARGEST_PAGE), _LARGEST_PAGE)]
    more = {"nextPageToken": page[-1]["reference"]["jobId"]} if len(found) > len(page) else {}
    return {"jobs": page, **more} if page else {}


@routes.on("GET", f"{_JOBS}/*")
def get_job(call: Call) -> Json:
    return _require(call)


@routes.on("DELETE", f"{_JOBS}/*")
def delete_job(call: Call) -> Json:
    if _require(call)["status"]["state"] not in _ENDED:
        raise failed_precondition(f"Cannot delete the active job {name_of(call.id)}.")
    call.tx.delete(call.id)
    return {}
