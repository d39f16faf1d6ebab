"""Which of a component, its resource and its ledger the run acts on, under --target and --exclude."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass

from ..providers.decision.decide import Decision
from ..providers.decision.model import Owner, Scope
from .past import Past
from .run import Run


@dataclass(frozen=True)
class Reach:
    run: Run
    past: Past
    #: The URNs of all that the resource depends on. Empty until the engine has asked about it.
    needs: Collection[str] = ()

    @property
    def _scope(self) -> Scope:
        """A command that cannot be seen is taken to reach everything."""
        return self.run.invocation.scope if self.run.invocation else Scope()

    def leaves_out(self, decision: Decision) -> bool:
        """Returns True if the engine will leave the resource as it is, although it may update the ledger."""
        past, facts = self.past, decision.facts
        # A member goes with its owner whatever the flags are, and no hold stops a change of provider.
        if not past.urn or facts.provider or facts.owner is Owner.REPLACED:
            return False
        scope, own = self._scope, (past.resource_urn, past.urn)
        return scope.leaves_out(*own) or (
            scope.is_target(past.own_ledger_urn) and not scope.is_target(*own, past.component_urn)
        )

    def spares(self, decision: Decision) -> bool:
        """Returns True if the run is not about the resource. State may show that wrongly for a dependent."""
        scope, urn = self._scope, self.past.resource_urn
        if decision.creates:
            return scope.leaves_out(urn)
        if scope.reaches(urn, str(self.past.urn)) or decision.facts.owner is Owner.REPLACED:
            return False
        return self.leaves_out(decision) or self._leaves_out_as_dependent()

    def skips_creation(self) -> bool:
        """Returns True if the command, with the dependencies in state, does not create the resource."""
        invocation, scope, urn = self.run.invocation, self._scope, self.past.resource_urn
        if (invocation and invocation.command in ("refresh", "destroy")) or scope.leaves_out(urn):
            return True
        # State may show that wrongly for a dependent, and such a run would go on to its deletions.
        if scope.reaches(urn) or (invocation and invocation.continues_on_error):
            return False
        return self._leaves_out_as_dependent()

    def _leaves_out_as_dependent(self) -> bool:
        records = self.run.stack(self.past.snapshot).records
        return self._scope.leaves_out_as_dependent(records, self.past.resource_urn, self.needs)

    def component_dependency(self) -> str:
        """Returns the component's URN.

        Empty if --target or --exclude keeps it from being created, which would fail the run.
        """
        urn = self.past.component_urn
        if urn in self.past.snapshot:
            return urn
        untargeted = self._scope.targets and not self._scope.is_target(urn)
        return "" if untargeted or self.excludes_new_component() else urn

    def excludes_new_component(self) -> bool:
        """Returns True if --exclude keeps the component from being created, and not what depends on it.

        The engine would store such a dependent all the same, which corrupts the state.
        """
        past = self.past
        if past.journal or past.component_urn in past.snapshot:
            return False
        scope = self._scope
        return not (scope.targets or scope.exclude_dependents) and scope.leaves_out(past.component_urn)
