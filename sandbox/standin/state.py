"""Stores a Terraform state in a resource's Pulumi outputs, and gets it back."""

from __future__ import annotations

import contextlib
import json
from collections.abc import Iterator
from typing import Any

from sandbox.standin.schema import Block
from sandbox.standin.terraform import Object, State, Steps
from sandbox.standin.values import has_unknowns, to_pulumi, to_terraform

META = "__meta"
PATCHES = "__standin_patches"
#: Where the stacks in tests/stacks/releases have the patches. The real plugin has another use for that key.
FORMER_PATCHES = "__pulumi_raw_state_delta"


def to_outputs(block: Block, state: State) -> Object:
    assert state.values is not None
    outputs = to_pulumi(block, state.values)
    outputs["id"] = state.values["id"]
    if meta := json.loads(state.private or "null"):
        outputs[META] = json.dumps(meta, separators=(",", ":"), sort_keys=True)
    if not has_unknowns(state.values):
        # What Pulumi's shape cannot say: fields that pulumi_gcp lacks, and null as opposed to empty.
        lossy = to_terraform(block, outputs, strict=False) | {"id": outputs["id"]}
        outputs[PATCHES] = {"patches": json.dumps(list(_patches(lossy, state.values, ())))}
    return outputs


def from_outputs(block: Block, outputs: Object) -> State:
    values = to_terraform(block, outputs, strict=False)
    stored = outputs.get(PATCHES) or outputs.get(FORMER_PATCHES, {})
    for (*parents, last), value in json.loads(stored.get("patches", "[]")):
        # A patch no longer fits once the state was edited by hand or written by another provider version.
        with contextlib.suppress(LookupError, TypeError):
            holder: Any = values
            for step in parents:
                holder = holder[step]
            if not holder[last]:
                holder[last] = value
    values["id"] = outputs["id"]
    return State(values, outputs.get(META, "").encode())


def _patches(lossy: Any, exact: Any, path: Steps) -> Iterator[tuple[Steps, Any]]:
    if lossy == exact:
        return
    if isinstance(lossy, dict) and isinstance(exact, dict) and lossy.keys() == exact.keys():
        for key in exact:
            yield from _patches(lossy[key], exact[key], (*path, key))
    elif isinstance(lossy, list) and isinstance(exact, list) and len(lossy) == len(exact):
        for index, item in enumerate(exact):
            yield from _patches(lossy[index], item, (*path, index))
    # A null list of blocks must come back empty, or the provider plans to compute it again.
    elif not lossy and (lossy, exact) != ([], None):
        yield path, exact
