"""A Dataproc cluster for each argument, imported. The judge is the stack that created them."""

import json

import pytest

from pulumi_gcp_steady.providers.kinds import DATAPROC
from sandbox import pair
from tests.diff import sweep
from tests.stacks.app import dataproc, dataproc_id, opts

pytestmark = pytest.mark.slow
#: The cloud has no value for these, and an older engine fails an import that would need an update.
ONLY_IN_STATE = ("deletion_policy", "graceful_decommission_timeout")


def program(fields, variant, imports=False):
    lines = []
    for name, field in fields.items():
        codes = sweep.variants(DATAPROC, field)
        options = opts(f"import_={dataproc_id(name)!r}") if imports else None
        lines.append(dataproc(name, plain=True, opts=options, **codes.get(variant, codes["first"])))
    return lines


def verdicts(app, fields, variant):
    """By argument, what `check` says of the edit to it."""
    report = json.loads(app.check(*program(fields, variant), args=("--format", "json")).stdout)
    return {
        fields[each["name"]].path: (each["status"], each["action"])
        for each in report["findings"]
        if each["name"] in fields and each["action"] != "hold"
    }


def test_an_imported_cluster_is_judged_like_one_that_was_created(app):
    skipped = ONLY_IN_STATE if pair.engine_version() < (3, 200) else ()
    tried = (each for each in sweep.fields(DATAPROC) if each.path not in skipped)
    fields = {f"etl{number}": field for number, field in enumerate(tried)}
    app.given(*program(fields, "first"))
    created = verdicts(app, fields, "second")
    assert len(created) > len(fields) / 2

    exported = app.stack.export()
    records = exported["deployment"]["resources"]
    records[:] = [each for each in records if not each["type"].startswith("gcp:")]
    app.stack.import_(exported)
    app.up(*program(fields, "first", imports=True))
    assert app.writes() == []

    assert verdicts(app, fields, "first") == {}
    assert verdicts(app, fields, "second") == created
