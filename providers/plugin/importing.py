"""Imports what pulumi-gcp cannot, by having it refresh a state that only names the resource."""

from __future__ import annotations

from functools import partial
from typing import Any

from ..decision.model import RECORD, Memory, PluginRecord
from ..fields import wire
from ..fields.catalog import Field
from ..fields.route import RouteError
from ..kinds import table_for
from . import facts
from .process import Failure
from .protocol import MESSAGES
from .run import PluginRun, type_of
from .upstream import Upstream


def read(run: PluginRun, upstream: Upstream, request: Any) -> Any:
    """Returns the answer to a Read. Without an ID, it says that the resource does not exist."""
    table = table_for(type_of(request.urn))
    if request.olds.fields or not table.to_import:
        return upstream.call("Read", request)
    try:
        state = table.to_import(
            request.id, run.settings | {"default_labels": run.default_labels}, partial(run.watch, request.urn)
        )
    except RouteError as error:
        raise Failure(f"The {table.noun} was not imported. {error}") from None
    if state is None:
        return MESSAGES["ReadResponse"]()
    asked = MESSAGES["ReadRequest"](id=state["id"], urn=request.urn, olds=wire.write(table.root, state))
    reply = upstream.call("Read", asked)
    reply.inputs.Clear()
    reply.inputs.update(wire.write(table.root, _arguments(table.root, facts.tree(table, reply.outputs))))
    # The inputs have the cloud's defaults too, so they must not pass for code that was applied.
    reply.outputs[RECORD] = PluginRecord(Memory(adopting=True, generation=1).dump()).dump()
    return reply


def _arguments(field: Field, value: Any) -> Any:
    """Returns `value` without what is empty, and without what only the cloud can set."""
    if isinstance(value, list):
        return [_arguments(field, item) for item in value]
    if not (isinstance(value, dict) and field.children):
        return value
    settable = (each for name, each in field.children.items() if name in value and not each.output)
    found = {each.name: _arguments(each, value[each.name]) for each in settable}
    return {name: item for name, item in found.items() if item not in ("", [], {})}
