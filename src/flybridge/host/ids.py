"""Identifiers as procedures receive them: decimal text."""

from __future__ import annotations

from flybridge.core.errors import ArgumentError


def parse_id(text: str, name: str = "persistentId") -> int:
    """An unsigned 32-bit id, written with digits alone."""
    digits = text.lstrip("0") or "0"
    if not (text.isascii() and text.isdigit() and len(digits) <= 10 and int(digits) < 2**32):
        raise ArgumentError(f"{name} must be a decimal uint")
    return int(digits)
