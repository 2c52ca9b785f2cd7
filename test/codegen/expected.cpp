#include "codegen/expected.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <stdexcept>

namespace kiln_test {

namespace {

namespace ir = kiln::detail::ir;

using words = std::vector<std::string_view>;

const char* const file_text =
#include "expected.inc"
    ;

words split(std::string_view text, char separator) {
    words parts;
    while (!text.empty()) {
        const std::size_t end = std::min(text.find(separator), text.size());
        if (end > 0) {
            parts.push_back(text.substr(0, end));
        }
        text.remove_prefix(std::min(end + 1, text.size()));
    }
    return parts;
}

template <class T>
T parse(std::string_view word) {
    T value{};
    const char* const last = word.data() + word.size();
    const auto [end, error] = std::from_chars(word.data(), last, value);
    if (error != std::errc{} || end != last) {
        throw std::runtime_error{"expected.txt: bad number " + std::string{word}};
    }
    return value;
}

std::optional<dtype> type_named(std::string_view word) {
    for (std::size_t i = 0; i < array_kinds; ++i) {
        if (word == kind_names[i]) {
            return static_cast<dtype>(i);
        }
    }
    return {};
}

dtype parse_type(std::string_view word) {
    if (const std::optional<dtype> type = type_named(word)) {
        return *type;
    }
    throw std::runtime_error{"expected.txt: bad type " + std::string{word}};
}

scalar parse_scalar(dtype type, std::string_view word) {
    return ir::visit_type(type, [&]<class T>(T /*element*/) {
        if constexpr (std::is_same_v<T, bool>) {
            return scalar{parse<int>(word) != 0};
        } else if constexpr (kiln::detail::complex_number<T>) {
            const words parts = split(word, ',');
            using real = typename T::value_type;
            return scalar{T{parse<real>(parts.at(0)), parse<real>(parts.at(1))}};
        } else if constexpr (std::is_same_v<T, kiln::half>) {
            return scalar{T{parse<double>(word)}};
        } else {
            return scalar{parse<T>(word)};
        }
    });
}

host_array parse_array(dtype type, const words& values) {
    host_array parsed{type, {}};
    for (const std::string_view word : values) {
        const std::size_t star = word.find('*');
        const scalar value = parse_scalar(type, word.substr(0, star));
        const int count = star == std::string_view::npos ? 1 : parse<int>(word.substr(star + 1));
        for (int i = 0; i < count; ++i) {
            parsed.push_back(value);
        }
    }
    return parsed;
}

numpy_case parse_case(std::string_view title, const words& values, const numpy_answers& known) {
    const words head = split(title, ' ');
    numpy_case parsed{std::string{title}, std::string{head[0]}, type_named(head[1]), {}, {}};
    if (head[2] != "error") {
        parsed.result = parse_array(parse_type(head[2]), values);
    }
    for (const std::string_view word : std::span{head}.subspan(3)) {
        if (const auto found = known.arrays.find(word); found != known.arrays.end()) {
            parsed.operands.push_back({&found->second, {}});
        } else {
            const words parts = split(word, '=');
            parsed.operands.push_back(
                {nullptr, parse_scalar(parse_type(parts.at(0)), parts.at(1))});
        }
    }
    return parsed;
}

numpy_answers parse_file() {
    numpy_answers known;
    for (const std::string_view line : split(file_text, '\n')) {
        if (line.starts_with('#')) {
            continue;
        }
        const std::string_view title = line.substr(0, line.find(" :"));
        const words head = split(title, ' ');
        const words values = split(line.substr(title.size() + 2), ' ');
        if (head[0] == "ulps") {
            known.ulps.emplace(head[1], parse<int>(head[2]));
        } else if (head[0] == "types") {
            known.types[std::string{title.substr(head[0].size() + 1)}].assign(values.begin(),
                                                                              values.end());
        } else if (head[0] == "array") {
            known.arrays.emplace(head[1], parse_array(parse_type(head[2]), values));
        } else if (head[0] == "group") {
            case_group& group = known.groups.emplace_back();
            group.name = head[1];
            for (const std::string_view word : std::span{head}.subspan(2)) {
                group.types.push_back(parse_type(word));
            }
        } else {
            known.groups.back().cases.push_back(parse_case(title, values, known));
        }
    }
    return known;
}

bool is_close(double x, double y, dtype type, int ulps) {
    if (std::isnan(x) || std::isnan(y)) {
        return std::isnan(x) && std::isnan(y);
    }
    if (std::isinf(x) != std::isinf(y) || std::signbit(x) != std::signbit(y)) {
        return false;
    }
    const auto rank = [&](double value) -> std::int64_t {
        if (type == dtype::float16) {
            return kiln::half{std::abs(value)}.bits();
        }
        return type == dtype::float32
                   ? std::bit_cast<std::int32_t>(static_cast<float>(std::abs(value)))
                   : std::bit_cast<std::int64_t>(std::abs(value));
    };
    // A half is a float's result rounded, so at worst it falls on the other side of a tie.
    return std::abs(rank(x) - rank(y)) <= (type == dtype::float16 ? std::min(ulps, 1) : ulps);
}

bool is_close(const scalar& actual, const scalar& wanted, int ulps) {
    if (!is_inexact(wanted.type)) {
        return actual.bits == wanted.bits;
    }
    const dtype type = real_type(wanted.type);
    const std::complex<double> x = ir::complex_of(actual);
    const std::complex<double> y = ir::complex_of(wanted);
    const auto part_is_close = [&](double got, double part, double partner) {
        if (std::isnan(partner) && ulps != 0) {
            return is_close(std::abs(got), std::abs(part), type, std::abs(ulps));
        }
        const double unit =
            std::max(std::abs(part), std::abs(partner)) * (needs_double(type) ? 0x1p-52 : 0x1p-23);
        return is_close(got, part, type, std::abs(ulps)) ||
               (ulps < 0 && std::isfinite(unit) && std::abs(got - part) <= -ulps * unit);
    };
    return part_is_close(x.real(), y.real(), y.imag()) &&
           part_is_close(x.imag(), y.imag(), y.real());
}

int ulps_for(const numpy_case& wanted) {
    const bool has_complex = std::ranges::any_of(wanted.operands, [](const case_operand& one) {
        return is_complex(one.array != nullptr ? one.array->type : one.value.type);
    });
    const auto bound = numpy().ulps.find((has_complex ? "complex_" : "") + wanted.operation);
    return bound == numpy().ulps.end() ? 0 : bound->second;
}

std::string operands_at(const numpy_case& wanted, std::size_t index) {
    std::string text;
    for (const case_operand& one : wanted.operands) {
        text += text.empty() ? "" : ", ";
        text += ir::to_text(one.array != nullptr ? one.array->at(index) : one.value);
    }
    return text;
}

} // namespace

const numpy_answers& numpy() {
    static const numpy_answers known = parse_file();
    return known;
}

std::vector<const case_group*> groups_named(std::string_view name) {
    std::vector<const case_group*> found;
    for (const case_group& group : numpy().groups) {
        if (group.name == name) {
            found.push_back(&group);
        }
    }
    if (found.empty()) {
        throw std::runtime_error{"expected.txt: no group " + std::string{name}};
    }
    return found;
}

boost::test_tools::predicate_result agrees(const numpy_case& wanted, const host_array& actual,
                                           const std::vector<std::size_t>& order) {
    boost::test_tools::predicate_result verdict{false};
    verdict.message() << wanted.title << ':';
    if (!wanted.result || actual.type != wanted.result->type || actual.size() != order.size()) {
        verdict.message() << " gave " << actual.size() << " of " << name_of(actual.type);
        return verdict;
    }
    const host_array& result = *wanted.result;
    if (actual.bytes == result.gathered(order).bytes) {
        return true;
    }
    const int ulps = ulps_for(wanted);
    std::vector<bool> is_reported(result.size());
    verdict = true;
    for (std::size_t i = 0; i < order.size(); ++i) {
        const std::size_t index = order[i] % result.size();
        if (!is_close(actual.at(i), result.at(index), ulps) && !is_reported[index]) {
            is_reported[index] = true;
            verdict = false;
            verdict.message() << "\n  element " << i << ": " << wanted.operation << '('
                              << operands_at(wanted, index) << ") is " << ir::to_text(actual.at(i))
                              << ", expected " << ir::to_text(result.at(index));
        }
    }
    return verdict;
}

} // namespace kiln_test
