"""Turns `gcp:*` config, or the arguments of a `gcp.Provider`, into the binary's configuration."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

from sandbox.standin.schema import Block
from sandbox.standin.terraform import Object
from sandbox.standin.values import InputError, to_terraform

SECRET_KEYS = ("accessToken",)

_ADD_LABEL = "addPulumiAttributionLabel"
_LABEL_STRATEGY = "pulumiAttributionLabelAdditionStrategy"
_NOT_FOR_THE_BINARY = {
    *("version", "pluginDownloadURL", "skipRegionValidation", "googlePartnerName"),
    *("disableGooglePartnerName", _ADD_LABEL, _LABEL_STRATEGY),
}
_CREDENTIAL_KEYS = ("access_token", "credentials", "external_credentials")
_CREDENTIAL_VARIABLES = (
    *("GOOGLE_OAUTH_ACCESS_TOKEN", "GOOGLE_CREDENTIALS", "GOOGLE_CLOUD_KEYFILE_JSON"),
    *("GCLOUD_KEYFILE_JSON", "GOOGLE_APPLICATION_CREDENTIALS"),
)


@dataclass(frozen=True)
class Settings:
    config: Object
    """For the binary, which reads the GOOGLE_* variables itself."""
    label_strategy: str | None

    @staticmethod
    def parse(block: Block, properties: Object) -> Settings:
        named = _with_pulumi_names(block)
        given = {}
        for key, value in properties.items():
            field = named.by_wire.get(key)
            # Whatever is not a string travels as JSON text.
            if field and field.collection and isinstance(value, str):
                try:
                    value = json.loads(value)
                except ValueError:
                    raise InputError(key, "expected JSON") from None
            if key not in _NOT_FOR_THE_BINARY:
                given[key] = value
        config = to_terraform(named, given)
        if "add_terraform_attribution_label" in config:
            config["add_terraform_attribution_label"] = False
        if "poll_interval" in config:
            config["poll_interval"] = config["poll_interval"] or "20ms"
        labelled = properties.get(_ADD_LABEL) not in (False, "false")
        return Settings(config, properties.get(_LABEL_STRATEGY, "CREATION_ONLY") if labelled else None)

    def has_credentials(self, env: Mapping[str, str]) -> bool:
        return any(map(self.config.get, _CREDENTIAL_KEYS)) or any(map(env.get, _CREDENTIAL_VARIABLES))


def _with_pulumi_names(block: Block) -> Block:
    named = Block()
    for name, field in block.by_name.items():
        wire = re.sub(r"_(.)", lambda match: match[1].upper(), name)
        # The provider's own blocks are all single.
        inner, shape = (_with_pulumi_names(field.block), "block") if field.block else (None, "")
        named.by_name[name] = named.by_wire[wire] = replace(field, wire=wire, block=inner, shape=shape)
    return named
