#include "device/lifetime.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>
#include <mutex>
#include <string>
#include <vector>

#include <cxxabi.h>
#include <pthread.h>
#include <unistd.h>

#include <kiln/detail/module.hpp>
#include <kiln/error.hpp>

#include "device/callbacks.hpp"
#include "device/scheduler.hpp"
#include "support/log.hpp"
#include "support/text.hpp"

namespace kiln::detail::runtime {

namespace {

struct registry {
    std::mutex mutex;
    std::vector<std::weak_ptr<context>> contexts;
    std::vector<context*> abandoned;
    std::vector<void*> modules; ///< In the order of their initialisation.
    std::atomic<bool> has_begun_exit{false};
    std::atomic<bool> is_destroying_statics{false};
    std::atomic<bool> exiting{false};
};

constinit std::atomic<bool> was_forked{false};
constinit thread_local bool has_thread_ended = false;

/// Never destroyed, so that static arrays can outlive it in any order.
registry& live() {
    static auto* const only = new registry;
    return *only;
}

/// The live contexts, except Oclgrind's. That has no threads to wait for, and each call to it
/// writes to a thread_local object of its own that is already destroyed.
std::vector<std::shared_ptr<context>> contexts_usable_at_exit() {
    std::vector<std::shared_ptr<context>> found = live_contexts();
    std::erase_if(found, [](const auto& one) { return one->device().checks_bounds; });
    return found;
}

/// Work that waits for a user event is left as it is, because nobody will set that now.
void drain_all() {
    for (const std::shared_ptr<context>& one : contexts_usable_at_exit()) {
        if (failure_ptr failed = failure_of([&] { one->scheduler().drain(); })) {
            one->scheduler().note_failed_wait(std::move(failed));
        }
    }
}

/// The driver is loaded after a global array is made, so `exit` would destroy the driver's static
/// objects first, and the destructor of that array's owner could not compile. This destroys the
/// static objects of the modules that use kiln now, in their usual order.
void destroy_statics() {
    registry& all = live();
    std::unique_lock lock{all.mutex};
    const std::vector<void*> newest_first{all.modules.rbegin(), all.modules.rend()};
    lock.unlock();
    all.is_destroying_statics = true;
    std::ranges::for_each(newest_first, abi::__cxa_finalize);
    stop_background_work();
    drain_all();
}

/// `is_first` says that `exit` has destroyed no static object yet, of the user or of the driver.
void wind_up(bool is_first) {
    if (is_first) {
        run_due_callbacks(drain_all);
    }
    stop_background_work();
    drain_all();
    if (is_first) {
        if (std::ranges::any_of(contexts_usable_at_exit(),
                                [](const auto& one) { return one->pool().bytes_in_use() > 0; })) {
            destroy_statics();
        }
        for (const std::shared_ptr<context>& one : contexts_usable_at_exit()) {
            one->after_wait(true);
        }
    }
    for (const std::shared_ptr<context>& one : live_contexts()) {
        if (const failure_ptr unreported = one->scheduler().recover(true)) {
            log_lost_error(unreported->error);
        }
    }
    for (const std::shared_ptr<context>& one :
         is_first ? contexts_usable_at_exit() : decltype(live_contexts()){}) {
        if (const failure_ptr unreported = one->scheduler().find_index_error({}, true)) {
            log_lost_error(unreported->error);
        }
    }
    std::ranges::for_each(take_callback_errors(), log_lost_error);
}

/// It is registered many times, so as to be among the newest handlers, which run first.
void on_process_exit() noexcept {
    registry& all = live();
    if (!was_forked && !all.has_begun_exit.exchange(true)) {
        failure_of([] { wind_up(has_thread_ended); });
        if (all.is_destroying_statics) {
            all.exiting = true;
        }
    }
}

/// `exit` destroys its thread's thread_local objects before it runs any handler, so one that is
/// registered here runs first. If only the thread is ending, that does no harm.
struct exit_watch {
    ~exit_watch() {
        has_thread_ended = true;
        if (gettid() == getpid() && !was_forked) {
            failure_of(drain_all); // A compile that is under way could still add newer handlers.
        }
        std::atexit(on_process_exit);
    }
};

[[maybe_unused]] const bool is_watched_from_start = (watch_for_exit(), true);

/// Once the process is exiting, the driver may be gone, so a context is left as it is.
void retire(context* dead) {
    registry& all = live();
    if (is_exiting()) {
        const std::lock_guard lock{all.mutex};
        all.abandoned.push_back(dead);
    } else {
        delete dead;
    }
}

/// Waits for the contexts of `domain`. `contexts` is a function that lists them, since a callback
/// may add one.
template <class List>
void finish_each(const _cl_context* domain, const List& contexts) {
    check_not_forked();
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
        unreported = unreported ? unreported : one->scheduler().find_index_error({});
    }
    if (unreported != nullptr) {
        unreported->report();
    }
    throw_callback_failure(domain);
}

} // namespace

std::shared_ptr<context> enlist(std::unique_ptr<context> made) {
    [[maybe_unused]] static const int registered = std::atexit([] {
        on_process_exit();
        // The next handlers are those that the driver registered as it was loaded.
        if (!live().is_destroying_statics) {
            live().exiting = true;
        }
    });
    watch_for_exit();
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

void watch_for_exit() { thread_local const exit_watch watch; }

compiling::compiling() {
    check_not_forked();
    if (is_exiting()) {
        fail<device_error>("cannot compile a new program: the process is exiting, and the OpenCL "
                           "driver's compiler may be gone; do this work before main returns");
    }
    watch_for_exit();
}

compiling::~compiling() { std::atexit(on_process_exit); }

bool is_exiting() noexcept { return live().exiting || was_forked; }

bool is_forked() noexcept { return was_forked; }

void check_not_forked() {
    [[maybe_unused]] static const int registered =
        pthread_atfork(nullptr, nullptr, [] { was_forked = true; });
    if (was_forked) {
        fail<device_error>(
            "this process was forked after its parent had used kiln, and OpenCL "
            "does not work in such a child; fork before the first use, or call exec");
    }
}

void log_lost_error(const std::exception_ptr& error) {
    std::string text = "an exception of unknown type";
    try {
        std::rethrow_exception(error);
    } catch (const std::exception& known) {
        text = known.what();
    } catch (...) { // NOLINT(bugprone-empty-catch): the text above describes it.
    }
    write_log(concat("error that no wait reported: ", text));
}

void finish(context& only) {
    finish_each(only.handle(), [&] { return std::array{&only}; });
}

void finish_all() { finish_each(nullptr, live_contexts); }

} // namespace kiln::detail::runtime

bool kiln::detail::note_module(void* module) {
    runtime::registry& all = runtime::live();
    const std::lock_guard lock{all.mutex};
    all.modules.push_back(module);
    return true;
}
