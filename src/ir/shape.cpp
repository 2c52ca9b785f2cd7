#include "ir/shape.hpp"

#include <algorithm>
#include <ostream>

#include <kiln/detail/layout.hpp>
#include <kiln/error.hpp>

#include "support/text.hpp"

namespace kiln {

namespace {

template <class List>
std::string as_tuple(const List& list) {
    return '(' + detail::join(list, ", ") + (list.size() == 1 ? ",)" : ")");
}

} // namespace

std::string to_string(const shape& extents) { return as_tuple(extents); }
std::string to_string(const axes& chosen) { return as_tuple(chosen); }

std::ostream& operator<<(std::ostream& out, const shape& extents) {
    return out << to_string(extents);
}

std::ostream& operator<<(std::ostream& out, const axes& chosen) { return out << to_string(chosen); }

void detail::throw_too_many_axes() {
    fail<shape_error>("shape: an array has at most ", max_ndim, " axes");
}

void detail::throw_past_int64(std::uint64_t number) {
    fail<value_error>("the unsigned argument ", number,
                      " is too large for an int64; if it is meant as ",
                      static_cast<std::int64_t>(number), ", compute it in a signed type");
}

void detail::throw_no_such_axis(std::int64_t axis, int ndim) {
    fail<index_error>("shape: axis ", axis, " is out of range for ", ndim, " axes");
}

} // namespace kiln

namespace kiln::detail::ir {

std::int64_t checked_count(const char* operation, const shape& extents) {
    constexpr std::int64_t most_elements = std::int64_t{1} << 59;
    std::int64_t count = 1;
    bool overflows = false;
    bool empty = false;
    for (const std::int64_t extent : extents) {
        if (extent < 0) {
            fail<shape_error>(operation, ": shape ", extents, " has a negative extent");
        }
        empty = empty || extent == 0;
        overflows = overflows || (extent != 0 && __builtin_mul_overflow(count, extent, &count));
    }
    if (overflows || count > most_elements) {
        return -1;
    }
    return empty ? 0 : count;
}

void broadcast_with(const char* operation, shape& combined, const shape& other) {
    if (other.empty() || combined == other) {
        return;
    }
    const bool other_is_longer = other.size() > combined.size();
    shape result = other_is_longer ? other : combined;
    for (int axis = -1; axis >= -std::min(ndim_of(combined), ndim_of(other)); --axis) {
        const std::int64_t left = combined[axis];
        const std::int64_t right = other[axis];
        if (left != right && left != 1 && right != 1) {
            fail<shape_error>(operation, ": shapes ", combined, " and ", other,
                              " do not broadcast: axis ", axis, " has ", left, " and ", right);
        }
        result[axis] = left == 1 ? right : left;
    }
    if (checked_count(operation, result) < 0) {
        fail<shape_error>(operation, ": the broadcast shape ", result, " has too many elements");
    }
    combined = result;
}

bool broadcasts_to(const shape& source, const shape& target) {
    return source.size() <= target.size() &&
           std::equal(source.begin(), source.end(), target.end() - source.size(),
                      [](std::int64_t from, std::int64_t to) { return from == to || from == 1; });
}

shape fit_shape(const char* operation, const shape& source, const shape& target) {
    const std::int64_t count = element_count(source);
    const auto unknowns = std::count(target.begin(), target.end(), -1);
    if (unknowns > 1 || std::any_of(target.begin(), target.end(), [](auto n) { return n < -1; })) {
        fail<shape_error>(operation, ": shape ", target,
                          " may have one -1 and no other negative extent");
    }
    shape fitted = target;
    if (unknowns == 1) {
        std::int64_t& unknown =
            fitted[std::find(target.begin(), target.end(), -1) - target.begin()];
        unknown = 1;
        const std::int64_t known = checked_count(operation, fitted);
        if (known == 0) {
            fail<shape_error>(operation, ": the -1 in shape ", target, " could be any extent");
        }
        unknown = known > 0 ? count / known : 1;
    }
    if (checked_count(operation, fitted) != count) {
        fail<shape_error>(operation, ": the ", count, " elements of shape ", source,
                          " do not fit shape ", target);
    }
    return fitted;
}

int checked_axis(const char* operation, std::int64_t axis, const shape& extents) {
    const int ndim = ndim_of(extents);
    if (axis < -ndim || axis >= ndim) {
        fail<index_error>(operation, ": axis ", axis, " is out of range for shape ", extents);
    }
    return static_cast<int>(axis < 0 ? axis + ndim : axis);
}

std::uint32_t checked_axes(const char* operation, const axes* chosen, const shape& extents) {
    if (chosen == nullptr) {
        return ~0U;
    }
    std::uint32_t seen = 0;
    for (const std::int64_t given : *chosen) {
        const std::uint32_t axis = 1U << checked_axis(operation, given, extents);
        if ((seen & axis) != 0) {
            fail<value_error>(operation, ": axes ", *chosen, " name an axis of shape ", extents,
                              " twice");
        }
        seen |= axis;
    }
    return seen;
}

} // namespace kiln::detail::ir
