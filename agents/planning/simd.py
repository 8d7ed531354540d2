"""Sixteen float32 lanes as one Numba value.

Numba vectorizes a loop but keeps no block of sums in registers, which is what scoring many short
vectors needs. LLVM lowers these operations to whatever vector unit the processor has. Offsets count
elements of a C-contiguous float32 array, and are not checked.

This leans on internals of Numba and llvmlite, whose versions pyproject.toml therefore bounds.
docs/solver.md says what it gains.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function
from numba.extending import intrinsic, models, register_model

from market.support.jit import cached_njit, inner_njit

LANES = 16

kernel = cached_njit(error_model="numpy", _nrt=False)
"""Compiles a function that allocates nothing, and so need not count references to its arrays."""

helper = inner_njit(error_model="numpy", _nrt=False, forceinline=True)
"""The same for a function that only kernels call."""

_FLOAT, _INT = ir.FloatType(), ir.IntType(32)
_VECTOR = ir.VectorType(_FLOAT, LANES)


class LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Lanes")


@register_model(LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)


_lanes = LanesType()


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, args[0])
    return builder.gep(array.data, [args[1]])


def _broadcast(builder: Any, number: Any) -> Any:
    first = builder.insert_element(_VECTOR(None), number, _INT(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INT, LANES)(None))


def _call(builder: Any, name: str, result: Any, *args: Any, **flags: Any) -> Any:
    kind = ir.FunctionType(result, [arg.type for arg in args])
    return builder.call(get_or_insert_function(builder.module, kind, name), args, **flags)


@intrinsic
def zeros(_: Any) -> Any:
    """Zero in every lane."""
    return _lanes(), lambda *_: _VECTOR(None)


@intrinsic
def load(_: Any, array: Any, offset: Any) -> Any:
    """The sixteen numbers from `offset` on."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address = _address(context, builder, signature, args)
        return builder.load(builder.bitcast(address, _VECTOR.as_pointer()), align=4)

    return _lanes(array, types.intp), build


@intrinsic
def store(_: Any, array: Any, offset: Any, lanes: Any) -> Any:
    """Write the lanes from `offset` on."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = _address(context, builder, signature, args)
        builder.store(args[2], builder.bitcast(address, _VECTOR.as_pointer()), align=4)

    return types.void(array, types.intp, _lanes), build


@intrinsic
def add_scaled(_: Any, array: Any, offset: Any, lanes: Any, total: Any) -> Any:
    """The one number at `offset`, times `lanes`, plus `total`."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        scale = _broadcast(builder, builder.load(_address(context, builder, signature, args)))
        return _call(builder, f"llvm.fmuladd.v{LANES}f32", _VECTOR, scale, args[2], args[3])

    return _lanes(array, types.intp, _lanes, _lanes), build


@intrinsic
def add(_: Any, left: Any, right: Any) -> Any:
    """The sum, lane by lane."""
    return _lanes(_lanes, _lanes), lambda _, builder, __, args: builder.fadd(*args)


@intrinsic
def peak(_: Any, lanes: Any) -> Any:
    """The largest lane. None may be NaN."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        name = f"llvm.vector.reduce.fmax.v{LANES}f32"
        return _call(builder, name, _FLOAT, args[0], fastmath=("nnan", "nsz"))

    return types.float32(_lanes), build


@intrinsic
def find(_: Any, lanes: Any, number: Any) -> Any:
    """The first lane that holds `number`."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        equal = builder.fcmp_ordered("==", args[0], _broadcast(builder, args[1]))
        first = builder.cttz(builder.bitcast(equal, ir.IntType(LANES)), ir.IntType(1)(0))
        return builder.zext(first, context.get_value_type(types.intp))

    return types.intp(_lanes, types.float32), build
