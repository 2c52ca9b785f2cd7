// Storage that was allocated while work is deferred.
#pragma once

#include <cstdint>
#include <vector>

#include "device/context.hpp"
#include "schedule/statement_list.hpp"

namespace kiln::detail::schedule {

/// Deferred work holds on to its storage, which the pool would otherwise hand out again. This
/// class hands it out instead, so a loop's temporaries take no more memory than outside a batch,
/// and have the same place on each trip.
class temporaries {
public:
    /// `open` holds the statements that have not been handed on yet.
    storage_ptr allocate(runtime::context& owner, const char* operation, std::uint64_t bytes,
                         statement_list& open);

    /// Notes that `closed` takes no more statements. It must stay where it is until `release`.
    void count_holder(statement_list& closed) noexcept;
    /// Notes one reference of a stored command.
    void count_holder(const storage* memory) noexcept;

    /// Tells the closed list that last used each dead array that nothing will read it.
    void mark_dead(const statement_list& open) noexcept;

    [[nodiscard]] bool includes(const storage& memory) const noexcept;
    /// Whether an array that `closed` was the last to use could still turn out to be a temporary.
    [[nodiscard]] bool may_yet_die_in(const statement_list& closed) const noexcept;

    /// Lets go of the buffers that `issued` was the last to use.
    void release(const statement_list& issued) noexcept;
    /// Lets go of the dead arrays. No statement may be waiting.
    void trim() noexcept;
    /// To be called before anything but the pending list may write to them.
    /// If the list `has_issued_all`, they also lose the failures of the arrays that died in them.
    void forget_blanks(bool has_issued_all) noexcept;
    void clear() noexcept;

private:
    struct entry {
        storage_ptr memory;
        std::uint64_t bytes;
        int holders = 1; ///< Its own reference, and those of closed lists and of commands.
        statement_list* last_user = nullptr; ///< Of the array that is in it now, among closed ones.

        [[nodiscard]] bool is_dead(const statement_list& open) const noexcept;
        void tell_last_user() noexcept;
    };

    std::vector<entry> entries_;
};

} // namespace kiln::detail::schedule
