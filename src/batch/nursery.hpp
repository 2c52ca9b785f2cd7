// Storage that was allocated while work is deferred.
#pragma once

#include <cstdint>
#include <vector>

#include "batch/sequence.hpp"
#include "runtime/context.hpp"

namespace kiln::detail::batch {

/// Deferred work holds on to its storage, which the pool would otherwise hand out again. The
/// nursery hands it out instead, so a loop's temporaries take no more memory than outside a batch,
/// and have the same place on each trip.
class nursery {
public:
    /// `open` holds the statements that have not been handed on yet.
    storage_ptr allocate(runtime::context& owner, const char* operation, std::uint64_t bytes,
                         sequence& open);

    /// Tells `open` which of its buffers nothing else refers to.
    void mark_dead(sequence& open) const noexcept;

    /// Notes that a graph has taken a reference of its own.
    void count_holder(const storage* memory) noexcept;

    /// Lets go of the buffers of `issued`, and of all that is dead.
    void release(const sequence& issued) noexcept;
    void clear() noexcept { young_.clear(); }

private:
    struct entry {
        storage_ptr memory;
        std::uint64_t bytes;
        int holders; ///< References that are no array's, this one included.

        [[nodiscard]] bool is_dead(const sequence& open) const noexcept;
    };

    std::vector<entry> young_;
};

} // namespace kiln::detail::batch
