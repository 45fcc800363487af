"""Protobuf for messages whose fields are all doubles and all present.

Every value then has a fixed place, so a whole batch is encoded or decoded by one array copy.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from flybridge.core.records import Floats

_FIXED64 = 1  # protobuf's wire type


class DoubleMessages:
    def __init__(self, field_count: int) -> None:
        template = bytearray()
        places: list[int] = []
        for number in range(1, field_count + 1):
            tag = number << 3 | _FIXED64
            template += bytes([tag] if tag < 0x80 else [tag & 0x7F | 0x80, tag >> 7])
            places += range(len(template), len(template) + 8)
            template += bytes(8)
        self._template = np.frombuffer(template, np.uint8)
        self._places = np.array(places)

    def encode(self, values: Floats) -> NDArray[np.uint8]:
        """One row of bytes per row of values."""
        messages = np.tile(self._template, (len(values), 1))
        messages[:, self._places] = values.astype("<f8", copy=False).view(np.uint8)
        return messages

    def decode(self, messages: bytes | bytearray) -> Floats:
        """From messages laid end to end."""
        rows = np.frombuffer(messages, np.uint8).reshape(-1, len(self._template))
        return np.ascontiguousarray(rows[:, self._places]).view("<f8")
