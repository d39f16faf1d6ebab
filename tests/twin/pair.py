"""A plain and a guarded stack with the same code in two clouds, and what must hold of each update."""

import json
import re

from sandbox.emulator import Fault
from tests.stacks.app import App, has_our_traceback, killed_up, tokens
from tests.twin import announced, gains, knobs
from tests.twin.announced import Shown, snapshot
from tests.twin.knobs import GATED, IDS, KNOBS, MARKER, Program

#: The writes to the services that the emulator models.
WRITES = ("PUT|POST|PATCH", r"^/(v1|v1beta1|compute/\w+)/(?!.*securityPolicies)")
_REFUSED = "pulumi-gcp-steady refused"
ASKS_FOR_A_REFRESH = re.compile("fingerprint|[Rr]un `pulumi refresh`")


class Broken(Exception):
    """A promise did not hold. The first argument names it."""


class Pair:
    def __init__(self, plain_box, guarded_box, resources):
        self.plain, self.guarded = self.apps = App(plain_box), App(guarded_box)
        self.apis = [knobs.serve(app) for app in self.apps]
        self.program = Program(set(resources))
        self.has_plugin = self.has_components = False
        #: By knob, what was set by hand and what the code said then, until a refresh sees it.
        self.unseen = {}
        #: The knobs that have left the code, of which a run has said that this has no effect.
        self.reported = set()
        #: What each cloud has lost in this step.
        self.lost = {self.plain: set(), self.guarded: set()}
        self.was_refreshed = self.plain_failed = False
        #: What a failed plain update did not get to replace. If the edit is undone next, it never does.
        self._plain_missed = set()
        #: The types whose operations a kill has cut off, and what the last guarded command printed.
        self.pending, self.last_text = [], ""
        self._plain_wrote = set()

    def guards(self, resource):
        return resource in GATED and (self.has_plugin or resource not in knobs.OTHERS)

    def write(self):
        self.plain.write(*self.program.lines(plain=True))
        self.guarded.write(*self.program.lines(plain=not self.has_components))

    def change_by_hand(self, values):
        for name, value in values.items():
            knob = KNOBS[name]
            for app, apis in zip(self.apps, self.apis, strict=True):
                if knob.resource in apis:
                    apis[knob.resource].patch(knob.patch(value))
                else:
                    app.cloud.patch(IDS[knob.resource], knob.patch(value))
            self.unseen[name] = value, self.program.values[name]

    def refresh(self):
        self.plain.stack.refresh()
        self.require(self.guarded.stack.refresh())
        self._see_the_cloud()

    def _see_the_cloud(self):
        values, self.was_refreshed = self.program.values, True
        # The code says nothing of the power, and GKE owns the version. A setting that is left out may stay.
        kept = ["power", "version", *(name for name in self.unseen if values[name] is None)]
        self.unseen = {name: each for name, each in self.unseen.items() if name in kept}

    def update(self, flags=(), approving=()):
        """Updates both stacks until no run asks for more, and compares the clouds."""
        self.update_plain(flags)
        result = self.attempt(flags, approving)
        if not result.ok and ASKS_FOR_A_REFRESH.search(result.text):
            self.refresh()
            self.update_plain(flags)
            result = self.attempt(flags, approving)
        if "[left-over]" in self.require(result).text:
            self.update_plain()
            self.require(self.attempt(approving=approving))
        if "--refresh" in flags:
            self._see_the_cloud()
        self.compare()
        return result

    def update_plain(self, flags=()):
        self.write()
        before = snapshot(self.plain.cloud)
        result = self.plain.stack.up(*(each for each in flags if each != "--skip-preview"))
        self.plain_failed |= not result.ok
        self._plain_wrote = announced.changes(before, snapshot(self.plain.cloud))
        self._note_losses(self.plain)

    def attempt(self, flags=("--skip-preview",), approving=(), fault=(), at=WRITES):
        """`check`, then the guarded update. Tokens are set for the resources in `approving`."""
        app = self.guarded
        self.write()
        checked = self._approved_check(flags, approving)
        shown = Shown.of(checked, app.stack, app.cloud)
        app.cloud.clear_requests()
        result = self._up(flags, fault, at)
        app.stack.set_config("steady:approve", None)
        self._note_losses(app)
        if written := shown.unannounced(app.stack, app.cloud, self._tolerated(shown.before)):
            raise Broken("unannounced write", *written, checked.stdout, result and result.text)
        self._note_reports(shown.report)
        if result and _REFUSED in result.text:
            if checked.returncode == 0:
                raise Broken("check passed what up refused", checked.stdout, result.text)
            self.require_untouched(result, flags)
        elif gone := {each for each in self.deleted() if self.guards(each)} - {
            *approving,
            "b",
            "default-pool",
        }:
            raise Broken("deleted without approval", gone, result and result.text)
        return result

    def _approved_check(self, flags, approving):
        app = self.guarded
        checked = self.audit(announced.check(app.stack, flags))
        # An inline pool that leaves the code is an ordinary edit to a walk, and so is an unknown value.
        wanted = [*approving, *(KNOBS[name].resource for name in self.program.unknown)]
        wanted += ["inline"] if '"delete-pool"' in checked.stdout else []
        stems = tuple(f"{self.program.name_of(each)}-" for each in wanted) + tuple(
            f"{each}-" for each in wanted
        )
        if given := {key: token for key, token in tokens(checked).items() if key.startswith(stems)}:
            app.stack.set_config("steady:approve", given)
            checked = self.audit(announced.check(app.stack, flags))
        return checked

    def _up(self, flags, fault, at):
        """None if the run was killed."""
        app, (kind, details, skip) = self.guarded, fault or ("", {}, 0)
        if kind in ("before", "after"):
            self.pending = killed_up(app, at=at, when=kind, skip=skip)
            return None
        if kind:
            app.cloud.inject(Fault(*at, kind, skip=skip, **details))
        result = self.audit(app.stack.run("up", "--yes", *flags))
        app.cloud.clear_faults()
        if has_our_traceback(result) or not (result.ok or "error" in result.text):
            raise Broken("no clear message", result.text)
        return result

    def _tolerated(self, before):
        """pulumi-gcp sends a whole block with an edit, which takes back a change that it has not seen."""
        places = {
            (KNOBS[name].place(before), KNOBS[name].shows_at) for name in self.unseen if name != "version"
        }
        # A run that is disturbed has no plain one to go by.
        return places if self._plain_wrote is None else places & self._plain_wrote

    def disturbed(self, *arguments, **options):
        """An attempt that plain pulumi-gcp does not make."""
        self._plain_wrote = None
        return self.attempt(*arguments, **options)

    def require_untouched(self, result, flags):
        """Of a run that was refused."""
        previewed = "--skip-preview" not in flags
        # Without a preview, the job and an approved inline pool may go before the program declares the rest.
        deleted = self.deleted() - (set() if previewed else {"task", "b"})
        if deleted or (previewed and self.guarded.writes()):
            raise Broken("a refused run wrote", self.guarded.writes(), result.text)

    def deleted(self, app=None):
        requests = (each for each in (app or self.guarded).cloud.effects if each.method == "DELETE")
        names = {each.path.rpartition("/")[2].partition("-tmp-")[0] for each in requests}
        return {re.sub(r"^id\d+$", "home", name) if name != "a" else "inline" for name in names}

    def _note_losses(self, app):
        self.lost[app] |= self.deleted(app) & {"task", "home"}
        # After a refresh, pulumi-gcp's policy and its separate rule take turns to undo each other.
        if not self.was_refreshed and any(each.path.endswith("/removeRule") for each in app.cloud.effects):
            self.lost[app].add("block")

    def _note_reports(self, report):
        for finding in report["findings"]:
            fields = [each["field"] for each in finding["changes"] if finding["action"] == "no-effect"]
            self.reported |= {
                name
                for name, knob in KNOBS.items()
                for each in fields
                if announced.is_about(each, knob.shows_at)
            }

    def end_step(self):
        more = self.lost[self.guarded] - self.lost[self.plain]
        if not self.plain_failed and more - self._plain_missed:
            raise Broken("deleted what plain pulumi-gcp kept", more)
        self._plain_missed = self._plain_missed | more if self.plain_failed else set()
        self.lost = {app: set() for app in self.apps}
        if MARKER in json.dumps(self.guarded.stack.checkpoint()):
            places = set(self.guarded.readable(MARKER)) - set(self.plain.readable(MARKER))
            if places:
                raise Broken("secret in plain state", places)

    def knobs(self):
        return [each for each in KNOBS.values() if each.resource in self.program.resources and each.shows_at]

    def compare(self):
        plain, guarded = (snapshot(app.cloud) for app in self.apps)
        code = self.program.values
        for knob in self.knobs():
            by_hand, then = self.unseen.get(knob.name, (gains.UNTOUCHED, None))
            if code[knob.name] not in (None, then):
                by_hand = gains.UNTOUCHED
                self.unseen.pop(knob.name, None)
            if code[knob.name] is not None:
                self.reported.discard(knob.name)
            reported = knob.name in self.reported
            seen = gains.Reading(knob, knob.read(guarded), knob.read(plain), code, by_hand, reported)
            if not gains.is_right(seen):
                text = (
                    f"{knob.name}: guarded {seen.guarded!r}, plain {seen.plain!r}, code {code[knob.name]!r}"
                )
                raise Broken("the clouds differ", text, self.last_text)

    def audit(self, result):
        self.last_text = result.stdout + result.stderr
        if MARKER in self.last_text:
            raise Broken("secret printed", self.last_text)
        return result

    def require(self, result):
        if not self.audit(result).ok:
            raise Broken("a run failed", result.text)
        return result
