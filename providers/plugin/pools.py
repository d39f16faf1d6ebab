"""A pool that the engine replaces: what comes before the creation and the deletion.

Nothing can be stored between the engine's calls, so each one looks at the cloud.
"""

from __future__ import annotations

from contextlib import suppress
from typing import Any

from ..decision.notices import Kind, Notice
from ..fields import wire
from ..fields.route import RouteError, Step
from ..fields.values import Tree
from ..gke.rollover import POOL_SUCCESSION, remove_if_broken
from ..kinds import CLUSTER, NODE_POOL
from ..survey import remove_temporary, survey
from . import deletion, facts
from .notes import Note
from .process import Failure
from .run import PluginRun


class PoolMoves:
    def __init__(self, run: PluginRun) -> None:
        self._run = run
        #: By URN: the ID and the arguments of the pool that the program wants.
        self.current: dict[str, tuple[str, Tree]] = {}
        #: By URN: `Memory.outgoing` for a replacement that a Diff has found.
        self.outgoing: dict[str, Any] = {}

    def predecessor(self, urn: str, declared: Tree) -> Any:
        """`Memory.outgoing` for a pool that is being created."""
        if urn in self.outgoing:
            return self.outgoing[urn]
        old = record.raw if (record := self._run.stack().at(urn)) else {}
        if not old.get("id") or self._goes_with_cluster(old["id"]):
            return {}
        stored, last = (wire.read(NODE_POOL.root, old.get(side, {})) for side in ("outputs", "inputs"))
        edited = [key for key, value in declared.items() if value != last.get(key)]
        seen = survey(self._run.watch(urn, old["id"]), [stored["name"]]).pools.get(stored["name"])
        # Once the old pool has gone, state has the only record of its size.
        found = (seen and seen.found) or {"size": stored.get("node_count"), "groups": []}
        found = {**found, "zones": None, "version": None} if {"cluster", "location"} & {*edited} else found
        return {stored["name"]: {**found, "id": old["id"], "edited": edited}}

    def _goes_with_cluster(self, pool_id: str) -> bool:
        return deletion.is_replaced(self._run, CLUSTER.token, NODE_POOL.owner(pool_id))

    def failed(self, urn: str, pool_id: str) -> str:
        """Removes a new pool that does not run, and says why it did not. Empty if it is still there."""
        with suppress(RouteError), self._run.watch(urn, pool_id).session(NODE_POOL.timeout) as client:
            return remove_if_broken(client)
        return ""

    def stands_in(self, urn: str, pool_id: str) -> bool:
        """Whether a pool that is absent is halfway through a rollover."""
        found = survey(self._run.watch(urn, pool_id), ()) if self._run.rolls(urn) else None
        return bool(found and (found.error or any(seen.temporary for seen in found.pools.values())))

    def before_deleting(self, request: Any) -> None:
        run, urn, old = self._run, request.urn, facts.tree(NODE_POOL, request.olds)
        if old.get("deletion_policy", "DELETE") != "DELETE":
            return
        successor, declared = self.current.get(urn, (request.id, {}))
        with_cluster = self._goes_with_cluster(request.id)
        checked = run.notes.get(Note.CHECKED, urn) is not None
        try:
            if successor != request.id:
                self._succeed(urn, successor, declared, old)
            elif checked and run.rolls(urn) and not with_cluster:
                why = "the engine deletes it first, for --replace or for the delete_before_replace option"
                run.refuse(urn, [Notice(Kind.NO_ROLLOVER, about=why)])
            elif run.rolls(urn) or not checked:
                remove_temporary(run.watch(urn, request.id))
        except RouteError as error:
            raise Failure(f"The pool was not deleted. {error}") from None

    def _succeed(self, urn: str, pool_id: str, declared: Tree, old: Tree) -> None:
        resized = not declared.get("autoscaling") and declared.get("node_count") != old.get("node_count")
        entry = next(iter(self.outgoing.get(urn, {}).values()), None) or {"edited": ["node_count"] * resized}
        entry = entry | {
            "name": old["name"],
            "groups": NODE_POOL.incarnation(old),
            "retire": self._run.rolls(urn),
        }
        step = Step(POOL_SUCCESSION, (), declared, pool_id.rpartition("/")[2], outgoing=entry)
        timeout, progress = NODE_POOL.timeout + POOL_SUCCESSION.takes, self._run.progress(urn)
        with self._run.watch(urn, pool_id).session(timeout, progress) as client:
            client.creating = True
            client.rest()
            client.run(step, bool)
