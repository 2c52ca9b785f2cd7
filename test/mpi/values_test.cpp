// Names hold values, as they do on one device.
#include "mpi/ranks.hpp"

namespace mpi = kiln::mpi;
using kiln_test::holds;
using kiln_test::matches;
using kiln_test::scrambled;
using kiln_test::throws;

BOOST_AUTO_TEST_CASE(a_sharded_expression_keeps_its_value_through_every_write) {
    const kiln::array<int> plain = scrambled<int>({7, 3});
    const std::vector<std::function<void(mpi::array<int>&)>> writes{
        [](auto& u) { u *= 2; },
        [](auto& u) { u(6) = 0; },
        [](auto& u) { u["1:"] = u[":-1"] * 2; },
        [](auto& u) { u.local() *= 2; },
        [](auto& u) {
            u = mpi::zeros<int>({7, 3});
        },
        [](auto& u) { kiln::batch([&] { u *= 2; }); }};
    for (const auto& write : writes) {
        mpi::array<int> u = mpi::scatter(plain);
        kiln::array<int> row{1, 2, 3};
        const auto twice = u * 2;
        const auto steps = u["1:"] - u[":-1"];
        const auto shifted = u + row;
        const auto last = u(6, 2);
        write(u);
        row = 0;
        const kiln::array<int> now = mpi::gather(u);
        BOOST_TEST(matches(twice, plain * 2));
        BOOST_TEST(matches(steps, plain["1:"] - plain[":-1"]));
        BOOST_TEST(matches(shifted, plain + kiln::array<int>{1, 2, 3}));
        BOOST_TEST(matches(twice - u, plain * 2 - now));
        BOOST_TEST(last.item() == plain(6, 2).item());
    }
}

BOOST_AUTO_TEST_CASE(a_sharded_statement_does_not_preserve_its_own_temporaries) {
    mpi::array<int> u = mpi::ones<int>({8, 3});
    BOOST_TEST(kiln_test::traffic_of([&] { u(0) = 0; }).messages == 0U);
    const kiln::profiler watch;
    u += u * 2;
    u(1, 1) *= 2;
    for (const kiln::profile_row& row : watch.rows()) {
        BOOST_TEST(row.name != "copy");
    }
}

BOOST_AUTO_TEST_CASE(writing_to_a_named_sharded_expression_makes_it_an_array) {
    const mpi::array<int> u = mpi::arange<int>(5);
    auto w = u * 2;
    const auto copy = w;
    const auto inner = w["1:-1"];
    w *= 2;
    {
        const kiln::forbid_compiles guard;
        w *= 2;
    }
    inner = 0;
    w = w * 2;
    BOOST_TEST(matches(w, kiln::array<int>{0, 0, 0, 0, 64}));
    BOOST_TEST(matches(copy, kiln::array<int>{0, 2, 4, 6, 8}));
}

BOOST_AUTO_TEST_CASE(a_sharded_element_is_a_value_once_it_has_a_name) {
    mpi::array<int> u = mpi::arange<int>(5);
    auto first = u[0];
    u[0] = u[4];
    u[4] = first;
    [](mpi::view<int> element) {
        element *= 2;
    }(u[1]); // NOLINT(performance-unnecessary-value-param)
    BOOST_TEST(throws<kiln::value_error>([&] { first += 1; }, "a(i, ellipsis)"));
    BOOST_TEST(matches(u, kiln::array<int>{4, 2, 2, 3, 0}));
}

BOOST_AUTO_TEST_CASE(a_new_sharded_array_is_written_in_place_under_its_views) {
    mpi::array<int> u = mpi::zeros<int>({5});
    {
        const auto tail = u["3:"];
        u = mpi::arange<int>(5);
        BOOST_TEST(matches(tail, kiln::array<int>{3, 4}));
    }
    const kiln::view<int> own = u.local();
    u = mpi::ones<int>({5});
    BOOST_TEST(holds(own, std::vector<int>(own.size(), 1)));
}

BOOST_AUTO_TEST_CASE(sharded_stencils_do_not_multiply_and_reductions_are_not_repeated) {
    mpi::expr<int> u = mpi::ones<int>({9});
    for (int step = 0; step < 30; ++step) {
        u = kiln::roll(u, 1) + kiln::roll(u, -1);
    }
    BOOST_TEST(matches(u, kiln::full<int>({9}, 1 << 30)));

    const mpi::array<float> m = mpi::ones<float>({8, 1000});
    mpi::array<float> total = mpi::zeros<float>({8});
    const auto sums = kiln::sum(m, 1);
    total += sums;
    total += sums;
    const kiln::profiler watch;
    total += sums;
    for (const kiln::profile_row& row : watch.rows()) {
        BOOST_TEST(row.bytes < 1000U);
    }
    BOOST_TEST(matches(total, kiln::full<float>({8}, 3000)));
}

BOOST_AUTO_TEST_CASE(a_value_made_from_the_rows_of_one_rank_is_refused) {
    const kiln::array<int> plain = scrambled<int>({7, 3});
    mpi::array<int> u = mpi::scatter(plain);
    const char* const advice = "differs from rank to rank";
    BOOST_TEST(throws<kiln::value_error>([&] { u -= kiln::max(u.local()); }, advice));
    BOOST_TEST(throws<kiln::value_error>([&] { u = u * u.local()[0]; }, advice));
    BOOST_TEST(matches(u, plain));
    u -= kiln::max(u);
    BOOST_TEST(matches(u, plain - kiln::max(plain)));
}
