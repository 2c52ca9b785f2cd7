"""Writes numpy_cases.txt: seeded advanced indices, and the elements that NumPy chooses for each.

A line is the source's shape, the number of entries, the entries, and the result of indexing
arange(size).reshape(shape). A shape is its rank and extents; an array is its shape and values.
"""

from pathlib import Path

import numpy as np

rng = np.random.default_rng(3)


def shape_words(shape):
    return [len(shape), *shape]


def array_words(values):
    return [*shape_words(values.shape), *values.astype(int).ravel()]


def entry_words(entry):
    if entry is None:
        return ["newaxis"]
    if entry is Ellipsis:
        return ["ellipsis"]
    if isinstance(entry, slice):
        return ["slice", entry.start, entry.stop, entry.step]
    if isinstance(entry, int):
        return ["integer", entry]
    return ["mask" if entry.dtype == bool else "array", *array_words(entry)]


def random_index(shape):
    index = []
    axis = 0
    while axis < len(shape) and rng.random() > 0.08:
        extent = shape[axis]
        kinds = ["array", "mask", "integer", "slice", "newaxis", "ellipsis"]
        kind = rng.choice(kinds, p=[0.3, 0.15, 0.15, 0.2, 0.1, 0.1])
        taken = 1
        if kind == "array":
            extents = [(), (1,), (3,), (3,), (2, 1), (2, 3), (0,)][rng.integers(7)]
            index.append(np.asarray(rng.integers(-extent, max(extent, 1), extents)))
        elif kind == "mask":
            taken = int(rng.choice([0, 1, 1, 2, 2, 3]))
            index.append(np.asarray(rng.random(shape[axis : axis + taken]) < 0.6))
        elif kind == "integer":
            index.append(int(rng.integers(-extent, max(extent, 1))))
        elif kind == "slice":
            choices = [(0, 9, 1), (1, 9, 1), (9, -9, -1), (0, 9, 2), (-2, -9, -2)]
            index.append(slice(*choices[rng.integers(5)]))
        elif kind == "newaxis":
            index.append(None)
            taken = 0
        elif not any(entry is Ellipsis for entry in index):
            index.append(Ellipsis)
            taken = int(rng.integers(3))
        else:
            taken = 0
        axis += taken
    return tuple(index)


def main():
    lines = []
    while len(lines) < 300:
        extents = rng.choice(6, rng.integers(1, 6), p=[0.02, 0.13, 0.3, 0.35, 0.1, 0.1])
        shape = tuple(int(extent) for extent in extents)
        index = random_index(shape)
        kinds = [entry.dtype.kind for entry in index if isinstance(entry, np.ndarray)]
        # Each sequence of arrays and masks is a program to compile.
        if "".join(kinds) not in ("i", "b", "ii", "ib"):
            continue
        source = np.arange(np.prod(shape)).reshape(shape)
        try:
            result = np.asarray(source[index])
        except IndexError:
            continue
        if result.size > 60 or (result.size == 0 and rng.random() < 0.7):
            continue
        words = [*shape_words(shape), len(index)]
        for entry in index:
            words += entry_words(entry)
        lines.append(" ".join(map(str, words + array_words(result))))
    Path(__file__).with_name("numpy_cases.txt").write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
