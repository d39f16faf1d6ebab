"""Turns version aliases and prefixes into full versions. Documented; the list itself is assumed."""

import re

from sandbox.emulator.errors import invalid

DEFAULT_VERSION = "1.32.4-gke.1415000"

_OFFERED = ("1.35.3-gke.1389000", "1.34.1-gke.3971000", "1.33.5-gke.1201000", DEFAULT_VERSION)


def resolve(wanted: str | None, default: str) -> str:
    if not wanted or wanted == "-":
        return default
    if wanted == "latest":
        return _OFFERED[0]
    if not re.fullmatch(r"1\.\d+(\.\d+(-gke\.\d+)?)?", wanted):
        raise invalid(f'Version "{wanted}" is invalid.')
    if "-" in wanted:
        return wanted
    for version in (default, *_OFFERED):
        if version.startswith((f"{wanted}.", f"{wanted}-")):
            return version
    return f"{wanted}-gke.1000000" if wanted.count(".") == 2 else f"{wanted}.1-gke.1000000"


def for_nodes(wanted: str | None, master: str) -> str:
    version = master if wanted == "latest" else resolve(wanted, master)
    if numbers(version)[:2] > numbers(master)[:2]:
        raise invalid(f'Node version "{version}" must not have a greater minor version than "{master}".')
    return version


def numbers(version: str) -> tuple[int, ...]:
    return tuple(int(number) for number in re.findall(r"\d+", version))
