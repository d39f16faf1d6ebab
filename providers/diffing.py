"""The diff: a pure function of what is declared, what was, what the cloud has and what it answered."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from . import compare, paths, removals
from .catalog import Field
from .memory import Memory, Reading, overlaid
from .plan import IN_PLACE, PENDING, Change, Plan, Verdict
from .routing import vetted
from .rules import Fixed, Handling, Impossible, Kept, NoEffect, Rebuilds, Resets, Routed, Updatable
from .sites import Sides, Site, name_the_unnamed, walk
from .table import Table
from .values import UNKNOWN, Path, Tree, dig, has_unknown, is_blank, put, within

UNCLASSIFIED = Fixed("", "not in this release's tables, so pulumi-gcp may replace for it")
_NEW_IN_POOL = Impossible(
    "",
    "not in this release's tables",
    hint="Move the pool into a GkeNodePool of its own, or upgrade this library.",
)
_ON_REQUEST = Fixed("", "listed in replace_on_changes")
_LEFT_TO_CLOUD = NoEffect(
    "",
    "pulumi-gcp leaves this value as it is when it is removed from the code",
    hint="To change it, write the value that you want.",
)
_NO_DEFAULT = Impossible(
    "",
    "pulumi-gcp would ignore the removal, and no default is known to send instead",
    hint="Write the value that you want, or list the field in ignore_changes to keep the live one.",
)
_DROPPED_AT_ADOPTION = NoEffect(
    "",
    "adopting a cluster deletes none of its pools",
    hint="To delete the pool, list it again, run `pulumi up`, and then remove it.",
)
_VERDICTS = {
    Updatable: Verdict.PASSED,
    Routed: Verdict.ROUTED,
    Fixed: Verdict.REPLACES,
    Rebuilds: Verdict.REBUILDS,
    Impossible: Verdict.IMPOSSIBLE,
    NoEffect: Verdict.NO_EFFECT,
}


def compute(
    table: Table,
    declared: Tree,
    memory: Memory,
    stored: Tree,
    readings: Sequence[Reading] = (),
    *,
    ignore: Iterable[Path] = (),
    replace_on: Iterable[Path] = (),
) -> Plan:
    """The plan for one resource. `ignore` and `replace_on` are patterns from `paths.parse`."""
    root, last = table.root, memory.last
    declared = name_the_unnamed(root, declared, None if memory.adopting else last, stored)
    if "name" in last:
        # A name that leaves the code stays on the resource. Unheld, pulumi-gcp might generate another.
        declared = {"name": last["name"], **declared}
    state = overlaid(table.view(stored, declared, last), stored, readings)

    whole = Sides(declared, last, state)
    # An empty pattern is the whole resource.
    ignored = frozenset(path for pattern in ignore for path in paths.expand(pattern or (paths.ANY,), *whole))
    place = table.place(state, declared)

    def sites_of(whole: Sides) -> list[Site]:
        seen = whole
        for path in ignored:
            seen = Sides(*(put(side, path, None) for side in seen))
        return list(walk(root, seen, place, whole))

    sites, reset = sites_of(whole), set[Path]()
    # Plain pulumi-gcp ignored these removals, and an import's inputs hold what the code never had.
    if not memory.adopting and declared != last:
        declared, reset = removals.spelled_out(declared, sites, handling)
        sites = sites_of(whole._replace(declared=declared)) if reset else sites

    triggers = [path for pattern in replace_on for path in paths.expand(pattern, *whole)]
    judge = _Judge(
        root, memory, triggers, reset, dict(memory.settled), set(memory.missed), dict(memory.chosen)
    )
    changes = [change for site in sites if (change := judge.decide(site))]

    in_force = declared
    for path in (*ignored, *(change.path for change in changes if change.verdict in PENDING)):
        in_force = put(in_force, path, dig(last, path))
    for path in ignored:
        shape = paths.field_at(root, path).shape
        in_map = len(path) > 1 and paths.field_at(root, path[:-1]).shape == "map"
        if in_map or (dig(declared, path[:-1]) is not None and shape in ("map", "list")):
            declared = put(declared, path, dig(state, path))
    advanced = replace(
        memory,
        last=in_force,
        settled=judge.settled,
        missed=frozenset(judge.missed),
        chosen=judge.chosen,
        tolerated=judge.tolerated,
        doubted=memory.doubted & {change.path for change in changes},
        intent=None,
    )
    return vetted(
        Plan(table, tuple(changes), declared, stored, state, advanced, ignored, frozenset(reset)), readings
    )


def handling(site: Site) -> Handling:
    """The rule that an edit at `site` falls under."""
    unknown = has_unknown(site.values.declared)
    if unknown:
        # Whatever the value turns out to hold, the worst of the rules that could apply to it is assumed.
        below = site.field.descendants() if _unknown_block(site) else ()
        rules = [rule for each in (site.field, *below) for rule in _possible(each, site)]
        if not any(isinstance(rule, NoEffect) and _applies(rule, site) for rule in site.field.handlings):
            worst = next((rule for rule in rules if isinstance(rule, (Fixed, Rebuilds))), None)
            if worst:
                return worst
    if not site.entry and not unknown and _edits_new_field(site):
        return _NEW_IN_POOL if site.path[0] == "node_pools" else UNCLASSIFIED
    return next((rule for rule in site.field.handlings if _applies(rule, site)), UNCLASSIFIED)


def _possible(node: Field, site: Site) -> Iterator[Handling]:
    """The rules that a value which is not known yet could fall under."""
    for rule in node.handlings:
        decided = rule.when is not None and rule.when.foresees
        if not decided or _applies(rule, site):
            yield rule
            if decided:
                return


def _applies(rule: Handling, site: Site) -> bool:
    return rule.when is None or bool(rule.when.holds(site))


def _unknown_block(site: Site) -> bool:
    return site.values.declared is UNKNOWN or not site.field.unordered


def _edits_new_field(site: Site) -> bool:
    return _new_fields(site.field, site.values.declared) != _new_fields(site.field, site.values.last)


def _new_fields(node: Field, value: Any) -> list[Any]:
    """The values inside `value` that the catalog has no field for."""
    if not node.known:
        return [] if value is None else [value]
    if isinstance(value, list) and node.children:
        return [found for item in value for found in _new_fields(node, item)]
    if isinstance(value, dict) and node.children and not node.keyed:
        return [found for name in sorted(value) for found in _new_fields(node.child(name), value[name])]
    return []


@dataclass
class _Judge:
    root: Field
    memory: Memory
    triggers: list[Path]
    reset: set[Path]
    settled: dict[Path, Any]
    missed: set[Path]
    chosen: dict[Path, Any]
    tolerated: dict[Path, Any] = field(default_factory=dict)

    def decide(self, site: Site) -> Change | None:
        declared, last, state = site.values
        doubted = site.path in self.memory.doubted
        if declared == last == state and not doubted:
            self._forget(site)
            return None
        if site.entry:
            return self._entry(site, doubted)
        want, was, have = site.canon()
        edited = want != was
        if doubted and (ours := _route_or_rebuild(site)):
            return self._change(site, _VERDICTS[type(ours)], ours, drift=not edited)
        rule = handling(site)
        if isinstance(rule, NoEffect):
            return self._inert(site, rule, edited, want, have)
        if has_unknown(declared):
            risky = isinstance(rule, (Fixed, Rebuilds))
            return self._change(site, Verdict.MAY_REPLACE if risky else _VERDICTS[type(rule)], rule)

        removed = was if edited and not self.memory.adopting else None
        if compare.meets(site.field, want, have, site.place, removed):
            return self._met(site, edited, want, was, have)
        if declared is None and self._chosen_by_cloud(site, have, removed):
            return self._change(site, Verdict.HELD, why="the cloud chose this value")
        if self._asks_nothing(site, rule, edited):
            return self._change(site, Verdict.HELD, why="an empty value leaves the choice to the cloud")
        if self.memory.adopting and _cut_short(site, rule, want, have):
            edited = False
        edited = edited and not _drops_a_default(site, want, was)
        if (owner := site.owner()) and (self.memory.adopting or not edited):
            return self._change(site, Verdict.HELD, why=owner.why)
        if edited:
            return self._edit(site, rule)
        return self._undeclared(site, rule) if declared is None else self._unedited(site, rule, want, have)

    def _chosen_by_cloud(self, site: Site, have: Any, removed: Any) -> bool:
        chosen = None
        for path, value in self.chosen.items():
            if within(path, site.path):
                chosen = put(chosen, path[len(site.path) :], value)
        choice = site.canon_of(chosen, site.parent.state)
        # What the cloud chose for a field stands whatever the code said in between; a block holds more.
        was = removed if site.field.children else None
        return chosen is not None and compare.meets(site.field, choice, have, site.place, was)

    def _asks_nothing(self, site: Site, rule: Handling, edited: bool) -> bool:
        """Whether the value is an empty one that pulumi-gcp or the API takes for none at all."""
        declared, last, _ = site.values
        fixed, adopting = isinstance(rule, (Fixed, Rebuilds)), self.memory.adopting
        if compare.is_unspecified(site.field, declared):
            return adopting or not edited or (fixed and site.field.computed and not last)
        if site.field.children or not site.field.computed:
            return False
        if declared == "":
            return adopting or not last
        return fixed and declared in ([], {}) and not last and not (adopting and last is None)

    def _met(self, site: Site, edited: bool, want: Any, was: Any, have: Any) -> Change | None:
        declared, last, state = site.values
        unechoed = site.path in self.settled and site.path not in self.missed
        self._forget(site)
        if edited and last and not want and not state and unechoed:
            why = "the cloud does not report this value, so it cannot be seen to change"
            return self._change(site, Verdict.NO_EFFECT, why=why)
        if edited and not self.memory.adopting and _thins_entries(site, want, was, have):
            return self._change(site, Verdict.NO_EFFECT, _LEFT_TO_CLOUD)
        if declared is None and last is None:
            return None
        if edited and last is None:
            return self._change(site, Verdict.HELD, why="the resource already has this value")
        return self._change(site, Verdict.HELD, why="the two mean the same")

    def _inert(self, site: Site, rule: NoEffect, edited: bool, want: Any, have: Any) -> Change | None:
        declared, last, _ = site.values
        if declared is None and last is None:
            return None
        differs = not compare.meets(site.field, want, have, site.place)
        # State is no evidence against an edit here: it may describe something else, such as another pool.
        news = edited and not self.memory.adopting and (differs or last is not None)
        reported = news or (rule.ever and differs and declared is not None)
        return self._change(
            site, Verdict.NO_EFFECT if reported and not has_unknown(want) else Verdict.HELD, rule
        )

    def _edit(self, site: Site, rule: Handling) -> Change:
        if removals.is_ignored(site, rule) and (change := self._ignored_removal(site, rule)):
            return change
        if (
            site.values.declared is None
            and is_blank(site.values.last)
            and site.field.computed
            and not site.field.presence
        ):
            return self._change(site, Verdict.HELD, why="an empty value left the choice to the cloud")
        triggered = any(within(site.path, path) or within(path, site.path) for path in self.triggers)
        if triggered and not isinstance(rule, Fixed):
            rule = _ON_REQUEST
        return self._change(site, _VERDICTS[type(rule)], rule)

    def _ignored_removal(self, site: Site, rule: Handling) -> Change | None:
        """What becomes of a removal that `removals.spelled_out` has no value for. None: as any other edit."""
        removal = removals.rule_for(site)
        if isinstance(removal, Resets) and removals.is_reset(site, removal, site.values.state):
            return self._change(site, Verdict.HELD, why="this is the default")
        if removal is None and not self.memory.adopting and not site.field.presence:
            fixed = isinstance(rule, (Fixed, Rebuilds))
            return None if fixed else self._change(site, Verdict.IMPOSSIBLE, _NO_DEFAULT)
        self._forget(site)
        why = removal.why if isinstance(removal, Kept) else ""
        return self._change(site, Verdict.NO_EFFECT, _LEFT_TO_CLOUD, why)

    def _undeclared(self, site: Site, rule: Handling) -> Change:
        if any(within(site.path, path) for path in self.missed):
            return self._change(site, Verdict.NOT_IN_FORCE, why="the cloud did not remove this value")
        state, tolerated = site.values.state, self.memory.tolerated
        watched = site.field.defaulted and isinstance(rule, (Updatable, Routed)) and not site.new_block
        if watched and (self.memory.adopting or tolerated is None or tolerated.get(site.path) == state):
            self.tolerated[site.path] = state
        elif watched:
            why = "the code leaves it at its default"
            return self._change(site, _VERDICTS[type(rule)], rule, why, drift=True)
        elif self.memory.adopting or site.new_block:
            self.chosen[site.path] = site.values.state
            return self._change(site, Verdict.HELD, why="the cloud chose this value")
        return self._change(site, Verdict.DRIFTED, why="the code does not set this field", drift=True)

    def _unedited(self, site: Site, rule: Handling, want: Any, have: Any) -> Change:
        plausible = compare.may_meet(site.field, want, have, site.place)
        # A surplus in a list or map that can be updated may be drift: it is sent once, and then judged.
        repairable = site.field.shape in ("list", "blocks", "map") and isinstance(rule, (Updatable, Routed))
        # An empty list cannot be told from an absent one, which the cloud fills in.
        repairable = repairable and not (site.field.computed and not want)
        if self.memory.adopting and site.path not in self.settled and not repairable:
            self.settled[site.path] = site.values.state
            if not plausible:
                self.missed.add(site.path)
        if site.path in self.settled and site.canon_of(self.settled[site.path], site.parent.state) == have:
            if site.path in self.missed:
                return self._change(site, Verdict.NOT_IN_FORCE, why="the cloud did not take this value")
            return self._change(site, Verdict.HELD, why="the cloud answered so when this code was applied")
        if isinstance(rule, (Updatable, Routed)):
            return self._change(site, _VERDICTS[type(rule)], rule, drift=True)
        if plausible and site.field.shape != "str":
            # What the API adds to a set reaches state only at the first refresh.
            return self._change(site, Verdict.HELD, why="the cloud added to this value")
        return self._change(site, Verdict.DRIFTED, why="only a replacement could put it back", drift=True)

    def _entry(self, site: Site, doubted: bool) -> Change | None:
        declared, last, state = site.values
        if declared is None and state is None and not doubted:
            return None
        if declared is None and self.memory.adopting:
            dropped = self._change(site, Verdict.NO_EFFECT, _DROPPED_AT_ADOPTION)
            return replace(dropped, old={"name": site.path[-1]})
        rule = handling(site)
        verdict = _VERDICTS[type(rule)]
        if verdict is not Verdict.ROUTED and has_unknown(declared):
            verdict = Verdict.MAY_REPLACE
        return self._change(site, verdict, rule, drift=declared == last)

    def _forget(self, site: Site) -> None:
        self.settled.pop(site.path, None)
        self.missed.discard(site.path)

    def _change(
        self, site: Site, verdict: Verdict, rule: Handling | None = None, why: str = "", drift: bool = False
    ) -> Change:
        declared, last, old = site.values
        if last is not None and not drift and verdict is not Verdict.HELD:
            _, was, have = site.canon()
            if verdict is Verdict.NO_EFFECT or compare.meets(site.field, was, have, site.place):
                old = last
        if old is None and isinstance(declared, bool):
            old = site.field.default or False
        secrets = self.memory.secrets
        secret = paths.is_secret(site.field.path, secrets) or any(
            each.secret or each.path in secrets for each in _holding(site.field, old, declared)
        )
        name = paths.spell(self.root, site.path, secrets)
        why, weakens = why or (rule.why if rule else ""), ""
        if site.path in self.reset:
            why = f"removed from the code, so back to its default; {why}"
        if verdict in IN_PLACE and (site.path in self.reset or is_blank(declared)):
            weakens = next((each.protects for each in _holding(site.field, old) if each.protects), "")
        return Change(name, verdict, old, declared, why, site.path, rule, drift, secret, weakens)


def holds_secret(root: Field, tree: Tree) -> bool:
    """Whether `tree` has a value that pulumi-gcp's schema calls secret."""
    return any(each.secret for each in _holding(root, tree))


def _holding(node: Field, *values: Any) -> list[Field]:
    """`node`, and the fields below it that have a value in any of `values`."""
    items = [item for value in values for item in (value if isinstance(value, list) else [value])]
    blocks = [item for item in items if isinstance(item, dict)] if node.children else []
    if node.keyed:
        blocks += [item for block in blocks for item in block.values() if isinstance(item, dict)]
    names = {name for block in blocks for name in block if block[name]}
    below = (_holding(node.child(name), *(block.get(name) for block in blocks)) for name in names)
    return [node, *(each for found in below for each in found)]


def _route_or_rebuild(site: Site) -> Handling | None:
    ours = (rule for rule in site.field.handlings if not isinstance(rule, NoEffect) and _applies(rule, site))
    rule = next(ours, None)
    return rule if isinstance(rule, (Routed, Rebuilds)) else None


def _drops_a_default(site: Site, want: Any, was: Any) -> bool:
    """Whether the edit only removes a default that was written out."""
    has_default = not site.field.computed or site.field.default is not None
    return want is None and has_default and compare.meets(site.field, None, was, site.place, was)


def _thins_entries(site: Site, want: Any, was: Any, have: Any) -> bool:
    """Whether the edit takes a value that is still in force out of an entry of a set."""
    if site.field.shape != "blocks" or not (want and was):
        return False
    return compare.meets(site.field, was, have, site.place) and not compare.meets(
        site.field, was, want, site.place
    )


def _cut_short(site: Site, rule: Handling, want: Any, have: Any) -> bool:
    """Whether the stored inputs differ from the code only because the cloud added to a list.

    A refresh overwrites a list among the inputs with as many of the live items as it had.
    """
    declared, last, state = site.values
    if not (isinstance(rule, (Fixed, Rebuilds)) and all(isinstance(side, list) for side in site.values)):
        return False
    return (
        site.field.unordered
        and last == state[: len(declared)]
        and compare.may_meet(site.field, want, have, site.place)
    )
