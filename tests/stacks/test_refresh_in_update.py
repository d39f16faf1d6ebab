"""`up --refresh` leaves alone what the cloud owns and what is ignored."""

import pytest

from tests.stacks.app import (
    cluster,
    opts,
    pool,
    pool_id,
    vm,
    vm_id,
)


def test_up_with_refresh_does_not_downgrade_an_auto_upgraded_pool(app):
    new, managed = "1.32.1-gke.1000", {"auto_upgrade": True, "auto_repair": True}
    app.up(cluster(min_master_version=new), pool(version="1.31.9-gke.1000", management=managed))
    app.cloud.patch(pool_id(), {"version": new})
    assert app.run("up --refresh").ok
    assert app.cloud.get(pool_id())["version"] == new


@pytest.mark.slow
def test_up_with_refresh_keeps_an_ignored_key(app):
    def program(version):
        return vm(metadata={"app": version}, opts=opts("""ignore_changes=['metadata["ssh-keys"]']"""))

    app.up(program("1"))
    items = [{"key": "app", "value": "1"}, {"key": "ssh-keys", "value": "ops:ssh-rsa AAAA ops"}]
    app.cloud.patch(vm_id(), {"metadata": {"items": items}})
    app.run("up --refresh", program("2"))
    assert "ssh-keys" in {item["key"] for item in app.cloud.get(vm_id())["metadata"]["items"]}


def test_preview_with_refresh_passes_on_an_enum_that_is_not_echoed(app):
    app.up(cluster(dns_config={"cluster_dns": "PROVIDER_UNSPECIFIED"}))
    assert app.run("preview --refresh").ok
