"""Shorter IR for what our code does most. Every later stage takes time in proportion to it."""

from __future__ import annotations

import operator
from collections import Counter
from typing import Any

from llvmlite import ir
from numba.core import analysis, cgutils, lowering, types
from numba.core.callconv import RETCODE_OK
from numba.core.compiler_machinery import register_pass
from numba.core.ir import Assign
from numba.core.typed_passes import NativeLowering
from numba.np.arrayobj import load_item

_ON_FLOATS: dict[Any, Any] = {
    operator.add: ir.IRBuilder.fadd,
    operator.sub: ir.IRBuilder.fsub,
    operator.mul: ir.IRBuilder.fmul,
    operator.truediv: ir.IRBuilder.fdiv,
}


class _Lower(lowering.Lower):  # type: ignore[misc]
    def _find_singly_assigned_variable(self) -> None:
        """These need no place in memory. numba finds only those that stay within one block."""
        self._blk_local_varmap: dict[str, Any] = {}
        blocks = self.func_ir.blocks
        assigned = [
            (statement.target.name, label)
            for label, block in blocks.items()
            for statement in block.find_insts(Assign)
        ]
        times = Counter(name for name, _ in assigned)
        homes = {name: label for name, label in assigned if times[name] == 1}
        dominators = analysis.compute_cfg_from_blocks(blocks).dominators()
        for label, names in analysis.compute_use_defs(blocks).usemap.items():
            for name in names & homes.keys():
                # Blocks are lowered in the order of their labels.
                if homes[name] >= label or homes[name] not in dominators.get(label, ()):
                    del homes[name]
        self._singly_assigned_vars = homes.keys() - analysis.must_use_alloca(blocks)

    def lower_binop(self, kind: Any, expression: Any, operation: Any) -> Any:
        """Arithmetic on two floats, without a search among all that its sign can mean."""
        left, right = expression.lhs.name, expression.rhs.name
        kinds = {kind, self.typeof(left), self.typeof(right)}
        if operation in _ON_FLOATS and kinds == {types.float64}:
            return _ON_FLOATS[operation](self.builder, self.loadvar(left), self.loadvar(right))
        return super().lower_binop(kind, expression, operation)

    def lower_getitem(self, kind: Any, expression: Any, array: Any, index: Any, call: Any) -> Any:
        """An array's item, without a copy of the array's description in memory."""
        context, builder, array_type = self.context, self.builder, self.typeof(array.name)
        if context.enable_boundscheck or not _is_item(array_type, call.args[1]):
            return super().lower_getitem(kind, expression, array, index, call)
        model, value = context.data_model_manager[array_type], self.loadvar(array.name)
        given = self._cast_var(index, call.args[1])
        indices = [given] if array_type.ndim == 1 else cgutils.unpack_tuple(builder, given)
        shape, place = model.get(builder, value, "shape"), None
        for axis, along in enumerate(indices):
            length = builder.extract_value(shape, axis)
            from_end = builder.icmp_signed("<", along, along.type(0))
            step = builder.select(from_end, builder.add(along, length), along)
            place = step if place is None else builder.add(builder.mul(place, length), step)
        pointer = builder.gep(model.get(builder, value, "data"), [place])
        item = load_item(context, builder, array_type, pointer)
        return context.cast(builder, item, call.return_type, kind)

    def post_lower(self) -> None:
        super().post_lower()
        ends = (block.terminator for block in self.function.blocks)
        codes = (end.return_value for end in ends if isinstance(end, ir.Ret))
        self.metadata["cannot_fail"] = all(code is RETCODE_OK for code in codes)


def _is_item(array: Any, index: Any) -> bool:
    if not isinstance(array, types.Array) or array.layout != "C" or array.ndim == 0:
        return False
    whole = types.intp if array.ndim == 1 else types.UniTuple(types.intp, array.ndim)
    return bool(index == whole)


@register_pass(mutates_CFG=True, analysis_only=False)
class ShortLowering(NativeLowering):  # type: ignore[misc]
    _name = "flybridge_lowering"
    lowering_class = _Lower

    def run_pass(self, state: Any) -> bool:
        super().run_pass(state)
        if state.metadata["cannot_fail"] and not isinstance(state.return_type, types.Optional):
            _leave_calls_unchecked(state.targetctx, state.cr, state.library)
        return True


def _leave_calls_unchecked(target: Any, lowered: Any, library: Any) -> None:
    """numba follows each call with a test for an exception, several times as long as the call."""
    described = lowered.fndesc

    def call(context: Any, builder: Any, signature: Any, arguments: Any, loc: Any = None) -> Any:
        callee = context.declare_function(builder.module, described)
        result = cgutils.alloca_once(builder, callee.args[0].type.pointee)
        words = context.get_arg_packer(described.argtypes).as_arguments(builder, arguments)
        builder.call(callee, [result, callee.args[1].type(None), *words])
        return context.get_returned_value(builder, described.restype, builder.load(result))

    vars(call)["libs"] = (library,)
    target.remove_user_function(lowered.cfunc)
    target._defns[lowered.cfunc].append(call, described.argtypes)
