"""How numba builds our code: each function once as far as LLVM's IR, each kernel as one program.

Left to itself, numba optimises every inner function and makes machine code for it, and then does
so again at each level that calls it. Only kernels ever run. So an inner function stops at its IR,
and a kernel takes private copies of all that it reaches, which the optimiser is then free to merge.
"""

from __future__ import annotations

import gc
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from inspect import CO_GENERATOR
from types import CodeType
from typing import Any

from llvmlite import binding as llvm
from numba.core import typed_passes as typed
from numba.core import types
from numba.core import untyped_passes as untyped
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.compiler_machinery import PassManager, register_pass
from numba.core.environment import lookup_environment
from numba.core.ir_utils import build_definitions
from numba.core.ssa import reconstruct_ssa

from flybridge.core.garbage import uncollected
from flybridge.jit.lowering import ShortLowering


@register_pass(mutates_CFG=False, analysis_only=False)
class _SingleAssignment(untyped.ReconstructSSA):  # type: ignore[misc]
    """Like the next, numba's pass without its search for each variable's lifetime."""

    _name = "flybridge_ssa"

    def run_pass(self, state: Any) -> bool:
        state.func_ir = reconstruct_ssa(state.func_ir)
        state.func_ir._definitions = build_definitions(state.func_ir.blocks)
        return True


@register_pass(mutates_CFG=True, analysis_only=False)
class _StripPhis(typed.PreLowerStripPhis):  # type: ignore[misc]
    _name = "flybridge_strip_phis"

    def run_pass(self, state: Any) -> bool:
        state.func_ir = self._strip_phi_nodes(state.func_ir)
        state.func_ir._definitions = build_definitions(state.func_ir.blocks)
        return True


# Lifetimes only tell when to free memory, and kernels have none to free.
_REPLACED = {
    untyped.ReconstructSSA: _SingleAssignment,
    typed.PreLowerStripPhis: _StripPhis,
    typed.NativeLowering: ShortLowering,
}
_LEFT_OUT = {
    typed.IRLegalization,  # it writes the lifetimes in
    typed.NopythonRewrites,  # it fuses expressions on whole arrays, which would have to allocate
    typed.InlineOverloads,  # LLVM inlines them anyway
    typed.AnnotateTypes,
    untyped.IRProcessing,  # only a generator, a `with` or a closure needs these three
    untyped.WithLifting,
    untyped.InlineClosureLikes,
}


class _Pipeline(PassManager):  # type: ignore[misc]
    def _runPass(self, index: int, step: Any, state: Any) -> None:
        """Without numba's timers and events, which cost more than most passes do."""
        step.analysis = self._analysis
        step.run_pass(state)


class _NoEngine:
    """A code generator, but for the one call that needs machine code to exist."""

    def __init__(self, codegen: Any) -> None:
        self._codegen = codegen

    def __getattr__(self, name: str) -> Any:
        return getattr(self._codegen, name)

    def set_env(self, name: str, environment: Any) -> None:
        pass


class _Library(JITCodeLibrary):  # type: ignore[misc]
    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout


class _InnerLibrary(_Library):
    """It holds its own function alone. Linking its callees too would copy each at every level."""

    def finalize(self) -> None:
        self._finalize_dynamic_globals()
        self._finalized = True
        self.exported = []
        for function in self._final_module.functions:
            if not function.is_declaration and function.linkage.name == "external":
                function.linkage = "linkonce_odr"
                self.exported.append(function.name)

    def _get_module_for_linking(self) -> Any:
        """For a caller that numba builds itself, which expects the callees to come with it."""
        module = self._final_module.clone()
        _link(module, _callers_first(self))
        return module

    @property
    def codegen(self) -> _NoEngine:
        return _NoEngine(self._codegen)

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        return 0


class _KernelLibrary(_Library):
    def finalize(self) -> None:
        reached = _callers_first(self)
        inner = [each for each in reached if isinstance(each, _InnerLibrary)]
        calls = Counter(callee for each in (self, *inner) for callee in each._linking_libraries)
        self._called_once = {name for each in inner if calls[each] == 1 for name in each.exported}
        _link(self._final_module, reached)
        self._reload_init.update(*(each._reload_init for each in reached))
        self._linking_libraries.clear()
        super().finalize()
        # `print` finds its constants through these, which had no place in memory until now.
        for variable in self._final_module.global_variables:
            if (environment := lookup_environment(variable.name)) is not None:
                self._codegen.set_env(variable.name, environment)

    def _optimize_final_module(self) -> None:
        for function in self._final_module.functions:
            if function.linkage.name == "linkonce_odr":
                function.linkage = "internal"
                # LLVM would merge it anyway, but only after optimising it, and again at each level.
                if function.name in self._called_once:
                    function.add_function_attribute("alwaysinline")
        tuning = llvm.create_pipeline_tuning_options(speed_level=3)
        # On loops as short as ours the vectorisers take their time and gain nothing.
        tuning.loop_vectorization = tuning.slp_vectorization = False
        builder = llvm.create_pass_builder(self._codegen._tm, tuning)
        builder.getModulePassManager().run(self._final_module, builder)


def _link(module: Any, libraries: list[Any]) -> None:
    for each in libraries:
        inner = isinstance(each, _InnerLibrary)
        module.link_in(each._final_module if inner else each._get_module_for_linking(), True)


def _callers_first(caller: _Library) -> list[Any]:
    """All that it reaches. The linker takes a function only if one that it has already calls it."""
    found: dict[Any, None] = {}

    def visit(library: Any) -> None:
        for callee in library._linking_libraries:
            if callee not in found:
                if isinstance(callee, _InnerLibrary):
                    visit(callee)
                found[callee] = None

    visit(caller)
    return list(reversed(found))


@contextmanager
def _remembering_calls(typing: Any) -> Iterator[None]:
    """numba types each `a * b` anew, several times over, by trying every meaning of `*`."""
    resolve = typing.resolve_function_type

    def remembering(function: Any, arguments: Any, keywords: Any) -> Any:
        if keywords:
            return resolve(function, arguments, keywords)
        # A constant index comes as itself, and a slice has no hash.
        key = function, *(x if isinstance(x, types.Type) else repr(x) for x in arguments)
        if signatures.get(key) is None:
            signatures[key] = resolve(function, arguments, keywords)
        return signatures[key]

    signatures: dict[Any, Any] = {}
    typing.resolve_function_type = remembering
    try:
        yield
    finally:
        typing.resolve_function_type = resolve


def _is_intricate(code: CodeType) -> bool:
    """Whether it has a function inside it, a `try`, a `with` or a `yield`."""
    nests = any(isinstance(each, CodeType) for each in code.co_consts)
    return bool(nests or code.co_exceptiontable or code.co_flags & CO_GENERATOR)


class _Compiler(Compiler):  # type: ignore[misc]
    library: type[_Library]

    def __init__(self, typing: Any, target: Any, library: Any, *rest: Any) -> None:
        library = self.library(target.codegen(), "flybridge")
        library.enable_object_caching()
        super().__init__(typing, target, library, *rest)

    def define_pipelines(self) -> list[Any]:
        (stock,), pipeline = super().define_pipelines(), _Pipeline("nopython")
        if _is_intricate(self.state.func_id.code):
            return [stock]
        pipeline.passes = [
            (_REPLACED.get(step, step), why) for step, why in stock.passes if step not in _LEFT_OUT
        ]
        self.state.type_annotation = None
        pipeline.finalize()
        return [pipeline]

    def compile_extra(self, function: Any) -> Any:
        gc.collect(0)  # the last function's IR, which is quicker to free while it is in the caches
        return super().compile_extra(function)


class InnerCompiler(_Compiler):
    library = _InnerLibrary


class KernelCompiler(_Compiler):
    library = _KernelLibrary

    def compile_extra(self, function: Any) -> Any:
        with uncollected(), _remembering_calls(self.state.typingctx):
            return super().compile_extra(function)
