"""A law that is added to the attitude loop on request, with kernels of its own."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from flybridge.jit.actions import Action
from flybridge.services.control.loop.memory import Loop


class Stages(NamedTuple):
    """What is done between the stages of the loop's own kernel, in this order."""

    gather: tuple[Action, ...] = ()  # the actuators' columns are in, and no axis is frozen yet
    prepare: tuple[Action, ...] = ()  # the law runs next
    finish: tuple[Action, ...] = ()  # the law and the main throttle have been written


class Layer(ABC):
    loop: Loop | None = None

    @abstractmethod
    def fit(self, loop: Loop) -> None:
        """Make the memory that goes with one topology."""

    @abstractmethod
    def stages(self) -> Stages:
        """After `fit`: its part in each step, with its settings as they are."""

    def let_go(self) -> None:  # noqa: B027
        """The loop has stopped writing, outside a step of its own."""


def in_order(fields: Sequence[str], values: Mapping[str, float]) -> list[float]:
    """The values of a wire section. What is not given is NaN."""
    return [values.get(field, math.nan) for field in fields]
