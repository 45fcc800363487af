"""Calling a kernel on the same arguments again and again."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

import numba
from numba.extending import is_jitted

T = TypeVar("T")


def bound(kernel: Callable[..., T], *arguments: object) -> Callable[[], T]:
    """The call, built now and with its types settled: numba takes 0.5 µs a call to check them."""
    dispatcher: Any = kernel
    if is_jitted(dispatcher):
        kernel = dispatcher.compile(tuple(map(numba.typeof, arguments)))
    return partial(kernel, *arguments)
