"""A procedure made ready to call: its arguments' decoders, its function, its result's encoder."""

from __future__ import annotations

import copy
import struct
from collections.abc import Callable, Iterable
from contextlib import closing
from functools import partial
from typing import Any, Protocol

from krpc.schema import KRPC_pb2 as schema

from flybridge.core.errors import InvalidOperationError
from flybridge.rpc.caller import Caller
from flybridge.rpc.declarations import Parameter, Procedure, Role
from flybridge.rpc.declare import Scene, Waiting
from flybridge.rpc.decoding import Decoders
from flybridge.rpc.encoding import Encoders, old_null
from flybridge.rpc.errors import CallError, DecodeError, WrongSceneError
from flybridge.rpc.results import NO_VALUE, NULL, REAL_HEADS, value_result
from flybridge.rpc.wire import sized
from flybridge.rpc.wire_types import WireCode, WireType

MISSING: Any = object()
_UNFIT = (TypeError, ValueError, AttributeError, OverflowError, struct.error)
_READING_METHODS = frozenset(
    {
        *(f"Vessel_{name}" for name in ("Position", "Velocity", "Direction", "Rotation")),
        *("Vessel_AngularVelocity", "Resources_Amount", "Node_RemainingBurnVector"),
    }
)
# Clients repeat these as streams. Each outdates the plans itself on the rare call that needs it.
_RENEWALS = frozenset({"Control.AttitudeRenewV1"})


class GameAccess(Protocol):
    """What the KRPC service needs of the game."""

    paused: bool
    scene: Scene

    @property
    def loads(self) -> int:
        """How many loads, reverts and changes of scene have finished."""


class Dialect:
    """The codec of one generation of clients."""

    def __init__(self, encoders: Encoders, decoders: Decoders, old: bool) -> None:
        self.encoders = encoders
        self.decoders = decoders
        self.old = old

    def result_encoder(self, kind: WireType, source: str) -> Callable[[Any], bytes]:
        """From a value that `source` returns to a `ProcedureResult`."""
        if kind.code is WireCode.NONE:
            return lambda _: NO_VALUE
        encode = self.encoders[kind]
        head = REAL_HEADS.get(kind.code)

        def result(value: Any) -> bytes:
            try:
                if value is not None:
                    return head + encode(value) if head else b"\x12" + sized(encode(value))
                if kind.nullable:
                    return value_result(old_null(kind)) if self.old else NULL
            except _UNFIT as error:
                fault = f"Expected a value of type {kind}, got {type(value).__name__}: {error}."
            else:
                fault = (
                    f"Expected a non-null value of type {_implementation(kind)}, got null, but "
                    "the procedure is not marked as nullable."
                )
            raise CallError(f"Incorrect value returned by {source}. {fault}")

        return result


class Endpoint:
    def __init__(
        self,
        service: str,
        procedure: Procedure,
        instance: object,
        dialect: Dialect,
        game: GameAccess,
    ) -> None:
        # Whether it is known to leave the flight and every hook's plan as they are.
        self.only_reads = (
            service == "SpaceCenter"
            and not procedure.waits
            and (procedure.role is Role.GETTER or procedure.name in _READING_METHODS)
        )
        self.service = service
        self.name = f"{service}.{procedure.name}"
        self.keeps_plans = self.only_reads or self.name in _RENEWALS
        self.procedure = procedure
        self.waits = procedure.waits
        self.returns_event = procedure.returns.code is WireCode.EVENT
        self.result = dialect.result_encoder(procedure.returns, self.name)
        self._old = dialect.old
        self._game = game
        self._parameters = procedure.parameters
        self.decoders = [dialect.decoders[each.type] for each in procedure.parameters]
        self._function, self._caller_index = procedure.function, procedure.caller_index
        if not procedure.class_name:
            self._function = partial(procedure.function, instance)
            if procedure.caller_index is not None:
                self._caller_index = procedure.caller_index - 1
        if procedure.scenes is not None and not procedure.tests_scene:
            self._function = partial(self._in_scene, self._function, procedure.scenes)
        self._withdrawn = ""  # the reason
        if procedure.waits:
            self._function = partial(self._while_served, self._function)

    def decode(self, arguments: Iterable[schema.Argument]) -> list[Any]:
        """One value per parameter, `MISSING` where the client gave none."""
        values = [MISSING] * len(self.decoders)
        for argument in arguments:
            position = argument.position
            if position >= len(values):
                raise CallError(f"{self.name} has no parameter at position {position}.")
            if values[position] is not MISSING:
                raise CallError(f"{self.name} got two arguments at position {position}.")
            try:
                null = argument.is_null
                values[position] = None if null else self.decoders[position](argument.value)
            except DecodeError as error:
                parameter = self._parameters[position]
                raise DecodeError(
                    f"The argument {parameter.name} of {self.name} is no {parameter.type}: {error}."
                ) from None
        return values

    def bind(self, arguments: Iterable[schema.Argument]) -> list[Any]:
        """The arguments of a call, with defaults filled in."""
        values = self.decode(arguments)
        for position, value in enumerate(values):
            if value is MISSING or value is None:
                values[position] = self.complete(self._parameters[position], value)
        return values

    def complete(self, parameter: Parameter, value: Any) -> Any:
        """A decoded argument, or what stands for one that is `MISSING` or null."""
        if value is not MISSING and (value is not None or parameter.type.nullable):
            return value
        # Old clients were told that an empty default is null, and may send it back as such.
        if parameter.has_default and (value is MISSING or self._old):
            default = parameter.default
            return copy.copy(default) if isinstance(default, list | set | dict) else default
        if value is MISSING:
            raise CallError(f"Argument not specified for parameter {parameter.name} in {self.name}")
        raise CallError(
            f"Incorrect argument type for parameter {parameter.name} in {self.name}. "
            f"Expected an argument of type {parameter.type}, got null"
        )

    def call(self, caller: Caller, values: list[Any]) -> Any:
        """The procedure's value, or its generator if it `waits`."""
        at = self._caller_index
        if at is None:
            return self._function(*values)
        return self._function(*values[:at], caller, *values[at:])

    def withdraw(self, reason: str) -> None:
        def refuse(*_: object) -> None:
            raise InvalidOperationError(reason)

        self._function, self._withdrawn = refuse, reason

    def _while_served(self, function: Callable[..., Any], *arguments: Any) -> Waiting[Any]:
        """Nothing would end the wait for a plugin that has been switched off."""
        with closing(function(*arguments)) as waiting:
            while not self._withdrawn:
                try:
                    pause = next(waiting)
                except StopIteration as end:
                    return end.value
                yield pause
        raise InvalidOperationError(self._withdrawn)

    def _in_scene(
        self, function: Callable[..., Any], scenes: frozenset[Scene], *arguments: Any
    ) -> Any:
        if self._game.scene not in scenes:
            allowed = ", ".join(scene.name.lower() for scene in sorted(scenes))
            raise WrongSceneError(
                f"Procedure not available in game scene '{Scene(self._game.scene).name.lower()}': "
                f"{self.name} needs {allowed}."
            )
        return function(*arguments)


def _implementation(kind: WireType) -> str:
    return kind.python.__qualname__ if kind.python else str(kind)
