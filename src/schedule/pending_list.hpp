// The work that has been asked for and not yet issued. Every statement and every command comes this
// way. Outside a batch the list is one entry long, and so is not kept at all.
#pragma once

#include <exception>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "device/deferral.hpp"
#include "schedule/issuer.hpp"
#include "schedule/temporaries.hpp"

namespace kiln::detail::schedule {

/// Adds `work` to this thread's list, or runs it if there is none. `plans` is as for `plan::run`.
void submit(context_state& context, ir::statement& work, plan::plan_cache* plans = nullptr);

/// A batch issues its entries as soon as no more can join them. A recording keeps them all.
class pending_list final : public runtime::deferral {
public:
    /// Statements that go to the device together, or else one command of any other operation.
    struct entry {
        run statements;
        std::optional<runtime::stored_command> command;
        const char* why_apart = nullptr; ///< From a run just before it, or null.
    };

    explicit pending_list(bool is_recording = false);
    ~pending_list() override;

    void take(context_state& context, ir::statement& work, plan::plan_cache* plans);
    void take(runtime::context& owner, const runtime::command& next) override;
    /// Appends a command to a recording, with its uses of storage as they are.
    void keep(context_state& context, runtime::stored_command next);
    storage_ptr allocate(runtime::context& owner, const char* operation,
                         std::uint64_t bytes) override;
    void settle(const char* operation) override;
    void note_move(storage& old, const storage& fresh) override;

    /// Calls `body` with this as its thread's batch, and issues all that it leaves.
    template <class Body>
    void run_as_batch(const Body& body) {
        const runtime::deferring_to collecting{this};
        begin_batch();
        try {
            body();
        } catch (...) {
            end_batch();
            throw;
        }
        end_batch();
    }

    /// Lets no more statements join the latest run.
    void close();
    /// Ends a recording. Only now is it known which of its arrays were temporaries.
    void finish();
    [[nodiscard]] std::span<const std::unique_ptr<entry>> entries() const noexcept {
        return closed_;
    }
    /// Null while it is empty. The entries' storage keeps it alive.
    [[nodiscard]] context_state* context() const noexcept { return context_; }

    /// The number of its runs that use `memory`, or that write it.
    int holders_of(const storage& memory, bool only_writers);
    bool has_handed_out(const storage& memory);
    /// Issues a batch's entries for another thread, which must come after them.
    void issue_for_other_thread();

    pending_list* next_spare = nullptr;

private:
    void begin_batch();
    void end_batch();
    void enter(context_state& context);
    bool take_blank(const storage& memory);
    bool add(context_state& context, ir::statement& work);
    void issue_closed(bool all);
    void issue_first();
    void abandon(std::size_t first);
    void flush();
    void clear() noexcept;

    std::mutex mutex_; ///< A batch's, against other threads that need its statements issued.
    std::exception_ptr error_; ///< What such a thread met, for this one to throw.
    std::thread::id thread_;
    context_state* context_ = nullptr;
    runtime::stream_state* stream_ = nullptr;
    arena pattern_memory_;
    std::optional<pattern_table> patterns_;
    std::vector<std::unique_ptr<entry>> closed_; ///< The oldest first.
    std::unique_ptr<entry> open_;
    std::vector<std::unique_ptr<entry>> spare_; ///< They keep their memory.
    std::vector<runtime::argument> uses_;       ///< Of the command in hand.
    temporaries temporaries_;
    issuer issuer_{false};
};

} // namespace kiln::detail::schedule
