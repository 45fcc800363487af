"""The members of OCISLY."""

from __future__ import annotations

import math

from flybridge.core import waits
from flybridge.core.errors import ArgumentError, InvalidOperationError
from flybridge.core.extras import view_missing
from flybridge.host.port import GameScene
from flybridge.rpc.declare import Float32, Waiting, service
from flybridge.runtime.plugin import Context
from flybridge.services.ocisly.cameras import Cameras
from flybridge.services.ocisly.restore import Restorer, hud_shown

REARM_STEPS = 25
LONGEST_DELAY = 60.0  # [s]


@service("OCISLY")
class OCISLY:
    """Cameras on parts and on the tower. Their pictures are in the 3D view, not on the wire."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._cameras = Cameras(context.host, context.clock)
        self._restorer = Restorer(context, self._cameras)
        self._missing = context.unavailable = view_missing()
        if not self._missing:
            context.shared = self._cameras
            self._restorer.start()

    @property
    def available(self) -> bool:
        """Whether the extra `view` is installed."""
        return not self._missing

    @property
    def diagnostics(self) -> str:
        """A line on the state of the service; without the extra, how to get it."""
        return self._missing or "ready: --view shows the cameras, and so does a replay of the log"

    def ping(self) -> str:
        """Answers "pong"."""
        return "pong"

    @property
    def window_open(self) -> bool:
        """Whether the page shows the open cameras. Opening one sets it."""
        return self._usable().window_open

    @window_open.setter
    def window_open(self, value: bool) -> None:
        self._usable().show_window(value)

    @property
    def hullcams(self) -> list[str]:
        """The key, `vessel.camera`, of every camera on every loaded vessel."""
        return [camera.key for camera in self._usable().fitted()]

    @property
    def cameras(self) -> dict[str, str]:
        """The keys of the open cameras, by an id that is new after each load."""
        cameras = self._usable()
        return {
            str(each.window): each.key if cameras.painted(each) else "(not painted yet)"
            for each in cameras.current()
            if each.window
        }

    @property
    def streaming(self) -> list[str]:
        """The keys of the cameras on air."""
        return [camera.key for camera in self._usable().current() if camera.on_air]

    @property
    def remembered(self) -> list[str]:
        """The tokens, `@flightID`, that the next restore will look for."""
        return self._restorer.remembered

    @property
    def last_restore(self) -> str:
        """What the last automatic restore did."""
        return self._restorer.summary

    @property
    def auto_rearm(self) -> bool:
        """Put the cameras back on air after a load. True at first."""
        return self._restorer.auto_rearm

    @auto_rearm.setter
    def auto_rearm(self, value: bool) -> None:
        self._restorer.auto_rearm = value

    @property
    def restore_delay(self) -> Float32:
        """[s] from a load to the restore: 2 at first, and 60 at most."""
        return self._restorer.restore_delay

    @restore_delay.setter
    def restore_delay(self, value: Float32) -> None:
        self._restorer.restore_delay = _delay("RestoreDelay", value)

    @property
    def hide_ui_on_scene_load(self) -> bool:
        """Hide the overlay at the end of each restore. False at first."""
        return self._restorer.hide_ui

    @hide_ui_on_scene_load.setter
    def hide_ui_on_scene_load(self, value: bool) -> None:
        self._restorer.hide_ui = value

    @property
    def hide_ui_delay(self) -> Float32:
        """[s] before that hiding: 1 at first, and 60 at most."""
        return self._restorer.hide_ui_delay

    @hide_ui_delay.setter
    def hide_ui_delay(self, value: Float32) -> None:
        self._restorer.hide_ui_delay = _delay("HideUiDelay", value)

    @property
    def disambiguate_names(self) -> bool:
        """Run `name_cameras` in each restore. True at first."""
        return self._restorer.disambiguate_names

    @disambiguate_names.setter
    def disambiguate_names(self, value: bool) -> None:
        self._restorer.disambiguate_names = value

    def name_cameras(self) -> int:
        """Name each camera `name@flightID`, numbering namesakes. Gives how many names changed."""
        return self._usable().name_all()

    def rearm(self, filter: str = "") -> Waiting[None]:
        """Open the cameras whose key contains one of these terms, and put them on air.

        Terms are separated by commas, and none means every camera. It takes 25 steps.
        """
        cameras = self._usable()
        if self._context.host.scene is not GameScene.FLIGHT:
            raise InvalidOperationError("OCISLY.Rearm needs the flight scene")
        with hud_shown(self._context):
            cameras.open(filter)
            yield from waits.ticks(self._context.clock, REARM_STEPS)
            cameras.put_on_air(filter)

    def _usable(self) -> Cameras:
        if self._missing:
            raise InvalidOperationError(f"OCISLY is not usable: {self._missing}")
        return self._cameras


def _delay(name: str, seconds: float) -> float:
    if not 0.0 <= seconds < math.inf:
        raise ArgumentError(f"{name} must be a finite number of seconds, 0 or more")
    return min(seconds, LONGEST_DELAY)
