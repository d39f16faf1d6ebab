"""One resource's rules, laid over its catalog of fields."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from ...fields import catalog
from ...fields.catalog import Field
from ...fields.meanings import Place
from ...fields.order import Before
from ...fields.route import Route
from ...fields.rules import (
    Carried,
    Emptiable,
    Handling,
    Impossible,
    Kept,
    NoEffect,
    Renamed,
    RepairedBy,
    Routed,
    Rule,
    Sides,
    Updatable,
)
from ...fields.values import Path, Tree
from ...urns import COMPONENT_PREFIX
from .change import Change
from .facts import Facts
from .lifecycle import Cloud, Lifecycle
from .notices import Problem
from .workload import Workload


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    #: pulumi-gcp's class, as in ``container.Cluster``.
    kind: str
    #: pulumi-gcp's type token.
    token: str
    #: Our class.
    component: str
    #: What a message calls the resource, and what replacing it costs. {would} becomes "would" or "will".
    noun: str
    loss: str
    #: The package that has the catalog and the API's client, and the catalog's name there.
    service: str
    catalog: str
    rules: tuple[Rule, ...]
    #: The argument that holds the zone or region.
    located_by: str
    #: Marks of one incarnation, from the outputs. Names and IDs survive a replacement; these do not.
    incarnation: Callable[[Tree], list[str]]
    #: pulumi-gcp's own update timeout, in seconds.
    timeout: float
    #: The outputs that `incarnation` reads. A deletion token sees no others.
    marked_in: tuple[str, ...]
    #: Arguments that follow the provider's setting of the same name whenever they are left out.
    inherits: tuple[str, ...] = ("project",)
    #: Arguments that are respelled, never held, because newer engines replay holds in a cascade.
    never_held: tuple[str, ...] = ()
    #: Arguments for which pulumi-gcp plans an update even where the code and its outputs agree.
    always_held: tuple[str, ...] = ()
    #: Arguments of ours that pulumi-gcp does not have, with their shapes.
    extra: Mapping[str, str] = field(default_factory=dict)
    #: Corrects what pulumi-gcp's outputs are known to misreport, given the declared and last values.
    view: Callable[[Tree, Tree, Tree], Tree] = lambda state, declared, last: state
    #: The number of the resource's project, if the outputs give it away.
    project_number: Callable[[Tree], str] = lambda state: ""
    #: From the outputs, a link into the resource's own project. It has the ID where `project` is a number.
    own_link: Callable[[Tree], str | None] = lambda state: None
    #: Finds problems that span several arguments, from the declared values and state (empty before creation).
    check: Callable[[Tree, Tree], Iterable[Problem]] = lambda declared, state: ()
    #: The same for a resource that is about to be created, from all that is known of it.
    check_new: Callable[[Facts], Iterable[Problem]] = lambda facts: ()
    #: From its changes and its state, what the resources inside it get as `Facts.owner_version`.
    version: Callable[[Sequence[Change], Tree], str] = lambda changes, state: ""
    #: From the arguments of a new resource, the ID of the one that it will be inside.
    future_owner: Callable[[Tree, Place], str] = lambda declared, place: ""
    #: Has the last word on the changes, for what no rule of one field can say.
    review: Callable[[Field, Sequence[Change], Facts, Sides], Sequence[Change]] = (
        lambda root, changes, facts, sides: changes
    )
    #: From its ID, that of the resource which it is inside and dies with.
    owner: Callable[[str], str] = lambda resource_id: ""
    #: The argument that names that resource.
    owner_argument: str = ""
    #: Outputs that repeat each other's values and those of the resources inside, with any secret among them.
    mirrors: tuple[str, ...] = ()
    #: The names of the parts in its outputs that somebody has made, for `drift` to look for in the stack.
    unmanaged_parts: Callable[[Mapping[str, Any]], set[str]] = lambda outputs: set()
    #: From the code, whether a resource that an update has stopped is to stay stopped.
    stays_stopped: Callable[[Tree], bool] = lambda declared: False
    lifecycle: Lifecycle = field(default_factory=Lifecycle)
    workload: Workload | None = None
    #: For a resource that pulumi-gcp can refresh and not import. From the ID that a user has given, the
    #: provider's settings and access to the cloud by ID, it returns the outputs to refresh, or None if there
    #: is no such resource. It raises RouteError.
    to_import: Callable[[str, Mapping[str, Any], Callable[[str], Cloud]], Tree | None] | None = None

    @property
    def takes_rollover(self) -> bool:
        """True if the resource has the `rollover` argument and obeys `steady:rollover`."""
        return self.lifecycle.can_roll_over or self.workload is not None

    @property
    def component_token(self) -> str:
        return COMPONENT_PREFIX + self.component

    @cached_property
    def routes(self) -> dict[str, Route]:
        routes = [
            rule.route for rule in self.rules if isinstance(rule, (Routed, Carried, RepairedBy, Emptiable))
        ]
        routes += [route for rule in self.orders for route in rule.routes]
        routes += self.lifecycle.routes
        return {route.name: route for route in routes}

    @cached_property
    def orders(self) -> list[Before]:
        return [rule for rule in self.rules if isinstance(rule, Before)]

    @cached_property
    def unread(self) -> list[Path]:
        """The routed fields that pulumi-gcp copies from the code rather than reading them."""
        rules = (rule for rule in self.rules if isinstance(rule, Routed) and rule.unread)
        return [tuple(dotted.split(".")) for rule in rules for dotted in rule.fields()]

    @cached_property
    def renamed(self) -> list[tuple[str, Renamed]]:
        """The dotted path of each deprecated argument that has a successor, with its rule."""
        fields = _by_name(self.root)
        return [
            (each.path, rule)
            for rule in self.rules
            if isinstance(rule, Renamed)
            for path in rule.fields()
            for each in _matching(self.root, path, fields)
        ]

    @cached_property
    def routes_renew_marks(self) -> bool:
        """True if a route can create the resource again, and so change what `incarnation` reads."""
        return any(name in route.renews for route in self.routes.values() for name in self.marked_in)

    def __repr__(self) -> str:
        return f"Table({self.kind!r})"

    @cached_property
    def root(self) -> Field:
        root = catalog.load(self.service, self.catalog)
        for name, shape in self.extra.items():
            added = Field(name, name, catalog.camel(name), shape)
            root.children[name] = root.by_wire[added.wire] = added
        own: dict[str, list[Handling]] = defaultdict(list)
        by_name = _by_name(root)
        for rule in self.rules:
            for path in rule.fields():
                for target in _matching(root, path, by_name):
                    if isinstance(rule, Handling):
                        own[target.path].append(rule)
                    else:
                        rule.describe(target)
        ordered = {path for rule in self.orders for path in (*rule.fields(), *rule.later_fields())}
        for each in root.descendants():
            each.ordered = each.path in ordered
        _inherit(root, own, ())
        return root

    def place(self, *trees: Tree) -> Place:
        """Returns where the resource is, from the first of `trees` that says."""

        def first(name: str) -> str:
            return next((tree[name] for tree in trees if isinstance(tree.get(name), str) and tree[name]), "")

        project, number = first("project"), self.project_number(trees[0])
        if project.isdigit():
            link = str(self.own_link(trees[0])) if trees[0].get("project") == project else ""
            number, project = project, link.partition("projects/")[2].partition("/")[0] or project
        return Place(project, first(self.located_by).rsplit("/", 1)[-1], number)


def _by_name(root: Field) -> dict[str, list[Field]]:
    found: dict[str, list[Field]] = defaultdict(list)
    for each in root.descendants():
        found[each.name].append(each)
    return found


def _matching(root: Field, path: str, by_name: Mapping[str, list[Field]]) -> list[Field]:
    start, wildcard, end = path.partition("*")
    if not wildcard:
        return [root.find(path)]
    named = by_name.get(end.rpartition(".")[2], [])
    return [each for each in named if each.path.startswith(start) and f".{each.path}".endswith(end)]


def _inherit(node: Field, own: Mapping[str, list[Handling]], above: tuple[Handling, ...]) -> None:
    chain = (*sorted(own.get(node.path, ()), key=lambda rule: rule.when is None), *above)
    ranked = sorted(
        chain, key=lambda rule: (not isinstance(rule, NoEffect), not isinstance(rule, Impossible))
    )
    end = next((index for index, rule in enumerate(ranked) if rule.when is None), len(ranked))
    node.handlings = tuple(ranked[: end + 1])
    for child in node.children.values():
        kept = (rule for rule in node.removals if isinstance(rule, Kept))
        child.removals = tuple(sorted((*child.removals, *kept), key=lambda rule: rule.when is None))
        _inherit(child, own, tuple(rule for rule in chain if rule.inherited))
    _summarize(node, own, unclassified=end == len(ranked))


def _summarize(node: Field, own: Mapping[str, list[Handling]], unclassified: bool) -> None:
    """Sets the flags that say what holds for `node` and all below it."""
    below = node.children.values()
    node.moves = bool(
        node.owned or (node.meaning and node.meaning.moves) or any(each.moves for each in below)
    )
    node.uniform = all(child.uniform and child.path not in own for child in below)
    node.guarded = (
        any(child.guarded for child in below)
        or any(map(_needs_guarding, node.handlings))
        or (not below and unclassified)
    )
    node.fragile = node.guarded and (
        any(child.fragile for child in below) or not all(map(_is_harmless, node.handlings)) or unclassified
    )


def _needs_guarding(rule: Handling) -> bool:
    """Returns True if a field with this rule is held while pulumi-gcp updates its neighbours."""
    return not (isinstance(rule, Updatable) or (isinstance(rule, NoEffect) and rule.suppressed))


def _is_harmless(rule: Handling) -> bool:
    """Returns True if pulumi-gcp may be left to act on drift in a field with this rule."""
    if isinstance(rule, NoEffect):
        return rule.when is not None or rule.output
    return isinstance(rule, Updatable) or (isinstance(rule, Routed) and rule.shown)
