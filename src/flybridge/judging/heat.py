"""How near a vessel has come to burning."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from flybridge.sim.vessel.vessel import SimVessel

# Of the game's hottest skins, left out of the fit, over nine in ten are at most this much above
# ours by either method in docs/reference/heat.md.
HEAT_ERROR = 0.17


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


def share_to_exceed(before: NearBurn | None) -> float:
    return before.share if before else 1.0 / (1.0 + HEAT_ERROR)


def nearer_burn(vessel: SimVessel, before: NearBurn | None) -> NearBurn | None:
    """The nearer of the present and `before`; None if neither is within the model's error."""
    least = share_to_exceed(before)
    if not (vessel.loaded and vessel.records.state.heat_share > least):
        return before
    # The state's share may be of a part that has burnt up or come off in this step.
    heats = vessel.ship.heats
    shares = np.maximum(heats["skin"] / heats["skin_limit"], heats["inner"] / heats["inner_limit"])
    if shares.max() <= least:
        return before
    part = vessel.parts[int(shares.argmax())]
    heat, title = part.heat.row, part.spec.definition.title
    skin = NearBurn(title, "skin", heat.skin, heat.skin_limit)
    inside = NearBurn(title, "inside", heat.inner, heat.inner_limit)
    return max(skin, inside, key=lambda burn: burn.share)
