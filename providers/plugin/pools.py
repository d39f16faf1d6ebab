"""A pool that the engine replaces or deletes: what comes before the creation and the deletion.

Nothing can be stored between the engine's calls, and a Delete may go to another process than the Diff did. So
each call goes by the cloud, the state and the run's notes.
"""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any, cast

from ..cloud.errors import Gone
from ..decision import messages
from ..decision.decide import Decision
from ..decision.model import Facts, Fate, Kind, Memory, Notice, Record, Stack
from ..fields import wire
from ..fields.route import RouteError, Step
from ..fields.values import Tree
from ..gke.pools import inheritance, life, survey
from ..gke.pools import notes as pool_notes
from ..gke.pools.move import PoolMove, dump_moves, moves_in
from ..gke.pools.rollover import POOL_SUCCESSION, discard, remove_temporary
from ..gke.pools.routes import DRAIN_TIME, POOL_DRAIN, drain
from ..kinds import NODE_POOL, table_for
from ..records import record_of
from ..urns import Urn
from . import facts, fates
from .notes import Note, Unfinished
from .process import Failure
from .run import PluginRun, type_of

if TYPE_CHECKING:
    from ..gke.client import Gke


class PoolMoves:
    def __init__(self, run: PluginRun) -> None:
        self._run = run
        #: By URN: the moves, from a Diff for the Check and the Create that go to the same process.
        self._outgoing: dict[str, dict[str, PoolMove]] = {}
        #: By URN: the successors that this process has created, which an export may not show yet.
        self._created: dict[str, Record] = {}

    def may_be_moving(self, urn: str, resource_id: str) -> bool:
        """Returns True if a killed run may have left a temporary pool, even with rollover off now."""
        if not _has_pools(urn):
            return False
        stem = messages.key_stem(Urn.parse(urn).name)
        approved = any(key.rpartition("-")[0] == stem for key in self._run.config().tokens.values())
        return self._run.rolls(urn) or approved or bool(_moving(urn, resource_id).read())

    @contextmanager
    def moving(self, request: Any, decision: Decision) -> Iterator[None]:
        """Notes a pool's move for the length of an update. The note outlasts an update that fails."""
        note = _moving(request.urn, request.id)
        routes = [] if request.preview else [step.route for step in decision.steps]
        if any(route.deletes or route.takes for route in routes):
            self._require_no_failure(request.urn)
        if moves := any(route.takes for route in routes):
            note.begin({(): True})
        with self.creating(request) if any(route.creates for route in routes) else nullcontext():
            yield
        if moves:
            note.end()

    @contextmanager
    def creating(self, request: Any) -> Iterator[None]:
        """Wraps a write that may create pools. If it fails, no pool is deleted in the rest of the run."""
        try:
            yield
        except Exception:
            if _has_pools(request.urn) and not request.preview:
                self._run.notes.put(Note.FAILED_CREATION, value=Urn.parse(request.urn).name)
            raise

    def _require_no_failure(self, urn: str) -> None:
        if name := self._run.notes.get(Note.FAILED_CREATION):
            self._run.say(urn, Notice(Kind.AFTER_FAILED_CREATION, about=json.dumps(name)), "error")
            raise Failure(messages.REFUSED)
        if self._run.notes.all(Note.REFUSED):
            raise Failure(messages.REFUSED)

    def replacing(self, urn: str, memory: Memory) -> None:
        """Keeps the moves of a Diff that replaces, for the Check, Create and Delete that follow."""
        self._outgoing[urn] = moves_in(memory)
        for move in self._outgoing[urn].values():
            self._run.notes.put(
                Note.OUTGOING, move.id, value={"edited": move.edited, "ignored": move.ignored}
            )

    def name_successor(self, urn: str, inputs: Any) -> None:
        """Replaces a random name by one that tells the next run of a pool whose creation was not stored."""
        for name, move in self._outgoing.get(urn, {}).items():
            checked = wire.bare(wire.plain(inputs))
            derived = inheritance.successor_name(name, move.groups or ())
            generated = "name" in checked.get("__defaults", ()) and checked["name"][:-7] == name[:-7]
            if move.retire and derived and generated:
                inputs["name"] = derived

    def before_creating(self, request: Any, known: Facts) -> Facts:
        """Returns `known` with the move of the pool that a new one replaces, and frees the new one's name."""
        if type_of(urn := request.urn) != NODE_POOL.token:
            return known
        moves = self._outgoing[urn] if urn in self._outgoing else self._predecessor(urn, known.declared)
        for move in moves.values() if not request.preview else ():
            if move.stray and move.stray == wire.bare(wire.plain(request.news)).get("name"):
                with _stopping("The new pool was not created."), self._session(urn, move.id) as gke:
                    drain(gke, move.stray)
        return replace(known, memory=replace(known.memory, outgoing=dump_moves(moves)))

    def _predecessor(self, urn: str, declared: Tree) -> dict[str, PoolMove]:
        """Returns the move for a replacement that no Diff has found, as under --replace."""
        old = self._run.stack(for_tokens=False).at(urn)
        if not (old and old.id) or self._goes_with_cluster(old):
            return {}
        stored, edited = _side(old, "outputs"), _edited(old, declared)
        found = survey.take(self._run.watch(urn, old.id), [name := stored["name"]])
        if found.error:
            raise Failure(f"The new pool was not created: the old one's size is not known. {found.error}")
        move = PoolMove(old.id, groups=[], edited=edited).observing(inheritance.recorded(stored))
        move = move.observing(found.pools.get(name, survey.LivePool()).found)
        return {
            name: replace(move, zones=None, version=None) if {"cluster", "location"} & {*edited} else move
        }

    def created(self, request: Any, reply: Any, memory: Memory) -> None:
        """Notes the new pool as its predecessor's successor, or removes the label that kept its size."""
        urn, pool_id = request.urn, reply.id
        for name, move in moves_in(memory).items():
            if move.id != pool_id:
                sides = {"inputs": wire.plain(request.news), "outputs": wire.plain(reply.outputs)}
                self._created[urn] = record_of({"urn": urn, "id": pool_id, **sides})
                self._run.notes.put(Note.SUCCEEDED, move.id, value=urn)
            else:
                # The pool has to be stored, whatever becomes of the label.
                with suppress(RouteError), self._session(urn, pool_id) as gke:
                    pool_notes.write(gke, name, None)

    def failed(self, urn: str, pool_id: str, memory: Memory) -> None:
        """Removes a new pool that does not run, and then raises. It is stored if nothing else is serving."""
        rolls, cause, outgoing = self._run.rolls(urn), "", moves_in(memory)
        gone = any(move.id == pool_id for move in outgoing.values())
        if outgoing and (rolls or gone):
            with suppress(RouteError), self._session(urn, pool_id) as gke:
                pool = gke.pool(gke.own_pool)
                if pool and (life.is_dead(pool) if gone else life.is_broken(pool)):
                    discard(gke, gke.own_pool)
                    cause = life.cause(pool)
        if cause:
            old = "is already deleted, and the next `pulumi up` tries again" if gone else "is untouched"
            raise Failure(
                f"GKE could not start the new pool: {cause}. It has been removed.\nThe old pool {old}."
            )

    def stands_in(self, request: Any) -> bool:
        """Returns True if a pool that is absent is halfway through a rollover."""
        if type_of(request.urn) != NODE_POOL.token:
            return False
        urn, memory = request.urn, facts.record_in(request.olds).memory
        begun = bool(memory and Memory.load(memory).outgoing)
        if not (begun or self.may_be_moving(urn, request.id)):
            return False
        found = survey.take(self._run.watch(urn, request.id), ())
        return bool(found.error or any(seen.temporary for seen in found.pools.values()))

    def before_deleting(self, request: Any, ended: bool) -> None:
        """Drains a pool, or notes its size, before the real plugin deletes it.

        `ended` says that the program has declared all that it keeps.
        """
        run, urn = self._run, request.urn
        if _has_pools(urn):
            self._require_no_failure(urn)
        if type_of(urn) != NODE_POOL.token:
            return
        old = run.record(request)
        if old.policy not in ("", "DELETE") or self._goes_with_cluster(old):
            return
        replaced = fates.is_replaced(run, old.key)
        with _stopping("The pool was not deleted."):
            if successor := self._successor(old):
                self._succeed(old, successor)
            elif replaced and self._run.rolls_as_it_goes(old):
                why = (
                    "the engine deletes it first, for --replace, delete_before_replace or what it depends on"
                )
                run.refuse(urn, [Notice(Kind.NO_ROLLOVER, about=why)])
                self._require_no_failure(urn)
            elif replaced:
                self._make_room(old)
            elif _loses_its_cluster(fates.stack(run, ended), old):
                return
            elif self._run.rolls_as_it_goes(old):
                self._drain(old)
            else:
                remove_temporary(run.watch(urn, old.id))

    def _successor(self, old: Record) -> Record | None:
        """Returns the pool that takes the place of `old`, if this run or an earlier one has created it."""
        run = self._run
        created = run.notes.get(Note.SUCCEEDED, old.id)
        if not (created or (old.pending_delete and run.notes.get(Note.CHECKED, old.urn) is not None)):
            return None
        if own := self._created.get(created or old.urn):
            return replace(own, provider=old.provider)
        found = run.stack(fresh=True).at(created or old.urn)
        if not found or found.id == old.id:
            raise RouteError("`pulumi stack export` does not show its successor yet. Run `pulumi up` again.")
        return found

    def _succeed(self, old: Record, new: Record) -> None:
        if new.owner != old.owner and new.provider != old.provider:
            # This process may have no access to the other cluster, to which no pod moves anyway.
            return
        declared = _side(new, "inputs")
        edit = self._run.notes.get(Note.OUTGOING, old.id) or {"edited": _edited(old, declared)}
        move = PoolMove(
            name=_name(old), groups=list(old.marks or ()), retire=self._run.rolls(new.urn), **edit
        )
        with self._session(new.urn, new.id) as gke:
            gke.run(Step(POOL_SUCCESSION, (), declared, _name(new), outgoing=move.dump()), bool)

    def _make_room(self, old: Record) -> None:
        """Notes the size of a pool that is deleted first, so that it outlasts a creation that fails."""
        with suppress(Gone), self._session(old.urn, old.id) as gke:
            if not (pool := gke.pool(_name(old))):
                return
            live = gke.inherited(pool)
            if self._run.notes.get(Note.OUTGOING, old.id) is None:
                life.vet(gke, inheritance.carried(_side(old, "inputs"), PoolMove().observing(live)))
            pool_notes.keep(gke, _name(old), live["size"], _side(old, "outputs").get("node_count"))

    def _drain(self, old: Record) -> None:
        declared, pools = fates.Declared.of(self._run.notes), self._run.stack().members(old.owner)
        leaving = tuple(_name(each) for each in pools if not declared.keeps(each.key, each.pending_delete))
        with suppress(Gone), self._session(old.urn, old.id) as gke:
            gke.run(Step(POOL_DRAIN, (), {}, _name(old), leaving=leaving), bool)

    def _goes_with_cluster(self, old: Record) -> bool:
        planned = Stack(planned=fates.noted(self._run.notes)).planned_for_owner(old)
        return planned.fate in (Fate.REPLACED, Fate.FORCED)

    @contextmanager
    def _session(self, urn: str, pool_id: str) -> Iterator[Gke]:
        watch, progress = self._run.watch(urn, pool_id), self._run.progress(urn)
        with watch.session(NODE_POOL.timeout + 2 * DRAIN_TIME, progress) as client:
            client.creating = True
            client.rest()
            yield cast("Gke", client)


@contextmanager
def _stopping(outcome: str) -> Iterator[None]:
    try:
        yield
    except RouteError as error:
        raise Failure(f"{outcome} {error}") from None


def _loses_its_cluster(stack: Stack, pool: Record) -> bool:
    goes = stack.planned_for_owner(pool).fate in (Fate.FORCED, Fate.DELETED)
    return goes and not (stack.owner(pool) or Record()).stays_in_cloud


def _has_pools(urn: str) -> bool:
    """Returns True for a NodePool or a Cluster."""
    return table_for(type_of(urn)).lifecycle.can_roll_over


def _moving(urn: str, resource_id: str) -> Unfinished:
    return Unfinished(f"move of {type_of(urn)}", {"id": resource_id})


def _name(pool: Record) -> str:
    return pool.id.rpartition("/")[2]


def _side(pool: Record, side: str) -> Tree:
    found: Tree = wire.read(NODE_POOL.root, wire.without_defaults(pool.raw.get(side) or {}))
    return found | {"name": _name(pool)}


def _edited(old: Record, declared: Tree) -> list[str]:
    """Returns the arguments that differ from the stored inputs, for a replacement without a Diff.

    A refresh puts ignored limits among the inputs, so `autoscaling` does not count.
    """
    last = _side(old, "inputs")
    return [key for key, value in declared.items() if value != last.get(key) and key != "autoscaling"]
