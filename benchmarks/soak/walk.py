"""One random walk, and what must hold after each of its steps."""

from __future__ import annotations

import random
import re
from collections.abc import Callable, Collection
from typing import Any

from benchmarks.soak.knobs import KNOBS, Knob, program
from sandbox.emulator import Fault
from sandbox.harness import Result, Sandbox
from tests.stacks.app import App, cluster_id, has_our_traceback, killed_up, pool_id, vm_id

_WRITES = ("PUT|POST|PATCH", "")
_FAULTS: tuple[tuple[Any, dict[str, Any]], ...] = (
    ("busy", {}),
    ("drop", {}),
    ("stale", {}),
    ("lost_reply", {}),
    ("status", {"status": 429}),
    ("status", {"status": 503}),
    ("status", {"status": 403, "message": "injected"}),
    ("operation_error", {"message": "injected"}),
)
_OTHER_VERSION = "9.1.0"
_POOL_WRITES = ("PUT|POST|DELETE", "/locations/")
_IN_A_ROLLOVER: tuple[tuple[Any, dict[str, Any]], ...] = (("stockout", {}), ("before", {}), ("after", {})) * 3
#: The knobs that replace a pool, with its cluster.
_ROLLED = {"spot": "prod", "inline_spot": "inline"}
#: What an approved replacement of each resource may delete.
_COVERED = {"prod": {"prod", "work", "default-pool"}, "work": {"work"}, "inline": {"a"}}


class Broken(Exception):
    """A promise did not hold."""


class Walk:
    def __init__(self, box: Sandbox, seed: int, log: Callable[[str], None], plugin: bool) -> None:
        self.app, self.random, self.log, self.plugin = App(box), random.Random(seed), log, plugin
        #: The program has pulumi-gcp's own classes, which it does only under the plugin.
        self.plain, self.version = plugin, ""
        self.code = {knob.name: knob.values[0] for knob in KNOBS}
        #: Changed behind Pulumi's back since the last refresh, so no run can be expected to know.
        self.unseen: set[str] = set()
        #: Left out of the code, and a run said that this has no effect.
        self.excused: set[str] = set()
        self._reported = self._strict = False
        self._by_token: set[str] = set()
        #: A run that was cut off may have added the extra pool, so it counts as there.
        self._pool_in_doubt = False
        # Odd seeds start by adopting what plain pulumi-gcp has deployed.
        if plugin and not seed % 2:
            self.app.switch("init")
        self.app.up(*program(self.code, plain=plugin or bool(seed % 2)))
        if plugin:
            self.app.switch("init")
        self._converge()

    def step(self) -> str:
        """Takes one step, and returns its kind. Raises Broken."""
        weights = {
            self.edit: 6,
            self.drift: 3,
            self.refresh: 3,
            self.refreshing_edit: 1,
            self.fault: 4,
            self.kill: 2,
            self.target: 1,
            self.refusal: 1,
            self.replacement: 1,
            self.rollover: 2,
            self.copy: 2,
            self.revert: 1,
            self.approve: 1,
            self.switch: 2,
            self.upgrade: 1,
        }
        (action,) = self.random.choices(list(weights), list(weights.values()))
        self.log(action.__name__)
        self._reported = False
        action()
        return action.__name__

    def edit(self) -> None:
        self._turn()
        self._converge()

    def drift(self) -> None:
        knob = self.random.choice(
            [each for each in KNOBS if each.drifts and self.code[each.name] is not None]
        )
        value = self._other(knob, knob.read(self.app.cloud))
        self.log(f"  {knob.name} drifts to {value!r}")
        knob.drift(self.app.cloud, value)
        self.unseen.add(knob.name)
        self._converge()

    def refresh(self) -> None:
        self._refresh("for its own sake")
        self._converge()

    def refreshing_edit(self) -> None:
        self._turn()
        self.unseen.clear()
        self._converge("--refresh")

    def fault(self) -> None:
        before = self._turn()
        kind, details = self.random.choice(_FAULTS)
        skip = self.random.randrange(3)
        self.log(f"  {kind} {details} on write {skip}")
        self.app.cloud.inject(Fault(*_WRITES, kind, skip=skip, **details))
        result = self._up()
        self.app.cloud.clear_faults()
        if not result.ok and not any("error" in line.lower() for line in result.text.splitlines()):
            raise Broken(f"The run failed and did not say why:\n{result.text}")
        self._carry_on(before)

    def kill(self) -> None:
        before = self._turn()
        when, skip = self.random.choice(["before", "after"]), self.random.randrange(2)
        self.log(f"  {when} write {skip}")
        pending = killed_up(self.app, *self._program(), at=_WRITES, when=when, skip=skip)
        # To the plugin, a refresh would make the VM look as if it had been stopped by hand.
        stopped = self.plugin and self.app.cloud.get(vm_id())["status"] != "RUNNING"
        if any(token.startswith("gcp:") for token in pending) and not stopped:
            self._refresh("pulumi-gcp's own update was cut off")
        self._carry_on(before)

    def target(self) -> None:
        before = self._turn()
        children = [
            each["urn"] for each in self.app.state() if each.get("custom") and "pulumi:" not in each["type"]
        ]
        self.log(f"  {(urn := self.random.choice(children))}")
        self._require(self._up("--target", urn))
        self._carry_on(before)

    def refusal(self) -> None:
        before = self._turn()
        knob = self._turn_one([each for each in KNOBS if each.fixed])
        self._strict = True
        result, self._strict = self._up(), False
        if result.ok or "steady:approve." not in result.text:
            raise Broken(f"{knob.name} was not refused:\n{result.text}")
        self.code[knob.name] = before[knob.name]
        self._carry_on(before)

    def replacement(self) -> None:
        self._turn()
        self._converge(approved={self._turn_one([each for each in KNOBS if each.fixed]).resource})

    def copy(self) -> None:
        """Somebody changes the cloud, and the code follows."""
        self.drift()
        self._refresh("to see the cloud's values")
        self.code |= {each.name: each.read(self.app.cloud) for each in KNOBS if self._has_drifted(each)}
        self._without_a_write()

    def revert(self) -> None:
        before = self._turn()
        self._converge()
        self.code = before
        self._converge()

    def approve(self) -> None:
        """By the token that the refusal prints."""
        knob = self._turn_one([each for each in KNOBS if each.fixed])
        self.app.write(*self._program())
        self.app.approve(self.app.stack.preview())
        self._by_token = {knob.resource}
        self._converge()
        self._by_token = set()

    def switch(self) -> None:
        """Between the components alone, the components under the plugin, and the plugin alone."""
        if self.plugin and (self.plain or self.random.random() < 0.5):
            self._refresh("as the way out of the components starts")
            self._converge()
            self.plain = not self.plain
        else:
            self.plugin = not self.plugin
            self.app.stack.steady(*["init"] if self.plugin else ["uninstall", "--force"]).check_returncode()
        self.log(f"  plugin: {self.plugin}, plain classes: {self.plain}")
        self._without_a_write()

    def upgrade(self) -> None:
        """Another version of pulumi-gcp, in the same update as a replacement or other edits."""
        self.version = "" if self.version else _OTHER_VERSION
        self.app.box.install_plugin(_OTHER_VERSION, self.app.stack.python)
        self.random.choice([self.edit, self.approve])()

    def _has_drifted(self, knob: Knob) -> bool:
        declared = self.code[knob.name]
        return knob.drifts and declared is not None and knob.read(self.app.cloud) != declared

    def _without_a_write(self) -> None:
        unseen = bool(self.unseen)
        result = self._require(self._up())
        if self.app.writes() and not (unseen or self.excused):
            raise Broken(f"That wrote {self.app.writes()}:\n{result.text}")
        self._converge()

    def rollover(self) -> None:
        """A pool rolls over, with a fault or a kill at one of its writes, and is finished or taken back."""
        before, cloud = dict(self.code), self.app.cloud
        knob = self._turn_one([each for each in KNOBS if each.name in _ROLLED])
        where, approved = cluster_id(_ROLLED[knob.name]), {knob.resource}
        counts = [cloud.running_nodes(where).total()]

        def count_nodes() -> None:
            def count(request: object) -> None:
                counts.append(cloud.running_nodes(where).total())

            cloud.inject(Fault("*", "", "after", None, callback=count))

        self.app.stack.set_config("steady:rollover", True)
        count_nodes()
        skip, (kind, details) = self.random.randrange(6), self.random.choice((*_FAULTS, *_IN_A_ROLLOVER))
        self.log(f"  {kind} {details} on write {skip}")
        if kind in ("before", "after"):
            killed_up(self.app, *self._program(approved), at=_POOL_WRITES, when=kind, skip=skip)
        else:
            at = ("POST", "/nodePools$") if kind == "stockout" else _POOL_WRITES
            cloud.inject(Fault(*at, kind, skip=skip % 2 if kind == "stockout" else skip, **details))
            self._up(approved=approved)
        cloud.clear_faults()
        count_nodes()
        if self.random.random() < 0.4:
            self.log("  reverted")
            self.code = before
            if self.plugin and not cloud.ids("*/nodePools/*-tmp-*"):
                self._refresh("the plugin may have been killed after the last write")
        self._converge(approved=approved)
        cloud.clear_faults()
        self.app.stack.set_config("steady:rollover", False)
        if min(counts) < counts[0] or cloud.ids("*/nodePools/*-tmp-*"):
            raise Broken(f"Running nodes were {counts}, and the pools are {cloud.ids('*/nodePools/*')}.")

    def _program(self, approved: Collection[str] = ()) -> list[str]:
        """For plain classes the stack's config approves, as it does everywhere for a pool that leaves."""
        self._pool_in_doubt |= self.code["extra_pool"]
        has_pool = self._pool_in_doubt or self.app.cloud.get(pool_id("b", "inline"))
        lacks_pool = has_pool and not self.code["extra_pool"]
        everything = (approved and self.plain) or (lacks_pool and not self._strict)
        self.app.stack.set_config("steady:approveAll", bool(everything))
        return program(self.code, () if self.plain else approved, self.plain, self.version)

    def _refresh(self, why: str) -> None:
        self.log(f"  refreshed: {why}")
        self._require(self.app.stack.refresh())
        self.unseen.clear()

    def _turn(self) -> dict[str, Any]:
        """Edits up to four settings that need no approval, and returns the code as it was."""
        before = dict(self.code)
        for _ in range(self.random.randint(1, 4)):
            self._turn_one([each for each in KNOBS if not each.fixed])
        return before

    def _turn_one(self, knobs: list[Knob]) -> Knob:
        knob = self.random.choice(knobs)
        dropped = knob.unset is not None and self.random.random() < 0.3
        self.code[knob.name] = value = None if dropped else self._other(knob, self.code[knob.name])
        self.log(f"  {knob.name} = {value!r}")
        return knob

    def _other(self, knob: Knob, value: Any) -> Any:
        return self.random.choice([each for each in knob.values if each != value])

    def _carry_on(self, before: dict[str, Any]) -> None:
        """After a run that may have ended half way, the user either runs again or takes the edit back."""
        if self.random.random() < 0.4:
            self.log("  reverted")
            self.code = before
        self._converge()

    def _up(self, *args: str, approved: Collection[str] = ()) -> Result:
        self.app.write(*self._program(approved))
        result: Result = self.app.stack.up(*args)
        allowed = {"b"}.union(*(_COVERED.get(name, {name}) for name in {*approved, *self._by_token}))
        if deleted := {name.partition("-tmp-")[0] for name in self.app.deletions()} - allowed:
            raise Broken(f"{deleted} deleted without approval:\n{result.text}")
        if has_our_traceback(result):
            raise Broken(result.text)
        self._reported |= "will have no effect" in result.text
        return result

    def _converge(self, *args: str, approved: Collection[str] = ()) -> None:
        """One `up` makes the cloud match the code, or names what it left. Then nothing is planned."""
        result = self._up(*args, approved=approved)
        if not result.ok and (cause := re.search("fingerprint|Run `pulumi refresh`", result.text)):
            # pulumi-gcp's state is behind: after a failure of its own update, or after a rollover.
            self._refresh(f"the run said {cause[0]!r}")
            result = self._up(approved=approved)
        if "left for the next `pulumi up`" in self._require(result).text:
            self.log("  one more up, as the run asked")
            result = self._require(self._up())
        for knob in KNOBS:
            if knob.shows_at:
                self._compare(knob, result)
        if self.app.cloud.get(vm_id())["status"] != "RUNNING":
            raise Broken(f"The VM was left stopped:\n{result.text}")
        self._pool_in_doubt = False
        self.app.write(*self._program())
        preview = self._require(self.app.stack.preview())
        if preview.steps or (preview.warnings and not self.excused):
            raise Broken(f"The next preview is not empty:\n{preview.text}\nThe update was:\n{result.text}")

    def _compare(self, knob: Knob, result: Result) -> None:
        live, declared = knob.read(self.app.cloud), self.code[knob.name]
        if live == (knob.unset if declared is None else declared):
            self.excused.discard(knob.name)
        elif declared is None and (knob.name in self.excused | self.unseen or self._reported):
            self.log(f"  {knob.name} stays {live!r}")
            self.excused.add(knob.name)
        elif knob.name not in self.unseen:
            raise Broken(f"{knob.name} is {live!r}, and the code says {declared!r}:\n{result.text}")

    def _require(self, result: Result) -> Result:
        if not result.ok:
            raise Broken(result.text)
        return result
