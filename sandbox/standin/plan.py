"""The parts of a plan that are not the provider's: the proposed state, holds, and what differs."""

from __future__ import annotations

import copy
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from sandbox.standin.paths import to_path, to_steps, within
from sandbox.standin.schema import Block, Field
from sandbox.standin.state import META
from sandbox.standin.terraform import UNKNOWN, Object, State, Steps

_ABSENT: tuple[Any, ...] = (None, "", [], {})


@dataclass(frozen=True)
class Plan:
    planned: State
    changed: bool
    details: dict[str, str]
    """Property path to ADD, UPDATE or DELETE, followed by _REPLACE where it forces a replacement."""

    @property
    def replaces(self) -> list[str]:
        return sorted(path for path, kind in self.details.items() if kind.endswith("_REPLACE"))


def propose(block: Block, prior: Any, config: Any) -> Any:
    """Merge as Terraform does before it asks for a plan: a computed value that is left out stays."""
    if not isinstance(prior, dict) or not isinstance(config, dict):
        return config
    proposed = dict(config)
    for name, field in block.by_name.items():
        old, new = prior.get(name), config[name]
        if not field.nested:
            if field.computed and new is None:
                proposed[name] = old
        elif field.block and isinstance(old, list) and isinstance(new, list):
            partners = _set_partners(field.block, old, new) if field.collection == "set" else old
            proposed[name] = [propose(field.block, _at(partners, (i,)), item) for i, item in enumerate(new)]
    return proposed


def _set_partners(block: Block, old: list[Any], new: list[Any]) -> list[Any]:
    """For each configured element, the prior one that differs from it only in computed values."""
    remaining, partners = list(old), []
    for item in new:
        partner = next((known for known in remaining if propose(block, known, item) == known), None)
        if partner is not None:
            remaining.remove(partner)
        partners.append(partner)
    return partners


def with_holds(block: Block, prior: Object, config: Object, holds: Sequence[str]) -> Object:
    """`config` with the prior value at each held path."""
    held = copy.deepcopy(config)
    for hold in holds:
        if steps := to_steps(block, hold.replace('.["', '["')):
            _restore(block, held, steps, _at(prior, steps))
    return held


def conclude(block: Block, prior: State, planned: State, forcing: list[Steps], holds: Sequence[str]) -> Plan:
    """Take the held paths out of the provider's plan for an existing resource, and describe the rest."""
    assert prior.values is not None
    assert planned.values is not None
    if planned.values == prior.values:
        return Plan(planned, False, {})

    values = copy.deepcopy(planned.values)
    # The real plugin matches a hold as text, and writes a dot before every key.
    holds = [hold.replace('.["', '["') for hold in holds if not re.search(r'[^.]\["', hold)]
    held = [steps for hold in holds if (steps := to_steps(block, hold)) and _resolves(prior.values, steps)]
    for steps in held:
        _restore(block, values, steps, _at(prior.values, steps))
    differences = list(_object_differences(block, prior.values, values, ()))
    if not differences and values != planned.values:
        return Plan(State(prior.values, planned.private), False, {})

    def still_forces(path: Steps) -> bool:
        if path == ("id",) or any(within(path, steps) for steps in held):
            return False
        # The provider names a whole map or set when one entry forces the replacement.
        partly_held = any(within(steps, path) for steps in held)
        return not partly_held or any(within(steps, path) or within(path, steps) for steps, _ in differences)

    forcing = list(filter(still_forces, forcing))
    details = {}
    for steps, kind in differences:
        forces = any(within(steps, path) or within(path, steps) for path in forcing)
        if path := to_path(block, steps):
            details[path] = f"{kind}_REPLACE" if forces else kind
    if forcing and not any(kind.endswith("_REPLACE") for kind in details.values()):
        details[META] = "UPDATE_REPLACE"
    return Plan(State(values, planned.private), True, details)


def _at(value: Any, steps: Steps) -> Any:
    for step in steps:
        try:
            value = value[step]
        except (LookupError, TypeError):
            return None
    return value


def _resolves(prior: Object, steps: Steps) -> bool:
    """A hold on a list element that state lacks is dropped."""
    return not isinstance(steps[-1], int) or _at(prior, steps) is not None


def _restore(block: Block, planned: Object, steps: Steps, value: Any) -> None:
    """Put the prior value back. The arrival or removal of the enclosing block is still a change."""
    *parents, last = steps
    holder = _at(planned, tuple(parents))
    if isinstance(holder, list) and isinstance(last, int) and last < len(holder):
        holder[last] = value
    elif _is_map(block, tuple(parents)):
        owner = _at(planned, tuple(parents[:-1]))
        if isinstance(owner, dict) and holder is not UNKNOWN:
            entries = {key: item for key, item in (holder or {}).items() if key != last}
            owner[parents[-1]] = entries if value is None else entries | {last: value}
    elif isinstance(holder, dict):
        holder[last] = [] if value is None and _field(block, steps).nested else value


def _field(block: Block, steps: Steps) -> Field:
    field = Field(block=block)
    for step in steps:
        if isinstance(step, str) and field.block:
            field = field.block.by_name[step]
    return field


def _is_map(block: Block, steps: Steps) -> bool:
    return _field(block, steps).collection == "map"


def _object_differences(block: Block, old: Object, new: Object, path: Steps) -> Iterator[tuple[Steps, str]]:
    for name, field in block.by_name.items():
        yield from _differences(field, old.get(name), new.get(name), (*path, name), field.collection)


def _differences(
    field: Field, old: Any, new: Any, path: Steps, collection: str = ""
) -> Iterator[tuple[Steps, str]]:
    if old == new or (old in _ABSENT and new in _ABSENT):
        return
    if old is None or (old == [] and field.flattened):
        yield path, "ADD"
    elif new is None or (new == [] and field.flattened):
        yield path, "DELETE"
    elif new is UNKNOWN or not (collection or field.block):
        yield path, "UPDATE"
    elif collection:
        before, after = (dict(enumerate(v)) if isinstance(v, list) else v for v in (old, new))
        if collection == "set":
            before = {i: item for i, item in before.items() if item not in new}
            after = {i: item for i, item in after.items() if item not in old}
        for key in before | after:
            if collection == "map" and (key in before) != (key in after):
                yield (*path, key), "ADD" if key in after else "DELETE"
            else:
                yield from _differences(field, before.get(key), after.get(key), (*path, key))
    elif field.block:
        yield from _object_differences(field.block, old, new, path)
