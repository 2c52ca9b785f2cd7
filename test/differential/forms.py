"""Random expression shapes: operations, element types and sharing, and nothing that is a value.

A vocabulary is a list of phrases, and a phrase is a few statements. Programs fill them in with
arrays, layouts and scalars, so many programs share the compiles of one vocabulary.
"""

import random
from dataclasses import dataclass, field

import arithmetic
import numpy as np
import oracle

COMPARISONS = ["equal", "not_equal", "less", "less_equal", "greater", "greater_equal"]
# These can take an inexact operand, because a small change in it makes a small change in them.
CONTINUOUS = {
    1: ["negative", "square", "abs", "exp"],
    2: ["add", "subtract", "multiply", "divide", "maximum", "minimum"],
    3: ["where"],
}
UNARY = """negative positive abs sign square reciprocal conj real imag ceil floor trunc round sqrt
    bitwise_invert isfinite isinf isnan signbit logical_not"""
BINARY = """floor_divide remainder pow add_sat sub_sat bitwise_and bitwise_or bitwise_xor copysign
    bitwise_left_shift bitwise_right_shift logical_and logical_or logical_xor nextafter"""
EXACT = {
    1: UNARY.split(),
    2: BINARY.split() + COMPARISONS + CONTINUOUS[2] * 2 + ["add", "subtract", "multiply"] * 3,
    3: ["where", "where", "clip"],
}
TRANSCENDENTAL = {
    1: [name for name in arithmetic.ULPS if name not in ("atan2", "hypot", "pow")],
    2: ["atan2", "hypot", "pow"],
    3: ["where"],
}
IN_PLACE = ["add", "subtract", "multiply"] * 3 + ["divide", "remainder", "bitwise_and"]
IN_PLACE += ["bitwise_or", "bitwise_xor", "bitwise_left_shift", "bitwise_right_shift"]
INTEGERS = [np.dtype(name) for name in oracle.TYPES if "int" in name]
BOOL, INT64 = np.dtype(bool), np.dtype(np.int64)

# What each way of running a phrase can hold: the kinds of node, and the kinds of statement.
ELEMENTWISE = {"apply": 20, "astype": 2}
LAZY = ELEMENTWISE | {"reduce": 5, "along": 3, "viewed": 2, "gather": 3, "move": 1}
STORES = {"assign": 6, "update": 4, "multiple": 2}
SCATTERS = {"scatter": 2, "blend": 1, "add_at": 1.5}
HOST = {"copy": 2, "resize": 1, "masked_copy": 1, "masked_read": 1, "download": 1, "upload": 0.5}
WAYS = {
    "plain": (LAZY | {"eager": 3}, STORES | SCATTERS | HOST),
    "fused": (ELEMENTWISE, STORES),
    "resident": (LAZY, STORES),
    "mixed": (LAZY | {"apply": 50}, {"assign": 12, "update": 8, "multiple": 2} | SCATTERS),
}


@dataclass(eq=False)
class Node:
    """A node that `is_full` has its statement's extents, and any other only broadcasts to them.
    `role` says which array a load reads where a fused batch must keep that fixed."""

    kind: str
    dtype: np.dtype
    name: str = ""
    inputs: tuple = ()
    is_full: bool = False
    is_exact: bool = True
    is_shared: bool = False
    role: int = 0

    def sample(self):
        data = np.ones(() if self.kind == "scalar" else 1, self.dtype)
        error = None if self.is_exact else np.zeros(1)
        return arithmetic.Value(data, error, self.kind == "scalar")

    def holds(self, *kinds):
        return self.kind in kinds or any(node.holds(*kinds) for node in self.inputs)


@dataclass
class Statement:
    """`targets` are loads, and `indices` are masks or index arrays."""

    kind: str
    values: list[Node]
    targets: list[Node] = field(default_factory=list)
    operation: str = ""
    indices: list[Node] = field(default_factory=list)


@dataclass
class Phrase:
    way: str
    statements: list[Statement]


class UnfitError(Exception):
    """The random choices so far lead to something that the contract does not define."""


def require(condition):
    if not condition:
        raise UnfitError


def weighted(rng, weights):
    return rng.choices(list(weights), list(weights.values()))[0]


def retried(make):
    while True:
        try:
            return make()
        except (UnfitError, TypeError):
            pass


class Inventor:
    """`scope` lists the nodes that share the extents at hand, and so can be used again."""

    def __init__(self, seed):
        self.rng = random.Random(f"vocabulary {seed}")
        main = oracle.TYPES[seed % len(oracle.TYPES)]
        others = self.rng.sample([*oracle.TYPES, "float32", "float32", "float64", "int32"], 2)
        self.palette = [np.dtype(name) for name in [main] * 4 + others]
        self.node_kinds = LAZY

    def chance(self, probability):
        return self.rng.random() < probability

    def load(self, is_full, is_exact, dtype=None):
        dtype = dtype or self.rng.choice(self.palette)
        is_exact = is_exact or not arithmetic.is_inexact(dtype) or self.chance(0.8)
        role = self.rng.randrange(2 if is_full else 3)
        return Node("load", dtype, is_full=is_full, is_exact=is_exact, role=role)

    def scalar(self):
        names = ["int64"] * 6 + ["float64"] * 4 + ["float32", "float16", "bool", "complex64"]
        return Node("scalar", np.dtype(self.rng.choice(names)), "any")

    def expression(self, depth, scope, is_full=True, is_exact=False):
        known = [x for x in scope if x.is_full >= is_full and x.is_exact >= is_exact]
        if known and self.chance(0.25):
            node = self.rng.choice(known)
            node.is_shared = True
            return node
        if depth <= 0:
            node = self.load(is_full, is_exact)
        else:
            node = retried(lambda: self.operation(depth, scope, is_full, is_exact))
        scope.append(node)
        return node

    def operation(self, depth, scope, is_full, is_exact):
        inner = list(scope)
        make = getattr(self, weighted(self.rng, self.node_kinds))
        node = make(depth - self.rng.choice([1, 1, 2]), inner, is_full, is_exact)
        require(node.is_full >= is_full and node.is_exact >= is_exact)
        scope[:] = inner
        return node

    def typed(self, kind, name, inputs, result, is_full):
        return Node(kind, result.data.dtype, name, tuple(inputs), is_full, result.error is None)

    def applied(self, name, inputs):
        samples = [node.sample() for node in inputs]
        dtype = np.result_type(*arithmetic.as_arguments(samples[name == "where" :]))
        takes_any = name in [*COMPARISONS, "add_sat", "sub_sat", "divide"]
        floats = [
            x for x in inputs[name == "where" :] if x.kind != "scalar" and x.dtype.kind in "fc"
        ]
        for node in inputs:
            if node.kind != "scalar" or node.name != "any":
                continue
            if floats and node.dtype.kind != "c":
                node.name = "real"  # Its C++ type is then no part of the shape.
            elif node.dtype == INT64 and dtype.kind in "iu" and not takes_any:
                node.name = "exponent" if name == "pow" else dtype.name
        if dtype.kind == "c":
            require(name not in ("pow", "expm1", "log1p", "clip", "reciprocal"))
            require(all(x.is_exact for x in inputs) or name not in ("abs", "maximum", "minimum"))
        require(name != "reciprocal" or dtype.kind == "f")
        result = arithmetic.apply(name, *samples)
        return self.typed("apply", name, inputs, result, any(node.is_full for node in inputs))

    def apply(self, depth, scope, is_full, is_exact):
        arity = self.rng.choice([1, 1, 2, 2, 2, 2, 2, 3])
        table = EXACT if is_exact else self.rng.choice([EXACT, CONTINUOUS, TRANSCENDENTAL])
        name = self.rng.choice(table[arity])
        spine = self.rng.randrange(arity)
        inputs = []
        for i in range(arity):
            is_condition = name == "where" and i == 0
            if i != spine and not is_condition and self.chance(0.35):
                inputs.append(self.scalar())
                continue
            must_be_exact = table is not CONTINUOUS or is_condition
            node = self.expression(depth, scope, is_full and i == spine, must_be_exact)
            inputs.append(node)
        if name in ("signbit", "copysign") and inputs[-1].dtype.kind == "f":
            # The sign of a NaN is unspecified.
            last = inputs[-1]
            require(last.kind != "scalar")
            last.is_shared = True
            is_nan = self.applied("isnan", [last])
            inputs[-1] = self.applied("where", [is_nan, Node("scalar", INT64, "zero"), last])
        if name == "copysign":
            require(inputs[-1].kind != "scalar")
        return self.applied(name, inputs)

    def converted(self, node, dtype):
        require(node.is_exact or arithmetic.is_inexact(dtype))
        return Node("astype", dtype, "", (node,), node.is_full, node.is_exact)

    def astype(self, depth, scope, is_full, is_exact):
        dtype = np.dtype(self.rng.choice(self.palette + oracle.TYPES))
        return self.converted(self.expression(depth, scope, is_full, is_exact), dtype)

    def reduced(self, kind, depth, scope, is_full, is_exact):
        name = self.rng.choice(oracle.REDUCTIONS + ["sum"] * 4 + ["max", "min", "argmax"])
        is_continuous = name in ("sum", "mean", "min", "max", "var", "std")
        x = self.expression(depth, scope, True, is_exact or not is_continuous)
        is_extreme = name in ("min", "max")
        require(x.dtype.kind != "c" or not is_extreme or (x.is_exact and not is_exact))
        node = self.typed(kind, name, [x], arithmetic.reduce(name, x.sample(), None, True), is_full)
        if is_exact and is_extreme and x.dtype.kind == "f":
            # Only the sign of a zero is in doubt, and adding 0 settles that.
            node.is_exact = True
            return self.applied("add", [node, Node("scalar", INT64, "zero")])
        return node

    def reduce(self, depth, _scope, is_full, is_exact):
        """A reduction over axes that the statement does not have."""
        return self.reduced("reduce", depth, [], is_full, is_exact)

    def along(self, depth, scope, _is_full, is_exact):
        """A reduction over some of the statement's own axes, as in `x - mean(x, -1, keepdims)`."""
        return self.reduced("along", depth, scope, False, is_exact)

    def rearranged(self, kind, name, x, is_full, indices=()):
        return Node(kind, x.dtype, name, (x, *indices), is_full, x.is_exact)

    def viewed(self, depth, _scope, is_full, is_exact):
        x = self.expression(max(depth, 1), [], True, is_exact)
        return self.rearranged("viewed", "", x, is_full)

    def index(self, depth, may_repeat=True):
        """An array of indices, or an expression that a remainder brings into range."""
        if not may_repeat:
            return Node(
                "indices", self.rng.choice([x for x in INTEGERS if x.itemsize > 2]), "distinct"
            )
        if self.chance(0.7):
            return Node("indices", self.rng.choice(INTEGERS), "indices")
        source = self.converted(self.expression(depth, [], True, True), INT64)
        return Node("wrapped", INT64, "", (source,))

    def gather(self, depth, _scope, is_full, is_exact):
        name = self.rng.choice(["index", "index", "index", "take", "take_along_axis"])
        count = self.rng.choice([1, 1, 2, 3]) if name == "index" else 1
        x = self.expression(depth - 1, [], True, is_exact)
        indices = [self.index(depth - 1) for _ in range(count)]
        return self.rearranged("gather", name, x, is_full, indices)

    def move(self, depth, _scope, is_full, is_exact):
        name = self.rng.choice(["roll", "flat_roll", "tile"])
        return self.rearranged("move", name, self.expression(depth, [], True, is_exact), is_full)

    def eager(self, depth, _scope, is_full, is_exact):
        """What is not lazy, and gives an array."""
        name = self.rng.choice(
            ["cumsum"] * 5 + ["cumprod", "reshape", "reshape", "sort", "argsort"]
        )
        x = self.expression(depth - 1, [], True, is_exact or name not in ("cumsum", "reshape"))
        if name == "reshape":
            return self.rearranged("eager", name, x, is_full)
        return self.typed("eager", name, [x], oracle.FUNCTIONS[name](x.sample(), 0), is_full)

    def target(self, value, is_exact=True):
        """A destination, which is often of the value's own type."""
        dtype = value.dtype if self.chance(0.5) else self.rng.choice(self.palette)
        is_exact = is_exact and value.is_exact
        require(is_exact or arithmetic.is_inexact(dtype))
        return Node("load", dtype, is_full=True, is_exact=is_exact, role=self.rng.randrange(2))

    def stored(self, kind, value, operation=""):
        """`target = value`, or with an operation `target += value` and its kin."""
        target = self.target(value)
        if operation:
            require(target.is_exact or operation in CONTINUOUS[2])
            result = self.applied(operation, [target, value])
            require(np.can_cast(result.dtype, target.dtype, "same_kind"))
        elif value.kind == "scalar":
            value.dtype, value.name = target.dtype, "own"
        return Statement(kind, [value], [target], operation)

    def mask(self):
        node = self.expression(self.rng.choice([0, 1, 1]), [], True, True)
        if node.dtype == BOOL:
            return node
        return self.applied(self.rng.choice(COMPARISONS[2:]), [node, self.scalar()])

    def statement(self, kind, scope, deepest):
        depth = self.rng.randint(0, deepest)
        operation = self.rng.choice(IN_PLACE) if kind == "update" or self.chance(0.4) else ""
        if kind in ("copy", "download", "temporary"):
            return Statement(kind, [self.expression(max(depth, 1), scope)])
        if kind == "upload":
            return Statement(kind, [], [self.load(True, True)])
        if kind == "masked_read":
            return Statement(kind, [self.expression(depth - 1, [])], indices=[self.mask()])
        if kind == "multiple":
            values = [self.expression(depth, scope) for _ in range(self.rng.choice([2, 2, 3]))]
            targets = [self.target(value) for value in values]
            require(len({(x.dtype, x.is_exact, x.role) for x in targets}) == len(targets))
            return Statement(kind, values, targets)
        if kind == "resize":
            return self.stored(kind, self.expression(depth, scope))
        if kind in ("assign", "update"):
            value = self.scalar() if self.chance(0.15) else self.expression(depth, scope, False)
            return self.stored(kind, value, operation if kind == "update" else "")
        if kind in ("blend", "masked_copy"):
            value = self.scalar() if kind == "blend" else self.expression(depth - 1, [])
            made = self.stored(kind, value, operation)
            made.indices = [self.mask()]
            return made
        value = self.scalar() if self.chance(0.25) else self.expression(depth - 1, [], False)
        made = self.stored(kind, value, "add" if kind == "add_at" else operation)
        if kind == "add_at":
            made.targets[0].is_exact = not arithmetic.is_inexact(made.targets[0].dtype)
        # Where an index repeats, no rule says which of its values wins.
        may_repeat = kind == "add_at" or value.kind == "scalar"
        made.indices = [
            self.index(0, may_repeat or i > 0) for i in range(self.rng.choice([1, 1, 2]))
        ]
        return made

    def long_statement(self):
        """More operands than the 1024 bytes of arguments that every device takes."""
        dtype = self.palette[0]
        value = self.load(True, True, dtype)
        for _ in range(self.rng.randint(30, 50)):
            name = self.rng.choice(["add", "add", "maximum" if dtype == BOOL else "subtract"])
            value = self.applied(name, [value, self.load(False, True, dtype)])
        return self.stored("assign", value)

    def phrase(self, way):
        self.node_kinds, kinds = WAYS[way]
        if way == "plain":
            if self.chance(0.02):
                return Phrase(way, [self.long_statement()])
            kind = weighted(self.rng, kinds)
            return Phrase(way, [retried(lambda: self.statement(kind, [], 3))])
        statements, scope = [], []
        if way != "mixed" and self.chance(0.4):
            statements.append(self.statement("temporary", [], 2))
            x = statements[0].values[0]
            scope = [Node("temporary", x.dtype, is_full=True, is_exact=x.is_exact)] * 4
        for _ in range(2 if way == "mixed" else self.rng.randint(1, 3)):
            kind = weighted(self.rng, kinds)
            statements.append(retried(lambda kind=kind: self.statement(kind, list(scope), 2)))
        if way == "resident":
            # One statement that cannot fuse keeps the whole run from depending on its overlaps.
            values = [value for one in statements for value in one.values]
            require(any(value.holds("reduce", "along", "gather", "move") for value in values))
        return Phrase(way, statements)


def vocabulary(seed, size):
    inventor = Inventor(seed)
    ways = ["plain", "fused", "plain", "resident", "plain", "plain", "mixed", "plain", "plain"]
    with oracle.quietly():
        return [retried(lambda i=i: inventor.phrase(ways[i % len(ways)])) for i in range(size)]
