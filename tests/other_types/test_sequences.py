"""What a careless rule would hide, and what it would leave, on the engine and the provider."""

import itertools
import json

import pytest

from sandbox.emulator import Fault
from tests.faults.programs import Code, secret
from tests.other_types.fleet import CASES, Fleet, ops, said

pytestmark = pytest.mark.slow

TOPIC = {
    "resource": "pubsub.Topic",
    "service": "pubsub",
    "wrapper": "topic",
    "before": {"name": "events", "message_retention_duration": "600s"},
}
#: The cloud has another retention, whatever it is sent.
STUBBORN = TOPIC | {"server": {"messageRetentionDuration": "601s"}}
#: Its `checker_type` is fixed at creation, and its type needs no approval.
PROBE = {
    "resource": "monitoring.UptimeCheckConfig",
    "service": "monitoring",
    "before": {
        "display_name": "home",
        "timeout": "10s",
        "checker_type": "STATIC_IP_CHECKERS",
        "tcp_check": {"port": 443},
        "monitored_resource": {"type": "uptime_url", "labels": {"host": "Shop.example.com"}},
    },
    "after": {"checker_type": "VPC_CHECKERS"},
}
#: The cloud respells its host, which forces a replacement.
RESPELT = PROBE | {"server": {"monitoredResource": {"labels": {"host": "shop.example.com"}}}}


def alone(box, case, plugin=True):
    fleet = Fleet(box, {"it": case}, plugin=plugin)
    return fleet, fleet.apis["it"], fleet.run("up")


def methods(fleet, name="it"):
    return [each.method for each in fleet.requests(name)]


def ignore_writes(box, times):
    box.cloud.inject(Fault("PATCH", "", "no_effect", times))


def test_an_edit_that_the_api_ignored_once_is_sent_again(box):
    fleet, api, _ = alone(box, TOPIC)
    assert "__steady" not in fleet.record("it")["outputs"]
    fleet.edit("it", {"message_retention_duration": "900s"})
    ignore_writes(box, 1)
    assert "message_retention_duration: [the cloud's value] -> '900s'" in said(fleet.run("up"), "it")
    fleet.run("up")
    assert api.document["messageRetentionDuration"] == "900s"
    assert "__steady" not in fleet.record("it")["outputs"]


def test_a_repair_that_the_api_ignores_is_sent_until_it_arrives(box):
    fleet, api, _ = alone(box, TOPIC)
    api.patch({"messageRetentionDuration": "700s"})
    ignore_writes(box, 3)
    for _ in range(3):
        assert "[unsettled]" in said(fleet.run("up", "--refresh"), "it")
    fleet.run("up")
    assert api.document["messageRetentionDuration"] == "600s"


def test_a_replacement_that_the_provider_intends_goes_ahead_beside_a_held_one(box):
    case = CASES["lb-psc-description-dropped"]
    fleet, api, _ = alone(box, case | {"before": case["before"] | {"recreate_closed_psc": True}})
    api.patch({"pscConnectionStatus": "CLOSED"})
    assert "replace" in ops(fleet.run("up", "--refresh"), "it")
    assert api.document["pscConnectionStatus"] == "ACCEPTED"


def test_a_value_that_never_arrives_is_reported_counted_and_listed(box):
    row = "message_retention_duration: '601s' -> '600s'"
    fleet, api, created = alone(box, STUBBORN)
    for write in (created, fleet.run("up")):
        assert "message_retention_duration: [the cloud's value] -> '600s'" in said(write, "it")
    later = fleet.run("preview")
    assert (later.steps, later.warnings, methods(fleet)) == ([], [], [])
    assert "This run holds back differences" in later.text
    assert row not in later.text
    fleet.run("refresh", "--expect-no-changes")
    for command in (["check", "--all"], ["drift", "--all"]):
        done = fleet.steady(*command)
        assert (done.returncode, row in done.stdout) == (0, True), done.stdout
    fleet.stack.set_config("steady:explain", "true")
    assert row in fleet.run("preview").text

    api.patch({"messageRetentionDuration": "700s"})
    for _ in ("before a saved refresh", "and after it"):
        done = fleet.steady("drift", "--format", "json")
        assert (done.returncode, "700s" in done.stdout, "drift-or-edit" in done.stdout) == (1, True, False)
        fleet.run("refresh")


def test_a_read_that_fails_after_the_create_loses_nothing(box):
    box.cloud.inject(Fault("GET", "uptimeCheckConfigs", "status", skip=1, status=403))
    fleet, _, created = alone(box, RESPELT)
    assert "[not-read-back]" in said(created, "it")
    assert (ops(fleet.run("up"), "it"), fleet.writes("it")) == ([], [])


def test_an_edit_under_a_key_with_dots_and_one_inside_a_noisy_set_are_sent(box):
    def envs(**values):
        return [{"name": name, "value": value} for name, value in values.items()]

    def answer(mode, tier):
        added = {"annotations": {"example.com/tier": tier, "example.com/added": "yes"}}
        return {"template": added | {"containers": [{"image": "web:1", "env": envs(ADDED="yes", MODE=mode)}]}}

    def code(mode, tier):
        containers = [{"image": "web:1", "envs": envs(MODE=mode)}]
        return {"template": {"annotations": {"example.com/tier": tier}, "containers": containers}}

    case = CASES["run-cpu-limit-added"]
    case = case | {"before": case["before"] | code("live", "gold"), "server": answer("live", "gold")}
    fleet, api, _ = alone(box, case)
    for mode, tier in (("test", "gold"), ("test", "lead")):
        fleet.run("up", "--refresh")
        assert ops(fleet.run("preview", "--refresh"), "it") == []
        fleet.edit("it", code(mode, tier))
        api.server = answer(mode, tier)
        fleet.run("up")
        sent = {"annotations": {"example.com/tier": tier}, "containers": [{"env": envs(MODE=mode)}]}
        assert fleet.sent("it", {"template": sent})


def test_an_upgrade_sends_a_held_update_once_more_and_replaces_nothing(box):
    fleet = Fleet(box, {"topic": STUBBORN, "probe": RESPELT})
    fleet.run("up")
    fleet.run("up")
    fleet.version = "9.1.0"
    box.install_plugin("9.1.0", fleet.stack.python)
    upgraded = fleet.run("up")
    assert (ops(upgraded, "topic"), ops(upgraded, "probe")) == (["update"], [])
    assert fleet.run("preview").steps == []


@pytest.mark.parametrize("refreshed", [False, True])
def test_a_resource_from_before_the_plugin_is_replaced_only_for_its_token(box, refreshed):
    fleet = Fleet(box, {"probe": RESPELT, "topic": STUBBORN}, plugin=False)
    fleet.run("up")
    if refreshed:
        fleet.run("refresh")
    fleet.switch("init")
    fleet.stack.set_config("steady:approveAll", "true")
    fleet.run("up")
    held = fleet.run("up")
    assert (fleet.writes("probe"), ops(held, "topic")) == ([], ["update"] * refreshed)
    fleet.approve(said(held, "probe"))
    assert "replace" in ops(fleet.run("up"), "probe")
    assert fleet.run("up").steps == []


def test_an_edit_in_the_first_update_under_the_plugin_is_refused_and_not_held(box):
    fleet, _, _ = alone(box, PROBE, plugin=False)
    fleet.switch("init")
    fleet.edit("it")
    refusal = fleet.attempt("up")
    assert (refusal.ok, fleet.writes("it")) == (False, [])
    fleet.approve(said(refusal, "it"))
    assert "replace" in ops(fleet.run("up"), "it")


def test_an_imported_resource_is_not_replaced(box):
    fleet, _, _ = alone(box, CASES["monitoring-uptime-label-respelled"], plugin=False)
    record = fleet.record("it")
    fleet.stack.require("state", "delete", "--yes", record["urn"])
    fleet.switch("init")
    fleet.cases = {"it": fleet.cases["it"] | {"options": f"import_={record['id']!r}"}}
    for _ in ("the import", "the next update", "one that knows the code"):
        assert "steady:approve" in said(fleet.run("up"), "it")
        assert "DELETE" not in methods(fleet)


@pytest.mark.parametrize("plugin", [True, False], ids=["learned", "older"])
def test_an_edit_inside_a_held_value_replaces_no_table_unasked(box, plugin):
    fleet, _, _ = alone(box, CASES["bigquery-hive-column-added"], plugin)
    fleet.switch("init")
    fleet.stack.set_config("steady:gate", [])
    fleet.edit("it", {"description": "beside it"})
    assert ops(fleet.run("up"), "it") == ["update"]
    fleet.edit("it")
    refusal = fleet.attempt("up")
    assert (refusal.ok, fleet.writes("it")) == (False, [])
    assert "steady:approve" in said(refusal, "it")


def test_a_value_that_holds_its_own_etag_settles_after_two_updates(box):
    fleet, api, _ = alone(box, CASES["monitoring-dashboard-zeros-dropped"])
    etags = map(str, itertools.count())
    box.cloud.inject(
        Fault("PATCH", "", "before", None, callback=lambda _: api.server.update(etag=next(etags)))
    )
    assert [ops(fleet.run("up"), "it") for _ in range(3)] == [["update"], ["update"], []]


def test_a_value_that_the_api_adds_later_is_sent_back_and_never_replaces(box):
    fleet = Fleet(box, {"topic": TOPIC, "probe": PROBE})
    fleet.run("up")
    fleet.apis["topic"].patch({"kmsKeyName": "later"})
    fleet.apis["probe"].patch({"checkerType": "VPC_CHECKERS"})
    fleet.edit("probe", {"display_name": "new"})
    for _ in ("an update comes across it", "and has not learnt it"):
        result = fleet.run("up", "--refresh")
        assert "[false-replacement]" in said(result, "probe")
        assert "DELETE" not in methods(fleet, "probe")
    assert "kmsKeyName" not in fleet.apis["topic"].document
    assert fleet.apis["probe"].document["displayName"] == "new"
    assert fleet.steady("drift").returncode == 1


def test_a_real_edit_after_a_refresh_replaces_an_ungated_type_as_without_the_plugin(box):
    fleet, api, _ = alone(box, PROBE)
    api.patch({"displayName": "by hand"})
    fleet.run("refresh")
    fleet.edit("it")
    result = fleet.run("up")
    assert ("replace" in ops(result, "it"), result.warnings) == (True, [])


def test_labels_that_force_a_replacement_are_an_edit_also_when_they_are_the_providers(box):
    disks = [{"source": "projects/demo-project/zones/us-central1-a/disks/boot"}]
    before = {"name": "web", "machine_type": "e2-small", "disks": disks, "labels": {"team": "web"}}
    case = {"resource": "compute.InstanceTemplate", "service": "compute", "operation": True}
    case |= {"before": before | {"description": "dropped"}, "server": {"description": None}, "provider": {}}
    fleet, _, _ = alone(box, case)
    fleet.edit("it", {"labels": {"team": "data"}})
    assert "[refused]" in said(fleet.attempt("preview"), "it")
    fleet.stack.set_config("steady:approveAll", True)
    assert "replace" in ops(fleet.run("preview"), "it")
    fleet.revert("it")
    assert ops(fleet.run("preview"), "it") == []
    fleet.cases = {"it": case | {"provider": {"default_labels": {"stage": "prod"}}}}
    assert set(ops(fleet.run("preview"), "it")) & {"update", "replace"}


def test_a_false_replacement_does_not_go_with_what_it_depends_on(box):
    probe = RESPELT | {"before": RESPELT["before"] | {"display_name": Code("topic.id")}}
    fleet = Fleet(box, {"topic": TOPIC, "probe": probe})
    fleet.stack.set_config("steady:gate", [])
    fleet.run("up")
    fleet.edit("topic", {"name": "renamed"})
    result = fleet.run("up")
    assert ("replace" in ops(result, "topic"), ops(result, "probe")) == (True, ["update"])


def test_no_secret_shows_in_a_message_or_in_state(box):
    case = CASES["cloudbuild-file-source"]
    source = {"git_file_source": case["before"]["git_file_source"] | {"path": secret("hunter2.yaml")}}
    trigger = case | {
        "before": case["before"] | source,
        "server": case["server"] | {"filename": "hunter2.yaml"},
    }
    target = {"type": "uptime_url", "labels": {"host": secret("86412345.example.com")}}
    probe = RESPELT | {"before": RESPELT["before"] | {"monitored_resource": target}}
    fleet = Fleet(box, {"trigger": trigger, "probe": probe})
    fleet.stack.set_config("steady:explain", "true")
    results = [fleet.run(command) for command in ("up", "up", "refresh", "preview")]
    messages = "".join(result.text for result in results)
    assert "[secret]" in messages
    assert results[-1].steps == []
    fleet.run("refresh")
    records = [fleet.record(name) for name in fleet.cases]
    ours = [(each["inputs"]["__steadyCode"], each["outputs"]["__steady"]) for each in records]
    assert not any(text in messages + json.dumps(ours) for text in ("hunter2", "86412345"))


def test_a_type_that_is_passed_through_is_left_to_pulumi_gcp(box):
    fleet = Fleet(box, {"probe": RESPELT, "topic": STUBBORN})
    fleet.run("up")
    fleet.run("up")
    fleet.stack.set_config("steady:passThrough", ["gcp:monitoring*"])
    result = fleet.run("up")
    assert ("replace" in ops(result, "probe"), ops(result, "topic")) == (True, [])
    assert "__steady" not in fleet.record("probe")["outputs"]


def test_switching_the_plugin_off_writes_nothing(box):
    fleet, _, _ = alone(box, TOPIC)
    fleet.run("refresh")
    fleet.switch("uninstall")
    assert (fleet.run("up").steps, methods(fleet)) == ([], [])


def test_a_resource_of_terraforms_newer_sdk(box):
    hook = {"bucket": "logs", "topic": "projects/demo-project/topics/hook", "payload_format": "NONE"}
    case = {
        "resource": "storage.Notification",
        "service": "storage",
        "before": hook | {"object_name_prefix": "in/", "custom_attributes": {"example.com/team": "data"}},
        "server": {"id": "1", "object_name_prefix": "in"},
    }
    fleet, api, created = alone(box, case)
    assert "object_name_prefix: [the cloud's value] -> 'in/'" in said(created, "it")
    assert ops(fleet.run("up", "--refresh"), "it") == []
    api.patch({"payload_format": "JSON_API_V1"})
    assert "[false-replacement]" in said(fleet.run("up", "--refresh"), "it")
    assert fleet.writes("it") == []
    fleet.edit("it", {"custom_attributes": {"example.com/team": "web"}})
    assert "replace" in ops(fleet.run("up"), "it")


@pytest.mark.real_plugin("the stand-in takes no assets")
@pytest.mark.parametrize(
    "source", ["pulumi.FileAsset('page.txt')", "__file__.replace('__main__.py', 'page.txt')"]
)
def test_new_contents_of_a_file_are_uploaded_beside_a_held_difference(box, source):
    case = {
        "resource": "storage.BucketObject",
        "service": "storage",
        "root": "/storage/",
        "before": {"name": "page", "bucket": "site", "source": Code(source), "content_language": "EN"},
        "server": {"bucket": "site", "contentLanguage": "en"},
    }
    fleet = Fleet(box, {"it": case})
    fleet.stack.set_config("steady:gate", [])
    (fleet.stack.dir / "page.txt").write_text("first words")
    fleet.run("up")
    fleet.run("up")
    assert ops(fleet.run("preview", "--refresh"), "it") == []
    (fleet.stack.dir / "page.txt").write_text("second words")
    fleet.run("up")
    assert any("second words" in str(each.body) for each in fleet.writes("it"))
