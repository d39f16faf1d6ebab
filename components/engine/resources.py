"""What the SDK keeps to itself about a resource."""

from __future__ import annotations

import pulumi
from pulumi.runtime import config

from . import support

#: What a child takes from its parent, and what `parent=`, `deleted_with=` and aliases go by.
_AS_A_PARENT = "urn _aliases _protect _providers _transformations"


class _OwnParts(set[pulumi.Resource]):
    """What `depends_on=[component]` waits for.

    A user's children stay out of it, as they would under a plain resource. Otherwise two that depend on their
    parent would depend on each other.
    """

    def add(self, child: pulumi.Resource) -> None:
        pass


def double(component: pulumi.ComponentResource) -> pulumi.ComponentResource:
    """The component as it was registered, to be the parent of our own parts after `speak_for`."""
    support.require(component, f"_childResources {_AS_A_PARENT}")
    copy = object.__new__(pulumi.ComponentResource)
    vars(copy).update(vars(component))
    return copy


def speak_for(
    component: pulumi.ComponentResource,
    resource: pulumi.Resource,
    transformation: pulumi.ResourceTransformation,
) -> None:
    """From here on, the program gets `resource` wherever it names `component` as a parent or a dependency.

    `transformation` is added for the children.
    """
    vars(component).update({name: vars(resource)[name] for name in _AS_A_PARENT.split()})
    component._transformations = [transformation, *resource._transformations]
    component._childResources = _OwnParts({*component._childResources, resource})


def stack_config() -> dict[str, str]:
    """All of the stack's settings. The public SDK can only look up a key that is known."""
    return {**config.get_config_env(), **config.CONFIG.get()}


def is_protected(resource: pulumi.Resource | None) -> bool | None:
    return resource._protect if resource else None
