"""Writes programs: phrases of a vocabulary, filled in with arrays, layouts and scalars.

A seed gives two texts, which have the same statements and must use the same compiled programs.
`plan` decides what they have in common, `layouts.rng` their sizes and strides, and `values` their
scalars and elements.
"""

import math
import random
import re
from dataclasses import dataclass

import numpy as np
from layouts import Layouts, tuple_text

ARRAYS_OF_A_TYPE = 3


@dataclass
class Program:
    """Any of `blocks` can be left out. An array is declared and checked if a block names it."""

    declarations: dict[str, str]
    blocks: list[list[str]]
    statements: int

    def text(self, kept=None):
        body = [
            line
            for i, block in enumerate(self.blocks)
            if kept is None or i in kept
            for line in block
        ]
        used = set(re.findall(r"\w+", " ".join(body)))
        names = [name for name in self.declarations if name in used]
        start = [f"{name} = {self.declarations[name]}" for name in names]
        end = [f"check({name})" for name in names if name[0] in "ar"]
        return "".join(line + "\n" for line in start + body + end)


def indented(heading, lines):
    return [heading] + ["    " + line for line in lines]


class Writer:
    """Arrays are flat, and each grows to hold the views that are cut from it."""

    def __init__(self, seed, turn, largest):
        self.plan = random.Random(f"plan {seed}")
        self.values = random.Random(f"values {seed} {turn}")
        self.varying = random.Random(f"layouts {seed} {turn}")
        self.layouts = None
        self.largest = largest
        rooms = [40, 600, 20_000, largest]
        self.room = min(self.varying.choices(rooms, [45, 35, 15, 5])[0], largest)
        self.arrays = {}  # (dtype, is_exact, number): name
        self.lengths = {}
        self.declarations = {}
        self.counts = {}
        self.recent = []  # (array, extents, offset, view) of the block's views so far
        self.lines = []
        self.named = {}  # The text of each shared node that the statement has written.
        self.fixed_views = None  # In a fused batch, the view that stands for each array.
        self.trip = 0
        self.params = None
        self.statements = 0

    @property
    def rng(self):
        return self.layouts.rng

    def new_name(self, prefix):
        self.counts[prefix] = self.counts.get(prefix, -1) + 1
        return f"{prefix}{self.counts[prefix]}"

    def declare(self, prefix, text):
        name = self.new_name(prefix)
        self.declarations[name] = text
        return name

    def data(self, dtype, count, use=""):
        return f"data({dtype}, {count}, {self.values.getrandbits(20)}{use and ', '}{use})"

    def array(self, node, number):
        key = (node.dtype, node.is_exact, number)
        if key not in self.arrays:
            self.arrays[key] = self.declare("a", "")
        return self.arrays[key]

    def cut(self, name, offset, view):
        end = offset + math.prod(view.source)
        self.lengths[name] = max(self.lengths.get(name, 0), end)
        flat = f"{name}[{offset or ''}:{end}]"
        return view.of(
            flat if len(view.source) == 1 else f"reshape({flat}, {tuple_text(view.source)})"
        )

    def view(self, node, shape, number=None, may_broadcast=False):
        """Often one that the block has used already, as it was, shifted, reversed or transposed."""
        names = [
            name for key, name in self.arrays.items() if key[:2] == (node.dtype, node.is_exact)
        ]
        name = self.array(node, self.rng.randrange(ARRAYS_OF_A_TYPE) if number is None else number)
        near = [one for one in self.recent if one[0] in (names if number is None else [name])]
        if near and self.layouts.chance(0.5):
            name = self.rng.choice(near)[0]
        twins = [one for one in near if one[:2] == (name, shape)]
        if twins and self.layouts.chance(0.7):
            _, _, offset, view = self.rng.choice(twins)
            shift = self.rng.choice([0, 0, 0, 1, -1, 2, math.prod(view.source[1:])])
            text = self.cut(name, max(offset + shift, 0), view)
            if len(shape) > 1 and shape[0] == shape[1] and self.layouts.chance(0.5):
                return f"transpose({text}, {tuple_text([1, 0, *range(2, len(shape))])})"
            return f"{text}[::-1]" if shape and self.layouts.chance(0.15) else text
        view = self.layouts.view(shape, may_broadcast)
        offset = self.rng.choice([0, 0, 0, 1, 16, self.rng.randint(0, math.prod(view.source))])
        if "broadcast" not in view.pattern:
            self.recent.append((name, shape, offset, view))
        return self.cut(name, offset, view)

    def fixed_view(self, node, shape):
        """Each array is seen through one view, or through one row of it for each trip."""
        key = (node.dtype, node.is_exact, node.role)
        if key not in self.fixed_views:
            is_input = node.role == 2
            rows = (self.fixed_views["trips"],) if is_input else ()
            view = self.layouts.view(rows + (self.layouts.narrowed(shape) if is_input else shape))
            text = self.cut(self.array(node, node.role), self.rng.choice([0, 0, 1, 7]), view)
            self.fixed_views[key] = self.new_name("v")
            self.fixed_views["lines"].append(f"{self.fixed_views[key]} = {text}[...]")
        return self.fixed_views[key] + (f"[{self.trip}]" if node.role == 2 else "[...]")

    def number(self, node):
        """A C++ scalar that is in range for its operation."""
        pick = self.values
        dtype = node.dtype
        if node.name == "zero":
            return "int64(0)"
        if node.name == "real" and self.params is None:
            dtype = np.dtype(pick.choice(["float64", "float64", "float32", "float16", "int32"]))
        if dtype.kind == "b":
            return f"bool({pick.randint(0, 1)})"
        if dtype.kind in "iu":
            if node.name == "exponent":
                return f"int64({pick.randint(0, 9)})"
            limits = np.iinfo(node.name if "int" in node.name else dtype)
            wide = [limits.min, limits.max, 127, 128, -129, 255, 256, 2**31, pick.getrandbits(40)]
            value = pick.choice(wide) if pick.random() < 0.2 else pick.randint(-6, 9)
            value = min(max(value, limits.min), limits.max, np.iinfo(dtype).max)
            return f"{dtype}({value})"

        def part():
            if pick.random() < 0.03:
                return pick.choice([math.inf, -math.inf, math.nan, -0.0, 1e-30, 6e4])
            return pick.randint(-12, 12) / 4 if pick.random() < 0.6 else pick.gauss(0, 2)

        parts = [float(np.finfo(dtype).dtype.type(part())) for _ in range(1 + (dtype.kind == "c"))]
        return f"{dtype}({', '.join(map(repr, parts))})"

    def scalar(self, node):
        if self.params is None or node.name == "zero" or self.layouts.chance(0.4):
            return self.number(node)
        name = self.declare("p", f"param({self.number(node)})")
        self.params[name] = node
        return name

    def expression(self, node, shape):
        if node.kind == "scalar":
            return self.scalar(node)
        if node.kind == "temporary":
            return "kept[...]"
        if node not in self.named:
            is_narrowed = not node.is_full and node.kind not in ("apply", "astype", "along")
            is_narrowed = is_narrowed and self.fixed_views is None
            text = getattr(self, node.kind)(
                node, self.layouts.narrowed(shape) if is_narrowed else shape
            )
            if not node.is_shared:
                return text
            self.named[node] = self.let(text)
        return self.named[node]

    def let(self, text):
        name = f"t{len(set(self.named.values()))}"
        self.lines.append(f"{name} = shared({text})")
        self.named[name] = name
        return name

    def load(self, node, shape):
        if self.fixed_views is not None:
            return self.fixed_view(node, shape)
        return self.view(node, shape, may_broadcast=True)

    def apply(self, node, shape):
        return f"{node.name}({', '.join(self.expression(x, shape) for x in node.inputs)})"

    def astype(self, node, shape):
        return f"astype({self.expression(node.inputs[0], shape)}, {node.dtype})"

    def reduction(self, node, source, axes, keeps):
        x = self.expression(node.inputs[0], source)
        more = f", {self.values.randint(0, 1)}" if node.name in ("var", "std") else ""
        return f"{node.name}({x}, {self.layouts.axes_text(axes, len(source))}, {keeps}{more})"

    def reduce(self, node, shape):
        needs_elements = node.name in ("min", "max", "argmin", "argmax")
        return self.reduction(node, *self.layouts.unreduced(shape, needs_elements))

    def along(self, node, shape):
        axes = [axis for axis, extent in enumerate(shape) if extent > 0]
        axes = (
            axes[-1:] if self.layouts.chance(0.4) else [i for i in axes if self.layouts.chance(0.6)]
        )
        is_leading = axes == list(range(len(axes)))
        return self.reduction(node, shape, axes, not is_leading or self.layouts.chance(0.5))

    def viewed(self, node, shape):
        view = self.layouts.view(shape, True)
        return view.of(self.expression(node.inputs[0], view.source))

    def index(self, node, shape, extent):
        if node.kind == "wrapped":
            return f"remainder({self.expression(node.inputs[0], shape)}, int64({extent}))"
        if node.name == "distinct":
            name = self.declare("i", self.data(node.dtype, math.prod(shape), f"distinct({extent})"))
            return f"reshape({name}[::{self.rng.choice([1, -1])}], {tuple_text(shape)})"
        view = self.layouts.view(shape, True)
        name = self.declare(
            "i", self.data(node.dtype, math.prod(view.source), f"indices({extent})")
        )
        return view.of(f"reshape({name}, {tuple_text(view.source)})")

    def advanced_index(self, indices, shape):
        """The extents of a source, and an index of these arrays that takes `shape` from it."""
        needs_distinct = indices[0].name == "distinct"
        chosen, source, extents, pattern = self.layouts.unindexed(
            shape, len(indices), needs_distinct
        )
        shapes = [chosen] + [self.layouts.narrowed(chosen) for _ in indices[1:]]
        return source, pattern.format(*map(self.index, indices, shapes, extents))

    def gather(self, node, shape):
        x, *indices = node.inputs
        if node.name == "index":
            source, index = self.advanced_index(indices, shape)
            return f"{self.expression(x, source)}[{index}]"
        if node.name == "take":
            source = tuple(max(extent, 1) for extent in self.layouts.shape(True))
            index = self.index(indices[0], shape, math.prod(source))
            return f"take({self.expression(x, source)}, {index})"
        lines = (1, *shape)  # So that there is an axis to choose.
        axis = self.rng.randrange(min(len(shape), 1), len(lines))
        source = (*lines[:axis], self.rng.randint(1, lines[axis] + 3), *lines[axis + 1 :])
        index = self.index(indices[0], lines, source[axis])
        return f"take_along_axis({self.expression(x, source)}, {index}, {axis})[0]"

    def move(self, node, shape):
        if node.name == "tile":
            times = [
                self.rng.choice([n for n in (1, 2, 3, 4) if extent % n == 0]) for extent in shape
            ]
            source = tuple(extent // n for extent, n in zip(shape, times, strict=True))
            return f"tile({self.expression(node.inputs[0], source)}, {tuple_text(times)})"
        x = self.expression(node.inputs[0], shape)
        if node.name == "flat_roll":
            return f"roll({x}, {self.values.randint(-50, 50)}, None)"
        axes = [
            self.rng.randrange(-len(shape), len(shape)) for _ in shape[: self.rng.randint(1, 3)]
        ]
        shifts = [self.values.randint(-9, 9) for _ in axes]
        return f"roll({x}, {tuple_text(shifts)}, {tuple_text(axes)})"

    def eager(self, node, shape):
        view = self.layouts.view(shape, True, least_ndim=1)
        source, ndim = view.source, len(view.source)
        if node.name == "reshape":
            # A reshape that has to copy needs the library's program for copies of its type.
            self.lines.append(f"copy({self.array(node, 0)}[:0])")
            cut = self.rng.randint(0, ndim)
            others = [self.rng.sample(source, ndim), [math.prod(source[:cut]), 1, *source[cut:]]]
            x = self.expression(node.inputs[0], tuple(self.rng.choice(others)))
            return view.of(f"reshape({x}, {tuple_text(source)})")
        x = self.expression(node.inputs[0], source)
        if node.name.startswith("cum") and self.layouts.chance(0.25):
            return view.of(f"reshape({node.name}({x}, None), {tuple_text(source)})")
        return view.of(f"{node.name}({x}, {self.rng.randrange(-ndim, ndim)})")

    def targets(self, nodes, shape):
        """Destinations that do not overlap: in different arrays, or interleaved in one."""
        if self.fixed_views is not None:
            return [self.fixed_view(node, shape) for node in nodes]
        if len(nodes) == 1:
            return [self.view(nodes[0], shape)]
        if len({(node.dtype, node.is_exact) for node in nodes}) == 1 and self.layouts.chance(0.5):
            axis = self.rng.randint(0, len(shape))
            whole = self.view(nodes[0], (*shape[:axis], len(nodes), *shape[axis:]))
            return [f"{whole}[{':, ' * axis}{i}]" for i in range(len(nodes))]
        return [self.view(node, shape, node.role) for node in nodes]

    def store(self, statement, target, value):
        if statement.kind == "add_at":
            return f"add_at({target}, {value})"
        if statement.operation:
            return f"update({statement.operation}, {target}, {value})"
        return f"assign({target}, {value})"

    def masked(self, statement, shape):
        first = self.rng.randint(0, len(shape)) if self.layouts.chance(0.3) else 0
        stop = self.rng.randint(first, len(shape)) if self.layouts.chance(0.3) else len(shape)
        targets = self.targets(statement.targets, shape) if statement.targets else []
        mask = self.let(self.expression(statement.indices[0], shape[first:stop]))
        index = f"[{':, ' * first}{mask}]"
        value = self.expression(statement.values[0], shape)
        if statement.kind == "masked_read":
            return f"check({value}{index})"
        return self.store(
            statement, targets[0] + index, value + index * (statement.kind != "blend")
        )

    def action(self, statement, shape):
        kind = statement.kind
        if kind in ("blend", "masked_copy", "masked_read"):
            return self.masked(statement, shape)
        if kind in ("scatter", "add_at"):
            source, index = self.advanced_index(statement.indices, shape)
            target = f"{self.view(statement.targets[0], source)}[{index}]"
            return self.store(statement, target, self.expression(statement.values[0], shape))
        if kind == "resize":
            node = statement.targets[0]
            count = math.prod(shape) if self.layouts.chance(0.5) else 3
            targets = [
                self.declare("r", self.data(node.dtype, count, "inexact" * (not node.is_exact)))
            ]
        else:
            targets = self.targets(statement.targets, shape) if statement.targets else []
        values = [self.expression(value, shape) for value in statement.values]
        if kind == "upload":
            # So does an upload to a view that is not contiguous.
            self.lines.append(f"copy({self.array(statement.targets[0], 0)}[:0])")
            return f"upload({targets[0]}, {self.values.getrandbits(20)})"
        if kind == "multiple":
            return f"assign({', '.join(map(', '.join, zip(targets, values, strict=True)))})"
        if targets:
            return self.store(statement, targets[0], values[0])
        forms = {
            "copy": "check(copy({}))",
            "download": "download({})",
            "temporary": "kept = copy({})",
        }
        return forms[kind].format(values[0])

    def shape_for(self, statements):
        return self.layouts.shape(any(x.holds("reduce") for one in statements for x in one.values))

    def trip_lines(self, phrase, shape=None):
        """Without a `shape`, each statement has extents of its own."""
        made = []
        for statement in phrase.statements:
            self.lines, self.named = [], {}
            action = self.action(statement, self.shape_for([statement]) if shape is None else shape)
            made += [
                *self.lines,
                action,
                *[f"del {name}" for name in dict.fromkeys(self.named.values())],
            ]
            self.statements += 1
        return made + ["del kept"] * (phrase.statements[0].kind == "temporary")

    def fused_lines(self, phrase, trips):
        """Each statement touches only its own element, so neither size nor stride matters."""
        self.layouts = Layouts(self.varying, max(self.room // trips, 20), may_be_empty=False)
        self.fixed_views = {"trips": trips, "lines": []}
        shape = self.layouts.shape()
        lines = []
        for self.trip in range(trips):
            lines += self.trip_lines(phrase, shape)
        views, self.fixed_views = self.fixed_views["lines"], None
        return views, lines

    def resident_lines(self, phrase, trips):
        """Every statement is small enough for one work-group, whatever its layout."""
        self.layouts = Layouts(self.varying, 12, may_be_empty=False)
        shapes = [self.shape_for(phrase.statements) for _ in range(trips)]
        return [], [line for shape in shapes for line in self.trip_lines(phrase, shape)]

    def mixed_lines(self, phrase, _trips):
        """Which statements share a launch depends on their sizes and on the elements that they
        share, and decides the programs. So both texts have the same layouts here."""
        rng = random.Random(self.plan.random())
        self.layouts = Layouts(rng, min(rng.choice([30, 30, 500, 500, 6000, 40_000]), self.largest))
        shape = self.shape_for(phrase.statements) if self.layouts.chance(0.7) else None
        return [], [
            line for _ in range(rng.randint(1, 3)) for line in self.trip_lines(phrase, shape)
        ]

    def block(self, phrase):
        self.recent = []
        is_recorded = self.plan.random() < (0.1 if phrase.way == "plain" else 0.4)
        self.params = {} if is_recorded else None
        if phrase.way == "plain":
            self.layouts = Layouts(self.varying, self.room)
            return self.trip_lines(phrase)
        trips = self.varying.choice([1, 2, 3, 4, 12] if phrase.way == "fused" else [1, 2, 3])
        before, lines = getattr(self, f"{phrase.way}_lines")(phrase, trips)
        if not is_recorded:
            return before + indented("with batch():", lines)
        graph = self.new_name("g")
        lines = before + indented(f"def {graph}():", lines)
        for _ in range(2):
            lines.append(f"run({graph}, {self.values.choice([1, 1, 2, 3])})")
            lines += [f"set({name}, {self.number(node)})" for name, node in self.params.items()]
        return lines

    def witnessed(self, lines):
        """Around a block, expressions that must keep the values of some views that it uses."""
        chosen = self.varying.sample(self.recent, min(len(self.recent), self.varying.randint(1, 4)))
        names = [self.new_name("w") for _ in chosen]
        before = [
            f"{name} = expr({self.cut(array, offset, view)})"
            for name, (array, _, offset, view) in zip(names, chosen, strict=True)
        ]
        # Whichever views are chosen, reading them needs only the program that copies their type.
        before += [f"copy({name}[:0])" for name in self.arrays.values()]
        return before + lines + [line for w in names for line in (f"check({w})", f"del {w}")]

    def program(self, vocabulary):
        uses_streams = self.plan.random() < 0.4
        blocks = []
        for phrase in self.plan.choices(vocabulary, k=self.plan.randint(2, 8)):
            lines = self.block(phrase)
            lines = self.witnessed(lines) if self.plan.random() < 0.5 else lines
            number = self.varying.randrange(4) if uses_streams else 0
            heading = f"with stream({number}, {3 if number == 3 else 1}):"
            blocks.append(indented(heading, lines) if number else lines)
        for (dtype, is_exact, _), name in self.arrays.items():
            length = self.lengths.get(name, 0) + self.varying.choice([0, 0, 3])
            self.declarations[name] = self.data(dtype, length, "" if is_exact else "inexact")
        return Program(self.declarations, blocks, self.statements)


def programs(seed, vocabulary, largest):
    return [Writer(seed, turn, largest).program(vocabulary) for turn in range(2)]
