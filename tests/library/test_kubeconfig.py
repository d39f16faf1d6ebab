import json

from pulumi_gcp_steady.components.kubeconfig import kubeconfig
from pulumi_gcp_steady.providers.cloud.settings import Settings

OUTPUTS = {
    "endpoint": "10.0.0.2",
    "master_auth": {"cluster_ca_certificate": "ca"},
    "control_plane_endpoints_config": {"dns_endpoint_config": {"endpoint": "gke.example.com"}},
}


def test_the_dns_endpoint_is_used_only_on_request():
    servers = [
        json.loads(kubeconfig(OUTPUTS, {}, Settings({}), dns))["clusters"][0]["cluster"]
        for dns in (False, True)
    ]
    assert servers == [
        {"server": "https://10.0.0.2", "certificate-authority-data": "ca"},
        {"server": "https://gke.example.com"},
    ]


def test_the_plugin_acts_as_the_account_that_the_provider_impersonates():
    settings = Settings(
        {"impersonate_service_account": "b@x", "impersonate_service_account_delegates": ["a@x"]}
    )
    plugin = json.loads(kubeconfig(OUTPUTS, {}, settings, False))["users"][0]["user"]["exec"]
    assert plugin["args"] == ["--impersonate_service_account=a@x,b@x"]
