// Brings operands into the contiguous form that the library's own kernels read.
#pragma once

#include <optional>

#include "array/graph_lock.hpp"
#include "array/node.hpp"
#include "array/threads.hpp"

namespace kiln::detail {

/// Compiles the program that copies arrays of `type`. An algorithm that copies some layouts calls
/// this for the others, so that a new layout never compiles.
void prepare_copy(const char* operation, context_state& context, dtype type);

/// The elements of `value` as `type`, side by side in C order from `layout.offset` on: its own
/// storage if they lie so already, and otherwise a new array.
view_data contiguous(const char* operation, context_state& context, const operand& value,
                     dtype type);

/// Whether work that a library program would do should be a reduction of `length` elements for
/// each of `outputs` instead. Inside a batch or a recording a small one is, since it ends no run.
bool is_quicker_as_statement(const context_state& context, std::int64_t outputs,
                             std::int64_t length);

/// While it lives, the `data` of a value stays where it is. That of a named element could otherwise
/// be overwritten, and preserved elsewhere, by another thread.
class readable {
public:
    explicit readable(const operand& value)
        : data_{value.data}, load_{value.expression},
          whole_{is_pinned()
                     ? std::optional<runtime::storage_lock>{std::in_place,
                                                            [this](runtime::storage_lock::use_list&
                                                                       uses) {
                                                                list_reads({&load_, 1}, uses);
                                                            }}
                     : std::nullopt},
          pinned_{{&load_, is_pinned() ? 1U : 0U}} {}

    [[nodiscard]] bool is_contiguous() const {
        return data_ != nullptr && ir::is_contiguous(data_->layout);
    }

private:
    [[nodiscard]] bool is_pinned() const noexcept { return data_ != nullptr && load_ != nullptr; }

    const view_data* data_;
    node* load_;
    std::optional<runtime::storage_lock>
        whole_; ///< A thread must not wait for one while it pins a node.
    reading pinned_;
};

inline operand operand_of(const view_data& data, dtype type) noexcept {
    return {.type = {type}, .data = &data};
}

} // namespace kiln::detail
