"""The HTTP transport."""

import json
import re
import socket
from contextlib import suppress
from typing import Any

import flask
from werkzeug.datastructures import Headers
from werkzeug.serving import BaseWSGIServer, WSGIRequestHandler, make_server

from sandbox.emulator.routing import Request
from sandbox.emulator.service import Service

# The provider strips the version from an endpoint only if it is https, so ours arrive with two.
_DOUBLED_VERSION = re.compile(r"^/v1(beta1)?(?=/v1(beta1)?/)")


class _QuietHandler(WSGIRequestHandler):
    disable_nagle_algorithm = True

    def log(self, type: str, message: str, *args: Any) -> None:
        """`Emulator.requests` is the log."""


def listen(service: Service) -> BaseWSGIServer:
    app = flask.Flask(__name__, static_folder=None)

    @app.route("/<path:_path>", methods=["GET", "POST", "PUT", "PATCH", "DELETE"])
    def serve(_path: str) -> flask.Response:
        reply = service.answer(_read(flask.request))
        if reply is None:
            with suppress(OSError):
                flask.request.environ["werkzeug.socket"].shutdown(socket.SHUT_RDWR)
            return flask.Response()
        status, body = reply
        return flask.Response(json.dumps(body), status, mimetype="application/json")

    return make_server("127.0.0.1", 0, app, threaded=True, request_handler=_QuietHandler)


def _read(incoming: flask.Request) -> Request:
    body: Any = None
    if incoming.path == "/token":
        body = incoming.form.to_dict()
    elif text := incoming.get_data(as_text=True).strip():
        try:
            body = json.loads(text)
        except ValueError:
            body = text
    return Request(
        method=incoming.method,
        path=_DOUBLED_VERSION.sub("", incoming.path),
        query={key: ",".join(values) for key, values in incoming.args.lists()},
        headers=Headers(incoming.headers),
        body=body,
    )
