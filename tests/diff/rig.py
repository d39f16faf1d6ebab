"""One resource taken through the diff, the real provider and the routes, without the engine.

It does what the component and its ledger do in an update, at a hundredth of the cost.
"""

from __future__ import annotations

import itertools
from dataclasses import dataclass, replace

from pulumi_gcp_steady.providers import diffing, holds, paths, routing, settling, shapes, sites
from pulumi_gcp_steady.providers.applying import Application, Watch, Work, reread
from pulumi_gcp_steady.providers.approval import Approval
from pulumi_gcp_steady.providers.memory import Memory
from pulumi_gcp_steady.providers.plan import Plan
from pulumi_gcp_steady.providers.ruling import Ruling, rule_on
from pulumi_gcp_steady.providers.tables import CLUSTER, NODE_POOL
from sandbox.standin import plan as provider
from sandbox.standin.values import reveal
from tests.diff.samples import BASES


class Rejected(Exception):
    """The provider's Check does not accept the arguments."""


@dataclass
class Preview:
    plan: Plan
    ruling: Ruling
    inputs: dict
    held: list[str]
    #: What the provider makes of what it is shown.
    upstream: provider.Plan


class Rig:
    def __init__(self, box):
        self.box, self.bridge = box, box.bridge()
        self._numbers = itertools.count()
        self._host = None
        #: Resources that were created only to be compared with, by their table and code.
        self.twins = {}

    def restart(self):
        """The provider caches pools and their sizes, so only a new process is sure to see a change."""
        self.bridge.__exit__()
        self.bridge = self.box.bridge()

    def check(self, table, inputs, olds=None):
        checked = self.bridge.check(table.token, "it", inputs, olds)
        if checked.failures:
            raise Rejected(checked.failures)
        return reveal(checked.inputs)

    def deploy(self, table, arguments):
        identity = {"name": f"it-{next(self._numbers)}"}
        if table is NODE_POOL:
            self._host = self._host or self.deploy(CLUSTER, BASES[CLUSTER])
            identity["cluster"] = self._host.stored["name"]
        return Deployed(self, table, identity, arguments)


class Deployed:
    def __init__(self, rig, table, identity, arguments):
        self.rig, self.table, self.identity, self.arguments = rig, table, identity, arguments
        declared = self._declared(arguments)
        self.inputs = rig.check(table, shapes.write(table.root, declared))
        self.outputs = reveal(rig.bridge.create(table.token, self.inputs, timeout=60))
        self.memory, self.readings = settling.born(table, declared, self.stored, Memory()), ()
        self._store()

    @property
    def stored(self):
        return shapes.read(self.table.root, self.outputs)

    def _declared(self, arguments):
        return shapes.read(self.table.root, self.identity | arguments)

    def diff(self, arguments, memory=None):
        memory = memory or self.memory
        return diffing.compute(self.table, self._declared(arguments), memory, self.stored, self.readings)

    def preview(self, arguments, *, adopting=False, approved=False, refreshing=False):
        """With `refreshing`, as under ``--refresh``: the diff reads the state from before the refresh."""
        root, memory = self.table.root, self.memory
        stored_inputs = shapes.read(root, self.inputs)
        if adopting:
            memory = Memory(
                last=sites.name_the_unnamed(root, stored_inputs, None, self.stored), adopting=True
            )
        plan = self.diff(arguments, memory)
        ruling = rule_on(plan, "it", Approval(approved))
        showing = holds.show(plan, ruling.passed, lambda: stored_inputs)
        if refreshing:
            self.refresh()
        shown = self._declared(arguments) | showing.rewritten
        held = [paths.spell_wire(root, path) for path in showing.held]
        inputs = shapes.write(root, {name: value for name, value in shown.items() if value is not None})
        for path in showing.held:
            _keep(
                inputs,
                self.inputs,
                [step if entry else f.wire for step, f, entry in paths.fields_along(root, path)],
            )
        inputs = self.rig.check(self.table, inputs, self.inputs)
        return Preview(
            plan, ruling, inputs, held, self.rig.bridge.diff(self.table.token, self.outputs, inputs, held)
        )

    def up(self, arguments, *, approved=False):
        """Makes the in-place changes, and returns the requests that this took."""
        cloud, seen = self.rig.box.cloud, self.preview(arguments, approved=approved)
        assert not seen.ruling.refusals and not seen.ruling.replaces, seen.ruling
        earlier = len(cloud.effects)
        if seen.upstream.changed:
            self.outputs = reveal(
                self.rig.bridge.update(self.table.token, self.outputs, seen.inputs, seen.held, timeout=20)
            )
        self.inputs, self.arguments = seen.inputs, arguments
        plan = self.diff(
            arguments, settling.updated(seen.plan, seen.ruling.passed, self.stored, lambda _: True)
        )
        self.memory = plan.memory
        self._store()
        if steps := routing.steps(plan):
            work = Work(steps, plan.declared, self.stored, timeout=20)
            application = Application(self._watch(), work, self.memory, self.readings, lambda text: None)
            application.run()
            assert not application.error, application.error
            self.memory, self.readings = application.memory, application.readings
            self._store()
            if self.table is NODE_POOL or any("node_count" in step.job.fields for step in steps):
                self.rig.restart()
        name = self.identity.get("cluster", self.identity["name"])
        return [each for each in cloud.effects[earlier:] if name in each.target.split("/")]

    def refresh(self):
        self.outputs, self.inputs = map(
            reveal, self.rig.bridge.refresh(self.table.token, self.outputs, self.inputs)
        )
        if self.readings:
            self.readings = reread(self._watch(), self.readings)

    def drift(self, patch):
        self.rig.box.cloud.patch(self.outputs["id"], patch)
        if self.table in (CLUSTER, NODE_POOL):
            self.rig.restart()
        self.refresh()

    def remove(self):
        self.rig.box.cloud.remove(self.outputs["id"])

    def _watch(self):
        return Watch(
            self.table.kind, self.outputs["id"], self.rig.box.provider_args(), default_provider=False
        )

    def _store(self):
        self.memory = Memory.load(replace(self.memory, adopting=False).dump())
        self.readings = routing.watched(
            self.table, self._declared(self.arguments), self.stored, self.readings
        )


def _keep(news, olds, path):
    """What the engine does for `ignore_changes`, before Check: a deep hold needs its parent."""
    if len(path) == 2:
        olds = {path[0]: {}} | olds
    for step in path[:-1]:
        news, olds = news.setdefault(step, {}) if isinstance(news, dict) else news[step], olds[step]
    if path[-1] in olds:
        news[path[-1]] = olds[path[-1]]
    else:
        news.pop(path[-1], None)
