"""Answers requests: authentication, faults, handlers and operations. Knows nothing of sockets."""

import re
import threading
import traceback
import uuid
from collections.abc import Collection
from contextlib import suppress
from fnmatch import fnmatchcase

from sandbox.emulator import compute, dataproc, errors, gke, oauth, resources, schema
from sandbox.emulator.documents import Json, clone
from sandbox.emulator.errors import ApiError, Unmodelled
from sandbox.emulator.faults import Fault, Fired
from sandbox.emulator.generic import GenericApi
from sandbox.emulator.gke import capacity, model
from sandbox.emulator.names import name_of, project_of
from sandbox.emulator.operations import Operation, Operations, owner_of
from sandbox.emulator.routing import Call, Request, Route
from sandbox.emulator.store import Store, Transaction

_ROUTES = [*gke.routes, *dataproc.routes, *compute.routes, *oauth.routes]
_STOCKOUT = "GCE_STOCKOUT: The zone does not have enough resources available to fulfill the request."

Reply = tuple[int, Json]
Matched = tuple[Route, re.Match[str]]


class Service:
    def __init__(self, store: Store) -> None:
        self.store = store
        self.operations = Operations()
        self.lock = threading.RLock()
        self.tokens: Collection[str] | None = None
        self.faults: list[Fault] = []
        self.creation_patches: list[tuple[str, Json]] = []
        self.requests: list[Request] = []
        self.effects: list[Request] = []
        self.unmodelled: list[str] = []
        self.generic: list[GenericApi] = []

    def answer(self, request: Request) -> Reply | None:
        """The reply, or None if the connection is to be dropped."""
        matched = _match(request)
        api = matched[0].api if matched else ""
        request.target = matched[1]["id"] if matched else ""
        request.named_body = request.body
        if matched and matched[0].message:
            # A body that cannot be read is rejected later, after authentication and faults.
            with self.lock, suppress(ApiError):
                request.named_body = schema.with_enum_names(request.body, _message(matched))
        with self.lock:
            self.requests.append(request)
            fired = Fired.among(self.faults, request)

        # Callbacks run unlocked: they may wait for a client that is itself waiting for the emulator.
        fired.run_callbacks("before", request)
        if fired.failing_with("drop"):
            return None
        reply = self._reply(request, matched, fired)
        fired.run_callbacks("after", request)

        if lost := fired.failing_with("lost_reply"):
            if lost.status is None:
                return None
            reply = lost.status, _injected(lost).body(api)
        request.status = reply[0]
        return reply

    def _reply(self, request: Request, matched: Matched | None, fired: Fired) -> Reply:
        api = matched[0].api if matched else ""
        with self.lock:
            self.operations.finish_due()
            try:
                self._raise_injected(request, api, fired)
                if request.path == "/token":
                    return oauth.exchange(request.body)
                if not request.token or (self.tokens is not None and request.token not in self.tokens):
                    raise ApiError(401, "Request had invalid authentication credentials.")
                if generic := next((each for each in self.generic if each.serves(request)), None):
                    takes_effect = not fired.failing_with("no_effect")
                    answer = generic.answer(request, takes_effect)
                    self.effects += [request] * (request.is_write and takes_effect)
                    return 200, answer
                if matched is None:
                    raise Unmodelled("this method")
                return 200, self._handle(request, matched, fired)
            except ApiError as raised:
                error = raised
            except Exception:
                # Not a 500: clients would retry that until their timeout, and hide the emulator's bug.
                error = Unmodelled(f"this input, and crashed on it:\n{traceback.format_exc()}")
            if isinstance(error, Unmodelled):
                self.unmodelled.append(f"{request.method} {request.path}: {error.message}")
            return error.status, error.body(api)

    def _raise_injected(self, request: Request, api: str, fired: Fired) -> None:
        if fault := fired.failing_with("status"):
            raise _injected(fault)
        if fired.failing_with("busy"):
            raise errors.busy(api, request.target, f"operation-{uuid.uuid4()}")
        if fired.failing_with("stale"):
            owner = owner_of(request.target)
            if self.store.get(owner) is not None:
                self.store.epochs[owner] += 1
                tx = Transaction(self.store)
                tx.edit(owner)
                resources.seal(tx)
                tx.commit()
            raise errors.stale(api)

    def _handle(self, request: Request, matched: Matched, fired: Fired) -> Json:
        route, match = matched
        body = schema.as_stored(request.body or {}, _message(matched)) if route.message else {}
        tx = Transaction(self.store)
        sent = request.named_body or {}
        call = Call(match["id"], match["verb"], request.query, body, sent, tx, self.operations)

        request_key = _request_key(route, call) if request.is_write else None
        if request_key in self.operations.by_request_id:
            return self.operations.by_request_id[request_key].view()
        if request.is_write and (running := self.operations.look_at(call.id)):
            raise errors.busy(route.api, call.id, name_of(running.id))

        result = route.handler(call)
        if isinstance(result, Operation):
            if request_key:
                self.operations.by_request_id[request_key] = result
            self._start(result, request, tx, fired)
            # Recorded: the first answer is never final, however quick the work.
            return result.render(result, False)
        if request.is_write:
            self._commit(tx, request)
        return clone(result)

    def _start(self, operation: Operation, request: Request, tx: Transaction, fired: Fired) -> None:
        request.target = operation.target
        if operation.creates:
            resources.seal(tx)
            for glob, changes in self.creation_patches:
                if fnmatchcase(operation.target, glob):
                    resources.patch(tx, operation.target, changes)
        resources.seal(tx)

        if failure := fired.failing_with("operation_error"):
            operation.error = failure.message or "The operation failed: injected fault."
            operation.error_status = failure.status or operation.error_status
        takes_effect = not operation.error and not fired.failing_with("no_effect")
        if stockout := fired.failing_with("stockout"):
            operation.error, operation.error_status = stockout.message or _STOCKOUT, 429
            pool = model.require_pool(tx.edit(owner_of(operation.target)), name_of(operation.target))
            capacity.break_pool(pool, stockout.reason or "ERROR", operation.error)
        if takes_effect and operation.creates:
            # A resource can be read while it is being created.
            self._commit(tx, request)
        deferred = tx if takes_effect and not operation.creates else None

        def finish() -> None:
            if deferred and self.store.get(owner_of(operation.target)):
                self._commit(tx, request)

        self.operations.start(operation, deferred, finish, *fired.duration())

    def _commit(self, tx: Transaction, request: Request) -> None:
        tx.commit()
        self.effects.append(request)


def _match(request: Request) -> Matched | None:
    for route in _ROUTES:
        if route.method == request.method and (match := route.pattern.fullmatch(request.path)):
            return route, match
    return None


def _message(matched: Matched) -> schema.Message:
    route, match = matched
    return schema.message(route.api, route.message, match[1])


def _injected(fault: Fault) -> ApiError:
    status = fault.status or 503
    return ApiError(status, fault.message or f"Injected fault: HTTP {status}.", reason=fault.reason)


def _request_key(route: Route, call: Call) -> tuple[str, ...] | None:
    """Documented: repeating a request id returns the first operation. GKE has no request ids."""
    request_id = call.query.get("requestId") or call.body.get("requestId")
    if not request_id:
        return None
    if route.api == "compute":
        valid = re.fullmatch(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", request_id.lower())
        if not valid or not request_id.strip("0-"):
            raise errors.invalid(f"Invalid requestId {request_id!r}: it must be a non-zero UUID.")
    elif route.api != "dataproc" or not re.fullmatch(r"[\w-]{1,40}", request_id, re.ASCII):
        raise errors.invalid(f"Invalid requestId {request_id!r}.")
    # Documented: Dataproc compares the ids of requests of one type only.
    return route.api, project_of(call.id), request_id, route.method if route.api == "dataproc" else ""
