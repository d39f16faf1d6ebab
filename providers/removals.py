"""What it asks for to remove, or empty, a value that pulumi-gcp would then leave as it is."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

from . import compare
from .catalog import Field
from .paths import fields_along
from .rules import Handling, Kept, NoEffect, Removal, Resets, Routed, Updatable
from .sites import Site
from .values import Path, Tree, dig, is_blank, put

_EMPTY: dict[str, Any] = {"bool": False, "list": [], "blocks": [], "map": {}}


def is_ignored(site: Site, rule: Handling) -> bool:
    """Whether a value has been taken out of the code, and that alone would change nothing."""
    declared, last, _ = site.values
    field = site.field
    if (
        last is None
        or (is_blank(last) and not field.presence)
        or rule.resets
        or isinstance(rule, NoEffect)
        or site.entry
    ):
        return False
    # For a field that is fixed, an empty value has always asked for a replacement.
    emptied = declared == "" and field.computed and isinstance(rule, (Updatable, Routed))
    if declared is not None and not emptied:
        return False
    if isinstance(rule, Updatable):
        return field.computed or site.dropped_block
    return (site.dropped_block and field.required) or (field.computed and field.api_default is None)


def rule_for(site: Site) -> Removal | None:
    field = site.field
    found = next((rule for rule in field.removals if not rule.when or rule.when.holds(site)), None)
    default = field.default if field.default is not None else _EMPTY.get(field.shape)
    if found or (field.default is None and field.shape != "bool" and (field.computed or field.required)):
        return found
    return Resets(field.path, "its default", field.provider_default or default)


def is_reset(site: Site, rule: Resets, value: Any) -> bool:
    """Whether `value`, from the code or the cloud, is what the field returns to."""
    want, have = site.canon_of(rule.value), site.canon_of(value)
    return compare.meets(site.field, want, have, site.place, have)


def spelled_out(
    declared: Tree, sites: Iterable[Site], handling: Callable[[Site], Handling]
) -> tuple[Tree, set[Path]]:
    """`declared` with the values that its removals return to, and where those are."""
    groups: dict[Path, list[tuple[Site, Removal]]] = {}
    for site in sites:
        removed = is_blank(site.values.declared) and site.values.last is not None
        if removed and is_ignored(site, handling(site)) and (rule := rule_for(site)):
            ancestors = (site.path[:depth] for depth in range(1, len(site.path) + 1))
            gone = next((path for path in ancestors if dig(declared, path) is None), site.path)
            groups.setdefault(gone, []).append((site, rule))
    reset: set[Path] = set()
    for gone, group in groups.items():
        resets = [(site, rule) for site, rule in group if isinstance(rule, Resets)]
        due = {site.path for site, rule in resets if not is_reset(site, rule, site.values.last)}
        reset |= due
        for site, rule in group if due else ():
            # A block comes back with all that it requires. One that can simply be left out does not.
            block = _optional_block(site, len(gone))
            if isinstance(rule, Kept):
                if site.field.required and dig(declared, site.path[:-1]) is not None:
                    declared = put(declared, site.path, site.values.last)
            elif block is not None:
                declared = put(declared, block[:-1], dig(declared, block[:-1]) or {})
            elif isinstance(rule, Resets):
                declared = put(declared, site.path[:-1], dig(declared, site.path[:-1]) or {})
                declared = put(declared, site.path, rule.value)
    return declared, reset


def _optional_block(site: Site, depth: int) -> Path | None:
    """The outermost removed block around `site` whose absence pulumi-gcp acts on, if there is one."""
    along = list(fields_along(site.root, site.path[:-1]))
    for index, (_, field, _) in enumerate(along[depth:], depth + 1):
        if not (field.computed or field.required) and field.uniform:
            return site.path[:index]
    return None


def as_created(node: Field, declared: Any, filled: bool = False) -> Any:
    """`declared` with the values that the cloud is known to fill in."""
    filled = declared is None and (filled or node.computed)
    if node.shape == "block" and (filled or isinstance(declared, dict)):
        children = (
            (name, as_created(child, dig(declared, (name,)), filled)) for name, child in node.children.items()
        )
        block = {name: value for name, value in children if value is not None}
        return (block or None) if declared is None else declared | block
    resets = (rule for rule in node.removals if filled and isinstance(rule, Resets) and not rule.when)
    return next((rule.value for rule in resets), declared)
