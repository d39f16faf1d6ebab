"""Our calls are made as the resource's provider, and no secret is stored or shown in the clear."""

import json

import pytest

from sandbox.emulator import Fault
from tests.stacks.app import Code, cluster, dataproc, dataproc_id, dns, opts, vm

USERS = {"a@example.com": "a@demo-project.iam.gserviceaccount.com"}


def program(app, token, cache, users=USERS):
    settings = app.box.provider_args() | {"user_project_override": True, "billing_project": "pays"}
    settings["access_token"] = token
    tenants = {"security_config": {"identity_config": {"user_service_account_mapping": users}}}
    return (
        f"other = gcp.Provider('default', **{settings!r})",
        cluster("default", addons_config=dns(cache)),
        cluster("explicit", addons_config=dns(cache), opts=opts("provider=other")),
        dataproc("watched", cluster_config=tenants),
        dataproc("watched-too", cluster_config=tenants, opts=opts("provider=other")),
    )


@pytest.mark.slow
def test_routes_use_the_resources_provider_and_a_rotated_token_changes_nothing(app):
    app.stack.set_config("gcp:accessToken", "first-default", secret=True)
    app.up(*program(app, "first-explicit", False))
    app.up(*program(app, "first-explicit", True))
    calls = {call.path.rpartition("/")[2]: call for call in app.cloud.writes()}
    assert (calls["default"].token, calls["explicit"].token) == ("first-default", "first-explicit")
    assert [calls[name].headers.get("X-Goog-User-Project") for name in calls if name == "explicit"] == [
        "pays"
    ]
    assert "first-" not in json.dumps(app.stack.export())

    app.cloud.tokens = {"second-default", "second-explicit"}
    app.stack.set_config("gcp:accessToken", "second-default", secret=True)
    assert app.up(*program(app, "second-explicit", True)).steps == []
    assert "second-" not in app.refresh().text
    app.assert_settled()
    app.up(*program(app, "second-explicit", False))
    assert [app.dns_cache(name) for name in ("default", "explicit")] == [False, False]
    assert app.stack.destroy().ok


def test_a_secret_input_stays_out_of_state_and_messages(app):
    def secret(text):
        return Code(f"Output.secret({text!r})")

    def secrets(version, description):
        users = {"a@example.com": secret(f"hunter{version}@demo-project.iam.gserviceaccount.com")}
        tenants = {"security_config": {"identity_config": {"user_service_account_mapping": users}}}
        return (
            cluster(description=secret(description), node_config={"metadata": {"key": secret("hunter1")}}),
            dataproc(cluster_config=tenants),
            vm(metadata={"password": secret(f"hunter{version}"), "plain": "text"}),
            "pulumi.export('config', etl.cluster_config)",
        )

    results = [app.up(*secrets(1, "hunter1")), app.preview(*secrets(2, "hunter1"), args=["--diff"])]
    rejection = "invalid account hunter2@demo-project.iam.gserviceaccount.com"
    app.cloud.inject(Fault("PATCH", "/clusters/etl", "status", status=400, message=rejection))
    results += [app.failing_up(), app.up()]
    assert "hunter" not in json.dumps(app.stack.export())
    results += [app.refresh(), app.refused(*secrets(2, "hunter2"))]
    assert "description: [secret] -> [secret]" in results[-1].text
    for result in results:
        assert "hunter" not in result.text + json.dumps(result.events), result
    assert "hunter" not in json.dumps(app.stack.export())


@pytest.mark.slow
def test_a_refresh_reads_routed_fields_as_the_resources_provider(app):
    app.stack.set_config("gcp:accessToken", "of-default", secret=True)
    app.up(*program(app, "of-explicit", False))
    for name in ("watched", "watched-too"):
        mapping = {"identityConfig": {"userServiceAccountMapping": {"b@example.com": USERS["a@example.com"]}}}
        app.cloud.patch(dataproc_id(name), {"config": {"securityConfig": mapping}})
    assert "was not checked" not in app.refresh().text
    app.up()
    calls = {call.path.rpartition("/")[2]: call.token for call in app.cloud.writes()}
    assert calls == {"watched": "of-default", "watched-too": "of-explicit"}
