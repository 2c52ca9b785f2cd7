#include "plan/runner.hpp"

#include "plan/hoist.hpp"
#include "device/pending_work.hpp"
#include "support/on_exit.hpp"

namespace kiln::detail::plan {

namespace {

/// Calls `run` on each piece and its number, with memory for its temporaries while they are needed.
template <class Run>
void for_each_piece(context_state& context, plan::split_statement& parts, const Run& run) {
    std::vector<storage_ptr> temporaries(parts.temporaries.size());
    for (std::size_t number = 0; number < parts.pieces.size(); ++number) {
        plan::piece& part = parts.pieces[number];
        for (std::size_t i = 0; i < part.temporary_of.size(); ++i) {
            if (const int which = part.temporary_of[i]; which >= 0) {
                ir::strided_operand& operand = part.work.operands[i];
                if (operand.role == op::store) {
                    temporaries[which] = context.allocate(
                        "assign", static_cast<std::uint64_t>(element_count(part.extents) *
                                                             size_of(operand.type)));
                }
                operand.memory = temporaries[which].get();
            }
        }
        for (const auto& [slot, which] : part.gathered_temporaries) {
            part.work.buffers[slot].memory = temporaries[which].get();
        }
        run(part, number);
        for (const int which : part.temporary_of) {
            if (which >= 0 && parts.temporaries[which].last_piece == number) {
                temporaries[which] = {};
            }
        }
    }
}

} // namespace

void runner::run(context_state& context, ir::statement& work, prepared_launches* earlier) {
    if (runtime::active_deferral != nullptr && runtime::active_deferral->take(context, work)) {
        return;
    }
    const on_exit release_copies{[this] { snapshots_.clear(); }};
    cache::compiled_ptr program = earlier != nullptr ? earlier->program_in(context) : nullptr;
    if (!program && ir::has_reductions(work.code)) {
        run_reductions(context, work);
    } else if (program || plan::fits_one_kernel(work, context.device().target)) {
        if (!program) {
            program = context.programs().get(work.code);
            if (earlier != nullptr) {
                earlier->start(context, program);
            }
        }
        snapshots_.protect(context, work, true);
        if (earlier == nullptr || !earlier->try_launch(context, work)) {
            launcher_.launch(context, *program, work, work.operands.back().where->shape, 0,
                             earlier);
        }
    } else {
        run_in_pieces(context, work);
    }
    snapshots_.write_back(context);
}

void runner::run_reductions(context_state& context, ir::statement& work) {
    if (plan::fits_one_reduction(work, context.device().target)) {
        sweeper_.run(context, work, snapshots_);
        return;
    }
    plan::split_statement parts = plan::hoist_reductions(work, context.device().target);
    for_each_piece(context, parts,
                   [&](plan::piece& part, std::size_t /*number*/) { run(context, part.work); });
}

void runner::run_in_pieces(context_state& context, ir::statement& work) {
    snapshots_.protect(context, work, false);
    plan::split_statement parts = plan::split(work, context.device().target);
    std::vector<cache::compiled_ptr> programs;
    programs.reserve(parts.pieces.size());
    for (const plan::piece& part : parts.pieces) {
        programs.push_back(context.programs().get(part.work.code));
    }
    for_each_piece(context, parts, [&](const plan::piece& part, std::size_t number) {
        launcher_.launch(context, *programs[number], part.work, part.extents);
    });
}

} // namespace kiln::detail::plan
