"""The records of a vessel that stay the same objects when its rows are rebuilt."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, cast

from flybridge.host.commands import Controls, Switches
from flybridge.host.state import State
from flybridge.jit.records import Rows
from flybridge.sim.physics.actuation import RCS_DELAY
from flybridge.sim.physics.ship import RigidBody
from flybridge.sim.space.timing import ConicRow
from flybridge.sim.vessel.tables import copy_of


@dataclass(frozen=True, slots=True)
class VesselRecords:
    state: State
    motion: RigidBody
    switches: Switches
    pilot: Controls
    served: Controls
    controls: Controls
    past_controls: Rows[Controls]
    rails: ConicRow = field(default_factory=ConicRow.new)

    @classmethod
    def new(cls, delay: int) -> VesselRecords:
        pilot, served, controls = (Controls.new() for _ in range(3))
        past = Controls.rows(delay + RCS_DELAY + 1)
        return cls(State.new(), RigidBody.new(), Switches.new(), pilot, served, controls, past)

    def inherited(self) -> VesselRecords:
        """For a piece that comes off: it keeps the motion and the throttle, but nobody steers."""
        past = Controls.rows(len(self.past_controls))
        cast(Any, past)["throttle"] = self.past_controls["throttle"]
        pilot, served, controls = (Controls.new(throttle=self.controls.throttle) for _ in range(3))
        state, motion, switches = copy_of(self.state), copy_of(self.motion), copy_of(self.switches)
        motion.push_force_body = motion.push_moment_body = (0.0, 0.0, 0.0)
        motion.wheel_throttle = motion.wheel_steering = 0.0
        motion.range_warned = motion.blown = False
        return VesselRecords(state, motion, switches, pilot, served, controls, past)
