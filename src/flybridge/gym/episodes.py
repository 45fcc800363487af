"""The course of any number of episodes that are flown side by side."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.random import Generator

from flybridge.core.geometry import X_AXIS, Vec3
from flybridge.ground.choice import FLAT
from flybridge.gym import batch
from flybridge.gym.batch import Batch, Rules, Standing
from flybridge.gym.flight import Episode, Start
from flybridge.gym.scenario import EpisodeScenario
from flybridge.gym.site import Spot
from flybridge.gym.spaces import observation_space
from flybridge.gym.tasks import Goal
from flybridge.gym.vehicle import UPRIGHT, Vehicle
from flybridge.jit.actions import WORD_COUNT
from flybridge.jit.binding import entry
from flybridge.ksp.physics import TIME_STEP
from flybridge.maths.vec import compose, inverse, quat_about
from flybridge.sim.physics.fleet import Fleet
from flybridge.sim.simulator import Simulator

START_TILT = math.radians(10.0)
START_RATE = 0.03  # [rad/s] about each axis
_OUTCOMES = {
    batch.TIME_UP: "",
    batch.CRASHED: "crashed",
    batch.GROUNDED: "grounded",
    batch.TOPPLED: "toppled",
    batch.AT_REST: "landed",
    batch.STRAYED: "strayed",
}


@dataclass(frozen=True, slots=True)
class EpisodeSetup:
    task: Goal
    target_height: float  # [m]
    vehicle: Vehicle
    scenario: EpisodeScenario
    ticks: int
    delay: int
    dispersed: bool
    time_limit: float  # [s]


class Ending(NamedTuple):
    episode: int
    terminated: bool  # or else truncated
    info: dict[str, Any]


def level_world(scenario: EpisodeScenario, delay: int) -> tuple[Simulator, Spot]:
    sim = Simulator(delay=delay, terrain=FLAT)
    return sim, Spot(sim, scenario.body, scenario.place)


class Episodes:
    """`step` takes `actions`, and it and `start` write `observations` and `rewards`."""

    def __init__(self, setup: EpisodeSetup, count: int) -> None:
        self.setup, vehicle = setup, setup.vehicle
        worlds = [level_world(setup.scenario, setup.delay) for _ in range(count)]
        self.each = [Episode(sim, site, vehicle) for sim, site in worlds]
        site, space = worlds[0][1], observation_space()
        self._braking = vehicle.thrust / vehicle.mass - site.gravity  # [m/s²]
        self.actions, self.rewards = np.zeros((count, 4)), np.zeros(count)
        self.observations = np.zeros((count, *space.shape), np.float32)
        self._standings = Standing.rows(count)
        rules = Rules.new(
            lands=setup.task.lands,
            target_height=setup.target_height,
            time_limit=setup.time_limit,
            ticks=setup.ticks,
            dt=setup.ticks * TIME_STEP,
            site_from_fixed=inverse(site.fixed_from_site),
            gravity=site.gravity,
            base_body=vehicle.base_body,
            thrust=vehicle.thrust,
            steady_torque=vehicle.steady_torque,
            gimbal_torque=vehicle.gimbal_torque,
        )
        self._shared = {"rules": rules, "low": space.low, "high": space.high}
        self._bind()

    def __getstate__(self) -> dict[str, Any]:
        """Without the addresses, by which a copy would step the original's worlds."""
        return vars(self) | {"_batch": None, "_begin": None, "_fly": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._bind()

    def start(self, index: int, random: Generator, given: dict[str, Vec3]) -> dict[str, Any]:
        """`given` may fix the `position` and the `velocity`. Gives the first `info`."""
        episode, vehicle = self.each[index], self.setup.vehicle
        start, seed = self._draw_start(random, given)
        episode.start(start)
        self.setup.scenario.arm(episode.sim, seed)
        self._follow(index)
        self._standings[index].broken = episode.broken
        self._begin(self._batch, index)
        return {"stage": vehicle.stage, "has_legs": vehicle.has_legs}

    def step(self) -> list[Ending]:
        """Of those that are under way."""
        endings, index = [], 0
        while (index := self._fly(self._batch, index)) >= 0:
            episode, standing = self.each[index], self._standings[index]
            if (stage := standing.stage) == batch.OPENING:
                episode.keep_up()
            elif stage == batch.TOUCHING:
                episode.touch(standing.near)
            else:
                endings.append(self._end(index))
                continue
            if episode.broken:
                standing.broken = True
            self._follow(index)
        return endings

    def _bind(self) -> None:
        self._batch = Batch(
            **self._shared,
            sample=cast(Fleet, self.each[0].sim.world.build_fleet()),
            standing=self._standings,
            calls=np.zeros((len(self.each), len(batch.CALLS), WORD_COUNT), np.int64),
            actions=self.actions,
            observations=self.observations,
            rewards=self.rewards,
        )
        vars(self._batch)["_episodes"] = self.each
        self._begin = entry(batch.begin, self._batch, 0)
        self._fly = entry(batch.fly, self._batch, 0)
        for index in range(len(self.each)):
            self._follow(index)

    def _follow(self, index: int) -> None:
        episode = self.each[index]
        self._standings[index].needs_upkeep = episode.needs_upkeep
        if episode.link():
            self._batch.calls[index] = [action.words for action in episode.calls]

    def _draw_start(self, random: Generator, given: dict[str, Vec3]) -> tuple[Start, int]:
        """With the seed of what is hidden."""
        task, draw = self.setup.task, random.uniform
        position, velocity = task.draw_motion(random, self._braking)
        bearing, heading = draw(0.0, math.tau, 2).tolist()
        lean = quat_about((0.0, math.cos(bearing), math.sin(bearing)), draw(0.0, START_TILT))
        rate_body = tuple(draw(-START_RATE, START_RATE, 3).tolist())
        seed, scenario = int(random.integers(2**63)), self.setup.scenario
        given = scenario.motion(seed, self.setup.target_height) | given
        up, north, east = given.get("position", position)
        start = Start(
            position=(up + self.setup.target_height, north, east),
            velocity=given.get("velocity", velocity),
            site_from_body=compose(lean, compose(quat_about(X_AXIS, heading), UPRIGHT)),
            rate_body=rate_body,
            dispersion=scenario.dispersion(seed, self.setup.dispersed),
        )
        return start, seed

    def _end(self, index: int) -> Ending:
        standing = self._standings[index]
        toppled = standing.ending == batch.AT_REST and self.each[index].toppled
        outcome = _OUTCOMES[batch.TOPPLED if toppled else standing.ending]
        prize, result = self.setup.task.result(outcome, standing)
        self.rewards[index] += prize
        info = {"time_s": standing.time, "propellant_kg": standing.full_load - standing.propellant}
        info |= {"tilt_deg": math.degrees(batch.tilt(standing)), **result}
        return Ending(index, bool(outcome), info)
