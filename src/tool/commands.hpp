// The parts of the `kiln` command.
#pragma once

#include <cstdint>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

namespace kiln::detail::tool {

/// A command line that makes no sense.
class usage_error : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// `kiln cache`, with the words that follow it.
void run_cache_command(std::span<const std::string_view> words);

/// `kiln check`. Throws, after the last case, if any has failed.
void check_device();

/// Such as "1.5 MiB".
std::string readable_size(std::uint64_t bytes);

} // namespace kiln::detail::tool
