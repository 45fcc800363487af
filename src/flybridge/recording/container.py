"""Writing the MCAP container a chunk at a time, from message records that are already encoded.

The `mcap` package's own writer takes several microseconds for each message, which is more than a
step can spare. Its record classes still write everything that is rare.
"""

from __future__ import annotations

import contextlib
import struct
import zlib
from collections.abc import Iterable, Mapping
from itertools import groupby
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import Any, BinaryIO, NamedTuple

import zstandard
from mcap import records
from mcap.data_stream import RecordBuilder
from mcap.opcode import Opcode

from flybridge.flightlog.wire import MAGIC, MESSAGE_HEAD, RECORD_HEAD

MOST_CHANNELS = 2**16 - 1

_COMPRESSION = b"zstd"
_LEVEL = -20  # the digits of measured numbers do not shrink, so a fast one will do
_INDEXES_IN_MEMORY = 2**17  # [bytes] about 20 minutes of flight
_CHUNK_HEAD = struct.Struct("<BQQQQII4sQ")
_INDEX_HEAD = struct.Struct("<BQHI")
_INDEX_ENTRY = struct.Struct("<QQ")


class MessageRun(NamedTuple):
    """Message records of one channel, end to end, by rising time."""

    channel: int
    records: bytes | memoryview
    # Each one's time and its offset in the chunk, as MCAP's message index has them.
    entries: bytes | memoryview


def run_of(channel: int, messages: Iterable[tuple[int, bytes]], offset: int) -> MessageRun:
    """From times [ns] and payloads, to stand at `offset` in a chunk."""
    encoded, entries = bytearray(), bytearray()
    for time, payload in messages:
        entries += _INDEX_ENTRY.pack(time, offset + len(encoded))
        length = MESSAGE_HEAD.size - RECORD_HEAD.size + len(payload)
        encoded += MESSAGE_HEAD.pack(Opcode.MESSAGE, length, channel, 0, time, time) + payload
    return MessageRun(channel, bytes(encoded), bytes(entries))


class McapFile:
    """Whatever `write_chunk` has returned from is in the file, and readable without its end."""

    def __init__(self, file: BinaryIO, library: str, name: str, about: Mapping[str, str]) -> None:
        self._file = file
        self._compress = zstandard.ZstdCompressor(level=_LEVEL).compress
        self._schemas: dict[tuple[str, bytes], records.Schema] = {}
        self._channels: list[records.Channel] = []
        self._counts: dict[int, int] = {}
        self._chunk_count = 0
        # The summary needs a record for each chunk. A server that runs for days keeps them on disk.
        folder = str(Path(file.name).parent.resolve())
        self._chunk_indexes = SpooledTemporaryFile(_INDEXES_IN_MEMORY, dir=folder)  # noqa: SIM115
        self._span = (2**64 - 1, 0)  # [ns]
        self._unwritten = b""  # schemas and channels, which go before the next chunk
        head = MAGIC + _encode([records.Header("", library)])
        metadata = _encode([records.Metadata(name, dict(about))])
        self._metadata_index = records.MetadataIndex(len(head), len(metadata), name)
        self._size = 0
        self._write(head + metadata)

    @property
    def channel_count(self) -> int:
        return len(self._channels)

    def add_channel(
        self, topic: str, message: str, schema: bytes, metadata: Mapping[str, str], *, json: bool
    ) -> int:
        """`message` is the schema's name. Gives the channel's id."""
        if (known := self._schemas.get((message, schema))) is None:
            encoding = "jsonschema" if json else "protobuf"
            known = records.Schema(len(self._schemas) + 1, schema, encoding, message)
            self._schemas[message, schema] = known
            self._unwritten += _encode([known])
        encoding, number = "json" if json else "protobuf", len(self._channels) + 1
        self._channels.append(records.Channel(number, topic, encoding, dict(metadata), known.id))
        self._counts[number] = 0
        self._unwritten += _encode(self._channels[-1:])
        return number

    def write_chunk(self, runs: list[MessageRun]) -> None:
        """At most one run of each channel, and none empty."""
        first = min(_INDEX_ENTRY.unpack_from(run.entries)[0] for run in runs)
        last = max(_INDEX_ENTRY.unpack_from(run.entries, -_INDEX_ENTRY.size)[0] for run in runs)
        content = b"".join([run.records for run in runs])
        packed = self._compress(content)
        chunk_length = _CHUNK_HEAD.size + len(packed)
        head = _CHUNK_HEAD.pack(
            *(Opcode.CHUNK, chunk_length - RECORD_HEAD.size, first, last),
            *(len(content), zlib.crc32(content), len(_COMPRESSION), _COMPRESSION, len(packed)),
        )
        start = self._size + len(self._unwritten)
        pieces: list[bytes | memoryview] = [self._unwritten, head, packed]
        end = start + chunk_length
        places: list[int] = []
        for channel, _, entries in runs:
            size = len(entries)
            pieces += _INDEX_HEAD.pack(Opcode.MESSAGE_INDEX, size + 6, channel, size), entries
            places += channel, end
            end += _INDEX_HEAD.size + size
            self._counts[channel] += size // _INDEX_ENTRY.size
        self._write(b"".join(pieces))
        self._unwritten = b""
        self._span = min(self._span[0], first), max(self._span[1], last)
        index = struct.pack(
            f"<QQQQI{'HQ' * len(runs)}QI4sQQ",
            *(first, last, start, chunk_length, 10 * len(runs), *places),
            *(end - start - chunk_length, len(_COMPRESSION), _COMPRESSION),
            *(len(packed), len(content)),
        )
        self._chunk_indexes.write(RECORD_HEAD.pack(Opcode.CHUNK_INDEX, len(index)) + index)
        self._chunk_count += 1

    def finish(self) -> None:
        """Write the summary, without which PlotJuggler opens no file."""
        self._write(self._unwritten + _encode([records.DataEnd(0)]))
        statistics = records.Statistics(
            attachment_count=0,
            channel_count=len(self._channels),
            channel_message_counts=self._counts,
            chunk_count=self._chunk_count,
            message_count=sum(self._counts.values()),
            message_end_time=self._span[1],
            message_start_time=min(self._span),
            metadata_count=1,
            schema_count=len(self._schemas),
        )
        rare = (*self._schemas.values(), *self._channels, statistics, self._metadata_index)
        self._chunk_indexes.seek(0)
        encoded = filter(None, [*(_encode([each]) for each in rare), self._chunk_indexes.read()])
        summary, offsets = bytearray(), []
        for opcode, group in groupby(encoded, key=lambda record: record[0]):
            together = b"".join(group)
            offsets.append(records.SummaryOffset(opcode, self._size + len(summary), len(together)))
            summary += together
        footer = struct.pack("<BQQQ", Opcode.FOOTER, 20, self._size, self._size + len(summary))
        summary += _encode(offsets) + footer
        self._write(bytes(summary) + struct.pack("<I", zlib.crc32(summary)) + MAGIC)

    def close(self) -> None:
        for file in (self._file, self._chunk_indexes):
            with contextlib.suppress(OSError):  # what it could not write is still in its buffer
                file.close()

    def _write(self, content: bytes) -> None:
        self._file.write(content)
        self._file.flush()
        self._size += len(content)


def _encode(some: Iterable[records.McapRecord]) -> bytes:
    builder: Any = RecordBuilder()
    for record in some:
        record.write(builder)
    return bytes(builder.end())
