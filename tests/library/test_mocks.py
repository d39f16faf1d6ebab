"""A team's own unit tests: the components build under Pulumi's mocks, with no engine and no network."""

import asyncio
import contextvars
import json
import socket

import pulumi
import pytest

from pulumi_gcp_steady.components import (
    ArgumentError,
    ComputeInstance,
    DataprocCluster,
    GkeCluster,
    GkeNodePool,
)


class Mocks(pulumi.runtime.Mocks):
    def __init__(self):
        self.created = {}

    def new_resource(self, args):
        self.created[args.typ] = args.inputs
        return f"{args.name}-id", {"name": args.name, "endpoint": "192.0.2.1", **args.inputs}

    def call(self, args):
        return {}


@pytest.fixture
def run(monkeypatch):
    """Runs a test function under fresh mocks, and returns the inputs that they saw by resource type."""

    def forbidden(*args):
        raise AssertionError("a connection was opened")

    monkeypatch.setattr(socket.socket, "connect", forbidden)

    def mocked(function, preview=False):
        def inside():
            pulumi.runtime.set_mocks(mocks, preview=preview)
            pulumi.runtime.test(function)()

        mocks, loop = Mocks(), asyncio.new_event_loop()
        asyncio.set_event_loop(loop)
        try:
            contextvars.Context().run(inside)
        finally:
            loop.close()
            asyncio.set_event_loop(None)
        return mocks.created

    return mocked


@pytest.mark.parametrize("preview", [False, True])
def test_all_four_build_and_offer_their_outputs(run, preview):
    seen = []

    def program():
        cluster = GkeCluster("prod", location="us-central1", node_ipv4_cidr_block="10.160.0.0/21")
        pool = GkeNodePool("work", cluster=cluster.name, node_config={"spot": True})
        etl = DataprocCluster("etl", region="us-central1")
        box = ComputeInstance("box", machine_type="e2-small", boot_disk={}, network_interfaces=[{}])
        outputs = pool.cluster, pool.node_config.spot, etl.region, box.id, cluster.kubeconfig
        return pulumi.Output.all(*outputs).apply(seen.extend)

    created = run(program, preview)
    assert seen[:4] == ["prod", True, "us-central1", "box-id"]
    assert json.loads(seen[4])["clusters"][0]["cluster"]["server"] == "https://192.0.2.1"
    assert created["gcp:compute/subnetwork:Subnetwork"]["ipCidrRange"] == "10.160.0.0/21"
    assert created["gcp:container/cluster:Cluster"] == {
        "location": "us-central1",
        "subnetwork": "prod-nodes-id",
    }


def test_a_mistake_is_an_argument_error(run):
    def program():
        with pytest.raises(ArgumentError, match="Did you mean 'node_count'"):
            GkeNodePool("work", cluster="prod", node_cont=1)

    assert run(program) == {}
