"""The rigid body's attitude and rate, from the readings of a root part that bends and jitters.

The torques on the vessel are known, so its turning can be worked out, and the readings need only
correct what that misses. They do so through a filter that passes nothing above an *edge* E:

    e = F(θ_root − θ)          F = (1 + s²/(1.08 E)²) / (1 + 0.87 s/(0.74 E) + s²/(0.74 E)²)
    θ̇ = ω + 0.28 E·e           ω̇ = g·M/I + d + 0.029 E²·e         ḋ = 0.0011 E³·e

A command shows in θ and ω at once, so the filter costs a law no phase. It only slows the answer to
a torque that nobody knows of. Every mode above the edge is left to die away by itself: there may
be several, and they need not be told from their aliases. The figures reject such a torque best
while a law passes under 0.4 % of a reading above the edge, and at most twice one below it.

An axis whose rate follows its torques is not filtered at all. Once it does not, the edge starts
under 2 Hz and rises to 8 Hz. It stays just under any slower tone that shows in θ_root − θ, and low
enough to keep jitter out of the command.

A vessel that answers more strongly than its inertia says would swing from stop to stop behind so
slow a correction. So g is fitted to e, by least squares, against the *echo*: what the same filter
would show if all of M/I were unknown to it. It never falls under 1, because a torque that a law
cancels looks just like a vessel that does not answer.
"""

from __future__ import annotations

import math

from flybridge.core.geometry import IDENTITY, ZERO, Quat, Vec3
from flybridge.host.state import Situation, State, root_rate_body, world_from_root
from flybridge.jit import compiled
from flybridge.jit.records import Bundle, Record, Rows
from flybridge.maths import vec

HIGHEST_EDGE, LOWEST_EDGE = 50.0, 7.0  # [rad/s]
_FIRST_EDGE, _RISE_TIME = 11.0, 2.0  # [rad/s] under any mode; [s] in which it grows e-fold
_ZERO_AT, _POLE_AT, _POLE_WIDTH = 1.08, 0.74, 0.87
_ON_ANGLE, _ON_RATE, _ON_TORQUE = 0.28, 0.029, 0.0011

# A step is rough if the acceleration jumps by this share of the authority with no torque to do it.
_ROUGH = 0.05
_ALWAYS_ROUGH = 0.2  # [rad/s²] about 2 mrad/s of jitter, which misleads a law of any authority
_LEAST_AUTHORITY = 1e-3  # [rad/s²]
# The share of rough steps, over about ten, from which an axis is filtered. A knock makes three.
_FILTERED_FROM, _FILTERED_UNTIL, _MEMORY = 0.4, 0.1, 0.1
_MOST_MISJUDGED = 2.2  # the factor by which an inertia can be wrong
_CLOSE_FIT = 0.98  # the share of the jumps' squares that such a fit explains
# [s³] The fit of g weighs its start as an echo of the authority times 0.007 s² for a second, and
# remembers no more than a hundred times that.
_FIRST_EVIDENCE, _MOST_EVIDENCE = 5e-5, 5e-3
_TELLING_JUMP = 0.2  # of the authority: a bending vessel cannot answer that smoothly
# Jitter of σ [rad] moves a command by about 0.1·σ·√dt·E^2.5. This holds that to 3 % of full.
_JITTER_ALLOWED = 0.3
_JITTER_TIME = 1.0  # [s]
_LEAST_JITTER = 2e-6  # [rad] the game's 32-bit rotations are no finer than a tenth of this
_SMALL_SWING, _LARGE_SWING = 1.5, 6.0  # times the jitter, from peak to peak
_LASTING = 0.7  # of the swing before: the filter's own ringing dies sooner than that
_EVEN = 0.3  # a tone's half periods differ by less than this share, and a step
_SURE_FROM = 4  # so many more swings make it a mode for good. A quick turn passes for a tone too
_SAME_PITCH = 0.15  # the share by which a tone may differ from the last, and be the same mode
_WILD = 0.3  # of the authority: the acceleration of a wild swing
_MOST_WILD_SWINGS, _WILD_TIME = 3.5, 4.0  # and the time [s] in which their count fades
_UNEXPLAINED_TIME = 0.5  # [s]
_LONGEST_GAP = 0.25  # [s]
_TELEPORT = 0.035  # [rad] a turn beyond what the root's rate explains was set, not flown
_GROUNDED = int(Situation.LANDED | Situation.SPLASHED | Situation.PRELAUNCH)


class Steadied(Record):
    """What a law steers by, and what is kept of the step before."""

    world_from_body: Quat = IDENTITY
    rate_body: Vec3  # [rad/s]
    filtered: Vec3  # 1 or 0 on each axis; with 0 those two are the readings
    disturbance: Vec3  # [rad/s²] d
    effectiveness: Vec3 = (1.0, 1.0, 1.0)  # g
    edge: float = HIGHEST_EDGE  # [rad/s] unless an axis's jitter asks for less
    ceiling: float = HIGHEST_EDGE  # [rad/s] on that, from the slowest tone so far
    filtered_from: float = _FILTERED_FROM

    ut: float = -math.inf  # [s]
    steps: int  # in a row
    read_rate: Vec3  # [rad/s]
    found: Vec3  # [rad/s²] from the readings
    expected: Vec3  # [rad/s²] from the torques
    unexplained: Vec3  # [rad/s] what the rate has lately gained without a torque


class SteadiedAxis(Record):
    roughness: float  # the share of rough steps
    filtered: bool
    jump_squares: float  # the sums of a fit of the jumps found to those expected
    jump_products: float
    found_squares: float

    band: float  # [rad] the state of F
    low: float
    misses: Vec3  # [rad] the last three of θ_root − θ, newest first
    jitter_square: float  # [rad²]
    samples: int  # in that mean

    echo: Vec3  # what θ, ω and d would lack
    echo_band: float
    echo_low: float
    echo_squares: float  # the sums of the fit of g
    echo_products: float

    rising: bool
    peak: float  # [rad] of the swing that is under way
    peak_ut: float  # [s]
    last_peak: float
    last_peak_ut: float
    sizes: Vec3  # [rad] of the last three swings, newest first
    lengths: Vec3  # [s]
    pitch: float  # [rad/s] of the last tone: three swings that were alike
    tones: int  # how often it was heard, with no other in between
    wild_swings: float  # a count that fades


class Steadier(Bundle):
    steadied: Steadied
    axes: Rows[SteadiedAxis]


def new_steadier() -> Steadier:
    """A steadier that takes the vessel to be rigid, until it shows otherwise."""
    return Steadier(steadied=Steadied.new(), axes=SteadiedAxis.rows(3))


@compiled
def steady(steadier: Steadier, state: State, authority: Vec3) -> None:
    """Take in a step's readings. `authority` [rad/s²] is what a full command gives on each axis."""
    out, dt = steadier.steadied, state.dt
    attitude, rate, gap = world_from_root(state), root_rate_body(state), state.ut - out.ut
    # What the ground or another vessel does is not among the torques.
    touching = state.situation & _GROUNDED != 0 or state.parts_on_ground + state.parts_colliding > 0
    expected = _acceleration(state, out.rate_body)
    following = 0.0 < gap < _LONGEST_GAP + dt and not touching and vec.is_finite(expected)
    if following:
        found = vec.scale(vec.sub(rate, out.read_rate), 1.0 / gap)
        out.steps = out.steps + 1 if gap < 1.5 * dt else 0
        if out.steps > 1:
            _judge(steadier, vec.sub(found, out.found), vec.sub(expected, out.expected), authority)
        out.found, out.expected = found, expected
        gained = vec.add_scaled(out.unexplained, vec.sub(found, expected), gap)
        out.unexplained = vec.scale(gained, 1.0 - dt / _UNEXPLAINED_TIME)
        out.edge = min(out.edge * (1.0 + gap / _RISE_TIME), out.ceiling)
    else:
        out.steps, out.unexplained = 0, ZERO
    out.ut, out.read_rate = state.ut, rate
    axes = steadier.axes
    wanted = following and (axes[0].filtered or axes[1].filtered or axes[2].filtered)
    if not (wanted and _filter(steadier, attitude, gap, dt, authority)):
        if out.filtered != ZERO:
            for axis in axes:
                _forget(axis)
        out.world_from_body, out.rate_body = attitude, rate
        out.filtered = out.disturbance = ZERO


@compiled
def _acceleration(state: State, rate: Vec3) -> Vec3:
    """[rad/s²] that the last step's torques gave a vessel that began it at `rate`."""
    torque = vec.add(
        vec.add(state.engine_torque_body, state.rcs_torque_body), state.wheel_torque_body
    )
    if vec.is_finite(state.aero_torque_body):  # a game with FAR does not tell it
        torque = vec.add(torque, state.aero_torque_body)
    per_torque = vec.invert(state.inertia_body)
    driven = vec.apply(per_torque, torque)
    rate = vec.add_scaled(rate, driven, state.dt)
    spin = vec.cross(vec.apply(state.inertia_body, rate), rate)
    return vec.add(driven, vec.apply(per_torque, spin))


@compiled
def _judge(steadier: Steadier, found: Vec3, expected: Vec3, authority: Vec3) -> None:
    """Decide which axes to filter, from the jumps of the acceleration [rad/s²] in this step."""
    out = steadier.steadied
    for index in range(3):
        axis, jump, full = steadier.axes[index], expected[index], _full(authority[index])
        # The fit excuses an inertia that is merely wrong.
        axis.jump_squares += _MEMORY * (jump * jump - axis.jump_squares)
        axis.jump_products += _MEMORY * (jump * found[index] - axis.jump_products)
        axis.found_squares += _MEMORY * (found[index] ** 2 - axis.found_squares)
        doubt = (0.01 * full) ** 2
        answer = (axis.jump_products + doubt) / (axis.jump_squares + doubt)
        # A mode can pass for a larger error, so that is believed only of a close fit.
        if answer < 0.0 or answer * axis.jump_products <= _CLOSE_FIT * axis.found_squares:
            answer = vec.clamp(answer, 1.0 / _MOST_MISJUDGED, _MOST_MISJUDGED)
        rough = min(_ROUGH * full, _ALWAYS_ROUGH)
        miss = abs(found[index] - jump)
        exact = abs(jump) > _TELLING_JUMP * full and miss < 0.1 * rough
        if min(miss, abs(found[index] - answer * jump)) > rough:
            axis.roughness += _MEMORY * (1.0 - axis.roughness)
        elif exact or not axis.filtered:
            axis.roughness -= _MEMORY * axis.roughness
        least = _FILTERED_UNTIL if axis.filtered else out.filtered_from
        before, axis.filtered = axis.filtered, axis.roughness > least or out.ceiling < HIGHEST_EDGE
        if axis.filtered and not before:
            rate = out.read_rate[index] - out.unexplained[index]
            out.rate_body = vec.with_axis(out.rate_body, index, rate)
            if index != 1 and out.ceiling == HIGHEST_EDGE:
                out.edge = min(out.edge, _FIRST_EDGE)


@compiled
def _full(authority: float) -> float:
    return authority if authority > _LEAST_AUTHORITY else _LEAST_AUTHORITY


@compiled
def _filter(steadier: Steadier, attitude: Quat, gap: float, dt: float, authority: Vec3) -> bool:
    """Turn the estimate through the gap, and correct it. False if the vessel has been moved."""
    out, axes = steadier.steadied, steadier.axes
    steps = max(1, int(gap / dt + 0.5))
    gained = vec.scale(vec.add(vec.times(out.effectiveness, out.expected), out.disturbance), gap)
    # The game turns a body at the rate that it has at the end of each step.
    turn = vec.scale(vec.add_scaled(out.rate_body, gained, 0.5 + 0.5 / steps), gap)
    turned = vec.compose(out.world_from_body, vec.quat_from_turn(turn))
    miss = vec.turn_from_quat(vec.compose(vec.inverse(turned), attitude))
    rate, bend, learnt = vec.add(out.rate_body, gained), ZERO, ZERO
    leap = vec.sub(miss, (axes[0].misses[0], axes[1].misses[0], axes[2].misses[0]))
    if not vec.norm(leap) < _TELEPORT + 2.0 * gap * vec.norm(vec.sub(out.read_rate, rate)):
        return False
    for index in range(3):
        axis = axes[index]
        if not axis.filtered:
            _forget(axis)
            rate = vec.with_axis(rate, index, out.read_rate[index])
            continue
        noise = math.sqrt(axis.jitter_square * dt) + 1e-30
        quiet = (_JITTER_ALLOWED * _full(authority[index]) / noise) ** 0.4
        edge = min(max(min(out.edge, quiet), LOWEST_EDGE), 1.0 / dt)
        push, last = 0.0, axis.misses[0]
        for step in range(1, steps + 1):
            between = last + (miss[index] - last) * step / steps
            passed, axis.band, axis.low = _pass(axis.band, axis.low, between, edge * dt)
            push += dt * passed
            _note(axis, between, dt)
            echo = _echo(axis, out.expected[index], edge, dt)
            axis.echo_squares += dt * echo * echo
            axis.echo_products += dt * echo * (passed + (out.effectiveness[index] - 1.0) * echo)
        refit = _refit(out, axis, index, _full(authority[index]))
        to_angle, to_rate, to_torque = vec.add_scaled(_corrections(edge, push), axis.echo, refit)
        learnt = vec.with_axis(learnt, index, to_torque)
        rate = vec.with_axis(rate, index, rate[index] + to_rate)
        bend = vec.with_axis(bend, index, miss[index] - to_angle)
        if _swung(axis, out.ut):
            _lower_edge(out, axis, _full(authority[index]), dt)
    straight = vec.compose(attitude, vec.quat_from_turn(vec.scale(bend, -1.0)))
    out.world_from_body, out.rate_body = straight, rate
    out.filtered = (1.0 * axes[0].filtered, 1.0 * axes[1].filtered, 1.0 * axes[2].filtered)
    out.disturbance = vec.times(vec.add(out.disturbance, learnt), out.filtered)
    return True


@compiled
def _forget(axis: SteadiedAxis) -> None:
    axis.band = axis.low = axis.peak = axis.echo_band = axis.echo_low = 0.0
    axis.misses = axis.lengths = axis.echo = ZERO


@compiled
def _corrections(edge: float, push: float) -> Vec3:
    """Of θ, ω and d, for the integral [rad s] of e."""
    return (_ON_ANGLE * edge * push, _ON_RATE * edge**2 * push, _ON_TORQUE * edge**3 * push)


@compiled
def _echo(axis: SteadiedAxis, acceleration: float, edge: float, dt: float) -> float:
    """[rad] What e gains in this step for each 1 by which g is too small."""
    angle, rate, torque = axis.echo
    rate += dt * (acceleration + torque)
    angle += dt * rate
    passed, axis.echo_band, axis.echo_low = _pass(axis.echo_band, axis.echo_low, angle, edge * dt)
    axis.echo = vec.sub((angle, rate, torque), _corrections(edge, dt * passed))
    return passed


@compiled
def _refit(out: Steadied, axis: SteadiedAxis, index: int, authority: float) -> float:
    """Set F as if the new g had always been used. Gives its change, for θ, ω and d to follow."""
    kept = min(1.0, _MOST_EVIDENCE * authority**2 / (axis.echo_squares + 1e-300))
    axis.echo_squares, axis.echo_products = kept * axis.echo_squares, kept * axis.echo_products
    excess = axis.echo_products / (axis.echo_squares + _FIRST_EVIDENCE * authority**2)
    fitted = vec.clamp(1.0 + excess, 1.0, _MOST_MISJUDGED)
    change = fitted - out.effectiveness[index]
    out.effectiveness = vec.with_axis(out.effectiveness, index, fitted)
    axis.band -= change * axis.echo_band
    axis.low -= change * axis.echo_low
    return change


@compiled
def _pass(last_band: float, last_low: float, value: float, edge: float) -> Vec3:
    """F, and its two trapezoid integrators, which stay sound while the edge [rad/step] moves."""
    at_zero = math.tan(0.5 * _ZERO_AT * edge)
    g = at_zero * _POLE_AT / _ZERO_AT
    high = (value - (_POLE_WIDTH + g) * last_band - last_low) / (1.0 + g * (_POLE_WIDTH + g))
    band = g * high + last_band
    low = g * band + last_low
    return low + high * (_POLE_AT / _ZERO_AT) ** 2, g * high + band, g * band + low


@compiled
def _note(axis: SteadiedAxis, miss: float, dt: float) -> None:
    """Measure the jitter by the third difference, in which a tone below the edge hardly shows."""
    first, second, third = axis.misses
    square = (miss - 3.0 * first + 3.0 * second - third) ** 2 / 20.0
    axis.samples += 1
    share = max(dt / _JITTER_TIME, 1.0 / axis.samples)
    axis.jitter_square += share * (square - axis.jitter_square)
    axis.misses = (miss, first, second)


@compiled
def _swung(axis: SteadiedAxis, ut: float) -> bool:
    """Whether a swing of what lies below the edge has just ended.

    Small swings end too, or several would pass for a slow one. They count with a length of 0.
    """
    value, jitter = axis.low, _LEAST_JITTER + math.sqrt(axis.jitter_square)
    back = axis.peak - value if axis.rising else value - axis.peak
    if back <= 0.0:
        axis.peak, axis.peak_ut = value, ut
    if back < _SMALL_SWING * jitter:
        return False
    size, length = abs(axis.peak - axis.last_peak), axis.peak_ut - axis.last_peak_ut
    axis.wild_swings *= math.exp(-length / _WILD_TIME)
    axis.sizes = (size, axis.sizes[0], axis.sizes[1])
    axis.lengths = (length * (size > _LARGE_SWING * jitter), axis.lengths[0], axis.lengths[1])
    axis.last_peak, axis.last_peak_ut = axis.peak, axis.peak_ut
    axis.rising, axis.peak, axis.peak_ut = not axis.rising, value, ut
    return True


@compiled
def _lower_edge(out: Steadied, axis: SteadiedAxis, authority: float, dt: float) -> None:
    """To just under a tone; or by half, for swings that are no tone but take all the torque."""
    lengths, (new, middle, old) = axis.lengths, axis.sizes
    mean = 0.25 * (lengths[0] + 2.0 * lengths[1] + lengths[2])
    even = min(lengths) > 0.0 and max(lengths) - min(lengths) < _EVEN * mean + dt
    if even and new > _LASTING * middle > _LASTING**2 * old and math.pi / mean > LOWEST_EDGE:
        # A lower edge hides the tone, so its count has to last until the edge has risen again.
        same = abs(math.pi / mean - axis.pitch) < _SAME_PITCH * axis.pitch
        axis.tones, axis.pitch = axis.tones + 1 if same else 1, math.pi / mean
        under = max(axis.pitch / _ZERO_AT, LOWEST_EDGE)
        out.edge = min(out.edge, under)
        if axis.tones >= _SURE_FROM:
            out.ceiling = min(out.ceiling, under)
    pace = math.pi / lengths[0] if lengths[0] > 0.0 else 0.0
    axis.wild_swings += pace < 0.8 * out.edge and 0.5 * new * pace**2 > _WILD * authority
    if axis.wild_swings > _MOST_WILD_SWINGS:
        out.ceiling, axis.wild_swings = max(0.5 * out.ceiling, LOWEST_EDGE), 0.0
