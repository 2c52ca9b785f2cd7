// A recording as the commands that run it, with nothing left to plan.
#pragma once

#include <functional>
#include <vector>

#include "schedule/pending_list.hpp"

namespace kiln::detail::schedule {

class replay {
public:
    /// Compiles and allocates. With more than one of `copies`, `source` must be a single run that
    /// is fused or resident, and that many copies of it must fit one launch.
    replay(const pending_list& source, int copies);

    [[nodiscard]] int copies() const noexcept { return copies_; }

    /// Enqueues the first `count` copies. `before_each` may change the values of live scalars.
    void run(int count, const std::function<void()>& before_each);

private:
    struct steering {
        table image;
        storage_ptr memory;
        std::size_t stale_words = 0; ///< So many differ from the device's, or might.
        std::size_t next_live = 0;
    };

    static void refresh(steering& one, std::size_t copy);

    const pending_list& source_;
    int copies_;
    pending_list commands_{true};
    std::vector<steering> tables_;
    std::vector<runtime::argument*> live_arguments_;
};

} // namespace kiln::detail::schedule
