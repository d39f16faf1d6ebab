"""From a preview and the user's approvals to a report."""

from __future__ import annotations

from collections.abc import Collection
from fnmatch import fnmatchcase

from ..providers import kinds, urns
from . import notices, steps, wrapping
from .escaping import shell_word
from .findings import Finding, Grade, Message, Report, Status
from .preview import Preview

#: The types that are always gated: our four, and pulumi-gcp's other ways to declare one VM.
GATED = frozenset(
    {
        *kinds.RESOURCES,
        *kinds.COMPONENTS,
        "gcp:compute/instanceFromMachineImage:InstanceFromMachineImage",
        "gcp:compute/instanceFromTemplate:InstanceFromTemplate",
    }
)
_INCOMPLETE = "A refusal ends the preview early, so this report may lack other changes, and lacks deletions."
_WHEN = "Apply it when the workloads can bear that, or revert the change."


def judge(preview: Preview, approved: Collection[str] = (), patterns: Collection[str] = ()) -> Report:
    """`approved` holds URNs, and `patterns` the further types to gate."""
    heard = notices.hear(preview.diagnostics, preview.failed)
    findings = heard.findings + steps.findings(preview.steps, heard.findings, preview.failed)
    findings += steps.undiffed(preview.steps, preview.diagnostics, findings)
    approved, used = set(approved), set[str]()
    for finding in findings:
        if finding.grade is Grade.DISRUPTS and not finding.way_out:
            finding.way_out.append(_WHEN)
        if finding.status is Status.APPROVED:
            used |= approved & _names(finding)
        if finding.status is not Status.BLOCKED:
            continue
        if approvals := approved and approved & _names(finding):
            finding.status, finding.way_out = Status.APPROVED, []
            used |= approvals
        elif _gated(finding.type, patterns):
            finding.way_out.append(f"To let it through: --approve {shell_word(finding.urn)}")
        else:
            finding.status = Status.UNGATED
            finding.way_out.append(f"To block it: --gate {shell_word(finding.type)}")
    unused = [
        Message("--approve names this URN, but approves nothing.", urn) for urn in sorted(approved - used)
    ]
    warnings = sorted(heard.warnings, key=lambda each: (each.urn, each.text))
    if preview.failed and not heard.errors:
        warnings.insert(0, Message(_INCOMPLETE))
    return Report(sorted(findings, key=Finding.rank), heard.errors, unused + warnings, preview.summary or {})


def _names(finding: Finding) -> set[str]:
    """A component and the resource that it wraps are approved by either's URN."""
    if table := kinds.COMPONENTS.get(finding.type):
        return {finding.urn, str(urns.Urn.parse(finding.urn).child(table.token))}
    return {finding.urn, wrapping.component_of(finding.urn, None) or finding.urn}


def _gated(token: str, patterns: Collection[str]) -> bool:
    spellings = (token.lower(), urns.short_type(token).lower())
    return token in GATED or any(
        fnmatchcase(each, pattern.lower()) for each in spellings for pattern in patterns
    )
