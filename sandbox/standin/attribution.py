"""Adds `goog-pulumi-provisioned`, for which pulumi-gcp patches the provider.

The binary knows only Terraform's label. So that one is switched off, and ours is slipped into the
resource's own labels on the way in and taken out of them on the way back. It stays in `pulumi_labels`
and `effective_labels`, as in the real plugin.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

from sandbox.standin.schema import Resource
from sandbox.standin.terraform import UNKNOWN, Object, State

LABEL = "goog-pulumi-provisioned"


@dataclass(frozen=True)
class Attribution:
    """The label's handling for one call on one resource. Without a `field` it does nothing."""

    field: str = ""
    wanted: bool = False
    declared: bool = False

    @staticmethod
    def decide(resource: Resource, strategy: str | None, prior: State, config: Object | None) -> Attribution:
        """`strategy` is None when the label is switched off."""
        if not (field := resource.labels):
            return Attribution()
        due = prior.values is None or strategy == "PROACTIVE" or _has(prior.values, "effective_labels")
        return Attribution(field, strategy is not None and due, _has(config or prior.values, field))

    def into_config(self, config: Object) -> Object:
        if not self.wanted or config[self.field] is UNKNOWN:
            return config
        return config | {self.field: {LABEL: "true"} | (config[self.field] or {})}

    def into_state(self, state: State) -> State:
        values = state.values
        if not self.field or values is None or not _has(values, "terraform_labels"):
            return state
        labels = {LABEL: values["terraform_labels"][LABEL]} | (values[self.field] or {})
        return replace(state, values=values | {self.field: labels})

    def out_of_state(self, state: State, before: State) -> State:
        """Labels that end up empty are null if they were null `before`."""
        values = state.values
        if self.declared or values is None or not _has(values, self.field):
            return state
        labels = {key: value for key, value in values[self.field].items() if key != LABEL}
        was_null = before.values is None or before.values[self.field] is None
        return replace(state, values=values | {self.field: None if was_null and not labels else labels})


def _has(values: Object | None, field: str) -> bool:
    labels = (values or {}).get(field)
    return isinstance(labels, dict) and LABEL in labels
