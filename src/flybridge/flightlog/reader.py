"""Reading a flight log whole, in batches, or cut short."""

from __future__ import annotations

import io
import json
import math
import os
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import zstandard
from mcap import records
from mcap.data_stream import ReadDataStream
from mcap.opcode import Opcode

from flybridge.core.errors import InputError
from flybridge.flightlog import schema, wire
from flybridge.flightlog.record import FlightRecord, VesselTrack
from flybridge.flightlog.wire import MAGIC, MESSAGE_HEAD, RECORD_HEAD

MAX_RECORD = 256 * 2**20  # [bytes] packed or not; ours are a few tens of kilobytes

BATCH = 2 * 2**20  # [bytes] of numbers: few enough for each batch to reuse the last one's memory

_SAME_RUN = RECORD_HEAD.size + 2  # the opcode, the length and the channel
_LONGEST_RUN = 256  # records compared at once


def read_log(path: Path | str) -> FlightRecord:
    """`path` is the log, or its folder."""
    return LogReader(path).read()


def find_log_file(path: Path | str) -> Path:
    is_folder = os.path.isdir(path)  # noqa: PTH112 (Path's raises on a name too long)
    if not is_folder:
        return Path(path)
    if not os.path.lexists(file := Path(path) / schema.FILE_NAME):
        logs = Path(path).glob(f"*/{schema.FILE_NAME}")
        newest = max(logs, key=os.path.getmtime, default=None)
        example = f", such as {newest.parent}" if newest else ""
        raise InputError(f"{path} holds no log. Give one flight's folder{example}.")
    return file


def label_of(path: Path) -> str:
    """The name of its folder, unless the log has been given one of its own."""
    file = find_log_file(path).resolve()
    return file.parent.name if file.name == schema.FILE_NAME else file.stem


class LogReader:
    """Reads a log, even while it is being written. Topics not `wanted` take no memory."""

    def __init__(
        self, path: Path | str, wanted: Callable[[str], bool] = lambda topic: True
    ) -> None:
        self._path, self._wanted = find_log_file(path), wanted
        self._position = len(MAGIC)
        self._flight = FlightRecord()
        self._schemas: dict[int, records.Schema] = {}
        self._channels: dict[int, records.Channel] = {}
        self._numbers: dict[int, bytearray] = {}  # message records end to end, by channel
        self._taken = 0  # [bytes] of those

    def batches(self) -> Iterator[FlightRecord]:
        """The rest of the log in pieces of bounded size. There is at least one."""
        before = -1
        while before < self._position:
            before = self._position
            yield self.read(BATCH)

    @property
    def series_topics(self) -> list[str]:
        """The topics met so far that hold numbers other than samples, wanted or not."""
        numbers = (c.topic for c in self._channels.values() if c.message_encoding == "protobuf")
        return [topic for topic in numbers if not topic.startswith(schema.SAMPLE_TOPIC)]

    def read(self, most: float = math.inf) -> FlightRecord:
        """What has come since the last call, up to the first record that is cut or damaged.

        It stops early once it has `most` bytes of numbers.
        """
        self._taken = 0
        self._flight = FlightRecord(about=self._flight.about, complete=self._flight.complete)
        try:
            with self._path.open("rb") as file:
                if file.read(len(MAGIC)) == MAGIC:
                    self._read_on(file, most)
        except OSError as error:
            raise InputError(f"cannot read {self._path}: {error.strerror}") from error
        self._check_version()
        try:
            self._decode()
        except Exception as error:  # protobuf and numpy have errors of their own
            message = f"{self._path} has messages that flybridge did not write: {error}"
            raise InputError(message) from error
        return self._flight

    def _read_on(self, file: BinaryIO, most: float) -> None:
        file.seek(self._position)
        for opcode, record in _records(file):
            try:
                if opcode not in (Opcode.MESSAGE_INDEX, Opcode.CHUNK_INDEX):
                    self._take_all(_unpack(record) if opcode == Opcode.CHUNK else record)
            except InputError:
                raise
            except Exception:  # the decompressor and the parser have errors of their own
                return
            self._position += len(record)
            if self._taken >= most:
                return

    def _check_version(self) -> None:
        path, about = self._path, self._flight.about
        if not about:
            raise InputError(
                f"{path} is not a flight log. Give the {schema.FILE_NAME} of a flight's folder."
            )
        found = about.get("format_version", "")
        if found != str(schema.FORMAT_VERSION):
            remedy = "Fly it again" if found == "1" else "Open it with a newer flybridge"
            raise InputError(f"{path} has log format {found!r}. {remedy}.")

    def _decode(self) -> None:
        for number in sorted(self._numbers):
            channel = self._channels[number]
            names = wire.field_names(self._schemas[channel.schema_id].data)
            times, columns = wire.decode(self._numbers.pop(number), names)
            if channel.topic.startswith(schema.SAMPLE_TOPIC):
                persistent_id = int(channel.topic.removeprefix(schema.SAMPLE_TOPIC))
                name, body = channel.metadata["name"], channel.metadata["body"]
                self._flight.vessels.append(VesselTrack(persistent_id, name, body, columns, times))
            else:
                self._flight.series[channel.topic] = {"time_s": times, **columns}

    def _take_all(self, content: bytes) -> None:
        at = 0
        while at < len(content):
            opcode, length = RECORD_HEAD.unpack_from(content, at)
            size = RECORD_HEAD.size + length
            if at + size > len(content):
                raise ValueError("a record is longer than its chunk")
            if opcode == Opcode.MESSAGE:
                size = self._take_messages(content, at, size)
            else:
                self._take(opcode, content[at + RECORD_HEAD.size : at + size])
            at += size

    def _take(self, opcode: int, body: bytes) -> None:
        if opcode == Opcode.SCHEMA:
            described = records.Schema.read(_stream(body))
            self._schemas.setdefault(described.id, described)  # the summary repeats them
        elif opcode == Opcode.CHANNEL:
            channel = records.Channel.read(_stream(body))
            self._channels.setdefault(channel.id, channel)
        elif opcode == Opcode.METADATA:
            metadata = records.Metadata.read(_stream(body))
            if metadata.name == schema.METADATA:
                self._flight.about = metadata.metadata
        elif opcode == Opcode.FOOTER:
            self._flight.complete = True

    def _take_messages(self, content: bytes, at: int, size: int) -> int:
        """The one at `at`, and those like it that follow. Gives how many bytes that was."""
        _, _, number, _, time, _ = MESSAGE_HEAD.unpack_from(content, at)
        channel = self._channels[number]
        wanted = self._wanted(channel.topic)
        if channel.message_encoding == "protobuf":
            size *= _run_length(content, at, size)
            if wanted:
                self._numbers.setdefault(number, bytearray()).extend(content[at : at + size])
                self._taken += size
        elif channel.message_encoding == "json" and wanted:
            note = {**json.loads(content[at + MESSAGE_HEAD.size : at + size]), "time_s": time / 1e9}
            if channel.topic == schema.EVENT_TOPIC:
                self._flight.events.append(note)
            else:
                self._flight.notes.setdefault(channel.topic, []).append(note)
        return size


def _records(file: BinaryIO) -> Iterator[tuple[int, bytes]]:
    """Each one's opcode, and all its bytes."""
    while len(head := file.read(RECORD_HEAD.size)) == RECORD_HEAD.size:
        opcode, length = RECORD_HEAD.unpack(head)
        if not opcode or length > MAX_RECORD or len(body := file.read(length)) < length:
            return
        yield opcode, head + body


def _unpack(record: bytes) -> bytes:
    chunk = records.Chunk.read(_stream(record[RECORD_HEAD.size :]))
    size, content = min(chunk.uncompressed_size, MAX_RECORD), chunk.data
    if chunk.compression == "zstd":
        content = zstandard.ZstdDecompressor().stream_reader(content).read(size)
    elif chunk.compression == "lz4":
        raise InputError(
            "Another program has packed this log with lz4. Pack it with zstd again: "
            "mcap compress --compression zstd"
        )
    # A checksum of 0 stands for none.
    matches = chunk.uncompressed_crc in (0, zlib.crc32(content))
    if len(content) != chunk.uncompressed_size or not matches:
        raise ValueError("a chunk is damaged")
    return bytes(content)


def _run_length(content: bytes, at: int, size: int) -> int:
    """How many records in a row, from that one, have its size and its channel."""
    most = min((len(content) - at) // size, _LONGEST_RUN)
    heads = np.ndarray((most,), f"V{_SAME_RUN}", content, at, (size,))
    return int((heads != heads[0]).argmax()) or most


def _stream(body: bytes) -> Any:
    return ReadDataStream(io.BytesIO(body))
