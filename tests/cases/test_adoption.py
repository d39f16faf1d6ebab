"""The corpus deployed with plain pulumi-gcp: how that plans it, and what switching to our classes does."""

from types import SimpleNamespace

import pytest

from sandbox.harness import Sandbox
from tests.cases.corpus import CASES, Fleet, expecting, marks, reached, said

ADOPTABLE = [case for case in expecting("same") if case.data.get("adoptable", True)]


@pytest.fixture(scope="module")
def box(tmp_path_factory):
    with Sandbox(tmp_path_factory.mktemp("adoption"), warm=True) as sandbox:
        yield sandbox


@pytest.fixture(scope="module")
def run(box):
    fleet = Fleet(box, plain=True)
    plain = marks(fleet, plain=True)
    # Whatever leaves the program is deleted, so the other cases leave the state first.
    exported, others = fleet.stack.export(), {case.name for case in CASES if case not in ADOPTABLE}
    resources = exported["deployment"]["resources"]
    resources[:] = [each for each in resources if each["urn"].rpartition("::")[2] not in others]
    fleet.stack.import_(exported)
    fleet.cases = ADOPTABLE

    box.cloud.clear_requests()
    fleet.write(ADOPTABLE)
    with_edit = fleet.stack.preview()
    fleet.write()
    switch = fleet.stack.up()
    fleet.write(ADOPTABLE)
    return SimpleNamespace(plain=plain, with_edit=with_edit, switch=switch, later=fleet.stack.preview())


@pytest.mark.slow
def test_plain_pulumi_gcp_plans_what_the_cases_record(run):
    assert run.plain == {case.name: case.data["upstream"] == case.expect for case in CASES}
    assert sum(run.plain.values()) == 21


@pytest.mark.parametrize("case", ADOPTABLE, ids=lambda case: case.name)
def test_is_adopted_untouched(box, run, case):
    for result in (run.with_edit, run.switch, run.later):
        assert said(result.errors, case) == []
        assert reached(result, case)
        assert [step.op for step in result.steps if step.name == case.name and "gcp:" in step.type] == []
    assert run.switch.ok
    assert box.cloud.writes() == []
    assert [step for step in run.later.steps if case.name in step.name] == []
