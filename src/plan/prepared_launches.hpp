// The latest launches of one elementwise formula, ready to be repeated with no planning.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "plan/context_state.hpp"
#include "ir/statement.hpp"
#include "device/command.hpp"

namespace kiln::detail::plan {

/// A launch suits any statement whose operands have the same extents, strides and alignment. It
/// keeps neither storage nor its program alive.
class prepared_launches {
public:
    /// The formula's program, if these launches are for `context` and it still has that.
    cache::compiled_ptr program_in(context_state& context);
    /// Forgets the launches of any other program.
    void start(const context_state& context, const cache::compiled_ptr& program) noexcept;

    /// False if no launch suits `work`. The caller must be keeping the program alive.
    bool try_launch(context_state& context, const ir::statement& work);

    /// Keeps `planned`, in place of the oldest launch.
    void add(const ir::statement& work, const runtime::launch_command& planned,
             std::span<const codegen::parameter> parameters, std::int64_t scratch_bytes);

private:
    /// An argument that may differ from one statement to the next.
    struct patch {
        std::size_t position;
        codegen::parameter::role what;
        int slot;
        std::int64_t shift; ///< From an operand's offset to the kernel's, which may walk backwards.
    };

    struct launch {
        runtime::kernel* kernel = nullptr;
        std::vector<std::int64_t> layouts;
        std::vector<runtime::argument> arguments;
        std::vector<patch> patches;
        runtime::work_range range{};
        std::int64_t scratch_bytes = 0;
    };

    [[nodiscard]] bool suits(const launch& known, const ir::statement& work) const noexcept;

    const context_state* context_ = nullptr;
    std::weak_ptr<const cache::compiled> program_;
    std::int64_t alignment_mask_ = 0;
    std::array<launch, 4> launches_;
    std::size_t added_ = 0;
};

} // namespace kiln::detail::plan
