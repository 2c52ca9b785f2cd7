// Printing, against text that NumPy printed.
#include <charconv>
#include <cstdint>
#include <fstream>
#include <iomanip>
#include <locale>
#include <map>
#include <numeric>
#include <sstream>

#include "support/checks.hpp"

namespace {

/// The text of an array whose elements repeat the numbers in `values`, or pairs of them.
template <class T, class Number = T>
std::string printed(const kiln::shape& extents, const std::string& values) {
    std::vector<Number> cycle;
    std::istringstream words{values};
    for (std::string word; words >> word;) {
        const char* const end = word.data() + word.size();
        BOOST_REQUIRE(std::from_chars(word.data(), end, cycle.emplace_back()).ptr == end);
    }
    std::vector<T> elements(
        std::accumulate(extents.begin(), extents.end(), std::size_t{1}, std::multiplies{}));
    for (std::size_t i = 0; i < elements.size(); ++i) {
        if constexpr (kiln::isdtype<T>("complex floating")) {
            elements[i] = {cycle[2 * i % cycle.size()], cycle[(2 * i + 1) % cycle.size()]};
        } else {
            elements[i] = static_cast<T>(cycle[i % cycle.size()]);
        }
    }
    return kiln::to_string(kiln::asarray(elements, extents));
}

kiln::array<int> counting(const kiln::shape& extents, int count) {
    std::vector<int> values(count);
    std::iota(values.begin(), values.end(), 0);
    return kiln::asarray(values, extents);
}

/// The text of a contiguous array with the values of `x`, which NumPy's cases vouch for.
template <class X>
std::string printed_copy(const X& x) {
    return kiln::to_string(kiln::asarray(kiln::to_vector(x), x.shape()));
}

struct german_numbers : std::numpunct<char> {
    char do_decimal_point() const override { return ','; }
    char do_thousands_sep() const override { return '.'; }
    std::string do_grouping() const override { return "\3"; }
};

} // namespace

BOOST_AUTO_TEST_CASE(arrays_print_as_in_numpy_and_need_no_program) {
    const std::map<std::string, decltype(&printed<int>)> printers{
        {"bool", printed<bool, int>},
        {"int8", printed<std::int8_t>},
        {"int16", printed<std::int16_t>},
        {"int32", printed<std::int32_t>},
        {"int64", printed<std::int64_t>},
        {"uint8", printed<std::uint8_t>},
        {"uint16", printed<std::uint16_t>},
        {"uint32", printed<std::uint32_t>},
        {"uint64", printed<std::uint64_t>},
        {"float16", printed<kiln::half, double>},
        {"complex64", printed<std::complex<float>, float>},
        {"complex128", printed<std::complex<double>, double>},
        {"float32", printed<float>},
        {"float64", printed<double>}};
    const bool has_double = kiln::current_context().device().has_double;
    const kiln::compile_counter counter;
    std::ifstream file{KILN_PRINT_CASES};
    int cases = 0;
    for (std::string head, values; std::getline(file, head) && std::getline(file, values);
         ++cases) {
        std::istringstream words{head};
        std::string type;
        words >> type;
        kiln::shape extents;
        for (std::int64_t extent = 0; words >> extent;) {
            extents.push_back(extent);
        }
        std::string expected;
        for (std::string line; std::getline(file, line) && line != "=";) {
            expected += line + '\n';
        }
        if ((type != "float64" && type != "complex128") || has_double) {
            BOOST_TEST_INFO(head << ": " << values);
            BOOST_TEST(printers.at(type)(extents, values) + '\n' == expected);
        }
    }
    BOOST_TEST(cases >= 330);
    BOOST_TEST(counter.shapes() == 0);
}

BOOST_AUTO_TEST_CASE(views_print_their_own_elements_and_need_no_program) {
    const auto m = counting({300, 700}, 210000);
    for (const auto& part : std::vector<kiln::view<const int>>{
             kiln::transpose(m), m["::-1, 5::3"], m["::50, ::-200"], m(7, 9), m(kiln::_, 3),
             kiln::broadcast_to(m(2), {9, 700})}) {
        const std::string expected = printed_copy(part);
        const kiln::compile_counter counter;
        BOOST_TEST(kiln::to_string(part) == expected);
        BOOST_TEST(counter.shapes() == 0);
    }
}

BOOST_AUTO_TEST_CASE(expressions_of_any_size_and_rank_print_with_one_program) {
    const kiln::compile_counter counter;
    // The last shape has more abridged axes than `max_ndim` leaves room to split.
    for (const kiln::shape& extents :
         {kiln::shape{2400}, kiln::shape{2, 1200}, kiln::shape{8, 10, 30},
          kiln::shape{8, 1, 1, 1, 1, 1, 1, 10, 1, 1, 1, 1, 1, 1, 30}}) {
        const auto sum = counting(extents, 2400) + 5;
        BOOST_TEST(kiln::to_string(sum) == printed_copy(sum));
    }
    BOOST_TEST(kiln::to_string(counting({3}, 3) + 1) == "[1 2 3]");
    BOOST_TEST(kiln::to_string(counting({}, 1) + 7) == "7");
    BOOST_TEST(counter.shapes() == 1);
}

BOOST_AUTO_TEST_CASE(only_the_edges_of_a_huge_value_are_computed_and_downloaded) {
    const auto huge = kiln::broadcast_to(counting({7}, 7), {std::int64_t{1} << 45, 7});
    const auto rows = [](const std::string& row) {
        const std::string three = row + "\n " + row + "\n " + row;
        return '[' + three + "\n ...\n " + three + ']';
    };
    BOOST_TEST(kiln::to_string(huge) == rows("[0 1 2 ... 4 5 6]"));
    BOOST_TEST(kiln::to_string(huge + 1) == rows("[1 2 3 ... 5 6 7]"));
}

BOOST_AUTO_TEST_CASE(a_gather_prints_its_edges_and_reports_a_bad_index) {
    const auto source = counting({2000}, 2000);
    const auto places = counting({40, 50}, 2000);
    const auto gathered = source[places["::-1"]];
    BOOST_TEST(kiln::to_string(gathered) == printed_copy(gathered));

    const kiln::array<int> beyond{1, 2000};
    BOOST_TEST(kiln_test::throws<kiln::index_error>(
        [&] { static_cast<void>(kiln::to_string(source[beyond])); }, "2000"));
}

BOOST_AUTO_TEST_CASE(default_values_print_as_empty) {
    BOOST_TEST(kiln::to_string(kiln::array<float>{}) == "[]");
    BOOST_TEST(kiln::to_string(kiln::view<int>{}) == "[]");
    BOOST_TEST(kiln::to_string(kiln::expr<bool>{}) == "[]");
}

BOOST_AUTO_TEST_CASE(locale_and_stream_flags_change_nothing) {
    const std::locale before = std::locale::global({std::locale{}, new german_numbers});
    std::ostringstream out;
    out << std::hex << std::setprecision(2) << kiln::array<float>{1234.5F, 2000.25F}
        << kiln::array<int>{1000000};
    std::locale::global(before);
    BOOST_TEST(out.str() == "[1234.5  2000.25][1000000]");
}
