"""How `check` and `drift` class what they find. The values are part of their JSON format."""

import enum


class Grade(enum.Enum):
    """Worst first."""

    DESTROYS = "destroys"
    MAY_REPLACE = "may-replace"
    IMPOSSIBLE = "impossible"
    DISRUPTS = "disrupts"
    IN_PLACE = "in-place"
    HELD = "held"


class Action(enum.Enum):
    DELETE = "delete"
    REPLACE = "replace"
    DELETE_PART = "delete-pool"
    REBUILD_PART = "rebuild-pool"
    UPDATE = "update"
    #: The resource leaves the stack and stays in the cloud.
    FORGET = "forget"
    NO_EFFECT = "no-effect"
    NOT_IN_FORCE = "not-in-force"
    DRIFT = "drift"
    HOLD = "hold"
    ENDED = "ended"


class Status(enum.Enum):
    #: By a component or the plugin. No flag approves it.
    REFUSED = "refused"
    BLOCKED = "blocked"
    APPROVED = "approved"
    #: Destructive, but of a type that the gate does not cover.
    UNGATED = "ungated"
    #: Only in `drift`. The second is a difference that may also be an edit which has not been applied.
    DRIFT = "drift"
    DRIFT_OR_EDIT = "drift-or-edit"
    OK = "ok"
