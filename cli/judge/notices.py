"""Turns the notices of our components and plugin into findings. It reads their JSON, never their wording."""

from __future__ import annotations

import json
from dataclasses import dataclass, field

from ...providers.decision import messages
from ...providers.decision.messages import TEXTS, Grading, Message, Row
from ...providers.decision.model import Kind
from ...providers.kinds import table_for
from ...providers.urns import Urn
from ..preview.document import Diagnostic
from ..report.findings import Action, Finding, Grade, Remark, Status, TokenEntry

#: The grading of a refusal that cannot be approved.
_CANNOT = Grading(Grade.IMPOSSIBLE, Action.UPDATE, Status.REFUSED)
_KINDS = {kind.value: kind for kind in Kind}
_NEWER = "This notice is unknown here. Check with the release of pulumi-gcp-steady that the program uses."


@dataclass
class Heard:
    findings: list[Finding] = field(default_factory=list)
    errors: list[Remark] = field(default_factory=list)
    warnings: list[Remark] = field(default_factory=list)
    #: True if a component or the plugin has announced that it logs its notices as JSON.
    speaks_data: bool = False
    #: Every notice, with the URN that it is about.
    messages: list[tuple[str, Message]] = field(default_factory=list)


def hear(diagnostics: list[Diagnostic], failed: bool) -> Heard:
    heard = Heard()
    for each in dict.fromkeys(diagnostics):
        if each.text == messages.SPEAKS_DATA:
            heard.speaks_data = True
        elif each.text.startswith(messages.AS_DATA):
            _hear_notice(heard, each)
        elif each.severity in ("error", "warning"):
            (heard.errors if each.severity == "error" else heard.warnings).append(Remark(each.text, each.urn))
    if failed:
        # A program that dies by itself leaves its reason on standard error.
        output = "\n".join(each.text for each in diagnostics if each.severity == "info#err")
        heard.errors = heard.errors or [Remark("The preview failed.")]
        if output:
            heard.errors.insert(0, Remark(output))
    return heard


def _hear_notice(heard: Heard, diagnostic: Diagnostic) -> None:
    try:
        data, urn = json.loads(diagnostic.text.removeprefix(messages.AS_DATA)), Urn.parse(diagnostic.urn)
        said = Message(**data | {"rows": [Row(*row) for row in data["rows"]]})
        kind = _KINDS[said.kind]
    except (ValueError, TypeError, KeyError):
        # An unreadable notice may be one that blocks, so it is an error. Masking can cause this: Pulumi
        # replaces a config secret wherever it finds one, even inside JSON.
        heard.errors.append(Remark(f"{diagnostic.text}\n{_NEWER}", diagnostic.urn))
        return
    heard.messages.append((diagnostic.urn, said))
    if kind is Kind.MISTAKES or (diagnostic.severity == "error" and not said.refuses):
        heard.errors.append(Remark(str(said), diagnostic.urn))
    elif said.refuses or TEXTS[kind].grading:
        heard.findings.append(_finding(urn, kind, said))
    elif diagnostic.severity == "warning":
        heard.warnings.append(Remark(str(said), diagnostic.urn))


def _finding(urn: Urn, kind: Kind, said: Message) -> Finding:
    (grade, action, status), token = TEXTS[kind].grading or _CANNOT, urn.types[-1]
    unsaid = (
        "Nothing is sent to the cloud for this."
        if grade is Grade.HELD
        else f"The {table_for(token).noun} is kept."
    )
    consequence, *way_out = ([] if said.rows else [f"It{said.headline}"]) + said.closing or [unsaid]
    finding = Finding(str(urn), token, urn.name, grade, action, consequence, way_out, said.rows)
    finding.status, finding.follows = Status.REFUSED if said.refuses else status, kind is Kind.WITH_OWNER
    finding.tokens, finding.fields, finding.subject = said.tokens, said.fields, said.subject
    finding.asks = TokenEntry(said.key, said.tokens[0]) if said.key and said.tokens else None
    return finding
