"""What pulumi-gcp is shown, so that it plans the passed changes and nothing else."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from typing import Any

from .catalog import Field
from .meanings import Duration, Range, Timestamp
from .paths import field_at
from .plan import PENDING, Change, Plan, Verdict
from .rules import Routed, Updatable
from .values import UNKNOWN, Path, Tree, dig, within


@dataclass(frozen=True)
class Showing:
    #: The top-level arguments to send in place of the declared ones; None leaves one out.
    rewritten: Tree
    #: For `ignore_changes`.
    held: list[Path]


def show(plan: Plan, passed: Collection[Change], stored_inputs: Callable[[], Tree | None]) -> Showing:
    """The inputs and holds under which pulumi-gcp sees only the changes in `passed`.

    Held values stay as declared wherever they can, because a resource that turns out to be gone, or that is
    replaced with ``--replace``, is created from the inputs given. `stored_inputs` is asked for only when a
    hold lies deep in an edited block, and may have no answer.
    """
    table = plan.table
    through = {change.path for change in passed}
    through |= {
        (name,) for change in passed if isinstance(change.rule, Updatable) for name in change.rule.brings
    }
    builder = _Builder(plan, through, _blanked(plan), stored_inputs)
    rewritten = {}
    pinned = {path[0] for path in plan.ignored} | {change.path[0] for change in plan.of(*PENDING)}
    for name in {**table.root.children, **plan.declared, **plan.memory.last}:
        node, declared, stored = table.root.child(name), plan.declared.get(name), plan.stored.get(name)
        if node.output or name in table.extra:
            continue
        if builder.opens((name,)):
            rewritten[name] = builder.build(node, (name,))
        elif name in table.never_held:
            if declared != stored:
                rewritten[name] = stored
        elif builder.spoilt((name,)):
            rewritten[name] = builder.unheld(node, (name,))
        elif name in pinned or _needs_hold(node, declared, stored):
            builder.held.append((name,))
    return Showing(rewritten, builder.held)


def _blanked(plan: Plan) -> set[Path]:
    """The stored inputs that a refresh turns into empty text, which Check rejects for a field that it validates.

    A hold would put that text back among the inputs, and so fail every later run.
    """
    root, memory = plan.table.root, plan.memory
    cleared = (path for path, value in memory.chosen.items() if value == "" and field_at(root, path).guarded)
    suspects = {*_validated(root, memory.last, ()), *cleared}
    for path in [path for path in suspects if root.child(str(path[0])).keyed]:
        # A refresh pairs the entries by position, so any of them can end up with another's fields.
        suspects |= {(path[0], key, *path[2:]) for key in plan.stored.get(str(path[0])) or ()}
    withdrawn = (change.path for change in plan.of(Verdict.HELD) if change.new is None)
    return {
        *(path for path in suspects if dig(plan.stored, path) == "" and not dig(plan.state, path)),
        *(path for path in withdrawn if isinstance(old := dig(plan.stored, path), dict) or old == ""),
    }


def _validated(node: Field, value: Any, path: Path) -> Iterator[Path]:
    """Where `value` has a word of an enumeration, a time or a range."""
    if isinstance(value, str):
        if value.isupper() or isinstance(node.meaning, (Duration, Range, Timestamp)):
            yield path
    elif node.children and isinstance(value, list):
        for index, item in enumerate(value):
            yield from _validated(node, item, (*path, index))
    elif node.children and isinstance(value, dict):
        entries = node.keyed and len(path) == 1
        for key, item in value.items():
            yield from _validated(node if entries else node.child(key), item, (*path, key))


def _needs_hold(node: Field, declared: Any, stored: Any) -> bool:
    if declared is None and (node.name == "name" or (node.computed and not (node.children and stored))):
        return False
    # An argument that can only be updated is left unheld while it agrees, so that a refresh shows its drift.
    return node.guarded or not _agrees(node, declared, stored)


def _agrees(node: Field, declared: Any, stored: Any) -> bool:
    """Whether pulumi-gcp, which compares as written, would plan nothing."""
    if declared is None:
        return node.computed or (stored or None) == node.provider_default
    if node.shape == "block" and isinstance(declared, dict) and isinstance(stored, dict):
        return all(
            _agrees(node.child(name), declared.get(name), stored.get(name)) for name in {*declared, *stored}
        )
    return bool(declared == stored)


@dataclass
class _Builder:
    plan: Plan
    through: set[Path]
    blanked: set[Path]
    stored_inputs: Callable[[], Tree | None]
    held: list[Path] = field(default_factory=list)

    def opens(self, path: Path) -> bool:
        return any(within(passed, path) for passed in self.through)

    def spoilt(self, path: Path) -> bool:
        return any(within(blank, path) for blank in self.blanked)

    def unheld(self, node: Field, path: Path) -> Any:
        """The value to send for a field that must not move and cannot be held whole."""
        declared, stored = dig(self.plan.declared, path), dig(self.plan.stored, path)
        if node.shape == "block" and isinstance(declared, dict) and isinstance(stored, dict):
            return self._block(node, path)
        return None if node.keyed else _borrowed(node, stored, declared)

    def build(self, node: Field, path: Path) -> Any:
        declared, stored = dig(self.plan.declared, path), dig(self.plan.stored, path)
        if path in self.through:
            # After a refresh, pulumi-gcp takes the old value for the default of an argument that is left out.
            return node.provider_default if declared is None else declared
        if isinstance(declared, list):
            return [self._block(node, (*path, index)) for index in range(len(declared))]
        pinned = any(within(ignored, path) for ignored in self.plan.ignored)
        if declared is None and not (node.guarded or pinned):
            return None
        block = self._block(node, path)
        if block or declared is not None:
            return block
        # The block stays for the sake of what is held in it, and Check may insist that it is not empty.
        off = (name for name, child in node.children.items() if child.shape == "bool" and not child.guarded)
        return None if stored is None else {name: False for name in off if not stored.get(name)}

    def _block(self, node: Field, path: Path) -> Tree:
        declared, stored = dig(self.plan.declared, path) or {}, dig(self.plan.stored, path) or {}
        block = {}
        for name in {**node.children, **declared, **stored}:
            child, below = node.child(name), (*path, name)
            value = self.build(child, below) if self.opens(below) else self._kept(child, below, bool(stored))
            if value is not None:
                block[name] = value
        return block

    def _kept(self, node: Field, path: Path, in_state: bool) -> Any:
        """The value to send for a field that must not move, holding it where the engine allows."""
        declared, stored = dig(self.plan.declared, path), dig(self.plan.stored, path)
        live = dig(self.plan.state, path)
        if live != stored and _shown(node):
            # pulumi-gcp sends the siblings of an edit too. Held, the stale value would undo the route.
            return _borrowed_block(node, live or {}, declared) if node.children else live or False
        if declared is None and (node.output or (node.computed and not _always_diffed(node))):
            return None
        if not in_state:
            pending = any(within(change.path, path) for change in self.plan.of(*PENDING))
            return None if pending else declared
        settled = not node.guarded and _agrees(node, declared, stored)
        if settled:
            return declared
        if self.spoilt(path):
            return self.unheld(node, path)
        if not self._holdable(node, path):
            return _borrowed(node, stored, declared)
        self.held.append(path)
        return declared

    def _holdable(self, node: Field, path: Path) -> bool:
        """The run fails if the stored inputs lack a deep hold's parent, or a held value that is required."""
        if len(path) == 2 and not node.required:
            return True
        inputs = self.stored_inputs()
        parent = dig(self.plan.memory.last if inputs is None else inputs, path[:-1])
        return isinstance(parent, dict) and (node.name in parent or not node.required)


def _shown(node: Field) -> bool:
    """Whether all of a block is routed fields that pulumi-gcp could update too."""
    ends = [each for each in (node, *node.descendants()) if not each.children]
    return all(any(isinstance(rule, Routed) and rule.shown for rule in end.handlings) for end in ends)


def _always_diffed(node: Field) -> bool:
    # pulumi-gcp empties this list, and so replaces the pool, when the code leaves it out.
    return node.name == "additional_node_network_configs"


def _borrowed(node: Field, stored: Any, declared: Any) -> Any:
    """State's own value as an input: without output-only fields, and without what the cloud fills in."""
    if node.output or (node.computed and declared is None and not _always_diffed(node)):
        return None
    if isinstance(stored, list) and node.children:
        hints = (
            declared if isinstance(declared, list) and len(declared) == len(stored) else [None] * len(stored)
        )
        return [_borrowed_block(node, item, hint) for item, hint in zip(stored, hints, strict=True)] or None
    if isinstance(stored, dict) and node.children:
        return _borrowed_block(node, stored, declared)
    if node.computed and declared != stored:
        # Leaving it out holds it too, and stays right if ``--refresh`` finds another value.
        return None
    explicit = node.required or node.provider_default is not None or declared is not None
    return stored if stored or (explicit and isinstance(stored, (bool, int))) else None


def _borrowed_block(node: Field, stored: Tree, declared: Any) -> Tree:
    declared = {} if declared is None or declared is UNKNOWN else declared
    known = (name for name in stored if name in node.children or name in declared)
    values = {name: _borrowed(node.child(name), stored[name], declared.get(name)) for name in known}
    switches = {
        name: False for name, child in node.children.items() if child.required and child.shape == "bool"
    }
    return switches | {name: value for name, value in values.items() if value is not None}
