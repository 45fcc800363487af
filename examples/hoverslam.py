"""Up, then down with one late burn, timed on the wall clock while a thread logs the flight.

flybridge run examples/hoverslam.py
"""

import threading
import time

import krpc

conn = krpc.connect(name="Hoverslam")
space_center = conn.space_center
vessel = space_center.active_vessel
control, body = vessel.control, vessel.orbit.body
flight = vessel.flight(body.reference_frame)
altitude = conn.add_stream(getattr, flight, "surface_altitude")
climb = conn.add_stream(getattr, flight, "vertical_speed")


def report():
    start = time.time()
    while True:
        print(f"{time.time() - start:5.0f} s {altitude():7.0f} m {climb():6.1f} m/s")
        time.sleep(5)


threading.Thread(target=report, daemon=True).start()
control.sas = True
control.throttle = 1
control.activate_next_stage()
while altitude() < 600:
    pass
control.throttle = 0
while climb() > 0:
    time.sleep(0.1)

control.legs = True
time.sleep(4)
stance = -vessel.bounding_box(vessel.reference_frame)[0][1]
burning = False
while vessel.situation != space_center.VesselSituation.landed:
    height = max(altitude() - stance, 0.05)
    # The deceleration that leaves 1 m/s at the ground.
    needed = body.surface_gravity + (climb() * -abs(climb()) - 1) / (2 * height)
    throttle = needed * vessel.mass / vessel.available_thrust
    burning = burning or throttle > 0.85
    control.throttle = throttle if burning else 0
    time.sleep(0.02)
control.throttle = 0
time.sleep(3)
