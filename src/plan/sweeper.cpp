#include "plan/sweeper.hpp"

#include <algorithm>

#include "cache/tally.hpp"
#include "plan/launch.hpp"
#include "ops/matmul/multiplier.hpp"
#include "support/on_exit.hpp"

namespace kiln::detail::plan {

std::optional<std::array<std::int64_t, 2>> reduction_value(const codegen::parameter& parameter,
                                                       const plan::reduction_launch& next) {
    const auto strides = [&](const std::array<int, 2>& axes) {
        const per_axis& own = next.loops.walks[parameter.slot].strides;
        return std::array{axes[0] < 0 ? 0 : own[axes[0]], axes[1] < 0 ? 0 : own[axes[1]]};
    };
    switch (parameter.what) {
    case role::setting:
        return {{next.geometry.settings.*ir::setting_table[parameter.slot].value, 0}};
    case role::offset:
        return {{next.loops.walks[parameter.slot].offset, 0}};
    case role::stride:
        return strides(next.geometry.inner);
    case role::outer_stride:
        return strides(next.geometry.outer);
    case role::turn_stride:
        return {{next.turn_strides[parameter.slot], 0}};
    default:
        return std::nullopt;
    }
}

void sweeper::run(context_state& context, ir::statement& work, snapshots& copies) {
    const on_exit let_go{[this] { temporaries_.fill({}); }};
    context_ = &context;
    const cache::compiled_ptr program = context.programs().get(work.code);
    program_ = program.get();
    work_ = &work;
    copies_ = &copies;
    const int group_limit = program_->binary->group_limit();
    scheduler_.run(work, {&context.device().target, &program_->text->sizes, group_limit, this});
}

storage* sweeper::reserve(int purpose, std::int64_t bytes) {
    temporaries_[purpose] = {};
    temporaries_[purpose] = context_->allocate("reduce", static_cast<std::uint64_t>(bytes));
    return temporaries_[purpose].get();
}

void sweeper::protect(ir::statement& work, bool one_kernel) {
    copies_->protect(*context_, work, one_kernel);
}

void sweeper::multiply(const plan::matrix_product& product) {
    matrix_multiplier{"dot", *context_, product.type}.run(product);
}

void sweeper::launch(const plan::reduction_launch& next) {
    using runtime::argument;
    const plan::reduction_geometry& geometry = next.geometry;
    plan::write_axis_table(geometry, next.loops, table_);
    const storage_ptr table = upload_table(*context_, std::as_bytes(std::span{table_}));
    const storage_ptr scratch = allocate_scratch(*context_, geometry.scratch_bytes);

    const std::size_t entry = program_->text->find(geometry.kernel);
    arguments_.clear();
    for (const codegen::parameter& parameter : program_->text->entries[entry].parameters) {
        if (const auto value = reduction_value(parameter, next)) {
            const bool is_int = parameter.type == "int";
            const bool is_pair =
                parameter.what == role::stride || parameter.what == role::outer_stride;
            arguments_.push_back(is_int ? argument::value(static_cast<std::int32_t>((*value)[0]))
                                        : argument::value(*value, is_pair ? 16 : 8));
        } else if (parameter.what == role::memory) {
            arguments_.push_back(argument_for(next.operands[parameter.slot]));
        } else if (parameter.what == role::partials) {
            arguments_.push_back(argument::buffer(next.partials));
        } else {
            arguments_.push_back(argument_for(
                parameter, {*work_, next.loops, {}, table.get(), scratch.get(), context_}));
        }
    }
    context_->stream().launch(*program_->kernels[entry], arguments_,
                             {2, geometry.global, geometry.local},
                             traffic_of(*context_, *work_, next.loops));
    cache::count_launch();
}

} // namespace kiln::detail::plan
