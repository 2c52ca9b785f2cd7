// Consecutive statements that go to the device together, and the choice of how.
#pragma once

#include <cstdint>
#include <vector>

#include "schedule/fusion.hpp"
#include "schedule/statement_list.hpp"

namespace kiln::detail::schedule {

enum class method : std::uint8_t {
    fused,    ///< In registers, on the whole device.
    resident, ///< One after another, in a kernel that reads them from a table.
    plain,    ///< One statement, as it would run outside a batch.
};

/// Whether a statement joins depends on nothing but the distinct statements before it, so that the
/// number of trips does not change which programs a loop needs.
class run {
public:
    /// A run ends with its period once it has this many statements, which bounds its memory.
    /// A wide statement counts as several.
    static constexpr std::size_t long_enough = 1 << 16;
    /// So many wide statements in a row that could fuse are worth a run of their own.
    static constexpr std::size_t long_streak = 64;

    explicit run(bool is_recorded) noexcept : all{is_recorded} {}

    /// Returns null if it takes `work`, and otherwise why not. An empty run takes any statement.
    const char* add(const pattern& form, const ir::statement& work, const ir::target& device);

    /// Gives an empty run a statement that is to run as it would outside a batch.
    void add_alone(const pattern& form, const ir::statement& work);

    /// A quicker `add` for a loop that stays on the same elements: takes `work` if it is the
    /// statement that came at this point of the last trip.
    bool add_repeat(const ir::statement& work);

    /// Whether it can take nothing more, whatever comes.
    [[nodiscard]] bool is_lone() const noexcept {
        return why_not_fused_ != nullptr && why_not_resident_ != nullptr;
    }
    [[nodiscard]] bool empty() const noexcept { return all.statements.empty(); }
    void clear() noexcept;

    /// Makes the choice, once `all` knows which of its buffers died.
    void finish();

    [[nodiscard]] schedule::method method() const noexcept { return method_; }
    [[nodiscard]] const char* why_not_fused() const noexcept { return why_not_fused_; }
    [[nodiscard]] const char* why_not_resident() const noexcept { return why_not_resident_; }

    statement_list all;
    fusion fused;
    /// The distinct formulas in order of appearance, while the run can be resident.
    std::vector<const recipe*> recipes;

private:
    [[nodiscard]] const char* obstacle_to_residing() const;
    void expect_loop() noexcept;
    void count_last() noexcept;
    [[nodiscard]] bool starts_period(const pattern& form) const;

    const char* why_not_fused_ = nullptr;
    const char* why_not_resident_ = nullptr;
    std::size_t expected_ = 0; ///< The statement that the next is likely to repeat.
    std::size_t resident_length_ = 0;
    std::size_t length_ = 0; ///< To compare with `long_enough`.
    std::size_t streak_ = 0; ///< To compare with `long_streak`.
    schedule::method method_ = schedule::method::plain;
};

} // namespace kiln::detail::schedule
