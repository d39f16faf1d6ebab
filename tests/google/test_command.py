"""`make test-google` and its sweep, against the emulator only, behind the fence."""

import json
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil
import pytest
import requests

from pulumi_gcp_steady.providers.kinds import TABLES
from sandbox.emulator import Emulator, Fault
from sandbox.fence import ACCESS_TOKEN, Fence
from sandbox.toolchain import ROOT
from tests.sandbox.test_emulator_replay import compare
from tools.google import gateway, runs, targets, traffic
from tools.google.site import Site, Venue
from tools.google.trials import TRIALS

PROJECT = "teams-project"
COMPUTE, GKE = f"/compute/v1/projects/{PROJECT}", f"/v1/projects/{PROJECT}/locations/us-central1-a/clusters"
DRIVER = """
import sys
from tools.google import command, targets
sys.exit(command.main(sys.argv[3:], targets.emulated(*sys.argv[1:3])))
"""


class EmulatedProject:
    """An emulated project that already has somebody's network."""

    def __init__(self, cloud, env, out):
        self.cloud, self.env, self.out = cloud, env, out
        self.addresses = targets.addresses(cloud)
        self.target = targets.emulated(*self.addresses)
        self.target.session.post(f"{cloud.url}{COMPUTE}/global/networks", json={"name": "steady-theirs"})
        cloud.finish_operations()
        cloud.clear_requests()
        self.theirs = cloud.ids()

    def start(self, *words):
        words = [*self.addresses, *words, "--emulator", f"--project={PROJECT}", f"--out={self.out}"]
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        return subprocess.Popen(
            [sys.executable, "-c", DRIVER, *words], cwd=ROOT, env=self.env, text=True, **pipes
        )

    def run(self, *words, typed=PROJECT):
        with self.start(*words) as process:
            said = "".join(process.communicate(f"{typed}\n"))
        assert "Traceback" not in said
        return process.returncode, said

    def stopped_while_creating(self, stop):
        """Runs the trial "vm", and calls `stop` with its process just after the VM was asked for."""
        reached, stopped = threading.Event(), threading.Event()
        self.cloud.inject(
            Fault("POST", "/instances$", "after", callback=lambda _: (reached.set(), stopped.wait()))
        )
        with self.start("test", "--yes", "--only", "vm") as process:
            while not reached.wait(0.05):
                assert process.poll() is None, process.communicate()
            try:
                stop(process)
            finally:
                stopped.set()
            process.wait()

    def is_as_it_was(self):
        self.cloud.finish_operations()
        props = [each.method for each in self.cloud.writes() if "generic" in each.path]
        return self.cloud.ids() == self.theirs and props.count("POST") == props.count("DELETE")


@pytest.fixture
def project(tmp_path):
    with Fence() as fence, Emulator(assume_existing=False) as cloud:
        yield EmulatedProject(cloud, fence.env, tmp_path)
    assert (cloud.unmodelled, fence.refused) == ([], [])


def test_every_route_has_a_claim():
    routes = {name for table in TABLES.values() for name in table.routes}
    assert routes <= {name for trial in TRIALS for claim in trial.claims for name in claim.route.split()}


def test_it_says_what_it_would_create_and_asks(project):
    code, said = project.run("test", typed="yes")
    assert (code, project.cloud.requests, list(project.out.iterdir())) == (2, [], [])
    assert all(f"-{trial.name} " in said and trial.creates in said for trial in TRIALS)


@pytest.mark.parametrize(
    ("service", "method", "path", "body"),
    [
        ("compute", "DELETE", f"{COMPUTE}/global/networks/steady-theirs", None),
        ("compute", "DELETE", f"{COMPUTE}/global/networks/ours-too", None),
        ("compute", "DELETE", f"{COMPUTE}/global/networks/ours/../steady-theirs", None),
        ("compute", "DELETE", "/compute/v1/projects/another/global/networks/ours", None),
        ("compute", "POST", f"{COMPUTE}/global/networks", {"name": "other"}),
        ("compute", "POST", f"{COMPUTE}/setCommonInstanceMetadata", {"name": "ours"}),
        ("container", "POST", GKE, {"name": "ours", "cluster": {"name": "prod"}}),
        ("container", "DELETE", f"{GKE}/prod/nodePools/ours", None),
        ("container", "POST", f"{GKE.removesuffix('clusters')}operations/ours:cancel", None),
        (
            "dataproc",
            "POST",
            f"/v1/projects/{PROJECT}/regions/us-central1/jobs:submit",
            {"job": {"reference": {"jobId": "ours"}, "placement": {"clusterName": "theirs"}}},
        ),
        ("storage", "GET", "/storage/v1/b", None),
    ],
)
def test_nothing_else_can_be_written_to(project, service, method, path, body):
    refused = gateway.Gateway(project.target, PROJECT, "ours").send(service, method, path, body)
    assert (refused.status, project.cloud.requests) == (403, [])


def test_the_relay_serves_only_the_run(project):
    session = requests.Session()
    session.trust_env = False
    with gateway.relay(gateway.Gateway(project.target, PROJECT, "ours")) as settings:
        url = f"{settings['computeCustomEndpoint']}projects/{PROJECT}/global/networks/steady-theirs"
        for token, status in ((ACCESS_TOKEN, 401), (settings["accessToken"], 200)):
            assert session.get(url, headers={"Authorization": f"Bearer {token}"}).status_code == status
    assert [each.token for each in project.cloud.requests] == [ACCESS_TOKEN]


def test_saved_traffic_has_no_credential_and_names_nobody(tmp_path):
    auth = {"clientKey": "hunter2", "password": "hunter2", "clientCertificateConfig": {}}
    answer = {"masterAuth": auth, "user": "kim@team.example", "selfLink": f"https://container{GKE}/a"}
    exchange = gateway.Exchange("container", "GET", f"{GKE}/a", "", None, 200, answer, "")
    traffic.save(tmp_path, "it", "GkeCluster", PROJECT, False, [exchange])
    text = (tmp_path / "container-it.json").read_text()
    assert [each for each in ("hunter2", "kim", PROJECT) if each in text] == []
    assert json.loads(text)["exchanges"][0]["response"]["masterAuth"]["clientCertificateConfig"] == {}


def test_what_cannot_be_removed_is_named_and_stays_on_the_list(project, capsys):
    place = Venue(PROJECT, "us-central1-a", runs.new_prefix())
    project.cloud.inject(Fault("POST", "/subnetworks$", "status", status=403, message="Out of quota"))
    project.cloud.inject(Fault("DELETE", "/networks/", "status", status=403, message="Not allowed"))
    assert runs.run(project.target, place, TRIALS[:1], "", project.out) == 2
    said = capsys.readouterr().out
    assert all(each in said for each in ("FAILED", "Out of quota", "Not allowed", f"PREFIX={place.prefix}"))
    assert runs.unfinished(PROJECT, project.out) == [place]

    Site(project.target, Venue(PROJECT, place.zone, "steady-another"), TRIALS[0]).prepare()
    assert runs.sweep(project.target, [place], project.out) == 0
    assert (project.cloud.ids(f"*{place.prefix}*"), runs.unfinished(PROJECT, project.out)) == ([], [])
    assert len(project.cloud.ids("*steady-another*")) == 2


@pytest.mark.slow
def test_every_claim_holds_and_the_traffic_replays(project):
    # The trials mostly wait between polls.
    groups = [[trial.name for trial in TRIALS[start::4]] for start in range(4)]
    with ThreadPoolExecutor(4) as threads:
        results = list(threads.map(lambda names: project.run("test", "--only", *names), groups))
    assert [said for code, said in results if code] == []
    assert sum(said.count("| confirmed |") for _, said in results) == sum(len(each.claims) for each in TRIALS)
    assert project.is_as_it_was()

    files = list(project.out.glob("*/*-*.json"))
    assert len(files) == len(TRIALS)
    for file in files:
        assert ACCESS_TOKEN not in file.read_text()
        verdicts = [verdict for fields in compare(file) for verdict, *_ in fields]
        assert verdicts.count("equal") > len(verdicts) / 2


@pytest.mark.slow
def test_a_call_that_the_cloud_ignores_is_not_confirmed(project):
    project.cloud.inject(Fault("POST", "setMachineResources", "no_effect", times=None))
    code, said = project.run("test", "--only", "vm-gpu")
    assert (code, "| FAILED" in said, "| confirmed" in said) == (1, True, False)
    assert project.is_as_it_was()


@pytest.mark.slow
def test_ctrl_c_removes_everything_even_if_nobody_reads_the_output(project):
    project.stopped_while_creating(
        lambda process: (process.stdout.close(), process.send_signal(signal.SIGINT))
    )
    assert project.is_as_it_was()
    assert runs.unfinished(PROJECT, project.out) == []


@pytest.mark.slow
def test_the_sweep_removes_what_a_killed_run_left(project):
    def kill(process):
        assert runs.unfinished(PROJECT, project.out) == []
        for each in [process, *psutil.Process(process.pid).children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                each.kill()

    project.stopped_while_creating(kill)
    assert project.run("sweep", typed="")[0] == 2
    assert not project.is_as_it_was()
    assert project.run("sweep")[0] == 0
    assert project.is_as_it_was()
