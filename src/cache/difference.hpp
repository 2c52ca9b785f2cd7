// Why a program is new: the nearest known one, and how the two differ.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <variant>

#include "codegen/library.hpp"

namespace kiln::detail::cache {

/// A formula, one of the library's programs, or the key of a `program_writer`.
using program_key = std::variant<ir::formula, codegen::library_key, std::string>;

/// What the counters and the reports know of a program, which they call a *shape*.
struct shape_record {
    program_key key;
    std::shared_ptr<const codegen::program_text> text;
    std::uint64_t context = 0; ///< A number that no other context of this process has had.
};

using record_ptr = std::shared_ptr<const shape_record>;

/// The first of the closest candidates; null if none is a program of the same kind.
record_ptr nearest_to(const shape_record& added, std::span<const record_ptr> candidates);

/// Indented lines, each after a line break, that give `nearest` and the differences from it.
std::string compare_with(const shape_record& added, const record_ptr& nearest);

} // namespace kiln::detail::cache
