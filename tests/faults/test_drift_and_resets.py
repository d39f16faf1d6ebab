"""Drift is repaired as plain pulumi-gcp repairs it, and a removal sends no guess."""

import pytest

from tests.faults.programs import cluster, cluster_id, pool, pool_id, vm, vm_id

SEATS = pytest.mark.parametrize("plain", [False, True], ids=["components", "plugin"])
REFRESHES = pytest.mark.parametrize(
    "commands",
    [
        pytest.param(("refresh", "up"), marks=pytest.mark.slow, id="refresh"),
        pytest.param(("up --refresh",), id="up"),
    ],
)


@SEATS
@REFRESHES
def test_access_added_in_the_console_is_taken_back(app, plain, commands):
    if plain:
        app.switch("init")
    app.given(vm(plain=plain, allow_stopping_for_update=True))
    interfaces = app.cloud.get(vm_id())["networkInterfaces"]
    interfaces[0]["accessConfigs"] = [{"name": "nat", "natIP": "203.0.113.9", "type": "ONE_TO_ONE_NAT"}]
    by_hand = {
        "networkInterfaces": interfaces,
        "tags": {"items": ["open-ssh"]},
        "metadata": {"items": [{"key": "ssh-keys", "value": "guest:ssh-rsa AAAA guest"}]},
        "serviceAccounts": [{"email": "owner@demo-project.iam.gserviceaccount.com", "scopes": []}],
    }
    app.cloud.patch(vm_id(), by_hand)
    for command in commands:
        assert (result := app.run(command)).ok, result.text
    live = str(app.cloud.get(vm_id()))
    assert [each for each in ("203.0.113.9", "open-ssh", "ssh-rsa", "owner@") if each in live] == []


@pytest.mark.slow
@SEATS
@REFRESHES
def test_an_autoscaler_turned_on_by_hand_is_not_left_to_fight_the_count(app, plain, commands):
    if plain:
        app.switch("init")
    app.given(cluster(plain=plain), pool(plain=plain, node_count=2))
    scaling = {"enabled": True, "minNodeCount": 1, "maxNodeCount": 30}
    app.cloud.patch(pool_id(), {"autoscaling": scaling, "_targetSize": 12})
    for command in commands:
        assert (result := app.run(command)).ok, result.text
    assert not app.cloud.get(pool_id()).get("autoscaling", {}).get("enabled")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("argument", "declared", "field", "live"),
    [
        ("anonymous_authentication_config", {"mode": "LIMITED"}, "anonymousAuthenticationConfig", "LIMITED"),
        ("pod_autoscaling", {"hpa_profile": "PERFORMANCE"}, "podAutoscaling", "PERFORMANCE"),
        ("monitoring_config", {"enable_components": ["SYSTEM_COMPONENTS", "POD"]}, "monitoringConfig", "POD"),
    ],
)
def test_a_removal_takes_nothing_that_a_new_cluster_has(app, argument, declared, field, live):
    app.given(cluster(**{argument: declared}))
    assert app.run("up", cluster()).ok
    assert repr(live) in str(app.cloud.get(cluster_id()).get(field))


@pytest.mark.slow
@SEATS
@pytest.mark.parametrize("older", [False, True], ids=["later drift", "older drift"])
def test_an_adoption_writes_nothing_and_hides_no_drift(app, plain, older):
    def meddle():
        app.cloud.patch(pool_id(), {"autoscaling": {"enabled": True, "maxNodeCount": 30}})
        app.refresh()

    app.given(cluster(plain=True), pool(plain=True))
    if older:
        meddle()
    if plain:
        app.switch("init")
    app.given(cluster(plain=plain), pool(plain=plain))
    assert app.writes() == []
    if not older:
        meddle()
    app.given()
    assert not app.cloud.get(pool_id()).get("autoscaling", {}).get("enabled")


@pytest.mark.slow
@SEATS
def test_a_vlan_interface_comes_and_goes_while_the_vm_runs(app, plain):
    def program(*vlans, **arguments):
        dynamic = [{"subnetwork": f"net-{vlan}", "vlan": vlan} for vlan in vlans]
        return vm(plain=plain, network_interfaces=[{"network": "default"}, *dynamic], **arguments)

    def names():
        return [each["name"] for each in app.cloud.get(vm_id())["networkInterfaces"]]

    if plain:
        app.switch("init")
    app.given(program())
    app.given(program(12, 13))
    assert (names(), app.writes()) == (["nic0", "nic0.12", "nic0.13"], ["POST addNetworkInterface"] * 2)
    app.given(program(13, 14))
    assert app.writes() == ["POST deleteNetworkInterface", "POST addNetworkInterface"]
    assert app.run("preview --expect-no-changes").ok

    # Only the plugin can bring pulumi-gcp's own outputs up to date.
    edit = app.run("up", program(13, 14, tags=["web"]))
    assert edit.ok if plain else "pulumi refresh" in edit.text
    app.refresh()
    app.given(program(tags=["web"]))
    assert (names(), app.cloud.get(vm_id())["tags"]["items"]) == (["nic0"], ["web"])
