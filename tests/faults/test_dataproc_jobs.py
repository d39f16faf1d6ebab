"""Dataproc's jobs, its timers and its import."""

import json

import pytest

from sandbox.emulator import Fault
from tests.faults.programs import ETL, PROJECT, REGION, dataproc, declare, disk, opts, tokens

slow = pytest.mark.slow
IDLE = {"lifecycle_config": {"idle_delete_ttl": "1800s"}}
BRIEF = "custom_timeouts=pulumi.CustomTimeouts(delete='3s')"


def etl(image="2.2", **arguments):
    return dataproc(cluster_config={"software_config": {"image_version": image}}, **arguments)


def state_of(app, job):
    return app.cloud.get(job)["status"]["state"]


def test_a_refusal_names_the_active_jobs_of_that_cluster_from_every_page(app, plain):
    app.given(etl(plain=plain), dataproc("other", plain=plain))
    names = [f"load-{number}" for number in range(7)]
    for name in names:
        app.cloud.start_job(ETL, name)
    app.cloud.start_job(ETL, "finished", listings=0)
    app.cloud.start_job(ETL.replace("etl", "other"), "elsewhere")
    text = app.refused(etl("2.3", plain=plain), dataproc("other", plain=plain)).text
    assert f"Its active jobs: {', '.join(names)}." in text
    assert "To have the update wait for its jobs" in text


@slow
def test_a_refusal_goes_on_if_the_jobs_cannot_be_listed(app, plain):
    app.given(etl(plain=plain))
    app.cloud.inject(Fault("GET", "/jobs$", "status", None, status=403, message="no dataproc.jobs.list"))
    refusal = app.refused(etl("2.3", plain=plain))
    assert "could not be listed" in refusal.text and "no dataproc.jobs.list" in refusal.text
    app.approve(refusal)
    app.given()
    assert app.deletions() == ["etl"]


@slow
@pytest.mark.parametrize("explicit", [False, True])
def test_the_refusal_of_a_deletion_names_the_jobs(guarded, explicit):
    provider = declare("gcp.Provider", "mine", **guarded.box.provider_args())
    guarded.given(provider, disk(), etl(plain=True, opts=opts("provider=mine") if explicit else None))
    guarded.cloud.start_job(ETL, "nightly")
    guarded.write(provider, disk())
    for refusal in (
        guarded.run("up"),
        guarded.run("up --skip-preview"),
        guarded.run("destroy"),
        guarded.check(),
    ):
        assert "Its active jobs: nightly." in refusal.stdout + refusal.stderr and tokens(refusal)
    assert guarded.cloud.get(ETL)


def test_an_approved_replacement_waits_for_the_jobs(app, plain):
    app.stack.set_config("steady:rollover", plain or None)
    arguments = {"plain": plain, "rollover": None if plain else True}
    app.given(etl(**arguments))
    job = app.cloud.start_job(ETL, "nightly", listings=8)
    app.approve(refusal := app.refused(etl("2.3", **arguments)))
    assert "waits for active jobs to end" in refusal.text
    result = app.up()
    assert (app.deletions(), state_of(app, job)) == (["etl"], "DONE")
    assert any("Waiting for the jobs" in each and "nightly" in each for each in result.infos)
    app.assert_settled()


@slow
def test_without_rollover_nothing_waits(app, plain):
    app.stack.set_config("steady:approveAll", True)
    app.given(etl(plain=plain))
    job = app.cloud.start_job(ETL, "nightly")
    app.given(etl("2.3", plain=plain))
    assert state_of(app, job) == "ERROR"


@slow
@pytest.mark.parametrize("name", ["etl", None])
def test_the_cluster_is_kept_while_jobs_outlast_the_time_limit_or_cannot_be_listed(app, plain, name):
    app.stack.set_config("steady:rollover", True)
    arguments = {"plain": plain, "name": name, "opts": opts(BRIEF)}
    app.given(etl(**arguments))
    (old,) = app.cloud.ids(f"{ETL}*")
    job = app.cloud.start_job(old, "endless")
    app.approve(app.refused(etl("2.3", **arguments)))
    assert "these jobs are still active: endless." in app.failing_up().text
    app.cloud.inject(Fault("GET", "/jobs$", "status", None, status=403))
    assert "[jobs-active]" in app.failing_up().text
    assert app.cloud.get(old) and state_of(app, job) == "RUNNING"
    app.cloud.clear_faults()
    app.cloud.patch(job, {"status": {"state": "DONE"}, "done": True})
    app.up()
    assert len(app.deletions()) == len(app.cloud.ids(f"{ETL}*")) == 1
    app.assert_settled()


@slow
@pytest.mark.parametrize("command", ["up", "destroy"])
def test_an_approved_deletion_under_the_plugin_waits_as_the_component_last_asked(guarded, command):
    guarded.stack.set_config("steady:approveAll", True)
    guarded.given(disk(), etl(rollover=True))
    job = guarded.cloud.start_job(ETL, "nightly", listings=6)
    assert guarded.run(command, disk()).ok
    assert (guarded.cloud.get(ETL), state_of(guarded, job)) == (None, "DONE")


@slow
def test_check_warns_that_components_alone_do_not_wait_before_a_deletion(app):
    app.given(disk(), etl(rollover=True))
    assert "nothing would wait for this cluster's jobs" in app.check(disk()).stdout


@slow
@pytest.mark.parametrize("command", ["up", "up --skip-preview", "destroy"])
def test_dropping_a_cluster_that_is_gone_needs_no_token(guarded, command):
    guarded.given(dataproc(plain=True, cluster_config=IDLE))
    guarded.cloud.remove(ETL)
    assert guarded.check("").returncode == 0
    result = guarded.run(command)
    assert result.ok, result.text
    assert guarded.writes() == [] and not any(each["type"].startswith("gcp:") for each in guarded.state())


@slow
def test_a_cluster_that_cannot_be_read_is_not_taken_for_gone(guarded):
    guarded.given(dataproc(plain=True, cluster_config=IDLE))
    guarded.cloud.inject(Fault("GET", "/clusters/etl$", "status", None, status=403))
    assert "[deletion]" in guarded.refused("").text
    assert guarded.check().returncode == 1


def drift_of(app):
    done = app.stack.steady("drift", "--format", "json")
    found = {
        each["name"]: (each["status"], each["consequence"]) for each in json.loads(done.stdout)["findings"]
    }
    return done.returncode, found


@slow
@pytest.mark.parametrize("plain", [False, True])
def test_drift_tells_what_a_cluster_did_to_itself_from_what_was_done_to_it(app, plain):
    timers = {
        "idle": IDLE["lifecycle_config"],
        "later": {"auto_delete_time": "2099-01-01T00:00:00Z"},
        "failed": None,
        "stopped": None,
    }
    app.given(
        *(
            dataproc(name, plain=plain, cluster_config=each and {"lifecycle_config": each})
            for name, each in timers.items()
        )
    )
    ids = {name: ETL.replace("etl", name) for name in timers}
    assert drift_of(app) == (0, {})
    app.cloud.remove(ids["idle"])
    code, found = drift_of(app)
    assert (code, found["idle"][0]) == (0, "ok") and "idle_delete_ttl" in found["idle"][1]
    app.cloud.remove(ids["later"])
    app.cloud.patch(ids["failed"], {"status": {"state": "ERROR"}})
    app.cloud.patch(ids["stopped"], {"status": {"state": "STOPPED"}})
    code, found = drift_of(app)
    assert (code, [found[name][0] for name in timers]) == (1, ["ok", "drift", "drift", "drift"])
    assert "ERROR" in found["failed"][1] and "STOPPED" in found["stopped"][1]


@slow
def test_a_cluster_that_stopped_itself_by_a_timer_that_a_route_has_set_is_no_drift(app):
    app.given(dataproc())
    app.given(dataproc(cluster_config={"lifecycle_config": {"idle_stop_ttl": "1800s"}}))
    app.cloud.patch(ETL, {"status": {"state": "STOPPED"}})
    code, found = drift_of(app)
    assert (code, found["etl"][0]) == (0, "ok") and "idle_stop_ttl" in found["etl"][1]


RICH = {
    "labels": {"team": "data"},
    "cluster_config": {
        "staging_bucket": "my-staging",
        "gce_cluster_config": {
            "service_account_scopes": ["cloud-platform"],
            "internal_ip_only": True,
            "tags": ["etl"],
        },
        "software_config": {
            "image_version": "2.2",
            "override_properties": {"spark:spark.executor.cores": "2"},
        },
        "worker_config": {"num_instances": 3, "machine_type": "n2-standard-4"},
        **IDLE,
    },
}


def running_and_unmanaged(app, **arguments):
    app.given(dataproc(plain=True, **arguments))
    app.stack.require("state", "delete", "--yes", app.urn("etl"))
    app.switch("init")


@pytest.mark.parametrize(
    ("plain", "given", "arguments"),
    [
        (True, ETL, RICH),
        pytest.param(False, f"{PROJECT}/{REGION}/etl", RICH, marks=slow),
        pytest.param(True, f"{REGION}/etl", {}, marks=slow),
    ],
)
def test_a_running_cluster_is_imported_under_the_plugin(app, plain, given, arguments):
    running_and_unmanaged(app, **arguments)
    result = app.run("up", dataproc(plain=plain, opts=opts(f"import_={given!r}"), **arguments))
    assert result.ok, result.text
    assert (app.writes(), app.record("etl")["id"]) == ([], ETL)
    assert app.preview(dataproc(plain=plain, **arguments)).ops("gcp:") == []
    app.refresh()
    assert app.up().ops("gcp:") == []
    assert "[refused]" in app.refused(etl("2.3", plain=plain)).text


@slow
def test_pulumi_import_takes_a_running_cluster(app):
    running_and_unmanaged(app, **RICH)
    result = app.run(f"import gcp:dataproc/cluster:Cluster etl {ETL} --generate-code=false --protect=false")
    assert result.ok and result.warnings == [], result.text
    assert app.preview(dataproc(plain=True, **RICH)).steps == []


@slow
@pytest.mark.parametrize(
    ("given", "said"), [(ETL, "does not exist"), ("a/b/c/d", "Write its ID as projects/")]
)
def test_an_import_of_no_cluster_says_so(guarded, given, said):
    assert said in guarded.refused(dataproc(plain=True, opts=opts(f"import_={given!r}"))).text
