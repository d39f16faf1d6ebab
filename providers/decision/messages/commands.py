"""The command that sets a token, and the keys under `steady:approve`."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Mapping

from ...config import Config
from ..model import Token
from .rows import inert


def command(config: Config, key: str, token: str) -> str:
    """Returns the command that sets `token` under steady:approve."""
    return inert(config.command("set", "--path", f"steady:approve.{key}", token))


def config_key(name: str, token: Token) -> str:
    """Returns the token's key. It differs by resource and action, so that setting it withdraws no other."""
    subject = token.resource if token.action == "replace" else f"{token.action} {token.resource}"
    return f"{key_stem(name)}-{hashlib.sha256(subject.encode()).hexdigest()[:4]}"


def tokens_for(name: str, tokens: Mapping[str, str]) -> list[str]:
    """Returns `Config.tokens` without those under a key that was printed for a resource of another name."""
    stems = {token: re.fullmatch(r"(.+)-[0-9a-f]{4}", key) for token, key in tokens.items()}
    return [token for token, stem in stems.items() if not stem or stem[1] == key_stem(name)]


def key_stem(name: str) -> str:
    stem = re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-")
    # A key that starts with a digit could be taken for a position in a list.
    return stem if stem[:1].isalpha() else f"id-{stem}".rstrip("-")
