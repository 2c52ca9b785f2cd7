#include <string>

#include "elementwise/libraries.hpp"

namespace perf {

namespace {

constexpr const char* kernels =
#include "by_hand.inc" // by_hand.cl, as a string literal.
    ;

constexpr std::size_t band = 64;

template <class Number>
std::string define(const std::string& name, Number value, const char* suffix = "") {
    return "#define " + name + ' ' + std::to_string(value) + suffix + '\n';
}

std::string source_for(const raw_arrays& arrays) {
    cl_uint width = 0;
    check_status("asking for the vector width",
                 clGetDeviceInfo(arrays.device.id(), CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT,
                                 sizeof width, &width, nullptr));
    return define("SIDE", arrays.data.side) + define("BAND", band) +
           define("WIDTH", width >= 16 ? 16 : 8) + define("SCALE", scale, "f") +
           define("DIFFUSION", diffusion, "f") + define("BRIGHTENING", brightening) + kernels;
}

class hand_library final : public raw_library {
public:
    using raw_library::raw_library;

    std::function<void()> starter(job which) override {
        const raw_buffer& c = arrays().c;
        const raw_buffer& a = arrays().a;
        switch (which) {
        case job::contiguous:
            return launcher("contiguous", c, a);
        case job::odd_offsets:
            return launcher("odd_offsets", c, a);
        case job::reversed:
            return launcher("reversed", c, a);
        case job::row:
            return launcher("row", c, a);
        case job::column:
            return launcher("column", c, a);
        case job::transposed:
            return launcher("transposed", c, a);
        case job::narrow_rows:
            return launcher("narrow_rows", c, a);
        case job::saturate:
            return launcher("saturate", c, arrays().pixels);
        case job::saturate_odd:
            return launcher("saturate_odd", c, arrays().pixels);
        case job::transcendental:
            return launcher("transcendental", c, a);
        case job::stencil:
            return launcher("stencil", c, a);
        case job::heat_in_place:
            return [save = launcher("copy", spare_, c), step = launcher("stencil", c, spare_)] {
                save();
                step();
            };
        case job::permute:
            break;
        }
        return {};
    }

private:
    std::function<void()> launcher(const char* name, const raw_buffer& to, const raw_buffer& from) {
        const raw_kernel kernel = arrays().device.build(source_for(arrays()), name);
        kernel.set_arguments(to, from, arrays().b);
        return [this, kernel] { arrays().device.launch(kernel, arrays().data.side / band, 1); };
    }

    raw_buffer spare_ = arrays().device.allocate(arrays().data.pixels.size());
};

} // namespace

std::unique_ptr<library> by_hand(const raw_arrays& arrays) {
    return std::make_unique<hand_library>(arrays);
}

} // namespace perf
