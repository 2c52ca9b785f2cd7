// Taking the reductions out of a statement that one program cannot hold.
#include <map>
#include <set>

#include <kiln/error.hpp>

#include "ir/extract.hpp"
#include "ir/shape.hpp"
#include "plan/reduction_planner.hpp"
#include "plan/split.hpp"
#include "support/text.hpp"

namespace kiln::detail::plan {

namespace {

class hoister {
public:
    hoister(const ir::statement& whole, const ir::target& device, split_statement& result)
        : whole_{whole}, code_{whole.code.instructions}, device_{device}, result_{result} {}

    void run() {
        // A result must be in memory if the last piece or a gather reads it. Any other reduction
        // stays in the piece that reads it if it fits, so that a large result can be made in
        // blocks.
        std::vector<int> ends;
        std::vector<int> readers;
        std::set<int> in_memory;
        for (int position = 0; position < std::ssize(code_); ++position) {
            const op code = code_[position].code;
            if (code == op::result_buffer) {
                in_memory.insert(code_[position].inputs[0]);
            } else if (code == op::store || code == op::scatter) {
                ends.push_back(position);
                readers.push_back(position);
            } else if (code_[position].prints()) {
                // A pass may compute an element twice, so a function that prints has its own piece.
                in_memory.insert(position);
                readers.push_back(position);
            }
        }
        for (const int position : outside_reductions(readers)) {
            if (code_[position].code == op::result) {
                in_memory.insert(code_[position].inputs[0]);
            }
        }
        for (const int position : in_memory) {
            if (code_[position].prints()) {
                store(position, own_shape(position));
            } else {
                hoist(position);
            }
        }
        ir::statement last;
        extract(last, ends);
        result_.add_piece(std::move(last));
    }

private:
    /// Gives the reduction at `position` a piece of its own. If that is too large, the reductions
    /// under it get pieces first, and then its input does.
    void hoist(int position) {
        const ir::instruction& reduction = code_[position];
        const layout& where = *whole_.operands[reduction.slot].where;
        shape kept = where.shape;
        for (int axis = 0; axis < ndim_of(kept); ++axis) {
            kept[axis] = where.strides[axis] == 0 ? 1 : kept[axis];
        }
        const int results = result_.add_temporary(kept, reduction.type);
        ir::statement next;
        const auto try_piece = [&] {
            next.clear();
            const int read =
                result_.add_access(next, results, op::result, extract(next, {position}));
            result_.add_access(next, results, op::store, read);
            return fits_one_reduction(next, device_);
        };
        if (!try_piece()) {
            for (const int inner : ir::cone_of(whole_.code, {position}, is_stored_)) {
                if (inner != position && is_reduction(code_[inner].code)) {
                    hoist(inner);
                }
            }
        }
        if (!try_piece()) {
            store(reduction.inputs[0], where.shape); // Its input is too long by itself.
        }
        if (!try_piece()) {
            fail<device_error>(info_of(reduction.code).name, ": this device's kernels take ",
                               device_.max_argument_bytes,
                               " bytes of arguments, which is too few for a reduction");
        }
        result_.add_piece(std::move(next));
        stored_[position] = results;
    }

    /// Adds a piece that writes the value at `position` to a temporary.
    void store(int position, const shape& extents) {
        const int values = result_.add_temporary(extents, code_[position].type);
        ir::statement next;
        result_.add_access(next, values, op::store, extract(next, {position}));
        result_.add_piece(std::move(next));
        stored_[position] = values;
    }

    /// The cone of `roots`, as far as the results of reductions.
    [[nodiscard]] std::vector<int> outside_reductions(std::vector<int> roots) const {
        return ir::cone_of(whole_.code, std::move(roots), [&](int position) {
            const op code = code_[position].code;
            return code == op::result || code == op::result_buffer || is_stored_(position);
        });
    }

    /// The shape that the operands under an instruction broadcast to.
    [[nodiscard]] shape own_shape(int root) const {
        shape extents;
        for (const int position : outside_reductions({root})) {
            if (const auto found = stored_.find(position); found != stored_.end()) {
                ir::broadcast_with("assign", extents,
                                   result_.temporary_at(found->second).where.shape);
            } else if (code_[position].has_layout()) {
                ir::broadcast_with("assign", extents,
                                   whole_.operands[code_[position].slot].where->shape);
            }
        }
        return extents;
    }

    /// Copies `roots` and what they need into `next`, and returns the position of the last root
    /// there.
    int extract(ir::statement& next, std::vector<int> roots) const {
        const auto read_temporary = [&](int position) {
            const ir::instruction& one = code_[position];
            if (stored_.contains(position)) {
                return result_.add_access(next, stored_.at(position), op::load);
            }
            const int results = stored_.at(one.inputs[0]);
            if (one.code == op::result) {
                return result_.add_access(next, results, op::load, 0,
                                          whole_.operands[one.slot].where);
            }
            const std::int64_t count = element_count(result_.temporary_at(results).where.shape);
            return next.add_buffer({nullptr, {0, count - 1}, one.type, results});
        };
        return ir::extract(whole_, std::move(roots), next, is_stored_, read_temporary)
            .rbegin()
            ->second;
    }

    const ir::statement& whole_;
    const std::vector<ir::instruction>& code_;
    const ir::target& device_;
    split_statement& result_;
    std::map<int, int> stored_; ///< The temporary that holds an instruction's value.

    /// Whether an instruction's value comes from a temporary.
    ir::position_test is_stored_ = [this](int position) {
        const ir::instruction& one = code_[position];
        const bool reads_result = one.code == op::result || one.code == op::result_buffer;
        return stored_.contains(position) || (reads_result && stored_.contains(one.inputs[0]));
    };
};

} // namespace

split_statement hoist_reductions(const ir::statement& whole, const ir::target& device,
                                 int first_number) {
    split_statement result{first_number};
    hoister{whole, device, result}.run();
    return result;
}

} // namespace kiln::detail::plan
