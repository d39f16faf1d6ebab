"""Runs our diff on a step that pulumi-gcp planned, to see if it has to replace, or if it disrupts."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from ...providers.decision import messages
from ...providers.decision.approval import Removal, tokens
from ...providers.decision.decide import Decision, decide, replacement
from ...providers.decision.messages import Row
from ...providers.decision.model import IN_PLACE, Change, Facts, Memory, Plan, Record, Table, Verdict
from ...providers.fields import compare, paths, secrets, wire
from ...providers.fields.catalog import Field, camel
from ...providers.fields.handling import UNCLASSIFIED
from ...providers.fields.values import Tree, dig, overlap, put
from ...providers.records import traces_of
from ..preview.document import Planned
from ..report.findings import Need
from . import properties

_HARMLESS = (Verdict.HELD, Verdict.NO_EFFECT)
_AVOIDING = (Verdict.ROUTED, Verdict.REBUILDS)
_NO_CAUSE = (
    "Pulumi names no field. Look for --replace, a new provider, or a resource that this one depends on and "
    "that is replaced too."
)
_SECRET = "A secret is involved, and a preview does not show whether it changed."
_UNKNOWN = "A value is not known until the update. If it differs from today's, this happens."
_UNEXPLAINED = (
    "Our diff does not account for it. Look for replace_on_changes, a changed provider setting, or a "
    "pulumi-gcp that is older or newer than our tables."
)
_CLOUD_DIFFERS = "The code did not change, but the cloud has another value."
_LOOKALIKE = "The two values may mean the same, but a preview cannot prove it."
_TAKE_THE_CLOUDS = "To keep it, write the cloud's value in the code, or list the field in ignore_changes."


@dataclass
class Opinion:
    need: Need
    rows: list[Row]
    #: Why the need is undetermined.
    doubt: str = ""
    hints: list[str] = field(default_factory=list)
    #: True if only a value that is not known yet causes the replacement.
    unknown: bool = False
    rebuilds: bool = False
    #: What a component or the plugin would ask approval for, if it would or might replace the resource too.
    removal: Removal | None = None


class Review:
    """Our diff of one step of a resource that has a table. Secret values are left out of the comparison."""

    def __init__(self, table: Table, step: Planned, record: Record) -> None:
        self._table, self._step, self._root, self._record = table, step, table.root, record
        code, inputs = step.new.get("inputs", {}), record.inputs
        # Where only the output is masked, the cloud is taken to have what it was last given.
        outputs = {key: value for key, value in record.outputs.items() if key[:2] != "__"}
        outputs = secrets.unmasked(outputs, inputs) if step.op == "update" else outputs
        in_code = {place for side in (code, inputs) for place in secrets.places(side, secrets.is_masked)}
        self._secret_arguments = {place[0] for place in in_code if place}
        hidden = in_code.union(secrets.places(outputs, secrets.is_masked))
        self._secrets = {tuple(each for each in place if isinstance(each, str)) for place in hidden}
        #: Each change with the catalog's name for its field. None if there is nothing to compare.
        self._changes: list[tuple[str, Change]] | None = None
        self._decision: Decision | None = None
        if not (code and outputs):
            return
        try:
            changes = self._compare(*(secrets.without(side, hidden) for side in (code, inputs, outputs)))
        except (TypeError, ValueError, AttributeError, LookupError):
            # Another version of pulumi-gcp may give a field another shape. The step is judged all the same.
            return
        self._changes = [(self._field(each).path, each) for each in changes]

    def _compare(self, code: Tree, inputs: Tree, outputs: Tree) -> list[Change]:
        """Returns the changes that `decide` finds when it treats the resource as being adopted."""
        table, record = self._table, self._record
        left = traces_of(table, record.id, inputs, outputs)
        # Assume that a stop is allowed: the question is what the API can do, not what the code permits.
        permits = dict.fromkeys(self._root.children.keys() & {"allow_stopping_for_update"}, True)
        trees = (wire.read(self._root, code), left.inputs or {}, left.stored or {})
        self._declared, self._last, self._state = (tree | permits for tree in trees)
        memory = Memory(last=self._last, adopting=True, secrets=left.secrets)
        self._decision = decide(
            table, Facts(self._declared, self._state, memory, routing=False, record=record)
        )
        changes = [*{each.path: each for each in (*self.plan.changes, *self._dropped_parts())}.values()]
        return [self._if_sent(each) for each in changes] if self._step.op == "update" else changes

    @property
    def plan(self) -> Plan:
        assert self._decision
        return self._decision.plan

    def could_disrupt(self, text: str, node: Field) -> set[str]:
        """Returns the disruptions that a change at an engine path may cause.

        Empty if our diff could see it.
        """
        if self._changes is not None and not self._secret_at(text, exactly=True):
            return set()
        return {rule.disruption for each in (node, *node.descendants()) for rule in each.handlings} - {""}

    @property
    def changes(self) -> list[Change]:
        return [each for _, each in self._changes or ()]

    def at(self, text: str) -> list[Change]:
        """Returns our changes that overlap one of the engine's property paths."""
        return self._within(properties.dotted(self._root, text))

    def replacement(self) -> Opinion:
        causes = {text: self.at(text) for text in self._step.causes}
        fixed = [each for each in self.changes if self._certain(each)]
        found = list({each.path: each for group in (fixed, *causes.values()) for each in group}.values())
        excuses = {text: self._excuse(text) for text, changes in causes.items() if not changes}
        opinion = Opinion(Need.UNDETERMINED, self._rows(found, excuses), hints=messages.hints(found))
        if not any(map(self._secret_at, causes)):
            opinion.removal = self._removal()
        verdicts = {each.verdict for each in found}
        # A short reference cannot be compared while the project or location is secret.
        unplaced = any(self._secret_at(name) for name in ("project", camel(self._table.located_by)))
        if (fixed or Verdict.IMPOSSIBLE in verdicts) and not unplaced:
            opinion.need = Need.REAL
        elif not causes:
            opinion.doubt = _NO_CAUSE
        elif unplaced or any(map(self._secret_at, causes)):
            opinion.doubt = _SECRET
        else:
            self._weigh(opinion, causes, found, excuses)
        return opinion

    def _rows(self, found: list[Change], excuses: dict[str, str]) -> list[Row]:
        rows = [Row.of(each) for each in found]
        listed = (text for text in excuses if not found or properties.has_value(self._step, text))
        rows += [row for text in listed for row in properties.rows(self._step, [text], excuses[text])]
        # A replacement that is not needed must not hide the edits that come with it.
        rows += [Row.of(each) for each in self.changes if each.verdict in IN_PLACE and each not in found]
        return list(dict.fromkeys(rows))

    def _removal(self) -> Removal | None:
        """Returns the replacement as a component or the plugin would ask for its approval."""
        if self._decision is None:
            return None
        if self.plan.of(Verdict.REPLACES):
            return replacement(self._decision.facts, self.plan)
        if unknown := tuple(self.plan.of(Verdict.MAY_REPLACE)):
            blanket = tokens.for_any_value(self._record, self.plan, (each.path for each in unknown))
            return Removal.possibly(self._record, blanket, unknown)
        return None

    def _weigh(
        self, opinion: Opinion, causes: dict[str, list[Change]], found: list[Change], excuses: dict[str, str]
    ) -> None:
        """Sets `opinion.need` or `opinion.doubt` for a replacement that no edit is certain to require."""
        verdicts = {each.verdict for each in found}
        if Verdict.MAY_REPLACE in verdicts:
            opinion.doubt, opinion.unknown = _UNKNOWN, bool(self._step.diffs)
        elif verdicts & {Verdict.NOT_IN_FORCE, Verdict.DRIFTED}:
            opinion.doubt, opinion.hints = _CLOUD_DIFFERS, [_TAKE_THE_CLOUDS]
        elif not all(excuses.values()) or any(each.rule is UNCLASSIFIED for each in found):
            opinion.doubt = _UNEXPLAINED
        elif Verdict.REPLACES in verdicts:
            opinion.doubt, opinion.hints = _LOOKALIKE, [_TAKE_THE_CLOUDS]
        elif not verdicts.isdisjoint(_AVOIDING) or any(map(self._brought_by_an_edit, excuses)):
            opinion.need, opinion.rebuilds = Need.AVOIDABLE, Verdict.REBUILDS in verdicts
        elif all(any(each.verdict in _HARMLESS for each in group) for group in causes.values() if group):
            opinion.need = Need.FALSE
        else:
            opinion.doubt = _UNEXPLAINED

    def unchanged_but(self, name: str) -> bool:
        """Returns True if every argument but `name` certainly needs at most pulumi-gcp's own update."""
        if self._changes is None or any(map(self._secret_at, self._step.new.get("inputs", ()))):
            return False
        quiet = (*_HARMLESS, Verdict.PASSED)
        return all(each.verdict in quiet for path, each in self._changes if path != name)

    def _field(self, change: Change) -> Field:
        return paths.field_at(self._root, change.path)

    def _within(self, dotted: str) -> list[Change]:
        return [change for path, change in self._changes or () if overlap(path, dotted)]

    def _dropped_parts(self) -> Iterator[Change]:
        """Yields a change for each part, such as an inline pool, that was removed from the code.

        The diff misses these, because at adoption it leaves alone every part that the code does not list.
        """
        why = f"it can be deleted by itself, and the {self._table.noun} kept"
        for argument in (each.name for each in self._root.children.values() if each.keyed):
            now, before, live = (tree.get(argument) for tree in (self._declared, self._last, self._state))
            if isinstance(now, dict) and isinstance(before, dict) and isinstance(live, dict):
                for name in (name for name in before if name not in now and (name in live or name[0] == "#")):
                    spelled = paths.spell(self._root, path := (argument, name))
                    yield Change(spelled, Verdict.ROUTED, {"name": name}, None, why, path)

    def _if_sent(self, change: Change) -> Change:
        """Returns `change` as an in-place edit if pulumi-gcp would send it, and otherwise unchanged.

        pulumi-gcp also resets values that the cloud manages, such as an autoscaled count, which we would
        hold.
        """
        if change.verdict is not Verdict.HELD or not self._field(change).owned:
            return change
        last: Tree = put(self._declared, change.path, dig(self._state, change.path))
        memory = Memory(last=last, secrets=self.plan.memory.secrets)
        plan = decide(self._table, Facts(self._declared, self._state, memory, routing=False)).plan
        sent = next((each for each in plan.in_place if each.path == change.path), None)
        return replace(sent, why=f"pulumi-gcp sets it back, although {change.why}") if sent else change

    def _certain(self, change: Change) -> bool:
        if change.verdict is not Verdict.REPLACES or change.rule is UNCLASSIFIED:
            return False
        if not (isinstance(change.old, str) and isinstance(change.new, str)):
            return True
        # A refresh rewrites the old inputs from the cloud, which makes unchanged code look edited.
        node, place = self._field(change), self._table.place(self._state, self._declared)
        want, have = (compare.canon(node, value, None, place) for value in (change.new, change.old))
        return not (node.meaning and compare.may_meet(node, want, have, place))

    def _secret_at(self, text: str, exactly: bool = False) -> bool:
        """Returns True if a secret overlaps this engine path.

        Unless `exactly` is set, a secret in the code counts for its whole top-level argument. The state also
        masks secret fields that are empty.
        """
        keys = tuple(step for step in paths.segments(text) if isinstance(step, str))
        touched = (place[: len(keys)] == keys[: len(place)] for place in self._secrets)
        return any(touched) or not (exactly or self._secret_arguments.isdisjoint(keys[:1]))

    def _excuse(self, text: str) -> str:
        """Returns why our diff has no change at this engine path, or "" if the reason is not known."""
        path = paths.segments(text)
        along = [paths.locate(self._root, path[: at + 1])[0] for at in range(len(path))]
        if self._changes is None or self._secret_at(text) or not along:
            return ""
        if not all(each.known and not each.output for each in along):
            return ""
        if along[0].name in self._declared and any(each.keyed for each in along):
            return "the entries are the same when they are matched by name"
        trees = (self._declared, self._last)
        if any(_sets(tree, along[-1].path.split(".")) for tree in trees):
            return "only the order differs" if any("count" in each.children for each in along) else ""
        # A plain argument that is left out may follow the provider's settings, as `project` does.
        return "the code does not set this" if along[0].children else ""

    def _brought_by_an_edit(self, text: str) -> bool:
        """Returns True if this path is in a newly declared block with an in-place edit.

        A new block brings its defaults with it, so they differ too.
        """
        block = properties.dotted(self._root, text).rpartition(".")[0]
        new = block and not _sets(self._last, block.split("."))
        return bool(new) and any(each.verdict in IN_PLACE for each in self._within(block))


def _sets(tree: object, names: list[str]) -> bool:
    """Returns True if `tree` has a value at `names`, in any item of the lists on the way."""
    if isinstance(tree, list) and names:
        return any(_sets(item, names) for item in tree)
    if isinstance(tree, dict) and names:
        return _sets(tree.get(names[0]), names[1:])
    return tree is not None
