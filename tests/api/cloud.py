"""Resources made straight in the emulator, and sessions on them."""

import re
from typing import NamedTuple

import requests

from pulumi_gcp_steady.providers.cloud.session import session
from pulumi_gcp_steady.providers.fields.route import Step
from pulumi_gcp_steady.providers.kinds import TABLES

ROUTES = {name: route for table in TABLES.values() for name, route in table.routes.items()}


class Target(NamedTuple):
    kind: str
    id: str


def step(route, fields, values, pool=None, **others):
    return Step(
        ROUTES[route], (fields,) if isinstance(fields, str) else tuple(fields), values, pool, **others
    )


TOKEN = "a-token-for-tests"
CLUSTER = Target("container.Cluster", "projects/demo-project/locations/us-central1-a/clusters/main")
POOL = Target("container.NodePool", f"{CLUSTER.id}/nodePools/workers")
DATAPROC = Target("dataproc.Cluster", "projects/demo-project/regions/us-central1/clusters/etl")
VM = Target("compute.Instance", "projects/demo-project/zones/us-central1-a/instances/vm")
DISK = "projects/demo-project/zones/us-central1-a/disks/vm"


class Cloud:
    def __init__(self, emulator):
        self.emulator = emulator
        endpoints = {
            re.sub("([A-Z])", r"_\1", key).lower(): value for key, value in emulator.endpoints().items()
        }
        self.settings = {**endpoints, "access_token": TOKEN, "poll_interval": "5ms"}

    def __getattr__(self, name):
        return getattr(self.emulator, name)

    def send(self, path, body):
        headers = {"Authorization": f"Bearer {TOKEN}"}
        reply = requests.post(f"{self.url}/{path}", json=body, headers=headers, timeout=30)
        assert reply.ok, reply.text

    def post(self, path, body):
        """Make a change that is over and forgotten before the test goes on."""
        self.send(path, body)
        self.finish_operations()
        self.clear_requests()

    def cluster(self, name="main", **fields):
        cluster = {"name": name, "initialNodeCount": 1, **fields}
        self.post(f"v1/{CLUSTER.id.rpartition('/')[0]}", {"cluster": cluster})

    def pool(self, config=None, **fields):
        self.cluster()
        pool = {"name": "workers", "initialNodeCount": 1, "config": config or {}, **fields}
        self.post(f"v1/{CLUSTER.id}/nodePools", {"nodePool": pool})

    def dataproc(self, **config):
        self.post(f"v1/{DATAPROC.id.rpartition('/')[0]}", {"clusterName": "etl", "config": config})

    def vm(self, machine="n1-standard-4", disk=None, scratch=(), **fields):
        image = "projects/debian-cloud/global/images/family/debian-12"
        boot = {"boot": True, "autoDelete": True, "initializeParams": {"sourceImage": image, **(disk or {})}}
        vm = {
            "name": "vm",
            "machineType": f"zones/us-central1-a/machineTypes/{machine}",
            "disks": [boot, *scratch],
            "networkInterfaces": [{"network": "global/networks/default"}],
        }
        self.post(f"compute/v1/{VM.id.rpartition('/')[0]}", vm | fields)

    def session(self, target, timeout=30, progress=lambda text: None, **settings):
        return session(TABLES[target.kind].service, target.id, self.settings | settings, timeout, progress)

    def observe(self, target, **settings):
        with self.session(target, **settings) as session:
            return session.observe()

    def run(self, target, route, fields, values, pool=None, *, stop=False, **options):
        """Run one job whose own check never says that it has arrived, and return what is live afterwards."""
        job = step(route, fields, values, pool)
        with self.session(target, **options) as session:
            session.check(job)
            if stop:
                with session.stopped(False, values):
                    session.run(job, lambda: False)
            else:
                session.run(job, lambda: False)
            return session.observe()

    def sent(self):
        """The body of each write, without what only addresses it."""
        return [
            {key: value for key, value in (write.named_body or {}).items() if key not in ("name", "etag")}
            for write in self.writes()
        ]

    def verbs(self):
        return [effect.path.rpartition("/")[2] for effect in self.effects]
