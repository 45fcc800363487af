"""Following every loaded vessel through its topologies."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from flybridge.flightlog import schema
from flybridge.host.blocks import Blocks
from flybridge.host.port import HostVessel
from flybridge.jit.actions import Action
from flybridge.ksp.bodies import BODY_NAMES
from flybridge.recording import effectors
from flybridge.recording.channels import LogChannels
from flybridge.recording.quiet import Lull
from flybridge.recording.sample import (
    SAMPLE_FIELDS,
    SampleConstants,
    SampleSource,
    release_sample,
    take_sample,
)
from flybridge.recording.series import Series, new_series
from flybridge.recording.timeline import Timeline
from flybridge.recording.topology import describe
from flybridge.runtime.plugin import Context
from flybridge.services.shared.control_status import CONTROL
from flybridge.services.shared.pointing import Pointing
from flybridge.services.shared.steering import STEERING


@dataclass(slots=True)
class _Track:
    source: SampleSource
    blocks: Blocks
    topology: int
    sampling: tuple[object, Action] | None = None  # and the facts that it was made for
    releasing: Action | None = None
    name: str = ""  # these two as last described
    body: str = ""


class Tracks:
    def __init__(self, context: Context, channels: LogChannels, timeline: Timeline) -> None:
        self._context, self._channels, self._timeline = context, channels, timeline
        self._host, self._clock = context.host, context.clock
        self._tracks: dict[int, _Track] = {}
        # The samples and last topology of those that left, since a load may bring them back.
        self._gone: dict[int, tuple[Series, int]] = {}

    def actions(self, time: int) -> tuple[Action, ...]:
        """What takes a step's samples, for as long as the vessels stay as they are."""
        active, actions = self._host.active, []
        for vessel in self._host.vessels:
            if not (vessel is active or vessel.loaded):
                continue
            track = self._tracks.get(vessel.persistent_id)
            if track is None or track.blocks is not vessel.blocks:
                track = self._follow(vessel)
            if track.body != vessel.body_name:
                self._describe(vessel, track, time)
            facts = vessel.current_stage, vessel is active, vessel.packed
            if track.sampling is None or track.sampling[0] != facts:
                track.sampling = facts, Action(take_sample, track.source, *facts)
            actions.append(track.sampling[1])
        return tuple(actions)

    def releases(self, every: int, at: int) -> Iterator[Action]:
        """What logs the samples that are held back, so that none waits long."""
        for track in self._tracks.values():
            track.releasing = track.releasing or Action(
                release_sample, track.source, every=every, at=at
            )
            yield track.releasing

    def are_stale(self) -> bool:
        """Whether a `review` would find something."""
        for persistent_id, track in self._tracks.items():
            vessel = self._in_range(persistent_id)
            if vessel is None or track.name != vessel.name:
                return True
        return False

    def review(self, time: int, last: bool = False) -> None:
        """Look for what is too rare to look for in every step: new names, and vessels that left.

        The `last` time, everything is described again, with its legs and hinges as they ended.
        """
        for persistent_id, track in tuple(self._tracks.items()):
            release_sample(track.source)
            if (vessel := self._in_range(persistent_id)) is None:
                self._let_go(persistent_id)
            elif track.blocks is vessel.blocks and (last or track.name != vessel.name):
                self._describe(vessel, track, time)

    def reset(self) -> None:
        for persistent_id in tuple(self._tracks):
            self._let_go(persistent_id)

    def _in_range(self, persistent_id: int) -> HostVessel | None:
        vessel = self._host.find(persistent_id)
        return vessel if vessel and (vessel.loaded or vessel is self._host.active) else None

    def _let_go(self, persistent_id: int) -> None:
        source = self._tracks.pop(persistent_id).source
        release_sample(source)
        self._gone[persistent_id] = source.samples, source.standing.topology
        for series in (source.samples, source.commands, source.settings, source.actuators):
            self._channels.retire(series)

    def _follow(self, vessel: HostVessel) -> _Track:
        pid, channels = vessel.persistent_id, self._channels
        if pid in self._tracks:
            self._let_go(pid)
        if old := self._gone.pop(pid, None):
            samples, topology = old[0], old[1] + 1
            channels.revive(samples)
        else:
            topic, topology = f"{schema.SAMPLE_TOPIC}{pid}", 0
            about = {"name": vessel.name, "body": vessel.body_name}
            samples = channels.add_series(topic, schema.SAMPLE_MESSAGE, SAMPLE_FIELDS, about)
        sas, control = self._context.find(STEERING), self._context.find(CONTROL)
        parts, epoch = len(vessel.part_infos), self._host.load_epoch
        source = SampleSource(
            moment=self._context.runtime.moment,
            timeline=self._timeline,
            blocks=vessel.blocks,
            standing=SampleConstants.new(topology=topology, parts=parts, load_epoch=epoch),
            lull=Lull.new(),
            sas=sas.pointing(vessel) if sas else Pointing.new(),
            loop=control.holds(vessel).pointing if control else Pointing.new(),
            samples=samples,
            commands=self._series("commands", effectors.COMMANDS, vessel, topology),
            settings=self._series("settings", effectors.SETTINGS, vessel, topology),
            actuators=self._series("actuators", effectors.ACTUATORS, vessel, topology),
        )
        track = self._tracks[pid] = _Track(source, vessel.blocks, topology)
        return track

    def _series(
        self, kind: str, columns: effectors.Columns, vessel: HostVessel, topology: int
    ) -> Series:
        names = effectors.column_names(columns, vessel.blocks)
        if len(names) == 1 or not self._channels.has_room:
            return new_series(0, len(names), 0)  # without a channel, it takes no rows
        topic = f"/{kind}/{vessel.persistent_id}/{topology}"
        return self._channels.add_series(topic, f"flybridge.{kind.title()}_", names, {})

    def _describe(self, vessel: HostVessel, track: _Track, time: int) -> None:
        track.name = vessel.name
        track.body = body = vessel.body_name
        track.source.standing.main_body = BODY_NAMES.index(body) if body in BODY_NAMES else -1
        described = describe(self._host, vessel, track.topology)
        self._channels.note(schema.TOPOLOGY_TOPIC, time, {"tick": self._clock.tick, **described})
