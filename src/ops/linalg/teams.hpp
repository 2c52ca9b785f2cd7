// Launches the kernels that give each small matrix to a team of work-items.
//
// A *job* is one matrix, or one chunk of its columns or rows. In the GPU form a work-group holds
// several teams, each with one job and a *room* in local memory. In the CPU form a team is one
// work-item with a room in global memory, and it takes a job for each lane of its vectors. Sizes
// are arguments in both, and one source serves both.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "ops/linalg/stacks.hpp"

namespace kiln::detail::algebra {

/// What a job needs of a team's room, in elements.
struct room_size {
    std::int64_t fixed = 0;
    int each_member = 0;
};

struct team_work {
    std::int64_t count;   ///< The number of matrices.
    std::int64_t members; ///< The work-items that a job can keep busy. It may get more.
    room_size room;
    std::int64_t chunks = 1; ///< Jobs for each matrix.
};

class team_program {
public:
    /// `cpu_lanes` is the program's LANES in the CPU form.
    team_program(const stack_job& job, std::string_view name, int cpu_lanes, int largest_group);

    [[nodiscard]] const plan::library_program& program() const noexcept { return program_; }
    [[nodiscard]] bool fits(const room_size& room) const noexcept;

    /// `arguments` follow the kernel's `TEAM_PARAMETERS`.
    template <class... Arguments>
    void launch(std::string_view kernel, const team_work& work,
                const Arguments&... arguments) const {
        const grid chosen = grid_for(work);
        launch_with(program_, kernel, chosen.groups, chosen.arguments, arguments...);
    }

private:
    struct grid {
        std::int64_t groups;
        storage_ptr scratch;
        std::array<runtime::argument, 5> arguments;
    };

    [[nodiscard]] grid grid_for(const team_work& work) const;

    const stack_job& job_;
    plan::library_program program_;
    int cpu_lanes_;
};

} // namespace kiln::detail::algebra
