"""Compile a kernel ahead of its first call, which would otherwise outlast the lease it serves."""

from __future__ import annotations

from typing import Any

import numba
from numba.extending import is_jitted


def compile_for(kernel: Any, *arguments: object) -> bool:
    """Build or load `kernel` for arguments like these. False if there was nothing to do."""
    if not is_jitted(kernel) or kernel.overloads:
        return False
    kernel.compile(tuple(map(numba.typeof, arguments)))
    return True
