"""What the ledger remembers about a resource, and the form in which it is stored."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from ...fields.values import Path, Tree, dig, put

#: The version of everything that we store. Raise it, with a migration in `load`, when the meaning changes.
FORMAT = 3


class FormatError(Exception):
    """The stored form is from a newer release, or damaged."""


def check_format(version: Any) -> None:
    if not isinstance(version, (int, float)):
        raise FormatError("its ledger has no format version. Restore the stack's state from a backup.")
    if version > FORMAT:
        raise FormatError(
            f"its ledger has format {version:g}, and this release of pulumi-gcp-steady reads formats up to "
            f"{FORMAT}. A newer release wrote it. Upgrade pulumi-gcp-steady, and run again."
        )


class Learned(NamedTuple):
    """A difference that a write has left, in a type without a table. See decision/learned."""

    path: Path
    #: Digests of the code and of the state there.
    code: str
    state: str
    #: It forces a replacement.
    forces: bool
    held: bool = False
    #: How many updates with that code have not removed it, and pulumi-gcp's version at the last.
    futile: int = 0
    release: str = ""
    #: Empty if the cloud has answered the code with it. Otherwise one of the two below.
    doubt: str = ""


#: An update has come across the difference, which may be drift; or was sent for it, and has moved nothing.
CAME_ACROSS, LOST = "came across", "lost"


@dataclass(frozen=True)
class Memory:
    #: The code, field by field, when it was last known to be in force.
    last: Tree = field(default_factory=dict, repr=False)
    #: What the cloud answered, for the fields where that did not meet `last`.
    cloud_answers: Mapping[Path, Any] = field(default_factory=dict, repr=False)
    #: The fields in `cloud_answers` where the cloud did not take the declared value.
    not_applied: frozenset[Path] = frozenset()
    #: What the cloud chose for the fields that the code left out, where that was not their default.
    cloud_defaults: Mapping[Path, Any] = field(default_factory=dict, repr=False)
    #: The fields in `cloud_defaults` where that was the answer to our own write, and so cannot be drift.
    confirmed_defaults: frozenset[Path] = frozenset()
    #: Drift in omitted arguments that is being repaired, as it was found. None in the run that adopts the
    #: resource, or upgrades from a release that left such drift alone: that run leaves it too.
    undeclared_drift: Mapping[Path, Any] | None = field(default=None, repr=False)
    #: pulumi-gcp has had its turn, so only a route can repair what the run's refresh found. Never stored.
    late: bool = field(default=False, compare=False)
    #: The rules of the edits that were left to a route before that turn. Never stored.
    routed: Mapping[Path, Any] = field(default_factory=dict, compare=False, repr=False)
    #: Fields whose route, or labels whose addition, may or may not have run, so that state is no evidence.
    unconfirmed: frozenset[Path] = frozenset()
    #: Dotted paths of the fields that are, or were, secret.
    secrets: frozenset[str] = frozenset()
    #: The incarnation that all this is about.
    incarnation: tuple[str, ...] = ()
    #: The code that a new incarnation is being created from.
    creating_from: Tree | None = field(default=None, repr=False)
    #: `last` was not recorded by us, so the cloud's answer to it is not known.
    adopting: bool = False
    #: The code that edits were sent from, if the ledger has not seen what came of them.
    sent_code: Tree | None = field(default=None, repr=False)
    #: How many parts have been rebuilt. It keeps an approval token from being used twice.
    rebuilds: int = 0
    #: The resource was running before an update that stops it, and has not been seen running since.
    restart: bool = False
    #: The ID of the resource that this one replaced.
    predecessor: str = ""
    #: How often the plugin has stored it. Of two memories the higher wins; of equals, the ledger's.
    generation: int = 0
    #: By name, the replacements that have begun and not ended. Only the table's `Lifecycle` reads a record.
    outgoing: Mapping[str, Tree] = field(default_factory=dict)
    #: What writes have left different, where no table says what to expect.
    learned: tuple[Learned, ...] = ()

    def dump(self) -> str:
        """Returns the stored form, whose keys are part of the format. Some differ from the fields' names."""
        record = {
            "last": self.last,
            "settled": _pairs(self.cloud_answers),
            "chosen": _pairs(self.cloud_defaults),
            "proven": sorted(self.confirmed_defaults, key=repr),
            "missed": sorted(self.not_applied, key=repr),
            "doubted": sorted(self.unconfirmed, key=repr),
            "secrets": sorted(self.secrets),
            "incarnation": self.incarnation,
            "adopting": self.adopting,
            "offered": self.sent_code,
            "rebuilds": self.rebuilds,
            "restart": self.restart,
            "predecessor": self.predecessor,
            "generation": self.generation,
            "outgoing": self.outgoing,
            "learned": [each if each.doubt else each[:-1] for each in self.learned],
        }
        record = {key: value for key, value in record.items() if value}
        if self.creating_from is not None:
            record["intent"] = self.creating_from
        if self.undeclared_drift is not None:
            record["strays"] = _pairs(self.undeclared_drift)
        return compact(record)

    @classmethod
    def load(cls, text: Any) -> Memory:
        try:
            record = json.loads(text)
            return cls(
                last=dict(record.get("last", {})),
                cloud_answers=_by_path(record.get("settled", ())),
                cloud_defaults=_by_path(record.get("chosen", ())),
                confirmed_defaults=frozenset(map(tuple, record.get("proven", ()))),
                undeclared_drift=_by_path(record["strays"]) if "strays" in record else None,
                not_applied=frozenset(map(tuple, record.get("missed", ()))),
                unconfirmed=frozenset(map(tuple, record.get("doubted", ()))),
                secrets=frozenset(record.get("secrets", ())),
                incarnation=tuple(record.get("incarnation", ())),
                creating_from=record.get("intent"),
                adopting=record.get("adopting", False),
                sent_code=record.get("offered"),
                rebuilds=record.get("rebuilds", 0),
                restart=record.get("restart", False),
                predecessor=record.get("predecessor", ""),
                generation=record.get("generation", 0),
                outgoing=dict(record.get("outgoing", {})),
                learned=tuple(Learned(tuple(path), *rest) for path, *rest in record.get("learned", ())),
            )
        except (TypeError, ValueError, AttributeError):
            raise FormatError(_DAMAGED) from None

    def refreshed(self) -> Memory:
        """Returns the memory after a refresh.

        What a refresh finds is no part of an adoption or an upgrade, so the next update repairs it.
        """
        return replace(self, undeclared_drift=self.undeclared_drift or {})

    def same_incarnation(self, marks: Iterable[str]) -> bool:
        """Returns True if `marks` are those of the remembered incarnation.

        A pool has several marks, of which a change of zones keeps some.
        """
        marks = set(marks)
        return marks == set(self.incarnation) or not marks.isdisjoint(self.incarnation)


def _pairs(values: Mapping[Path, Any]) -> list[Any]:
    return sorted(([list(path), value] for path, value in values.items()), key=repr)


def _by_path(pairs: Iterable[Any]) -> dict[Path, Any]:
    return {tuple(path): value for path, value in pairs}


class Reading(NamedTuple):
    """A routed field's live value. It outranks pulumi-gcp's output for as long as that is still `stale`."""

    path: Path
    live: Any
    stale: Any

    def outranks(self, stored: Tree) -> bool:
        return bool(dig(stored, self.path) == self.stale)


def overlaid(state: Tree, stored: Tree, readings: Iterable[Reading]) -> Tree:
    """Returns `state` with the `readings` that pulumi-gcp's outputs, `stored`, do not show yet."""
    for reading in readings:
        if reading.outranks(stored):
            state = put(state, reading.path, reading.live)
    return state


def dump_readings(readings: Iterable[Reading]) -> str:
    return compact(list(readings))


def load_readings(text: Any) -> tuple[Reading, ...]:
    try:
        return tuple(Reading(tuple(path), live, stale) for path, live, stale in json.loads(text or "[]"))
    except (TypeError, ValueError):
        raise FormatError(_DAMAGED) from None


def compact(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"))


_DAMAGED = (
    "its ledger cannot be read. Restore the stack's state from a backup, or remove the ledger with "
    "`pulumi state delete` and run `pulumi refresh`, after which the resource is adopted anew."
)
