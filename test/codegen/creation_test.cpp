// The functions that make arrays, against NumPy's.
#include <list>
#include <numeric>

#include <boost/test/unit_test.hpp>

#include <kiln/kiln.hpp>

#include "codegen/expected.hpp"
#include "support/checks.hpp"

namespace {

using namespace kiln_test;
namespace detail = kiln::detail;

detail::view_data create(const numpy_case& wanted) {
    const dtype type = wanted.loop.value();
    const auto given = [&](std::size_t i) { return wanted.operands[i].value; };
    const auto number = [&](std::size_t i) { return detail::ir::complex_of(given(i)); };
    const auto whole = [&](std::size_t i) { return static_cast<std::int64_t>(given(i).bits); };
    if (wanted.operation == "arange") {
        return detail::make_range(type, given(0), given(1), given(2));
    }
    if (wanted.operation == "linspace") {
        return detail::make_linspace(type, number(0), number(1), whole(2), whole(3) != 0);
    }
    if (wanted.operation == "eye") {
        return detail::make_eye(type, whole(0), whole(1), whole(2));
    }
    return detail::make_full("full", type, {whole(0)}, given(1));
}

template <class T, class Made>
constexpr bool is_array_of = std::is_same_v<Made, kiln::array<T>>;

static_assert(is_array_of<std::int64_t, decltype(kiln::arange(3))>);
static_assert(is_array_of<std::int64_t, decltype(kiln::arange(std::uint8_t{1}, 3U))>);
static_assert(is_array_of<double, decltype(kiln::arange(0, 1, 0.5))>);
static_assert(is_array_of<float, decltype(kiln::arange(0, 1, 0.5F))>);
static_assert(is_array_of<double, decltype(kiln::linspace(0, 1))>);
static_assert(is_array_of<double, decltype(kiln::eye(2))>);
static_assert(is_array_of<double, decltype(kiln::zeros({2}))>);
static_assert(is_array_of<bool, decltype(kiln::full({2}, true))>);
static_assert(is_array_of<std::int64_t, decltype(kiln::full({2}, 1))>);
static_assert(is_array_of<float, decltype(kiln::full_like(kiln::array<float>{}, 0.5))>);
static_assert(is_array_of<short, decltype(kiln::asarray(std::vector<short>{}))>);

} // namespace

BOOST_AUTO_TEST_SUITE(creation)

BOOST_AUTO_TEST_CASE(arange_linspace_eye_and_full_agree_and_compile_once_for_each_type) {
    std::map<std::pair<std::string, dtype>, std::size_t> compiles;
    for (const numpy_case& one : groups_named("creation")[0]->cases) {
        BOOST_TEST_INFO_SCOPE(one.title);
        if (!one.result) {
            BOOST_TEST(throws<kiln::value_error>([&] { create(one); }, one.operation + ": "));
            continue;
        }
        const kiln::compile_counter counter;
        const host_array made = to_host({one.result->type, create(one)});
        std::vector<std::size_t> in_order(one.result->size());
        std::iota(in_order.begin(), in_order.end(), 0);
        BOOST_TEST(agrees(one, made, in_order));
        std::size_t& so_far = compiles[{one.operation, made.type}];
        so_far += counter.compiles();
        BOOST_TEST(so_far <= 1U);
    }
}

BOOST_AUTO_TEST_CASE(the_defaults_are_numpys) {
    BOOST_TEST(holds(kiln::arange(3), {0, 1, 2}));
    BOOST_TEST(holds(kiln::arange<float>(2, 4), {2, 3}));
    BOOST_TEST(holds(kiln::linspace(0, 49), kiln::to_vector(kiln::arange<double>(50))));
    BOOST_TEST(holds(kiln::linspace(0, 1, 4, false), {0, 0.25, 0.5, 0.75}));
    BOOST_TEST(holds(kiln::eye<float>(2), {1, 0, 0, 1}));
    BOOST_TEST(kiln::eye<float>(2, 3).shape() == (kiln::shape{2, 3}));
    BOOST_TEST(holds(kiln::ones_like(kiln::zeros<short>({2})), {1, 1}));
    BOOST_TEST(holds(kiln::zeros_like<bool>(kiln::ones({2})), {false, false}));
}

BOOST_AUTO_TEST_CASE(asarray_keeps_every_bit_of_every_type) {
    for (const auto& [name, values] : numpy().arrays) {
        BOOST_TEST((to_host(to_device(values)).bytes == values.bytes), name << " changed");
    }
}

BOOST_AUTO_TEST_CASE(asarray_takes_any_sized_range_and_converts_as_astype_does) {
    BOOST_TEST(holds(kiln::asarray(std::vector<bool>{true, false}), {true, false}));
    BOOST_TEST(holds(kiln::asarray(std::list<long double>{0.1L, -2}), {0.1, -2}));
    BOOST_TEST(holds(kiln::asarray<std::uint8_t>({-1, 256, 7}), {255, 0, 7}));
    BOOST_TEST(holds(kiln::asarray<float>({0.1, -1e300}),
                     {0.1F, -std::numeric_limits<float>::infinity()}));
    BOOST_TEST(kiln::asarray({1, 2, 3, 4, 5, 6}, {-1, 2}).shape() == (kiln::shape{3, 2}));
    BOOST_TEST(kiln::asarray(2.5).ndim() == 0);
    BOOST_TEST(kiln::asarray(2.5).item() == 2.5);
}

BOOST_AUTO_TEST_CASE(asarray_follows_the_iterators_of_a_range_that_also_has_data) {
    struct backwards : std::vector<int> {
        [[nodiscard]] auto begin() const { return rbegin(); }
        [[nodiscard]] auto end() const { return rend(); }
    };
    BOOST_TEST(holds(kiln::asarray(backwards{{1, 2, 3}}), {3, 2, 1}));
}

BOOST_AUTO_TEST_CASE(a_uint64_scalar_makes_a_uint64_array) {
    constexpr std::uint64_t top = (std::uint64_t{1} << 63) + 5;
    BOOST_TEST(holds(kiln::full({2}, top), {top, top}));
    BOOST_TEST(kiln::asarray(top).item() == top);
    static_assert(is_array_of<std::int64_t, decltype(kiln::arange(std::size_t{3}))>);
}

BOOST_AUTO_TEST_CASE(float_arrays_are_made_without_double) {
    const kiln::compile_counter counter;
    BOOST_TEST(holds(kiln::arange<float>(0.0, 1.0, 0.5), {0, 0.5}));
    BOOST_TEST(holds(kiln::eye<float>(1), {1}));
    BOOST_TEST(holds(kiln::full<float>({1}, 0.1), {0.1F}));
    BOOST_TEST(holds(kiln::asarray<float>({0.1}), {0.1F}));
    BOOST_TEST(counter.shapes() > 0U);
    for (const std::string& text : counter.sources()) {
        BOOST_TEST(text.find("double") == std::string::npos);
    }
}

BOOST_AUTO_TEST_SUITE_END()
