"""mypy, as an app team runs it on its own program."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from tests.packaging.installing import ROOT

# A wrong call of GkeCluster is left to the slow tests: mypy takes many seconds to print its overloads.
PROGRAM = """\
from collections.abc import Mapping

import pulumi
import pulumi_gcp as gcp
from typing_extensions import assert_type

from pulumi_gcp_steady.components import ComputeInstance, DataprocCluster, GkeCluster, GkeNodePool

opts = pulumi.ResourceOptions(protect=True)
cluster = GkeCluster(
    "a",
    opts,
    addons_config={"dns_cache_config": {"enabled": pulumi.Output.from_input(True)}},
    node_config=gcp.container.ClusterNodeConfigArgs(spot=True),
    node_ipv4_cidr_block="10.160.0.0/21",
    allow_replace=["network"],
)
pool = GkeNodePool("a", gcp.container.NodePoolArgs(cluster=cluster.name), opts, allow_replace=True)
etl = DataprocCluster("a", region="r", opts=pulumi.ResourceOptions(parent=cluster, depends_on=[pool]))
vm = ComputeInstance("a", machine_type="e2-small", network_interfaces=[{"network": "n"}], allow_replace=True)
GkeCluster("a", args=gcp.container.ClusterArgs(), node_ipv4_cidr_block=cluster.cluster_ipv4_cidr)

assert_type(cluster, GkeCluster)
assert_type(cluster.resource, gcp.container.Cluster)
assert_type(pool.resource, gcp.container.NodePool)
assert_type(etl.resource, gcp.dataproc.Cluster)
assert_type(vm.resource, gcp.compute.Instance)
assert_type(cluster.id, pulumi.Output[str])
assert_type(cluster.kubeconfig, pulumi.Output[str])
assert_type(cluster.master_auth, pulumi.Output[gcp.container.outputs.ClusterMasterAuth])
assert_type(pool.node_count, pulumi.Output[int])
assert_type(etl.effective_labels, pulumi.Output[Mapping[str, str]])
assert_type(vm.self_link, pulumi.Output[str])

GkeNodePool("a", node_ipv4_cidr_block="10.160.0.0/21")  # wrong
DataprocCluster("a", regoin="r", allow_replace=True)  # wrong
ComputeInstance("a", machine_tpye="e2-small")  # wrong
ComputeInstance("a", boot_disk={"initialize_params": {"imgae": "i"}})  # wrong key
ComputeInstance("a", scheduling={"preemptibel": True}, allow_replace=True)  # wrong key
ComputeInstance("a", can_ip_forward="yes")  # wrong
ComputeInstance("a", allow_replace=1)  # wrong
ComputeInstance("a", self_link="an output")  # wrong
ComputeInstance("a", gcp.container.ClusterArgs())  # wrong
GkeCluster.get("a", "id")  # wrong
cluster.endpiont  # wrong
vm.kubeconfig  # wrong
"""


def mistakes(venv):
    """The lines of PROGRAM that mypy can know to be wrong with the pulumi-gcp that `venv` has."""
    package = venv.evaluate("from importlib.util import find_spec; print(find_spec('pulumi_gcp').origin)")
    # Older releases hide their TypedDicts from mypy.
    hidden = "if not MYPY:" in Path(package).with_name("dataproc").joinpath("_inputs.py").read_text("utf-8")
    marks = ("# wrong",) if hidden else ("# wrong", "# wrong key")
    return [line for line in PROGRAM.splitlines() if line.endswith(marks)]


def rejected(venv, directory, program):
    """The lines of `program` in which mypy finds an error, with the library that `venv` has."""
    cache, shared = directory / "cache", ROOT / os.environ.get("MYPY_CACHE_DIR", ".mypy_cache")
    if shared.exists() and not cache.exists():
        # `make typecheck` has read pulumi_gcp already, which is most of the work.
        shutil.copytree(shared, cache)
    (directory / "program.py").write_text(program)
    options = [f"--config-file={ROOT / 'pyproject.toml'}", f"--cache-dir={cache}"]
    command = [sys.executable, "-m", "mypy", *options, f"--python-executable={venv.python}", "program.py"]
    done = subprocess.run(command, cwd=directory, capture_output=True, text=True)
    print(*(line for line in done.stdout.splitlines() if ": note: " not in line), done.stderr, sep="\n")
    assert re.search(r"(checked|in) 1 source file", done.stdout), "mypy did not finish"
    errors = re.findall(r"^(.*?):(\d+): error: ", done.stdout, re.MULTILINE)
    assert {file for file, _ in errors} <= {"program.py"}
    return [program.splitlines()[number - 1] for number in sorted({int(line) for _, line in errors})]
