// The transforms against their definitions. Each new plan is a compile, so the cases share shapes;
// KILN_HUGE_TESTS adds a sweep over the lengths at which VkFFT changes its method.
#include <algorithm>
#include <chrono>
#include <clocale>
#include <cmath>
#include <cstdlib>
#include <future>
#include <random>
#include <thread>

#include "ops/fft/host_dft.hpp"
#include "support/checks.hpp"
#include "support/environment.hpp"

using kiln::_;
using kiln::array;
using kiln::shape;
using kiln_test::host_array;
using kiln_test::throws;
namespace fft = kiln::fft;
using complex64 = std::complex<float>;
using complex128 = std::complex<double>;

static_assert(std::is_same_v<decltype(fft::fft(array<float>{})), array<complex64>>);
static_assert(std::is_same_v<decltype(fft::rfft(array<kiln::half>{})), array<complex64>>);
static_assert(std::is_same_v<decltype(fft::fftn(array<std::int8_t>{})), array<complex128>>);
static_assert(std::is_same_v<decltype(fft::hfft(array<complex64>{})), array<float>>);
template <class X>
concept has_rfft = requires(const X& x) { fft::rfft(x); };
static_assert(has_rfft<array<int>> && !has_rfft<array<complex64>>);

namespace {

/// Random values. Along a `sparse` axis all but a few are zero; the ends and the middle are not.
host_array noise(const shape& extents, int sparse = -1) {
    std::mt19937 random{static_cast<unsigned>(extents[0])};
    const auto next = [&] { return static_cast<double>(random() % 2048) / 1024 - 1; };
    host_array zeros{extents, std::vector<complex128>(kiln::detail::element_count(extents))};
    const int axis = sparse < 0 ? static_cast<int>(extents.size()) - 1 : sparse;
    return zeros.along(axis, extents[axis], [&](const auto& /*in*/, auto& out) {
        const std::size_t n = out.size();
        const std::array<std::size_t, 6> few{0, n - 1, n / 2, 1 % n, random() % n, random() % n};
        for (std::size_t i = 0; i < (sparse < 0 ? n : few.size()); ++i) {
            out[sparse < 0 ? i : few[i]] = {next(), next()};
        }
    });
}

template <class T>
boost::test_tools::predicate_result matches(const array<T>& x, const host_array& expected) {
    boost::test_tools::predicate_result result{x.shape() == expected.extents};
    if (!result) {
        result.message() << "the shape is " << x.shape() << ", expected " << expected.extents;
        return result;
    }
    double largest = 0;
    for (const complex128 value : expected.values) {
        largest = std::max(largest, std::abs(value));
    }
    const double allowed =
        largest * (kiln::detail::needs_double(kiln::detail::dtype_of<T>) ? 1e-13 : 1e-5);
    const std::vector<T> got = kiln::to_vector(x);
    for (std::size_t i = 0; result && i < got.size(); ++i) {
        if (!(std::abs(complex128(got[i]) - expected.values[i]) <= allowed)) {
            result = false;
            result.message() << "element " << i << " of shape " << x.shape() << " is " << got[i]
                             << ", expected " << expected.values[i];
        }
    }
    return result;
}

enum direction : std::uint8_t { forward = 1, inverse = 2, from_real = 4, to_real = 8, every = 15 };

/// Checks transforms of `extents` points along the axes `along`, and that they spare their input.
template <class Real>
void check_transforms(const shape& extents, const kiln::axes& along, unsigned directions,
                      int sparse = -1) {
    using complex = std::complex<Real>;
    const std::int64_t last = along[-1];
    const std::int64_t half = extents[last] / 2 + 1;
    const auto all_axes = [&](host_array values, int sign, std::int64_t skipped = -1) {
        for (const bool is_sparse : {true, false}) {
            for (const std::int64_t axis : along) {
                if (axis != skipped && (axis == sparse) == is_sparse) {
                    values = values.dft(axis, sign, sign > 0 ? 1.0 / double(extents[axis]) : 1.0);
                }
            }
        }
        return values;
    };
    BOOST_TEST_CONTEXT("shape " << extents << ", axes " << along << ", bytes " << sizeof(Real)) {
        const host_array input = noise(extents, sparse);
        const auto x = input.on_device<complex>();
        if ((directions & forward) != 0) {
            BOOST_TEST(matches(fft::fftn(x, _, along), all_axes(input, -1)));
        }
        if ((directions & inverse) != 0) {
            BOOST_TEST(matches(fft::ifftn(x, _, along), all_axes(input, 1)));
        }
        BOOST_TEST(matches(x, input));
        if ((directions & from_real) != 0) {
            const auto real = input.on_device<Real>();
            BOOST_TEST(matches(fft::rfftn(real, _, along),
                               all_axes(input.real(), -1).resized(last, half)));
            BOOST_TEST(matches(real, input.real()));
        }
        if ((directions & to_real) != 0) {
            shape lengths;
            std::ranges::for_each(along, [&](auto axis) { lengths.push_back(extents[axis]); });
            const host_array halved = input.resized(last, half);
            const auto spectrum = halved.on_device<complex>();
            BOOST_TEST(matches(fft::irfftn(spectrum, lengths, along),
                               all_axes(halved, 1, last)
                                   .mirrored(last, extents[last])
                                   .dft(last, 1, 1.0 / double(extents[last]))
                                   .real()));
            BOOST_TEST(matches(spectrum, halved));
        }
    }
}

boost::test_tools::assertion_result wants_huge_tests(boost::unit_test::test_unit_id /*unused*/) {
    return kiln_test::wants_huge_tests();
}

} // namespace

BOOST_AUTO_TEST_CASE(signs_and_norms_are_those_of_numpy) {
    const array<float> x{1, 2, 3, 4};
    const array<complex64> half = kiln::asarray(std::vector<complex64>{{10, 7}, {-2, 2}, {-2, 9}});
    const auto line = [](std::vector<complex128> values) {
        return host_array{{values.size()}, std::move(values)};
    };
    BOOST_TEST(matches(fft::fft(x), line({10, {-2, 2}, -2, {-2, -2}})));
    BOOST_TEST(matches(fft::ifft(x), line({2.5, {-0.5, -0.5}, -0.5, {-0.5, 0.5}})));
    BOOST_TEST(matches(fft::rfft(x), line({10, {-2, 2}, -2})));
    BOOST_TEST(matches(fft::irfft(half), line({1, 2, 3, 4})));
    BOOST_TEST(matches(fft::hfft(half), line({4, 16, 12, 8})));
    BOOST_TEST(matches(fft::ihfft(x), line({2.5, {-0.5, -0.5}, -0.5})));

    const kiln::forbid_compiles guard;
    using enum fft::norm;
    BOOST_TEST(matches(fft::fft(x, ortho), line({5, {-1, 1}, -1, {-1, -1}})));
    BOOST_TEST(matches(fft::ifft(x, ortho), line({5, {-1, -1}, -1, {-1, 1}})));
    BOOST_TEST(matches(fft::ifft(x, forward), line({10, {-2, -2}, -2, {-2, 2}})));
    BOOST_TEST(matches(fft::rfftn(x, forward), line({2.5, {-0.5, 0.5}, -0.5})));
    BOOST_TEST(matches(fft::irfft(half, 4, 0, forward), line({4, 8, 12, 16})));
    BOOST_TEST(matches(fft::hfft(half, ortho), line({2, 8, 6, 4})));
    BOOST_TEST(matches(fft::hfft(half, forward), line({1, 4, 3, 2})));
    BOOST_TEST(matches(fft::ihfft(x, forward), line({10, {-2, -2}, -2})));
}

BOOST_AUTO_TEST_CASE(new_values_strides_cuts_and_padding_reuse_a_plan) {
    const host_array input = noise({7, 16});
    const auto x = input.on_device<complex64>();
    const kiln::compile_counter counter;
    const auto first = input.resized(0, 3).resized(1, 8);
    BOOST_TEST(matches(fft::fft(first.on_device<complex64>()), first.dft(1, -1)));
    BOOST_TEST(counter.sources()[1] ==
               "// VkFFT's fft for complex64 along axes (1,) of shape (3, 8)\n");

    const kiln::forbid_compiles guard;
    const auto check = [&](const auto& part) {
        const std::vector<complex64> values = kiln::to_vector(part);
        const host_array given{part.shape(), {values.begin(), values.end()}};
        BOOST_TEST(matches(fft::fft(part, 8), given.resized(1, 8).dft(1, -1)));
    };
    check(x["1:4"]);
    check(x["::-3, ::2"]);
    check(x[":3, :5"]);
    check(x[":3, :0"]);
    check(kiln::transpose(x)[":3"]);
    check(kiln::reshape(x, {14, 8})["2:5"]);
    BOOST_TEST(throws<kiln::unexpected_compile>([&] { (void)fft::fft(x); }, "shape (7, 16)"));
}

BOOST_AUTO_TEST_CASE(a_prime_length_in_double) { check_transforms<double>({2, 17}, {1}, every); }

BOOST_AUTO_TEST_CASE(real_transforms_over_two_axes) {
    check_transforms<float>({2, 4, 5}, {1, 2}, from_real | to_real);
    const host_array input = noise({2, 4, 5}).real();
    BOOST_TEST(matches(fft::irfft2(fft::rfft2(input.on_device<float>()), {-1, 5}), input));
}

BOOST_AUTO_TEST_CASE(an_axis_that_is_not_the_last) {
    check_transforms<float>({2, 6, 3}, {1}, every);
}

BOOST_AUTO_TEST_CASE(more_than_three_axes_in_any_order) {
    check_transforms<float>({2, 3, 1, 2, 2, 3}, {4, 0, 5, 2, 3, 1}, forward);
}

// It does on a GPU and in the simulator, which also checks the sizes of the scratch buffers.
BOOST_AUTO_TEST_CASE(a_real_inverse_that_outgrows_local_memory) {
    check_transforms<double>({2, 8192}, {1}, to_real, 1);
}

BOOST_AUTO_TEST_CASE(a_real_inverse_of_which_half_fits_local_memory) {
    check_transforms<float>({2, 8192}, {1}, to_real, 1);
}

// Given all of a CPU's local memory, VkFFT plans work-groups for these that overflow PoCL's stacks.
BOOST_AUTO_TEST_CASE(long_rows_fit_the_stack_of_a_cpus_thread) {
    check_transforms<float>({2, 1 << 17}, {1}, forward | inverse, 1);
    check_transforms<float>({2, 32771}, {1}, forward, 1);
}

BOOST_AUTO_TEST_CASE(one_point_and_no_rows_need_no_plan) {
    check_transforms<float>({3, 1}, {1}, every);
    check_transforms<float>({0, 4}, {1}, every);
    const kiln::forbid_compiles guard;
    const auto x = noise({3}).on_device<complex64>();
    auto copy = fft::fftn(x, _, {});
    BOOST_TEST(matches(copy, noise({3})));
    copy["..."] = x["::-1"];
    BOOST_TEST(matches(x, noise({3})));
}

BOOST_AUTO_TEST_CASE(a_nan_stays_in_its_own_real_row) {
    host_array input = noise({2, 17}).real();
    const host_array expected = input.resized(0, 1).dft(1, -1).resized(1, 9);
    input.values.back() = std::nan("");
    const auto spectrum = fft::rfft(input.on_device<double>());
    BOOST_TEST(matches(kiln::eval(spectrum[":1"]), expected));
    BOOST_TEST(std::isnan(spectrum(1, 0).item().real()));
}

BOOST_AUTO_TEST_CASE(a_real_inverse_ignores_what_no_real_signal_has) {
    const auto check = [](const shape& extents, const kiln::axes& along, const auto& spoil) {
        const host_array signal = noise(extents).real();
        auto spectrum = fft::rfftn(signal.on_device<float>(), _, along);
        spoil(spectrum);
        const shape lengths = along.size() == 1 ? shape{extents[-1]} : shape{-1, extents[-1]};
        BOOST_TEST(matches(fft::irfftn(spectrum, lengths, along), signal));
        BOOST_TEST(std::isnan(kiln::sum(spectrum).item().imag()));
    };
    const complex64 junk{0, std::nanf("")};
    check({3, 8}, {1}, [&](auto& spectrum) { spectrum[":, ::4"] += junk; });
    check({2, 17}, {1}, [&](auto& spectrum) { spectrum[":, 0"] += junk; });
    check({2, 4, 5}, {1, 2}, [&](auto& spectrum) { spectrum[":, ::2, 0"] += junk; });
}

BOOST_AUTO_TEST_CASE(threads_share_a_plan) {
    std::vector<host_array> inputs(4);
    std::vector<array<complex64>> results(4);
    for (int i = 0; i < 4; ++i) {
        inputs[i] = noise({3 + i, 8}).resized(0, 3);
    }
    {
        std::vector<std::jthread> threads;
        threads.reserve(4);
        for (std::size_t i = 0; i < 4; ++i) {
            threads.emplace_back([&, i] {
                for (int round = 0; round < 50; ++round) {
                    results[i] = fft::fft(inputs[i].on_device<complex64>());
                }
            });
        }
    }
    for (std::size_t i = 0; i < 4; ++i) {
        BOOST_TEST(matches(results[i], inputs[i].dft(1, -1)));
    }
}

BOOST_AUTO_TEST_CASE(a_new_plan_is_made_once_and_holds_up_no_other) {
    using clock = std::chrono::steady_clock;
    const auto known = kiln::ones<complex64>({3, 8});
    const auto fresh = kiln::ones<complex64>({1, 211});
    (void)fft::fft(known);
    kiln::finish();
    const auto plan = [&] {
        const kiln::compile_counter counter;
        (void)fft::fft(fresh);
        return counter.compiles();
    };
    const clock::time_point begin = clock::now();
    auto first = std::async(std::launch::async, plan);
    auto second = std::async(std::launch::async, plan);
    clock::duration longest{};
    while (first.wait_for(std::chrono::milliseconds{2}) != std::future_status::ready) {
        const clock::time_point before = clock::now();
        (void)fft::fft(known);
        longest = std::max(longest, clock::now() - before);
    }
    // A driver that has the program in its cache is too quick to tell.
    BOOST_TEST((longest < (clock::now() - begin) / 2 + std::chrono::milliseconds{100}));
    BOOST_TEST(first.get() + second.get() == 1U);
}

BOOST_AUTO_TEST_CASE(streams_share_a_plan_in_program_order) {
    const host_array input = noise({3, 8});
    auto x = input.on_device<complex64>();
    const std::array<kiln::stream, 2> streams;
    for (int round = 0; round < 4; ++round) {
        const kiln::scope on{streams[round % 2]};
        x = fft::fft(x, fft::norm::ortho);
    }
    BOOST_TEST(matches(x, input));
}

BOOST_AUTO_TEST_CASE(a_graph_replays_a_transform) {
    const host_array input = noise({3, 8});
    auto x = kiln::zeros<complex64>({3, 8});
    const kiln::graph step = kiln::record([&] { x["..."] = fft::fft(x); });
    x["..."] = input.on_device<complex64>();
    step.run(2);
    BOOST_TEST(matches(x, input.dft(1, -1).dft(1, -1)));
}

// NOLINTBEGIN(concurrency-mt-unsafe): no other thread uses the locale.
BOOST_AUTO_TEST_CASE(a_new_context_plans_again_and_keeps_the_locale) {
    BOOST_REQUIRE(std::setlocale(LC_ALL, "C.UTF-8") != nullptr);
    const kiln::scope fresh{kiln::context{""}};
    check_transforms<float>({3, 8}, {1}, forward);
    BOOST_TEST(std::setlocale(LC_ALL, nullptr) == "C.UTF-8");
    std::setlocale(LC_ALL, "C");
}
// NOLINTEND(concurrency-mt-unsafe)

BOOST_AUTO_TEST_CASE(mistakes_name_the_operation_and_the_values) {
    const auto m = kiln::empty<float>({2, 3});
    BOOST_TEST(throws<kiln::value_error>([&] { (void)fft::fft(m, -1); },
                                         "fft: cannot transform -1 points along axis -1"));
    BOOST_TEST(throws<kiln::value_error>([&] { (void)fft::ifft(m[":, :0"]); }, "0 points"));
    BOOST_TEST(throws<kiln::value_error>([&] { (void)fft::irfft(m[":, :1"]); }, "0 points"));
    BOOST_TEST(throws<kiln::index_error>([&] { (void)fft::rfft(m, _, 2); }, "rfft"));
    BOOST_TEST(throws<kiln::index_error>([&] { (void)fft::fft(m(0, 0)); }, "fft"));
    BOOST_TEST(throws<kiln::index_error>([&] { (void)fft::fft2(m[0]); }, "fft2"));
    BOOST_TEST(throws<kiln::value_error>([&] { (void)fft::fftn(m, _, {0, -2}); }, "twice"));
    BOOST_TEST(throws<kiln::value_error>(
        [&] {
            (void)fft::fftn(m, {4, 4}, 0);
        },
        "lengths (4, 4) and axes (0,) do not pair up"));
    BOOST_TEST(throws<kiln::value_error>([&] { (void)fft::rfftn(m, _, {}); }, "no axis"));
    BOOST_TEST(throws<kiln::out_of_memory>([&] { (void)fft::fft(m, INT64_MAX); }, "fft"));
    BOOST_TEST(throws<kiln::out_of_memory>([&] { (void)fft::rfft(m, 1LL << 45); }, "rfft"));
}

BOOST_AUTO_TEST_SUITE(huge, *boost::unit_test::precondition(wants_huge_tests))

BOOST_AUTO_TEST_CASE(short_lengths) {
    for (const int length : {2, 3, 13, 30, 97}) {
        check_transforms<float>({5, length}, {1}, every);
    }
}

BOOST_AUTO_TEST_CASE(lengths_around_the_size_of_local_memory) {
    for (const int length : {4096, 4099, 6561, 8192, 2 * 4099}) {
        check_transforms<float>({3, length}, {1}, every, 1);
    }
}

BOOST_AUTO_TEST_CASE(lengths_that_take_several_passes) {
    check_transforms<float>({2, 1 << 17}, {1}, every, 1);
    check_transforms<float>({2, 32771}, {1}, every, 1);
}

BOOST_AUTO_TEST_CASE(twice_a_large_prime) {
    check_transforms<double>({2, 2 * 32771}, {1}, every, 1);
}

BOOST_AUTO_TEST_CASE(long_axes_beside_others) {
    check_transforms<float>({2, 3, 1 << 15}, {1, 2}, every, 2);
    check_transforms<float>({2, 4, 2 * 4099}, {1, 2}, from_real | to_real, 2);
    check_transforms<float>({2, 4099, 6}, {1, 2}, every, 1);
}

BOOST_AUTO_TEST_CASE(long_axes_that_are_not_the_last) {
    check_transforms<float>({2, 1 << 15, 3}, {1}, forward | inverse, 1);
    check_transforms<double>({4099, 19}, {0}, forward | inverse, 0);
    check_transforms<float>({2, 4, 100003}, {1}, forward);
}

BOOST_AUTO_TEST_CASE(many_rows_and_many_axes) {
    check_transforms<float>({300001, 4}, {1}, every);
    check_transforms<float>({70001, 2, 3}, {1}, forward);
    check_transforms<float>({3, 17, 6, 19}, {1, 2, 3}, every);
    check_transforms<double>({3, 4, 5, 2, 7}, {0, 2, 3, 4}, every);
}

BOOST_AUTO_TEST_CASE(a_context_forgets_the_plan_that_it_used_longest_ago) {
    const auto transform = [](int rows) { (void)fft::fft(kiln::zeros<complex64>({rows, 2})); };
    for (int rows = 1; rows <= 65; ++rows) {
        transform(rows);
    }
    const kiln::forbid_compiles guard;
    transform(2);
    BOOST_TEST(throws<kiln::unexpected_compile>([&] { transform(1); }, "shape (1, 2)"));
}

BOOST_AUTO_TEST_SUITE_END()
