"""The simulator's side of `host/outline.py`."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from flybridge.host.outline import Outline, PartShape, Profile, round_profile
from flybridge.jit import kernel
from flybridge.jit.actions import Action
from flybridge.jit.records import Bundle, Floats, Rows
from flybridge.ksp.parts.cameras import HULLCAMS, hullcam_lens
from flybridge.sim.modules.base import SimModule
from flybridge.sim.modules.deployable import Deployable
from flybridge.sim.modules.parachute import Parachute
from flybridge.sim.modules.separation import Fairing, Shroud
from flybridge.sim.modules.servo import Servo
from flybridge.sim.physics.rigging import Drive, Fold, PartRigging
from flybridge.sim.physics.ship import Canopy
from flybridge.sim.vessel.part import SimPart

_CHANGING = (Servo, Parachute, Deployable, Fairing)


class _Movables(Bundle):
    drives: Rows[Drive]
    folds: Rows[Fold]
    canopies: Rows[Canopy]
    last: Floats  # a number for each of those rows, and one that is set if a fairing may be off


@kernel
def has_moved(movables: _Movables) -> bool:
    """Since the last call."""
    last, at, moved = movables.last, 0, False
    for drive in movables.drives:
        moved |= last[at] != drive.position
        last[at], at = drive.position, at + 1
    for fold in movables.folds:
        moved |= last[at] != fold.extension
        last[at], at = fold.extension, at + 1
    for canopy in movables.canopies:
        opening = 2.0 * canopy.state + canopy.progress
        moved |= last[at] != opening
        last[at], at = opening, at + 1
    moved |= last[at] != 0.0
    last[at] = 0.0
    return bool(moved)


class SimOutline(Outline):
    def __init__(
        self, parts: Sequence[SimPart], rigging: PartRigging, canopies: Rows[Canopy]
    ) -> None:
        super().__init__([_shape(part) for part in parts])
        modules = (module for part in parts for module in part.modules)
        self._watched = {each: _setting(each) for each in modules if isinstance(each, _CHANGING)}
        drives, folds = rigging.drives, rigging.folds
        last = np.full(len(drives) + len(folds) + len(canopies) + 1, np.nan)
        self.movables = _Movables(drives=drives, folds=folds, canopies=canopies, last=last)

    def watchers(self, then: Callable[[object], None], every: int) -> tuple[Action, ...]:
        if not self._watched:
            return ()
        self.movables.last[-1] = 1.0  # a fairing has no row: it outdates the plans as it goes
        return (Action(has_moved, self.movables, then=then, every=every, loaded_only=True),)

    def changes(self) -> dict[int, PartShape]:
        changed = {}
        for module, before in self._watched.items():
            if (now := _setting(module)) != before:
                self._watched[module] = now
                for part in module.moved_parts() if isinstance(module, Servo) else [module.part]:
                    changed[part.index] = _shape(part)
        return changed


def _setting(module: SimModule) -> object:
    """Something that changes whenever the module changes a shape."""
    if isinstance(module, Servo):
        return module.position
    if isinstance(module, Deployable):
        return module.extension
    if isinstance(module, Parachute):
        return module.size
    return isinstance(module, Fairing) and module.jettisoned


def _shape(part: SimPart) -> PartShape:
    unfolded = (
        module.outline() for module in part.modules if isinstance(module, Deployable | Servo)
    )
    solid = next(filter(None, unfolded), part.solid)
    chute, camera = part.module(Parachute), part.spec.module(*HULLCAMS)
    node = part.spec.definition.surface_node
    return PartShape(
        position_body=part.position_body,
        body_from_part=part.body_from_part,
        centre=solid.centre,
        half=solid.half,
        profile=round_profile(solid.centre, solid.half, solid.radii) if solid.radii else (),
        shell=_shell(part),
        canopy=chute.size if chute else None,
        tag=part.tag,
        mount=node.position if node and part.spec.surface_attached else None,
        lens=hullcam_lens(camera) if camera else None,
    )


def _shell(part: SimPart) -> Profile:
    if fairing := part.module(Fairing):
        return () if fairing.jettisoned else tuple(fairing.profile)
    for shroud in part.modules_of(Shroud):
        node = shroud.spec.text("bottomNodeName", "bottom")
        below = part.neighbour(part.spec.attached.get(node))
        if below and node in part.spec.nodes and below.solid.radii and not shroud.jettisoned:
            top, radius = part.solid.centre[1] + part.solid.half[1], max(below.solid.radii)
            return (part.spec.nodes[node].position[1], radius), (top, radius)
    return ()
