"""Runs a program about names with NumPy, which computes every value as soon as it is written.

Each line stands for one of C++: `x = f(y)` is `auto x = f(y);`, and `assign(x, y)` is `x = y;`.
Where C++ and Python give a name different meanings, the rules here are kiln's.
"""

import contextlib
import copy
import re
import types
from dataclasses import dataclass

import numpy as np
from arithmetic import Value
from oracle import Outcome, quietly


@dataclass
class Object:
    """`kind` is array, view, element, selection, expr, or typed for any other expression."""

    kind: str
    data: np.ndarray
    is_named: bool = False
    origin: tuple | None = None  # The elements and the index that a selection came from.

    def __getitem__(self, index):
        if isinstance(index, Object):
            kind = "selection" if self.is_writable else "typed"
            return Object(kind, self.data[index.data], origin=(self.data, index.data))
        index = index if isinstance(index, tuple) else (index,)
        part = self.part(self.data[index if ... in index else (*index, ...)])
        if part.kind == "view" and part.data.ndim == 0 and ... not in index:
            part.kind = "element"
        return part

    @property
    def is_writable(self):
        kinds = ("expr", "typed") if self.is_named else ("element",)
        return self.kind in ("array", "view", *kinds)

    def part(self, data):
        return Object("view", data) if self.is_writable else typed(data)


def typed(data):
    return Object("typed", np.array(data))


def array(data):
    return Object("array", np.array(data))


def elements(x):
    return np.array(x.data if isinstance(x, Object) else x)


def named(x):
    """A new name is independent of all others, unless it is a view or takes over a moved one."""
    is_shared = x.kind == "view" or (not x.is_named and x.kind != "element")
    return Object(x.kind, x.data if is_shared else x.data.copy(), True)


def write(target, data):
    base, index = target.origin or (target.data, ...)
    base[index] = data


def assign(target, x):
    data = elements(x)
    is_resized = isinstance(x, Object) and data.shape != target.data.shape
    if target.kind == "expr" or (target.kind in ("array", "typed") and is_resized):
        target.data = data
    else:
        write(target, data)


def add_to(target, x):
    assign(target, typed(target.data + elements(x)))


def add_in_place(target, addend):
    write(target, target.data + addend)


def assign_both(first, x, second, y):
    for target, data in [(first, elements(x)), (second, elements(y))]:
        write(target, data)


def swap(x, y):
    if x.kind in ("view", "element"):
        assign_both(x, y, y, x)
    else:
        x.data, y.data = y.data, x.data


def record(body):
    """A graph is bound to the elements that its names have now, whatever becomes of the names."""
    bound = {
        key: copy.copy(x) if isinstance(x, Object) else x for key, x in body.__globals__.items()
    }
    return types.FunctionType(body.__code__, bound)


def replay(graph, times):
    for _ in range(times):
        graph()


FUNCTIONS = {
    "scale": lambda x, factor: typed(x.data * factor),
    "add": lambda x, y: typed(x.data + y.data),
    "subtract": lambda x, y: typed(x.data - y.data),
    "greater": lambda x, bound: Object("expr", np.array(x.data > bound)),
    "remainder": lambda x, divisor: Object("expr", np.array(x.data % divisor)),
    "sum": lambda x, axis: typed(x.data.sum(axis)),
    "max": lambda x, axis: typed(x.data.max(axis)),
    "roll": lambda x, shift: typed(np.roll(x.data, shift, -1)),
    "transpose": lambda x: x.part(x.data.T),
    "sort": lambda x: array(np.sort(x.data)),
    "cumsum": lambda x: array(np.cumsum(x.data, -1)),
    "eval": lambda x: array(x.data),
    "expr": lambda x: Object("expr", elements(x)),
    "move": lambda x: Object(x.kind, x.data),
    "assign": assign,
    "assign_both": assign_both,
    "add_to": add_to,
    "add_at": lambda target, index, x: np.add.at(target.data, index.data, elements(x)),
    "add_on_host": add_in_place,
    "add_through_view": add_in_place,
    "add_through_array": add_in_place,
    "stir": lambda target, addend: write(target, target.data * 3 + addend),
    "swap": swap,
    "batch": contextlib.nullcontext,
    "stream": lambda *_: contextlib.nullcontext(),
    "run": replay,
    "named": named,
    "record": record,
}


def run(text):
    outcome = Outcome([], [])

    def given(data):
        outcome.inputs.append(data.tobytes())
        return array(data)

    def data(shape, seed):
        return given(np.random.default_rng(seed).integers(-999, 1000, shape))

    functions = FUNCTIONS | {
        "data": data,
        "permutation": lambda shape, seed: given(np.random.default_rng(seed).permutation(*shape)),
        "upload": lambda target, seed: write(target, data(target.data.shape, seed).data),
        "check": lambda x: outcome.results.append(Value(elements(x))),
    }
    text = re.sub(r"(?m)^( *\w+) = (.*)", r"\1 = named(\2)", text)
    text = re.sub(r"(?m)^( *)def ", r"\1@record\n\1def ", text)
    # A refused write changes nothing, so all that is left of it is its target's name.
    text = re.sub(r"refused\(\w+\((\w+).*", r"\1", text)
    with quietly():
        exec(text, {"__builtins__": functions})
    return outcome
