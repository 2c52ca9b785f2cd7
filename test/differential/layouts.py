"""Random extents, and random ways to reach given extents: by views, reductions and index arrays."""

import math
from dataclasses import dataclass

# Around the widths of vectors, work-groups and tiles.
EDGES = [n + d for n in (4, 8, 16, 32, 64, 128, 256, 1024, 2048, 4096, 16384) for d in (-1, 0, 1)]
MOST_AXES = 8


def tuple_text(items):
    items = [str(item) for item in items]
    return f"({', '.join(items)}{',' * (len(items) == 1)})"


@dataclass
class View:
    """`pattern` makes it from anything that has the extents `source`."""

    source: tuple
    pattern: str

    def of(self, text):
        return self.pattern.format(text)


class Layouts:
    """`room` is about the most elements that any step of a statement should have."""

    def __init__(self, rng, room, may_be_empty=True):
        self.rng = rng
        self.room = room
        self.may_be_empty = may_be_empty

    def chance(self, probability):
        return self.rng.random() < probability

    def spelled(self, axis, ndim):
        return axis - ndim if self.chance(0.3) else axis

    def extents(self, count, ndim):
        """At most `count` elements."""
        made = []
        for left in range(ndim, 0, -1):
            share = count ** min(self.rng.uniform(0, 2) / left, 1) if left > 1 else count
            edges = [edge for edge in EDGES if share / 2 <= edge <= count and edge <= 2 * share]
            extent = self.rng.choice(edges) if edges and self.chance(0.4) else round(share)
            made.append(max(min(extent, int(count)), 1))
            count = max(count / made[-1], 1)
        self.rng.shuffle(made)
        if made and self.may_be_empty and self.chance(0.05):
            made[self.rng.randrange(ndim)] = 0
        return tuple(made)

    def shape(self, leaves_room=False):
        ndim = self.rng.choices(range(7), [1, 6, 8, 5, 2, 1, 0.5])[0]
        count = self.room ** self.rng.random() if leaves_room else self.rng.uniform(1, self.room)
        return self.extents(count, ndim)

    def spare(self, shape):
        """How many times over `shape` fits. The source of an empty axis need not be empty."""
        return max(self.room / math.prod(max(extent, 1) for extent in shape), 2)

    def narrowed(self, shape):
        """Extents that broadcast to `shape`."""
        if self.chance(0.6):
            return shape
        kept = shape[self.rng.randint(0, len(shape)) if self.chance(0.5) else 0 :]
        return tuple(1 if self.chance(0.35) else extent for extent in kept)

    def bound(self, position, extent, is_default):
        if is_default and self.chance(0.8):
            return ""
        if position < 0 or position >= extent:
            beyond = self.rng.choice([0, 0, 5])
            return str(-extent - 1 - beyond if position < 0 else extent + beyond)
        return str(self.spelled(position, extent))

    def slice_for(self, count, may_grow):
        """The extent of a source, and a slice that takes `count` of it."""
        step = self.rng.choice([1, 1, 1, 1, -1, -1] + [2, -2, 3] * may_grow)
        if count == 0:
            return self.rng.randint(0, 3), self.rng.choice(["0:0", "2:1", "7:", "1:2:-1", ":0:2"])
        before, after = (self.rng.choice([0, 0, 0, 1, 2, 3]) * may_grow for _ in range(2))
        last = before + (count - 1) * abs(step)
        extent = last + 1 + after
        start, stop = (before, last + 1) if step > 0 else (last, before - 1)
        start = self.bound(start, extent, start == (0 if step > 0 else extent - 1))
        stop = self.bound(stop, extent, stop in (-1, extent))
        return extent, f"{start}:{stop}" + (f":{step}" if step != 1 else "")

    def sliced(self, shape, least_ndim=0):
        """The extents of a source, and for each of `shape`'s axes the entries that lead to it."""
        source, groups = [], []
        is_plain = self.chance(0.3)
        for axis in range(len(shape) + 1):
            size = math.prod(max(extent, 1) for extent in (*source, *shape[axis:]))
            may_grow = not is_plain and size < 2 * self.room
            groups.append([])
            is_short = axis == len(shape) and len(source) < least_ndim
            if is_short or (may_grow and len(shape) < MOST_AXES and self.chance(0.08)):
                source.append(self.rng.randint(1, 3))
                groups[-1].append(str(self.rng.randrange(-source[-1], source[-1])))
            if axis == len(shape):
                break
            if shape[axis] == 1 and self.chance(0.3):
                groups[-1].append("None")
            else:
                extent, entry = (
                    (shape[axis], ":") if is_plain else self.slice_for(shape[axis], may_grow)
                )
                source.append(extent)
                groups[-1].append(entry)
        return tuple(source), [entry for group in groups for entry in group]

    def view(self, shape, may_broadcast=False, least_ndim=0):
        pattern = "{}"
        if may_broadcast and self.chance(0.1):
            pattern = f"broadcast_to({{}}, {tuple_text(shape)})"
            shape = self.narrowed(shape)
        if len(shape) > 1 and self.chance(0.35):
            order = self.rng.sample(range(len(shape)), len(shape))
            axes = tuple_text(self.spelled(axis, len(shape)) for axis in order)
            pattern = pattern.format(f"transpose({{}}, {axes})")
            shape = tuple(shape[order.index(axis)] for axis in range(len(shape)))
        source, entries = self.sliced(shape, least_ndim)
        if entries[:1] == [":"] and self.chance(0.3):
            entries[0] = "..."
        while entries[-1:] == [":"] and "..." not in entries:
            entries.pop()
        return View(source, pattern.format(f"{{}}[{', '.join(entries) or '...'}]"))

    def axes_text(self, axes, ndim):
        if len(axes) == ndim and self.chance(0.7):
            return "None"
        return tuple_text(self.spelled(axis, ndim) for axis in self.rng.sample(axes, len(axes)))

    def unreduced(self, shape, needs_elements):
        """Extents that reduce to `shape`, the axes to reduce, and whether to keep them."""
        ones = [axis for axis, extent in enumerate(shape) if extent == 1]
        keeps = bool(ones) and (len(shape) >= MOST_AXES or self.chance(0.6))
        count = self.rng.choices([0, 1, 2, 3], [0.3, 8, 3, 1])[0] * (len(shape) < MOST_AXES)
        count = min(count, len(ones)) if keeps else count
        extents = self.extents(self.rng.uniform(0.3, 1) * self.spare(shape) + 1, count)
        source = list(shape)
        axes = sorted(self.rng.sample(ones if keeps else range(len(shape) + count), count))
        for axis, extent in zip(axes, extents, strict=True):
            source[axis : axis + keeps] = [max(extent, int(needs_elements))]
        return tuple(source), axes, keeps

    def unindexed(self, shape, count, needs_distinct=False):
        """For `count` index arrays that give `shape`: the extents that they broadcast to, those of
        the source, those that the arrays index, and the whole index with a hole for each array."""
        first = self.rng.randint(0, len(shape)) if self.chance(0.5) else 0
        stop = self.rng.randint(min(first + 1, len(shape)), len(shape))
        chosen = shape[first:stop]
        size = math.prod(chosen)
        indexed = [self.rng.randint(1, 4) for _ in range(count)]
        most = max(2 * size, 4) if self.chance(0.7) else self.spare(shape) * size + 4
        least = max(size, 1) if needs_distinct else 1
        indexed[0] = least + int(most ** self.rng.random()) - 1

        def basic(extents):
            pairs = [self.slice_for(extent, math.prod(shape) < self.room) for extent in extents]
            return [list(pair) for pair in pairs]

        arrays = [[extent, "{}"] for extent in indexed]
        if self.chance(0.2):
            arrays.insert(self.rng.randint(0, count), [2, str(self.rng.randrange(-2, 2))])
        before, after = basic(shape[:first]), basic(shape[stop:])
        if first == 0 and len(arrays) > 1 and after and self.chance(0.6):
            # Where a slice parts them, the arrays' axes come first.
            cut = self.rng.randrange(len(after))
            entries = after[:cut] + arrays[:1] + [after[cut]] + arrays[1:] + after[cut + 1 :]
        else:
            entries = before + arrays + after
        source = tuple(extent for extent, _ in entries)
        return chosen, source, indexed, ", ".join(entry for _, entry in entries)
