// Takes a statement from its plain form to the queue.
#pragma once

#include "plan/launch.hpp"
#include "plan/snapshots.hpp"
#include "plan/sweeper.hpp"

namespace kiln::detail::plan {

/// Keeps its working memory from one statement to the next.
class runner {
public:
    /// Every program is compiled before a destination is written, so that a failure to compile
    /// leaves them untouched. `earlier` belongs to the formula of `work`, and is reused or added
    /// to.
    void run(context_state& context, ir::statement& work, prepared_launches* earlier = nullptr);

private:
    void run_reductions(context_state& context, ir::statement& work);
    void run_in_pieces(context_state& context, ir::statement& work);

    snapshots snapshots_;
    launcher launcher_;
    sweeper sweeper_;
};

} // namespace kiln::detail::plan
