#include "exec/runner.hpp"

#include "plan/split.hpp"
#include "support/on_exit.hpp"

namespace kiln::detail::exec {

void runner::run(context_state& context, ir::statement& work) {
    const on_exit release_copies{[this] { snapshots_.clear(); }};
    if (!plan::fits_one_kernel(work, context.device().target)) {
        run_in_pieces(context, work);
        return;
    }
    cache::compiled& program = context.programs().get(work.code);
    snapshots_.protect(context, work, true);
    launcher_.launch(context, program, work, work.operands.back().where->shape);
}

void runner::run_in_pieces(context_state& context, ir::statement& work) {
    snapshots_.protect(context, work, false);
    plan::split_statement parts = plan::split(work, context.device().target);
    std::vector<cache::compiled*> programs;
    programs.reserve(parts.pieces.size());
    for (const plan::piece& part : parts.pieces) {
        programs.push_back(&context.programs().get(part.work.code));
    }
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
        launcher_.launch(context, *programs[number], part.work, part.extents);
        for (const int which : part.temporary_of) {
            if (which >= 0 && parts.temporaries[which].last_piece == number) {
                temporaries[which] = {};
            }
        }
    }
}

} // namespace kiln::detail::exec
