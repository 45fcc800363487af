"""Remembering which cameras are on air, and bringing them back in each new flight scene."""

from __future__ import annotations

from collections.abc import Generator, Iterator
from contextlib import contextmanager

from flybridge.core.clock import NEVER
from flybridge.core.events import Event
from flybridge.core.lease import Lease
from flybridge.core.waits import Wait
from flybridge.host.port import GameScene
from flybridge.runtime.hooks import Phase, Plan
from flybridge.runtime.plugin import Context
from flybridge.services.ocisly.cameras import Cameras
from flybridge.services.shared.protocols import OVERLAY

REMEMBER_STEPS = 30
FIRST_FRAMES = 0.4  # [s] from opening a camera to putting it on air


@contextmanager
def hud_shown(context: Context) -> Iterator[None]:
    """Cameras open only under the overlay. It is hidden again unless a load came between."""
    bridge, epoch = context.find(OVERLAY), context.host.load_epoch
    if bridge is None or not bridge.ui_hidden:
        yield
        return
    _set_hidden(context, False)
    try:
        yield
    finally:
        if context.host.load_epoch == epoch:
            _set_hidden(context, True)


def _set_hidden(context: Context, hidden: bool) -> None:
    if bridge := context.find(OVERLAY):
        bridge.ui_hidden = hidden
        context.runtime.replan()  # the log shows the overlay, and no client may have acted


class Restorer:
    def __init__(self, context: Context, cameras: Cameras) -> None:
        self.auto_rearm = self.disambiguate_names = True
        self.hide_ui = False
        self.restore_delay, self.hide_ui_delay = 2.0, 1.0  # [s] of wall time
        self.remembered: list[str] = []
        self.summary = "nothing yet"
        self._context, self._cameras, self._clock = context, cameras, context.clock
        self._under_way: Wait | None = None
        self._pausing: Lease | None = None  # it tells how many steps a pause lasts at least

    def start(self) -> None:
        self._cameras.listeners.append(self._context.on(Phase.UPKEEP, self._step).wake)
        self._context.on(Phase.RESET, self._after_load)
        self._after_load()

    def _step(self) -> Plan:
        if self._under_way is not None and next(self._under_way, False) is False:
            self._under_way = None
        since = self._clock.tick % REMEMBER_STEPS
        if not since and self._cameras.on_air():
            self._cameras.current()
            self._remember()
        due = NEVER
        if since and self._cameras.knows_any:
            due = self._clock.tick - since + REMEMBER_STEPS
        if self._under_way is None or self._pausing is None:  # a new active vessel ends any plan
            return Plan(until=due, heeds_clients=False)
        return Plan(until=min(due, self._pausing.due))  # a client may pause the game

    def _remember(self) -> None:
        tokens = dict.fromkeys(camera.token for camera in self._cameras.on_air())
        self.remembered = list(tokens) or self.remembered

    def _after_load(self) -> None:
        self._remember()
        self._cameras.forget()
        self._under_way = self._restore() if self._context.host.scene is GameScene.FLIGHT else None

    def _restore(self) -> Wait:
        began, self._pausing = self._clock.wall(), None
        while self._context.host.active is None:
            yield
        yield from self._pause(self.restore_delay)
        renamed = self._cameras.name_all() if self.disambiguate_names else 0
        words = [f"renamed[{renamed}]"] if renamed else []
        words.append(f"rearm[{(yield from self._rearm())}]")
        words.append(f"hideUI[{(yield from self._hide())}]")
        self.summary = f"{' '.join(words)} ({self._clock.wall() - began:.1f}s)"

    def _rearm(self) -> Generator[None, None, str]:
        if not self.auto_rearm:
            return "disabled"
        if not self.remembered:
            return "nothing was on air"
        terms = ",".join(self.remembered)
        with hud_shown(self._context):
            opened = self._cameras.open(terms)
            yield from self._pause(FIRST_FRAMES)
            counts = f"opened={opened} streaming={self._cameras.put_on_air(terms)}"
        self._context.events.post(Event("ocisly.rearmed", counts, v1=True))
        return f"filter={terms} {counts}"

    def _hide(self) -> Generator[None, None, str]:
        if not self.hide_ui:
            return "disabled"
        yield from self._pause(self.hide_ui_delay)
        bridge = self._context.find(OVERLAY)
        if bridge is None:
            return "disabled"
        was_hidden = bridge.ui_hidden
        _set_hidden(self._context, True)
        return "already hidden" if was_hidden else "done"

    def _pause(self, seconds: float) -> Wait:
        end = self._clock.wall() + seconds - 1e-9
        self._pausing = Lease(self._clock, seconds)
        while self._clock.wall() < end:
            yield
