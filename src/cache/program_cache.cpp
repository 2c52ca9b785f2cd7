#include "cache/program_cache.hpp"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <mutex>
#include <unordered_map>
#include <utility>

#include <kiln/error.hpp>

#include "cache/builder.hpp"
#include "cache/difference.hpp"
#include "cache/tally.hpp"
#include "device/timeline.hpp"
#include "support/call_site.hpp"
#include "support/log.hpp"
#include "support/text.hpp"

namespace kiln::detail::cache {

class program_cache::state {
public:
    state(runtime::context& owner, std::size_t capacity)
        : owner_{owner}, capacity_{capacity}, builder_{owner} {}

    /// `generate` makes the program's text for a device, and `Stored` is how its key is kept.
    template <class Stored, class Key, class Generate>
    compiled_ptr get(const Key& key, std::size_t hash, const Generate& generate) {
        std::unique_lock lock{mutex_};
        slot* found = find<Stored>(key, hash);
        while (found != nullptr && !found->program) {
            built_.wait(lock);
            found = find<Stored>(key, hash);
        }
        if (found != nullptr) {
            compiled_ptr program = found->program;
            lock.unlock();
            reuse(*program);
            return program;
        }
        const auto record =
            std::make_shared<shape_record>(shape_record{Stored{key}, nullptr, number_});
        slot& claimed = slots_.emplace(hash, slot{record, nullptr})->second;
        lock.unlock();
        try {
            record->text =
                std::make_shared<const codegen::program_text>(generate(owner_.device().target));
            return fill(claimed, build(record));
        } catch (...) {
            abandon(*record);
            throw;
        }
    }

    void reuse(const compiled& program) {
        touch(program);
        count_use(program.record);
    }

    builder::outcome build_apart(compiled& program) { return builder_.build(program); }
    void save(builder::occasion now) noexcept { builder_.save(now); }

private:
    struct slot {
        record_ptr record;
        compiled_ptr program; ///< Null while a thread builds it.
    };

    /// Threads that use programs at the same moment may lose a tick, which does no harm.
    void touch(const compiled& program) noexcept {
        const std::uint64_t now = clock_.load(std::memory_order_relaxed) + 1;
        clock_.store(now, std::memory_order_relaxed);
        program.last_use.store(now, std::memory_order_relaxed);
    }

    static std::uint64_t new_number() noexcept {
        static std::atomic<std::uint64_t> last{0};
        return ++last;
    }

    template <class Stored, class Key>
    slot* find(const Key& key, std::size_t hash) {
        for (auto [next, end] = slots_.equal_range(hash); next != end; ++next) {
            const Stored* const known = std::get_if<Stored>(&next->second.record->key);
            if (known != nullptr && *known == key) {
                return &next->second;
            }
        }
        return nullptr;
    }

    compiled_ptr build(const record_ptr& record) {
        const std::string& description = record->text->description;
        const bool is_asked_why = logs_compiles_ || forbids_compiles() || is_counting();
        const record_ptr nearest = is_asked_why ? nearest_to(*record, latest_first()) : nullptr;
        const call_site caller = call_site::here();
        const auto why = [&] {
            return concat(description, caller.as_note(), compare_with(*record, nearest),
                          has_evicted_ ? concat("\n  the context may have had it: it keeps only ",
                                                capacity_, " programs")
                                       : "");
        };
        if (forbids_compiles()) {
            fail<unexpected_compile>("forbid_compiles: this shape is new: ", why());
        }
        const std::int64_t begin = runtime::host_clock();
        auto program = std::make_shared<compiled>();
        program->text = record->text;
        program->record = record;
        const builder::outcome made = builder_.build(*program);
        owner_.timeline().add_program(*program->binary, description, begin, caller);
        if (logs_compiles_) {
            const std::int64_t taken = (runtime::host_clock() - begin) / 1'000'000;
            write_log(concat(made.is_from_source ? "built " : "loaded ", made.id,
                             made.is_from_source ? " from source in " : " from disk in ", taken,
                             " ms\n  new shape: ", why()));
        }
        count_compile(record, nearest, made.is_from_source);
        return program;
    }

    std::vector<record_ptr> latest_first() {
        std::vector<std::pair<std::uint64_t, record_ptr>> ready;
        std::unique_lock lock{mutex_};
        for (const auto& [hash, one] : slots_) {
            if (one.program) {
                ready.emplace_back(UINT64_MAX - one.program->last_use, one.record);
            }
        }
        lock.unlock();
        std::sort(ready.begin(), ready.end());
        std::vector<record_ptr> records;
        records.reserve(ready.size());
        for (auto& [age, record] : ready) {
            records.push_back(std::move(record));
        }
        return records;
    }

    /// Puts a finished program in its slot, and evicts the oldest if the cache is full. An evicted
    /// program lives on for as long as anyone uses it.
    compiled_ptr fill(slot& claimed, compiled_ptr program) noexcept {
        compiled_ptr evicted;
        std::unique_lock lock{mutex_};
        claimed.program = program;
        touch(*program);
        if (++ready_count_ > capacity_) {
            const auto oldest = std::ranges::min_element(slots_, {}, [](const auto& one) {
                return one.second.program ? one.second.program->last_use.load() : UINT64_MAX;
            });
            evicted = std::move(oldest->second.program);
            slots_.erase(oldest);
            --ready_count_;
            has_evicted_ = true;
        }
        lock.unlock();
        built_.notify_all();
        if (evicted) {
            save(builder::occasion::eviction);
        }
        return program;
    }

    /// Gives up the slot of a build that failed. A thread that was waiting for it then tries the
    /// build itself.
    void abandon(const shape_record& record) noexcept {
        const std::lock_guard lock{mutex_};
        std::erase_if(slots_, [&](const auto& one) { return one.second.record.get() == &record; });
        built_.notify_all();
    }

    runtime::context& owner_;
    std::size_t capacity_;
    std::uint64_t number_ = new_number();
    bool logs_compiles_ = log_topics::from_environment().compiles;
    builder builder_;

    std::mutex mutex_;
    std::condition_variable built_;
    std::unordered_multimap<std::size_t, slot> slots_;
    std::size_t ready_count_ = 0;
    std::atomic<std::uint64_t> clock_{0};
    std::atomic<bool> has_evicted_{false};
};

program_cache::program_cache(runtime::context& owner, std::size_t capacity)
    : state_{std::make_unique<state>(owner, capacity)} {}

program_cache::~program_cache() = default;

compiled_ptr program_cache::get(const ir::formula& code) {
    return state_->get<ir::formula>(code, ir::hash_of(code), [&](const ir::target& device) {
        return codegen::generate(code, device);
    });
}

compiled_ptr program_cache::get(const codegen::library_key& key) {
    return state_->get<codegen::library_key>(
        key, std::hash<std::string_view>{}(key.name),
        [&](const ir::target& device) { return codegen::generate(key, device); });
}

compiled_ptr program_cache::get(const program_writer& writer) {
    const std::string_view key = writer.key();
    return state_->get<std::string>(key, std::hash<std::string_view>{}(key),
                                    [&](const ir::target& device) { return writer.write(device); });
}

std::shared_ptr<runtime::program> program_cache::build_foreign(const std::string& description,
                                                               const char* source,
                                                               bool& is_from_source) {
    compiled made;
    made.text =
        std::make_shared<codegen::program_text>(codegen::program_text{source, description, {}, {}});
    is_from_source = state_->build_apart(made).is_from_source;
    return made.binary;
}

void program_cache::save_evicted() noexcept { state_->save(builder::occasion::eviction); }

void program_cache::reuse(const compiled& program) { state_->reuse(program); }

void program_cache::save(bool is_last) noexcept {
    // Saving makes PoCL compile, and `forbid_compiles` is there to keep such pauses out.
    if (is_last || !forbids_compiles()) {
        state_->save(is_last ? builder::occasion::end : builder::occasion::wait);
    }
}

} // namespace kiln::detail::cache
