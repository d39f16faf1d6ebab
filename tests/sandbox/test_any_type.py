"""The stand-in serves types that it has never heard of, and the generic API stores them."""

import pytest

from sandbox.emulator import Fault
from sandbox.standin.bridge import deletes_before_replacing
from sandbox.standin.terraform import ProviderError
from sandbox.standin.type_names import terraform_type
from sandbox.standin.values import reveal

TOPIC = "gcp:pubsub/topic:Topic"
POLICY = ["etag", "member", "role"]
TYPES = {
    "google_pubsub_topic": ["name", "labels"],
    "google_service_account": ["account_id", "email"],
    "google_privateca_ca_pool": ["name", "tier"],
    "google_cloud_run_service_iam_member": [*POLICY, "service"],
}
TOKENS = {
    TOPIC: "google_pubsub_topic",
    "gcp:serviceaccount/account:Account": "google_service_account",
    "gcp:certificateauthority/caPool:CaPool": "google_privateca_ca_pool",
    "gcp:cloudrun/iamMember:IamMember": "google_cloud_run_service_iam_member",
    "gcp:apigateway/apiIamMember:ApiIamMember": None,
    "gcp:pubsub/liteTopic:LiteTopic": None,
}


@pytest.mark.parametrize("token", TOKENS)
def test_a_token_finds_its_terraform_type_and_no_lookalike(token):
    fields = TYPES.get(TOKENS[token]) or ([*POLICY, "service"] if "Iam" in token else ["name", "labels"])
    assert terraform_type(token, fields, TOKENS, TYPES) == TOKENS[token]


def test_a_type_that_the_binary_lacks_is_named(box):
    with pytest.raises(ProviderError, match="does not serve gcp:runtimeconfig/config:Config"):
        box.bridge().check("gcp:runtimeconfig/config:Config", "it", {})


def test_the_life_of_a_resource_in_the_generic_api(box):
    api = box.cloud.generic(wrapper="topic", server={"kmsKeyName": "added"})
    bridge = box.bridge(pubsubCustomEndpoint=api.endpoint)
    inputs = reveal(bridge.check(TOPIC, "events", {"messageRetentionDuration": "600s"}).inputs)
    outputs = reveal(bridge.create(TOPIC, inputs))
    assert api.document["labels"] == {"goog-pulumi-provisioned": "true"}
    assert bridge.diff(TOPIC, outputs, inputs).details == {"kmsKeyName": "DELETE"}

    edited = inputs | {"messageRetentionDuration": "900s"}
    box.cloud.inject(Fault("PATCH", "topics", "no_effect"))
    assert bridge.update(TOPIC, outputs, edited)["messageRetentionDuration"] == "600s"
    api.patch({"labels": {"team": "by hand"}})
    assert bridge.update(TOPIC, outputs, edited)["messageRetentionDuration"] == "900s"
    assert api.document["labels"]["team"] == "by hand", "the update's mask does not name the labels"

    bridge.delete(TOPIC, outputs)
    assert bridge.refresh(TOPIC, outputs, inputs) is None


def test_a_type_without_a_name_is_given_none(box):
    checked = box.bridge().check("gcp:monitoring/dashboard:Dashboard", "it", {"dashboardJson": "{}"})
    assert checked.failures == []
    assert "name" not in checked.inputs
    assert not deletes_before_replacing(checked.inputs)
