"""The two decorators for numerical code, `kernel` and `compiled`. Only this package imports numba.

Both compile without numba's memory manager. So compiled code cannot allocate an array (it works
in arrays made beforehand, and in tuples), and pays nothing for reference counts. Division by zero
gives an infinity or NaN instead of raising. `NUMBA_DISABLE_JIT=1` runs the same code as Python.
"""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Any, TypeVar, cast

F = TypeVar("F", bound=Callable[..., Any])

AS_PYTHON = "FLYBRIDGE_AS_PYTHON"  # a variable that names packages whose kernels are not compiled


def kernel(function: F) -> F:
    """An entry into compiled code: built at its first call, and kept in the user's cache."""
    if function.__module__.startswith(tuple(os.environ.get(AS_PYTHON, "").split())):
        return compiled(function)
    # Imported late, so that a program that uses only `compiled` functions never loads numba.
    from flybridge.jit.dispatch import dispatcher_of

    return cast(F, dispatcher_of(function))


def compiled(function: F) -> F:
    """A function that is compiled into the kernels that call it, and plain Python elsewhere."""
    compiled_as(function, function)
    return function


def compiled_as(function: Callable[..., Any], substitute: Callable[..., Any]) -> None:
    """Kernels that call `function` get `substitute` compiled into them."""
    vars(function)["substitute"] = substitute
