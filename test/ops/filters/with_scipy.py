"""Compares kiln with NumPy and SciPy on seeded inputs, through call_by_name.cpp.

Usage: with_scipy.py CALL_BY_NAME GROUP... The exit status is 77 if there is no SciPy. Only the
first call of a function on some element types may compile.
"""

import itertools
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

try:
    import numpy as np
    from scipy import ndimage, signal
except ImportError:
    sys.exit(77)

MODES = ["reflect", "constant", "nearest", "mirror", "wrap", "grid-constant", "grid-wrap"]
PARTS = ["full", "same", "valid"]
TOLERANCE = {"e": 4e-3, "f": 2e-6, "F": 2e-6, "d": 1e-13, "D": 1e-13}


class Kiln:
    def __init__(self, program, folder):
        self.folder = folder
        self.warm = set()
        self.checks = 0
        self.failures = 0
        self.process = subprocess.Popen(
            [program], cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )

    def __call__(self, name, arrays, *numbers):
        for number, array in enumerate(arrays):
            np.save(self.folder / f"{number}.npy", np.array(array, order="C"))
        self.call = f"{name} {[f'{a.dtype}{a.shape}' for a in arrays]} {numbers}"
        print(name, len(arrays), *map(float, numbers), file=self.process.stdin, flush=True)
        answer = self.process.stdout.readline()
        assert answer[:1].isdigit(), f"{self.call}: {answer}"
        key = (name, *(array.dtype for array in arrays))
        self.require(int(answer) == 0 or key not in self.warm, "it compiled again")
        self.warm.add(key)
        paths = sorted(self.folder.glob("r?.npy"))
        results = [np.load(path) for path in paths]
        for path in paths:
            path.unlink()
        return results if len(results) > 1 else results[0]

    def require(self, holds, complaint):
        self.checks += 1
        if not holds:
            self.failures += 1
            print(f"{self.call}: {complaint}", flush=True)

    def agree(self, actual, expected, dtype=None, within=None, scale=1e-30):
        """Errors count against `scale` or the largest finite value, and for integers against 1."""
        expected = np.asarray(expected)
        wanted = (np.dtype(dtype or expected.dtype), expected.shape)
        if (actual.dtype, actual.shape) != wanted:
            return self.require(False, f"gave {actual.dtype}{actual.shape}, not {wanted}")
        finite = np.isfinite(expected)
        same_specials = np.array_equal(actual[~finite], expected[~finite], equal_nan=True)
        is_inexact = actual.dtype.char in TOLERANCE
        scale = np.abs(expected[finite]).max(initial=scale) if is_inexact else 1
        error = np.abs(actual[finite].astype(complex) - expected[finite]).max(initial=0) / scale
        allowed = TOLERANCE.get(actual.dtype.char, 0) if within is None else within
        return self.require(
            same_specials and error <= allowed,
            f"the error is {error:.3g} of {allowed:.3g}; NaN and inf agree: {same_specials}",
        )


def values(shape, dtype="f"):
    dtype = np.dtype(dtype)
    if dtype.kind in "iu":
        return rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)
    real = rng.standard_normal(shape)
    return np.asarray(real + 1j * rng.standard_normal(shape) if dtype.kind == "c" else real, dtype)


def spoiled(x, *specials):
    x = x.copy()
    x.flat[rng.choice(x.size, len(specials), replace=False)] = specials
    return x


def wide(x):
    return x.astype(np.result_type(x, np.float64)) if x.dtype.kind in "fc" else x


def convolutions():
    def check(x, y):
        for name, (number, part) in itertools.product(["convolve", "correlate"], enumerate(PARTS)):
            expected = getattr(np, name)(wide(x), wide(y), part)
            # A lone sum may be far smaller than such sums usually are.
            usual = min(x.size, y.size) ** 0.5
            kiln.agree(kiln(name, [x, y], number), expected, np.result_type(x, y), scale=usual)

    short = [(1, 1), (9, 4), (4, 9), (5, 9), (8, 8), (1, 7), (3000, 31), (300, 700)]
    for n, m in [*short, (2049, 2049), (2100, 5000), (70_000, 2500), (30_000, 200)]:
        check(values(n), values(m))
    x, y = values(()), values(3)
    kiln.agree(kiln("convolve", [x, y], 0), np.convolve(x, y))
    for dtype, (n, m) in itertools.product("dF", [(40, 6), (6, 40), (9000, 2100)]):
        check(values(n, dtype), values(m, dtype))
    check(values(3000, "h"), values(2500, "h"))
    check(values(50, "B"), values(5, "d"))
    check(values(50, "e"), values(5, "e"))
    for n, m in [(200, 7), (12_000, 2100)]:
        check(spoiled(values(n), np.nan, np.inf), values(m))
        check(values(n), spoiled(values(m), np.inf))
    for shape, window in [((7,), (3,)), ((5, 6), (2, 6)), ((2, 3, 4), (1, 2, 3)), ((3,), (0,))]:
        x = values(shape)
        expected = np.lib.stride_tricks.sliding_window_view(x, window)
        kiln.agree(kiln("sliding_window_view", [x], *window), expected, within=0)


def recursive_filters():
    def compare(actual, plain, exact):
        """kiln may be a few times as far from the exact result as SciPy is in the same type."""
        for mine, theirs, right in zip(actual, plain, exact, strict=True):
            finite = np.isfinite(right)
            scale = np.abs(right[finite]).max(initial=1e-30)
            noise = float(np.abs(theirs[finite] - right[finite]).max(initial=0) / scale)
            kiln.agree(mine, right, theirs.dtype, 8 * noise + 2 * TOLERANCE[mine.dtype.char])

    def check(name, coefficients, x, axis, state_shape):
        dtype = np.result_type(*coefficients, x, "f")
        state = values(state_shape, dtype)
        reference = getattr(signal, name)
        longer = [c.astype("g") for c in coefficients] + [x.astype(np.result_type(x, "g"))]
        first = state.astype(longer[-1].dtype)
        compare(
            kiln(name, [x, *coefficients, state], axis),
            reference(*coefficients, x, axis, state),
            reference(*longer, axis, first),
        )
        compare(
            [kiln(name, [x, *coefficients], axis)],
            [reference(*coefficients, x, axis)],
            [reference(*longer, axis)],
        )

    def ratio(b, a, x, axis=-1):
        real = x.real.dtype if x.dtype.kind in "fc" else float
        state_shape = list(x.shape)
        state_shape[axis] = max(len(b), len(a)) - 1
        check("lfilter", [np.asarray(b, real), np.asarray(a, real)], x, axis, state_shape)

    def sections(sos, x, axis=-1):
        real = x.real.dtype if x.dtype.kind in "fc" else float
        state_shape = list(x.shape)
        state_shape[axis] = 2
        check("sosfilt", [np.asarray(sos, real)], x, axis, [len(sos), *state_shape])

    layouts = [((1,), 0), ((3,), 0), ((100,), 0), ((40_003,), 0), ((3, 17_000), 1)]
    layouts += [((17_001, 2), 0), ((4, 50, 5), 1), ((300, 21), -1), ((33, 70), 0)]
    comb = np.r_[2, np.zeros(38), 0.2, -1.1]
    for shape, axis in layouts:
        for b, a in [
            ([0.1], [1, -0.9]),
            ([2, 1, 0.5], [4, 1]),
            signal.butter(5, 0.3),
            signal.butter(11, 0.5),
            ([3], [2]),
            (values(30), [2]),
            (values(25), [2, -0.5, 0.3]),
            ([1, 0.5], comb),
        ]:
            ratio(b, a, values(shape), axis)
        for order in [2, 5, 8, 18]:
            sections(signal.butter(order, 0.2, output="sos"), values(shape), axis)
    ratio(values(2500), [1, 0.5], values((6000, 2)), 0)
    for dtype in "FB":
        ratio(*signal.butter(3, 0.3), values((2, 20_000), dtype))
        ratio(values(20), [1, 0.5], values((50, 2), dtype), 0)
        sections(signal.butter(4, 0.3, output="sos"), values((20_000, 2), dtype), 0)

    # Narrow filters, whose transition matrices are badly conditioned, and two that never forget.
    for order, corner in [(2, 1e-4), (4, 0.004), (6, 0.01), (8, 0.02), (8, 0.05), (16, 0.2)]:
        ratio(*signal.butter(order, corner), values(60_000, "d"))
    for kind, corner, dtype in itertools.product(["low", "high"], [0.01, 0.001], "fd"):
        sections(signal.butter(6, corner, kind, output="sos"), values(60_000, dtype))
    ratio([1], [1, -1], values(40_000, "d"))
    ratio([1], [1, -2 * np.cos(0.1), 1], values(40_000, "d"))
    # An unstable filter whose powers overflow, though its output does not.
    late = np.r_[np.zeros(39_990), np.ones(10)]
    b, a = np.array([1.0]), np.array([1.0, -2])
    kiln.agree(kiln("lfilter", [late, b, a], 0), signal.lfilter(b, a, late))

    for n in [50, 40_000]:
        ratio([1, 2, 3], [1], spoiled(values(n), np.nan))
        ratio([1, 2, 3], [1, 0.5], spoiled(values(n), np.nan))
        sections(signal.butter(4, 0.3, output="sos"), spoiled(values(n), np.nan))

    # SciPy refuses an empty block, or leaves its state undefined. In kiln the state stays.
    for b, a in [(values(3), values(3)), (values(3), values(1)), (values(30), values(2))]:
        state = values((2, len(b) - 1))
        y, last = kiln("lfilter", [values((2, 0)), b, a, state], 1)
        kiln.agree(y, values((2, 0)))
        kiln.agree(last, state, within=0)
        kiln.agree(kiln("lfilter", [values((0, 5)), b, a], 1), values((0, 5)))


def image_filters():
    def check(name, x, mode, arrays, numbers, *arguments, within=None, **keywords):
        expected = getattr(ndimage, name)(wide(x), *arguments, mode=mode, cval=3, **keywords)
        actual = kiln(f"ndimage.{name}", [x, *arrays], MODES.index(mode), 3, *numbers)
        kiln.agree(actual, expected, x.dtype, within, scale=1)

    def check_all(x, window, mode):
        weights = values(window, {"B": "d", "F": "f"}.get(x.dtype.char, x.dtype))
        if x.dtype.kind in "iu":
            weights = (weights % 3 - 1).astype(weights.dtype)
        # Far outside a short axis, SciPy's own filters of several axes misplace `reflect`.
        if mode != "reflect" or all(w <= 4 * n for w, n in zip(window, x.shape, strict=True)):
            check("correlate", x, mode, [weights], [], wide(weights))
            check("convolve", x, mode, [weights], [], wide(weights))
            if x.dtype.kind != "c" and (x.ndim > 1 or window[0] <= x.size):
                check("median_filter", x, mode, [], window, window, within=0)
        check("uniform_filter", x, mode, [], window, window)
        for name in ["minimum_filter", "maximum_filter"] * (x.dtype.kind != "c"):
            check(name, x, mode, [], window, window, within=0)
        sigmas = [(w - 1) / 3 for w in window]
        # SciPy truncates each pass over integers, at times from just below a whole number.
        within = x.ndim if x.dtype.kind in "iu" else None
        check("gaussian_filter", x, mode, [], [4, *sigmas, 0], sigmas, within=within)
        check("sobel", x, mode, [], [x.ndim // 2], x.ndim // 2)

    cases = [((9, 11), (3, 3)), ((7, 70), (4, 2)), ((3, 4), (7, 9)), ((2, 2), (21, 1))]
    cases += [((2500,), (5,)), ((1, 5), (3, 6)), ((12, 300), (5, 5)), ((70, 90), (7, 7))]
    cases += [((10, 9, 3), (3, 3, 1)), ((4, 9, 66), (3, 2, 1)), ((3, 4, 2, 5), (2, 3, 1, 3))]
    cases += [((2, 9, 130), (1, 12, 2)), ((10, 90, 3), (2, 5, 1)), ((8, 129), (2, 300))]
    for mode, (shape, window) in itertools.product(MODES, cases):
        check_all(values(shape), window, mode)
    check_all(values((5, 6)), (1, 1), "reflect")
    check_all(values((0, 6)), (3, 3), "mirror")
    for dtype, mode in itertools.product("BhdF", ["constant", "reflect"]):
        check_all(values((20, 37), dtype), (3, 3), mode)
        check_all(values((20, 37), dtype), (8, 7), mode)
        check_all(values((9, 140), dtype), (3, 4), mode)
    check_all(values((20, 37), "e"), (3, 3), "nearest")
    for mode, dtype in itertools.product(MODES[:5], "fB"):
        x = values((250, 3, 40), dtype)
        for name in ["uniform_filter", "minimum_filter", "maximum_filter"]:
            check(name, x, mode, [], (101, 1, 130), (101, 1, 130))
    for orders in [(1, 0), (2, 3)]:
        x = values((20, 30))
        check(
            "gaussian_filter", x, "wrap", [], [2.5, 1.5, 2, *orders], (1.5, 2), orders, truncate=2.5
        )

    x = spoiled(values((20, 30)), np.nan, np.nan, np.inf)
    weights = np.array([[0, 1, 0], [1, -4, 1], [0, 1, 0]], "f")
    check("correlate", x, "reflect", [weights], [], weights)
    check("gaussian_filter", x, "reflect", [], [4, 0.7, 0.7, 0], 0.7)
    check("sobel", x, "reflect", [], [0], 0)
    # SciPy leaves NaN undefined in these, so NumPy reduces the windows.
    x = spoiled(x, *[np.inf] * 200, *[-np.inf] * 200, np.nan)
    for size in [3, 9]:
        padded = np.pad(x, size // 2, "symmetric")
        windows = np.lib.stride_tricks.sliding_window_view(padded, (size, size))
        for name, reduce in [("median", np.median), ("minimum", np.min), ("maximum", np.max)]:
            kiln.agree(kiln(f"ndimage.{name}_filter", [x], 0, 0, size), reduce(windows, (2, 3)))
    for special in [np.inf, -np.inf]:
        flat = np.full((9, 9), special, "f")
        kiln.agree(kiln("ndimage.median_filter", [flat], 0, 0, 8), flat)
    flat = np.repeat(np.arange(256, dtype="B"), 40).reshape(256, 40)
    kiln.agree(kiln("ndimage.gaussian_filter", [flat], 0, 0, 4, 0, 2.2, 0), flat)

    images = [((6,), "f"), ((5, 4), "f"), ((1, 2), "f"), ((3, 4, 5), "f")]
    images += [((2, 3, 2, 3), "d"), ((5, 4), "B")]
    for mode, order in itertools.product(MODES, [0, 1]):
        for shape, dtype in images:
            x = values(shape, dtype)
            # Quarters fall on every edge and tie. Half of the points are inside.
            points = rng.integers(-60, 80, (len(shape), 40, 10)) / 4
            points[:, :20] = rng.random((len(shape), 20, 10)) * (np.array(shape)[:, None, None] - 1)
            points = points.astype("f" if dtype == "f" else "d")
            check("map_coordinates", x, mode, [points], [order], points, order=order)
    x, points = spoiled(values((5, 4)), np.nan), rng.integers(0, 9, (2, 200)).astype("f") / 2
    points[0, 0] = np.nan
    check("map_coordinates", x, "constant", [points], [1], points, order=1)
    check("map_coordinates", x, "constant", [points[:, :0]], [1], points[:, :0], order=1)


def numerics():
    for n, shape in [(1, (9,)), (2, ()), (50, (30, 20)), (5, (0, 2))]:
        xp, fp = np.sort(values(n)), values(n)
        x = 2 * values(shape)
        kiln.agree(kiln("interp", [x, xp, fp]), np.interp(x, xp, fp))
        kiln.agree(kiln("interp", [x, xp, fp], -7, np.nan), np.interp(x, xp, fp, -7, np.nan))
    xp = np.array([0, 1, 1, 2, 3, 4, 5, 6], "f")
    fp = np.array([0, 1, 5, np.inf, np.inf, 2, np.nan, 1], "f")
    x = np.r_[np.arange(-1, 7, 0.5), np.nan, np.inf, -np.inf].astype("f")
    kiln.agree(kiln("interp", [x, xp, fp]), np.interp(x, xp, fp))

    for shape, dtype in itertools.product([(2,), (9,), (5, 7), (3, 2, 4)], "fBF"):
        x = values(shape, dtype)
        x = spoiled(x, np.nan) if dtype == "f" and x.size > 30 else x
        kiln.agree(kiln("gradient", [x], 0.25), np.array(np.gradient(x, 0.25)))
        for axis in range(-1, x.ndim - 1):
            at = np.cumsum(0.5 + rng.random(shape[axis])).astype("d" if dtype == "B" else "f")
            kiln.agree(kiln("gradient_along", [x], 2, axis), np.gradient(x, 2, axis=axis))
            kiln.agree(kiln("gradient_at", [x, at], axis), np.gradient(x, at, axis=axis))
            y = x.astype("d") if dtype == "B" else x
            kiln.agree(kiln("trapezoid", [x], 0.5, axis), np.trapezoid(y, dx=0.5, axis=axis))
            kiln.agree(kiln("trapezoid_at", [x, at], axis), np.trapezoid(y, at, axis=axis))
    x, at = values((4, 6)), values((4, 6))
    kiln.agree(kiln("trapezoid_at", [x, at], 0), np.trapezoid(x, at, axis=0))
    for n in [0, 1]:
        kiln.agree(kiln("trapezoid", [values((2, n))], 1, 1), np.zeros(2, "f"))

    for count, dtype in itertools.product([3, 0, 1, 8, 9, 30], "fhF"):
        p, x = values(count, dtype), values((5, 7), dtype)
        x = spoiled(x, np.nan, np.inf) if dtype == "f" else x
        kiln.agree(kiln("polyval", [x, p]), np.polyval(p, x), within=1e-5)
    for decimals, dtype in itertools.product([2, 0, -1, 5, -3], "fdh"):
        x = values(300, dtype) if dtype == "h" else spoiled(500 * values(300, dtype), np.nan, 2.675)
        x = x // 2 if dtype == "h" else x
        kiln.agree(kiln("round", [x], decimals), np.round(x, decimals), within=0)


def statistics():
    layouts = [((1,), 0), ((9000,), 0), ((40, 33), 0), ((40, 33), 1), ((3, 500, 2), 1), ((0, 4), 1)]
    for (shape, axis), dtype in itertools.product(layouts, "fh"):
        x = values(shape, dtype)
        x = spoiled(x, np.nan, -np.inf) if dtype == "f" and x.size > 2 else x
        kiln.agree(kiln("cumulative_max", [x], axis), np.maximum.accumulate(x, axis), within=0)
        kiln.agree(kiln("cumulative_min", [x], axis), np.minimum.accumulate(x, axis), within=0)
    for shape, axis in layouts:
        x = np.round(4 * values(shape))
        x = spoiled(x, np.nan) if x.size > 2 else x
        for k, descends in itertools.product([0, shape[axis] // 3, shape[axis]], [0, 1]):
            order = np.argsort(-x if descends else x, axis, kind="stable").take(range(k), axis)
            found, indices = kiln("top_k", [x], k, axis, descends)
            kiln.agree(indices, order)
            kiln.agree(found, np.take_along_axis(x, order, axis), within=0)
        kth = shape[axis] // 2
        parted, indices = kiln("partition", [x], kth, axis)
        kiln.agree(np.take_along_axis(x, indices, axis), parted, within=0)
        pieces = zip(
            np.split(parted, [kth, kth + 1], axis),
            np.split(np.partition(x, kth, axis), [kth, kth + 1], axis),
            strict=True,
        )
        for mine, theirs in pieces:
            kiln.agree(np.sort(mine, axis), np.sort(theirs, axis), within=0)

    x = spoiled(values((6, 41, 5), "d"), np.nan)
    for q, axes in itertools.product([rng.random(7), [[0, 1], [0.5, 0.25]], []], [(1,), (0, 2)]):
        kiln.agree(kiln("quantile", [x, np.array(q, "d")], *axes), np.quantile(x, q, axes))
    for dtype, other in ["ff", "Bd", "Ff"]:
        x = values((6, 41, 5), dtype)
        for shape, axes in [
            ((41,), (1,)),
            ((5, 6), (2, 0)),
            (x.shape, (-1,)),
            (x.shape, (0, 1, 2)),
        ]:
            weights = (0.1 + rng.random(shape)).astype(other)
            expected = np.average(wide(x), axes, wide(weights))
            within = 1e-5 if other == "f" else None
            kiln.agree(
                kiln("average", [x, weights], *axes), expected, np.result_type(x, other), within
            )

    for shape, dtype in itertools.product([(4, 50), (50,), (1, 9), (3, 1), (0, 5), (2, 0)], "fF"):
        x = values(shape, dtype)
        x = spoiled(x, np.nan) if shape == (4, 50) and dtype == "f" else x
        if len(x):
            kiln.agree(kiln("corrcoef", [x]), np.corrcoef(x))
        for lost in [1, 0]:
            kiln.agree(kiln("cov", [x], lost), np.cov(x, ddof=lost), np.result_type(x, "d"))
    x, y = values((2, 30)), values(30)
    covariance, correlation = kiln("cov_of_two", [x, y])
    kiln.agree(covariance, np.cov(x, y))
    kiln.agree(correlation, np.corrcoef(x, y))


GROUPS = [convolutions, recursive_filters, image_filters, numerics, statistics]
warnings.simplefilter("ignore", RuntimeWarning)
with tempfile.TemporaryDirectory() as scratch:
    kiln = Kiln(sys.argv[1], Path(scratch))
    for wanted in sys.argv[2:]:
        rng = np.random.default_rng(20)
        {group.__name__: group for group in GROUPS}[wanted]()
    kiln.process.communicate()
print(f"{kiln.failures} of {kiln.checks} checks failed")
sys.exit(1 if kiln.failures or not kiln.checks else 0)
