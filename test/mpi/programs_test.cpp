// Whole programs, against the same code on one device.
#include "mpi/ranks.hpp"

#include "examples/conjugate_gradient.hpp"
#include "examples/heat.hpp"
#include "support/opencl_spy.hpp"

namespace mpi = kiln::mpi;
using namespace kiln_test;

BOOST_AUTO_TEST_CASE(the_heat_equation_is_bit_identical_and_compiles_one_program) {
    const kiln::compile_counter counter;
    // With 2 or 3 rows some ranks have none, and with 5 some have no interior.
    for (const int rows : {37, 5, 3, 2}) {
        kiln::array<float> plain = scrambled<float>({rows, 19});
        mpi::array<float> u = mpi::scatter(plain);
        examples::diffuse(u, 0.2F);
        const kiln::forbid_compiles guard;
        examples::diffuse(plain, 0.2F);
        for (int step = 1; step < 20; ++step) {
            examples::diffuse(u, 0.01F * static_cast<float>(step));
            examples::diffuse(plain, 0.01F * static_cast<float>(step));
        }
        BOOST_TEST(matches(u, plain));
    }
    BOOST_TEST(counter.shapes() == 1U);
}

BOOST_AUTO_TEST_CASE(periodic_borders_are_bit_identical_and_compile_one_program) {
    for (const int rows : {23, 3, 2}) {
        kiln::array<float> plain = scrambled<float>({rows, 7});
        mpi::array<float> u = mpi::scatter(plain);
        {
            const kiln::compile_counter counter;
            for (int step = 0; step < 10; ++step) {
                examples::diffuse_periodic(u, 0.2F);
            }
            BOOST_TEST(counter.shapes() == 1U);
        }
        for (int step = 0; step < 10; ++step) {
            examples::diffuse_periodic(plain, 0.2F);
        }
        BOOST_TEST(matches(u, plain));
    }
}

BOOST_AUTO_TEST_CASE(batches_params_and_streams_give_the_same_bits) {
    kiln::array<float> plain = scrambled<float>({9, 5});
    mpi::array<float> u = mpi::scatter(plain);
    const kiln::stream side;
    const auto run = [&](auto& a) {
        kiln::param<float> gain{1};
        const auto scaled = a * gain;
        kiln::batch([&] {
            for (int step = 0; step < 3; ++step) {
                gain = 0.5F + static_cast<float>(step);
                a = scaled;
                examples::diffuse(a, 0.2F);
            }
        });
        const kiln::scope on{side};
        examples::diffuse(a, 0.2F);
    };
    run(plain);
    run(u);
    BOOST_TEST(
        throws<kiln::value_error>([&] { return kiln::record([&] { u += 1; }); }, "use batch"));
    BOOST_TEST(matches(u, plain));
}

BOOST_AUTO_TEST_CASE(a_step_sends_one_row_to_each_neighbour) {
    mpi::array<float> u = mpi::scatter(scrambled<float>({40, 25}));
    const unsigned neighbours = (rank() > 0 ? 1 : 0) + (rank() + 1 < ranks() ? 1 : 0);
    const mpi::traffic fixed = traffic_of([&] { examples::diffuse(u, 0.1F); });
    BOOST_TEST(fixed.messages == neighbours);
    BOOST_TEST(fixed.bytes == neighbours * 25 * sizeof(float));
    BOOST_TEST(fixed.collectives == 0U);

    const mpi::traffic periodic = traffic_of([&] { examples::diffuse_periodic(u, 0.1F); });
    BOOST_TEST(periodic.messages == (ranks() > 1 ? 2U : 0U));
    BOOST_TEST(periodic.bytes == periodic.messages * 25 * sizeof(float));
}

BOOST_AUTO_TEST_CASE(each_rank_takes_its_share_of_the_memory) {
    const auto bytes_for = [](const auto& make) {
        kiln::current_context().release_unused_memory();
        const long long before = spy::buffer_bytes_created();
        auto u = make(kiln::shape{1200, 256});
        examples::diffuse(u, 0.1F);
        examples::diffuse(u, 0.1F);
        BOOST_TEST(kiln::sum(u).item() == 1200 * 256);
        return static_cast<double>(spy::buffer_bytes_created() - before);
    };
    const double whole = bytes_for([](const auto& shape) { return kiln::ones<float>(shape); });
    const double share = bytes_for([](const auto& shape) { return mpi::ones<float>(shape); });
    BOOST_TEST(share * ranks() > 0.85 * whole);
    BOOST_TEST(share * ranks() < 1.2 * whole);
}

BOOST_AUTO_TEST_CASE(conjugate_gradient_converges_alike_and_compiles_only_in_its_first_step) {
    constexpr int n = 50;
    std::vector<float> entries;
    for (int i = 0; i < n * n; ++i) {
        const int distance = std::abs(i / n - i % n);
        entries.push_back((distance == 0 ? 2.0F : 1.0F) / static_cast<float>(1 + distance));
    }
    const kiln::array<float> a = kiln::asarray(entries, {n, n});
    const kiln::array<float> b = scrambled<float>({n});

    examples::conjugate_gradient plain{a, b};
    examples::basic_conjugate_gradient<mpi::array<float>, mpi::view<const float>> sharded{
        mpi::scatter(a), mpi::scatter(b)};
    const float start = plain.rr.item();
    plain.iterate();
    sharded.iterate();
    const kiln::forbid_compiles guard;
    for (int step = 1; step < 16; ++step) {
        plain.iterate();
        const mpi::traffic sent = traffic_of([&] { sharded.iterate(); });
        BOOST_TEST(sent.collectives == (ranks() > 1 ? 4U : 0U));
        BOOST_TEST(sent.messages == 0U);
        if (step < 6) {
            BOOST_TEST(sharded.rr.item() == plain.rr.item(), boost::test_tools::tolerance(1e-2F));
        }
    }
    BOOST_TEST(sharded.rr.item() < 1e-12F * start);
    const std::vector<float> expected = kiln::to_vector(plain.x);
    const std::vector<float> found = kiln::to_vector(mpi::gather(sharded.x));
    for (int i = 0; i < n; ++i) {
        BOOST_TEST(std::abs(found[i] - expected[i]) < 1e-3F);
    }
}
