"""Running one trial with Pulumi, and judging it by the cloud's own answers."""

from __future__ import annotations

import json
import re
import tempfile
from collections.abc import Generator, Iterator
from string import Template
from typing import Any, TextIO

from sandbox.harness import Result, Sandbox, SandboxError, Stack
from tests.cases.test_cases import contains
from tools.google.gateway import relay
from tools.google.site import Site, Unconfirmed
from tools.google.trials import CLUSTER, Claim, GoogleTrial, merged


class _Relayed(Sandbox):
    def __init__(self, folder: str, settings: dict[str, str], warm: bool) -> None:
        super().__init__(folder, warm=warm)
        self._settings = settings

    def provider_config(self) -> dict[str, str]:
        return super().provider_config() | self._settings


def prove(site: Site, trial: GoogleTrial, log: TextIO) -> Generator[Claim, None, None]:
    """Yields each claim that is confirmed, and raises Unconfirmed for the first that is not."""
    site.prepare()
    quick = not site.gateway.target.real
    settings = {"project": site.values["project"]} | ({"pollInterval": "20ms"} if quick else {})
    with (
        tempfile.TemporaryDirectory() as folder,
        relay(site.gateway) as endpoints,
        _Relayed(folder, settings | endpoints, quick) as box,
    ):
        try:
            yield from _Proof(box, site, trial, log).claims()
        except SandboxError as error:
            raise Unconfirmed(str(error)) from None


class _Proof:
    def __init__(self, box: Sandbox, site: Site, trial: GoogleTrial, log: TextIO) -> None:
        self._site, self._trial, self._log = site, trial, log
        self._box, self._arguments, self._imported_as = box, trial.arguments, ""
        self._stack = self._new_stack()

    def _new_stack(self) -> Stack:
        stack = self._box.stack("")
        stack.set_config("gcp:accessToken", self._box.provider_config()["accessToken"], secret=True)
        return stack

    def claims(self) -> Iterator[Claim]:
        self._update()
        self._pulumi("refresh")
        for claim in self._trial.claims:
            if claim.by_hand:
                self._site.meddle(claim.by_hand)
            if claim.with_job:
                self._site.start_job()
            if claim.imported_as:
                self._stack, self._imported_as = self._new_stack(), self._filled(claim.imported_as)
                self._stack.steady("init")
            if claim.edit or claim.by_hand or claim.imported_as:
                self._apply(claim)
                self._imported_as = ""
                self._stack.write(self._program())
                self._pulumi("refresh")
            if claim.with_job and (state := self._site.read("job")["status"]["state"]) != "DONE":
                raise Unconfirmed(f"The job has not ended well, but is in the state {state}.")
            live = self._site.read(self._trial.kind)
            if "_disk" in claim.live:
                live = live | {"_disk": self._site.read("disk")}
            if not contains(live, wanted := self._filled(claim.live)):
                raise Unconfirmed(f"The cloud does not have {json.dumps(wanted)}.")
            if steps := self._pulumi("preview").steps:
                planned = ", ".join(f"{step.op} {step.name} {step.diffs}" for step in steps)
                raise Unconfirmed(f"After a refresh, the preview still plans: {planned}.")
            yield claim

    def _apply(self, claim: Claim) -> None:
        self._arguments = merged(self._arguments, claim.edit)
        start = len(self._site.gateway.exchanges)
        self._stack.set_config("steady:approveAll", claim.approved or None)
        self._update(*["--refresh"] * bool(claim.by_hand))
        self._stack.set_config("steady:approveAll", None)
        sent = (each for each in self._site.gateway.exchanges[start:] if each.is_write and each.status == 200)
        writes = "".join(f"{each.sender} {each.method} {each.path.rpartition('/')[2]};" for each in sent)
        if not re.fullmatch(claim.writes, writes):
            raise Unconfirmed(
                f"The update's writes were not the expected ones: {writes or 'there were none'}"
            )

    def _update(self, *options: str) -> None:
        self._stack.write(self._program())
        self._pulumi("up", *options)

    def _program(self) -> str:
        lines, ties = ["import pulumi", "from pulumi_gcp_steady import components"], ""
        if self._imported_as:
            ties = f", opts=pulumi.ResourceOptions(import_={self._imported_as!r})"
        if self._trial.kind == "GkeNodePool":
            host = self._filled(CLUSTER | {"initial_node_count": 1, "remove_default_node_pool": True})
            lines.append(f"host = components.GkeCluster('host', **{host!r})")
            ties = " | {'cluster': host.name}"
        lines.append(f"components.{self._trial.kind}('it', **{self._filled(self._arguments)!r}{ties})")
        return "\n".join(lines)

    def _filled(self, value: Any) -> Any:
        return json.loads(Template(json.dumps(value)).substitute(self._site.values))

    def _pulumi(self, command: str, *options: str) -> Result:
        # The resources' own timeouts apply. The sandbox's would end a real update.
        result = self._stack.start(command, *options).wait(None)
        print(f"$ pulumi {command}\n{result.text}", file=self._log, flush=True)
        if not result.ok:
            raise Unconfirmed(f"`pulumi {command}` failed: {next(iter(result.errors), result.text)}")
        return result
