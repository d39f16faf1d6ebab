"""What GKE would reject in a pool's arguments, found without a call."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from functools import cache
from typing import Any

from ..cloud.mapping import Json
from ..cloud.rest import to_rest, unmapped
from ..fields import catalog
from ..fields.catalog import Field
from ..fields.route import RouteError, Step
from ..fields.values import dig, has_unknown, put
from .rest_pool import POOL, new_pool

_LEAST = {"disk_size_gb": 10, "size_gb": 10}
_CORRECT = "Correct the pool's arguments."
_fields = cache(lambda: catalog.load(__package__, "node_pool"))


def unsendable(values: Mapping[str, Any]) -> list[str]:
    """The dotted paths in a pool's arguments that the v1 API cannot express."""
    # Pools are addressed by name, and only pulumi-gcp makes one up from a prefix.
    nameless = ["name_prefix"] if values.get("name_prefix") and not values.get("name") else []
    return sorted(unmapped(POOL, values) + nameless)


def creation_problem(step: Step) -> tuple[str, str] | None:
    values = dict(step.values)
    if not has_unknown(values) and (lacking := unsendable(values)):
        return (
            f"the v1 API cannot be sent {', '.join(lacking)}",
            "Move the pool into a GkeNodePool of its own.",
        )
    return _rejection(values, lambda: new_pool(values["name"], values))


def update_problem(step: Step) -> tuple[str, str] | None:
    """Only the edited blocks count."""
    values: Json = {}
    for names in (field.split(".") for field in step.fields):
        block = tuple(names[: 2 if names[0] == "node_config" else 1])
        values = put(values, block, dig(step.values, block))
    return _rejection(values, lambda: to_rest(POOL, values))


def _rejection(values: Json, request: Callable[[], Json]) -> tuple[str, str] | None:
    """pulumi-gcp never checks what it is not shown."""
    if found := next(_problems(_fields(), values), ""):
        return found, _CORRECT
    if has_unknown(values):
        return None
    # Slow to import, and needed only when a pool is edited.
    from google.cloud import container_v1

    from ..cloud.protos import parse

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
