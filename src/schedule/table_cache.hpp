// The last few tables that a batch uploaded. An upload costs more than a launch, and the runs of a
// loop often differ only in their arrays, which are no part of a table.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "device/storage.hpp"
#include "plan/context_state.hpp"

namespace kiln::detail::schedule {

class table_cache {
public:
    /// Memory of `context` that holds `words`, and must not be written.
    storage_ptr holding(context_state& context, std::span<const std::uint32_t> words);

    /// Lets go of all storage.
    void clear() noexcept;

private:
    struct entry {
        std::vector<std::uint32_t> words;
        storage_ptr memory;
    };

    std::array<entry, 8> entries_;
    std::size_t oldest_ = 0;
};

} // namespace kiln::detail::schedule
