"""Nothing turns the guard off: what it cannot decide stops the run."""

import pytest

from tests.stacks.app import (
    PRELUDE,
    cluster,
    cluster_id,
    opts,
    tokens,
    vm,
    vm_id,
)


def test_hold_refused_never_lets_a_deletion_through(app):
    under = opts("parent=Team('team', Opts(parent=unit))")
    app.up("unit = Team('unit')", cluster(plain=True, name=None, opts=under))
    app.stack.set_config("steady:holdRefused", "true")
    moved = "unit = Team('unit', Opts(parent=Team('org'), aliases=[Alias(parent=None)]))"
    app.run("up --skip-preview", moved, cluster(name=None, opts=under))
    assert not app.deletions()


def test_a_transform_that_rebuilds_inputs_and_options_does_not_unguard(app):
    app.up(cluster())
    transform = """
    def tidy(args):
        if args.type_ == "gcp:container/cluster:Cluster":
            props = {k: v for k, v in args.props.items() if k[0] != "_"}
            return pulumi.ResourceTransformResult(props, Opts())
    """
    app.run("up --skip-preview", transform, cluster(description="new", opts=opts("transforms=[tidy]")))
    assert not app.deletions()


def test_an_sdk_that_ignores_our_monitor_stops_the_run_first(app):
    app.up(cluster())
    other_sdk = """
    import types, pulumi.runtime.resource as R, pulumi.runtime.settings as S
    real = S.get_monitor()
    R.settings = types.SimpleNamespace(**{**vars(S), "get_monitor": lambda: real})
    """
    app.run("up --skip-preview", other_sdk, cluster(description="new"))
    assert not app.deletions()


def test_a_spent_token_stays_spent_without_the_ledger(app):
    def program(spot, **more):
        pools = [{"name": "a", "node_count": 1, "node_config": {"spot": spot}}]
        return cluster(initial_node_count=None, node_pools=pools, **more)

    app.up(program(False))
    app.stack.set_config("steady:approve", list(tokens(app.run("preview", program(True))).values()))
    app.up()
    app.up(program(False, allow_replace=True))
    for record in app.stack.export()["deployment"]["resources"]:
        if record["type"].endswith("Ledger"):
            app.stack.require("state", "delete", record["urn"], "--yes")
    app.run("up --skip-preview", program(True))
    assert not app.deletions()


def test_a_transformation_may_create_a_resource(app):
    transformation = """
    made = []
    def add_network(args):
        if args.type_ == "gcp:container/cluster:Cluster" and not made:
            made.append(1)
            gcp.compute.Network("net", auto_create_subnetworks=False)
    """
    assert app.run("preview", transformation, cluster(opts=opts("transformations=[add_network]"))).ok


@pytest.mark.slow
def test_a_removal_while_adopting_survives_a_missing_cli(app):
    app.up(vm(plain=True, tags=["allow-ssh"]))
    runs = [
        app.run("up --skip-preview", 'import os; os.environ["PATH"] = "/usr/bin:/bin"', vm()),
        app.run("up", vm()),
    ]
    assert not app.cloud.get(vm_id())["tags"].get("items") or any(run.warnings or not run.ok for run in runs)


@pytest.mark.engine_from((3, 207), "older ones do not have the option")
def test_a_transform_cannot_add_replace_with(app):
    transform = """
    net = gcp.compute.Network("net", auto_create_subnetworks=False)
    def tie(args):
        if args.type_ == "gcp:container/cluster:Cluster":
            args.opts.replace_with = [net]
            return pulumi.ResourceTransformationResult(args.props, args.opts)
    """
    result = app.failing_up(transform, cluster(opts=opts("transformations=[tie]")))
    assert "opts.replace_with is not supported" in result.text
    assert app.cloud.get(cluster_id()) is None


def test_an_sdk_that_lacks_what_we_use_stops_the_program_at_the_import(app):
    app.stack.write(
        "import pulumi.runtime.rpc as r; del r.translate_output_properties\n" + PRELUDE + cluster()
    )
    result = app.stack.up()
    assert (result.ok, app.writes()) == (False, [])
    assert "does not understand version" in result.text


def test_hold_refused_does_not_let_the_subnetwork_of_a_refused_cluster_go(app):
    app.up(cluster(node_ipv4_cidr_block="10.160.0.0/21"))
    app.stack.set_config("steady:holdRefused", "true")
    app.refused(cluster())
