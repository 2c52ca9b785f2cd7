#include "device/index_checks.hpp"

#include <algorithm>
#include <bit>
#include <deque>
#include <map>
#include <memory_resource>

#include <kiln/error.hpp>

#include "device/context.hpp"
#include "device/opencl.hpp"
#include "ir/index_site.hpp"
#include "ir/matrix_site.hpp"

namespace kiln::detail::runtime {

namespace {

/// What `record_fault` in gather.cl writes. The first one of a log is its header.
struct logged_fault {
    std::uint32_t number; ///< In the header, the count of faults so far.
    std::uint32_t unused;
    std::int64_t index;
    std::int64_t extent;
    std::int64_t site;
};

std::exception_ptr error_for(const logged_fault& found) {
    if (found.site < 0) {
        return std::make_exception_ptr(
            linalg_error{ir::matrix_site::message(found.site, found.index, found.extent)});
    }
    return std::make_exception_ptr(
        index_error{ir::index_site::unpack(found.site).message(found.index, found.extent)});
}

constexpr std::uint32_t log_capacity = 4096; ///< The entries form a ring.
static_assert((log_capacity + 1) * sizeof(logged_fault) <= ir::queue_buffer::grid_counters);

/// Keeps the memory of dead checks, so that a prepared graph's replays allocate none.
class check_pool final : public std::pmr::memory_resource {
    void* do_allocate(std::size_t bytes, std::size_t alignment) override {
        const std::lock_guard lock{mutex_};
        return blocks_.allocate(bytes, alignment);
    }
    void do_deallocate(void* block, std::size_t bytes, std::size_t alignment) override {
        const std::lock_guard lock{mutex_};
        blocks_.deallocate(block, bytes, alignment);
    }
    [[nodiscard]] bool do_is_equal(const memory_resource& other) const noexcept override {
        return this == &other;
    }

    std::mutex mutex_;
    std::pmr::unsynchronized_pool_resource blocks_;
};

/// The pool is never destroyed, so that static arrays can outlive it in any order.
std::pmr::polymorphic_allocator<> pooled() {
    static auto* const only = new check_pool;
    return only;
}

check_ptr make_check() { return std::allocate_shared<index_check>(pooled()); }

std::uint64_t bit_of(const command_queue& one) noexcept { return 1ULL << one.index() % 64; }

bool is_doubtful(const check_ptr& one) noexcept { return one && (one->is_open || one->failed); }

} // namespace

struct index_checks::queue_log {
    /// A copy of the header's count, which is on its way to the host.
    struct reading {
        std::uint64_t position;
        std::uint32_t count = 0;
        native_event arrived{};
    };

    command_queue* queue;
    native_buffer buffer;
    storage memory; ///< It belongs to no pool, and is never released.
    std::pmr::deque<reading> readings{pooled()};
    std::uint64_t last_check = 0; ///< These three are positions on the queue.
    std::uint64_t requested = 0;
    std::uint64_t verified = 0;
    std::uint32_t faults_seen = 0;
    std::map<std::uint32_t, logged_fault> faults; ///< By the number of their check.
};

index_checks::index_checks(context& owner) noexcept : owner_{owner} {}

index_checks::~index_checks() {
    for (const check_ptr& one : open_) {
        one->earlier = {}; // A long chain would otherwise be destroyed by recursion.
    }
}

std::array<argument, 2> index_checks::arguments_for(command_queue& chosen) {
    logs_.resize(std::max(logs_.size(), chosen.index() + 1));
    std::unique_ptr<queue_log>& log = logs_[chosen.index()];
    if (!log) {
        auto made = std::make_unique<queue_log>(&chosen);
        std::vector<std::byte> zeros(ir::queue_buffer::bytes);
        cl_int status = CL_SUCCESS;
        made->buffer = native_buffer::adopt(
            clCreateBuffer(owner_.handle(), CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR,
                           std::span{zeros}.size_bytes(), zeros.data(), &status));
        check("allocating a buffer", status);
        made->memory.references = 1;
        made->memory.buffer = made->buffer.get();
        made->memory.serial = UINT64_MAX - chosen.index();
        log = std::move(made);
    }
    return {argument::buffer(&log->memory), argument::value(next_number_)};
}

void index_checks::prepare(std::span<command_queue* const> queues) {
    for (command_queue* const one : queues) {
        arguments_for(*one);
    }
    // This many checks can be open with a full queue and a whole interval between two reviews.
    constexpr std::size_t usual = 4096;
    if (open_.capacity() < usual) {
        open_.reserve(usual);
        flow_uses_.reserve(64);
        std::vector<check_ptr> warm(usual);
        std::ranges::generate(warm, make_check);
    }
}

void index_checks::follow(std::span<const argument> touched, const command* work, const stamp& at) {
    const auto* const launch = work != nullptr ? std::get_if<launch_command>(work) : nullptr;
    if (launch == nullptr || launch->flows == nullptr) {
        follow(touched, launch != nullptr && launch->may_fault() ? add_check(at) : nullptr);
    } else {
        for (const dataflow::statement& one : launch->flows->statements) {
            flow_uses_.clear();
            const auto add = [&](std::uint32_t members, ir::storage_use use) {
                for (; members != 0; members &= members - 1) {
                    flow_uses_.push_back(
                        argument::buffer(launch->flows->buffers[std::countr_zero(members)], use));
                }
            };
            add(one.reads, ir::storage_use::read);
            add(one.writes & ~one.overwrites, ir::storage_use::write_part);
            add(one.overwrites, ir::storage_use::write_all);
            follow(flow_uses_, one.checks_indices ? add_check(at) : nullptr);
        }
    }
    // A loop that never reads its results must not collect checks for ever.
    constexpr std::size_t between_reviews = 1024;
    if (open_.size() >= next_review_ + between_reviews) {
        failure_of([&] { // The next read of the logs reports an error of the driver.
            decide();
            start_reading(UINT64_MAX);
        });
        next_review_ = open_.size();
    }
}

void index_checks::follow(std::span<const argument> touched, check_ptr sources) {
    if (std::ranges::all_of(touched,
                            [](const auto& one) { return !one.memory || !one.writes(); })) {
        return;
    }
    for (const argument& one : touched) {
        if (one.memory != nullptr && one.reads()) {
            sources = unite(std::move(sources), one.memory->usage.checks);
        }
    }
    for (const argument& one : touched) {
        if (one.memory != nullptr && one.writes()) {
            check_ptr& own = one.memory->usage.checks;
            own = one.use == ir::storage_use::write_part ? unite(sources, own) : sources;
        }
    }
}

check_ptr index_checks::add_check(const stamp& at) {
    const check_ptr& made = open_.emplace_back(make_check());
    made->at = at;
    made->number = next_number_++;
    made->issuer = on_behalf_of != nullptr ? *on_behalf_of : std::this_thread::get_id();
    made->queues = bit_of(*at.where);
    logs_[at.where->index()]->last_check = at.position;
    return made;
}

check_ptr index_checks::unite(check_ptr first, check_ptr second) {
    if (!is_doubtful(first) || !is_doubtful(second)) {
        return is_doubtful(first) ? first : is_doubtful(second) ? second : nullptr;
    }
    const auto includes = [](const check_ptr& outer, const check_ptr& inner) {
        return outer == inner || outer->failed || std::ranges::count(outer->earlier, inner) != 0;
    };
    if (includes(first, second) || includes(second, first)) {
        return includes(second, first) ? second : first;
    }
    const check_ptr& made = open_.emplace_back(make_check());
    made->queues = first->queues | second->queues;
    made->earlier = {std::move(second), std::move(first)};
    return made;
}

void index_checks::follow_to_host(const check_ptr& wanted) {
    if (is_doubtful(wanted)) {
        downloaded_.push_back(wanted);
        decide();
        start_reading(wanted->queues);
    }
}

failure_ptr index_checks::verify(std::unique_lock<std::mutex>& lock, const check_ptr& wanted) {
    if (wanted->is_open) {
        wait_for_logs(lock, wanted->queues, wanted.get());
    }
    return wanted->failed;
}

void index_checks::verify(std::unique_lock<std::mutex>& lock,
                          std::span<command_queue* const> queues) {
    std::uint64_t chosen = 0;
    for (const command_queue* const one : queues) {
        chosen |= bit_of(*one);
    }
    wait_for_logs(lock, chosen, nullptr);
}

failure_ptr index_checks::unreported(bool is_last) const noexcept {
    for (const auto& [issuer, error] : errors_) {
        if (error->is_news &&
            (is_last || (issuer == std::this_thread::get_id() && error.use_count() > 1))) {
            return error;
        }
    }
    return nullptr;
}

void index_checks::start_reading(std::uint64_t queues) {
    for (const std::unique_ptr<queue_log>& log : logs_) {
        if (!log || (bit_of(*log->queue) & queues) == 0 ||
            log->requested >= std::min(log->last_check, log->queue->enqueued())) {
            continue;
        }
        queue_log::reading& next = log->readings.emplace_back(log->queue->enqueued());
        const host_copy copy{&log->memory, 0, reinterpret_cast<std::byte*>(&next.count),
                             sizeof next.count, false};
        cl_event arrived = nullptr;
        if (const cl_int status = copy.enqueue(log->queue->handle(), false, 0, nullptr, &arrived)) {
            log->readings.pop_back();
            throw_failure(copy.action(), status);
        }
        next.arrived = native_event::adopt(arrived);
        log->requested = next.position;
        flush(log->queue->handle());
    }
}

/// Waits for the readings of `queues`, the oldest first, and stops once `wanted` is decided.
void index_checks::wait_for_logs(std::unique_lock<std::mutex>& lock, std::uint64_t queues,
                                 const index_check* wanted) {
    const auto is_wanted = [&] { return wanted == nullptr || wanted->is_open; };
    for (const bool asks_anew : {false, true}) {
        if (asks_anew && is_wanted()) {
            start_reading(queues);
        }
        // NOLINTNEXTLINE(modernize-loop-convert): it may grow while the lock is open.
        for (std::size_t i = 0; i < logs_.size(); ++i) {
            queue_log* const log = logs_[i].get();
            const std::uint64_t last =
                log && (bit_of(*log->queue) & queues) != 0 ? log->requested : 0;
            while (is_wanted() && last > 0 && !log->readings.empty() &&
                   log->readings.front().position <= last) {
                const native_event arrived = log->readings.front().arrived;
                lock.unlock();
                const failure_ptr failed = failure_of([&] { wait_for(arrived); });
                lock.lock();
                decide();
                if (failed) {
                    failed->report();
                }
            }
        }
    }
    decide();
}

void index_checks::read_faults(queue_log& log) {
    std::vector<logged_fault> all(log_capacity + 1);
    const std::span bytes = std::as_writable_bytes(std::span{all});
    const host_copy copy{&log.memory, 0, bytes.data(), bytes.size(), false};
    check(copy.action(), copy.enqueue(log.queue->handle(), true));
    log.verified = log.queue->enqueued();
    const std::uint32_t count = all[0].number;
    const std::uint32_t added = count - std::exchange(log.faults_seen, count);
    for (std::uint32_t back = std::min(added, log_capacity); back > 0; --back) {
        const logged_fault& one = all[1 + (count - back) % log_capacity];
        log.faults.emplace(one.number, one);
    }
    // If the ring has overflowed, any of its checks may have failed.
    for (const check_ptr& one : std::span{open_}.first(added > log_capacity ? open_.size() : 0)) {
        if (one->at.where == log.queue && one->at.position <= log.verified) {
            log.faults.emplace(one->number, all[1]);
        }
    }
}

/// Takes in the readings that have arrived, and closes the checks that they decide.
void index_checks::decide() {
    for (const std::unique_ptr<queue_log>& log : logs_) {
        while (log && !log->readings.empty() && has_ended(log->readings.front().arrived)) {
            const queue_log::reading next = std::move(log->readings.front());
            log->readings.pop_front();
            const std::uint64_t requested = std::exchange(log->requested, log->verified);
            throw_if_failed(next.arrived); // The log is then read again.
            if (next.position > log->verified && next.count != log->faults_seen) {
                read_faults(*log);
            }
            log->verified = std::max(log->verified, next.position);
            log->requested = requested;
        }
    }
    std::erase_if(open_, [&](const check_ptr& one) {
        if (one->at.where != nullptr) {
            queue_log& log = *logs_[one->at.where->index()];
            if (log.verified < one->at.position) {
                return false;
            }
            if (const auto entry = log.faults.extract(one->number)) {
                one->failed = make_failure(error_for(entry.mapped()));
                errors_.emplace_back(one->issuer, one->failed);
            }
        } else if (one->earlier[0]->is_open || one->earlier[1]->is_open) {
            return false;
        } else {
            one->failed = one->earlier[one->earlier[0]->failed ? 0 : 1]->failed;
            one->earlier = {};
        }
        one->is_open = false;
        index_check::doubtful -= one->failed ? 0 : 1;
        return true;
    });
    next_review_ = std::min(next_review_, open_.size());
    std::erase_if(downloaded_, [](const check_ptr& one) {
        return !one->is_open && (!one->failed || !one->failed->is_news);
    });
    // The first error is kept for the exit, even if its array has died.
    bool has_first = false;
    std::erase_if(errors_, [&](const auto& one) {
        return !one.second->is_news ||
               (std::exchange(has_first, true) && one.second.use_count() == 1);
    });
}

} // namespace kiln::detail::runtime
