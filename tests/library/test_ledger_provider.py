"""What only newer engines do to the ledger's provider: give it the stack's current config."""

import json

from pulumi.dynamic import Config, ConfigureRequest

from pulumi_gcp_steady.providers.ledger import LedgerProvider
from sandbox.harness import PROJECT

CACHE = ["addons_config", "dns_cache_config", "enabled"]


def test_a_refresh_prefers_the_current_token_to_the_stored_one(box):
    bridge, token = box.bridge(), "gcp:container/cluster:Cluster"
    inputs = {"name": "prod", "location": "us-central1-a", "initialNodeCount": 1}
    bridge.create(token, bridge.check(token, "prod", inputs).inputs)
    box.cloud.tokens = {"current"}
    watch = {
        "kind": "container.Cluster",
        "id": f"projects/{PROJECT}/locations/us-central1-a/clusters/prod",
        "settings": box.provider_args(),
        "default_provider": True,
    }
    settings = box.provider_config() | {"accessToken": "current"}
    provider = LedgerProvider()
    provider.configure(ConfigureRequest(Config({f"gcp:{key}": settings[key] for key in settings}, "demo")))
    box.cloud.clear_requests()

    props = {"format": 1, "watch": json.dumps(watch), "readings": json.dumps([[CACHE, True, False]])}
    ((path, live, _),) = json.loads(provider.read("ledger", props).outs["readings"])
    assert (path, bool(live)) == (CACHE, False)
    assert {request.token for request in box.cloud.requests} == {"current"}
