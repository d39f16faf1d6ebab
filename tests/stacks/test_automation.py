"""Inline programs of the Automation API share a process, and must share nothing else."""

import json
import subprocess
import sys

from tests.stacks.app import cluster_id

DRIVER = """
import json, sys
from concurrent.futures import ThreadPoolExecutor
from pulumi import automation as auto
from pulumi_gcp_steady.components import GkeCluster

def deploy(name, description, cache):
    def program():
        addons = {"dns_cache_config": {"enabled": cache}}
        GkeCluster("prod", name=name, location="us-central1-a", initial_node_count=1,
                   description=description, addons_config=addons)

    stack = auto.create_or_select_stack(name, project_name="inline", program=program)
    settings = json.loads(sys.argv[1])
    stack.set_all_config({f"gcp:{key}": auto.ConfigValue(value) for key, value in settings.items()})
    try:
        stack.preview()
        return stack.up().summary.result
    except auto.CommandError as error:
        return "refused" if "description: 'b' -> 'a'" in str(error) else str(error)

with ThreadPoolExecutor() as threads:
    created = list(threads.map(deploy, "ab", "ab", (False, False)))
    print(json.dumps(created + list(threads.map(deploy, "ab", "aa", (True, True)))))
"""


def test_two_stacks_in_one_process_are_judged_apart(app):
    app.stack.require("stack", "ls")  # Installs the plugin.
    command = [sys.executable, "-c", DRIVER, json.dumps(app.box.provider_config())]
    done = subprocess.run(command, env=app.box.env, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    print(*json.loads(done.stdout))
    assert json.loads(done.stdout) == ["succeeded", "succeeded", "succeeded", "refused"]
    assert (app.dns_cache("a"), app.dns_cache("b")) == (True, False)
    assert app.cloud.get(cluster_id("b"))["description"] == "b"
