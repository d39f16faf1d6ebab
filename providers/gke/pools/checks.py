"""What GKE would reject in a pool's arguments, found without a write."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

from ...cloud.mapping import Json
from ...cloud.rest import to_rest, unmapped
from ...fields import catalog
from ...fields.catalog import Field
from ...fields.meanings import version_key
from ...fields.route import RouteError, Step
from ...fields.values import Tree, dig, has_unknown, put
from ..rest_pool import POOL, new_pool

_LEAST = {"disk_size_gb": 10, "size_gb": 10}
_CORRECT = "Correct the pool's arguments."
pool_fields = cache(lambda: catalog.load(__package__.rpartition(".")[0], "node_pool"))


class Versions(NamedTuple):
    """The version that a new pool gets if it asks for none, and those that it may ask for."""

    usual: str
    #: None if they cannot be read.
    offered: Sequence[str] | None


def unsendable(values: Mapping[str, Any]) -> list[str]:
    """Returns the dotted paths in a pool's arguments that the v1 API cannot express."""
    # Pools are addressed by name, and only pulumi-gcp makes one up from a prefix.
    nameless = ["name_prefix"] if values.get("name_prefix") and not values.get("name") else []
    return sorted(unmapped(POOL, values) + nameless)


def creation_problem(values: Tree) -> tuple[str, str] | None:
    """Returns why GKE would not create a pool with these arguments, and the way out."""
    if not has_unknown(values) and (lacking := unsendable(values)):
        return (
            f"the v1 API cannot be sent {', '.join(lacking)}",
            "Move the pool into a GkeNodePool of its own.",
        )
    return _rejection(values, lambda: new_pool(values["name"], values))


def is_offered(wanted: str, offered: Sequence[str] | None) -> bool:
    """Returns True if GKE offers the version, or if that is not known. It may be a prefix or an alias."""
    fits = (each == wanted or each.startswith((f"{wanted}.", f"{wanted}-")) for each in offered or ())
    return offered is None or wanted in ("latest", "-") or any(fits)


def version_problem(
    values: Mapping[str, Any], versions: Versions, deletes_first: bool
) -> tuple[str, str] | None:
    """Returns why a pool cannot be created with its version, and the way out. None if it can.

    GKE withdraws versions while nodes still run them.
    """
    wanted, (usual, offered) = values.get("version"), versions
    if not (wanted and isinstance(wanted, str)):
        return None
    if offered is None and deletes_first and not is_offered(wanted, [usual]):
        return (
            f"the old pool goes first, and whether GKE still offers version {wanted} cannot be read",
            "Give the gcp provider's identity container.clusters.list, or turn rollover on.",
        )
    if is_offered(wanted, offered):
        return None
    allowed = sorted(
        (each for each in offered or () if version_key(each) <= version_key(usual)), key=version_key
    )
    nearest = next((each for each in allowed if version_key(each) >= version_key(wanted)), "")
    return (
        f"the new pool would get version {wanted}, which GKE does not offer",
        f"Upgrade the pool first, or set its version in this edit: GKE offers {nearest}."
        if nearest
        else "Upgrade the cluster and the pool first.",
    )


def update_problem(step: Step) -> tuple[str, str] | None:
    """Returns why GKE would reject the edited blocks, and the way out. None if it would not."""
    values: Json = {}
    for names in (field.split(".") for field in step.fields):
        block = tuple(names[: 2 if names[0] == "node_config" else 1])
        values = put(values, block, dig(step.values, block))
    return _rejection(values, lambda: to_rest(POOL, values))


def _rejection(values: Json, request: Callable[[], Json]) -> tuple[str, str] | None:
    """Returns why `request` cannot be made from `values`, and the way out.

    pulumi-gcp never checks what it is not shown.
    """
    if found := next(_problems(pool_fields(), values), ""):
        return found, _CORRECT
    if has_unknown(values):
        return None
    # Slow to import, and needed only when a pool is edited.
    from google.cloud import container_v1

    from ...cloud.protos import parse

    try:
        parse(container_v1.NodePool, {key: value for key, value in request().items() if key != "nodeCount"})
    except RouteError as error:
        return str(error).splitlines()[0].rstrip("."), _CORRECT
    return None


def _problems(node: Field, block: Any, inside: bool = False) -> Iterator[str]:
    for name, child in node.children.items() if isinstance(block, dict) else ():
        value, path = block.get(name), child.path
        if value is None and child.required and inside:
            yield f"{path} is required"
        elif child.shape == "int" and isinstance(value, int) and value < _LEAST.get(name, 0):
            yield f"{path} is at least {_LEAST.get(name, 0)}"
        for item in value if isinstance(value, list) else [value]:
            yield from _problems(child, item, inside=True)
