"""A record of the order in which the parts of a step run, under the game's names for them."""

from __future__ import annotations

import math
from enum import IntEnum

from flybridge.host.blocks import Blocks
from flybridge.runtime.hooks import AGAIN, ASLEEP, Phase, Plan
from flybridge.runtime.plugin import Context
from flybridge.runtime.ticking import PUMP_TICK
from flybridge.wire.control_attitude import ORDER_PROBE

MOST_STEPS = 300
_STRIDE = len(ORDER_PROBE.sections[1].fields)


class StepStage(IntEnum):
    PRECALC = 1
    EARLYISH = 2
    NORMAL = 3
    FLIGHT_INTEGRATOR = 4
    LATE = 5
    BETTER_LATE_THAN_NEVER = 6
    PUMP = 7
    FLY_BY_WIRE = 8


BEFORE_CHAIN = (StepStage.PRECALC, StepStage.EARLYISH, StepStage.NORMAL)
AFTER_ACTUATION = (StepStage.FLIGHT_INTEGRATOR, StepStage.LATE, StepStage.BETTER_LATE_THAN_NEVER)


class OrderProbe:
    def __init__(self, context: Context) -> None:
        self.steps_left = 0
        self._host, self._clock = context.host, context.clock
        self._pump_tick = context.clock.counter(PUMP_TICK)
        self._replan = context.runtime.replan
        self._rows: list[tuple[float, ...]] = []
        self._step = self._call = 0
        context.on(Phase.OBSERVE, self._finish_step)

    def start(self, steps: int) -> None:
        self.steps_left, self._rows = steps, []
        self._step = self._call = 0
        self._replan()

    def stamp(self, *stages: StepStage) -> None:
        clock, vessel = self._clock, self._host.active
        times = (clock.fixed_time, clock.ut, self._pump_tick.value, clock.tick)
        for stage in stages:
            seen = (math.nan,) * 5 if vessel is None else _readings(vessel.blocks, stage)
            self._rows.append((self._step, self._call, stage, *times, *seen, clock.wall()))
            self._call += 1

    def _finish_step(self) -> Plan:
        if self.steps_left:
            self.stamp(*AFTER_ACTUATION)
            self.steps_left, self._step, self._call = self.steps_left - 1, self._step + 1, 0
        return AGAIN if self.steps_left else ASLEEP

    def report(self) -> list[float]:
        header = (ORDER_PROBE.protocol, self.steps_left > 0, len(self._rows), _STRIDE)
        return [*header, *(value for row in self._rows for value in row)]


def _readings(blocks: Blocks, stage: StepStage) -> tuple[float, ...]:
    """Pitch, the first gimbal [deg], the first engine [kN], the pitch rate, the first RCS [kN]."""
    rcs = math.nan
    if len(blocks.rcs):
        module = blocks.rcs[0]
        levels = blocks.rcs_nozzles["level"][module.first_nozzle :][: module.nozzle_count]
        rcs = float(levels.sum()) * module.nozzle_thrust / 1e3
    return (
        (blocks.served if stage in BEFORE_CHAIN else blocks.controls).axes[0],
        math.degrees(blocks.pivots[0].angle_x) if len(blocks.pivots) else math.nan,
        blocks.engines[0].thrust / 1e3 if len(blocks.engines) else math.nan,
        blocks.state.rate_body[0],
        rcs,
    )
