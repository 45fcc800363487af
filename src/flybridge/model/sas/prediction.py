"""Where the vessel is already bound to go, whatever is commanded from now on.

Commands are still on their way, and gimbals and fins take time to come back. Suppose the command
returned to trim now: the vessel would end up turning steadily, along a straight line in angle and
time. A point on that line, one mean delay ahead, answers a new command at once, like a body whose
actuators are perfect. The law steers that point, and the vessel follows without passing it.
"""

from __future__ import annotations

import math

from flybridge.core.geometry import ZERO, Vec3
from flybridge.core.jit import compiled
from flybridge.core.records import Bundle, Record, Rows
from flybridge.core.vec import add, add_scaled, apply, clamp, scale, sub, with_axis
from flybridge.model.sas.actuators import FAMILIES, Actuators, family_torque
from flybridge.model.sas.allocation import Reach
from flybridge.model.sas.observer import Body

# A fin that must swing out and back stops a turn later than its bare speed suggests.
SLEW_MARGIN = 1.3


class Sent(Record):
    command: Vec3


class Outlook(Record):
    impulse: Vec3  # [rad/s] still to come
    lateness: Vec3  # [rad] lost because it does not come at once
    lag: Vec3  # [s] mean time from a command to its effect
    ut: float = -math.inf  # [s] of the last prediction


class Predictor(Bundle):
    outlook: Outlook
    sent: Rows[Sent]  # newest first


def new_predictor(longest_delay: int) -> Predictor:
    return Predictor(outlook=Outlook.new(), sent=Sent.rows(longest_delay + 1))


@compiled
def remember(predictor: Predictor, body: Body) -> None:
    """Note the last step's command. It stands in for those of steps that the law missed."""
    sent = predictor.sent
    steps = int(clamp((body.ut - predictor.outlook.ut) / body.dt + 0.25, 1.0, 1e6))
    for age in range(len(sent) - 1, -1, -1):
        sent[age].command = sent[age - steps].command if age >= steps else body.served
    predictor.outlook.ut = body.ut


@compiled
def predict(
    predictor: Predictor, actuators: Actuators, reach: Reach, trim: Vec3, rate: Vec3, dt: float
) -> None:
    """Fill the outlook. `trim` is the command that balances the disturbance."""
    impulse = lateness = lag = net = gross = ZERO
    for kind in range(FAMILIES):
        family = actuators.families[kind]
        if family.first == family.end:
            continue
        balance = family_torque(actuators, kind, trim)
        span = (abs(family.span[0]), abs(family.span[1]), abs(family.span[2]))
        # [N m/s]; never 0, since a family may give torque about an axis that it does not answer
        speed = scale(add(span, (1e-9, 1e-9, 1e-9)), 1.0 / max(family.travel_time, 1e-9))
        gap = sub(family.reached, balance)
        for step in range(family.delay):
            command = predictor.sent[family.delay - 1 - step].command
            move = scale(
                sub(sub(family_torque(actuators, kind, command), balance), gap), family.follow
            )
            for axis in range(3):
                limit = speed[axis] * dt if family.travel_time > 0.0 else math.inf
                gap = with_axis(gap, axis, gap[axis] + clamp(move[axis], -limit, limit))
            impulse = add_scaled(impulse, gap, dt)
            lateness = add_scaled(lateness, gap, dt * dt * step)
        settling = dt * (1.0 - family.follow) / family.follow
        wait = family.delay * dt + settling
        for axis in range(3):
            back = clamp(abs(gap[axis]) / speed[axis] - dt, 0.0, family.travel_time)
            tail = gap[axis] * (settling + 0.5 * back)
            impulse = with_axis(impulse, axis, impulse[axis] + tail)
            lateness = with_axis(lateness, axis, lateness[axis] + tail * (wait + back / 3.0))
            slew = _slew_lag(family.travel_time, rate[axis], reach.most[axis] - reach.least[axis])
            lag = with_axis(lag, axis, lag[axis] + family.span[axis] * (wait + slew))
        net, gross = add(net, family.span), add(gross, span)
    for axis in range(3):
        # Fins in reversed flow work against the rest, and the net may be next to nothing.
        total = math.copysign(max(abs(net[axis]), 0.3 * gross[axis], 1e-9), net[axis])
        lag = with_axis(lag, axis, max(0.0, lag[axis] / total))
    outlook = predictor.outlook
    outlook.impulse = apply(reach.response, impulse)
    outlook.lateness = apply(reach.response, lateness)
    outlook.lag = lag


@compiled
def _slew_lag(travel_time: float, rate: float, acceleration_range: float) -> float:
    """[s] How late a stop from `rate` is for a limit on speed: hardly at all when it is gentle."""
    swing_time = math.sqrt(2.0 * abs(rate) * travel_time / max(acceleration_range, 1e-12))
    return SLEW_MARGIN * min(0.5 * travel_time, swing_time)
