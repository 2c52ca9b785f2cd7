// From a formula to its OpenCL C, and to the parameters of each kernel.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "ir/statement.hpp"
#include "ir/target.hpp"

namespace kiln::detail::codegen {

/// One kernel parameter. The declaration in the source and the host's binding both come from it.
struct parameter {
    enum class role : std::uint8_t {
        // Of the launch.
        count,
        extent,
        step,
        lead,
        table,
        table_axes,
        scratch,
        slot_bytes,
        partials,
        // Row `slot` of `ir::setting_table`.
        setting,
        // Of operand `slot`.
        memory,
        offset,
        stride,
        outer_stride,
        turn_stride,
        // Of buffer `slot`.
        buffer,
        buffer_offset,
        // The `ir::queue_buffer` with the log of faults, and the number of this launch's first
        // check.
        faults,
        check,
        // Of scalar `slot`.
        scalar,
    };

    role what;
    int slot;
    std::string type;
    std::string name;
};

struct entry_point {
    ir::entry kind;
    std::string name;
    std::vector<parameter> parameters;
};

struct program_text {
    std::string source;
    std::string description; ///< The formula in one line.
    ir::blocking sizes;
    std::vector<entry_point> entries;

    /// The position of `kind` in `entries`.
    [[nodiscard]] std::size_t find(ir::entry kind) const noexcept;
};

/// Throws `device_error` if the formula needs a type that the device lacks.
program_text generate(const ir::formula& code, const ir::target& device);

} // namespace kiln::detail::codegen
