"""One table of scenarios, which the components, the plugin and `check` answer alike."""

from dataclasses import replace

import pytest

from pulumi_gcp_steady.providers.fields.wire import secret
from pulumi_gcp_steady.providers.kinds import CLUSTER, DATAPROC, INSTANCE, NODE_POOL
from tests.unit.seats import SEATS, Situation

HERE = "projects/demo/locations/us-central1-a/clusters"
PLACE = {"project": "demo", "location": "us-central1-a"}


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("PULUMI_HOME", str(tmp_path))


def record(token, name, resource_id, inputs, outputs, options):
    arguments = {key: options.pop(key) for key in list(options) if key.startswith("deletion")}
    inputs = {"name": name, **inputs, **arguments}
    urn = f"urn:pulumi:dev::demo::{token}::{name}"
    state = {"inputs": inputs, "outputs": {**inputs, **outputs, "id": resource_id}}
    return {
        "urn": urn,
        "type": token,
        "id": resource_id,
        "custom": True,
        "created": "then",
        **state,
        **options,
    }


def cluster(born="1", **options):
    marks = {"masterAuth": {"clusterCaCertificate": born}}
    return record(CLUSTER.token, "prod", f"{HERE}/prod", PLACE | {"description": "a"}, marks, options)


def pool(born="1", tied=True, **options):
    inputs = PLACE | {"cluster": "prod", "nodeConfig": {"spot": False}}
    ties = {"dependencies": [cluster()["urn"]], "propertyDependencies": {"cluster": [cluster()["urn"]]}}
    marks = {"instanceGroupUrls": [f"groups/{born}"]}
    return record(
        NODE_POOL.token,
        "work",
        f"{HERE}/prod/nodePools/work",
        inputs,
        marks,
        options | (ties if tied else {}),
    )


def vm(born="1", **options):
    inputs = {
        "project": "demo",
        "zone": "us-central1-a",
        "machineType": "e2-small",
        "hostname": "a.example.com",
    }
    return record(INSTANCE.token, "box", "box", inputs, {"instanceId": born}, options)


def dataproc(born="1", **options):
    marks = {"effectiveLabels": secret({"goog-dataproc-cluster-uuid": born})}
    return record(DATAPROC.token, "etl", "etl", {"project": "demo", "region": "us-central1"}, marks, options)


def other(token, born="1", **options):
    return record(token, "it", "it", {"description": "a"}, {}, options | {"created": born})


def disk(born="1", **options):
    return other("gcp:compute/disk:Disk", born, **options)


NEW, SPOT, HOST = {"description": "b"}, {"nodeConfig": {"spot": True}}, {"hostname": "b.example.com"}
NETWORK, ROUTE, MOVED = (
    other("gcp:compute/network:Network"),
    other("gcp:compute/route:Route"),
    {"priority": 1},
)
FREE, TOKEN, NEVER = "goes ahead", "needs its token", "is refused even when approved"
SCENARIOS = {
    "a cluster is replaced": (Situation([cluster()], NEW), TOKEN),
    "with its pool": (Situation([cluster(), pool()], NEW), TOKEN),
    "over a pool that prevents it": (Situation([cluster(), pool(deletionPolicy="PREVENT")], NEW), NEVER),
    "over a protected pool": (Situation([cluster(), pool(protect=True)], NEW), NEVER),
    "over a pool that would not come back": (Situation([cluster(), pool(tied=False)], NEW), NEVER),
    "with deletion protection": (Situation([cluster(deletionProtection=True)], NEW), NEVER),
    "whose protect option is lifted": (Situation([cluster(protect=True)], NEW), TOKEN),
    "that prevents it": (Situation([cluster(deletionPolicy="PREVENT")], NEW), NEVER),
    "retained, under its own name": (Situation([cluster(retainOnDelete=True)], NEW), NEVER),
    "abandoned, under another name": (
        Situation([cluster(deletionPolicy="ABANDON")], {"name": "next"}),
        TOKEN,
    ),
    "a pool is replaced": (Situation([pool(), cluster()], SPOT), TOKEN),
    "a pool is unprotected and replaced": (Situation([pool(protect=True), cluster()], SPOT), TOKEN),
    "a VM is replaced": (Situation([vm()], HOST), TOKEN),
    "a Dataproc cluster moves": (Situation([dataproc()], {"region": "us-east1"}), TOKEN),
    "a disk is replaced": (Situation([disk()], MOVED), TOKEN),
    "with the gate off": (Situation([disk()], MOVED, config={"gate": []}), FREE),
    "with another type gated": (Situation([disk()], MOVED, config={"gate": ["gcp:sql*"]}), TOKEN),
    "a network is replaced": (Situation([NETWORK], MOVED), TOKEN),
    "and its type taken out": (Situation([NETWORK], MOVED, config={"gate": ["!gcp:compute:Network"]}), FREE),
    "which leaves the others in": (
        Situation([disk()], MOVED, config={"gate": ["!gcp:compute:Network"]}),
        TOKEN,
    ),
    "and cannot take a VM out": (Situation([vm()], HOST, config={"gate": ["!gcp:compute*"]}), TOKEN),
    "a route is replaced": (Situation([ROUTE], MOVED), FREE),
    "a gated route is replaced": (Situation([ROUTE], MOVED, config={"gate": ["gcp:compute:Rou*"]}), TOKEN),
    "a route is deleted first for its description": (Situation([ROUTE], NEW), TOKEN),
    "a VM is deleted": (Situation([vm()]), TOKEN),
    "even with the gate off": (Situation([vm()], config={"gate": []}), TOKEN),
    "a retained VM is deleted": (Situation([vm(retainOnDelete=True)]), FREE),
    "an abandoned disk is deleted": (Situation([disk(deletionPolicy="ABANDON")]), FREE),
    "a Dataproc cluster is deleted": (Situation([dataproc()]), TOKEN),
    "a pool is deleted alone": (Situation([pool(), cluster()]), TOKEN),
    "with its cluster": (Situation([pool(), cluster()], leaving=(cluster(),)), TOKEN),
    "with a cluster that cannot go": (
        Situation([pool(), cluster(deletionProtection=True)], leaving=(cluster(deletionProtection=True),)),
        NEVER,
    ),
}


def answer(situation, **config):
    """The one answer of all the seats that are asked."""
    situation = replace(situation, config=situation.config | config)
    answers = {seat.__name__: given for seat in SEATS if (given := seat(situation))}
    assert len(set(answers.values())) == 1, answers
    return answers["check"]


@pytest.mark.parametrize(("situation", "expected"), SCENARIOS.values(), ids=SCENARIOS)
def test_the_seats_answer_alike(situation, expected):
    unapproved = answer(situation)
    assert unapproved.passes == (expected == FREE)
    assert answer(situation, approve=sorted(unapproved.tokens)).passes == (expected != NEVER)
    assert answer(situation, approveAll=True).passes == (expected != NEVER)


@pytest.mark.parametrize(
    ("make", "edit", "another"),
    [
        (cluster, NEW, {"description": "c"}),
        (pool, SPOT, {"nodeConfig": {"spot": False, "preemptible": True}}),
        (vm, HOST, {"hostname": "c.example.com"}),
        (dataproc, {"region": "us-east1"}, {"region": "us-west1"}),
        (disk, NEW, {"description": "c"}),
    ],
)
def test_a_token_is_for_one_action_on_one_incarnation_with_those_values(make, edit, another):
    situations = [Situation([make(born)], change) for born in "12" for change in (edit, another, None)]
    for approved in situations[:3]:
        tokens = sorted(answer(approved).tokens)
        assert [each for each in situations if answer(each, approve=tokens).passes] == [approved]


def test_a_clusters_token_releases_its_pool_only_if_the_cluster_goes():
    both, alone = Situation([pool(), cluster()], leaving=(cluster(),)), Situation([pool(), cluster()])
    assert answer(both).tokens == answer(Situation([cluster()])).tokens
    assert not answer(alone, approve=sorted(answer(both).tokens)).passes
