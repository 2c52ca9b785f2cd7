// Seeded random views, each with a host model of where its elements lie.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <numeric>
#include <random>
#include <utility>
#include <vector>

#include <kiln/kiln.hpp>

namespace kiln_test {

using integers = std::vector<std::int64_t>;

/// Gives the same numbers with every standard library, which the distributions do not.
class dice {
public:
    explicit dice(std::uint64_t seed) : engine_{seed} {}

    /// From `least` to `most`, both included.
    std::int64_t roll(std::int64_t least, std::int64_t most) {
        return least +
               static_cast<std::int64_t>(engine_() % static_cast<std::uint64_t>(most - least + 1));
    }

    bool one_in(int cases) { return roll(1, cases) == 1; }

    /// 0 to `count - 1` in a random order.
    integers permutation(std::size_t count) {
        integers order(count);
        std::iota(order.begin(), order.end(), 0);
        for (std::size_t i = count; i > 1; --i) {
            std::swap(order[i - 1], order[roll(0, static_cast<std::int64_t>(i) - 1)]);
        }
        return order;
    }

private:
    std::mt19937_64 engine_;
};

/// `offset + i * strides[0] + j * strides[1] + ...` for every index, in C order.
inline integers positions(std::int64_t offset, const kiln::shape& extents,
                          const integers& strides) {
    integers all{offset};
    for (std::size_t axis = 0; axis < extents.size(); ++axis) {
        const std::int64_t extent = extents[axis];
        const std::int64_t stride = strides[axis];
        integers longer(all.size() * extent);
        std::int64_t* next = longer.data();
        for (const std::int64_t start : all) {
            for (std::int64_t i = 0; i < extent; ++i) {
                *next++ = start + i * stride;
            }
        }
        all = std::move(longer);
    }
    return all;
}

/// A shape of `rank` axes and at most `most` elements. Now and then it has none.
inline kiln::shape random_shape(dice& random, std::size_t rank, std::int64_t most) {
    integers extents(rank);
    auto axes_left = static_cast<std::int64_t>(rank);
    for (const std::int64_t axis : random.permutation(rank)) {
        // Each later axis keeps room for an extent of 2.
        const std::int64_t room = std::max<std::int64_t>(most >> --axes_left, 1);
        const std::int64_t longest = axes_left > 0 && !random.one_in(3) ? 5 : room;
        extents[axis] = random.roll(1, std::min(longest, room));
        most /= extents[axis];
    }
    if (rank > 0 && random.one_in(25)) {
        extents[random.permutation(rank)[0]] = 0;
    }
    return extents;
}

/// A shape that broadcasts to `extents`, and is most often the same.
inline kiln::shape random_source_shape(dice& random, const kiln::shape& extents) {
    if (!random.one_in(3)) {
        return extents;
    }
    const auto rank = static_cast<std::int64_t>(extents.size());
    kiln::shape source;
    for (std::int64_t axis = random.one_in(2) ? random.roll(0, rank) : 0; axis < rank; ++axis) {
        source.push_back(random.one_in(3) ? 1 : extents[axis]);
    }
    return source;
}

/// A way to cut a view out of a flat array: skip some elements, reshape the next ones to a block,
/// slice each axis of it, and transpose.
class placement {
public:
    /// A view of shape `extents`. A quarter are contiguous.
    placement(dice& random, const kiln::shape& extents)
        : extents_{extents}, skipped_{random.one_in(2) ? 0 : random.roll(1, 40)},
          order_(extents.size()), block_(extents.size()), cuts_(extents.size()) {
        const bool plain = random.one_in(4);
        std::iota(order_.begin(), order_.end(), 0);
        if (!plain && random.one_in(2)) {
            order_ = random.permutation(extents.size());
        }
        int gaps_left = plain ? 0 : 2;
        for (const std::int64_t axis : random.permutation(extents.size())) {
            const bool has_gaps = gaps_left > 0 && random.one_in(2);
            gaps_left -= has_gaps ? 1 : 0;
            const std::int64_t step = has_gaps ? random.roll(1, 3) : 1;
            const std::int64_t margin = has_gaps ? random.roll(0, 2) : 0;
            const std::int64_t count = extents[axis];
            const std::int64_t length = count == 0 ? 0 : (count - 1) * step + 1;
            block_[order_[axis]] = margin + length;
            cuts_[order_[axis]] = {random.roll(0, margin), length, step,
                                   !plain && random.one_in(3)};
        }
    }

    /// A contiguous view that starts at element `skipped`.
    placement(const kiln::shape& extents, std::int64_t skipped)
        : extents_{extents}, skipped_{skipped}, order_(extents.size()),
          block_(extents.begin(), extents.end()) {
        std::iota(order_.begin(), order_.end(), 0);
        for (const std::int64_t extent : extents) {
            cuts_.push_back({0, extent, 1, false});
        }
    }

    /// The least size of the flat array.
    [[nodiscard]] std::int64_t span() const {
        return skipped_ +
               std::accumulate(block_.begin(), block_.end(), std::int64_t{1}, std::multiplies<>{});
    }

    template <class T>
    [[nodiscard]] kiln::view<T> view_of(kiln::array<T>& flat) const {
        const kiln::view<T> block = kiln::reshape(flat(kiln::slice(skipped_, span())), block_);
        return kiln::transpose(cut_from(block, 0), order_);
    }

    /// Where in the flat array each element lies, once the view is broadcast to `target`.
    [[nodiscard]] integers positions_as(const kiln::shape& target) const {
        integers block_strides(block_.size());
        std::int64_t offset = skipped_;
        std::int64_t pitch = 1;
        for (std::size_t axis = block_.size(); axis-- > 0; pitch *= block_[axis]) {
            const cut& one = cuts_[axis];
            offset += pitch * (one.backwards ? one.start + one.length - 1 : one.start);
            block_strides[axis] = pitch * (one.backwards ? -one.step : one.step);
        }
        integers strides(target.size() - extents_.size(), 0);
        for (std::size_t axis = 0; axis < extents_.size(); ++axis) {
            strides.push_back(extents_[axis] == 1 ? 0 : block_strides[order_[axis]]);
        }
        return positions(offset, target, strides);
    }

private:
    struct cut {
        std::int64_t start;
        std::int64_t length;
        std::int64_t step;
        bool backwards;
    };

    /// Slices the first axis and moves it to the back, until each axis has had its turn.
    template <class T>
    [[nodiscard]] kiln::view<T> cut_from(const kiln::view<T>& block, std::size_t axis) const {
        if (axis == cuts_.size()) {
            return block;
        }
        kiln::axes rotation;
        for (std::size_t i = 1; i <= cuts_.size(); ++i) {
            rotation.push_back(i % cuts_.size());
        }
        const cut& one = cuts_[axis];
        const kiln::view<T> range = block(kiln::slice(one.start, one.start + one.length));
        const kiln::slice stepping{kiln::_, kiln::_, one.backwards ? -one.step : one.step};
        return cut_from(kiln::transpose(range(stepping), rotation), axis + 1);
    }

    kiln::shape extents_;
    std::int64_t skipped_;
    integers order_;
    integers block_;
    std::vector<cut> cuts_;
};

/// Whole numbers from 0 to 250 in no short cycle, so that a wrong element shows.
template <class T>
std::vector<T> varied(dice& random, std::int64_t count) {
    std::vector<T> values(count);
    auto state = static_cast<std::uint32_t>(random.roll(0, 1 << 30));
    for (T *next = values.data(), *end = next + count; next != end; ++next) {
        state = state * 1664525U + 1013904223U;
        *next = static_cast<T>((state >> 16) % 251);
    }
    return values;
}

/// 0, 1, 2 and so on under this shape. It needs no program.
template <class T>
kiln::array<T> counting(const kiln::shape& extents) {
    std::vector<T> values(
        std::accumulate(extents.begin(), extents.end(), std::int64_t{1}, std::multiplies<>{}));
    std::iota(values.begin(), values.end(), T{0});
    return kiln::asarray(values, extents);
}

} // namespace kiln_test
