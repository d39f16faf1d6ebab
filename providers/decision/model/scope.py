"""Which resources a run acts on, under --target, --exclude and --exclude-protected."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from .stack import Record

_Edges = Mapping[str, set[str]]


@dataclass(frozen=True)
class Scope:
    targets: tuple[str, ...] = ()
    excludes: tuple[str, ...] = ()
    target_dependents: bool = False
    exclude_dependents: bool = False
    exclude_protected: bool = False

    def is_target(self, *urns: str) -> bool:
        return any(_matches(pattern, urn) for pattern in self.targets for urn in urns)

    def leaves_out(self, *urns: str) -> bool:
        """Returns True if the flags alone show that the resource with these URNs is left as it is."""
        if self.targets:
            return not (self.target_dependents or self.is_target(*urns))
        return any(_matches(pattern, urns[0]) for pattern in self.excludes)

    def reaches(self, *urns: str) -> bool:
        """Returns True if the flags alone show that the run acts on the resource with these URNs."""
        if self.targets:
            return self.is_target(*urns)
        return not (self.leaves_out(*urns) or (self.excludes and self.exclude_dependents))

    def leaves_out_as_dependent(self, records: Sequence[Record], urn: str, needs: Iterable[str]) -> bool:
        """Returns True if the resource is no dependent of a target, or is one of what is excluded.

        It goes by the dependencies in `records`, and by the URNs that the resource now `needs`. So it does
        not see a dependency that the code has just added between two other resources.
        """
        if not (self.target_dependents if self.targets else self.exclude_dependents):
            return False
        needed_by = defaultdict(set, _graph(records)[1])
        for each in needs:
            needed_by[each].add(urn)
        patterns = self.targets or self.excludes
        named = [each for each in (urn, *needed_by) if any(_matches(pattern, each) for pattern in patterns)]
        return (urn in _closure(named, needed_by)) != bool(self.targets)

    def deletable(self, records: Sequence[Record], runs_program: bool) -> set[str]:
        """Returns the URNs that the engine will delete, unless it has asked their provider about them.

        It does not ask about a resource that is left out. Whether one is left out as a dependent follows
        from the new code, so in a run of the program no dependent is certain.
        """
        urns = {each.urn for each in records}
        if not (self.targets or self.excludes or self.exclude_protected):
            return urns
        needs, needed_by = _graph(records)
        if self.targets:
            named = {urn for urn in urns if self.is_target(urn)}
            return _closure(named, needed_by) if self.target_dependents and not runs_program else named
        matches = [{urn for urn in urns if _matches(pattern, urn)} for pattern in self.excludes]
        # A pattern that state lacks may be the new name of any resource.
        if runs_program and (self.exclude_dependents or not all(matches)):
            return set()
        kept = {each.urn for each in records if each.protect and self.exclude_protected}.union(*matches)
        return urns - _closure(kept, needs, *([needed_by] if self.exclude_dependents else []))


def _graph(records: Sequence[Record]) -> tuple[_Edges, _Edges]:
    """Returns by URN what each resource needs, and what needs it. A component stands for its children."""
    children, needs, needed_by = (defaultdict[str, set[str]](set) for _ in range(3))
    components = {each.urn for each in records if not each.raw.get("custom")}
    for each in records:
        if (parent := each.raw.get("parent")) in components:
            children[parent].add(each.urn)
    for each in records:
        direct = {*(each.after or ()), *each.fed_by, each.deleted_with, each.provider.rpartition("::")[0]}
        needs[each.urn] |= direct | _closure(each.raw.get("dependencies") or (), children)
        for urn in direct - {""}:
            needed_by[urn].add(each.urn)
    return needs, needed_by


def _closure(start: Iterable[str], *edges: _Edges) -> set[str]:
    found, waiting = set[str](), list(start)
    while waiting:
        if (urn := waiting.pop()) not in found:
            found.add(urn)
            waiting += (other for each in edges for other in each.get(urn, ()))
    return found


def _matches(pattern: str, urn: str) -> bool:
    """Returns True if `urn` matches a pattern of --target or --exclude.

    In a pattern, one star stays within a part of the URN, and two do not.
    """
    return bool(re.fullmatch(re.escape(pattern).replace(r"\*\*", ".*").replace(r"\*", "[^:]*"), urn))
