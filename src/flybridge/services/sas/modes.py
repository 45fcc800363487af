"""Where each SAS mode points the nose."""

from __future__ import annotations

from flybridge.core.geometry import Y_AXIS, ZERO, Vec3
from flybridge.host.commands import SasMode, SpeedMode, Switches
from flybridge.host.port import HostVessel
from flybridge.host.sights import Sighter, Sights
from flybridge.host.state import State
from flybridge.jit import compiled
from flybridge.jit.actions import Action
from flybridge.maths.vec import cross, norm, scale, unit

# Slower than these, a velocity or what is left of a burn has no direction worth following [m/s].
LEAST_SURFACE_SPEED = 1.0
LEAST_SPEED = 0.02

_TARGETED = (SasMode.TARGET, SasMode.ANTI_TARGET)


def sighting(sighter: Sighter, mode: int, speed_mode: int) -> tuple[Action, ...]:
    """What fills the sights that those modes need."""
    if not needs_sights(mode, speed_mode):
        return ()
    return sighter.of_maneuver() if mode == SasMode.MANEUVER else sighter.of_target()


def needs_sights(mode: int, speed_mode: int) -> bool:
    """Of a node or a target, which a client may change."""
    by_target = mode != SasMode.STABILITY_ASSIST and speed_mode == SpeedMode.TARGET
    return mode == SasMode.MANEUVER or mode in _TARGETED or by_target


def direction_of(vessel: HostVessel) -> Vec3 | None:
    """Its mode's direction now, or None while that has none."""
    switches, sights = vessel.blocks.switches, Sights.new()
    for action in sighting(Sighter(vessel, sights), switches.sas_mode, switches.speed_mode):
        action.take()
    direction = direction_world(vessel.blocks.state, switches, sights)
    return direction if any(direction) else None


@compiled
def direction_world(state: State, switches: Switches, sights: Sights) -> Vec3:
    """The mode's direction, or zero while it has none. A velocity keeps its length [m/s]."""
    mode, over_ground = switches.sas_mode, switches.speed_mode == SpeedMode.SURFACE.value
    # From PROGRADE on, each mode is followed by its opposite.
    opposite = mode > SasMode.PROGRADE.value and mode % 2 == 1
    mode -= int(opposite)
    direction, least = ZERO, 0.0
    if mode == SasMode.MANEUVER.value:
        direction, least = sights.maneuver_world, LEAST_SPEED
    elif mode == SasMode.TARGET.value:
        direction = sights.target_position_world
    elif mode == SasMode.PROGRADE.value:
        direction, least = state.velocity_world, LEAST_SPEED
        if over_ground:
            direction, least = state.surface_velocity_world, LEAST_SURFACE_SPEED
        elif switches.speed_mode == SpeedMode.TARGET.value and sights.has_target:
            direction = scale(sights.target_velocity_world, -1.0)
    elif mode != SasMode.STABILITY_ASSIST.value:
        normal, radial = Y_AXIS, state.position_world
        if not over_ground:
            normal = unit(cross(state.velocity_world, state.position_world))
            radial = cross(normal, state.velocity_world)
        direction = normal if mode == SasMode.NORMAL.value else radial
    if not norm(direction) > least:
        return ZERO
    return scale(direction, -1.0) if opposite else direction
