"""Whether a VM may be stopped for a change, and could be started again."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ..decision.diff import routed
from ..decision.model import Change, Facts, Verdict
from ..fields.catalog import Field
from ..fields.rules import STOPS, Impossible, Sides
from ..fields.values import Tree, dig
from .routes import MACHINE

_NO_STOPPING = Impossible(
    "",
    "the VM has to be stopped for this",
    hint="Set allow_stopping_for_update=True, or stop the VM with desired_status='TERMINATED'.",
)
_NO_STOPPING_FOR_DRIFT = replace(
    _NO_STOPPING,
    hint=f"{_NO_STOPPING.hint} To keep the live value, write it in the code or list it in ignore_changes.",
)
_NO_KEY = Impossible(
    "",
    "the VM has to be stopped, and could not start again without the key of an encrypted disk",
    hint="Set disk_encryption_key_raw or disk_encryption_key_rsa on each disk that has a key of your own.",
)


def stays_stopped(declared: Tree) -> bool:
    """Returns True if the code asks for a stopped VM, which is then owed no start."""
    return bool(declared.get("desired_status") == "TERMINATED")


def review(root: Field, changes: Sequence[Change], facts: Facts, sides: Sides) -> list[Change]:
    declared, _, state = sides
    wanted = declared.get("desired_status")
    runs = state.get("current_status", "RUNNING") == "RUNNING" and not stays_stopped(declared)

    def reviewed(change: Change) -> Change:
        if change.disruption is not STOPS or change.rule is None:
            return change
        # Routes come after pulumi-gcp's update, which starts a VM that is meant to run.
        if not (runs or (change.verdict is Verdict.ROUTED and wanted == "RUNNING")):
            return replace(change, rule=replace(change.rule, disruption=""))
        if declared.get("allow_stopping_for_update") is not True:
            return change.refused(_NO_STOPPING_FOR_DRIFT if change.drift else _NO_STOPPING)
        given = _disks_with(declared, "disk_encryption_key_raw", "disk_encryption_key_rsa")
        return change.refused(_NO_KEY) if given < _disks_with(state, "disk_encryption_key_sha256") else change

    found = list(map(reviewed, changes))
    return _by_route(found) if facts.routes_stops else found


def _by_route(changes: list[Change]) -> list[Change]:
    """Returns `changes` with pulumi-gcp's stop left to a route, if that can make all that the stop is for."""
    stops = [each for each in changes if each.verdict is Verdict.PASSED and each.disruption is STOPS]
    if not all(MACHINE.carries(str(each.path[0])) for each in stops):
        return changes
    why = "pulumi-gcp would leave the VM stopped if this failed"
    return [routed(each, MACHINE, why) if each in stops else each for each in changes]


def _disks_with(vm: Tree, *names: str) -> int:
    attached = vm.get("attached_disks")
    disks = [vm.get("boot_disk"), *(attached if isinstance(attached, list) else [attached])]
    return sum(any(dig(disk, name) for name in names) for disk in disks)
