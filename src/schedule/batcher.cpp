// `kiln::batch`: collects a thread's statements into runs, and issues each run as it ends.
#include <kiln/batch.hpp>

#include <array>
#include <memory>

#include <kiln/error.hpp>

#include "schedule/issuer.hpp"
#include "schedule/temporaries.hpp"
#include "array/birth.hpp"
#include "device/pending_work.hpp"
#include "support/on_exit.hpp"
#include "support/recycler.hpp"

namespace kiln::detail {

namespace schedule {

namespace {

/// A thread keeps one, so that a warm batch finds its patterns and its working memory ready.
class batcher final : public runtime::deferral {
public:
    batcher() noexcept : deferral{false} {}

    bool take(const runtime::command& /*next*/) override {
        flush();
        return false;
    }

    bool take(runtime::context& owner, ir::statement& next) override {
        if (open().add_repeat(next, false)) {
            return true;
        }
        if (&owner != context_) {
            flush();
            context_ = &state_of(owner);
        }
        if (patterns_->size() >= most_patterns) {
            forget_patterns();
        }
        const ir::target& device = owner.device().target;
        const pattern& form = patterns_->intern(next);
        if (form.does_nothing()) {
            return true;
        }
        const bool is_alone = stands_alone(form, device);
        if (!is_alone && !open().empty() && open().add(form, next, device, false) == nullptr) {
            return true;
        }
        close(false);
        if (!is_alone || closed_ > 0) {
            open().add(form, next, device, false);
            if (!open().is_lone() || closed_ > 0) {
                return true;
            }
            open().clear();
        }
        const runtime::deferring_to none{nullptr};
        issuer_.issue_alone(*context_, next);
        return true;
    }

    storage_ptr allocate(runtime::context& owner, const char* operation,
                         std::uint64_t bytes) override {
        try {
            return temporaries_.allocate(owner, operation, bytes, open().all);
        } catch (const out_of_memory&) {
            flush(); // That frees the arrays which died while statements held them.
            return temporaries_.allocate(owner, operation, bytes, open().all);
        }
    }

    void settle(const char* /*operation*/) override {
        flush();
        issuer_.recent_tables.clear();
    }

    /// Makes room before a batch, so that what earlier ones left cannot cut its runs.
    void begin() {
        if (patterns_->size() >= most_patterns / 2) {
            forget_patterns();
        }
    }

    /// Issues every statement. If a compile is forbidden, its run stays for a later try.
    void flush() {
        close(true);
        temporaries_.trim();
    }

    /// Lets go of all storage.
    void clear() noexcept {
        temporaries_.clear();
        issuer_.recent_tables.clear();
        for (std::size_t i = 0; i <= closed_; ++i) {
            run_at(i).clear();
        }
        first_ = closed_ = 0;
        context_ = nullptr;
    }

    batcher* next_spare = nullptr;

private:
    static constexpr std::size_t most_runs = 8;
    static constexpr std::size_t most_patterns = 4096;

    run& run_at(std::size_t position) noexcept { return runs_[(first_ + position) % most_runs]; }
    run& open() noexcept { return run_at(closed_); }

    void forget_patterns() {
        flush(); // Waiting runs point into the table.
        patterns_ = std::make_unique<pattern_table>();
    }

    /// Ends the open run, and issues the closed ones. Unless `all` must go, a fused run waits for a
    /// while if one of its arrays may still die unread, because then it need not be stored.
    void close(bool all) {
        if (closed_ + 1 == most_runs) {
            issue_first();
        }
        if (!open().empty()) {
            temporaries_.count_holder(open().all);
            ++closed_;
        }
        temporaries_.mark_dead(open().all);
        while (closed_ > 0 && (all || run_at(0).why_not_fused() != nullptr ||
                               !temporaries_.may_yet_die_in(run_at(0).all))) {
            issue_first();
        }
    }

    void issue_first() {
        const runtime::deferring_to none{nullptr};
        run& ready = run_at(0);
        ready.finish();
        const cache::compiled_ptr program = find_program(ready);
        try {
            if (program) {
                issuer_.issue(*context_, ready, *program);
            } else {
                issuer_.issue_one_by_one(*context_, ready);
            }
        } catch (...) {
            clear(); // Without the batch, nothing after the failure would have run.
            throw;
        }
        temporaries_.release(ready.all);
        ready.clear();
        // Starting over keeps a loop to the runs whose memory is warm.
        first_ = --closed_ == 0 && run_at(1).empty() ? 0 : first_ + 1;
    }

    /// Null if the statements are to run one by one. If one of them cannot be built, that runs
    /// those before it, and reports the error in its own terms.
    cache::compiled_ptr find_program(const run& ready) {
        try {
            return ready.method() != method::plain ? issuer_.program_for(*context_, ready)
                                                   : nullptr;
        } catch (const build_error&) {
            return nullptr;
        } catch (const device_error&) {
            return nullptr;
        }
    }

    std::unique_ptr<pattern_table> patterns_ = std::make_unique<pattern_table>();
    context_state* context_ = nullptr; ///< The runs' storage keeps it alive.
    /// A ring: `closed_` runs from `first_` on, and then the open one.
    std::array<run, most_runs> runs_;
    std::size_t first_ = 0;
    std::size_t closed_ = 0;
    temporaries temporaries_;
    issuer issuer_{false};
};

} // namespace

} // namespace schedule

void run_batch(block body) {
    if (runtime::active_deferral != nullptr) {
        body();
        return;
    }
    const auto collector = recycler<schedule::batcher, 1>::borrow();
    collector->begin();
    const on_exit let_go{[&] { collector->clear(); }};
    const runtime::deferring_to collecting{collector.get()};
    const deferral_period period{new_token()};
    try {
        body();
    } catch (...) {
        collector->flush();
        throw;
    }
    collector->flush();
}

} // namespace kiln::detail
