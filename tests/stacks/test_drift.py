"""Arguments that the code leaves out."""

from tests.stacks.app import (
    cluster,
    cluster_id,
)


def test_adoption_writes_nothing_for_a_list_that_the_cloud_filled(app):
    arguments = {"location": "us-central1", "node_locations": []}
    app.up(cluster(plain=True, **arguments))
    app.run("refresh")
    assert app.run("up", cluster(**arguments)).ok
    assert app.writes() == []


def test_drift_that_plain_pulumi_gcp_flags_still_fails_expect_no_changes(app):
    app.up(cluster())
    app.cloud.patch(cluster_id(), {"legacyAbac": {"enabled": True}, "shieldedNodes": {"enabled": False}})
    app.run("refresh")
    assert not app.run("preview --expect-no-changes").ok
