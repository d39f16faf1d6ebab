"""Plays both seats without the engine, for the moves that routes make: named, inline and default pools.

The seats differ in what they store. Components write the memory down before the routes run, and leave
pulumi-gcp's outputs as they were. The plugin stores nothing until the end, and then reads the outputs back.
"""

from collections import Counter
from dataclasses import dataclass, field, replace

from pulumi_gcp_steady.providers.config import Config
from pulumi_gcp_steady.providers.decision import settle
from pulumi_gcp_steady.providers.decision.decide import decide
from pulumi_gcp_steady.providers.decision.diff import steps
from pulumi_gcp_steady.providers.decision.model.facts import Facts
from pulumi_gcp_steady.providers.decision.model.memory import Memory
from pulumi_gcp_steady.providers.decision.model.stack import Stack
from pulumi_gcp_steady.providers.fields import paths, wire
from pulumi_gcp_steady.providers.gke.rest_cluster import cluster_values
from pulumi_gcp_steady.providers.gke.rest_pool import new_pool
from pulumi_gcp_steady.providers.kinds import CLUSTER as CLUSTER_TABLE
from pulumi_gcp_steady.providers.kinds import NODE_POOL
from pulumi_gcp_steady.providers.seat import Seat
from pulumi_gcp_steady.providers.update import Update, Watch, Work, reread
from sandbox.emulator import Fault
from tests.api.cloud import CLUSTER

ZONES, SIZE = ["us-central1-a", "us-central1-b"], 20
LIMITS = {"min_node_count": 1, "max_node_count": 50}
SPOT = {"node_config": {"spot": True}}
CREATE, WRITE, POLL = ("POST", "/nodePools$"), ("POST|PUT|DELETE", "/clusters/"), ("GET", "/operations/")


@dataclass
class Outcome:
    decision: object = field(repr=False)
    error: str = ""
    refusals: tuple = ()

    @property
    def ok(self):
        return not (self.error or self.refusals)


class Fleet:
    """One cluster. `shape` is how its pools are declared, and `names` are theirs."""

    def __init__(self, cloud, seat, shape, names=("work",), size=SIZE, rollover=True, ignore=(), **arguments):
        self.cloud, self.plugin, self.shape, self.rollover = cloud, seat == "plugin", shape, rollover
        self.names = ("default-pool",) if shape == "default" else names
        self.table = NODE_POOL if shape == "named" else CLUSTER_TABLE
        self.id = self.pool_id() if shape == "named" else CLUSTER.id
        self.usual = {"autoscaling": LIMITS, "initial_node_count": 1, "node_locations": ZONES} | arguments
        self.ignore = [paths.parse(self.table.root, each) for each in ignore]
        self.tokens, self.approve_all, self.readings = {}, False, ()
        pools = [new_pool(name, self._pool(name, {})) for name in self.names]
        cloud.cluster(nodePools=pools, locations=ZONES, initialNodeCount=0)
        self.stored = self._read()
        born = decide(self.table, Facts(self.code()))
        self.memory, _ = settle.to_store(settle.settle(born, self.stored, True, None))
        # These pools were created with their zones, which pulumi-gcp leaves to a route.
        self.memory = replace(self.memory, unconfirmed=frozenset())
        for name in self.names:
            cloud.patch(self.pool_id(name), {"_targetSize": size})
        self.old = {name: pool["instanceGroupUrls"] for name, pool in self.pools().items()}
        self.fewest = self.nodes()
        self.heal()

    def _pool(self, name, edit):
        pool = {"name": name, **self.usual, **edit}
        pool["node_config"] = {"machine_type": "e2-small"} | pool.get("node_config", {})
        return {key: value for key, value in pool.items() if value is not None}

    def code(self, names=None, **edit):
        """The arguments, with `edit` made to every pool."""
        pools = [self._pool(name, edit) for name in (self.names if names is None else names)]
        place = {"location": ZONES[0], "project": "demo-project"}
        if self.shape == "named":
            arguments = {**pools[0], "cluster": "main"}
        elif self.shape == "inline":
            arguments = {"name": "main", "node_pools": pools}
        elif pools:
            arguments = {"name": "main", "node_config": pools[0]["node_config"]}
        else:
            arguments = self.code(**edit) | {"remove_default_node_pool": True}
        return wire.read(self.table.root, place | arguments)

    def watch(self, resource_id):
        return Watch(self.table.kind, resource_id, self.cloud.settings, default_provider=False)

    def _read(self):
        """What pulumi-gcp would report. None for a pool that has gone."""
        if not self.cloud.get(self.id):
            return None
        live = self.cloud.get(CLUSTER.id)
        with self.watch(self.id).reading() as client:
            outputs = wire.read(self.table.root, client.observe(()))
            sized = [client.with_size(pool) for pool in live.get("nodePools", ())]
        if self.table is CLUSTER_TABLE:
            outputs = wire.read(self.table.root, cluster_values(live | {"nodePools": sized}))
            outputs |= {"name": "main", "self_link": live["selfLink"]}
        else:
            (own,) = (pool for pool in sized if pool["name"] == self.names[0])
            outputs |= {"cluster": "main", "node_count": own["nodeCount"]}
        return outputs | {"id": self.id, "location": ZONES[0], "project": "demo-project"}

    def refresh(self):
        """A component's pool that is absent would leave the state, which only the engine can play."""
        if found := self._read():
            self.stored = found
            self.readings = () if self.plugin else reread(self.watch(self.id), self.readings)

    def preview(self, code):
        facts = Facts(
            code,
            self.stored,
            self.memory,
            self.readings,
            ignore=self.ignore,
            rollover=self.rollover,
            stack=Stack(Config(tokens=self.tokens, approve_all=self.approve_all)),
        )
        seat = Seat(
            self.table,
            lambda facts: facts,
            self.watch,
            stores_only_at_end=self.plugin,
            may_be_interrupted=self.plugin and self.rollover,
        )
        return seat.ask(facts)

    def approve(self, code):
        refusals = self.preview(code).refusals
        assert refusals, self.preview(code).plan.changes
        self.tokens = {value: "key" for each in refusals for value in each.token.value.split(",")}
        return code

    def up(self, code, killed=False):
        """A `killed` run stores nothing at its end. It takes a fault to stop it on the way."""
        decision = self.preview(code)
        if decision.refusals:
            return Outcome(decision, refusals=decision.refusals)
        assert not decision.replaces and not decision.passed, decision.plan.changes
        if not self.plugin:
            self.memory = Memory.load(decision.memory.dump())
        left = settle.settle(decision, self.stored, False, decision.plan.declared)
        memory, readings = settle.to_store(left)
        work = Work.load(Work.of(left, self.stored, 20).dump(), self.table)
        update = Update(self.watch(self.id), work, memory, readings, lambda text: None)
        if left.steps:
            update.run()
        if not killed:
            self.memory, self.readings = Memory.load(update.memory.dump()), update.readings
            if self.plugin and left.steps and "credentials" not in update.error:
                self.stored = self._read() or self.stored
                self.readings = steps.watched(self.table, {}, self.stored, self.readings)
        return Outcome(decision, update.error)

    def has_moved(self, name):
        pools = self.pools()
        is_new = name in pools and pools[name]["instanceGroupUrls"] != self.old[name]
        return is_new and not any(each.startswith(f"{name}-tmp-") for each in pools)

    def heal(self):
        def count(request):
            if request.is_write:
                self.fewest &= self.nodes()

        self.cloud.clear_faults()
        self.cloud.inject(Fault("*", "", "after", times=None, callback=count))

    def pool_id(self, name=None):
        return f"{CLUSTER.id}/nodePools/{name or self.names[0]}"

    def pools(self):
        return {each["name"]: each for each in self.cloud.get(CLUSTER.id).get("nodePools", ())}

    def nodes(self) -> Counter:
        return self.cloud.running_nodes(CLUSTER.id)

    def assert_ends(self, code, spot, size=SIZE):
        """Exactly the declared pools run, as declared and at their old size, and nothing is left to do."""
        pools, everywhere = self.pools(), dict.fromkeys(ZONES, size * len(self.names))
        assert sorted(pools) == sorted(self.names)
        assert self.nodes() == everywhere and self.fewest == everywhere
        for pool in pools.values():
            assert (pool["status"], pool["config"].get("spot", False)) == ("RUNNING", spot)
            assert pool["autoscaling"].get("maxNodeCount") == LIMITS["max_node_count"]
            assert not pool.get("nodeDrainConfig", {}).get("respectPdbDuringNodePoolDeletion")
            assert not any(key.startswith("steady") for key in pool["config"]["resourceLabels"])
        after = self.preview(code)
        assert (after.refusals, after.steps, after.passed) == ((), [], ())
