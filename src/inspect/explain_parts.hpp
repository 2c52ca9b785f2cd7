// What the explanations of elementwise programs and of reductions have in common.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "codegen/generator.hpp"

namespace kiln::detail::plan {

struct explanation {
    std::string launches;
    std::size_t temporaries = 0;
    std::int64_t temporary_bytes = 0;
};

std::string launch_line(const codegen::entry_point& entry, std::span<const std::size_t> global,
                        std::span<const std::size_t> local);
std::string argument_line(const codegen::parameter& parameter, const std::string& value);

/// The value of a parameter that is the same in every launch: an array, a buffer or a scalar.
std::string statement_value_text(const codegen::parameter& parameter, const ir::statement& work);

explanation explain_sweeps(const ir::statement& work, const codegen::program_text& text,
                           const ir::target& device);

} // namespace kiln::detail::plan
