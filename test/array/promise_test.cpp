// One shape is one compile, whatever the scalars, sizes and layouts.
#include <algorithm>
#include <array>
#include <cstdint>
#include <filesystem>

#include "support/checks.hpp"
#include "support/environment.hpp"
#include "support/layouts.hpp"
#include "support/opencl_spy.hpp"
#include "support/scratch_folder.hpp"

using namespace kiln_test;

namespace {

/// PoCL reads the variable once, when it starts.
struct private_pocl_cache {
    scratch_folder folder;
    with_variable setting{"POCL_CACHE_DIR", folder.path().c_str()};

    static const private_pocl_cache& get() {
        static const private_pocl_cache only;
        return only;
    }

    [[nodiscard]] auto binaries() const {
        return std::ranges::count_if(
            std::filesystem::recursive_directory_iterator{folder.path()},
            [](const auto& entry) { return entry.path().extension() == ".so"; });
    }
};

kiln::context new_context() {
    private_pocl_cache::get();
    return kiln::context{};
}

struct fresh_context {
    kiln::scope on{new_context()};
    kiln::compile_counter counter;
    int builds_before = spy::builds();

    void check_one_compile() const {
        BOOST_TEST(counter.shapes() == 1U);
        BOOST_TEST(counter.compiles() == 1U);
        BOOST_TEST(counter.source_builds() == 1U);
        BOOST_TEST(spy::builds() - builds_before == 1);
    }
};

/// `c = a * s + b` on random views of flat arrays of these element types.
template <class A, class B, class C>
class scaled_sums {
public:
    explicit scaled_sums(std::uint64_t seed) : random_{seed} {}

    void check(const kiln::shape& extents) {
        const placement of_a{random_, random_source_shape(random_, extents)};
        const placement of_b{random_, random_source_shape(random_, extents)};
        check(extents, of_a, of_b, {random_, extents});
    }

    /// All contiguous and aligned, which has a path of its own that chance would seldom take.
    void check_packed(const kiln::shape& extents) {
        const auto packed = [&] { return placement{extents, 16 * random_.roll(0, 2)}; };
        const std::array all{packed(), packed(), packed()};
        check(extents, all[0], all[1], all[2]);
    }

    void check_random_shapes(int count, std::int64_t most_elements) {
        for (int i = 0; i < count; ++i) {
            check(random_shape(random_, i % 9, most_elements));
            if (i % 10 == 0) {
                check_packed(random_shape(random_, i % 9, most_elements));
            }
        }
    }

    /// Each has many tiles or work-groups: long, ragged, with short rows or with many planes.
    void check_large_shapes(int rounds) {
        for (int i = 0; i < rounds; ++i) {
            check_packed({65536 + 4099 * i});
            for (const kiln::shape& extents : std::vector<kiln::shape>{{65536},
                                                                       {70001},
                                                                       {259, 263},
                                                                       {20011, 3},
                                                                       {3, 20011},
                                                                       {701, 67},
                                                                       {37, 41, 43},
                                                                       {9001, 2, 3},
                                                                       {7, 9, 11, 13, 5}}) {
                check(extents);
            }
        }
    }

private:
    /// Compares the whole of the destination's array, so it also finds writes outside the view.
    void check(const kiln::shape& extents, const placement& of_a, const placement& of_b,
               const placement& of_c) {
        const std::vector<A> host_a = varied<A>(random_, of_a.span());
        const std::vector<B> host_b = varied<B>(random_, of_b.span());
        std::vector<C> expected = varied<C>(random_, of_c.span() + 40 * random_.roll(0, 1));
        kiln::array<A> a = kiln::asarray(host_a);
        kiln::array<B> b = kiln::asarray(host_b);
        kiln::array<C> c = kiln::asarray(expected);
        const auto s = static_cast<A>(random_.roll(0, 127));

        of_c.view_of(c) = of_a.view_of(a) * s + of_b.view_of(b);

        const integers in_a = of_a.positions_as(extents);
        const integers in_b = of_b.positions_as(extents);
        const integers in_c = of_c.positions_as(extents);
        for (std::size_t i = 0; i < in_c.size(); ++i) {
            expected[in_c[i]] =
                static_cast<C>(static_cast<A>(host_a[in_a[i]] * s) + host_b[in_b[i]]);
        }
        BOOST_TEST_REQUIRE(holds(c, expected), "call " << calls_ << ", of shape " << extents);
        ++calls_;
    }

    dice random_;
    int calls_ = 0;
};

boost::test_tools::assertion_result is_on_pocl(boost::unit_test::test_unit_id /*test*/) {
    return new_context().device().platform == "Portable Computing Language";
}

} // namespace

BOOST_FIXTURE_TEST_CASE(thousands_of_layouts_share_one_compile, fresh_context) {
    scaled_sums<float, float, float> sums{1};
    for (std::int64_t size = 0; size <= 300; ++size) {
        sums.check({size});
        sums.check_packed({size});
    }
    sums.check_random_shapes(2000, 1000);
    sums.check_large_shapes(4);
    sums.check(integers(16, 2));
    sums.check({1, 2, 1, 3, 1, 1, 2, 1, 1, 5, 1, 1, 2, 1, 1, 3});
    check_one_compile();
}

BOOST_FIXTURE_TEST_CASE(bytes_in_any_layout_share_one_compile, fresh_context) {
    scaled_sums<std::uint8_t, std::uint8_t, std::uint8_t> sums{2};
    sums.check_random_shapes(600, 2000);
    sums.check_large_shapes(2);
    check_one_compile();
}

BOOST_FIXTURE_TEST_CASE(mixed_widths_in_any_layout_share_one_compile, fresh_context) {
    scaled_sums<std::uint8_t, std::int64_t, std::int16_t> sums{3};
    sums.check_random_shapes(600, 2000);
    sums.check_large_shapes(2);
    check_one_compile();
}

// Few enough elements for a simulator.
BOOST_FIXTURE_TEST_CASE(small_layouts_stay_inside_their_buffers, fresh_context) {
    scaled_sums<float, float, float> sums{4};
    sums.check_random_shapes(90, 400);
    for (const kiln::shape& extents : std::vector<kiln::shape>{{2051}, {19, 70}, {33, 17}}) {
        for (int i = 0; i < 4; ++i) {
            sums.check(extents);
        }
        sums.check_packed(extents);
    }
    check_one_compile();
}

// Some GPUs count at most 65535 work-groups along y and z.
BOOST_FIXTURE_TEST_CASE(many_rows_and_planes_are_all_reached, fresh_context) {
    scaled_sums<float, float, float> sums{5};
    sums.check({300007, 2});
    sums.check({263, 269, 2, 2});
    check_one_compile();
}

BOOST_FIXTURE_TEST_CASE(whole_arrays_and_new_results_use_the_same_program, fresh_context) {
    kiln::array<float> c;
    for (int size = 0; size < 100; ++size) {
        const auto a = counting<float>({size});
        const auto b = kiln::ones<float>({size});
        c = a * (0.5 * size) + b;
        std::vector<float> expected(size);
        for (int i = 0; i < size; ++i) {
            expected[i] = static_cast<float>(i * 0.5 * size + 1);
        }
        BOOST_TEST_REQUIRE(holds(c, expected));
        BOOST_TEST_REQUIRE(holds(a * (0.5 * size) + b, expected));
    }
    check_one_compile();
}

// PoCL compiles again, unasked, for each new kind of launch. The shape is this test's own.
BOOST_FIXTURE_TEST_CASE(pocl_launch_variants_stop_growing, fresh_context,
                        *boost::unit_test::precondition(is_on_pocl)) {
    const auto at_first = private_pocl_cache::get().binaries();
    scaled_sums<std::int32_t, std::int32_t, std::int32_t> sums{6};
    sums.check_random_shapes(300, 100);
    const auto once_warm = private_pocl_cache::get().binaries();
    BOOST_TEST(once_warm > at_first);
    BOOST_TEST(once_warm <= at_first + 2);

    sums.check_random_shapes(300, 3000);
    sums.check_large_shapes(1);
    BOOST_TEST(private_pocl_cache::get().binaries() == once_warm);
    check_one_compile();
}

BOOST_AUTO_TEST_CASE(reading_no_elements_prepares_for_every_other_size) {
    const auto values = kiln::asarray(std::vector<float>{1, 2, 3});
    const scratch_folder folder;
    const auto check = [&](const auto& read) {
        const kiln::compile_counter counter;
        read(values[":0"] * 2);
        BOOST_TEST(counter.shapes() == 1U);
        read(values * 2);
        BOOST_TEST(counter.shapes() == 1U);
    };
    check([](const auto& x) { static_cast<void>(kiln::to_vector(x)); });
    check([](const auto& x) { static_cast<void>(kiln::to_string(x)); });
    check([&](const auto& x) { kiln::save(folder.path() / "x.npy", x); });
    check([](const auto& x) {
        std::vector<float> host(static_cast<std::size_t>(x.size()));
        kiln::download(host, x).wait();
    });
}
