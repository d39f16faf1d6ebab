"""What our components and our plugin said in a preview, as findings."""

from __future__ import annotations

import json
import re
from contextlib import suppress
from dataclasses import dataclass, field

from ..providers.decision import wording
from ..providers.decision.notices import Kind
from ..providers.kinds import COMPONENTS, table_for
from ..providers.urns import COMPONENT_PREFIX, Urn, short_type
from . import printed
from .findings import Action, Finding, Grade, Message, Status
from .preview import Diagnostic

_CANNOT = (Grade.IMPOSSIBLE, Action.UPDATE, Status.REFUSED)
_CANNOT_REPLACE = (Grade.IMPOSSIBLE, Action.REPLACE, Status.REFUSED)
#: A kind that is not listed is a warning, or an error, of its own.
_MEANINGS = {
    Kind.REFUSED: (Grade.DESTROYS, Action.REPLACE, Status.REFUSED),
    Kind.REFUSED_REBUILD: (Grade.DESTROYS, Action.REBUILD_POOL, Status.REFUSED),
    Kind.IMPOSSIBLE: _CANNOT,
    Kind.APPROVED: (Grade.DESTROYS, Action.REPLACE, Status.APPROVED),
    Kind.APPROVED_REBUILD: (Grade.DESTROYS, Action.REBUILD_POOL, Status.APPROVED),
    Kind.MAY_REPLACE: (Grade.MAY_REPLACE, Action.REPLACE, Status.BLOCKED),
    Kind.MAY_REPLACE_APPROVED: (Grade.MAY_REPLACE, Action.REPLACE, Status.APPROVED),
    Kind.DEFERRED: (Grade.MAY_REPLACE, Action.REPLACE, Status.OK),
    Kind.WEAKENS: (Grade.DISRUPTS, Action.UPDATE, Status.OK),
    Kind.REMOVES_POOL: (Grade.DESTROYS, Action.DELETE_POOL, Status.BLOCKED),
    Kind.REMOVES_POOL_APPROVED: (Grade.DESTROYS, Action.DELETE_POOL, Status.APPROVED),
    Kind.DELETION: (Grade.DESTROYS, Action.DELETE, Status.REFUSED),
    Kind.FORCED: (Grade.DESTROYS, Action.REPLACE, Status.REFUSED),
    Kind.FALSE_REPLACEMENT: (Grade.HELD, Action.DRIFT, Status.OK),
    Kind.DISRUPTS: (Grade.DISRUPTS, Action.UPDATE, Status.OK),
    Kind.IN_PLACE: (Grade.IN_PLACE, Action.UPDATE, Status.OK),
    Kind.NO_EFFECT: (Grade.HELD, Action.NO_EFFECT, Status.OK),
    Kind.NOT_IN_FORCE: (Grade.HELD, Action.NOT_IN_FORCE, Status.OK),
    Kind.DRIFTED: (Grade.HELD, Action.DRIFT, Status.OK),
    Kind.HELD: (Grade.HELD, Action.HOLD, Status.OK),
    Kind.UNFORESEEN: (Grade.DESTROYS, Action.REPLACE, Status.REFUSED),
    Kind.DUPLICATED: (Grade.DESTROYS, Action.REPLACE, Status.REFUSED),
    Kind.WITH_CLUSTER: (Grade.DESTROYS, Action.REPLACE, Status.APPROVED),
    **dict.fromkeys((Kind.UNFORCED, Kind.HALF_UPDATED, Kind.CLUSTER_REFUSED), _CANNOT),
    **dict.fromkeys((Kind.NAMES_OLD_CLUSTER, Kind.NOT_RECREATED, Kind.POOL_IN_THE_WAY), _CANNOT_REPLACE),
    **dict.fromkeys((Kind.NO_ROLLOVER, Kind.UNSURVEYED), _CANNOT_REPLACE),
    Kind.RESUMES: (Grade.DISRUPTS, Action.UPDATE, Status.OK),
}
_KINDS = {kind.value: kind for kind in Kind}
_NEWER = "This notice is unknown here. Check with the release of pulumi-gcp-steady that the program uses."
#: The errors that only say that the run has ended.
_AFTERMATH = re.compile(
    r"(?:[^\n]*: )?pulumi-gcp-steady refused a change\..*"
    r"|an unhandled error occurred: program exited with non-zero exit code: \d+"
    r"|preview failed",
    re.IGNORECASE,
)


@dataclass
class Heard:
    findings: list[Finding] = field(default_factory=list)
    errors: list[Message] = field(default_factory=list)
    warnings: list[Message] = field(default_factory=list)


def hear(diagnostics: list[Diagnostic], failed: bool) -> Heard:
    """Sorts the diagnostics. A failure that a refusal accounts for leaves no error."""
    heard, aftermath = Heard(), []
    for each in dict.fromkeys(diagnostics):
        message = Message(each.text, each.urn)
        if each.severity == "error" and _AFTERMATH.fullmatch(each.text):
            aftermath.append(message)
        elif (urn := _ours(each)) is not None:
            _hear_notice(heard, each, urn)
        elif each.severity == "error":
            heard.errors.append(message)
        elif each.severity == "warning":
            heard.warnings.append(message)
    if failed and not heard.errors and not any(each.status is Status.REFUSED for each in heard.findings):
        # A program that dies by itself leaves its reason on standard error.
        output = "\n".join(each.text for each in diagnostics if each.severity == "info#err")
        heard.errors = [Message(output)] * bool(output) + (aftermath or [Message("The preview failed.")])
    return heard


def _ours(diagnostic: Diagnostic) -> Urn | None:
    """The resource that it is about, if it is from a component or from the plugin."""
    try:
        urn = Urn.parse(diagnostic.urn)
    except ValueError:
        return None
    if (token := urn.types[-1]).startswith("gcp:"):
        said = _read(diagnostic.text) if diagnostic.text.startswith(wording.AS_DATA) else None
        subject = said.subject if said else diagnostic.text
        # Data that cannot be read has no subject.
        return urn if not subject or subject.startswith(f'{short_type(token)} "') else None
    return urn if token.startswith(COMPONENT_PREFIX) else None


def _read(text: str) -> wording.Message | None:
    if not text.startswith(wording.AS_DATA):
        return printed.read(text)
    # Pulumi masks a secret of the config wherever it finds one, which can break the JSON.
    with suppress(ValueError, TypeError, KeyError):
        data = json.loads(text.removeprefix(wording.AS_DATA))
        return wording.Message(**data | {"rows": [wording.Row(*row) for row in data["rows"]]})
    return wording.Message("", "", text, [], [])


def _hear_notice(heard: Heard, diagnostic: Diagnostic, urn: Urn) -> None:
    said, failed = _read(diagnostic.text), diagnostic.severity == "error"
    token, kind = urn.types[-1], said and _KINDS.get(said.kind)
    table = table_for(token) if token.startswith("gcp:") else COMPONENTS.get(token)
    text = str(said) if kind and diagnostic.text.startswith(wording.AS_DATA) else diagnostic.text
    if said and table and kind in _MEANINGS:
        grade, action, status = _MEANINGS[kind]
        status = Status.REFUSED if failed and kind in (Kind.MAY_REPLACE, Kind.REMOVES_POOL) else status
        if status is Status.REFUSED or not failed:
            unsaid = (
                "Nothing is sent to the cloud for this."
                if grade is Grade.HELD
                else f"The {table.noun} is kept."
            )
            consequence, *way_out = ([] if said.rows else [f"It{said.headline}"]) + said.closing or [unsaid]
            heard.findings.append(
                Finding(
                    str(urn), urn.types[-1], urn.name, grade, action, consequence, way_out, said.rows, status
                )
            )
            return
    if failed or kind is Kind.MISTAKES:
        heard.errors.append(Message(text, diagnostic.urn))
    elif said and not (kind and table):
        # It may be one that blocks.
        heard.errors.append(Message(f"{text}\n{_NEWER}", diagnostic.urn))
    elif diagnostic.severity == "warning":
        heard.warnings.append(Message(text, diagnostic.urn))
