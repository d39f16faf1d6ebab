"""Inline programs of the Automation API: they share a process and nothing else, and can have the plugin."""

import json
import re
import subprocess
import sys

import pytest

from tests.stacks.app import cluster_id, examples, vm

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


def inline(app, body, *, options=""):
    """Runs the recipe of the docs, from outside the project's folder."""
    (recipe,) = examples("docs/running.md")
    if options:
        recipe = recipe.replace("work_dir=", f"{options}, work_dir=")
    preamble = f"import pulumi_gcp as gcp\nPROJECT = {str(app.stack.dir)!r}\ndef program():\n    {body}\n"
    app.write()
    words = [sys.executable, "-c", preamble + recipe]
    return subprocess.run(words, cwd=app.box.directory, env=app.box.env, capture_output=True, text=True)


@pytest.mark.slow
def test_the_recipe_stays_guarded_and_a_dropped_plugin_is_noticed(app):
    app.switch("init")
    created = inline(app, vm(plain=True))
    assert created.returncode == 0, created.stderr
    assert "steady:approve" in inline(app, "pass").stderr
    assert app.writes() == []

    rewriting = "project_settings=auto.ProjectSettings('demo', 'python')"
    assert "stop here" in inline(app, "raise SystemError('stop here')", options=rewriting).stderr
    # As the SDK has rewritten it, the file also names this process's folder as the program's.
    project = app.stack.dir / "Pulumi.yaml"
    project.write_text(re.sub("main: .*", "", project.read_text()))
    assert "ran without it" in app.check(vm(plain=True)).stdout
