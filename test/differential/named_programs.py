"""Writes programs that name values, write to what those were made from, and read them later.

A seed gives two texts, which have the same statements and must use the same compiled programs. They
differ in their scalars and elements, and also in their sizes unless they have a batch or a graph.
"""

import random
from dataclasses import dataclass, replace

from named_forms import LINE, MATRIX, MEMORY, POINT, shapes_of
from named_values import OWNERS, Contents, Operand
from named_writes import Writes
from programs import indented


@dataclass
class Program:
    """Leaving out some of `blocks` may give a text that is no program."""

    blocks: list[list[str]]
    statements: int

    def text(self, kept=None):
        chosen = [one for i, one in enumerate(self.blocks) if kept is None or i in kept]
        return "".join(line + "\n" for block in chosen for line in block)


class Writer(Writes):
    def __init__(self, seed, turn, vocabulary, largest_size):
        plan = random.Random(f"plan {seed}")
        self.defers = plan.random() < 0.4
        layouts = random.Random(f"layouts {seed} {0 if self.defers else turn}")
        # The size of a masked copy comes from the elements, and a batch's programs depend on sizes.
        is_sized_by_data = self.defers and any(one.way == "masked_copy" for one in vocabulary.batch)
        values = random.Random(f"values {seed} {0 if is_sized_by_data else turn}")
        super().__init__(plan, layouts, values, largest_size)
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
            self.define(Operand(f"{x.text}[{self.mask_for(x).text}]", "picked", None))
        elif way == "move" and x.kind in OWNERS:
            self.define(replace(x, text=f"move({x.text})", is_named=False))
            self.forget(x)
        else:
            self.define(x)

    def keep_history(self):
        """More names of one array than the library follows one by one, with writes among them."""
        x = self.destination(LINE, ("array",))
        is_reduced = self.chance(0.5)
        history = []
        for _ in range(self.plan.choice([10, 20, 80])):
            total = Operand(f"sum({x.text}, None)", "typed", POINT, Contents(("sum", MEMORY)))
            history.append(self.define(total if is_reduced else self.part(x, POINT)))
            if self.chance(2 / (1 + len(history))):
                self.emit("assign", x, f"{x.text}[::-1]" if self.chance(0.5) else x)
        self.emit("add_to", x, self.scalar())
        for name in history:
            self.read(name)
            self.forget(name)

    def iterate(self):
        """Each turn shifts the last one's expression, so the library has to evaluate some."""
        shape = self.plan.choice([LINE, MATRIX])
        x = self.value(MEMORY, shape)
        name = self.define(Operand(f"expr({x.text})", "expr", shape))
        for _ in range(self.vocabulary.turns):
            self.emit("assign", name, f"subtract({name.text}, roll({name.text}, {self.scalar()}))")

    def write_to_element(self):
        element = self.destination(kinds=("element",))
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
                    steps = [self.add_name, self.derive_name, self.drop_name, self.replay]
                    self.plan.choices(steps, [3, 3, 3, 1])[0]()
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
            self.keep_history: 0.1,
            self.iterate: 0.3 * bool(self.vocabulary.turns),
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
