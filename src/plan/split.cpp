#include "plan/split.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "ir/extract.hpp"
#include "ir/function.hpp"
#include "ir/layout.hpp"

namespace kiln::detail::plan {

namespace {

/// Compile times grow faster than a kernel's length.
constexpr std::size_t most_instructions = 1024;

/// The longest way from each instruction down to a leaf.
std::vector<int> depths_of(const std::vector<ir::instruction>& code) {
    std::vector<int> depths(code.size());
    for (std::size_t position = 0; position < code.size(); ++position) {
        for (const int input : ir::values_read(code, code[position])) {
            depths[position] = std::max(depths[position], depths[input] + 1);
        }
    }
    return depths;
}

/// Splits the part of a statement that feeds the destinations of one shape. It takes operations in
/// order for as long as they fit, and passes on through temporaries what is still needed.
class splitter {
public:
    splitter(const ir::statement& whole, const shape& extents, const ir::target& device,
             split_statement& result)
        : whole_{whole}, code_{whole.code.instructions}, extents_{extents}, device_{device},
          result_{result}, uses_left_(code_.size()) {}

    void run() {
        for (const int position : schedule()) {
            if (!members_.empty() && !has_room_for(position)) {
                close_piece();
            }
            take(position);
        }
        close_piece();
    }

private:
    [[nodiscard]] std::vector<int> inputs_of(int position) const {
        return ir::values_read(code_, code_[position]);
    }

    /// The instructions that an operation takes up: a call also has those that list its arguments.
    [[nodiscard]] std::size_t length_of(int position) const {
        return code_[position].code == op::call ? inputs_of(position).size() : 1;
    }

    /// Orders the operations that the destinations of this shape need. Each one's deepest input
    /// comes first. Otherwise a sum that grew as `term + total` would hold all its terms in
    /// temporaries before it added any.
    std::vector<int> schedule() {
        const std::vector<int> depths = depths_of(code_);
        std::vector<int> path;
        for (auto position = static_cast<int>(code_.size()) - 1; position >= 0; --position) {
            const ir::instruction& operation = code_[position];
            if (operation.code == op::store &&
                whole_.operands[operation.slot].where->shape == extents_) {
                path.push_back(position);
            }
        }
        std::vector<int> order;
        std::vector<bool> scheduled(code_.size());
        const auto depth_left = [&](int position) {
            return scheduled[position] ? 0 : depths[position];
        };
        while (!path.empty()) {
            const std::vector<int> inputs = inputs_of(path.back());
            const int deepest = *std::ranges::max_element(inputs, {}, depth_left);
            if (depth_left(deepest) > 0) {
                path.push_back(deepest);
                continue;
            }
            for (const int input : inputs) {
                ++uses_left_[input];
            }
            scheduled[path.back()] = true;
            order.push_back(path.back());
            path.pop_back();
        }
        return order;
    }

    /// Allows for the worst that an operation can add: all its inputs and its result.
    [[nodiscard]] bool has_room_for(int position) const {
        const std::size_t added = inputs_of(position).size() + 1;
        const std::size_t operands = imports_.size() - scalars_ + stores_ + live_.size() + added;
        return within_limits(operands, scalars_, wide_scalars_,
                             length_ + operands + scalars_ + length_of(position), device_);
    }

    void take(int position) {
        const std::vector<int> inputs = inputs_of(position);
        for (const int input : inputs) {
            const bool is_new = !live_.contains(input) && imports_.insert(input).second;
            if (is_new && code_[input].code == op::scalar) {
                ++scalars_;
                wide_scalars_ += code_[input].type == dtype::complex128 ? 1 : 0;
            }
        }
        for (const int input : inputs) {
            if (--uses_left_[input] == 0) {
                live_.erase(input);
            }
        }
        members_.push_back(position);
        length_ += length_of(position);
        if (code_[position].code == op::store) {
            ++stores_;
        } else {
            live_.insert(position);
        }
    }

    void close_piece() {
        ir::statement next;
        const std::map<int, int> placed = ir::extract(
            whole_, members_, next, [&](int position) { return stored_.contains(position); },
            [&](int position) { return result_.add_access(next, stored_.at(position), op::load); });
        for (const int position : live_) {
            stored_[position] = result_.add_temporary(extents_, code_[position].type);
            result_.add_access(next, stored_[position], op::store, placed.at(position));
        }
        result_.add_piece(std::move(next));
        members_.clear();
        imports_.clear();
        live_.clear();
        length_ = scalars_ = wide_scalars_ = stores_ = 0;
    }

    const ir::statement& whole_;
    const std::vector<ir::instruction>& code_;
    const shape& extents_;
    const ir::target& device_;
    split_statement& result_;
    std::vector<int> uses_left_;
    std::map<int, int> stored_; ///< The temporary that holds an instruction's value.

    // The piece being filled.
    std::vector<int> members_;
    std::set<int> imports_; ///< Leaves, and values from earlier pieces.
    std::set<int> live_;    ///< Members that something outside the piece has yet to use.
    std::size_t length_ = 0;
    std::size_t scalars_ = 0;
    std::size_t wide_scalars_ = 0;
    std::size_t stores_ = 0;
};

} // namespace

int split_statement::add_temporary(const shape& extents, dtype type) {
    temporaries.push_back({ir::contiguous_layout(extents), type, 0});
    return ~(first_number_ + static_cast<int>(temporaries.size()) - 1);
}

int split_statement::add_access(ir::statement& piece, int source, op role, int stored,
                                const layout* where) const {
    const temporary& value = temporary_at(source);
    return piece.add_operand({.memory = nullptr,
                              .where = where != nullptr ? where : &value.where,
                              .type = value.type,
                              .role = role,
                              .source = source},
                             stored);
}

void split_statement::add_piece(ir::statement piece) {
    const auto note_uses = [&](const auto& values) {
        for (const auto& one : values) {
            if (~one.source >= first_number_) {
                temporaries[~one.source - first_number_].last_piece = pieces.size();
            }
        }
    };
    note_uses(piece.operands);
    note_uses(piece.buffers);
    pieces.push_back(std::move(piece));
}

bool within_limits(std::size_t operands, std::size_t scalars, std::size_t wide_scalars,
                   std::size_t instructions, const ir::target& device) {
    // An operand is a pointer, an offset and an int3. A scalar may be padded up to the next int3,
    // and a wide one, of 16 bytes, up to its own alignment.
    constexpr std::size_t fixed_bytes = 96;
    constexpr std::size_t fixed_arguments = 8;
    return instructions <= most_instructions &&
           fixed_bytes + 32 * operands + 8 * scalars + 16 * wide_scalars <=
               static_cast<std::size_t>(device.max_argument_bytes) &&
           fixed_arguments + 3 * operands + scalars <=
               static_cast<std::size_t>(device.max_arguments);
}

bool fits_one_kernel(const ir::statement& whole, const ir::target& device) {
    const shape& extents = whole.extents();
    for (auto other = whole.operands.rbegin() + 1;
         other != whole.operands.rend() && other->role == op::store; ++other) {
        if (other->where->shape != extents) {
            return false;
        }
    }
    const auto wide = std::ranges::count(whole.scalars, dtype::complex128, &ir::typed_value::type);
    return within_limits(whole.operands.size() + whole.buffers.size(), whole.scalars.size(),
                         static_cast<std::size_t>(wide), whole.code.instructions.size(), device);
}

split_statement split(const ir::statement& whole, const ir::target& device, int first_number) {
    split_statement result{first_number};
    std::vector<shape> done;
    for (const ir::strided_operand& operand : whole.operands) {
        if (operand.role == op::store && std::ranges::count(done, operand.where->shape) == 0) {
            done.push_back(operand.where->shape);
            splitter{whole, operand.where->shape, device, result}.run();
        }
    }
    return result;
}

} // namespace kiln::detail::plan
