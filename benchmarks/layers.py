"""The attitude loop with every law switched on, and the cascade of priorities beside DAQP."""

from __future__ import annotations

import math
import time
from collections.abc import Iterable

import daqp
import numpy as np

from benchmarks.allocation import cluster
from benchmarks.harness import Figure, microseconds
from flybridge.app import App, Scenario
from flybridge.core.geometry import IDENTITY, ZERO
from flybridge.core.jit import kernel
from flybridge.core.records import Floats
from flybridge.core.wire.control_bits import Option
from flybridge.ksp.craft import parse_craft
from flybridge.ksp.designs import booster
from flybridge.model.cascade import LEVEL_OF_ROW, Cascade, new_cascade, set_horizon, share_out
from flybridge.runtime.plugin import Phase
from flybridge.sim.modules.engine import EngineModule

STEPS = 600
_LEVELS = np.array(LEVEL_OF_ROW)


@kernel
def cascade_step(cascade: Cascade, effects: Floats, targets: Floats, reached: Floats) -> bool:
    """Take in one step's data, as DAQP's `update` does, and solve."""
    for row in range(6):
        cascade.demands[row].target = targets[row]
    for index in range(len(reached)):
        actuator = cascade.actuators[index]
        actuator.force = (effects[index, 0], effects[index, 1], effects[index, 2])
        actuator.torque = (effects[index, 3], effects[index, 4], effects[index, 5])
        actuator.value, actuator.low, actuator.high = reached[index], -1.0, 1.0
    set_horizon(cascade)
    share_out(cascade, True)
    return cascade.outcome.converged


def stages_for_daqp(cascade: Cascade) -> list[dict[str, Floats]]:
    """The problems of the step just solved: all rows, then each level with the earlier held."""
    matrix, y, rows = cascade.matrix, cascade.problem.variables, cascade.demands
    wanted, squares, stages = rows["target"] * rows["scale"], y["weight"] ** 2, []
    for level in range(cascade.outcome.stages + 1):
        weights = (level == _LEVELS) * 1.0 if level else np.full(6, 1e3)
        held = level > _LEVELS
        stages.append(
            {
                "H": matrix * weights @ matrix.T + np.diag(squares),
                "f": -matrix @ (weights * wanted) - squares * y["preferred"],
                "A": matrix.T[held].copy(),
                "bupper": np.concatenate([y["high"], rows["goal"][held] + 1e-5]),
                "blower": np.concatenate([y["low"], rows["goal"][held] - 1e-5]),
            }
        )
    return stages


def cascade_beside_daqp(count: int) -> Figure:
    rng, cascade, reached = np.random.default_rng(count), new_cascade(count), np.zeros(count)
    speeds, jump, steps, problems = rng.uniform(0.5, 3.0, 6), np.zeros(6), [], []
    peers: list[daqp.Model] = []
    agreed = 0
    for step in range(STEPS):
        jump = jump if step % 50 else rng.normal(0.0, 0.15, 6)
        effects = cluster(count, 12.0 - 2.0 * step / STEPS)
        wanted = 0.35 * np.sin(speeds * 0.02 * step) + jump + rng.normal(0.0, 0.003, 6)
        steps.append((effects, wanted - reached @ effects, reached))
        cascade_step(cascade, *steps[-1])
        reached = reached + 0.3 * cascade.actuators["change"]
        problems.append(stages_for_daqp(cascade))
        for level, stage in enumerate(problems[-1]):
            if level == len(peers):
                peers.append(daqp.Model())
                peers[level].setup(**stage)
            if not len(stage["A"]):
                del stage["A"]
            peers[level].update(**stage)
            answer = peers[level].solve()[0]
        agreed += (
            np.abs((cascade.problem.variables["value"] - answer) @ cascade.matrix).max() < 2e-3
        )

    def ours() -> None:
        for effects, targets, start in steps:
            cascade_step(cascade, effects, targets, start)

    def theirs() -> None:
        for stages in problems:
            for peer, stage in zip(peers, stages, strict=False):
                peer.update(**stage)
                peer.solve()

    own, other = (total / STEPS for total in microseconds(ours, theirs, calls=3))
    saturated = sum(len(stages) > 1 for stages in problems) / STEPS
    method = (
        f"{STEPS} steps of an engine cluster, {saturated:.0%} of them level by level; DAQP has a "
        f"warm model and prebuilt matrices for each level, and agrees on {agreed / STEPS:.0%}."
    )
    subject = f"Allocation with priorities, 6 × {count}"
    return Figure(subject, own, "µs", method, "DAQP", other, at_most=0.5)


def whole_loop() -> Figure:
    with App(Scenario(craft=parse_craft(booster(33)))) as app:
        conn, sim, costs = app.connect(), app.host, []
        control, vessel = conn.control, sim.active
        sim.cheats.infinite_propellant = sim.cheats.infinite_electricity = True
        sim.place(vessel, None, (0.0, 612e3, 0.0), (0.0, -200.0, 0.0), IDENTITY, ZERO)
        vessel.set_group("RCS", True)
        for engine in vessel.modules(EngineModule):
            engine.ignite()
        conn.space_center.active_vessel.control.throttle = 0.25
        frame = conn.space_center.bodies["Kerbin"].non_rotating_reference_frame
        token = control.attitude_arm_v1(str(vessel.persistent_id), "benchmark", 5.0, 1, 3)
        control.attitude_options_v1(token, sum(Option))
        control.attitude_delay_v1(token, 2)
        control.attitude_gimbal_pivots_v1(token, 2)
        control.attitude_effectors_v1(token, 1)
        control.attitude_surfaces_v1(token, 62)
        control.attitude_each_surface_v1(token, 1)
        control.attitude_thrust_hold_v1(token, 1)

        hook = next(h for h in app.runtime.plugins.hooks[Phase.CONTROL] if h.plugin == "Control")
        link = hook.call

        def timed() -> None:
            start = time.thread_time()
            link()
            costs.append(1e6 * (time.thread_time() - start))

        hook.call = timed
        for turn in range(1, 401):
            times, lean = (sim.ut, sim.ut + 1.0), 0.03 * math.sin(0.1 * turn)
            control.attitude_reference_v2(
                token, turn, frame, lean, 1, 0, 0, *ZERO, *times, *ZERO, 3
            )
            push = (2.0 * math.sin(0.05 * turn), 0.0, 0.3)
            control.attitude_translation_v1(token, turn, frame, *push, *times, 55)
            if turn == 200:
                vessel.modules(EngineModule)[-1].shut_down()
            app.advance(5)
    method = (
        f"Control's link over {len(costs)} steps, with a swinging target, a side force that "
        f"saturates and an engine failure; the median is {np.median(costs):.0f} µs."
    )
    worst = float(np.percentile(costs, 99))
    return Figure("Attitude loop, every law on, 33 engines, p99", worst, "µs", method, at_most=1e3)


def figures() -> Iterable[Figure]:
    return [cascade_beside_daqp(12), cascade_beside_daqp(40), whole_loop()]
