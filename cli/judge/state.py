"""Builds the config and the records of the previewed stack, as far as the command can see them."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

from ...providers.config import Config, ConfigError
from ...providers.decision.model import Key, Record, Stack
from ...providers.fields import secrets
from ...providers.kinds import COMPONENTS, RESOURCES
from ...providers.pulumi_cli import PulumiError
from ...providers.records import record_of
from ...providers.urns import Urn, ledger_of
from ..preview.document import Planned, Preview, Unreadable


def config_of(preview: Preview) -> Config:
    """Returns the settings of the previewed stack."""
    masked = any(
        key.startswith("steady:") and secrets.is_masked(text) for key, text in preview.config.items()
    )
    try:
        config = preview.run.config() if masked and preview.run else Config.parse(preview.config)
    except (ConfigError, PulumiError) as error:
        raise Unreadable(str(error)) from None
    if preview.run:
        return replace(config, stack=preview.run.stack, file=preview.run.config_file)
    return replace(config, stack=Urn.parse(preview.steps[0].urn).stack if preview.steps else "")


def stack_of(preview: Preview, config: Config) -> Stack:
    """Returns the stack, from a state export if the command ran the preview and the steps need one.

    Otherwise it is built from the steps, which show only what changes and mask secrets.
    """
    if preview.run and (
        preview.refreshed or any(step.op not in ("same", "create") for step in preview.steps)
    ):
        # Falling back to the steps is safe: fewer tokens can be computed, and nothing more passes.
        with suppress(PulumiError):
            return Stack(config, [*map(record_of, preview.run.resources())])
    olds = {(step.old_urn, step.old["id"]): step for step in preview.steps if step.old}
    return Stack(config, [_as_shown(step) for step in olds.values()])


def record_for(stack: Stack, step: Planned) -> Record:
    """Returns the record of the step's old resource, with its secrets if the stack has them."""
    stored = stack.find(step.type, Key(step.old_urn, step.old.get("id", "")))
    if stored is None or stored.after is None:
        return _as_shown(step)
    if stored.raw.get("outputs") is step.old["outputs"]:
        # For a saved preview, `stack_of` has made the record from this very step.
        return stored
    # A refresh in this preview may have changed what is not masked.
    sides = {side: secrets.unmasked(step.old[side], stored.raw.get(side)) for side in ("inputs", "outputs")}
    return record_of({**stored.raw, **sides, "type": step.type, "delete": step.old.get("delete")})


def with_last_write(stack: Stack, urn: str) -> Record:
    """Returns the record at `urn`, with its ledger's modification time added to its own.

    An edit made by a route changes only the ledger's time.
    """
    record = stack.at(urn) or Record(urn, marks=None)
    home = Urn.parse(record.component) if record.component else None
    ledger = home and stack.at(str(ledger_of(home)))
    return (
        replace(record, modified=f"{record.modified} {ledger.modified}")
        if ledger and record.modified
        else record
    )


def wrapped_urns(preview: Preview) -> set[str]:
    """Returns the URNs of the resources that the program declares through our components."""
    components = (step for step in preview.steps if step.type in COMPONENTS and step.op != "delete")
    found = {str(Urn.parse(step.urn).sibling(COMPONENTS[step.type].token)) for step in components}
    # A preview saved as one JSON document omits an unchanged component, but lists it as a dependency.
    changing = (step for step in preview.steps if step.type in RESOURCES and step.new.get("dependencies"))
    return found | {step.urn for step in changing if component_beside(step.urn) in step.new["dependencies"]}


def component_beside(urn: str) -> str:
    parsed = Urn.parse(urn)
    return str(parsed.sibling(table.component_token)) if (table := RESOURCES.get(parsed.types[-1])) else urn


def _as_shown(step: Planned) -> Record:
    known = {**step.old, "urn": step.old_urn, "type": step.type}
    try:
        return record_of(known, whole="created" in step.old)
    except (TypeError, ValueError, AttributeError):
        # The record is not in Pulumi's format. The step is still judged, but no token can approve it.
        return Record(step.urn, step.type, step.name, marks=None, has_table=step.type in RESOURCES)


def has_plugin(preview: Preview) -> bool:
    """Returns True if the preview ran under our plugin."""
    kept = [step for step in preview.steps if step.type.startswith("gcp:") and step.op != "delete"]
    # A preview saved as one JSON document omits unchanged resources, so it may have only deletions.
    return any(step.is_marked for step in kept) if kept else any(step.was_marked for step in preview.steps)
