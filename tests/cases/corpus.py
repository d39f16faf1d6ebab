"""Runs the cases in `data/` on the real engine, all in one stack. Their expected answers are model-labelled.

A case gives the arguments of one resource (`before`), what the API makes of them (`server`), a later change
outside Pulumi (`drift`), the user's edit (`after`) and the right plan after a refresh (`expect`).
"""

from __future__ import annotations

import copy
import json
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sandbox.emulator.documents import merge
from sandbox.harness import PROJECT, Result, Sandbox, SandboxError
from sandbox.standin.schema import CLUSTER
from sandbox.standin.values import reveal

_HOST = f"projects/{PROJECT}/locations/us-central1/clusters/host"
_KINDS = {
    "container.Cluster": ("GkeCluster", "locations/{location}/clusters"),
    "container.NodePool": ("GkeNodePool", "locations/{location}/clusters/host/nodePools"),
    "dataproc.Cluster": ("DataprocCluster", "regions/{region}/clusters"),
    "compute.Instance": ("ComputeInstance", "zones/{zone}/instances"),
}


@dataclass(frozen=True)
class Case:
    name: str
    number: int
    data: dict[str, Any]

    @property
    def expect(self) -> str:
        return str(self.data["expect"])


CASES = [
    Case(path.stem, number, json.loads(path.read_text()))
    for number, path in enumerate(sorted(Path(__file__).with_name("data").glob("*.json")))
]


def expecting(*answers: str) -> list[Case]:
    return [case for case in CASES if case.expect in answers]


class Fleet:
    """A stack with a resource for each case, deployed from `before`, drifted and refreshed."""

    def __init__(
        self, box: Sandbox, plain: bool, cases: Iterable[Case] = CASES, plugin: bool = False
    ) -> None:
        self.box, self.cases = box, list(cases)
        self._prefix = "plain" if plain else "steady"
        self.stack = box.stack("", name=self._prefix)
        if plugin:
            self.stack.steady("init").check_returncode()
        _ensure_host(box)
        for case in self.cases:
            box.cloud.on_create(self.id(case), case.data.get("server") or {})
        self.write(plain=plain)
        _require(self.stack.up())
        for case in self.cases:
            box.cloud.patch(self.id(case), case.data.get("drift") or {})
        _require(self.stack.refresh())

    def cloud_name(self, case: Case) -> str:
        return f"{self._prefix}-{case.number:02}"

    def id(self, case: Case) -> str:
        collection = _KINDS[case.data["resource"]][1].format(**case.data["before"])
        return f"projects/{PROJECT}/{collection}/{self.cloud_name(case)}"

    def write(self, edited: Collection[Case] = (), *, plain: bool = False, approved: bool = False) -> None:
        lines = ["import pulumi_gcp as gcp" if plain else "from pulumi_gcp_steady import components"]
        for case in self.cases:
            arguments = copy.deepcopy(case.data["before"]) | {"name": self.cloud_name(case)}
            merge(arguments, case.data.get("after", {}) if case in edited else {})
            if approved and case.expect == "replace":
                arguments["allow_replace"] = True
            kind = case.data["resource"]
            maker = f"gcp.{kind}" if plain else f"components.{_KINDS[kind][0]}"
            lines.append(f"{maker}({case.name!r}, **{arguments!r})")
        self.stack.write("\n".join(lines))


def ops(result: Result, case: Case) -> list[str]:
    """The steps for a case's resource and for its ledger."""
    return [step.op for step in result.steps if step.name in (case.name, f"{case.name}-ledger")]


def said(messages: Iterable[str], case: Case) -> list[str]:
    return [text for text in messages if f'"{case.name}"' in text]


def planned(preview: Result, case: Case) -> str:
    """What a preview has in store for a case: `same`, `update`, `replace` (even if refused) or `error`."""
    steps, errors = ops(preview, case), said(preview.errors, case)
    if "replace" in steps or any("would replace" in text or "would rebuild" in text for text in errors):
        return "replace"
    if errors or set(steps) - {"update"}:
        return "error"
    return "update" if steps else "same"


def score(box: Sandbox, plain: bool) -> dict[str, bool]:
    """For each case, whether its edit is planned rightly: by plain pulumi-gcp, or else by this library."""
    return marks(Fleet(box, plain), plain)


def marks(fleet: Fleet, plain: bool) -> dict[str, bool]:
    fleet.write(fleet.cases, plain=plain)
    preview = fleet.stack.preview()
    return {
        case.name: reached(preview, case) and planned(preview, case) == case.expect for case in fleet.cases
    }


def reached(result: Result, case: Case) -> bool:
    """Whether the engine got as far as the case's resource, without which an empty plan proves nothing."""
    begun = (event["resourcePreEvent"]["metadata"] for event in result.events if "resourcePreEvent" in event)
    return any(step["type"].startswith("gcp:") and step["urn"].endswith(f"::{case.name}") for step in begun)


def _ensure_host(box: Sandbox) -> None:
    if box.cloud.get(_HOST) is None:
        bridge = box.bridge()
        arguments = {"name": "host", "location": "us-central1", "initialNodeCount": 1}
        bridge.create(CLUSTER, reveal(bridge.check(CLUSTER, "host", arguments).inputs))


def _require(result: Result) -> None:
    if not result.ok:
        raise SandboxError(result.text)
