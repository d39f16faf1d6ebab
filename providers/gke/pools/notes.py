"""A pool's size, kept in a label of its cluster from the pool's deletion until it is created again.

It is for a seat that can store nothing in between. pulumi-gcp leaves labels alone that the code never had.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from ...cloud.errors import Gone
from ...fields.route import RouteError
from ...fields.values import dig
from .inheritance import digest

if TYPE_CHECKING:
    from ...cloud.caller import Write
    from ..client import Gke


def _key(name: str) -> str:
    return f"steady-size-of-{digest(name)}"


def read(gke: Gke, name: str) -> int | None:
    text = str(dig(gke.cluster(), ("resourceLabels", _key(name))))
    return int(text) if text.isdecimal() else None


def keep(gke: Gke, name: str, size: int | None, stored: int | None) -> None:
    """Notes the pool's size in a label of the cluster, unless state has that size."""
    try:
        write(gke, name, None if size == stored else size)
    except Gone:
        raise
    except RouteError as error:
        cause = str(error).splitlines()[0]
        raise RouteError(f"{cause}\nRun `pulumi refresh`, which stores the size, then `pulumi up`.") from None


def write(gke: Gke, name: str, size: int | None) -> None:
    """Sets the label that notes the pool's size. None removes it."""

    def build() -> Write | None:
        cluster = gke.cluster()
        live = cluster.get("resourceLabels", {})
        labels = {key: value for key, value in live.items() if key != _key(name)}
        labels |= {} if size is None else {_key(name): str(size)}
        body = {
            "name": gke.path,
            "resourceLabels": labels,
            "labelFingerprint": cluster.get("labelFingerprint"),
        }
        return None if labels == live else gke.request("set_labels", body)

    if build():
        verb = "remove the label with" if size is None else "label the cluster with"
        gke.change(f"{verb} the size of {gke.pool_label(name)}", build)
