"""Importing a Dataproc cluster, which pulumi-gcp can refresh but not import."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from typing import Any

from ..cloud.errors import Gone
from ..decision.model import Cloud
from ..fields.route import RouteError
from ..fields.values import Tree, dig, put

_FULL_ID = "projects/{project}/regions/{region}/clusters/{name}"
_ATTRIBUTION = "goog-pulumi-provisioned"
#: The forms that pulumi-gcp takes for its other regional resources.
_FORMS = (_FULL_ID, "{project}/{region}/{name}", "{region}/{name}", "{name}")
#: The arguments that pulumi-gcp's read only copies from state, each with its place in the API and the value
#: there that stands for none.
_NEVER_READ: tuple[tuple[str, str, Any], ...] = (
    ("cluster_config.cluster_tier", "config.clusterTier", "CLUSTER_TIER_UNSPECIFIED"),
    ("cluster_config.engine", "config.engine", "ENGINE_UNSPECIFIED"),
    (
        "cluster_config.security_config.identity_config.user_service_account_mapping",
        "config.securityConfig.identityConfig.userServiceAccountMapping",
        {},
    ),
    ("virtual_cluster_config.staging_bucket", "virtualClusterConfig.stagingBucket", ""),
)


def to_import(given: str, settings: Mapping[str, Any], cloud: Callable[[str], Cloud]) -> Tree | None:
    """Returns the outputs from which a refresh makes the cluster's state, or None if there is no cluster."""
    address = _address(given, settings)
    state: Tree = address | {"id": _FULL_ID.format_map(address), "graceful_decommission_timeout": "0s"}
    try:
        with cloud(state["id"]).reading() as dataproc:
            live = dataproc.cluster()
    except Gone:
        return None
    for argument, place, unset in _NEVER_READ:
        if dig(live, place) not in (None, unset):
            state = put(state, tuple(argument.split(".")), dig(live, place))
    return state | _labels(live.get("labels") or {}, settings.get("default_labels") or {})


def _labels(live: Tree, defaults: Tree) -> Tree:
    """Returns the labels as a creation stores them. pulumi-gcp reads only the keys that state has."""
    sent = {key: value for key, value in live.items() if not key.startswith("goog-dataproc-")}
    own = {key: value for key, value in sent.items() if key != _ATTRIBUTION and defaults.get(key) != value}
    return {"labels": own, "pulumi_labels": sent}


def _address(given: str, settings: Mapping[str, Any]) -> Tree:
    """Returns the project, region and name in an ID. The provider's `settings` have what it leaves out."""
    patterns = (re.sub(r"\{(\w+)\}", r"(?P<\1>[\\w.:-]+)", form) for form in _FORMS)
    found = next(filter(None, (re.fullmatch(pattern, given) for pattern in patterns)), None)
    address = {name: settings.get(name) for name in ("project", "region")} | (
        found.groupdict() if found else {}
    )
    if not (found and all(address.values())):
        raise RouteError(f"{given!r} does not name one Dataproc cluster. Write its ID as {_FULL_ID}.")
    return address
