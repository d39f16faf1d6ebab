"""Drift in what the code leaves out, through adoptions and upgrades."""

import json

import pytest

from pulumi_gcp_steady.diff import Verdict, diff
from pulumi_gcp_steady.providers.decision import settle
from pulumi_gcp_steady.providers.decision.decide import decide
from pulumi_gcp_steady.providers.decision.history import evidence
from pulumi_gcp_steady.providers.decision.model.facts import Facts
from pulumi_gcp_steady.providers.decision.model.memory import Memory
from pulumi_gcp_steady.providers.decision.model.notices import Kind
from pulumi_gcp_steady.providers.kinds import INSTANCE, NODE_POOL, TABLES
from tests.diff import samples

TAGGED = {"tags": ["open-ssh"]}
ABOUT = [["tags"], TAGGED["tags"]]
# As the last release stored them: having found the tag later, at an adoption, and among the tolerated.
EARLIER = [{}, {"tolerated": []}, {"tolerated": [], "chosen": [ABOUT]}, {"tolerated": [ABOUT]}]
FIRST_RUNS = [evidence.adopted(INSTANCE, {}, TAGGED), *(Memory.load(json.dumps(each)) for each in EARLIER)]


def run(memory, state, outputs=None, code=None, table=INSTANCE, refreshing=False):
    """The decision, what is left once pulumi-gcp has answered `outputs`, and the memory that is stored."""
    decision = decide(table, Facts(code or {}, state, memory, refreshing=refreshing))
    left = settle.settle(decision, state if outputs is None else outputs, False, code or {"name": "it"})
    return decision, left, Memory.load(settle.to_store(left)[0].dump())


def fields(changes):
    return [each.field for each in changes]


def kinds(decision):
    return [each.kind for each in decision.notices]


@pytest.mark.parametrize("memory", FIRST_RUNS)
def test_drift_that_is_older_than_an_adoption_or_upgrade_waits_for_one_run(memory):
    first, left, memory = run(memory, TAGGED)
    assert (first.plan.empty, left.plan.empty, kinds(first)) == (True, True, [Kind.DRIFTED])
    assert fields(run(memory, TAGGED)[0].passed) == ["tags"]


@pytest.mark.parametrize("memory", FIRST_RUNS)
def test_an_edit_in_that_run_does_not_bring_the_repair_forward(memory):
    state, edit = {"metadata": {"ssh-keys": "guest"}}, {"description": "new"}
    first, left, _ = run(memory, state, state | edit, edit)
    assert (fields(first.passed), left.plan.empty) == (["description"], True)


@pytest.mark.parametrize("memory", FIRST_RUNS)
def test_a_refresh_ends_the_wait(memory):
    assert fields(run(memory.refreshed(), TAGGED)[0].passed) == ["tags"]


def test_what_the_cloud_answered_to_the_creation_stays_until_it_moves():
    memory = Memory.load(evidence.created(INSTANCE, {}, TAGGED, Memory()).dump())
    assert run(memory, TAGGED)[0].plan.empty
    assert fields(run(memory, {"tags": ["open-ssh", "web"]})[0].passed) == ["tags"]


def test_what_gke_may_have_supplied_before_an_adoption_stays_until_it_moves():
    def pool(**config):
        return {"node_config": {"machine_type": "c3-standard-4", **config}}

    state = pool(kubelet_config={"pod_pids_limit": 4096}, gvnic={"enabled": True})
    memory = run(evidence.adopted(NODE_POOL, pool(), state), state, code=pool(), table=NODE_POOL)[2]
    assert run(memory, state, code=pool(), table=NODE_POOL)[0].plan.empty
    moved = pool(gvnic={"enabled": True}, fast_socket={"enabled": True})
    assert fields(run(memory, moved, code=pool(), table=NODE_POOL)[0].passed) == [
        "node_config.fast_socket.enabled"
    ]


def test_a_repair_that_the_cloud_ignores_is_reported_and_hides_no_later_drift():
    memory = run(evidence.created(INSTANCE, {}, {}, Memory()), TAGGED)[2]
    again = run(memory, TAGGED)[0]
    assert (again.plan.empty, kinds(again)) == (True, [Kind.NOT_IN_FORCE])
    assert fields(run(memory, {"tags": ["other"]})[0].passed) == ["tags"]


def test_drift_that_a_runs_own_refresh_finds_is_routed_only_then():
    memory, found = evidence.created(INSTANCE, {}, {}, Memory()), {"metadata": {"ssh-keys": "guest"}}
    assert [step.route.name for step in run(memory, {}, found, refreshing=True)[1].steps] == ["metadata"]
    assert run(memory, found, refreshing=True)[0].steps == []


def test_drift_that_an_update_only_reads_back_is_reported_and_not_routed():
    edit, found = {"description": "new"}, {"metadata": {"ssh-keys": "guest"}}
    left = run(evidence.created(INSTANCE, {}, {}, Memory()), {}, edit | found, edit)[1]
    assert (left.steps, kinds(left)) == ([], [Kind.LEFT_OVER])


def test_an_ignored_key_and_an_expiring_one_are_no_drift():
    key = 'ops:ssh-rsa AAAA google-ssh {"userName":"ops@example.com","expireOn":"2031-01-01T00:00:00+0000"}'
    state = {"metadata": {"ssh-keys": key, "agent": "on"}}
    assert diff("ComputeInstance", {}, {}, state, {}, ignore_changes=['metadata["agent"]']).empty
    assert fields(diff("ComputeInstance", {}, {}, state, {}).in_place) == ["metadata"]


@pytest.mark.parametrize("table", TABLES.values(), ids=repr)
def test_no_drift_in_an_omitted_argument_replaces_or_deletes_anything(table):
    harmful = []
    for field in samples.settable(table.root):
        if field.path == "node_pools.name" or (field.required and ".taints." in field.path):
            continue
        code, state = (
            samples.setting(table, field.path, value) for value in (None, samples.values(field)[0])
        )
        plan = diff(table.component, code, code, state, code)
        harmful += [*plan.replaces, *(each for each in plan.in_place if each.deletes_part)]
        harmful += [each for each in plan.of(Verdict.IMPOSSIBLE) if "stopped" not in each.why]
    assert [(each.field, each.why) for each in harmful] == []
