"""Renders the report as JSON, for programs."""

from __future__ import annotations

import json
from typing import Any

from .findings import Finding, Remark, Report

#: Increase this when a key is removed or changes its meaning. New keys and actions need no new version.
VERSION = 1


def render(report: Report) -> str:
    document = {
        "version": VERSION,
        "outcome": report.outcome.value,
        "exit_code": report.exit_code,
        "operations": report.operations,
        "creations": report.creations,
        "tokens": [{"token": each.approved_by, "urn": each.urn} for each in report.approved_by_tokens],
        "findings": [_finding(each, report.of_drift) for each in report.findings],
        "errors": [_message(each) for each in report.errors],
        "warnings": [_message(each) for each in (*map(Remark, report.alerts), *report.warnings)],
    }
    # CI systems run "##[" in a log as a command. "##" can occur only inside a JSON string, where the escape
    # means the same.
    return json.dumps(document).replace("##", "#\\u0023") + "\n"


def _finding(finding: Finding, of_drift: bool) -> dict[str, Any]:
    old, new = ("cloud", "code") if of_drift else ("old", "new")
    return {
        "urn": finding.urn,
        "type": finding.type,
        "name": finding.name,
        "grade": finding.grade.value,
        "action": finding.action.value,
        "status": finding.status.value,
        "replacement": finding.need.value if finding.need else None,
        "changes": [{"field": row.field, old: row.old, new: row.new, "why": row.why} for row in finding.rows],
        "consequence": finding.consequence,
        "way_out": finding.way_out,
    }


def _message(message: Remark) -> dict[str, Any]:
    return {"urn": message.urn or None, "message": message.text}
