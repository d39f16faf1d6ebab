"""Unchanged previews of a fleet, beside plain pulumi-gcp: `python -m benchmarks.fleet`."""

from __future__ import annotations

import argparse
import contextlib
import statistics
import sys
import tempfile
import time
from dataclasses import dataclass

import psutil

from sandbox import pair
from sandbox.harness import Sandbox, SandboxError, Stack

_PROGRAM = """
{import_line}

for index in range({count}):
    Cluster(
        f"{side}-{{index}}",
        location="us-central1-a",
        initial_node_count=1,
        network="default",
        resource_labels={{"team": f"team-{{index % 20}}"}},
        release_channel={{"channel": "REGULAR"}},
        addons_config={{"dns_cache_config": {{"enabled": True}}}},
        node_config={{"machine_type": "e2-standard-4", "oauth_scopes": ["cloud-platform"]}},
    )
"""
_DISKS = """
import pulumi_gcp

for index in range({count}):
    pulumi_gcp.compute.Disk(f"{side}-{{index}}", zone="us-central1-a", size=10, labels={{"team": "data"}})
"""
_PLAIN = "import pulumi_gcp\nCluster = pulumi_gcp.container.Cluster"
_IMPORTS = {
    "plain": _PLAIN,
    "components": "from pulumi_gcp_steady.components import GkeCluster as Cluster",
    "plugin": _PLAIN,
}
# Only for the first deployment, which is not measured: the engine rewrites the whole state after each create.
_QUICK_SET_UP = {"PULUMI_SKIP_CHECKPOINTS": "true", "PULUMI_EXPERIMENTAL": "true"}
_SAMPLE_EVERY = 0.5


@dataclass(frozen=True)
class Sample:
    seconds: float
    #: The largest sum of resident memory over the engine and all that it started.
    megabytes: float
    calls: int


def deploy(box: Sandbox, program: str, side: str, count: int) -> Stack:
    stack = box.stack(program.format(import_line=_IMPORTS[side], count=count, side=side), side)
    if side == "plugin":
        stack.steady("init").check_returncode()
    stack.env |= _QUICK_SET_UP
    if not (result := stack.up("--parallel", "100")).ok:
        raise SandboxError(result.text)
    stack.env.clear()
    return stack


def measure(box: Sandbox, stack: Stack, command: str) -> Sample:
    box.cloud.clear_requests()
    peak, sampled = 0, 0.0
    run, began = stack.start(command), time.perf_counter()
    while run.running:
        if time.perf_counter() - sampled > _SAMPLE_EVERY:
            sampled = time.perf_counter()
            with contextlib.suppress(psutil.NoSuchProcess):
                peak = max(peak, sum(process.memory_info().rss for process in run.processes()))
        time.sleep(0.02)
    seconds, result = time.perf_counter() - began, run.wait()
    if not result.ok or result.steps:
        raise SandboxError(f"`pulumi {command}` was expected to change nothing:\n{result.text}")
    print(f"{stack.name}: {seconds:.1f} s", file=sys.stderr, flush=True)
    return Sample(seconds, peak / 1e6, len(box.cloud.requests))


def compare(fleet: str, repeats: int, command: str) -> None:
    count, _, kind = fleet.partition("-")
    program, sides = (_DISKS, ("plain", "plugin")) if kind else (_PROGRAM, tuple(_IMPORTS))
    with tempfile.TemporaryDirectory(prefix="bench-") as directory, Sandbox(directory) as box:
        stacks = {side: deploy(box, program, side, int(count)) for side in sides}
        # The sandbox tunes Go's garbage collector to speed up the tests. Here every side has the default.
        del box.env["GOGC"]
        # The sides take turns, so that a slow spell of the machine hits them all.
        rounds = [
            {side: measure(box, each, command) for side, each in stacks.items()} for _ in range(repeats)
        ]
        state = {side: len(stack.require("stack", "export")) for side, stack in stacks.items()}
    for side in sides:
        runs = [each[side] for each in rounds]
        ratios = sorted(each[side].seconds / each["plain"].seconds for each in rounds)
        cells = (
            f"{count} {kind or 'clusters'}",
            side,
            f"{statistics.median(run.seconds for run in runs):.1f} s",
            f"{statistics.median(ratios):.2f} ({ratios[0]:.2f} to {ratios[-1]:.2f})" * (side != "plain"),
            f"{max(run.megabytes for run in runs):,.0f} MB",
            f"{state[side] / state['plain']:.2f}",
            str(max(run.calls for run in runs)),
        )
        print(f"| {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "fleets", nargs="*", default=["50", "500", "500-disks"], help="a number of clusters, or N-disks"
    )
    parser.add_argument("--repeats", type=int, default=5, help="runs of each side; default: 5")
    parser.add_argument("--command", choices=("preview", "up"), default="preview")
    options = parser.parse_args()
    print(pair.describe())
    print("| Fleet | With | Time | Ratio | Peak memory | State | API calls |\n|---|---|--:|--:|--:|--:|--:|")
    for fleet in options.fleets:
        compare(fleet, options.repeats, options.command)


if __name__ == "__main__":
    main()
