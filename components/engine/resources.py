"""What the SDK keeps to itself about a resource."""

from __future__ import annotations

from functools import cache

import pulumi
from pulumi.dynamic.dynamic import serialize_provider
from pulumi.runtime import config

from ...providers.ledger import LedgerProvider
from . import support


class _OwnParts(set[pulumi.Resource]):
    """What `depends_on=[component]` waits for.

    A user's children stay out of it, as they would under a plain resource. Otherwise two that depend on their
    parent would depend on each other.
    """

    def add(self, child: pulumi.Resource) -> None:
        pass


def close_family(component: pulumi.ComponentResource) -> None:
    """From here on, `depends_on=[component]` waits for no further child."""
    support.require(component, "_childResources _protect _aliases")
    component._childResources = _OwnParts(component._childResources)


def stack_config() -> dict[str, str]:
    """All of the stack's settings. The public SDK can only look up a key that is known."""
    return {**config.get_config_env(), **config.CONFIG.get()}


def is_protected(resource: pulumi.Resource | None) -> bool | None:
    return resource._protect if resource else None


@cache
def pickled_ledger_provider() -> str:
    return str(serialize_provider(LedgerProvider()))
