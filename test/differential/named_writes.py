"""The statements that write, in a program about names."""

from named_forms import INNER, LINE, MATRIX, MEMORY, POINT, largest
from named_values import OWNERS, Contents, Operand, Operands


class Writes(Operands):
    """Each of the vocabulary's ways to write is the method of that name."""

    def write(self, how):
        getattr(self, how.way)(how)
        self.focus = None

    def emit(self, function, *arguments):
        texts = [one.text if isinstance(one, Operand) else str(one) for one in arguments]
        self.lines.append(f"{function}({', '.join(texts)})")

    def destination(self, least=POINT, kinds=(*OWNERS, "view"), apart_from=None):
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
        name = self.destination(min(shapes), apart_from=apart_from)
        shapes = [one for one in shapes if one <= name.shape]
        target = self.part(name, shapes[-1] if self.chance(0.6) else self.plan.choice(shapes))
        if target.kind == "expr":
            return self.subscript(target, "{}[...]", target.shape, True)
        return target

    def _written(self, *targets):
        for one in targets:
            one.contents.formula = MEMORY

    def _finish(self, function, target, *arguments):
        self.emit(function, target, *arguments)
        self._written(target)

    def mask_for(self, target):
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
        self.emit("assign_both", first, x, second, self.value(how.formula, first.shape))
        self._written(first, second)

    def scatter(self, how):
        target = self._target([LINE, MATRIX])
        x = self.value(how.formula, self.narrowed(how.formula, target.shape))
        self.emit(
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
        chosen = f"{target.text}[{self.mask_for(target).text}]"
        self.emit("assign" if how.variant % 2 else "add_to", chosen, self.scalar())
        self._written(target)

    def masked_copy(self, _how):
        target = self._target([INNER, LINE, MATRIX])
        mask = self.mask_for(target)
        mask = mask if mask.is_named else self.define(mask)
        x = self.value(MEMORY, target.shape)
        self.emit("assign", f"{target.text}[{mask.text}]", f"{x.text}[{mask.text}]")
        self._written(target)

    def replace(self, how):
        """`a = sort(a)`"""
        name = self.destination(INNER, ("array", "typed"))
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
            self._finish("add_through_array", self.destination(kinds=OWNERS), self.scalar())
        else:
            self._finish("add_through_view", self._target(), self.scalar())

    def swap_parts(self, _how):
        """`swap(a[i], a[j])`"""
        x = self.destination(LINE)
        y = self.pick([one for one in self.names if one.is_writable and one.shape == x.shape])
        y = x if y.contents is x.contents else y  # Their rows might cross.
        self.emit("swap", f"{x.text}[{self.position()}]", f"{y.text}[{self.position()}]")
        self._written(x, y)

    def swap_names(self, _how):
        x = self.destination(kinds=("array",))
        y = self.destination(kinds=OWNERS, apart_from=x.contents)
        if y.kind == "array" or y.shape == x.shape or self.can_spare(x):
            self.emit("swap", x, y)
            x.contents, y.contents, x.shape, y.shape = y.contents, x.contents, y.shape, x.shape
            self._written(x, y)

    def move(self, _how):
        """`a = std::move(b)`, where expressions may have read `b`, but nothing else has seen it."""
        name = self.destination(kinds=("array", "typed"))
        x = self.value(MEMORY, name.shape)
        source = self.define(Operand(f"eval({x.text})", "array", name.shape, Contents(MEMORY)))
        self.define(Operand(f"expr({source.text})", "expr", name.shape, Contents(MEMORY)))
        self._finish("assign", name, f"move({source.text})")
        self.forget(source)

    def resize(self, _how):
        """Views keep the storage that the name leaves."""
        name = self.destination(kinds=("array", "typed"))
        shape = self.plan.choice([one for one in (POINT, INNER, LINE, MATRIX) if one != name.shape])
        if self.can_spare(name):
            self.emit("assign", name, self.value(MEMORY, shape))
            name.shape, name.contents = shape, Contents(MEMORY)

    def reorder(self, _how):
        """Changes an array of indices, which stays a permutation."""
        index = self.index().text
        if self.chance(0.5):
            self.emit("assign", index, f"{index}[::-1]")
        else:
            self.emit("swap", f"{index}[{self.position()}]", f"{index}[{self.position()}]")

    def rebind(self, _how):
        """An `expr` stands for another value or grows, and its views keep the old one."""
        name = self.destination(kinds=("expr",))
        if name is None:
            return
        if name.contents.formula == MEMORY and self.chance(0.4):
            self.emit("add_to", name, self.value(MEMORY, name.shape))
            name.contents = Contents(("add", MEMORY, MEMORY))
        else:
            x = self.pick([one for one in self.names if one.shape is not None])
            x = self.part(x, self.plan.randint(POINT, x.shape) if self.chance(0.3) else x.shape)
            self.emit("assign", name, x)
            name.shape, name.contents = x.shape, Contents(x.contents.formula)

    def can_spare(self, name):
        """Two matrices and an array of indices always remain, so that every way has operands."""
        matrices = [one for one in self.names if one.kind == "array" and one.shape == MATRIX]
        return name.kind != "index" and (name not in matrices or len(matrices) > 2)
