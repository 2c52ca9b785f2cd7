// For libFuzzer, and for the seeded mutations of npy_header_test.cpp. Any bytes must give either an
// `io_error` in plain ASCII, or a header that agrees with itself and survives being written again.
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

#include <kiln/detail/layout.hpp>
#include <kiln/error.hpp>

#include "io/npy_header.hpp"

namespace {

void require(bool condition, const char* claim) {
    if (!condition) {
        throw std::logic_error{claim};
    }
}

} // namespace

/// Returns 0, as libFuzzer requires.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    namespace detail = kiln::detail;
    detail::io::npy_header header;
    try {
        header = detail::io::parse_npy_header("fuzz", {reinterpret_cast<const char*>(data), size});
    } catch (const kiln::io_error& refusal) {
        const std::string_view message = refusal.what();
        require(message.size() < 500 &&
                    std::ranges::all_of(message, [](char c) { return c >= ' ' && c <= '~'; }),
                "a message is short and plain");
        return 0;
    }
    require(header.data_offset <= size, "the header lies inside the input");
    require(header.data_bytes / size_of(header.type) ==
                static_cast<std::uint64_t>(detail::element_count(header.extents)),
            "the size follows from the shape");
    const std::string written = detail::io::format_npy_header(header.type, header.extents);
    const detail::io::npy_header again = detail::io::parse_npy_header("fuzz", written);
    require(again.type == header.type && again.extents == header.extents &&
                again.data_offset == written.size() && written.size() % 64 == 0,
            "a header can be written again");
    return 0;
}
