"""What it costs to read a craft, and how that grows with its parts."""

from __future__ import annotations

from collections.abc import Iterator

from benchmarks.harness import Figure, microseconds
from flybridge.ksp.craft import parse_craft
from flybridge.ksp.designs import many_parts
from flybridge.ksp.summary import summarize


def figures() -> Iterator[Figure]:
    small, large = many_parts(200), many_parts(2000)
    few, many = microseconds(
        lambda: summarize(parse_craft(small)), lambda: summarize(parse_craft(large)), calls=2
    )
    yield Figure(
        "Reading a craft of 2,000 parts",
        many / 1e3,
        "ms",
        "From the file's text to the vessel and its stage table.",
        peer="200 parts",
        peer_value=few / 1e3,
        at_most=12.0,
    )
