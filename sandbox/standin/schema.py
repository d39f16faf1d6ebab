"""The fields of each resource, as pulumi_gcp and the provider binary both see them."""

from __future__ import annotations

import pickle
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import quote

#: Tokens for the tests and the catalogs. The stand-in itself knows no type by name.
CLUSTER = "gcp:container/cluster:Cluster"
NODE_POOL = "gcp:container/nodePool:NodePool"
DATAPROC = "gcp:dataproc/cluster:Cluster"
INSTANCE = "gcp:compute/instance:Instance"
DISK = "gcp:compute/disk:Disk"


@dataclass
class Field:
    """One field. `name` is empty if the binary lacks it; `wire` and `python` are if pulumi_gcp does."""

    name: str = ""
    wire: str = ""
    python: str = ""
    shape: str = ""
    """In pulumi_gcp: block, blocks, map, list, str, int, float or bool."""
    collection: str = ""
    """In Terraform: list, set, map, or empty for a single value."""
    scalar: str = ""
    """In Terraform: string, number, bool or dynamic, or empty where the values are objects."""
    block: Block | None = None
    nested: bool = False
    """A nested block in Terraform's sense, as opposed to an attribute that holds objects."""
    required: bool = False
    computed: bool = False
    output: bool = False
    secret: bool = False
    deprecated: bool = False
    default: Any = None

    @property
    def is_sequence(self) -> bool:
        return self.collection in ("list", "set")

    @property
    def flattened(self) -> bool:
        """Terraform has a list of at most one where Pulumi has the element."""
        return self.is_sequence and self.shape not in ("list", "blocks", "")


@dataclass
class Block:
    by_name: dict[str, Field] = field(default_factory=dict)
    by_wire: dict[str, Field] = field(default_factory=dict)

    def walk(self, prefix: str = "") -> Iterator[tuple[str, Field]]:
        """Yield every field of pulumi_gcp, at every depth, with its dotted Python path."""
        for child in self.by_wire.values():
            yield prefix + child.python, child
            if child.block:
                yield from child.block.walk(f"{prefix}{child.python}.")


@dataclass
class Resource:
    token: str
    type_name: str
    version: int
    block: Block
    labels: str = ""
    """The field whose labels get the provider's attribution label, if any."""


class Resources(dict[str, Resource]):
    """By token. A type is surveyed when it is first asked for, and kept in `folder`."""

    def __init__(self, folder: Path, provider: str, python: str) -> None:
        self._folder, self._provider, self._python = folder, provider, python

    def __missing__(self, token: str) -> Resource:
        path = self._folder / f"{quote(token, safe='')}.pickle"
        if not path.exists():
            # Most runs find the file, and are spared this import.
            from sandbox.standin.survey import add_resource

            add_resource(path, token, self._provider, self._python)
        return self.setdefault(token, pickle.loads(path.read_bytes()))


@dataclass
class Schema:
    sdk_version: str
    provider_version: str
    protocol: bytes
    config: Block
    resources: Resources

    @staticmethod
    def load(path: Path) -> Schema:
        provider, python, sdk_version, release, protocol, config = pickle.loads(path.read_bytes())
        return Schema(sdk_version, release, protocol, config, Resources(path.parent, provider, python))
