import pytest

from sandbox import catalog
from sandbox.standin.schema import CLUSTER, INSTANCE, Schema
from sandbox.standin.survey import schema_path


@pytest.fixture(scope="module")
def schema():
    return Schema.load(schema_path())


@pytest.mark.parametrize("name", catalog.FILES)
def test_committed_catalog_is_what_the_generator_writes(schema, name):
    committed = (catalog.DIRECTORY / name).read_text()
    if f"pulumi-gcp {schema.sdk_version}," not in committed.splitlines()[0]:
        pytest.skip(f"the catalog describes another pulumi-gcp than {schema.sdk_version}")
    assert committed == catalog.render(schema, catalog.FILES[name]), "run: python -m sandbox.catalog"


@pytest.mark.parametrize(
    ("token", "row"),
    [
        (CLUSTER, "node_config nodeConfig block computed -"),
        (CLUSTER, "node_config.guest_accelerators.count count int required -"),
        (CLUSTER, "node_config.oauth_scopes oauthScopes list computed,set -"),
        (CLUSTER, 'network network str - "default"'),
        (CLUSTER, "project project str computed -"),
        (CLUSTER, "master_auth.client_key clientKey str secret,output -"),
        (CLUSTER, "pulumi_labels pulumiLabels map secret,output -"),
        (CLUSTER, "tpu_config tpuConfig block unprobed -"),
        (INSTANCE, "resource_policies resourcePolicies str - -"),
        (INSTANCE, "scheduling.automatic_restart automaticRestart bool - true"),
    ],
)
def test_each_kind_of_field_is_described(schema, token, row):
    assert row.replace(" ", "\t") in catalog.render(schema, token).splitlines()


def test_every_field_of_the_binary_has_a_name_in_pulumi_gcp(schema):
    def unnamed(block):
        for name, field in block.by_name.items():
            if not field.wire:
                yield name
            elif field.block:
                yield from unnamed(field.block)

    for token in catalog.FILES.values():
        assert set(unnamed(schema.resources[token].block)) == {"id", "timeouts"}, token
