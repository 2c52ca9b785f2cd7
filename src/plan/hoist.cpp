#include "plan/hoist.hpp"

#include <algorithm>
#include <map>
#include <set>

#include <kiln/error.hpp>

#include "ir/layout.hpp"
#include "ir/reduction.hpp"
#include "ir/shape.hpp"
#include "plan/reduction_planner.hpp"
#include "support/text.hpp"

namespace kiln::detail::plan {

namespace {

class hoister {
public:
    hoister(const ir::statement& whole, const ir::target& device)
        : whole_{whole}, code_{whole.code.instructions}, device_{device} {}

    split_statement run() {
        // What the last piece reads, or a gather, must be in memory. Other reductions stay inside
        // those that read them if they can, where a large result need never be whole.
        std::vector<int> ends;
        std::vector<int> printing;
        std::set<int> in_memory;
        for (int position = 0; position < std::ssize(code_); ++position) {
            const op code = code_[position].code;
            if (code == op::result_buffer) {
                in_memory.insert(code_[position].inputs[0]);
            } else if (code == op::store || code == op::scatter) {
                ends.push_back(position);
            } else if (code_[position].prints()) {
                printing.push_back(position);
            }
        }
        for (const std::vector<int>& readers : {ends, printing}) {
            for (const auto& [position, unused] : cone_of(readers, false)) {
                if (code_[position].code == op::result) {
                    in_memory.insert(code_[position].inputs[0]);
                }
            }
        }
        // A pass may compute an element twice, so a function that prints has a piece of its own.
        in_memory.insert(printing.begin(), printing.end());
        for (const int position : in_memory) {
            if (code_[position].prints()) {
                store(position, own_shape(position));
            } else {
                hoist(position);
            }
        }
        piece last;
        extract(last, ends);
        append(std::move(last));
        return std::move(result_);
    }

private:
    void hoist(int position) {
        const ir::instruction& reduction = code_[position];
        const layout& where = *whole_.operands[reduction.slot].where;
        shape kept = where.shape;
        for (int axis = 0; axis < ndim_of(kept); ++axis) {
            kept[axis] = where.strides[axis] == 0 ? 1 : kept[axis];
        }
        const int results = new_temporary(kept, reduction.type);
        const auto reducing_piece = [&] {
            piece next;
            const int read = add_temporary(next, results, op::result, extract(next, {position}));
            add_temporary(next, results, op::store, read);
            return next;
        };
        piece next = reducing_piece();
        if (!fits_one_reduction(next.work, device_)) {
            for (const auto& [inner, unused] : cone_of({position}, true)) {
                if (inner != position && is_reduction(code_[inner].code)) {
                    hoist(inner);
                }
            }
            next = reducing_piece();
        }
        if (!fits_one_reduction(next.work, device_)) {
            // Its input is too long by itself, and goes to memory first.
            store(reduction.inputs[0], where.shape);
            next = reducing_piece();
        }
        if (!fits_one_reduction(next.work, device_)) {
            fail<device_error>(info_of(reduction.code).name, ": this device's kernels take ",
                               device_.max_argument_bytes,
                               " bytes of arguments, which is too few for a reduction");
        }
        append(std::move(next));
        stored_[position] = results;
    }

    void store(int position, const shape& extents) {
        const int values = new_temporary(extents, code_[position].type);
        piece next;
        add_temporary(next, values, op::store, extract(next, {position}));
        append(std::move(next));
        stored_[position] = values;
    }

    /// The shape that the operands under an instruction broadcast to.
    [[nodiscard]] shape own_shape(int root) const {
        shape extents;
        for (const auto& [position, unused] : cone_of({root}, false)) {
            if (const auto found = stored_.find(position); found != stored_.end()) {
                ir::broadcast_with("assign", extents,
                                   result_.temporaries[found->second].where.shape);
            } else if (code_[position].has_layout()) {
                ir::broadcast_with("assign", extents,
                                   whole_.operands[code_[position].slot].where->shape);
            }
        }
        return extents;
    }

    int new_temporary(const shape& extents, dtype type) {
        result_.temporaries.push_back({ir::contiguous_layout(extents), type, 0});
        return static_cast<int>(result_.temporaries.size()) - 1;
    }

    int add_temporary(piece& next, int number, op role, int input = 0,
                      const layout* where = nullptr) {
        const temporary& value = result_.temporaries[number];
        next.temporary_of.push_back(role == op::result ? -1 : number);
        return next.work.add_operand(
            {nullptr, where != nullptr ? where : &value.where, value.type, role}, input);
    }

    void append(piece next) {
        next.extents = next.work.operands.back().where->shape;
        for (const int number : next.temporary_of) {
            if (number >= 0) {
                result_.temporaries[number].last_piece = result_.pieces.size();
            }
        }
        for (const auto& [slot, number] : next.gathered_temporaries) {
            result_.temporaries[number].last_piece = result_.pieces.size();
        }
        result_.pieces.push_back(std::move(next));
    }

    /// Whether the instruction's value comes from a temporary.
    [[nodiscard]] bool is_stored(int position) const {
        const ir::instruction& one = code_[position];
        const bool reads_result = one.code == op::result || one.code == op::result_buffer;
        return stored_.contains(reads_result ? one.inputs[0] : position);
    }

    /// The instructions that `roots` need, as far as those whose values are in temporaries.
    [[nodiscard]] std::map<int, int> cone_of(std::vector<int> roots, bool enters_reductions) const {
        std::map<int, int> found;
        while (!roots.empty()) {
            const int position = roots.back();
            const ir::instruction& one = code_[position];
            roots.pop_back();
            if ((enters_reductions || !is_reduction(one.code)) &&
                found.emplace(position, 0).second && !is_stored(position)) {
                roots.insert(roots.end(), one.used_inputs().begin(), one.used_inputs().end());
            }
        }
        return found;
    }

    /// Copies the cone of `roots`. Returns the position of the last root.
    int extract(piece& next, std::vector<int> roots) {
        std::map<int, int> placed = cone_of(std::move(roots), true);
        for (auto& [position, new_position] : placed) {
            new_position = copy(next, position, placed);
            next.work.name(new_position, whole_.code.tag_of(code_[position]));
        }
        return placed.rbegin()->second;
    }

    int copy(piece& next, int position, const std::map<int, int>& placed) {
        const ir::instruction& source = code_[position];
        if (source.code == op::result && is_stored(position)) {
            return add_temporary(next, stored_.at(source.inputs[0]), op::load, 0,
                                 whole_.operands[source.slot].where);
        }
        if (source.code == op::result_buffer) {
            const int number = stored_.at(source.inputs[0]);
            const std::int64_t count = element_count(result_.temporaries[number].where.shape);
            next.gathered_temporaries.emplace_back(std::ssize(next.work.buffers), number);
            return next.work.add_buffer({nullptr, {0, count - 1}, source.type});
        }
        if (stored_.contains(position)) {
            return add_temporary(next, stored_.at(position), op::load);
        }
        if (source.code == op::scalar) {
            return next.work.add_scalar(whole_.scalars[source.slot]);
        }
        if (source.code == op::buffer) {
            return next.work.add_buffer(whole_.buffers[source.slot]);
        }
        ir::instruction renumbered{source.code, source.type, 0, source.slot};
        std::ranges::transform(source.used_inputs(), renumbered.inputs.begin(),
                               [&](int input) { return placed.at(input); });
        if (source.has_layout()) {
            renumbered.slot = static_cast<int>(next.work.operands.size());
            next.work.operands.push_back(whole_.operands[source.slot]);
            next.temporary_of.push_back(-1);
        }
        return next.work.add(renumbered);
    }

    const ir::statement& whole_;
    const std::vector<ir::instruction>& code_;
    const ir::target& device_;
    split_statement result_;
    std::map<int, int> stored_; ///< The temporary that holds an instruction's value.
};

} // namespace

split_statement hoist_reductions(const ir::statement& whole, const ir::target& device) {
    return hoister{whole, device}.run();
}

} // namespace kiln::detail::plan
