#include "runtime/lifetime.hpp"

#include <array>
#include <atomic>
#include <cstdlib>
#include <mutex>
#include <vector>

#include <unistd.h>

#include "runtime/callbacks.hpp"
#include "runtime/scheduler.hpp"

namespace kiln::detail::runtime {

namespace {

struct registry {
    std::mutex mutex;
    std::vector<std::weak_ptr<context>> contexts;
    std::vector<context*> abandoned;
    std::atomic<bool> exiting{false};
    pid_t process = getpid();
};

/// Never destroyed, so that static arrays can outlive it in any order.
registry& live() {
    static auto* const only = new registry;
    return *only;
}

/// Work that waits for a user event is left as it is, because nobody will set that now.
void finish_quietly(bool compiler_is_alive) noexcept {
    try {
        // A forked child has the queues but not the driver's threads.
        if (getpid() == live().process) {
            stop_background_work();
            for (const std::shared_ptr<context>& one : live_contexts()) {
                // Oclgrind has no threads to wait for, and each call writes to a thread_local
                // object of its own that is already destroyed.
                if (one->device().checks_bounds) {
                    continue;
                }
                failure_of([&] { one->scheduler().drain(); });
                if (compiler_is_alive) {
                    one->after_wait(true);
                }
            }
        }
    } catch (...) { // NOLINT(bugprone-empty-catch): at exit there is nobody to tell.
    }
}

// PoCL compiles on its worker threads, with static objects that are made late and so destroyed
// before any atexit handler of ours. Only the exiting thread's thread_local objects go earlier.
struct early_finisher {
    ~early_finisher() { finish_quietly(true); }
};

/// A library may be loaded on any thread, and that thread's end is not the process's.
bool arm_if_main_thread() {
    const bool is_main = gettid() == getpid();
    if (is_main) {
        finish_if_this_thread_exits();
    }
    return is_main;
}

[[maybe_unused]] const bool armed_at_start = arm_if_main_thread();

/// Once the process is exiting, the driver may be gone, so a context is left as it is.
void retire(context* dead) {
    registry& all = live();
    if (all.exiting) {
        const std::lock_guard lock{all.mutex};
        all.abandoned.push_back(dead);
    } else {
        delete dead;
    }
}

/// `contexts` lists those of `domain`, which callbacks may add to.
template <class List>
void finish_each(const _cl_context* domain, const List& contexts) {
    finish_with_callbacks(domain, [&] {
        for (const auto& one : contexts()) {
            if (failure_ptr failed = failure_of([&] { one->scheduler().finish(); })) {
                one->scheduler().note_failed_wait(std::move(failed));
            }
        }
    });
    // One call throws one error, so those of other contexts stay for the next.
    failure_ptr unreported;
    for (const auto& one : contexts()) {
        if (failure_ptr own = one->scheduler().recover(unreported == nullptr)) {
            unreported = std::move(own);
        }
        one->after_wait(false);
    }
    if (unreported != nullptr) {
        unreported->report();
    }
    throw_callback_failure(domain);
}

} // namespace

std::shared_ptr<context> enlist(std::unique_ptr<context> made) {
    [[maybe_unused]] static const int registered = std::atexit([] {
        finish_quietly(false);
        live().exiting = true;
    });
    arm_if_main_thread();
    std::shared_ptr<context> shared{made.release(), retire};
    registry& all = live();
    const std::lock_guard lock{all.mutex};
    std::erase_if(all.contexts, [](const auto& one) { return one.expired(); });
    all.contexts.push_back(shared);
    return shared;
}

std::vector<std::shared_ptr<context>> live_contexts() {
    registry& all = live();
    std::vector<std::shared_ptr<context>> found;
    const std::lock_guard lock{all.mutex};
    for (const auto& one : all.contexts) {
        if (std::shared_ptr<context> alive = one.lock()) {
            found.push_back(std::move(alive));
        }
    }
    return found;
}

void finish_if_this_thread_exits() { thread_local const early_finisher finisher; }

bool is_exiting() noexcept { return live().exiting; }

void finish(context& only) {
    finish_each(only.handle(), [&] { return std::array{&only}; });
}

void finish_all() { finish_each(nullptr, live_contexts); }

} // namespace kiln::detail::runtime
