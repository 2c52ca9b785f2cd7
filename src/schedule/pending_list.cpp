#include "schedule/pending_list.hpp"

#include <algorithm>

#include <kiln/error.hpp>

#include "cache/tally.hpp"
#include "device/scheduler.hpp"
#include "device/storage_lock.hpp"
#include "support/on_exit.hpp"
#include "support/text.hpp"

namespace kiln::detail {

namespace schedule {

namespace {

using runtime::argument;
using runtime::storage_lock;

constexpr std::size_t most_waiting_runs = 7;
constexpr std::size_t most_patterns = 4096;

struct batch_table {
    std::mutex mutex;
    std::vector<pending_list*> lists;
};

/// Never destroyed, so that static objects can use kiln in any order.
batch_table& all_batches() {
    static auto* const only = new batch_table;
    return *only;
}

constinit thread_local pending_list* own_batch = nullptr;

/// Makes reading `memory` an error until it is overwritten. Nothing else reports that.
void mark_unwritten(const storage& memory, const std::exception_ptr& why) {
    const runtime::failure_ptr lost = runtime::make_failure(why);
    lost->is_news = false;
    memory.owner->scheduler().note_unwritten(memory, lost);
}

/// Fills an array that is read before anything has written it. It may have a dead one's storage,
/// with that one's failure, and in a recording only a write can end that.
void fill_if_blank(const storage* memory) {
    if (memory != nullptr && memory->is_blank.load(std::memory_order_relaxed) && memory->size > 0) {
        static constexpr std::array<std::byte, 1> zero{};
        memory->owner->stream().fill(*memory, zero, memory->size);
    }
}

/// Makes blank storage of another thread's batch an array like any other.
void share_blank(const storage& memory) {
    if (own_batch != nullptr && own_batch->has_handed_out(memory)) {
        return;
    }
    const std::lock_guard lock{all_batches().mutex};
    for (pending_list* const other : all_batches().lists) {
        if (other->has_handed_out(memory)) {
            other->issue_for_other_thread();
            if (memory.is_blank.exchange(false)) {
                memory.owner->scheduler().forget_failures(memory);
            }
        }
    }
}

} // namespace

void submit(context_state& context, ir::statement& work, plan::plan_cache* plans) {
    for (auto store = work.operands.rbegin();
         store != work.operands.rend() && store->role == op::store; ++store) {
        const auto bytes = element_count(store->where->shape) * size_of(store->type);
        store->use =
            store->memory != nullptr && static_cast<std::uint64_t>(bytes) == store->memory->size
                ? ir::storage_use::write_all
                : ir::storage_use::write_part;
    }
    if (runtime::active_deferral != nullptr) {
        // NOLINTNEXTLINE(cppcoreguidelines-pro-type-static-cast-downcast): there is no other kind.
        static_cast<pending_list*>(runtime::active_deferral)->take(context, work, plans);
    } else {
        plan::run(context, work, plans);
    }
}

pending_list::pending_list(bool is_recording)
    : deferral{is_recording}, open_{std::make_unique<entry>(run{is_recording})} {
    if (!is_recording) {
        const std::lock_guard lock{all_batches().mutex};
        all_batches().lists.push_back(this);
    }
}

pending_list::~pending_list() {
    if (!is_recording()) {
        const std::lock_guard lock{all_batches().mutex};
        std::erase(all_batches().lists, this);
    }
    temporaries_.clear();
}

void pending_list::take(context_state& context, ir::statement& work, plan::plan_cache* plans) {
    for (const ir::strided_operand& one : work.operands) {
        fill_if_blank(one.role == op::load ? one.memory : nullptr);
    }
    for (int slot = 0; slot < std::ssize(work.buffers); ++slot) {
        fill_if_blank(slot != work.code.scattered_buffer() ? work.buffers[slot].memory : nullptr);
    }
    if (!add(context, work)) {
        const runtime::deferring_to none{nullptr};
        plan::run(context, work, plans);
    }
}

/// False if `work` can join no other statement, and nothing waits that it has to follow.
bool pending_list::add(context_state& context, ir::statement& work) {
    const std::lock_guard lock{mutex_};
    if (error_) {
        std::rethrow_exception(std::exchange(error_, nullptr));
    }
    for (auto store = work.operands.rbegin();
         store != work.operands.rend() && store->role == op::store; ++store) {
        if (store->memory != nullptr && element_count(store->where->shape) > 0 &&
            take_blank(*store->memory)) {
            store->use = ir::storage_use::initialise;
        }
    }
    if (joins_statements && open_->statements.add_repeat(work)) {
        return true;
    }
    enter(context);
    const ir::target& device = context.device().target;
    if (!patterns_) {
        patterns_.emplace(device, pattern_memory_);
    } else if (!is_recording() &&
               (patterns_->size() >= most_patterns || patterns_->device != device)) {
        flush(); // Waiting runs point into the table.
        patterns_.emplace(device, pattern_memory_);
    }
    const pattern& form = patterns_->intern(work);
    if (const int slot = work.code.scattered_buffer();
        slot >= 0 && work.buffers[slot].memory &&
        element_count(work.operands.back().where->shape) > 0) {
        work.buffers[slot].is_blank = take_blank(*work.buffers[slot].memory);
    }
    if (!joins_statements) {
        close();
        open_->statements.add_alone(form, work);
        close();
        return true;
    }
    const char* const reason = open_->statements.add(form, work, device);
    if (reason != nullptr) {
        close();
        issue_closed(false);
        open_->why_apart = reason;
        open_->statements.add(form, work, device);
    }
    if (!is_recording() && open_->statements.is_lone() && closed_.empty()) {
        open_->statements.clear();
        return false;
    }
    return true;
}

void pending_list::take(runtime::context& owner, const runtime::command& next) {
    std::array<argument, 2> room;
    const std::span touched = runtime::touched_by(next, room);
    const storage_lock own{touched};
    for (const argument& one : touched) {
        const auto writes_it = [&](const argument& other) {
            return other.memory == one.memory && other.writes();
        };
        fill_if_blank(std::ranges::none_of(touched, writes_it) ? one.memory : nullptr);
    }
    std::unique_lock lock{mutex_};
    uses_.assign(touched.begin(), touched.end());
    for (const argument& one : touched) {
        if (one.memory != nullptr && one.writes() && take_blank(*one.memory)) {
            for (argument& same : uses_) {
                same.use = same.memory == one.memory ? ir::storage_use::initialise : same.use;
            }
        }
    }
    if (is_recording()) {
        runtime::stored_command kept{next};
        std::ranges::copy(uses_, kept.arguments().begin());
        keep(state_of(owner), std::move(kept));
        return;
    }
    // Nothing can join a command, so a batch has no reason to keep it.
    flush();
    lock.unlock();
    owner.stream().issue(next, uses_);
}

void pending_list::keep(context_state& context, runtime::stored_command next) {
    enter(context);
    close();
    for (const argument& one : next.arguments()) {
        temporaries_.count_holder(one.memory);
    }
    closed_.push_back(std::make_unique<entry>(run{true}, std::move(next)));
}

storage_ptr pending_list::allocate(runtime::context& owner, const char* operation,
                                   std::uint64_t bytes) {
    const std::lock_guard lock{mutex_};
    try {
        return temporaries_.allocate(owner, operation, bytes, open_->statements.all);
    } catch (const out_of_memory&) {
        if (is_recording()) {
            throw;
        }
        flush(); // That frees the arrays which died while statements held them.
        return temporaries_.allocate(owner, operation, bytes, open_->statements.all);
    }
}

void pending_list::settle(const char* operation) {
    if (is_recording()) {
        fail<value_error>("record: ", operation,
                          " cannot be replayed, and nothing runs during a recording; assign the "
                          "value to an array, and do this after graph::run, or use batch");
    }
    const std::lock_guard lock{mutex_};
    flush();
    temporaries_.forget_blanks(true);
    issuer_.recent_tables.clear();
}

void pending_list::note_move(storage& old, const storage& fresh) {
    if (!is_recording()) {
        const std::lock_guard lock{mutex_};
        open_->statements.all.note_move(old, fresh);
    }
}

void pending_list::finish() {
    close();
    temporaries_.mark_dead(open_->statements.all);
    for (const std::unique_ptr<entry>& one : closed_) {
        if (!one->command) {
            one->statements.finish();
        }
    }
    temporaries_.clear();
}

int pending_list::holders_of(const storage& memory, bool only_writers) {
    const std::lock_guard lock{mutex_};
    const auto holds = [&](const std::unique_ptr<entry>& one) {
        const statement_list& all = one->statements.all;
        const int found = all.find(&memory);
        return found != place::no_buffer && (!only_writers || all.buffers[found].is_written);
    };
    return static_cast<int>(std::ranges::count_if(closed_, holds)) + (holds(open_) ? 1 : 0);
}

void pending_list::issue_for_other_thread() {
    const std::lock_guard lock{mutex_};
    if (closed_.empty() && open_->statements.empty()) {
        return;
    }
    stream_choice theirs{stream_->shared_from_this()};
    stream_choice* const own = std::exchange(runtime::innermost_stream, &theirs);
    runtime::index_checks::on_behalf_of = &thread_;
    const on_exit restore{[&] {
        runtime::innermost_stream = own;
        runtime::index_checks::on_behalf_of = nullptr;
    }};
    const cache::storing_launches counted{nullptr};
    try {
        flush();
    } catch (const unexpected_compile&) {
        throw; // It is this thread that must not compile, and the runs still wait.
    } catch (...) {
        error_ = std::current_exception();
    }
}

bool pending_list::has_handed_out(const storage& memory) {
    const std::lock_guard lock{mutex_};
    return temporaries_.includes(memory);
}

void pending_list::begin_batch() {
    // Making room now keeps what earlier batches have left from cutting this one's runs.
    if (patterns_ && patterns_->size() >= most_patterns / 2) {
        patterns_.reset();
    }
    own_batch = this;
    thread_ = std::this_thread::get_id();
}

void pending_list::end_batch() {
    const std::lock_guard lock{mutex_};
    const on_exit let_go{[this] {
        clear();
        own_batch = nullptr;
    }};
    try {
        flush();
    } catch (const unexpected_compile&) {
        abandon(0);
        throw;
    }
    temporaries_.forget_blanks(true);
}

void pending_list::enter(context_state& context) {
    if (context_ != nullptr && context_ != &context) {
        if (is_recording()) {
            fail<value_error>("record: the statements use two contexts, on ",
                              context_->device().info.name, " and on ", context.device().info.name,
                              "; record a graph for each");
        }
        flush();
    }
    context_ = &context;
    stream_ = &context.stream();
}

/// Whether this is the first write to an array that was made while the list was open.
bool pending_list::take_blank(const storage& memory) {
    if (!memory.is_blank) {
        return false;
    }
    memory.is_blank.store(false, std::memory_order_relaxed);
    if (is_recording()) {
        mark_unwritten(memory, std::make_exception_ptr(value_error{
                                   "an array that was made inside record has no values until its "
                                   "graph has run; make it before the recording"}));
    }
    return true;
}

void pending_list::close() {
    if (open_->statements.empty()) {
        return;
    }
    if (spare_.empty()) {
        spare_.push_back(std::make_unique<entry>(run{is_recording()}));
    }
    closed_.push_back(std::move(open_));
    open_ = std::move(spare_.back());
    spare_.pop_back();
    temporaries_.count_holder(closed_.back()->statements.all);
}

/// Unless `all` must go, a fused run waits for a while if one of its arrays may still die unread,
/// because then it need not be stored.
void pending_list::issue_closed(bool all) {
    if (is_recording()) {
        return;
    }
    temporaries_.mark_dead(open_->statements.all);
    while (!closed_.empty() && (all || closed_.size() > most_waiting_runs ||
                                closed_.front()->statements.why_not_fused() != nullptr ||
                                !temporaries_.may_yet_die_in(closed_.front()->statements.all))) {
        issue_first();
    }
}

void pending_list::issue_first() {
    const runtime::deferring_to none{nullptr};
    const storage_lock unchecked{storage_lock::issuing{}};
    run& ready = closed_.front()->statements;
    ready.finish();
    const cache::compiled_ptr program = issuer_.find_program(*context_, ready);
    try {
        issuer_.issue(*context_, ready, program.get());
    } catch (...) {
        abandon(issuer_.statements_issued);
        throw;
    }
    temporaries_.release(ready.all);
    ready.clear();
    spare_.push_back(std::move(closed_.front()));
    closed_.erase(closed_.begin());
}

/// Drops the statements from the `first` of the oldest run on, because of the exception in hand.
/// Without the batch they would not have run, so the arrays that they made have no values, and
/// those that they moved get their own back.
void pending_list::abandon(std::size_t first) {
    const on_exit let_go{[this] { clear(); }};
    const runtime::deferring_to none{nullptr};
    const storage_lock unchecked{storage_lock::issuing{}};
    statement_list::origin_map origins;
    for (const std::unique_ptr<entry>& one : closed_) {
        one->statements.all.find_origins(std::exchange(first, 0), origins);
    }
    open_->statements.all.find_origins(0, origins);

    // One array's old storage may be another's new one, so all are first copied aside.
    std::vector<std::pair<storage_ptr, const storage*>> saved;
    for (const auto& [memory, origin] : origins) {
        runtime::failure_of([&, target = memory, source = origin] {
            if (source != nullptr) {
                storage_ptr aside = context_->allocate("batch", source->size);
                context_->stream().copy(*source, *aside, {0, 0, source->size});
                saved.emplace_back(std::move(aside), target);
            }
        });
    }
    for (const auto& one : origins) {
        mark_unwritten(*one.first, std::current_exception());
    }
    for (const auto& one : saved) {
        runtime::failure_of([&] {
            context_->stream().copy(*one.first, *one.second, {0, 0, one.first->size});
        });
    }
}

/// If a compile is forbidden, its run stays for a later try.
void pending_list::flush() {
    if (error_) {
        std::rethrow_exception(std::exchange(error_, nullptr));
    }
    close();
    issue_closed(true);
    temporaries_.trim();
}

void pending_list::clear() noexcept {
    temporaries_.clear();
    issuer_.recent_tables.clear();
    closed_.clear();
    open_->statements.clear();
    context_ = nullptr;
}

} // namespace schedule

void runtime::issue_conflicting_lists(std::span<const argument> uses) {
    using schedule::own_batch;
    for (const argument& one : uses) {
        if (one.memory->is_blank) {
            schedule::share_blank(*one.memory);
        }
        const bool only_writers = !one.writes();
        const int holders = only_writers ? one.memory->pending_writes : one.memory->pending_uses;
        if (holders == 0 ||
            (own_batch != nullptr && holders == own_batch->holders_of(*one.memory, only_writers))) {
            continue;
        }
        const std::lock_guard lock{schedule::all_batches().mutex};
        for (schedule::pending_list* const other : schedule::all_batches().lists) {
            if (other != own_batch && other->holders_of(*one.memory, only_writers) > 0) {
                other->issue_for_other_thread();
            }
        }
    }
}

} // namespace kiln::detail
