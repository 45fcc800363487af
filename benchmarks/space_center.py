"""What a script's reads cost, beside the cheapest call that there is."""

from __future__ import annotations

from collections.abc import Iterator

from benchmarks.harness import Figure, microseconds
from flybridge.app import App, Scenario


def figures() -> Iterator[Figure]:
    with App(Scenario(craft="Orbiter")) as app:
        center = app.connect().space_center
        vessel = center.active_vessel
        orbit, frame = vessel.orbit, vessel.orbit.body.reference_frame
        ground, surface = vessel.flight(frame), vessel.flight()
        reads = {
            "altitude": lambda: ground.mean_altitude,
            "speed over the ground": lambda: ground.speed,
            "pitch": lambda: surface.pitch,
            "apoapsis": lambda: orbit.apoapsis_altitude,
        }
        empty, *costs = microseconds(lambda: center.g, *reads.values(), calls=1000)
        center.quicksave()
        (reset,) = microseconds(center.quickload, calls=20)
    method = "One call through the stock client, in process."
    for subject, cost in zip(reads, costs, strict=True):
        yield Figure(f"SpaceCenter: read {subject}", cost, "µs", method, "a constant", empty)
    method = "A quickload of a two-stage rocket of 28 parts, through the stock client."
    yield Figure("SpaceCenter: reset", reset / 1e3, "ms", method, at_most=100.0)
