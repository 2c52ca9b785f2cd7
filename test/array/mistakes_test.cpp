// Bad input throws where it was written, says what was wrong, and changes nothing.
#include <cstdint>
#include <tuple>

#include "support/checks.hpp"
#include "support/layouts.hpp"

using namespace kiln_test;
using kiln::_;
using kiln::index_error;
using kiln::shape_error;
using kiln::slice;
using kiln::value_error;

namespace {

/// Checks at the end of each test that nothing ran and that `m` is as it was.
struct untouched {
    kiln::array<int> m = counting<int>({2, 3});
    kiln::array<int> five = counting<int>({5});
    kiln::compile_counter counter;

    void teardown() const {
        BOOST_TEST(counter.launches() == 0U);
        BOOST_TEST(m.shape() == (kiln::shape{2, 3}));
        BOOST_TEST(holds(m, {0, 1, 2, 3, 4, 5}));
    }
};

} // namespace

#define CHECK_THROWS(Error, statement, message)                                                    \
    BOOST_TEST(throws<Error>([&] { static_cast<void>(statement); }, message))

BOOST_FIXTURE_TEST_CASE(shapes_that_do_not_broadcast, untouched) {
    CHECK_THROWS(shape_error, m + five,
                 "add: shapes (2, 3) and (5,) do not broadcast: axis -1 has 3 and 5");
    CHECK_THROWS(shape_error, kiln::where(m > 0, 1, five), "where: shapes (2, 3) and (5,)");
    CHECK_THROWS(shape_error, m *= five, "multiply: shapes (2, 3) and (5,)");
    CHECK_THROWS(shape_error, m(0) += m,
                 "add: a value of shape (2, 3) does not broadcast to the destination's shape (3,)");
    CHECK_THROWS(shape_error, m["..."] = five,
                 "assign: a value of shape (5,) does not broadcast to a view of shape (2, 3)");
    CHECK_THROWS(shape_error, m(0) = m, "shape (2, 3) does not broadcast to a view of shape (3,)");
    CHECK_THROWS(shape_error, m(0, slice(1)) = five[":0"], "a value of shape (0,)");
    CHECK_THROWS(shape_error, kiln::broadcast_to(m, {3}),
                 "broadcast_to: shape (2, 3) does not broadcast to (3,)");
}

BOOST_FIXTURE_TEST_CASE(an_unsigned_argument_that_was_negated, untouched) {
    const std::size_t two = 2;
    CHECK_THROWS(value_error, kiln::roll(m, -two), "if it is meant as -2");
    CHECK_THROWS(value_error, kiln::roll(m, -two, 1), "18446744073709551614");
    CHECK_THROWS(value_error, kiln::roll(m, {1, -two}, {0, 1}), "meant as -2");
    CHECK_THROWS(value_error, kiln::tril(m, -two), "meant as -2");
    CHECK_THROWS(value_error, m(slice(1 - two, _)), "meant as -1");
    CHECK_THROWS(value_error, m(slice(-two)), "meant as -2");
}

BOOST_FIXTURE_TEST_CASE(indices_out_of_range, untouched) {
    CHECK_THROWS(index_error, m(2) = 9, "index: 2 is out of range for axis 0 of shape (2, 3)");
    CHECK_THROWS(index_error, m[":, -4"] = 9, "index: -4 is out of range for axis 1");
    CHECK_THROWS(index_error, m(SIZE_MAX), "out of range for axis 0");
    CHECK_THROWS(index_error, m(INT64_MIN), "out of range for axis 0");
    CHECK_THROWS(index_error, (m + 1)(0, 3), "index: 3 is out of range for axis 1");
    CHECK_THROWS(index_error, m[":0"][0], "axis 0 of shape (0, 3)");
    CHECK_THROWS(index_error, m(0, 0, 0), "index: 3 indices are too many for shape (2, 3)");
    CHECK_THROWS(index_error, m["..., ..."], "only one ellipsis");
    CHECK_THROWS(index_error, kiln::empty<int>(integers(16, 1))(kiln::newaxis), "17 axes");
    CHECK_THROWS(value_error, m(_, slice(_, _, 0)), "the slice on axis 1 has a step of zero");
}

BOOST_FIXTURE_TEST_CASE(wrong_axes, untouched) {
    CHECK_THROWS(index_error, kiln::transpose(m, {0, 2}),
                 "transpose: axis 2 is out of range for shape (2, 3)");
    CHECK_THROWS(value_error, kiln::transpose(m, {1, -1}), "transpose: axes (1, -1) must name");
    CHECK_THROWS(value_error, kiln::permute_dims(m, {0}), "permute_dims: axes (0,) must name");
    CHECK_THROWS(index_error, m.shape()[2], "axis 2 is out of range for 2 axes");
}

BOOST_FIXTURE_TEST_CASE(impossible_shapes, untouched) {
    constexpr std::int64_t huge = std::int64_t{1} << 40;
    CHECK_THROWS(shape_error, kiln::reshape(m, {4, -1}),
                 "reshape: the 6 elements of shape (2, 3) do not fit shape (4, -1)");
    CHECK_THROWS(shape_error, kiln::reshape(m, {-1, -1}), "may have one -1");
    CHECK_THROWS(shape_error, kiln::reshape(m, {-2, -3}), "no other negative extent");
    CHECK_THROWS(shape_error, kiln::reshape(m[":0"], {0, -1}), "could be any extent");
    CHECK_THROWS(shape_error, kiln::reshape(m[":0"], {huge, huge}), "do not fit");
    CHECK_THROWS(shape_error, kiln::zeros<int>({2, -1}), "zeros: shape (2, -1) has a negative");
    CHECK_THROWS(shape_error, kiln::zeros<int>(integers(17, 1)), "at most 16 axes");
    CHECK_THROWS(shape_error, kiln::asarray(std::vector{1, 2, 3}, {2, 2}), "asarray: the 3");
    CHECK_THROWS(shape_error, (m = {{1, 2}, {3}}), "ragged");
    CHECK_THROWS(shape_error, (m = {{1, 2}, 3}), "ragged");
    const auto tall = kiln::broadcast_to(m(0, 0), {huge, 1});
    CHECK_THROWS(shape_error, tall + kiln::transpose(tall), "too many elements");
}

BOOST_FIXTURE_TEST_CASE(scalars_that_do_not_fit, untouched) {
    CHECK_THROWS(value_error, m += 3000000000, "add: 3000000000 is out of range for int32");
    CHECK_THROWS(value_error, m = 1e30, "assign: 1e+30 is out of range for int32");
    CHECK_THROWS(value_error, kiln::ones<std::uint8_t>({1}) + 300, "300 is out of range for uint8");
}

BOOST_FIXTURE_TEST_CASE(many_elements_are_not_one_value, untouched) {
    CHECK_THROWS(value_error, m.item(), "item: needs exactly one element, and shape (2, 3) has 6");
    CHECK_THROWS(value_error, static_cast<bool>(m[":0"] > 0), "bool: needs exactly one element");
}

BOOST_FIXTURE_TEST_CASE(one_bad_output_stops_them_all, untouched) {
    CHECK_THROWS(value_error, kiln::assign(std::tie(m, m), 1, 2), "destinations 0 and 1 overlap");
    CHECK_THROWS(value_error, kiln::assign(std::tuple{five(0), m(0), m(_, 1)}, 1, 2, 3),
                 "assign: destinations 1 and 2 overlap");
    CHECK_THROWS(shape_error, kiln::assign(std::forward_as_tuple(m, five[":2"]), five, five),
                 "a view of shape (2,)");
}

BOOST_FIXTURE_TEST_CASE(a_result_too_large_for_the_device, untouched) {
    const auto vast = kiln::broadcast_to(five, {std::int64_t{1} << 45, 5});
    CHECK_THROWS(kiln::out_of_memory, m = vast, "assign: 703687441776640 bytes");
}

BOOST_AUTO_TEST_CASE(a_write_to_the_copy_that_reshape_made_would_be_lost) {
    auto m = counting<int>({2, 3});
    const auto copy = kiln::reshape(kiln::transpose(m), {6});
    CHECK_THROWS(value_error, copy = 1, "assign: this view of shape (6,) is a copy");
    CHECK_THROWS(value_error, copy["::2"] += 1, "add: this view of shape (3,) is a copy");
    CHECK_THROWS(value_error, kiln::reshape(copy, {2, 3}) = 1, "is a copy");
    BOOST_TEST(holds(copy, {0, 3, 1, 4, 2, 5}));
}
