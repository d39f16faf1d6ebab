import subprocess
import sys

import pulumi_gcp_steady.components
import pulumi_gcp_steady.diff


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
