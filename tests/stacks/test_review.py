"""What a reviewer sees of a component in Pulumi's own output."""

import shlex

import pytest

from tests.stacks.app import cluster, dns, opts


def test_a_routed_edit_reads_as_old_and_new(app):
    app.up(cluster(addons_config=dns(False)))
    shown = app.preview(cluster(addons_config=dns(True)), args=["--diff"]).text
    assert 'addons_config.dns_cache_config.enabled: "False => True"' in shown


@pytest.mark.slow
def test_targeting_a_component_says_what_to_target(app):
    app.up(cluster())
    only = ["--target", app.record("prod", "gcp-steady:")["urn"]]
    labelled = cluster(resource_labels={"a": "b"})
    assert "--target-dependents" in app.preview(labelled, args=only).text
    assert "--target-dependents" in app.up(args=only).text
    result = app.up(cluster(resource_labels={"a": "b"}, addons_config=dns(True)), args=only)
    assert app.writes() == []
    app.up(args=shlex.split(result.warnings[-1].partition("use: ")[2]))
    assert app.dns_cache()
    app.assert_settled()


def test_a_refusal_says_at_once_that_protect_would_defeat_the_approval(app):
    app.up(cluster(opts=opts("protect=True")))
    assert "needs protect=False" in app.refused(cluster(description="b", opts=opts("protect=True"))).errors[0]


def test_patching_pulumi_gcp_points_to_the_plugin(app):
    result = app.failing_preview("gcp.container.Cluster = GkeCluster", cluster(plain=True))
    assert "`pulumi-steady init`" in result.text
