import re
import subprocess
import sys
from collections import Counter

import pulumi_gcp_steady.components
import pulumi_gcp_steady.diff
from sandbox.toolchain import ROOT


def test_the_public_names():
    assert pulumi_gcp_steady.components.__all__ == [
        "ArgumentError",
        "ComputeInstance",
        "DataprocCluster",
        "GkeCluster",
        "GkeNodePool",
        "Refused",
        "StateError",
        "SteadyError",
    ]
    assert pulumi_gcp_steady.diff.__all__ == ["UNKNOWN", "Change", "Plan", "Verdict", "diff"]


def test_importing_the_components_loads_no_google_client():
    code = "import sys, pulumi_gcp_steady.components; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    ).stdout.split()
    assert "pulumi_gcp_steady.providers.update" in loaded
    assert [
        name for name in loaded if name.startswith(("google.cloud", "google.auth", "google.api_core"))
    ] == []


def test_no_two_shipped_classes_share_a_name():
    files = (file for folder in ("cli", "components", "providers") for file in (ROOT / folder).rglob("*.py"))
    names = Counter(name for file in files for name in re.findall(r"(?m)^class (\w+)", file.read_text()))
    assert [name for name, count in names.items() if count > 1] == []
