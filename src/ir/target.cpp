#include "ir/target.hpp"

#include <algorithm>
#include <bit>

namespace kiln::detail::ir {

blocking blocking_for(const formula& code, const target& device) {
    int bytes_read = 0;
    int narrowest = 8;
    int widest = 1;
    for (const instruction& operation : code.instructions) {
        if (operation.code == op::load || operation.code == op::store) {
            narrowest = std::min(narrowest, size_of(operation.type));
            widest = std::max(widest, size_of(operation.type));
        }
        bytes_read += operation.code == op::load ? size_of(operation.type) : 0;
    }
    bytes_read = std::max(bytes_read, widest);

    // A GPU reaches the speed of memory once each work-item has about 32 bytes of reads in flight.
    // Each element that a work-item takes is a copy of the body to compile, so long ones get few.
    constexpr int bytes_in_flight = 32;
    const int most_copies = code.instructions.size() > 96 ? 2 : 16;
    const auto enough = [&](int bytes_each, int least, int most) {
        const auto wanted =
            std::bit_ceil(static_cast<unsigned>(divide_up(bytes_in_flight, bytes_each)));
        return std::max(1, std::min(std::max(static_cast<int>(wanted), least), most));
    };
    const int native_width = static_cast<int>(
        std::bit_floor(static_cast<unsigned>(std::clamp(device.float_vector_width, 1, 16))));

    blocking result;
    result.pack = std::min(std::max(16 / widest, native_width), most_copies);
    result.packs = enough(2 * result.pack * bytes_read, 1, most_copies / result.pack);
    result.lanes = enough(bytes_read, bytes_read <= 32 ? 4 : 2, most_copies);
    result.vector = narrowest <= 2 ? 16 : std::max(native_width, 8);
    result.short_row = 8 * result.vector;
    return result;
}

} // namespace kiln::detail::ir
