"""The whole step: physics, the armed loop, Telemetry's captures, the log and the server's turn."""

from __future__ import annotations

import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import psutil

from benchmarks.harness import Figure, microseconds, scratch_folder
from benchmarks.peers import jsbsim_step
from flybridge.app import App, Scenario
from flybridge.client import Attitude, Telemetry
from flybridge.ksp.craft import parse_craft
from flybridge.ksp.designs import booster
from flybridge.maths import vec
from flybridge.recording.writer import BATCH_STEPS, start_log

LONG_RUN = 1_000_000  # steps
_LAP = 1000  # steps of climb, after which the booster is put back
_CASES = (
    (
        "Whole step, armed, capturing and logging",
        f"40 parts and 9 engines in air, RCS on; {_LAP:,} steps in each `advance`. The log is "
        f"written every {BATCH_STEPS} steps, as by `fly`.",
        3,
    ),
    ("The same over the AutoPilot", "As `flybridge.client.Attitude` flies it.", 4),
    ("The same with Ext frames too", "They are off unless a client asks for them.", None),
    ("The first with one step in each `advance`", "As in lockstep, with no call between.", 5),
)


class Climb:
    """A booster of 40 parts and 9 engines that climbs through the air under the loop, for ever."""

    def __init__(self, app: App, attitude: Attitude) -> None:
        self._app, self._attitude = app, attitude
        self._steps = 0
        state = app.host.active.blocks.state
        start = vec.add_scaled(state.position_world, vec.unit(state.position_world), 500.0)
        self._start_fixed = vec.unrotate(state.world_from_fixed, start)
        self._fixed_from_body = vec.compose(
            vec.inverse(state.world_from_fixed), state.world_from_body
        )

    def step(self) -> None:
        if self._steps % _LAP == 0:
            self._put_back()
        self._steps += 1
        self._app.advance()

    def lap(self) -> None:
        self._put_back()
        self._app.advance(_LAP)

    def _put_back(self) -> None:
        """Over the pad, which has turned with the planet."""
        host = self._app.host
        state = host.active.blocks.state
        position = vec.rotate(state.world_from_fixed, self._start_fixed)
        velocity = vec.cross(state.planet_rate_world, position)
        rotation = vec.compose(state.world_from_fixed, self._fixed_from_body)
        host.place(host.active, None, position, velocity, rotation)

    def check(self) -> None:
        """A step in which the loop has fallen back, or the engines are out, would be cheaper."""
        frames = self._attitude.history().read()
        flown = sum(frame.state.write_state_pitch_yaw == 1 for frame in frames)
        if flown < 0.9 * len(frames) or not all(self._app.host.active.blocks.engines["thrust"]):
            raise RuntimeError(f"the loop flew {flown} of the last {len(frames)} steps")


@contextmanager
def climb(*, auto_pilot: bool, ext: bool = False) -> Iterator[Climb]:
    with scratch_folder() as folder, App(Scenario(craft=parse_craft(booster()))) as app:
        start_log(app.runtime, folder, "step", {}, BATCH_STEPS)
        app.host.cheats.infinite_propellant = app.host.cheats.infinite_electricity = True
        conn = app.connect()
        with Attitude(conn) as attitude, Telemetry(conn, ext=ext):
            flight = Climb(app, attitude)
            attitude.vessel.control.throttle = 1.0
            attitude.vessel.control.rcs = True
            attitude.vessel.control.activate_next_stage()
            state = app.host.active.blocks.state
            vertical = vec.unrotate(state.world_from_fixed, vec.unit(state.position_world))
            attitude.point(vertical, attitude.vessel.orbit.body.reference_frame)
            attitude.vessel.auto_pilot.engaged = auto_pilot
            yield flight
            flight.check()


def _lap_of(step: Callable[[], object]) -> Callable[[], None]:
    def lap() -> None:
        for _ in range(_LAP):
            step()

    return lap


def speed() -> Iterator[Figure]:
    with (
        climb(auto_pilot=False) as armed,
        climb(auto_pilot=True) as backed,
        climb(auto_pilot=True, ext=True) as extended,
        climb(auto_pilot=False) as single,
    ):
        laps = (armed.lap, backed.lap, extended.lap, _lap_of(single.step), _lap_of(jsbsim_step()))
        *ours, peer = (cost / _LAP for cost in microseconds(*laps, calls=3))
    for cost, (subject, method, bar) in zip(ours, _CASES, strict=True):
        yield Figure(subject, cost, "µs", method, "JSBSim, 9 engines", peer, at_most=bar)


def memory() -> Figure:
    def resident_mb(steps: int) -> float:
        for _ in range(steps // _LAP):
            flight.lap()
        gc.collect()
        return psutil.Process().memory_info().rss / 1e6

    with climb(auto_pilot=True, ext=True) as flight:
        filled = resident_mb(5 * _LAP)
        growth = resident_mb(LONG_RUN) - filled
    method = f"Resident memory, from {filled:.0f} MB once the rings are full; Ext frames are on."
    return Figure("Growth of memory over a million steps", growth, "MB", method, at_most=2)


def figures() -> Iterator[Figure]:
    yield from speed()
    yield memory()
