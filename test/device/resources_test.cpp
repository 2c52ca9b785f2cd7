// What a warm statement costs: no host allocation, no new OpenCL object, and a bounded queue.
#include <cstdlib>
#include <new>
#include <tuple>

#include "support/checks.hpp"
#include "support/layouts.hpp"
#include "support/opencl_spy.hpp"

using namespace kiln_test;
using floats = kiln::array<float>;

namespace {

/// For each thread, because a driver's own threads allocate.
thread_local int allocations = 0;

/// Enough calls to go round the queue's depth.
template <class Statement>
void check_costs_nothing_once_warm(const Statement& statement) {
    for (int i = 0; i < 8; ++i) {
        statement(i);
    }
    kiln::finish();
    const int kernels = spy::kernels_created();
    const int buffers = spy::buffers_created();
    const int before = allocations;
    for (int i = 0; i < 2200; ++i) {
        statement(i);
    }
    const int after = allocations;
    BOOST_TEST(after - before == 0);
    BOOST_TEST(spy::kernels_created() - kernels == 0);
    BOOST_TEST(spy::buffers_created() - buffers == 0);
}

struct operands {
    floats a = counting<float>({6, 8});
    floats b = counting<float>({6, 8});
    floats c = kiln::zeros<float>({6, 8});
};

} // namespace

[[gnu::noinline]] void* operator new(std::size_t size) {
    ++allocations;
    if (void* const memory = std::malloc(size > 0 ? size : 1)) { // NOLINT(*-no-malloc)
        return memory;
    }
    throw std::bad_alloc{};
}

void* operator new(std::size_t size, const std::nothrow_t& /*unused*/) noexcept {
    ++allocations;
    return std::malloc(size > 0 ? size : 1); // NOLINT(*-no-malloc)
}

[[gnu::noinline]] void operator delete(void* memory) noexcept {
    std::free(memory); // NOLINT(*-no-malloc)
}

void operator delete(void* memory, std::size_t /*size*/) noexcept { operator delete(memory); }

BOOST_FIXTURE_TEST_CASE(the_count_sees_kilns_allocations, operands) {
    const int before = allocations;
    static_cast<void>(kiln::source(a + b));
    BOOST_TEST(allocations > before);
}

BOOST_FIXTURE_TEST_CASE(a_plain_statement, operands) {
    check_costs_nothing_once_warm([&](int i) { c = a * i + b; });
}

BOOST_FIXTURE_TEST_CASE(with_sliced_arrays_and_expressions, operands) {
    check_costs_nothing_once_warm([&](int i) {
        c(i % 6, kiln::slice(1, 7)) = kiln::transpose(a)(i % 8) * i + b["::-1, 0"];
        c["1:"] = (a * i + b)[":-1"];
    });
}

BOOST_FIXTURE_TEST_CASE(with_more_axes_than_a_kernel_takes_as_arguments, operands) {
    const auto blocks = [](floats& x) { return kiln::reshape(x, {2, 2, 3, 2, 2}); };
    check_costs_nothing_once_warm(
        [&](int i) { blocks(c) = kiln::transpose(blocks(a)) * i + blocks(b); });
}

BOOST_FIXTURE_TEST_CASE(with_a_new_array_for_the_result, operands) {
    check_costs_nothing_once_warm([&](int i) {
        const floats result = a * i + b;
        c = a(kiln::slice(i % 6)) * i + result(0);
    });
}

BOOST_FIXTURE_TEST_CASE(with_overlap, operands) {
    check_costs_nothing_once_warm([&](int /*i*/) { c["1:"] = c[":-1"] * 0.5 + a(0); });
}

BOOST_FIXTURE_TEST_CASE(with_tags_and_two_outputs, operands) {
    check_costs_nothing_once_warm([&](int i) {
        kiln::assign(std::tie(b, c), kiln::tag<"a_name_too_long_for_a_small_string">(a) + 1,
                     a * kiln::tag<"gain">(i));
    });
}

BOOST_AUTO_TEST_CASE(buffers_of_nearby_sizes_are_reused_until_they_are_released) {
    const kiln::context context;
    const kiln::scope on{context};
    const int before = spy::buffers_created();
    for (int i = 0; i < 100; ++i) {
        BOOST_TEST_REQUIRE(
            holds(kiln::full<int>({1000 + i % 20}, i), std::vector(1000 + i % 20, i)));
    }
    BOOST_TEST(spy::buffers_created() - before == 1);
    context.release_unused_memory();
    const auto again = kiln::empty<int>({1000});
    BOOST_TEST(spy::buffers_created() - before == 2);
}

BOOST_AUTO_TEST_CASE(the_host_runs_only_so_far_ahead_of_the_device) {
    constexpr int launches = 8000;
    constexpr int depth = 2048;
    // Each launch takes the device far longer than the host.
    const int size = kiln::current_context().device().is_gpu ? 1 << 25 : 1 << 19;
    auto x = kiln::zeros<float>({size});
    spy::watch_launches();
    for (int i = 0; i < launches; ++i) {
        x += 1;
    }
    // The count includes the launch that has just been made.
    BOOST_TEST(spy::stop_watching_launches() <= depth + 1);
    BOOST_TEST((kiln::to_vector(x) == std::vector<float>(size, launches)));
}
