#include "io/widen.hpp"

#include <cstring>

#include "ir/scalar.hpp"

namespace kiln::detail::io {

namespace {

template <class From, class To>
To widened(From value) {
    if constexpr (is_complex(dtype_of<To>) && !is_complex(dtype_of<From>)) {
        return static_cast<typename To::value_type>(value);
    } else {
        return static_cast<To>(value); // NOLINT(bugprone-signed-char-misuse): it is a number.
    }
}

} // namespace

void widen(dtype from, std::span<const std::byte> narrow, dtype to, std::span<std::byte> wide) {
    ir::visit_type(from, [&]<class From>(From /*type*/) {
        ir::visit_type(to, [&]<class To>(To /*type*/) {
            if constexpr (kind_of(dtype_of<From>) <= kind_of(dtype_of<To>) &&
                          sizeof(From) <= sizeof(To)) {
                const std::byte* const input = narrow.data();
                std::byte* const output = wide.data();
                for (std::size_t i = 0, count = wide.size() / sizeof(To); i < count; ++i) {
                    From value;
                    std::memcpy(&value, input + i * sizeof(From), sizeof(From));
                    const To result = widened<From, To>(value);
                    std::memcpy(output + i * sizeof(To), &result, sizeof(To));
                }
            }
        });
    });
}

} // namespace kiln::detail::io
