"""The preview fails wherever the update would be refused."""

from tests.stacks.app import (
    Code,
    cluster,
    pool,
    vm,
)


def test_an_invalid_inline_pool_is_rejected_before_the_old_one_goes(app):
    def program(config):
        pools = [{"name": "apps", "node_count": 1, "node_config": config}]
        return cluster(initial_node_count=None, node_pools=pools, allow_replace=["node_pools"])

    app.up(program({}))
    invalid = {"spot": True, "disk_size_gb": 5, "taints": [{"key": "spot", "value": "true"}]}
    assert not app.run("up", program(invalid)).ok
    assert not app.deletions()


def test_an_unknown_value_that_may_replace_stops_the_preview(app):
    """Otherwise the account and its roles are replaced, and only then is the pool refused."""

    def program(account):
        yield f"account = gcp.compute.Network('account', name={account!r}, auto_create_subnetworks=False)"
        email = Code(
            "account.id.apply(lambda id: id.split('/')[-1] + '@demo-project.iam.gserviceaccount.com')"
        )
        yield from (cluster(), pool(node_config={"service_account": email}))

    app.up(*program("nodes1"))
    assert not app.run("up", *program("nodes2")).ok
    assert app.writes() == []


def test_a_disk_with_an_unknown_link_can_be_attached(app):
    app.up(vm())
    link = Code("gcp.compute.Network('stands-for-a-disk').id.apply(lambda _: 'data')")
    assert app.check(vm(attached_disks=[{"source": link}])).returncode == 0
