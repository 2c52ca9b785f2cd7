// Tables of numbers as text.
#include <array>
#include <cmath>
#include <complex>
#include <cstring>
#include <limits>
#include <random>
#include <string>
#include <vector>

#include "io/made_files.hpp"
#include "support/checks.hpp"
#include "support/decimal_comma.hpp"

using kiln::io_error;
using kiln::loadtxt;
using kiln::savetxt;
using kiln::shape;
using kiln_test::contents_of;
using kiln_test::holds;
using kiln_test::throws;
using namespace std::string_literals;

namespace {

struct with_text : kiln_test::with_file {
    template <class T = double>
    auto refuses(const std::string& text, const char* cause,
                 const kiln::loadtxt_options& options = {}) const {
        return throws<io_error>([&] { return loadtxt<T>(holding(text), options); }, cause);
    }

    template <class X>
    std::string saved(const X& x, const kiln::savetxt_options& options = {}) const {
        savetxt(file, x, options);
        return contents_of(file);
    }

    /// Random bits, so floats of every magnitude, come back from both exact formats.
    template <class T>
    void check_round_trip() const {
        std::mt19937_64 random{5};
        std::vector<T> values(600);
        for (T& value : values) {
            do {
                const std::array bits{random(), random()};
                std::memcpy(static_cast<void*>(&value), bits.data(), sizeof value);
            } while (value != value);
        }
        for (const char* const format : {"%.18e", "%s"}) {
            savetxt(file, kiln::asarray(values, {200, 3}), {.fmt = format, .delimiter = ','});
            const kiln::array<T> loaded = loadtxt<T>(file);
            BOOST_TEST(loaded.shape() == (shape{200, 3}));
            BOOST_TEST((kiln::to_vector(loaded) == values), format);
        }
    }
};

} // namespace

BOOST_FIXTURE_TEST_SUITE(text, with_text)

BOOST_AUTO_TEST_CASE(a_table_loads_however_it_was_saved) {
    const kiln_test::with_decimal_comma locale{3};
    const kiln::compile_counter counter;
    for (const std::string& text : {
             "1.5 -2\n3 4e2\n"s,
             "  1.5\t \t-2  \n+3 400."s,
             "1.5\t-2\n3 400\n"s,
             "\t1.5 -2\n\t3 400\n"s,
             "x\ty\t\t\n1.5\t-2\t\t\n\t# a comment\n3\t400\t\t\n\t\t\t\n"s,
             "1.5,-2\r\n3, 400\r\n"s,
             "1.5,\t-2\r3,\t400\r"s,
             "1.5,-2\t# a tab before a comment\n3,400\t\n"s,
             "1.5;-2\n3;400\n"s,
             "1,5;-2\n3;400,000\n"s,
             "1,5\t-2\n3\t400\n"s,
             "\"1,5\",\"-2\"\n\"3\",\" 400 \"\n"s,
             "1.5,-2,,\n\n3,400,,\n,,,\n,,,\n"s,
             ",\nRain,\n,\nx,y\n1.5,-2\n3,400\n"s,
             "Rain\nx,y\n1.5,-2\n3,400\n"s,
             "Rain, Oslo\nx,y\n1.5,-2\n3,400\n"s,
             "Daily rain\nx y\n1.5 -2\n3 400\n"s,
             "Station,Oslo\n\nx,y\n1.5,-2\n3,400\n"s,
             "\xef\xbb\xbf"
             "1.5,-2\n3,400\n"s,
             "# first\n\n1.5 -2 # \"second\n   \n3 400#third\n\n"s,
             "x,y\n1.5,-2\n3,400\n"s,
             "\"x\",\"y;\"\n1.5,-2\n3,400\n"s,
             "sep=;\nLänge (m);\"a; \"\"b\"\"\nc\"\n1.5;-2\n3;400\n"s,
             "2024 totals,\nExported,2024-05-01\n\nx,y\n1.5,-2\n3,400\n"s,
             "Run 7 of 9\n1.5 -2\n3 400\n"s,
             "\xff\xfe"
             "1\0.\0"
             "5\0\t\0-\0"
             "2\0\n\0"
             "3\0\t\0"
             "4\0e\0"
             "2\0"s,
         }) {
        BOOST_TEST_CONTEXT(text) {
            const kiln::array<double> table = loadtxt(holding(text));
            BOOST_TEST(table.shape() == (shape{2, 2}));
            BOOST_TEST(holds(table, {1.5, -2, 3, 400}));
        }
    }
    BOOST_TEST(counter.shapes() == 0U);
}

BOOST_AUTO_TEST_CASE(a_fault_names_its_line_and_its_cause) {
    BOOST_TEST(refuses("1,2,3\n\n4,5\n", "line 3: this row has 2 values, but line 1 has 3"));
    BOOST_TEST(refuses("\"a\r\nb\",c\r\n1,2\r\n3,4,5\r\n", "line 4: this row has 3 values"));
    BOOST_TEST(refuses("1,2\n3;4\n", "line 2: this row has 1 value,"));
    BOOST_TEST(refuses("1,2\n3,4x\n", "line 2, column 2: \"4x\" is not a number"));
    BOOST_TEST(refuses("1,2\ntotal,2\n", "line 2, column 1: \"total\" is not a number"));
    BOOST_TEST(refuses("1,2\n#N/A,4\n", "line 2, column 1: \"#N/A\" is not a number"));
    BOOST_TEST(refuses("1\n\"\"\n3\n", "line 2, column 1: \"\" is empty"));
    BOOST_TEST(refuses("1,2\n\"3,4\n5,6\n", "line 2: a quote is never closed"));
    BOOST_TEST(refuses("just\nwords\n", "from line 1 to line 2, and no row of numbers"));
    BOOST_TEST(refuses("\xff\xfe"
                       "1",
                       "UTF-16"));
    BOOST_TEST(refuses<int>("1 2.5\n", "column 2: \"2.5\" is not a whole number"));
    BOOST_TEST(refuses<std::uint8_t>("255\n256\n", "line 2, column 1: \"256\" does not fit uint8"));
    BOOST_TEST(refuses<std::int64_t>("9223372036854775808\n", "does not fit int64"));
    BOOST_TEST(throws<io_error>([&] { return loadtxt(folder.path() / "none"); }, "cannot open"));
}

BOOST_AUTO_TEST_CASE(a_faulty_first_row_is_not_taken_for_a_header) {
    BOOST_TEST(refuses("x,y\n1,2x\n3,4\n", "line 2, column 2"));
    BOOST_TEST(refuses("x,y\nNA,NA\n3,4\n", "line 2, column 1"));
    BOOST_TEST(refuses("x,y\n-,-\n3,4\n", "line 2, column 1"));
    for (const std::string first :
         {"\u22121.5", "<0.5", ">= 9", "\u00a01", "\u20ac5", "<NA>", "."}) {
        BOOST_TEST(refuses("x\n" + first + "\n2.5\n", "line 2, column 1", {.delimiter = ','}),
                   first);
    }
    BOOST_TEST(refuses("\u22121.5\n2.5\n", "line 1, column 1"));
    BOOST_TEST(refuses("O.5,2\n3,4\n", "line 1, column 1"));
    BOOST_TEST(refuses(",5\n3,4\n", "line 1, column 1: \"\" is empty"));
    BOOST_TEST(refuses("id,2020,2021\n1,2,3\n", "skiprows"));
    BOOST_TEST(refuses("Run 7\nname,x\nbob,1\nann,2\n", "line 3, column 1: \"bob\""));
}

BOOST_AUTO_TEST_CASE(an_empty_row_is_not_dropped_from_among_others) {
    BOOST_TEST(refuses("1,2\n,\n,\n3,4\n",
                       "line 2: this row has only empty fields, but values follow on line 4"));
    for (const char* const text :
         {"1;2\r\n;\r\n3;4\r\n", "1\t2\n\t\n3\t4\n", "1,2\n\"\",\"\"\n3,4\n", "x,y\n,\n3,4\n"}) {
        BOOST_TEST(refuses(text, "line 2: this row has only empty fields"), text);
    }
    BOOST_TEST(refuses(",\n3,4\n", "line 1: this row has only empty fields"));
    BOOST_TEST(holds(loadtxt(holding("1,2\n,\n3,4\n"), {.max_rows = 1}), {1, 2}));
}

BOOST_AUTO_TEST_CASE(an_empty_field_between_tabs_shifts_nothing) {
    for (const char* const text : {"1\t2\t3\n4\t\t6\n", "x\ty\tz\n1\t\t3\n4\t5\t\n",
                                   "x\ty\tz\n1\t\t3\n4\t\t6\n", "x\ty\tz\n1\t \t3\n"}) {
        BOOST_TEST(refuses(text, "line 2, column 2: \"\" is empty"), text);
    }
    BOOST_TEST(refuses("\t2\n3\t\n", "line 1, column 1: \"\" is empty"));
    BOOST_TEST(refuses("1\t\n\t4\n", "line 2: this row has 2 values, but line 1 has 1"));
    BOOST_TEST(refuses("1,5\t\t3\n", "line 1, column 2: \"\" is empty", {.decimal = ','}));
    BOOST_TEST(refuses("1\t\t3\n4\t\t6\n", "line 1, column 2: \"\" is empty", {.usecols = {1}}));
    BOOST_TEST(holds(loadtxt(file, {.usecols = {0, 2}}), {1, 3, 4, 6}));
    BOOST_TEST(refuses("1\t2\n3\t\t4\n", "set .delimiter = ' '"));
    BOOST_TEST(holds(loadtxt(file, {.delimiter = ' '}), {1, 2, 3, 4}));
}

BOOST_AUTO_TEST_CASE(text_under_a_header_needs_skiprows) {
    for (const char* const text :
         {"x,y\nlost,lost\n3,4\n", "x\ty\nm\ts\n3\t4\n", "x;y\nlost;\n3;4\n"}) {
        BOOST_TEST(refuses(text, "line 2: the text under the header of line 1"), text);
    }
    BOOST_TEST(refuses("name,x\nbob,lost\nann,2\n", "line 2: the text under", {.usecols = {1}}));
    BOOST_TEST(refuses("Rain\nx,y\n-,s\n3,4\n", "set .skiprows = 3"));
    BOOST_TEST(holds(loadtxt(file, {.skiprows = 3}), {3, 4}));
    BOOST_TEST(holds(loadtxt(holding("Rain\nmm\n3\n4\n")), {3, 4}));
}

BOOST_AUTO_TEST_CASE(an_ambiguous_comma_needs_an_option) {
    BOOST_TEST(refuses("7;1,250\n8;2,500\n", "line 1: the comma in \"1,250\" could be"));
    BOOST_TEST(holds(loadtxt(file, {.decimal = ','}), {7, 1.25, 8, 2.5}));
    BOOST_TEST(refuses("7;1,250\n", "decimal mark '.'", {.decimal = '.'}));
    BOOST_TEST(refuses("1.250;3\n4;0,5\n", "a point on line 1 and a comma on line 2"));
    BOOST_TEST(refuses("1.250;3\n", "decimal mark ','", {.decimal = ','}));
    BOOST_TEST(refuses("1.250,5;3\n", "separators of thousands"));
    BOOST_TEST(holds(loadtxt(holding("1,5\n2,25\n"), {.decimal = ','}), {1.5, 2.25}));
}

BOOST_AUTO_TEST_CASE(options_choose_rows_and_columns) {
    holding("name,2020,2021,note\n\"Lee, A\",1,2,\nNew York,3,4,ok\nLast,5,6,\ntotal\n");
    const auto table = loadtxt<int>(file, {.skiprows = 1, .usecols = {-2, 1}, .max_rows = 3});
    BOOST_TEST(table.shape() == (shape{3, 2}));
    BOOST_TEST(holds(table, {2, 1, 4, 3, 6, 5}));
    BOOST_TEST(
        holds(loadtxt(holding("city\tx\nNew York\t1\nOslo\t2\n"), {.usecols = {1}}), {1, 2}));
    BOOST_TEST(holds(loadtxt(holding("1|2%3\n"), {.comments = '%', .delimiter = '|'}), {1, 2}));
    BOOST_TEST(refuses("1 2\n", "usecols has 2, but this row has only 2", {.usecols = {2}}));
    BOOST_TEST(refuses("a,1\nb,c,2\n", "line 2: this row has 3", {.usecols = {1}}));
    BOOST_TEST(refuses("1,2\n", "\"1,2\" is not a number", {.delimiter = ';', .decimal = '.'}));
    BOOST_TEST(throws<kiln::value_error>([&] { return loadtxt(file, {.skiprows = -1}); }, "(-1)"));
    BOOST_TEST(throws<kiln::value_error>([&] { return loadtxt(file, {.delimiter = '#'}); }, "##"));
}

BOOST_AUTO_TEST_CASE(spaces_in_text_between_tabs_do_not_shift_the_chosen_columns) {
    const kiln::loadtxt_options second{.usecols = {1}};
    BOOST_TEST(holds(loadtxt(holding("Room 1\t3\nRoom 2\t4\n"), second), {3, 4}));
    BOOST_TEST(holds(loadtxt(holding("Day 1\tmm\nMon\t3\nTue\t4\n"), second), {3, 4}));
    BOOST_TEST(refuses("Room 1\tNA\nRoom 2\t4\n", "line 1, column 2: \"NA\"", second));
    BOOST_TEST(refuses("1 2\t3\n4 5\t6\n", "line 1: both tabs and spaces", second));
    BOOST_TEST(holds(loadtxt(file, {.delimiter = ' ', .usecols = {1}}), {2, 5}));
    BOOST_TEST(holds(loadtxt(file, {.delimiter = '\t', .usecols = {1}}), {3, 6}));
    BOOST_TEST(holds(loadtxt(file, {.usecols = {0, 2}}), {1, 3, 4, 6}));
}

BOOST_AUTO_TEST_CASE(a_delimiter_in_quotes_does_not_count) {
    for (const char* const text :
         {"1,\"a; b\",2\n3,\"\"\"c\"\"\td\",4\n", "1 \"a, b\" 2\n3 \"c;\" 4\n"}) {
        BOOST_TEST(holds(loadtxt(holding(text), {.usecols = {0, 2}}), {1, 2, 3, 4}), text);
    }
}

BOOST_AUTO_TEST_CASE(a_file_that_hides_its_size_is_read_to_its_end) {
    BOOST_TEST(loadtxt("/proc/self/statm").shape() == shape{7});
}

BOOST_AUTO_TEST_CASE(shapes_are_numpys) {
    const auto shape_of = [&](const char* text, int ndmin = 0) {
        return loadtxt(holding(text), {.ndmin = ndmin}).shape();
    };
    BOOST_TEST(shape_of("7") == shape{});
    BOOST_TEST(shape_of("7", 1) == shape{1});
    BOOST_TEST(shape_of("1 2 3") == shape{3});
    BOOST_TEST(shape_of("1\n2") == shape{2});
    BOOST_TEST(shape_of("1 2 3", 2) == (shape{1, 3}));
    BOOST_TEST(shape_of("1\n2", 2) == (shape{2, 1}));
    BOOST_TEST(shape_of("") == shape{0});
    BOOST_TEST(shape_of("# nothing\n", 2) == (shape{0, 1}));
}

BOOST_AUTO_TEST_CASE(numbers_read_as_in_python) {
    constexpr double infinity = std::numeric_limits<double>::infinity();
    BOOST_TEST(holds(loadtxt(holding("NaN -Inf 1e999 1e-999 5e-324 .5")),
                     {NAN, -infinity, infinity, 0, 5e-324, 0.5}));
    BOOST_TEST(holds(loadtxt<std::uint64_t>(holding("18446744073709551615 1.5e3")),
                     {18446744073709551615U, 1500}));
    BOOST_TEST(holds(loadtxt<bool>(holding("0 1 2")), {false, true, true}));
    BOOST_TEST(holds(loadtxt<std::complex<float>>(holding("1 2j (3-4j) 5e0+6j")),
                     {{1, 0}, {0, 2}, {3, -4}, {5, 6}}));
}

BOOST_AUTO_TEST_CASE(savetxt_writes_what_numpy_does) {
    const kiln_test::with_decimal_comma locale{3};
    const kiln::array<float> m{{1234.5, -0.25}, {NAN, -INFINITY}};
    BOOST_TEST(saved(m) == "1.234500000000000000e+03 -2.500000000000000000e-01\nnan -inf\n");
    BOOST_TEST(saved(m(0), {.fmt = "%8.2f", .header = "a\nb", .footer = "c"}) ==
               "# a\n# b\n 1234.50\n   -0.25\n# c\n");
    BOOST_TEST(saved(m[":1"], {.fmt = "%d", .delimiter = ';', .header = "x;y", .comments = ""}) ==
               "x;y\n1234;0\n");
    BOOST_TEST(saved(kiln::array<std::complex<double>>{std::complex{1.0, -2.0}}, {.fmt = "%g"}) ==
               " (1-2j)\n");
    BOOST_TEST(saved(kiln::array<int>{}).empty());
}

BOOST_AUTO_TEST_CASE(a_refused_save_leaves_the_old_file) {
    holding("old");
    const kiln::array<float> x{1, NAN};
    for (const char* const format : {"", "%n", "%d %d", "%05d", "%.999f", "x"}) {
        BOOST_TEST(throws<kiln::value_error>([&] { saved(x, {.fmt = format}); }, "must be %"));
    }
    BOOST_TEST(throws<kiln::value_error>([&] { saved(x, {.fmt = "%d"}); }, "cannot write nan"));
    BOOST_TEST(throws<kiln::shape_error>([&] { saved(x(0)); }, "one or two axes"));
    BOOST_TEST(contents_of(file) == "old");
    BOOST_TEST(files_in_folder() == 1);
}

BOOST_AUTO_TEST_CASE(every_value_survives_a_round_trip) {
    check_round_trip<std::int8_t>();
    check_round_trip<std::int64_t>();
    check_round_trip<std::uint64_t>();
    check_round_trip<kiln::half>();
    check_round_trip<float>();
    check_round_trip<double>();
    check_round_trip<std::complex<double>>();
}

BOOST_AUTO_TEST_CASE(a_large_table_passes_through_a_batch) {
    // Its rows straddle the blocks in which it is downloaded.
    const auto x = kiln::reshape(kiln::arange<std::int64_t>(7 * 80000), {-1, 7});
    kiln::array<std::int64_t> loaded;
    kiln::batch([&] {
        x += 5;
        savetxt(file, x, {.fmt = "%d"});
        loaded = loadtxt<std::int64_t>(file);
    });
    BOOST_TEST(loaded.shape() == x.shape());
    BOOST_TEST((kiln::to_vector(loaded) == kiln::to_vector(x)));
    BOOST_TEST(throws<kiln::value_error>(
        [&] { return kiln::record([&] { return loadtxt(file); }); }, "loadtxt"));
}

BOOST_AUTO_TEST_CASE(mutations_load_or_are_refused) {
    const std::string original = "Title 1\nx;\"y\"\n1,5;-2e3 # c\r\n\"3\";nan\n";
    const std::string alphabet = "\"#,;.\t \r\n-+e1j(\0\xff"s;
    std::mt19937 random{11};
    int refused = 0;
    for (int turn = 0; turn < 2000; ++turn) {
        std::string text = original.substr(0, original.size() - random() % 8);
        for (int change = 0; change <= turn % 4; ++change) {
            text[random() % text.size()] = alphabet[random() % alphabet.size()];
        }
        try {
            BOOST_REQUIRE(loadtxt(holding(text)).size() <= std::ssize(text));
        } catch (const io_error& mistake) {
            BOOST_REQUIRE(std::string{mistake.what()}.find("line ") != std::string::npos);
            ++refused;
        }
    }
    BOOST_TEST((refused > 0 && refused < 2000));
}

BOOST_AUTO_TEST_SUITE_END()
