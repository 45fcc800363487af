"""Whatever SAS or the AutoPilot follows, the steps between a client's calls stay out of Python."""

from itertools import product

import pytest

from benchmarks.attitude.vessels import put_in_orbit
from flybridge.ksp.builder import CraftBuilder
from flybridge.ksp.craft import parse_craft
from flybridge.maths import vec
from flybridge.runtime.hooks import Plan
from flybridge.services.sas.waiting import Wait
from flybridge.services.shared.following import FrameFollower
from tests.control.flight import Pilot
from tests.rig import Rig
from tests.stepping import same_however_stepped, ticks_in_python


def two_ships():
    craft = CraftBuilder("Two ships")
    core = craft.root("probeStackSmall")
    craft.below(craft.below(craft.below(core, "advSasModule"), "fuelTank"), "liquidEngine3.v2")
    far = craft.stack(craft.above(core, "dockingPort2"), "top", "dockingPort2", "top")
    hinge = craft.stack(far, "bottom", "hinge.01", "top")
    last = craft.stack(hinge, "bottom", "probeStackSmall", "top")
    tank = craft.stack(last, "bottom", "fuelTank", "top")
    craft.stack(tank, "bottom", "liquidEngine3.v2", "top")
    craft.radial(tank, "RCSBlock.v2", 2)
    return parse_craft(craft.text())


def parted(sas=False):
    """In orbit under thrust, with a node, and beside a ship that tumbles, bends and steers."""
    rig = Rig(two_ships(), sas=sas)
    sim, vessel = rig.sim, rig.conn.space_center.active_vessel
    sim.cheats.infinite_electricity = True
    put_in_orbit(sim, sim.active, 100e3)
    rig.step(2)
    near, rig.port = vessel.parts.docking_ports
    rig.other = near.undock()
    other = sim.vessels[-1]
    position = tuple(each + 40.0 for each in other.blocks.state.position_world)
    velocity = tuple(each + 3.0 for each in other.blocks.state.velocity_world)
    sim.place(other, None, position, velocity, rate_body=(0.1, 0.05, -0.2))
    for each in (vessel, rig.other):
        each.parts.engines[0].active, each.control.throttle = True, 0.05
    rig.other.control.pitch, rig.hinge = 0.3, rig.other.parts.robotic_hinges[0]
    rig.hinge.rate, rig.hinge.target_angle = 3.0, 40.0
    rig.node = vessel.control.add_node(sim.ut + 300.0, 200.0, 30.0, -20.0)
    rig.conn.space_center.target_vessel = rig.other
    rig.step(3)
    return rig


def frames_of(rig):
    center, other = rig.conn.space_center, rig.other
    vessel, mun, make = center.active_vessel, center.bodies["Mun"], center.ReferenceFrame
    frames = [
        getattr(each, f"{name}reference_frame")
        for each, names in (
            (rig.node, ("", "orbital_")),
            (vessel, ("surface_", "orbital_", "surface_velocity_")),
            (vessel, ("orbit_speed_", "surface_speed_", "target_speed_")),
            (other, ("", "orbital_", "surface_velocity_")),
            (vessel.orbit, ("", "orbital_")),
            (rig.node.orbit, ("orbital_",)),
            (vessel.orbit.body, ("", "non_rotating_", "orbital_")),
            (mun, ("", "orbital_")),
            (rig.port, ("",)),
            (rig.port.part, ("", "center_of_mass_")),
            (other.parts.engines[0].thrusters[0], ("thrust_",)),
            (other.parts.rcs[1].thrusters[2], ("thrust_",)),
        )
        for name in names
    ]
    turn = {"rotation": (0.1, 0.2, 0.3, 0.9), "angular_velocity": (0.01, 0.0, 0.02)}
    turned = make.create_relative(vessel.orbital_reference_frame, **turn)
    mixed = make.create_hybrid(mun.reference_frame, turned, None, other.reference_frame)
    return [*frames, turned, mixed, make.create_relative(mixed, **turn), make.create_hybrid(mixed)]


def later_patches(rig):
    """The frames of those after a node that has passed, and then of the vessel's own."""
    sim, vessel = rig.sim, rig.conn.space_center.active_vessel
    yield vessel.control.add_node(sim.ut, 3000.0).orbit.next_orbit.orbital_reference_frame
    near_the_mun(sim)
    yield vessel.orbit.next_orbit.reference_frame
    yield vessel.orbit.next_orbit.next_orbit.orbital_reference_frame


def near_the_mun(sim):
    moon, speed = sim.system.offset(sim.body("Mun").index, sim.active.body_index, sim.ut)
    closing = vec.add(vec.scale(vec.unit(moon), 500.0), (0.0, 160.0, 0.0))
    sim.place(sim.active, None, vec.scale(moon, 0.7), vec.add(speed, closing))


def attitude(rig):
    return rig.sim.active.blocks.state.world_from_body


def point_in_every_frame(rig, step):
    pilot, seen = rig.conn.space_center.active_vessel.auto_pilot, []
    pilot.engaged = True
    for frame in frames_of(rig):
        pilot.reference_frame, pilot.target_direction = frame, (0.1, 1.0, 0.0)
        step(12)
        seen += attitude(rig)
    return seen


def lose_frames(rig, step):
    """A node is removed, a target is cleared and a vessel goes, each while its frame is flown."""
    center, seen = rig.conn.space_center, []
    vessel, make = center.active_vessel, center.ReferenceFrame
    vessel.auto_pilot.engaged = True
    for frame, lose in (
        (make.create_relative(rig.node.reference_frame), rig.node.remove),
        (vessel.target_speed_reference_frame, center.clear_target),
        (rig.port.reference_frame, lambda: rig.sim.remove(rig.sim.vessels[-1])),
    ):
        vessel.auto_pilot.reference_frame = frame
        step(12)
        lose()
        step(12)
        seen += attitude(rig)
    return seen


def update_by_hand(rig, step):
    center = rig.conn.space_center
    pilot, seen = center.active_vessel.auto_pilot, []
    pilot.reference_frame, pilot.engaged = rig.other.reference_frame, True
    pilot.update_mode = center.AutoPilotUpdateMode.manual
    for _ in range(3):
        pilot.update()
        step(12)
        seen += attitude(rig)
    return seen


def follow_every_sight(rig, step):
    center, seen = rig.conn.space_center, []
    control, modes = center.active_vessel.control, center.SASMode
    control.sas, control.speed_mode = True, center.SpeedMode.target
    for name, target in (
        ("target_vessel", rig.other),
        ("target_docking_port", rig.port),
        ("target_body", center.bodies["Ike"]),
    ):
        setattr(center, name, target)
        for mode in (modes.target, modes.anti_target, modes.retrograde, modes.maneuver):
            control.sas_mode = mode
            step(12)
            seen += attitude(rig)
    for change in (lambda: setattr(rig.node, "normal", -50.0), rig.node.remove):
        change()
        step(12)
        seen += attitude(rig)
    return seen


def follow_a_node_at_the_mun(rig, step):
    center, sim = rig.conn.space_center, rig.sim
    near_the_mun(sim)
    rig.node.remove()
    control = center.active_vessel.control
    assert control.add_node(sim.ut + 5000.0, -200.0).orbit.body.name == "Mun"
    control.sas = True
    control.sas_mode = center.SASMode.maneuver
    step(50)
    return attitude(rig)


def follow_later_patches(rig, step):
    pilot, seen = rig.conn.space_center.active_vessel.auto_pilot, []
    pilot.engaged = True
    for pilot.reference_frame in later_patches(rig):
        step(12)
        seen += attitude(rig)
    return seen


def keep_a_log(rig, step):
    """Across a new engagement, and a reading of it."""
    pilot, seen = rig.conn.space_center.active_vessel.auto_pilot, []
    pilot.diagnostic_logging = True
    for lines in (13, 25):
        pilot.engaged = True
        step(12)
        seen += pilot.diagnostic_log.encode()
        assert pilot.diagnostic_log.count("\n") == lines
    return seen


def loop_in_every_frame(rig, step):
    pilot, seen = Pilot(rig, lease_seconds=10.0), []
    for pilot.frame in frames_of(rig):
        pilot.point(mask=11)
        step(12)
        seen += attitude(rig)
    return seen


FLIGHTS = [
    *product((point_in_every_frame, lose_frames, update_by_hand, keep_a_log), (False, True)),
    (follow_every_sight, False),
    (follow_a_node_at_the_mun, False),
    (follow_later_patches, False),
    (loop_in_every_frame, False),
]


@pytest.mark.parametrize(("flight", "sas"), FLIGHTS)
def test_the_steps_stay_out_of_python_and_the_flight_is_the_same_however_stepped(flight, sas):
    def step(count):
        rig.step(2)
        with ticks_in_python(rig, "Control" if flight is loop_in_every_frame else "SAS") as ticks:
            rig.step(count - 2)
        in_python.append(len(ticks))

    in_python = []
    with parted(sas) as rig:
        flight(rig, step)
    assert max(in_python) <= 2 and sum(in_python) <= len(in_python)  # an event may come
    assert same_however_stepped(lambda: parted(sas), flight)


def wait_in_every_way(rig):
    """Gives the tick at which each wait ends, and its error."""
    center, ends = rig.conn.space_center, []
    pilot, control = center.active_vessel.auto_pilot, center.active_vessel.control

    def wait(*timeout):
        try:
            ends.append((pilot.wait(*timeout), rig.runtime.clock.tick))
        except RuntimeError as error:
            ends.append((str(error), rig.runtime.clock.tick))

    pilot.reference_frame, pilot.engaged = rig.node.reference_frame, True
    pilot.target_direction, pilot.target_roll = (0.0, 1.0, 0.0), 20.0
    wait(0.5)
    wait()
    pilot.engaged, control.sas = False, True
    control.sas_mode = center.SASMode.target
    wait(100.0)
    control.throttle, control.reaction_wheels = 0.0, False
    control.sas_mode = center.SASMode.anti_target
    wait()
    return ends


def test_a_wait_takes_no_python_and_ends_where_a_look_in_every_step_would(monkeypatch):
    monkeypatch.setattr("flybridge.services.sas.waiting.PATIENCE", 10.0)
    with parted() as rig, ticks_in_python(rig, "SAS") as ticks:
        ends = wait_in_every_way(rig)
    assert [error and "timed out" in error for error, _ in ends] == [True, None, None, True]
    assert len(ticks) < 0.05 * ends[-1][1]
    monkeypatch.setattr("flybridge.services.sas.auto_pilot.A_CHANGE", None)
    monkeypatch.setattr(Wait, "plan", lambda _: Plan())
    with parted() as rig:
        assert wait_in_every_way(rig) == ends


def test_a_wait_for_a_vessel_that_is_not_loaded_takes_no_python():
    with parted() as rig:
        far, control = rig.sim.vessels[-1], rig.other.control
        control.throttle, control.sas = 0.0, True
        control.sas_mode = rig.conn.space_center.SASMode.retrograde
        rig.sim.place(far, None, vec.scale(far.blocks.state.position_world, 2.0))
        rig.step(30)
        with ticks_in_python(rig, "SAS") as ticks, pytest.raises(RuntimeError, match="timed out"):
            rig.other.auto_pilot.wait(4.0)
        assert not far.loaded and len(ticks) < 10


def test_kernels_follow_each_frame_as_a_client_reads_it():
    def check(frames):
        for each in frames:
            frame = rig.server.objects.get(each._object_id)
            actions = follower.actions(frame, rig.sim.active)
            rig.step(3)
            for action in actions:
                action.take()
            axes, (centre, motion) = follower.axes, frame.locate()
            assert (axes.lost, axes.world_from_frame) == (False, motion.world_from_frame), frame
            assert (axes.centre, axes.origin_world) == (centre, motion.origin_world), frame
            assert axes.rate_world == pytest.approx(motion.rate_world, rel=1e-14, abs=1e-20), frame

    follower = FrameFollower(needs_rate=True)
    with parted() as rig:
        check(frames_of(rig))
        assert rig.hinge.current_angle > 1.0 and not rig.sim.vessels[-1].packed
        check(later_patches(rig))


@pytest.mark.parametrize("turns_with_it", [True, False])
def test_at_rest_only_a_frame_that_needs_the_axes_of_the_velocity_is_lost(turns_with_it):
    with Rig("Hopper") as rig:
        vessel, make = rig.conn.space_center.active_vessel, rig.conn.space_center.ReferenceFrame
        frames = vessel.surface_velocity_reference_frame, vessel.surface_reference_frame
        pilot = vessel.auto_pilot
        pilot.reference_frame = make.create_hybrid(*frames[:: -1 if turns_with_it else 1])
        pilot.engaged = True
        rig.step(3)
        pointing = rig.runtime.plugins.shared("SAS").pointing(rig.sim.active)
        assert (pointing.ut > rig.sim.ut - 0.05) != turns_with_it
