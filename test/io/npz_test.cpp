// Loading and saving .npz archives.
#include <cstdint>
#include <future>
#include <string>
#include <vector>

#include "io/made_files.hpp"
#include "support/checks.hpp"
#include "support/environment.hpp"

namespace {

using kiln::io_error;
using kiln::npz_file;
using kiln_test::throws;

} // namespace

BOOST_FIXTURE_TEST_SUITE(npz, kiln_test::with_file)

#if KILN_HAS_LIBZIP

namespace {

using kiln::to_vector;
using kiln_test::contents_of;
using kiln_test::holds;
using names = std::vector<std::string>;

/// A zip archive whose one member, "x.npy", is `data` and claims to be `size` bytes. It is deflated
/// as one raw block, and its sizes are in zip64's fields.
std::string archive_claiming(const std::string& data, std::uint64_t size) {
    const auto field = [](std::uint64_t value, std::size_t bytes) {
        return kiln_test::bytes_of(std::vector{value}).substr(0, bytes);
    };
    std::uint32_t checksum = ~0U;
    for (std::size_t bit = 0; bit < 8 * data.size(); ++bit) {
        const bool carries = ((checksum ^ data[bit / 8] >> bit % 8) & 1) != 0;
        checksum = checksum >> 1 ^ (carries ? 0xEDB88320 : 0);
    }
    const std::string packed = '\1' + field(data.size(), 2) + field(~data.size(), 2) + data;
    const std::string common = field(45, 4) + field(8, 6) + field(~checksum, 4) + field(~0UL, 8) +
                               field(5, 2) + field(20, 2);
    const std::string tail =
        "x.npy" + field(1, 2) + field(16, 2) + field(size, 8) + field(packed.size(), 8);
    const std::string member = "PK\3\4" + common + tail + packed;
    const std::string directory = "PK\1\2" + field(45, 2) + common + std::string(14, '\0') + tail;
    return member + directory + "PK\5\6" + field(0, 4) + field(1, 2) + field(1, 2) +
           field(directory.size(), 4) + field(member.size(), 6);
}

} // namespace

BOOST_AUTO_TEST_CASE(arrays_come_back_under_their_names) {
    const kiln::array<float> m{{1, 2, 3}, {4, 5, 6}};
    for (const auto write : {kiln::savez, kiln::savez_compressed}) {
        write(file, {{"m", m}, {"größe", kiln::transpose(m)}, {"a/b.npy", m > 4}, {"", m(0, 1)}});
        const npz_file archive{file};
        write(file, {}); // The open archive is not touched.
        BOOST_TEST(npz_file{file}.names().empty());
        BOOST_TEST(archive.names() == (names{"m", "größe", "a/b.npy", ""}));
        BOOST_TEST((archive.contains("m") && archive.contains("m.npy") && !archive.contains("M")));
        BOOST_TEST(archive.info("größe").shape == (kiln::shape{3, 2}));
        BOOST_TEST(archive.info("a/b.npy").holds<bool>());
        BOOST_TEST(holds(archive.load<float>("m"), {1, 2, 3, 4, 5, 6}));
        BOOST_TEST(holds(archive.load<double>("größe"), {1, 4, 2, 5, 3, 6}));
        BOOST_TEST(holds(archive.load<int>("a/b.npy"), {0, 0, 0, 0, 1, 1}));
        BOOST_TEST(archive.load<float>("").item() == 2);
        BOOST_TEST(throws<io_error>([&] { return archive.load<int>("m"); }, "float32, and int32"));
        BOOST_TEST(throws<io_error>([&] { return archive.info("q"); },
                                    R"(has no array "q"; it has "m", "größe")"));
    }
}

BOOST_AUTO_TEST_CASE(large_arrays_stream_and_threads_share_an_archive) {
    const auto sparse = kiln::random::generator{1}.uniform<float>({5, 1'000'003}) < 0.001;
    const std::vector<bool> expected = to_vector(sparse);
    for (const bool deflates : {false, true}) {
        (deflates ? kiln::savez_compressed : kiln::savez)(file, {{"x", sparse}});
        BOOST_TEST((file_size(file) < 100'000) == deflates);
        const auto read = [archive = npz_file{file}] { return to_vector(archive.load<bool>("x")); };
        auto other = std::async(std::launch::async, read);
        BOOST_TEST((read() == expected && other.get() == expected));
    }
}

BOOST_AUTO_TEST_CASE(a_failed_save_leaves_the_old_archive_and_nothing_else) {
    using kiln::value_error;
    const kiln::array<int> a{1, 2, 3};
    holding("old");
    const auto saving = [&](const std::vector<kiln::named_array>& arrays) {
        return [this, arrays] { kiln::savez(file, arrays); };
    };
    BOOST_TEST(throws<value_error>(saving({{"a", a}, {"a", a}}), "\"a.npy\" is repeated"));
    BOOST_TEST(throws<value_error>(saving({{"gr\xf6\xdf", a}}), "not UTF-8"));
    BOOST_TEST(throws<value_error>(saving({{std::string(2, '\0'), a}}), "null character"));
    BOOST_TEST(throws<value_error>(saving({{std::string(65532, 'n'), a}}), "65531 bytes"));
    BOOST_TEST(throws<kiln::index_error>(saving({{"a", a}, {"b", a[a]}}), "3"));
    {
        const kiln_test::small_disk limit;
        BOOST_TEST(throws<io_error>(saving({{"a", kiln::broadcast_to(a, {1L << 50, 3})}}),
                                    "File too large"));
    }
    BOOST_TEST(contents_of(file) == "old");
    BOOST_TEST(files_in_folder() == 1);
}

BOOST_AUTO_TEST_CASE(a_damaged_archive_never_gives_wrong_values) {
    const kiln::array<int> a{{1, 2}, {3, 4}};
    const auto load = [&] { return npz_file{file}.load<int>("a"); };
    for (const auto write : {kiln::savez, kiln::savez_compressed}) {
        write(file, {{"a", a}});
        const std::string whole = contents_of(file);
        for (std::size_t position = 0; position < whole.size(); ++position) {
            holding(whole.substr(0, position));
            BOOST_TEST(throws<io_error>(load, position < 2 ? "cannot open" : "cut short"));
            std::string bytes = whole;
            bytes[position] = static_cast<char>(bytes[position] ^ 1 << position % 8);
            holding(bytes);
            if (!throws<io_error>(load, "")) {
                BOOST_TEST((load().shape() == a.shape() && holds(load(), {1, 2, 3, 4})));
            }
        }
    }
    kiln::save(file, a);
    BOOST_TEST(throws<io_error>(load, "this is a .npy file"));
}

BOOST_AUTO_TEST_CASE(the_directory_s_word_allocates_nothing) {
    const std::string honest = kiln_test::npy_start("|u1", "(2,)") + "ab";
    holding(archive_claiming(honest, honest.size()));
    BOOST_TEST(holds(npz_file{file}.load<int>("x"), {'a', 'b'}));

    const std::string start = kiln_test::npy_start("|u1", "(1000000000000000,)");
    holding(archive_claiming(start + "ab", start.size() + 1'000'000'000'000'000));
    BOOST_TEST(throws<io_error>([&] { return npz_file{file}.load<int>("x"); }, "\"x\" in "));
}

BOOST_AUTO_TEST_CASE(members_past_four_gibibytes_use_zip64,
                     *boost::unit_test::precondition([](boost::unit_test::test_unit_id /*id*/) {
                         return kiln_test::wants_huge_tests();
                     })) {
    const kiln::shape extents{1025, 1 << 20};
    const kiln::array<int> last{7, 8};
    kiln::savez(file,
                {{"big", kiln::broadcast_to(kiln::arange<int>(1 << 20), extents)}, {"last", last}});
    BOOST_TEST(npz_file{file}.info("big").shape == extents);
    BOOST_TEST(holds(npz_file{file}.load<int>("last"), {7, 8}));
}

#else

BOOST_AUTO_TEST_CASE(without_libzip_an_archive_names_the_package) {
    BOOST_TEST(throws<io_error>([&] { return npz_file{file}; }, "libzip-dev"));
    BOOST_TEST(throws<io_error>([&] { kiln::savez(file, {}); }, "libzip-dev"));
    BOOST_TEST(files_in_folder() == 0);
}

#endif

BOOST_AUTO_TEST_SUITE_END()
