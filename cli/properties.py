"""The properties that the engine says differ, as rows, for a resource of any type."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from ..providers.decision.change import Change, Verdict
from ..providers.decision.wording import Row, shown
from ..providers.fields import paths, wire
from ..providers.fields.catalog import Field, snake
from ..providers.fields.values import UNKNOWN, Path, Tree, dig
from ..providers.gke.rest_cluster import DEFAULT_POOL
from ..providers.kinds import CLUSTER, RESOURCES
from . import masking
from .preview import Step

_SEGMENT = re.compile(r'([^.\[\]"]+)|\[(\d{1,9})\]|\["((?:[^"\\]|\\.)*)"\]')
_NAME = re.compile(r"[a-z][A-Za-z0-9]*")
# Without a catalog, only its name tells a map, whose keys keep their spelling, from a block.
_MAP = re.compile(r"(labels|tags|annotations|data|variables)$", re.IGNORECASE)
_NO_CATALOG = Field("", "", "", "new")


@lru_cache(maxsize=4096)
def parse(text: str) -> Path:
    """One of the engine's property paths."""
    found = _SEGMENT.findall(text)
    return tuple(int(index) if index else name or key.replace('\\"', '"') for name, index, key in found)


def locate(root: Field, path: Path) -> tuple[Field, str]:
    """The field that the engine's `path` leads into, and the path in Python spelling."""
    field, text = root, ""
    for at, step in enumerate(path):
        if isinstance(step, int):
            text += f"[{step}]"
        elif field.shape == "map" or (at and not field.known and _is_key(path[at - 1], step)):
            text += f"[{json.dumps(step)}]"
        else:
            field = field.by_wire.get(step) or field.child(snake(step))
            text += f".{field.name}"
    return field, text.removeprefix(".")


def _is_key(parent: str | int, step: str) -> bool:
    return not _NAME.fullmatch(step) or bool(_MAP.search(str(parent)))


def rows(step: Step, texts: Iterable[str], why: str = "") -> list[Row]:
    """A row for each of the engine's paths in `texts`."""
    root = RESOURCES[step.type].root if step.type in RESOURCES else _NO_CATALOG
    sides = [step.old.get("outputs"), step.old.get("inputs"), step.new.get("inputs")]
    found: dict[str, tuple[Field, Row]] = {}
    for text in texts:
        path, values = _follow(parse(text), sides)
        if not path:
            continue
        if path == ("provider",) and "provider" not in root.children:
            found["provider"] = (
                _NO_CATALOG,
                Row("opts.provider", _provider(step.old), _provider(step.new), why),
            )
            continue
        field, name = locate(root, path)
        secret = (
            _copies_a_pool(step, field)
            or any(True for _ in masking.find(values))
            or any(each.secret for each in (field, *field.descendants()))
        )
        live, last, new = values if secret else (_spelled(field, value) for value in values)
        # An output can be missing, or be something else that has the input's name.
        old = last if live is None or (live == new and last != new) else live
        change = Change(name, Verdict.PASSED, old, new, why, secret=secret)
        found[name] = field, Row.of(change)
    arguments = [row for field, row in found.values() if not field.output]
    return arguments or [row for _, row in found.values()]


def _provider(record: Tree) -> str:
    urn = str(record.get("provider")).rpartition("::")[0]
    return shown(urn.split("::", 3)[-1])


def _copies_a_pool(step: Step, field: Field) -> bool:
    """Whether a cluster shows the free text of a pool that is another resource, which may be secret there."""
    if step.type != CLUSTER.token or not field.path.startswith(("node_config", "node_pools")):
        return False
    live, own = (side.get("nodePools") for side in (step.old.get("outputs", {}), step.new.get("inputs", {})))
    names = {dig(pool, "name") for pool in own} if isinstance(own, list) else set()
    others = isinstance(live, list) and any(dig(pool, "name") not in (DEFAULT_POOL, *names) for pool in live)
    return others and any(each.shape == "map" for each in (field, *field.descendants()))


def _spelled(field: Field, value: Any) -> Any:
    try:
        return wire.read(field, value)
    except TypeError:
        # Not of the shape that the catalog has, so it is shown as it came.
        return value


def _follow(path: Path, values: list[Any]) -> tuple[Path, list[Any]]:
    """The values at `path`, or at the secret that it leads into, whose keys are secret too."""
    for at, step in enumerate(path):
        if any(map(masking.is_masked, values)):
            return path[:at], values
        values = [_entry(value, step) for value in values]
    return path, values


def _entry(value: Any, step: str | int) -> Any:
    if isinstance(value, list):
        return value[step] if isinstance(step, int) and step < len(value) else None
    if isinstance(value, dict):
        return value.get(step)
    return UNKNOWN if wire.unwrapped(value)[0] is UNKNOWN else None


def dotted(root: Field, text: str) -> str:
    """The catalog's name for the field that one of the engine's paths leads into."""
    return locate(root, parse(text))[0].path


def row_field(root: Field, row: Row) -> str:
    """The catalog's name for a row's field; its spelling if it has none."""
    try:
        return paths.field_at(root, paths.parse(root, row.field)).path
    except ValueError:
        return row.field
