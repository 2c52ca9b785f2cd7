#include "plan/planner.hpp"

#include "ir/extract.hpp"
#include "ir/product.hpp"

namespace kiln::detail::plan {

void planner::plan(const ir::statement& work, const request& wanted) {
    wanted_ = wanted;
    binder_.start(work, *wanted.result, wanted.counts_traffic);
    copy_ = work;
    ir::number_sources(copy_);
    if (wanted.fused != nullptr) {
        add_elementwise(copy_, {wanted.fused->text.get(), wanted.fused});
    } else {
        add(copy_);
    }
}

void planner::add(ir::statement& work) {
    const ir::target& device = *wanted_.device;
    if (!ir::has_reductions(work.code)) {
        const bool is_one_kernel = fits_one_kernel(work, device);
        binder_.snapshot(work, is_one_kernel);
        if (is_one_kernel) {
            add_elementwise(work, wanted_.user->program_for(work.code));
        } else {
            add_pieces(split(work, device, binder_.temporary_count), false);
        }
    } else if (fits_one_reduction(work, device)) {
        reducing_ = &work;
        reducing_program_ = tiles_program_ = {};
        const bool has_only_tiles = ir::holds(work.code, op::matmul);
        if (!has_only_tiles) {
            reducing_program_ = wanted_.user->program_for(work.code);
        }
        // Sizes choose between the two programs of a `matmul`, so it asks for both.
        const bool is_matmul =
            !device.cpu_form && std::ranges::count(work.operands, ir::product_kind::matmul,
                                                   &ir::strided_operand::product) != 0;
        if (const auto parts = is_matmul ? ir::find_product(work.code) : std::nullopt) {
            prepare_tiles(*parts);
        }
        reducing_program_ = has_only_tiles ? tiles_program_ : reducing_program_;
        const cache::compiled* const built = reducing_program_.built;
        reserved_.fill(0);
        reductions_.run(work, {&device, &reducing_program_.text->sizes,
                               built ? built->binary->group_limit() : device.max_group_size, this});
        for (const int source : reserved_) {
            if (source != 0) {
                binder_.reserve(source, -1);
            }
        }
    } else {
        add_pieces(hoist_reductions(work, device, binder_.temporary_count), true);
    }
}

void planner::add_pieces(split_statement parts, bool may_hold_reductions) {
    const int first_own = binder_.temporary_count;
    binder_.temporary_count += static_cast<int>(parts.temporaries.size());
    std::vector<planned_program> programs;
    for (std::size_t i = 0; !may_hold_reductions && i < parts.pieces.size(); ++i) {
        programs.push_back(wanted_.user->program_for(parts.pieces[i].code));
    }
    for (std::size_t number = 0; number < parts.pieces.size(); ++number) {
        ir::statement& piece = parts.pieces[number];
        std::vector<int> ending;
        const auto visit = [&](int source) {
            if (~source >= first_own && parts.temporary_at(source).last_piece == number) {
                ending.push_back(source);
            }
        };
        for (const ir::strided_operand& one : piece.operands) {
            if (one.role == op::store && ~one.source >= first_own) {
                binder_.reserve(one.source, element_count(one.where->shape) * size_of(one.type));
            }
            visit(one.source);
        }
        for (const ir::buffer_operand& one : piece.buffers) {
            visit(one.source);
        }
        if (may_hold_reductions) {
            add(piece);
        } else {
            add_elementwise(piece, programs[number]);
        }
        for (const int source : ending) {
            binder_.reserve(source, -1);
        }
    }
}

void planner::add_elementwise(const ir::statement& work, const planned_program& program) {
    if (element_count(work.extents()) == 0) {
        return;
    }
    const ir::target& device = *wanted_.device;
    const ir::blocking& sizes = program.text->sizes;
    merge_axes(loops_, work.extents(), work.operands, work.operands.size() - 1);
    const ir::entry kind = wanted_.rounds > 0 ? arrange_rounds(loops_, device)
                                              : arrange(loops_, work.operands, sizes, device);
    const runtime::kernel* const kernel = program.kernel(kind);
    const int group_limit = kernel != nullptr ? kernel->group_limit() : device.max_group_size;
    for_each_narrow_piece(loops_, [&] {
        const geometry spread_out =
            wanted_.rounds > 0 && device.cpu_form
                ? spread_rounds(loops_, wanted_.rounds, device)
                : spread(kind, loops_, work.operands, sizes, device, group_limit);
        write_middle_axes(loops_, narrow_table_);
        binder_.launch(
            program, kind,
            {work, work.operands, loops_, std::as_bytes(std::span{narrow_table_}), &spread_out});
        limit_length();
    });
}

/// Hands a long plan over early, since a result that is made in blocks can take any number of
/// launches.
void planner::limit_length() const {
    constexpr std::size_t most_steps = 256;
    if (wanted_.result->steps.size() >= most_steps) {
        wanted_.user->take_early(*wanted_.result);
        wanted_.result->clear();
    }
}

int planner::reserve(int purpose, std::int64_t bytes) {
    int& source = reserved_[purpose];
    source = source != 0 ? source : binder_.new_temporary();
    binder_.reserve(source, bytes);
    return source;
}

void planner::protect(const ir::statement& work, bool is_one_kernel) {
    binder_.snapshot(work, is_one_kernel);
}

/// If the driver allows the kernel smaller groups than the device does, the program is written
/// again for those.
ir::product_blocking planner::prepare_tiles(const ir::product_parts& parts) {
    for (int largest_group = 0; tiles_program_.text == nullptr;) {
        const ir::formula code = ir::as_tiles(reducing_->code, parts, largest_group);
        const planned_program found = wanted_.user->program_for(code);
        tile_sizes_ = ir::product_blocking_for(code, parts, *wanted_.device);
        const int group = tile_sizes_.items_across * tile_sizes_.items_across;
        largest_group = found.built != nullptr ? found.built->binary->group_limit() : group;
        tiles_program_ = largest_group >= group ? found : planned_program{};
    }
    return tile_sizes_;
}

void planner::launch(const reduction_launch& next) {
    write_axis_table(next.geometry, next.loops, wide_table_);
    const ir::entry kind = next.geometry.kernel;
    const bool is_tiled = kind >= ir::entry::product && kind <= ir::entry::add_parts;
    binder_.launch(is_tiled ? tiles_program_ : reducing_program_, kind,
                   {*reducing_, next.operands, next.loops, std::as_bytes(std::span{wide_table_}),
                    nullptr, &next.geometry, next.partials != 0 ? next.partials : no_source,
                    next.turn_strides});
    limit_length();
}

bool planner::try_product(const ir::statement& work, int position) {
    std::optional<call_step> product = large_product_at(work, position, *wanted_.device);
    if (product) {
        const auto& code = work.code.instructions;
        const auto operand = [&](int at) { return &work.operands[code[at].slot]; };
        const auto [x, y, unused] = code[code[position].inputs[0]].inputs;
        binder_.call(std::move(*product), {operand(x), operand(y), operand(position)});
    }
    return product.has_value();
}

} // namespace kiln::detail::plan
