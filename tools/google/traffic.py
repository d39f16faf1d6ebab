"""A trial's traffic in the form that tests/sandbox/test_emulator_replay.py reads."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from sandbox.fence import PROJECT
from tools.google.gateway import Exchange
from tools.google.targets import PROPS

_APIS = {"DataprocCluster": "dataproc", "ComputeInstance": "compute"}
#: Credentials that a body can hold. Headers are never kept.
_CREDENTIAL = re.compile(r"(?i)password|secret$|token$|(client|private|raw|rsaEncrypted)Key|certificate$")
_PERSON = re.compile(r"[\w.+-]+@(?![\w.-]*gserviceaccount\.com)[\w-]+(\.[\w-]+)+")


def save(folder: Path, name: str, kind: str, project: str, real: bool, exchanges: Iterable[Exchange]) -> None:
    api = _APIS.get(kind, "container")
    text = json.dumps(list(_kept(exchanges)), indent=1)
    text = re.sub(rf'(?:(?<=projects/)|(?<="projectId": ")){re.escape(project)}(?![\w-])', PROJECT, text)
    head = {"api": api, "scenario": name, "origin": "make test-google", "real": real}
    document = head | {"exchanges": json.loads(_PERSON.sub("user@example.com", text))}
    (folder / f"{api}-{name}.json").write_text(json.dumps(document, indent=1))


def _kept(exchanges: Iterable[Exchange]) -> Iterator[dict[str, Any]]:
    for each in exchanges:
        modelled = each.service != "cloudresourcemanager" and not any(
            f"/{prop}" in each.path for prop in PROPS
        )
        answer = each.response or {}
        # How often an operation is polled depends on the day.
        waiting = "/operations/" in each.path and not (answer.get("done") or answer.get("status") == "DONE")
        if modelled and not waiting:
            yield {
                "method": each.method,
                "url": f"https://{each.service}.googleapis.com{each.path}{each.query and '?'}{each.query}",
                "request": _redacted(_unconditional(each.request)),
                "status": each.status,
                "response": _redacted(each.response),
            }


def _unconditional(body: Any) -> Any:
    """Without the etag, which is optional, and which no replay could match."""
    if not isinstance(body, dict):
        return body
    return {key: _unconditional(item) for key, item in body.items() if key != "etag"}


def _redacted(value: Any) -> Any:
    if isinstance(value, dict):
        return {
            key: "redacted" if isinstance(item, str) and _CREDENTIAL.search(key) else _redacted(item)
            for key, item in value.items()
        }
    return [_redacted(item) for item in value] if isinstance(value, list) else value
