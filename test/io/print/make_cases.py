"""Writes arrays, and what NumPy prints for them, for print_test.cpp.

Usage: python3 make_cases.py [RANDOM_CASES] > numpy_cases.txt

A case is a line with the type and the extents, a line of values that repeat to fill the array,
the printed text, and a line that holds "=". A complex value is two numbers.
"""

import sys

import numpy as np

NAN, INF = np.nan, np.inf
INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
FLOAT_LISTS = [
    [0.0, -0.0],
    [1, 2.5, -30.125],
    [0.1, 1 / 3, 2 / 3],
    [0.999999999, 0.001953125],
    [1, 1000],
    [1, 1001],
    [1e-4, 2e-4],
    [9e-5, 0],
    [999999, 5000],
    [1e6, 5000],
    [99999999, 1e6],
    [1e8, 1e6],
    [0.1, 1.2345678e10],
    [9.9999999999e20, 1],
    [NAN],
    [NAN, -INF],
    [1, NAN, INF],
    [1.25, -INF],
    [1e-10, NAN, -INF],
]
FLOATS_ALONE = [0, -0.0, 1, 0.1, 1 / 3, 1e-4, 9e-5, 999999, 1e6, 9.5e15, 1e16, -1.5e30, NAN, -INF]
SHAPES = [
    (0,),
    (2, 0),
    (1, 1, 1),
    (2, 2, 2, 2),
    (2, 40),
    (1000,),
    (1001,),
    (6, 200),
    (200, 6),
    (7, 150),
    (7, 2, 100),
    (1,) * 15 + (30,),
]


def write_case(dtype, values, shape=None):
    values = np.array(values, dtype=dtype)
    shape = values.shape if shape is None else shape
    print(dtype, *shape)
    numbers = values.reshape(-1).view(values.real.dtype)
    print(*(int(number) if dtype == "bool" else number for number in numbers))
    print(np.resize(values, shape))
    print("=")


def write_random_case(rng):
    dtype = str(rng.choice(["float32", "float64"]))
    count = rng.integers(1, 8)
    values = np.round(rng.normal(size=count), rng.integers(0, 12))
    values *= 10.0 ** rng.choice([0, 0, rng.integers(-6, 10), rng.integers(-40, 30)])
    values[rng.random(count) < 0.05] = rng.choice([NAN, INF, -INF])
    write_case(dtype, values, tuple(rng.integers(1, 9, size=rng.choice([0, 1, 1, 1, 2]))))


def write_halves():
    for values in [*FLOAT_LISTS, *FLOATS_ALONE, [999.5, 1], [1000, 2], 999.5, 1000, [6e-8, 65504]]:
        write_case("float16", values)
    # At a power of two, the shortest digits need not be the nearest.
    for exponent in range(-24, 16):
        write_case("float16", 2.0**exponent)
    write_case("float16", np.arange(1, 0x7C00, 257, np.uint16).view(np.float16))


def write_complex_numbers(dtype):
    for real, imaginary in zip(FLOAT_LISTS, FLOAT_LISTS[1:] + FLOAT_LISTS[:1], strict=True):
        write_case(dtype, [complex(x, -y) for x in real for y in imaginary])
    for real, imaginary in zip(FLOATS_ALONE, reversed(FLOATS_ALONE), strict=True):
        write_case(dtype, complex(real, imaginary))
    write_case(dtype, [0.5 + 1j, -1.125j, 10], (40, 40))


def main():
    for values, shape in [([1], ()), ([0], ()), ([1], (2,)), ([1, 0], (30,))]:
        write_case("bool", values, shape)
    for dtype in INTEGERS:
        limits = np.iinfo(dtype)
        write_case(dtype, [limits.min, 65, limits.max], (9,))
        write_case(dtype, limits.max)
    for dtype in ("float32", "float64"):
        limits = np.finfo(dtype)
        for values in [*FLOAT_LISTS, *FLOATS_ALONE, [limits.smallest_subnormal, 1, limits.max]]:
            write_case(dtype, values)
        write_case(dtype, [0.5, 1.125, 10], (30,))
        write_case(dtype, [1 / 3, 1e-9], (40, 40))
        # The middle is not shown, so it does not choose the notation.
        write_case(dtype, [1, 2, 3, 1e20, 4, 5, 6], (7 * 200,))
    with np.errstate(over="ignore"):
        write_halves()
    write_complex_numbers("complex64")
    write_complex_numbers("complex128")
    for shape in SHAPES:
        write_case("int32", range(-1, 12), shape)
    rng = np.random.default_rng(1)
    for _ in range(int(sys.argv[1]) if len(sys.argv) > 1 else 80):
        write_random_case(rng)


if __name__ == "__main__":
    main()
