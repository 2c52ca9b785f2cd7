#include <boost/compute/algorithm/transform.hpp>
#include <boost/compute/function.hpp>
#include <boost/compute/iterator/buffer_iterator.hpp>
#include <boost/compute/lambda.hpp>

#include "elementwise/libraries.hpp"

namespace perf {

namespace {

namespace compute = boost::compute;
using compute::lambda::_1, compute::lambda::_2;

/// Boost.Compute has flat ranges only.
class compute_library final : public raw_library {
public:
    using raw_library::raw_library;

    std::function<void()> starter(job which) override {
        const auto float_at = compute::make_buffer_iterator<float>;
        const auto byte_at = compute::make_buffer_iterator<cl_uchar>;
        const std::size_t count = arrays().data.count;
        const std::size_t shift = which == job::odd_offsets || which == job::saturate_odd ? 1 : 0;
        switch (which) {
        case job::contiguous:
        case job::odd_offsets:
            return [=, this] {
                compute::transform(float_at(a_, 2 * shift), float_at(a_, count - shift),
                                   float_at(b_, 3 * shift), float_at(c_, shift), _1 + scale * _2,
                                   queue_);
            };
        case job::transcendental:
            return [=, this] {
                compute::transform(float_at(a_, 0), float_at(a_, count), float_at(b_, 0),
                                   float_at(c_, 0), waves_, queue_);
            };
        case job::saturate:
        case job::saturate_odd:
            return [=, this] {
                compute::transform(byte_at(pixels_, 2 * shift), byte_at(pixels_, pixels_.size()),
                                   byte_at(c_, shift), brighten_, queue_);
            };
        default:
            return {};
        }
    }

private:
    compute::command_queue queue_{arrays().device.queue()};
    compute::buffer a_{arrays().a.get()};
    compute::buffer b_{arrays().b.get()};
    compute::buffer c_{arrays().c.get()};
    compute::buffer pixels_{arrays().pixels.get()};
    compute::function<float(float, float)> waves_ =
        compute::make_function_from_source<float(float, float)>(
            "waves", "float waves(float a, float b) { return exp(-a * a) * sin(b) + log(a); }");
    compute::function<cl_uchar(cl_uchar)> brighten_ =
        compute::make_function_from_source<cl_uchar(cl_uchar)>(
            "brighten", "uchar brighten(uchar x) { return add_sat(x, (uchar)" +
                            std::to_string(brightening) + "); }");
};

} // namespace

std::unique_ptr<library> with_boost_compute(const raw_arrays& arrays) {
    return std::make_unique<compute_library>(arrays);
}

} // namespace perf
