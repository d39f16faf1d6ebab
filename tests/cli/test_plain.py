"""Verdicts on a stack of plain pulumi-gcp resources."""

import copy

import pytest

from pulumi_gcp_steady.providers.fields.wire import SECRET, SIGNATURE
from tests.cli.plain_stack import HOSTILE
from tests.cli.previews import HOME, approving, check, rows, step_of


@pytest.fixture(scope="module")
def edited(plain):
    return check(plain / "edited.json")


def test_unchanged_stack_passes(plain):
    result = check(plain / "unchanged.json")
    assert (result.code, result.report["outcome"], result.report["findings"]) == (0, "passed", [])


@pytest.mark.parametrize(
    ("name", "need", "field"),
    [
        ("scopes", "false", "cluster_config.gce_cluster_config.service_account_scopes"),
        ("driver", "avoidable", "gpu_driver_installation_config.gpu_driver_version"),
        ("inline", "avoidable", 'node_pools["b"]'),
        ("spot", "real", "node_config.spot"),
        ("new-name", "real", "description"),
        ("secret", "undetermined", "description"),
        ("secret-scopes", "undetermined", "service_account_scopes"),
        ("forced", "undetermined", "node_config.labels"),
    ],
)
def test_replacement_blocks_and_says_whether_it_is_needed(edited, name, need, field):
    finding = edited.only(name)
    assert edited.code == 1
    assert (finding["grade"], finding["status"], finding["replacement"]) == ("destroys", "blocked", need)
    assert any(row[0].endswith(field) for row in rows(finding))


def test_finding_has_values_consequence_and_way_out(edited):
    finding = edited.only("spot")
    assert rows(finding) == [("node_config.spot", "False", "True")]
    assert "nodes would be deleted" in finding["consequence"]
    assert finding["way_out"][-1].endswith(f"--approve {HOME}gcp:container/nodePool:NodePool::spot")


def test_replacement_on_request_is_not_called_false(edited):
    finding = edited.only("on-request")
    assert (finding["status"], finding["replacement"]) == ("blocked", "undetermined")
    assert "--replace" in finding["way_out"][0]


def test_pool_goes_with_its_cluster(edited):
    finding = edited.only("follower")
    assert (finding["status"], finding["replacement"]) == ("blocked", "real")
    assert "cluster 'moved'" in finding["way_out"][0]


@pytest.mark.parametrize(
    ("name", "grade", "action", "status"),
    [
        ("unknown", "may-replace", "replace", "blocked"),
        (HOSTILE, "destroys", "delete", "blocked"),
        ("default-pool", "destroys", "delete-pool", "blocked"),
        ("network", "destroys", "delete", "ungated"),
        ("resized", "disrupts", "update", "ok"),
        ("host", "in-place", "update", "ok"),
        ("retained", "held", "forget", "ok"),
    ],
)
def test_grades(edited, name, grade, action, status):
    finding = edited.only(name)
    assert (finding["grade"], finding["action"], finding["status"]) == (grade, action, status)


def test_deleting_a_component_and_creating_are_no_findings(edited):
    assert edited.about("group") == edited.about("new") == []


def test_worst_comes_first(edited):
    grades = [finding["grade"] for finding in edited.report["findings"]]
    assert grades == sorted(grades, key=["destroys", "may-replace", "disrupts", "in-place", "held"].index)


def test_events_give_the_same_findings(plain, edited):
    assert check(plain / "edited.jsonl").report == edited.report


@pytest.mark.parametrize("file", ["edited.json", "edited.jsonl"])
def test_passes_only_when_everything_is_approved(plain, edited, file):
    blocking = edited.blocking()
    assert check(plain / file, *approving(blocking)).code == 0
    for left_out in blocking:
        result = check(plain / file, *approving(each for each in blocking if each is not left_out))
        assert (result.code, result.blocking()) == (1, [left_out])


def test_approval_that_matches_nothing_is_reported(plain):
    urn = f"{HOME}gcp:container/nodePool:NodePool::*"
    result = check(plain / "edited.json", "--approve", urn)
    assert result.only("spot")["status"] == "blocked"
    assert result.report["warnings"][0]["urn"] == urn


@pytest.mark.parametrize(
    "pattern", ["gcp:compute/network:Network", "gcp:compute:Network", "gcp:compute*", "*"]
)
def test_gate_widens(plain, pattern):
    result = check(plain / "edited.json", "--gate", pattern)
    assert result.only("network")["status"] == "blocked"
    assert result.about("group") == []


def test_report_only_keeps_the_outcome_and_exits_with_zero(plain, saved):
    result = check(plain / "edited.json", "--report-only")
    assert (result.code, result.report["outcome"]) == (0, "blocked")
    assert check(saved(""), "--report-only").code == 2


@pytest.mark.parametrize(
    "op", ["delete", "delete-replaced", "create-replacement", "import-replacement", "read-replacement"]
)
@pytest.mark.parametrize(
    "token", ["compute/instance:Instance", "compute/instanceFromTemplate:InstanceFromTemplate"]
)
def test_every_destructive_operation_blocks_a_vm_even_without_state(digest, saved, op, token):
    digest["steps"].append({"op": op, "urn": f"{HOME}gcp:{token}::vm"})
    assert check(saved(digest)).only("vm")["status"] == "blocked"


def test_parent_type_with_two_colons_does_not_hide_a_cluster(digest, saved):
    step = step_of(digest, "spot")
    step["urn"] = step["urn"].replace(HOME, f"{HOME}my::Group$")
    assert check(saved(digest)).only("spot")["status"] == "blocked"


def test_alias_to_another_type_does_not_hide_a_replacement(digest, saved):
    step, token = step_of(digest, "spot"), "google-native:container/v1:NodePool"
    step["urn"], step["newState"]["type"] = f"{HOME}{token}::spot", token
    assert check(saved(digest)).only("spot")["status"] == "blocked"


def test_old_copy_of_a_replaced_resource_is_a_finding_of_its_own(digest, saved):
    leftover = copy.deepcopy(step_of(digest, "spot")) | {"op": "delete-replaced"}
    leftover["oldState"] |= {"id": "older", "delete": True}
    digest["steps"].append(leftover)
    assert [each["action"] for each in check(saved(digest)).about("spot")] == ["delete", "replace"]


def test_resource_that_a_refresh_found_gone_is_not_a_deletion(digest, saved):
    refreshed = next(step for step in digest["steps"] if step["urn"].endswith("::network"))
    refreshed["op"] = "delete"
    step_of(digest, "network")["op"] = "create"
    del digest["changeSummary"]["delete"]
    assert check(saved(digest)).about("network") == []


@pytest.mark.parametrize("mask", ["[secret]", {SIGNATURE: SECRET, "ciphertext": "[secret]"}])
@pytest.mark.parametrize("side", [("oldState", "inputs"), ("oldState", "outputs"), ("newState", "inputs")])
@pytest.mark.parametrize("depth", [1, 2, 3])
def test_secret_on_any_side_never_makes_a_replacement_false(digest, saved, mask, side, depth):
    block = step_of(digest, "scopes")[side[0]][side[1]]
    *above, last = ["clusterConfig", "gceClusterConfig", "serviceAccountScopes"][:depth]
    for key in above:
        block = block[key]
    block[last] = mask
    result = check(saved(digest), form="json")
    assert result.only("scopes")["replacement"] == "undetermined"
    assert "cloud-platform" not in str(result.only("scopes"))


@pytest.mark.parametrize("cause", ["project", "fieldOfNextYear", "clusterConfig.fieldOfNextYear"])
def test_cause_that_our_diff_cannot_see_is_not_called_false(digest, saved, cause):
    step_of(digest, "scopes")["detailedDiff"][cause] = {"kind": "update-replace"}
    assert check(saved(digest)).only("scopes")["replacement"] == "undetermined"


@pytest.mark.parametrize(
    ("value", "others", "listed"),
    [
        (None, True, ["node_config.spot"]),
        (False, True, ["node_config.spot", "next_year"]),
        (None, False, ["next_year"]),
    ],
)
def test_cause_without_a_value_is_listed_only_for_want_of_another(digest, saved, value, others, listed):
    step = step_of(digest, "spot")
    if not others:
        step["detailedDiff"], step["replaceReasons"] = {}, []
        step["newState"]["inputs"] = step["oldState"]["inputs"]
    step["detailedDiff"]["nextYear"] = {"kind": "delete-replace"}
    step["oldState"]["outputs"]["nextYear"] = value
    assert [row[0] for row in rows(check(saved(digest)).only("spot"))] == listed


def test_false_replacement_is_found_without_a_detailed_diff(digest, saved):
    step_of(digest, "scopes")["detailedDiff"] = None
    assert check(saved(digest)).only("scopes")["replacement"] == "false"
