#include "device/background.hpp"

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>

namespace kiln::detail::runtime {

namespace {

struct watch {
    event_ptr source;
    event_ptr completion;
};

struct thread_pool {
    std::mutex mutex;
    std::condition_variable job_arrived;
    std::condition_variable all_done;
    std::deque<std::function<void()>> jobs;
    int unfinished_jobs = 0;
    int threads = 0;
    std::map<const command_queue*, std::deque<watch>> watches; ///< A queue listed here has a job.
};

/// Never destroyed, because idle threads outlive `main`.
thread_pool& the_thread_pool() {
    static auto* const only = new thread_pool;
    return *only;
}

void work_on_jobs() {
    thread_pool& all = the_thread_pool();
    std::unique_lock lock{all.mutex};
    while (true) {
        all.job_arrived.wait(lock, [&] { return !all.jobs.empty(); });
        std::function<void()> next = std::move(all.jobs.front());
        all.jobs.pop_front();
        lock.unlock();
        std::exchange(next, nullptr)();
        lock.lock();
        if (--all.unfinished_jobs == 0) {
            all.all_done.notify_all();
        }
    }
}

/// Drivers' own callbacks come late, early or never, so a thread waits for each queue's events.
void watch_queue(const command_queue* where) {
    thread_pool& all = the_thread_pool();
    while (true) {
        std::unique_lock lock{all.mutex};
        std::deque<watch>& waiting = all.watches[where];
        if (waiting.empty()) {
            all.watches.erase(where);
            return;
        }
        const watch next = std::move(waiting.front());
        waiting.pop_front();
        lock.unlock();
        next.completion->resolve({failure_of([&] { wait_for(next.source->result().device); })});
    }
}

void start_watching(const watch& next) {
    const outcome& result = next.source->result();
    if (!result.device) {
        next.completion->resolve(result);
        return;
    }
    std::unique_lock lock{the_thread_pool().mutex};
    const auto [entry, is_new] = the_thread_pool().watches.try_emplace(result.at.where);
    std::deque<watch>& waiting = entry->second;
    waiting.insert(
        std::ranges::upper_bound(waiting, result.at.position, {},
                                 [](const watch& one) { return one.source->result().at.position; }),
        next);
    lock.unlock();
    if (is_new) {
        run_in_background([where = result.at.where] { watch_queue(where); });
    }
}

} // namespace

void run_in_background(std::function<void()> work) {
    thread_pool& all = the_thread_pool();
    std::unique_lock lock{all.mutex};
    if (all.unfinished_jobs == all.threads) {
        try {
            std::thread{work_on_jobs}.detach();
        } catch (const std::system_error&) {
            lock.unlock();
            work();
            return;
        }
        ++all.threads;
    }
    all.jobs.push_back(std::move(work));
    ++all.unfinished_jobs;
    all.job_arrived.notify_one();
}

event_ptr completion_of(const event_ptr& source) {
    const watch next{source, std::make_shared<event_state>(source->domain())};
    source->when_resolved([next] { start_watching(next); });
    return next.completion;
}

void wait_for_background_work() {
    thread_pool& all = the_thread_pool();
    std::unique_lock lock{all.mutex};
    all.all_done.wait(lock, [&] { return all.unfinished_jobs == 0; });
}

} // namespace kiln::detail::runtime
