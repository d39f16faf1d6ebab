"""Finds the Terraform type behind a token of pulumi_gcp, which does not publish it."""

from __future__ import annotations

import difflib
import re
from collections.abc import Collection, Mapping

#: The services that pulumi_gcp has renamed.
_SERVICES = {
    "applicationintegration": "integrations",
    "backupdisasterrecovery": "backupdr",
    "certificateauthority": "privateca",
    "cloudfunctionsv2": "cloudfunctions2",
    "diagflow": "dialogflow",
    "organizations": "organization",
    "projects": "project",
    "securitycenter": "scc",
}
#: Of a possible 2: as much for the same fields as for the same name.
_CLOSE_ENOUGH = 1.3
_ALIKE = 0.75
#: Fields that tell no type from another, or that only one side has.
_COMMON = {"id", "timeout", "project", "deletionpolicy", "terraformlabel", "pulumilabel"}


def terraform_type(
    token: str, fields: Collection[str], tokens: Collection[str], types: Mapping[str, Collection[str]]
) -> str | None:
    """`fields` are the token's, `tokens` are all of pulumi_gcp's, and `types` has the binary's fields."""
    by_name = {name.removeprefix("google_").replace("_", ""): name for name in types}
    if (wanted := _squashed(token)) in by_name:
        return by_name[wanted]
    # The others are named by hand. Take the most alike of the types that no token names exactly.
    ours, rivals = _stems(fields), set(map(_squashed, tokens))
    scores = {
        name: len(ours & (theirs := _stems(types[name]))) / len(ours | theirs) + _likeness(wanted, squashed)
        for squashed, name in by_name.items()
        if squashed not in rivals
    }
    best = max(scores, key=scores.__getitem__, default=None)
    if best is None or scores[best] < _CLOSE_ENOUGH:
        return None
    # The access policies of all types have the same fields, so the name has to decide from both sides.
    if re.search("iam(binding|member|policy)$", wanted):
        squashed = best.removeprefix("google_").replace("_", "")
        unmatched = sorted(rivals - by_name.keys())
        closest = max(unmatched, key=lambda each: _likeness(each, squashed))
        return best if closest == wanted and _likeness(wanted, squashed) > _ALIKE else None
    return best


def _squashed(token: str) -> str:
    _, path, name = token.split(":")
    service = path.partition("/")[0]
    return _SERVICES.get(service, service) + name.lower()


def _stems(fields: Collection[str]) -> set[str]:
    return {re.sub(r"_|s$", "", re.sub("ies$", "y", name)) for name in fields} - _COMMON


def _likeness(one: str, other: str) -> float:
    return difflib.SequenceMatcher(None, one, other).ratio()
