"""An arming's model of the control surfaces."""

from __future__ import annotations

import math

import numpy as np

from flybridge.jit.actions import Action
from flybridge.model.actuators.delay import MAX_DELAY
from flybridge.model.actuators.fin import Fin
from flybridge.model.attitude.lowpass import Lowpass
from flybridge.model.surfaces.excitation import Wave, batch_information
from flybridge.model.surfaces.fin_checks import Lag, Scale
from flybridge.model.surfaces.slope import new_slopes
from flybridge.services.control.loop.layer import Layer, Stages
from flybridge.services.control.loop.memory import Loop
from flybridge.services.control.surfaces.capture import Fins, SurfaceTotals, SurfaceTrace
from flybridge.services.control.surfaces.slope import (
    SIGNALS,
    Excitation,
    Exciter,
    LastMotion,
    Proof,
    estimate_slope,
    excite_roll,
)
from flybridge.services.control.surfaces.step import (
    add_surface_columns,
    capture_surfaces,
    engage_surfaces,
    write_surfaces,
)
from flybridge.wire.control_modes import EachSurface
from flybridge.wire.control_surfaces import SurfaceMode

_RESTARTS_SLOPE = SurfaceMode.NEWTONS | SurfaceMode.LEAK_GATE | SurfaceMode.PHYSICAL_INERTIA


def new_exciter() -> Exciter:
    return Exciter(
        excitation=Excitation.new(), wave=Wave.new(batch_information=batch_information())
    )


class SurfaceLayer(Layer):
    """In mode 0 it does not run, but is kept: what it has proven lasts for the whole arming."""

    work: Fins

    def __init__(self) -> None:
        self.mode = 0
        self.separate = False
        self.summary, self.lag, self.scales = SurfaceTotals.new(), Lag.new(), Scale.rows(3)
        self.proof = _new_proof()
        self.exciter = new_exciter()
        self._slope_flags = 0

    @property
    def armed(self) -> bool:
        return self.mode & SurfaceMode.ARMED != 0

    def set_mode(self, mode: int) -> None:
        self.summary.mode = self.mode = mode
        self.summary.unit = 1.0 if mode & SurfaceMode.NEWTONS else 1e-3
        if mode and mode & _RESTARTS_SLOPE != self._slope_flags:
            self._slope_flags, self.proof = mode & _RESTARTS_SLOPE, _new_proof()
        if not mode & SurfaceMode.SLOPE:
            self.proof.motion.rates = self.proof.motion.axes = 0
        if not mode and self.loop is not None:
            # The law's filter holds the engaged surfaces' torque, so it has to start again.
            if any(self.engaged()):
                self.loop.law.worked.filtered_steps = 0
            self.loop = None

    def set_separate(self, mode: int) -> None:
        self.summary.separate = self.separate = mode != EachSurface.SHARED
        self.summary.tests_itself = mode == EachSurface.ALONE_AND_TESTED

    def engaged(self) -> list[bool]:
        """For each of the vessel's surfaces, whether the law steers with it. Empty while off."""
        return [] if self.loop is None else [trace.engaged for trace in self.work.traces]

    def fit(self, loop: Loop) -> None:
        count = len(loop.blocks.surfaces)
        self.work = Fins(
            loop=loop,
            fins=Fin.rows(count),
            traces=SurfaceTrace.rows(count),
            summary=self.summary,
            targets=np.full((count, MAX_DELAY + 1), math.nan),
            lag=self.lag,
            lag_scores=np.zeros(MAX_DELAY + 1),
            scales=self.scales,
            outside=Lowpass.new(),
        )

    def stages(self) -> Stages:
        work, proof, asked = self.work, self.proof, self.exciter.excitation.calls
        slope = (Action(estimate_slope, work, proof),) if self.mode & SurfaceMode.SLOPE else ()
        wave = (Action(excite_roll, work, proof, self.exciter),) if asked else ()
        return Stages(
            gather=(Action(capture_surfaces, work), *slope, Action(engage_surfaces, work, proof)),
            prepare=(Action(add_surface_columns, work),) if self.separate else (),
            finish=(Action(write_surfaces, work), *wave),
        )


def _new_proof() -> Proof:
    return Proof(slopes=new_slopes(), motion=LastMotion.new(), filters=Lowpass.rows(SIGNALS))
