"""The replicas against a separate implementation of the same published equations."""

import math

import pytest

from benchmarks.attitude.replicas import CLASSIC, KOS, MECHJEB, MODERN, new_replica, replica_step

DT = 0.02


def seconds_to_one_degree(kind, alpha):
    """A 90° turn of one rigid axis, with one step of delay."""
    replica, error, rate, command, settled = new_replica(kind), math.pi / 2, 0.0, 0.0, 0.0
    for step in range(1, 900):
        acceleration = alpha * command
        axes = (error, 0.0, 0.0), (rate, 0.0, 0.0), (alpha,) * 3, (0.0,) * 3
        command = replica_step(replica, *axes, DT)[0]
        rate += acceleration * DT
        error -= rate * DT
        if abs(error) > math.radians(1.0):
            settled = step * DT
    return settled


@pytest.mark.parametrize(
    ("kind", "alpha", "seconds"),
    [
        (CLASSIC, 0.5, 7.9),
        (CLASSIC, 5.0, 4.4),
        (MODERN, 0.5, 4.4),
        (MODERN, 5.0, 2.6),
        (MECHJEB, 0.5, 5.1),
        (MECHJEB, 5.0, 4.2),
        (KOS, 0.5, 11.9),
        (KOS, 5.0, 14.1),
    ],
)
def test_a_replica_turns_as_its_equations_do(kind, alpha, seconds):
    assert seconds_to_one_degree(kind, alpha) == pytest.approx(seconds, rel=0.08)
