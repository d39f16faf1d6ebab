"""Who may replace what: `allow_replace`, and tokens that approve one change."""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Collection
from dataclasses import dataclass

from . import compare, paths
from .plan import NEED_APPROVAL, Change, Plan, Verdict
from .values import Path, dig, has_unknown, within


@dataclass(frozen=True)
class Approval:
    #: True, or patterns from `paths.parse`.
    allowed: bool | tuple[Path, ...] = False
    tokens: Collection[str] = ()
    #: `pulumi-steady check` runs this preview, and itself blocks what may replace.
    reviewed: bool = False

    def covers(self, plan: Plan, change: Change) -> bool:
        if isinstance(self.allowed, bool):
            return self.allowed
        trees = (plan.declared, plan.memory.last, plan.state)
        allowed = (path for pattern in self.allowed for path in paths.expand(pattern, *trees))
        return any(within(change.path, path) for path in allowed)

    def lacking(self, plan: Plan) -> list[Change]:
        """The changes that need approval and do not have it."""
        wanting = [change for change in _needing(plan) if not self.covers(plan, change)]
        return [] if wanting and self.tokens and token(plan) in self.tokens else wanting


def _needing(plan: Plan) -> list[Change]:
    """A pool that goes with its cluster needs no approval of its own."""
    return plan.of(Verdict.REPLACES) or plan.of(*NEED_APPROVAL)


def token(plan: Plan) -> str:
    """Names these new values on this incarnation, so it approves nothing else and nothing twice."""
    place = plan.table.place(plan.state, plan.declared)
    changes = _needing(plan)
    described = []
    for change in changes:
        field = paths.field_at(plan.table.root, change.path)
        siblings = dig(plan.declared, change.path[:-1])
        value = None if has_unknown(change.new) else compare.canon(field, change.new, siblings, place)
        described.append(json.dumps([change.path, value], sort_keys=True))
    salt = json.dumps([plan.table.kind, plan.stored.get("id"), plan.memory.incarnation, plan.memory.rebuilds])
    # The token is printed, so a secret value must not be cheap to guess from it.
    rounds = 600_000 if any(change.secret for change in changes) else 1
    digest = hashlib.pbkdf2_hmac("sha256", "".join(sorted(described)).encode(), salt.encode(), rounds)
    return "replace-" + digest.hex()[:12]


def wait_token(plan: Plan) -> str:
    """Lets a preview pass on unknown values. It approves no replacement."""
    unknown = sorted(repr(change.path) for change in plan.of(Verdict.MAY_REPLACE))
    described = json.dumps([plan.table.kind, plan.stored.get("id"), plan.memory.incarnation, unknown])
    return "wait-" + hashlib.sha256(described.encode()).hexdigest()[:12]


def config_command(plan: Plan, name: str, token: str) -> str:
    """Each resource has a key of its own, so that approving one does not withdraw another's token."""
    suffix = hashlib.sha256(str(plan.stored.get("id")).encode()).hexdigest()[:4]
    key = re.sub(r"[^a-z0-9]+", "-", f"{name}-{suffix}".lower()).strip("-")
    # A key that starts with a digit could be taken for a position in a list.
    key = key if key[0].isalpha() else f"id-{key}"
    return f"pulumi config set --path steady:approve.{key} {token}"
