"""Fails or kills a move at each of its calls, then carries on or reverts. No engine runs: see direct.py.

A move changes the cloud only at its writes, so a kill or a failure at any read ends like one at the first
read after the last write. With SWEEP=all, every read fails in turn too, with and without a refresh.
"""

import itertools
import os

import pytest

from sandbox.emulator import Fault
from tests.api.cloud import CLUSTER
from tests.rollover.direct import CREATE, POLL, SPOT, WRITE, Fleet

EXHAUSTIVE = os.environ.get("SWEEP") == "all"

#: Each takes the number of such calls to let through.
FAULTS = {
    "killed": lambda skip: Fault(*POLL, "expiry", skip=skip),
    "failed": lambda skip: Fault(*WRITE, "operation_error", skip=skip),
    "unfollowed": lambda skip: Fault(*POLL, "status", status=400, skip=skip),
    "stockout": lambda skip: Fault(*CREATE, "stockout", skip=skip),
    "part-stockout": lambda skip: Fault(*CREATE, "stockout", skip=skip, reason="RUNNING_WITH_ERROR"),
}
MORE = {
    "expired": lambda skip: Fault(*WRITE, "expiry", skip=skip),
    "unread": lambda skip: Fault("GET", "", "status", status=400, skip=skip),
}


def strike(cloud, seat, shape, kind, skip, then, refresh):
    """Returns whether the move had that many calls."""
    if cloud.get(CLUSTER.id):
        cloud.remove(CLUSTER.id)
    fleet = Fleet(cloud, seat, "inline", ("a", "b")) if shape == "two" else Fleet(cloud, seat, shape)
    edit = fleet.approve(fleet.code(**SPOT))
    fault = cloud.inject((FAULTS | MORE)[kind](skip))
    first = fleet.up(edit, killed=kind == "killed")
    fleet.heal()
    if not fault.fired:
        return False
    ended = [name for name in fleet.names if fleet.has_moved(name)]
    if refresh:
        fleet.refresh()
    code = edit if then == "carry-on" else fleet.code()
    if then == "revert" and ended:
        if fleet.plugin and kind == "killed":
            # Nothing says that the move was made, and so the new pool is drift: see docs/limits.md.
            return True
        # To undo a move that has ended is a move of its own.
        fleet.approve_all = True
    again = fleet.up(code)
    try:
        assert again.ok, again
        fleet.assert_ends(code, spot=then == "carry-on")
    except AssertionError as error:
        raise AssertionError(f"At call {skip}, which gave {first.error!r}") from error
    return True


@pytest.mark.slow
@pytest.mark.parametrize("then", ["carry-on", "revert"])
@pytest.mark.parametrize("kind", FAULTS | (MORE if EXHAUSTIVE else {}))
@pytest.mark.parametrize("shape", ["named", "inline", "default", *["two"] * EXHAUSTIVE])
@pytest.mark.parametrize("seat", ["components", "plugin"])
def test_at_every_call(cloud, seat, shape, kind, then):
    for skip in itertools.count():
        refreshes = (False, True) if EXHAUSTIVE else ((skip + len(shape) + len(kind)) % 2,)
        if not all(strike(cloud, seat, shape, kind, skip, then, refresh) for refresh in refreshes):
            break
    assert skip >= 2


@pytest.mark.parametrize(
    "case",
    [
        ("components", "named", "killed", 2, "revert", False),
        ("components", "named", "killed", 2, "carry-on", True),
        ("components", "named", "killed", 6, "revert", False),
        ("components", "default", "stockout", 1, "carry-on", True),
        ("components", "two", "stockout", 3, "carry-on", False),
        ("components", "inline", "part-stockout", 1, "revert", False),
        ("plugin", "named", "failed", 7, "revert", True),
        ("plugin", "default", "killed", 3, "carry-on", True),
        ("plugin", "two", "killed", 9, "carry-on", True),
        ("plugin", "inline", "expired", 4, "revert", False),
    ],
    ids=lambda case: "-".join(map(str, case)),
)
def test_a_sample(cloud, case):
    assert strike(cloud, *case)
