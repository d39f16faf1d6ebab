"""No secret reaches a message, a report or plain state."""

import pytest

from tests.stacks.app import (
    Code,
    cluster,
    pool,
    vm,
)

SECRET = "correct-horse-battery"


@pytest.mark.slow
def test_an_update_plan_applies_and_prints_no_secret(app):
    def program(label):
        return vm(labels={"v": label}, metadata={"pw": Code(f"Output.secret({SECRET!r})")})

    app.stack.env["PULUMI_EXPERIMENTAL"] = "true"
    app.up(program("1"))
    app.run("preview --save-plan p.json", program("2"))
    result = app.run("up --plan p.json")
    assert SECRET not in result.text and result.ok


def test_check_does_not_print_a_pools_secret_through_its_cluster(app):
    app.up(
        cluster(
            remove_default_node_pool=True, node_config={"metadata": {"disable-legacy-endpoints": "true"}}
        ),
        pool(node_config={"metadata": {"token": Code(f"Output.secret({SECRET!r})")}}),
    )
    app.run("refresh")
    report = app.check(args=("--format", "markdown"))
    assert report.returncode == 0 and SECRET not in report.stdout
