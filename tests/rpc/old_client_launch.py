"""Run by an old client's own Python: a launch as scripts of its day wrote one."""

import sys
import time

import krpc

conn = krpc.connect("launch", rpc_port=int(sys.argv[1]), stream_port=int(sys.argv[2]))
conn.space_center.launch_vessel("VAB", "Orbiter", "LaunchPad", crew=[])
vessel = conn.space_center.active_vessel
assert conn.space_center.target_vessel is None
assert len(vessel.available_torque) == 2
altitude = conn.add_stream(getattr, vessel.flight(), "mean_altitude")

vessel.auto_pilot.target_pitch_and_heading(90, 90)
if krpc.__version__ < "0.6":
    vessel.auto_pilot.engage()
else:
    vessel.auto_pilot.engaged = True
vessel.control.throttle = 1
vessel.control.activate_next_stage()

expression = conn.krpc.Expression
height = expression.call(conn.get_call(getattr, vessel.flight(), "mean_altitude"))
clear = conn.krpc.add_event(expression.greater_than(height, expression.constant_double(500)))
with clear.condition:
    clear.wait()

vessel.auto_pilot.target_pitch_and_heading(80, 90)
while altitude() < 4000:
    time.sleep(0.05)
print(vessel.situation.name, vessel.flight().pitch, vessel.flight().heading)
