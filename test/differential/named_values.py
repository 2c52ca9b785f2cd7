"""Writes the operands of a program about names, and keeps track of what each name holds.

`plan` decides all that can change a compiled program outside a batch, `layouts` the size and the
offsets, and `values` the scalars and elements.
"""

import math
from dataclasses import dataclass, field, replace

from named_forms import INNER, LINE, MATRIX, MEMORY, POINT, largest, shapes_of

SIZES = [4, 4, 5, 7, 8, 12, 17, 33, 64, 150, 300]
OWNERS = ("array", "typed", "expr")


@dataclass(eq=False)
class Contents:
    """What a name and its views have in common."""

    formula: tuple | None  # None if it is no formula of the vocabulary.


@dataclass(eq=False)
class Operand:
    """`kind` is one of named_oracle.py's, or index, mask or picked for a mask's selection."""

    text: str
    kind: str
    shape: int | None
    contents: Contents = field(default_factory=lambda: Contents(None))
    is_named: bool = False
    is_contiguous: bool = True
    masks: int | None = None  # The shape of a mask.

    @property
    def is_writable(self):
        """Then its parts are views."""
        return self.kind in ((*OWNERS, "view") if self.is_named else ("array", "view", "element"))


class Operands:
    def __init__(self, plan, layouts, values, largest_size):
        self.plan, self.layouts, self.values = plan, layouts, values
        self.n = min(layouts.choice(SIZES), max(math.isqrt(largest_size), SIZES[0]))
        self.names = []
        self.lines = []
        self.count = 0
        self.focus = None  # The contents that the statement writes, which it often reads too.

    def chance(self, probability):
        return self.plan.random() < probability

    def scalar(self):
        """It is odd, so that no number of multiplications loses a bit."""
        return 2 * self.values.randint(-5, 5) + 1

    def position(self):
        return self.layouts.randrange(-self.n, self.n)

    def seed(self):
        return self.values.getrandbits(20)

    def new_name(self, prefix):
        self.count += 1
        return f"{prefix}{self.count}"

    def define(self, x):
        """`auto name = x;`"""
        name = replace(x, text=self.new_name(x.kind[0]), is_named=True)
        if x.kind == "element" or (x.is_named and x.kind != "view"):
            name.contents = Contents(x.contents.formula)
        self.lines.append(f"{name.text} = {x.text}")
        self.names.append(name)
        return name

    def forget(self, name):
        self.names.remove(name)
        self.lines.append(f"del {name.text}")

    def new_array(self, shape):
        n = self.n
        extents = {INNER: f"({n - 2},)", LINE: f"({n},)", MATRIX: f"({n}, {n})", POINT: "()"}
        text = f"data({extents[shape]}, {self.seed()})"
        return self.define(Operand(text, "array", shape, Contents(MEMORY)))

    def subscript(self, x, pattern, shape, is_contiguous=False, is_element=False):
        kind = "typed" if not x.is_writable else "element" if is_element else "view"
        contents = x.contents if x.is_writable else Contents(x.contents.formula)
        is_contiguous = not x.is_writable or (is_contiguous and x.is_contiguous)
        return Operand(pattern.format(x.text), kind, shape, contents, False, is_contiguous)

    def part(self, x, shape):
        """`x` itself, or some of its elements in any order."""
        if x.shape == shape:
            if x.kind == "element" or self.chance(0.6):
                return x
            patterns = ["{}[...]"] + ["{}[::-1]"] * (shape != POINT)
            patterns += ["transpose({})", "{}[:, ::-1]"] * (shape == MATRIX)
            pattern = self.plan.choice(patterns)
            return self.subscript(x, pattern, shape, pattern == "{}[...]")
        i, j = self.position(), self.position()
        if x.shape == MATRIX and shape == POINT and self.chance(0.5):
            return self.subscript(x, f"{{}}[{i}, {j}]", POINT, True, is_element=True)
        if x.shape == MATRIX:
            is_row = self.chance(0.6)
            line = self.subscript(x, f"{{}}[{i}]" if is_row else f"{{}}[:, {i}]", LINE, is_row)
            return line if shape == LINE else self.part(line, shape)
        if shape == INNER:
            first = self.layouts.randrange(3)
            return self.subscript(x, f"{{}}[{first}:{first + self.n - 2}]", INNER, True)
        i %= self.n - 2 * (x.shape == INNER)
        is_element = self.chance(0.7)
        pattern = f"{{}}[{i}]" if is_element else f"{{}}[{i}, ...]"
        return self.subscript(x, pattern, POINT, True, is_element)

    def pick(self, names):
        near = [one for one in names if one.contents is self.focus]
        return self.plan.choice(near if near and self.chance(0.6) else names)

    def holders(self, formula, shape):
        return [
            one
            for one in self.names
            if one.contents.formula == formula and one.shape is not None and one.shape >= shape
        ]

    def value(self, formula, shape):
        """An older name, a new one, or a temporary. `shape` must be one that `formula` gives."""
        known = self.holders(formula, shape)
        if formula == MEMORY or (known and self.chance(0.65)):
            x = self.part(self.pick(known), shape)
        else:
            larger = [one for one in shapes_of(formula) if one >= shape]
            whole = self.computed(
                formula, larger[0] if self.chance(0.7) else self.plan.choice(larger)
            )
            x = self.part(self.define(whole) if self.chance(0.3) else whole, shape)
        return self.define(x) if self.chance(0.08) else x

    def index(self):
        return self.plan.choice([one for one in self.names if one.kind == "index"])

    def computed(self, formula, shape):
        operation, source = formula[:2]
        kind = "typed"
        if operation in ("sum", "max"):
            axis = self.layouts.randrange(2) if shape == LINE else None
            x = self.value(source, MATRIX if shape == LINE else self.plan.choice([LINE, MATRIX]))
            text = f"{operation}({x.text}, {axis})"
        elif operation == "stencil":
            x = self.value(source, LINE)
            x = x if x.is_named else self.define(x)
            text = f"add({x.text}[:-2], {x.text}[2:])"
        elif operation == "gather":
            x = self.value(source, shape)
            kind = "selection" if x.is_writable else "typed"
            text = f"{x.text}[{self.index().text}]"
        elif operation in ("scale", "roll"):
            text = f"{operation}({self.value(source, shape).text}, {self.scalar()})"
        else:
            x = self.value(source, shape)
            y = self.value(formula[2], self.narrowed(formula[2], shape))
            text = f"{operation}({x.text}, {y.text})"
        return Operand(text, kind, shape, Contents(formula))

    def narrowed(self, formula, shape):
        """A shape that `formula` gives, and that broadcasts to `shape`."""
        fitting = [one for one in (shape, shape, shape, shape, POINT) if one <= largest(formula)]
        return self.plan.choice(fitting + [LINE] * (shape == MATRIX and largest(formula) >= LINE))
