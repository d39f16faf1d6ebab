"""The properties that the engine says differ, as rows, for a resource of any type."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from ...providers.decision.messages import Row, shown
from ...providers.decision.model import Change, Verdict
from ...providers.fields import paths, secrets, wire
from ...providers.fields.catalog import Field
from ...providers.fields.values import UNKNOWN, Path, Tree
from ...providers.kinds import RESOURCES
from ..preview.document import Planned


def rows(step: Planned, texts: Iterable[str], why: str = "") -> list[Row]:
    """Returns a row for each of the engine's paths in `texts`."""
    root = RESOURCES[step.type].root if step.type in RESOURCES else paths.NO_CATALOG
    found: dict[str, tuple[Field, Row]] = {}
    for text in texts:
        path, values = _follow(step, text)
        if not path:
            continue
        if path == ("provider",) and "provider" not in root.children:
            found["provider"] = (
                paths.NO_CATALOG,
                Row("opts.provider", _provider(step.old), _provider(step.new), why),
            )
            continue
        field, name = paths.locate(root, path)
        secret = (
            _mirrors_free_text(step, field)
            or secrets.has_secret(values)
            or any(each.secret for each in (field, *field.descendants()))
        )
        live, last, new = values if secret else (_spelled(field, value) for value in values)
        # An output can be missing, or be something else that has the input's name.
        old = last if live is None or (live == new and last != new) else live
        change = Change(name, Verdict.PASSED, old, new, why, secret=secret)
        found[name] = field, Row.of(change)
    arguments = [row for field, row in found.values() if not field.output]
    return arguments or [row for _, row in found.values()]


def has_value(step: Planned, text: str) -> bool:
    """Returns True if the path has a value on either side, or is the provider.

    The bridge also names fields that have no value on either side.
    """
    return text == "provider" or any(value is not None for value in _follow(step, text)[1])


def _provider(record: Tree) -> str:
    urn = str(record.get("provider")).rpartition("::")[0]
    return shown(urn.split("::", 3)[-1])


def _mirrors_free_text(step: Planned, field: Field) -> bool:
    """Returns True if a cluster shows the maps of another resource's pool, which may be secret there."""
    table = RESOURCES.get(step.type)
    if not (table and field.path.startswith(table.mirrors)):
        return False
    others = table.unmanaged_parts(step.old.get("outputs", {})) - table.unmanaged_parts(
        step.new.get("inputs", {})
    )
    return bool(others) and any(each.shape == "map" for each in (field, *field.descendants()))


def _spelled(field: Field, value: Any) -> Any:
    try:
        return wire.read(field, value)
    except TypeError:
        # Not of the shape that the catalog has, so it is shown as it came.
        return value


def _follow(step: Planned, text: str) -> tuple[Path, list[Any]]:
    """Returns the output, the old and the new input at a path, or at the secret that it leads into."""
    path = paths.segments(text)
    values = [step.old.get("outputs"), step.old.get("inputs"), step.new.get("inputs")]
    for at, key in enumerate(path):
        # The keys of a secret are secret too.
        if any(map(secrets.is_secret, values)):
            return path[:at], values
        values = [_entry(value, key) for value in values]
    return path, values


def _entry(value: Any, step: str | int) -> Any:
    if isinstance(value, list):
        return value[step] if isinstance(step, int) and step < len(value) else None
    if isinstance(value, dict):
        return value.get(step)
    return UNKNOWN if wire.unwrapped(value)[0] is UNKNOWN else None


def dotted(root: Field, text: str) -> str:
    """Returns the catalog's name for the field that one of the engine's paths leads into."""
    return paths.locate(root, paths.segments(text))[0].path
