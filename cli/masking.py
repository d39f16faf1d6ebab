"""Finding the secrets in a preview's properties, and taking them out."""

from __future__ import annotations

import pickle
from collections.abc import Collection, Iterator
from typing import Any

from ..providers.fields.wire import SECRET, SIGNATURE

#: Property names and map keys, without list positions.
Keys = tuple[str, ...]

_SIGNATURE = SIGNATURE.encode()


def is_masked(value: Any) -> bool:
    """A digest has a secret as text and an event as a marked object. Events also mask parts of text."""
    if isinstance(value, str):
        return "[secret]" in value or "[credential]" in value
    return (
        isinstance(value, dict) and SIGNATURE in value and (value[SIGNATURE] == SECRET or "secret" in value)
    )


def find(value: Any, above: Keys = ()) -> Iterator[Keys]:
    """Where the secrets in `value` are."""
    if is_masked(value):
        yield above
    elif isinstance(value, dict):
        for key, item in value.items():
            if item and (suspect(item) if isinstance(item, (dict, list)) else is_masked(item)):
                yield from find(item, (*above, key))
    elif isinstance(value, list):
        for item in value:
            yield from find(item, above)


def suspect(value: Any) -> bool:
    """Most values have no secret, and a pickle is the quickest way to all of their text."""
    data = pickle.dumps(value)
    return b"[secret]" in data or b"[credential]" in data or _SIGNATURE in data


def without(value: Any, places: Collection[Keys]) -> Any:
    """`value` with nothing at any of `places`: what is secret on one side is secret on all."""
    if isinstance(value, list):
        return [without(item, places) for item in value]
    if not isinstance(value, dict):
        return value
    kept = dict(value)
    for key in {place[0] for place in places if place} & value.keys():
        below = [place[1:] for place in places if place[:1] == (key,)]
        if () in below:
            del kept[key]
        else:
            kept[key] = without(value[key], below)
    return kept
