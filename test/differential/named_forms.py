"""The vocabulary of a family of programs about names: the few formulas that it compiles.

A formula is a tuple of an operation and its inputs. Whether each part of it is written in place,
is an older name or is a view of one, is left to the program, as that changes no kernel.
"""

import random
from dataclasses import dataclass

MEMORY = ("memory",)

# For a size n: (), (n - 2,), (n,) and (n, n). A part of each has any of the shapes before it.
SHAPES = POINT, INNER, LINE, MATRIX = range(4)

# The ways to write, with their weights. Those of the first kind take a formula.
COMPUTED = {"assign": 6, "add_to": 3, "assign_both": 1, "scatter": 1, "add_at": 1, "replace": 1}
PLAIN = ["fill", "blend", "masked_copy", "upload", "add_on_host", "stir", "helper", "swap_parts"]
PLAIN += ["swap_names", "move", "resize", "reorder", "rebind"]
# A recording can neither wait nor give an older name other storage.
RECORDABLE = {"assign", "add_to", "assign_both", "scatter", "add_at", "replace"}
RECORDABLE |= {"fill", "blend", "stir", "helper", "swap_parts"}


@dataclass(frozen=True)
class Write:
    way: str
    formula: tuple = MEMORY
    variant: int = 0  # Chooses among the spellings of `way` that compile different programs.


@dataclass
class Vocabulary:
    formulas: list[tuple]
    writes: list[Write]
    batch: list[Write]
    recording: list[Write]


def shapes_of(formula):
    """Those that its last operation gives without any slicing."""
    if formula == MEMORY:
        return list(SHAPES)
    if formula[0] in ("sum", "max"):
        return [POINT, LINE]
    if formula[0] == "stencil":
        return [INNER]
    least = {"roll": INNER, "gather": LINE}.get(formula[0], POINT)
    return [one for one in SHAPES if least <= one <= largest(formula[1])]


def largest(formula):
    return shapes_of(formula)[-1]


def new_formula(rng, earlier):
    def inner():
        return rng.choice(earlier) if earlier and rng.random() < 0.5 else MEMORY

    x = inner()
    match rng.choice(["typed", "typed", "pair", "reduce", "reduce", "roll", "gather", "stencil"]):
        case "typed":
            forms = [("scale", x), ("add", ("scale", x), MEMORY), ("subtract", x, MEMORY)]
            return rng.choice([*forms, ("scale", forms[-1])])
        case "pair":
            return (rng.choice(["add", "subtract"]), x, inner())
        case "reduce":
            return (rng.choice(["sum", "max"]), x if largest(x) == MATRIX else MEMORY)
        case other:
            return (other, x if largest(x) >= LINE else MEMORY)


def vocabulary(family, size):
    rng = random.Random(f"names {family}")
    formulas = []
    while len(formulas) < max(size // 3, 1):
        formulas.append(new_formula(rng, formulas))

    def computed():
        way = rng.choices(list(COMPUTED), COMPUTED.values())[0]
        return Write(way, rng.choice([MEMORY, *formulas]), rng.randrange(4))

    writes = [Write("assign"), Write("assign", rng.choice(formulas))]
    writes += [computed() for _ in range(size // 3)]
    writes += [Write(way, MEMORY, rng.randrange(4)) for way in PLAIN]
    recordable = [one for one in writes if one.way in RECORDABLE]
    return Vocabulary(
        formulas,
        writes,
        rng.choices(writes, [4 if one.way in COMPUTED else 1 for one in writes], k=3),
        rng.choices(recordable, [4 if one.way in COMPUTED else 1 for one in recordable], k=2),
    )
