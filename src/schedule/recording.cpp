#include "schedule/recording.hpp"

#include <map>

#include <kiln/detail/moves.hpp>
#include <kiln/error.hpp>

#include "schedule/temporaries.hpp"
#include "plan/index_faults.hpp"
#include "array/birth.hpp"
#include "array/current.hpp"
#include "array/param.hpp"
#include "array/replacement.hpp"
#include "device/pending_work.hpp"
#include "support/text.hpp"

namespace kiln::detail::schedule {

namespace {

class recorder final : public runtime::deferral {
public:
    explicit recorder(recording& target) noexcept : deferral{true}, result{target} {}

    bool take(const runtime::command& next) override {
        runtime::stored_command kept{next};
        for (const storage_ptr& memory : kept.memory()) {
            enter(*memory->owner);
        }
        if (!result.context) {
            enter(context_or_current());
        }
        close();
        for (const storage_ptr& memory : kept.memory()) {
            temporaries_.count_holder(memory.get());
        }
        result.parts.push_back({std::move(kept), nullptr});
        return true;
    }

    bool take(runtime::context& owner, ir::statement& next) override {
        if (open_.add_repeat(next, true)) {
            return true;
        }
        enter(owner);
        const pattern& form = result.patterns.intern(next);
        if (form.does_nothing()) {
            return true;
        }
        const ir::target& device = owner.device().target;
        if (const char* const reason = open_.add(form, next, device, true)) {
            close();
            why_apart_ = reason;
            open_.add(form, next, device, true);
        }
        return true;
    }

    storage_ptr allocate(runtime::context& owner, const char* operation,
                         std::uint64_t bytes) override {
        return temporaries_.allocate(owner, operation, bytes, open_.all);
    }

    void settle(const char* operation) override {
        fail<value_error>("record: ", operation,
                          " cannot be replayed, and nothing runs during a recording; assign the "
                          "value to an array, and do this after graph::run, or use batch");
    }

    void close() {
        if (!open_.empty()) {
            result.parts.push_back({std::exchange(open_, {}), why_apart_});
            temporaries_.count_holder(std::get<run>(result.parts.back().work).all);
        }
        why_apart_ = nullptr;
    }

    /// Only now is it known which arrays were temporaries.
    void finish() {
        close();
        temporaries_.mark_dead(open_.all);
        for (recording::part& part : result.parts) {
            if (run* const statements = std::get_if<run>(&part.work)) {
                statements->finish();
            }
        }
        bind_storage();
    }

    recording& result;

private:
    void bind_storage() {
        std::map<storage*, bool> is_written;
        const auto add = [&](const storage* memory, bool writes) {
            if (memory != nullptr) {
                is_written[share(*memory).get()] |= writes;
            }
        };
        for (const recording::part& part : result.parts) {
            if (const auto* const command = std::get_if<runtime::stored_command>(&part.work)) {
                command->for_each_storage(add);
            } else {
                std::get<run>(part.work).all.for_each_storage(add);
            }
        }
        for (const auto& [memory, writes] : is_written) {
            (writes ? result.written : result.only_read).emplace_back(share(*memory));
        }
    }

    void enter(runtime::context& owner) {
        if (!result.context) {
            result.context = state_of(owner).shared();
        } else if (result.context.get() != &owner) {
            fail<value_error>("record: the statements use two contexts, on ",
                              result.context->device().info.name, " and on ",
                              owner.device().info.name, "; record a graph for each");
        }
    }

    run open_;
    const char* why_apart_ = nullptr;
    temporaries temporaries_;
};

} // namespace

void record_into(recording& result, block body) {
    if (runtime::active_deferral != nullptr && !runtime::active_deferral->is_recording()) {
        runtime::settle_deferred("record");
    }
    recorder collector{result};
    const runtime::deferring_to collecting{&collector};
    const plan::lending_fault_record lent{&result.fault_record};
    const cache::storing_launches uncounted{&result.programs};
    const deferral_period period{is_recording ? deferred_since : skip_to_newest_token()};
    replacement_watch watch;
    try {
        body();
    } catch (const error&) {
        watch.check(); // A move that was refused is the likelier cause.
        throw;
    }
    watch.check();
    watch.bring_arrays_back();
    collector.finish();
}

node_ptr record_draw(const draw_counter& counter) {
    auto* const collector = dynamic_cast<recorder*>(runtime::active_deferral);
    if (collector == nullptr) {
        return {};
    }
    collector->result.draws.push_back({make_source(scalar{counter->load()}), counter});
    return collector->result.draws.back().number;
}

} // namespace kiln::detail::schedule
