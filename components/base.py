"""The component that all four resources share."""

from __future__ import annotations

import asyncio
import threading
from collections.abc import Callable, Mapping
from functools import partial
from operator import attrgetter
from typing import TYPE_CHECKING, Any, ClassVar

import pulumi
import pulumi_gcp

from ..providers.decision.messages import validation
from ..providers.decision.model import Problem, Table
from ..providers.fields import paths, wire
from ..providers.fields.values import Tree, has_unknown
from ..providers.urns import Urn
from .engine import aliases, types
from .engine.outputs import later, subordinate
from .engine.registration import GuardedRegistration, Registration
from .engine.resources import double, speak_for
from .engine.support import unknown_sdk
from .errors import ArgumentError
from .guard import Guard
from .ledger_resource import Ledger
from .options import Options
from .run import Run

# pulumi-gcp loads its modules lazily, and a second thread would see one half loaded.
_LOADING = threading.Lock()
_NO_ARGUMENT = "is not an argument of the installed pulumi-gcp."


class Steady(pulumi.ComponentResource):
    """A pulumi-gcp resource behind the custom diff, and its ledger.

    The resource is registered with the user's options, under the user's parent, so it has the URN that plain
    pulumi-gcp gives it. The component and its ledger stand beside it, and exist only in state.
    """

    _table: ClassVar[Table]
    _guard_class: ClassVar[type[Guard]] = Guard

    def __init__(
        self, resource_name: str, *positional: Any, allow_replace: Any = False, **arguments: Any
    ) -> None:
        self._run = run = Run.current()
        table, wrapped = self._table, self._wrapped()
        installed = partial(types.has_field, wrapped)
        opts, arguments = _overloads(wrapped, positional, arguments)
        rollover = arguments.pop("rollover", None) if table.takes_rollover else None
        self._options = options = Options(table, opts, allow_replace, rollover, installed)
        self._guard = guard = self._guard_class(run, table, resource_name, options)
        guard.reject(options.problems + self._mistakes(wrapped, arguments, installed))

        self._arguments = arguments
        self._ledger = Ledger(guard)
        self._live: Tree = {}
        # The component goes the resource's way first, to show that this SDK lets us stand in between.
        self._trial = Registration(run.engine, table.component_token, resource_name)
        own_options = options.for_component(listening := later(run.listening()))
        self._trial.of(partial(super().__init__, table.component_token, resource_name, None, own_options))
        self._itself = double(self)

        self._recalled = asyncio.ensure_future(self._recall())
        # By this dependency, --target-dependents leads to the resource, and state shows it as wrapped.
        self._registration = GuardedRegistration(
            run.engine, table.token, resource_name, guard.decide, lambda: guard.reach.component_dependency()
        )
        gate = later(self._gate())
        construct = partial(wrapped, resource_name, opts=options.for_resource(gate), **self._forwarded())
        self.resource: Any = self._registration.of(construct)
        self._record = None
        if not run.engine.mocked:
            self._record = self._ledger.register(self._itself, concluded := later(self._conclude()))
            # A fault in any of these ends in `_done`, or in the resource's URN, which fails with its outputs.
            outputs = (each for each in vars(self.resource).values() if each is not self.resource.urn)
            subordinate(listening, self._itself.urn, gate, *outputs, concluded, *vars(self._record).values())
        speak_for(self, self.resource, self._from_format_one)
        self._done = later(self._finish())

    @classmethod
    def _wrapped(cls) -> type[pulumi.CustomResource]:
        """Returns pulumi-gcp's class. Its modules are slow to import, so only those in use are imported."""
        with _LOADING:
            found: type[pulumi.CustomResource] = attrgetter(cls._table.kind)(pulumi_gcp)
        if isinstance(found, type) and issubclass(found, Steady):
            raise ArgumentError(
                f"pulumi_gcp.{cls._table.kind} has been replaced with {found.__name__}, which needs the "
                "original. Remove that assignment. To guard a program without changing its classes, run "
                "`pulumi-steady init`."
            )
        return found

    def _mistakes(self, wrapped: type, arguments: Tree, installed: Callable[[str], bool]) -> list[Problem]:
        """Returns the mistakes in the plain arguments. Outputs are checked once they are known."""
        table, known = self._table, types.arguments(wrapped) | set(self._table.extra)
        problems = [
            Problem((), f"{name!r} {_NO_ARGUMENT}{paths.suggestion(name, table.root)}")
            for name in arguments
            if name not in known
        ]
        required = (
            each.name for each in table.root.children.values() if each.required and each.name != "name"
        )
        problems += [Problem((name,), "is required.") for name in required if arguments.get(name) is None]
        given = wire.read(table.root, {name: value for name, value in arguments.items() if name in known})
        return problems + validation.mistakes(table, given, installed)

    def _forwarded(self) -> Tree:
        """Returns the arguments for pulumi-gcp's class."""
        return self._arguments

    async def _recall(self) -> None:
        urn = await self._itself.urn.future()
        if urn and not self._run.engine.mocked:
            if not self._trial.answered:
                raise unknown_sdk("it registers resources in another way")
            own, options = Urn.parse(urn), self._options
            earlier = await aliases.declared(self.resource)
            earlier += await aliases.inherited(options.given.parent, own.sibling(self._table.token))
            await self._guard.recall(own, earlier)

    async def _project(self) -> str | None:
        """Returns the project of the resource's provider."""
        provider = self.get_provider(self._table.token)
        urn = (provider and await provider.urn.future()) or ""
        return (await self._run.provider_settings(urn)).get("project")

    async def _gate(self) -> list[pulumi.Resource]:
        """Waits for all that the decision needs, and returns the resource's added dependencies."""
        await self._recalled
        return []

    async def _conclude(self) -> list[pulumi.Resource]:
        """Waits for the engine's answer for the resource, and passes it to the ledger.

        It records no dependency here, because engines before 3.131 cannot resume an interrupted replacement
        of a resource that has dependents.
        """
        await self.resource.urn.future()
        if self._registration.answered:
            self._ledger.take(self._registration)
            await self._guard.copy_the_plugins_memory(self._registration)
        return []

    async def _finish(self) -> None:
        await (self._record or self.resource).urn.future()
        if self._guard.journalled:
            await self._guard.journalled
        if self._record:
            self._live = self._ledger.finish()
        elif self._registration.answered:
            self._live = self._ledger.stored = wire.read(self._table.root, self._registration.outputs)

    def _from_format_one(
        self, args: pulumi.ResourceTransformationArgs
    ) -> pulumi.ResourceTransformationResult | None:
        """Gives a user's child the aliases that it needs to be found in an older state.

        In stored format 1, the parent of a user's child was the component itself.
        """
        if args.opts.parent is not self:
            return None
        renames = (each.name for each in args.opts.aliases or () if isinstance(each, pulumi.Alias))
        earlier = [
            pulumi.Alias(name=name, parent=self._itself)
            for name in (args.name, *renames)
            if isinstance(name, str)
        ]
        options = pulumi.ResourceOptions.merge(args.opts, pulumi.ResourceOptions(aliases=earlier))
        return pulumi.ResourceTransformationResult(args.props, options)

    if not TYPE_CHECKING:

        @classmethod
        def get(cls, *args: Any, **keywords: Any) -> Any:
            """Calls pulumi-gcp's own `get`. A resource that is only read needs no guard."""
            return cls._wrapped().get(*args, **keywords)

    def register_outputs(self, outputs: pulumi.Inputs) -> None:
        """Does nothing, for subclasses that call it: the component's stored outputs are its journal."""

    @property
    def id(self) -> pulumi.Output[str]:
        """The wrapped resource's ID."""
        return self._done.apply(lambda _: self.resource.id)

    def _output(self, name: str) -> pulumi.Output[Any]:
        """Returns pulumi-gcp's output, or the applied value where a route has left that stale."""
        output: pulumi.Output[Any] = getattr(self.resource, name)
        value, field = self._live.get(name), self._table.root.child(name)
        if value == self._ledger.stored.get(name):
            return output
        if has_unknown(value):
            return output.apply(lambda _: pulumi.UNKNOWN)
        return output.apply(
            lambda _: types.typed_output(type(self.resource), field.wire, wire.write(field, value))
        )

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            # Made on first use: a cluster has a hundred outputs, and a program reads a few.
            if "_done" not in vars(self) or name not in types.outputs(type(self.resource)):
                raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
            vars(self)[name] = output = self._done.apply(lambda _: self._output(name))
            return output

        def __dir__(self) -> list[str]:
            return sorted({*super().__dir__(), *types.outputs(type(self)._wrapped())})


def _overloads(
    wrapped: type[pulumi.CustomResource], positional: tuple[Any, ...], keywords: Mapping[str, Any]
) -> tuple[Any, Tree]:
    """Returns the options and arguments from either of pulumi-gcp's forms: keywords, or one Args object."""
    arguments = dict(keywords)
    bundle, opts = arguments.pop("args", None), arguments.pop("opts", None)
    for value in positional:
        if isinstance(value, types.args_class(wrapped)):
            bundle = value
        elif value is not None:
            opts = value
    if isinstance(bundle, types.args_class(wrapped)):
        arguments = vars(bundle) | arguments
    elif bundle is not None:
        arguments["args"] = bundle
    return opts, arguments
