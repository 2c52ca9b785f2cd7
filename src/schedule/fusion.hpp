// Finds the period of statements that touch only their own element, as they arrive.
#pragma once

#include <cstdint>
#include <vector>

#include "ir/target.hpp"
#include "schedule/locality.hpp"
#include "schedule/statement_list.hpp"

namespace kiln::detail::schedule {

inline constexpr const char* reads_what_it_writes =
    "it reads elements that it also writes, not one for one";

/// A member is a pattern on certain buffers, at any offsets. So a loop over rows has one member,
/// however often it goes round.
class fusion {
public:
    /// Where a variable lives.
    struct home {
        const pattern::operand* operand;
        place first; ///< Tables count offsets from here.
        std::int64_t latest_offset;
    };

    /// Takes in the last statement of `all`, whose others it has. Otherwise it returns the reason,
    /// and takes no more.
    const char* add(const statement_list& all, const ir::target& device);
    /// Takes in a statement that is known to fit, as one that it has taken before does.
    void add_instance(std::uint8_t member, std::span<const place> places);
    void clear() noexcept;

    /// Marks the temporaries, once `all` knows which of its buffers died.
    void finish(const statement_list& all) noexcept;

    /// Whether it is one statement that reads an array at an element and at its neighbour.
    [[nodiscard]] bool is_lone_stencil() const;

    ir::period period;
    std::vector<home> homes;             ///< For each variable.
    std::vector<const pattern*> forms;   ///< For each member.
    std::vector<std::uint8_t> member_of; ///< For each statement.

private:
    [[nodiscard]] bool is_instance(std::size_t member, const pattern& form,
                                   std::span<const place> places) const noexcept;
    bool add_member(const pattern& form, std::span<const place> places, const ir::target& device);
    int variable_for(const pattern::operand& operand, const place& where);

    std::vector<buffer_uses> uses_; ///< For each buffer.
    std::size_t scalars_ = 0;
    std::size_t wide_scalars_ = 0;
    std::size_t length_ = 0;
};

} // namespace kiln::detail::schedule
