// Seeded inputs for the algorithms' tests, and what their host references share.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <functional>
#include <limits>
#include <numeric>
#include <random>
#include <vector>

#include "support/checks.hpp"

namespace kiln_test {

using indices = std::vector<std::int64_t>;

inline constexpr float nan = std::numeric_limits<float>::quiet_NaN();
inline constexpr float inf = std::numeric_limits<float>::infinity();

inline std::int64_t count_of(const kiln::shape& extents) {
    return std::accumulate(extents.begin(), extents.end(), std::int64_t{1}, std::multiplies{});
}

/// Whole numbers from `low` to `high`.
template <class T>
kiln::array<T> whole_numbers(const kiln::shape& extents, int low, int high) {
    std::mt19937 random(count_of(extents));
    std::vector<T> values(count_of(extents));
    std::ranges::generate(values, [&] {
        return static_cast<T>(low + static_cast<int>(random() % (high - low + 1)));
    });
    return kiln::asarray(values, extents);
}

/// Arbitrary bit patterns, with many ties and the type's extremes among them.
template <class T>
kiln::array<T> awkward_values(const kiln::shape& extents) {
    using limits = std::numeric_limits<T>;
    std::vector<T> special{T{0}, T{1}, limits::lowest(), limits::max()};
    if constexpr (std::is_floating_point_v<T>) {
        special.insert(special.end(),
                       {-T{0}, limits::infinity(), -limits::infinity(), limits::quiet_NaN(),
                        -limits::quiet_NaN(), limits::denorm_min(), -limits::denorm_min()});
    }
    std::mt19937_64 random(count_of(extents));
    std::vector<T> values;
    while (std::ssize(values) < count_of(extents)) {
        const std::uint64_t bits = random();
        T value = special[bits % special.size()];
        if (!std::is_same_v<T, bool> && random() % 4 != 0) {
            std::memcpy(&value, &bits, sizeof value);
        }
        values.push_back(value);
    }
    return kiln::asarray(values, extents);
}

/// Calls `visit` with the C-order positions of each line along `axis`.
template <class Visit>
void for_each_line(const kiln::shape& extents, int axis, const Visit& visit) {
    const std::int64_t length = extents[axis];
    const std::int64_t inner = std::accumulate(extents.begin() + axis + 1, extents.end(),
                                               std::int64_t{1}, std::multiplies{});
    indices line(length);
    for (std::int64_t slab = 0; slab < count_of(extents); slab += length * inner) {
        for (std::int64_t column = 0; column < inner; ++column) {
            for (std::int64_t i = 0; i < length; ++i) {
                line[i] = slab + i * inner + column;
            }
            visit(line);
        }
    }
}

/// Reversed, transposed, stepped, offset, broadcast and empty views of a three-axis array.
template <class T>
std::vector<kiln::view<const T>> layouts_of(const kiln::array<T>& x) {
    using kiln::_, kiln::slice;
    return {x(slice(_, _, -1), _, slice(_, _, -1)),
            kiln::transpose(x),
            kiln::transpose(x, {0, 2, 1}),
            x(_, slice(1, _, 2)),
            x(1),
            x(1, _, 2),
            kiln::broadcast_to(x(_, slice(0, 1)), x.shape()),
            x(_, slice(0, 0))};
}

/// NumPy's order, in which NaN follows every number.
template <class T>
bool goes_before(T first, T second, kiln::sort_order direction = kiln::ascending) {
    if (first != first || second != second) {
        return first == first;
    }
    return direction == kiln::ascending ? first < second : second < first;
}

} // namespace kiln_test
