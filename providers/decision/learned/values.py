"""The code and the state of a resource without a table, as far as they can be compared without a schema."""

from __future__ import annotations

import enum
import hashlib
import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from ...fields import secrets, wire
from ...fields.paths import NO_CATALOG, locate, segments
from ...fields.values import UNKNOWN, Path, Tree, dig, leaves
from ..model import CODE, SPENT, Change, Verdict

#: The provider's settings that stand in for arguments.
INHERITED = ("project", "region", "zone", "default_labels")
_LABELS = (("labels", "resourceLabels"), ("default_labels",))
#: The arguments and the settings from which pulumi-gcp plans a property that the code leaves out.
_FOLLOWS = {
    **{name: ((), (name,)) for name in ("project", "region", "zone")},
    "location": ((), ("region", "zone")),
    "effectiveLabels": _LABELS,
    "pulumiLabels": _LABELS,
    "effectiveAnnotations": (("annotations",), ()),
}
_CONTENT_HASH = re.compile(r"(hash|md5|sha\d+|crc32c?|checksum)$", re.IGNORECASE)


class _Withheld(enum.Enum):
    VALUE = enum.auto()

    def __repr__(self) -> str:
        return "[the cloud's value]"


@dataclass(frozen=True)
class Difference:
    """A place where pulumi-gcp finds that the code and the state differ."""

    #: It ends before any list, since a position in a set is the provider's and not the code's. It is empty
    #: where pulumi-gcp plans a change and names no property.
    path: Path
    #: pulumi-gcp's own paths there.
    listed: tuple[str, ...] = ()
    #: It forces a replacement.
    forces: bool = False
    #: The state has a value there, and the plan has none.
    removal: bool = False
    #: Only the cloud gives it a value, so the provider itself has chosen to change it.
    computed: bool = False


@dataclass(frozen=True)
class CodeAndState:
    """In Pulumi's wire form. `code` is as Check returns it."""

    code: Tree = field(repr=False)
    state: Tree = field(repr=False)
    #: Those of `INHERITED` that are set.
    settings: Mapping[str, Any] = field(default_factory=dict, repr=False)
    #: pulumi-gcp's version.
    release: str = ""

    @cached_property
    def declared(self) -> Tree:
        """The code, with the defaults that Check has filled in."""
        return dict(_compared(self.code))

    @cached_property
    def written(self) -> Tree:
        """The code without them: a new default is no edit."""
        return dict(_compared(wire.without_defaults(self.code)))

    @cached_property
    def stored(self) -> Tree:
        return dict(_compared(self.state))

    def place(self, text: str) -> Path:
        """Returns where one of pulumi-gcp's paths is compared whole: as deep as code or state go."""
        path: Path = ()
        for step in segments(text):
            holders = [
                each for side in (self.declared, self.stored) if isinstance(each := dig(side, path), dict)
            ]
            if path and not any(step in each for each in holders):
                # An older bridge does not quote a key with dots, whose first part may be another key.
                return path if holders or _is_list(self, path) else path[: max(len(path) - 1, 1)]
            path = (*path, step)
        return path

    def is_opaque(self, difference: Difference) -> bool:
        """Returns True if nothing that we can see says what pulumi-gcp plans there."""
        path = difference.path
        return not path or not (self._is_own(difference) or path[0] in _FOLLOWS)

    def is_content_hash(self, difference: Difference) -> bool:
        """Returns True if the value is the hash of a file, which changes without the code."""
        path = difference.path
        is_block = any(isinstance(dig(side, path), dict) for side in (self.declared, self.stored))
        return bool(path and _CONTENT_HASH.search(str(path[-1]))) and not is_block

    def source(self, difference: Difference) -> Any:
        """Returns all that the planned value there can come from."""
        if self.is_opaque(difference):
            return [self.declared, self.settings]
        if self._is_own(difference):
            return dig(self.declared, difference.path)
        arguments, settings = _FOLLOWS[str(difference.path[0])]
        return [
            [self.declared.get(each) for each in arguments],
            [self.settings.get(each) for each in settings],
        ]

    def state_digest(self, path: Path) -> str:
        value = dig(self.stored, path) if path else {name: self.stored.get(name) for name in self.written}
        return digest(_without_zeros(value))

    def is_blank(self, path: Path) -> bool:
        """Returns True if state has only what an API answers for a field that it does not keep."""
        value = _without_zeros(dig(self.stored, path))
        return not value or value == "0s"

    def change(self, difference: Difference, verdict: Verdict, why: str = "") -> Change:
        """Returns the cloud's value and the code's, for a message."""
        path = difference.path
        # Where both have one entry, a position means the same on both sides.
        if len(difference.listed) == 1 and self._is_unambiguous(inner := segments(difference.listed[0])):
            path = inner
        path, secret = _before_secret(path, self.code, self.state)
        old, new = (dig(side, path) if path else None for side in (self.stored, self.declared))
        if new is None and not difference.removal:
            new = self.settings.get(str(path[0])) if len(path) == 1 else None
            why = "; ".join(filter(None, (why, "the value comes from the provider")))
        # The cloud may answer a secret in another field than the one that it was given in.
        given = (secrets.unmarked(dig(self.code, each)) for each in secrets.places(self.code))
        texts = [each for each in leaves(list(given)) if isinstance(each, str) and each]
        echoed = any(text in each for each in leaves(old) if isinstance(each, str) for text in texts)
        name = locate(NO_CATALOG, path)[1] or "(no field)"
        return Change(name, verdict, old, new, why, path, secret=secret or echoed)

    def unquoted(self, difference: Difference, why: str) -> Change:
        """Returns the change without anything that only the cloud has, for the report after a write.

        The engine applies `additional_secret_outputs` only after that, so any output may be a secret.
        """
        change = self.change(difference, Verdict.NOT_IN_FORCE, why)
        path = change.path
        while len(path) > 1 and dig(self.declared, path) is None:
            path = path[:-1]
        if path != change.path:
            change = self.change(Difference(path), Verdict.NOT_IN_FORCE, why)
        return change if change.old is None else replace(change, old=_Withheld.VALUE)

    def is_left_out(self, difference: Difference) -> bool:
        """Returns True if state has a value there for which the code has none, and no setting stands in."""
        path = difference.path
        return bool(
            path and path[0] not in _FOLLOWS and dig(self.declared, path) is None and dig(self.stored, path)
        )

    def _is_own(self, difference: Difference) -> bool:
        derived = difference.path[0] in _FOLLOWS and _FOLLOWS[str(difference.path[0])][0]
        return dig(self.declared, difference.path) is not None or (difference.removal and not derived)

    def _is_unambiguous(self, path: Path) -> bool:
        lists = (dig(side, path[:at]) for side in (self.declared, self.stored) for at in _positions(path))
        found = any(dig(side, path) is not None for side in (self.declared, self.stored))
        return found and all(isinstance(each, list) and len(each) == 1 for each in lists)


@dataclass(frozen=True)
class LastCode:
    """The code that a resource was last given. Its stored inputs say that, with our note among them."""

    inputs: Tree = field(repr=False)
    #: A digest of each of `INHERITED`. None if the inputs were stored without the plugin, and so may be
    #: what a refresh or an import has made of the cloud's values.
    settings: tuple[str, ...] | None = None
    #: The plugin has seen the answer to every write.
    created_under_plugin: bool = False

    @classmethod
    def read(cls, stored: Tree) -> LastCode:
        note = _note_in(stored)
        inputs = {key: value for key, value in (stored | note.get("was", {})).items() if value is not None}
        inputs = {key: value for key, value in inputs.items() if key not in (CODE, SPENT)}
        return cls(inputs, tuple(note["given"].split()) if "given" in note else None, "created" in note)

    def as_sides(self, sides: CodeAndState) -> CodeAndState:
        return CodeAndState(self.inputs, sides.state, sides.settings, sides.release)

    def edits(self, sides: CodeAndState, difference: Difference) -> bool:
        """Returns True if an argument has changed that is the difference's own, or that it follows."""
        path, before = difference.path, self.as_sides(sides).written
        followed = _FOLLOWS.get(str(path[0]), ((), ()))[0] if path else ()
        places = [*([path] if path else []), *((name,) for name in followed)]
        return any(dig(before, each) != dig(sides.written, each) for each in places)

    def edits_setting(self, sides: CodeAndState, difference: Difference) -> bool:
        """Returns True if a setting of the provider has changed that the difference follows."""
        path = difference.path
        if not path or path[0] in sides.written or self.settings is None:
            return False
        now = note_for(sides.settings)["given"].split()
        changed = {
            name for name, *pair in zip(INHERITED, self.settings, now, strict=False) if len({*pair}) > 1
        }
        return not changed.isdisjoint(_FOLLOWS.get(str(path[0]), ((), ()))[1])

    @property
    def has_asset(self) -> bool:
        return any(secrets.places(secrets.unmarked(self.inputs), _is_asset))


def note_for(settings: Mapping[str, Any], created: bool = False) -> dict[str, Any]:
    """Returns the plugin's input on a resource whose other inputs are the code."""
    given = " ".join(digest(settings.get(name))[:6] for name in INHERITED)
    return {"given": given, "created": True} if created else {"given": given}


def note_after_refresh(stored: Tree, rewritten: Tree) -> dict[str, Any]:
    """Returns the plugin's input once a refresh has rewritten the others.

    It keeps the code's arguments until an update.
    """
    code = LastCode.read(stored).inputs
    was = {
        key: code.get(key)
        for key in sorted({*code, *rewritten} - {CODE, SPENT})
        if code.get(key) != rewritten.get(key)
    }
    given = {key: value for key, value in _note_in(stored).items() if key != "was"}
    return given | ({"was": was} if was else {})


def _note_in(inputs: Tree) -> Tree:
    note = wire.unwrapped(inputs.get(CODE))[0]
    return note if isinstance(note, dict) else {}


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=repr).encode()).hexdigest()[:16]


def _is_asset(value: Any) -> bool:
    """Returns True for an asset or an archive. `value` has no other marks."""
    return isinstance(value, dict) and wire.SIGNATURE in value and "hash" in value


def _compared(value: Any, top: bool = True) -> Any:
    """Returns `value` without marks, notes and nulls. An asset is its contents, wherever the file is."""
    value = wire.unwrapped(value)[0]
    if _is_asset(value):
        return f"<contents {value['hash'][:12]}>" if value["hash"] else UNKNOWN
    if isinstance(value, dict):
        noted = [key for key in value if key == "__defaults" or (top and key.startswith("__"))]
        return {
            key: _compared(item, False)
            for key, item in value.items()
            if item is not None and key not in noted
        }
    if isinstance(value, list):
        return [_compared(item, False) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _without_zeros(value: Any) -> Any:
    """Returns `value` without its empty values, or None if nothing is left.

    Terraform's state has null after one call where it has an empty value after another.
    """
    if isinstance(value, dict):
        value = {key: kept for key, item in value.items() if (kept := _without_zeros(item)) is not None}
    return ([_without_zeros(item) for item in value] if isinstance(value, list) else value) or None


def _is_list(sides: CodeAndState, path: Path) -> bool:
    values = (dig(side, path) for side in (sides.declared, sides.stored))
    return any(isinstance(each, list) or each is UNKNOWN for each in values)


def _positions(path: Path) -> Iterable[int]:
    return (at for at, step in enumerate(path) if isinstance(step, int))


def _before_secret(path: Path, *trees: Any) -> tuple[Path, bool]:
    """Returns `path` as far as the first secret, whose keys are secret too, and whether it has one."""
    for length in range(1, len(path) + 1):
        if any(secrets.is_secret(dig(tree, path[:length])) for tree in trees):
            return path[:length], True
    return path, bool(path) and any(secrets.has_secret(dig(tree, path)) for tree in trees)
