#include "support/progress.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdio>
#include <mutex>
#include <thread>

#include <unistd.h>

#include "support/environment.hpp"
#include "support/text.hpp"

namespace kiln::detail {

namespace {

using steady = std::chrono::steady_clock;

constexpr std::chrono::seconds patience{3};

constinit std::atomic<bool> has_unrun_build{false};

// A spell is a series of waits for the compiler with only short pauses between them. Only the
// thread that has set `is_line_taken` may write the line or touch the spell's variables.
constinit std::atomic<bool> is_line_taken{false};
constinit steady::time_point spell_start{};
constinit steady::time_point spell_end{};
constinit int spell_programs = 0;

bool is_terminal() {
    return tcgetpgrp(STDERR_FILENO) == getpgrp() && environment("TERM") != "dumb";
}

} // namespace

class compile_progress::display {
public:
    explicit display(stage what) {
        if (steady::now() - spell_end > patience / 2) {
            spell_start = steady::now();
            spell_programs = 0;
        }
        spell_programs += what == stage::build ? 1 : 0;
        writer_ = std::thread{[this, what] { write(what); }};
    }
    display(const display&) = delete;
    display& operator=(const display&) = delete;

    ~display() {
        {
            const std::lock_guard lock{mutex_};
            is_over_ = true;
        }
        changed_.notify_one();
        writer_.join();
        spell_end = steady::now();
        is_line_taken = false;
    }

private:
    /// The text goes after the cursor, which is then put back, so a line that the user's program
    /// has begun stays as it is.
    void write(stage what) {
        std::unique_lock lock{mutex_};
        // A short wait would only flicker.
        auto next = std::max(spell_start + patience, steady::now() + std::chrono::milliseconds{50});
        bool is_shown = false;
        for (; !changed_.wait_until(lock, next, [this] { return is_over_; }); is_shown = true) {
            const auto waited =
                std::chrono::floor<std::chrono::seconds>(steady::now() - spell_start);
            const std::string text = concat("kiln: ",
                                            what == stage::build    ? "compiling"
                                            : what == stage::saving ? "saving"
                                                                    : "preparing and running",
                                            " new program ", std::max(spell_programs, 1), ", ",
                                            waited.count(), " s so far");
            std::fputs(concat("\x1b[K", text, "\x1b[", text.size(), 'D').c_str(), stderr);
            next = steady::now() + std::chrono::seconds{1};
        }
        if (is_shown) {
            std::fputs("\x1b[K", stderr);
        }
    }

    std::mutex mutex_;
    std::condition_variable changed_;
    bool is_over_ = false;
    std::thread writer_;
};

compile_progress::compile_progress(stage what) noexcept {
    if (what == stage::first_run && !has_unrun_build.load(std::memory_order_relaxed)) {
        return;
    }
    if (what != stage::saving) {
        has_unrun_build = what == stage::build;
    }
    try {
        if (is_terminal() && !is_line_taken.exchange(true)) {
            display_ = std::make_unique<display>(what);
        }
    } catch (const std::exception&) {
        is_line_taken = false; // With no thread or no memory for it, there is no line.
    }
}

compile_progress::~compile_progress() = default;

} // namespace kiln::detail
