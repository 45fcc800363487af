"""The crafts and saves that a script can ask for by name.

A name is only ever compared with the names of the files in a few folders. It never becomes part
of a path, so it cannot lead out of them.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from flybridge.core.errors import ArgumentError
from flybridge.ksp.craft import builtin_crafts, find_craft
from flybridge.ksp.install import open_craft, open_save
from flybridge.ksp.save import Save
from flybridge.ksp.vessel import VesselDescription

FACILITIES = ("VAB", "SPH")
LISTED = 20  # names that an error shows


class Library:
    def __init__(self, settings: Mapping[str, Any]) -> None:
        craft, save = settings.get("craft"), settings.get("save")
        self._craft = find_craft(craft).resolve() if craft else None
        self._save = Path(save).resolve() if save else None
        self._ksp: Path | None = settings.get("ksp")
        self._skip_unknown = bool(settings.get("skip_unknown"))

    def crafts(self, facility: str) -> dict[str, Path]:
        """Built-in, the game's, the save's, and those beside the first craft: later ones win."""
        if facility not in FACILITIES:
            raise ArgumentError(f"The craft directory must be VAB or SPH, not {facility[:80]!r}.")
        roots = (self._ksp, self._save and self._save.parent)
        folders = [root / "Ships" / facility for root in roots if root is not None]
        if self._craft is not None:
            beside = self._craft.parent
            folders.append(beside.with_name(facility) if beside.name in FACILITIES else beside)
        return builtin_crafts() | _files(folders, ".craft")

    def craft(self, facility: str, name: str) -> VesselDescription:
        crafts = self.crafts(facility)
        if name not in crafts and self._craft is not None:
            # A file is often renamed on its way out of the game, but the ship in it is not.
            first = self._open(self._craft)
            if first.name == name:
                return first
        if name not in crafts:
            raise ArgumentError(
                f"There is no craft {name[:80]!r}. Put its file beside the craft that the run "
                f"started with. There are: {some(crafts)}."
            )
        return self._open(crafts[name])

    def _open(self, path: Path) -> VesselDescription:
        return open_craft(path, self._ksp, skip_unknown=self._skip_unknown)

    def saves(self) -> dict[str, Path]:
        return _files([self._save.parent] if self._save else [], ".sfs")

    def save(self, name: str) -> Save:
        return open_save(self.saves()[name], self._ksp, skip_unknown=self._skip_unknown)


def some(names: Iterable[str]) -> str:
    ordered = sorted(names)
    return ", ".join(ordered[:LISTED]) + ("..." if len(ordered) > LISTED else "")


def _files(folders: Iterable[Path], suffix: str) -> dict[str, Path]:
    return {path.stem: path for folder in folders for path in sorted(folder.glob(f"*{suffix}"))}
