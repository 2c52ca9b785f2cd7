// The manipulation functions give what NumPy gives, and compile once.
#include <string>
#include <vector>

#include "ops/manipulation/numpy_case.hpp"

using namespace kiln_test;
using kiln::_;

namespace {

using one_case = const numpy_case&;

/// The same values from two leaves, of which one is broadcast.
kiln::expr<float> as_expression(const kiln::view<float>& x) {
    const kiln::shape row = x.ndim() > 0 ? kiln::shape{x.shape()[-1]} : kiln::shape{};
    const kiln::array<float> offsets = counting<float>(row);
    return kiln::eval(x - offsets) + offsets;
}

/// Checks `call(one, x)` with the first input as `x`.
template <class Call>
void check_view(const std::string& name, const Call& call) {
    check_cases(name, [&](one_case one) { one.expect(call(one, one.inputs[0])); });
}

/// The same, and then with an expression as `x`.
template <class Call>
void check_both(const std::string& name, const Call& call) {
    check_view(name, call);
    check_cases(name, [&](one_case one) { one.expect(call(one, as_expression(one.inputs[0]))); });
}

template <class Call>
void check_all_inputs(const std::string& name, const Call& call) {
    check_cases(name, [&](one_case one) { one.expect(call(one.inputs, one.option(0))); });
}

/// `call(x, share, options...)` reduces along the case's axes.
template <class Call>
void check_reduction(const std::string& name, const Call& call) {
    check_cases(name, [&](one_case one) {
        const auto with = [&](const auto&... axes) {
            return one.option(0) != 0 ? call(one.inputs[0], one.number(1), axes..., kiln::keepdims)
                                      : call(one.inputs[0], one.number(1), axes...);
        };
        one.expect(one.list_count() > 1 ? with(kiln::axes{one.list(1)}) : with(), 1e-6);
    });
}

} // namespace

BOOST_AUTO_TEST_CASE(views_rearrange_axes_as_numpy_does) {
    check_both("flip", [](one_case one, const auto& x) {
        return one.list_count() > 0 ? kiln::flip(x, one.list(0)) : kiln::flip(x);
    });
    check_both("squeeze", [](one_case one, const auto& x) {
        return one.list_count() > 0 ? kiln::squeeze(x, one.list(0)) : kiln::squeeze(x);
    });
    check_both("swapaxes", [](one_case one, const auto& x) {
        return kiln::swapaxes(x, one.option(0), one.option(1));
    });
    check_both("moveaxis", [](one_case one, const auto& x) {
        return kiln::moveaxis(x, one.list(0), one.list(1));
    });
    check_both("matrix_transpose",
               [](one_case, const auto& x) { return kiln::matrix_transpose(x); });
    check_both("expand_dims",
               [](one_case one, const auto& x) { return kiln::expand_dims(x, one.list(0)); });
    check_both("ravel", [](one_case, const auto& x) { return kiln::ravel(x); });
    check_both("flatten", [](one_case, const auto& x) { return kiln::flatten(x); });
    check_both("diagonal", [](one_case one, const auto& x) {
        return kiln::diagonal(x, one.option(0), one.option(1), one.option(2));
    });
    check_all_inputs("broadcast_arrays",
                     [](const auto& all, auto) { return kiln::broadcast_arrays(all); });
    check_all_inputs("meshgrid", [](const auto& all, auto order) {
        return kiln::meshgrid(all, order == 0 ? kiln::indexing::xy : kiln::indexing::ij);
    });
}

BOOST_AUTO_TEST_CASE(arrays_are_cut_as_numpy_cuts_them) {
    check_both("unstack",
               [](one_case one, const auto& x) { return kiln::unstack(x, one.option(0)); });
    check_view("split", [](one_case one, const auto& x) {
        return kiln::split(x, one.option(0), one.option(1));
    });
    check_view("array_split", [](one_case one, const auto& x) {
        return kiln::array_split(x, one.option(0), one.option(1));
    });
    check_view("split_at", [](one_case one, const auto& x) {
        return kiln::split(x, one.list(0), one.list(1)[0]);
    });
}

BOOST_AUTO_TEST_CASE(any_number_of_pieces_are_joined_as_numpy_joins_them) {
    check_all_inputs("concat", kiln::concat);
    check_all_inputs("stack", kiln::stack);
    check_all_inputs("concat_flat",
                     [](const auto& all, auto) { return kiln::concatenate(all, _); });
    check_all_inputs("hstack", [](const auto& all, auto) { return kiln::hstack(all); });
    check_all_inputs("vstack", [](const auto& all, auto) { return kiln::vstack(all); });
    check_all_inputs("column_stack", [](const auto& all, auto) { return kiln::column_stack(all); });
    check_all_inputs("append",
                     [](const auto& all, auto axis) { return kiln::append(all[0], all[1], axis); });
}

BOOST_AUTO_TEST_CASE(tables_tile_and_repeat_as_numpy_does) {
    check_both("tile", [](one_case one, const auto& x) { return kiln::tile(x, one.list(0)); });
    check_both("repeat", [](one_case one, const auto& x) {
        return kiln::repeat(x, one.option(0), one.option(1));
    });
    check_both("repeat_flat",
               [](one_case one, const auto& x) { return kiln::repeat(x, one.option(0)); });
}

BOOST_AUTO_TEST_CASE(tables_pad_as_numpy_does_in_every_mode) {
    check_both("pad", [](one_case one, const auto& x) {
        kiln::pad_widths widths;
        const integers sides = one.list(0);
        for (std::size_t i = 0; i < sides.size(); i += 2) {
            widths.push_back({sides[i], sides[i + 1]});
        }
        const auto mode = static_cast<kiln::pad_mode>(one.list(1)[0]);
        return mode == kiln::pad_mode::constant ? kiln::pad(x, widths, -1)
                                                : kiln::pad(x, widths, mode);
    });
}

BOOST_AUTO_TEST_CASE(each_element_is_repeated_by_its_own_count) {
    check_view("repeat_each", [](one_case one, const auto& x) {
        return kiln::repeat(x, kiln::asarray(one.list(0)), one.list(1)[0]);
    });
    check_view("repeat_each_flat", [](one_case one, const auto& x) {
        return kiln::repeat(x, kiln::asarray(one.list(0)));
    });
}

BOOST_AUTO_TEST_CASE(parts_of_matrices_are_those_of_numpy) {
    check_view("tril", [](one_case one, const auto& x) { return kiln::tril(x, one.option(0)); });
    check_view("triu", [](one_case one, const auto& x) { return kiln::triu(x, one.option(0)); });
    check_both("diag", [](one_case one, const auto& x) { return kiln::diag(x, one.option(0)); });
    check_view("trace", [](one_case one, const auto& x) {
        return kiln::trace(x, one.option(0), one.option(1), one.option(2));
    });
    check_view("outer", [](one_case one, const auto& x) { return kiln::outer(x, one.inputs[1]); });
}

BOOST_AUTO_TEST_CASE(nan_reductions_pass_over_nans_as_numpy_does) {
    check_reduction("nansum",
                    [](const auto& x, double, auto... rest) { return kiln::nansum(x, rest...); });
    check_reduction("nanprod",
                    [](const auto& x, double, auto... rest) { return kiln::nanprod(x, rest...); });
    check_reduction("nanmean",
                    [](const auto& x, double, auto... rest) { return kiln::nanmean(x, rest...); });
    check_reduction("nanmin",
                    [](const auto& x, double, auto... rest) { return kiln::nanmin(x, rest...); });
    check_reduction("nanmax",
                    [](const auto& x, double, auto... rest) { return kiln::nanmax(x, rest...); });
    check_reduction("nanstd", [](const auto& x, double share, auto... rest) {
        return kiln::nanstd(x, rest..., kiln::correction{2 * share});
    });
}

BOOST_AUTO_TEST_CASE(medians_and_quantiles_are_those_of_numpy) {
    check_reduction("median",
                    [](const auto& x, double, auto... rest) { return kiln::median(x, rest...); });
    check_reduction("quantile", [](const auto& x, double share, auto... rest) {
        return kiln::quantile(x, share, rest...);
    });
    check_reduction("percentile", [](const auto& x, double share, auto... rest) {
        return kiln::percentile(x, 100 * share, rest...);
    });
}

BOOST_AUTO_TEST_CASE(options_mean_what_they_mean_in_numpy) {
    check_view("isclose", [](one_case one, const auto& x) {
        return kiln::isclose(x, one.inputs[1], one.number(0), one.number(1), one.option(2) != 0);
    });
    check_view("diff", [](one_case one, const auto& x) {
        return kiln::diff(x, one.option(0), one.option(1), one.inputs[1], one.inputs[2]);
    });
    check_view("searchsorted", [](one_case one, const auto& x) {
        return kiln::searchsorted(x, one.inputs[1], static_cast<kiln::side>(one.list(1)[0]),
                                  kiln::asarray(one.list(0)));
    });
    check_view("isin", [](one_case one, const auto& x) {
        return kiln::isin(x, one.inputs[1], one.option(0) != 0);
    });
    check_view("unique", [](one_case, const auto& x) { return kiln::unique(x); });
}
