"""Runs a program with NumPy. A program is Python text that calls the functions defined here."""

import contextlib
import functools
import warnings
from dataclasses import dataclass

import arithmetic
import numpy as np
from arithmetic import Value

TYPES = ["bool", "uint8", "uint16", "uint32", "uint64", "int8", "int16", "int32", "int64"]
TYPES += ["float16", "float32", "float64", "complex64", "complex128"]
REDUCTIONS = ["sum", "prod", "min", "max", "mean", "var", "std", "any", "all"]
REDUCTIONS += ["argmin", "argmax", "count_nonzero"]


class Array(Value):
    """A value that a program can index. `origin` is the array and the index that it came from."""

    origin = None

    def __getitem__(self, index):
        index = index if isinstance(index, tuple) else (index,)
        entries = tuple(entry.data if isinstance(entry, Value) else entry for entry in index)
        if not any(entry is ... for entry in entries):
            entries += (...,)  # Even a single element is then a view.
        part = array(self.map(lambda data: data[entries]))
        part.origin = (self, entries)
        return part


def array(value):
    return Array(value.data, value.error)


class Type:
    """Names an element type, and makes scalars of it."""

    def __init__(self, name):
        self.dtype = np.dtype(name)

    def __call__(self, *parts):
        number = complex(*parts) if self.dtype.kind == "c" else parts[0]
        return Value(np.array(number, self.dtype), is_scalar=True)


def random_elements(dtype, count, rng):
    """Each array has its own mix of small numbers, numbers with all their digits, and limits."""
    if dtype.kind == "b":
        return rng.random(count) < rng.choice([0.03, 0.5, 0.5, 0.5, 0.97])
    if dtype.kind == "c":
        return random_elements(np.finfo(dtype).dtype, 2 * count, rng).view(dtype)
    if dtype.kind == "f":
        info = np.finfo(dtype)
        small = rng.integers(-24, 25, count) / 4
        full = rng.standard_normal(count) * rng.choice([1, 1, 1, 30])
        limits = [0.0, -0.0, np.inf, -np.inf, np.nan, info.max, info.min, info.tiny, 2.0**31]
    else:
        info = np.iinfo(dtype)
        small = rng.integers(max(info.min, -9), 10, count)
        full = rng.integers(info.min, info.max, count, dtype, endpoint=True)
        limits = [0, info.min, info.max, info.min + 1, info.max - 1]
    elements = small.astype(dtype)
    for others, shares in [(full, [0, 0.3, 1]), (limits, [0, 0, 0, 0, 0.1 / (1 + count / 100)])]:
        chosen = rng.random(count) < rng.choice(shares)
        elements[chosen] = rng.choice(np.array(others, dtype), chosen.sum()) if count else 0
    return elements


def write(target, value):
    """`target[...] = value`, where `target` may be what index arrays chose."""
    base, index = getattr(target, "origin", None) or (target, ...)
    value = arithmetic.astype(value, base.data.dtype)
    assert base.error is not None or value.error is None
    base.data[index] = value.data
    if base.error is not None:
        base.error[index] = value.bound.copy()


def copy(x):
    return array(x.map(np.ndarray.copy))


def assign(*pairs):
    """All values are read before any is written. A whole array takes a value's shape."""
    for target, value in zip(pairs[::2], [(x, copy(x)) for x in pairs[1::2]], strict=True):
        given, kept = value
        if getattr(target, "is_whole", False) and not given.is_scalar:
            target.data = np.empty(kept.data.shape, target.data.dtype)
            target.error = None if target.error is None else np.zeros(kept.data.shape)
        write(target, kept)


def add_at(selection, x):
    base, index = selection.origin
    write(Value(base.data, base.error), arithmetic.add_at(base, index, x))


def set_param(param, scalar):
    param.data = scalar.data


def replay(graph, times):
    for _ in range(times):
        graph()


def roll(x, shifts, axes):
    return x.map(lambda data: np.roll(data, shifts, axes) if axes != () else data)


FUNCTIONS = {
    "astype": lambda x, to: arithmetic.astype(x, to.dtype),
    "broadcast_to": lambda x, shape: x.map(lambda data: np.broadcast_to(data, shape)),
    "reshape": lambda x, shape: x.map(lambda data: data.reshape(shape)),
    "transpose": lambda x, order: x.map(lambda data: data.transpose(order)),
    "tile": lambda x, times: x.map(lambda data: np.tile(data, times)),
    "take": lambda x, i: x.map(lambda data: data.ravel()[i.data]),
    "take_along_axis": lambda x, i, axis: x.map(
        lambda data: np.take_along_axis(data, i.data.astype(np.int64), axis)
    ),
    "roll": roll,
    "sort": lambda x, axis: Value(np.sort(x.data, axis, stable=True)),
    "argsort": lambda x, axis: Value(np.argsort(x.data, axis, stable=True)),
    "copy": copy,
    "expr": copy,
    "shared": lambda x: x,
}
FUNCTIONS |= {name: functools.partial(arithmetic.reduce, name) for name in REDUCTIONS}
FUNCTIONS |= {name: functools.partial(arithmetic.scan, name) for name in ["cumsum", "cumprod"]}


@contextlib.contextmanager
def quietly():
    """Overflow, NaN and dropped imaginary parts are all meant."""
    with np.errstate(all="ignore"), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        yield


@dataclass
class Outcome:
    inputs: list[bytes]
    results: list[Value]


class Names(dict):
    """What a program can call. A name that is not listed is an elementwise function."""

    def __init__(self, outcome):
        self.outcome = outcome
        self.update({name: Type(name) for name in TYPES}, inf=np.inf, nan=np.nan)
        self.update(assign=assign, add_at=add_at, set=set_param, run=replay)
        self.update(update=lambda function, target, x: write(target, function(target, x)))
        self.update(batch=contextlib.nullcontext, stream=lambda *_: contextlib.nullcontext())
        self.update(data=self.data, upload=self.upload, param=lambda scalar: scalar)
        self.update(check=self.check, download=self.check, inexact="inexact")
        self.update(indices=lambda extent: (extent, True), distinct=lambda extent: (extent, False))

    def __missing__(self, name):
        function = FUNCTIONS.get(name) or functools.partial(arithmetic.apply, name)
        return lambda *arguments: array(function(*arguments))

    def data(self, element, count, seed, use=None):
        """A new array. `use` lets it hold inexact results, or makes it indices into an extent."""
        rng, dtype = np.random.default_rng(seed), element.dtype
        if isinstance(use, tuple):
            extent, may_repeat = use
            reach = min(extent, np.iinfo(dtype).max)
            elements = rng.choice(reach, count, may_repeat) if count else np.zeros(0)
            if dtype.kind == "i" and reach == extent:
                elements = elements - extent * rng.integers(0, 2, count)
        else:
            elements = random_elements(dtype, count, rng)
        made = Array(elements.astype(dtype), np.zeros(count) if use == "inexact" else None)
        made.is_whole = True
        self.outcome.inputs.append(made.data.tobytes())
        return made

    def upload(self, target, seed):
        elements = self.data(Type(target.data.dtype), target.data.size, seed)
        write(target, elements.map(lambda data: data.reshape(target.data.shape)))

    def check(self, x):
        self.outcome.results.append(copy(x))


def run(text):
    outcome = Outcome([], [])
    with quietly():
        exec(text, {"__builtins__": Names(outcome)})
    return outcome


def differing(actual, expected):
    """Where `actual` breaks the contract. NaNs are all alike."""
    if not arithmetic.is_inexact(actual.dtype):
        unsigned = f"u{actual.itemsize}"  # A bool that is neither 0 nor 1 must not pass for true.
        return actual.view(unsigned) != expected.data.view(unsigned)
    wrong = np.zeros(actual.shape, bool)
    for got, wanted in [(actual.real, expected.data.real), (actual.imag, expected.data.imag)]:
        if expected.error is None:
            right = (got == wanted) & (np.signbit(got) == np.signbit(wanted))
        else:
            with quietly():
                gap = np.abs(arithmetic.widened(got) - wanted)
            right = (got == wanted) | (gap <= expected.error) | (expected.error == np.inf)
        wrong |= ~(right | (np.isnan(got) & np.isnan(wanted)))
    if expected.error is not None:
        # A complex extreme is any one of the values that hold a NaN in either part.
        wrong &= ~(np.isnan(actual) & np.isnan(expected.data))
    return wrong
