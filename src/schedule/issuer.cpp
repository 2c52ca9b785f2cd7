#include "schedule/issuer.hpp"

#include <algorithm>
#include <cstring>

#include <kiln/error.hpp>

#include "cache/tally.hpp"
#include "codegen/batches.hpp"
#include "codegen/values.hpp"
#include "device/deferral.hpp"
#include "device/scheduler.hpp"
#include "schedule/cost.hpp"
#include "support/on_exit.hpp"

namespace kiln::detail::schedule {

namespace {

using runtime::argument;

template <class T>
ir::typed_value value_of(T number) noexcept {
    ir::typed_value value{{}, dtype_of<T>};
    std::memcpy(value.bytes.data(), &number, sizeof number);
    return value;
}

std::int64_t most_rounds(const fusion& fused, const ir::target& device) noexcept {
    int weight = 0;
    for (const pattern* form : fused.forms) {
        weight += form->formula.weight;
    }
    return schedule::most_rounds(device, fused.forms.front()->count, weight);
}

} // namespace

cache::compiled_ptr issuer::program_for(context_state& context, const run& source) {
    run_ = &source;
    if (source.method() == method::plain) {
        return nullptr;
    }
    find_key(source);
    return context.programs().get(*this);
}

codegen::program_text issuer::text_for(const run& source, const ir::target& device) {
    run_ = &source;
    find_key(source);
    return write(device);
}

void issuer::find_key(const run& source) {
    if (source.method() == method::resident) {
        steps_.choose_kinds(source);
        key_ = "resident ";
        for (const ir::step_kind* kind : steps_.kinds()) {
            key_ += kind->key;
        }
        return;
    }
    const ir::period& period = source.fused.period;
    joined_.join(period);
    key_ = "fused ";
    key_ += static_cast<char>(period.members.size());
    for (const pattern* form : source.fused.forms) {
        key_ += form->formula.key;
    }
    for (const int variable : period.roles) {
        key_ += static_cast<char>(variable + (period.variables[variable].is_temporary ? 64 : 0));
    }
}

cache::compiled_ptr issuer::find_program(context_state& context, const run& source) {
    if (std::ranges::any_of(source.all.buffers, [&](const statement_list::buffer& one) {
            return one.is_read_first && context.scheduler().lacks_values(*one.memory);
        })) {
        return nullptr;
    }
    try {
        return program_for(context, source);
    } catch (const build_error&) {
        return nullptr;
    } catch (const device_error&) {
        return nullptr;
    }
}

codegen::program_text issuer::write(const ir::target& device) const {
    return run_->method() == method::resident
               ? codegen::generate(steps_.kinds(), device)
               : codegen::generate(run_->fused.period, joined_.work.code, device);
}

void issuer::issue(context_state& context, const run& source, const cache::compiled* program,
                   int copies) {
    const ir::target& device = context.device().target;
    const statement_list& all = source.all;
    steering_memory = {};
    const on_exit let_go{[this] {
        if (!keeps_tables_) {
            steering_memory = {};
        }
    }};
    statements_issued = 0;
    if (program == nullptr) {
        for (; statements_issued < all.statements.size(); ++statements_issued) {
            all.restore(all.statements[statements_issued], work_, layouts_);
            plan::run(context, work_);
        }
        return;
    }
    has_flows_ = keeps_tables_ || runtime::index_check::doubtful > 0 ||
                 std::ranges::any_of(source.recipes, &recipe::checks_indices) ||
                 context.scheduler().holds_work();
    if (source.method() == method::resident) {
        steps_.write(source, copies, device, steering);
        issue_steps(context, *program);
        return;
    }
    rounds_.write(source, copies, most_rounds(source.fused, device), steering);
    place_variables();
    if (rounds_.is_single_round()) {
        issue_single_round(context, *program);
    } else {
        issue_rounds(context, *program);
    }
}

/// That of a range of the statements, counted through all copies; null if none can fail.
const runtime::dataflow* issuer::flows_between(std::size_t first, std::size_t end) {
    if (!has_flows_) {
        return nullptr;
    }
    const statement_list& all = run_->all;
    flow_buffers_.clear();
    for (const statement_list::buffer& one : all.buffers) {
        flow_buffers_.push_back(one.memory.get());
    }
    flow_statements_.clear();
    for (; first < end; ++first) {
        flow_statements_.push_back(all.flow_of(all.statements[first % all.statements.size()]));
    }
    return &(flows_ = {flow_buffers_, flow_statements_});
}

/// Makes the variables the operands of `work_`, at their first offsets.
void issuer::place_variables() {
    const std::vector<fusion::home>& homes = run_->fused.homes;
    const shape& extents = run_->fused.forms.front()->extents;
    layouts_.clear();
    layouts_.reserve(homes.size());
    work_.clear();
    for (const fusion::home& home : homes) {
        layout& spread = layouts_.emplace_back(layout{extents, {}, home.first.offset});
        for (int axis = 0; axis < ndim_of(extents); ++axis) {
            spread.strides[axis] =
                ir::broadcast_stride(home.operand->where, axis, ndim_of(extents));
        }
        work_.operands.push_back({run_->all.memory_of(home.first), &layouts_.back(),
                                  home.operand->type, home.operand->role});
        if (home.first.buffer != place::no_buffer) {
            work_.operands.back().use = run_->all.buffers[home.first.buffer].use();
        }
    }
}

void issuer::place_table(context_state& context) {
    if (keeps_tables_) {
        const runtime::deferring_to none{nullptr};
        steering_memory = context.allocate("record", std::span{steering.words}.size_bytes());
        steering_memory->usage.is_status = true; // It is uploaded once, even to a failed stream.
    } else {
        steering_memory = recent_tables.holding(context, steering.words);
    }
}

void issuer::issue_single_round(context_state& context, const cache::compiled& program) {
    ir::statement& joined = joined_.work;
    for (std::size_t slot = 0; slot < joined.operands.size(); ++slot) {
        const ir::strided_operand& variable = work_.operands[joined_.variable_of[slot]];
        joined.operands[slot].memory = variable.memory;
        joined.operands[slot].where = variable.where;
        joined.operands[slot].use = variable.use;
    }
    joined.scalars.clear();
    for (const statement_list::statement& next : run_->all.statements) {
        for (int slot = 0; slot < std::ssize(next.form->scalars); ++slot) {
            joined.scalars.push_back(run_->all.scalar_of(next, slot));
        }
    }
    plan::run_fused(context, joined, program, 0,
                    flows_between(0, steering.launches.back().statements));
}

void issuer::issue_rounds(context_state& context, const cache::compiled& program) {
    const std::vector<ir::period::variable>& variables = run_->fused.period.variables;
    for (std::size_t slot = 0; slot < variables.size(); ++slot) {
        work_.operands[slot].role = variables[slot].is_written    ? op::store
                                    : variables[slot].is_position ? op::position
                                                                  : op::load;
    }
    // The planner follows the last operand through memory, so a destination is repeated there.
    const ir::strided_operand leader =
        *std::ranges::find(work_.operands, op::store, &ir::strided_operand::role);
    work_.operands.push_back(leader);
    work_.code = joined_.work.code;
    place_table(context);
    work_.buffers.push_back({steering_memory.get(), {}, dtype::uint32});
    work_.scalars.resize(codegen::rolled_scalars);
    std::int32_t first = 0;
    for (const table::stop& end : steering.launches) {
        work_.scalars[codegen::first_round] = value_of(first);
        work_.scalars[codegen::rounds] = value_of(end.rows - first);
        work_.scalars[codegen::last_saves] = value_of(end.saves);
        plan::run_fused(context, work_, program, end.rows - first,
                        flows_between(0, first == 0 ? steering.launches.back().statements : 0));
        first = end.rows;
    }
}

void issuer::issue_steps(context_state& context, const cache::compiled& program) {
    place_table(context);
    const storage_ptr scratch = plan::allocate_scratch(context, steps_.scratch_bytes);
    using limits = ir::resident_limits;
    const bool may_fault = std::ranges::any_of(run_->recipes, &recipe::checks_indices);
    arguments_.assign(codegen::first_buffer + ir::resident_limits::buffers,
                      argument::input(nullptr));
    arguments_[codegen::step_table] = argument::input(steering_memory.get());
    arguments_[codegen::first_check] = argument::value(0U);
    arguments_[codegen::first_buffer] = argument::buffer(scratch.get());
    for (std::size_t number = 0; number < run_->all.buffers.size(); ++number) {
        const statement_list::buffer& held = run_->all.buffers[number];
        arguments_[codegen::first_buffer + 1 + number] =
            argument::buffer(held.memory.get(), held.use());
    }

    const ir::target& device = context.device().target;
    runtime::kernel& kernel = *program.kernels.front();
    const std::int64_t largest = std::min(
        {limits::group, device.takes_large_groups ? device.max_group_size : kernel.group_limit(),
         device.max_group_extents[0]});
    const auto group = static_cast<std::size_t>(
        device.cpu_form ? 1
                        : std::min(std::max<std::int64_t>(
                                       round_up(steps_.work_items, steps_.is_grid ? 128 : 32), 64),
                                   largest));
    arguments_[codegen::is_grid] = argument::value(steps_.is_grid ? 1 : 0);
    std::size_t statements = 0;
    for (const table::stop& end : steering.launches) {
        const std::int64_t groups = !steps_.is_grid
                                        ? end.groups
                                        : std::min(divide_up(steps_.work_items, 128),
                                                   device.compute_units * limits::group / largest);
        // A launch may need what an earlier one has left in scratch memory.
        arguments_[codegen::first_buffer].use =
            statements == 0 ? ir::storage_use::write_all : ir::storage_use::write_part;
        arguments_[codegen::first_step] = argument::value(end.first);
        arguments_[codegen::step_count] = argument::value(end.rows);
        context.stream().submit(runtime::launch_command{
            &kernel,
            arguments_,
            {1, {group * groups, 1, 1}, {group, 1, 1}},
            0,
            may_fault || steps_.is_grid ? codegen::fault_log : -1,
            flows_between(std::exchange(statements, end.statements), end.statements),
            !may_fault});
        cache::count_launch();
    }
}

void stop_at(const table::stop& end, method kind, runtime::stored_command& launch) noexcept {
    const std::span arguments = launch.arguments();
    launch.shorten_dataflow(end.statements);
    if (kind == method::resident) {
        arguments[codegen::step_count] = argument::value(end.rows);
        return;
    }
    const std::span scalars = arguments.last(codegen::rolled_scalars);
    scalars[codegen::rounds] = argument::value(end.rows);
    scalars[codegen::last_saves] = argument::value(end.saves);
}

int most_copies(const run& source, const ir::target& device) noexcept {
    // More would save few launches, and make a longer table to keep up with the params.
    constexpr std::int64_t most_statements = 4096;
    const std::int64_t statements = std::ssize(source.all.statements);
    std::int64_t copies = most_statements / statements;
    if (source.method() == method::fused) {
        copies = std::min(copies, most_rounds(source.fused, device) / statements);
    } else {
        double time = 1;
        for (const statement_list::statement& next : source.all.statements) {
            if (device.cpu_form && next.form->steps.is_wide) {
                return 1; // Its slabs take several launches.
            }
            time += next.form->steps.cost;
        }
        copies = std::min(copies, static_cast<std::int64_t>(longest_launch(device) / time));
    }
    return static_cast<int>(std::max<std::int64_t>(copies, 1));
}

} // namespace kiln::detail::schedule
