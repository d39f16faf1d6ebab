"""Our diff on a step that pulumi-gcp planned: is the replacement needed, and what does an update disrupt?"""

from __future__ import annotations

from dataclasses import dataclass, field

from ..providers import diffing, messages, paths, shapes
from ..providers.catalog import camel
from ..providers.memory import Memory
from ..providers.plan import Change, Verdict
from ..providers.table import Table
from . import masking, properties
from .findings import Need, Row
from .preview import Step
from .properties import overlap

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


@dataclass
class Opinion:
    need: Need
    rows: list[Row]
    #: Why the need is undetermined.
    doubt: str = ""
    hints: list[str] = field(default_factory=list)
    #: Nothing but a value that is not known yet asks for the replacement.
    unknown: bool = False
    rebuilds: bool = False


class Review:
    """One step of one of the four types, compared without its secrets."""

    def __init__(self, table: Table, step: Step) -> None:
        self._table, self._step, self._root = table, step, table.root
        sides = [step.new.get("inputs", {}), step.old.get("inputs", {}), step.old.get("outputs", {})]
        secrets = {place for side in sides for place in masking.find(side)}
        self._secret_arguments = {place[0] for place in secrets if place}
        #: Each change with the catalog's name for its field. None if there is nothing to compare.
        self._changes: list[tuple[str, Change]] | None = None
        if not (sides[0] and sides[2]):
            return
        try:
            declared, last, state = (
                shapes.read(self._root, masking.without(side, secrets)) for side in sides
            )
            if "allow_stopping_for_update" in self._root.children:
                # What the API can do is asked here, not what the code permits so far.
                for tree in (declared, last, state):
                    tree["allow_stopping_for_update"] = True
            plan = diffing.compute(table, declared, Memory(last=last, adopting=True), state)
        except (TypeError, ValueError, AttributeError, LookupError):
            # Another version of pulumi-gcp may give a field another shape. The step is judged all the same.
            return
        self._changes = [(paths.field_at(self._root, each.path).path, each) for each in plan.changes]

    def at(self, text: str) -> list[Change]:
        """Our changes at one of the engine's paths."""
        name = properties.dotted(self._root, text)
        return [change for path, change in self._changes or () if overlap(path, name)]

    def replacement(self) -> Opinion:
        causes = {text: self.at(text) for text in self._step.causes}
        fixed = [each for _, each in self._changes or () if _certain(each)]
        found = list({each.path: each for group in (fixed, *causes.values()) for each in group}.values())
        found = [each for each in found if each.verdict is not Verdict.PASSED] or found
        rows = [Row.of(each) for each in found]
        silent = [text for text, changes in causes.items() if not changes]
        reordered = [text for text in silent if self._only_reordered(text)]
        unexplained = [text for text in silent if text not in reordered]
        rows += properties.rows(self._step, reordered, "only the order differs")
        rows += properties.rows(self._step, unexplained)
        opinion = Opinion(Need.UNDETERMINED, rows, hints=messages.hints(found))
        verdicts = {each.verdict for each in found}
        # A short reference means something only in its project and location.
        unplaced = not self._secret_arguments.isdisjoint(("project", camel(self._table.located_by)))
        if (fixed or Verdict.IMPOSSIBLE in verdicts) and not unplaced:
            opinion.need = Need.REAL
        elif not causes:
            opinion.doubt = _NO_CAUSE
        elif unplaced or any(_argument(text) in self._secret_arguments for text in causes):
            opinion.doubt = _SECRET
        elif Verdict.MAY_REPLACE in verdicts:
            opinion.doubt, opinion.unknown = _UNKNOWN, bool(self._step.diffs)
        elif verdicts & {Verdict.NOT_IN_FORCE, Verdict.DRIFTED}:
            opinion.doubt = _CLOUD_DIFFERS
            opinion.hints.append("Write the cloud's value in the code, or list the field in ignore_changes.")
        elif unexplained or Verdict.REPLACES in verdicts:
            opinion.doubt = _UNEXPLAINED
        elif not verdicts.isdisjoint(_AVOIDING):
            opinion.need, opinion.rebuilds = Need.AVOIDABLE, Verdict.REBUILDS in verdicts
        elif all(any(each.verdict in _HARMLESS for each in group) for group in causes.values() if group):
            opinion.need = Need.FALSE
        else:
            opinion.doubt = _UNEXPLAINED
        return opinion

    def unchanged_but(self, name: str) -> bool:
        """Whether it is certain that nothing but that argument asks for more than pulumi-gcp's own update."""
        if self._changes is None or not self._secret_arguments.isdisjoint(self._step.new["inputs"]):
            return False
        quiet = (*_HARMLESS, Verdict.PASSED)
        return all(each.verdict in quiet for path, each in self._changes if path != name)

    def _only_reordered(self, text: str) -> bool:
        """Our diff is silent about a list whose order it disregards, if the entries are the same."""
        if self._changes is None or _argument(text) in self._secret_arguments:
            return False
        path = properties.parse(text)
        along = [properties.locate(self._root, path[: at + 1])[0] for at in range(len(path))]
        declared = _argument(text) in self._step.new["inputs"]
        return (
            declared
            and all(each.known for each in along)
            and any(each.keyed or each.unordered or "count" in each.children for each in along)
        )


def _certain(change: Change) -> bool:
    return change.verdict is Verdict.REPLACES and change.rule is not diffing.UNCLASSIFIED


def _argument(text: str) -> str:
    return str(next(iter(properties.parse(text)), ""))
