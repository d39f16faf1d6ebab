"""Writes a stack's config file directly, which saves a `pulumi` command for every key."""

from __future__ import annotations

import base64
import functools
import hashlib
import json
import os
from pathlib import Path
from typing import Any

import yaml  # type: ignore[import-untyped]
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

PASSPHRASE = "sandbox"
# The same everywhere, so that the slow key derivation is done once.
_SALT = b"sandbox!"


def project_name(directory: Path) -> str:
    return yaml.safe_load((directory / "Pulumi.yaml").read_text())["name"]


def update(path: Path, values: dict[str, Any], *, secret: bool = False) -> None:
    """Set fully qualified keys. None removes a key."""
    settings = yaml.safe_load(path.read_text()) if path.exists() else {}
    settings.setdefault("encryptionsalt", f"v1:{_base64(_SALT)}:{_encrypt('pulumi')}")
    config = settings.setdefault("config", {})
    for key, value in values.items():
        text = value if isinstance(value, str) else json.dumps(value)
        if value is None:
            config.pop(key, None)
        elif secret:
            config[key] = {"secure": _encrypt(text)}
        else:
            config[key] = value if isinstance(value, (dict, list)) else text
    path.write_text(yaml.safe_dump(settings))


@functools.cache
def _key() -> bytes:
    return hashlib.pbkdf2_hmac("sha256", PASSPHRASE.encode(), _SALT, 1_000_000)


def _encrypt(text: str) -> str:
    nonce = os.urandom(12)
    return f"v1:{_base64(nonce)}:{_base64(AESGCM(_key()).encrypt(nonce, text.encode(), None))}"


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()
