"""Describes any type from pulumi_gcp and the provider binary, and caches that on disk."""

from __future__ import annotations

import functools
import hashlib
import json
import pickle
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from sandbox import toolchain
from sandbox.fence import ACCESS_TOKEN, PROJECT, Fence
from sandbox.standin.schema import Block, Field, Resource
from sandbox.standin.terraform import UNKNOWN, Object, ProviderError, State, Terraform
from sandbox.standin.type_names import terraform_type

_HERE = Path(__file__).parent
_SOURCES = ("schema", "sdk_types", "survey", "type_names")
_ATTRIBUTION = "goog-terraform-provisioned"
_NESTING = {2: "list", 3: "set", 4: "map"}
_RENAMED = {"terraform_labels": "pulumi_labels"}
_FROM_PROVIDER_CONFIG = {"project", "region", "zone"}
_PLACEHOLDERS = {"string": "x", "number": 1, "bool": True}


@functools.cache
def sdk_version(python: str = sys.executable) -> str:
    """The version of pulumi_gcp that an interpreter has."""
    return _run(python, "-c", "from importlib.metadata import version; print(version('pulumi_gcp'))").strip()


@functools.cache
def schema_path(provider: str = toolchain.DEFAULT_PROVIDER, python: str = sys.executable) -> Path:
    """The cached schema for a provider version and an interpreter's pulumi_gcp, built if need be."""
    sources = b"".join((_HERE / f"{name}.py").read_bytes() for name in _SOURCES)
    folder = toolchain.HOME / "schemas" / f"{sdk_version(python)}-{provider}-{_digest(sources)}"
    # The interpreter is needed again for each new type. Those with the same pulumi_gcp share the types.
    path = folder / f"provider-{_digest(python.encode())}.pickle"
    _keep(path, lambda: _survey_provider(provider, python))
    return path


def add_resource(path: Path, token: str, provider: str, python: str) -> None:
    """Survey one type into `path`. Raises ProviderError if pulumi_gcp or the binary lacks it."""
    _keep(path, lambda: _survey_resource(token, provider, python))


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:12]


def _keep(path: Path, build: Callable[[], object]) -> None:
    with toolchain.locked("schemas"):
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            draft = path.with_suffix(".new")
            draft.write_bytes(pickle.dumps(build()))
            draft.replace(path)


def _run(*command: str) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def _survey_provider(provider: str, python: str) -> tuple[Any, ...]:
    with Fence() as fence, Terraform(toolchain.provider(provider), fence.env) as terraform:
        config, release = _block(terraform.schema().provider.block), toolchain.PROVIDER_VERSIONS[provider]
        return provider, python, sdk_version(python), release, terraform.protocol, config


def _survey_resource(token: str, provider: str, python: str) -> Resource:
    sdk = json.loads(_run(python, "-I", str(_HERE / "sdk_types.py"), token))
    with Fence() as fence, Terraform(toolchain.provider(provider), fence.env) as terraform:
        published = terraform.schema()
        fields = {
            name: [each.name for each in found.block.attributes]
            + [each.type_name for each in found.block.block_types]
            for name, found in published.resource_schemas.items()
        }
        if not (sdk["fields"] and (type_name := terraform_type(token, sdk["fields"], sdk["tokens"], fields))):
            raise ProviderError(
                f"The stand-in does not serve {token}: pulumi_gcp {sdk_version(python)} and "
                f"terraform-provider-google {provider} do not both have it."
            )
        settings = {"project": PROJECT, "access_token": ACCESS_TOKEN, "zone": "us-central1-a"}
        terraform.configure(_skeleton(_block(published.provider.block), 0) | settings)
        found = published.resource_schemas[type_name]
        resource = Resource(token, type_name, found.version, _block(found.block))
        _pair(resource.block, sdk["fields"])
        _probe(terraform, resource)
        return resource


def _block(message: Any) -> Block:
    block = Block()
    for attribute in message.attributes:
        field = block.by_name[attribute.name] = _typed(attribute.name, json.loads(attribute.type))
        field.required, field.computed = attribute.required, attribute.computed
        field.secret, field.deprecated = attribute.sensitive, attribute.deprecated
        field.output = not (attribute.required or attribute.optional)
    for nested in message.block_types:
        block.by_name[nested.type_name] = Field(
            nested.type_name,
            collection=_NESTING.get(nested.nesting, ""),
            block=_block(nested.block),
            nested=True,
            required=nested.min_items > 0,
            deprecated=nested.block.deprecated,
        )
    return block


def _typed(name: str, kind: Any) -> Field:
    field = Field(name)
    if kind[0] in ("list", "set", "map"):
        field.collection, kind = kind
    if kind[0] == "object":
        field.block = Block({key: _typed(key, inner) for key, inner in kind[1].items()})
    else:
        field.scalar = kind if isinstance(kind, str) else "dynamic"
    return field


def _pair(block: Block, sdk_fields: dict[str, Any], *, output: bool = False) -> None:
    """Give each of the binary's fields its names in pulumi_gcp, and add those that the binary lacks."""
    exact = {_squash(_RENAMED.get(name, name)): field for name, field in block.by_name.items()}
    taken = {_squash(name) for name in sdk_fields}
    plural = {
        spelling: field
        for name, field in exact.items()
        if field.is_sequence and name not in taken
        for spelling in (f"{name}s", f"{name}es", f"{name[:-1]}ies")
    }
    for python_name, described in sdk_fields.items():
        key = _squash(python_name)
        field = exact.get(key) or plural.get(key) or Field()
        if field.name and ("fields" in described) != (field.block is not None):
            field = Field()
        field.python, field.wire, field.shape = python_name, described["wire"], described["shape"]
        field.output |= output or not described["input"]
        field.secret |= described.get("secret", False)
        block.by_wire[field.wire] = field
        if "fields" in described:
            field.block = field.block or Block()
            _pair(field.block, described["fields"], output=field.output)


def _squash(name: str) -> str:
    return name.replace("_", "").lower()


def _probe(terraform: Terraform, resource: Resource) -> None:
    """Find what the protocol does not publish: defaults, and which nested blocks are computed.

    Both show in the plan for a new resource whose blocks are present, but empty, down to some depth.
    """
    for depth in range(_depth(resource.block) + 1):
        config = _skeleton(resource.block, depth)
        try:
            planned, *_ = terraform.plan(resource.type_name, State(None), config, config)
        except ProviderError:
            # It rejects the placeholders. Its plans have the defaults even if our inputs lack them.
            continue
        assert planned.values
        _learn(resource.block, config, planned.values)
        if isinstance(labels := planned.values.get("terraform_labels"), dict) and _ATTRIBUTION in labels:
            names = resource.block.by_name
            resource.labels = next((each for each in ("labels", "resource_labels") if each in names), "")
    for name in _FROM_PROVIDER_CONFIG & resource.block.by_name.keys():
        if resource.block.by_name[name].computed:
            resource.block.by_name[name].default = None


def _depth(block: Block) -> int:
    return max((1 + _depth(f.block) for f in block.by_name.values() if f.nested and f.block), default=0)


def _skeleton(block: Block, depth: int) -> Object:
    config: Object = {}
    for name, field in block.by_name.items():
        if field.nested and field.block and field.is_sequence:
            config[name] = [_skeleton(field.block, depth - 1)] if depth > 0 else []
        elif field.required and not field.collection:
            config[name] = _PLACEHOLDERS.get(field.scalar)
        else:
            config[name] = None
    return config


def _learn(block: Block, config: Object, planned: Object, *, in_set: bool = False) -> None:
    for name, field in block.by_name.items():
        value = planned[name]
        filled_in = config[name] is None and value is not UNKNOWN and field.scalar and not field.output
        if field.nested and field.block:
            if value is UNKNOWN:
                field.computed = True
            elif value and config[name] and field.is_sequence:
                _learn(field.block, config[name][0], value[0], in_set=in_set or field.collection == "set")
        # The elements of a set are padded with zero values, which are no defaults.
        elif filled_in and (value or (value is not None and not in_set)):
            field.default = value
