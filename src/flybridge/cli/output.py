"""A command's result as JSON."""

from __future__ import annotations

import json
import math
from collections.abc import Mapping


def print_json(result: Mapping[str, object]) -> None:
    """One object. JSON has no NaN, so a number that does not exist is null."""
    print(json.dumps(_finite(result), allow_nan=False))


def _finite(value: object) -> object:
    if isinstance(value, Mapping):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
