#include "plan/library.hpp"

#include <algorithm>
#include <stdexcept>

#include "cache/tally.hpp"
#include "support/arithmetic.hpp"
#include "support/text.hpp"

namespace kiln::detail::plan {

library_program::library_program(context_state& context, codegen::library_key key)
    : context_{context} {
    do {
        program_ = context.programs().get(key);
        sizes_ = codegen::sizes_for(key, device());
        key.largest_group = program_->binary->group_limit();
    } while (key.largest_group < sizes_.group);
}

std::int64_t library_program::groups_to_fill_device() const noexcept {
    return std::int64_t{device().compute_units} * (device().cpu_form ? 4 : 24);
}

std::int64_t library_program::groups_for_each(std::int64_t count) const noexcept {
    return device().cpu_form ? std::min(count, groups_to_fill_device())
                             : divide_up(count, sizes_.group);
}

void library_program::enqueue(std::string_view kernel, std::int64_t groups,
                              std::span<const runtime::argument> arguments) const {
    const auto& entries = program_->text->entries;
    const auto entry = std::ranges::find(entries, kernel, &codegen::entry_point::name);
    if (entry == entries.end()) {
        fail<std::logic_error>("kiln has no kernel ", kernel, " in ", program_->text->description);
    }
    if (groups == 0) {
        return;
    }
    const std::array<std::size_t, 3> local{static_cast<std::size_t>(sizes_.group), 1, 1};
    const std::array<std::size_t, 3> global{static_cast<std::size_t>(groups) * local[0], 1, 1};
    context_.stream().launch(*program_->kernels[entry - entries.begin()], arguments,
                             {1, global, local});
    cache::count_launch();
}

} // namespace kiln::detail::plan
