"""Takes a walk's steps on a pair of stacks. Each method that a step's kind names takes that step."""

import json
import tempfile
import traceback
from pathlib import Path

from sandbox import pair as sandbox_pair
from sandbox.emulator import Fault
from sandbox.harness import Sandbox
from tests.stacks.app import cluster_id, tokens
from tests.twin import announced
from tests.twin.announced import snapshot
from tests.twin.knobs import IDS, KNOBS, OTHERS
from tests.twin.pair import ASKS_FOR_A_REFRESH, Broken, Pair

_OTHER_VERSION = "9.1.0"
_POOL_WRITES = ("PUT|POST|DELETE", "/locations/[^/]*/clusters")
#: What goes with a resource that is replaced.
_TAKES_ALONG = {"prod": ("prod", "work")}


def take(walk, log=lambda text: None):
    """Returns how many steps held, any `Broken` promise, and in how many steps plain pulumi-gcp failed."""
    with (
        tempfile.TemporaryDirectory(prefix="twin-") as directory,
        Sandbox(Path(directory, "plain"), warm=True) as plain,
        Sandbox(Path(directory, "guarded"), warm=True) as guarded,
    ):
        walker, held, plain_failures = Walker(Pair(plain, guarded, walk.resources)), 0, 0
        try:
            walker.start(walk)
            for step in walk.steps:
                log(f"{walk.seed}: {step}")
                walker.pair.plain_failed = False
                getattr(walker, step.kind)(step)
                walker.pair.end_step()
                held, plain_failures = held + 1, plain_failures + walker.pair.plain_failed
        except Broken as broken:
            return held, broken, plain_failures
        except Exception as error:
            # One walk must not end the others.
            return held, Broken(type(error).__name__, traceback.format_exc()), plain_failures
        return held, None, plain_failures


class Walker:
    def __init__(self, pair):
        self.pair, self.app, self.code = pair, pair.guarded, pair.program.values
        self.is_current = sandbox_pair.engine_version() >= (3, 200)

    def start(self, walk):
        if walk.adopts:
            self.pair.write()
            self.pair.require(self.app.stack.up())
        self._seat(walk.seat != "components", walk.seat != "plugin")
        if walk.adopts:
            self.pair.update_plain()
            self._without_a_write()
        else:
            self.pair.update(["--skip-preview"])
        self.pair.end_step()

    def edit(self, step):
        self.code |= step.edits
        self.pair.update(step.flags)

    def again(self, step):
        self.pair.update(step.flags)

    def refresh(self, step):
        self.pair.refresh()
        self.pair.update(step.flags)

    def revert(self, step):
        before = dict(self.code)
        self.edit(step)
        self.code |= before
        self.pair.update(step.flags)

    def hand_then_edit(self, step):
        self.pair.change_by_hand(step.by_hand)
        if "version" in step.by_hand:
            # An automatic upgrade matters once it has been seen, and the pool is no longer left to it.
            self.pair.refresh()
            self.code["auto_upgrade"] = not step.other_way
        self.edit(step)

    def stop_then_edit(self, step):
        self.pair.change_by_hand(step.by_hand)
        self.edit(step)
        self.pair.change_by_hand({"power": "RUNNING"})
        # No preview could announce the stop of a VM that state has as stopped.
        self.pair.refresh()

    def drift(self, step):
        """`drift` is judged by what a refresh and an update then change."""
        pair = self.pair
        self.pair.change_by_hand(step.by_hand)
        report = json.loads(pair.audit(self.app.stack.steady("drift", "--format", "json")).stdout)
        before = snapshot(self.app.cloud)
        self.refresh(step)
        after = snapshot(self.app.cloud)
        for knob in (each for each in pair.knobs() if each.by_hand and self.code[each.name] is not None):
            findings = (
                each for each in report["findings"] if each["name"] == pair.program.name_of(knob.resource)
            )
            fields = [change["field"] for each in findings for change in each["changes"]]
            if any(announced.is_about(each, knob.shows_at) for each in fields) != (
                knob.read(before) != knob.read(after)
            ):
                raise Broken(
                    "drift", f"{knob.name}: {knob.read(before)!r}, then {knob.read(after)!r}", report
                )

    def copy(self, step):
        """Somebody changes the cloud, and the code follows."""
        self.pair.change_by_hand(step.by_hand)
        self.pair.refresh()
        self.code |= step.by_hand
        self.pair.update(step.flags)

    def unknown(self, step):
        known = ("extra_pool", "model", "scopes")
        names = {name for name, value in step.edits.items() if value is not None and name not in known}
        # A fixed value that turns out to be the same needs a token too.
        self.pair.program.unknown = names | set(step.fixed)
        self.edit(step)
        self.pair.program.unknown = set()

    def target(self, step):
        self._narrowed(step, "--target", self.pair.program.resources - {step.resource})

    def exclude(self, step):
        self._narrowed(step, "--exclude", {step.resource}) if self.is_current else self.target(step)

    def _narrowed(self, step, flag, left_out):
        pair = self.pair
        self.code |= step.edits
        flags, before = (*step.flags, flag, self._urn(step.resource)), snapshot(self.app.cloud)
        # Nothing in a walk depends on the resource, so the same ones are left out.
        flags += (f"{flag}-dependents",) if step.other_way else ()
        pair.update_plain(flags)
        result = pair.attempt(flags)
        after = snapshot(self.app.cloud)
        # pulumi-gcp's pool goes with a cluster that it replaces, targeted or not. Ours replaces none.
        if moved := [
            each.name
            for each in pair.knobs()
            if each.resource in left_out and each.read(before) != each.read(after)
        ]:
            raise Broken("wrote to a resource that was left out", moved, result.text)
        pair.update(["--skip-preview"])

    def fault(self, step):
        before = dict(self.code)
        self.code |= step.edits
        result = self.pair.disturbed(fault=step.fault)
        if result is None and any(token.startswith("gcp:") for token in self.pair.pending):
            # pulumi-gcp's own update was cut off.
            self.pair.refresh()
        if step.other_way:
            self.code |= before
            # The plain stack never sees these edits, which would have replaced the job there too.
            self.pair.lost[self.pair.plain] |= {"task"} if "job_team" in step.edits else set()
        self.pair.update(step.flags)

    kill = fault

    def rollover(self, step):
        """A pool rolls over, with a fault or a kill at one of its writes, and is finished or taken back."""
        pair, cloud, before = self.pair, self.app.cloud, dict(self.code)
        (resource,) = (KNOBS[name].resource for name in step.fixed)
        where = cluster_id("prod" if resource == "work" else "inline")
        # A size that was set by hand and is not in the code need not outlast the move.
        counts = [min(cloud.running_nodes(where).total(), self.code["nodes"] if resource == "work" else 1)]

        def count_nodes():
            cloud.inject(
                Fault(
                    "*",
                    "",
                    "after",
                    None,
                    callback=lambda _: counts.append(cloud.running_nodes(where).total()),
                )
            )

        self.code |= step.fixed
        self.app.stack.set_config("steady:rollover", True)
        count_nodes()
        kind, details, skip = step.fault
        fault, at = (
            (step.fault, _POOL_WRITES)
            if kind != "stockout"
            else ((kind, details, skip % 2), ("POST", "/nodePools$"))
        )
        pair.disturbed(approving=[resource], fault=fault, at=at)
        count_nodes()
        if step.other_way:
            self.code |= before
            if pair.has_plugin and not cloud.ids("*/nodePools/*-tmp-*"):
                # The plugin may have been killed after its last write.
                pair.refresh()
        pair.update(step.flags, approving=[resource])
        cloud.clear_faults()
        self.app.stack.set_config("steady:rollover", None)
        if min(counts) < counts[0] or cloud.ids("*/nodePools/*-tmp-*"):
            raise Broken("a rollover lost nodes", counts, cloud.ids("*/nodePools/*"))

    def refusal(self, step):
        before = {name: self.code[name] for name in step.fixed}
        self.code |= step.edits | step.fixed
        if self.code | before != self.code and self.pair.guards(KNOBS[next(iter(step.fixed))].resource):
            self._refused(step, times=2 if step.other_way else 1)
        self.code |= before
        self.pair.update(step.flags)

    def approve(self, step):
        self.code |= step.edits | step.fixed
        going = [
            each
            for name in step.fixed
            for each in _TAKES_ALONG.get(KNOBS[name].resource, [KNOBS[name].resource])
        ]
        if step.kind == "approve" and step.other_way and self.pair.guards(going[0]):
            urn = self._urn(going[0])
            self._protect(lambda record: record["urn"] == urn)
        self._approved(step, going)

    def _protect(self, is_protected):
        """In state alone, so the next update lifts it."""
        exported = self.app.stack.export()
        for record in exported["deployment"]["resources"]:
            record["protect"] = is_protected(record)
        self.app.stack.import_(exported)

    def _approved(self, step, going):
        """A Dataproc cluster that goes has a job, and rollover is on."""
        if "etl" not in going:
            self.pair.update(step.flags, approving=going)
            return
        cloud = self.app.cloud
        job = cloud.start_job(IDS["etl"], "nightly", listings=12)
        self.app.stack.set_config("steady:rollover", True)
        result = self.pair.update(step.flags, approving=going)
        self.app.stack.set_config("steady:rollover", None)
        if cloud.get(job)["status"]["state"] == "ERROR":
            raise Broken("a job was killed", job, result.text)
        cloud.remove(job)

    def remove(self, step):
        """A resource leaves the code, which is refused. It is put back, perhaps after an approval."""
        pair = self.pair
        self.code |= step.edits
        if pair.has_plugin and pair.guards(step.resource):
            pair.program.resources.remove(step.resource)
            self._refused(step)
            if step.other_way:
                self._approved(step, [step.resource])
            pair.program.resources.add(step.resource)
        pair.update(step.flags)

    def rename(self, step):
        """Without an alias, which is refused, and then with one."""
        program, resource = self.pair.program, step.resource
        old = program.name_of(resource)
        program.names[resource] = f"{old}x"
        program.aliases.pop(resource, None)
        if self.pair.has_plugin and self.pair.guards(resource):
            # Without a preview, the engine would first try to create a twin with the same name.
            self._refused(step, flags=())
        program.aliases[resource] = old
        self.pair.update(step.flags)

    def destroy(self, step):
        """It is refused, with every token at once."""
        pair = self.pair
        if not pair.has_plugin:
            return self.again(step)
        flags = [each for each in step.flags if each == "--skip-preview"]
        self.app.write()
        refusal = pair.audit(self.app.stack.run("destroy", "--yes", *flags))
        if refusal.ok or self.app.writes() or not tokens(refusal):
            raise Broken("a refused run wrote", self.app.writes(), refusal.text)
        if step.other_way:
            self.app.stack.set_config("steady:approve", tokens(refusal))
            pair.require(self.app.stack.run("destroy", "--yes", *flags))
            pair.plain.stack.destroy()
            self.again(step)
        return None

    def state_rename(self, step):
        program = self.pair.program
        name = f"{program.name_of(step.resource)}y"
        for app in self.pair.apps:
            app.stack.run("state", "rename", "--yes", self._urn(step.resource, app), name)
        program.names[step.resource] = name
        program.aliases.pop(step.resource, None)
        self.edit(step)

    def state_move(self, step):
        """To another stack and back, which takes the resource's dependencies."""
        for app in self.pair.apps if self.is_current else ():
            urn = self._urn(step.resource, app)
            app.stack.run("stack", "init", "--no-select", "aside")
            app.stack.require("state", "move", "--yes", "--source", "dev", "--dest", "aside", urn)
            back = urn.replace(":dev::", ":aside::")
            app.stack.require("state", "move", "--yes", "--source", "aside", "--dest", "dev", back)
        self.edit(step)

    def destroy_unprotected(self, step):
        """All of Google Cloud's resources are protected, so only what stands beside them goes."""
        stack = self.app.stack
        self._protect(lambda record: record["type"].startswith("gcp:"))
        self.app.write()
        result = self.pair.require(stack.destroy("--exclude-protected"))
        if self.app.writes():
            raise Broken("deleted without approval", self.app.writes(), result.text)
        stack.require("state", "unprotect", "--all", "--yes")
        self.edit(step)

    def switch(self, step):
        """Between the components alone, the components under the plugin, and the plugin alone."""
        pair = self.pair
        # The way out of the components starts with a refresh, and an update in any seat may repair drift.
        self.refresh(step)
        leaves_the_plugin = step.other_way and pair.program.resources.isdisjoint(OTHERS)
        both = pair.has_plugin and pair.has_components
        self._seat(not (both and leaves_the_plugin), not both or leaves_the_plugin)
        self._without_a_write()

    def upgrade(self, step):
        """Another version of pulumi-gcp, in the same update as other edits and perhaps a replacement."""
        program = self.pair.program
        program.version = "" if program.version else _OTHER_VERSION
        for app in self.pair.apps:
            app.box.install_plugin(_OTHER_VERSION, app.stack.python)
        self.approve(step)

    def _seat(self, plugin, components):
        if plugin != self.pair.has_plugin:
            self.app.stack.steady(*["init"] if plugin else ["uninstall", "--force"]).check_returncode()
        self.pair.has_plugin, self.pair.has_components = plugin, components

    def _without_a_write(self):
        result = self.pair.require(self.pair.attempt())
        if written := [
            each.path
            for each in self.app.cloud.writes()
            if "/generic/" not in each.path and "securityPolicies" not in each.path
        ]:
            raise Broken("a change of seat wrote", written, result.text)

    def _refused(self, step, times=1, flags=None):
        for _ in range(times):
            result = self.pair.disturbed(step.flags if flags is None else flags)
            if result.ok or not (tokens(result) or ASKS_FOR_A_REFRESH.search(result.text)):
                raise Broken("not refused", result.text)

    def _urn(self, resource, app=None):
        name, records = self.pair.program.name_of(resource), (app or self.app).stack.checkpoint()
        found = (each["urn"] for each in records if each["type"].startswith("gcp:"))
        return next((each for each in found if each.endswith(f"::{name}")), "")
