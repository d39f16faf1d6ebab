"""Where requests go: to Google, or to the emulator. Nothing else differs between the two."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import requests

from sandbox.emulator import Emulator
from sandbox.fence import ACCESS_TOKEN

#: What a trial needs and the emulator does not model. These are kept out of the saved traffic too.
PROPS = ("firewalls", "addresses", "resourcePolicies")


@dataclass(frozen=True)
class Destination:
    real: bool
    #: It adds the credentials.
    session: Any
    #: The URL for a service and a path that starts with a slash.
    url: Callable[[str, str], str]
    #: The seconds between two looks at an operation.
    pause: float


def google() -> Destination:
    """With the application default credentials, which are renewed for as long as the run lasts."""
    from google.auth import default
    from google.auth.transport.requests import AuthorizedSession

    credentials, _ = default(scopes=["https://www.googleapis.com/auth/cloud-platform"])
    return Destination(
        True, AuthorizedSession(credentials), lambda to, path: f"https://{to}.googleapis.com{path}", 10
    )


def addresses(emulator: Emulator) -> tuple[str, str]:
    """The arguments for `emulated`."""
    props = emulator.generic(operation=True, server={"address": "203.0.113.77"})
    return emulator.url, props.endpoint


def emulated(emulator: str, props: str) -> Destination:
    session = requests.Session()
    session.trust_env, session.headers["Authorization"] = False, f"Bearer {ACCESS_TOKEN}"

    def url(service: str, path: str) -> str:
        unmodelled = any(f"/{each}" in path for each in PROPS)
        return props + path.removeprefix("/compute/v1/") if unmodelled else emulator + path

    return Destination(False, session, url, 0.02)
