"""The parser of notices against the code that writes them."""

from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pulumi_gcp_steady.cli import notices
from pulumi_gcp_steady.cli.findings import Row, Status
from pulumi_gcp_steady.cli.preview import Diagnostic
from pulumi_gcp_steady.components.node_pool import PoolGuard
from pulumi_gcp_steady.providers import messages, paths
from pulumi_gcp_steady.providers.messages import Headline
from pulumi_gcp_steady.providers.plan import Change, Verdict
from pulumi_gcp_steady.providers.tables import CLUSTER, TABLES
from pulumi_gcp_steady.providers.values import UNKNOWN
from tests.cli.previews import HOME

CHANGE = Change("description", Verdict.REPLACES, "a", "b", "fixed at creation")
OURS = f"{HOME}gcp-steady:index:GkeCluster::prod"
TEXT = st.text(alphabet="a'\"\\ ->():\n\u2028<{%") | st.just(" -> 'x' (y)")
VALUES = st.recursive(
    st.none() | st.integers() | st.just(UNKNOWN) | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=5,
)


def hear(text, urn=OURS, severity="warning"):
    return notices.hear([Diagnostic(severity, text, urn)], failed=severity == "error")


@pytest.mark.parametrize("headline", Headline)
def test_every_headline_is_understood(headline):
    for table in TABLES.values():
        text = messages.notice(table, "prod", headline, [CHANGE, CHANGE], "The loss.", "The way out.")
        (finding,) = hear(text, f"{HOME}my:index:App$gcp-steady:index:{table.component}::prod").findings
        assert finding.rows == [Row("description", "'a'", "'b'", "fixed at creation")] * 2
        assert (finding.consequence, finding.way_out) == ("The loss.", ["The way out."])


@given(name=TEXT, key=TEXT, old=VALUES, new=VALUES)
def test_any_name_and_value_is_read_back_and_approves_nothing(name, key, old, new):
    field = paths.spell(CLUSTER.root, ("resource_labels", key))
    change = Change(field, Verdict.REPLACES, old, new, "why (really)")
    name += f'": 1 change {Headline.APPROVED.value.format(noun="cluster")}.\n'
    (finding,) = hear(messages.notice(CLUSTER, name, Headline.MAY_REPLACE, [change])).findings
    assert finding.blocks
    assert [(row.old, row.new, row.why) for row in finding.rows] == [
        (*messages.old_and_new(change), change.why)
    ]


@pytest.mark.parametrize(
    "urn",
    [
        "",
        f"{HOME}gcp:container/cluster:Cluster::prod",
        f"{HOME}gcp-steady:index:GkeCluster$gcp:container/cluster:Cluster::prod",
        f"{HOME}my:index:App::x$gcp-steady:index:GkeCluster::prod",
    ],
)
def test_approval_counts_only_on_a_component(urn):
    assert hear(messages.notice(CLUSTER, "prod", Headline.APPROVED, [CHANGE]), urn).findings == []


def test_pool_that_is_not_recreated_with_its_cluster_is_a_refusal():
    guard = mock.Mock(subject='GkeNodePool "batch"')
    (finding,) = hear(PoolGuard.unrecreated(guard), f"{HOME}gcp-steady:index:GkeNodePool::batch").findings
    assert finding.status is Status.REFUSED


def test_notice_from_a_newer_release_fails():
    assert "release" in hear('GkeCluster "prod": 1 change will melt this cluster.').errors[0].text


def test_damaged_notice_fails():
    text = messages.notice(CLUSTER, "prod", Headline.MAY_REPLACE, [CHANGE])
    assert hear(text.replace("change", "[secret]")).errors


def test_mistake_fails_even_as_a_warning():
    assert hear('GkeCluster "prod": 1 mistake in the arguments.\n  name: is too long.').errors
