"""What the engine's steps would do, as findings."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ..providers import kinds, urns
from ..providers.decision import tokens, wording
from ..providers.decision.change import Change, Verdict
from ..providers.decision.notices import Token
from ..providers.decision.table import Table
from ..providers.decision.wording import Row
from ..providers.fields.values import overlap
from ..providers.kinds import CLUSTER, NODE_POOL
from . import masking, parallel, properties, wrapping
from .findings import Action, Finding, Grade, Need, Status
from .preview import REPLACING, Diagnostic, Step
from .second_opinion import Review

_NOT_DIFFED = "has inputs that are not known during preview"
_REMOVES_DEFAULT_POOL = "removeDefaultNodePool"
_COMPONENT_WOULD = {
    Verdict.ROUTED: "call the API itself",
    **dict.fromkeys((Verdict.HELD, Verdict.NO_EFFECT, Verdict.NOT_IN_FORCE, Verdict.DRIFTED), "hold it"),
    Verdict.MAY_REPLACE: "wait for the value",
}
_UNASKED = (
    "Its component did not approve this. Look for --replace, a new provider, or a resource that this one "
    "depends on and that is replaced too."
)
_KEEP = (
    "If it was renamed or moved, give it an alias. To drop it from the stack and keep it, first apply "
    "retain_on_delete=True."
)


def findings(steps: Sequence[Step], announced: Sequence[Finding], ended_early: bool) -> list[Finding]:
    """What `announced`, the components' own findings, does not cover. All that destroys comes as blocked."""
    said: dict[str | None, list[Finding]] = {}
    for finding in announced:
        said.setdefault(finding.urn, []).append(finding)
    found = []
    replacing: list[tuple[Step, bool]] = []
    for step in _principal(steps):
        component = wrapping.component_of(step.urn, (step.new or step.old).get("parent"))
        notices = said.get(component or step.urn, [])
        if step.op == "update":
            found += _update(step, notices, wrapped=bool(component or notices))
        elif step.op == "delete" or (step.op == "delete-replaced" and step.old.get("delete")):
            found.append(_deletion(step))
        elif ended_early and component and step.type == NODE_POOL.token and step.op == "delete-replaced":
            # It goes with its cluster, and the run ended before the pool's component could say so.
            continue
        elif not any(_approves(notice, step) for notice in notices):
            replacing.append((step, component is not None))
    # The interpreter is quicker on one type after another than on a mixture.
    replacing.sort(key=lambda each: each[0].type)
    replaced = parallel.mapped(lambda each: _replacement(*each), replacing)
    _follow_clusters([(step, finding) for (step, _), finding in zip(replacing, replaced, strict=True)])
    return found + replaced


def undiffed(
    steps: Sequence[Step], diagnostics: Sequence[Diagnostic], found: Sequence[Finding]
) -> list[Finding]:
    """The resources whose provider has unknown settings, so that the engine could only guess their steps."""
    blind = {each.urn for each in diagnostics if _NOT_DIFFED in each.text}
    blind -= {each.urn for each in found if each.grade in (Grade.DESTROYS, Grade.MAY_REPLACE)}
    return [
        Finding(
            step.urn,
            step.type,
            step.name,
            Grade.MAY_REPLACE,
            Action.REPLACE,
            f"Its provider's settings are not known until the update, so Pulumi could not diff it. "
            f"If it is replaced: {_loss(step)}",
            ["Apply what the provider's settings depend on in an update of its own."],
            properties.rows(step, step.diffs or changed_inputs(step)),
            Status.BLOCKED,
            tokens=(tokens.to_allow(step.urn, changed_inputs(step)),),
        )
        for step in steps
        if step.urn in blind and step.op in ("same", "update")
    ]


def creations(steps: Sequence[Step]) -> list[str]:
    """The type and name of each new resource."""
    created = sorted(step.urn for step in steps if step.op == "create" and step.type.startswith("gcp:"))
    return [f"{urns.short_type(urn.types[-1])} {urn.name}" for urn in map(urns.Urn.parse, created)]


def changed_inputs(step: Step) -> list[str]:
    old, new = step.old.get("inputs", {}), step.new.get("inputs", {})
    return sorted(key for key in new if new[key] != old.get(key) and not key.startswith("__"))


def _principal(steps: Sequence[Step]) -> Iterator[Step]:
    """The steps that can change the cloud, with one for each replacement."""
    merely_read = {_incarnation(step) for step in steps if step.op == "discard-replaced"}
    replacements: dict[tuple[str, str], list[Step]] = {}
    for step in steps:
        if step.op in REPLACING and _in_cloud(step):
            replacements.setdefault(_incarnation(step), []).append(step)
        elif step.op in ("update", "delete") and _in_cloud(step):
            yield step
    for key, group in replacements.items():
        deleted = any(step.op == "delete-replaced" for step in group)
        if deleted or not (key in merely_read or group[0].old.get("external")):
            yield min(group, key=lambda step: REPLACING.index(step.op))


def _incarnation(step: Step) -> tuple[str, str]:
    """By the old URN, under which a renamed resource is deleted. One URN can have several old copies."""
    return step.old.get("urn") or step.urn, step.old.get("id", "")


def _in_cloud(step: Step) -> bool:
    if step.type == urns.LEDGER or step.type.startswith(("pulumi:", urns.COMPONENT_PREFIX)):
        return False
    return bool(step.type.startswith("gcp:") or not step.old or step.old.get("custom"))


def _approves(notice: Finding, step: Step) -> bool:
    if notice.status is not Status.APPROVED or notice.action is not Action.REPLACE:
        return False
    if notice.grade is Grade.DESTROYS:
        return True
    # An approval of a field that may change does not extend to a replacement for another reason.
    root = kinds.table_for(step.type).root
    approved = [properties.row_field(root, row) for row in notice.rows]
    causes = (properties.dotted(root, text) for text in step.causes)
    return any(overlap(cause, name) for cause in causes for name in approved)


def _finding(step: Step, grade: Grade, action: Action, consequence: str, rows: Sequence[Row] = ()) -> Finding:
    status = Status.BLOCKED if grade is Grade.DESTROYS else Status.OK
    finding = Finding(step.urn, step.type, step.name, grade, action, consequence, [], list(rows), status)
    if action in (Action.DELETE, Action.REPLACE):
        finding.id, outputs = step.old.get("id", ""), step.old.get("outputs", {})
        marks = kinds.marks_in(step.type, outputs)
        visible = {key: value for key, value in marks.items() if not masking.is_masked(value)}
        finding.tokens = (kinds.deletion_token(step.type, finding.id, visible),)
    return finding


def _loss(step: Step) -> str:
    if step.old.get("retainOnDelete"):
        return "A new one would be created, and the old one left in the cloud, outside the stack."
    return kinds.table_for(step.type).loss


def _deletion(step: Step) -> Finding:
    if step.old.get("retainOnDelete"):
        return _finding(step, Grade.HELD, Action.FORGET, "It has retain_on_delete, so it stays in the cloud.")
    if step.old.get("outputs", {}).get("deletionPolicy") == "ABANDON":
        kept = "Its deletion_policy is ABANDON, so it stays in the cloud."
        return _finding(step, Grade.HELD, Action.FORGET, kept)
    finding = _finding(step, Grade.DESTROYS, Action.DELETE, _loss(step))
    if step.old.get("delete"):
        finding.consequence += " This is the old copy from a replacement that did not finish."
    else:
        finding.way_out.append(_KEEP)
    return finding


def _replacement(step: Step, wrapped: bool) -> Finding:
    finding = _finding(step, Grade.DESTROYS, Action.REPLACE, _loss(step))
    table = kinds.RESOURCES.get(step.type)
    if table is None or wrapped:
        finding.rows = properties.rows(step, step.causes, "forces the replacement")
        finding.way_out.append(_UNASKED if wrapped else "Revert the change.")
        finding.tokens = _other_tokens(step) * (table is None) + finding.tokens
        return finding
    opinion = Review(table, step).replacement()
    finding.need, finding.rows = opinion.need, opinion.rows
    finding.tokens = opinion.tokens + finding.tokens
    finding.grade = Grade.MAY_REPLACE if opinion.unknown else Grade.DESTROYS
    advice = {
        Need.FALSE: f"No new {table.noun} is needed. Declare it as a {table.component}, which keeps it.",
        Need.AVOIDABLE: f"Declare it as a {table.component}, which "
        + (
            "rebuilds only the pool, once that is approved."
            if opinion.rebuilds
            else "makes the change in place."
        ),
        Need.REAL: f"Only a new {table.noun} can have this. To keep the {table.noun}, revert the change.",
        Need.UNDETERMINED: opinion.doubt,
    }
    finding.way_out += [advice[opinion.need], *opinion.hints]
    return finding


def _other_tokens(step: Step) -> tuple[Token, ...]:
    """Those that the plugin would ask for."""
    sides, changes = (step.old.get("outputs", {}), step.new.get("inputs", {})), []
    for name in sorted({str(path[0]) for path in map(properties.parse, step.causes) if path}):
        values = [side.get(name) for side in sides]
        changes.append(
            replace(kinds.forcing_change(name, *values), secret=any(True for _ in masking.find(values)))
        )
    return tokens.to_replace_other(step.type, step.old.get("id", ""), sides[0], changes) if changes else ()


def _follow_clusters(replaced: Sequence[tuple[Step, Finding]]) -> None:
    """A pool that is replaced only because its cluster is, is replaced as needlessly as the cluster."""
    clusters = {step.old.get("id"): finding for step, finding in replaced if step.type == CLUSTER.token}
    for step, finding in replaced:
        if step.type != NODE_POOL.token or finding.need is not Need.UNDETERMINED:
            continue
        cluster = clusters.get(step.old.get("id", "").partition("/nodePools/")[0] or "none")
        if cluster and set(step.causes) <= {"cluster"}:
            finding.grade = cluster.grade
            if cluster.need and Review(NODE_POOL, step).unchanged_but("cluster"):
                finding.need = cluster.need
            finding.way_out = [
                f"It goes with the cluster {wording.shown(cluster.name)}. Keep that, and it stays."
            ]


def _update(step: Step, notices: Sequence[Finding], wrapped: bool) -> list[Finding]:
    table = kinds.RESOURCES.get(step.type)
    if table is None:
        return [
            _finding(step, Grade.IN_PLACE, Action.UPDATE, "It is kept.", properties.rows(step, step.diffs))
        ]
    review = Review(table, step)
    at = {text: review.at(text) for text in step.diffs}
    changes = list({each.path: each for group in at.values() for each in group}.values())
    unmatched = [text for text, group in at.items() if not group]
    arguments = [
        text for text in unmatched if not properties.locate(table.root, properties.parse(text))[0].output
    ]
    others = properties.rows(step, arguments if changes else unmatched)
    kept = f"The {table.noun} is kept."
    if wrapped:
        # The component has said what disrupts. It leaves the rest to Pulumi's own display.
        told = {row.field for notice in notices for row in notice.rows}
        rows = [row for row in (*map(Row.of, changes), *others) if row.field not in told]
        return [_finding(step, Grade.IN_PLACE, Action.UPDATE, kept, rows)] if rows or not told else []
    removal = _default_pool_removal(table, step, at.get(_REMOVES_DEFAULT_POOL))
    changes = [each for each in changes if not (removal and each.path == ("remove_default_node_pool",))]
    changes = [_beside_component(table, each) for each in changes]
    disrupting = [each for each in changes if each.disruption]
    quiet = [*(Row.of(each) for each in changes if not each.disruption), *others]
    found = [removal] if removal else []
    if removal:
        removal.tokens = (tokens.to_allow(step.urn, [_REMOVES_DEFAULT_POOL, step.old.get("id", "")]),)
    if disrupting:
        found.append(
            _finding(step, Grade.DISRUPTS, Action.UPDATE, kept, [Row.of(each) for each in disrupting])
        )
        found[-1].way_out += wording.hints(disrupting)
    if quiet or not found:
        found.append(_finding(step, Grade.IN_PLACE, Action.UPDATE, kept, quiet))
    return found


def _beside_component(table: Table, change: Change) -> Change:
    """The tables give their reasons for what our component does, which is not what pulumi-gcp will do."""
    if change.verdict is Verdict.PASSED:
        return change
    verb = _COMPONENT_WOULD.get(change.verdict, "refuse it")
    return replace(change, why=f"{table.component} would {verb}: {change.why}")


def _default_pool_removal(table: Table, step: Step, changes: list[Change] | None) -> Finding | None:
    """The one update by which pulumi-gcp deletes a pool. It is assumed to unless our diff knows better."""
    if table is not CLUSTER or changes is None or not step.new.get("inputs", {}).get(_REMOVES_DEFAULT_POOL):
        return None
    if changes and not any(each.disruption or each.new is not True for each in changes):
        return None
    rows = properties.rows(step, [_REMOVES_DEFAULT_POOL], "deletes the default pool")
    return _finding(
        step, Grade.DESTROYS, Action.DELETE_POOL, NODE_POOL.loss.replace("Its", "The pool's"), rows
    )
