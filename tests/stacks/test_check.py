"""`pulumi-steady check` on live stacks."""

import pytest

from tests.stacks.app import (
    opts,
    vm,
)


def test_check_blocks_what_the_engine_could_not_diff(app):
    def provider(more=""):
        return f"p = gcp.Provider('p', **{app.box.provider_args()!r}{more})"

    app.up(provider(), vm(plain=True, opts=opts("provider=p")))
    edited = vm(plain=True, hostname="a.example.com", opts=opts("provider=p"))
    assert (
        app.check("net = gcp.compute.Network('net')", provider(", request_reason=net.id"), edited).returncode
        == 1
    )


@pytest.mark.engine_before((3, 165), "newer ones keep a VM whose provider changes")
def test_check_names_both_providers(app):
    app.up(vm(plain=True))
    other = f"p = gcp.Provider('p', **{app.box.provider_args() | {'project': 'other'}!r})"
    report = app.check(other, vm(plain=True, opts=opts("provider=p")))
    assert report.returncode == 1 and "None -> None" not in report.stdout
