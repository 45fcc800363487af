"""How near a vessel has come to burning."""

from __future__ import annotations

from dataclasses import dataclass

from flybridge.jit import compiled
from flybridge.jit.records import Rows
from flybridge.judging.observing import Observed
from flybridge.sim.physics.ship import PartHeat

# Of the game's hottest skins, left out of the fit, over nine in ten are at most this much above
# ours by either method in docs/reference/heat.md.
HEAT_ERROR = 0.17
SAFE_SHARE = 1.0 / (1.0 + HEAT_ERROR)  # of a part's limit


@dataclass(frozen=True, slots=True)
class NearBurn:
    part_title: str
    where: str  # skin or inside
    temperature: float  # [K]
    limit: float  # [K]

    @property
    def share(self) -> float:
        return self.temperature / self.limit

    def __str__(self) -> str:
        reached = f"the {self.where} of {self.part_title} reached {self.temperature:,.0f} K"
        gap = f"{abs(self.limit - self.temperature):,.0f} K ({abs(1.0 - self.share):.0%})"
        if self.share > 1.0:
            return f"{reached}, {gap} over its limit. Without the cheat it would have burnt up."
        return (
            f"{reached}, {gap} under its limit. The game's temperatures can be {HEAT_ERROR:.0%} "
            "higher, so there it may burn up."
        )


@compiled
def note_heat(seen: Observed, heats: Rows[PartHeat]) -> bool:
    """Keep the nearest that a part has come to its limit. Gives whether it is now another part."""
    before = seen.burn_part
    for index in range(len(heats)):
        heat = heats[index]
        skin, inner = heat.skin / heat.skin_limit, heat.inner / heat.inner_limit
        if max(skin, inner) > seen.burn_share:
            seen.burn_part, seen.burn_share, seen.burn_inside = (
                index,
                max(skin, inner),
                inner > skin,
            )
            seen.burn_temperature = heat.inner if inner > skin else heat.skin
            seen.burn_limit = heat.inner_limit if inner > skin else heat.skin_limit
    return seen.burn_part != before
