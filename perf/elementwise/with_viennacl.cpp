#include <viennacl/matrix.hpp>
#include <viennacl/vector.hpp>

#include "elementwise/libraries.hpp"

namespace perf {

namespace {

using vector = viennacl::vector_base<float>;
using matrix = viennacl::matrix_base<float>;

/// ViennaCL has no broadcasting, no negative strides and no saturation.
class vienna_library final : public raw_library {
public:
    explicit vienna_library(const raw_arrays& shared) : raw_library{shared} {
        viennacl::ocl::setup_context(0, shared.device.context(), shared.device.id(),
                                     shared.device.queue());
    }

    std::function<void()> starter(job which) override {
        switch (which) {
        case job::contiguous:
            return [this] { add_scaled(0); };
        case job::odd_offsets:
            return [this] { add_scaled(1); };
        case job::transposed:
            return [this] { add_transposed(); };
        case job::transcendental:
            return [this] { waves(); };
        case job::stencil:
            return [this] { stencil(); };
        default:
            return {};
        }
    }

private:
    [[nodiscard]] vector range(const raw_buffer& memory, std::size_t first = 0,
                               std::size_t left_out = 0) const {
        return vector{memory.get(), arrays().data.count - left_out, first};
    }

    [[nodiscard]] matrix block(const raw_buffer& memory, std::size_t top = 0, std::size_t left = 0,
                               std::size_t left_out = 0) const {
        const std::size_t side = arrays().data.side;
        return matrix{memory.get(),
                      viennacl::context{},
                      side - left_out,
                      top,
                      1,
                      side,
                      side - left_out,
                      left,
                      1,
                      side,
                      true};
    }

    void add_scaled(std::size_t shift) const {
        range(arrays().c, shift, 3 * shift) = range(arrays().a, 2 * shift, 3 * shift) +
                                              scale * range(arrays().b, 3 * shift, 3 * shift);
    }

    void add_transposed() const {
        matrix c = block(arrays().c);
        c = viennacl::trans(block(arrays().b));
        c += block(arrays().a);
    }

    // Each step is a kernel of its own. Spelling them out spares ViennaCL its temporaries.
    void waves() const {
        namespace linalg = viennacl::linalg;
        const vector a = range(arrays().a);
        vector c = range(arrays().c);
        vector spare = range(spare_);
        c = linalg::element_prod(a, a);
        c *= -1.0F;
        c = linalg::element_exp(c);
        spare = linalg::element_sin(range(arrays().b));
        c = linalg::element_prod(c, spare);
        spare = linalg::element_log(a);
        c += spare;
    }

    void stencil() const {
        const auto at = [&](std::size_t top, std::size_t left) {
            return block(arrays().a, top, left, 2);
        };
        matrix c = block(arrays().c, 1, 1, 2);
        c = (1 - 4 * diffusion) * at(1, 1);
        c += diffusion * at(2, 1) + diffusion * at(0, 1);
        c += diffusion * at(1, 2) + diffusion * at(1, 0);
    }

    raw_buffer spare_ = arrays().device.allocate(arrays().data.pixels.size());
};

} // namespace

std::unique_ptr<library> with_viennacl(const raw_arrays& arrays) {
    return std::make_unique<vienna_library>(arrays);
}

} // namespace perf
