"""Helpers for the JSON objects that the APIs exchange."""

import base64
import hashlib
import json
from datetime import datetime, timedelta, timezone
from typing import Any

Json = dict[str, Any]

PROJECT_NUMBER = "123456789012"


def clone(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: clone(item) for key, item in value.items()}
    if isinstance(value, list):
        return [clone(item) for item in value]
    return value


def merge(target: Json, patch: Json) -> None:
    """Apply a JSON merge patch (RFC 7386) in place."""
    for key, value in patch.items():
        if value is None:
            target.pop(key, None)
        elif isinstance(value, dict):
            if not isinstance(target.get(key), dict):
                target[key] = {}
            merge(target[key], value)
        else:
            target[key] = clone(value)


def fill(target: Json, defaults: Json) -> None:
    """Add, at any depth, the defaults that the target lacks."""
    for key, value in defaults.items():
        if key not in target:
            target[key] = clone(value)
        elif isinstance(value, dict):
            fill(target[key], value)


def lookup(document: Json, path: str, default: Any = None) -> Any:
    value: Any = document
    for key in path.split("."):
        if not isinstance(value, dict) or key not in value:
            return default
        value = value[key]
    return value


def assign(document: Json, path: str, value: Any) -> None:
    """Set a dotted path. None and the empty list clear it, as the APIs never return either."""
    *parents, leaf = path.split(".")
    if value is None or value == []:
        parent = lookup(document, ".".join(parents), {}) if parents else document
        parent.pop(leaf, None)
        return
    for key in parents:
        document = document.setdefault(key, {})
    document[leaf] = clone(value)


def fingerprint(*values: Any) -> str:
    digest = hashlib.sha256(json.dumps(values, sort_keys=True).encode()).digest()
    return base64.urlsafe_b64encode(digest[:8]).decode()


def without(document: Json, *keys: str) -> Json:
    return {key: value for key, value in document.items() if key not in keys}


def now(seconds_ahead: float = 0) -> str:
    moment = datetime.now(timezone.utc) + timedelta(seconds=seconds_ahead)
    return moment.strftime("%Y-%m-%dT%H:%M:%S.%fZ")
