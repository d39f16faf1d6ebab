"""Generates `components/signatures.pyi` from the installed pulumi-gcp: `python -m tools.signatures`.

The stub borrows what it can from the pulumi-gcp that the user has, so that it suits other releases too:

- Outputs are inherited from the wrapped class.
- Typing cannot add a keyword to a borrowed signature, so the arguments are listed beside our own. Their types
  are only named, and a name that the user's release lacks is taken for `Any`.
- A last overload is the wrapped class's own signature. It admits the arguments that the list lacks.
"""

from __future__ import annotations

import ast
import builtins
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path

import pulumi_gcp

from pulumi_gcp_steady.providers.decision.model.table import Table
from pulumi_gcp_steady.providers.fields.catalog import snake
from pulumi_gcp_steady.providers.kinds import TABLES

ROOT = Path(__file__).resolve().parent.parent
STUB = ROOT / "components" / "signatures.pyi"

_HEAD = """\
# Generated from pulumi-gcp {version} by `python -m tools.signatures`, which explains the design. Do not edit.
# ruff: noqa: E501
# fmt: off

from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar, Concatenate, ParamSpec, overload

from pulumi import Input, ResourceOptions
from pulumi_gcp import compute, container, dataproc

_P = ParamSpec("_P")

def _like(wrapped: Callable[_P, object]) -> Callable[[object], Callable[Concatenate[Any, _P], None]]: ...
"""

_CLASS = """
class {component}Signature({kind}):
    resource: {kind}
    # Only pulumi-gcp's own class can look up an existing resource.
    get: ClassVar[None]  # type: ignore[assignment]

    @overload
    def __init__(
        self,
        resource_name: str,
        opts: ResourceOptions | None = None,
        *,
{ours}
{theirs}
    ) -> None: ...
    @overload
    def __init__(
        self,
        resource_name: str,
        args: {kind}Args,
        opts: ResourceOptions | None = None,
        *,
{ours}
    ) -> None: ...
    @overload
    @_like({kind})
    def __init__(self) -> None: ...
"""


def render() -> str:
    head = _HEAD.format(version=metadata.version("pulumi-gcp"))
    return head + "".join(_signature(table) for table in TABLES.values())


def _signature(table: Table) -> str:
    ours = ["allow_replace: bool | Sequence[str] = False"]
    ours += ["rollover: bool | None = None"] if table.takes_rollover else []
    ours += [f"{name}: Input[{shape} | None] = None" for name, shape in table.extra.items()]
    return _CLASS.format(
        component=table.component, kind=table.kind, ours=_lines(ours), theirs=_lines(list(_arguments(table)))
    )


def _lines(parameters: list[str]) -> str:
    return "\n".join(f"        {parameter}," for parameter in parameters)


def _arguments(table: Table) -> Iterator[str]:
    """The keywords of the wrapped class, from its source: evaluating the annotations would expand `Input`."""
    module, name = table.kind.split(".")
    path = Path(pulumi_gcp.__file__).parent / module / f"{snake(name)}.py"
    classes = (node for node in ast.parse(path.read_text("utf-8")).body if isinstance(node, ast.ClassDef))
    members = next(node for node in classes if node.name == name).body
    keywords = next(node for node in members if isinstance(node, ast.FunctionDef) and node.name == "__init__")
    for parameter in keywords.args.args:
        if parameter.annotation and parameter.arg not in ("resource_name", "opts"):
            yield f"{parameter.arg}: {_spell(parameter.annotation, module)} = None"


def _spell(node: ast.expr, module: str) -> str:
    """An annotation from inside `module`, in the names that the stub imports."""
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        return f"{module}.{node.value}"
    if isinstance(node, ast.Subscript):
        items = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
        inner = [_spell(item, module) for item in items]
        generic = ast.unparse(node.value)
        if generic in ("Optional", "Union"):
            return " | ".join([*inner, "None"] if generic == "Optional" else inner)
        return f"{_spell(node.value, module)}[{', '.join(inner)}]"
    name = ast.unparse(node).removeprefix("_builtins.").removeprefix("pulumi.")
    if name not in ("Any", "Input", "Mapping", "Sequence") and not hasattr(builtins, name):
        raise ValueError(f"pulumi_gcp.{module} uses the type {name}, which the stub does not import.")
    return name


def main() -> None:
    STUB.write_text(render(), "utf-8")
    print(STUB.relative_to(ROOT))


if __name__ == "__main__":
    main()
