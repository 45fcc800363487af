"""How a flight went, judged from the host's own state and never from what a mission believes."""

from __future__ import annotations

import math

from flybridge.core import vec
from flybridge.core.events import Entry
from flybridge.core.geometry import Y_AXIS, Vec3
from flybridge.host.state import Situation, State
from flybridge.runtime.plugin import Context, Phase, Plugin
from flybridge.runtime.runtime import Runtime

ON_SURFACE = (Situation.LANDED, Situation.SPLASHED, Situation.PRELAUNCH)
# Below this height [m], contact that comes and goes is a lift-off or a bounce, not a flight.
_AIRBORNE = 5.0


class Judge:
    """Follows the vessel that is active when it is made."""

    def __init__(self, runtime: Runtime) -> None:
        self._host = runtime.host
        assert runtime.host.active is not None
        self.persistent_id = runtime.host.active.persistent_id
        self.state: State = runtime.host.active.blocks.state  # the last one seen
        self.start_ut = self.state.ut
        self.start_fixed = self.position_fixed
        self.apogee = self.state.altitude  # [m] above sea level
        self.downrange = 0.0  # [m] the farthest that it got, over the ground
        self.flown = False
        self.sink_rate = math.nan  # [m/s] the hardest touch since it last flew
        self.lost_parts: list[str] = []
        self._start_height = self.state.surface_height
        self._last_climb = 0.0  # [m/s]
        self._clock = runtime.clock
        runtime.events.listeners.append(self._note)
        runtime.plugins.load([Plugin("Judge", "1", self._build, listed=False)])

    @property
    def position_fixed(self) -> Vec3:
        return vec.unrotate(self.state.world_from_fixed, self.state.position_world)

    @property
    def tilt(self) -> float:
        """[rad] of the nose from the vertical."""
        nose_world = vec.rotate(self.state.world_from_body, Y_AXIS)
        return vec.angle_between(nose_world, self.state.position_world)

    @property
    def wrecked(self) -> bool:
        return bool(self.lost_parts) or self._host.find(self.persistent_id) is None

    def distance_to(self, direction_fixed: Vec3) -> float:
        """[m] over the ground, from under the centre of mass."""
        ground_radius = vec.norm(self.state.position_world) - self.state.surface_height
        return ground_radius * vec.angle_between(self.position_fixed, direction_fixed)

    def _build(self, context: Context) -> list[object]:
        context.on(Phase.OBSERVE, self._observe)
        return []

    def _note(self, entry: Entry) -> None:
        if entry.event.kind == "part.die" and entry.event.vessel_pid == self.persistent_id:
            self.lost_parts.append(entry.event.detail)

    def _observe(self) -> None:
        vessel = self._host.find(self.persistent_id)
        if vessel is None:
            return
        state = self.state = vessel.blocks.state
        self.apogee = max(self.apogee, state.altitude)
        if state.situation in ON_SURFACE or state.parts_on_ground or state.parts_colliding:
            if self.flown and not self.sink_rate >= -self._last_climb:
                self.sink_rate = -self._last_climb
        elif state.surface_height > self._start_height + _AIRBORNE:
            self.flown, self.sink_rate = True, math.nan
        self._last_climb = state.vertical_speed
        if self._clock.tick % 10 == 0:
            self.downrange = max(self.downrange, self.distance_to(self.start_fixed))
