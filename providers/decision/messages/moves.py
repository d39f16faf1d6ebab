"""What a notice says of pools that are replaced or deleted."""

from __future__ import annotations

import json
from collections.abc import Sequence

from ...config import Config
from ..model import Move
from .rows import inert

_IGNORES_BUDGETS = "By default GKE ignores PodDisruptionBudgets when it deletes a pool."
REBUILD_LOSS = (
    f"The pool's nodes {{would}} be deleted and their pods restarted. The cluster is kept. {_IGNORES_BUDGETS}"
)
_FIXED_TOKEN = (
    "The provider has a fixed access token, which cannot be renewed and usually expires within an hour. This "
    "can take longer, and then stops until the next `pulumi up`. Give the token a longer lifetime "
    "(tokenLifetime in ESC), or use credentials that renew themselves."
)


def rollovers(moves: Sequence[Move], would: str) -> str:
    """Returns the steps and needs of each rollover. Empty if there is none."""
    return "\n".join(_rollover(each, would) for each in moves if _is_rollover(each))


def _is_rollover(move: Move) -> bool:
    return move.rolls and not move.leaves


def _rollover(move: Move, would: str) -> str:
    old = f"the pool {json.dumps(move.pool)}" if move.pool else "the old pool"
    temporary = f"the temporary pool {json.dumps(move.temporary)}" if move.temporary else "a temporary pool"
    steps = ["create the new pool", f"once that runs, drain and delete {old}"]
    if move.keeps_name:
        steps = [f"create {temporary}", steps[1], "create it again", "drain and delete the temporary pool"]
    room = "a second pool"
    if move.size == 0:
        room = "a second pool, which starts empty"
    elif move.size is not None:
        in_all = f" ({move.size * move.zones} in all)" if move.zones else ""
        room = f"{move.size} more nodes in each zone{in_all}"
    numbered = "; ".join(f"{number}. {step}" for number, step in enumerate(steps, 1))
    return f"It {would} roll over: {numbered}.\nThat needs quota and addresses for {room}.\n" + drain(
        move.fixed_token, move.keeps_name
    )


def drain(fixed_token: bool, comes_back: bool = False) -> str:
    """Returns what a drain does and does not protect."""
    twice, down = (", and twice", ", and are down until it is back") if comes_back else ("", "")
    text = (
        "The drain protects only workloads that have a PodDisruptionBudget, and those for an hour at most: "
        f"other pods may all stop at once{twice}.\n"
        f"Pods that select the pool by name (cloud.google.com/gke-nodepool) do not follow{down}. "
        "Data on the nodes is lost."
    )
    return f"{text}\n{_FIXED_TOKEN}" if fixed_token else text


def expiry(moves: Sequence[Move]) -> str:
    """Returns the warning about an access token that may expire, unless `rollovers` has given it."""
    at_risk = [each for each in moves if each.fixed_token]
    return _FIXED_TOKEN if at_risk and not any(map(_is_rollover, at_risk)) else ""


def departures(moves: Sequence[Move], how: str) -> str:
    """Returns what becomes of the pools that leave the code. `how` is from `to_turn_on`."""
    return "\n".join(_departure(each, how) for each in moves if each.leaves)


def _departure(move: Move, how: str) -> str:
    if not move.rolls:
        return f"{_IGNORES_BUDGETS} To have it drained{how}"
    return (
        "The pool is drained once the cluster's other pools run. A new pool that is a resource of its own is "
        f"created only after that, so add it in an earlier update.\n{drain(move.fixed_token)}"
    )


def offer(moves: Sequence[Move], how: str) -> str:
    """Returns how to turn rollover on, if a pool is to go without it."""
    if (move := next((each for each in moves if not each.rolls), None)) is None:
        return ""
    if move.keeps_name:
        return f"The old nodes go first. To keep them until new ones run{how}"
    return f"To have the old nodes drained once new ones run{how}"


def to_turn_on(config: Config, has_component: bool) -> str:
    """Returns the end of a sentence that says how to turn rollover on."""
    return (
        ", set rollover=True."
        if has_component
        else inert(f": {config.command('set', 'steady:rollover', 'true')}")
    )
