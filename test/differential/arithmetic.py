"""NumPy's answer to each operation, and for each element how far kiln's may be from it.

A function here departs from NumPy's own only where doc/numpy.md lists a difference. An operation
that is not continuous takes exact operands only, which forms.py sees to.
"""

import math
from dataclasses import dataclass

import numpy as np


@dataclass
class Value:
    """`error` is None where the bits must match. Otherwise it bounds each element's distance, and
    is infinite where the contract promises nothing, as when a sum overflows in some orders only."""

    data: np.ndarray
    error: np.ndarray | None = None
    is_scalar: bool = False

    def map(self, move):
        """Rearranges the elements, and gives views where `move` does."""
        error = None if self.error is None else np.asarray(move(self.error))
        return Value(np.asarray(move(self.data)), error)

    @property
    def bound(self):
        return np.zeros(self.data.shape) if self.error is None else self.error


# OpenCL's bounds in units in the last place. kiln's functions of complex numbers keep to 16.
ULPS = {"log1p": 2, "atan2": 6, "angle": 6, "pow": 16}
ULPS |= dict.fromkeys(["exp", "expm1", "log", "log2", "log10"], 3)
ULPS |= dict.fromkeys(["sin", "cos", "sinh", "cosh", "asin", "acos", "asinh", "acosh", "hypot"], 4)
ULPS |= dict.fromkeys(["tan", "tanh", "atan", "atanh"], 5)
ROUNDED_IF_COMPLEX = ["abs", "sign", "sqrt"]


def is_inexact(dtype):
    return dtype.kind in "fc"


def widened(data):
    """With digits to spare, so that its own rounding does not count."""
    wider = np.longdouble if data.dtype in (np.float64, np.complex128) else np.float64
    return data.astype(np.result_type(wider, data.dtype))


def size_of(data):
    """The least integer has no magnitude in its own type."""
    return np.abs(data.astype(np.float64) if data.dtype.kind == "i" else data).astype(np.float64)


def times(size, error):
    """An exact operand adds no error, even beside an infinity."""
    return np.where(error == 0, 0, size * error)


def rounded(wide, dtype, error):
    """For a result that lies within `error` of `wide`, and then takes the type `dtype`."""
    info = np.finfo(dtype)
    data = np.asarray(wide).astype(dtype)
    size = np.abs(wide)
    slack = np.where(error == 0, 0, error + float(info.eps) * size + float(info.smallest_subnormal))
    if dtype.kind == "c":
        is_open = ~(size + slack < info.max)
    else:
        is_open = (error == np.inf) | (np.isfinite(size) & (np.abs(size - info.max) < slack))
    bound = np.where(is_open, np.inf, np.where(np.isfinite(data), slack, 0))
    return Value(data, bound.astype(np.float64))


def astype(x, dtype):
    data = x.data.real if x.data.dtype.kind == "c" and dtype.kind not in "bc" else x.data
    if data.dtype.kind == "f" and dtype.kind in "iu":
        limits = np.iinfo(dtype)
        whole = np.nan_to_num(data.astype(np.longdouble))
        return Value(np.asarray(np.clip(whole, limits.min, limits.max)).astype(dtype))
    if x.error is None or np.can_cast(data.dtype, dtype):
        return Value(data.astype(dtype), x.error)
    return rounded(data, dtype, x.error)


def as_arguments(operands):
    """Scalars become Python's, which are weak, except that among integers they keep their type."""
    own = [x.data.dtype for x in operands if x.is_scalar and is_inexact(x.data.dtype)]
    if own and not any(is_inexact(x.data.dtype) for x in operands if not x.is_scalar):
        return [x.data.astype(np.result_type(*own)) for x in operands]
    return [x.data.item() if x.is_scalar else x.data for x in operands]


def promoted(arguments, dtype=None):
    dtype = dtype or np.result_type(*arguments)
    return [np.asarray(x).astype(dtype) for x in arguments]


def multiply(x, y):
    """NumPy fuses a complex product on some processors."""
    if np.result_type(x, y).kind != "c":
        return np.multiply(x, y)
    x, y = promoted([x, y])
    product = np.empty(np.broadcast_shapes(x.shape, y.shape), x.dtype)
    product.real = x.real * y.real - x.imag * y.imag
    product.imag = x.real * y.imag + x.imag * y.real
    return product


def second_of_equals(function, types=(np.float32, np.float64)):
    """Which of two zeros NumPy gives for `types` depends on the processor or on its version."""

    def chosen(x, y):
        result = function(x, y)
        x, y = promoted([x, y], result.dtype)
        return np.where(x == y, y, result) if result.dtype in types else result

    return chosen


def saturating(function):
    def held(x, y):
        dtype = np.result_type(x, y)
        if dtype.kind not in "iu":
            raise TypeError("only integers saturate")
        exact = function(*promoted([x, y], np.longdouble))
        return astype(Value(np.asarray(exact)), dtype).data

    return held


def integer_power(x, y):
    x, y = promoted([x, y], np.power(np.ones_like(x, np.result_type(x, y)), True).dtype)
    vanishes = (y < 0) & (x != 1) & (x != -1)
    return np.where(vanishes, x.dtype.type(0), np.power(x, np.where(y < 0, y & 1, y)))


def clip(x, low, high):
    x, low, high = promoted([x, low, high])
    return OWN_RULES["minimum"](OWN_RULES["maximum"](x, low), high)


OWN_RULES = {
    "multiply": multiply,
    "square": lambda x: multiply(x, x) if x.dtype.kind == "c" else np.square(x),
    "maximum": second_of_equals(np.maximum),
    "minimum": second_of_equals(np.minimum),
    "nextafter": second_of_equals(np.nextafter, (np.float16, np.float32, np.float64)),
    "add_sat": saturating(np.add),
    "sub_sat": saturating(np.subtract),
    "pow": integer_power,
    "clip": clip,
}


def transcendental(name, operands):
    arguments = as_arguments(operands)
    dtype = np.asarray(getattr(np, name)(*arguments)).dtype
    is_complex = np.result_type(*arguments).kind == "c"
    arguments = promoted(arguments, np.result_type(dtype, np.complex64) if is_complex else dtype)
    # NumPy takes short cuts for a power that is a scalar, so each element gets its own.
    wide = getattr(np, name)(*[widened(x) for x in np.broadcast_arrays(*arguments)])
    info = np.finfo(np.result_type(dtype, np.float32))
    ulp = float(info.eps) * np.abs(wide) + float(info.smallest_subnormal)
    error = np.where(np.isfinite(wide), ulp * (16 if is_complex else ULPS[name]), 0)
    if operands[0].error is not None:
        assert name == "exp"
        carried = operands[0].error
        error = error + np.nan_to_num(2 * times(np.abs(wide), np.expm1(carried)), nan=np.inf)
        error = np.where(carried < 1, error, np.inf)
    return rounded(wide, dtype, error)


def carried_error(name, operands, result):
    """The most that the operands' errors can change an exact result."""
    errors = [x.bound for x in operands]
    sizes = [size_of(x.data) for x in operands]
    if name == "square":
        return carried_error("multiply", operands * 2, result)
    if name == "multiply":
        return times(sizes[0] + errors[0], errors[1]) + times(sizes[1], errors[0])
    if name == "divide":
        spread = errors[0] + times(size_of(result), errors[1])
        # A zero that is not exact may have either sign.
        is_near_zero = (sizes[1] <= 2 * errors[1]) & (operands[1].error is not None)
        divisor = size_of(astype(operands[1], result.dtype).data) - errors[1]
        return np.where(is_near_zero, np.inf, times(1 / divisor, spread))
    assert name in ("add", "subtract", "negative", "abs", "maximum", "minimum"), name
    return sum(errors)


def apply(name, *operands):
    if name == "where":
        condition, x, y = operands
        data = np.where(condition.data, *promoted(as_arguments([x, y])))
        is_exact = x.error is None and y.error is None
        return Value(data, None if is_exact else np.where(condition.data, x.bound, y.bound))
    arguments = as_arguments(operands)
    kind = np.result_type(*arguments).kind
    if name in ULPS and (name != "pow" or kind in "fc"):
        return transcendental(name, operands)
    if name in ROUNDED_IF_COMPLEX and kind == "c":
        return transcendental(name, operands)
    data = np.asarray((OWN_RULES.get(name) or getattr(np, name))(*arguments))
    if all(x.error is None for x in operands):
        return Value(data)
    if name == "add" and kind == "f" and repr(arguments[1]) == "0" and not operands[0].bound.any():
        return Value(data)  # Only the sign of a zero was in doubt, and this settles it.
    error = carried_error(name, operands, data)
    # The two sides round apart, and a complex product or quotient rounds several times.
    rounding = float(np.finfo(data.dtype).eps) * (8 if kind == "c" else 1) * (size_of(data) + error)
    error = np.where(error == 0, 0, error + rounding)
    if kind != "c":
        for x in operands:
            error = np.where(np.isnan(x.data) & (x.bound == 0), 0, error)
    return rounded(data, data.dtype, np.where(np.isnan(error), np.inf, error))


def finite_size(data):
    return np.where(np.isfinite(data), size_of(data), 0)


def added(x, add_up, count):
    """A floating sum of `count` terms in any order that is as good as pairwise. `add_up` sums the
    way that is wanted, and the result is a wide total with its error."""
    info = np.finfo(np.result_type(x.data.dtype, np.float32))
    wide = widened(x.data)
    size = add_up(finite_size(x.data))
    # Sixteenths add up exactly in every order, for as long as the type can count them.
    has_rounding = add_up((np.isfinite(wide) & (wide * 16 != np.round(wide * 16))) + x.bound) != 0
    has_rounding = has_rounding | (size * 16 * float(info.eps) >= 1)
    carried = add_up(x.bound)
    error = carried + has_rounding * (math.log2(count + 1) + 2) * float(info.eps) * (size + carried)
    return add_up(wide), np.where(size + error < float(info.max), error, np.inf)


def multiplied(x, multiply_up, add_up, count):
    """A floating product of exact factors, in any order."""
    info = np.finfo(np.result_type(x.data.dtype, np.float32))
    wide = multiply_up(widened(x.data))
    size = finite_size(x.data)
    reach = add_up(np.abs(np.log2(np.where(size == 0, 1, size))))
    error = np.where(np.isfinite(wide), 4 * count * float(info.eps) * np.abs(wide), 0)
    return rounded(wide, x.data.dtype, np.where(reach < -info.minexp - 2, error, np.inf))


def mean(x, axes, keepdims, correction=0):
    count = math.prod(x.data.shape[axis] for axis in axes)
    total, error = added(x, lambda terms: np.sum(terms, axes, keepdims=keepdims), count)
    wide = total / max(count - correction, 0)
    info = np.finfo(np.result_type(x.data.dtype, np.float32))
    rounding = np.where(np.isfinite(wide), 2 * float(info.eps) * np.abs(wide), 0)
    return rounded(wide, x.data.dtype, error / max(count - correction, 1) + rounding)


def variance(x, axes, keepdims, correction):
    """In NumPy's two passes, and for halves in float."""
    x = astype(x, np.result_type(x.data.dtype, np.float32))
    distance = apply("subtract", x, mean(x, axes, True))
    parts = [Value(part, distance.error) for part in (distance.data.real, distance.data.imag)]
    squares = [apply("square", part) for part in parts]
    is_complex = x.data.dtype.kind == "c"
    return mean(apply("add", *squares) if is_complex else squares[0], axes, keepdims, correction)


def root(x):
    wide = np.sqrt(widened(x.data))
    least = np.sqrt(np.maximum(widened(x.data) - x.error, 0))
    error = np.where(x.error == 0, 0, np.fmax(wide - least, np.sqrt(x.data + x.error) - wide))
    return rounded(wide, x.data.dtype, np.where(x.error < np.inf, error + 1e-300, np.inf))


def position_of(name, data, axes, keepdims):
    """kiln counts through several axes in C order."""
    kept = [axis for axis in range(data.ndim) if axis not in axes]
    count = math.prod(data.shape[axis] for axis in axes)
    rows = data.transpose(kept + sorted(axes)).reshape([data.shape[i] for i in kept] + [count])
    found = np.asarray(getattr(np, name)(rows, -1))
    return Value(np.expand_dims(found, axes) if keepdims else found)


def reduce(name, x, axes, keepdims, correction=0):
    ndim, dtype = x.data.ndim, x.data.dtype
    axes = tuple(range(ndim)) if axes is None else tuple(axis % ndim for axis in axes)
    count = math.prod(x.data.shape[axis] for axis in axes)

    def along(function):
        return lambda terms: np.asarray(function(terms, axis=axes, keepdims=keepdims))

    if name in ("argmin", "argmax"):
        return position_of(name, x.data, axes, keepdims)
    if name in ("mean", "var", "std"):
        x = x if is_inexact(dtype) else astype(x, np.dtype(np.float64))
        if name == "mean":
            return mean(x, axes, keepdims)
        spread = variance(x, axes, keepdims, correction)
        return astype(root(spread) if name == "std" else spread, x.data.real.dtype)
    if is_inexact(dtype) and name == "sum":
        total, error = added(x, along(np.sum), count)
        return rounded(total, dtype, error)
    if is_inexact(dtype) and name == "prod":
        return multiplied(x, along(np.prod), along(np.sum), count)
    data = along(getattr(np, name))(x.data)
    # Of equal zeros, either may be the extreme.
    return Value(data, along(np.max)(x.bound) if is_inexact(data.dtype) else None)


def scan(name, x, axis):
    def running(function):
        return lambda terms: function(terms, axis)

    if not is_inexact(x.data.dtype):
        return Value(getattr(np, name)(x.data, axis))
    count = x.data.size if axis is None else x.data.shape[axis]
    if name == "cumprod":
        return multiplied(x, running(np.cumprod), running(np.cumsum), count)
    totals, error = added(x, running(np.cumsum), count)
    return rounded(totals, x.data.dtype, error)


def add_at(target, index, x):
    """What `target` holds afterwards. Floats are added in double, in any order."""

    def total(start, terms):
        # Left to broadcast them, NumPy 2.4 reads past the end of the terms.
        np.add.at(start, index, np.broadcast_to(terms, np.shape(start[index])))
        return start

    x = astype(x, target.data.dtype)
    if not is_inexact(x.data.dtype):
        return Value(total(target.data.copy(), x.data))
    size = total(finite_size(target.data), finite_size(x.data))
    count = total(np.zeros(size.shape), 1.0)
    info = np.finfo(x.data.dtype)
    # A target may take its additions in several parts, each of which rounds.
    error = total(target.bound.copy(), x.bound) + times(size, count * float(info.eps))
    error = np.where((count == 0) | (size + error < float(info.max)), error, np.inf)
    return rounded(total(widened(target.data), widened(x.data)), x.data.dtype, error)
