#include "ops/fft/plans.hpp"

#include <algorithm>
#include <condition_variable>
#include <list>
#include <mutex>
#include <vector>

#include <kiln/error.hpp>

#include "support/on_exit.hpp"
#include "support/text.hpp"

namespace kiln::detail::fourier {

namespace {

using cause = vkfft::failure::cause;

std::string describe(const vkfft::problem& wanted) {
    static constexpr std::array names{"fft", "ifft", "rfft", "irfft"};
    shape extents{wanted.batches};
    axes transformed;
    for (std::size_t axis = wanted.ndim; axis-- > 0;) {
        if (axis > 0 || !wanted.skips_first) {
            transformed.push_back(extents.size());
        }
        extents.push_back(wanted.extents[axis]);
    }
    return concat("VkFFT's ", names[static_cast<std::size_t>(wanted.what)], " for ",
                  wanted.is_double ? dtype::complex128 : dtype::complex64, " along axes ",
                  transformed, " of shape ", extents);
}

[[noreturn]] void report(const char* operation, const vkfft::failure& failed,
                         const std::string& subject) {
    if (failed.why() == cause::memory) {
        fail<out_of_memory>(operation, ": no room for ", subject);
    }
    if (failed.why() == cause::length) {
        fail<value_error>(operation, ": an axis is too long for ", subject);
    }
    fail<device_error>(operation, ": ", failed.what(), " in ", subject);
}

class plan_cache {
public:
    explicit plan_cache(runtime::context& owner) noexcept : owner_{owner} {}

    /// Only the threads that want the same new plan wait for its compile.
    plan_ptr get(const char* operation, const vkfft::problem& wanted) {
        std::unique_lock lock{mutex_};
        plan_ended_.wait(lock, [&] { return std::ranges::count(being_made_, wanted) == 0; });
        const auto found = std::ranges::find(recent_, wanted, &entry::problem);
        if (found != recent_.end()) {
            recent_.splice(recent_.begin(), recent_, found);
        } else {
            recent_.push_front(make_unlocked(operation, wanted, lock));
            if (recent_.size() > most_plans) {
                recent_.pop_back();
                state_of(owner_).programs().save_evicted();
            }
        }
        cache::count_use(recent_.front().program);
        return recent_.front().plan;
    }

private:
    struct entry {
        vkfft::problem problem;
        plan_ptr plan;
        cache::foreign_program program;
    };

    /// Null if VkFFT has no real transform of that length.
    plan_ptr compile(const char* operation, const vkfft::problem& wanted, bool& is_from_source) {
        std::vector<std::shared_ptr<runtime::program>> programs;
        std::exception_ptr refusal; // An exception cannot pass through VkFFT's C code.
        const auto build = [&](const char* source) -> _cl_program* {
            try {
                bool is_new = false;
                programs.push_back(
                    state_of(owner_).programs().build_foreign(describe(wanted), source, is_new));
                is_from_source = is_from_source || is_new;
                return programs.back()->handle();
            } catch (...) {
                refusal = std::current_exception();
                return nullptr;
            }
        };
        try {
            return std::make_shared<vkfft::plan>(owner_.handle(), owner_.device().id, wanted,
                                                 build);
        } catch (const vkfft::failure& failed) {
            if (refusal) {
                std::rethrow_exception(refusal);
            }
            if (failed.why() != cause::real_length) {
                report(operation, failed, describe(wanted));
            }
            return nullptr;
        }
    }

    entry make_unlocked(const char* operation, const vkfft::problem& wanted,
                        std::unique_lock<std::mutex>& lock) {
        being_made_.push_back(wanted);
        lock.unlock();
        const on_exit relock{[&] {
            lock.lock();
            std::erase(being_made_, wanted);
            plan_ended_.notify_all();
        }};
        entry made{wanted, {}, {}};
        cache::foreign_text known{{}, {}, false};
        made.program = cache::compile_foreign(
            describe(wanted), [&] { made.plan = compile(operation, wanted, known.is_from_source); },
            known);
        return made;
    }

    runtime::context& owner_;
    std::mutex mutex_;
    std::condition_variable plan_ended_;
    std::vector<vkfft::problem> being_made_;
    std::list<entry> recent_; ///< The last used first.
};

} // namespace

plan_ptr plan_for(const char* operation, context_state& context, const vkfft::problem& wanted) {
    return context.attachments().get<plan_cache>().get(operation, wanted);
}

void submit(const char* operation, const plan_ptr& plan, const storage& source,
            const storage& target) {
    using runtime::argument;
    context_state& context = *owner_of(&target);
    const storage_ptr scratch = plan->scratch_bytes() > 0
                                    ? context.allocate(operation, plan->scratch_bytes())
                                    : storage_ptr{};
    const std::array touched{plan->overwrites_source() ? argument::buffer(&source)
                                                       : argument::input(&source),
                             argument::buffer(&target), argument::buffer(scratch.get())};
    const vkfft::buffers memory{source.buffer, target.buffer, scratch ? scratch->buffer : nullptr};
    const runtime::foreign_work work = [operation, plan, memory](_cl_command_queue* queue) {
        try {
            plan->enqueue(queue, memory);
        } catch (const vkfft::failure& failed) {
            report(operation, failed, "a launch");
        }
    };
    context.stream().submit(
        runtime::foreign_command{std::span{touched}.first(scratch ? 3 : 2), &work});
    cache::count_launch();
}

} // namespace kiln::detail::fourier
