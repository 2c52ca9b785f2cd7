// Arrays on the host, and the same values in awkward layouts on the device.
#pragma once

#include <cstdint>
#include <numeric>
#include <random>
#include <vector>

#include "support/checks.hpp"

namespace kiln_test {

using std::int64_t;
using coordinates = std::vector<int64_t>;

inline int64_t size_of(const kiln::shape& extents) {
    return std::accumulate(extents.begin(), extents.end(), int64_t{1}, std::multiplies<>{});
}

/// The C-order number of an element. Axes of extent 1 broadcast.
inline int64_t number_of(const coordinates& at, const kiln::shape& extents) {
    int64_t number = 0;
    for (std::size_t axis = 0; axis < at.size(); ++axis) {
        number = number * extents[axis] + (extents[axis] == 1 ? 0 : at[axis]);
    }
    return number;
}

/// `value_at(coordinates)` for each element, in C order.
template <class T, class ValueAt>
std::vector<T> tabulate(const kiln::shape& extents, const ValueAt& value_at) {
    std::vector<T> values;
    coordinates at(extents.size());
    for (int64_t number = 0; number < size_of(extents); ++number) {
        int64_t rest = number;
        for (std::size_t axis = at.size(); axis-- > 0; rest /= extents[axis]) {
            at[axis] = rest % extents[axis];
        }
        values.push_back(static_cast<T>(value_at(at)));
    }
    return values;
}

/// Integers from `low` to `high`, both included.
template <class T>
std::vector<T> random_values(std::mt19937& random, int64_t count, int64_t low, int64_t high) {
    std::vector<T> values;
    values.reserve(static_cast<std::size_t>(count));
    for (int64_t i = 0; i < count; ++i) {
        values.push_back(static_cast<T>(low + static_cast<int64_t>(random()) % (high - low + 1)));
    }
    return values;
}

inline constexpr int layout_count = 4;
inline constexpr int filler = -7;

/// Ints that hold their own C-order number, in a layout that is contiguous, reversed, transposed
/// or has gaps, which hold `filler`.
class numbered {
public:
    numbered(const kiln::shape& extents, int layout)
        : storage_{kiln::full<int>({2 * size_of(extents) + 3}, filler)},
          view_{arrange(storage_, extents, layout)} {
        std::vector<int> numbers(static_cast<std::size_t>(view_.size()));
        std::iota(numbers.begin(), numbers.end(), 0);
        view_ = kiln::asarray(numbers, extents);
    }

    [[nodiscard]] kiln::view<int> view() const { return view_; }

    /// Whether every element outside the view still holds `filler`. It overwrites the view.
    [[nodiscard]] boost::test_tools::predicate_result surroundings_are_intact() const {
        view_ = filler;
        return holds(storage_, std::vector<int>(static_cast<std::size_t>(storage_.size()), filler));
    }

private:
    static kiln::view<int> arrange(kiln::array<int>& all, const kiln::shape& extents, int layout) {
        const int64_t count = size_of(extents);
        const auto run = all(layout == 1   ? kiln::slice(count + 1, 1, -1)
                             : layout == 3 ? kiln::slice(1, 2 * count + 1, 2)
                                           : kiln::slice(2, count + 2));
        const coordinates backwards(std::make_reverse_iterator(extents.end()),
                                    std::make_reverse_iterator(extents.begin()));
        return layout == 2 ? kiln::transpose(kiln::reshape(run, backwards))
                           : kiln::reshape(run, extents);
    }

    kiln::array<int> storage_;
    kiln::view<int> view_;
};

} // namespace kiln_test
