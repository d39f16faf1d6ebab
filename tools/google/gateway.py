"""The one way to the cloud. It lets through only writes to the run's own resources, and keeps the traffic.

Pulumi stays behind the sandbox's fence and talks to a relay on loopback, so it never has a credential.
"""

from __future__ import annotations

import json
import re
import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import requests
from google.auth.exceptions import TransportError
from werkzeug import Request, Response
from werkzeug.serving import WSGIRequestHandler, make_server

from sandbox.emulator.documents import lookup
from tools.google.targets import Destination

#: By pulumi-gcp's name for it: each service's host, and the path that its endpoint ends in.
SERVICES = {
    "container": ("container", "v1beta1/"),
    "dataproc": ("dataproc", "v1/"),
    "compute": ("compute", "compute/beta/"),
    "resourceManager": ("cloudresourcemanager", "v1/"),
}
_RESOURCE = re.compile(
    r"(?:/compute)?/\w+/projects/(?P<project>[^/]+)/(?:global|(?:locations|regions|zones)/[\w-]+)"
    r"/(?P<collection>\w+)(?:/(?P<name>[\w-]+)(?:[/:][\w-]+)*)?"
)
# The provider strips the version from an endpoint only if it is https, so requests arrive with two.
_DOUBLED_VERSION = re.compile(r"^/v1(beta1)?(?=/v1(beta1)?/)")


@dataclass(frozen=True)
class Exchange:
    service: str
    method: str
    path: str
    query: str
    request: Any
    status: int
    response: Any
    #: Who sent it: "route", "pulumi-gcp", or "" for this tool.
    sender: str

    @property
    def is_write(self) -> bool:
        return self.method != "GET" and "/operations/" not in self.path

    @property
    def complaint(self) -> str:
        return f"{self.method} {self.path}: {self.status} {lookup(self.response or {}, 'error.message', '')}"


class Gateway:
    def __init__(self, target: Destination, project: str, name: str) -> None:
        """It may write only to what is called `name` or `name`-2 in `project`, and to its parts."""
        self.target, self._project, self._names = target, project, (name, f"{name}-2")
        self.exchanges: list[Exchange] = []

    def send(
        self, service: str, method: str, path: str, body: Any = None, query: str = "", sender: str = ""
    ) -> Exchange:
        if not self._allows(service, method, path, body):
            status, answer = _error(403, f"test-google writes only to resources named {self._names[0]}.")
        else:
            try:
                url = self.target.url(service, path)
                reply = self.target.session.request(method, url, params=query, json=body, timeout=180)
                status, answer = reply.status_code, reply.json() if reply.content else None
            except (requests.RequestException, TransportError) as error:
                status, answer = _error(503, f"No usable answer: {type(error).__name__}.")
        self.exchanges.append(done := Exchange(service, method, path, query, body, status, answer, sender))
        return done

    def _allows(self, service: str, method: str, path: str, body: Any) -> bool:
        if service not in (host for host, _ in SERVICES.values()):
            return False
        if method == "GET":
            return True
        if re.fullmatch(rf"/v1/projects/{re.escape(self._project)}/regions/[\w-]+/jobs:submit", path):
            names = (lookup(body or {}, f"job.{key}") for key in ("reference.jobId", "placement.clusterName"))
            return all(name in self._names for name in names)
        if not (found := _RESOURCE.fullmatch(path)) or found["project"] != self._project:
            return False
        if found["collection"] == "operations":
            return path.endswith("/wait")
        if found["name"] or method != "POST":
            return found["name"] in self._names
        key = {"container": "cluster.name", "dataproc": "clusterName"}.get(service, "name")
        return lookup(body or {}, key) in self._names


def _error(status: int, message: str) -> tuple[int, Any]:
    return status, {"error": {"code": status, "message": message}}


class _Unlogged(WSGIRequestHandler):
    disable_nagle_algorithm = True

    def log(self, type: str, message: str, *args: Any) -> None:
        """`Gateway.exchanges` is the log."""


@contextmanager
def relay(gateway: Gateway) -> Iterator[dict[str, str]]:
    """The `gcp:` settings that lead through the gateway. No write is under way once the block has ended."""
    token, writing, closed = secrets.token_hex(), threading.Lock(), threading.Event()

    def answer(request: Request) -> tuple[int, Any]:
        # Other users of this machine can reach loopback too.
        if not secrets.compare_digest(
            request.headers.get("Authorization", "").encode(), f"Bearer {token}".encode()
        ):
            return _error(401, "This is not the run's token.")
        service, _, path = request.path[1:].partition("/")
        agent = request.headers.get("User-Agent", "")
        sender = "pulumi-gcp" if re.search("Pulumi|Terraform", agent) else "route"
        body, query = json.loads(request.get_data().strip() or "null"), request.query_string.decode()
        with threading.Lock() if request.method == "GET" else writing:
            if closed.is_set():
                return _error(403, "The run has ended.")
            done = gateway.send(
                service, request.method, _DOUBLED_VERSION.sub("", f"/{path}"), body, query, sender
            )
        return done.status, done.response

    @Request.application
    def serve(request: Request) -> Response:
        status, body = answer(request)
        return Response(json.dumps(body or {}), status, mimetype="application/json")

    server = make_server("127.0.0.1", 0, serve, threaded=True, request_handler=_Unlogged)
    threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
    try:
        yield {"accessToken": token} | {
            f"{key}CustomEndpoint": f"http://127.0.0.1:{server.port}/{host}/{version}"
            for key, (host, version) in SERVICES.items()
        }
    finally:
        closed.set()
        with writing:
            server.shutdown()
