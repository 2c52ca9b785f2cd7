// Statements that wait to be issued, in a few bytes each.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "schedule/pattern.hpp"
#include "device/storage.hpp"

namespace kiln::detail::schedule {

/// Where an operand, or the memory of a gather, lies in one statement.
struct place {
    static constexpr int no_buffer = -1;

    std::int64_t offset;
    int buffer;          ///< In `statement_list::buffers`.
    std::uint32_t token; ///< The low bits of the view's.
};

class statement_list {
public:
    struct statement {
        const pattern* form;
        std::uint32_t first_place; ///< Its operands, and then its gathered buffers.
        std::uint32_t first_scalar;
    };

    struct buffer {
        storage_ptr memory;
        bool has_died = false; ///< An array in it was destroyed, and another may have its place.
        bool is_dead = false;  ///< Nothing will read what the list leaves in it.
    };

    /// `keeps_sources` says to hold on to the scalars that follow a param or a random draw.
    void push(const pattern& form, const ir::statement& work, bool keeps_sources);
    /// Whether `work` is `earlier` again, but for its scalars.
    [[nodiscard]] bool is_repeat(const statement& earlier,
                                 const ir::statement& work) const noexcept;
    /// Appends such a repeat, which shares the places of `earlier`.
    void push_repeat(statement earlier, const ir::statement& work, bool keeps_sources);
    /// Takes back the last `push`.
    void pop() noexcept;
    /// Empties it and keeps its memory.
    void clear() noexcept;

    /// The position of `memory` in `buffers`, or `place::no_buffer`.
    [[nodiscard]] int find(const storage* memory) const noexcept;

    [[nodiscard]] std::span<const place> places_of(const statement& one) const noexcept {
        return {places_.data() + one.first_place,
                one.form->operands.size() + one.form->buffers.size()};
    }
    [[nodiscard]] storage* memory_of(const place& where) const noexcept {
        return where.buffer != place::no_buffer ? buffers[where.buffer].memory.get() : nullptr;
    }
    [[nodiscard]] ir::typed_value scalar_of(const statement& one, int slot) const noexcept {
        const std::size_t position = one.first_scalar + slot;
        return {scalars_[position], one.form->scalars[slot],
                sources_.empty() ? nullptr : sources_[position].get()};
    }

    /// Calls `visit` with the memory of each operand, and whether it is written.
    template <class Visit>
    void for_each_storage(const Visit& visit) const {
        for (const statement& one : statements) {
            const place* next = places_of(one).data();
            for (const pattern::operand& operand : one.form->operands) {
                visit(memory_of(*next++), operand.role == op::store);
            }
            for (int slot = 0; slot < std::ssize(one.form->buffers); ++slot) {
                visit(memory_of(*next++), slot == one.form->formula.code.scattered_buffer());
            }
        }
    }

    /// Makes `work` the statement `one` again. It points into `layouts`.
    void restore(const statement& one, ir::statement& work, std::vector<layout>& layouts) const;

    std::vector<statement> statements;
    std::vector<buffer> buffers;

private:
    int hold(storage* memory);
    void push_scalars(const ir::statement& work, bool keeps_sources);

    std::vector<place> places_;
    std::vector<ir::element_bytes> scalars_;
    std::vector<node_ptr> sources_; ///< One for each scalar, or none at all.
    std::size_t buffers_before_last_ = 0;
};

} // namespace kiln::detail::schedule
