// The checks for tests: comparing counts and values, and describing a failure.
#include <kiln/testing.hpp>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <complex>
#include <vector>

#include <kiln/error.hpp>
#include <kiln/print.hpp>

#include "array/node.hpp"
#include "ir/layout.hpp"
#include "support/text.hpp"

namespace kiln::detail {

namespace {

/// Holds a 64-bit integer exactly.
using exact_number = std::complex<long double>;

/// An operand, evaluated once and read to the host.
class host_copy {
public:
    explicit host_copy(const operand& value)
        : type_{value.type.type},
          data_{value.data != nullptr ? *value.data : evaluate(value, type_)},
          bytes_(static_cast<std::size_t>(element_count(extents()) * size_of(type_))) {
        download(whole(), bytes_.data());
    }

    [[nodiscard]] const shape& extents() const noexcept { return data_.layout.shape; }

    /// Element number `flat` in C order; a 0-d value has the same one everywhere.
    [[nodiscard]] scalar operator[](std::int64_t flat) const {
        ir::element_bytes one{};
        std::copy_n(bytes_.begin() + (extents().empty() ? 0 : flat) * size_of(type_),
                    size_of(type_), one.begin());
        return ir::decode(one, type_);
    }

    [[nodiscard]] std::string printed(const char* title) const {
        const std::string values = format(whole());
        return concat("\n  ", title, " (", type_,
                      "):", values.find('\n') == std::string::npos ? " " : "\n    ",
                      join(split(values, '\n'), "\n    "));
    }

private:
    [[nodiscard]] operand whole() const { return {.type = {type_}, .data = &data_}; }

    dtype type_;
    view_data data_;
    std::vector<std::byte> bytes_;
};

exact_number number_of(const scalar& value) {
    return is_inexact(value.type) ? exact_number{ir::complex_of(value)}
                                  : exact_number{static_cast<long double>(ir::integer_of(value))};
}

bool matches(exact_number actual, exact_number expected, tolerance allowed) {
    const auto has_nan = [](exact_number x) {
        return std::isnan(x.real()) || std::isnan(x.imag());
    };
    if (actual == expected || (has_nan(actual) && has_nan(expected))) {
        return true;
    }
    const long double apart = std::abs(actual - expected);
    return std::isfinite(apart) &&
           apart <= allowed.absolute + allowed.relative * std::abs(expected);
}

std::string index_of(std::int64_t flat, const shape& extents) {
    std::vector<std::int64_t> index(extents.size());
    for (int axis = ndim_of(extents); axis-- > 0; flat /= extents[axis]) {
        index[axis] = flat % extents[axis];
    }
    return concat('[', join(index, ", "), ']');
}

std::string rounded(long double value) {
    std::array<char, 32> digits{};
    return {digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(),
                                         static_cast<double>(value), std::chars_format::general, 3)
                               .ptr};
}

/// Describes the elements that do not match. The text is empty if they all do.
std::string describe_mismatches(const host_copy& actual, const host_copy& expected,
                                tolerance allowed) {
    constexpr std::int64_t most_listed = 5;
    const std::int64_t size = element_count(actual.extents());
    std::int64_t count = 0;
    long double largest_absolute = NAN;
    long double largest_relative = NAN;
    std::string listed;
    for (std::int64_t i = 0; i < size; ++i) {
        const exact_number got = number_of(actual[i]);
        const exact_number wanted = number_of(expected[i]);
        if (matches(got, wanted, allowed)) {
            continue;
        }
        largest_absolute = std::fmax(largest_absolute, std::abs(got - wanted));
        largest_relative = std::fmax(largest_relative, std::abs(got - wanted) / std::abs(wanted));
        if (++count <= most_listed) {
            listed += concat("\n  at ", index_of(i, actual.extents()), ": ", ir::to_text(actual[i]),
                             ", expected ", ir::to_text(expected[i]));
        }
    }
    if (count == 0) {
        return {};
    }
    return concat(count, " of ", size, " elements (", rounded(100.0L * count / size), "%) ",
                  count == 1 ? "does" : "do", " not match", listed,
                  count > most_listed ? "\n  ..." : "",
                  "\n  largest difference: ", rounded(largest_absolute), " absolute, ",
                  rounded(largest_relative), " relative");
}

/// `narrowest`, or a wider type if that is needed to hold the numbers of `list` as they were
/// written.
dtype type_to_hold(const nested_list& list, dtype narrowest) {
    for (const nested_list& item : std::span{list.items, list.count}) {
        narrowest = type_to_hold(item, narrowest);
    }
    if (!list.is_value || is_complex(narrowest)) {
        return narrowest;
    }
    const scalar& value = list.value;
    if (is_inexact(narrowest)) {
        return is_complex(value.type) ? complex_type(narrowest) : narrowest;
    }
    if (is_inexact(value.type)) {
        return is_complex(value.type) ? dtype::complex128 : dtype::float64;
    }
    const wide_int number = ir::integer_of(value);
    if (number >= ir::lowest_of(narrowest) && number <= ir::highest_of(narrowest)) {
        return narrowest;
    }
    return size_of(narrowest) < 8 && number <= INT64_MAX ? dtype::int64 : dtype::float64;
}

} // namespace

check_result check_count(const char* singular, const char* plural, std::size_t expected,
                         std::size_t actual, const compile_counter& counter, std::size_t first) {
    std::string message = concat("expected ", expected, ' ', expected == 1 ? singular : plural);
    if (actual != expected) {
        message += concat(", and counted ", actual, '\n', counter.report(first));
        message.pop_back();
    }
    return {actual == expected, message};
}

check_result check_values(const operand& actual, const operand& expected, tolerance allowed) {
    if (std::isunordered(allowed.relative, allowed.absolute) || allowed.relative < 0 ||
        allowed.absolute < 0) {
        fail<value_error>("check_close: rtol is ", allowed.relative, " and atol is ",
                          allowed.absolute, ", and both must be 0 or more");
    }
    const host_copy got{actual};
    const host_copy wanted{expected};
    const std::string claim = allowed.relative == 0 && allowed.absolute == 0
                                  ? "expected equal arrays"
                                  : concat("expected close arrays (rtol ", allowed.relative,
                                           ", atol ", allowed.absolute, ')');
    const std::string failure =
        got.extents() == wanted.extents() || wanted.extents().empty()
            ? describe_mismatches(got, wanted, allowed)
            : concat("shape ", got.extents(), " is not the expected ", wanted.extents());
    if (failure.empty()) {
        return {true, claim};
    }
    return {false,
            concat(claim, ", but ", failure, got.printed("actual"), wanted.printed("expected"))};
}

check_result check_values(const operand& actual, const nested_list& expected, tolerance allowed) {
    const dtype type = type_to_hold(expected, actual.type.type);
    const view_data values = upload(type, expected);
    return check_values(actual, {.type = {type}, .data = &values}, allowed);
}

} // namespace kiln::detail
