"""Generates the `.tsv` catalog beside each table: `python -m sandbox.catalog`.

After a comment that names the versions, each line describes one field of the installed pulumi_gcp:

1. its dotted Python path, without list markers;
2. the wire name of the last segment;
3. its shape: block, blocks, map, list, str, int, float or bool;
4. its flags, or `-`: computed (optional, and chosen by the cloud if left out), required, set, secret,
   output (not an argument), unprobed (the provider binary lacks it);
5. the default that the provider fills in when the enclosing block is present, as JSON, or `-`.
"""

from __future__ import annotations

import json

from pulumi_gcp_steady.providers.kinds import TABLES
from sandbox import toolchain
from sandbox.standin.schema import Field, Schema
from sandbox.standin.survey import schema_path

DIRECTORY = toolchain.ROOT / "providers"
FILES = {f"{each.service.rpartition('.')[2]}/{each.catalog}.tsv": each.token for each in TABLES.values()}


def render(schema: Schema, token: str) -> str:
    header = f"# pulumi-gcp {schema.sdk_version}, terraform-provider-google {schema.provider_version}"
    rows = sorted(_row(path, field) for path, field in schema.resources[token].block.walk())
    return "\n".join([header, *rows, ""])


def _row(path: str, field: Field) -> str:
    flags = {
        "computed": field.computed and not field.output,
        "required": field.required,
        "set": field.collection == "set" and not field.flattened,
        "secret": field.secret,
        "output": field.output,
        "unprobed": not field.name,
    }
    listed = ",".join(flag for flag, applies in flags.items() if applies) or "-"
    default = json.dumps(field.default) if field.default else "-"
    return "\t".join((path, field.wire, field.shape, listed, default))


def main() -> None:
    schema = Schema.load(schema_path())
    for name, token in FILES.items():
        (DIRECTORY / name).write_text(render(schema, token))
        print((DIRECTORY / name).relative_to(toolchain.ROOT))


if __name__ == "__main__":
    main()
