"""Every case of the corpus, as a plain program under the plugin."""

from types import SimpleNamespace

import pytest

from sandbox.harness import Sandbox
from tests.cases.corpus import CASES, Fleet, expecting, ops, planned, reached, said
from tests.cases.test_cases import contains, each, live


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    with Sandbox(tmp_path_factory.mktemp("cases"), warm=True) as box:
        fleet = Fleet(box, plain=True, plugin=True)
        # One refusal would end the run before the other cases were reached.
        fleet.stack.set_config("steady:holdRefused", True)
        fleet.write(CASES, plain=True)
        box.cloud.clear_requests()
        first = fleet.stack.up()
        writes, after = box.cloud.writes(), {case.name: live(fleet, case) for case in CASES}
        fleet.stack.set_config("steady:approveAll", True)
        approved = fleet.stack.up()
        assert first.ok and approved.ok and fleet.stack.refresh().ok
        last = fleet.stack.preview()
        yield SimpleNamespace(
            fleet=fleet, first=first, writes=writes, after=after, approved=approved, last=last
        )


@each("same", "update", "replace")
def test_case(run, case):
    sent = [write for write in run.writes if write.target.endswith("/" + run.fleet.cloud_name(case))]
    assert reached(run.first, case)
    assert ops(run.first, case) == ["update"] * (case in expecting("update"))
    if case.expect == "update":
        assert any(contains(write.named_body, case.data["request"]) for write in sent), sent
        assert contains(run.after[case.name], case.data["live_after"])
    else:
        assert sent == []
    refused = any("[refused" in text for text in said(run.first.warnings, case))
    assert refused == (case.expect == "replace")
    # Rebuilding one of its pools is an update of the cluster.
    rebuilt = any("would rebuild" in text for text in said(run.first.warnings, case))
    assert planned(run.approved, case) == ("update" if rebuilt else "replace" if refused else "same")
    assert planned(run.last, case) == "same"
