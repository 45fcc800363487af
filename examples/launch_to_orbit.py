"""To a 150 km orbit, in the style of most kRPC scripts.

It spins on streams, watches the fuel of each decouple stage, plans a node, warps to it and times
the burn with a sleep.

flybridge run --craft Orbiter examples/launch_to_orbit.py
"""

import math
import time

import krpc

GOAL = 150_000  # [m]
TURN_BEGINS, TURN_ENDS = 300, 45_000  # [m]

conn = krpc.connect(name="Launch")
space_center = conn.space_center
vessel = space_center.active_vessel
control, pilot, body = vessel.control, vessel.auto_pilot, vessel.orbit.body

now = conn.add_stream(getattr, space_center, "ut")
altitude = conn.add_stream(getattr, vessel.flight(), "mean_altitude")
apoapsis = conn.add_stream(getattr, vessel.orbit, "apoapsis_altitude")


def watch_next_drop():
    """The stage that next drops an engine, and a stream of the fuel that goes with it."""
    stage = max(engine.part.decouple_stage for engine in vessel.parts.engines)
    resources = vessel.resources_in_decouple_stage(stage, cumulative=False)
    fuel = "SolidFuel" if resources.amount("SolidFuel") > 1 else "LiquidFuel"
    return stage, conn.add_stream(resources.amount, fuel)


def stage_if_empty():
    global drop_stage, fuel_left
    if drop_stage >= 0 and fuel_left() < 0.1:
        while control.current_stage > drop_stage or vessel.available_thrust == 0:
            control.activate_next_stage()
        print(f"Staged at {altitude():,.0f} m")
        drop_stage, fuel_left = watch_next_drop()


control.sas = False
control.throttle = 1
for count in (3, 2, 1):
    print(count)
    time.sleep(1)
while vessel.available_thrust == 0 or vessel.parts.launch_clamps:
    control.activate_next_stage()
pilot.engage()
pilot.target_pitch_and_heading(90, 90)
drop_stage, fuel_left = watch_next_drop()

pitch = 90
while apoapsis() < 0.9 * GOAL:
    share = min(max((altitude() - TURN_BEGINS) / (TURN_ENDS - TURN_BEGINS), 0), 1)
    if pitch - 90 * (1 - share) > 0.5:
        pitch = 90 * (1 - share)
        pilot.target_pitch_and_heading(pitch, 90)
    stage_if_empty()

control.throttle = 0.25
while apoapsis() < GOAL:
    stage_if_empty()
control.throttle = 0
print("Coasting")
while altitude() < body.atmosphere_depth + 500:
    pass

mu, top = body.gravitational_parameter, vessel.orbit.apoapsis
delta_v = math.sqrt(mu / top) - math.sqrt(mu * (2 / top - 1 / vessel.orbit.semi_major_axis))
node = control.add_node(now() + vessel.orbit.time_to_apoapsis, prograde=delta_v)
exhaust_speed = vessel.specific_impulse * 9.80665
burnt = vessel.mass * (1 - math.exp(-delta_v / exhaust_speed))
burn_time = burnt * exhaust_speed / vessel.available_thrust

pilot.reference_frame = node.reference_frame
pilot.target_direction = (0, 1, 0)
pilot.wait()
ignition = node.ut - burn_time / 2
space_center.warp_to(ignition - 5)
while now() < ignition:
    pass

print(f"Burning {delta_v:.0f} m/s")
control.throttle = 1
time.sleep(burn_time - 0.1)
to_go = conn.add_stream(node.remaining_burn_vector, node.reference_frame)
while to_go()[1] > 5:  # the stage ran dry on the way
    stage_if_empty()
control.throttle = 0.05
while to_go()[1] > 0:
    stage_if_empty()
control.throttle = 0
node.remove()
print(f"In orbit: {vessel.orbit.periapsis_altitude:,.0f} m by {apoapsis():,.0f} m")
