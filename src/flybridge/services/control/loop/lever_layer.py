"""Take the levers from a vessel's rows, and bring the commands left in them back to the host.

Gimbals with turned pivots are mapped here too, on the way in and on the way out.
"""

from __future__ import annotations

import math

import numpy as np

from flybridge.core.geometry import ZERO, Vec3
from flybridge.host.blocks import Blocks
from flybridge.host.effectors import Engine
from flybridge.jit import compiled, kernel
from flybridge.jit.actions import Action
from flybridge.jit.records import Bundle, Floats, Record, Rows
from flybridge.maths import vec
from flybridge.model.actuators.gimbal import nozzle_columns
from flybridge.model.actuators.lag import step_share
from flybridge.model.actuators.rcs import dead_zoned
from flybridge.model.attitude.pivots import (
    Cluster,
    PivotLever,
    cluster_column,
    exact_authority,
    free_authority,
    map_pivots,
    pivot_angles,
)
from flybridge.model.side_force.levers import EngineLever, Levers, new_levers, offset_scale
from flybridge.services.control.authority.overrides import gimbal_limits
from flybridge.services.control.loop.gimbal_columns import full_thrust_of, gimbal_share, movable
from flybridge.services.control.loop.layer import Layer, Stages
from flybridge.services.control.loop.memory import Loop
from flybridge.services.control.loop.rcs_wrench import rotation_wrench, translation_wrench
from flybridge.wire.control_bits import Capability
from flybridge.wire.control_effectors import PivotMode


class SideDemand(Record):
    """The side force that is asked for on this step, which both layers serve."""

    live: bool
    acceleration: Vec3  # [m/s²] in the body frame
    allocated: bool  # the per-engine allocation wrote on the last step
    pattern_pitch: float  # realized amplitudes that the lateral layer takes over
    pattern_yaw: float


class Rigging(Bundle):
    loop: Loop
    levers: Levers
    demand: SideDemand
    taken: Floats  # of each RCS nozzle, by rotation


def pivot_rows(blocks: Blocks, mapped: bool) -> tuple[Rows[Cluster], Rows[PivotLever]]:
    clusters, pivots = Cluster.rows(len(blocks.gimbals)), PivotLever.rows(len(blocks.pivots))
    for cluster, gimbal in zip(clusters, blocks.gimbals, strict=True):
        cluster.first, cluster.end = gimbal.first_pivot, gimbal.first_pivot + gimbal.pivot_count
        own = blocks.pivots[cluster.first : cluster.end]
        map_pivots(cluster, pivots, [(p.axis_x_body, p.axis_y_body) for p in own])
        cluster.mapped &= mapped
    return clusters, pivots if mapped else PivotLever.rows(len(pivots))


@kernel
def survey_levers(rigging: Rigging) -> None:
    blocks, levers, hull = rigging.loop.blocks, rigging.levers, rigging.levers.hull
    state = blocks.state
    hull.mass, hull.throttle, hull.thrust = state.mass, blocks.served.throttle, 0.0
    world_from_body = rigging.loop.steadier.steadied.world_from_body
    hull.up = vec.unit(vec.unrotate(world_from_body, state.position_world))
    hull.lateral_force, hull.planned_torque = state.engine_force_body, ZERO
    for cluster in levers.clusters:
        cluster.thrust = cluster.floor = cluster.slope = 0.0
    for index in range(len(blocks.engines)):
        _survey_engine(blocks, blocks.engines[index], levers.engines[index], levers.clusters)
        hull.thrust += blocks.engines[index].thrust
    _survey_pivots(blocks, levers)
    for index in range(len(blocks.gimbals)):
        _survey_gimbal(rigging.loop, levers, index)
    _survey_jets(rigging)


@compiled
def _survey_engine(
    blocks: Blocks, engine: Engine, lever: EngineLever, clusters: Rows[Cluster]
) -> None:
    burns = engine.ignited and not engine.flameout
    travel, full = (1.0 - engine.throttle_min) * engine.limiter, full_thrust_of(engine)
    lever.usable = burns and not (engine.throttle_locked or engine.independent)
    lever.usable &= travel * full > 0.0
    lever.slope = lever.realized = 0.0
    lever.offset, lever.rise, lever.fall = math.nan, 1.0, 1.0
    if lever.usable:
        lever.slope = full * travel
        lever.realized = max(engine.current_throttle - engine.throttle_min, 0.0) / travel
    if engine.spools:
        lever.rise = step_share(engine.spool_up, blocks.state.dt)
        lever.fall = step_share(engine.spool_down, blocks.state.dt)
    position = direction = torque = rest = ZERO
    for index in range(engine.first_nozzle, engine.first_nozzle + engine.nozzle_count):
        nozzle = blocks.nozzles[index]
        arm = vec.sub(nozzle.position_body, blocks.state.com_body)
        push = vec.scale(nozzle.exhaust_body, -nozzle.share)
        position, direction = vec.add_scaled(position, arm, nozzle.share), vec.add(direction, push)
        torque = vec.add(torque, vec.cross(arm, push))
        rest = vec.add_scaled(rest, nozzle.rest_exhaust_body, -nozzle.share)
    lever.swivel = vec.sub(direction, rest)
    lever.position, lever.direction, lever.torque = position, direction, torque
    if engine.gimbal >= 0:
        cluster = clusters[engine.gimbal]
        cluster.thrust += engine.thrust
        cluster.floor += engine.thrust - lever.slope * lever.realized
        cluster.slope += lever.slope


@compiled
def _survey_pivots(blocks: Blocks, levers: Levers) -> None:
    """Per newton of the module's thrust, shared among its engines as at full throttle."""
    for pivot in levers.pivots:
        pivot.force_x = pivot.torque_x = pivot.force_y = pivot.torque_y = ZERO
    for index in range(len(blocks.nozzles)):
        nozzle = blocks.nozzles[index]
        if nozzle.pivot < 0:
            continue
        lever, cluster = (
            levers.engines[nozzle.engine],
            levers.clusters[blocks.pivots[nozzle.pivot].gimbal],
        )
        own = blocks.engines[nozzle.engine].thrust + lever.slope * (1.0 - lever.realized)
        if own > 0.0 and cluster.floor + cluster.slope > 0.0:
            columns = nozzle_columns(blocks, index, own / (cluster.floor + cluster.slope))
            add_columns(levers.pivots[nozzle.pivot], columns)


@compiled
def add_columns(pivot: PivotLever, columns: tuple[Vec3, Vec3, Vec3, Vec3]) -> None:
    pivot.force_x = vec.add(pivot.force_x, columns[0])
    pivot.torque_x = vec.add(pivot.torque_x, columns[1])
    pivot.force_y = vec.add(pivot.force_y, columns[2])
    pivot.torque_y = vec.add(pivot.torque_y, columns[3])


@compiled
def _survey_gimbal(loop: Loop, levers: Levers, index: int) -> None:
    gimbal, cluster = loop.blocks.gimbals[index], levers.clusters[index]
    cluster.low_x, cluster.high_x = gimbal_limits(gimbal, 0)
    cluster.low_y, cluster.high_y = gimbal_limits(gimbal, 1)
    for axis in range(2):
        lever, column = levers.gimbals[2 * index + axis], loop.law.columns[2 * index + axis]
        lever.angle, lever.low, lever.high = column.value, column.low, column.high
        lever.usable = movable(gimbal) and lever.high > lever.low
        lever.usable &= cluster.floor + cluster.slope > 0.0
        lever.share = gimbal_share(gimbal, loop.law.sensed.dt)
        lever.force, lever.torque = cluster_column(cluster, levers.pivots, axis, 0.0, 0.0)
        if gimbal.pivot_count > 0:
            pivot = loop.blocks.pivots[gimbal.first_pivot]
            lever.axis = pivot.axis_y_body if axis else pivot.axis_x_body
    if cluster.mapped and movable(gimbal):
        _map_columns(loop, levers, index)


@compiled
def _map_columns(loop: Loop, levers: Levers, index: int) -> None:
    """The law gets the columns where the gimbal is, and the authority of its whole box."""
    cluster, findings, thrust = levers.clusters[index], loop.memory.findings, loop.thrusts[index]
    findings.capabilities |= Capability.GIMBAL_PIVOTS
    if loop.memory.setup.pivot_mode == PivotMode.EXACT:
        findings.capabilities |= Capability.GIMBAL_EXACT_AUTHORITY
        extra = exact_authority(cluster, levers.pivots)
    else:
        extra = free_authority(cluster, levers.pivots)
    x, y = levers.gimbals[2 * index].angle, levers.gimbals[2 * index + 1].angle
    for axis in range(2):
        column, local = (
            loop.law.columns[2 * index + axis],
            cluster_column(cluster, levers.pivots, axis, x, y)[1],
        )
        column.effect = column.effect_positive = column.effect_negative = vec.scale(local, thrust)
        extra = vec.add_scaled(extra, vec.absolute(local), -max(-column.low, column.high))
    sensed = loop.law.sensed
    sensed.extra_authority = vec.add_scaled(sensed.extra_authority, extra, thrust)


@compiled
def _survey_jets(rigging: Rigging) -> None:
    blocks, levers, dead_zone = rigging.loop.blocks, rigging.levers, 0.0
    for module in blocks.rcs:
        dead_zone = max(dead_zone, module.dead_zone * module.ready)
    right, _, up = blocks.served.translation
    for channel in range(len(levers.jets)):
        jet = levers.jets[channel]
        jet.fired, jet.dead_zone, jet.command = jet.served, dead_zone, math.nan
        if channel < 2:
            jet.served = up if channel else -right
            plus, plus_torque = translation_wrench(blocks, channel, 1.0, rigging.taken, 0.0)
            minus, minus_torque = translation_wrench(blocks, channel, -1.0, rigging.taken, 0.0)
            jet.torque = vec.scale(vec.add(plus_torque, minus_torque), 0.5)
            jet.capacity = min(-plus[2 * channel], -minus[2 * channel])
        else:
            jet.served, axis = (
                blocks.served.axes[channel - 2],
                vec.with_axis(ZERO, channel - 2, 1.0),
            )
            plus = rotation_wrench(blocks, axis)[0]
            minus = vec.scale(rotation_wrench(blocks, vec.scale(axis, -1.0))[0], -1.0)
        jet.force = vec.scale(vec.add(plus, minus), 0.5)
        firing = dead_zoned(jet.served, dead_zone)
        levers.hull.lateral_force = vec.add_scaled(levers.hull.lateral_force, jet.force, firing)


@kernel
def write_levers(rigging: Rigging) -> None:
    loop, levers, hull = rigging.loop, rigging.levers, rigging.levers.hull
    controls, scale = (
        loop.blocks.controls,
        offset_scale(levers.engines, loop.blocks.controls.throttle),
    )
    for index in range(len(levers.engines)):
        engine, hold = levers.engines[index], loop.holds.engines[index]
        wrote = not math.isnan(engine.written)
        engine.written = controls.throttle + scale * engine.offset
        if not math.isnan(engine.written):
            order = loop.blocks.engine_commands[index]
            hold.leased = order.override = True
            hold.throttle = order.throttle = engine.written
            hull.offset_scale, hull.written_throttle = scale, controls.throttle
            hull.written_tick = loop.memory.clock.attitude[0]
        elif wrote:
            hold.leased = False
    right, forward, up = controls.translation
    x, y = levers.jets[0].command, levers.jets[1].command
    controls.translation = (right if math.isnan(x) else -x, forward, up if math.isnan(y) else y)
    for index in range(len(levers.clusters)):
        cluster, aim = levers.clusters[index], loop.holds.gimbals[index]
        if loop.memory.channels.gimbals_held and aim.leased:
            for pivot in range(cluster.first, cluster.end):
                turn = loop.blocks.pivot_commands[pivot]
                angles = pivot_angles(cluster, levers.pivots[pivot], aim.target_x, aim.target_y)
                turn.angle_x, turn.angle_y = angles


class LeverLayer(Layer):
    rigging: Rigging

    def fit(self, loop: Loop) -> None:
        blocks = loop.blocks
        self.rigging = Rigging(
            loop=loop,
            levers=new_levers(len(blocks.engines), len(blocks.gimbals), len(blocks.pivots)),
            demand=SideDemand.new(),
            taken=np.zeros(len(blocks.rcs_nozzles)),
        )
        self.remap()

    def remap(self) -> None:
        """Follow the arming's pivot mode."""
        loop, levers = self.rigging.loop, self.rigging.levers
        clusters, pivots = pivot_rows(loop.blocks, loop.memory.setup.pivot_mode != 0)
        np.copyto(np.asarray(levers.clusters), np.asarray(clusters))
        np.copyto(np.asarray(levers.pivots), np.asarray(pivots))

    def stages(self) -> Stages:
        survey, write = Action(survey_levers, self.rigging), Action(write_levers, self.rigging)
        return Stages(gather=(survey,), finish=(write,))

    def let_go(self) -> None:
        if self.loop is not None:
            written = self.rigging.levers.engines["written"]
            self.loop.holds.engines["leased"][~np.isnan(written)] = False
            written[:] = math.nan
