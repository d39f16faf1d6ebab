"""`check --strict`: a pull request cannot lift the policy, except by a token."""

import json

import pytest

from tests.faults.programs import SPOT, Code, cluster, disk, inline, pool, tokens, vm

slow = pytest.mark.slow


def strict(app, *args):
    return app.check(args=["--strict", *args])


def only_a_token_passes(app):
    assert app.check().returncode == 0
    blocked = strict(app)
    assert blocked.returncode == 1, blocked.stdout
    app.approve(blocked)
    passed = strict(app, "--format=json")
    assert passed.returncode == 0, passed.stdout
    assert {each["token"] for each in json.loads(passed.stdout)["tokens"]} == set(tokens(blocked).values())


def test_allow_replace_does_not_pass_and_the_report_lists_the_token(app):
    app.given(vm(hostname="a.example.com"))
    app.write(vm(hostname="b.example.com", allow_replace=True))
    assert strict(app, "--approve", app.urn("box")).returncode == 0
    only_a_token_passes(app)
    (token,) = app.approved.values()
    assert f'Tokens used\n  {token}: ComputeInstance "box", replacement' in strict(app).stdout
    assert f"Tokens used:\n\n- `{token}`" in strict(app, "--format=markdown").stdout


@slow
def test_approve_all_does_not_pass(app, plain):
    app.given(cluster(plain=plain), pool(plain=plain), disk("old"), disk())
    app.stack.set_config("steady:approveAll", True)
    app.write(cluster(plain=plain, description="new"), pool(plain=plain), disk(zone="us-central1-b"))
    only_a_token_passes(app)
    app.stack.set_config("steady:approveAll", None)
    assert app.run("up").ok


@slow
@pytest.mark.parametrize("gate", [[], ["!gcp:compute:Disk"]])
def test_the_gate_cannot_be_narrowed(app, gate):
    app.given(disk())
    app.stack.set_config("steady:gate", gate)
    app.write("")
    only_a_token_passes(app)


@slow
def test_the_settings_add_to_the_options(app):
    app.given(vm(allow_stopping_for_update=True))
    app.stack.set_config("steady:failOn", ["disrupts"])
    app.write(vm(allow_stopping_for_update=True, machine_type="n1-standard-4"))
    assert app.check(args=["--fail-on=drift"]).returncode == 0
    assert strict(app, "--fail-on=drift").returncode == 1


@slow
@pytest.mark.parametrize("plugin", [False, True])
def test_allow_replace_passes_neither_for_an_inline_pool_nor_for_an_unknown_value(app, plugin):
    if plugin:
        app.switch("init")
    app.given(inline("a", "b", "c"), vm(hostname="a.example.com"))
    unknown = Code("data.id.apply(lambda _: 'b.example.com')")
    app.write(
        inline({"name": "a", "node_config": SPOT}, "c", allow_replace=True),
        disk(),
        vm(hostname=unknown, allow_replace=["hostname"]),
    )
    only_a_token_passes(app)
    assert len(app.approved) == 3


@slow
def test_a_saved_preview_is_judged_as_strictly(app):
    app.given(vm(hostname="a.example.com"))
    app.write(vm(hostname="b.example.com", allow_replace=True))
    app.stack.env["PULUMI_STEADY_CHECK"] = "1"
    (saved := app.stack.dir / "preview.json").write_text(app.stack.preview("--json").stdout)
    assert app.check(args=["--preview-json", str(saved)]).returncode == 0
    assert strict(app, "--preview-json", str(saved)).returncode == 1
