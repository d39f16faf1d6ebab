"""Resource options are forwarded or rejected, never ignored."""

import pytest

from tests.stacks.app import Code, cluster, cluster_id, dataproc, dataproc_id, dns, gpu, opts, pool, pool_id

ADD_DESCRIPTION = """
def describe(args):
    if args.type_ == "gcp:container/cluster:Cluster":
        return pulumi.ResourceTransformResult({**args.props, "description": "new"}, args.opts)

def describe_legacy(args):
    if args.type_ == "gcp:container/cluster:Cluster":
        args.props["description"] = "new"
        return pulumi.ResourceTransformationResult(args.props, args.opts)
"""


def test_options_reach_the_wrapped_resource(app):
    provider = f"other = gcp.Provider('other', **{app.box.provider_args()!r})"
    everything = (
        "provider=other, protect=True, depends_on=[first], retain_on_delete=True, deleted_with=first, "
        "custom_timeouts=pulumi.CustomTimeouts(update='7m'), additional_secret_outputs=['self_link']"
    )
    app.up(
        provider,
        dataproc("first"),
        cluster(opts=opts(everything)),
        "team = Team('team', Opts(providers=[other], protect=True))",
        dataproc("inherits", opts=opts("parent=team")),
        dataproc("listed", opts=opts("providers=[other]")),
        dataproc("after", opts=opts("depends_on=[prod]")),
    )
    records = {
        each["urn"].rpartition("::")[2]: each for each in app.state() if each["type"].startswith("gcp:")
    }
    prod, first = records["prod"], records["first"]["urn"]
    assert (prod["protect"], prod["retainOnDelete"], prod["deletedWith"]) == (True, True, first)
    assert first in prod["dependencies"]
    assert prod["customTimeouts"] == {"update": 420}
    assert "ciphertext" in prod["outputs"]["selfLink"]
    assert ["::other::" in records[name]["provider"] for name in ("prod", "inherits", "listed")] == [True] * 3
    assert records["inherits"]["protect"]
    assert prod["urn"] in records["after"]["dependencies"]
    app.assert_settled()
    assert not app.stack.destroy().ok
    assert app.cloud.get(cluster_id())


@pytest.mark.slow
def test_delete_before_replace_sets_the_order(app):
    def program(**edit):
        return dataproc(name=None, opts=opts("delete_before_replace=True"), allow_replace=True, **edit)

    app.up(program())
    app.up(program(cluster_config={"master_config": {"num_instances": 3}}))
    assert [write.split()[0] for write in app.writes()] == ["DELETE", "POST"]


def test_ignore_changes_takes_either_spelling_and_applies_to_routes(app):
    def program(edited, ignoring=True):
        paths = "['addonsConfig.dnsCacheConfig', 'description']", "['node_config.guest_accelerators']"
        of_cluster, of_pool = (opts(f"ignore_changes={each}") if ignoring else None for each in paths)
        return (
            cluster(addons_config=dns(edited), description=str(edited and ignoring), opts=of_cluster),
            pool(node_config=gpu("LATEST" if edited else "DEFAULT", labels={"v": str(edited)}), opts=of_pool),
        )

    app.up(*program(False))
    app.up(*program(True))
    assert app.writes() == ["PUT work"]
    assert app.cloud.get(pool_id())["config"]["labels"] == {"v": "True"}
    assert (app.dns_cache(), app.driver()) == (False, "DEFAULT")
    app.up(*program(True, ignoring=False))
    assert (app.dns_cache(), app.driver()) == (True, "LATEST")


@pytest.mark.slow
def test_an_edit_by_any_kind_of_transform_is_seen(app):
    app.up(
        "team = Team('team')", cluster("own"), cluster("legacy"), cluster("child", opts=opts("parent=team"))
    )
    result = app.failing_preview(
        ADD_DESCRIPTION,
        "team = Team('team', Opts(transforms=[describe]))",
        cluster("own", opts=opts("transforms=[describe]")),
        cluster("legacy", opts=opts("transformations=[describe_legacy]")),
        cluster("child", opts=opts("parent=team")),
    )
    assert sum("description: '' -> 'new'" in error for error in result.errors) == 3

    registration = "pulumi.runtime.register_resource_transform(describe)"
    others = cluster("legacy"), cluster("child", opts=opts("parent=Team('team')"))
    result = app.failing_preview(ADD_DESCRIPTION, cluster("own"), registration, *others)
    assert sum("description: '' -> 'new'" in error for error in result.errors) >= 2
    app.refused(ADD_DESCRIPTION, registration, cluster("own"), *others)


@pytest.mark.slow
def test_an_ignore_changes_from_a_transform_holds_and_its_dependencies_survive(app):
    transform = """
        def ignore(args):
            ignoring = Opts.merge(args.opts, Opts(ignore_changes=["labels"]))
            return pulumi.ResourceTransformResult(args.props, ignoring)
        pulumi.runtime.register_resource_transform(ignore)
    """
    app.up(transform, dataproc(labels={"v": "1"}), cluster(), pool())
    app.up(transform, dataproc(labels={"v": "2"}), cluster(description="new", allow_replace=True), pool())
    assert app.cloud.get(dataproc_id())["labels"]["v"] == "1"
    assert app.cloud.get(pool_id())


def test_mistakes_stop_the_run_before_any_call(app):
    result = app.refused(
        cluster(
            locaton="x",
            addons_config={"dns_cache_confg": {"enabled": True}},
            node_ipv4_cidr_block="10.160.0.0/33",
            subnetwork="default",
            allow_replace=["descripton"],
            opts=opts("ignore_changes=['nodeConfig.spott'], id='x'"),
        )
    )
    assert app.cloud.requests == []
    for expected in (
        "Did you mean 'location'?",
        "Did you mean 'dns_cache_config'?",
        "node_ipv4_cidr_block: '10.160.0.0/33'",
        "cannot be combined with subnetwork",
        "Did you mean 'description'?",
        "Did you mean 'spot'?",
        "opts.id is not supported",
    ):
        assert expected in result.text

    late = app.refused(cluster(cluster_ipv4_cidr=Code("Output.from_input('10.0.0.300/14')")))
    assert "cluster_ipv4_cidr: '10.0.0.300/14'" in late.text


def test_a_teams_subclass_works_like_the_component(app):
    subclass = """
        class Standard(GkeCluster):
            def __init__(self, name, **arguments):
                super().__init__(name, location="us-central1-a", initial_node_count=1, **arguments)
                self.register_outputs({"endpoint": self.endpoint})
    """
    app.up(subclass, "Standard('prod')")
    app.refused(subclass, "Standard('prod', description='new')")


INVOKE_TRANSFORM = "pulumi.runtime.register_invoke_transform(lambda args: None)"


@pytest.mark.engine_from((3, 131), "invoke transforms")
@pytest.mark.parametrize("plugin", [False, True], ids=["components", "plugin"])
def test_a_transform_of_invokes_is_answered_while_we_ask_the_engine(app, plugin):
    """The engine has the program transform our invokes too, so waiting for one on its loop never ends."""
    if plugin:
        app.switch("init")
    own = f"own = gcp.Provider('own', **{app.box.provider_args()!r})"
    program = (INVOKE_TRANSFORM, own, cluster(plain=True), pool(opts=opts("provider=own")))
    assert app.run("up", *program).ok
    app.assert_settled()
    app.refused(*program[:-1], pool(node_config={"spot": True}, opts=opts("provider=own")))


@pytest.mark.engine_from((3, 131), "invoke transforms")
def test_a_transform_that_spoils_our_invokes_stops_the_run(app):
    spoil = """
        def spoil(call):
            return pulumi.InvokeTransformResult({**call.args, "urn": "other"}, call.opts)

        pulumi.runtime.register_invoke_transform(spoil)
    """
    own = f"own = gcp.Provider('own', **{app.box.provider_args()!r})"
    assert "invoke transform" in app.refused(spoil, own, cluster(opts=opts("provider=own"))).text


@pytest.mark.parametrize("token", ["gcp:", pytest.param("gcp-steady:", marks=pytest.mark.slow)])
def test_a_target_with_its_dependents_makes_passed_and_routed_edits(app, token):
    app.up(cluster(), dataproc())
    edited = cluster(addons_config=dns(True), resource_labels={"a": "b"}), dataproc(labels={"a": "b"})
    app.up(*edited, args=["--target", app.record("prod", token)["urn"], "--target-dependents"])
    assert app.dns_cache() and app.cloud.get(cluster_id())["resourceLabels"]["a"] == "b"
    assert "a" not in app.cloud.get(dataproc_id())["labels"]
