"""Standing aside for `pulumi-steady uninstall`, which previews the stacks as plain pulumi-gcp plans them.

The variable names a folder that exists only while that command looks, so one that has leaked into another
shell does nothing. And nothing that writes is forwarded, so no update can use it.
"""

from __future__ import annotations

import os
from functools import partial
from pathlib import Path
from typing import Any

import grpc

from ..decision.model import HAND_OVER
from ..fields import wire
from .process import BYPASS_ASKED, BYPASS_OBEYED, BYPASS_VARIABLE, Failure
from .protocol import HARMLESS, MESSAGES, SERVICE
from .upstream import Upstream

#: The calls that first name the real plugin's version, with their message and its field.
_SETTINGS = {
    "CheckConfig": ("CheckRequest", "news"),
    "DiffConfig": ("DiffRequest", "news"),
    "Configure": ("ConfigureRequest", "args"),
}
_ANSWERED = (
    *("GetPluginInfo", "GetSchema", "Cancel", "Invoke"),
    *("Check", "Diff", "Create", "Read", "Update", "Delete"),
)
_READ_ONLY = f"Nothing is written while {BYPASS_VARIABLE} is set: it is for `pulumi-steady uninstall` alone."


def is_asked() -> bool:
    folder = os.environ.get(BYPASS_VARIABLE)
    return bool(folder and Path(folder, BYPASS_ASKED).is_file())


class Relay(grpc.GenericRpcHandler):
    """Passes on each call that only reads, and notes in the folder that it does."""

    def __init__(self, upstream: Upstream) -> None:
        self._upstream = upstream
        Path(os.environ[BYPASS_VARIABLE], BYPASS_OBEYED).touch()

    def service(self, details: Any) -> Any:
        name = details.method.removeprefix(SERVICE)
        known = name in HARMLESS or name in _SETTINGS or name in _ANSWERED
        return grpc.unary_unary_rpc_method_handler(partial(self._pass, name)) if known else None

    def _pass(self, name: str, payload: bytes, context: Any) -> Any:
        if name == "GetPluginInfo":
            return MESSAGES["PluginInfo"](version="9999.0.0").SerializeToString()
        if name == "Invoke" and MESSAGES["InvokeRequest"].FromString(payload).tok == HAND_OVER:
            # Not taken, so a component decides by itself in a preview, and stops an update.
            return b""
        if name == "Cancel" and not self._upstream.started:
            return b""
        if name == "Delete" or (
            name in ("Create", "Update") and not MESSAGES[f"{name}Request"].FromString(payload).preview
        ):
            context.abort(grpc.StatusCode.UNKNOWN, _READ_ONLY)
        try:
            if name in _SETTINGS and not self._upstream.has_version:
                self._upstream.choose(*_release(name, payload))
            return (
                self._upstream.schema(payload) if name == "GetSchema" else self._upstream.raw(name, payload)
            )
        except grpc.RpcError as error:
            context.abort(error.code(), error.details())
        except Failure as error:
            context.abort(grpc.StatusCode.UNKNOWN, str(error))


def _release(name: str, payload: bytes) -> tuple[str, str]:
    """Returns the version of the real plugin that a call asks for, and its server."""
    message, field = _SETTINGS[name]
    given = wire.bare(wire.plain(getattr(MESSAGES[message].FromString(payload), field)))
    given |= given.get("__internal") or {}
    return given.get("version") or "", given.get("pluginDownloadURL") or ""
