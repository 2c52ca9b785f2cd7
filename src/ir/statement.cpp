#include "ir/statement.hpp"

#include <algorithm>
#include <functional>
#include <limits>
#include <string_view>

#include "support/text.hpp"

namespace kiln::detail::ir {

static_assert(std::has_unique_object_representations_v<instruction>);

std::size_t hash_of(const formula& code) noexcept {
    const auto bytes = std::as_bytes(std::span{code.instructions});
    const std::hash<std::string_view> hash_text;
    const std::size_t hash = hash_text({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
    return code.tags.empty() ? hash : hash ^ hash_text(code.tags);
}

std::string key_of(const formula& code) {
    const auto bytes = std::as_bytes(std::span{code.instructions});
    return concat(code.instructions.size(), ' ', code.tags.size(), ' ', code.tags)
        .append(reinterpret_cast<const char*>(bytes.data()), bytes.size());
}

bool holds(const formula& code, op wanted) noexcept {
    return std::ranges::count(code.instructions, wanted, &instruction::code) != 0;
}

bool has_side_effects(const formula& code) noexcept {
    return std::ranges::any_of(code.instructions, &instruction::prints);
}

void statement::name(int position, std::string_view tag) {
    instruction& named = code.instructions[position];
    if (named.tag == 0 && !tag.empty() &&
        code.tags.size() < std::numeric_limits<std::uint16_t>::max()) {
        named.tag = static_cast<std::uint16_t>(code.tags.size() + 1);
        code.tags.append(tag).push_back('\0');
    }
}

} // namespace kiln::detail::ir
