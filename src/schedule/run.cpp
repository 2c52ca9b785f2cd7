#include "schedule/run.hpp"

#include <algorithm>
#include <cstdlib>

#include "schedule/cost.hpp"

namespace kiln::detail::schedule {

namespace {

/// Whether the statement reaches each of its buffers at one offset only.
bool is_local(std::span<const place> places) noexcept {
    return std::ranges::all_of(places, [&](const place& one) {
        return one.buffer == place::no_buffer ||
               std::ranges::find(places, one.buffer, &place::buffer)->offset == one.offset;
    });
}

} // namespace

const char* run::add(const pattern& form, const ir::statement& work, const ir::target& device) {
    const std::size_t before = all.statements.size();
    if (length_ >= long_enough && (length_ >= 2 * long_enough || starts_period(form))) {
        return "the run before it is long enough";
    }
    if (streak_ >= long_streak && why_not_fused_ != nullptr && starts_period(form)) {
        return "the statements before it could fuse";
    }
    if (before > 0 && form.cannot_fuse != nullptr && form.cannot_reside != nullptr) {
        return why_not_fused_ == nullptr ? form.cannot_fuse : form.cannot_reside;
    }
    all.push(form, work);
    const char* const not_fused = why_not_fused_ != nullptr ? why_not_fused_
                                  : work.may_fuse           ? fused.add(all, device)
                                                            : reads_what_it_writes;
    const char* const not_resident =
        why_not_resident_ != nullptr ? why_not_resident_ : obstacle_to_residing();
    const bool ends_streak = why_not_fused_ == nullptr && streak_ >= long_streak;
    if (not_fused != nullptr && (not_resident != nullptr || ends_streak) && before > 0) {
        all.pop();
        return why_not_fused_ == nullptr ? not_fused : not_resident;
    }
    all.commit();
    why_not_fused_ = not_fused;
    why_not_resident_ = not_resident;
    if (not_resident == nullptr && std::ranges::find(recipes, &form.formula) == recipes.end()) {
        recipes.push_back(&form.formula);
        resident_length_ += form.formula.code.instructions.size();
    }
    count_last();
    expect_loop();
    return nullptr;
}

void run::add_alone(const pattern& form, const ir::statement& work) {
    all.push(form, work);
    all.commit();
    why_not_fused_ = why_not_resident_ = "it is in no batch";
}

void run::count_last() noexcept {
    const statement_list::statement& last = all.statements.back();
    const bool is_wide = last.form->steps.is_wide && why_not_resident_ == nullptr;
    length_ += is_wide && why_not_fused_ != nullptr ? 16 : 1;
    const bool could_fuse = is_wide && last.form->cannot_fuse == nullptr &&
                            is_local(all.places_of(last)) &&
                            (streak_ == 0 || (&last - 1)->form->extents == last.form->extents);
    streak_ = could_fuse ? streak_ + 1 : 0;
}

/// Looks a short way back for a statement like the last one. What followed that is likely to be
/// next.
void run::expect_loop() noexcept {
    constexpr std::size_t longest_period = 32;
    const std::size_t count = all.statements.size();
    const statement_list::statement& last = all.statements.back();
    expected_ = count;
    for (std::size_t period = 1; period < std::min(count, longest_period); ++period) {
        const statement_list::statement& earlier = all.statements[count - 1 - period];
        if (earlier.form == last.form &&
            all.places_of(earlier).back().buffer == all.places_of(last).back().buffer) {
            expected_ = count - period;
            return;
        }
    }
}

[[gnu::flatten]] bool run::add_repeat(const ir::statement& work) {
    if (expected_ >= all.statements.size() || length_ >= long_enough ||
        (streak_ >= long_streak && why_not_fused_ != nullptr) ||
        !all.is_repeat(all.statements[expected_], work)) {
        return false;
    }
    all.push_repeat(all.statements[expected_], work);
    if (why_not_fused_ == nullptr) {
        fused.add_instance(fused.member_of[expected_], all.places_of(all.statements.back()));
    }
    count_last();
    ++expected_;
    return true;
}

const char* run::obstacle_to_residing() const {
    constexpr std::size_t most_formulas = 32;
    constexpr std::size_t most_instructions = 768;
    const statement_list::statement& last = all.statements.back();
    const recipe& formula = last.form->formula;
    if (last.form->cannot_reside != nullptr) {
        return last.form->cannot_reside;
    }
    if (const std::span places = all.places_of(last); formula.scatters) {
        const place& target = places[last.form->operands.size() + formula.code.scattered_buffer()];
        if (std::ranges::count(places, target.buffer, &place::buffer) > 1) {
            return "it reads the array that it scatters to";
        }
    }
    if (std::ranges::any_of(all.places_of(last), [](const place& one) {
            return std::abs(one.offset) > largest_index;
        })) {
        return "it lies too far into its array";
    }
    const bool is_full = recipes.size() == most_formulas ||
                         resident_length_ + formula.code.instructions.size() > most_instructions;
    if (all.buffers.size() >= ir::resident_limits::buffers ||
        (is_full && std::ranges::find(recipes, &formula) == recipes.end())) {
        return "one kernel cannot take so many statements or arrays";
    }
    return nullptr;
}

bool run::starts_period(const pattern& form) const {
    const pattern* const previous = all.statements.back().form;
    if (why_not_fused_ == nullptr) {
        return std::ranges::find(fused.forms, &form) <=
               fused.forms.begin() + fused.member_of.back();
    }
    return std::ranges::find(recipes, &form.formula) <=
           std::ranges::find(recipes, &previous->formula);
}

void run::clear() noexcept {
    all.clear();
    fused.clear();
    recipes.clear();
    why_not_fused_ = why_not_resident_ = nullptr;
    expected_ = resident_length_ = length_ = streak_ = 0;
}

void run::finish() {
    // A second trip of a stencil cannot fuse with the first, so one trip takes the same program.
    if (why_not_fused_ == nullptr && fused.is_lone_stencil()) {
        why_not_fused_ = "it reads neighbouring elements";
    }
    if (why_not_fused_ == nullptr) {
        method_ = method::fused;
        fused.finish(all);
    } else {
        method_ = why_not_resident_ == nullptr ? method::resident : method::plain;
    }
}

} // namespace kiln::detail::schedule
