#include "plan/overlap.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <numeric>

#include "ir/layout.hpp"
#include "support/arithmetic.hpp"

namespace kiln::detail::plan {

namespace {

/// Decides whether `sum of stride * k`, with each `k` from 0 to its `most`, can equal a total.
class stride_sum { // NOLINT(cppcoreguidelines-pro-type-member-init)
public:
    void add_axes(const layout& where) {
        for (int axis = 0; axis < ndim_of(where.shape); ++axis) {
            add({std::abs(where.strides[axis]), where.shape[axis] - 1});
        }
    }

    /// Also true if the search gives up.
    bool can_equal(std::int64_t total) {
        reach_[count_] = divisor_[count_] = 0;
        for (int i = count_ - 1; i >= 0; --i) {
            reach_[i] = reach_[i + 1] + terms_[i].stride * terms_[i].most;
            divisor_[i] = std::gcd(divisor_[i + 1], terms_[i].stride);
        }
        return search(0, total);
    }

private:
    static constexpr int most_terms = 2 * max_ndim;

    struct term {
        std::int64_t stride;
        std::int64_t most;
    };

    /// Keeps the terms in descending order of stride, with equal strides merged.
    void add(const term& added) {
        if (added.stride == 0 || added.most == 0) {
            return;
        }
        int place = 0;
        for (; place < count_ && terms_[place].stride > added.stride; ++place) {
        }
        if (place < count_ && terms_[place].stride == added.stride) {
            terms_[place].most += added.most;
            return;
        }
        for (terms_[count_++] = added; place < count_ - 1; ++place) {
            std::swap(terms_[place], terms_[count_ - 1]);
        }
    }

    bool search(int first, std::int64_t total) {
        if (first == count_) {
            return total == 0;
        }
        if (total % divisor_[first] != 0) {
            return false;
        }
        const auto [stride, most] = terms_[first];
        const std::int64_t least =
            divide_up(std::max<std::int64_t>(total - reach_[first + 1], 0), stride);
        for (std::int64_t k = std::min(most, total / stride); k >= least; --k) {
            if (--steps_left_ <= 0 || search(first + 1, total - k * stride)) {
                return true;
            }
        }
        return false;
    }

    // Clearing these would take longer than most searches.
    std::array<term, most_terms> terms_;
    std::array<std::int64_t, most_terms + 1> reach_;   ///< The largest sum of the terms from here.
    std::array<std::int64_t, most_terms + 1> divisor_; ///< What divides every such sum.
    int count_ = 0;
    int steps_left_ = 10000;
};

} // namespace

bool may_overlap(const layout& first, const layout& second) {
    if (element_count(first.shape) == 0 || element_count(second.shape) == 0) {
        return false;
    }
    const ir::footprint one = ir::footprint_of(first);
    const ir::footprint other = ir::footprint_of(second);
    if (one.last < other.first || other.last < one.first) {
        return false;
    }
    if (one.first == other.first || one.last == other.last) {
        return true;
    }
    // Counting up from the bottom of one and down from the top of the other, they meet when their
    // steps add up to the distance between those two ends.
    stride_sum steps;
    steps.add_axes(first);
    steps.add_axes(second);
    return steps.can_equal(other.last - one.first);
}

bool may_overlap(const layout& first, dtype first_type, const layout& second, dtype second_type) {
    if (size_of(first_type) == size_of(second_type)) {
        return may_overlap(first, second);
    }
    const auto bytes_spanned = [](const layout& where, dtype type) {
        const ir::footprint reach = ir::footprint_of(where);
        return layout{
            {(reach.last - reach.first + 1) * size_of(type)}, {1}, reach.first * size_of(type)};
    };
    return element_count(first.shape) > 0 && element_count(second.shape) > 0 &&
           may_overlap(bytes_spanned(first, first_type), bytes_spanned(second, second_type));
}

runs covering_runs(const layout& where) {
    const auto [first, last] = ir::footprint_of(where);
    const std::int64_t span = last - first + 1;
    runs best{first, span, 1, span};
    for (int axis = 0; axis < ndim_of(where.shape); ++axis) {
        const std::int64_t pitch = std::abs(where.strides[axis]);
        const std::int64_t length = span - (where.shape[axis] - 1) * pitch;
        // Starting a run costs about as much as copying a few hundred elements.
        if (where.shape[axis] > 1 && pitch > 2 * length + 256) {
            best = {first, length, where.shape[axis], pitch};
        }
    }
    return best;
}

std::optional<std::vector<runs>> border_runs(const layout& where, std::int64_t size) {
    constexpr std::int64_t shortest_row = 256;
    if (element_count(where.shape) < size - size / 8) {
        return std::nullopt;
    }
    std::vector<std::pair<std::int64_t, std::int64_t>> axes; // Each one's pitch and extent.
    for (int axis = 0; axis < ndim_of(where.shape); ++axis) {
        if (where.shape[axis] > 1) {
            axes.emplace_back(std::abs(where.strides[axis]), where.shape[axis]);
        }
    }
    std::ranges::sort(axes);
    const auto [first, last] = ir::footprint_of(where);
    std::vector<runs> border{{0, first, 1, first}, {last + 1, size - last - 1, 1, size - last - 1}};
    std::int64_t span = 1;
    std::int64_t inner_pitch = 1;
    for (const auto& [pitch, extent] : axes) {
        if (pitch < span || pitch % inner_pitch != 0 || (pitch > span && span < shortest_row)) {
            return std::nullopt;
        }
        border.push_back({first + span, pitch - span, (last - first) / pitch, pitch});
        span += (extent - 1) * pitch;
        inner_pitch = pitch;
    }
    std::erase_if(border, [](const runs& one) { return one.length == 0; });
    return border;
}

} // namespace kiln::detail::plan
