// `kiln::batch`: collects a thread's statements into runs, and issues each run as it ends.
#include <kiln/batch.hpp>

#include <kiln/error.hpp>

#include "batch/issuer.hpp"
#include "batch/nursery.hpp"
#include "runtime/deferral.hpp"
#include "support/on_exit.hpp"
#include "support/recycler.hpp"

namespace kiln::detail {

namespace batch {

namespace {

/// A thread keeps one, so that a warm batch finds its patterns and its working memory ready.
class batcher final : public runtime::deferral {
public:
    batcher() noexcept : deferral{false} {}

    bool take(const runtime::command& /*next*/) override {
        close();
        return false;
    }

    bool take(runtime::context& owner, ir::statement& next) override {
        constexpr std::size_t most_patterns = 2048;
        if (&owner != context_) {
            close();
            context_ = &state_of(owner);
        }
        if (patterns_->size() >= most_patterns) {
            close();
            patterns_ = std::make_unique<pattern_table>();
        }
        const ir::target& device = owner.device().target;
        const pattern& form = patterns_->intern(next);
        if (form.does_nothing()) {
            return true;
        }
        if (stands_alone(form, device)) {
            close();
        } else {
            if (open_.add(form, next, device, false) != nullptr) {
                close();
                open_.add(form, next, device, false);
            }
            if (!open_.is_lone()) {
                return true;
            }
            forget_run();
        }
        const runtime::deferring_to none{nullptr};
        issuer_.issue_alone(*context_, next);
        return true;
    }

    storage_ptr allocate(runtime::context& owner, const char* operation,
                         std::uint64_t bytes) override {
        try {
            return young_.allocate(owner, operation, bytes, open_.all);
        } catch (const out_of_memory&) {
            close(); // That frees the arrays which died since the run began.
            return young_.allocate(owner, operation, bytes, open_.all);
        }
    }

    void settle(const char* /*operation*/) override { close(); }

    /// Issues the open run. If a compile is forbidden, the run stays for a later try.
    void close() {
        if (open_.empty()) {
            young_.release(open_.all);
            return;
        }
        const runtime::deferring_to none{nullptr};
        young_.mark_dead(open_.all);
        open_.finish();
        const cache::compiled_ptr program = find_program();
        const on_exit forget{[this] { forget_run(); }};
        if (program) {
            issuer_.issue(*context_, open_, *program);
        } else {
            issuer_.issue_one_by_one(*context_, open_);
        }
    }

    /// Lets go of all storage.
    void clear() noexcept {
        open_.clear();
        young_.clear();
        context_ = nullptr;
    }

    batcher* next_spare = nullptr;

private:
    /// Null if the statements are to run one by one. If one of them cannot be built, that runs
    /// those before it, and reports the error in its own terms.
    cache::compiled_ptr find_program() {
        try {
            return open_.method() != method::plain ? issuer_.program_for(*context_, open_)
                                                   : nullptr;
        } catch (const build_error&) {
            return nullptr;
        } catch (const device_error&) {
            return nullptr;
        }
    }

    void forget_run() noexcept {
        young_.release(open_.all);
        open_.clear();
    }

    std::unique_ptr<pattern_table> patterns_ = std::make_unique<pattern_table>();
    context_state* context_ = nullptr; ///< The open run's storage keeps it alive.
    run open_;
    nursery young_;
    issuer issuer_{false};
};

} // namespace

} // namespace batch

void run_batch(block body) {
    if (runtime::active_deferral != nullptr) {
        body();
        return;
    }
    const auto collector = recycler<batch::batcher, 1>::borrow();
    const on_exit let_go{[&] { collector->clear(); }};
    const runtime::deferring_to collecting{collector.get()};
    try {
        body();
    } catch (...) {
        collector->close();
        throw;
    }
    collector->close();
}

} // namespace kiln::detail
