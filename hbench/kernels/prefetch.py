"""Asking the processor for memory ahead of its use, which numba has no function for.

It is only a hint: no result depends on it, and no index can fault. So kernels of other files may
use it, though their cached code misses an edit here.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function
from numba.extending import intrinsic

LINE = 16
"""How many numbers of four bytes are fetched together."""
_READ, _EVERY_CACHE, _DATA = (ir.IntType(32)(flag) for flag in (0, 3, 1))


def _prefetch(typing: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        start = context.make_array(array)(context, builder, arguments[0]).data
        place = builder.gep(start, [context.cast(builder, arguments[1], index, types.intp)])
        given = builder.bitcast(place, ir.IntType(8).as_pointer()), _READ, _EVERY_CACHE, _DATA
        kind = ir.FunctionType(ir.VoidType(), [each.type for each in given])
        builder.call(get_or_insert_function(builder.module, kind, "llvm.prefetch.p0"), given)

    return types.void(array, index), generate


prefetch: Any = intrinsic(_prefetch)
"""`prefetch(array, index)`, for a contiguous array."""
