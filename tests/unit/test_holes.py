"""Ways around the guard that no run on the engine reaches by itself."""

import json
from dataclasses import replace
from types import SimpleNamespace
from unittest import mock

import pytest

from pulumi_gcp_steady.providers import ledger
from pulumi_gcp_steady.providers.decision.decide import decide
from pulumi_gcp_steady.providers.decision.model.facts import Facts
from pulumi_gcp_steady.providers.decision.model.memory import Memory
from pulumi_gcp_steady.providers.decision.model.notices import Kind
from pulumi_gcp_steady.providers.kinds import INSTANCE, NODE_POOL
from pulumi_gcp_steady.providers.plugin import facts
from pulumi_gcp_steady.providers.plugin.others import Others
from pulumi_gcp_steady.providers.plugin.process import Failure
from pulumi_gcp_steady.providers.plugin.protocol import MESSAGES
from pulumi_gcp_steady.providers.plugin.tabled import Tabled
from pulumi_gcp_steady.providers.plugin.upstream import Partial

POOL = "projects/demo/locations/us-central1-a/clusters/prod/nodePools/work"


def urn(token):
    return f"urn:pulumi:dev::demo::{token}::it"


def real_plugin(**failing):
    def call(method, request):
        if method in failing:
            raise failing[method]
        return MESSAGES[f"{method}Response"](
            **{"id": "it", "outputs": {"name": "it"}} if method == "Create" else {}
        )

    return SimpleNamespace(call=call)


def test_a_type_is_gated_by_having_a_table():
    fifth = replace(INSTANCE, token="gcp:tpu/v2Vm:V2Vm")
    last, code = {"hostname": "a.example.com"}, {"hostname": "b.example.com"}
    decision = decide(fifth, Facts(code, last | {"id": "it"}, Memory(last)))
    assert [each.kind for each in decision.refusals] == [Kind.REFUSED]


def test_an_error_after_the_create_leaves_the_engine_the_resource_to_store():
    request = MESSAGES["CreateRequest"](urn=urn(INSTANCE.token))
    with (
        mock.patch.object(facts, "of_new", return_value=Facts({"name": "it"})),
        mock.patch.object(Tabled, "_route", side_effect=KeyError("hunter2")),
        pytest.raises(Partial, match=r"was written.*KeyError$") as raised,
    ):
        Tabled(mock.Mock(), real_plugin()).create(request, "")
    assert (raised.value.state.id, raised.value.state.outputs["name"]) == ("it", "it")


def test_a_read_back_that_fails_says_why():
    run = mock.Mock(**{"config.return_value.passes_through.return_value": False})
    request = MESSAGES["CreateRequest"](urn=urn("gcp:pubsub/topic:Topic"))
    assert Others(run, real_plugin(Read=Failure("No permission."))).create(request, "").id == "it"
    notice = run.say.call_args.args[1]
    assert (notice.kind, notice.about) == (Kind.NOT_READ_BACK, "No permission.")


@pytest.mark.parametrize("exists", [True, False])
def test_a_temporary_pool_is_kept_for_a_pool_that_has_only_left_the_state(exists):
    watch = {"kind": NODE_POOL.kind, "id": POOL, "settings": {}, "default_provider": False}
    watch |= {"rolls": urn(NODE_POOL.token), "stack": "acme/demo/dev"}
    with (
        mock.patch("pulumi_gcp_steady.providers.pulumi_cli.deployment", return_value={}) as export,
        mock.patch("pulumi_gcp_steady.providers.gke.pools.lifecycle.remove_temporary") as remove,
    ):
        ledger.LedgerProvider().delete("ledger", {"watch": json.dumps(watch)})
        assert remove.call_args.args[1](exists) is not exists
    export.assert_called_once_with("--stack=acme/demo/dev")
