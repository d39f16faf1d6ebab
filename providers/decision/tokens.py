"""Tokens that approve one change, once."""

from __future__ import annotations

import hashlib
import json

from ..fields import compare, paths
from ..fields.values import dig, has_unknown
from .change import NEED_APPROVAL, Change, Verdict
from .notices import Token
from .plan import Plan


def needing(plan: Plan) -> list[Change]:
    """The changes that need approval. A pool that goes with its cluster needs none of its own."""
    return plan.of(Verdict.REPLACES) or plan.of(*NEED_APPROVAL)


def to_replace(plan: Plan) -> Token:
    """Names these new values on this incarnation, so it approves nothing else and nothing twice."""
    place = plan.table.place(plan.state, plan.declared)
    changes = needing(plan)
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
    return Token("replace-" + digest.hex()[:12], str(plan.stored.get("id")))


def to_wait(plan: Plan) -> Token:
    """Lets a preview pass on unknown values. It approves no replacement."""
    unknown = sorted(repr(change.path) for change in plan.of(Verdict.MAY_REPLACE))
    described = json.dumps([plan.table.kind, plan.stored.get("id"), plan.memory.incarnation, unknown])
    return Token("wait-" + hashlib.sha256(described.encode()).hexdigest()[:12], str(plan.stored.get("id")))
