// Statements that wait to be issued, in a few bytes each.
#pragma once

#include <bitset>
#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "device/command.hpp"
#include "device/storage.hpp"
#include "schedule/pattern.hpp"

namespace kiln::detail::schedule {

/// Where an operand, or the memory of a gather, lies in one statement.
struct place {
    static constexpr int no_buffer = -1;

    std::int64_t offset;
    int buffer; ///< In `statement_list::buffers`.
    ir::storage_use use;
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
        bool has_died = false;   ///< An array in it was destroyed, and another may have its place.
        bool is_dead = false;    ///< Nothing will read what the list leaves in it.
        bool is_counted = false; ///< In the storage's `pending_uses`.
        bool is_written = false;
        bool is_read_first = false;
        bool is_overwritten_first = false;

        /// What the statements do with it, taken together.
        [[nodiscard]] ir::storage_use use() const noexcept {
            using enum ir::storage_use;
            return !is_written            ? read
                   : is_read_first        ? update
                   : is_overwritten_first ? write_all
                                          : write_part;
        }
    };

    /// A recorded list holds on to the scalars that follow a param or a random draw.
    explicit statement_list(bool is_recorded) noexcept : is_recorded_{is_recorded} {}
    statement_list(statement_list&&) noexcept = default;
    statement_list& operator=(statement_list&&) = delete;
    ~statement_list() { clear(); }

    void push(const pattern& form, const ir::statement& work);
    /// Whether `work` is `earlier` again, but for its scalars.
    [[nodiscard]] bool is_repeat(const statement& earlier,
                                 const ir::statement& work) const noexcept;
    /// Appends such a repeat, which shares the places of `earlier`.
    void push_repeat(statement earlier, const ir::statement& work);
    /// Each `push` is followed by one of these two, which keep the statement or take it back.
    void commit() noexcept;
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

    /// Notes that the last statement has moved an array, if it writes to `fresh`.
    void note_move(storage& old, const storage& fresh);

    /// Lists each storage that statement `first` or a later one initialises. It maps to the storage
    /// that held the same array before these statements, or to null if the array is new.
    using origin_map = std::map<const storage*, const storage*>;
    void find_origins(std::size_t first, origin_map& origins) const;

    /// What `one` reads and writes. The list must have at most 32 buffers.
    [[nodiscard]] runtime::dataflow::statement flow_of(const statement& one) const noexcept;

    /// Makes `work` the statement `one` again. It points into `layouts`.
    void restore(const statement& one, ir::statement& work, std::vector<layout>& layouts) const;

    std::vector<statement> statements;
    std::vector<buffer> buffers;

private:
    struct array_move {
        std::size_t statement;
        const storage* old;
        const storage* fresh;
        storage_ptr owner; ///< Of `old`, unless that is among the buffers.
    };

    static constexpr std::size_t buckets = 256;
    static std::size_t bucket_of(const storage* memory) noexcept {
        return memory->serial % buckets;
    }

    int hold(storage* memory);
    void push_scalars(const ir::statement& work);

    bool is_recorded_;
    std::vector<place> places_;
    std::vector<ir::element_bytes> scalars_;
    std::vector<node_ptr> sources_; ///< One for each scalar, or none at all.
    std::vector<array_move> moves_;
    std::bitset<buckets> may_hold_; ///< It spares most new buffers a search.
    std::size_t buffers_before_last_ = 0;
};

} // namespace kiln::detail::schedule
