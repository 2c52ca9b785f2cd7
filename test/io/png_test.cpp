// PNG pictures. The files that it loads are assembled here, from the format's specification.
#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include <boost/crc.hpp>

#include "io/made_files.hpp"
#include "support/checks.hpp"

using kiln::io_error;
using kiln::load_png;
using kiln::save_png;
using kiln::shape;
using kiln_test::holds;
using kiln_test::throws;
using namespace std::string_literals;

BOOST_FIXTURE_TEST_SUITE(png, kiln_test::with_file)

#if KILN_HAS_LIBPNG

namespace {

std::string big_endian(std::size_t value) {
    return {static_cast<char>(value >> 24), static_cast<char>(value >> 16),
            static_cast<char>(value >> 8), static_cast<char>(value)};
}

std::string chunk(const std::string& name, const std::string& contents) {
    const std::string body = name + contents;
    boost::crc_32_type sum;
    sum.process_bytes(body.data(), body.size());
    return big_endian(contents.size()) + body + big_endian(sum.checksum());
}

/// A zlib stream of one stored block, of fewer than 256 bytes.
std::string stored(const std::string& bytes) {
    std::size_t low = 1;
    std::size_t high = 0;
    for (const char byte : bytes) {
        low = (low + static_cast<unsigned char>(byte)) % 65521;
        high = (high + low) % 65521;
    }
    const auto length = static_cast<char>(bytes.size());
    return "\x78\1\1"s + length + '\0' + static_cast<char>(~length) + '\xff' + bytes +
           big_endian(high << 16 | low);
}

enum colour_type : char { grey = 0, rgb = 2, palette = 3, grey_and_alpha = 4 };

/// Each of `rows` starts with its filter.
std::string picture(std::size_t width, std::size_t height, char depth, char colour,
                    const std::string& rows, const std::string& more_chunks = "",
                    char interlace = 0) {
    return "\x89PNG\r\n\x1a\n" +
           chunk("IHDR",
                 big_endian(width) + big_endian(height) + depth + colour + "\0\0"s + interlace) +
           more_chunks + chunk("IDAT", stored(rows)) + chunk("IEND", "");
}

template <class T>
void check_round_trip(const std::filesystem::path& file) {
    std::mt19937 random{3};
    for (const shape& extents :
         {shape{5, 7}, shape{1, 1}, shape{3, 9, 2}, shape{70, 31, 3}, shape{2, 2, 4}}) {
        std::vector<T> values(kiln::detail::element_count(extents));
        std::ranges::generate(values, [&] { return static_cast<T>(random()); });
        const kiln::array<T> original = kiln::asarray(values, extents);
        const kiln::forbid_compiles guard;
        save_png(file, original);
        const kiln::array<T> loaded = load_png<T>(file);
        BOOST_TEST(loaded.shape() == extents);
        BOOST_TEST(holds(loaded, values));
    }
}

} // namespace

BOOST_AUTO_TEST_CASE(every_kind_of_picture_loads) {
    const auto check = [&](const std::string& bytes, const shape& extents,
                           const std::vector<std::uint16_t>& samples) {
        const auto loaded = load_png<std::uint16_t>(holding(bytes));
        BOOST_TEST(loaded.shape() == extents);
        BOOST_TEST(holds(loaded, samples));
    };
    check(picture(2, 2, 8, grey, "\0\1\2\0\3\4"s), {2, 2}, {1, 2, 3, 4});
    check(picture(2, 1, 16, grey, "\0\1\2\3\4"s), {1, 2}, {0x102, 0x304});
    check(picture(4, 1, 2, grey, "\0\x1b"s), {1, 4}, {0, 85, 170, 255});
    check(picture(1, 1, 8, grey_and_alpha, "\0\7\5"s), {1, 1, 2}, {7, 5});
    // A gamma changes no sample.
    check(picture(1, 1, 8, rgb, "\0\1\2\3"s, chunk("gAMA", big_endian(100000))), {1, 1, 3},
          {1, 2, 3});
    const std::string colours = chunk("PLTE", "\1\2\3\4\5\6");
    check(picture(2, 1, 1, palette, "\0\x80"s, colours), {1, 2, 3}, {4, 5, 6, 1, 2, 3});
    check(picture(2, 1, 1, palette, "\0\x80"s, colours + chunk("tRNS", "\7")), {1, 2, 4},
          {4, 5, 6, 255, 1, 2, 3, 7});
    // Interlaced: passes 1, 6 and 7 have pixels.
    check(picture(2, 2, 8, grey, "\0\1\0\2\0\3\4"s, "", 1), {2, 2}, {1, 2, 3, 4});
}

BOOST_AUTO_TEST_CASE(a_saved_picture_loads_again) {
    check_round_trip<std::uint8_t>(file);
    check_round_trip<std::uint16_t>(file);
    const kiln::array<std::uint8_t> m{{1, 2, 3}, {4, 5, 6}};
    kiln::batch([&] { save_png(file, kiln::transpose(m)["..., None"] * 2); });
    BOOST_TEST(load_png(file).shape() == (shape{3, 2}));
    BOOST_TEST(holds(load_png<float>(file), {2, 8, 4, 10, 6, 12}));
}

BOOST_AUTO_TEST_CASE(a_picture_that_is_too_large_is_refused_from_its_header) {
    const auto load = [&] { return load_png(file); };
    holding(picture(0x7fffffff, 0x7fffffff, 16, rgb, "\0"s));
    BOOST_TEST(
        throws<io_error>(load, "2147483647 x 2147483647 pixels, and max_pixels is 268435456"));
    holding(picture(16000, 16000, 16, rgb, "\0"s));
    BOOST_TEST(throws<io_error>(load, "bytes cannot hold 16000 x 16000 pixels"));
    holding(picture(2, 2, 8, grey, "\0\1\2\0\3\4"s));
    BOOST_TEST(throws<io_error>([&] { return load_png(file, 3); }, "max_pixels is 3"));
    BOOST_TEST(load_png(file, 4).size() == 4);
}

BOOST_AUTO_TEST_CASE(a_damaged_file_is_an_error) {
    const std::string whole = picture(2, 1, 16, grey, "\0\1\2\3\4"s);
    BOOST_TEST(throws<io_error>([&] { return load_png(holding(whole)); }, "load it as uint16"));
    const auto load = [&] { return load_png<std::uint16_t>(file); };
    for (std::size_t i = 0; i < whole.size(); ++i) {
        holding(whole.substr(0, i));
        BOOST_TEST(throws<io_error>(load, "cut short"));
        std::string changed = whole;
        changed[i] = static_cast<char>(changed[i] ^ 1);
        holding(changed);
        BOOST_TEST(throws<io_error>(load, "load_png: "), "byte " << i);
    }
}

BOOST_AUTO_TEST_CASE(a_failed_save_leaves_the_old_file) {
    holding("old");
    for (const shape& extents : {shape{4}, shape{0, 4}, shape{2, 2, 5}, shape{1, 1, 1, 1}}) {
        BOOST_TEST(throws<kiln::shape_error>(
            [&] { save_png(file, kiln::empty<std::uint8_t>(extents)); }, to_string(extents)));
    }
    std::vector<std::uint16_t> noise(2400 * 2400);
    std::ranges::generate(noise, [random = std::minstd_rand{}]() mutable {
        return static_cast<std::uint16_t>(random());
    });
    const auto large = kiln::asarray(noise, {2400, 2400});
    const kiln_test::small_disk limit;
    BOOST_TEST(throws<io_error>([&] { save_png(file, large); }, "cannot write it"));
    BOOST_TEST(kiln_test::contents_of(file) == "old");
    BOOST_TEST(files_in_folder() == 1);
}

#else

BOOST_AUTO_TEST_CASE(without_libpng_a_picture_names_the_package) {
    BOOST_TEST(throws<io_error>([&] { return load_png(file); }, "libpng-dev"));
    BOOST_TEST(
        throws<io_error>([&] { save_png(file, kiln::array<std::uint8_t>{}); }, "libpng-dev"));
}

#endif

BOOST_AUTO_TEST_SUITE_END()
