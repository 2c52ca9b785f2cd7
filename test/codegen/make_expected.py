"""Writes expected.txt, which holds NumPy's answers for the tests in this folder.

Run `python3 test/codegen/make_expected.py` with NumPy 2 on x86-64 after adding an operation.
expected.hpp describes the format. Where kiln differs from NumPy on purpose, a comment here that
starts with "kiln:" says how.
"""

import itertools
import math
import operator
import warnings
from pathlib import Path

import numpy as np

INTEGERS = ["u1", "u2", "u4", "u8", "i1", "i2", "i4", "i8"]
COMPLEX = ["c8", "c16"]
TYPES = ["b1", *INTEGERS, "f2", "f4", "f8", *COMPLEX]
# The C++ scalars that are narrower than Python's are NumPy's here.
WEAK = {"bool": True, "int": 1, "half": np.float16(1), "float": np.float32(1), "double": 1.0}
WEAK |= {"cfloat": np.complex64(1), "cdouble": 1 + 0j}
KINDS = [*TYPES, *WEAK]

COMPARISONS = ["equal", "not_equal", "less", "less_equal", "greater", "greater_equal"]
CLASSIFIERS = ["isfinite", "isinf", "isnan", "signbit"]


def names(text):
    return text.split()


UNARY = CLASSIFIERS + names("""
    negative positive abs sign square reciprocal conj real imag angle ceil floor trunc round
    bitwise_invert logical_not sqrt exp expm1 log log1p log2 log10 sin cos tan asin acos atan sinh
    cosh tanh asinh acosh atanh erf erfc""")
BINARY = COMPARISONS + names("""
    add subtract multiply divide floor_divide remainder pow add_sat sub_sat maximum minimum
    bitwise_and bitwise_or bitwise_xor bitwise_left_shift bitwise_right_shift logical_and logical_or
    logical_xor atan2 hypot copysign nextafter logaddexp""")
IN_PLACE = names("""
    add subtract multiply divide remainder bitwise_and bitwise_or bitwise_xor bitwise_left_shift
    bitwise_right_shift""")

# OpenCL's bounds. logaddexp is an exp, a log1p and a sum that can cancel a little.
ULPS = {
    name: bound
    for bound, text in {
        2: "log1p",
        3: "exp expm1 log log2 log10",
        4: "sin cos sinh cosh asin acos asinh acosh hypot",
        5: "tan tanh atan atanh",
        6: "atan2 angle",
        16: "pow erf erfc logaddexp",
    }.items()
    for name in names(text)
}
# A complex function is several real ones. Each part is within its own bound, except where a formula
# cancels: there a negative bound counts in units of the larger part.
COMPLEX_ULPS = dict.fromkeys(
    names("log log2 log10 exp sin cos tan sinh cosh tanh asin acos atan asinh acosh atanh"), 16
)
COMPLEX_ULPS |= {"abs": 4, "sign": 5, "sqrt": 4, "angle": 6, "log1p": -4, "expm1": -16, "pow": -48}


# The reference operations.


def code_of(dtype):
    return np.dtype(dtype).str[1:]


def clamped(numbers, dtype):
    limits = np.iinfo(dtype)
    return np.array([min(max(n, limits.min), limits.max) for n in numbers], dtype)


def saturating(combine):
    def function(x, y):
        dtype = np.result_type(x, y)
        if dtype.kind not in "iu":
            raise TypeError
        pairs = np.broadcast(np.array(x, object), np.array(y, object))
        return clamped([combine(int(a), int(b)) for a, b in pairs], dtype)

    return function


def from_math(function):
    return lambda x: np.array([function(v.item()) for v in x], np.sin(x).dtype)


def complex_of(real, imaginary):
    return np.stack(np.broadcast_arrays(real, imaginary), -1).view(np.result_type(real, 1j))[..., 0]


def multiply(x, y):
    result = np.multiply(x, y)
    if result.dtype.kind != "c":
        return result
    # NumPy's own formula, which its vector loops fuse on some processors.
    x, y = np.asarray(x).astype(result.dtype), np.asarray(y).astype(result.dtype)
    return complex_of(x.real * y.real - x.imag * y.imag, x.real * y.imag + x.imag * y.real)


def log1p(x):
    result = np.log1p(x)
    if x.dtype.kind != "c":
        return result
    # kiln: a complex log1p is accurate near zero, where NumPy's adds the 1 first.
    near_zero = np.log1p(x.real * (2 + x.real) + x.imag**2) / 2
    return complex_of(np.where(np.abs(x) < 0.5, near_zero, result.real), result.imag)


def clip(x, low, high):
    result = np.clip(x, low, high)
    if result.dtype.kind != "c":
        return result
    # kiln: a complex bound whose imaginary part is NaN gives NaN, as it does in maximum.
    x, low, high = (np.asarray(v).astype(result.dtype) for v in (x, low, high))
    return np.minimum(np.maximum(x, low), high)


def nextafter(x, y):
    result = np.nextafter(x, y)
    # kiln: a half's step from one zero to the other changes the sign, as a float's does.
    return np.where(x == y, np.asarray(y).astype(result.dtype), result)


def power(x, y):
    dtype = np.result_type(x, y)
    if dtype.kind != "i" or np.isscalar(y):
        return np.pow(x, y)
    # kiln: a negative element as an exponent truncates, where NumPy raises.
    result = np.pow(x, np.where(y < 0, y & np.ones_like(y), y))
    return np.where((y < 0) & (np.abs(np.array(x, float)) != 1), np.zeros_like(result), result)


def reciprocal(x):
    # kiln: the reciprocal of an integer zero is zero.
    result = np.reciprocal(x)
    return result if x.dtype.kind in "fc" else np.where(x == 0, np.zeros_like(result), result)


def astype(x, dtype):
    if x.dtype.kind not in "fc" or np.dtype(dtype).kind not in "iu":
        return x.astype(dtype)
    # kiln: floats saturate and NaN gives zero, where NumPy leaves the result to the processor.
    return clamped([int(v) for v in np.nan_to_num(x.real.astype(float))], dtype)


REFERENCES = {
    "add_sat": saturating(operator.add),
    "sub_sat": saturating(operator.sub),
    "clip": clip,
    "nextafter": nextafter,
    "erf": from_math(math.erf),
    "erfc": from_math(math.erfc),
    "log1p": log1p,
    "multiply": multiply,
    "pow": power,
    "reciprocal": reciprocal,
    "square": lambda x: multiply(x, x) if x.dtype.kind == "c" else np.square(x),
}


def with_float_scalars(name, operands):
    """kiln: a narrow C++ scalar is weak, but keeps its type among integers, bools and scalars."""
    first = 1 if name == "where" else 0
    promoted = operands[first:]
    scalars = [np.dtype(type(x)) for x in promoted if isinstance(x, (float, complex, np.inexact))]
    if any(isinstance(x, np.ndarray) and x.dtype.kind in "fc" for x in promoted):
        promoted = [x.item() if isinstance(x, np.inexact) else x for x in promoted]
    elif any(isinstance(x, np.inexact) for x in promoted):
        promoted = [np.asarray(x).astype(np.result_type(*scalars)) for x in promoted]
    return [*operands[:first], *promoted]


def evaluate(name, operands):
    function = REFERENCES.get(name) or getattr(np, name)
    operands = with_float_scalars(name, operands)
    result = function(*operands)
    dtype = result.dtype
    is_complex = any(map(np.iscomplexobj, operands))
    if dtype.kind not in "fc" or name not in (COMPLEX_ULPS if is_complex else ULPS):
        return result
    loop = np.result_type(dtype, 1j) if is_complex else dtype
    operands = [np.asarray(x).astype(loop) for x in operands]
    result = function(*operands)
    # The bounds count from the true value, which NumPy itself misses by a little.
    widest = np.clongdouble if is_complex else float if name in ("erf", "erfc") else np.longdouble
    precise = function(*[x.astype(widest) for x in operands]).astype(dtype)
    precise = np.where(np.isfinite(np.broadcast_arrays(*operands)).all(0), precise, result)
    if is_complex:
        # kiln: no step of sign or log1p overflows where the result does not. Those of expm1 do.
        return result if name == "expm1" else precise
    np.testing.assert_allclose(
        result, precise, rtol=16 * np.finfo(dtype).eps, atol=np.finfo(dtype).tiny, err_msg=name
    )
    return precise


def loop_of(name, operands, result):
    """The one type that NumPy converts the operands to, or "-" if there is none."""
    if name in COMPARISONS:
        if {"u", "i"} == {x.dtype.kind for x in operands} and np.result_type(*operands) == "f8":
            return "-"
        loop = code_of(np.result_type(*operands))
    else:
        keeps_type = name in CLASSIFIERS or (
            len(operands) == 1 and name != "logical_not" and operands[0].dtype.kind == "c"
        )
        loop = code_of(operands[0].dtype if keeps_type else result.dtype)
    first = 1 if name == "where" else 0
    converted = [*operands[:first], *[x.astype(loop) for x in operands[first:]]]
    np.testing.assert_array_equal(evaluate(name, converted), result, err_msg=name)
    return loop


# The inputs.


def edge_values(code):
    """The values whose every pair goes through each binary operation."""
    if code == "b1":
        return [False, True]
    if code in INTEGERS:
        limits = np.iinfo(code)
        others = [limits.min, -1, -11] if limits.min else [limits.max // 2 + 1, 2, 11]
        return [limits.max, *others, 0, 1, 4, limits.bits - 1, limits.bits]
    limits = np.finfo(code)
    if code in COMPLEX:
        unusual = [complex(np.nan, 1), complex(-np.inf, 0), complex(-0.0, 0), complex(0, np.inf)]
        unusual += [complex(1, np.nan), complex(limits.max, limits.max / 2)]
        return [1 + 2j, 1 - 0.1j, *unusual, 1, -7.25 + 1e-3j, 1e-20 - 3e-20j]
    unusual = [np.nan, -np.inf, -0.0, limits.max, np.inf, 0.0, limits.smallest_subnormal]
    return [
        *unusual,
        1,
        -1,
        2,
        -3,
        0.1,
        0.5,
        -7.25,
        *([1e4, -1e-6] if code == "f2" else [1e10, -1e-20]),
    ]


def complex_values(code):
    """Each side of each branch cut, the limits, and the places where a formula changes."""
    limits = np.finfo(code)
    parts = [np.nan, np.inf, -np.inf, 0.0, -0.0, 1, -1, -0.5, 2, limits.max, -limits.tiny / 8]
    values = [complex(*pair) for pair in itertools.product(parts, parts)]
    overflow = math.log(limits.max)
    others = [0.6 + 0.8j, -0.7 - 0.71j, 1.2 + 0.3j, 1e-5 - 3e-6j, -1e-20 + 1e-9j, 2.5 - 1.5j]
    others += [
        -19 + 3j,
        21 - 0.1j,
        33 + 1e5j,
        1 + 1e-9j,
        1 + 1e-4j,
        -0.999 + 1e-3j,
        -2,
        0.45 + 0.45j,
    ]
    others += [overflow + 0.2 + 0.8j, -overflow - 0.9 + 0.8j, 1.5 * overflow + 1j * limits.tiny]
    others += [0.5 / limits.eps + 1j, -2 / limits.eps - 1j, 1e19 - 1e20j]
    return [*values, *others, *(complex(z.imag, z.real) for z in map(complex, others))]


def small_values(code):
    """Operands for complex powers, which lose a digit for each digit of the exponent."""
    if code not in COMPLEX:
        return np.array([0, 1, 2, 3, 0, 1, 4, 2]).astype(code)
    return [0, 1 + 2j, -2, 3, 0.5, -1.5j, 5, complex(np.nan, 1)]


def many_values(code):
    """The values for unary operations and conversions."""
    if code in COMPLEX:
        return complex_values(code)
    values = edge_values(code)
    if code in INTEGERS:
        # The last ones round differently if a conversion to float rounds twice.
        wanted = [2, -2, 127, 128, 255, 256, -129, 65535, 2**24 + 1, 2**31, 2**32, 2**53 + 1]
        wanted += [2049, 2051, 65519, 65520]
        wanted += [2**31 + 2**7 + 1, 2**62 + 2**38 + 1, -(2**62) - 2**38 - 1, 2**63 + 2**39 + 1]
        values += [n for n in wanted if np.iinfo(code).min <= n <= np.iinfo(code).max]
    elif code != "b1":
        limits = np.finfo(code)
        values += [
            -np.nan,
            limits.min,
            limits.tiny,
            -limits.tiny / 4,
            limits.eps,
            1 - limits.epsneg,
        ]
        values += [1 + limits.eps, 0.5 - limits.epsneg / 2, -0.5, 1.5, 2.5, -0.999, 1e-5, 0.75]
        values += [np.pi, np.pi / 2, 5.5, 9, 26, 88.5, 89.25, -100, 709.5, 710.25, -740, 1e5, 1e22]
        values += [2e-4, -3e-3, 0.04, 15.5, 124.9, -125.1, 4e4]
        # Ties between halves, and what only a double can tell from them.
        ties = [1 + 2**-11, 1 + 3 * 2**-11, 65520, 2**-25, 3 * 2**-25]
        values += [tie * factor for tie in ties for factor in (1, 1 + 2**-40, 2**-40 - 1)]
        for bits in (7, 8, 15, 16, 31, 32, 63, 64):
            edge = np.array(2.0**bits, code)
            values += [edge, np.nextafter(edge, -edge), -edge]
    return values


def text_of(value):
    if isinstance(value, np.complexfloating):
        return f"{text_of(value.real)},{text_of(value.imag)}"
    if isinstance(value, np.floating):
        return str(value).removesuffix(".0")
    return str(int(value))


def words_of(values, keep_nan_sign=False):
    words = [
        "-nan" if keep_nan_sign and np.isrealobj(v) and v != v and np.signbit(v) else text_of(v)
        for v in values.flat
    ]
    runs = [(word, len(list(run))) for word, run in itertools.groupby(words)]
    return " ".join(word if count == 1 else f"{word}*{count}" for word, count in runs)


def scalar_word(value):
    if isinstance(value, bool):
        return f"b1={int(value)}"
    if isinstance(value, int):
        return f"{'i8' if value < 2**63 else 'u8'}={value}"
    number = np.asarray(value)[()]
    return f"{code_of(number.dtype)}={text_of(number)}"


class Table:
    """The lines of the file. In a case, a string names an array and anything else is a scalar."""

    def __init__(self):
        self.lines = []
        self.arrays = {}

    def line(self, *head, tail=""):
        self.lines.append(" ".join([*map(str, head), ":", tail]).rstrip())

    def array(self, name, code, values):
        self.arrays[name] = np.array(values, code)
        self.line("array", name, code, tail=words_of(self.arrays[name], keep_nan_sign=True))

    def case(self, name, operands, result, loop="-", with_values=True):
        words = [x if isinstance(x, str) else scalar_word(x) for x in operands]
        code = "error" if result is None else code_of(result.dtype)
        values = words_of(result) if with_values and result is not None else ""
        self.line(name, loop, code, *words, tail=values)

    def values_of(self, operands):
        return [self.arrays[x] if isinstance(x, str) else x for x in operands]

    def array_cases(self, calls, converting):
        """The calls that NumPy accepts: those that convert an operand, or else the others."""
        for name, *operands in calls:
            values = self.values_of(operands)
            try:
                result = evaluate(name, values)
            except TypeError:
                continue
            loop = loop_of(name, values, result)
            promoted = values[1:] if name == "where" else values
            if converting == any(code_of(x.dtype) != loop for x in promoted):
                self.case(name, operands, result, loop)

    def scalar_cases(self, calls, with_values=True):
        for name, *operands in calls:
            try:
                result = evaluate(name, self.values_of(operands))
            except TypeError:
                continue
            except (OverflowError, ValueError):
                result = None
            self.case(name, operands, result, with_values=with_values)


# The sections of the file.


def write_arrays(table):
    for code in TYPES:
        edges = np.array(edge_values(code), code)
        table.array(f"x_{code}", code, np.repeat(edges, len(edges)))
        table.array(f"y_{code}", code, np.tile(edges, len(edges)))
        table.array(f"z_{code}", code, np.random.RandomState(1).choice(edges, len(edges) ** 2))
        table.array(f"many_{code}", code, many_values(code))
        table.array(f"small_{code}", code, small_values(code))
        if code in COMPLEX:
            table.array(f"base_{code}", code, np.repeat(small_values(code), 8))
            table.array(f"power_{code}", code, np.tile(small_values(code), 8))
        table.array(f"p_{code}", code, edges.take([0, 1, 2, 3, 0, 1, 4, 13], mode="wrap"))
        table.array(f"q_{code}", code, edges.take([0, 1, 0, 6, 2, 12, 3, 11], mode="wrap"))


def result_code(name, kinds):
    operands = [WEAK[kind] if kind in WEAK else np.ones(1, kind) for kind in kinds]
    # kiln: one operand must be an array.
    if all(kind in WEAK for kind in kinds):
        return "-"
    try:
        if name.endswith("="):
            operands = with_float_scalars(name, operands)
            return code_of(getattr(np, name[:-1])(*operands, out=np.ones(1, kinds[0])).dtype)
        return code_of(evaluate(name, operands).dtype)
    except TypeError:
        return "-"


def write_types(table):
    rows = [(name,) for name in UNARY]
    rows += itertools.product(BINARY, KINDS)
    rows += itertools.product([name + "=" for name in IN_PLACE], TYPES)
    rows += itertools.product(["where"], ["b1", "f8"], KINDS)
    rows += itertools.product(["clip"], TYPES, KINDS)
    for name, *leading in rows:
        results = [result_code(name, [*leading, last]) for last in KINDS]
        table.line("types", name, *leading, tail=" ".join(results))


def write_one_type(table, code):
    x, y, z, many = (f"{name}_{code}" for name in ("x", "y", "z", "many"))
    table.line("group", "unconverted", code)
    calls = [(name, many) for name in UNARY] + [(name, x, y) for name in BINARY]
    if code in COMPLEX:
        calls[calls.index(("pow", x, y))] = ("pow", f"base_{code}", f"power_{code}")
    table.array_cases([*calls, ("clip", z, x, y), ("where", z, x, y)], converting=False)
    for target in TYPES:
        if target != code:
            table.case("astype", [many], astype(table.arrays[many], target))


def write_pair(table, left, right):
    p, q = f"p_{left}", f"q_{right}"
    table.line("group", "converted", left, right)
    calls = [(name, p, q) for name in BINARY]
    if left in COMPLEX or right in COMPLEX:
        calls[calls.index(("pow", p, q))] = ("pow", f"small_{left}", f"small_{right}")
    calls += [("where", q, p, q), ("clip", p, q, f"q_{left}")]
    if left == right:
        calls += [(name, p) for name in UNARY]
    table.array_cases(calls, converting=True)


def write_scalars(table, code):
    x = f"p_{code}"
    extreme = int(np.iinfo(code).max) if code in INTEGERS else 2**24 + 1
    table.line("group", "scalars", code)
    calls = [("multiply", x, s) for s in (True, extreme, np.float32(1.0000001), math.pi)]
    calls += [("subtract", 3, x), ("subtract", x, 0.1), ("divide", x, -300), ("divide", 7, x)]
    calls += [
        ("floor_divide", x, 3),
        ("remainder", 100, x),
        ("pow", x, 2),
        ("pow", 2, f"small_{code}" if code in COMPLEX else x),
    ]
    calls += [("less", x, 0.1), ("equal", -math.inf, x), ("maximum", x, math.nan)]
    calls += [("logical_and", x, 256), ("logical_or", 0.0, x), ("bitwise_left_shift", 1, x)]
    calls += [("where", x, -math.inf, math.nan), ("where", x, 5, x), ("clip", x, 1, 100)]
    calls += [("clip", x, np.float32(0.5), 1000), ("hypot", x, 300)]
    if code in ("u1", "f2", "f4", *COMPLEX):
        calls += [("multiply", x, 0.1 - 3j), ("divide", np.complex64(1 + 0.1j), x)]
        calls += [("add", x, np.float16(0.1)), ("equal", x, 1 + 2j)]
    table.scalar_cases(calls)


def write_ranges(table):
    table.line("group", "ranges")
    for code, scalar in [("u1", 256), ("u1", -1), ("i1", -128), ("i1", 128), ("u8", -1)]:
        x = f"p_{code}"
        calls = [call for name in BINARY for call in [(name, x, scalar), (name, scalar, x)]]
        calls += [("clip", x, scalar, 100), ("clip", x, 1, scalar)]
        table.scalar_cases(calls, with_values=False)


def write_creation(table):
    table.line("group", "creation")
    f4 = np.float32
    ranges = {
        "u1": [(250, 260, 1), (5, 0, -1), (0, -5, -1), (256, 300, 1), (255, 256, 1), (9, 0, 1)],
        "i4": [(-7, 8, 3), (7, -8, -3), (0.5, 5, 1.5), (-3, 3, 0.5), (0, 0, 1)],
        "i8": [(2**63 - 4, 2**63 - 1, 1), (-(2**63), 2**63 - 1, 2**62), (0, 1, 5)],
        "u8": [(2**64 - 4, 2**64 - 1, 1)],
        "f4": [(0, 2, 0.1), (1, -1, -0.3), (-1000, 3000, 1000.1), (2**24, 2**24 + 6, 1)],
        "f8": [(0, 2, 0.1), (1, 1.3, 0.1), (-0.0, 3, 1), (0, 1, math.inf), (0, -1, math.inf)],
    }
    ranges["f4"] += [(f4(0), f4(0.3), f4(0.1)), (0, f4(0.6), f4(0.1)), (f4(0.1), 1, f4(0.3))]
    ranges["f8"] += [(0, 1e-300, 1e300), (0, 1, 0), (0, math.inf, 1), (math.nan, 1, 1)]
    ranges["f2"] = [(0, 2, 0.1), (2040, 2060, 1)]
    ranges["c8"] = [(1, -1, -0.3)]
    spaces = [(0.0, 1.0, 11, True), (0.1, -7.3, 23, False), (2.0, 3.0, 1, True)]
    spaces += [(2.0, 3.0, 0, True), (-5.0, 5.0, 8, True), (1.0, 1.0, 3, True), (0.0, 1.0, -1, True)]
    odd_spaces = [(0.0, 5e-324, 4, True), (0.0, math.inf, 3, True), (-0.0, -1.0, 3, False)]
    eyes = [(3, 3, 0), (2, 5, 1), (5, 2, -2), (3, 3, 3), (3, 3, -(2**40)), (0, 4, 0), (1, 1, 0)]
    fills = [True, -1, 255, 2**24 + 1, 2**63 - 1, 2.75, f4(0.1)]

    calls = [("arange", code, given) for code, rows in ranges.items() for given in rows]
    calls += itertools.product(["linspace"], ["i4", "f2", "f4", "f8"], spaces)
    calls += [("linspace", code, (1 - 2j, 3.5j, 5, True)) for code in COMPLEX]
    calls += itertools.product(["linspace"], ["f4", "f8"], odd_spaces)
    calls += itertools.product(["eye"], ["b1", "f4"], eyes)
    calls += [("eye", code, (2, 3, 1)) for code in ("f2", "c16")]
    calls += [("full", code, (3, 0.1 - 2j)) for code in ("b1", *COMPLEX)]
    calls += [("full", code, (3, value)) for code in TYPES for value in fills]
    calls += [("full", code, (3, v)) for code in ["b1", "f4"] for v in (-0.0, math.nan, 1e300)]
    for name, code, given in calls:
        try:
            result = getattr(np, name)(*given, dtype=code)
        except (OverflowError, ValueError, ZeroDivisionError):
            result = None
        # The loop column holds the type that is asked for.
        table.case(name, given, result, loop=code)


def main():
    warnings.simplefilter("ignore", RuntimeWarning)
    assert np.finfo(np.longdouble).eps < np.finfo(np.float64).eps, "needs a wide long double"
    table = Table()
    table.lines.append(f"# Written by make_expected.py with NumPy {np.__version__}.")
    for name, bound in ULPS.items():
        table.line("ulps", name, bound)
    for name, bound in COMPLEX_ULPS.items():
        table.line("ulps", "complex_" + name, bound)
    write_types(table)
    write_arrays(table)
    for code in TYPES:
        write_one_type(table, code)
        write_scalars(table, code)
    for left, right in itertools.product(TYPES, TYPES):
        write_pair(table, left, right)
    write_ranges(table)
    write_creation(table)
    Path(__file__).with_name("expected.txt").write_text("\n".join(table.lines) + "\n")


if __name__ == "__main__":
    main()
