// A hand-written kernel, read and made ready for kiln's arrays.
//
// Its parameters come from its text, because a driver does not describe those of a program that it
// loaded as a binary. The text is edited within its lines, so that their numbers stay true. The
// kernel gains an offset for each pointer of a known type, and the numbers of work-items that were
// asked for. Work-items beyond those return at once, so launches of any size can use one work-group
// size.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "codegen/generator.hpp"

namespace kiln::detail::codegen {

struct user_parameter {
    enum class kind : std::uint8_t { scalar, input, output, local };

    kind what = kind::scalar;
    std::string name;
    std::string declaration;
    /// The scalar type, as OpenCL C spells it. Empty for a struct or another unknown type.
    std::string element;
    int lanes = 1; ///< Of a vector type.

    [[nodiscard]] bool has_offset() const noexcept {
        return (what == kind::input || what == kind::output) && !element.empty();
    }
};

struct user_kernel {
    std::string name;
    std::string title; ///< "kernel" and the name, for messages.
    std::string key;   ///< The title and the source as it was given.
    std::string edited_source;
    std::vector<user_parameter> parameters;
    /// The first word of the source that depends on work-groups, such as `barrier`, or empty.
    std::string group_feature;
};

/// Throws `value_error` if `source` has no such kernel, or one that kiln cannot launch.
user_kernel read_kernel(std::string_view name, std::string_view source);

/// Entry point 0 is the user's, and entry point 1 is `kiln_move` of user_kernel.cl.
program_text generate(const user_kernel& code);

} // namespace kiln::detail::codegen
