"""What each kind of notice says, and how `check` grades it. No code reads a sentence back.

`wording` fills the names in braces. A sentence that comes out empty is left out.
"""

from __future__ import annotations

from typing import NamedTuple

from ..model import Kind, Obstacle
from .grades import Action, Grade, Status


class Grading(NamedTuple):
    grade: Grade
    action: Action
    #: A notice that refuses has the status "refused" instead.
    status: Status = Status.OK


class Text(NamedTuple):
    #: Follows the resource's name.
    headline: str
    consequence: str = ""
    ways_out: tuple[str, ...] = ()
    #: A row for each change follows the headline.
    lists_changes: bool = False
    #: The headline if there are none.
    without_changes: str = ""
    #: Where the notice does not refuse.
    severity: str = "warning"
    #: Without one, `check` shows the notice as a warning, or as impossible if it refuses.
    grading: Grading | None = None
    #: For docs/messages.md, where the way out is not fixed text.
    advice: str = ""
    #: It is said once, of no resource in particular.
    of_the_run: bool = False


#: The error that ends a run.
REFUSED = "pulumi-gcp-steady refused a change. The reason is listed under the resource."
#: Follows the refusals that a preview foresees.
WILL_BE_REFUSED = (
    "If this preview has run the whole program, the update will be refused for these deletions. "
    "If an `apply` that a preview skips creates such a resource, update with --skip-preview."
)
NO_HANDOVER = (
    "was not touched: it could not be handed over to the plugin that Pulumi.yaml names. {cause}\n"
    "Install the same release of pulumi-gcp-steady for the program and the plugin, and have invoke "
    "transforms leave gcp:steady:handOver alone."
)

_APPROVE = (
    "{hints}",
    "Revert the change, or approve this one change only: {command}",
    "{always}",
    "{ignore}",
    "{pools}",
    "{obstacle}",
)
_BOTH_VALUES = "The cloud has the value on the left, and the code the one on the right."
_REFRESH = "Run `pulumi refresh`, then `pulumi up`."
_NOTHING_TO_DO = "Nothing."
_IF_NOT_MEANT = "If that is not meant, do not confirm the update, and take the approval out."
_REPLACES = Grading(Grade.DESTROYS, Action.REPLACE, Status.APPROVED)
_REBUILDS = Grading(Grade.DESTROYS, Action.REBUILD_PART, Status.APPROVED)
_DELETES_PART = Grading(Grade.DESTROYS, Action.DELETE_PART, Status.APPROVED)

TEXTS: dict[Kind, Text] = {
    Kind.REFUSED: Text(
        ": {count} would replace this {noun}.",
        "{loss}",
        ways_out=(*_APPROVE, "{offer}"),
        lists_changes=True,
        grading=_REPLACES,
    ),
    Kind.REFUSED_REBUILD: Text(
        ": {count} would rebuild a pool of this {noun}.",
        "{loss}",
        ways_out=(*_APPROVE, "{offer}"),
        lists_changes=True,
        grading=_REBUILDS,
    ),
    Kind.NO_ROLLOVER: Text(
        ": {count} cannot roll over.",
        "Nothing was changed: {about}.",
        ways_out=(
            (
                "Revert the change, or accept the outage and turn rollover off for this update: "
                "rollover=False, or: {no_rollover}"
            ),
        ),
        lists_changes=True,
        without_changes=" cannot roll over.",
    ),
    Kind.UNSURVEYED: Text(
        " was not touched: a pool is to be replaced, and its live size is not known.",
        "{about}",
        advice="The message has the API's answer. Grant the permission that it names, or wait for the API, "
        "and run again.",
    ),
    Kind.AFTER_FAILED_CREATION: Text(
        (
            " was not touched, because that would delete a pool, and the creation of {about} has failed in "
            "this run."
        ),
        "The old nodes keep running. Remove the cause, and run `pulumi up` again.",
        advice="Look for the error of the pool that is named. Once that is created, the old one goes.",
    ),
    Kind.UNSEEN_COMMAND: Text(
        (
            " was not touched: the `pulumi` command cannot be seen from the program, so it is not known "
            "whether "
            "--target or --exclude leaves it out of an in-place update."
        ),
        ways_out=("Run both as the same user, on the same machine.",),
    ),
    Kind.JOBS_ACTIVE: Text(
        " was kept, because rollover is on and its jobs are not known to have ended.",
        "{about}",
        ways_out=(
            "Let them end or cancel them, and run `pulumi up` again. It waits for custom_timeouts.delete.",
            "To have them killed, turn rollover off for this update: rollover=False, or: {no_rollover}",
        ),
    ),
    Kind.RESTARTS: Text(
        " will be started, because an interrupted update may have left it stopped.",
        grading=Grading(Grade.IN_PLACE, Action.UPDATE),
        advice='To keep the VM stopped, set `desired_status="TERMINATED"`.',
    ),
    Kind.RESUMES: Text(
        ": an earlier run began to move a pool, and this one will finish or undo that.",
        "No pool is deleted until the one that stays is running.",
        grading=Grading(Grade.DISRUPTS, Action.UPDATE),
        advice="Let the update finish. To go back, revert the edit and update.",
    ),
    Kind.UNFORESEEN: Text(
        ": {count} would replace this {noun}.",
        "{loss}",
        ways_out=(
            (
                "The engine plans a new one, although these are listed as updatable. If it is gone from the "
                "cloud, "
                "run `pulumi refresh` first."
            ),
            "Revert the change, or approve it{by_option}",
        ),
        lists_changes=True,
        grading=_REPLACES,
    ),
    Kind.IMPOSSIBLE: Text(
        ": {count} cannot be made.",
        "Nothing was changed.",
        ways_out=("{remedy}",),
        lists_changes=True,
        advice="No approval helps. Take the steps that the message names, or revert the change.",
    ),
    Kind.UNFORCED: Text(
        ": {count} cannot be made.",
        "Nothing was changed.",
        ways_out=(
            "The replacement is approved, but pulumi-gcp sees no difference or the resource is not targeted.",
            "Run `pulumi refresh` if a route has changed it since the last one.",
            "To force it: pulumi up --replace {quoted}",
        ),
        lists_changes=True,
    ),
    Kind.MISTAKES: Text(
        ": {problems} mistake{s} in the arguments.", advice="Correct each argument that is listed."
    ),
    Kind.CAUTIONS: Text(
        ": {problems} warning{s} in the arguments.", advice="Read the list. The run goes on."
    ),
    Kind.DUPLICATED: Text(
        (
            " is the {noun} that state has as {about}, but the engine takes it for a new one and would "
            "delete that."
        ),
        ways_out=(
            (
                "Give it an alias to its old name or parent, and adopt, move and replace in separate "
                "updates. If "
                "this run has created a second {noun}, remove it first with `pulumi destroy --target`."
            ),
        ),
        grading=_REPLACES,
    ),
    Kind.HALF_UPDATED: Text(
        (
            " was not touched: pulumi-gcp's last operation on it failed, so state may show values that the "
            "cloud "
            "does not have{among}."
        ),
        ways_out=(_REFRESH,),
    ),
    Kind.MEMBER_IN_THE_WAY: Text(
        ' cannot go yet: its pool "{about}" {obstacle}',
        advice="Change that pool as the message says, in an update of its own.",
    ),
    Kind.SIBLING_IN_THE_WAY: Text(
        ' would go with its cluster, which cannot go yet: the pool "{about}" {obstacle}',
        advice="Change that pool as the message says, in an update of its own.",
    ),
    Kind.UNDELETABLE: Text(
        " would be deleted{with_cluster}, which is approved but cannot be done.",
        "{obstacle}",
        advice="Lift the protection that the message names, in an update of its own.",
    ),
    Kind.OWNER_REFUSED: Text(
        " is left as it is, because a change to its cluster was refused.",
        advice="Deal with the cluster's refusal.",
    ),
    Kind.NAMES_OLD_OWNER: Text(
        " goes with its cluster, but names the old one. Update `cluster`.",
        advice="Set `cluster` to the cluster's `name` output.",
    ),
    Kind.NOT_RECREATED: Text(
        (
            " goes with its cluster, but this run does not recreate it: the pool is not targeted, or the "
            "state "
            "does not record yet that it belongs to that cluster."
        ),
        ways_out=(
            (
                "If the cluster has been replaced, run `pulumi refresh`, then `pulumi up`. If not, apply "
                "the code "
                "without the cluster's change first."
            ),
        ),
    ),
    Kind.DELETION: Text(
        " would be deleted{with_cluster}.",
        "{loss}",
        ways_out=(
            "If it was renamed or moved, give it an alias. To approve this one deletion: {command}",
            "{pools}",
            "For a throwaway stack or a teardown: {approve_all}",
            "{offer}",
            "{obstacle}",
        ),
        grading=Grading(Grade.DESTROYS, Action.DELETE, Status.REFUSED),
    ),
    Kind.FORCED: Text(
        (
            " would be replaced, and not for an edit: for --replace, a taint, an option of the resource, its "
            "provider, or with something that it depends on."
        ),
        "{loss}",
        ways_out=("Remove the cause, or approve this one replacement: {command}", "{pools}", "{obstacle}"),
        grading=_REPLACES,
    ),
    Kind.FALSE_REPLACEMENT: Text(
        ": {count} that no edit caused would replace this {noun}, and will be held back.",
        "The cloud has the value on the left, and the code the one on the right. The {noun} is kept.",
        ways_out=("Write the cloud's value in the code, or let it be replaced: {command}",),
        lists_changes=True,
        grading=Grading(Grade.HELD, Action.DRIFT),
    ),
    Kind.UNTOLD_REPLACEMENT: Text(
        ": {count} would replace this {noun}, and will be held back.",
        f"{_BOTH_VALUES} A refresh or an import has overwritten the earlier code, so this may be your edit.",
        ways_out=("If it is, let the {noun} be replaced: {command}",),
        lists_changes=True,
        grading=Grading(Grade.HELD, Action.NOT_IN_FORCE),
    ),
    Kind.KNOWN_REPLACEMENT: Text(
        ": {count} did not take effect, and will not replace this {noun}.",
        f"{_BOTH_VALUES} A new {{noun}} would get the same.",
        ways_out=(
            "Write the cloud's value in the code, or list the field in ignore_changes.",
            "{all_the_same}",
        ),
        lists_changes=True,
        grading=Grading(Grade.HELD, Action.HOLD),
    ),
    Kind.CREATION_ONLY: Text(
        ": {count} will have no effect.",
        "Only the creation of the {noun} reads this, so the {noun} is kept.",
        ways_out=("{all_the_same}",),
        lists_changes=True,
        grading=Grading(Grade.HELD, Action.NO_EFFECT),
    ),
    Kind.KNOWN: Text(
        " holds back differences that are known to be false. To list them, set steady:explain.",
        severity="info",
        advice=_NOTHING_TO_DO,
        of_the_run=True,
    ),
    Kind.UNSETTLED: Text(
        ": {count} did not take effect yet.",
        f"{_BOTH_VALUES} Some values need another write, so it is sent again once state shows this.",
        lists_changes=True,
        advice="Run `pulumi refresh`, then `pulumi up`.",
    ),
    Kind.NOT_READ_BACK: Text(
        " was written, but could not be read back to see what the cloud has made of it.",
        "{about}",
        advice="Remove the cause, and run `pulumi refresh`.",
    ),
    Kind.SPENT: Text(
        " has a token in the config that approves nothing now.",
        ways_out=("To remove it: {remove}",),
        severity="info",
    ),
    Kind.REMOVES_PART_APPROVED: Text(
        ": {count} will delete a pool of this {noun}, as approved.",
        "The cluster and its other pools are kept.",
        ways_out=("{drain}",),
        lists_changes=True,
        grading=_DELETES_PART,
        advice=_IF_NOT_MEANT,
    ),
    Kind.ROUTE_FAILED: Text(
        ": an in-place update failed. {about}",
        advice="The message says what was applied. Remove the cause, and `pulumi up` carries on from there.",
    ),
    Kind.MAY_REPLACE: Text(
        ": {count} may replace this {noun}.",
        "{unknown}",
        ways_out=(
            "If it will change, approve that{by_option}",
            "If it will not, go on, and the update still refuses another value: {command}",
        ),
        lists_changes=True,
        grading=Grading(Grade.MAY_REPLACE, Action.REPLACE, Status.BLOCKED),
    ),
    Kind.MAY_REPLACE_APPROVED: Text(
        ": {count} may replace this {noun}, as approved.",
        "{loss}",
        lists_changes=True,
        grading=Grading(Grade.MAY_REPLACE, Action.REPLACE, Status.APPROVED),
        advice=_IF_NOT_MEANT,
    ),
    Kind.DEFERRED: Text(
        ": {count} will be judged in the update.",
        "{unknown}",
        lists_changes=True,
        grading=Grading(Grade.MAY_REPLACE, Action.REPLACE),
        advice=_NOTHING_TO_DO,
    ),
    Kind.APPROVED: Text(
        ": {count} will replace this {noun}, as approved.",
        "{outcome}",
        ways_out=("{expiry}",),
        lists_changes=True,
        grading=_REPLACES,
        advice=_IF_NOT_MEANT,
    ),
    Kind.APPROVED_REBUILD: Text(
        ": {count} will rebuild a pool of this {noun}, as approved.",
        "{outcome}",
        ways_out=("{expiry}",),
        lists_changes=True,
        grading=_REBUILDS,
        advice=_IF_NOT_MEANT,
    ),
    Kind.FORCED_APPROVED: Text(
        " will be replaced, and not for an edit, as approved.",
        "{outcome}",
        grading=_REPLACES,
        advice=_IF_NOT_MEANT,
    ),
    Kind.WITH_OWNER: Text(
        " will be recreated, because its cluster is.", grading=_REPLACES, advice="See the cluster's message."
    ),
    Kind.UNASKED: Text(
        (
            " is created anew, and not for an edit: it is gone from the cloud, or the engine replaces it for "
            "--replace, for its provider or with its cluster."
        ),
        advice="If you did not expect this, do not confirm the update, and find out which it is.",
    ),
    Kind.REMOVES_PART: Text(
        ": {count} would delete a pool of this {noun}.",
        "The cluster and its other pools are kept.",
        ways_out=("{drain}", "Revert the change, or approve this one deletion: {command}", "{always}"),
        lists_changes=True,
        grading=_DELETES_PART,
    ),
    Kind.DISRUPTS: Text(
        ": {count} will be made in place and will disrupt workloads.",
        "The {noun} itself is kept.",
        ways_out=("{hints}",),
        lists_changes=True,
        grading=Grading(Grade.DISRUPTS, Action.UPDATE),
        advice="Apply it when the workloads can bear that, or revert the change.",
    ),
    Kind.WEAKENS: Text(
        ": {count} will weaken security.",
        "The {noun} itself is kept.",
        ways_out=("To keep the protection, put the value back in the code.",),
        lists_changes=True,
        grading=Grading(Grade.DISRUPTS, Action.UPDATE),
    ),
    Kind.IN_PLACE: Text(
        ": {count} will be made in place.",
        lists_changes=True,
        severity="info",
        grading=Grading(Grade.IN_PLACE, Action.UPDATE),
        advice=_NOTHING_TO_DO,
    ),
    Kind.NO_EFFECT: Text(
        ": {count} will have no effect.",
        "Nothing is sent to the cloud for this.",
        ways_out=("{hints}",),
        lists_changes=True,
        grading=Grading(Grade.HELD, Action.NO_EFFECT),
        advice="Revert the edit, or leave it: it does no harm.",
    ),
    Kind.NOT_IN_FORCE: Text(
        ": {count} did not take effect.",
        f"{_BOTH_VALUES} It is not sent again.",
        ways_out=("Write the cloud's value in the code, or list the field in ignore_changes.",),
        lists_changes=True,
        grading=Grading(Grade.HELD, Action.NOT_IN_FORCE),
    ),
    Kind.DRIFTED: Text(
        ": {count} made outside Pulumi will be left in place.",
        _BOTH_VALUES,
        ways_out=("Write the value that you want in the code, or list the field in ignore_changes.",),
        lists_changes=True,
        grading=Grading(Grade.HELD, Action.DRIFT),
    ),
    Kind.HELD: Text(
        ": {count} will be held back from pulumi-gcp.",
        lists_changes=True,
        severity="info",
        grading=Grading(Grade.HELD, Action.HOLD),
        advice=_NOTHING_TO_DO,
    ),
    Kind.MOVED: Text(
        " has moved, by an alias further up, in the update that adopts it, and is left as it is.",
        ways_out=("The next `pulumi up` makes any edits.",),
    ),
    Kind.NO_LEDGER: Text(
        (
            " was not touched: a command has missed its ledger, so the fields that were changed in place "
            "have to "
            "be read from the cloud, and that has failed."
        ),
        "{about}",
        advice="The message has the API's answer. Remove that cause, and run again.",
    ),
    Kind.LEFT_OVER: Text(
        ": {count} will be left for the next `pulumi up`.",
        ways_out=("{target}",),
        lists_changes=True,
        advice="Run `pulumi up` again, without `--target` or `--exclude`.",
    ),
    Kind.LEDGER_LEFT_OUT: Text(
        ": not applied, because its ledger was left out: {about}.",
        ways_out=("{target}",),
        advice="Add `--target-dependents`, or update the whole stack.",
    ),
}

_SWITCHED_OFF = (
    "Its deletion is switched off, and pulumi-gcp would find that out only after deleting what depends on "
    "it. First apply {} in an update of its own."
)
OBSTACLES = {
    None: "",
    Obstacle.PROTECTED: _SWITCHED_OFF.format("deletion_protection=False"),
    Obstacle.PREVENTED: _SWITCHED_OFF.format("deletion_policy='DELETE'"),
    Obstacle.PROTECT_OPTION: "It has the protect option, so approval alone will not do. A replacement needs "
    "protect=False in the code, and a deletion needs that applied in an earlier update.",
    Obstacle.PROTECT_IN_STATE: "It has the protect option, so Pulumi will refuse even with approval, unless "
    "this update sets protect=False.",
    Obstacle.PROTECT_UNSEEN: "It has the protect option, and in a rollover the plugin cannot see whether the "
    "code still does. First apply protect=False in an update of its own.",
    Obstacle.NAME_TAKEN: "It is kept in the cloud when Pulumi deletes it, so its replacement could not "
    "have the same name. Give it another name, or drop retain_on_delete and deletion_policy='ABANDON' in an "
    "update of its own.",
    Obstacle.RETAINED: "The old {noun} will stay in the cloud, and no longer be managed.",
    Obstacle.MEMBER_NAMES_OLD_OWNER: "still names the old cluster. Update its `cluster`.",
    Obstacle.MEMBER_PREVENTED: "cannot be deleted. First apply deletion_policy='DELETE' to it.",
    Obstacle.MEMBER_PROTECTED: "has the protect option. First apply protect=False to it.",
    Obstacle.MEMBER_NOT_TIED: "names the cluster as text, so it would be deleted with it and not created "
    "again. First apply cluster=<the cluster>.name to that pool, in an update of its own.",
    Obstacle.MEMBER_TIED_WRONGLY: "is tied to it in state, but is not in it. "
    "First run `pulumi up` without this change.",
}
