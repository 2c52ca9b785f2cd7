// Which line of the user's program has called kiln.
#pragma once

#include <array>
#include <cstdint>
#include <string>

namespace kiln::detail {

/// The return addresses on the stack. Keeping them is cheap, but looking up their lines is slow.
class call_site {
public:
    static call_site here() noexcept;

    /// Such as `main.cpp:12`. Empty unless the caller was compiled with `-g`, and kiln with
    /// libbacktrace.
    [[nodiscard]] std::string file_and_line() const;

    /// `file_and_line` as a line to append to a message. It is empty if the place is unknown.
    [[nodiscard]] std::string as_note() const;

private:
    std::array<std::uintptr_t, 48> calls_{};
    std::size_t count_ = 0;
};

} // namespace kiln::detail
