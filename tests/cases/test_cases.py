"""Every case of the corpus, end to end."""

from types import SimpleNamespace

import pytest

from sandbox.emulator.names import unlink
from sandbox.harness import Sandbox
from tests.cases.corpus import CASES, Fleet, expecting, ops, planned, reached, said

# The API hands these out, so a case can only guess at them.
ARBITRARY = ("fingerprint", "networkIP", "natIP")


def each(*answers):
    return pytest.mark.parametrize("case", expecting(*answers), ids=lambda case: case.name)


def contains(found, part):
    """Whether `part` is in `found`. The clients and the APIs leave out false and empty values."""
    if isinstance(part, dict):
        pairs = (((found or {}).get(key), value) for key, value in part.items() if key not in ARBITRARY)
        return all(contains(*pair) for pair in pairs)
    if isinstance(part, list):
        return len(found or []) == len(part) and all(any(contains(a, b) for a in found) for b in part)
    return found == part if part else not found


def live(fleet, case):
    found = fleet.box.cloud.get(fleet.id(case))
    return (
        found | {"_disk": fleet.box.cloud.get(unlink(found["disks"][0]["source"]))}
        if "disks" in found
        else found
    )


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    with Sandbox(tmp_path_factory.mktemp("cases"), warm=True) as box:
        fleet = Fleet(box, plain=False)

        def up():
            box.cloud.clear_requests()
            result = fleet.stack.up()
            return SimpleNamespace(
                result=result,
                writes=box.cloud.writes(),
                live={case.name: live(fleet, case) for case in CASES},
            )

        fleet.write(CASES)
        first = fleet.stack.preview()
        fleet.write(expecting("same", "update"))
        updated = up()
        fleet.write(CASES)
        second = fleet.stack.preview()
        refused = up()
        fleet.write(CASES, approved=True)
        approved = up()
        assert fleet.stack.refresh().ok
        fleet.write(CASES)
        last = fleet.stack.preview()
        assert box.cloud.unmodelled == []
        yield SimpleNamespace(
            fleet=fleet,
            first=first,
            updated=updated,
            second=second,
            refused=refused,
            approved=approved,
            last=last,
        )


def writes(run, phase, case):
    return [each for each in phase.writes if each.target.endswith("/" + run.fleet.cloud_name(case))]


def test_the_corpus_is_complete():
    assert len(CASES) == len(expecting("same", "update", "replace")) == 65


@each("same")
def test_plans_nothing(run, case):
    for result in (run.first, run.updated.result, run.second, run.approved.result, run.last):
        assert reached(result, case)
        assert (ops(result, case), said(result.errors, case)) == ([], [])
    assert writes(run, run.updated, case) + writes(run, run.approved, case) == []
    assert not any("outside Pulumi" in text for text in said(run.last.warnings, case))


@each("update")
def test_updates_in_place(run, case):
    assert planned(run.first, case) == planned(run.updated.result, case) == "update"
    assert run.updated.result.ok
    sent = writes(run, run.updated, case)
    assert any(contains(each.named_body, case.data["request"]) for each in sent), sent
    assert "DELETE" not in [each.method for each in sent]
    assert contains(run.updated.live[case.name], case.data["live_after"])
    for result in (run.second, run.last):
        assert reached(result, case)
        assert planned(result, case) == "same"
        assert not any("take effect" in text for text in said(result.warnings, case))


@each("replace")
def test_is_refused_until_approved(run, case):
    assert planned(run.first, case) == planned(run.second, case) == "replace"
    assert ops(run.first, case) == []
    assert not run.refused.result.ok
    assert run.refused.writes == []

    assert run.approved.result.ok
    methods = [each.method for each in run.approved.writes if run.fleet.id(case) in each.target]
    assert methods == ["DELETE", "POST"]
    assert run.last.ok
    assert planned(run.last, case) == "same"


def test_node_settings_that_autopilot_ignores_are_reported(run):
    case = next(case for case in CASES if case.data["before"].get("enable_autopilot"))
    assert any("node_config.oauth_scopes" in text for text in said(run.first.warnings, case))
