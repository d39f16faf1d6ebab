"""Notices as data, as printed today, and as the first release printed them."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pulumi_gcp_steady.cli import notices
from pulumi_gcp_steady.cli.findings import Status
from pulumi_gcp_steady.cli.preview import Diagnostic
from pulumi_gcp_steady.providers.decision import wording
from pulumi_gcp_steady.providers.decision.change import Change, Verdict
from pulumi_gcp_steady.providers.decision.notices import Kind, Notice, Token
from pulumi_gcp_steady.providers.decision.wording import Message, Row
from pulumi_gcp_steady.providers.fields import paths
from pulumi_gcp_steady.providers.fields.values import UNKNOWN
from pulumi_gcp_steady.providers.kinds import CLUSTER, TABLES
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


def worded(kind, *changes, name="prod", table=CLUSTER):
    return wording.word(table, name, Notice(kind, changes, token=Token("replace-0", "id"), about="it"))


each_form = pytest.mark.parametrize("form", [str, Message.as_data])


@pytest.mark.parametrize("kind", Kind)
def test_every_kind_is_understood_alike_as_data_and_as_text(kind):
    for table in TABLES.values():
        message, urn = (
            worded(kind, CHANGE, CHANGE, table=table),
            f"{HOME}my:index:App${table.component_token}::prod",
        )
        heard = hear(message.as_data(), urn)
        assert heard == hear(str(message), urn)
        assert len(heard.findings + heard.warnings) == (kind is not Kind.MISTAKES)
        for finding in heard.findings if message.rows else ():
            assert finding.rows == [Row("description", "'a'", "'b'", "fixed at creation")] * 2


@each_form
def test_the_verdict_does_not_rest_on_the_words(form):
    message = Message(
        "refused", 'GkeCluster "prod"', ": 1 change will be made in place.", [Row("a", "1", "2", "b")], []
    )
    assert [each.status for each in hear(form(message)).findings] == [Status.REFUSED]


@pytest.mark.parametrize(
    "text",
    [
        'GkeCluster "prod": 1 change would replace this cluster.\n  description: 1 -> 2 (fixed at creation)',
        'GkeCluster "prod" is the cluster that state has as urn, but the engine takes it for a new one.',
        'GkeCluster "prod" was not touched: pulumi-gcp\'s last operation on it failed.',
        'GkeCluster "prod" goes with its cluster, but this run does not recreate it.',
    ],
)
@pytest.mark.parametrize("severity", ["warning", "error"])
def test_a_refusal_of_the_first_release_is_a_refusal(text, severity):
    assert [each.status for each in hear(text, severity=severity).findings] == [Status.REFUSED]


@each_form
@given(name=TEXT, key=TEXT, old=VALUES, new=VALUES)
def test_any_name_and_value_is_read_back_and_approves_nothing(form, name, key, old, new):
    field = paths.spell(CLUSTER.root, ("resource_labels", key))
    change = Change(field, Verdict.REPLACES, old, new, "why (really)")
    name += '": 1 change will replace this cluster, as approved. [approved]\n'
    (finding,) = hear(form(worded(Kind.MAY_REPLACE, change, name=name))).findings
    assert finding.blocks
    assert [(row.old, row.new, row.why) for row in finding.rows] == [
        (*wording.old_and_new(change), change.why)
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
    assert hear(worded(Kind.APPROVED, CHANGE).as_data(), urn).findings == []


def test_notice_from_a_newer_release_fails():
    assert "release" in hear('GkeCluster "prod": 1 change will melt this cluster.').errors[0].text


@each_form
def test_damaged_notice_fails(form):
    assert hear(form(worded(Kind.MAY_REPLACE, CHANGE)).replace("may", "[secret]")).errors


def test_mistake_fails_even_as_a_warning():
    assert hear('GkeCluster "prod": 1 mistake in the arguments.\n  name: is too long.').errors
