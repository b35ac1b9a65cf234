"""Sixteen float32 values that a kernel keeps in vector registers.

numba vectorises a loop, but will not hold a block of running sums in registers across one, which is
where a matrix product gets its speed. These operations let `scans` do so. LLVM fits them to the
vectors of whichever processor it compiles for.

numba's cache does not watch this file: after changing it, touch `scans.py`.
"""

from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

from somviz.compute.som.lattice import LANES

_VECTOR = ir.VectorType(ir.FloatType(), LANES)


class _LanesType(types.Type):
    pass


@extending.register_model(_LanesType)
class _LanesModel(extending.models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: _LanesType) -> None:
        super().__init__(manager, numba_type, _VECTOR)


_lanes = _LanesType("Lanes")
intrinsic: Any = extending.intrinsic  # untyped, because callers leave out the `typing` argument


@intrinsic
def spread(typing: Any, value: Any) -> Any:
    """The value in every lane."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        first = builder.insert_element(_VECTOR(ir.Undefined), args[0], ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))

    return _lanes(types.float32), emit


@intrinsic
def load(typing: Any, array: Any, line: Any) -> Any:
    """`array.reshape(-1, LANES)[line]`, of a contiguous float32 array."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args), align=4)

    return _lanes(array, types.intp), emit


@intrinsic
def store(typing: Any, array: Any, line: Any, values: Any) -> Any:
    """The reverse of `load`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, signature, args), align=4)

    return types.void(array, types.intp, _lanes), emit


@intrinsic
def add_squared_gap(typing: Any, total: Any, a: Any, b: Any) -> Any:
    """total + (a − b)², lane by lane."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        gap = builder.fsub(args[1], args[2])
        return builder.fadd(args[0], builder.fmul(gap, gap, flags=["contract"]), flags=["contract"])

    return _lanes(_lanes, _lanes, _lanes), emit


@intrinsic
def where_present(typing: Any, values: Any, others: Any, gaps: Any) -> Any:
    """The values, with `others` in each lane that is NaN. If `gaps` is None there is none, and this costs nothing."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        if signature.args[2] == types.none:
            return args[0]
        return builder.select(builder.fcmp_ordered("==", args[0], args[0]), args[0], args[1])

    return _lanes(_lanes, _lanes, gaps), emit


@intrinsic
def at_most(typing: Any, a: Any, b: Any) -> Any:
    """A bit for each lane in which a ≤ b."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_ordered("<=", *args), ir.IntType(LANES))
        return builder.zext(bits, ir.IntType(64))

    return types.int64(_lanes, _lanes), emit


@intrinsic
def lowest(typing: Any, values: Any) -> Any:
    """The least of the lanes, none of which may be NaN."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        form = ir.FunctionType(ir.FloatType(), [_VECTOR])
        reduce = cgutils.get_or_insert_function(builder.module, form, f"llvm.vector.reduce.fmin.v{LANES}f32")
        return builder.call(reduce, args, fastmath=["nnan", "nsz"])

    return types.float32(_lanes), emit


@intrinsic
def first_lane(typing: Any, bits: Any) -> Any:
    """The lowest lane whose bit is set."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], cgutils.false_bit)

    return types.int64(types.int64), emit


@intrinsic
def keep_order(typing: Any) -> Any:
    """Costs nothing, and stops LLVM from interleaving turns of a loop, which would run it out of registers."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.fence("seq_cst", "singlethread")

    return types.void(), emit


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    return builder.gep(builder.bitcast(data, _VECTOR.as_pointer()), [args[1]])
