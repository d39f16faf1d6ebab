"""The one decision on a resource: refuse, replace, or update in place."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from ..fields.handling import UNCLASSIFIED
from ..fields.route import Step
from ..fields.rules import STOPS
from ..fields.values import Path, Tree, dig, has_unknown, put, within
from . import diff
from .approval import Removal, authorize, is_given, tokens
from .diff import entries, holds, steps
from .model import (
    PENDING,
    PROVIDER,
    UNANNOUNCED,
    Approval,
    Change,
    Facts,
    Kind,
    Memory,
    Notice,
    Owner,
    Plan,
    Record,
    Table,
    Token,
    Verdict,
)

_NEW_PROVIDER = "the engine may replace a resource whose provider is another one, even with the same settings"
_APPROVALS = (Kind.APPROVED, Kind.APPROVED_REBUILD, Kind.REMOVES_PART_APPROVED, Kind.MAY_REPLACE_APPROVED)


@dataclass(frozen=True)
class Decision:
    #: What it was made from, with the memory caught up.
    facts: Facts
    #: Each field that differs, with its verdict.
    plan: Plan
    #: Why nothing may be done. Empty if the plan can go ahead.
    refusals: tuple[Notice, ...] = ()
    notices: tuple[Notice, ...] = ()
    #: The resource is to be replaced, so nothing is held.
    replaces: bool = False
    #: The changes that pulumi-gcp is to see, if it is not.
    passed: tuple[Change, ...] = ()
    #: --target or --exclude leaves the resource out, so nothing is done, refused or remembered.
    left_out: bool = False
    #: The engine must not delete the resource before it has created the replacement.
    creates_first: bool = False

    @property
    def creates(self) -> bool:
        return self.facts.stored is None

    @property
    def needs_records(self) -> bool:
        """True if the rest of the stack can matter. The seat then loads it, and asks again."""
        declared, last, root = self.facts.declared, self.facts.memory.last, self.plan.table.root
        keyed = ((declared[name], last.get(name) or {}) for name in declared if root.child(name).keyed)
        regrouped = any(not isinstance(now, dict) or now.keys() != before.keys() for now, before in keyed)
        busy = self.replaces or regrouped or bool(self.facts.memory.outgoing) or not self.plan.empty
        return busy and not self.creates

    @property
    def stops(self) -> bool:
        return not self.refusals and any(change.disruption is STOPS for change in self.plan.in_place)

    @property
    def owes_start(self) -> bool:
        """True if the resource is to run again if pulumi-gcp's update fails."""
        stays_off = self.plan.table.stays_stopped(self.plan.declared)
        return self.memory.restart and not (stays_off or self.refusals or self.replaces or self.left_out)

    @property
    def may_replace(self) -> bool:
        """True if pulumi-gcp is shown an approved change for which only it can tell if it replaces."""
        return any(each.verdict is not Verdict.PASSED for each in self.passed)

    @property
    def shown(self) -> holds.Shown:
        """The inputs and holds that pulumi-gcp gets."""
        facts, table = self.facts, self.plan.table
        if self.creates and facts.importing:
            return holds.at_import(table, facts.declared, facts.memory.secrets, _import_marker(facts))
        if self.creates:
            shown = holds.at_creation(table.root, facts.declared)
        elif self.replaces:
            shown = holds.spelled_out(self.plan)
        else:
            mistaken = [each.path for notice in self.refusals for each in notice.problems if each.path]
            shown = holds.show(self.plan, self.passed, facts, mistaken)
        live = table.lifecycle.inputs(self, facts.declared | shown.rewritten)
        return replace(shown, rewritten=shown.rewritten | live)

    @property
    def steps(self) -> list[Step]:
        """The routes to run once pulumi-gcp is done."""
        return [] if self.refusals or self.replaces or self.left_out else steps.of(self.plan)

    @property
    def memory(self) -> Memory:
        """What to store before anything is touched, so that the next run can go on if this one dies."""
        plan, memory = self.plan, self.plan.memory
        if self.refusals or self.creates:
            return memory
        if self.replaces or plan.of(Verdict.REPLACES):
            return replace(memory, creating_from=self.facts.declared, predecessor=plan.stored.get("id", ""))
        # What came of a rollover is looked up, so it is never unconfirmed.
        unconfirmed = {path for step in self.steps for path in step.paths if not step.route.takes}
        unconfirmed |= entries.added(plan.table, self.passed, plan.stored)
        return replace(
            memory,
            unconfirmed=memory.unconfirmed | unconfirmed,
            restart=memory.restart or (self.stops and not self.facts.found_stopped),
            sent_code=self.facts.declared if self.passed or unconfirmed else None,
        )


def decide(table: Table, facts: Facts) -> Decision:
    """Returns what becomes of one resource. It reads nothing but its arguments."""
    if not facts.record.owner and (owner := table.owner((facts.stored or {}).get("id", ""))):
        facts = replace(facts, record=replace(facts.record, owner=owner))
    if table.owner_argument:
        facts = replace(facts, declared_owner=str(facts.declared.get(table.owner_argument)))
    decision = _decide(table, facts)
    if not (decision.refusals and facts.approval.reviewed):
        return decision
    # The preview shows what would follow from an approval, so that one round of approvals is enough.
    approved = _decide(table, replace(facts, approval=Approval(True, True)))
    if approved.refusals:
        return decision
    refused = [replace(each, refuses=True) for each in decision.refusals]
    said = (*refused, *(each for each in approved.notices if each.kind not in _APPROVALS))
    return replace(approved, facts=replace(approved.facts, approval=facts.approval), notices=said)


def _decide(table: Table, facts: Facts) -> Decision:
    if facts.stored is None:
        memory = replace(
            facts.memory,
            last=_import_marker(facts),
            adopting=facts.importing,
            creating_from=None if facts.importing else facts.declared,
        )
        decision = Decision(facts, Plan(table, (), facts.declared, {}, {}, memory))
    else:
        facts = table.lifecycle.before_diff(table, _caught_up(table, facts))
        plan = table.lifecycle.after_diff(facts, _as_announced(facts, diff.compute(table, facts)))
        if facts.provider:
            # As for a field that is not classified, the engine decides whether to replace.
            switch = Change(
                ".".join(PROVIDER), Verdict.REPLACES, *facts.provider, _NEW_PROVIDER, PROVIDER, UNCLASSIFIED
            )
            plan = replace(plan, changes=(*plan.changes, switch))
        decision = table.lifecycle.after_ruling(_with_owner(_ruled(facts, plan)))
        if _restarts(decision):
            decision = replace(decision, notices=(*decision.notices, Notice(Kind.RESTARTS)))

    problems = tuple(table.check(facts.declared, decision.plan.state))
    problems += tuple(table.check_new(facts)) if facts.stored is None and not facts.importing else ()
    cautions, mistakes = (tuple(each for each in problems if each.fatal is fatal) for fatal in (False, True))
    said = (Notice(Kind.CAUTIONS, problems=cautions),) if cautions else ()
    refusals = [Notice(Kind.MISTAKES, problems=mistakes)] if mistakes else []
    refusals += _untrustworthy(decision)
    if refusals:
        return Decision(facts, decision.plan, (*refusals, *decision.refusals), said)
    return replace(decision, notices=(*said, *decision.notices)) if said else decision


def left_out(decision: Decision) -> Decision:
    """Returns `decision` for a resource that the run leaves as it is."""
    pending = tuple(decision.plan.of(*PENDING))
    notices = (Notice(Kind.LEFT_OVER, pending),) if pending else ()
    return Decision(decision.facts, decision.plan, notices=notices, left_out=True)


def _as_announced(facts: Facts, plan: Plan) -> Plan:
    """Returns `plan` without a route for what was found only after the first write.

    That is for the next run.
    """
    if (announced := facts.announced) is None:
        return plan

    def limited(change: Change) -> Change:
        ours = change.verdict in (Verdict.ROUTED, Verdict.REBUILDS, Verdict.IMPOSSIBLE)
        if not ours or any(within(change.path, path) for path in announced):
            return change
        return replace(change, verdict=Verdict.DRIFTED, rule=UNANNOUNCED)

    return replace(plan, changes=tuple(map(limited, plan.changes)))


def _restarts(decision: Decision) -> bool:
    owed = decision.plan.memory.restart and not decision.plan.table.stays_stopped(decision.plan.declared)
    return owed and not (decision.refusals or decision.replaces)


def _import_marker(facts: Facts) -> Tree:
    """Returns an edit that writes only to state and marks an import. The next run takes it back."""
    if not (facts.importing and facts.imports_in_the_clear):
        return {}
    declared = facts.declared.get("deletion_policy", "DELETE")
    return {"deletion_policy": "PREVENT" if declared == "DELETE" else declared}


def _caught_up(table: Table, facts: Facts) -> Facts:
    """Returns the facts after an update whose end the ledger has missed."""
    sent_code = facts.memory.sent_code
    if not sent_code or facts.failed:
        return facts
    memory = diff.compute(table, replace(facts, declared=sent_code)).memory
    last = memory.last
    readings = entries.given_up(table, facts)
    unconfirmed = memory.unconfirmed.union(each.path for each in readings)
    for path in unconfirmed:
        if dig(last, path) is None and dig(facts.declared, path) is None:
            # That update may have added what the code has since given up, so that is a removal.
            last = put(last, path, dig(sent_code, path))
    memory = replace(memory, last=last, unconfirmed=unconfirmed, sent_code=None)
    return replace(facts, memory=memory, readings=(*facts.readings, *readings))


def _ruled(facts: Facts, plan: Plan) -> Decision:
    """Returns the decision on `plan`, after asking `authorize` about all that it replaces or deletes."""
    certain = any(change.rule is not UNCLASSIFIED for change in plan.of(Verdict.REPLACES))
    refusals, notices = _on_replacement(facts, plan, certain)
    # A new resource needs none of the in-place calls that cannot be made.
    if impossible := [
        each for each in plan.of(Verdict.IMPOSSIBLE) if not certain or each.path[0] in plan.table.extra
    ]:
        refusals.append(Notice(Kind.IMPOSSIBLE, tuple(impossible)))
    if not certain and (removed := tuple(each for each in plan.in_place if each.deletes_part)):
        token = tokens.to_remove_parts(record := _record(facts, plan), plan, removed)
        allowed = all(facts.approval.covers(each, plan.sides) for each in removed)
        refusals += authorize(facts.stack, Removal.of_parts(record, token, removed, allowed)).refusals
        notices.append(Notice(Kind.REMOVES_PART_APPROVED, removed, token=token))
    if refusals:
        # One round of approvals is to be enough, so an unknown value asks for its token now too.
        unknown = () if certain else _on_unknown(facts, plan)
        return Decision(
            facts, plan, (*refusals, *(each for each in unknown if each.kind is Kind.MAY_REPLACE))
        )
    if certain:
        return Decision(facts, plan, notices=tuple(notices), replaces=True)
    return _in_place(facts, plan, notices)


def _on_replacement(facts: Facts, plan: Plan, certain: bool) -> tuple[list[Notice], list[Notice]]:
    """Returns the refusals of what the edits replace, and what to say if nothing is refused."""
    if not (removal := replacement(facts, plan)):
        return [], []
    ruling, replacing = authorize(facts.stack, removal), tuple(plan.of(Verdict.REPLACES))
    if certain:
        notice = Notice(Kind.APPROVED, replacing, obstacle=ruling.obstacle)
    elif replacing:
        notice = Notice(Kind.MAY_REPLACE_APPROVED, replacing)
    else:
        notice = Notice(Kind.APPROVED_REBUILD, tuple(plan.of(Verdict.REBUILDS)))
    blanket = _for_any_value(facts, plan, removal.changes) if facts.sees_every_resource else None
    return list(ruling.refusals), [replace(notice, token=removal.tokens[0], blanket=blanket)]


def _for_any_value(facts: Facts, plan: Plan, changes: Sequence[Change]) -> Token | None:
    """Returns the token for any value of these fields. It names a field's block if that token is given."""
    record = _record(facts, plan)

    def named(path: Path) -> Path:
        blocks = (path[:depth] for depth in range(1, len(path)))
        given = (each for each in blocks if is_given(facts.stack, tokens.for_any_value(record, plan, [each])))
        return next(given, path)

    return tokens.for_any_value(record, plan, dict.fromkeys(named(each.path) for each in changes))


def _on_unknown(facts: Facts, plan: Plan) -> list[Notice]:
    """Returns the notice of the unknown values that may replace and are not approved, if there are any."""
    if not (
        changes := tuple(each for each in plan.of(Verdict.MAY_REPLACE) if not _approved(facts, plan, each))
    ):
        return []
    token = tokens.to_wait(record := _record(facts, plan), changes)
    blanket = tokens.for_any_value(record, plan, (each.path for each in changes))
    kind = Kind.DEFERRED if is_given(facts.stack, token) else Kind.MAY_REPLACE
    return [Notice(kind, changes, token=token, blanket=blanket)]


def _in_place(facts: Facts, plan: Plan, approvals: list[Notice]) -> Decision:
    """Returns the decision to update, or the refusal of an unknown value that may replace."""
    unknown = _on_unknown(facts, plan)
    if any(each.kind is Kind.MAY_REPLACE for each in unknown) and not facts.approval.reviewed:
        return Decision(facts, plan, tuple(unknown))
    approved = tuple(change for change in plan.of(Verdict.MAY_REPLACE) if _approved(facts, plan, change))
    notices = [
        *approvals,
        *_announcements(plan, facts.explain),
        Notice(
            Kind.MAY_REPLACE_APPROVED,
            approved,
            token=_for_any_value(facts, plan, approved) if approved else None,
        ),
        *unknown,
    ]
    # Where only pulumi-gcp can tell whether an approved change replaces, it is shown that change alone.
    uncertain = (*plan.of(Verdict.REPLACES), *approved)
    shown = (
        each for each in uncertain if each.rule is UNCLASSIFIED or not plan.table.lifecycle.part_at(each.path)
    )
    said = tuple(each for each in notices if each.changes)
    return Decision(facts, plan, notices=said, passed=(*steps.passed(plan), *shown))


def replacement(facts: Facts, plan: Plan) -> Removal | None:
    """Returns what the edits replace: the resource, with all that is inside it, or else some parts of it."""
    replacing, record, name = plan.of(Verdict.REPLACES), _record(facts, plan), facts.declared.get("name")
    if not (needing := tuple(replacing or plan.of(Verdict.REBUILDS))):
        return None
    lacking = tuple(each for each in needing if not _approved(facts, plan, each))
    identity = ("name", "project", plan.table.owner_argument, plan.table.located_by)
    return Removal(
        record,
        True,
        (tokens.to_replace(record, plan),),
        lacking or needing,
        allowed=not lacking,
        part=not replacing,
        uncertain=all(each.rule is UNCLASSIFIED for each in replacing) and not facts.provider_replaces,
        successor=name if isinstance(name, str) else "",
        in_same_place=bool(name) and not any(change.path[0] in identity for change in replacing),
        recreates_members=facts.sees_every_resource,
    )


def _record(facts: Facts, plan: Plan) -> Record:
    """Returns the record with the outputs that the seat has, which a refresh may have renewed."""
    return replace(
        facts.record,
        type=plan.table.token,
        has_table=True,
        id=plan.stored.get("id", ""),
        marks=plan.memory.incarnation or facts.record.marks,
        policy=plan.stored.get("deletion_policy", ""),
        protection=plan.stored.get("deletion_protection") is True,
    )


def _approved(facts: Facts, plan: Plan, change: Change) -> bool:
    """Returns True if a replacement is approved for any new value of this field."""
    # Only the plugin can store that a token for any value has been spent.
    record, depths = _record(facts, plan), range(1, len(change.path) + 1) if facts.sees_every_resource else ()
    blankets = tuple(tokens.for_any_value(record, plan, [change.path[:depth]]) for depth in depths)
    removal = Removal(
        record, True, blankets or (None,), (change,), facts.approval.covers(change, plan.sides), part=True
    )
    return authorize(facts.stack, removal).reason is not None


def in_the_way(decision: Decision) -> tuple[Notice, ...]:
    """Returns the refusals once the engine is seen to replace for an approved change that might not have."""
    removal = replacement(decision.facts, decision.plan)
    return authorize(decision.facts.stack, replace(removal, uncertain=False)).refusals if removal else ()


def unforeseen(decision: Decision) -> tuple[Notice, ...]:
    """Returns the refusal if pulumi-gcp replaces for an edit that it was shown. No table is trusted."""
    facts, plan = decision.facts, decision.plan
    if not (edits := tuple(each for each in decision.passed if not _approved(facts, plan, each))):
        return ()
    blanket = tokens.for_any_value(_record(facts, plan), plan, (each.path for each in edits))
    return (Notice(Kind.UNFORESEEN, edits, blanket=blanket),)


def _announcements(plan: Plan, explain: bool) -> Iterator[Notice]:
    in_place, held = plan.in_place, plan.of(Verdict.HELD) if explain else ()
    # The engine shows the other edits. pulumi-gcp may plan nothing for an unknown value in a block.
    unshown = [each for each in in_place if each.route or each.drift or has_unknown(each.new)]
    for kind, changes in (
        (Kind.DISRUPTS, [each for each in in_place if each.disruption and not each.deletes_part]),
        (Kind.WEAKENS, [replace(each, why=each.weakens, rule=None) for each in in_place if each.weakens]),
        (Kind.IN_PLACE, [each for each in unshown if not each.disruption]),
        (Kind.NO_EFFECT, plan.of(Verdict.NO_EFFECT)),
        (Kind.NOT_IN_FORCE, plan.of(Verdict.NOT_IN_FORCE)),
        (Kind.DRIFTED, [each for each in plan.of(Verdict.DRIFTED) if each.rule is not UNANNOUNCED]),
        # A generated name is no news.
        (Kind.HELD, [each for each in held if each.path != ("name",) or each.new is not None]),
    ):
        yield Notice(kind, tuple(changes))


def _with_owner(decision: Decision) -> Decision:
    """Returns the decision once the fate of the resource's owner is taken into account."""
    facts, plan = decision.facts, decision.plan
    if facts.owner is Owner.REFUSED and not (decision.refusals or plan.empty or facts.approval.reviewed):
        return Decision(facts, plan, (Notice(Kind.OWNER_REFUSED),))
    if facts.owner is Owner.RENAMED:
        return Decision(facts, plan, (Notice(Kind.NAMES_OLD_OWNER),))
    if facts.owner is Owner.REPLACED:
        return Decision(facts, plan, notices=(Notice(Kind.WITH_OWNER),), replaces=True)
    return decision


def _untrustworthy(decision: Decision) -> list[Notice]:
    """Returns the refusal of an update that would build on one that failed.

    After a failed update, pulumi-gcp's outputs may show edits that never arrived.

    If it then sees no difference, the engine updates the resource all the same, and without any hold.
    """
    facts, plan = decision.facts, decision.plan
    if not facts.failed or decision.replaces or decision.refusals or plan.awaits_successor:
        return []
    held = plan.of(Verdict.HELD)
    unproven = tuple(
        each for each in held if dig(plan.memory.last, each.path) != dig(facts.memory.last, each.path)
    )
    return [Notice(Kind.HALF_UPDATED, unproven)] if unproven or not decision.passed else []
