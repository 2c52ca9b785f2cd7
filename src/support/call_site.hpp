// Which line of the user's program has called kiln.
#pragma once

#include <array>
#include <cstdint>
#include <string>

namespace kiln::detail {

/// The addresses of the calls that lead here. Keeping them is cheap, and naming them is not.
class call_site {
public:
    static call_site here() noexcept;

    /// Such as `main.cpp:12`. Empty unless the caller was compiled with `-g`, and kiln with
    /// libbacktrace.
    [[nodiscard]] std::string file_and_line() const;

    /// The same as a further line of a message.
    [[nodiscard]] std::string as_note() const;

private:
    std::array<std::uintptr_t, 48> calls_{};
    std::size_t count_ = 0;
};

} // namespace kiln::detail
