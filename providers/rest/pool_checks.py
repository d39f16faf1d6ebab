"""What GKE would reject in a pool's arguments, found without a call."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from ..catalog import Field
from ..jobs import RouteError
from ..values import has_unknown
from .convert import to_rest
from .pool import POOL, new_pool

_LEAST = {"disk_size_gb": 10, "size_gb": 10}


def pool_problem(node: Field, values: Mapping[str, Any], whole: bool) -> str:
    """The first problem, or nothing. `whole`: the pool is to be created from `values`."""
    if found := next(_problems(node, values), ""):
        return found
    if has_unknown(dict(values)):
        return ""
    # Slow to import, and needed only when a pool is edited.
    from google.cloud import container_v1

    from ..api.messages import parse

    try:
        pool = new_pool(values["name"], values) if whole else to_rest(POOL, values)
        parse(container_v1.NodePool, {key: value for key, value in pool.items() if key != "nodeCount"})
    except RouteError as error:
        return str(error).splitlines()[0].rstrip(".")
    return ""


def _problems(node: Field, block: Any, inside: bool = False) -> Iterator[str]:
    for name, child in node.children.items() if isinstance(block, dict) else ():
        value, path = block.get(name), child.path.removeprefix("node_pools.")
        if value is None and child.required and inside:
            yield f"{path} is required"
        elif child.shape == "int" and isinstance(value, int) and value < _LEAST.get(name, 0):
            yield f"{path} is at least {_LEAST.get(name, 0)}"
        for item in value if isinstance(value, list) else [value]:
            yield from _problems(child, item, inside=True)
