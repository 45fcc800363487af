"""The cameras' names and states. All of it is forgotten at a load, as in the game."""

from __future__ import annotations

import itertools
import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

from flybridge.core.clock import Clock
from flybridge.host.port import Host
from flybridge.services.ocisly.fittings import Fitting, fittings
from flybridge.wire.text_table import passes

_NUMBERS = re.compile(r"( [0-9]+)?(@[0-9]+)?\Z")


@dataclass(slots=True)
class HullCamera:
    fitting: Fitting
    name: str
    window: int = 0  # its id while it is open
    opened_tick: int = 0
    on_air: bool = False

    @property
    def key(self) -> str:
        return f"{self.fitting.vessel.name}.{self.name}"

    @property
    def token(self) -> str:
        """The part of the key that outlasts a separation."""
        _, at, number = self.key.rpartition("@")
        return at + number if at else self.key.rpartition(".")[2]


class Cameras:
    """What the plugin shares."""

    def __init__(self, host: Host, clock: Clock) -> None:
        self.window_open = False
        self.listeners: list[Callable[[], object]] = []  # told whenever anything may have changed
        self._host, self._clock = host, clock
        self._known: dict[int, HullCamera] = {}  # by flightID
        self._windows = itertools.count(1)
        self._census: list[tuple[int, int]] = []

    def fitted(self) -> list[HullCamera]:
        """Look at every part. The camera of one that has gone, or was unloaded, is forgotten."""
        known, self._known, self._census = self._known, {}, self._count()
        for fitting in fittings(self._host):
            camera = known.get(fitting.flight_id)
            if camera is None or camera.fitting.lens.name != fitting.lens.name:
                camera = HullCamera(fitting, fitting.lens.name)
            camera.fitting = fitting
            self._known[fitting.flight_id] = camera
        self._tell()
        return list(self._known.values())

    def current(self) -> list[HullCamera]:
        """The same, but it looks again only if a vessel has come, gone or changed its parts."""
        return list(self._known.values()) if self._census == self._count() else self.fitted()

    @property
    def knows_any(self) -> bool:
        return bool(self._known)

    def on_air(self) -> list[HullCamera]:
        """The cameras that were on air at the last look."""
        return [camera for camera in self._known.values() if camera.on_air]

    def painted(self, camera: HullCamera) -> bool:
        return bool(camera.window) and self._clock.tick > camera.opened_tick

    def name_all(self) -> int:
        """Give each its `stem ordinal@flightID`. Gives how many names changed."""
        groups: defaultdict[tuple[int, str], list[HullCamera]] = defaultdict(list)
        for camera in sorted(self.fitted(), key=lambda each: each.fitting.flight_id):
            stem = _NUMBERS.sub("", camera.name, count=1) or "Hull"
            groups[camera.fitting.vessel.persistent_id, stem].append(camera)
        changed = 0
        for (_, stem), group in groups.items():
            for ordinal, camera in enumerate(group, 1):
                name = f"{stem} {ordinal}" if len(group) > 1 else stem
                name += f"@{camera.fitting.flight_id}"
                changed += name != camera.name
                camera.name = name
        return changed

    def open(self, terms: str) -> int:
        """Open those that pass the filter. Gives how many were not open yet."""
        self.window_open = True
        closed = [each for each in self.fitted() if not each.window and passes(each.key, terms)]
        for camera in closed:
            camera.window, camera.opened_tick = next(self._windows), self._clock.tick
        return len(closed)

    def put_on_air(self, terms: str) -> int:
        """Put on air the cameras that match and have a picture. Gives how many are new."""
        ready = [each for each in self.current() if self.painted(each) and not each.on_air]
        wanted = [each for each in ready if passes(each.key, terms)]
        for camera in wanted:
            camera.on_air = True
        self._tell()
        return len(wanted)

    def show_window(self, on: bool) -> None:
        self.window_open = on
        self._tell()

    def forget(self) -> None:
        self._known, self._census = {}, []

    def _tell(self) -> None:
        for listener in self.listeners:
            listener()

    def _count(self) -> list[tuple[int, int]]:
        loaded = (vessel for vessel in self._host.vessels if vessel.loaded)
        return [(vessel.persistent_id, vessel.topology_generation) for vessel in loaded]
