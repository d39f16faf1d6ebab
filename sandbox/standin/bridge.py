"""pulumi-gcp's resource operations on top of the provider binary, on plain data and without gRPC.

Inputs and outputs are in Pulumi's wire shape. Arguments carry no secret marks; results do.
"""

from __future__ import annotations

import json
import re
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sandbox.standin import inputs as input_rules
from sandbox.standin.attribution import Attribution
from sandbox.standin.paths import to_path, to_segments
from sandbox.standin.plan import Plan, conclude, propose, with_holds
from sandbox.standin.schema import Resource, Schema
from sandbox.standin.settings import Settings
from sandbox.standin.state import from_outputs, to_outputs
from sandbox.standin.terraform import Diagnostic, Object, ProviderError, State, Terraform
from sandbox.standin.values import DEFAULTS, InputError, mark_secrets, to_terraform

# Where Terraform's plugin SDK keeps a resource's timeouts, in nanoseconds.
_TIMEOUTS = "e2bfb730-ecaa-11e6-8f88-34363bc7c4c0"
_CONFLICT = re.compile(r"conflicts with|only one of")


@dataclass(frozen=True)
class Checked:
    inputs: Object
    failures: list[tuple[str, str]] = field(default_factory=list)
    """Property paths and reasons."""
    warnings: list[str] = field(default_factory=list)


class PartialFailure(ProviderError):
    """A call failed, but the resource exists and the engine must record it."""

    def __init__(self, reasons: list[str], outputs: Object) -> None:
        super().__init__("\n".join(reasons))
        self.reasons, self.outputs = reasons, outputs


class Bridge:
    """One configured provider. The binary starts when it is first needed."""

    def __init__(self, schema: Schema, binary: Path, env: Mapping[str, str], config: Object) -> None:
        self.schema = schema
        self._binary, self._env = binary, env
        self._settings = Settings.parse(schema.config, config)
        self._lock = threading.Lock()
        self._started: Terraform | ProviderError | None = None
        self._conflicting_defaults: dict[tuple[str, str], set[str]] = {}

    def __enter__(self) -> Bridge:
        return self

    def __exit__(self, *_: object) -> None:
        if isinstance(self._started, Terraform):
            self._started.close()

    def check(
        self, token: str, name: str, news: Object, olds: Object | None = None, seed: bytes = b""
    ) -> Checked:
        resource, olds = self.schema.resources[token], olds or {}
        named = news.get("name") is not None or not _takes_a_name(resource)
        if not named:
            news = news | {"name": input_rules.generated_name(name, olds, seed)}
        try:
            found = self._validate(resource, news)
        except InputError as error:
            return Checked(news, [(error.path, error.reason)])
        failures = [(to_path(resource.block, d.path), d.message) for d in found if d.is_error]
        checked = news if failures else self._with_defaults(resource, news, olds)
        if not named and not failures:
            checked[DEFAULTS] = sorted([*checked[DEFAULTS], "name"])
        warnings = [d.message for d in found if not d.is_error]
        return Checked(mark_secrets(resource.block, checked), failures, warnings)

    def diff(self, token: str, outputs: Object, news: Object, holds: Sequence[str] = ()) -> Plan:
        """Plan `news` against the stored `outputs`, which include the resource's `id`."""
        resource = self.schema.resources[token]
        return self._plan(resource, self._prior(resource, outputs), to_terraform(resource.block, news), holds)

    def create(self, token: str, news: Object, *, preview: bool = False, timeout: float = 0) -> Object:
        resource = self.schema.resources[token]
        prior, config = State(None), to_terraform(resource.block, news)
        planned = self._plan(resource, prior, config, ()).planned
        if preview:
            return self._outputs(resource, planned)
        return self._apply(resource, prior, _with_timeout(planned, "create", timeout), config)

    def update(
        self,
        token: str,
        outputs: Object,
        news: Object,
        holds: Sequence[str] = (),
        *,
        preview: bool = False,
        timeout: float = 0,
    ) -> Object:
        resource = self.schema.resources[token]
        prior, config = self._prior(resource, outputs), to_terraform(resource.block, news)
        plan = self._plan(resource, prior, config, holds)
        if plan.replaces:
            raise ProviderError(
                f"internal: the update of {outputs['id']} needs a replacement, for {', '.join(plan.replaces)}"
            )
        if preview:
            return self._outputs(resource, State(plan.planned.values, prior.private))
        return self._apply(resource, prior, _with_timeout(plan.planned, "update", timeout), config)

    def delete(self, token: str, outputs: Object, *, timeout: float = 0) -> None:
        resource = self.schema.resources[token]
        prior = self._prior(resource, outputs)
        gone = _with_timeout(State(None, prior.private), "delete", timeout)
        _, errors = self._terraform.apply(resource.type_name, prior, gone, None)
        if errors:
            raise ProviderError("\n".join(errors))

    def refresh(self, token: str, outputs: Object, inputs: Object) -> tuple[Object, Object] | None:
        """Return the new outputs and inputs, or None if the resource is gone."""
        resource = self.schema.resources[token]
        found = self._read(resource, self._prior(resource, outputs))
        if found is None:
            return None
        inputs = input_rules.refreshed(resource.block, inputs, found)
        return mark_secrets(resource.block, found), mark_secrets(resource.block, inputs)

    def import_(self, token: str, resource_id: str) -> tuple[Object, Object] | None:
        """Return the outputs and inputs of an existing resource, or None if there is none."""
        resource = self.schema.resources[token]
        stub = self._terraform.import_(resource.type_name, resource_id)
        found = self._read(resource, stub) if stub.values else None
        if found is None:
            return None
        inputs = input_rules.imported(resource.block, found)
        while self._drop_one_invalid(resource, inputs):
            pass
        return mark_secrets(resource.block, found), mark_secrets(resource.block, inputs)

    @property
    def _terraform(self) -> Terraform:
        with self._lock:
            if self._started is None:
                try:
                    self._started = self._start()
                except ProviderError as error:
                    self._started = error
        if isinstance(self._started, ProviderError):
            raise ProviderError(str(self._started))
        return self._started

    def _start(self) -> Terraform:
        if not self._settings.has_credentials(self._env):
            raise ProviderError(
                "This provider has no credentials, and the sandbox has no default ones. "
                "Give it an access token: an explicit gcp.Provider does not read gcp:accessToken."
            )
        terraform = Terraform(self._binary, self._env, self.schema.protocol)
        try:
            terraform.configure(self._settings.config)
        except ProviderError:
            terraform.close()
            raise
        return terraform

    def _validate(self, resource: Resource, inputs: Object) -> list[Diagnostic]:
        return self._terraform.validate(resource.type_name, to_terraform(resource.block, inputs))

    def _with_defaults(self, resource: Resource, news: Object, olds: Object) -> Object:
        """Leave out the defaults that conflict with an argument. Only validation can tell which do."""
        filled = input_rules.with_defaults(resource.block, news, olds)
        key = resource.token, _outline(filled)
        if key not in self._conflicting_defaults:
            self._conflicting_defaults[key] = {
                re.sub(r"\.\d+", "", path)
                for found in self._validate(resource, filled)
                if found.is_error
                for path in re.findall(r"[a-z_][\w.]*", found.message)
            }
        skip = self._conflicting_defaults[key]
        return input_rules.with_defaults(resource.block, news, olds, skip) if skip else filled

    def _drop_one_invalid(self, resource: Resource, inputs: Object) -> bool:
        """The cloud reports values that cannot be given together, or at all."""
        errors = [found for found in self._validate(resource, inputs) if found.is_error and found.path]
        for found in sorted(errors, key=lambda found: str(found.path), reverse=True):
            optional = len(found.path) == 1 and resource.block.by_name[str(found.path[0])].computed
            segments = to_segments(resource.block, found.path)
            if segments and (optional or _CONFLICT.search(found.message)) and _remove(inputs, segments):
                return True
        return False

    def _prior(self, resource: Resource, outputs: Object) -> State:
        state = from_outputs(resource.block, outputs)
        meta = json.loads(state.private or "{}")
        version = int(meta.get("schema_version", resource.version))
        if version >= resource.version:
            return state
        values = self._terraform.upgrade(resource.type_name, version, json.dumps(state.values).encode())
        return State(values, json.dumps(meta | {"schema_version": str(resource.version)}).encode())

    def _attribution(self, resource: Resource, prior: State, config: Object | None) -> Attribution:
        return Attribution.decide(resource, self._settings.label_strategy, prior, config)

    def _plan(self, resource: Resource, prior: State, config: Object, holds: Sequence[str]) -> Plan:
        label = self._attribution(resource, prior, config)
        labelled, config = label.into_state(prior), label.into_config(config)
        proposed = propose(resource.block, labelled.values, config)
        planned, forcing, older_sdk = self._terraform.plan(resource.type_name, labelled, proposed, config)
        if holds and prior.values and not older_sdk:
            # For the newer SDK, the real plugin applies holds to the arguments and not to the plan.
            config, holds = with_holds(resource.block, prior.values, config, holds), ()
            proposed = propose(resource.block, labelled.values, config)
            planned, forcing, _ = self._terraform.plan(resource.type_name, labelled, proposed, config)
        planned = label.out_of_state(planned, prior)
        if prior.values is None:
            return Plan(planned, True, {})
        return conclude(resource.block, prior, planned, forcing, holds)

    def _apply(self, resource: Resource, prior: State, planned: State, config: Object) -> Object:
        label = self._attribution(resource, prior, config)
        state, errors = self._terraform.apply(
            resource.type_name, label.into_state(prior), label.into_state(planned), label.into_config(config)
        )
        if state.values is None or not state.values["id"]:
            gone = "The resource no longer exists. If it was deleted outside Pulumi, run `pulumi refresh`."
            raise ProviderError("\n".join(errors) or gone)
        state = label.out_of_state(state, planned)
        if errors and label.field and prior.values and planned.values and not prior.values[label.field]:
            # In the real plugin, labels that were null take their planned value even when the call fails.
            state = State({**(state.values or {}), label.field: planned.values[label.field]}, state.private)
        outputs = self._outputs(resource, state)
        if errors:
            raise PartialFailure(errors, outputs)
        return outputs

    def _read(self, resource: Resource, prior: State) -> Object | None:
        label = self._attribution(resource, prior, None)
        state = self._terraform.read(resource.type_name, label.into_state(prior))
        return to_outputs(resource.block, label.out_of_state(state, state)) if state.values else None

    def _outputs(self, resource: Resource, state: State) -> Object:
        return mark_secrets(resource.block, to_outputs(resource.block, state))


def deletes_before_replacing(inputs: Object) -> bool:
    """True for an explicit name, even where the name is what changed."""
    return "name" in inputs and DEFAULTS in inputs and "name" not in inputs[DEFAULTS]


def _takes_a_name(resource: Resource) -> bool:
    name = resource.block.by_wire.get("name")
    return name is not None and name.scalar == "string" and not name.output


def _with_timeout(state: State, operation: str, seconds: float) -> State:
    if not seconds:
        return state
    meta = json.loads(state.private or "null") or {}
    meta[_TIMEOUTS] = meta.get(_TIMEOUTS, {}) | {operation: int(seconds * 1e9)}
    return State(state.values, json.dumps(meta).encode())


def _outline(value: Any) -> str:
    """Which fields are given, whatever their values."""
    if isinstance(value, dict):
        return "{" + ",".join(f"{key}{_outline(item)}" for key, item in sorted(value.items())) + "}"
    return "".join(map(_outline, value)) if isinstance(value, list) else ""


def _remove(value: Any, segments: Sequence[str | int]) -> bool:
    try:
        for segment in segments[:-1]:
            value = value[segment]
        del value[segments[-1]]
    except LookupError:
        return False
    return True
