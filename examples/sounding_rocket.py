"""A sounding rocket that waits on server-side events, and comes home under its parachute.

flybridge run --craft Orbiter examples/sounding_rocket.py
"""

import time

import krpc

conn = krpc.connect(name="Sounding rocket")
vessel = conn.space_center.active_vessel
flight = vessel.flight(vessel.orbit.body.reference_frame)
Expression = conn.krpc.Expression


def wait_until(compare, owner, name, value):
    reading = Expression.call(conn.get_call(getattr, owner, name))
    event = conn.krpc.add_event(compare(reading, Expression.constant_double(value)))
    with event.condition:
        event.wait()
    event.remove()


vessel.auto_pilot.target_pitch_and_heading(90, 90)
vessel.auto_pilot.engage()
vessel.control.throttle = 1
time.sleep(1)
vessel.control.activate_next_stage()
print("Lift-off")

wait_until(Expression.greater_than, vessel.orbit, "apoapsis_altitude", 25_000)
vessel.control.throttle = 0
print(f"Cut-off at {flight.mean_altitude:,.0f} m")

wait_until(Expression.less_than, flight, "vertical_speed", 0)
print(f"Top of the flight at {flight.mean_altitude:,.0f} m")
vessel.auto_pilot.disengage()
while vessel.control.current_stage > 0:
    vessel.control.activate_next_stage()

wait_until(Expression.less_than, flight, "surface_altitude", 100)
print(f"Sinking at {-flight.vertical_speed:.1f} m/s")
while vessel.situation == conn.space_center.VesselSituation.flying:
    time.sleep(1)
time.sleep(5)
print("Down")
