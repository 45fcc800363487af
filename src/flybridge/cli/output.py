"""What the commands say. Results go to standard output, everything else to standard error."""

from __future__ import annotations

import json
import logging
import math
import sys
from collections.abc import Mapping


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def complain(message: str) -> None:
    say(f"flybridge: {message}")


def print_json(result: Mapping[str, object]) -> None:
    """One object. JSON has no NaN, so a number that does not exist is null."""
    print(json.dumps(_finite(result), allow_nan=False))


def _finite(value: object) -> object:
    if isinstance(value, Mapping):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


class _Handler(logging.Handler):
    def __init__(self) -> None:
        super().__init__(logging.INFO)
        self._explained = False

    def emit(self, record: logging.LogRecord) -> None:
        if record.name != "flybridge.compile" or record.levelno > logging.INFO:
            complain(record.getMessage())
            return
        if not self._explained:
            self._explained = True
            say("Compiling for this machine. It takes up to a minute, and happens only once.")
        say(f"  {record.getMessage()}")


def show_log() -> None:
    """Show the package's log as plain lines."""
    logger = logging.getLogger("flybridge")
    logger.handlers = [_Handler()]
    logger.setLevel(logging.INFO)
    logger.propagate = False
