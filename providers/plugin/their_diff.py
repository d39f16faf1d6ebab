"""Asks the real plugin where a resource without a table differs, and which of that forces a replacement."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace
from typing import Any

from ..decision.learned import CodeAndState, Difference
from ..fields import wire
from ..fields.paths import wire_key
from ..fields.values import UNKNOWN, Path, dig, within
from .protocol import DIFF_SOME, MESSAGES, REMOVING, REPLACING, replacing
from .upstream import Upstream

#: The bridge blames the first for a replacement that it cannot place.
_NO_PROPERTY = ("__meta", "id")


class TheirDiff:
    """Its diffs are computed from the state, without a look at the cloud."""

    def __init__(self, upstream: Upstream, request: Any, reply: Any, sides: CodeAndState) -> None:
        """Takes a DiffRequest, and the real plugin's `reply` to it."""
        self._upstream, self._request, self._sides = upstream, request, sides
        self._listed = self._differences(reply)
        self._replies: dict[tuple[str, ...], Any] = {(): reply}
        forcing = self._forcing() if replacing(reply) else set()
        #: What to ignore so that the resource is kept, and the reply then. None if nothing keeps it.
        self.holds = self._cover(forcing)
        self.kept = None if replacing(calm := self._without(forcing)) else calm
        # Terraform's newer SDK makes every computed output unknown for as long as anything differs.
        rest = self._differences(calm) if self.kept else self._listed
        self.differences = [
            *(replace(self._listed.get(path) or Difference(path), forces=True) for path in sorted(forcing)),
            *(each for path, each in sorted(rest.items()) if path not in forcing),
        ]

    def with_unlisted(self) -> list[Difference]:
        """Returns `differences`, and one for whatever else the plugin would change without naming it."""
        rest = self._without(self._listed)
        unlisted = rest.changes == DIFF_SOME and not (replacing(rest) or self._differences(rest))
        return [*self.differences, Difference(())] if unlisted else list(self.differences)

    def with_computed(self, differences: list[Difference]) -> list[Difference]:
        """Returns `differences`, with those marked whose value only the cloud gives.

        A new resource's plan shows which properties only the cloud gives a value.
        """
        opaque = [each for each in differences if each.path and self._sides.is_opaque(each)]
        if not any(each.forces for each in opaque):
            return differences
        request = MESSAGES["CreateRequest"](urn=self._request.urn, news=self._request.news, preview=True)
        planned = CodeAndState({}, wire.plain(self._upstream.call("Create", request).outputs)).stored
        return [
            replace(each, computed=each in opaque and dig(planned, each.path) is UNKNOWN)
            for each in differences
        ]

    def _forcing(self) -> set[Path]:
        """Returns the paths that force the replacement.

        The bridge marks what its schema fixes. What a provider's own code fixes shows only by trial.
        """
        marked, listed = {path for path, each in self._listed.items() if each.forces}, set(self._listed)
        if not replacing(self._without(marked)):
            return marked
        if replacing(self._without(listed)):
            return marked | {()}
        found = marked | {path for path in listed - marked if replacing(self._without(listed - {path}))}
        return listed if replacing(self._without(found)) else found

    def _without(self, paths: Collection[Path]) -> Any:
        if (holds := self._cover(paths)) not in self._replies:
            request = MESSAGES["DiffRequest"]()
            request.CopyFrom(self._request)
            request.ignore.extend(holds)
            self._replies[holds] = self._upstream.call("Diff", request)
        return self._replies[holds]

    def _cover(self, paths: Collection[Path]) -> tuple[str, ...]:
        """Returns the widest holds that hide nothing else: a held key leaves its map's size to differ."""
        others = [each for each in self._listed if each not in paths]

        def widest(path: Path) -> Path:
            wider = (path[:length] for length in range(1, len(path)))
            return next((each for each in wider if not any(within(other, each) for other in others)), path)

        return tuple(
            sorted({".".join(wire_key(str(step)) for step in widest(path)) for path in paths if path})
        )

    def _differences(self, reply: Any) -> dict[Path, Difference]:
        kinds = {each.path: each.diff.kind for each in reply.details}
        # Terraform's newer SDK may come with the names of the arguments alone.
        kinds = kinds or dict.fromkeys(reply.diffs, -1) | dict.fromkeys(reply.replaces, REPLACING[-1])
        texts = [text for text in sorted(kinds) if text not in _NO_PROPERTY and reply.changes == DIFF_SOME]
        places = {text: self._sides.place(text) for text in texts}
        groups = defaultdict(list)
        for text, path in places.items():
            groups[min((each for each in places.values() if within(path, each)), key=len)].append(text)
        return {
            path: Difference(
                path,
                tuple(listed),
                forces=any(kinds[text] in REPLACING for text in listed),
                removal=all(kinds[text] in REMOVING for text in listed),
            )
            for path, listed in groups.items()
        }
