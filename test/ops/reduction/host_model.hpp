// Random views and a plain host reduction to compare with.
#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <random>
#include <vector>

#include <kiln/kiln.hpp>

namespace kiln_test {

/// A view in some random layout, and its elements in C order.
template <class T>
struct sample {
    kiln::view<const T> device;
    std::vector<T> host;
};

class random_inputs {
public:
    explicit random_inputs(unsigned seed) : engine_{seed} {}

    std::int64_t between(std::int64_t low, std::int64_t high) {
        return low +
               static_cast<std::int64_t>(engine_() % static_cast<std::uint64_t>(high - low + 1));
    }

    /// Up to `most_axes` axes and `most_elements` elements, with short, ragged and long extents.
    kiln::shape extents(int most_axes, std::int64_t most_elements, bool may_be_empty) {
        kiln::shape result;
        for (auto axis = between(0, most_axes); axis > 0; --axis) {
            const std::array<std::int64_t, 6> limits{2, 4, 20, 300, 5000, most_elements};
            const std::int64_t extent = between(1, std::min(limits[between(0, 5)], most_elements));
            most_elements /= extent;
            result.push_back(may_be_empty && between(0, 30) == 0 ? 0 : extent);
        }
        std::vector<std::int64_t> shuffled(result.begin(), result.end());
        std::ranges::shuffle(shuffled, engine_);
        return shuffled;
    }

    kiln::axes some_axes(const kiln::shape& extents) {
        kiln::axes chosen;
        for (int axis = 0; axis < std::ssize(extents); ++axis) {
            if (between(0, 1) == 0) {
                chosen.push_back(between(0, 1) == 0 ? axis : axis - std::ssize(extents));
            }
        }
        return chosen;
    }

    /// Whole numbers from `low` to `high`, which sum exactly in any order. The view may be
    /// permuted, and along each axis reversed, stepped, cropped or broadcast.
    template <class T>
    sample<T> view(const kiln::shape& extents, int low, int high) {
        const auto ndim = static_cast<int>(extents.size());
        std::vector<int> order(ndim);
        std::iota(order.begin(), order.end(), 0);
        const bool is_plain = between(0, 2) == 0;
        if (!is_plain) {
            std::ranges::shuffle(order, engine_);
        }
        std::vector<kiln::slice> cuts;
        kiln::shape stored;
        kiln::axes back = order;
        for (int i = 0; i < ndim; ++i) {
            const std::int64_t n = extents[order[i]];
            const std::int64_t style = is_plain ? 0 : between(0, 7);
            const std::array<std::pair<std::int64_t, kiln::slice>, 4> special{
                {{n, {kiln::_, kiln::_, -1}},
                 {2 * n, {1, kiln::_, 2}},
                 {n + 3, {1, n + 1}},
                 {1, {}}}};
            stored.push_back(style < 4 ? n : special[style - 4].first);
            cuts.push_back(style < 4 ? kiln::slice{} : special[style - 4].second);
            back[order[i]] = i;
        }
        std::vector<T> values(
            std::reduce(stored.begin(), stored.end(), std::int64_t{1}, std::multiplies{}));
        std::ranges::generate(values, [&] { return static_cast<T>(between(low, high)); });
        const kiln::view<const T> whole = kiln::broadcast_to(
            kiln::transpose(cut<T>(kiln::asarray(values, stored), cuts, 0), back), extents);
        return {whole, kiln::to_vector(whole)};
    }

private:
    /// Slices the first axis, moves it to the end, and goes on until all are back in place.
    template <class T>
    static kiln::view<T> cut(const kiln::view<T>& source, const std::vector<kiln::slice>& cuts,
                             std::size_t next) {
        if (next == cuts.size()) {
            return source;
        }
        kiln::axes rotation;
        for (std::size_t axis = 1; axis <= cuts.size(); ++axis) {
            rotation.push_back(axis % cuts.size());
        }
        return cut(kiln::transpose(source(cuts[next]), rotation), cuts, next + 1);
    }

    std::mt19937_64 engine_;
};

/// For each element in C order, the output that it goes into.
struct grouping {
    grouping(const kiln::shape& extents, const kiln::axes& chosen) {
        for (int axis = 0; axis < std::ssize(extents); ++axis) {
            const bool is_reduced = std::ranges::count(chosen, axis) +
                                        std::ranges::count(chosen, axis - std::ssize(extents)) >
                                    0;
            std::vector<std::int64_t> next;
            for (const std::int64_t before : output_of) {
                for (std::int64_t i = 0; i < extents[axis]; ++i) {
                    next.push_back(is_reduced ? before : before * extents[axis] + i);
                }
            }
            output_of = std::move(next);
            if (!is_reduced) {
                outputs *= extents[axis];
                shape.push_back(extents[axis]);
            }
        }
    }

    /// Folds `value(i)` over the elements of each output.
    template <class T, class Value, class Merge>
    [[nodiscard]] std::vector<T> fold(T start, const Value& value, const Merge& merge) const {
        std::vector<T> totals(outputs, start);
        for (std::size_t i = 0; i < output_of.size(); ++i) {
            totals[output_of[i]] = merge(totals[output_of[i]], value(i));
        }
        return totals;
    }

    std::vector<std::int64_t> output_of{0};
    std::int64_t outputs = 1;
    kiln::shape shape;
};

} // namespace kiln_test
