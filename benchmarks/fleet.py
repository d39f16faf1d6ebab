"""Preview and no-op `up` of a fleet of clusters, beside plain pulumi-gcp: `python -m benchmarks.fleet`."""

from __future__ import annotations

import argparse
import contextlib
import statistics
import tempfile
import time
from dataclasses import dataclass

import psutil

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
_IMPORTS = {
    "plain": "import pulumi_gcp\nCluster = pulumi_gcp.container.Cluster",
    "steady": "from pulumi_gcp_steady.components import GkeCluster as Cluster",
}
# Only for the first deployment, which is not measured: the engine rewrites the whole state after each create.
_QUICK_SET_UP = {"PULUMI_SKIP_CHECKPOINTS": "true", "PULUMI_EXPERIMENTAL": "true"}
_SAMPLE_EVERY = 0.2


@dataclass(frozen=True)
class Sample:
    seconds: float
    #: The largest sum of resident memory over the engine and all that it started.
    megabytes: float
    calls: int


def deploy(box: Sandbox, side: str, count: int) -> Stack:
    stack = box.stack(_PROGRAM.format(import_line=_IMPORTS[side], count=count, side=side), side)
    stack.env |= _QUICK_SET_UP
    if not (result := stack.up()).ok:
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
    return Sample(seconds, peak / 1e6, len(box.cloud.requests))


def compare(count: int, repeats: int) -> None:
    with tempfile.TemporaryDirectory(prefix="bench-") as directory, Sandbox(directory) as box:
        stacks = [deploy(box, side, count) for side in _IMPORTS]
        for command in ("preview", "up"):
            # The sides take turns, so that a slow spell of the machine hits both.
            sides = list(
                zip(*([measure(box, each, command) for each in stacks] for _ in range(repeats)), strict=True)
            )
            _row(count, f"{command}, s", [statistics.median(run.seconds for run in side) for side in sides])
            _row(count, f"{command}, peak MB", [max(run.megabytes for run in side) for side in sides])
            _row(count, f"{command}, API calls", [max(run.calls for run in side) for side in sides])
        _row(count, "state, kB", [len(stack.require("stack", "export")) / 1e3 for stack in stacks])


def _row(count: int, label: str, values: list[float]) -> None:
    plain, steady = values
    ratio, digits = f"{steady / plain:.2f}" if plain else "", int(label.endswith(", s"))
    print(f"| {count} | {label} | {plain:,.{digits}f} | {steady:,.{digits}f} | {ratio} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=[1, 50, 500], help="numbers of clusters")
    parser.add_argument(
        "--repeats", type=int, help="runs of each command; default: 5, or 1 above 100 clusters"
    )
    options = parser.parse_args()
    print("| Clusters | Measure | Plain | Steady | Ratio |\n|--:|---|--:|--:|--:|")
    for count in options.sizes:
        compare(count, options.repeats or (5 if count <= 100 else 1))


if __name__ == "__main__":
    main()
