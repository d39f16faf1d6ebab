"""An API that knows no service: it stores what it is sent, and then does to it what a test prescribes.

All of it is assumed, from the conventions that Google's APIs share.
"""

import base64
import email
import hashlib
import json
import re
from dataclasses import dataclass, field
from typing import Any

from sandbox.emulator.documents import Json, assign, clone, lookup, merge
from sandbox.emulator.errors import ApiError
from sandbox.emulator.routing import Request

#: Some clients cut up to two segments off the endpoint, and add their own name and version.
_SPARE = "any/v1/"
_CLIENTS_PREFIX = re.compile(r"^(any/)?(v1/)?((\w+/)?v\d\w*/(?=.+/))?")
_UPLOAD = "/upload"


@dataclass(eq=False)
class Stored:
    collection: str
    #: Whatever a client may take for its name.
    names: set[str]
    link: str
    document: Json


@dataclass(eq=False)
class GenericApi:
    url: str
    root: str
    #: A JSON merge patch that is applied after every write.
    server: Json = field(default_factory=dict)
    #: Whether a write is answered with a finished operation, or with the resource.
    operation: bool = False
    #: The key under which a request may hold the resource.
    wrapper: str = ""
    #: Replies to other reads, by a regular expression that is searched for in the path.
    lookups: dict[str, Json] = field(default_factory=dict)
    #: Oldest first. Two have the same name while one replaces the other, if `server` dictates the name.
    stored: list[Stored] = field(default_factory=list)
    _last_operation: Json = field(default_factory=dict)
    _created: int = 0

    @property
    def endpoint(self) -> str:
        return self.url + self.root + _SPARE

    @property
    def _number(self) -> str:
        """Compute's other name for the newest resource."""
        return str(1000 + self._created)

    @property
    def document(self) -> Json:
        """The newest resource."""
        return self.stored[-1].document

    def patch(self, merge_patch: Json) -> None:
        """Change the newest resource behind its owner's back."""
        merge(self.document, merge_patch)

    def serves(self, request: Request) -> bool:
        return request.path.removeprefix(_UPLOAD).startswith(self.root)

    def answer(self, request: Request, takes_effect: bool = True) -> Json:
        path = _CLIENTS_PREFIX.sub("", request.path.removeprefix(_UPLOAD).removeprefix(self.root))
        path = re.sub(r":[a-z][A-Za-z]+$", "", path).strip("/")
        if not request.is_write:
            return clone(self._read(path))
        body = _uploaded(request) if request.path.startswith(_UPLOAD) else request.body or {}
        sent = clone(body.get(self.wrapper, body))
        # Compute's custom methods are one more segment.
        found = self._find(path) or (self._find(path.rpartition("/")[0]) if request.method == "POST" else [])
        if request.method == "DELETE":
            if not found:
                raise ApiError(404, f"{path} was not found.")
            if takes_effect:
                self.stored.remove(found[0])
            return self._reply({}, found[0].link)
        if not found:
            found = [self._create(request, path, sent)]
        elif takes_effect:
            mask = (
                request.query.get("updateMask") or request.query.get("update_mask") or body.get("updateMask")
            )
            _update(found[-1].document, sent, mask, whole=request.method == "PUT")
        if takes_effect:
            found[-1].document.setdefault("selfLink", found[-1].link)
            merge(found[-1].document, self.server)
        return self._reply(found[-1].document, found[-1].link)

    def _read(self, path: str) -> Json:
        if found := self._find(path):
            return found[-1].document
        for pattern, reply in self.lookups.items():
            if re.search(pattern, f"/{path}"):
                return reply
        if self._last_operation and self._last_operation["name"] in path.split("/"):
            return self._last_operation
        if self._find(path.rpartition("/")[0]):
            # A resource's own collections are empty.
            return {}
        raise ApiError(404, f"{path} was not found.")

    def _find(self, path: str) -> list[Stored]:
        """The parents do not count, since a project has two names."""
        collection, name = ["", *path.split("/")][-2:]
        return [each for each in self.stored if each.collection == collection and name in each.names]

    def _create(self, request: Request, path: str, sent: Json) -> Stored:
        self._created += 1
        if request.method == "POST":
            references = [each for key, each in sent.items() if re.search("Reference$", key)]
            ids = [
                value
                for holder in (request.query, *references, sent)
                for key, value in reversed(holder.items())
                if re.search(r"(Id|_id|^name)$", key) and isinstance(value, str)
            ]
            given = [sent.get("name"), lookup(sent, "metadata.name"), *ids, f"id{self._created}"]
            names = [_last(each) for each in given if each]
            path = f"{path}/{names[0]}"
        else:
            names = [_last(path)]
        names.append(self._number)
        names += [_last(self.server[key]) for key in ("name", "id", "email") if self.server.get(key)]
        self.stored.append(
            Stored(_last(path.rpartition("/")[0]), set(names), self.endpoint + path, {"name": path} | sent)
        )
        return self.stored[-1]

    def _reply(self, document: Json, link: str) -> Json:
        if not self.operation:
            return clone(document)
        done = {
            "done": True,
            "status": "DONE",
            "targetLink": link,
            "targetId": self._number,
            "response": clone(document),
        }
        self._last_operation = {"name": "operation-1", **done}
        return self._last_operation


def _last(name: Any) -> str:
    return str(name).rpartition("/")[2]


def _update(document: Json, sent: Json, mask: str | None, whole: bool) -> None:
    if mask and mask != "*":
        for path in re.sub(r"_(.)", lambda match: match[1].upper(), mask).split(","):
            assign(document, path, lookup(sent, path))
        return
    if whole:
        for key in document.keys() - {"name"}:
            del document[key]
    merge(document, sent)


def _uploaded(request: Request) -> Json:
    """An upload of text has two parts: the resource and its content, of which only the hash is kept."""
    message = email.message_from_string(f"Content-Type: {request.headers['Content-Type']}\n\n{request.body}")
    resource, content = (str(part.get_payload()).encode() for part in list(message.walk())[1:])
    return {**json.loads(resource), "md5Hash": base64.b64encode(hashlib.md5(content).digest()).decode()}
