"""What a vessel looks like, for the 3D view and its cameras. Nothing that flies reads it."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from flybridge.core.geometry import Quat, Vec3
from flybridge.jit.actions import Action
from flybridge.ksp.parts.cameras import Lens

# A surface turned about a part's y axis: (height, radius) [m] in its frame, from the bottom up.
Profile: TypeAlias = tuple[tuple[float, float], ...]


@dataclass(frozen=True, slots=True)
class PartShape:
    position_body: Vec3  # [m] of the part's origin
    body_from_part: Quat
    centre: Vec3  # [m] of the box around it, in its own frame
    half: Vec3  # [m] half that box's size
    profile: Profile = ()  # of a round part, about the axis through `centre`; else it is the box
    shell: Profile = ()  # of a fairing or shroud, while that is on
    canopy: tuple[float, float] | None = None  # [m] an open parachute's length and radius
    tag: str = ""
    mount: Vec3 | None = None  # [m] where it is fixed to another part's side, in its own frame
    lens: Lens | None = None  # where its configuration describes a camera


class Outline:
    """Good for as long as the vessel's `blocks` is the same."""

    def __init__(self, parts: Sequence[PartShape]) -> None:
        self.parts = parts  # in part order, as they were when it was made; empty if not known

    def watchers(self, then: Callable[[object], None], every: int) -> tuple[Action, ...]:
        """For a plan: what calls `then` if there may be `changes`."""
        return ()

    def changes(self) -> Mapping[int, PartShape]:
        """By index, the parts that have swung, opened or lost a shell since the last call."""
        return {}


def round_profile(centre: Vec3, half: Vec3, radii: tuple[float, float] | None = None) -> Profile:
    """The cone of those radii [m], bottom and top, in a box. By default, its cylinder."""
    bottom, top = radii or (min(half[0], half[2]),) * 2
    return (centre[1] - half[1], bottom), (centre[1] + half[1], top)
