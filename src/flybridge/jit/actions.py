"""Calls with their arguments bound, which Python and compiled code can both make."""

from __future__ import annotations

import functools
import time
from collections.abc import Callable
from typing import Any

from numba.core import cgutils, types
from numba.extending import intrinsic, is_jitted
from numba.np.numpy_support import as_dtype

from flybridge.jit import compiled_as

MOST_ARGUMENTS = 5
WORD_COUNT = 1 + MOST_ARGUMENTS  # of an action
# What crosses in one machine word, so that one signature calls every kernel.
_WORDS = {bool: types.boolean, int: types.int64}
_RESULTS = (types.NoneType, types.Boolean, types.Integer, types.Float)


class Action:
    """`function(*arguments)`, and then `then(result)` if the result is true.

    A kernel's arguments are bundles, ints and bools, and the step calls it without leaving
    compiled code. Any other function is called in Python, as `then` is. A step takes the action
    only if its tick is `at` plus a multiple of `every`. With `loaded_only`, it reads no state
    of a vessel that is not loaded, which saves time.

    flybridge's own kernels ask for what they need of such a vessel (`Host.filling`). Nothing is
    known of any other kernel, so it `reads_all` unless it is `loaded_only`.
    """

    __slots__ = (
        "at", "call", "every", "loaded_only", "reads_all", "result_format", "then", "words",
    )  # fmt: skip

    def __init__(
        self,
        function: Callable[..., Any],
        *arguments: Any,
        then: Callable[[Any], object] | None = None,
        every: int = 1,
        at: int = 0,
        loaded_only: bool = False,
    ) -> None:
        self.then, self.every, self.at = then, every, at % every
        self.loaded_only, self.reads_all = loaded_only, False
        self.words = [0] * WORD_COUNT  # the address of its machine code or 0, and its arguments
        if is_jitted(function):
            self.reads_all = not (loaded_only or function.__module__.startswith("flybridge."))
            kinds = tuple(map(_word_type, arguments))
            function, self.words[0], self.result_format = _built(function, kinds)
            self.words[1 : 1 + len(kinds)] = [getattr(each, "_address", each) for each in arguments]
        self.call = functools.partial(function, *arguments)

    def take(self) -> Any:
        """From Python. Gives the function's result."""
        call = self.call  # called as a method, it would first be looked for in the class
        if (result := call()) and self.then is not None:
            self.then(result)
        return result


def _word_type(argument: object) -> Any:
    if (kind := _WORDS.get(type(argument)) or getattr(argument, "_numba_type_", None)) is None:
        raise TypeError(f"an action's kernel takes bundles, ints and bools, not {argument!r}")
    return kind


@functools.cache
def _built(kernel: Any, arguments: tuple[Any, ...]) -> tuple[Callable[..., Any], int, str]:
    """The kernel as Python calls it with no check of the types, and as machine code does.

    The last is the `struct` format of the bits that `call_words` gives.
    """
    if len(arguments) > MOST_ARGUMENTS:
        raise TypeError(f"an action's kernel takes at most {MOST_ARGUMENTS} arguments")
    entry = kernel.compile(arguments)
    built = kernel.overloads[arguments]
    if not isinstance(result := built.signature.return_type, _RESULTS):
        raise TypeError(f"{kernel.__name__} must return a number or nothing, to be an action")
    address = built.library.get_pointer_to_function(built.fndesc.llvm_func_name)
    return entry, address, "?" if result == types.none else as_dtype(result).char


@intrinsic  # type: ignore[untyped-decorator]
def call_words(typing: Any, row: Any) -> Any:
    """In compiled code, call the action whose `words` begin that row. Gives its result's bits.

    Every calling convention that we run on lets a function ignore the words that it does not take.
    """
    if (row.dtype, row.ndim, row.layout) != (types.int64, 1, "C"):
        return None
    words = (types.int64,) * MOST_ARGUMENTS

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        convention = context.call_conv
        shape = convention.get_function_type(types.int64, words)
        cells = context.make_array(row)(context, builder, arguments[0]).data
        address, *given = (builder.load(cgutils.gep(builder, cells, n)) for n in range(WORD_COUNT))
        callee = builder.inttoptr(address, shape.as_pointer())
        status, result = convention.call_function(builder, callee, types.int64, words, given)
        with builder.if_then(status.is_error, likely=False):
            convention.return_status_propagate(builder, status)
        return result

    return types.int64(row), emit


_real_timer = time.perf_counter  # virtual time replaces the module's
TIMER = id(_real_timer)


def read_timer(timer: int) -> float:
    """[s] of `time.perf_counter`, in kernels too. They need `TIMER`, an address, in a record."""
    return _real_timer()


@intrinsic  # type: ignore[untyped-decorator]
def _call_timer(typing: Any, timer: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        python = context.get_python_api(builder)  # a kernel holds the interpreter's lock
        reading = python.call_function_objargs(builder.inttoptr(arguments[0], python.pyobj), ())
        seconds = python.float_as_double(reading)
        python.decref(reading)
        return seconds

    return types.float64(types.int64), emit


def _compiled_read_timer(timer: int) -> float:
    return _call_timer(timer)  # type: ignore[no-any-return]


compiled_as(read_timer, _compiled_read_timer)
