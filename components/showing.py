"""Putting holds and rewritten inputs into the engine's request."""

from __future__ import annotations

from ..providers import paths, shapes
from ..providers.holds import Showing
from ..providers.table import Table
from ..providers.values import Tree
from .engine import TransformResponse


def show(table: Table, showing: Showing, secrets: frozenset[str], response: TransformResponse) -> None:
    response.options.ignore_changes.extend(paths.spell_wire(table.root, path) for path in showing.held)
    for name, value in showing.rewritten.items():
        field = table.root.child(name)
        if value is not None:
            response.properties[field.wire] = shapes.write(field, value, secrets)
        elif field.wire in response.properties:
            del response.properties[field.wire]


def for_import(table: Table, declared: Tree, secrets: frozenset[str]) -> Showing:
    """An import changes nothing. What differs is judged once the resource has been read."""
    showing, secret = Showing({}, []), {path.partition(".")[0] for path in secrets} & set(declared)
    for name, field in table.root.children.items():
        if name in table.never_held and isinstance(declared.get(name), str):
            showing.rewritten[name] = declared[name].rpartition("/")[2]
        elif field.computed and field.children:
            # A hold would take the cloud's own values for inputs, and pulumi-gcp rejects some of those.
            showing.rewritten[name] = None
        elif name in secret or name in table.extra:
            # A hold would store the cloud's value of a secret in the clear.
            continue
        elif not field.output or name.endswith("_labels"):
            # The labels that the provider adds are outputs, and would differ too.
            showing.held.append((name,))
    return showing
