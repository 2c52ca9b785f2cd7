// The parser and the writer of .npy headers, with no file and no device.
#include <cstdint>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "io/made_files.hpp"
#include "io/npy_header.hpp"
#include "support/checks.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size);

namespace {

using kiln::detail::dtype;
using kiln_test::npy_start;
namespace io = kiln::detail::io;

auto is_refused(const std::string& bytes, std::string_view cause) {
    return kiln_test::throws<kiln::io_error>([&] { io::parse_npy_header("test", bytes); }, cause);
}

} // namespace

BOOST_AUTO_TEST_CASE(a_header_is_written_as_numpy_writes_it) {
    const auto padded = [](std::string text) {
        text.resize(117, ' ');
        return npy_start(text + '\n');
    };
    BOOST_TEST(io::format_npy_header(dtype::float32, {2000, 3}) ==
               padded("{'descr': '<f4', 'fortran_order': False, 'shape': (2000, 3), }"));
    BOOST_TEST(io::format_npy_header(dtype::boolean, {5}) ==
               padded("{'descr': '|b1', 'fortran_order': False, 'shape': (5,), }"));
    BOOST_TEST(io::format_npy_header(dtype::complex128, {}) ==
               padded("{'descr': '<c16', 'fortran_order': False, 'shape': (), }"));
}

BOOST_AUTO_TEST_CASE(other_writers_spell_the_same_header_in_other_ways) {
    for (const char* const text : {
             "{'descr': '<i2', 'fortran_order': False, 'shape': (2, 3), }      \n",
             "{'descr': '<i2', 'fortran_order': False, 'shape': (2L, 3L), }\n",
             "{u'descr': u'=i2', u'fortran_order': False, u'shape': (2, 3,)}",
             R"({"shape":(2,3),"fortran_order":False,"descr":"i2"})",
             " {\r\n\t'descr' : 'int16' , 'shape' : ( 2 , 3 ) , 'fortran_order' : False } \r\n",
             "{'descr': '<h', 'fortran_order': False, 'shape': (2, 3)}",
         }) {
        for (char version = 1; version <= 3; ++version) {
            const std::string start = npy_start(text, version);
            const io::npy_header header = io::parse_npy_header("test", start + "data");
            BOOST_TEST((header.type == dtype::int16 && header.extents == kiln::shape{2, 3} &&
                        !header.fortran_order && !header.is_swapped && header.data_bytes == 12 &&
                        header.data_offset == start.size()),
                       text);
        }
    }
}

BOOST_AUTO_TEST_CASE(a_refusal_names_its_cause) {
    const std::vector<std::pair<std::string, const char*>> cases{
        {"", "the file is empty"},
        {"1.0,2.0\n3.0,4.0\n", R"(not a .npy file: it starts with "1.0,2.0\x0a")"},
        {"PK\3\4", "open it with npz_file"},
        {npy_start("{}", 4), "version 4.0"},
        {npy_start(std::string(1 << 20, ' '), 2), "the header claims 1048588 bytes"},
        {npy_start("<U2", "(2,)"), "<U2"},
        {npy_start("<f16", "(2,)"), "<f16"},
        {npy_start("<M8[s]", "(2,)"), "<M8[s]"},
        {npy_start("", "(2,)"), "not supported"},
        {npy_start("|O", "(2,)"), "pickled"},
        {npy_start("{'descr': [('a', '<f4')], 'shape': ()}"), "structured types are not supported"},
        {npy_start("<f4", "(-1,)"), "expected an extent"},
        {npy_start("<f4", "(99999999999999999999,)"), "expected an extent"},
        {npy_start("<f4", "(1.000,)"), "expected ')'"},
        {npy_start("<f4", "(4294967296, 4294967296)"), "too large"},
        {npy_start("<f4", "(1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1)"), "more than 16 axes"},
        {npy_start("{'descr': '<f4', 'shape': ()}"), "no 'fortran_order'"},
        {npy_start("{'shape': (), 'shape': ()}"), "\"shape\" is repeated"},
        {npy_start("{'strides': ()}"), "\"strides\" is unknown"},
        {npy_start("{'fortran_order': 1}"), "True or False"},
        {npy_start("{'descr': '<f4', 'fortran_order': False, 'shape': ()} x"), "expected its end"},
    };
    for (const auto& [bytes, cause] : cases) {
        BOOST_TEST(is_refused(bytes, cause));
    }
    const std::string whole = npy_start("<f4", "(2,)");
    for (std::size_t size = 1; size < whole.size(); ++size) {
        BOOST_TEST(is_refused(whole.substr(0, size), "cut short"));
    }
}

BOOST_AUTO_TEST_CASE(mutated_headers_are_refused_or_consistent) {
    const std::vector<std::string> seeds{npy_start("<f4", "(2, 3)"),
                                         npy_start(">c16", "(536870912L, 0, 1073741824,)", true),
                                         io::format_npy_header(dtype::boolean, {})};
    const std::string symbols = "0123456789(),:'\"{}[]<>-L \n";
    std::mt19937 random{1};
    for (int round = 0; round < 30'000; ++round) {
        std::string bytes = seeds[random() % seeds.size()];
        for (auto edits = 1 + random() % 3; edits > 0; --edits) {
            const char letter = random() % 4 == 0 ? static_cast<char>(random())
                                                  : symbols[random() % symbols.size()];
            bytes.replace(random() % bytes.size(), random() % 3, random() % 3, letter);
        }
        if (round % 2 == 0) {
            bytes = npy_start(std::string_view{bytes}.substr(10)); // Mends the length.
        }
        const std::vector<std::uint8_t> exact(bytes.begin(), bytes.end());
        BOOST_REQUIRE_NO_THROW(LLVMFuzzerTestOneInput(exact.data(), exact.size()));
    }
}
