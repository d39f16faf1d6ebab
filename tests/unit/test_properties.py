"""The diff's promises, over generated arguments. The runs are seeded."""

from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st

from pulumi_gcp_steady.providers.decision.decide import decide
from pulumi_gcp_steady.providers.decision.history import evidence
from pulumi_gcp_steady.providers.decision.model.change import IN_PLACE, NEED_APPROVAL, Verdict
from pulumi_gcp_steady.providers.decision.model.facts import Approval, Facts
from pulumi_gcp_steady.providers.decision.model.memory import Memory
from pulumi_gcp_steady.providers.decision.model.notices import Kind
from pulumi_gcp_steady.providers.fields import compare, wire
from pulumi_gcp_steady.providers.fields.meanings import Place
from pulumi_gcp_steady.providers.fields.paths import field_at
from pulumi_gcp_steady.providers.fields.rules import Resets
from pulumi_gcp_steady.providers.fields.values import dig, within
from pulumi_gcp_steady.providers.kinds import TABLES
from tests.diff import samples
from tests.diff.samples import overlay
from tests.diff.strategies import arguments, odd_text, respelled, tables

seeded = settings(
    derandomize=True, database=None, deadline=None, max_examples=100, suppress_health_check=list(HealthCheck)
)
PLACE = Place("demo-project", samples.ZONE)
ONE_OF_EACH_MEANING = list(
    {
        (repr(field.meaning), field.shape): field
        for table in TABLES.values()
        for field in table.root.descendants()
        if field.meaning and field.shape in ("str", "list")
    }.values()
)
SETTABLE = {table: st.sampled_from(samples.settable(table.root)) for table in TABLES.values()}


def plan_for(table, declared, last):
    return decision_for(table, declared, last).plan


def decision_for(table, declared, last, allowed=False):
    """The decision on a resource that was created from `last`, by a cloud that echoes what it is sent."""
    before = wire.read(table.root, last)
    memory = evidence.created(table, before, before, Memory())
    return decide(table, Facts(wire.read(table.root, declared), before, memory, approval=Approval(allowed)))


def news(plan):
    return [change for change in plan.changes if change.verdict is not Verdict.HELD]


@seeded
@given(st.data(), tables)
def test_normalising_arguments_twice_equals_once(data, table):
    read = wire.read(table.root, data.draw(arguments(table, unknowns=True)))
    once = compare.canon(table.root, read, None, PLACE)
    assert compare.canon(table.root, once, None, PLACE) == once


@settings(seeded, max_examples=300)
@given(odd_text)
def test_normalising_any_text_twice_equals_once(text):
    for field in ONE_OF_EACH_MEANING:
        once = compare.canon(field, [text] if field.shape == "list" else text, None, PLACE)
        assert compare.canon(field, once, None, PLACE) == once, field
        assert compare.meets(field, once, once, PLACE), field


@seeded
@given(st.data(), tables)
def test_nothing_differs_from_itself(data, table):
    code = data.draw(arguments(table))
    tree = wire.read(table.root, code)
    assert news(plan_for(table, code, code)) == []
    assert news(decide(table, Facts(tree, tree, Memory(adopting=True))).plan) == []
    assert wire.read(table.root, wire.write(table.root, tree)) == tree


@seeded
@given(st.data(), tables)
def test_a_respelling_plans_nothing(data, table):
    code = data.draw(arguments(table))
    edits = news(plan_for(table, respelled(data.draw, table.root, code, samples.ZONE), code))
    # What pulumi-gcp leaves out of a creation is routed after it, however it is spelled.
    assert [each for each in edits if each not in news(plan_for(table, code, code))] == []


@settings(seeded, max_examples=200)
@given(st.data(), tables)
def test_an_edit_among_any_other_arguments_is_never_held_in_silence(data, table):
    field = data.draw(SETTABLE[table])
    old, new = data.draw(st.permutations(samples.values(field)))
    assume(old != new)
    around = data.draw(arguments(table))
    last, declared = (overlay(around, samples.setting(table, field.path, each)) for each in (old, new))
    assert news(plan_for(table, declared, last))


def test_no_edit_of_one_field_is_held_in_silence():
    silent = []
    for table in TABLES.values():
        for field in samples.settable(table.root):
            first, second = samples.values(field)
            for old, new in ((first, second), (second, first), (None, first), (first, None)):
                last, declared = (samples.setting(table, field.path, each) for each in (old, new))
                # A name that leaves the code stays on the resource, and a default asks for nothing.
                defaults = [rule.value for rule in field.removals if isinstance(rule, Resets)]
                if (
                    old != new
                    and (field.path, new) != ("name", None)
                    and not (None in (old, new) and first in defaults)
                    and not news(plan_for(table, declared, last))
                ):
                    silent.append((table.component, field.path, old, new))
    assert silent == []


@settings(seeded, max_examples=200)
@given(st.data(), tables)
def test_no_plan_replaces_without_approval(data, table):
    last = data.draw(arguments(table))
    decision = decision_for(table, last | data.draw(arguments(table, unknowns=True)), last)
    plan = decision.plan
    assert not decision.replaces
    assert all(change.verdict in IN_PLACE for change in decision.passed)
    if plan.of(*NEED_APPROVAL):
        assert decision.refusals
        assert decision.passed == ()

    # Whatever is not passed is held, left out, or shown as it is in state.
    showing = decision.shown
    for change in plan.replaces:
        top = change.path[0]
        if top in table.extra or any(within(change.path, path) for path in showing.held):
            continue
        field = field_at(table.root, change.path)
        shown, stored = (
            compare.canon(field, dig(tree, change.path), None, PLACE)
            for tree in (showing.rewritten, plan.stored)
        )
        assert top in showing.rewritten or (change.new is None and field.computed), change
        assert shown is None or compare.meets(field, shown, stored, PLACE), change


@seeded
@given(st.data(), tables)
def test_approving_some_changes_does_not_approve_the_others(data, table):
    last = data.draw(arguments(table))
    declared = last | data.draw(arguments(table)) | {"name": "another"}
    paths = tuple(change.path for change in plan_for(table, declared, last).of(Verdict.REPLACES))
    assert Kind.REFUSED in [each.kind for each in decision_for(table, declared, last, paths[1:]).refusals]
    assert Kind.REFUSED not in [each.kind for each in decision_for(table, declared, last, paths).refusals]
