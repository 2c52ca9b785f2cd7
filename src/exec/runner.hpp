// Takes a statement from its plain form to the queue.
#pragma once

#include "exec/launch.hpp"
#include "exec/snapshots.hpp"

namespace kiln::detail::exec {

/// Keeps its working memory from one statement to the next.
class runner {
public:
    /// Every program is compiled before the first launch, so that a failure to compile leaves the
    /// destinations untouched.
    void run(context_state& context, ir::statement& work);

private:
    void run_in_pieces(context_state& context, ir::statement& work);

    snapshots snapshots_;
    launcher launcher_;
};

} // namespace kiln::detail::exec
