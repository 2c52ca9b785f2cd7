// Making sharded arrays, and moving them between ranks.
#include <algorithm>

#include "mpi/ranks.hpp"

namespace mpi = kiln::mpi;
using namespace kiln_test;
using kiln::slice;

BOOST_AUTO_TEST_CASE(rows_are_shared_out_in_order_and_as_evenly_as_can_be) {
    for (const int rows : {0, 1, 2, 7, 12}) {
        const mpi::array<int> numbers = mpi::arange<int>(rows);
        const int first = rank() * (rows / ranks()) + std::min(rank(), rows % ranks());
        std::vector<int> own(rows / ranks() + (rank() < rows % ranks() ? 1 : 0));
        std::iota(own.begin(), own.end(), first);
        BOOST_TEST(numbers.first_row() == first);
        BOOST_TEST(holds(numbers.local(), own));
    }
}

BOOST_AUTO_TEST_CASE(any_rank_scatters_and_gathers_with_no_program) {
    const kiln::compile_counter counter;
    for (const kiln::shape& extents : {kiln::shape{9, 2, 3}, {2}, {5, 0}, {40, 1000}}) {
        for (int root = 0; root < ranks(); ++root) {
            const kiln::array<int> whole = scrambled<int>(extents, root);
            const auto u =
                mpi::scatter(rank() == root ? whole["..."] : kiln::view<const int>{}, root);
            BOOST_TEST(matches(u, whole));
            const kiln::array<int> back = mpi::gather(u, root);
            BOOST_TEST(back.shape() == (rank() == root ? extents : kiln::shape{0}));
            BOOST_TEST((rank() != root || holds(back, kiln::to_vector(whole))));
        }
    }
    BOOST_TEST(counter.shapes() == 0U);
}

BOOST_AUTO_TEST_CASE(local_rows_join_in_the_order_of_rank_and_can_be_written) {
    mpi::array<int> u = mpi::from_local(kiln::full<int>({2 * rank(), 1}, rank()));
    const mpi::array<int> alike = kiln::full_like(u, 7);
    BOOST_TEST(alike.local().shape() == u.local().shape());
    u.local() += 10;
    std::vector<int> expected;
    for (int other = 0; other < ranks(); ++other) {
        expected.insert(expected.end(), 2 * other, other + 10);
    }
    BOOST_TEST(holds(mpi::gather(u), expected));
    BOOST_TEST(holds(mpi::gather(alike), std::vector<int>(expected.size(), 7)));
}

BOOST_AUTO_TEST_CASE(random_arrays_do_not_depend_on_the_number_of_ranks) {
    kiln::random::generator for_ranks{42};
    kiln::random::generator for_one{42};
    const kiln::compile_counter counter;
    for (const int rows : {13, 2}) {
        const mpi::array<float> u = for_ranks.normal<float>({rows, 7});
        BOOST_TEST(matches(u, for_one.normal<float>({rows, 7})));
    }
    BOOST_TEST(counter.shapes() == 1U);
}

BOOST_AUTO_TEST_CASE(a_rank_with_no_messages_cannot_run_far_ahead) {
    // Only the first rank's rows move, over more steps than a rank remembers.
    mpi::array<int> u = mpi::scatter(kiln::array<int>{1, 2, 0, 0, 0, 0, 0, 0});
    for (int step = 0; step < 1100; ++step) {
        u(0) += u(1);
    }
    BOOST_TEST(u(0).item() == 2201);
}
