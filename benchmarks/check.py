"""Times `pulumi-steady check` on previews of 5,000 resources: `python -m benchmarks.check`.

The real engine previews a small stack of plain pulumi-gcp resources. Its steps are repeated under new names.
"""

from __future__ import annotations

import json
import statistics
import subprocess
import sys
import tempfile
import textwrap
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path
from typing import Any, TextIO

from sandbox.harness import Result, Sandbox, SandboxError

RESOURCES = 5_000
RUNS = 3
SECONDS, MEGABYTES = 10, 1000

_KINDS = ("cluster", "pool", "dataproc", "vm")
_PROGRAM = """
import pulumi, pulumi_gcp as gcp

fixed, zone = {fixed!r}, "us-central1-a"
cluster = gcp.container.Cluster(
    "cluster", name="main-gke", location=zone, initial_node_count=1, description=fixed
)
gcp.container.NodePool(
    "pool", cluster="main-gke", location=zone, node_count=1, node_config={{"spot": fixed == "after"}},
    opts=pulumi.ResourceOptions(depends_on=cluster),
)
gcp.dataproc.Cluster(
    "dataproc", name="main-etl", region="us-central1",
    cluster_config={{"gce_cluster_config": {{"tags": [fixed]}}}},
)
gcp.compute.Instance(
    "vm", name="main-vm", zone=zone, machine_type="e2-medium", hostname=fixed + ".example.com",
    boot_disk={{"initialize_params": {{"image": "debian-cloud/debian-12"}}}},
    network_interfaces=[{{"network": "default"}}],
)
"""
# A child's peak memory starts at its parent's, so a small process has to be the parent.
_TIMER = """
import json, resource, subprocess, sys, time
start = time.perf_counter()
code = subprocess.run(sys.argv[2:], stdout=open(sys.argv[1], "w")).returncode
used = resource.getrusage(resource.RUSAGE_CHILDREN)
peak = used.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
print(json.dumps([code, time.perf_counter() - start, used.ru_utime + used.ru_stime, peak]))
"""


def previews(directory: Path) -> dict[str, Result]:
    """A preview in which the four resources are the same, and one in which they are replaced."""
    with Sandbox(directory, warm=True) as box:
        stack = box.stack(_PROGRAM.format(fixed="before"))
        results = {"up": stack.up(), "same": stack.preview("--json", "--show-sames")}
        stack.write(_PROGRAM.format(fixed="after"))
        results["replace"] = stack.preview("--json")
    for result in results.values():
        if not result.ok:
            raise SandboxError(result.text)
    return results


def _copies(texts: dict[tuple[str, str], str], replaced: int) -> Iterator[str]:
    """The text of each resource, from that of its operation and kind, with a URN and an ID of its own."""
    for number, kind in enumerate(islice(cycle(_KINDS), RESOURCES)):
        text = texts["replace" if number < replaced else "same", kind]
        yield text.replace(f'::{kind}"', f'::{kind}-{number}"').replace("main-", f"n{number // len(_KINDS)}-")


def _summary(replaced: int) -> dict[str, int]:
    return {"replace": replaced, "same": RESOURCES - replaced}


def write_digest(file: TextIO, results: dict[str, Result], replaced: int) -> None:
    """With Pulumi's own indentation, which is most of the file."""
    steps = {
        (op, step["urn"].rpartition("::")[2]): textwrap.indent(json.dumps(step, indent=4), " " * 8)
        for op in ("same", "replace")
        for step in json.loads(results[op].stdout)["steps"]
    }
    file.write('{\n    "steps": [\n' + steps["same", "demo-dev"])
    file.writelines(",\n" + text for text in _copies(steps, replaced))
    file.write(f'\n    ],\n    "changeSummary": {json.dumps(_summary(replaced))}\n}}\n')


def write_events(file: TextIO, results: dict[str, Result], replaced: int) -> None:
    lines: dict[tuple[str, str], str] = {}
    for op in ("same", "replace"):
        for event in results[op].events:
            if step := event.get("resourcePreEvent") or event.get("resOutputsEvent"):
                key = op, step["metadata"]["urn"].rpartition("::")[2]
                lines[key] = lines.get(key, "") + json.dumps(event, separators=(",", ":")) + "\n"
    file.writelines(_copies(lines, replaced))
    file.write(json.dumps({"sequence": 0, "summaryEvent": {"resourceChanges": _summary(replaced)}}) + "\n")


def measure(preview: Path, replaced: int) -> list[float]:
    """The medians of wall time, CPU time and peak megabytes."""
    report = preview.with_name("report.txt")
    command = [str(Path(sys.executable).with_name("pulumi-steady")), "check", "--preview-json", str(preview)]
    runs: list[Any] = []
    for _ in range(RUNS):
        code, *figures = json.loads(subprocess.check_output([sys.executable, "-c", _TIMER, report, *command]))
        if code != 1 or report.read_text().count("replacement [blocked]") != replaced:
            sys.exit(f"The report is wrong. It ends:\n{report.read_text()[-2000:]}")
        runs.append(figures)
    return [statistics.median(column) for column in zip(*runs, strict=True)]


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        results, preview = previews(Path(scratch, "sandbox")), Path(scratch, "preview.json")
        print(
            f"{RESOURCES:,} resources, median of {RUNS} runs. The target is {SECONDS} s and {MEGABYTES} MB."
        )
        print(f"{'form':8}{'replaced':>9}{'input MB':>10}{'wall s':>8}{'CPU s':>7}{'peak MB':>9}")
        for form, write, replaced in (
            ("digest", write_digest, RESOURCES // 10),
            ("events", write_events, RESOURCES // 10),
            ("digest", write_digest, RESOURCES),
        ):
            with preview.open("w") as file:
                write(file, results, replaced)
            wall, cpu, peak = measure(preview, replaced)
            size, missed = preview.stat().st_size / 1e6, wall >= SECONDS or peak >= MEGABYTES
            print(f"{form:8}{replaced:9,}{size:10.0f}{wall:8.2f}{cpu:7.2f}{peak:9.0f}" + "  over" * missed)


if __name__ == "__main__":
    main()
