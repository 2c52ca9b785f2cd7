"""Writes numpy_cases.txt: seeded calls of the manipulation functions, and what NumPy gives.

A line is a name and three counted groups: lists of options, inputs and results. A list is its
length and numbers, and an array is the list of its extents and then its values. The first case of
each name has no empty array, so that it compiles all that the others need.
"""

import warnings
from pathlib import Path

import numpy as np

rng = np.random.default_rng(7)
PAD_MODES = ["constant", "edge", "wrap", "reflect", "symmetric"]


def roll(least, most):
    return int(rng.integers(least, most + 1))


def some_shape(least_rank=0, most_rank=5):
    odds = [0.03, 0.27, 0.35, 0.2, 0.1, 0.05]
    return [int(extent) for extent in rng.choice(6, roll(least_rank, most_rank), p=odds)]


def numbers(shape):
    """Distinct whole numbers, so that a misplaced element shows."""
    return (rng.permutation(int(np.prod(shape))) + roll(1, 9)).reshape(shape).astype("f4")


def with_nans(shape):
    values = rng.integers(-4, 6, shape) / 2
    return np.where(rng.random(shape) < rng.choice([0, 0.1, 0.4, 0.9]), np.nan, values).astype("f4")


def some_axes(rank, count=None):
    chosen = rng.permutation(rank)[: roll(0, rank) if count is None else count]
    return [int(axis) - rank * roll(0, 1) for axis in chosen]


def axis_of(rank):
    return roll(-rank, rank - 1)


def one_array(least_rank, most_rank, options, call, values=numbers):
    """A case maker for `call(x, *options(x))`."""

    def make():
        x = values(some_shape(least_rank, most_rank))
        lists = options(x)
        return lists, [x], call(x, *lists)

    return make


def several_arrays(shapes, call):
    """A case maker for `call(arrays, axis)`, where `shapes()` gives the shapes and the axis."""

    def make():
        extents, axis = shapes()
        arrays = [numbers(shape) for shape in extents]
        return [[axis]], arrays, call(arrays, axis)

    return make


def no_options(x):
    return []


def maybe_axes(x):
    return [some_axes(x.ndim)] if roll(0, 3) else []


def along(axes):
    return None if axes is None else tuple(axes)


def moves(x):
    count = roll(0, x.ndim)
    return [some_axes(x.ndim, count), some_axes(x.ndim, count)]


def new_axes(x):
    count = roll(0, 3)
    return [some_axes(x.ndim + count, count)]


def unit_axes(x):
    return [[axis for axis in axes if x.shape[axis] == 1] for axes in maybe_axes(x)]


def diagonal_options(x):
    return [[roll(-3, 3), *some_axes(x.ndim, 2)]]


def count_and_axis(x):
    return [[roll(0, 4), axis_of(x.ndim)]]


def counts_and_axis(x):
    axis = axis_of(x.ndim)
    return [rng.integers(0, 4, x.shape[axis] if roll(0, 4) else 1), [axis]]


def pad_options(x):
    widest = 9 if x.ndim < 3 else 2
    widths = rng.integers(0, widest + 1, (x.ndim, 2)) * (rng.random((x.ndim, 1)) < 0.8)
    return [widths.ravel(), [roll(0, 4)]]


def pad(x, widths, mode):
    constant = {"constant_values": -1} if mode == [0] else {}
    return np.pad(x, np.reshape(widths, (-1, 2)), PAD_MODES[mode[0]], **constant)


def end_to_end(least_rank=1, fixed_axis=None, count=None):
    def shapes():
        shape = some_shape(least_rank, 4)
        axis = axis_of(len(shape)) if fixed_axis is None else min(fixed_axis, len(shape) - 1)
        pieces = [shape.copy() for _ in range(count or roll(1, 5))]
        for piece in pieces if shape else []:
            piece[axis] = roll(0, 3)
        return pieces, axis

    return shapes


def side_by_side():
    shape = some_shape(0, 4)
    return [shape] * roll(1, 4), axis_of(len(shape) + 1)


def any_shapes(most_rank, least, most):
    return lambda: ([some_shape(0, most_rank) for _ in range(roll(least, most))], roll(0, 1))


def tables_and_vectors(as_columns):
    def shapes():
        length = roll(1, 3)
        pieces = [[roll(0, 3), length][roll(0, 1) :] for _ in range(roll(1, 4))]
        return [piece[::-1] if as_columns else piece for piece in pieces], 0

    return shapes


def reduction(call):
    def options(x):
        return [[roll(0, 1), roll(0, 8) / 8], *maybe_axes(x)]

    def apply(x, settings, axes=None):
        return call(x, settings[1], axis=along(axes), keepdims=bool(settings[0]))

    return one_array(0, 4, options, apply, with_nans)


def plain_reduction(call):
    return reduction(lambda x, share, **rest: call(x, **rest))


def close_pair():
    shape = some_shape(0, 3)
    choices = np.array([0, 1, 1.0625, 1.25, -1, np.inf, -np.inf, np.nan], "f4")
    x, y = rng.choice(choices, shape), rng.choice(choices, shape[roll(0, 1) :])
    rtol, atol, equal_nan = roll(0, 2) / 10, roll(0, 1) / 8, roll(0, 1)
    return [[rtol, atol, equal_nan]], [x, y], np.isclose(x, y, rtol, atol, bool(equal_nan))


def diff_with_ends():
    shapes, axis = end_to_end(count=3)()
    x, before, after = (
        numbers(shape if i == 0 or roll(0, 2) else []) for i, shape in enumerate(shapes)
    )
    times = roll(1, 3)
    return [[times, axis]], [x, before, after], np.diff(x, times, axis, before, after)


def search_with_sorter():
    x, values, right = with_nans([roll(0, 9)]), with_nans(some_shape(0, 2)), roll(0, 1)
    sorter = np.argsort(x)
    return (
        [sorter, [right]],
        [x, values],
        np.searchsorted(x, values, ["left", "right"][right], sorter),
    )


def membership():
    x, candidates, invert = with_nans(some_shape(0, 3)), with_nans(some_shape(0, 2)), roll(0, 1)
    return [[invert]], [x, candidates], np.isin(x, candidates, invert=bool(invert))


MAKERS = {
    "flip": one_array(0, 5, maybe_axes, lambda x, axes=None: np.flip(x, along(axes))),
    "swapaxes": one_array(
        1, 5, lambda x: [[axis_of(x.ndim), axis_of(x.ndim)]], lambda x, pair: np.swapaxes(x, *pair)
    ),
    "moveaxis": one_array(0, 5, moves, np.moveaxis),
    "matrix_transpose": one_array(2, 4, no_options, np.matrix_transpose),
    "expand_dims": one_array(0, 3, new_axes, np.expand_dims),
    "squeeze": one_array(0, 5, unit_axes, lambda x, axes=None: np.squeeze(x, along(axes))),
    "ravel": one_array(0, 4, no_options, np.ravel),
    "flatten": one_array(0, 4, no_options, np.ravel),
    "diagonal": one_array(2, 4, diagonal_options, lambda x, rest: np.diagonal(x, *rest)),
    "unstack": one_array(
        1, 4, lambda x: [[axis_of(x.ndim)]], lambda x, axis: np.unstack(x, axis=axis[0])
    ),
    "split": one_array(1, 3, count_and_axis, lambda x, rest: np.split(x, *rest)),
    "array_split": one_array(1, 3, count_and_axis, lambda x, rest: np.array_split(x, *rest)),
    "split_at": one_array(
        1,
        3,
        lambda x: [rng.integers(-3, 6, roll(0, 3)), [axis_of(x.ndim)]],
        lambda x, cuts, axis: np.split(x, cuts, axis[0]),
    ),
    "broadcast_arrays": several_arrays(
        any_shapes(3, 1, 4), lambda arrays, _: np.broadcast_arrays(*arrays)
    ),
    "meshgrid": several_arrays(
        any_shapes(1, 1, 4),
        lambda arrays, order: np.meshgrid(*arrays, indexing=["xy", "ij"][order]),
    ),
    "concat": several_arrays(end_to_end(), np.concatenate),
    "concat_flat": several_arrays(
        any_shapes(3, 1, 4), lambda arrays, _: np.concatenate(arrays, None)
    ),
    "stack": several_arrays(side_by_side, np.stack),
    "hstack": several_arrays(end_to_end(0, 1), lambda arrays, _: np.hstack(arrays)),
    "vstack": several_arrays(tables_and_vectors(False), lambda arrays, _: np.vstack(arrays)),
    "column_stack": several_arrays(
        tables_and_vectors(True), lambda arrays, _: np.column_stack(arrays)
    ),
    "append": several_arrays(end_to_end(count=2), lambda arrays, axis: np.append(*arrays, axis)),
    "tile": one_array(0, 5, lambda x: [some_shape()], np.tile),
    "repeat": one_array(1, 5, count_and_axis, lambda x, rest: np.repeat(x, *rest)),
    "repeat_flat": one_array(
        0, 5, lambda x: [[roll(0, 3)]], lambda x, count: np.repeat(x, count[0])
    ),
    "repeat_each": one_array(
        1, 4, counts_and_axis, lambda x, counts, axis: np.repeat(x, counts, axis[0])
    ),
    "repeat_each_flat": one_array(0, 3, lambda x: [rng.integers(0, 4, x.size)], np.repeat),
    "pad": one_array(1, 5, pad_options, pad),
    "tril": one_array(1, 4, lambda x: [[roll(-4, 4)]], lambda x, k: np.tril(x, *k)),
    "triu": one_array(1, 4, lambda x: [[roll(-4, 4)]], lambda x, k: np.triu(x, *k)),
    "trace": one_array(2, 4, diagonal_options, lambda x, rest: np.trace(x, *rest)),
    "diag": one_array(1, 2, lambda x: [[roll(-3, 3)]], lambda x, k: np.diag(x, *k)),
    "outer": several_arrays(any_shapes(2, 2, 2), lambda arrays, _: np.outer(*arrays)),
    "nansum": plain_reduction(np.nansum),
    "nanprod": plain_reduction(np.nanprod),
    "nanmean": plain_reduction(np.nanmean),
    "nanstd": reduction(lambda x, share, **rest: np.nanstd(x, ddof=2 * share, **rest)),
    "nanmin": plain_reduction(np.nanmin),
    "nanmax": plain_reduction(np.nanmax),
    "median": plain_reduction(np.median),
    "quantile": reduction(np.quantile),
    "percentile": reduction(lambda x, share, **rest: np.percentile(x, 100 * share, **rest)),
    "isclose": close_pair,
    "diff": diff_with_ends,
    "searchsorted": search_with_sorter,
    "isin": membership,
    "unique": one_array(0, 3, no_options, np.unique, with_nans),
}
CASE_COUNTS = {"pad": 90, "tile": 40}


def list_words(values):
    return [str(len(values)), *(f"{value:.9g}" for value in values)]


def array_words(values):
    return [*list_words(values.shape), *list_words(values.astype("f4").ravel())[1:]]


def case_lines(name, make):
    lines = []
    while len(lines) < CASE_COUNTS.get(name, 14):
        try:
            lists, inputs, results = make()
        except (ValueError, IndexError, ZeroDivisionError):
            continue
        results = results if isinstance(results, list | tuple) else [results]
        sizes = [np.size(values) for values in [*inputs, *results]]
        if sum(sizes) > (400 if name in CASE_COUNTS else 120) or (not lines and min(sizes) == 0):
            continue
        words = [name]
        for group, to_words in (lists, list_words), (inputs, array_words), (results, array_words):
            words.append(str(len(group)))
            for item in group:
                words += to_words(np.asarray(item))
        lines.append(" ".join(words))
    return lines


def main():
    warnings.simplefilter("ignore")
    lines = [line for name, make in MAKERS.items() for line in case_lines(name, make)]
    Path(__file__).with_name("numpy_cases.txt").write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
