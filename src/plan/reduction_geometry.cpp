#include "plan/reduction_geometry.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>

#include "plan/reduction_axes.hpp"
#include "support/arithmetic.hpp"

namespace kiln::detail::plan {

namespace {

using std::int64_t;

/// The work-groups that keep a GPU's compute unit busy. Each has work to do before and after its
/// elements, so more and smaller ones are slower.
constexpr int64_t groups_for_each_unit = 4;
/// These make whole waves, whether a compute unit holds 2, 3, 4 or 6 groups at once.
constexpr int64_t parts_for_each_unit = 12;

/// Takes all the kept or all the reduced axes that are left. The outermost goes to `planned.outer`,
/// and the others to the table. Returns the product of their extents.
int64_t take_rest(free_axes& axes, bool kept, reduction_geometry& planned) {
    int64_t count = 1;
    int& last = planned.outer[kept ? 1 : 0];
    for_each_member(axes.of_kind(kept), [&](int axis) {
        count *= axes.extent(axes.take(axis));
        if (last >= 0) {
            planned.tabled.push_back(last);
            ++(kept ? planned.settings.kept_table_axes : planned.settings.reduced_table_axes);
        }
        last = axis;
    });
    return count;
}

/// Whether some operand jumps through memory along `first`, but moves less along `second`.
bool is_crossed(const iteration& loops, int first, int second) {
    return first >= 0 && second >= 0 &&
           std::any_of(loops.walks.begin(), loops.walks.end() - 2, [&](const walk& operand) {
               return std::abs(operand.strides[second]) == 1 &&
                      std::abs(operand.strides[first]) >= 32;
           });
}

/// One coordinate of a work-item in its group.
struct field {
    int axis; ///< The innermost that it runs along, or -1.
    int64_t& size;
    int64_t& shift;
};

class gpu_planner {
public:
    explicit gpu_planner(const reduction_request& request)
        : request_{request},
          turns_{request.mode == reduction_mode::nested ? 2 : request.sizes.reduction.unroll},
          group_{power_below(std::min<int64_t>({ir::reduction_blocking::group, request.group_limit,
                                                request.device.max_group_extents[0]}))} {
        free_axes axes{request.loops};
        planned_.inner[0] = axes.take_main();
        row_axis_ = free_axes::innermost(axes.of_kind(false));
        kept_axis_ = free_axes::innermost(axes.of_kind(true));
        planned_.inner[1] = std::popcount(axes.of_kind(true)) > 1 ? axes.take(kept_axis_) : -1;
        set_.length = axes.extent(planned_.inner[0]);
        set_.inner_outputs = axes.extent(planned_.inner[1]);
        set_.rows = take_rest(axes, false, planned_);
        set_.outputs = set_.inner_outputs * take_rest(axes, true, planned_);
        set_.turn_gap = set_.outputs;
        set_.group_outputs = set_.group_length = set_.group_rows = 1;
        last_kept_extent_ = axes.extent(planned_.outer[1]);
    }

    reduction_geometry plan() {
        if (request_.mode == reduction_mode::nested) {
            planned_.kernel = ir::entry::nest;
            form_teams();
        } else if (!lay_turns_across() && !hold_rows()) {
            form_teams();
        }
        grow(set_.group_outputs, group_);
        order_fields();
        const int64_t groups = divide_up(set_.turn_gap, set_.group_outputs);
        cut_into_parts(groups);
        planned_.local[0] = static_cast<std::size_t>(group_);
        planned_.global = {static_cast<std::size_t>(groups * group_),
                           static_cast<std::size_t>(planned_.parts), 1};
        return planned_;
    }

private:
    /// Raises `size` towards `wanted`, as far as the group has room.
    void grow(int64_t& size, int64_t wanted) const {
        const int64_t room = group_ / (set_.group_outputs * set_.group_length * set_.group_rows);
        size = std::clamp(wanted, size, size * room);
    }

    [[nodiscard]] bool kept_is_innermost() const { return kept_axis_ == 0; }

    /// Chooses the kernel `across`, in which a work-item takes several outputs, if each output has
    /// only a few elements.
    bool lay_turns_across() {
        const bool is_short =
            set_.rows == 1 && set_.length > 0 && set_.length <= (kept_is_innermost() ? 16 : 8);
        if (!is_short || request_.mode != reduction_mode::plain) {
            return false;
        }
        const int64_t outputs_each_row = set_.outputs / last_kept_extent_;
        planned_.kernel = ir::entry::across;
        set_.turn_rows =
            round_up(divide_up(last_kept_extent_, turns_ / 4), outputs_each_row == 1 ? 32 : 1);
        set_.turn_gap = std::min(set_.turn_rows * outputs_each_row, set_.outputs);
        return true;
    }

    /// Chooses the kernel `held`, if a row fits in the registers of a team.
    bool hold_rows() {
        const int64_t held = request_.sizes.reduction.held_unroll;
        if (!request_.may_hold || set_.rows != 1 || 2 * set_.length <= held) {
            return false;
        }
        const int64_t team = power_above(divide_up(set_.length, held));
        const int axis = planned_.inner[0];
        const bool is_narrow = std::ranges::all_of(request_.loops.walks, [&](const walk& operand) {
            return std::abs(operand.strides[axis]) * set_.length <= INT32_MAX;
        });
        if (!is_narrow || team > (kept_is_innermost() ? group_ / 16 : group_)) {
            return false;
        }
        planned_.kernel = ir::entry::held;
        set_.group_length = team;
        // Small groups wait less for each other at the barriers.
        group_ = kept_is_innermost()
                     ? group_
                     : std::clamp<int64_t>(team, std::min<int64_t>(group_, 128), group_);
        return true;
    }

    /// The innermost axis gets enough work-items to read whole cache lines. Then teams grow while
    /// each member still has plenty to do, or while there are too few outputs to fill the device.
    void form_teams() {
        const int main = planned_.inner[0];
        const int64_t line = planned_.kernel == ir::entry::nest ? 8 : 64;
        int64_t most_along = group_;
        if (kept_is_innermost()) {
            grow(set_.group_outputs, std::min(power_above(request_.loops.extents[0]), line));
        } else if (row_axis_ == 0) {
            grow(set_.group_rows, std::min(power_above(request_.loops.extents[0]), line));
        } else {
            grow(set_.group_length, std::min<int64_t>(power_below(set_.length / 2), 32));
            const bool crossed =
                is_crossed(request_.loops, main, row_axis_ > 0 ? row_axis_ : kept_axis_);
            most_along = crossed ? 32 : most_along;
        }
        const int64_t filling = groups_for_each_unit * group_ * request_.device.compute_units;
        const int64_t by_work = set_.length / (64 * turns_);
        const int64_t by_need =
            std::min(divide_up(filling, set_.outputs),
                     set_.length / (request_.mode == reduction_mode::combining ? 2 : turns_));
        grow(set_.group_length, std::min(power_below(std::max(by_work, by_need)), most_along));
        grow(set_.group_rows, power_below(set_.rows));
        grow(set_.group_outputs, power_above(set_.outputs));
        grow(set_.group_length, power_above(set_.length));
    }

    /// Neighbouring work-items go along the innermost axis.
    void order_fields() {
        const std::array<field, 3> fields{
            {{kept_axis_, set_.group_outputs, set_.output_shift},
             {planned_.inner[0], set_.group_length, set_.length_shift},
             {row_axis_, set_.group_rows, set_.row_shift}}};
        const auto rank = [&](const field& one) {
            return std::pair{one.axis < 0 ? max_ndim : one.axis, &one};
        };
        for (const field& one : fields) {
            for (const field& other : fields) {
                one.shift += rank(other) < rank(one)
                                 ? std::countr_zero(static_cast<std::uint64_t>(other.size))
                                 : 0;
            }
        }
    }

    void cut_into_parts(int64_t groups) {
        const int64_t step = set_.group_length * turns_;
        const int64_t steps_along = std::max<int64_t>(divide_up(set_.length, step), 1);
        const int64_t steps_down = std::max<int64_t>(divide_up(set_.rows, set_.group_rows), 1);
        // A second launch, to combine the parts, costs about four steps.
        const int64_t units = request_.device.compute_units;
        const int64_t wanted_groups = parts_for_each_unit * units;
        const bool has_parts =
            planned_.kernel == ir::entry::reduce || planned_.kernel == ir::entry::nest;
        const bool may_cut =
            has_parts && 2 * groups < groups_for_each_unit * units && steps_along * steps_down > 4;
        const int64_t wanted = !may_cut
                                   ? 1
                                   : std::min({wanted_groups / groups, steps_along * steps_down / 2,
                                               request_.most_parts});
        const int64_t row_parts = std::min(wanted, steps_down);
        set_.rows_each = divide_up(steps_down, row_parts) * set_.group_rows;
        set_.length_each = divide_up(steps_along, wanted / row_parts) * step;
        set_.length_parts = std::max<int64_t>(divide_up(set_.length, set_.length_each), 1);
        planned_.parts =
            set_.length_parts * std::max<int64_t>(divide_up(set_.rows, set_.rows_each), 1);
    }

    const reduction_request& request_;
    int64_t turns_;
    int64_t group_;
    reduction_geometry planned_;
    ir::reduction_settings& set_ = planned_.settings;
    int row_axis_ = -1;
    int kept_axis_ = -1;
    int64_t last_kept_extent_ = 1;
};

void choose_tile(const reduction_request& request, reduction_geometry& planned) {
    ir::reduction_settings& set = planned.settings;
    const int64_t vector = request.sizes.vector;
    // Columns are summed several rows at a time, so their tiles are taller.
    const int64_t area = set.x_is_kept != 0 ? 16384 : 4096;
    int64_t widest = set.x_is_kept != 0 ? 2048 : area;
    // An operand that jumps along x should find its cache lines again in the next rows.
    if (is_crossed(request.loops, planned.inner[0], planned.inner[1]) || planned.inner[0] > 0) {
        widest = set.height >= 16 ? 128 : 1024;
    }
    // Columns that are enough for every core need no parts, and so no second launch.
    const int64_t cores = request.device.compute_units;
    if (set.x_is_kept != 0 && set.width >= 64 * cores && set.width * set.height >= 65536) {
        widest = std::min(widest, round_up(divide_up(set.width, cores), vector));
    }
    set.tile_width = std::clamp<int64_t>(set.width, 1, widest);
    set.tile_height = area / std::max(set.tile_width, vector);
    if (set.x_is_kept != 0 && set.tile_width > 128) {
        set.tile_height = 8; // More rows could push each other out of the first cache.
    }
    set.tile_height = std::max<int64_t>(std::min(set.tile_height, set.height), 1);
    // Within a tile, indices have 32 bits.
    for (const walk& operand : request.loops.walks) {
        const auto fit = [&](int axis, int64_t& size) {
            const int64_t stride = axis < 0 ? 0 : std::abs(operand.strides[axis]);
            size = std::min(size, (int64_t{1} << 29) / std::max<int64_t>(stride, 1) + 1);
        };
        fit(planned.inner[0], set.tile_width);
        fit(planned.inner[1], set.tile_height);
    }
}

reduction_geometry plan_for_cpu(const reduction_request& request) {
    reduction_geometry planned;
    planned.kernel = ir::entry::reduce_tiles;
    ir::reduction_settings& set = planned.settings;
    free_axes axes{request.loops};
    // A short axis would leave the vectors half empty. Partial results are combined one at a time.
    const ir::axis_set all = axes.of_kind(true) | axes.of_kind(false);
    const int x = axes.take(request.mode == reduction_mode::combining
                                ? free_axes::innermost(all)
                                : axes.first_long(all, request.sizes.vector * 3 / 4));
    const ir::axis_set partners = axes.of_kind(false) | (axes.is_kept(x) ? 0 : axes.of_kind(true));
    const int y = axes.take(axes.first_long(partners, 256 / std::max<int64_t>(axes.extent(x), 1)));
    planned.inner = {x, y};
    set.width = axes.extent(x);
    set.height = axes.extent(y);
    set.x_is_kept = axes.is_kept(x) ? 1 : 0;
    set.y_is_kept = axes.is_kept(y) ? 1 : 0;
    const int64_t reduced_planes = take_rest(axes, false, planned);
    const int64_t kept_planes = take_rest(axes, true, planned);
    set.outputs =
        (axes.is_kept(x) ? set.width : 1) * (axes.is_kept(y) ? set.height : 1) * kept_planes;

    choose_tile(request, planned);
    const int64_t across = divide_up(set.width, set.tile_width);
    const int64_t down = divide_up(set.height, set.tile_height);
    set.kept_across = axes.is_kept(x) ? across : 1;
    set.kept_down = axes.is_kept(y) ? down : 1;
    set.reduced_across = axes.is_kept(x) ? 1 : across;
    set.reduced_down = axes.is_kept(y) ? 1 : down;
    set.reduced_tiles = set.reduced_across * set.reduced_down * reduced_planes;

    // Waking a thread costs about as much as a few thousand elements.
    const int64_t elements = set.width * set.height * reduced_planes * kept_planes;
    const int64_t wanted_items =
        std::clamp<int64_t>(elements / 32768, 1, 8 * int64_t{request.device.compute_units});
    const int64_t kept_tiles = set.kept_across * set.kept_down * kept_planes;
    const bool fills_cores = kept_tiles % request.device.compute_units == 0 && elements < 1 << 22;
    if (2 * kept_tiles <= wanted_items && !fills_cores) {
        planned.parts =
            std::min({divide_up(wanted_items, kept_tiles), set.reduced_tiles, request.most_parts});
    }
    set.parts = planned.parts;
    set.tasks = kept_tiles * planned.parts;
    const int64_t items = std::min(wanted_items, set.tasks);
    planned.global[0] = static_cast<std::size_t>(items);

    const int64_t staged_bytes = (set.tile_width + request.sizes.vector) * set.tile_height *
                                 std::max(request.sizes.widest, 8);
    const int64_t total_bytes =
        std::max<int64_t>({set.tile_width, set.tile_height, request.sizes.vector}) *
        request.sizes.reduction.state_bytes;
    // Slots come in few sizes, so that the pool can reuse their memory. The extra cache lines keep
    // them out of the same cache sets.
    set.slot_bytes = power_above(std::max(staged_bytes, total_bytes)) + 192;
    planned.scratch_bytes = items * request.slot_count * set.slot_bytes;
    return planned;
}

} // namespace

reduction_geometry plan_reduction(const reduction_request& request) {
    return request.device.cpu_form ? plan_for_cpu(request) : gpu_planner{request}.plan();
}

void write_axis_table(const reduction_geometry& planned, const iteration& loops,
                      std::vector<int64_t>& table) {
    table.clear();
    for (const int64_t axis : planned.tabled) {
        table.push_back(loops.extents[axis]);
        for (auto operand = loops.walks.begin(); operand + 1 != loops.walks.end(); ++operand) {
            table.push_back(operand->strides[axis]);
        }
    }
}

} // namespace kiln::detail::plan
