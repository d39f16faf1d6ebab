"""The ways in which the guarded cloud may differ from the plain one. Any other difference is a fault."""

from dataclasses import dataclass

#: In place of a value that nobody has set by hand.
UNTOUCHED = object()


@dataclass(frozen=True)
class Reading:
    """One knob, after an update of both stacks that has included its resource."""

    knob: object
    guarded: object
    plain: object
    #: The values in the code, by knob.
    code: dict
    #: What somebody has set in both clouds, if no refresh has seen that or the cloud owns it.
    by_hand: object
    #: A run has said that leaving the setting out has no effect.
    reported: bool

    @property
    def wanted(self):
        declared = self.code[self.knob.name]
        return self.knob.unset if declared is None else declared


GAINS = {
    "pulumi-gcp does not send some edits and removals, and fails on others": (
        lambda seen: seen.guarded == seen.wanted and (seen.knob.name != "power" or seen.by_hand is UNTOUCHED)
    ),
    "pulumi-gcp's false replacements and whole blocks wipe a change that no refresh has seen": (
        lambda seen: seen.guarded == seen.by_hand
    ),
    "a setting that leaves the code may keep its value, if a run says so": (
        lambda seen: seen.code[seen.knob.name] is None and seen.reported
    ),
}


def is_right(seen):
    """An edit that both clouds lack is no better for being lost twice."""
    alike = seen.guarded == seen.plain and seen.guarded in (seen.wanted, seen.by_hand)
    return alike or any(holds(seen) for holds in GAINS.values())
