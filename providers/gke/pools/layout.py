"""Where a resource's code and state have its pools: a NodePool is one, and a Cluster has several inside."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import ClassVar

from ...fields.values import Path, Tree, dig
from ..rest_cluster import DEFAULT_POOL

REMOVES_DEFAULT = ("remove_default_node_pool",)
_DEFAULT_IN_CODE = ("node_config",)
_KEPT_BY_DEFAULT_POOL = ("autoscaling", "management", "max_pods_per_node", "node_locations", "version")


class Layout(ABC):
    #: The resource itself is the pool, which is then at the empty path.
    is_resource: ClassVar[bool]

    @abstractmethod
    def at(self, path: Path) -> Path:
        """Returns the path of the inline pool that `path` leads into, or an empty one."""

    @abstractmethod
    def in_code(self, name: str, code: Tree) -> Path | None:
        """Returns the path of the pool with this name in `code`, or None if it is not declared."""

    @abstractmethod
    def in_state(self, name: str) -> Path:
        """Returns the path at which pulumi-gcp's outputs have the pool with this name."""

    @abstractmethod
    def arguments(self, pool: Path, code: Tree, state: Tree) -> Tree:
        """Returns the arguments of the pool at this path, with its name."""

    @abstractmethod
    def group_urls(self, pool: Path, state: Tree) -> list[str]:
        """Returns the URLs of the instance groups of the pool at this path."""

    def undeclarable(self, pool: Path) -> tuple[str, ...]:
        """Returns the arguments of the pool at this path that the code has no way to give."""
        return ()


class OwnPool(Layout):
    """A `NodePool`."""

    is_resource = True

    def at(self, path: Path) -> Path:
        return ()

    def in_code(self, name: str, code: Tree) -> Path | None:
        return ()

    def in_state(self, name: str) -> Path:
        return ()

    def arguments(self, pool: Path, code: Tree, state: Tree) -> Tree:
        return {**code, "name": state.get("name") or code.get("name")}

    def group_urls(self, pool: Path, state: Tree) -> list[str]:
        return state.get("instance_group_urls") or []


class InlinePools(Layout):
    """The entries of a `Cluster`'s `node_pools`, and its default pool, which `node_config` describes."""

    is_resource = False

    def at(self, path: Path) -> Path:
        if path == REMOVES_DEFAULT:
            return self.in_state(DEFAULT_POOL)
        return path[:2] if path[0] == "node_pools" else path[:1] if path[0] == "node_config" else ()

    def in_code(self, name: str, code: Tree) -> Path | None:
        if dig(code, ("node_pools", name)) is not None:
            return ("node_pools", name)
        has_default = not (code.get("node_pools") or code.get("remove_default_node_pool"))
        return _DEFAULT_IN_CODE if name == DEFAULT_POOL and has_default else None

    def in_state(self, name: str) -> Path:
        return ("node_pools", name)

    def arguments(self, pool: Path, code: Tree, state: Tree) -> Tree:
        if pool[0] == "node_pools":
            return {**(dig(code, pool) or {}), "name": pool[1]}
        live = dig(state, self.in_state(DEFAULT_POOL)) or {}
        return {
            **{name: live[name] for name in _KEPT_BY_DEFAULT_POOL if live.get(name)},
            "name": DEFAULT_POOL,
            "initial_node_count": live.get("node_count", code.get("initial_node_count")),
            "node_config": code.get("node_config"),
        }

    def group_urls(self, pool: Path, state: Tree) -> list[str]:
        listed = self.in_state(DEFAULT_POOL) if pool == _DEFAULT_IN_CODE else pool
        return dig(state, (*listed, "instance_group_urls")) or []

    def undeclarable(self, pool: Path) -> tuple[str, ...]:
        return ("autoscaling", "management", "max_pods_per_node") if pool == _DEFAULT_IN_CODE else ()
