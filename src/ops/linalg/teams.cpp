#include "ops/linalg/teams.hpp"

#include <algorithm>
#include <bit>

#include "support/arithmetic.hpp"

namespace kiln::detail::algebra {

namespace {

/// NVIDIA's limit on a group's local memory. The CPU form allows as much for each lane.
constexpr std::int64_t most_room_bytes = 48 << 10;
/// With no more than this, several groups share a compute unit and hide each other's barriers.
constexpr std::int64_t usual_room_bytes = 24 << 10;

} // namespace

team_program::team_program(const stack_job& job, std::string_view name, int cpu_lanes,
                           int largest_group)
    : job_{job}, program_{job.context(), {name, {job.type()}, largest_group}},
      cpu_lanes_{cpu_lanes} {}

bool team_program::fits(const room_size& room) const noexcept {
    const auto local = static_cast<std::int64_t>(job_.context().device().local_memory_bytes);
    const std::int64_t most =
        program_.device().cpu_form ? most_room_bytes : std::min(local, most_room_bytes);
    // 256 bytes are left for the kernel's own variables, and for what the driver keeps there.
    return (room.fixed + room.each_member * program_.sizes().group) * size_of(job_.type()) <=
           most - 256;
}

team_program::grid team_program::grid_for(const team_work& work) const {
    using runtime::argument;
    const std::int64_t jobs = work.count * work.chunks;
    const int bytes = size_of(job_.type());
    const auto arguments = [&](int team, std::int64_t room, const argument& scratch) {
        return std::array{argument::value(work.count), argument::value(work.chunks),
                          argument::value(std::countr_zero(static_cast<unsigned>(team))),
                          argument::value(static_cast<int>(room)), scratch};
    };
    if (program_.device().cpu_form) {
        const std::int64_t groups = program_.groups_for_each(divide_up(jobs, cpu_lanes_));
        // No two rooms share a line of the cache.
        const std::int64_t room = round_up(work.room.fixed + work.room.each_member + 1, 32);
        const storage_ptr scratch =
            job_.context().allocate(job_.operation(), groups * room * cpu_lanes_ * bytes);
        return {groups, scratch,
                arguments(1, room, argument::output(scratch.get(), scratch->size))};
    }
    const int group = program_.sizes().group;
    // Rooms that are an odd multiple of the team apart keep neighbouring teams in different banks.
    const auto room_for = [&](int team) {
        const std::int64_t room =
            std::max<std::int64_t>(work.room.fixed + work.room.each_member * std::int64_t{team}, 1);
        return team < std::min(group, 32) ? (divide_up(room, team) | 1) * team : room;
    };
    const auto local = static_cast<std::int64_t>(job_.context().device().local_memory_bytes);
    int team = 1;
    while (team < group &&
           (team < work.members || jobs * team < program_.device().compute_units * group ||
            group / team * room_for(team) * bytes > std::min(usual_room_bytes, local - 256))) {
        team *= 2;
    }
    const std::int64_t room = room_for(team);
    return {divide_up(jobs, group / team),
            {},
            arguments(team, room,
                      argument::local(static_cast<std::uint32_t>(group / team * room * bytes)))};
}

} // namespace kiln::detail::algebra
