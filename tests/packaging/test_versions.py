"""The ends of the supported ranges, each in a venv with its own dependencies."""

import os
import re
import shutil
import subprocess
import zipfile
from pathlib import Path

import pytest

from tests.packaging import typechecking
from tests.packaging.installing import ROOT, Venv

pytestmark = pytest.mark.slow


def find_python(version):
    """An interpreter on PATH or in pyenv, whose shims are on PATH even for versions that they do not run."""
    name = f"python{version}"
    pyenv = Path(os.environ.get("PYENV_ROOT") or Path.home() / ".pyenv")
    for candidate in (shutil.which(name), *sorted(pyenv.glob(f"versions/{version}.*/bin/{name}"))):
        if candidate and subprocess.run([candidate, "-c", ""], capture_output=True).returncode == 0:
            return candidate
    pytest.skip(f"{name} is not installed.")


def floors(wheel):
    """Each dependency, pinned to the lowest version that the wheel allows."""
    with zipfile.ZipFile(wheel) as archive:
        (metadata,) = (name for name in archive.namelist() if name.endswith(".dist-info/METADATA"))
        requirements = re.findall(r"^Requires-Dist: (.*)", archive.read(metadata).decode(), re.MULTILINE)
    return [re.sub(r"^([\w.-]+).*>=([\d.]+).*", r"\1==\2", each) for each in requirements]


@pytest.fixture(scope="module", params=["3.10-lowest", "3.13-newest"])
def venv(request, wheel, tmp_path_factory):
    python, end = request.param.split("-")
    venv = Venv(tmp_path_factory.mktemp(end), find_python(python))
    venv.install(wheel, *(floors(wheel) if end == "lowest" else ()))
    assert venv.version("pulumi-gcp").split(".")[0] == ("9" if end == "lowest" else "10")
    print(*(f"{name} {venv.version(name)}" for name in ("pulumi", "pulumi-gcp", "google-auth")), sep=", ")
    yield venv
    shutil.rmtree(venv.dir)


def test_the_example_deploys_takes_routed_changes_and_refuses_a_replacement(venv, box):
    stack = box.stack((ROOT / "__main__.py").read_text(), python=venv.python)
    assert (created := stack.up()).ok, created
    assert (preview := stack.preview()).ok, preview
    assert preview.steps == []
    resources = box.cloud.ids()
    (pool_id,) = box.cloud.ids("*/nodePools/gpu*")

    box.cloud.clear_requests()
    stack.set_config("dnsCache", "true")
    stack.set_config("gpuDriver", "LATEST")
    assert (updated := stack.up()).ok, updated
    cluster = box.cloud.get(pool_id.partition("/nodePools/")[0])
    (gpu,) = box.cloud.get(pool_id)["config"]["accelerators"]
    assert cluster["addonsConfig"]["dnsCacheConfig"] == {"enabled": True}
    assert gpu["gpuDriverInstallationConfig"] == {"gpuDriverVersion": "LATEST"}
    assert len(box.cloud.writes()) == 2
    assert (refreshed := stack.refresh()).ok, refreshed
    assert (preview := stack.preview()).ok, preview
    assert preview.steps == []

    box.cloud.clear_requests()
    stack.set_config("spot", "true")
    refused = stack.up()
    assert not refused.ok
    assert "node_config.spot: False -> True" in refused.text
    assert "Traceback" not in refused.text
    assert box.cloud.writes() == []
    assert box.cloud.ids() == resources

    stack.set_config("spot", None)
    assert (destroyed := stack.destroy()).ok, destroyed
    assert box.cloud.ids("*/clusters/*") + box.cloud.ids("*/instances/*") == []


def test_the_types_hold(venv, tmp_path):
    assert typechecking.rejected(venv, tmp_path, typechecking.PROGRAM) == typechecking.mistakes(venv)
    assert typechecking.rejected(venv, tmp_path, (ROOT / "__main__.py").read_text()) == []
    misspelt = 'GkeCluster("a", locaton="z")'
    program = f"from pulumi_gcp_steady.components import GkeCluster\n{misspelt}\n"
    assert typechecking.rejected(venv, tmp_path, program) == [misspelt]
