"""Each command on small and large stacks, beside plain pulumi-gcp: `python -m benchmarks.fleet`."""

from __future__ import annotations

import argparse
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from sandbox import pair
from sandbox.harness import Result, Sandbox, SandboxError, Stack

_CLUSTERS = """
for index in range({count}):
    cluster = Cluster(
        f"{name}-{{index}}",
        location="us-central1-a",
        initial_node_count=1,
        remove_default_node_pool=True,
        network="default",
        resource_labels={{"edits": "{edits}" if index == 0 else "0"}},
        release_channel={{"channel": "REGULAR"}},
        addons_config={{"dns_cache_config": {{"enabled": True}}}},
    )
    NodePool(
        f"work-{{index}}",
        cluster=cluster.name,
        location="us-central1-a",
        node_count=1,
        node_config={{"machine_type": "e2-standard-4", "oauth_scopes": ["cloud-platform"]}},
    )
"""
_DISKS = """
for index in range({count}):
    labels = {{"edits": "{edits}" if index == 0 else "0"}}
    pulumi_gcp.compute.Disk(f"{name}-{{index}}", zone="us-central1-a", size=10, labels=labels)
"""
_PLAIN = "from pulumi_gcp.container import Cluster, NodePool"
_COMPONENTS = "from pulumi_gcp_steady.components import GkeCluster as Cluster, GkeNodePool as NodePool"
#: By kind of stack, the program of each side.
_PROGRAMS = {
    "clusters": {
        "plain": _PLAIN + _CLUSTERS,
        "components": _COMPONENTS + _CLUSTERS,
        "plugin": _PLAIN + _CLUSTERS,
    },
    "disks": dict.fromkeys(("plain", "plugin"), "import pulumi_gcp" + _DISKS),
}


@dataclass
class Fleet:
    """One side's stack. Each public method runs one command, and returns its seconds."""

    stack: Stack
    program: Callable[..., str]
    is_plain: bool
    edits: int = 0

    def create(self) -> float:
        self.stack.write(self.program(edits=self.edits))
        return self._pulumi(self.stack.up, "create")

    def preview(self) -> float:
        return self._pulumi(self.stack.preview, "")

    def edit(self) -> float:
        self.edits += 1
        self.stack.write(self.program(edits=self.edits))
        return self._pulumi(self.stack.up, "update")

    def refresh(self) -> float:
        return self._pulumi(self.stack.refresh, None)

    def check(self) -> float:
        """Plain pulumi-gcp has no such command, so it gets the preview that `check` runs."""
        return self.preview() if self.is_plain else self._steady("check")

    def drift(self) -> float:
        return (
            self._pulumi(partial(self.stack.preview, "--refresh"), None)
            if self.is_plain
            else self._steady("drift")
        )

    def _pulumi(self, command: Callable[[], Result], op: str | None) -> float:
        """`op` is the one operation that the command must make on the cloud, or None for any."""
        began, result = time.perf_counter(), command()
        seconds = time.perf_counter() - began
        if not result.ok or op not in (None, " ".join(set(result.ops("gcp:")))):
            raise SandboxError(f"This was to succeed, with the operations {op!r}:\n{result.text}")
        return seconds

    def _steady(self, command: str) -> float:
        began, done = time.perf_counter(), self.stack.steady(command)
        if done.returncode:
            raise SandboxError(done.stdout + done.stderr)
        return time.perf_counter() - began


COMMANDS = ("create", "preview", "edit", "refresh", "check", "drift")


def _fleet(box: Sandbox, program: str, side: str, count: int, number: int) -> Fleet:
    name = f"{side}{number}"
    fleet = Fleet(box.stack("", name), partial(program.format, count=count, name=name), side == "plain")
    if side == "plugin":
        fleet.stack.steady("init").check_returncode()
    return fleet


def _row(size: str, command: str, rounds: Sequence[dict[str, float]]) -> str:
    def ratio(side: str) -> str:
        found = sorted(each[side] / each["plain"] for each in rounds if side in each)
        spread = f" ({found[0]:.2f} to {found[-1]:.2f})" if len(found) > 1 else ""
        return f"{statistics.median(found):.2f}{spread}" if found else ""

    plain = f"{statistics.median(each['plain'] for each in rounds):.1f} s"
    return f"| {size} | {command} | {len(rounds)} | {plain} | {ratio('components')} | {ratio('plugin')} |"


def compare(size: str, commands: Sequence[str], repeats: int) -> None:
    """Prints a row for each command. `size` is a count and a kind, such as "25-clusters"."""
    count, _, kind = size.partition("-")
    with tempfile.TemporaryDirectory(prefix="bench-") as directory, Sandbox(directory) as box:
        # The sandbox tunes Go's garbage collector to speed up the tests. Here every side has the default.
        del box.env["GOGC"]
        fleets: dict[str, Fleet] = {}
        for command in dict.fromkeys(("create", *commands)):
            rounds = []
            for number in range(repeats if command in commands else 1):
                if command == "create":
                    programs = _PROGRAMS[kind].items()
                    fleets = {side: _fleet(box, text, side, int(count), number) for side, text in programs}
                # The sides take turns, so that a slow spell of the machine hits them all.
                rounds.append({side: getattr(fleet, command)() for side, fleet in fleets.items()})
                print(command, {side: round(each, 2) for side, each in rounds[-1].items()}, file=sys.stderr)
            print(_row(f"{count} {kind}", command, rounds), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("sizes", nargs="*", default=["1-clusters", "25-clusters", "150-disks"], help="N-clusters or N-disks")
    add("--commands", nargs="+", choices=COMMANDS, default=COMMANDS)
    add("--repeats", type=int, default=3, help="runs of each side; default: 3")
    options = parser.parse_args()
    print(pair.describe())
    print("| Stack | Command | Rounds | Plain takes | Components | Plugin |\n|---|---|--:|--:|--:|--:|")
    for size in options.sizes:
        compare(size, [each for each in COMMANDS if each in options.commands], options.repeats)


if __name__ == "__main__":
    main()
