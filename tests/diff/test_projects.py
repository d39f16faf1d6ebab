"""A project's number and its ID."""

import pytest

from pulumi_gcp_steady.diff import Verdict, diff

NUMBER, OTHER = "123456789012", "999999999999"
LINK = "https://www.googleapis.com/compute/v1/projects/demo-project"
VM = {"self_link": f"{LINK}/zones/us-central1-a/instances/box", "zone": "us-central1-a"}
ENDPOINT = {"dns_endpoint_config": {"endpoint": f"gke-0a1b-{NUMBER}.us-central1-a.gke.goog"}}


def told(resource, code, last, state, project):
    plan = diff(resource, code, last, state, project=project)
    return [each.verdict for each in plan.changes if each.verdict is not Verdict.HELD]


def on(network):
    return {"network_interfaces": [{"network": network}], "allow_stopping_for_update": True}


@pytest.mark.parametrize("adopting", [False, True])
@pytest.mark.parametrize(
    ("project", "verdicts"),
    [("", []), (NUMBER, []), ("demo-project", []), (OTHER, [Verdict.PASSED]), ("other", [Verdict.PASSED])],
)
def test_a_reference_under_a_provider_that_has_the_number(project, verdicts, adopting):
    code = on(f"projects/{project}/global/networks/default" if project else "default")
    state = VM | on(f"{LINK}/global/networks/default")
    assert told("ComputeInstance", code, None if adopting else on("default"), state, NUMBER) == verdicts


@pytest.mark.parametrize(
    ("resource", "state"),
    [
        ("ComputeInstance", VM),
        (
            "GkeCluster",
            {"self_link": "https://container.googleapis.com/v1/projects/demo-project/zones/a/clusters/b"},
        ),
        ("GkeNodePool", {"instance_group_urls": [f"{LINK}/zones/a/instanceGroupManagers/b"]}),
    ],
)
def test_the_number_may_become_the_id_but_no_other(resource, state):
    assert told(resource, {"project": "demo-project"}, {}, state, NUMBER) == []
    assert told(resource, {"project": "other"}, {}, state, NUMBER) == [Verdict.REPLACES]


@pytest.mark.parametrize(
    ("resource", "state"),
    [
        ("GkeCluster", {"control_plane_endpoints_config": ENDPOINT}),
        ("DataprocCluster", {"cluster_config": {"temp_bucket": f"dataproc-temp-us-central1-{NUMBER}-abc"}}),
    ],
)
def test_the_id_may_become_the_number_where_the_outputs_have_it(resource, state):
    assert told(resource, {"project": NUMBER}, {}, state, "demo-project") == []
    assert told(resource, {"project": OTHER}, {}, state, "demo-project") == [Verdict.REPLACES]


def test_without_a_link_of_its_own_the_clouds_answer_is_taken_for_the_same_project():
    def cluster(network):
        return {"cluster_config": {"gce_cluster_config": {"network": network, "internal_ip_only": True}}}

    state, last = cluster(f"{LINK}/global/networks/default"), cluster("default")
    assert told("DataprocCluster", last, last, state, NUMBER) == []
    assert told("DataprocCluster", state, last, state, NUMBER) == []
    moved = cluster("projects/other/global/networks/default")
    assert told("DataprocCluster", moved, last, state, NUMBER) == [Verdict.REPLACES]
