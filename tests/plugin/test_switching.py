"""Switching the plugin on and off, and components under it."""

import json
import os
import shutil

import pytest

from tests.stacks.app import App, cluster, dataproc, disk, dns, gpu, pool, tokens, vm


@pytest.mark.parametrize(
    "plain", [True, pytest.param(False, marks=pytest.mark.slow)], ids=["plain", "components"]
)
def test_switching_writes_nothing_and_keeps_every_urn(box, plain):
    app = App(box)
    app.up(cluster(plain=plain), pool(plain=plain), vm(plain=plain), disk())
    urns = {each["urn"] for each in app.state()}
    for command in ("init", "uninstall"):
        result = app.switch(command).up()
        assert (app.writes(), result.ops("gcp:")) == ([], [])
        assert {each["urn"] for each in app.state()} == urns


@pytest.mark.slow
def test_an_edit_and_its_revert_across_each_switch(box):
    def program(on):
        return cluster(addons_config=dns(on)), pool(node_config=gpu("LATEST" if on else "DEFAULT"))

    app = App(box)
    app.up(*program(False))
    app.up(*program(True))
    for command, on in (("init", False), ("uninstall", True), ("init", False)):
        app.switch(command).up(*program(on))
        assert (app.dns_cache(), app.driver(), app.deletions()) == (on, "LATEST" if on else "DEFAULT", [])
    app.assert_settled()


@pytest.mark.slow
def test_a_component_decides_once_and_keeps_its_options(app):
    app.up(cluster(), pool(), dataproc())
    refusal = app.refused(cluster(), pool(node_config={"spot": True}), dataproc())
    assert len(tokens(refusal)) == 1
    assert sum("would replace this pool" in each for each in refusal.errors) == 1
    app.up(cluster(), pool(node_config={"spot": True}, allow_replace=["node_config.spot"]), dataproc())
    assert app.deletions() == ["work"]
    app.refused(cluster(), pool(node_config={"spot": True}))


_POLICY = """
from pulumi_policy import EnforcementLevel, PolicyPack, ResourceValidationPolicy

def small(args, report):
    if args.resource_type.endswith(":NodePool") and args.props.get("nodeCount", 0) > 10:
        report("too many nodes")

PolicyPack("sizes", [ResourceValidationPolicy("small", "small pools", small)], EnforcementLevel.MANDATORY)
"""


@pytest.mark.slow
def test_a_policy_pack_sees_a_routed_edit(app, tmp_path):
    (tmp_path / "PulumiPolicy.yaml").write_text("runtime: python\n")
    (tmp_path / "__main__.py").write_text(_POLICY)
    app.up(cluster(), pool(node_count=2), args=["--policy-pack", str(tmp_path)])
    app.write(cluster(), pool(node_count=200))
    assert "too many nodes" in app.stack.up("--policy-pack", str(tmp_path)).text
    assert app.writes() == []


_JAVASCRIPT = """
const pulumi = require("@pulumi/pulumi");
const inputs = {name: "prod", location: "us-central1-a", initialNodeCount: 1, deletionProtection: false};
Object.assign(inputs, %s);
new pulumi.CustomResource("gcp:container/cluster:Cluster", "prod", inputs);
"""


@pytest.mark.real_plugin("CI's engine has no Node.js SDK")
def test_a_javascript_program(box, tmp_path):
    modules = os.environ.get("NODE_PATH")
    if not (modules and shutil.which("pulumi-language-nodejs")):
        pytest.skip("needs pulumi-language-nodejs, and NODE_PATH with @pulumi/pulumi")
    app = App(box)
    (app.stack.dir / "Pulumi.yaml").write_text(
        "name: demo\nruntime: {name: nodejs, options: {typescript: false}}\n"
    )
    (app.stack.dir / "package.json").write_text('{"name": "demo"}')
    (app.stack.dir / "node_modules").symlink_to(modules)
    app.switch("init")

    def write(**inputs):
        (app.stack.dir / "index.js").write_text(_JAVASCRIPT % json.dumps(inputs))

    write()
    app.up()
    write(addonsConfig={"dnsCacheConfig": {"enabled": True}})
    app.up()
    assert (app.dns_cache(), app.deletions()) == (True, [])
    write(description="another")
    assert "would replace this cluster" in app.refused().text
