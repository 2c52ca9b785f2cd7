#include "schedule/locality.hpp"

#include <algorithm>
#include <cstdlib>
#include <numeric>

#include "plan/overlap.hpp"

namespace kiln::detail::schedule {

bool is_shift_of(const pattern::operand& first, const pattern::operand& second) noexcept {
    const int ndim = std::max(ndim_of(first.where.shape), ndim_of(second.where.shape));
    for (int axis = 0; &first != &second && axis < ndim; ++axis) {
        if (ir::broadcast_stride(first.where, axis, ndim) !=
            ir::broadcast_stride(second.where, axis, ndim)) {
            return false;
        }
    }
    return first.type == second.type;
}

bool are_entangled(const pattern::operand& first, std::int64_t first_offset,
                   const pattern::operand& second, std::int64_t second_offset) {
    if (first.type != second.type) {
        return true; // One array took the place of another.
    }
    if (first_offset == second_offset && is_shift_of(first, second)) {
        return false;
    }
    return share_elements(first, first_offset, second, second_offset);
}

bool share_elements(const pattern::operand& first, std::int64_t first_offset,
                    const pattern::operand& second, std::int64_t second_offset) {
    if (first.is_dense() && second.is_dense()) {
        return ranges_meet(first.reach, first_offset, second.reach, second_offset);
    }
    layout one = first.where;
    layout other = second.where;
    one.offset = first_offset;
    other.offset = second_offset;
    return plan::may_overlap(one, other);
}

bool buffer_uses::add(const pattern::operand& operand, std::int64_t offset) {
    use next{&operand, offset, operand.role == op::store};
    const std::span listed{listed_.data(), listed_count_};
    const auto same = std::ranges::find_if(listed, [&](const use& one) {
        return one.offset == offset && is_shift_of(*one.operand, operand);
    });
    if (same != listed.end()) {
        if (same->writes || !next.writes) {
            return true;
        }
        same->writes = true;
    } else if (listed.empty()) {
        lowest_ = highest_ = offset;
    } else {
        are_all_shifts_ = are_all_shifts_ && is_shift_of(*listed[0].operand, operand);
        lowest_ = std::min(lowest_, offset);
        highest_ = std::max(highest_, offset);
        spacing_ = std::gcd(spacing_, offset - listed[0].offset);
    }
    if (same == listed.end()) {
        is_list_whole_ = is_list_whole_ && listed_count_ < listed_.size();
        if (is_list_whole_) {
            listed_[listed_count_++] = next;
        }
    }
    is_written_ = is_written_ || next.writes;
    return !is_written_ || are_evenly_apart() || (is_list_whole_ && is_apart_from_others(next));
}

bool buffer_uses::are_evenly_apart() const noexcept {
    if (!are_all_shifts_ || spacing_ == 0) {
        return are_all_shifts_;
    }
    // Every shift is a multiple of `spacing_` that is at most the range. Axes whose strides are
    // below the spacing must stay within it, and the others must step over the whole range.
    const layout& where = listed_[0].operand->where;
    std::int64_t inner_span = 0;
    std::int64_t outer_step = 0;
    for (int axis = 0; axis < ndim_of(where.shape); ++axis) {
        const std::int64_t stride = where.shape[axis] == 1 ? 0 : std::abs(where.strides[axis]);
        if (stride < spacing_) {
            inner_span += (where.shape[axis] - 1) * stride;
        } else {
            outer_step = std::gcd(outer_step, stride);
        }
    }
    return inner_span < spacing_ &&
           (outer_step == 0 || highest_ - lowest_ + inner_span < outer_step);
}

bool buffer_uses::is_apart_from_others(const use& one) const {
    return std::ranges::none_of(std::span{listed_.data(), listed_count_}, [&](const use& other) {
        return (one.writes || other.writes) &&
               are_entangled(*one.operand, one.offset, *other.operand, other.offset);
    });
}

} // namespace kiln::detail::schedule
