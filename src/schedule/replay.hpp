// A recording as the commands that run it, with nothing left to plan.
#pragma once

#include <cstdint>
#include <vector>

#include "schedule/recording.hpp"
#include "schedule/table.hpp"

namespace kiln::detail::schedule {

class replay {
public:
    /// Compiles and allocates. With more than one of `copies`, `source` must be a single run that
    /// is fused or resident, and that many copies of it must fit one launch.
    replay(recording& source, int copies);

    [[nodiscard]] int copies() const noexcept { return copies_; }

    /// Enqueues the first `count` copies, with fresh draws and the params as they are now.
    void run(int count);

private:
    struct steering {
        table image;
        storage_ptr memory;
        std::size_t stale_words = 0; ///< So many differ from the device's, or might.
        std::size_t next_live = 0;
    };

    struct live_argument {
        const node* source;
        runtime::argument* value;
    };

    void refresh(int count);
    void warm_up(method kind, std::size_t first_command);

    recording& source_;
    int copies_;
    std::vector<runtime::stored_command> commands_;
    std::vector<steering> tables_;
    std::vector<live_argument> live_arguments_;
};

} // namespace kiln::detail::schedule
