"""A channel of numbers. Its messages are encoded as they come, by compiled code."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from flybridge.flightlog.wire import TIME_PLACES, message_template
from flybridge.jit import compiled, kernel
from flybridge.jit.records import Bundle, Floats, Ints, Record
from flybridge.recording.container import MessageRun


class Fill(Record):
    channel: int
    count: int  # of the messages that are not in the file yet
    begun: bool  # there has been one


class Series(Bundle):
    fill: Fill
    row: Floats  # the next message's numbers
    row_bits: Ints  # the same memory
    last_bits: Ints  # the row of the last message that `append_if_changed` took
    places: Ints
    messages: NDArray[np.uint8]  # (capacity, size)
    entries: Ints  # (capacity, 2) time [ns], and then the offset in the chunk


def new_series(channel: int, width: int, capacity: int) -> Series:
    template, places = message_template(channel, width)
    row = np.zeros(width)
    return Series(
        fill=Fill.new(channel=channel),
        row=row,
        row_bits=row.view(np.int64),
        last_bits=np.zeros(width, np.int64),
        places=places,
        messages=np.tile(template, (capacity, 1)),
        entries=np.zeros((capacity, 2), np.int64),
    )


def take_run(series: Series, offset: int) -> MessageRun:
    """Take all the messages out of the series, as a run to stand at `offset` in a chunk.

    The run is the series' own memory, and good until the next message.
    """
    channel, count = _close_run(series, offset)
    return MessageRun(channel, _bytes(series.messages[:count]), _bytes(series.entries[:count]))


def _bytes(rows: NDArray[Any]) -> memoryview:
    return rows.data.cast("B")


@kernel
def _close_run(series: Series, offset: int) -> tuple[int, int]:
    count, series.fill.count = series.fill.count, 0
    for index in range(count):
        series.entries[index, 1] = offset + index * series.messages.shape[1]
    return series.fill.channel, count


@kernel
def append_row(series: Series, time: int) -> None:
    append(series, time)


@compiled
def append(series: Series, time: int) -> None:
    """There must be room."""
    fill = series.fill
    message = series.messages[fill.count]
    for place in TIME_PLACES:
        _put(message, place, time)
    for index in range(len(series.places)):
        _put(message, series.places[index], series.row_bits[index])
    series.entries[fill.count, 0] = time
    fill.count += 1


@compiled
def append_if_changed(series: Series, time: int) -> bool:
    """Gives whether it did. The tick, first, does not count. By their bits, NaN equals NaN."""
    row, last, differing = series.row_bits, series.last_bits, 0
    last[0] = row[0]
    for index in range(len(row)):
        differing |= row[index] ^ last[index]
    if (differing or not series.fill.begun) and series.fill.channel:
        for index in range(len(row)):
            last[index] = row[index]
        series.fill.begun = True
        append(series, time)
        return True
    return False


@compiled
def _put(message: NDArray[np.uint8], place: int, bits: int) -> None:
    # With an unsigned index, the compiler makes one store of these eight.
    for byte in range(8):
        message[np.uint64(place + byte)] = bits >> 8 * byte & 0xFF
