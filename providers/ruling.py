"""From a plan and its approvals to one of three outcomes: refuse, replace, or update in place."""

from __future__ import annotations

from dataclasses import dataclass, field

from . import messages, routing
from .approval import Approval, wait_token
from .diffing import UNCLASSIFIED
from .messages import Headline
from .plan import Change, Plan, Verdict

_PROTECTED = (
    "Its deletion is switched off, and pulumi-gcp would find that out only after deleting what depends on "
    "it. Before replacing it, apply {setting} in an update of its own."
)
_NAME_TAKEN = (
    "It is kept in the cloud when Pulumi deletes it, so its replacement could not have the same name. Give "
    "it another name, or drop retain_on_delete and deletion_policy='ABANDON' in an update of its own."
)


@dataclass(frozen=True)
class Ruling:
    #: Why nothing may be done. Empty if the plan can go ahead.
    refusals: list[str] = field(default_factory=list)
    #: The severity and text of what else there is to say.
    notices: list[tuple[str, str]] = field(default_factory=list)
    #: The resource is to be replaced, so nothing is held.
    replaces: bool = False
    #: What pulumi-gcp is shown, if it is not.
    passed: list[Change] = field(default_factory=list)


def rule_on(
    plan: Plan,
    name: str,
    approval: Approval,
    *,
    explain: bool = False,
    retained: bool = False,
    named: bool = False,
) -> Ruling:
    """`retained`: a replacement would not delete the old resource. `named`: the code gives its name."""
    table = plan.table
    certain = [change for change in plan.of(Verdict.REPLACES) if change.rule is not UNCLASSIFIED]
    retained = retained or plan.stored.get("deletion_policy") == "ABANDON"
    obstacle = _obstacle(plan, retained, named) if plan.of(Verdict.REPLACES) else ""
    refusals = []
    if lacking := approval.lacking(plan):
        refusals.append("\n".join(filter(None, [messages.refusal(plan, name, lacking), obstacle])))
    elif certain and obstacle:
        refusals.append(messages.impossible(plan, name, certain, obstacle))
    # A new resource needs none of the in-place calls that cannot be made.
    impossible = [each for each in plan.of(Verdict.IMPOSSIBLE) if not certain or each.path[0] in table.extra]
    if impossible:
        refusals.append(messages.impossible(plan, name, impossible))
    if refusals:
        return Ruling(refusals)
    if certain:
        kept = f"The old {table.noun} will stay in the cloud, and no longer be managed."
        loss = kept if retained else table.loss.replace("would", "will")
        text = messages.notice(table, name, Headline.APPROVED, plan.of(Verdict.REPLACES), loss)
        return Ruling(notices=[("warning", text)], replaces=True)

    # Where only pulumi-gcp can tell whether an approved change replaces, it is shown that change alone.
    unknown = plan.of(Verdict.MAY_REPLACE)
    approved = plan.of(Verdict.REPLACES) + [change for change in unknown if approval.covers(plan, change)]
    unapproved = [change for change in unknown if change not in approved]
    notices = messages.announcements(plan, name, explain)
    if approved:
        notices.append(
            ("warning", messages.notice(table, name, Headline.MAY_REPLACE_APPROVED, approved, table.loss))
        )
    if unapproved and wait_token(plan) in approval.tokens:
        notices.append(("warning", messages.deferred(plan, name, unapproved)))
    elif unapproved and approval.reviewed:
        notices.append(("warning", messages.undecided(plan, name, unapproved)))
    elif unapproved:
        return Ruling([messages.undecided(plan, name, unapproved)])
    shown = [each for each in approved if each.rule is UNCLASSIFIED or not routing.in_pool(plan, each.path)]
    return Ruling(notices=notices, passed=routing.passed(plan) + shown)


def _obstacle(plan: Plan, retained: bool, named: bool) -> str:
    """Why a replacement would fail half way."""
    if retained:
        identity = ("name", "project", "cluster", plan.table.located_by)
        moves = any(change.path[0] in identity for change in plan.of(Verdict.REPLACES))
        return _NAME_TAKEN if named and not moves else ""
    if plan.stored.get("deletion_policy") == "PREVENT":
        return _PROTECTED.format(setting="deletion_policy='DELETE'")
    if plan.stored.get("deletion_protection"):
        return _PROTECTED.format(setting="deletion_protection=False")
    return ""
