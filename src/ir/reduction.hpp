// Statements that hold reductions.
//
// A reduction's operand has the shape of its input, and strides that lead to its result: 0 along
// the reduced axes. A `result` instruction reads that result through a layout of its own, as a
// load reads an array. So the axes are arguments, like all other strides.
#pragma once

#include <cstdint>
#include <vector>

#include "ir/target.hpp"

namespace kiln::detail::ir {

/// In these sets, bit `i` stands for axis, sink or operand `i`.
using axis_set = std::uint32_t;
using sink_set = std::uint32_t;
using operand_set = std::uint64_t;

constexpr bool contains(std::uint64_t set, int member) noexcept {
    return (set >> member & 1U) != 0;
}

/// A layout that numbers the elements along the `counted` axes of `extents` in C order, and has a
/// stride of 0 along the others.
layout numbering(const shape& extents, axis_set counted);

/// The axes that a reduction with the layout `where` does not reduce, apart from those of extent 1.
axis_set kept_axes(const layout& where) noexcept;

/// Whether the reduction gives an element's number rather than a value.
constexpr bool is_numbered(op code) noexcept { return code == op::argmin || code == op::argmax; }

constexpr bool is_product(op code) noexcept { return code == op::prod || code == op::prod_part; }

/// Whether the reduction carries an exponent beside its value. Without one, the product of every
/// second factor could overflow, although no running product does.
constexpr bool is_scaled(const instruction& reduction) noexcept {
    return is_product(reduction.code) && is_inexact(reduction.type);
}

/// The most bytes of running state that a reduction of `code` needs for one result.
int state_bytes_of(const formula& code) noexcept;

bool has_reductions(const formula& code) noexcept;

/// A reduction or a store: what a pass over the elements ends in.
struct sink {
    int instruction;
    int slot;          ///< Of its own operand.
    int pass;          ///< Later than that of every reduction whose result it reads.
    operand_set reads; ///< Its loads, positions and results.
    bool is_store;
};

/// The sinks of a formula. It keeps its working memory from one statement to the next.
class sink_list {
public:
    /// Lists the sinks of `code`, which has at most 64 operands, in the order of their passes. The
    /// stores are in the last pass.
    void find(const formula& code);

    [[nodiscard]] const sink& operator[](int number) const noexcept { return sinks_[number]; }
    [[nodiscard]] int size() const noexcept { return static_cast<int>(sinks_.size()); }
    [[nodiscard]] sink_set all() const noexcept { return (1U << sinks_.size()) - 1; }
    [[nodiscard]] sink_set in_pass(int pass) const noexcept;
    [[nodiscard]] int last_pass() const noexcept { return sinks_.back().pass; }
    [[nodiscard]] sink_set stores() const noexcept { return in_pass(last_pass()); }
    [[nodiscard]] operand_set reads_of(sink_set chosen) const noexcept;
    /// The operands that `chosen` write.
    [[nodiscard]] operand_set slots_of(sink_set chosen) const noexcept;
    /// The operands through which the results of `chosen` are read.
    [[nodiscard]] operand_set results_of(sink_set chosen) const noexcept;

    /// For the operand of a `result`, the sink that it reads; otherwise -1.
    [[nodiscard]] int producer_of(int slot) const noexcept { return producers_[slot]; }

private:
    struct cone {
        operand_set reads;
        int first_pass;
    };

    std::vector<sink> sinks_;
    std::vector<cone> cones_;
    std::vector<int> producers_;
};

/// The launch's own arguments in a reduction program. cl/reduce_*.cl, cl/nest.cl and cl/product.cl
/// say what each one means.
// clang-format off
#define KILN_REDUCTION_SETTINGS(X) \
    X(both, int, active) X(both, int, combining) X(both, long, first_partial) \
    X(both, long, partial_bytes) X(both, long, outputs) \
    X(both, int, reduced_table_axes) X(both, int, kept_table_axes) \
    X(gpu, long, length) X(gpu, long, length_each) X(gpu, int, length_parts) \
    X(gpu, long, rows) X(gpu, long, rows_each) X(gpu, long, inner_outputs) \
    X(gpu, int, group_outputs) X(gpu, int, output_shift) \
    X(gpu, int, group_length) X(gpu, int, length_shift) \
    X(gpu, int, group_rows) X(gpu, int, row_shift) \
    X(gpu, long, turn_gap) X(gpu, long, turn_rows) \
    X(nest, int, inner_length) X(nest, int, outer_turns) \
    X(product, long, columns) X(product, int, x_is_deep) X(product, int, y_is_deep) \
    X(cpu, long, width) X(cpu, long, height) X(cpu, int, tile_width) X(cpu, int, tile_height) \
    X(cpu, int, x_is_kept) X(cpu, int, y_is_kept) X(cpu, long, kept_across) \
    X(cpu, long, kept_down) X(cpu, long, reduced_across) X(cpu, long, reduced_down) \
    X(cpu, long, reduced_tiles) X(cpu, int, parts) X(cpu, long, tasks) X(cpu, int, slot_bytes) \
    X(cpu, int, stores_once)
// clang-format on

struct reduction_settings {
#define KILN_SETTING(form, type, name) std::int64_t name = 0;
    KILN_REDUCTION_SETTINGS(KILN_SETTING)
#undef KILN_SETTING
};

struct setting_info {
    enum class used_by : std::uint8_t { both, gpu, nest, product, cpu };

    used_by form;
    const char* type;
    const char* name;
    std::int64_t reduction_settings::*value;
};

inline constexpr std::array setting_table{
#define KILN_SETTING(form, type, name)                                                             \
    setting_info{setting_info::used_by::form, #type, #name, &reduction_settings::name},
    KILN_REDUCTION_SETTINGS(KILN_SETTING)
#undef KILN_SETTING
};

/// Whether the device takes all the arguments of this entry point of a reduction program.
bool reduction_arguments_fit(const formula& code, entry kind, const target& device);

reduction_blocking reduction_blocking_for(const formula& code, const target& device);

} // namespace kiln::detail::ir
