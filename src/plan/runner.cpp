#include "plan/runner.hpp"

#include <algorithm>
#include <new>
#include <unordered_map>

#include "cache/tally.hpp"
#include "device/deferral.hpp"
#include "device/scheduler.hpp"
#include "device/timeline.hpp"
#include "plan/planner.hpp"
#include "plan/snapshots.hpp"
#include "support/on_exit.hpp"
#include "support/recycler.hpp"

namespace kiln::detail::plan {

namespace {

using runtime::argument;

/// Each thread keeps a runner, with its working memory and the plans of the statements that bring
/// no plan cache of their own.
class runner final : private plan_user {
public:
    void run(context_state& context, ir::statement& work, plan_cache* plans,
             const planner::request& fused = {}, const runtime::dataflow* flows = nullptr) {
        context_ = &context;
        work_ = &work;
        flows_ = flows;
        const on_exit let_go{[this] {
            temporaries_.clear();
            programs_.clear();
            snapshots_.clear();
        }};
        // The bytes that a launch moves depend on more than a cached plan records, so counting them
        // takes a new plan. A recording counts them too, since a profiler may watch its replays.
        const bool counts_traffic =
            context.timeline().is_on() || runtime::active_deferral != nullptr;
        if (fused.fused != nullptr || counts_traffic) {
            plan_into(uncached_, fused, counts_traffic);
            execute(uncached_);
        } else {
            execute(cached_plan(plans != nullptr ? *plans : plans_for(work.code)));
        }
        snapshots_.write_back(context);
    }

    runner* next_spare = nullptr;

private:
    plan_cache& plans_for(const ir::formula& code) {
        if (caches_.size() > cache::program_cache::default_capacity) {
            caches_.clear();
        }
        return caches_[code];
    }

    statement_plan& cached_plan(plan_cache& plans) {
        plan_cache::entry* known = plans.find(*context_, *work_);
        if (known != nullptr && takes_programs(*known)) {
            return known->steps;
        }
        known = known != nullptr ? known : &plans.add(*context_, *work_);
        known->context = nullptr;
        programs_.clear();
        is_whole_ = true;
        plan_into(known->steps, {}, false);
        known->programs.assign(programs_.begin(), programs_.end());
        plans.make_room_like(*known);
        known->context = is_whole_ ? context_ : nullptr;
        return known->steps;
    }

    /// Takes a share in each program of `known`. Returns false if one is gone, because the context
    /// has evicted it or is a new context at the same address.
    bool takes_programs(const plan_cache::entry& known) {
        return std::ranges::all_of(known.programs, [this](const auto& one) {
            const cache::compiled_ptr& alive = programs_.emplace_back(one.lock());
            if (alive) {
                context_->programs().reuse(*alive);
            }
            return alive != nullptr;
        });
    }

    void plan_into(statement_plan& result, const planner::request& fused, bool counts_traffic) {
        planner_.plan(*work_, {&context_->device().target, this, &result, counts_traffic,
                               fused.fused, fused.rounds});
    }

    planned_program program_for(const ir::formula& code) override {
        const cache::compiled& built = *programs_.emplace_back(context_->programs().get(code));
        return {built.text.get(), &built};
    }

    void take_early(statement_plan& steps) override {
        is_whole_ = false;
        execute(steps);
    }

    void execute(statement_plan& steps) {
        for (const plan_step& next : steps.steps) {
            std::visit([&](const auto& one) { this->execute(one, steps); }, next);
        }
    }

    void execute(const reserve_step& next, const statement_plan& steps) {
        if (next.temporary >= std::ssize(temporaries_)) {
            temporaries_.resize(static_cast<std::size_t>(next.temporary) + 1);
        }
        storage_ptr& memory = temporaries_[next.temporary] = {};
        if (next.bytes >= 0) {
            memory = context_->allocate("assign", static_cast<std::uint64_t>(next.bytes));
        }
        if (next.contents.count > 0) {
            context_->stream().write_in_pieces(*memory, next.contents.of(steps.tables));
        }
    }

    void execute(const snapshot_step& next, const statement_plan& steps) {
        snapshots_.protect(*context_, *work_, next.needed.of(steps.slots), next.is_one_kernel);
    }

    void execute(const launch_step& next, statement_plan& steps) {
        const std::span arguments = next.arguments.of(steps.arguments);
        touched_.resize(std::max(touched_.size(), arguments.size()));
        argument* end = touched_.data();
        for (const patch& one : next.patches.of(steps.patches)) {
            fill_in(one, arguments[one.position], end);
        }
        const runtime::command launch = runtime::launch_command{
            next.kernel, arguments, next.range, next.traffic, next.faults_at, flows_};
        if (runtime::active_deferral != nullptr) {
            context_->stream().submit(launch);
        } else {
            context_->scheduler().submit(context_->stream().queues(), launch,
                                         {touched_.data(), end});
        }
        cache::count_launch();
        flows_ = flows_ != nullptr ? &runtime::no_dataflow : nullptr;
    }

    void execute(const call_step& next, const statement_plan& /*steps*/) {
        std::array<location, 3> places{};
        for (std::size_t i = 0; i < places.size(); ++i) {
            const int source = next.sources[i];
            places[i] = source < 0
                            ? location{temporaries_[~source].get(), next.shifts[i]}
                            : location{work_->operands[source].memory,
                                       work_->operands[source].where->offset + next.shifts[i],
                                       work_->operands[source].use};
        }
        next.run(*context_, places);
        if (next.sources.back() >= 0) {
            ir::storage_use& use = work_->operands[next.sources.back()].use;
            use = std::min(use, ir::storage_use::write_part); // A later launch may read the result.
        }
    }

    [[gnu::always_inline]] void fill_in(const patch& one, argument& result, argument*& touched) {
        const auto set_buffer = [&](const storage* memory, ir::storage_use use) {
            // The argument is built twice, since copying what was just written field by field
            // stalls the processor.
            ::new (&result) argument{argument::buffer(memory, use)};
            ::new (touched++) argument{argument::buffer(memory, use)};
        };
        switch (one.what) {
        case patch::kind::memory: {
            ir::strided_operand& operand = work_->operands[one.source];
            set_buffer(operand.memory, operand.use);
            // A later launch of this statement must keep what this one has written.
            operand.use = std::min(operand.use, ir::storage_use::write_part);
            break;
        }
        case patch::kind::offset:
            result.bytes[0] =
                static_cast<std::uint64_t>(work_->operands[one.source].where->offset + one.shift);
            break;
        case patch::kind::buffer: {
            ir::buffer_operand& operand = work_->buffers[one.source];
            set_buffer(operand.memory, std::exchange(operand.is_blank, false)
                                           ? ir::storage_use::initialise
                                           : one.use);
            break;
        }
        case patch::kind::buffer_offset:
            result = argument::value(work_->buffers[one.source].reach.first);
            break;
        case patch::kind::scalar:
            ::new (&result) argument{argument_for(work_->scalars[one.source])};
            break;
        case patch::kind::temporary:
            set_buffer(temporaries_[one.source].get(), one.use);
        }
    }

    struct formula_hash {
        std::size_t operator()(const ir::formula& code) const noexcept { return ir::hash_of(code); }
    };

    context_state* context_ = nullptr;
    ir::statement* work_ = nullptr;
    const runtime::dataflow* flows_ = nullptr;
    bool is_whole_ = true; ///< No step of the plan being made has been taken early.
    std::vector<cache::compiled_ptr> programs_;
    std::vector<storage_ptr> temporaries_;
    std::vector<argument> touched_; ///< The buffers of the current launch.
    snapshots snapshots_;

    planner planner_;
    statement_plan uncached_;
    std::unordered_map<ir::formula, plan_cache, formula_hash> caches_;
};

using runners = recycler<runner, 1>;

} // namespace

void run(context_state& context, ir::statement& work, plan_cache* plans) {
    runners::borrow()->run(context, work, plans);
}

void run_fused(context_state& context, ir::statement& work, const cache::compiled& program,
               std::int64_t rounds, const runtime::dataflow* flows) {
    runners::borrow()->run(context, work, nullptr, {{}, {}, {}, {}, &program, rounds}, flows);
}

storage_ptr allocate_scratch(context_state& context, std::int64_t bytes) {
    return bytes > 0 ? context.allocate("launch", static_cast<std::uint64_t>(bytes))
                     : storage_ptr{};
}

} // namespace kiln::detail::plan
