"""The stack's state from before this run. The only user of the undocumented invoke that provides it."""

from __future__ import annotations

import os
import time
from collections import defaultdict
from functools import cached_property
from typing import Any

import pulumi

from ...providers import pulumi_cli
from ...providers.decision.model import Table
from ...providers.fields.values import Tree
from ...providers.fields.wire import plain_value, read, unwrapped
from ...providers.kinds import RESOURCES
from ...providers.records import needs_decrypting
from ...providers.urns import Urn
from ..errors import StateError
from .monitor import Engine, EngineError

_ATTEMPTS = 6


def stack_names() -> list[str]:
    """Returns the names by which the CLI may know this stack. The last is the one to show."""
    stack, organization = pulumi.get_stack(), pulumi.get_organization()
    full = [f"{organization}/{pulumi.get_project()}/{stack}"] if organization else []
    # Legacy file backends take only the bare name. Elsewhere it could be another organization's.
    return [*full, stack] if organization in ("", None, "organization") else full


class Snapshot:
    """The previous outputs of every resource by URN, read once, before any of our resources is registered."""

    def __init__(self, engine: Engine, first_urn: str) -> None:
        self._engine = engine
        self._names = stack_names()
        self._invoked: Any = None
        self._failure = ""
        # Even without the passphrase, the CLI can tell whether the stack has been written to.
        if self._can_invoke(first_urn) or (self._exported is None and self._read(secrets=False)):
            self._invoked = self._invoke()
        elif self._exported is None and engine.inline:
            engine.log("warning", _BLIND_PREVIEW.format(cause=self._failure))
            return
        if self._invoked is None and self._exported is None:
            raise StateError(_UNREADABLE.format(cause=self._failure))

    @property
    def name(self) -> str:
        """The stack's name, as the CLI takes it."""
        return self._names[-1]

    def _can_invoke(self, urn: str) -> bool:
        """Returns True if the invoke is safe. Before 3.135 it crashes the engine on a never-written stack."""
        engine = self._engine
        written = not (engine.preview or os.environ.get("PULUMI_SKIP_CHECKPOINTS"))
        return written or engine.is_recent() or bool(engine.outputs_of(urn))

    def _invoke(self) -> Any:
        # During an update the checkpoint is being rewritten, and a read can catch it half written.
        for attempt in range(_ATTEMPTS):
            for name in self._names:
                try:
                    result = self._engine.invoke("pulumi:pulumi:readStackResourceOutputs", stackName=name)
                    return result.fields["outputs"].struct_value.fields
                except EngineError as error:
                    self._failure = self._failure or str(error)
            time.sleep(0.05 * 2**attempt)
        return None

    def __contains__(self, urn: object) -> bool:
        return str(urn) in ((self._exported or {}) if self._invoked is None else self._invoked)

    def outputs(self, urn: str) -> dict[str, Any] | None:
        if self._invoked is None:
            found = (self._exported or {}).get(urn)
            return None if found is None else found.get("outputs") or {}
        if urn not in self._invoked:
            return None
        return plain_value(self._invoked[urn].struct_value.fields["outputs"]) or {}

    def output(self, urn: str, name: str) -> Any:
        if self._invoked is None or urn not in self._invoked:
            return (self.outputs(urn) or {}).get(name)
        outputs = self._invoked[urn].struct_value.fields["outputs"].struct_value.fields
        return plain_value(outputs[name]) if name in outputs else None

    def named(self, token: str, name: str) -> list[str]:
        """Returns the URNs of the resources of type `token` that have this name in the cloud."""
        return self._by_name.get((token, name), [])

    def called(self, token: str, name: str) -> list[str]:
        """Returns the URNs of the resources of type `token` that have this name in the program."""
        return [urn for urn in self._by_type.get(token, ()) if urn.endswith(f"::{name}")]

    @cached_property
    def _by_type(self) -> dict[str, list[str]]:
        index = defaultdict(list)
        for urn in (self._exported or {}) if self._invoked is None else self._invoked:
            index[Urn.parse(urn).types[-1]].append(urn)
        return index

    @cached_property
    def _by_name(self) -> dict[tuple[str, Any], list[str]]:
        index = defaultdict(list)
        for token in RESOURCES:
            for urn in self._by_type.get(token, ()):
                index[token, unwrapped(self.output(urn, "name"))[0]].append(urn)
        return index

    def best_records(self) -> list[dict[str, Any]]:
        """Returns all state records or, if the CLI cannot export them, the outputs of our four types."""
        if self._exported is not None:
            return list(self._exported.values())
        found = (
            (urn, self.outputs(urn) or {}) for token in RESOURCES for urn in self._by_type.get(token, ())
        )
        return [{"urn": urn, "id": outputs.get("id"), "outputs": outputs} for urn, outputs in found]

    def record(self, urn: str) -> dict[str, Any] | None:
        """Returns a resource's state record, with inputs and secret marks, or None if it is unavailable.

        The first call runs the CLI, so use it only for adoptions and edits.
        """
        return (self._exported or {}).get(urn)

    def records(self) -> dict[str, dict[str, Any]]:
        """Returns all state records by URN. Raises StateError if the CLI cannot export them."""
        if self._exported is None:
            raise StateError(_UNREADABLE.format(cause=self._failure))
        return self._exported

    def required(self, urn: str) -> dict[str, Any]:
        return self.records().get(urn, {})

    def current_inputs(self, table: Table, urn: str) -> Tree | None:
        """Returns a resource's inputs from a new export. Some backends leave this run's writes out of it."""
        record = (self._export() or {}).get(urn)
        return read(table.root, record.get("inputs") or {}) if record else None

    @cached_property
    def _exported(self) -> dict[str, dict[str, Any]] | None:
        return self._export()

    def _export(self) -> dict[str, dict[str, Any]] | None:
        """Exports the state and returns its records by URN, or None on failure.

        Secrets are decrypted only if a record needs that, or if there is no invoke to get the ledgers'
        secrets from.
        """
        if self._invoked is None:
            return self._read(secrets=True)
        found = self._read(secrets=False)
        return self._read(secrets=True) if found and any(map(needs_decrypting, found.values())) else found

    def _read(self, secrets: bool) -> dict[str, dict[str, Any]] | None:
        for name in self._names * (1 if self._engine.preview else 2):
            try:
                found = pulumi_cli.resources(f"--stack={name}", *(["--show-secrets"] if secrets else []))
                return {each["urn"]: each for each in found if not each.get("delete")}
            except pulumi_cli.PulumiError as error:
                self._failure = self._failure or str(error)
        return None


_UNREADABLE = (
    "pulumi-gcp-steady cannot read this stack's previous state: {cause}\n"
    "Without it, an edit cannot be told from a false difference, so the run stops before any write.\n"
    "Check that `pulumi stack export --show-secrets` works here without a prompt, and run again. "
    "A passphrase has to be in PULUMI_CONFIG_PASSPHRASE or PULUMI_CONFIG_PASSPHRASE_FILE."
)
_BLIND_PREVIEW = (
    "pulumi-gcp-steady cannot read this stack's previous state in an inline preview on this engine "
    "({cause}), so the preview treats its resources as new. An update reads the state itself, and is guarded."
)
