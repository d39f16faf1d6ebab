"""One autoscaled pool in two zones, and a count of running nodes after every API call."""

import pytest

from sandbox.emulator import Fault
from tests.stacks.app import App, cluster, cluster_id, pool

ZONES, SIZE, VERSION = ["us-central1-a", "us-central1-b"], 20, "1.31.9-gke.1"
CREATE, DELETE = ("POST", "/nodePools$"), ("DELETE", "/nodePools/")

mainly_components = pytest.mark.parametrize(
    "seat", ["components", pytest.param("plugin", marks=pytest.mark.slow)]
)


class Scene(App):
    """`shape` is how the pool is declared: named, generated, inline or default."""

    def __init__(self, box, seat, shape, rollover=True):
        super().__init__(box)
        self.plain, self.shape, self.rollover = seat == "plugin", shape, rollover
        if self.plain:
            self.switch("init")
            self.stack.set_config("steady:rollover", rollover)
        self.up(*self.program())
        (self.name,) = self.pools()
        self.old = self.pools()[self.name]["instanceGroupUrls"]
        self.cloud.patch(f"{cluster_id()}/nodePools/{self.name}", {"_targetSize": SIZE, "version": VERSION})
        self.fewest = SIZE
        self.count_nodes()

    def count_nodes(self):
        def count(request):
            running = self.cloud.running_nodes(cluster_id())
            self.fewest = min(self.fewest, *(running[zone] for zone in ZONES))

        self.cloud.inject(Fault("*", "", "after", times=None, callback=count))

    def program(self, spot=None, most=50, description=None, **others):
        settings = {"node_config": {"machine_type": "e2-small"} | ({"spot": True} if spot else {})}
        ours = {} if self.plain else {"rollover": self.rollover}
        place = {"plain": self.plain, "node_locations": ZONES[1:], "description": description}
        if self.shape == "default":
            return [cluster(**place, **settings, **ours)]
        settings |= {"autoscaling": {"min_node_count": 1, "max_node_count": most}, "initial_node_count": 1}
        settings |= {"node_locations": ZONES, **others}
        if self.shape == "inline":
            return [
                cluster(**place, initial_node_count=None, node_pools=[{"name": "work", **settings}], **ours)
            ]
        named = {"name": "work" if self.shape == "named" else None, "node_count": None}
        return [
            cluster(**place, remove_default_node_pool=True),
            pool(plain=self.plain, **named | settings, **ours),
        ]

    def approve_all(self):
        self.stack.set_config("steady:approveAll", True)
        return self

    def pools(self):
        return {each["name"]: each for each in self.cloud.get(cluster_id()).get("nodePools", ())}

    def pool_id(self, name):
        return f"{cluster_id()}/nodePools/{name}"

    def heal(self):
        self.cloud.clear_faults()
        self.cloud.limit_nodes(None)
        self.count_nodes()

    def assert_ends(self, spot, size=SIZE, kept=False, outage=False):
        (live,) = self.pools().values()
        assert (live["status"], live["config"].get("spot", False), live["version"]) == (
            "RUNNING",
            spot,
            VERSION,
        )
        assert self.cloud.running_nodes(cluster_id()) == dict.fromkeys(ZONES, size)
        assert (live["instanceGroupUrls"] == self.old) is kept
        assert live["name"] == self.name or self.shape == "generated"
        assert live.get("autoscaling", {}).get("enabled", False) is (self.shape != "default")
        assert not any(key.startswith("steady") for key in live["config"]["resourceLabels"])
        assert outage or self.fewest >= size
