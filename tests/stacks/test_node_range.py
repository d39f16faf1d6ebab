"""`node_ipv4_cidr_block`, and subnetworks that are replaced under a cluster."""

import pytest

from tests.stacks.app import REGION, Code, cluster, cluster_id, declare, opts, pool, pool_id


def ranged(block, **others):
    return cluster(node_ipv4_cidr_block=block, **others), pool()


def subnet(app):
    (found,) = app.cloud.ids("*/subnetworks/prod-nodes*")
    assert app.cloud.get(cluster_id())["networkConfig"]["subnetwork"] == found
    return app.cloud.get(found)


def test_the_range_becomes_a_subnetwork_that_widens_in_place(app):
    app.preview(*ranged("10.160.0.0/21"))
    app.up()
    assert subnet(app)["ipCidrRange"] == "10.160.0.0/21"
    app.refresh()
    assert app.assert_settled().warnings == []

    assert app.up(*ranged("10.160.0.0/20")).ops("gcp:") == ["update"]
    assert app.writes() == ["POST expandIpCidrRange"]
    assert subnet(app)["ipCidrRange"] == "10.160.0.0/20"
    app.assert_settled()
    assert "a subnetwork cannot shrink" in app.refused(*ranged("10.160.0.0/22", allow_replace=True)).errors[0]


@pytest.mark.slow
def test_another_range_replaces_the_cluster_only_with_approval(app):
    app.up(*ranged("10.160.0.0/21"))
    for result in (app.failing_preview(*ranged("10.170.0.0/21")), app.refused()):
        assert "node_ipv4_cidr_block: '10.160.0.0/21' -> '10.170.0.0/21'" in result.errors[0]
        assert "1 change would replace" in result.errors[0]
    app.refused(cluster(), pool())

    app.preview(*ranged("10.170.0.0/21", allow_replace=["node_ipv4_cidr_block"]))
    app.up()
    assert subnet(app)["ipCidrRange"] == "10.170.0.0/21"
    assert app.cloud.get(pool_id())
    app.assert_settled()
    assert app.stack.destroy().ok
    assert app.cloud.ids() == []


def test_replacing_a_users_subnetwork_never_deletes_the_cluster(app):
    def program(block):
        nodes = {"name": "nodes", "network": "default", "region": REGION, "ip_cidr_range": block}
        return (
            declare("gcp.compute.Subnetwork", "nodes", **nodes),
            cluster(subnetwork=Code("nodes.id")),
            pool(),
        )

    app.up(*program("10.1.0.0/20"))
    app.write(*program("10.2.0.0/20"))
    app.stack.up()
    assert {"prod", "work"}.isdisjoint(app.deletions())
    assert app.cloud.get(pool_id())


@pytest.mark.slow
def test_the_subnetwork_follows_a_new_network_and_a_renamed_component(app):
    network = declare("gcp.compute.Network", "vpc", auto_create_subnetworks=False)
    arguments = {"name": None, "network": Code("vpc.id"), "node_ipv4_cidr_block": "10.160.0.0/21"}
    app.preview(network, cluster(**arguments))
    app.up()
    (created,) = app.cloud.ids("*/subnetworks/*")
    assert "/networks/vpc-" in app.cloud.get(created)["network"]
    assert (
        app.up(network, cluster("next", **arguments, opts=opts("aliases=[Alias(name='prod')]"))).steps == []
    )


def test_long_names_get_a_subnetwork_each(app):
    stem = "platform-production-europe-west1-workloads-gke-"
    one = cluster(stem + "a", name="a", node_ipv4_cidr_block="10.160.0.0/21")
    other = cluster(stem + "b", name="b", node_ipv4_cidr_block="10.161.0.0/21")
    assert app.run("preview", one, other).ok
