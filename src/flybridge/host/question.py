"""What a kernel asks a host about a place where its vessel is not."""

from __future__ import annotations

import numpy as np

from flybridge.core.geometry import Vec3
from flybridge.jit.records import Bundle, Floats, Record

STATE_LENGTH = 14  # of a supposed state


class Topic(Record):
    is_air: bool  # otherwise it is the ground
    up_fixed: Vec3
    altitude: float  # [m] the answer: the main body's `surface_altitude` there


class Question(Bundle):
    topic: Topic
    states: Floats  # one row
    wrenches: Floats  # the answer: the vessel's `aero_wrench` in that state


def new_question() -> Question:
    return Question(
        topic=Topic.new(), states=np.zeros((1, STATE_LENGTH)), wrenches=np.zeros((1, 6))
    )
