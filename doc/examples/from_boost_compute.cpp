// Code for doc/from-boost-compute.md.
#include <iostream>
#include <vector>

#include <boost/compute/algorithm/reverse.hpp>
#include <boost/compute/algorithm/transform.hpp>
#include <boost/compute/container/vector.hpp>
#include <boost/compute/lambda.hpp>

#include <kiln/compute.hpp>
#include <kiln/count_builds.hpp>

namespace bc = boost::compute;

namespace {

void add_scalar(bc::vector<float>& values, float scalar, bc::command_queue& queue) {
    kiln::as_view(values, queue) += scalar;
}

void viewing(bc::command_queue& queue) {
    const std::vector<float> host{1, 2, 3, 4, 5, 6};
    bc::vector<float> values{host.begin(), host.end(), queue};

    const kiln::compile_counter counter;
    for (int i = 0; i < 1000; ++i) {
        add_scalar(values, static_cast<float>(i), queue);
    }
    std::cout << counter.compiles() << " compile\n";

    const auto matrix = kiln::reshape(kiln::as_view(values, queue), {2, 3});
    std::cout << matrix(kiln::_, 1) << '\n';
}

void handing_over(bc::command_queue& queue) {
    const kiln::scope shared{kiln::context_of(queue)}; // new arrays go to this queue's context
    kiln::array<int> m{{1, 2, 3}, {4, 5, 6}};
    const auto [first, last] = kiln::iterators_of(m(1));
    m *= 10;
    bc::reverse(first, last, queue);
    std::cout << m << '\n';
}

void with_arguments(bc::command_queue& queue) {
    const kiln::scope shared{kiln::context_of(queue)};
    kiln::array<float> m{{1, 1, 1}, {2, 2, 2}};

    const kiln::compile_counter counter;
    for (int j = 0; j < 3; ++j) {
        const auto [first, last] = kiln::argument_range(m(kiln::_, j));
        const float gain = 0.5F * static_cast<float>(j);
        bc::transform(first, last, first, bc::lambda::_1 * kiln::argument<"gain">(gain), queue);
    }
    std::cout << counter.compiles() << " build\n" << m << '\n';
}

} // namespace

int main() {
    const bc::device device = kiln::queue_of(kiln::current_context()).get_device();
    bc::command_queue queue{bc::context{device}, device};
    viewing(queue);
    handing_over(queue);
    with_arguments(queue);
}
