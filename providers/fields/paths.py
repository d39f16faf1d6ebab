"""Field paths as users write and read them."""

from __future__ import annotations

import difflib
import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any

from .catalog import Field, camel, snake
from .values import Path

ANY = "*"
_SEGMENT = re.compile(r"""\.?([^.\[\]"']+)|\[([0-9]{1,9}|\*)\]|\["((?:[^"\\]|\\.)*)"\]|\['([^']*)'\]""")
_NAME = re.compile(r"[a-z][A-Za-z0-9]*")
# Without a catalog, only its name tells a map, whose keys keep their spelling, from a block.
_MAP = re.compile(r"(labels|tags|annotations|data|variables|limits|properties)$", re.IGNORECASE)
#: The root field of a type without a table.
NO_CATALOG = Field("", "", "", "new")


def fields_along(root: Field, path: Path) -> Iterator[tuple[str | int, Field, bool]]:
    """Yields each step of `path` with its field, and True if it picks an entry rather than a field."""
    field, inside = root, False
    for step in path:
        entry = not inside and field.shape in ("blocks", "list", "map")
        if not entry:
            field = field.child(str(step))
        inside = entry
        yield step, field, entry


def field_at(root: Field, path: Path) -> Field:
    return [root, *(field for _, field, _ in fields_along(root, path))][-1]


def spell(root: Field, path: Path, secrets: Iterable[str] = ()) -> str:
    """Returns `path` in the user's Python spelling."""
    text = ""
    for step, field, entry in fields_along(root, path):
        if not entry:
            text += "." + snake(str(step))
        elif isinstance(step, int) or re.fullmatch(r"#\d+", step):
            text += f"[{str(step).lstrip('#')}]"
        else:
            text += "[secret]" if is_secret(f"{field.path}.name", secrets) else f"[{json.dumps(step)}]"
    return text.lstrip(".")


def spell_wire(root: Field, path: Path) -> str:
    """Returns `path` for `ignore_changes`. pulumi-gcp compares these as text, so this is its own spelling."""

    def spelled(step: str | int, field: Field, entry: bool) -> str:
        if not entry or isinstance(step, int):
            return f"[{step}]" if entry else f".{field.wire}"
        return f".{wire_key(step)}"

    return "".join(spelled(*each) for each in fields_along(root, path))[1:]


def wire_key(key: str) -> str:
    """Returns a map's key as a step of a path for `ignore_changes`."""
    return f"[{json.dumps(key, ensure_ascii=False)}]" if set(key) & set('."[]') else key


def locate(root: Field, path: Path) -> tuple[Field, str]:
    """Returns the field that the engine's `path` leads into, and the path in Python spelling."""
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


def is_secret(dotted: str, secrets: Iterable[str]) -> bool:
    return any(not secret or (dotted + ".").startswith(secret + ".") for secret in secrets)


def suggestion(name: str, field: Field) -> str:
    close = difflib.get_close_matches(snake(name), list(field.children), n=1)
    return f" Did you mean {close[0]!r}?" if close else ""


@lru_cache(maxsize=4096)
def segments(text: str) -> Path:
    """Returns one of the engine's paths, which has no wildcard, as its keys and list positions."""
    return tuple(
        int(match[2]) if (match[2] or "").isdigit() else _key(match) for match in _SEGMENT.finditer(text)
    )


def _key(match: re.Match[str]) -> str:
    return re.sub(r"\\(.)", r"\1", next(group for group in match.groups() if group is not None))


def parse(root: Field, text: str, installed: Callable[[str], bool] = lambda dotted: False) -> Path:
    """Returns a pattern from a path in either spelling. A list position that is left out stands for all.

    `installed` says whether a field that the catalog lacks exists all the same. Raises ValueError.
    """
    matches = _segments_of_whole(text)
    pattern: list[str | int] = []
    field, inside = root, False
    for match in matches:
        step = _key(match)
        if step == ANY and match is matches[-1] and field.shape == "map":
            break
        if not inside and field.shape in ("blocks", "list", "map"):
            inside = True
            if field.shape == "map" or step == ANY or (field.keyed and not match[1] and not match[2]):
                pattern.append(step)
                continue
            if step.isascii() and step.isdigit():
                pattern.append(int(step))
                continue
            pattern.append(ANY)
        if step == ANY and match is matches[-1]:
            break
        child = _named_child(field, step, text, installed)
        pattern.append(child.name)
        field, inside = child, False
    return tuple(pattern)


def _segments_of_whole(text: str) -> list[re.Match[str]]:
    """Returns the segments of a path. Raises ValueError unless they make up all of `text`."""
    matches = list(_SEGMENT.finditer(text)) if isinstance(text, str) else []
    if not matches or "".join(match[0] for match in matches) != text or text.startswith("."):
        raise ValueError(f"{text!r} is not a field path such as 'node_config.machine_type'.")
    return matches


def _named_child(field: Field, name: str, text: str, installed: Callable[[str], bool]) -> Field:
    """Returns the field with this name in either spelling. Raises ValueError, which quotes `text`."""
    child = field.children.get(name) or field.by_wire.get(name) or field.child(camel(name))
    if not child.known and not installed(child.path):
        where = f"{field.path} has" if field.path else "there is"
        raise ValueError(f"{text!r} does not exist: {where} no {name!r}.{suggestion(name, field)}")
    return child


def expand(pattern: Path, *trees: Any) -> set[Path]:
    """Returns the paths that `pattern` stands for in `trees`.

    A position in a keyed list is read in the first.
    """
    if not pattern:
        return {()}
    step, rest = pattern[0], pattern[1:]
    keys: list[str | int] = [step]
    if step == ANY:
        keys = [key for tree in trees if isinstance(tree, dict) for key in tree]
        keys += [index for tree in trees if isinstance(tree, list) for index in range(len(tree))]
    elif isinstance(step, int) and isinstance(trees[0], dict):
        keys = list(trees[0])[step : step + 1]
    return {(key, *tail) for key in keys for tail in expand(rest, *(_entry(tree, key) for tree in trees))}


def _entry(tree: Any, key: str | int) -> Any:
    if isinstance(tree, list):
        return tree[key] if isinstance(key, int) and key < len(tree) else None
    return tree.get(key) if isinstance(tree, dict) else None


def holding(node: Field, *values: Any) -> list[Field]:
    """Returns `node`, and the fields below it that have a value in any of `values`."""
    items = [item for value in values for item in (value if isinstance(value, list) else [value])]
    blocks = [item for item in items if isinstance(item, dict)] if node.children else []
    if node.keyed:
        blocks += [item for block in blocks for item in block.values() if isinstance(item, dict)]
    names = {name for block in blocks for name in block if block[name]}
    below = (holding(node.child(name), *(block.get(name) for block in blocks)) for name in names)
    return [node, *(each for found in below for each in found)]


def lenient(
    root: Field, texts: Iterable[str], installed: Callable[[str], bool] = lambda dotted: False
) -> list[Path]:
    """Returns the patterns among `texts` that exist. A transform may name the same fields on every type."""
    found = []
    for text in texts:
        with suppress(ValueError):
            found.append(parse(root, text, installed))
    return found
