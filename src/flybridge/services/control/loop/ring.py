"""An arming's reference ring: the client's samples, and what they serve on each step."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from flybridge.jit import kernel
from flybridge.jit.actions import Action
from flybridge.jit.records import Bundle, Floats, Record, Rows
from flybridge.maths import vec
from flybridge.model.attitude.reference_ring import (
    DIRECTION,
    LATERAL,
    THROTTLE,
    ReferenceSample,
    interpolate,
)
from flybridge.services.control.loop.client_frames import is_lost, world_from_client
from flybridge.services.control.loop.memory import ArmingMemory, Loop
from flybridge.services.control.members.checks import has_direction, unsupported

_WIDTH, _FEWEST, _MOST = 8, 2, 64
_CHANNELS = {DIRECTION: slice(1, 4), LATERAL: slice(4, 7), THROTTLE: slice(7, 8)}
_NOTHING = (math.nan,) * 3


class RingPosition(Record):
    count: int  # of the samples
    segment: int = -1
    fraction: float = math.nan


class Samples(Bundle):
    samples: Rows[ReferenceSample]
    place: RingPosition
    in_frame: ReferenceSample


@kernel
def serve_ring(ring: Samples, loop: Loop) -> None:
    """Nothing is served outside the samples' span, or once their frame is gone."""
    served, out, place = ring.in_frame, loop.memory.previewed, ring.place
    world_from_frame = world_from_client(loop.memory.frames.ring)
    ut = math.nan if is_lost(world_from_frame) else loop.blocks.state.ut
    served.ut = served.throttle = math.nan
    served.direction = served.acceleration = (math.nan, math.nan, math.nan)
    place.segment, place.fraction = interpolate(ring.samples[: place.count], ut, served)
    out.direction = vec.rotate(world_from_frame, served.direction)
    out.acceleration = vec.rotate(world_from_frame, served.acceleration)
    out.throttle = served.throttle


class ReferenceRing:
    """Writes what it serves into `memory.previewed`, in the world frame."""

    def __init__(self, memory: ArmingMemory) -> None:
        self.sequence = 0
        self._memory = memory
        self._channels = 0
        self._ring = Samples(
            samples=ReferenceSample.rows(_MOST),
            place=RingPosition.new(),
            in_frame=ReferenceSample.new(),
        )

    def action(self, loop: Loop) -> Action:
        return Action(serve_ring, self._ring, loop)

    def store(self, sequence: int, values: Sequence[float]) -> None:
        """No values clear the ring."""
        table = _checked(values) if values else np.zeros((0, _WIDTH))
        samples = self._ring.samples[: len(table)]
        samples["ut"][:], samples["throttle"][:] = table[:, 0], table[:, 7]
        samples["direction"][:], samples["acceleration"][:] = table[:, 1:4], table[:, 4:7]
        self.sequence, self._ring.place.count = sequence, len(table)
        self._channels = sum(
            bit for bit, at in _CHANNELS.items() if np.isfinite(table[:, at]).any()
        )

    def close(self) -> None:
        previewed = self._memory.previewed
        previewed.direction, previewed.acceleration = _NOTHING, _NOTHING
        previewed.throttle, self._memory.findings.previewed = math.nan, 0

    def report(self) -> tuple[float, ...]:
        """The reply's fields from `sequence` to `u`."""
        place, served = self._ring.place, self._ring.in_frame
        samples, used = self._ring.samples[: place.count], self._memory.findings.previewed
        span = (samples[0].ut, samples[-1].ut) if len(samples) else (math.nan, math.nan)
        return (
            *(self.sequence, len(samples), self._channels, *span),
            *(used, served.ut, place.segment, place.fraction),
            *(served.direction if used & DIRECTION else _NOTHING),
            *(served.acceleration if used & LATERAL else _NOTHING),
            served.throttle if used & THROTTLE else math.nan,
        )


def _checked(values: Sequence[float]) -> Floats:
    """The samples as a table, with their directions at length 1."""
    if len(values) % _WIDTH or not _FEWEST <= len(values) // _WIDTH <= _MOST:
        raise unsupported(f"samples must hold {_FEWEST} to {_MOST} rows of {_WIDTH} values")
    table = np.array(values, dtype=np.float64).reshape(-1, _WIDTH)
    if not np.isfinite(table[:, 0]).all() or (table[1:, 0] <= table[:-1, 0]).any():
        raise unsupported("the samples' times must be finite and rise")
    for at in _CHANNELS.values():
        if not (np.isfinite(table[:, at]).all() or np.isnan(table[:, at]).all()):
            raise unsupported("each channel must be finite in every sample, or NaN in every one")
    if ((table[:, 7] < 0.0) | (table[:, 7] > 1.0)).any():
        raise unsupported("a sample's throttle must be between 0 and 1")
    directions = table[:, 1:4]
    if not math.isnan(directions[0, 0]):
        if not all(map(has_direction, directions.tolist())):
            raise unsupported("a sample's direction must not be zero")
        directions /= np.hypot.reduce(directions, axis=1, keepdims=True)
        if ((directions[1:] * directions[:-1]).sum(axis=1) <= 0.0).any():
            raise unsupported("two samples in a row must point less than 90° apart")
    return table
