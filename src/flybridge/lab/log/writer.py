"""The plugin that records a flight. It only observes, and a full disk only switches it off."""

from __future__ import annotations

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from mcap.writer import Writer

from flybridge.core.errors import InputError
from flybridge.core.events import Entry
from flybridge.core.trace import read_commit
from flybridge.host.port import HostVessel
from flybridge.lab.log import schema
from flybridge.lab.log.sample import WIDTH, Batch, Fill, take_sample
from flybridge.lab.log.wire import DoubleMessages
from flybridge.runtime.plugin import Context, Phase, Plugin
from flybridge.runtime.runtime import Runtime

FLUSH_STEPS = 50  # a log cut short loses at most this many steps: one second
SLOW_STEPS = 25  # a vessel other than the active one is sampled this seldom, unless it burns


def start_log(runtime: Runtime, parent: Path, label: str, about: Mapping[str, object]) -> Path:
    """Record from now until the runtime closes, in a new folder of `parent`. Gives the file.

    `about` (the craft, the seed...) goes in the log's metadata.
    """
    path = _new_flight_folder(parent, label) / "flight.mcap"

    def build(context: Context) -> list[object]:
        _FlightLog(context, path, about)
        return []

    runtime.plugins.load([Plugin("Log", str(schema.FORMAT_VERSION), build, listed=False)])
    return path


def _new_flight_folder(parent: Path, label: str) -> Path:
    """`parent/label-N`, with the first N that is free: an old flight is never overwritten."""
    stem = "".join(each if each.isalnum() else "-" for each in label).strip("-")[:40] or "flight"
    try:
        parent.mkdir(parents=True, exist_ok=True)
        number = len(list(parent.glob(f"{stem}-*")))
        while True:
            number += 1
            try:
                (folder := parent / f"{stem}-{number:03d}").mkdir()
                return folder
            except FileExistsError:
                continue
    except OSError as error:
        message = f"cannot make a folder in {parent}: {error.strerror}. Name another with --out."
        raise InputError(message) from error


@dataclass(slots=True)
class _Track:
    channel: int
    batch: Batch
    times: list[int] = field(default_factory=list)  # [ns] of the samples in the batch


class _FlightLog:
    def __init__(self, context: Context, path: Path, about: Mapping[str, object]) -> None:
        self._host, self._clock = context.host, context.clock
        self._file = path.open("xb")
        self._writer: Any = Writer(self._file, enable_crcs=True)
        self._messages = DoubleMessages(WIDTH)
        self._tracks: dict[int, _Track] = {}
        self._events: list[tuple[int, Entry]] = []
        self._time = 0  # [ns] of game time flown; unlike UT it does not go back at a load
        self._begin(about)
        self._listeners = context.events.listeners
        self._listeners.append(self._note)
        context.on(Phase.OBSERVE, self._observe)
        context.on(Phase.CLOSE, self._close)

    def _begin(self, about: Mapping[str, object]) -> None:
        writer = self._writer
        release, (sha, dirty, _) = version("flybridge"), read_commit()
        writer.start(library=f"flybridge {release}")
        build = {"flybridge": release, "git_sha": sha, "git_dirty": int(dirty)}
        facts = {"format_version": schema.FORMAT_VERSION, **build, **about}
        writer.add_metadata(schema.METADATA, {key: str(value) for key, value in facts.items()})
        self._sample_schema = writer.register_schema(
            schema.SAMPLE_MESSAGE, "protobuf", schema.sample_schema()
        )
        events = writer.register_schema("flybridge.Event", "jsonschema", schema.event_schema())
        self._event_channel = writer.register_channel(schema.EVENT_TOPIC, "json", events)
        writer.flush()

    def _note(self, entry: Entry) -> None:
        self._events.append((self._time, entry))

    def _observe(self) -> None:
        tick, active = self._clock.tick, self._host.active
        for vessel in self._host.vessels:
            if vessel is active or (vessel.loaded and _worth_a_sample(vessel, tick)):
                track = self._tracks.get(vessel.persistent_id)
                if track is None or track.batch.blocks is not vessel.blocks:
                    track = self._track(vessel)
                take_sample(track.batch, tick)
                track.times.append(self._time)
        self._time += round(self._clock.dt * 1e9)
        if tick % FLUSH_STEPS == 0:
            self._flush()

    def _track(self, vessel: HostVessel) -> _Track:
        if track := self._tracks.get(vessel.persistent_id):
            track.batch = Batch(
                blocks=vessel.blocks, fill=track.batch.fill, values=track.batch.values
            )
            return track
        topic = f"{schema.SAMPLE_TOPIC}{vessel.persistent_id}"
        channel = self._writer.register_channel(
            topic, "protobuf", self._sample_schema, {"name": vessel.name, "body": vessel.body_name}
        )
        batch = Batch(blocks=vessel.blocks, fill=Fill.new(), values=np.zeros((FLUSH_STEPS, WIDTH)))
        track = self._tracks[vessel.persistent_id] = _Track(channel, batch)
        return track

    def _flush(self) -> None:
        add = self._writer.add_message
        for track in self._tracks.values():
            if track.times:
                messages = self._messages.encode(track.batch.values[: len(track.times)])
                for time, message in zip(track.times, messages, strict=True):
                    add(track.channel, time, message.tobytes(), time)
                track.times.clear()
                track.batch.fill.count = 0
        for time, entry in self._events:
            add(self._event_channel, time, _event_json(entry), time)
        self._events.clear()
        self._writer.flush()

    def _close(self) -> None:
        self._listeners.remove(self._note)
        with self._file:
            self._flush()
            self._writer.finish()


def _worth_a_sample(vessel: HostVessel, tick: int) -> bool:
    return tick % SLOW_STEPS == 0 or any(vessel.blocks.state.engine_force_body)


def _event_json(entry: Entry) -> bytes:
    event = entry.event
    fields = {"tick": entry.tick, "ut": entry.ut, "kind": event.kind, "detail": event.detail}
    ids = {"vessel": event.vessel_pid, "other": event.other_pid, "part": event.part_pid}
    value = {"value": event.value} if math.isfinite(event.value) else {}
    return json.dumps(fields | ids | value).encode()
