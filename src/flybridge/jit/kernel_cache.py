"""A disk cache for compiled kernels that cannot go stale.

numba's own cache lives beside the source, which may be read-only, and watches only the kernel's
own file. Here an entry is named by a hash of everything that the kernel reaches: its code, its
callees' code in any file, the constants they read, the argument layouts, numba and the processor.
One file per entry, written atomically, also makes two first runs at once safe.
"""

from __future__ import annotations

import enum
import functools
import hashlib
import logging
import os
import pickle
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import llvmlite
import numba
import numpy as np
from llvmlite import binding as llvm
from numba.core import serialize
from numba.core.caching import NullCache
from numba.core.codegen import RuntimeLinker
from numba.core.compiler import CompileResult

from flybridge.jit import AS_PYTHON, cache_folder

log = logging.getLogger("flybridge.compile")

# What these packages do inside a kernel is settled by the versions of numba and Python.
_SETTLED = frozenset({"builtins", "math", "numba", "numpy", "operator"})
# They shape every kernel without being called by it.
_CODE_GENERATORS = ("actions.py", "compilers.py", "dispatch.py", "lowering.py", "record_types.py")


class KernelCache(NullCache):  # type: ignore[misc]
    """The cache of one kernel, in the shape that numba's dispatcher expects."""

    def __init__(self, function: Callable[..., Any], pipeline: str) -> None:
        self._function, self._pipeline = function, pipeline

    def load_overload(self, signature: Any, context: Any) -> Any:
        name, entry = self._function.__name__, self._entry(signature, context)
        try:
            return _rebuild(context, *pickle.loads(cache_folder.read(entry)))
        except (FileNotFoundError, NotADirectoryError):
            log.info("compiling %s", name)
            if AS_PYTHON in os.environ:  # this is the second compiler
                cache_folder.mark_begun(entry)
        except Exception as error:  # a damaged pickle can raise anything
            log.warning("compiling %s again, as its stored code does not load (%s)", name, error)
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        if result.library.has_dynamic_globals or _calls_in_a_circle(result.library):
            return  # it holds addresses of this process
        entry = self._entry(signature, result.target_context)
        try:
            cache_folder.write(entry, serialize.dumps(result._reduce()))
        except OSError as error:
            log.warning(
                "cannot keep compiled code (%s), so each start compiles again; "
                "set FLYBRIDGE_CACHE to a folder that can be written",
                error.strerror,
            )

    def _entry(self, signature: Any, context: Any) -> str:
        arguments = tuple(getattr(signature, "args", signature))
        head = repr((_compiler(), self._pipeline, _machine(context.codegen()), arguments))
        facts: list[str] = []
        _reach(self._function, (), set(), facts)
        digest = hashlib.sha256((head + "\0".join([*facts, ""])).encode())
        return f"{self._function.__name__}-{digest.hexdigest()[:32]}"


def _calls_in_a_circle(library: Any) -> bool:
    """Kernels that call each other do so through an address that only compiling fills in."""
    variables = library._final_module.global_variables
    return any(variable.name.startswith(RuntimeLinker.PREFIX) for variable in variables)


def _rebuild(context: Any, library: Any, function: Any, *rest: Any) -> Any:
    """Reading a kernel's IR is most of loading it, and only a kernel that calls it needs that."""
    name, kind, (machine_code, bitcode) = library
    entries = function.llvm_func_name, function.llvm_cpython_wrapper_name
    context.codegen()._engine._defined_symbols.update(entries)
    bare = name, kind, (machine_code, llvm.parse_assembly("").as_bitcode())
    result = CompileResult._rebuild(context, bare, function, *rest)
    result.library._get_module_for_linking = functools.partial(llvm.parse_bitcode, bitcode)
    return result


@functools.cache
def _compiler() -> tuple[object, ...]:
    sources = b"".join(Path(__file__).with_name(name).read_bytes() for name in _CODE_GENERATORS)
    versions = (sys.version, numba.__version__, llvmlite.__version__)
    return *versions, numba.config.BOUNDSCHECK, hashlib.sha256(sources).hexdigest()


@functools.cache
def _machine(codegen: Any) -> object:
    """The system, the processor and the instructions that it may use."""
    return codegen.magic_tuple()


def _reach(value: Any, names: tuple[str, ...], seen: set[int], facts: list[str]) -> None:
    """Note everything about `value` that compilation freezes, for code that mentions `names`."""
    value = getattr(value, "py_func", value)
    if isinstance(value, FunctionType):
        if id(value) not in seen and not _settled(value.__module__):
            seen.add(id(value))
            _reach_function(getattr(value, "substitute", value), seen, facts)
    elif isinstance(value, enum.EnumType):
        facts.append(repr(value.__members__))
    elif isinstance(value, (ModuleType, type)):
        if not _settled(value.__name__ if isinstance(value, ModuleType) else value.__module__):
            members = vars(value)
            fields = getattr(value, "_fields", None), getattr(value, "_field_defaults", None)
            facts.append(repr(fields))
            for name in names:
                if name in members and members[name] is not value:
                    _reach(members[name], names, seen, facts)
    elif isinstance(value, (np.ndarray, np.generic)):
        facts.append(f"{value.dtype}{value.shape}{value.tobytes().hex()}")
    elif isinstance(value, tuple):
        for item in value:
            _reach(item, names, seen, facts)
    elif isinstance(value, (int, float, complex, str, bytes, slice, enum.Enum, np.dtype)):
        facts.append(repr(value))


def _reach_function(function: FunctionType, seen: set[int], facts: list[str]) -> None:
    facts.append(f"{function.__module__}.{function.__qualname__}{function.__defaults__}")
    known = function.__globals__
    for code in _nested_code(function.__code__):
        constants = [item for item in code.co_consts if not isinstance(item, CodeType)]
        facts.append(repr((code.co_code, constants, names := code.co_names, code.co_varnames)))
        for name in names:
            if name in known:  # most are attributes
                _reach(known[name], names, seen, facts)
    for cell in function.__closure__ or ():
        _reach(cell.cell_contents, function.__code__.co_names, seen, facts)


def _nested_code(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested_code(constant)


def _settled(module: str) -> bool:
    return module.partition(".")[0] in _SETTLED
