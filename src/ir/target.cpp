#include "ir/target.hpp"

#include <algorithm>
#include <bit>

#include "ir/function.hpp"

namespace kiln::detail::ir {

namespace {

/// `value`, clamped between `least` and `most`, and then rounded down to a power of two.
int power_within(int value, int least, int most) {
    return static_cast<int>(std::bit_floor(static_cast<unsigned>(std::clamp(value, least, most))));
}

} // namespace

bool has_vector_form(op code, dtype type) noexcept {
    return !is_complex(type) || code == op::sum || (!is_reduction(code) && code != op::sparse_row);
}

blocking blocking_for(const formula& code, const target& device) {
    int bytes_read = 0;
    int narrowest = 8;
    int widest = 1;
    bool holds_complex = false;
    // The last vector of a line repeats some elements, and a function that prints must not.
    bool has_vectors = !has_side_effects(code);
    blocking result;
    for (const instruction& operation : code.instructions) {
        if (operation.code == op::load || operation.code == op::store) {
            narrowest = std::min(narrowest, size_of(operation.type));
            widest = std::max(widest, size_of(operation.type));
        }
        holds_complex = holds_complex || is_complex(operation.type);
        has_vectors = has_vectors && has_vector_form(operation.code, operation.type);
        result.widest = std::max(result.widest, size_of(operation.type));
        bytes_read += operation.code == op::load ? size_of(operation.type) : 0;
    }
    bytes_read = std::max(bytes_read, widest);

    // Each element that a work-item takes is a copy of the body to compile, so long ones get few.
    const std::size_t length = length_of(code);
    const int most_copies = length > 96 ? 2 : length > 16 ? 16 : 32;
    const int native_width = power_within(device.float_vector_width, 1, 16);

    constexpr int largest_vector_bytes = 128;
    result.pack =
        std::min({std::max(16 / widest, native_width), most_copies, largest_vector_bytes / widest});
    result.shifts_packs =
        widest <= 2 && result.pack * narrowest >= 4 && code.scattered_buffer() < 0;
    // A GPU reaches the speed of memory once each work-item has about 32 bytes of reads in flight.
    // Each work-item also sets up its own random streams, so it takes more elements if it draws.
    const int bytes_each = holds(code, op::random_key) ? 128 : 32;
    result.packs =
        power_within(bytes_each / (result.pack * bytes_read), 1, most_copies / result.pack);
    // Strided reads often hit the cache, and each operand has to be located first, so a work-item
    // takes as many elements as its registers can hold.
    constexpr int register_bytes = 192;
    const int most_unroll = length > 32 ? 4 : bytes_read > 2 ? 8 : 16;
    result.unroll =
        power_within(register_bytes / bytes_read, 2, std::min(most_unroll, most_copies));
    if (has_side_effects(code)) {
        result.unroll = 1; // With more turns, a work-item may repeat an element.
    }
    // The widest vector of OpenCL C holds the parts of eight complex numbers.
    result.vector = !has_vectors     ? 1
                    : holds_complex  ? 8
                    : narrowest <= 2 ? 16
                                     : std::max(native_width, 8);
    result.short_row = 2 * result.vector;
    return result;
}

} // namespace kiln::detail::ir
