"""Generates the field reference from the tables: `python -m tools.fields`."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from pulumi_gcp_steady.providers.decision.model.table import Table
from pulumi_gcp_steady.providers.fields import meanings, rules
from pulumi_gcp_steady.providers.fields.catalog import Field, snake
from pulumi_gcp_steady.providers.fields.common import API_DEFAULT, AT_CREATION, IN_PLACE, SPELLINGS
from pulumi_gcp_steady.providers.fields.handling import UNCLASSIFIED
from pulumi_gcp_steady.providers.fields.order import Before
from pulumi_gcp_steady.providers.fields.rules import Handling, Rule
from pulumi_gcp_steady.providers.kinds import CLUSTER, NODE_POOL, TABLES

ROOT = Path(__file__).resolve().parent.parent
INDEX = ROOT / "docs" / "fields.md"
PAGES = ROOT / "docs" / "fields"

_GENERATED = "<!-- Generated from the tables in providers/ by `python -m tools.fields`. Do not edit. -->"

_RESULTS: dict[type, tuple[str, str]] = {
    rules.Updatable: ("updated", "pulumi-gcp updates it in place."),
    rules.Routed: ("routed", "This library changes it in place, with its own API call."),
    rules.Rebuilds: ("rebuilds the pool", "Needs approval. The pool is recreated and the cluster is kept."),
    rules.Fixed: ("fixed", "Needs approval. The resource is replaced."),
    rules.Impossible: ("impossible", "Refused even with approval, because it cannot work."),
    rules.NoEffect: ("no effect", "Nothing changes in the cloud, and the preview says so."),
}

_SPELLINGS: dict[type, str] = {
    meanings.Caseless: "upper or lower case",
    meanings.DiskType: "`hyperdisk-ml` is `HYPERDISK_ML`",
    meanings.Duration: "any spelling of the duration: `90s` is `1m30s`",
    meanings.Image: "an image or a family, by name, path or link",
    meanings.KmsKey: "the key's name or link, which the API may report with a version",
    meanings.LastSegment: "a name, or a path or link that ends in it",
    meanings.Link: "the full resource name, with or without the API's host",
    meanings.MachineType: "a name, path or link; `custom-…` is `n1-custom-…`",
    meanings.Range: "any spelling of the address range",
    meanings.Recurrence: "the rule's parts in any order; daily is weekly on all seven days",
    meanings.Reference: "a name, a partial path or a link; the same name in another project differs",
    meanings.ServiceAccount: "`default` is the project's Compute Engine account",
    meanings.TimeOfDay: "`3:00` is `03:00`",
    meanings.Timestamp: "the same instant in any time zone",
}

_INDEX = """\
# Field reference

What becomes of an edit to each argument, and which differences are not edits.

{pages}

## Results

{results}

Approval comes from `allow_replace`, or from the token that the refusal prints.

An argument that is newer than the tables is passed on when the resource is created. A later edit to it
counts as fixed, or inside `node_pools` as impossible.

## Reading the tables

- A row covers the fields inside its arguments, unless they have a row of their own. Paths leave out list
  positions.
- Where an argument has several lines, the first whose condition holds applies. A condition marked
  *throughout* also comes first for every field inside the argument. One marked *as a whole* does not apply
  to those fields.
- Of two edits that need an order, the later one is routed if pulumi-gcp would not keep it, and the
  earlier one too where it has a route. Without a route for the later one, the preview refuses and names
  the two updates to make.
- Writing out a default, or the value that the resource already has, is not an edit.
- A removed argument is emptied or returns to its default, unless a rule of meaning says "when removed". One
  that stays as it is, such as a size, a version or a value with no known default, is reported as having no
  effect.
"""

_PAGE = """\
# {table.component} fields

The arguments of `pulumi_gcp.{table.kind}`. The [field reference](../fields.md) explains the tables.

## Edits

{edits}

## Edits that need an order

{orders}

## Rules of meaning
{shared}
{meanings}
"""


class Line(NamedTuple):
    """One handling as it is printed. Rules that read the same are merged."""

    when: str
    result: str
    disruption: str
    notes: str


def render() -> dict[Path, str]:
    """The text of every page."""
    listed = (
        (f"[{table.component}](fields/{_file(table)})", f"`pulumi_gcp.{table.kind}`")
        for table in TABLES.values()
    )
    index = _INDEX.format(
        pages=_table(("Component", "Wraps"), listed), results=_table(("Result", "Means"), _RESULTS.values())
    )
    pages = {INDEX: index} | {PAGES / _file(table): _page(table) for table in TABLES.values()}
    return {path: f"{_GENERATED}\n\n{text}" for path, text in pages.items()}


def _file(table: Table) -> str:
    return snake(table.component).replace("_", "-") + ".md"


def _page(table: Table) -> str:
    described = [rule for rule in table.rules if not isinstance(rule, (Handling, Before))]
    shared = ""
    if table is CLUSTER:
        of_parts = [*NODE_POOL.rules, *(rules.under("node_pools", rule) for rule in NODE_POOL.rules)]
        described = [rule for rule in described if rule not in of_parts]
        link = f"[those of a node pool]({_file(NODE_POOL)}#rules-of-meaning)"
        shared = f"\n`node_config` and the entries of `node_pools` also follow {link}.\n"
    return _PAGE.format(
        table=table,
        edits=_table(("Arguments", "When", "Result", "Disruption", "Notes"), _edits(table.root)),
        orders=_table(("First", "Then", "When", "Result", "Why"), map(_order, table.orders)),
        shared=shared,
        meanings=_table(("Arguments", "Rule"), _meanings(described)),
    )


def _edits(block: Field) -> Iterator[tuple[str, ...]]:
    """Rows for the fields below `block` that are not handled as their parents are."""
    passed_down = [rule for rule in block.handlings if rule.inherited]
    groups: dict[tuple[Line, ...], list[str]] = defaultdict(list)
    arguments = [child for _, child in sorted(block.children.items()) if not child.output]
    for child in arguments:
        if not block.path or list(child.handlings) != passed_down:
            own = [rule for rule in child.handlings if not (_outranks(rule) and rule in passed_down)]
            groups[_lines(child, own)].append(child.path)
    for lines, paths in groups.items():
        for number, line in enumerate(lines):
            yield ("" if number else _names(paths), *line)
    for child in arguments:
        yield from _edits(child)


def _order(rule: Before) -> tuple[str, ...]:
    pool_fields = (each.removeprefix("node_pools.") for each in rule.later_fields())
    routable = all(any(route.carries(each) for route in rule.routes) for each in pool_fields)
    result = "In place" if rule.kept else "Routed" if routable else "Refused"
    why = f"{rule.why[:1].upper()}{rule.why[1:]}."
    return _names(rule.fields()), _names(rule.later_fields()), rule.when.text, f"**{result}**", why


def _outranks(rule: Handling) -> bool:
    return rule.when is not None and isinstance(rule, (rules.NoEffect, rules.Impossible))


def _lines(field: Field, handlings: list[Handling]) -> tuple[Line, ...]:
    if not handlings or handlings[-1].when:
        handlings = [*handlings, UNCLASSIFIED]
    lines: list[Line] = []
    for rule in handlings:
        when = rule.when.text if rule.when else "otherwise" if lines else ""
        if field.children and (_outranks(rule) or not rule.inherited):
            when = f"{when} *({'throughout' if rule.inherited else 'as a whole'})*".lstrip()
        result = next(words for kind, (words, _) in _RESULTS.items() if isinstance(rule, kind))
        why = "" if rule.why in (IN_PLACE, AT_CREATION) else f"{rule.why}."
        notes = f"{why if why.startswith('pulumi') else why[:1].upper() + why[1:]} {rule.hint}".strip()
        lines.append(Line(when, f"**{result}**", rule.disruption, notes))
    return tuple(lines)


def _meanings(described: list[Rule]) -> list[tuple[str, str]]:
    groups: dict[str, list[str]] = defaultdict(list)
    for rule in described:
        groups[_describe(rule)] += rule.fields()
    return [(_names(paths), text) for text, paths in sorted(groups.items())]


def _describe(rule: Rule) -> str:
    if isinstance(rule, rules.Means):
        if isinstance(rule.meaning, meanings.Synonyms):
            words = ", ".join(map(_literal, (*rule.meaning.words, rule.meaning.stand_for)))
            return f"**Same value:** {words} ({rule.why})"
        text = _SPELLINGS.get(type(rule.meaning), rule.why) if rule.why == SPELLINGS else rule.why
        return f"**Same value:** {text}"
    if isinstance(rule, rules.Default):
        return f"**Default:** {_literal(rule.value)}" + ("" if rule.why == API_DEFAULT else f" ({rule.why})")
    if isinstance(rule, rules.Renamed):
        same = "".join(f"; {_literal(old)} is {_literal(new)}" for old, new in rule.values)
        return f"**Same setting as `{rule.to}`:** {rule.why}{same}"
    if isinstance(rule, rules.Owned):
        return f"**Left to the cloud:** {rule.why}" + (f", when {rule.when.text}" if rule.when else "")
    if isinstance(rule, rules.OnRemoval):
        effect = f"returns to {_literal(rule.value)}" if isinstance(rule, rules.Resets) else "stays as it is"
        return f"**When removed{f' ({rule.when.text})' if rule.when else ''}:** {effect}; {rule.why}"
    labels = {
        rules.Protects: "Removing it warns",
        rules.Filled: "Filled in by the cloud",
        rules.Enumerated: "Enumeration",
        rules.Unordered: "Set",
        rules.Keyed: "Matched by name",
        rules.Present: "Presence counts",
        rules.Carried: "Sent whole",
        rules.Supplied: "Not drift if older than an adoption",
        rules.RepairedBy: "Drift is routed under `up --refresh`",
        rules.Sturdy: "Not held under `up --refresh`",
        rules.Identified: "Matched by position and kind",
        rules.Unsent: "Routed after the creation",
        rules.Dormant: "Not held while it is off",
        rules.Sparse: "Empty entries are ignored",
        rules.Emptiable: "An emptied entry is routed",
        rules.Emptied: "Never left out of an update",
        rules.Container: "Only a group",
    }
    return f"**{labels.get(type(rule), type(rule).__name__)}:** {rule.why}"


def _literal(value: object) -> str:
    return f"`{value!r}`".replace("'", '"')


def _names(paths: Iterable[str]) -> str:
    """The paths, with those in one block sharing its name."""
    blocks: dict[str, list[str]] = defaultdict(list)
    for path in sorted(set(paths)):
        block, _, name = path.rpartition(".")
        blocks[block].append(name)
    return "<br>".join(
        f"`{block}.{names[0]}`"
        if block and len(names) == 1
        else (f"in `{block}`: " if block else "") + ", ".join(f"`{name}`" for name in names)
        for block, names in sorted(blocks.items())
    )


def _table(head: tuple[str, ...], rows: Iterable[tuple[str, ...]]) -> str:
    lines = (head, ("---",) * len(head), *rows)
    return "\n".join("| " + " | ".join(cell.replace("|", r"\|") for cell in line) + " |" for line in lines)


def main() -> None:
    pages = render()
    PAGES.mkdir(parents=True, exist_ok=True)
    for stale in set(PAGES.glob("*.md")) - pages.keys():
        stale.unlink()
    for path, text in pages.items():
        path.write_text(text, "utf-8")
        print(path.relative_to(ROOT))


if __name__ == "__main__":
    main()
