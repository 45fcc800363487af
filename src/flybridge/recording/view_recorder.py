"""The plugin that notes in every log what only the page needs. It only observes.

It writes the same whether a page is open or not, so any flight can be replayed.
"""

from __future__ import annotations

import itertools
from dataclasses import asdict
from functools import partial
from typing import Any

from flybridge.core.errors import FlybridgeError
from flybridge.flightlog import topics
from flybridge.host.blocks import Blocks
from flybridge.host.outline import Outline, PartShape
from flybridge.host.port import HostVessel
from flybridge.jit.actions import Action
from flybridge.maths import vec
from flybridge.recording.sketches import Stroke, screen_lines, strokes_of
from flybridge.runtime.hooks import ASLEEP, IDLE, Phase, Plan
from flybridge.runtime.plugin import Context, Plugin
from flybridge.services.drawing.shapes import Drawn
from flybridge.services.shared.handles import FrameHandle
from flybridge.services.shared.protocols import LOG
from flybridge.services.shared.screen.kept import Keeper

LOOK_STEPS = 5
MOST_OBJECTS = 2_000  # of Drawing's; the newest are kept
MOST_LINES = 60  # of UI's
MOST_FRAMES = 40
# A large drawing is looked at less often, so that it costs a step about this many points.
_POINTS_PER_STEP = 8
_SHAPE_FIELDS = (
    *("position_body", "body_from_part", "centre", "half"),
    *("profile", "shell", "canopy", "mount"),
)
# What a script drew may rest on a vessel that is gone, or on numbers that make no shape.
_GONE = (FlybridgeError, ArithmeticError, ValueError)


class _Recorder:
    def __init__(self, context: Context) -> None:
        self._context, self._host, self._clock = context, context.host, context.clock
        self._bridge, self._screen, self._sketch, self._cameras, self._predictions = map(
            context.find, ("Bridge", "UI", "Drawing", "OCISLY", "Trajectories")
        )
        self._overlay: tuple[bool, list[list[str]]] = (False, [])
        self._outlines: dict[int, tuple[Blocks, Outline]] = {}
        self._last: dict[str, dict[str, Any]] = {}  # by topic
        self._frames: dict[FrameHandle, int] = {}  # those in use, and their numbers
        self._frame_numbers = itertools.count()
        self._shown_impact: object = None
        self._sketch_tick = 0  # of the next look
        # Ahead of the log's own hook, so that a step's notes are written out with its samples.
        context.on(Phase.OBSERVE, self._plan, -1)
        looking = context.on(Phase.OBSERVE, self._look_at_screen, -1)
        if self._predictions:
            self._predictions.on_news = looking.wake
        if self._cameras:
            filming = context.on(Phase.OBSERVE, self._look_at_cameras, -1)
            self._cameras.listeners.append(filming.wake)

    def _plan(self) -> Plan:
        for vessel in self._host.vessels:
            known = self._outlines.get(vessel.persistent_id)
            if vessel.loaded and (known is None or known[0] is not vessel.blocks):
                self._new_outline(vessel)
        actions: list[Action] = []
        for persistent_id, (blocks, outline) in self._outlines.items():
            if (found := self._host.find(persistent_id)) and found.blocks is blocks:
                look = partial(self._look_at_shapes, persistent_id, outline)
                actions += outline.watchers(look, LOOK_STEPS)
        return Plan(tuple(actions), heeds_clients=False)

    def _look_at_shapes(self, persistent_id: int, outline: Outline, _: object) -> None:
        if changes := outline.changes():
            parts = [{"index": at, **_fields(shape)} for at, shape in changes.items()]
            self._note(topics.SHAPES, vessel=persistent_id, changes=parts)

    def _look_at_screen(self) -> Plan:
        """Widgets change only when a client acts. A drawing moves on."""
        draws = self._sketch and (self._sketch.holds_any() or self._frames)
        predicts = self._impact() is not self._shown_impact
        hides = self._overlay[0] or (self._bridge and self._bridge.ui_hidden)
        written = self._screen and self._screen.in_use
        if not (draws or predicts or hides or written):
            return IDLE
        tick, period = self._clock.tick, LOOK_STEPS if draws else 2 * LOOK_STEPS
        if draws and tick % LOOK_STEPS == 0:
            self._look_at_drawing(self._sketch)
        if tick % (2 * LOOK_STEPS) == 0:
            self._look_at_impact()
            self._look_at_overlay()
            if not draws:
                return IDLE
        return Plan(until=tick - tick % period + period)

    def _new_outline(self, vessel: HostVessel) -> None:
        outline = vessel.outline()
        loaded = {each.persistent_id for each in self._host.vessels if each.loaded}
        self._outlines = {key: known for key, known in self._outlines.items() if key in loaded}
        self._outlines[vessel.persistent_id] = vessel.blocks, outline
        parts = [_fields(shape) for shape in outline.parts]
        self._note(topics.SHAPES, vessel=vessel.persistent_id, parts=parts)

    def _look_at_overlay(self) -> None:
        hidden, lines = self._bridge is not None and self._bridge.ui_hidden, []
        if self._screen and self._screen.in_use:
            lines = list(itertools.islice(screen_lines(self._screen), MOST_LINES))
        if (hidden, lines) != self._overlay:
            self._overlay = hidden, lines
            self._note(topics.OVERLAY, hidden=hidden, lines=lines)

    def _look_at_cameras(self) -> Plan:
        cameras, tick = self._cameras, self._clock.tick
        if not (cameras.knows_any or topics.CAMERAS in self._last):
            return ASLEEP
        if wait := -tick % (2 * LOOK_STEPS):
            return Plan(until=tick + wait, heeds_clients=False)
        found = cameras.current()
        states = [(each.key, each.fitting.lens, each.window, each.on_air) for each in found]
        if self._is_new(topics.CAMERAS, states=states, window=cameras.window_open):
            rows = [
                {"key": each.key, "flight_id": each.fitting.flight_id, "open": bool(each.window)}
                | {"on_air": each.on_air, "lens": asdict(each.fitting.lens)}
                for each in found
            ]
            self._note(topics.CAMERAS, window_open=cameras.window_open, cameras=rows)
        return ASLEEP

    def _impact(self) -> Any:
        predictions, active = self._predictions, self._host.active
        return predictions.latest(active.persistent_id) if predictions and active else None

    def _look_at_impact(self) -> None:
        impact = self._shown_impact = self._impact()
        active = self._host.active
        if impact and active:
            place = {"position_fixed": impact.position_fixed, "impact_ut": impact.ut}
            self._note_change(topics.IMPACT, vessel=active.persistent_id, **place)
        elif topics.IMPACT in self._last:
            self._note_change(topics.IMPACT, vessel=0)

    def _look_at_drawing(self, sketch: Keeper) -> None:
        active, tick = self._host.active, self._clock.tick
        if active is None:
            return
        if tick >= self._sketch_tick:
            objects = list(sketch.descendants())
            strokes = self._strokes(objects[-MOST_OBJECTS:])
            if strokes or topics.DRAWING in self._last:
                self._note_change(topics.DRAWING, strokes=strokes)
            work = len(objects) + sum(len(stroke["points"]) for stroke in strokes)
            self._sketch_tick = tick + work // _POINTS_PER_STEP
        if self._frames:
            self._note(topics.FRAMES, ut=self._host.ut, frames=self._poses(active))

    def _strokes(self, objects: list[Any]) -> list[Stroke]:
        known, self._frames, found = self._frames, {}, []
        for each in objects:
            if not (isinstance(each, Drawn) and each.visible):
                continue
            try:
                frame, strokes = strokes_of(each)
            except _GONE:
                continue
            if frame is not None and frame not in self._frames and len(self._frames) < MOST_FRAMES:
                self._frames[frame] = known[frame] if frame in known else next(self._frame_numbers)
            if frame in self._frames:
                found += [{"frame": self._frames[frame], **stroke} for stroke in strokes]
        return found

    def _poses(self, active: HostVessel) -> list[list[float]]:
        """Each frame's number, origin, velocity and rotation, in the main body's fixed frame."""
        state, poses = active.blocks.state, []
        fixed_from_world = vec.inverse(state.world_from_fixed)
        for frame, number in self._frames.items():
            try:
                origin, velocity, rotation, _ = frame.motion_for(active)
            except _GONE:
                continue
            velocity = vec.sub(velocity, vec.cross(state.planet_rate_world, origin))
            motion = (
                *vec.rotate(fixed_from_world, origin),
                *vec.rotate(fixed_from_world, velocity),
            )
            poses.append([number, *motion, *vec.compose(fixed_from_world, rotation)])
        return poses

    def _is_new(self, topic: str, **fields: Any) -> bool:
        before, self._last[topic] = self._last.get(topic), fields
        return fields != before

    def _note_change(self, topic: str, **fields: Any) -> None:
        if self._is_new(topic, **fields):
            self._note(topic, **fields)

    def _note(self, topic: str, **fields: Any) -> None:
        if log := self._context.find(LOG):
            log.note(topic, {"tick": self._clock.tick, **fields})


def _fields(shape: PartShape) -> dict[str, Any]:
    return {name: value for name in _SHAPE_FIELDS if (value := getattr(shape, name))}


def _build(context: Context) -> list[object]:
    _Recorder(context)
    return []


RECORDER = Plugin("Scene", "1", _build, listed=False)
