// The two kinds of program that run many statements, and the tables that steer them. A table is
// made of 32-bit words, in rows of one length.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "ir/statement.hpp"

namespace kiln::detail::ir {

/// Bit `i` stands for variable `i`, or for member `i`.
using bit_set = std::uint32_t;

/// The distinct statements, or *members*, of a fused run. In such a run a work-item touches only
/// its own element of each array. One *round* runs any subset of the members, in order.
struct period {
    /// An element of an array, or a position, that a work-item holds in a register.
    struct variable {
        dtype type;
        bool is_position;
        bool is_read_first;
        bool is_written;
        bool is_temporary; ///< Its array has died, so a single round does not store it.
    };

    struct member {
        const formula* code;
        int first_role; ///< Where its operands start in `roles`.
    };

    static constexpr int most_members = 32;
    static constexpr int most_variables = 32;

    std::vector<variable> variables;
    std::vector<member> members;
    std::vector<int> roles; ///< The variable of each operand of each member.
};

/// One round of every member as an ordinary statement, with the members' scalars in order.
class joined_round {
public:
    /// The caller fills in the operands' memory and layouts, and the scalars' values.
    void join(const period& repeated);

    statement work;
    std::vector<int> variable_of; ///< For each operand.

private:
    std::vector<int> placed_; ///< Where each instruction of one member went.
};

/// Where the words lie in a round's row, which has three bit sets, each variable's offset, and the
/// members' scalars.
struct round_row {
    static constexpr int loads = 0;  ///< The variables to read before the round.
    static constexpr int active = 1; ///< The members to run.
    static constexpr int saves = 2;  ///< The variables to write after it.
    static constexpr int offsets = 3;

    void lay_out(const period& repeated);

    std::vector<int> scalars;      ///< The word of each one.
    std::vector<int> first_scalar; ///< Where each member's entries start in `scalars`.
    int words = 0;
};

/// CPU form: how many vectors a work-item takes through the rounds together.
int vectors_in_flight(const period& repeated) noexcept;

/// What a resident kernel can do in one step: run a formula over three axes, and either store its
/// values or reduce them along one axis.
///
/// A step's row starts with its `step_head` and its extents. Then come each operand's offset and
/// three strides, a reduction's `step_split`, each operand's buffer, each gathered buffer with its
/// offset, and the scalars.
struct step_kind {
    step_kind(formula computed, op reducing);

    /// In a reduction, the first store is the value, and a second is its number or its exponent.
    formula code;
    op reduction; ///< `op::store` for none.
    std::string key = static_cast<char>(reduction) + key_of(code);
    std::vector<instruction> operands;
    int first_buffer = 0;
    int first_gathered = 0;
    int gathered = 0;
    std::vector<int> scalars; ///< The word of each one.
    int words = 0;            ///< A multiple of four.

    [[nodiscard]] bool reduces() const noexcept { return reduction != op::store; }
    /// The word with the offset of an operand, which its strides follow.
    static constexpr std::size_t walk_of(std::size_t slot) noexcept { return 4 + 4 * slot; }
};

/// The parts of a row's first word.
struct step_head {
    static constexpr std::uint32_t is_last = 1;   ///< A reduction gives results, not partial ones.
    static constexpr std::uint32_t is_wide = 2;   ///< All the groups of a grid share it.
    static constexpr std::uint32_t waits = 4;     ///< The groups first wait for each other.
    static constexpr std::uint32_t one_check = 8; ///< The unit of the count of earlier checks.
    /// The unit of the kind's number. That has the top bits, since Oclgrind misreads a `switch` on
    /// the bottom ones.
    static constexpr std::uint32_t one_kind = 1 << 22;
};

/// How a step reduces. The GPU form cuts each line into parts, and the store's stride along x is
/// then the distance between their partial results.
struct step_split {
    /// GPU form: the length of a part of a line. CPU form: the vectors added up in registers.
    std::int32_t each = 16;
    std::int32_t parts = 1; ///< GPU form.
    /// GPU form: the work-items that share a part. CPU form: the vectors of a row that are read
    /// before the next rows are.
    std::int32_t team = 1;
    std::int32_t down = 0; ///< CPU form: whether it reduces along y, and not along x.
};

/// The constants of a resident program.
struct resident_limits {
    static constexpr int buffers = 32;        ///< Arguments; the first is scratch memory.
    static constexpr int staged_words = 2048; ///< GPU form: of the table, in local memory.
    static constexpr int unroll = 4;          ///< GPU form: elements of a row for a work-item.
    static constexpr int group = 512;         ///< GPU form: the largest work-group.
    static constexpr int largest_team = 64;   ///< CPU form.
};

/// The length of every row in a program of these kinds.
int row_words(std::span<const step_kind* const> kinds) noexcept;

} // namespace kiln::detail::ir
