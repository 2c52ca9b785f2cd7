// A function of vectors for what can only be computed an element at a time.
#pragma once

#include <span>
#include <string>

#include <kiln/detail/dtype.hpp>

namespace kiln::detail::codegen {

/// The start of a function `name` of vectors of `width`, whose parameters are `x0`, `x1` and so on.
std::string vector_head(const std::string& name, dtype result, std::span<const dtype> parameters,
                        int width);

/// One lane of the parameter `number`, in the body that `lane_by_lane` writes.
std::string lane_of(std::size_t number);

/// The body for such a function, in which each lane of the result is `value`.
std::string lane_by_lane(const std::string& value, dtype result, std::span<const dtype> parameters,
                         int width);

} // namespace kiln::detail::codegen
