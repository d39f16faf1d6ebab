"""Says whether a pool that is removed from the code would be drained, when rollover is on.

Only the plugin can drain it, because Pulumi deletes a resource without asking a component.
"""

from __future__ import annotations

from collections.abc import Sequence

from ...providers.cloud.settings import Settings, of_provider
from ...providers.decision import messages
from ...providers.decision.model import Stack
from ...providers.kinds import NODE_POOL
from ...providers.records import asked_to_roll
from ..preview.document import Preview
from ..report.findings import Action, Finding, Remark

_DRAINED = "Its nodes would be drained and deleted, once the cluster's other pools run."
_UNDRAINED = (
    "Rollover is on, but this pool would not be drained: Pulumi deletes it without asking a component, and "
    "PodDisruptionBudgets would be ignored. The plugin drains it. To switch that on: pulumi-steady init"
)


def explain(preview: Preview, stack: Stack, findings: Sequence[Finding]) -> list[Remark]:
    """Rewords the findings of pools that would be drained, and returns a warning for each that would not."""
    removal = [(each, each.removal) for each in findings if each.removal and not each.removal.part]
    leaving = {what.record.id for _, what in removal if not what.record.stays_in_cloud}
    kept = [step for step in preview.steps if step.type.startswith("gcp:") and step.op != "delete"]
    # A preview saved as one JSON document omits unchanged resources, so it may have only deletions.
    plugin = any(step.is_marked for step in kept) if kept else any(step.was_marked for step in preview.steps)
    fixed = Settings(of_provider(lambda key: preview.config.get(f"gcp:{key}"))).has_fixed_token
    warnings = []
    for finding, what in removal:
        pool = what.record
        alone = finding.action is Action.DELETE and pool.type == NODE_POOL.token and pool.owner not in leaving
        if not (alone and asked_to_roll(stack, pool)) or pool.stays_in_cloud or pool.pending_delete:
            continue
        if plugin:
            finding.consequence = " ".join([_DRAINED, *messages.drain(fixed).splitlines()])
        else:
            warnings.append(Remark(_UNDRAINED, finding.urn))
    return warnings
