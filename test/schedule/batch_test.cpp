// What `batch` launches and compiles, and what it does with host reads, swaps and exceptions.
#include <cmath>
#include <complex>
#include <cstdint>
#include <stdexcept>
#include <thread>
#include <vector>

#include <sys/resource.h>

#include "support/checks.hpp"
#include "support/environment.hpp"

namespace {

using kiln::slice, kiln::_;
using kiln_test::holds, kiln_test::throws;
using floats = std::vector<float>;

floats ramp(std::int64_t count) {
    floats values(static_cast<std::size_t>(count));
    for (std::size_t i = 0; i < values.size(); ++i) {
        values[i] = static_cast<float>(i * 7 % 101) / 13.0F;
    }
    return values;
}

template <class Body>
std::size_t launches_in_batch(const Body& body) {
    const kiln::compile_counter counter;
    kiln::batch(body);
    return counter.launches();
}

/// The batched loop `v += scale*i`, checked against the host.
void add_scalars(const kiln::view<float>& v, int trips, double scale) {
    floats expected = kiln::to_vector(kiln::reshape(v, {-1}));
    for (float& value : expected) {
        for (int i = 0; i < trips; ++i) {
            value += static_cast<float>(scale * i);
        }
    }
    BOOST_TEST(launches_in_batch([&] {
                   for (int i = 0; i < trips; ++i) {
                       v += scale * i;
                   }
               }) == 1U);
    BOOST_TEST(holds(v, expected));
}

void smooth(kiln::array<float>& from, kiln::array<float>& to) {
    to["1:-1"] = (from[":-2"] + from["2:"]) * 0.5F;
    std::swap(from, to);
}

long resident_kilobytes() {
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
}

} // namespace

BOOST_AUTO_TEST_CASE(trips_scalars_sizes_and_strides_of_a_fused_loop_compile_nothing) {
    auto v = kiln::asarray(ramp(100'003));
    auto m = kiln::asarray(ramp(3 * 5 * 7 * 9), {3, 5, 7, 9});
    static_cast<void>(kiln::to_vector(v["::2"]));
    add_scalars(v[":10000"], 1000, 0.5);
    const kiln::forbid_compiles guard;
    for (const int trips : {1, 2, 3, 77}) {
        add_scalars(v["..."], trips, -0.3);
        add_scalars(v["9000:4:-3"], trips, 2.0);
        add_scalars(v[":1"], trips, 1.0);
        add_scalars(kiln::transpose(m["::2, 1:, ::3, 1::2"]), trips, 0.7);
    }
}

BOOST_AUTO_TEST_CASE(thousands_of_earlier_sizes_do_not_cut_a_run) {
    auto v = kiln::zeros<float>({5000});
    const kiln::compile_counter counter;
    for (int size = 1; size <= 5000; ++size) {
        const kiln::view<float> part = v(slice(_, size));
        kiln::batch([&] {
            part += 3;
            part -= 1;
            part *= 1;
        });
    }
    BOOST_TEST(counter.launches() == 5000U);
    BOOST_TEST(v(0).item() == 10000);
}

BOOST_AUTO_TEST_CASE(offsets_that_vary_go_into_the_table) {
    const auto sum_rows = [](std::int64_t rows, std::int64_t columns) {
        const floats values = ramp(rows * columns);
        const auto m = kiln::asarray(values, {rows, columns});
        auto total = kiln::zeros<float>({columns});
        auto history = kiln::empty<float>({rows, columns});
        BOOST_TEST(launches_in_batch([&] {
                       for (std::int64_t i = 0; i < rows; ++i) {
                           total += m(i) * m(rows - 1 - i);
                           history(i) = total;
                       }
                   }) == 1U);
        floats expected(values.size());
        for (std::int64_t i = 0; i < rows * columns; ++i) {
            const float product =
                values[i] * values[(rows - 1 - i / columns) * columns + i % columns];
            expected[i] = (i < columns ? 0.0F : expected[i - columns]) + product;
        }
        BOOST_TEST(holds(history, expected));
    };
    sum_rows(50, 33);
    const kiln::forbid_compiles guard;
    sum_rows(1, 5);
    sum_rows(3, 70'001);
    sum_rows(400, 1);
}

BOOST_AUTO_TEST_CASE(a_temporary_that_dies_is_never_stored) {
    const auto a = kiln::asarray(ramp(70'000));
    auto b = kiln::zeros<float>({70'000});
    const auto steps = [&](int trips) {
        for (int i = 0; i < trips; ++i) {
            const kiln::array<float> doubled = a * 2;
            kiln::array<float> sum = kiln::zeros_like(a);
            sum += doubled;
            b += sum;
        }
    };
    const kiln::compile_counter counter;
    kiln::batch([&] { steps(1); });
    kiln::batch([&] { steps(100); });
    BOOST_TEST(counter.launches() == 2U);
    kiln::batch([&] { steps(1900); }); // Long enough to be cut, on a small GPU.
    BOOST_REQUIRE(counter.shapes() == 1U);
    BOOST_TEST(counter.sources()[0].find("out0_offset") != std::string::npos);
    BOOST_TEST(counter.sources()[0].find("out1") == std::string::npos);

    floats expected = ramp(70'000);
    for (float& value : expected) {
        const float doubled = value * 2;
        value = 0;
        for (int i = 0; i < 2001; ++i) {
            value += doubled;
        }
    }
    BOOST_TEST(holds(b, expected));
}

BOOST_AUTO_TEST_CASE(a_temporary_is_stored_only_if_a_later_run_reads_it) {
    constexpr int large = 4'200'000; // Too many for a resident run.
    const auto a = kiln::full<float>({large}, 1.5F);
    auto b = kiln::zeros<float>({large});
    auto peaks = kiln::zeros<float>({20});
    const kiln::compile_counter counter;
    kiln::batch([&] {
        for (int i = 0; i < 20; ++i) {
            const kiln::array<float> unread = a * i;
            const kiln::array<float> read = unread + a;
            b += read;
            peaks(i) = kiln::max(read);
        }
    });
    BOOST_REQUIRE(counter.shapes() == 2U);
    BOOST_TEST(counter.sources()[0].find("out1_offset") != std::string::npos);
    BOOST_TEST(counter.sources()[0].find("out2") == std::string::npos);
    BOOST_TEST(holds(peaks, kiln::to_vector(kiln::arange<float>(1, 21) * 1.5)));
    BOOST_TEST(holds(b, floats(large, 315)));
}

BOOST_AUTO_TEST_CASE(an_array_that_takes_the_place_of_a_temporary_is_stored) {
    const auto a = kiln::asarray(floats{1, 2, 3});
    auto b = kiln::zeros<float>({3});
    kiln::array<float> kept;
    kiln::batch([&] {
        b += kiln::eval(a * 2);
        kept = kiln::eval(b * a);
    });
    BOOST_TEST(holds(b, {2, 4, 6}));
    BOOST_TEST(holds(kept, {2, 8, 18}));
}

BOOST_AUTO_TEST_CASE(trips_sizes_and_swaps_of_a_resident_loop_compile_nothing) {
    const auto diffuse = [](std::int64_t size, int trips) {
        floats from = ramp(size);
        floats to = from;
        auto u = kiln::asarray(from);
        auto next = kiln::asarray(to);
        BOOST_TEST(launches_in_batch([&] {
                       for (int i = 0; i < trips; ++i) {
                           smooth(u, next);
                       }
                   }) == 1U);
        for (int i = 0; i < trips; ++i) {
            for (std::size_t x = 1; x + 1 < from.size(); ++x) {
                to[x] = (from[x - 1] + from[x + 1]) * 0.5F;
            }
            from.swap(to);
        }
        BOOST_TEST(holds(u, from));
        BOOST_TEST(holds(next, to));
    };
    diffuse(1024, 100);
    const kiln::forbid_compiles guard;
    for (const int trips : {1, 2, 3, 700}) {
        diffuse(5 + trips, trips);
        diffuse(4500, trips);
    }
}

BOOST_AUTO_TEST_CASE(resident_sums_keep_their_accuracy) {
    auto totals = kiln::zeros<float>({4});
    for (const std::int64_t count : {1, 17, 31, 1000, 4099}) {
        const auto tenths = kiln::full<float>({count}, 0.1F);
        BOOST_TEST(launches_in_batch([&] {
                       totals(0) = kiln::sum(tenths);
                       totals(1) = kiln::mean(tenths);
                       totals(2) = kiln::var(tenths * totals(1));
                       totals(3) = kiln::prod(tenths * 10);
                   }) == 1U);
        const floats found = kiln::to_vector(totals);
        BOOST_TEST(std::abs(found[0] / (double{0.1F} * static_cast<double>(count)) - 1) < 5e-7);
        BOOST_TEST(std::abs(found[1] - 0.1) < 1e-7);
        BOOST_TEST(found[2] < 1e-16);
        BOOST_TEST(found[3] == 1);
    }
}

BOOST_AUTO_TEST_CASE(resident_extremes_find_the_first_nan) {
    const auto x = kiln::asarray(floats{6, -2, NAN, 9, NAN});
    auto places = kiln::zeros<std::int64_t>({2});
    auto largest = kiln::zeros<float>({});
    BOOST_TEST(launches_in_batch([&] {
                   places(0) = kiln::argmax(x);
                   places(1) = kiln::argmax(kiln::broadcast_to(x(3), {40}));
                   largest = kiln::max(x);
               }) == 1U);
    BOOST_TEST(holds(places, {2, 0}));
    BOOST_TEST(holds(largest, {NAN}));
}

BOOST_AUTO_TEST_CASE(every_size_of_element_goes_through_a_table) {
    using complex = std::complex<double>;
    auto bytes = kiln::full<std::uint8_t>({19}, 250);
    auto halves = kiln::ones<kiln::half>({19});
    auto numbers = kiln::ones<complex>({19});
    const auto statements = [&] {
        for (int i = 0; i < 4; ++i) {
            bytes += i;
            halves += 0.25 * i;
            numbers *= complex{0, i + 1.0};
        }
    };
    BOOST_TEST(launches_in_batch(statements) == 1U);
    BOOST_TEST(launches_in_batch([&] {
                   statements();
                   numbers["1:"] = kiln::mean(numbers[":-1"]);
               }) == 1U);
    BOOST_TEST(holds(bytes, std::vector<std::uint8_t>(19, 6)));
    BOOST_TEST(holds(kiln::astype<float>(halves), floats(19, 4)));
    BOOST_TEST((kiln::to_vector(numbers) == std::vector<complex>(19, 576)));
}

BOOST_AUTO_TEST_CASE(a_host_read_or_a_library_function_sees_earlier_statements) {
    auto v = kiln::asarray(floats{3, 1, 2});
    kiln::array<float> sorted;
    kiln::batch([&] {
        v += 1;
        BOOST_TEST(v(0).item() == 4);
        kiln::batch([&] { v += 1; });
        sorted = kiln::sort(v);
        v += 1;
    });
    BOOST_TEST(holds(sorted, {3, 4, 5}));
    BOOST_TEST(holds(v, {6, 4, 5}));
}

BOOST_AUTO_TEST_CASE(an_exception_loses_no_earlier_statement) {
    auto v = kiln::zeros<float>({4});
    const auto other = kiln::zeros<float>({5});
    const auto failing = [&](const auto& fail) {
        return [&] {
            kiln::batch([&] {
                v += 1;
                v += 2;
                fail();
                v += 100;
            });
        };
    };
    BOOST_TEST(throws<std::logic_error>(failing([] { throw std::logic_error{"mine"}; }), "mine"));
    BOOST_TEST(throws<kiln::shape_error>(failing([&] { v += other; }), "(5,)"));
    BOOST_TEST(holds(v, floats(4, 6)));

    const kiln::function<float(float)> broken{"broken", "return x0 +;"};
    const auto with_broken_function = [&] {
        kiln::batch([&] {
            v += 1;
            v = broken(v);
        });
    };
    BOOST_TEST(throws<kiln::build_error>(with_broken_function, "broken"));
    BOOST_TEST(throws<kiln::unexpected_compile>(failing([&] {
                                                    v = kiln::tag<"never_before">(v) + 1;
                                                    const kiln::forbid_compiles guard;
                                                    kiln::finish();
                                                }),
                                                "never_before"));
    BOOST_TEST(holds(v, floats(4, 11)));
}

BOOST_AUTO_TEST_CASE(a_bad_index_in_a_batch_is_reported) {
    auto v = kiln::asarray(floats{1, 2, 3});
    const kiln::array<std::int64_t> where{0, 7, 1};
    kiln::batch([&] {
        v = v[where];
        v += 1;
    });
    BOOST_TEST(throws<kiln::index_error>([] { kiln::finish(); }, "7 in an index array"));
}

BOOST_AUTO_TEST_CASE(a_batch_belongs_to_its_thread_and_follows_contexts) {
    const kiln::context second;
    auto here = kiln::zeros<float>({2});
    auto beside = kiln::zeros<float>({2});
    kiln::array<float> there;
    kiln::batch([&] {
        here += 1;
        std::thread{[&] {
            beside += 5;
            BOOST_TEST(holds(beside, {5, 5}));
        }}.join();
        const kiln::scope on{second};
        there = kiln::zeros<float>({2});
        there += 2;
        here += 1;
    });
    BOOST_TEST(holds(here, {2, 2}));
    BOOST_TEST(holds(there, {2, 2}));
}

BOOST_AUTO_TEST_CASE(a_long_run_is_cut_and_takes_bounded_memory) {
    auto v = kiln::zeros<std::int32_t>({8});
    auto w = kiln::zeros<std::int32_t>({5});
    const auto count_up = [&](int trips) {
        kiln::batch([&] {
            for (int i = 0; i < trips; ++i) {
                v += 1;
            }
        });
        kiln::batch([&] {
            for (int i = 0; i < trips / 2; ++i) {
                v += 1;
                w += 2;
            }
        });
        kiln::finish();
    };
    count_up(140'000);
    const long warm = resident_kilobytes();
    const int trips = kiln_test::wants_huge_tests() ? 10'000'000 : 400'002;
    const kiln::forbid_compiles guard;
    const kiln::compile_counter counter;
    count_up(trips);
    BOOST_TEST(counter.launches() >= 12U);
    BOOST_TEST(resident_kilobytes() - warm < 48 * 1024);
    BOOST_TEST(holds(v, std::vector<std::int32_t>(8, (140'000 + trips) / 2 * 3)));
    BOOST_TEST(holds(w, std::vector<std::int32_t>(5, 140'000 + trips)));
}
