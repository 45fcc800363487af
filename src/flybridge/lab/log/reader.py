"""Reading a flight log, whole or cut short."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO

from google.protobuf import descriptor_pb2
from mcap import records
from mcap.stream_reader import StreamReader

from flybridge.core.errors import InputError
from flybridge.core.records import Floats
from flybridge.lab.log import schema
from flybridge.lab.log.wire import DoubleMessages

MAX_RECORD = 256 * 2**20  # [bytes]; ours are a few tens of kilobytes


@dataclass(frozen=True, slots=True)
class VesselTrack:
    persistent_id: int
    name: str
    body: str  # its main body at the first sample
    columns: dict[str, Floats]  # by the sample's field names


@dataclass(slots=True)
class FlightRecord:
    about: dict[str, str] = field(default_factory=dict)
    vessels: list[VesselTrack] = field(default_factory=list)  # by first appearance
    events: list[dict[str, Any]] = field(default_factory=list)
    complete: bool = False  # False when the writer was killed, or the disk was full


def read_log(path: Path | str) -> FlightRecord:
    flight = FlightRecord()
    names: list[str] = []
    channels: dict[int, records.Channel] = {}
    samples: dict[int, bytearray] = {}
    try:
        with Path(path).open("rb") as file:
            for record in _records(file):
                match record:
                    case records.Metadata(name=schema.METADATA):
                        flight.about = record.metadata
                        _check_version(path, flight.about)
                    case records.Schema(name=schema.SAMPLE_MESSAGE):
                        files = descriptor_pb2.FileDescriptorSet.FromString(record.data)
                        names = [each.name for each in files.file[0].message_type[0].field]
                    case records.Channel():
                        channels[record.id] = record
                    case records.Message() if flight.about:
                        topic = channels[record.channel_id].topic
                        if topic == schema.EVENT_TOPIC:
                            flight.events.append(json.loads(record.data))
                        elif topic.startswith(schema.SAMPLE_TOPIC):
                            samples.setdefault(record.channel_id, bytearray()).extend(record.data)
                    case records.Footer():
                        flight.complete = True
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    if not flight.about:
        raise InputError(f"{path} is not a flight log. Give the flight.mcap of a flight's folder.")
    flight.vessels = [_track(channels[key], names, data) for key, data in samples.items()]
    return flight


def _records(file: BinaryIO) -> Iterator[records.McapRecord]:
    """Up to the first one that is cut or damaged."""
    try:
        yield from StreamReader(file, validate_crcs=True, record_size_limit=MAX_RECORD).records
    except Exception:  # each decompressor and the parser have errors of their own
        return


def _check_version(path: Path | str, about: dict[str, str]) -> None:
    found = about.get("format_version", "")
    if not found.isdecimal() or int(found) > schema.FORMAT_VERSION:
        raise InputError(f"{path} has log format {found!r}. Open it with a newer flybridge.")


def _track(channel: records.Channel, names: list[str], data: bytearray) -> VesselTrack:
    columns = dict(zip(names, DoubleMessages(len(names)).decode(data).T, strict=True))
    persistent_id = int(channel.topic.removeprefix(schema.SAMPLE_TOPIC))
    return VesselTrack(persistent_id, channel.metadata["name"], channel.metadata["body"], columns)
