// Plans and launches the kernels of scan*.cl.
#include <kiln/scan.hpp>

#include <algorithm>
#include <array>

#include <kiln/creation.hpp>
#include <kiln/error.hpp>
#include <kiln/reductions.hpp>

#include "array/apply.hpp"
#include "array/assign.hpp"
#include "array/current.hpp"
#include "array/staging.hpp"
#include "device/storage_lock.hpp"
#include "ir/axis_map.hpp"
#include "ir/shape.hpp"
#include "ops/scan/slabs.hpp"
#include "plan/library.hpp"
#include "support/arithmetic.hpp"
#include "support/text.hpp"

namespace kiln::detail {

namespace {

class scanner {
public:
    scanner(const char* operation, const plan::library_program& program, const view_data& input,
            const view_data& output, const slabs& whole)
        : operation_{operation}, program_{program}, input_{input}, output_{output}, whole_{whole} {}

    void run() const {
        // From 32 columns on, work-items that walk neighbouring columns read whole cache lines.
        if (!program_.device().cpu_form && whole_.inner < std::min(32, program_.sizes().group)) {
            scan_tiles();
        } else {
            scan_strips();
        }
    }

private:
    void scan_tiles() const {
        const std::int64_t tile_rows =
            program_.sizes().group / whole_.inner * program_.sizes().unroll;
        const std::int64_t all_rows = whole_.outer * whole_.length;
        const bool shares_tiles = whole_.length <= tile_rows / 2;
        const auto period = static_cast<std::int32_t>(shares_tiles ? whole_.length : 0);
        const std::int64_t length = shares_tiles ? round_down(tile_rows, period) : whole_.length;
        const bool is_column = whole_.inner == 1 && !shares_tiles;
        // With enough columns, a group walks the whole of one, and the input is read only once.
        // A few tiles in turn take less time than the launches that would share them out, too.
        const bool walks = is_column && (whole_.outer >= program_.groups_to_fill_device() / 4 ||
                                         length <= 8 * tile_rows);
        const std::int64_t chunk = walks ? length : tile_rows;
        const auto chunks = static_cast<std::uint32_t>(divide_up(length, chunk));
        const std::int64_t groups = divide_up(all_rows, length) * chunks;
        const auto inner = static_cast<std::int32_t>(whole_.inner);

        const storage_ptr carries = carries_for(whole_, chunks, [&](const storage_ptr& totals) {
            program_.launch(is_column ? "total_column_tiles" : "total_tiles", groups,
                            plan::input(input_.memory), input_.layout.offset, totals, length, inner,
                            chunks);
        });
        const char* const kernel = is_column    ? "scan_column_tiles"
                                   : inner == 1 ? "scan_short_columns"
                                                : "scan_tiles";
        program_.launch(kernel, groups, plan::input(input_.memory), input_.layout.offset,
                        output_.memory, carries, all_rows, length, inner, period, chunk, chunks);
    }

    void scan_strips() const {
        const std::int64_t across = whole_.outer * divide_up(whole_.inner, program_.sizes().strip);
        // Chunks cost a second reading of the input, so they are cut only to occupy the device.
        const std::int64_t wanted = program_.groups_to_fill_device() * program_.sizes().group;
        const std::int64_t shortest =
            program_.device().cpu_form ? std::max<std::int64_t>(16384 / whole_.inner, 32) : 32;
        const std::int64_t share = divide_up(whole_.length, divide_up(wanted, across));
        // A running sum's error term rounds too. Over this many rows, that stays below half an ulp.
        constexpr std::int64_t longest = 1 << 18;
        const std::int64_t chunk =
            std::min(across >= wanted / 4 ? whole_.length : std::max(share, shortest), longest);
        const std::int64_t chunks = divide_up(whole_.length, chunk);
        const std::int64_t strips = across * chunks;

        const storage_ptr carries = carries_for(whole_, chunks, [&](const storage_ptr& totals) {
            program_.launch_each("total_strips", strips, plan::input(input_.memory),
                                 input_.layout.offset, totals, strips, whole_.length, whole_.inner,
                                 chunk, chunks);
        });
        program_.launch_each("scan_strips", strips, plan::input(input_.memory),
                             input_.layout.offset, output_.memory, carries, strips, whole_.length,
                             whole_.inner, chunk, chunks);
    }

    /// What comes before each chunk of `level`, or null if there is only one chunk.
    template <class TotalChunks>
    storage_ptr carries_for(const slabs& level, std::int64_t chunks,
                            const TotalChunks& total_chunks) const {
        if (chunks == 1) {
            return {};
        }
        // The largest `partial` of scan.cl: a complex sum of doubles and its error.
        constexpr std::int64_t partial_bytes = 32;
        const slabs above{level.outer, chunks, level.inner};
        storage_ptr partials = program_.context().allocate(
            operation_,
            static_cast<std::uint64_t>(above.outer * chunks * above.inner * partial_bytes));
        total_chunks(partials);
        scan_partials(partials, above);
        return partials;
    }

    void scan_partials(const storage_ptr& partials, const slabs& level) const {
        constexpr std::int64_t chunk = 48;
        const std::int64_t chunks = divide_up(level.length, chunk);
        const std::int64_t strips = level.outer * chunks * level.inner;
        const bool are_few = strips < 2 * program_.groups_to_fill_device();
        const std::int32_t spacing = are_few ? std::min(8, program_.sizes().group) : 1;
        const auto launch = [&](const storage_ptr& above, std::int32_t only_totals) {
            program_.launch_each("scan_partials", strips * spacing, partials, above, only_totals,
                                 spacing, level.length, level.inner, chunk, chunks, strips);
        };
        launch(carries_for(level, chunks, [&](const storage_ptr& totals) { launch(totals, 1); }),
               0);
    }

    const char* operation_;
    const plan::library_program& program_;
    const view_data& input_;
    const view_data& output_;
    slabs whole_;
};

/// A new array of `value` with `neutral` put before it along `axis`.
view_data with_initial(const char* operation, const operand& value, int axis, int neutral) {
    const dtype type = value.type.type;
    shape longer = shape_of(value);
    if (longer.empty()) {
        longer.push_back(1);
    }
    axis_map rest = identity_map(longer);
    rest.start[axis] = 1;
    ++longer[axis];
    view_data padded = make_full(operation, type, longer, scalar{neutral}, &value);
    const view_data target = mapped(padded, rest);
    const destination where{type, &target, nullptr};
    assign({&where, 1}, {&value, 1});
    return padded;
}

/// A scan in which each element reduces all those up to its own. It is quadratic, but a statement.
node_ptr as_reduction(scan_kind what, const view_data& input, dtype type, dtype result,
                      const slabs& whole) {
    const shape extents{whole.outer, whole.length, whole.inner,
                        std::max<std::int64_t>(whole.length, 1)};
    const auto walk = [&](std::int64_t own, std::int64_t other) {
        const layout where{
            extents, {whole.length * whole.inner, own, 1, other}, input.layout.offset};
        return convert("scan", operand_of(make_load(type, {input.memory, where, new_token()})),
                       result);
    };
    const node_ptr is_earlier =
        combine(op::greater_equal, make_position({extents, {0, 1, 0, -1}}), 0);
    const node_ptr neutral = what == scan_kind::sum || what == scan_kind::product
                                 ? make_scalar("scan", scalar{what == scan_kind::product}, result)
                                 : walk(whole.inner, 0);
    static constexpr std::array reductions{reduction::sum, reduction::prod, reduction::min,
                                           reduction::max};
    const axes last{-1};
    return reduce(reductions[static_cast<std::size_t>(what)],
                  operand_of(make_operation("scan", op::where, result, is_earlier,
                                            walk(0, whole.inner), neutral)),
                  result, {&last});
}

} // namespace

std::optional<std::int64_t> only_axis(const char* operation, const shape& extents) {
    if (extents.size() > 1) {
        fail<value_error>(operation, ": shape ", extents, " has ", extents.size(),
                          " axes, so one must be named");
    }
    return std::nullopt;
}

view_data scanned(const char* operation, scan_kind what, const operand& value,
                  std::optional<std::int64_t> axis, scan_start first) {
    if (value.type.type == dtype::float16) {
        const node_ptr floats = convert(operation, value, dtype::float32);
        const view_data totals = scanned(operation, what, operand_of(floats), axis, first);
        return evaluate(operand_of(totals, dtype::float32), dtype::float16);
    }
    // As in NumPy, a single value counts as one axis of one element.
    const bool is_flat = !axis || (shape_of(value).empty() && (*axis == 0 || *axis == -1));
    const int along = is_flat ? 0 : ir::checked_axis(operation, *axis, shape_of(value));
    const bool is_sum = what == scan_kind::sum;
    const dtype type = value.type.type;
    const dtype result = is_sum || what == scan_kind::product ? scan_type(type) : type;
    context_state& context = context_or_current(context_of(value));
    const view_data input = first == include_initial
                                ? with_initial(operation, value, along, is_sum ? 0 : 1)
                                : contiguous(operation, context, value, type);
    const std::int64_t count = element_count(input.layout.shape);
    const shape extents = is_flat ? shape{count} : input.layout.shape;
    const slabs whole = slabs_around(extents, along);
    // A reduction's product of floats would not overflow where the running one does.
    if ((what != scan_kind::product || !is_inexact(type)) &&
        is_quicker_as_statement(context, count, whole.length)) {
        view_data output =
            evaluate_in(operation, context, *as_reduction(what, input, type, result, whole));
        output.layout = ir::contiguous_layout(extents);
        return output;
    }
    static constexpr std::array names{"cumulative_sum", "cumulative_prod", "cumulative_min",
                                      "cumulative_max"};
    const plan::library_program program{context,
                                        {names[static_cast<std::size_t>(what)], {type, result}}};
    view_data output = allocate_array(operation, context, result, extents);
    if (count > 0) {
        const runtime::storage_lock atomic{plan::input(input.memory)};
        scanner{operation, program, input, output, whole}.run();
    }
    return output;
}

} // namespace kiln::detail
