"""Labels that pulumi-gcp loses track of: those with an empty value, and those of an interrupted update."""

import copy

import pytest

from pulumi_gcp_steady.diff import Verdict
from pulumi_gcp_steady.providers.decision.model import Memory
from pulumi_gcp_steady.providers.fields.values import dig
from pulumi_gcp_steady.providers.kinds import CLUSTER, DATAPROC, INSTANCE, NODE_POOL
from tests.diff.samples import setting

HISTORY = [
    {"env": "prod", "owner": "data", "team": "etl"},
    {"env": "prod", "owner": "", "team": "etl"},
    {"env": "test", "owner": "", "team": "etl"},
    {"env": "", "owner": "data", "team": "etl", "flag": ""},
    {"env": "", "owner": "ops", "team": "etl", "flag": ""},
    {"env": "", "owner": "ops", "team": "etl", "flag": "up", "more": ""},
    {"env": "", "owner": "ops", "team": "etl", "flag": "up"},
]


@pytest.mark.parametrize("refreshes", [False, True], ids=["unrefreshed", "refreshed"])
@pytest.mark.parametrize(
    ("table", "path", "place"),
    [
        (CLUSTER, "resource_labels", "resourceLabels"),
        (NODE_POOL, "node_config.labels", "config.labels"),
        (NODE_POOL, "node_config.resource_labels", "config.resourceLabels"),
        (DATAPROC, "labels", "labels"),
        (INSTANCE, "labels", "labels"),
    ],
)
def test_labels_are_emptied_added_empty_and_removed(direct, table, path, place, refreshes):
    resource, cloud = direct.deploy(table, setting(table, path, HISTORY[0])), direct.box.cloud

    def live():
        return dig(cloud.get(resource.outputs["id"]), place)

    others = {key: value for key, value in live().items() if key not in HISTORY[0]}
    for labels in HISTORY[1:]:
        resource.up(setting(table, path, labels))
        if refreshes:
            resource.refresh()
        assert live() == others | labels
        seen = resource.preview(resource.arguments)
        assert (seen.plan.empty, seen.upstream.details) == (True, {})


def test_a_label_is_removed_with_one_that_is_emptied_but_not_before_pulumi_gcp_has_seen_that(direct):
    def labelled(**labels):
        return setting(DATAPROC, "labels", labels)

    def live():
        labels = direct.box.cloud.get(cluster.outputs["id"])["labels"]
        return {key: value for key, value in labels.items() if not key.startswith("goog-")}

    cluster = direct.deploy(DATAPROC, labelled(env="prod", owner="data", team="etl"))
    assert cluster.diff(labelled(env="prod", owner="data", flag="")).of(Verdict.IMPOSSIBLE)
    cluster.up(labelled(env="prod", owner=""))
    assert live() == {"env": "prod", "owner": ""}
    (refused,) = cluster.diff(labelled(owner="")).of(Verdict.IMPOSSIBLE)
    assert "pulumi refresh" in refused.rule.hint
    cluster.refresh()
    cluster.up(labelled(owner=""))
    cluster.refresh()
    assert live() == {"owner": ""} and not cluster.preview(cluster.arguments).upstream.changed


def interrupted(resource, arguments, arrives):
    """An update that stores its memory beforehand, and nothing else."""
    memory = Memory.load(resource.decide(arguments).memory.dump())
    if arrives:
        copy.copy(resource).up(arguments)
    resource.memory = memory


@pytest.mark.parametrize(
    ("added", "then", "arrives", "refreshes"),
    [
        ("etl", {"env": "prod", "owner": "data"}, True, True),
        ("etl", {"env": "prod", "owner": "data"}, True, False),
        ("etl", {"env": "prod", "owner": "data"}, False, True),
        ("", {"env": "prod", "owner": "data"}, True, True),
        ("etl", {"env": "test", "owner": "data"}, True, True),
        ("etl", {"env": "prod"}, True, True),
        ("etl", {"env": "prod"}, False, True),
        ("etl", {"env": "prod", "owner": "data", "team": "etl"}, True, True),
    ],
)
@pytest.mark.parametrize(
    ("table", "path", "place"),
    [
        (DATAPROC, "labels", "labels"),
        pytest.param(CLUSTER, "resource_labels", "resourceLabels", marks=pytest.mark.slow),
        pytest.param(INSTANCE, "labels", "labels", marks=pytest.mark.slow),
    ],
)
def test_a_label_that_an_interrupted_update_added_follows_the_code(
    direct, table, path, place, added, then, arrives, refreshes
):
    def live():
        labels = direct.box.cloud.get(resource.outputs["id"])[place]
        return {key: value for key, value in labels.items() if not key.startswith("goog-")}

    first = {"env": "prod", "owner": "data"}
    resource = direct.deploy(table, setting(table, path, first))
    interrupted(resource, setting(table, path, first | {"team": added}), arrives)
    if refreshes:
        resource.refresh()
    for labels in (then, then | {"env": "next"}):
        resource.up(setting(table, path, labels))
        assert live() == labels
        assert resource.diff(resource.arguments).empty


@pytest.mark.parametrize("since", ["before", "after"])
def test_an_interrupted_update_does_not_claim_a_label_that_somebody_else_has_set(direct, since):
    code = setting(DATAPROC, "labels", {"env": "prod"})
    cluster = direct.deploy(DATAPROC, code)
    if since == "before":
        cluster.drift({"labels": {"team": "etl"}})
    interrupted(cluster, setting(DATAPROC, "labels", {"env": "prod", "team": "etl"}), arrives=False)
    if since == "after":
        cluster.drift({"labels": {"team": "theirs"}})
    assert cluster.up(code) == []
