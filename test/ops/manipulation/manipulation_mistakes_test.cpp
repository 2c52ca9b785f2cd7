// Each mistake throws where it was written, and names the operation and the values.
#include <cstdint>
#include <vector>

#include "support/checks.hpp"

using namespace kiln_test;
using kiln::array;
using kiln::index_error;
using kiln::shape_error;
using kiln::value_error;

#define REFUSED(Error, call, message) BOOST_TEST(throws<Error>([&] { (void)(call); }, message))

namespace {

struct arrays {
    array<int> m{{1, 2, 3}, {4, 5, 6}};
    array<int> v{1, 2};
    kiln::view<int> one = v(0);
    array<int> deepest = kiln::empty<int>(std::vector<int>(16, 1));
};

} // namespace

BOOST_FIXTURE_TEST_CASE(axes_must_exist_and_not_repeat, arrays) {
    REFUSED(index_error, swapaxes(m, 0, 2), "swapaxes: axis 2 is out of range for shape (2, 3)");
    REFUSED(index_error, matrix_transpose(v),
            "matrix_transpose: axis -2 is out of range for shape (2,)");
    REFUSED(value_error, moveaxis(m, {0, 1}, 0),
            "moveaxis: axes (0, 1) do not pair up with the places (0,)");
    REFUSED(value_error, moveaxis(m, {0, 1}, {1, -1}), "moveaxis: axes (1, -1) name an axis");
    REFUSED(value_error, flip(m, {0, -2}), "flip: axes (0, -2) name an axis of shape (2, 3) twice");
    REFUSED(index_error, fliplr(v), "fliplr: axis 1 is out of range");
    REFUSED(index_error, expand_dims(m, 3), "expand_dims: axis 3 is out of range for the 3 axes");
    REFUSED(value_error, expand_dims(m, {0, -4}), "expand_dims: axes (0, -4) name axis 0 twice");
    REFUSED(shape_error, expand_dims(deepest, 0), "expand_dims: the result would have 17 axes");
    REFUSED(shape_error, squeeze(m, 1), "squeeze: axis 1 of shape (2, 3) has extent 3, not 1");
    REFUSED(index_error, unstack(one), "unstack: axis 0 is out of range for shape ()");
    REFUSED(index_error, diagonal(v), "diagonal: axis 1 is out of range for shape (2,)");
    REFUSED(value_error, trace(m, 0, 1, -1), "trace: axes (1, -1) name an axis");
    REFUSED(index_error, nanmean(m, 2), "nanmean: axis 2 is out of range");
    REFUSED(value_error, median(m, {1, 1}), "median: axes (1, 1) name an axis");
    REFUSED(index_error, repeat(m, 2, -3), "repeat: axis -3 is out of range");
}

BOOST_FIXTURE_TEST_CASE(pieces_must_fit_together, arrays) {
    REFUSED(
        shape_error, kiln::concat({m, m, transpose(m)}, 1),
        "concat: pieces 0 and 2 have shapes (2, 3) and (3, 2), which may differ only along axis 1");
    REFUSED(shape_error, kiln::hstack({m, v}),
            "hstack: pieces 0 and 1 have shapes (2, 3) and (2,)");
    REFUSED(shape_error, kiln::vstack({m, v}), "vstack: pieces 0 and 1");
    REFUSED(shape_error, kiln::stack({v, v[":1"]}),
            "stack: pieces 0 and 1 have shapes (2,) and (1,), which must be equal");
    REFUSED(index_error, kiln::concat({one, one}), "concat: axis 0 is out of range for shape ()");
    REFUSED(index_error, kiln::stack({v}, 2),
            "stack: axis 2 is out of range for pieces of shape (2,)");
    REFUSED(shape_error, kiln::stack({deepest}), "stack: the result would have 17 axes");
    REFUSED(value_error, kiln::concat(std::vector<array<int>>{}),
            "concat: there must be at least one piece");
    REFUSED(value_error, kiln::hstack({1LL << 40, v}), "hstack: 1099511627776");
    REFUSED(shape_error, diff(m, 1, 0, v), "diff: pieces 0 and 1");
    REFUSED(shape_error, broadcast_arrays(m, v),
            "broadcast_arrays: shapes (2, 3) and (2,) do not broadcast");
    REFUSED(shape_error, kiln::broadcast_shapes({-1}),
            "broadcast_shapes: shape (-1,) has a negative extent");
    REFUSED(shape_error, meshgrid(v, m),
            "meshgrid: argument 1 must be a vector, and has shape (2, 3)");
    REFUSED(shape_error, isclose(m, v), "isclose: shapes (2, 3) and (2,) do not broadcast");
    REFUSED(shape_error, searchsorted(v, 1, kiln::side::left, m(0)),
            "searchsorted: an array of shape (2,) and a sorter of shape (3,)");

    const kiln::context other{""};
    const kiln::scope on{other};
    REFUSED(value_error, kiln::concat({v, array<int>{3}}),
            "concat: the arrays belong to different contexts");
}

BOOST_FIXTURE_TEST_CASE(counts_and_widths_must_make_sense, arrays) {
    REFUSED(value_error, tile(m, {2, -1}), "tile: the counts are (2, -1), and cannot be negative");
    REFUSED(value_error, repeat(m, -1), "repeat: the count is -1");
    REFUSED(value_error, repeat(v, array<int>{3, -2}), "repeat: a count is -2");
    REFUSED(shape_error, repeat(m, v, 1), "repeat: counts of shape (2,) do not fit the 3 elements");
    REFUSED(value_error, pad(m, {1, -1}), "pad: a width is -1");
    REFUSED(value_error, pad(v, {{1, 1}, {1, 1}}), "pad: 2 pairs of widths do not fit shape (2,)");
    REFUSED(value_error, pad(v[":0"], 1, kiln::pad_mode::wrap),
            "pad: axis 0 of shape (0,) is empty");
    REFUSED(value_error, pad(v, 1, 1LL << 40), "pad: 1099511627776");
    REFUSED(value_error, split(m, 2, 1),
            "split: axis 1 of shape (2, 3) cannot be cut into 2 equal parts");
    REFUSED(value_error, array_split(m, 0),
            "array_split: axis 0 of shape (2, 3) cannot be cut into 0 parts");
    REFUSED(shape_error, tril(one), "tril: shape () has no rows or columns");
    REFUSED(shape_error, diag(one), "diag: shape () is neither a vector nor a matrix");
    REFUSED(value_error, percentile(m, 101), "percentile: q is 101, and must be from 0 to 100");
    REFUSED(value_error, nanmax(m[":0"], 0), "nanmax: there are no elements");
    REFUSED(value_error, reshape(transpose(m), {6}, kiln::no_copy),
            "cannot give shape (6,) without a copy");
}

BOOST_FIXTURE_TEST_CASE(sizes_past_every_limit_are_refused_at_once, arrays) {
    REFUSED(shape_error, tile(m, {INT64_MAX, 2}),
            "tile: shape (2, 3) would grow to too many elements");
    REFUSED(shape_error, repeat(m, INT64_MAX), "repeat: shape (2, 3) would grow");
    REFUSED(shape_error, pad(m, INT64_MAX), "pad: shape (2, 3) would grow");
    REFUSED(kiln::out_of_memory, repeat(v, array<std::int64_t>{INT64_MAX, 2}),
            "repeat: the counts add up");
    REFUSED(kiln::out_of_memory, diag(v, INT64_MIN), "diag: no device can hold");
    const auto endless = broadcast_to(one, {1LL << 59});
    REFUSED(kiln::out_of_memory, kiln::concat(std::vector(40, endless)),
            "concat: no device can hold");
    REFUSED(value_error, unstack(endless), "parts are more than the limit");
    BOOST_TEST(diagonal(m, INT64_MIN).size() == 0);
}

BOOST_FIXTURE_TEST_CASE(a_sorter_out_of_range_is_reported_by_the_next_read, arrays) {
    REFUSED(index_error, searchsorted(v, 1, kiln::side::left, array<int>{0, 2}).item(),
            "searchsorted: 2 in an index array is out of range");
}
