"""SAS, and the AutoPilot on flybridge's law. Each sets a course, and lives while it flies."""

from __future__ import annotations

import dataclasses
import math

from flybridge.core.geometry import Y_AXIS, Vec3
from flybridge.host.blocks import Blocks
from flybridge.host.port import Delays, Host, HostVessel
from flybridge.host.sights import Sights
from flybridge.jit.actions import Action
from flybridge.jit.records import Bundle
from flybridge.maths import vec
from flybridge.model.sas.aim import UNLIMITED, Aim, attitude_error
from flybridge.model.sas.law import PointingLaw, new_law
from flybridge.model.sas.tracking import FrameTracker, TargetTracker
from flybridge.model.steadying import new_steadier
from flybridge.services.sas.gather import gather, new_gathered
from flybridge.services.sas.modes import sighting
from flybridge.services.sas.state import (
    AUTOPILOT,
    Activity,
    Course,
    SteeringState,
    coast_on,
    steer_vessel,
)
from flybridge.services.shared.following import CompiledFrame, FrameAxes, FrameFollower
from flybridge.services.shared.pointing import Pointing
from flybridge.services.shared.snapshots import SnapshotCount
from flybridge.services.shared.steering import MANUAL, STOPPING_TIME, Orders

_LOGGED = ("error", "rate", "disturbance", "authority", "command")


class Pilot:
    def __init__(self, host: Host, pointing: Pointing) -> None:
        self._delays = host.delays
        self.steering = SteeringState(
            course=Course.new(),
            sights=Sights.new(),
            axes=FrameAxes.new(lost=True),
            activity=Activity.new(),
            frame=FrameTracker.new(),
            target=TargetTracker.new(),
            law=new_law(max(dataclasses.astuple(host.delays))),
            pointing=pointing,
            steadier=new_steadier(),
        )
        self._blocks: Blocks | None = None
        self._navball: Blocks | None = None

    def _steer(self, blocks: Blocks, navball: Blocks) -> tuple[Action, ...]:
        """What writes a step's pitch, roll and yaw."""
        if blocks is not self._blocks:
            self._blocks, self._navball = blocks, None
            self._gathered = new_gathered(blocks, self._delays)
            self.steering.law.estimate.samples = 0  # they were of another set of parts
        if navball is not self._navball:
            law = Action(steer_vessel, blocks, self._gathered, self.steering, navball)
            self._navball, self._law = navball, (Action(gather, blocks, self._gathered), law)
        return self._law


class SasPilot(Pilot):
    def __init__(self, host: Host, vessel: HostVessel, pointing: Pointing) -> None:
        super().__init__(host, pointing)
        self.steering.course.by_switches = True
        self._sighter = vessel.sighter(self.steering.sights)

    def actions(self, vessel: HostVessel, navball: Blocks) -> tuple[Action, ...]:
        """They hold until the mode changes, or the speed mode does to or from the target's."""
        law, mode = self._steer(vessel.blocks, navball), vessel.blocks.switches.sas_mode
        return sighting(self._sighter, mode, navball.switches.speed_mode) + law


class TargetPilot(Pilot):
    def __init__(self, host: Host, vessel: HostVessel, pointing: Pointing, orders: Orders) -> None:
        super().__init__(host, pointing)
        self._orders, orders.changed = orders, True
        self._frame, self._asked = orders.frame, False
        self._follower = FrameFollower(self.steering.axes)
        self._answering = Action(self._answer, then=bool)
        self._logged = _Logged(law=self.steering.law, activity=self.steering.activity)
        self._count = SnapshotCount.new()
        self.steering.course.task, self.steering.course.engaged_ut = (
            AUTOPILOT,
            vessel.blocks.state.ut,
        )

    def update(self, vessel: HostVessel) -> None:
        self._asked = True

    def actions(self, vessel: HostVessel) -> tuple[Action, ...]:
        if self._orders.update_mode != MANUAL:
            return self._fly(vessel)
        if self._asked:
            return *self._fly(vessel), self._answering
        return (self._follower.keep(Action, coast_on, vessel.blocks, self.steering),)

    def _answer(self) -> bool:
        """An update lasts one step, so this ends the plan."""
        self._asked = False
        return True

    def _fly(self, vessel: HostVessel) -> tuple[Action, ...]:
        orders = self._orders
        if orders.changed:
            self._take_orders(vessel)
        law = orders.follow_frame(self._follower, vessel)
        law += self._steer(vessel.blocks, vessel.blocks)
        return law + orders.log_actions(self._logged, self._count, _log_header, _log_row)

    def _take_orders(self, vessel: HostVessel) -> None:
        orders, course, tracker = self._orders, self.steering.course, self.steering.target
        orders.changed = False
        if orders.frame != self._frame:
            self._frame, course.fresh, tracker.started = orders.frame, True, False
        course.in_surface_frame = (frame := orders.frame) is None or (
            isinstance(frame, CompiledFrame) and frame.is_surface_frame_of(vessel)
        )
        course.holds_roll = orders.target.holds_roll
        commanded = orders.target.frame_from_target
        if tracker.started and not course.holds_roll:
            # A free roll is carried along. The target's own swings wildly near the up reference.
            swing = vec.quat_between(vec.rotate(tracker.commanded, Y_AXIS), orders.target.direction)
            commanded = vec.unit_quat(vec.compose(swing, tracker.commanded))
        tracker.commanded, tracker.smoothing_time = commanded, orders.settings.target_smoothing_time
        course.fade_time = orders.settings.soft_start_time * orders.fades_in
        _limit(self.steering.law.aim, orders)


class _Logged(Bundle):
    law: PointingLaw
    activity: Activity


def _log_header(_: _Logged) -> str:
    return ",".join(["ut", *(f"{name}.{axis}" for name in _LOGGED for axis in "pry")])


def _log_row(logged: _Logged) -> str:
    law = logged.law
    error = attitude_error(law.body.world_from_body, law.aim.world_from_target)
    authority = vec.scale(vec.sub(law.reach.most, law.reach.least), 0.5)
    values = *error, *law.body.rate, *law.estimate.disturbance, *authority, *logged.activity.output
    return ",".join([f"{law.body.ut:.2f}", *(f"{value:.6g}" for value in values)])


def true_torque(blocks: Blocks, delays: Delays) -> tuple[Vec3, Vec3]:
    """[N m] The most that a command on one axis adds about that axis, each way."""
    gathered = new_gathered(blocks, delays)
    gather(blocks, gathered)
    authority = gathered.actuators.authority
    x, y, z = ((authority.positive[i][i], authority.negative[i][i], 0.0) for i in range(3))
    return (max(x), max(y), max(z)), (min(x), min(y), min(z))


def _limit(aim: Aim, orders: Orders) -> None:
    settings = orders.settings
    aim.max_rate = settings.max_angular_velocity
    aim.stopping_time = orders.stopping_time or UNLIMITED
    aim.roll_start = math.radians(settings.roll_start_angle)
    aim.roll_engage = min(math.radians(settings.roll_engage_angle), aim.roll_start)
    if orders.deceleration_time:
        # From the fastest rate, acceleration × stopping time, to rest in the deceleration time.
        aim.braking_share = vec.over(
            orders.stopping_time or STOPPING_TIME, orders.deceleration_time
        )
