"""Prints the installed pulumi_gcp's resource tokens, and the field names and shapes of one, as JSON.

Run as a script with one resource token, so that it can describe any interpreter's copy.
"""

from __future__ import annotations

import gc
import importlib
import inspect
import json
import re
import sys
import typing
from collections.abc import Mapping, Sequence
from typing import Any

from pulumi import _types


def describe_resource(token: str) -> dict[str, Any]:
    _, path, name = token.split(":")
    module = importlib.import_module(f"pulumi_gcp.{path.split('/')[0]}")
    resource = getattr(module, name)
    names = _types.resource_pulumi_to_py_names(resource)
    fields = _describe(getattr(module, f"{name}Args"), names, _types.resource_types(resource))
    source = inspect.getsource(resource._internal_init)
    secret_lines = "".join(
        line for line in source.splitlines() if ".secret(" in line or "secret_opts =" in line
    )
    for python_name, field in fields.items():
        field["secret"] = (
            f'"{field["wire"]}"' in secret_lines or f'"{python_name}"] = None if' in secret_lines
        )
    return fields


def _describe(
    args: type | None, output_names: dict[str, str], output_types: dict[str, Any]
) -> dict[str, Any]:
    input_types = _types.input_type_types(args) if args else {}
    input_names = _types.input_type_py_to_pulumi_names(args) if args else {}
    names = {wire: output_names.get(wire, wire) for wire in output_types}
    names |= {wire: python_name for python_name, wire in input_names.items()}
    fields = {}
    for wire, python_name in names.items():
        input_shape, input_class = _shape(input_types.get(wire))
        output_shape, output_class = _shape(output_types.get(wire))
        field: dict[str, Any] = {
            "wire": wire,
            "shape": input_shape or output_shape,
            "input": wire in input_types,
        }
        if input_class or output_class:
            field["fields"] = _describe(
                input_class,
                _types._pulumi_to_py_names_from_py_properties(output_class) if output_class else {},
                _types.output_type_types(output_class) if output_class else {},
            )
        fields[python_name] = field
    return fields


def _shape(annotation: Any) -> tuple[str | None, type | None]:
    if annotation is None:
        return None, None
    annotation = _types.unwrap_type(annotation)
    origin = typing.get_origin(annotation)
    if origin in (dict, Mapping):
        return "map", None
    if origin in (list, Sequence):
        _, element = _shape(typing.get_args(annotation)[0])
        return "blocks" if element else "list", element
    if annotation in (str, int, float, bool):
        return annotation.__name__, None
    if not isinstance(annotation, type) or annotation is Any or annotation.__module__ == "pulumi.asset":
        # An asset, an archive or any value at all.
        return "str", None
    return "block", annotation


if __name__ == "__main__":
    gc.disable()
    known = re.findall(r'"(gcp:\w+/\w+:\w+)"', inspect.getsource(importlib.import_module("pulumi_gcp")))
    wanted = sys.argv[1]
    json.dump({"tokens": known, "fields": describe_resource(wanted) if wanted in known else {}}, sys.stdout)
