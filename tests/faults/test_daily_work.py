"""What got in a platform team's way: --target, protect, the launcher, and noise."""

import re
import shlex
import sys
from importlib import metadata
from pathlib import Path

import pytest

from tests.faults.programs import (
    SPOT,
    Code,
    beside_plain,
    cluster,
    disk,
    opts,
    pool,
    serve,
    topic,
    vm,
)

slow = pytest.mark.slow


@beside_plain("components")
def test_a_refusal_elsewhere_does_not_stop_a_targeted_scale_up(app, plain):
    app.given(cluster(plain=plain), pool(plain=plain), pool("batch", plain=plain))
    edited = (
        cluster(plain=plain),
        pool(plain=plain, node_count=6),
        pool("batch", plain=plain, node_config=SPOT),
    )
    assert app.run(f"up --target {app.urn('work')} --target-dependents", *edited).ok
    assert app.nodes() == 8
    assert app.deletions() == []


@slow
def test_a_replacement_that_the_target_leaves_out_stops_neither_check_nor_up_approved_or_not(app):
    app.given(disk(), vm(hostname="a.example.com"))
    targeted = ["--target", app.urn("data"), "--target-dependents"]
    app.write(disk(size=20), vm(hostname="b.example.com"))
    assert app.check(args=["--", *targeted]).returncode == 0
    app.approve(app.check())
    assert "[left-over]" in app.up(args=targeted).text
    assert app.writes() == ["POST resize"]


@slow
def test_the_preview_shows_an_approved_replacement_that_a_new_dependency_brings_into_the_run(app):
    after_data = opts("depends_on=data")
    app.given(disk("first"), disk(), vm(hostname="a.example.com", opts=after_data))
    edited = disk("first"), disk(opts=opts("depends_on=first")), vm(hostname="b.example.com", opts=after_data)
    app.approve(app.check(*edited))
    targeted = ["--target", app.urn("first"), "--target-dependents"]
    assert "replace" in app.preview(args=targeted).ops("gcp:")
    app.up(args=targeted)
    assert app.deletions() == ["box"]


@slow
def test_a_refusal_in_a_dependent_of_the_target_stands(app):
    app.given(cluster(), pool())
    result = app.run(f"up --target {app.urn('prod')} --target-dependents", cluster(), pool(node_config=SPOT))
    assert not result.ok and "[refused]" in result.text
    assert app.writes() == []


@slow
def test_a_refusal_that_state_wrongly_shows_as_left_out_is_held_and_reported(app):
    """The disk's dependency on the target is new, so only the engine knows that the VM is a dependent."""
    after_data = opts("depends_on=data")
    app.given(disk("first"), disk(), vm(hostname="a.example.com", opts=after_data))
    edited = disk("first"), disk(opts=opts("depends_on=first")), vm(hostname="b.example.com", opts=after_data)
    targeted = ["--target", app.urn("first"), "--target-dependents"]
    preview = app.preview(*edited, args=targeted)
    assert preview.steps == [] and "[left-over]" in preview.text
    # The update may have stored the new dependency by then.
    assert re.search(r"\[(left-over|refused)\]", app.stack.up(*targeted).text)
    assert app.writes() == []
    assert "[refused]" in app.refused().text


@slow
@pytest.mark.engine_from((3, 158), "--exclude")
def test_a_refusal_in_a_dependent_of_what_is_excluded_does_not_stop_the_run(app):
    app.given(cluster(), pool(), disk())
    edited = cluster(), pool(node_config=SPOT), disk(size=20)
    assert app.run(f"up --exclude {app.urn('prod')} --exclude-dependents", *edited).ok
    assert app.writes() == ["POST resize"]


@slow
@pytest.mark.parametrize("seat", ["components", "plugin", "both", "check"])
def test_one_update_can_lift_protect_and_make_an_approved_replacement(app, seat):
    plain = seat in ("plugin", "check")
    if seat in ("plugin", "both"):
        app.switch("init")
    app.given(cluster(plain=plain), pool(plain=plain, opts=opts("protect=True")))
    app.approve(
        app.check(cluster(plain=plain), pool(plain=plain, node_config=SPOT, opts=opts("protect=False")))
    )
    assert app.check().returncode == 0
    assert app.run("up").ok
    assert app.pools()["work"]["config"]["spot"]


@slow
@pytest.mark.parametrize("rollover", [False, True])
def test_an_approved_replacement_is_refused_while_the_code_has_protect(app, plain, rollover):
    protected = opts("protect=True")
    app.given(cluster(plain=plain), pool(plain=plain, opts=protected))
    app.stack.set_config("steady:approveAll", True)
    app.stack.set_config("steady:rollover", rollover)
    edited = cluster(plain=plain), pool(plain=plain, node_config=SPOT, opts=protected)
    result = app.run("up --skip-preview", *edited)
    assert not result.ok and "protect" in result.text
    assert app.writes() == []


@slow
@pytest.mark.parametrize("seat", ["check", "components", "plugin"])
def test_the_printed_approval_goes_to_the_stack_and_the_file_that_were_checked(app, seat):
    if seat == "plugin":
        app.switch("init")
    prod = app.box.stack_in(app.stack.dir, "prod")
    prod.config_file.rename(app.stack.dir / "my prod.yaml")
    where, plain = ["--stack", "prod", "--config-file", "my prod.yaml"], seat != "components"
    app.write(vm(plain=plain, hostname="a.example.com"))
    assert app.stack.up(*where).ok
    app.stack.require("stack", "select", "dev")
    before = app.stack.config_file.read_text()
    app.write(vm(plain=plain, hostname="b.example.com"))
    printed = app.check(args=["--", *where]) if seat == "check" else app.stack.preview(*where)
    app.stack.require(*shlex.split(re.search(r"pulumi (config set .*)", printed.stdout)[1]))
    assert app.check(args=["--", *where]).returncode == 0
    assert app.stack.config_file.read_text() == before and not prod.config_file.exists()


@slow
def test_the_launcher_finds_the_package_in_a_virtualenv_that_is_named_by_an_absolute_path(app):
    project = f"name: demo\nruntime:\n  name: python\n  options:\n    virtualenv: {sys.prefix}\n"
    (app.stack.dir / "Pulumi.yaml").write_text(project)
    app.switch("init")
    folders = [each for each in app.box.env["PATH"].split(":") if not Path(each, "pulumi-steady").exists()]
    app.stack.env["PATH"] = ":".join(folders)
    app.given(disk())
    assert "__steadyCode" in app.record("data")["inputs"]


@slow
def test_what_is_held_and_unchanged_takes_one_line_for_the_whole_run(guarded):
    serve(guarded, "pubsub", server={"messageRetentionDuration": "601s"})
    guarded.given(*(topic(name, message_retention_duration="600s") for name in ("task", "other")))
    guarded.given()
    (line,) = (each for each in guarded.preview().infos if "[" in each)
    assert line.startswith("This run holds back differences") and line.endswith("[known]")
    short, long = (guarded.check(args=args).stdout for args in ([], ["--all"]))
    assert "Differences in 2 resources are held" in short and '"other"' not in short
    assert '"other"' in long and '"task"' in long


def test_a_routed_edit_shows_the_users_field_and_none_of_the_ledgers_properties(app):
    app.given(cluster(), pool())
    for count, labels in ((3, None), (3, {"team": Code("Output.secret('hunter2')")})):
        app.write(cluster(), pool(node_count=count, node_config=labels and {"resource_labels": labels}))
        shown = [app.stack.preview().text, app.stack.preview("--diff").text, app.stack.up("--diff").text]
        for text in shown:
            assert labels or "node_count" in text
            assert not re.search(r"\b(revision|memory|readings|watch|format|hunter2)\b|[-+~] ?work\b", text)
            assert not re.search(r"- ?node_count", text)
    assert app.readable("hunter2") == []


def test_the_version(app):
    done = app.stack.steady("--version")
    assert (done.returncode, done.stdout) == (0, f"pulumi-steady {metadata.version('pulumi-gcp-steady')}\n")


@slow
def test_a_refused_update_is_not_reported_as_a_crash_of_the_plugin(guarded):
    guarded.given(disk(), disk("old"))
    result = guarded.run("up", disk(size=20))
    assert not result.ok and "[deletion]" in result.text and "prematurely" not in result.text
    assert guarded.writes() == []
