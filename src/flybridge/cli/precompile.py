"""Compiling every kernel before a flight that runs by the wall clock, where it would be a stall.

A kernel is built for the types of its first call. So a short flight on the simulator, with all of
the services at work, compiles most, and the rest are built for samples of their arguments. A mark
beside the kernels says that it has been flown.
"""

from __future__ import annotations

import sys
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from flybridge.app import App, Scenario
from flybridge.cli.second_compiler import second_compiler
from flybridge.core.console import start_command
from flybridge.core.geometry import IDENTITY, Y_AXIS, ZERO
from flybridge.core.processes import end_with
from flybridge.core.stack import with_stack_room
from flybridge.jit import cache_folder
from flybridge.jit.binding import compile_for
from flybridge.jit.dispatch import dispatcher_of
from flybridge.judging.catch import Hang, HangClock, is_colliding, time_hang
from flybridge.judging.judge import Judge
from flybridge.missions.guidance.entry import enter
from flybridge.missions.guidance.planning import warm_up
from flybridge.missions.guidance.predictor import fall
from flybridge.recording.timeline import Reading, Timekeeping, Timeline, keep_time
from flybridge.recording.writer import find_log, start_log
from flybridge.services.space_center.parts import overrides
from flybridge.services.space_center.parts.resource_transfer import Flow, Pump, pump
from flybridge.services.tower.hold import Berth, BerthRows, is_off_berth
from flybridge.services.tower.lock import Swing, SwingRows, watch_swing
from flybridge.sim.modules.deployable import unfold
from flybridge.sim.modules.engine import has_flamed_out
from flybridge.sim.modules.leg import close_brakes, extend_leg
from flybridge.sim.modules.servo import link_arms, move_with_shapes
from flybridge.sim.physics.contact.ground import touch_ground
from flybridge.sim.physics.contact.pairs import touch_vessels
from flybridge.sim.physics.contact.solver import solve
from flybridge.sim.physics.contact.touching import new_touching, touch
from flybridge.sim.physics.contact.water import float_vessels
from flybridge.sim.physics.exhaust import blow, new_blasts
from flybridge.sim.physics.fleet import Fleet
from flybridge.sim.physics.ports import ports_change
from flybridge.sim.physics.pushing import take_pushes
from flybridge.sim.physics.sensing import fill_in
from flybridge.sim.physics.servos import turn_servo
from flybridge.sim.physics.ship import Ship
from flybridge.sim.physics.sunlight import light_loaded
from flybridge.sim.physics.warping import Pace, Pacing, coast, free_pace_changes, pace_changes
from flybridge.sim.scene.failures import Threshold, may_fail, new_trigger
from flybridge.sim.space.patches import foresee, predicted_patch
from flybridge.sim.vessel.sighting import SimSighter, sight_far_maneuver
from flybridge.sim.vessel.vessel import SimVessel
from flybridge.sim.world.outline import has_moved
from flybridge.sim.world.stepping import Stepping, pass_time
from flybridge.wire.control_bits import Option
from flybridge.wire.control_surfaces import SurfaceMode

_LEASE = 5.0  # [s]
_PUSH_WITH_RCS = 7


def compile_ahead() -> None:
    """A few milliseconds, except on the first start after an install or an upgrade."""
    if not cache_folder.is_complete():
        with second_compiler(only_when_new=False):
            fly_every_kernel()
        with suppress(OSError):  # the kernels' own cache has said so
            cache_folder.mark_complete()


@with_stack_room
def fly_every_kernel() -> None:
    with TemporaryDirectory() as folder, App(Scenario(craft="Returner")) as app:
        Judge(app.runtime)
        start_log(app.runtime, Path(folder), "precompile", {})
        if flight_log := find_log(app.runtime):
            flight_log.record("/precompile", {"step": 0.0})
        timeline = Timeline(last=Reading.new())
        compile_for(keep_time, Timekeeping(timeline=timeline, moment=app.runtime.moment))
        conn: Any = app.connect()
        vessel = conn.space_center.active_vessel
        persistent_id = _lift_off(conn)
        vessel.auto_pilot.engaged = True
        conn.telemetry.dynamics_ext_enable_v1(True, _LEASE)
        conn.telemetry.contact_v1(persistent_id)
        conn.control.release_control(conn.control.acquire_control("precompile", 1.0))
        app.advance(5)
        # What only some flights come to: supposed states, orbits, the sea and other vessels.
        vessel.flight().simulate_aerodynamic_force_at(vessel.orbit.body, ZERO, Y_AXIS, IDENTITY)
        vessel.orbit.radius_at(conn.space_center.ut + 1.0)
        _compile_tower(app)
        _compile_world(app)
        _compile_guidance()
        _follow_every_frame(app, conn)
        _compile_overrides(app.host.vessels[0].ship)
        _arm_every_layer(conn, persistent_id)
        conn.trajectories.update_trajectory()
        app.advance(5)
        vessel.auto_pilot.update_mode = conn.space_center.AutoPilotUpdateMode.manual
        app.advance(1)


def _compile_world(app: App) -> None:
    sim, terrain = app.host, app.host.terrain("Kerbin")
    terrain.altitudes(np.empty((0, 3)))
    terrain.ray_length(ZERO, Y_AXIS)
    vessel, fleet, blasts = sim.vessels[0], sim.world.build_fleet(), new_blasts(0)
    assert fleet is not None
    for kernel in (float_vessels, touch_vessels, touch_ground, solve, fill_in):
        compile_for(kernel, fleet)
    compile_for(touch, new_touching(fleet), 0)
    compile_for(blow, blasts, fleet)
    compile_for(take_pushes, vessel.pushes.queue, blasts, vessel.ship, fleet)
    compile_for(light_loaded, fleet, sim.system.heavens)
    compile_for(ports_change, fleet, True)
    pacing = Pacing(pace=Pace.new(), step=fleet.step)
    compile_for(pace_changes, pacing, vessel.ship)
    compile_for(free_pace_changes, pacing)
    compile_for(coast, fleet, 0)
    compile_for(pass_time, Stepping(sim).opening, 0)
    _compile_tasks(vessel, fleet)


def _follow_every_frame(app: App, conn: Any) -> None:
    """It leaves the AutoPilot engaged."""
    center = conn.space_center
    vessel, mun, make = center.active_vessel, center.bodies["Mun"], center.ReferenceFrame
    center.target_body, vessel.auto_pilot.engaged = mun, False
    mun.position(vessel.reference_frame)
    vessel.control.add_node(center.ut + 60.0, 10.0)
    vessel.control.sas = True
    vessel.control.sas_mode = center.SASMode.maneuver
    app.advance(1)
    own = app.host.vessels[0]
    compile_for(sight_far_maneuver, SimSighter(own).sighting, own.ship, 0)
    escape = app.host.system.conic(own.body_index, (1e6, 0.0, 0.0), (0.0, 0.0, 1e4), 0.0)
    for search in (predicted_patch, foresee):
        search(app.host.system, escape, 0.0)
    leaving = vessel.control.add_node(center.ut + 1.0, 1e4, 0.0, 1e4).orbit.next_orbit
    conn.debug.add_force(vessel.parts.root, ZERO, ZERO, leaving.reference_frame)
    mounted = make.create_hybrid(
        vessel.parts.root.reference_frame,
        make.create_relative(mun.reference_frame),
        vessel.parts.engines[0].thrusters[0].thrust_reference_frame,
        vessel.target_speed_reference_frame,
    )
    orbits = (mun, vessel.orbit, vessel)
    frame = make.create_hybrid(mounted, *(each.orbital_reference_frame for each in orbits))
    vessel.auto_pilot.reference_frame, vessel.auto_pilot.engaged = frame, True
    vessel.auto_pilot.diagnostic_logging = True
    with suppress(RuntimeError):  # it times out
        vessel.auto_pilot.wait(0.1)


def _compile_overrides(ship: Ship) -> None:
    held = overrides.Held(command=overrides.HeldAxes.new())
    compile_for(overrides.hold_stick, held, ship)
    compile_for(overrides.hold_gimbal, held, ship, 0)
    compile_for(overrides.hold_surface, held, ship, 0)
    compile_for(pump, Pump(flow=Flow.new()), ship, 0, 0)


def _compile_tasks(vessel: SimVessel, fleet: Fleet) -> None:
    ship, rigging, arms, shape = vessel.ship, vessel.rigging, link_arms(vessel), vessel.root.shape()
    compile_for(turn_servo, fleet, ship, arms, 0)
    compile_for(move_with_shapes, fleet, ship, arms, shape, 0)
    compile_for(unfold, fleet, ship, shape, 0, True)
    compile_for(extend_leg, fleet, ship, shape, 0, True)
    compile_for(close_brakes, fleet, ship, rigging, 0)
    compile_for(has_moved, vessel.outline().movables)
    compile_for(has_flamed_out, ship, 0)
    compile_for(may_fail, fleet, new_trigger(0.0, Threshold.rows(0), []))


def _compile_tower(app: App) -> None:
    vessel, none = app.host.vessels[0], np.empty(0)
    compile_for(is_colliding, vessel.blocks)
    compile_for(time_hang, HangClock(hang=Hang.new()), vessel.blocks, True)
    app.host.structures.touch_checks(vessel)
    now, state = app.runtime.times.now, vessel.blocks.state
    hinge = {"position": none, "locked": np.empty(0, bool)}
    compile_for(watch_swing, SwingRows(swing=Swing.new(), now=now, rates=none, **hinge))
    compile_for(is_off_berth, BerthRows(berth=Berth.new(), state=state, root_body=none))


def _compile_guidance() -> None:
    table = np.empty((0, 0))
    compile_for(fall, ZERO, ZERO, ZERO, table, table, 0.0, ZERO)
    warm_up()
    compile_for(enter, ZERO, ZERO, 0.0, ZERO, table, table, 0.0, ZERO, True)


def _lift_off(conn: Any) -> str:
    """Gives the vessel's persistentId."""
    vessel = conn.space_center.active_vessel
    vessel.control.throttle = 1.0
    vessel.control.activate_next_stage()
    return str(conn.ident.vessel_ids(vessel).split("\t")[0])


def _arm_every_layer(conn: Any, persistent_id: str) -> None:
    control, ut = conn.control, conn.space_center.ut
    frame = conn.space_center.active_vessel.surface_reference_frame
    token = control.attitude_arm_v1(persistent_id, "precompile", _LEASE, 1, 3)
    control.attitude_options_v1(token, sum(Option))
    control.attitude_surfaces_v1(token, SurfaceMode.ARMED | SurfaceMode.NEWTONS | SurfaceMode.SLOPE)
    control.attitude_each_surface_v1(token, 1)
    control.attitude_surfaces_roll_v1(token, ut + 1.0)
    control.attitude_translation_v1(token, 1, frame, 0.0, 0.0, 0.0, ut, ut + 1.0, _PUSH_WITH_RCS)


@with_stack_room
def fly_the_laws() -> None:
    """The commonest first, since the flight compiles whatever it does not find."""
    with App() as app:
        conn: Any = app.connect()
        persistent_id = _lift_off(conn)
        vessel = conn.space_center.active_vessel
        vessel.control.sas = True
        app.advance(2)
        vessel.auto_pilot.engaged = True
        app.advance(2)
        token = conn.control.attitude_arm_v1(persistent_id, "precompile", _LEASE, 1, 3)
        conn.control.attitude_release_v1(token)
        # A flight needs these only once it is under way, when this process is free for them.
        compile_for(dispatcher_of(touch_vessels), app.host.world.build_fleet())
        compile_for(dispatcher_of(blow), new_blasts(0), app.host.world.build_fleet())
        _compile_guidance()
        _arm_every_layer(conn, persistent_id)
        own, fleet = app.host.vessels[0], app.host.world.build_fleet()
        compile_for(dispatcher_of(turn_servo), fleet, own.ship, link_arms(own), 0)


if __name__ == "__main__":
    start_command()
    end_with(int(sys.argv[1]))
    fly_the_laws()
