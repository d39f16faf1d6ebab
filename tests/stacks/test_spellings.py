"""Values are read as pulumi-gcp reads them."""

import pytest

from tests.stacks.app import (
    cluster,
    pool,
    vm,
)


@pytest.mark.slow
def test_a_size_given_as_text_grows_the_disk(app):
    def sized(size):
        disk = {"initialize_params": {"image": "debian-cloud/debian-12", "size": size}}
        return vm(boot_disk=disk, allow_replace=True)

    app.up(sized("20"))
    assert app.run("up", sized("50")).ok
    assert not app.deletions()


def test_false_given_as_text_is_no_permission_to_stop(app):
    app.up(vm(allow_stopping_for_update="false"))
    spot = {"preemptible": True, "automatic_restart": False}
    app.run("up", vm(allow_stopping_for_update="false", scheduling=spot))
    assert "POST stop" not in app.writes()


def test_a_capitalised_true_is_true(app):
    def program(value, plain):
        config = {"shielded_instance_config": {"enable_secure_boot": value}}
        return cluster(plain=plain), pool(plain=plain, node_config=config)

    app.up(*program(True, plain=True))
    assert app.run("preview", *program("True", plain=False)).ok


@pytest.mark.slow
def test_an_account_without_email_or_scopes_is_no_account(app):
    app.up(vm())
    result = app.run("preview", vm(service_account={"scopes": []}))
    assert result.ok and "stop" not in result.text


@pytest.mark.slow
def test_text_that_ends_in_unspecified_is_text(app):
    app.up(vm(description="team a"))
    assert app.run("up", vm(description="owner: UNSPECIFIED")).ok
    app.up(vm(description="owner: UNSPECIFIED"), vm("job", metadata_startup_script="a; TIER=UNSPECIFIED"))
    edited = vm("job", metadata_startup_script="b; TIER=UNSPECIFIED")
    assert not app.run("preview", vm(description="owner: UNSPECIFIED"), edited).ok
