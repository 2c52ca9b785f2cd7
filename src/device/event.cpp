// Events and callbacks share one lock, because a callback that waits for an event gives up its
// turn.
#include "device/event.hpp"

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <list>
#include <map>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>

#include <kiln/error.hpp>
#include <kiln/event.hpp>

#include "device/background.hpp"
#include "device/callbacks.hpp"
#include "device/deliveries.hpp"
#include "device/lifetime.hpp"
#include "support/text.hpp"

namespace kiln::detail::runtime {

namespace {

struct callback {
    event_ptr source;
    event_ptr done;
    std::function<void()> work;
    std::uint64_t number = 0;
    std::uint64_t origin = 0; ///< Its number, or the origin of the callback that added it.
    failure_ptr cancelled_by;
};

using callback_ptr = std::shared_ptr<callback>;

struct callback_failure {
    const _cl_context* domain;
    failure_ptr failed;
};

struct dispatcher {
    std::mutex mutex;
    std::condition_variable changed;
    std::condition_variable work_arrived;
    std::atomic<std::uint64_t> reports{0};

    std::map<std::uint64_t, callback_ptr> unfinished; ///< By number.
    std::deque<callback_ptr> due;
    std::vector<callback_ptr> abandoned;
    std::vector<const event_state*> awaited; ///< By the callbacks that have given up their turn.
    std::uint64_t last_number = 0;
    /// No callback with a higher number becomes due, so that one which renews itself cannot hold up
    /// the exit.
    std::uint64_t last_admitted = UINT64_MAX;
    std::uint64_t turns_ended = 0;
    int idle_workers = 0;
    int begun = 0; ///< Callbacks that have not ended. At most one of them has the turn.
    bool is_turn_taken = false;
    bool is_stopping = false;
    std::list<callback_failure> failures;
};

/// Never destroyed, because idle workers outlive `main`.
dispatcher& hub() {
    static auto* const only = new dispatcher;
    return *only;
}

constinit thread_local const callback* running_callback = nullptr;

bool is_in(const _cl_context* own, const _cl_context* domain) noexcept {
    return domain == nullptr || own == domain;
}

void run(callback& next) {
    const failure_ptr failed = next.cancelled_by ? next.cancelled_by : failure_of(next.work);
    if (failed != next.cancelled_by) {
        dispatcher& all = hub();
        const std::lock_guard lock{all.mutex};
        all.failures.remove_if([](const auto& one) { return !one.failed->is_news; });
        all.failures.push_back({next.done->domain(), failed});
    }
    // The captures are destroyed before the event resolves, so that whoever waits finds them gone.
    next.work = nullptr;
    next.done->resolve({failed});
}

void work_on_callbacks() {
    watch_for_exit();
    dispatcher& all = hub();
    std::unique_lock lock{all.mutex};
    while (true) {
        all.work_arrived.wait(lock, [&] { return !all.due.empty() && !all.is_turn_taken; });
        callback_ptr next = std::move(all.due.front());
        all.due.pop_front();
        const std::uint64_t number = next->number;
        all.is_turn_taken = true;
        --all.idle_workers;
        ++all.begun;
        lock.unlock();
        running_callback = next.get();
        run(*next);
        running_callback = nullptr;
        lock.lock();
        all.unfinished.erase(number);
        all.is_turn_taken = false;
        ++all.turns_ended;
        ++all.idle_workers;
        --all.begun;
        all.changed.notify_all();
    }
}

/// Starts a worker if none is idle. It is called under the lock before the turn can become free, so
/// that a due callback never lacks a thread.
void keep_a_worker_idle(dispatcher& all) {
    if (all.idle_workers > 0) {
        return;
    }
    try {
        std::thread{work_on_callbacks}.detach();
    } catch (const std::system_error& refusal) {
        fail<out_of_memory>("then: cannot start a thread for callbacks: ", refusal.what());
    }
    ++all.idle_workers;
}

/// The numbers of the unfinished callbacks of `domain` that stem from those up to `last`.
std::vector<std::uint64_t> callbacks_up_to(std::uint64_t last, const _cl_context* domain) {
    std::vector<std::uint64_t> numbers;
    for (const auto& [number, one] : hub().unfinished) {
        if (one->origin <= last && is_in(one->done->domain(), domain)) {
            numbers.push_back(number);
        }
    }
    return numbers;
}

} // namespace

void failure::report() {
    for (failure* one = this; one != nullptr; one = one->cause.get()) {
        std::uint64_t never = 0;
        one->reported_at.compare_exchange_strong(never, ++hub().reports);
        one->is_news = false;
    }
    std::rethrow_exception(error);
}

failure_ptr make_failure(std::exception_ptr error) {
    auto made = std::make_shared<failure>();
    made->error = std::move(error);
    return made;
}

std::uint64_t report_count() noexcept { return hub().reports; }

bool event_state::publish(outcome result, std::vector<continuation>& due) {
    const std::lock_guard lock{hub().mutex};
    if (is_resolved_) {
        return false;
    }
    result_ = std::move(result);
    is_resolved_ = true;
    std::ranges::move(continuations_, std::back_inserter(due));
    continuations_.clear();
    hub().changed.notify_all();
    return true;
}

bool event_state::resolve(outcome result) {
    std::vector<continuation> due;
    const bool is_first = publish(std::move(result), due);
    for (const continuation& next : due) {
        next();
    }
    return is_first;
}

void event_state::when_resolved(continuation next) {
    std::unique_lock lock{hub().mutex};
    if (!is_resolved_) {
        continuations_.push_back(std::move(next));
        return;
    }
    lock.unlock();
    next();
}

void event_state::wait_keeping_turn() const {
    std::unique_lock lock{hub().mutex};
    hub().changed.wait(lock, [&] { return is_resolved(); });
}

void event_state::wait_until_resolved() const {
    if (is_resolved_) {
        return;
    }
    check_not_forked();
    if (!is_in_callback()) {
        wait_keeping_turn();
        return;
    }
    dispatcher& all = hub();
    std::unique_lock lock{all.mutex};
    // The event may depend on a later callback.
    keep_a_worker_idle(all);
    all.awaited.push_back(this);
    all.is_turn_taken = false;
    ++all.turns_ended;
    all.changed.notify_all();
    all.work_arrived.notify_one();
    all.changed.wait(lock, [&] { return (is_resolved_ || all.is_stopping) && !all.is_turn_taken; });
    all.awaited.erase(std::ranges::find(all.awaited, this));
    all.is_turn_taken = true;
    if (!is_resolved_) {
        throw event_error{"waiting for an event: the process is exiting"};
    }
}

void event_state::wait() const {
    wait_until_resolved();
    if (result_.failed != nullptr) {
        result_.failed->report();
    }
    wait_for(result_.device);
}

bool event_state::is_ready() const noexcept {
    const bool has_come = is_resolved_ && has_ended(result_.device);
    if (has_come) {
        deliver_arrived();
    }
    return has_come;
}

bool is_in_callback() noexcept { return running_callback != nullptr; }

event_ptr call_after(const event_ptr& source, std::function<void()> work) {
    check_not_forked();
    dispatcher& all = hub();
    const auto next = std::make_shared<callback>();
    next->done = std::make_shared<event_state>(source->domain());
    next->work = std::move(work);
    next->source = source;
    std::unique_lock lock{all.mutex};
    if (!all.is_turn_taken) {
        keep_a_worker_idle(all);
    }
    next->number = ++all.last_number;
    next->origin = running_callback != nullptr ? running_callback->origin : next->number;
    all.unfinished.emplace(next->number, next);
    lock.unlock();
    const event_ptr completion = completion_of(source);
    completion->when_resolved([next, state = completion.get(), &all] {
        const std::lock_guard guard{all.mutex};
        if (all.unfinished.contains(next->number) && next->number <= all.last_admitted) {
            next->cancelled_by = state->result().failed;
            all.due.push_back(next);
            all.work_arrived.notify_one();
        }
    });
    return next->done;
}

void finish_with_callbacks(const _cl_context* domain, const std::function<void()>& finish_devices) {
    dispatcher& all = hub();
    std::unique_lock lock{all.mutex};
    const std::uint64_t last = running_callback == nullptr ? all.last_number : 0;
    std::vector<std::uint64_t> before;
    do {
        before = callbacks_up_to(last, domain);
        lock.unlock();
        finish_devices();
        lock.lock();
        all.changed.wait(lock, [&] {
            return std::ranges::none_of(callbacks_up_to(last, domain), [&](std::uint64_t number) {
                return all.unfinished.at(number)->source->is_resolved();
            });
        });
    } while (callbacks_up_to(last, domain) != before);
}

void throw_callback_failure(const _cl_context* domain) {
    const std::lock_guard lock{hub().mutex};
    for (const callback_failure& one : hub().failures) {
        if (running_callback == nullptr && one.failed->is_news && is_in(one.domain, domain)) {
            one.failed->report();
        }
    }
}

std::vector<std::exception_ptr> take_callback_errors() {
    const std::lock_guard lock{hub().mutex};
    std::vector<std::exception_ptr> errors;
    for (const callback_failure& one : hub().failures) {
        if (one.failed->is_news.exchange(false)) {
            errors.push_back(one.failed->error);
        }
    }
    return errors;
}

void run_due_callbacks(const std::function<void()>& drain_devices) {
    if (is_in_callback()) {
        return;
    }
    dispatcher& all = hub();
    std::unique_lock lock{all.mutex};
    all.last_admitted = all.last_number;
    std::uint64_t before = 0;
    do {
        before = all.turns_ended;
        lock.unlock();
        drain_devices();
        wait_for_background_work();
        lock.lock();
        all.changed.wait(lock, [&] {
            return all.due.empty() && !all.is_turn_taken &&
                   std::ranges::none_of(all.awaited, &event_state::is_resolved);
        });
    } while (all.turns_ended != before);
}

void stop_background_work() {
    dispatcher& all = hub();
    std::unique_lock lock{all.mutex};
    all.is_stopping = true;
    all.last_admitted = 0;
    all.due.clear();
    if (running_callback != nullptr) {
        all.is_turn_taken = false;
    }
    all.changed.notify_all();
    const int own = running_callback != nullptr ? 1 : 0;
    all.changed.wait(lock, [&] { return all.begun == own; });
    lock.unlock();
    wait_for_background_work();
    lock.lock();
    all.is_stopping = false;
    all.last_admitted = UINT64_MAX;
    const failure_ptr failed = make_failure(
        std::make_exception_ptr(event_error{"then: the process exited before the callback"}));
    if (std::ssize(all.unfinished) > own) {
        all.failures.push_back({nullptr, failed});
    }
    // What they captured may refer to objects that are gone, so they are not even destroyed.
    for (auto& entry : std::exchange(all.unfinished, {})) {
        all.abandoned.push_back(std::move(entry.second));
    }
    const std::vector<callback_ptr> cancelled = all.abandoned;
    lock.unlock();
    for (const callback_ptr& one : cancelled) {
        one->done->resolve({failed});
    }
}

} // namespace kiln::detail::runtime
