"""The plugin that records a flight, on any host. It only observes, and a full disk only ends it."""

from __future__ import annotations

import contextlib
import errno
import math
from collections.abc import Iterator, Mapping
from dataclasses import astuple
from importlib.metadata import version
from pathlib import Path

from flybridge.core.clock import NEVER, STEP
from flybridge.core.events import Entry, Event
from flybridge.core.trace import read_commit
from flybridge.flightlog import schema
from flybridge.flightlog.folders import new_flight_folder, no_place_for_flight
from flybridge.ground.choice import in_words
from flybridge.ground.terrain import GAME
from flybridge.host.port import Host
from flybridge.jit.actions import Action
from flybridge.jit.binding import entry
from flybridge.recording.channels import LogChannels
from flybridge.recording.container import McapFile
from flybridge.recording.driving import DrivingRecorder
from flybridge.recording.series import Series, append_row
from flybridge.recording.timeline import Reading, Timekeeping, Timeline, keep_time, tell_time
from flybridge.recording.tracks import Tracks
from flybridge.recording.view_recorder import RECORDER
from flybridge.runtime.hooks import IDLE, Phase, Plan
from flybridge.runtime.plugin import Context, Plugin
from flybridge.runtime.runtime import Runtime
from flybridge.services.shared.protocols import LOG
from flybridge.sim.simulator import Simulator

PLUGIN_NAME = "Log"
FLUSH_STEPS = 50  # a log cut short loses at most this many steps: one second
# For a flight that waits for nothing, where they take a few milliseconds. A script that may stall
# or crash must find the log complete all the same: see `FlightLog.catch_up`.
BATCH_STEPS = 10 * FLUSH_STEPS

# They differ between two flights that are the same, whose logs are then the same bytes.
_NOT_OF_THE_FLIGHT = ("wall_s", "log", "report")


def start_log(
    runtime: Runtime,
    parent: Path,
    label: str,
    about: Mapping[str, object],
    flush_steps: int = FLUSH_STEPS,
    folder: Path | str | None = None,
) -> Path:
    """Record from now until the runtime closes, in a new folder of `parent`. Gives the file.

    `about` (the craft, the seed...) goes in the log's metadata. `folder` is one that
    `new_flight_folder` has made already.
    """
    release, (sha, dirty, _), host = version("flybridge"), read_commit(), runtime.host
    facts = {
        "format_version": schema.FORMAT_VERSION,
        "flybridge": release,
        "git_sha": sha,
        "git_dirty": int(dirty),
        "host": "simulator" if isinstance(host, Simulator) else "game",
        **_ground(host),
        "delays": ",".join(map(str, astuple(host.delays))),
        "calls_first": 1,
        **about,
    }
    metadata = {key: _text(value) for key, value in facts.items()}
    path = Path(folder or new_flight_folder(parent, label)) / schema.FILE_NAME
    try:
        file = path.open("xb")
        container = McapFile(file, f"flybridge {release}", schema.METADATA, metadata)
    except OSError as error:
        if error.errno != errno.EEXIST:
            with contextlib.suppress(OSError):
                path.unlink()  # what a full disk has left of it is no log
        raise no_place_for_flight(path, error) from error

    def build(context: Context) -> list[object]:
        LOG.share(context, FlightLog(context, path, container, flush_steps))
        return []

    plugin = Plugin(PLUGIN_NAME, str(schema.FORMAT_VERSION), build, listed=False)
    runtime.plugins.load([plugin, RECORDER])
    return path


def _ground(host: Host) -> dict[str, str]:
    if not isinstance(host, Simulator):
        return {"ground": GAME.name}
    return {"ground": in_words(host.system.terrains), "terrain": host.terrain_choice}


def find_log(runtime: Runtime) -> FlightLog | None:
    log = runtime.plugins.shared(PLUGIN_NAME)
    return log if isinstance(log, FlightLog) else None


def _text(value: object) -> str:
    """A file's name may hold bytes that are not UTF-8."""
    return str(value).encode(errors="backslashreplace").decode()


class FlightLog:
    """`context.find("Log")`, which is None without a log and once it has ended."""

    def __init__(self, context: Context, path: Path, container: McapFile, flush_steps: int) -> None:
        self._context, self._host, self._clock = context, context.host, context.clock
        self.folder = path.parent.resolve()  # the flight's
        self._path, self._container = path, container
        self._channels = LogChannels(container, flush_steps)
        self._channels.add_notes(schema.EVENT_TOPIC, "flybridge.Event", schema.EVENT_FIELDS)
        self._last = Reading.new(tick=max(self._clock.tick, 1))  # the first step to be sampled
        self._timeline = Timeline(last=self._last)
        self._keeping = Timekeeping(timeline=self._timeline, moment=context.runtime.moment)
        self._tell_time = entry(tell_time, self._timeline, 0, 0.0, True)
        self._tracks = Tracks(context, self._channels, self._timeline)
        self._recorded: dict[str, Series] = {}
        self._flushing: Action | None = None  # once there is a sample
        self._review_steps = math.gcd(flush_steps, FLUSH_STEPS)
        self._review_tick = NEVER  # of the first review since the file was last written to
        self._open, self._written = True, 0.0  # [s] how much of the flight is in the file
        self._epoch = self._host.load_epoch
        context.listen(self._note_event)
        DrivingRecorder(context, self.record)
        context.on(Phase.OBSERVE, self._plan)
        context.on(Phase.RESET, self._reset)
        context.on(Phase.CLOSE, self.close)

    def note(self, topic: str, content: Mapping[str, object]) -> None:
        """A JSON object, at this step's time."""
        if self._open:
            self._channels.note(topic, self._now(), content)

    def record(self, topic: str, numbers: Mapping[str, float]) -> None:
        """A row of a series. Every row has the same names, which are identifiers, in one order."""
        if (series := self._recorded.get(topic)) is None:
            series = self._channels.add_series(topic, "flybridge.Series_", list(numbers), {})
            self._recorded[topic] = series
        if series.fill.count == self._channels.capacity:
            self._flush(self._clock.tick)
        if self._open:
            series.row[:] = tuple(numbers.values())
            append_row(series, self._now())

    @property
    def time(self) -> float:
        """[s] of the game, flown since the log began."""
        return self._last.time / 1e9

    def mark(
        self, kind: str, detail: str = "", value: float = math.nan, vessel: int | None = None
    ) -> None:
        """An event that only the log gets, of the active vessel or the one of that persistentId."""
        clock, active = self._clock, self._host.active
        event = Event(kind, detail, vessel or (active.persistent_id if active else 0), value=value)
        self._note_event(Entry(0, clock.tick, clock.ut, 0.0, event))

    def catch_up(self) -> None:
        """Write what a log that is flushed every `FLUSH_STEPS` would have in its file by now.

        Logs are the same bytes only if it is called at the same ticks.
        """
        if self._clock.tick > self._review_tick:
            self._flush(self._clock.tick)

    def conclude(self, verdict: Mapping[str, object]) -> None:
        """Say how the flight ended, and close the log."""
        kept = {key: value for key, value in verdict.items() if key not in _NOT_OF_THE_FLIGHT}
        self.note(schema.VERDICT_TOPIC, kept)
        self.close()

    def close(self) -> None:
        if self._open:
            try:
                self._sample_open_step()
                self._tracks.review(self._last.time, last=True)
            finally:
                with self._writing():
                    self._channels.flush()
                    self._container.finish()
                self._end()

    def _sample_open_step(self) -> None:
        """A flight ends before its last step acts, and that step's state is what was judged."""
        clock, moment = self._clock, self._context.runtime.moment
        acted = moment.tick, moment.ut
        if self._flushing and clock.tick > moment.tick:
            moment.tick, moment.ut = clock.tick, clock.ut
            Plan(self._tracks.actions(self._now())).carry_out()
            moment.tick, moment.ut = acted

    def _now(self) -> int:
        clock, same_flight = self._clock, self._host.load_epoch == self._epoch
        return self._tell_time(self._timeline, clock.tick, clock.ut, same_flight)

    def _reset(self) -> None:
        self._last.ut, self._epoch = math.nan, self._host.load_epoch
        self._tracks.reset()

    def _plan(self) -> Plan:
        if not self._open:
            return IDLE
        if self._flushing is None:
            last = self._clock.tick - 1
            self._flushing = Action(self._write, every=self._channels.capacity, at=last)
            self._review_tick = last + self._review_steps
        every, at = self._review_steps, self._flushing.at
        actions = self._tracks.actions(self._now()) or (Action(keep_time, self._keeping),)
        if self._tracks.are_stale():
            actions += (Action(self._review, then=bool, every=every, at=at),)
        actions += (*self._tracks.releases(every, at), self._flushing)
        return Plan(actions, heeds_clients=False)

    def _review(self) -> bool:
        self._tracks.review(self._now())
        return True

    def _write(self) -> None:
        if self._tracks.are_stale():  # a plugin may rename a vessel, and tell nobody
            self._review()
        self._flush(self._clock.tick + 1)

    def _note_event(self, entry: Entry) -> None:
        event = entry.event
        fields = {"tick": entry.tick, "ut": entry.ut, "kind": event.kind, "detail": event.detail}
        ids = {"vessel": event.vessel_pid, "other": event.other_pid, "part": event.part_pid}
        value = {"value": event.value} if math.isfinite(event.value) else {}
        self.note(schema.EVENT_TOPIC, fields | ids | value)

    def _flush(self, tick: int) -> None:
        """`tick` is the first step that may not have been sampled yet."""
        if tick > self._review_tick:
            self._review_tick = tick + (self._review_tick - tick) % self._review_steps
        if self._open:
            with self._writing():
                self._channels.flush()
                self._written = self.time

    @contextlib.contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self._end()
            first_lost = min(self.time, self._written + FLUSH_STEPS * STEP)
            self._context.log.error(
                "the log %s ends here, %.0f s in: %s. The flight goes on.",
                *(self._path, first_lost, error.strerror),
            )

    def _end(self) -> None:
        self._open, self._context.shared = False, None
        self._context.runtime.replan()  # nothing would empty what the kernels fill
        self._container.close()
