"""Writes programs that name values, write to what those were made from, and read them later.

A seed gives two texts, which have the same statements and must use the same compiled programs. They
differ in their scalars and elements, and also in their sizes unless they have a batch or a graph.
"""

import random
from dataclasses import dataclass, replace

from named_forms import INNER, LINE, MATRIX, MEMORY, POINT, largest, shapes_of
from named_values import OWNERS, Contents, Operand, Operands
from programs import indented


@dataclass
class Program:
    """Leaving out some of `blocks` may give a text that is no program."""

    blocks: list[list[str]]
    statements: int

    def text(self, kept=None):
        chosen = [one for i, one in enumerate(self.blocks) if kept is None or i in kept]
        return "".join(line + "\n" for block in chosen for line in block)


class Writes(Operands):
    """Each public method but `write` is one of the vocabulary's ways to write."""

    def write(self, how):
        getattr(self, how.way)(how)
        self.focus = None

    def _emit(self, function, *arguments):
        texts = [one.text if isinstance(one, Operand) else str(one) for one in arguments]
        self.lines.append(f"{function}({', '.join(texts)})")

    def _name(self, least=POINT, kinds=(*OWNERS, "view"), apart_from=None):
        """A name to write to, or None."""
        names = [
            one
            for one in self.names
            if one.kind in kinds and one.shape >= least and one.contents is not apart_from
        ]
        weights = [3 if one.kind == "array" else 1 for one in names]
        name = self.plan.choices(names, weights)[0] if names else None
        self.focus = name and name.contents
        return name

    def _target(self, shapes=(POINT, INNER, LINE, MATRIX), apart_from=None):
        """All or part of a name. An `expr` is written through a view, since `=` would rebind it."""
        name = self._name(min(shapes), apart_from=apart_from)
        shapes = [one for one in shapes if one <= name.shape]
        target = self.part(name, shapes[-1] if self.chance(0.6) else self.plan.choice(shapes))
        if target.kind == "expr":
            return self.subscript(target, "{}[...]", target.shape, True)
        return target

    def _written(self, *targets):
        for one in targets:
            one.contents.formula = MEMORY

    def _finish(self, function, target, *arguments):
        self._emit(function, target, *arguments)
        self._written(target)

    def _mask(self, target):
        known = [one for one in self.names if one.kind == "mask" and one.masks == target.shape]
        if known and self.chance(0.6):
            return self.plan.choice(known)
        text = f"greater({self.value(MEMORY, target.shape).text}, {100 * self.scalar()})"
        mask = Operand(text, "mask", None, masks=target.shape)
        return self.define(mask) if self.chance(0.5) else mask

    def assign(self, how):
        target = self._target(range(largest(how.formula) + 1))
        is_broadcast = target.kind not in OWNERS
        shape = self.narrowed(how.formula, target.shape) if is_broadcast else target.shape
        self._finish("assign", target, self.value(how.formula, shape))

    def add_to(self, how):
        target = self._target()
        self._finish(
            "add_to", target, self.value(how.formula, self.narrowed(how.formula, target.shape))
        )

    def fill(self, how):
        self._finish("assign" if how.variant % 2 else "add_to", self._target(), self.scalar())

    def assign_both(self, how):
        first = self._target(range(largest(how.formula) + 1))
        x = self.value(MEMORY, first.shape)
        second = self._target([first.shape], apart_from=first.contents)
        self._emit("assign_both", first, x, second, self.value(how.formula, first.shape))
        self._written(first, second)

    def scatter(self, how):
        target = self._target([LINE, MATRIX])
        x = self.value(how.formula, self.narrowed(how.formula, target.shape))
        self._emit(
            "assign" if how.variant % 2 else "add_to", f"{target.text}[{self.index().text}]", x
        )
        self._written(target)

    def add_at(self, how):
        target = self._target([LINE, MATRIX])
        index = f"remainder({self.value(MEMORY, LINE).text}, {self.n})"
        x = self.value(how.formula, self.narrowed(how.formula, target.shape))
        self._finish("add_at", target, index if how.variant % 2 else self.index(), x)

    def blend(self, how):
        target = self._target([INNER, LINE, MATRIX])
        chosen = f"{target.text}[{self._mask(target).text}]"
        self._emit("assign" if how.variant % 2 else "add_to", chosen, self.scalar())
        self._written(target)

    def masked_copy(self, _how):
        target = self._target([INNER, LINE, MATRIX])
        mask = self._mask(target)
        mask = mask if mask.is_named else self.define(mask)
        x = self.value(MEMORY, target.shape)
        self._emit("assign", f"{target.text}[{mask.text}]", f"{x.text}[{mask.text}]")
        self._written(target)

    def replace(self, how):
        """`a = sort(a)`"""
        name = self._name(INNER, ("array", "typed"))
        formula = how.formula if largest(how.formula) >= name.shape else MEMORY
        function = ["sort", "cumsum", "eval", "eval"][how.variant]
        self._finish("assign", name, f"{function}({self.value(formula, name.shape).text})")

    def upload(self, _how):
        self._finish("upload", self._target(), self.seed())

    def add_on_host(self, _how):
        target = self._target()
        while not target.is_contiguous:
            target = self._target()
        self._finish("add_on_host", target, self.scalar())

    def stir(self, _how):
        self._finish("stir", self._target(), self.scalar())

    def helper(self, _how):
        """Passes it to a function that takes a view or a reference to an array."""
        if self.chance(0.5):
            self._finish("add_through_array", self._name(kinds=OWNERS), self.scalar())
        else:
            self._finish("add_through_view", self._target(), self.scalar())

    def swap_parts(self, _how):
        """`swap(a[i], a[j])`"""
        x = self._name(LINE)
        y = self.pick([one for one in self.names if one.is_writable and one.shape == x.shape])
        y = x if y.contents is x.contents else y  # Their rows might cross.
        self._emit("swap", f"{x.text}[{self.position()}]", f"{y.text}[{self.position()}]")
        self._written(x, y)

    def swap_names(self, _how):
        x = self._name(kinds=("array",))
        y = self._name(kinds=OWNERS, apart_from=x.contents)
        if y.kind == "array" or y.shape == x.shape or self.can_spare(x):
            self._emit("swap", x, y)
            x.contents, y.contents, x.shape, y.shape = y.contents, x.contents, y.shape, x.shape
            self._written(x, y)

    def move(self, _how):
        """`a = std::move(b)`, where expressions may have read `b`, but nothing else has seen it."""
        name = self._name(kinds=("array", "typed"))
        x = self.value(MEMORY, name.shape)
        source = self.define(Operand(f"eval({x.text})", "array", name.shape, Contents(MEMORY)))
        self.define(Operand(f"expr({source.text})", "expr", name.shape, Contents(MEMORY)))
        self._finish("assign", name, f"move({source.text})")
        self.forget(source)

    def resize(self, _how):
        """Views keep the storage that the name leaves."""
        name = self._name(kinds=("array", "typed"))
        shape = self.plan.choice([one for one in (POINT, INNER, LINE, MATRIX) if one != name.shape])
        if self.can_spare(name):
            self._emit("assign", name, self.value(MEMORY, shape))
            name.shape, name.contents = shape, Contents(MEMORY)

    def reorder(self, _how):
        """Changes an array of indices, which stays a permutation."""
        index = self.index().text
        if self.chance(0.5):
            self._emit("assign", index, f"{index}[::-1]")
        else:
            self._emit("swap", f"{index}[{self.position()}]", f"{index}[{self.position()}]")

    def rebind(self, _how):
        """An `expr` stands for another value or grows, and its views keep the old one."""
        name = self._name(kinds=("expr",))
        if name is None:
            return
        if name.contents.formula == MEMORY and self.chance(0.4):
            self._emit("add_to", name, self.value(MEMORY, name.shape))
            name.contents = Contents(("add", MEMORY, MEMORY))
        else:
            x = self.pick([one for one in self.names if one.shape is not None])
            x = self.part(x, self.plan.randint(POINT, x.shape) if self.chance(0.3) else x.shape)
            self._emit("assign", name, x)
            name.shape, name.contents = x.shape, Contents(x.contents.formula)

    def can_spare(self, name):
        """Two matrices and an array of indices always remain, so that every way has operands."""
        matrices = [one for one in self.names if one.kind == "array" and one.shape == MATRIX]
        return name.kind != "index" and (name not in matrices or len(matrices) > 2)


class Writer(Writes):
    def __init__(self, seed, turn, vocabulary, largest_size):
        plan = random.Random(f"plan {seed}")
        self.defers = plan.random() < 0.4
        layouts = random.Random(f"layouts {seed} {0 if self.defers else turn}")
        super().__init__(plan, layouts, random.Random(f"values {seed} {turn}"), largest_size)
        self.vocabulary = vocabulary
        self.graphs = []

    def add_name(self):
        formula = self.plan.choice([MEMORY, *self.vocabulary.formulas, *self.vocabulary.formulas])
        shape = self.plan.choice(shapes_of(formula))
        x = self.value(MEMORY, shape) if formula == MEMORY else self.computed(formula, shape)
        if self.chance(0.2):
            x = Operand(f"expr({x.text})", "expr", shape, Contents(formula))
        self.define(x)

    def derive_name(self):
        """A copy of a name, a part of it, what a mask picks from it, or one that it moves to."""
        x = self.plan.choice([one for one in self.names if one.shape is not None])
        way = self.plan.choice(["copy", "part", "part", "part", "pick", "move"])
        if way == "part":
            self.define(self.part(x, self.plan.randint(POINT, x.shape)))
        elif way == "pick" and x.shape != POINT and x.contents.formula == MEMORY:
            self.define(Operand(f"{x.text}[{self._mask(x).text}]", "picked", None))
        elif way == "move" and x.kind in OWNERS:
            self.define(replace(x, text=f"move({x.text})", is_named=False))
            self.forget(x)
        else:
            self.define(x)

    def write_to_element(self):
        element = self._name(kinds=("element",))
        self.focus = None
        if element is not None:
            function = self.plan.choice(["assign", "add_to", "stir", "add_on_host"])
            target = element.text + "[...]" * self.plan.choice([0, 0, 0, 1, 2])
            self.lines.append(f"refused({function}({target}, {self.scalar()}))")

    def read(self, name):
        if name.kind != "mask":
            views = self.plan.choice([0, 0, 1, 2]) if name.kind == "element" else 0
            self.lines.append(f"check({name.text}{'[...]' * views})")

    def drop_name(self):
        name = self.plan.choice(self.names)
        if self.can_spare(name):
            if self.chance(0.5):
                self.read(name)
            self.forget(name)

    def within(self, heading, write_body):
        outer, self.lines = self.lines, []
        write_body()
        self.lines = outer + (indented(heading, self.lines) if self.lines else [])

    def batch(self):
        def body():
            for how in self.vocabulary.batch * self.plan.choice([1, 1, 2]):
                if self.chance(0.3):
                    self.plan.choice([self.add_name, self.derive_name, self.drop_name])()
                self.write(how)

        self.within("with batch():", body)

    def record(self):
        """The names that a recording makes die in it."""
        older = list(self.names)

        def body():
            if self.chance(0.5):
                self.add_name()
            for how in self.vocabulary.recording:
                self.write(how)
            for name in self.names[len(older) :]:
                self.forget(name)

        self.graphs.append(self.new_name("g"))
        self.within(f"def {self.graphs[-1]}():", body)

    def replay(self):
        if self.graphs:
            self.lines.append(
                f"run({self.plan.choice(self.graphs)}, {self.plan.choice([1, 1, 2])})"
            )

    def step(self):
        steps = {
            self.add_name: 6,
            self.derive_name: 4,
            lambda: self.write(self.plan.choice(self.vocabulary.writes)): 10,
            lambda: self.read(self.plan.choice(self.names)): 3,
            self.drop_name: 2,
            self.write_to_element: 1,
        }
        if self.defers:
            steps |= {self.batch: 1.5, self.replay: 3, self.record: 0 if self.graphs else 2}
        self.plan.choices(list(steps), steps.values())[0]()

    def program(self):
        for shape in (MATRIX, MATRIX, LINE):
            self.new_array(shape)
        self.define(Operand(f"permutation(({self.n},), {self.seed()})", "index", None))
        uses_streams = self.chance(0.3)
        for _ in range(self.plan.randint(10, 40)):
            number = self.plan.randrange(4) if uses_streams else 0
            if number:
                self.within(f"with stream({number}, {3 if number == 3 else 1}):", self.step)
            else:
                self.step()
        for name in self.plan.sample(self.names, len(self.names)):
            self.read(name)
        blocks = []
        for line in self.lines:
            blocks += [] if line.startswith(" ") else [[]]
            blocks[-1].append(line)
        return Program(blocks, len(self.lines))


def programs(seed, vocabulary, largest_size):
    return [Writer(seed, turn, vocabulary, largest_size).program() for turn in range(2)]
