// Loading and saving .npy files.
#include <algorithm>
#include <array>
#include <complex>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <future>
#include <limits>
#include <new>
#include <numeric>
#include <sstream>
#include <string>
#include <tuple>
#include <vector>

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "io/made_files.hpp"
#include "support/checks.hpp"
#include "support/decimal_comma.hpp"

namespace {

namespace fs = std::filesystem;
using kiln::io_error;
using kiln::load;
using kiln::save;
using kiln::to_vector;
using kiln_test::bytes_of;
using kiln_test::contents_of;
using kiln_test::holds;
using kiln_test::npy_start;
using kiln_test::throws;

thread_local std::size_t largest_allocation = 0;

template <class T>
T extreme(bool is_highest) {
    if constexpr (kiln::detail::complex_number<T>) {
        using part = typename T::value_type;
        return {extreme<part>(is_highest), extreme<part>(!is_highest)};
    } else {
        return is_highest ? std::numeric_limits<T>::max() : std::numeric_limits<T>::lowest();
    }
}

/// Holds every value of every element type.
template <class T>
std::complex<long double> exactly(T value) {
    if constexpr (kiln::detail::complex_number<T>) {
        return value;
    } else {
        return static_cast<long double>(value);
    }
}

using exact_values = std::vector<std::complex<long double>>;

/// Empty if `T` is refused with a message that names both types.
template <class T>
exact_values loaded_as(const fs::path& file) {
    try {
        const std::vector<T> values = to_vector(load<T>(file));
        return {exactly<T>(values.at(0)), exactly<T>(values.at(1))};
    } catch (const io_error& refusal) {
        const std::string types = "holds " + kiln::load_info(file).dtype + ", and " +
                                  name_of(kiln::detail::dtype_of<T>) + " cannot";
        BOOST_TEST(std::string{refusal.what()}.find(types) != std::string::npos);
        return {};
    }
}

/// For each element type, '+' if it loads the file's `expected` values, and '.' if it is refused.
std::string conversions_of(const fs::path& file, const exact_values& expected) {
    const auto mark = [&](const exact_values& values) {
        return values.empty() ? '.' : values == expected ? '+' : '!';
    };
    return std::apply(
        [&]<class... T>(T... /*types*/) { return std::string{mark(loaded_as<T>(file))...}; },
        kiln::detail::element_types{});
}

template <class T>
std::string conversions_from(const fs::path& file) {
    save(file, kiln::asarray(std::array{extreme<T>(false), extreme<T>(true)}));
    return conversions_of(file, {exactly(extreme<T>(false)), exactly(extreme<T>(true))});
}

/// Saves `x` into the pipe `path`, calls `meanwhile` in the middle of that, and gives the data.
template <class X, class Action>
std::string saved_around(const fs::path& path, const X& x, const Action& meanwhile) {
    auto saving = std::async(std::launch::async, [&] { save(path, x); });
    std::ifstream pipe{path, std::ios::binary};
    pipe.ignore(128).peek();
    meanwhile();
    std::ostringstream data;
    data << pipe.rdbuf();
    saving.get();
    return data.str();
}

std::string attribute_of(const fs::path& file, const char* name) {
    std::string value(200, ' ');
    value.resize(std::max<ssize_t>(getxattr(file.c_str(), name, value.data(), value.size()), 0));
    return value;
}

bool set_attribute(const fs::path& file, const char* name, const std::string& value) {
    return setxattr(file.c_str(), name, value.data(), value.size(), 0) == 0;
}

/// An access list in the kernel's form, by which only the owner and `reader` may read.
std::string access_list(std::uint32_t reader) {
    return bytes_of<std::uint32_t>(
        {2, 0x60001, ~0U, 0x40002, reader, 0x4, ~0U, 0x40010, ~0U, 0x20, ~0U});
}

bool has_attributes(boost::unit_test::test_unit_id /*id*/) {
    const kiln_test::scratch_folder folder;
    return set_attribute(folder.path(), "system.posix_acl_default", access_list(1)) &&
           set_attribute(folder.path(), "user.any", "value");
}

} // namespace

void* operator new(std::size_t size) {
    largest_allocation = std::max(largest_allocation, size);
    if (void* const memory = std::malloc(std::max<std::size_t>(size, 1))) {
        return memory;
    }
    throw std::bad_alloc{};
}
void* operator new(std::size_t size, const std::nothrow_t& /*tag*/) noexcept {
    return std::malloc(std::max<std::size_t>(size, 1));
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*size*/) noexcept { std::free(memory); }

BOOST_FIXTURE_TEST_SUITE(npy, kiln_test::with_file)

BOOST_AUTO_TEST_CASE(any_shape_comes_back_and_needs_no_program) {
    const kiln::compile_counter counter;
    for (const kiln::shape& extents : {kiln::shape{}, {0}, {3, 0, 2}, {7}, {2, 1, 550'001}}) {
        std::vector<float> values(kiln::detail::element_count(extents));
        std::iota(values.begin(), values.end(), 0.5F);
        save(file, kiln::asarray(values, extents));
        BOOST_TEST((contents_of(file).substr(128) == bytes_of(values)));
        BOOST_TEST(load<float>(file.c_str()).shape() == extents);
        BOOST_TEST(holds(load<float>(file.string()), values));
        BOOST_TEST(holds(load<double>(file), std::vector<double>(values.begin(), values.end())));
    }
    save(file, kiln::array<int>{});
    BOOST_TEST(load<int>(file).shape() == kiln::shape{0});
    BOOST_TEST(counter.shapes() == 0);
}

BOOST_AUTO_TEST_CASE(a_file_tells_its_type_and_shape) {
    const kiln::npy_info info = kiln::load_info(holding(npy_start(">u2", "(1, 2)", true) + "abcd"));
    BOOST_TEST(info.dtype == "uint16");
    BOOST_TEST(info.shape == (kiln::shape{1, 2}));
    BOOST_TEST((info.fortran_order && info.holds<std::uint16_t>() && !info.holds<std::int16_t>()));
}

BOOST_AUTO_TEST_CASE(a_conversion_is_exact_or_refused) {
    // The columns: bool, four unsigned and four signed integers, three floats and two complex.
    BOOST_TEST(conversions_from<bool>(file) == "++++++++++++++");
    BOOST_TEST(conversions_from<std::uint8_t>(file) == ".++++.++++++++");
    BOOST_TEST(conversions_from<std::uint16_t>(file) == "..+++..++.++++");
    BOOST_TEST(conversions_from<std::uint32_t>(file) == "...++...+..+.+");
    BOOST_TEST(conversions_from<std::uint64_t>(file) == "....+.........");
    BOOST_TEST(conversions_from<std::int8_t>(file) == ".....+++++++++");
    BOOST_TEST(conversions_from<std::int16_t>(file) == "......+++.++++");
    BOOST_TEST(conversions_from<std::int32_t>(file) == ".......++..+.+");
    BOOST_TEST(conversions_from<std::int64_t>(file) == "........+.....");
    BOOST_TEST(conversions_from<kiln::half>(file) == ".........+++++");
    BOOST_TEST(conversions_from<float>(file) == "..........++++");
    BOOST_TEST(conversions_from<double>(file) == "...........+.+");
    BOOST_TEST(conversions_from<std::complex<float>>(file) == "............++");
    BOOST_TEST(conversions_from<std::complex<double>>(file) == ".............+");
}

BOOST_AUTO_TEST_CASE(big_endian_bytes_are_swapped_within_each_number) {
    const std::string data = bytes_of<std::uint8_t>({0x3f, 0x80, 0, 0, 0xc0, 0, 0, 0});
    BOOST_TEST(holds(load<int>(holding(npy_start(">i2", "(4,)") + data)), {0x3f80, 0, -0x4000, 0}));
    BOOST_TEST(holds(load<float>(holding(npy_start(">f4", "(2,)") + data)), {1, -2}));
    BOOST_TEST(holds(load<long>(holding(npy_start(">i8", "()") + data)), {0x3f800000c0000000}));
    BOOST_TEST(load<std::complex<float>>(holding(npy_start(">c8", "()") + data)).item() ==
               std::complex<float>(1, -2));
}

BOOST_AUTO_TEST_CASE(any_byte_but_zero_is_true) {
    holding(npy_start("|b1", "(4,)") + bytes_of<std::uint8_t>({0, 1, 2, 255}) + "more may follow");
    BOOST_TEST(holds(load<int>(file), {0, 1, 1, 1}));
    BOOST_TEST(holds(kiln::astype<int>(load<bool>(file)), {0, 1, 1, 1}));
}

BOOST_AUTO_TEST_CASE(every_block_of_a_file_arrives_inside_a_batch) {
    std::vector<int> values(2048 * 1024);
    std::iota(values.begin(), values.end(), 1);
    holding(npy_start("<i4", "(2048, 1024)", true) + bytes_of(values));
    kiln::array<int> loaded;
    kiln::batch([&] { loaded = load<int>(file); });
    BOOST_TEST((to_vector(kiln::transpose(loaded)) == values));
}

BOOST_AUTO_TEST_CASE(large_files_stream_in_either_order_and_compile_nothing_more) {
    BOOST_TEST(holds(
        load<long>(holding(npy_start("<i2", "(2, 3)", true) + bytes_of<short>({0, 3, 1, 4, 2, 5}))),
        {0, 1, 2, 3, 4, 5}));
    const kiln::compile_counter counter;
    for (const kiln::shape& extents : {kiln::shape{1201, 1003}, {600'001, 2}, {3, 200'003, 2}}) {
        std::vector<int> values(kiln::detail::element_count(extents));
        std::iota(values.begin(), values.end(), 1);
        for (const bool is_fortran : {false, true}) {
            holding(npy_start("<i4", to_string(extents), is_fortran) + bytes_of(values));
            largest_allocation = 0;
            const kiln::array<long> loaded = load<long>(file);
            BOOST_TEST(largest_allocation <= 4U << 20);
            BOOST_TEST(loaded.shape() == extents);
            const std::vector<long> found =
                is_fortran ? to_vector(kiln::transpose(loaded)) : to_vector(loaded);
            BOOST_TEST(std::ranges::equal(found, values));
        }
    }
    BOOST_TEST(counter.compiles() == 0);
}

BOOST_AUTO_TEST_CASE(views_and_expressions_stream_in_c_order) {
    const kiln::array<float> m = kiln::reshape(kiln::arange<float>(2'400'006), {2, 3, -1});
    const auto check = [&](const auto& x) {
        const std::string expected = bytes_of(to_vector(x));
        const kiln::compile_counter counter;
        largest_allocation = 0;
        save(file, x);
        BOOST_TEST(largest_allocation <= 4U << 20);
        BOOST_TEST(counter.compiles() == 0);
        BOOST_TEST(kiln::load_info(file).shape == x.shape());
        BOOST_TEST((contents_of(file).substr(128) == expected));
        return counter.launches();
    };
    BOOST_TEST(check(m[1]) == 0);
    check(kiln::transpose(m));
    check(m["::-1, 1:, ::-1"]);
    check(kiln::broadcast_to(m(1, 2), {7, 400'001}));
    check(m * m + kiln::random::generator{1}.uniform<float>({3, 1}));
    check(kiln::roll(m, 5));

    const kiln::compile_counter once;
    (void)kiln::eval(m - kiln::max(m));
    const auto launches = once.launches();
    const kiln::compile_counter saving;
    save(file, m - kiln::max(m));
    BOOST_TEST(saving.launches() == launches);
    BOOST_TEST((contents_of(file).substr(128) == bytes_of(to_vector(m - kiln::max(m)))));
    check(m - kiln::max(m));
}

BOOST_AUTO_TEST_CASE(a_short_file_is_refused_before_any_allocation) {
    BOOST_TEST(throws<io_error>(
        [&] { return load<float>(holding(npy_start("<f4", "(2, 3)") + std::string(18, 'x'))); },
        "größe 1.data\": the file is cut short: 24 bytes of data promised, 18 present"));
    holding(npy_start("<f4", "(1000000, 1000000, 1000)") + "data");
    BOOST_TEST(throws<io_error>([&] { return load<float>(file); }, "promised, 4 present"));
    BOOST_TEST(throws<io_error>([&] { return kiln::load_info(file); }, "promised, 4 present"));
    holding(npy_start(std::string(1'000'000, ' '), 2).substr(0, 50));
    largest_allocation = 0;
    BOOST_TEST(throws<io_error>([&] { return load<float>(file); }, "header promised, 50 present"));
    BOOST_TEST(largest_allocation < 10'000U);
    for (const char* const start : {"", "\x93", "\x93NUMPY\1"}) {
        BOOST_TEST(throws<io_error>([&] { return load<float>(holding(start)); }, "the file is"));
    }
}

BOOST_AUTO_TEST_CASE(a_bad_path_is_named) {
    const kiln::array<int> a{1};
    BOOST_TEST(
        throws<io_error>([&] { return load<int>(file); }, "1.data\": cannot open it: No such"));
    BOOST_TEST(throws<io_error>([&] { return load<int>(folder.path()); }, "a directory"));
    BOOST_TEST(throws<io_error>([&] { save(folder.path(), a); }, "Is a directory"));
    BOOST_TEST(throws<io_error>([&] { save(file / "a.npy", a); }, "No such"));
    BOOST_TEST(throws<io_error>([&] { save("", a); }, "empty"));
    BOOST_TEST(throws<io_error>([&] { save(file.string() + '\0' + 'x', a); }, "null character"));
    fs::create_symlink(file, file);
    BOOST_TEST(throws<io_error>([&] { save(file, a); }, "symbolic links"));
    BOOST_TEST(files_in_folder() == 1);

    const fs::path longest = folder.path() / std::string(255, 'n');
    save(longest, a);
    BOOST_TEST(holds(load<int>(longest), {1}));
}

BOOST_AUTO_TEST_CASE(a_failed_save_leaves_the_old_file_and_nothing_else) {
    const kiln::array<int> a{1, 2, 3};
    holding("old");
    BOOST_TEST(throws<kiln::index_error>([&] { save(file, a[a]); }, "3"));
    {
        // No device could hold it, so this also shows that it is computed a block at a time.
        const auto endless = kiln::random::generator{1}.uniform<float>({1 << 25, 1 << 25});
        const kiln_test::small_disk limit;
        BOOST_TEST(throws<io_error>([&] { save(file, endless); }, "File too large"));
    }
    BOOST_TEST(contents_of(file) == "old");
    BOOST_TEST(files_in_folder() == 1);
}

BOOST_AUTO_TEST_CASE(a_save_follows_links_and_keeps_permissions) {
    const fs::path outer = folder.path() / "sub" / "outer";
    fs::create_directory(outer.parent_path());
    fs::create_symlink("../inner", outer);
    fs::create_symlink(file, folder.path() / "inner");
    const mode_t mask = umask(027);
    save(outer, kiln::array<int>{1});
    BOOST_TEST((fs::status(file).permissions() == fs::perms{0640}));
    fs::permissions(file, fs::perms{0604});
    save(outer, kiln::array<int>{2});
    umask(mask);
    BOOST_TEST((fs::status(file).permissions() == fs::perms{0604}));
    BOOST_TEST((fs::is_symlink(outer) && fs::is_symlink(folder.path() / "inner")));
    BOOST_TEST(holds(load<int>(file), {2}));

    fs::permissions(file, fs::perms::owner_read);
    if (access(file.c_str(), W_OK) != 0) { // Root may write anything.
        BOOST_TEST(throws<io_error>([&] { save(file, kiln::array<int>{3}); }, "denied"));
    }
}

BOOST_AUTO_TEST_CASE(a_pipe_is_written_and_not_replaced) {
    BOOST_REQUIRE(mkfifo(file.c_str(), 0600) == 0);
    BOOST_TEST(throws<io_error>([&] { return load<int>(file); }, "a pipe"));
    const int reader = open(file.c_str(), O_RDONLY | O_NONBLOCK);
    save(file, kiln::array<int>{7, 8});
    std::string bytes(200, ' ');
    bytes.resize(read(reader, bytes.data(), bytes.size()));
    close(reader);
    BOOST_TEST(fs::is_fifo(file));
    BOOST_TEST(holds(load<int>(holding(bytes)), {7, 8}));
}

BOOST_AUTO_TEST_CASE(a_save_keeps_the_access_list_and_takes_none_from_the_folder,
                     *boost::unit_test::precondition(has_attributes)) {
    const char* const list = "system.posix_acl_access";
    holding("old");
    BOOST_REQUIRE(set_attribute(folder.path(), "system.posix_acl_default", access_list(77)));
    save(file, kiln::array<int>{1});
    BOOST_TEST(attribute_of(file, list).empty());

    BOOST_REQUIRE(set_attribute(file, list, access_list(88)));
    BOOST_REQUIRE(set_attribute(file, "user.origin", "run 5"));
    save(file, kiln::array<int>{2});
    BOOST_TEST((attribute_of(file, list) == access_list(88)));
    BOOST_TEST(attribute_of(file, "user.origin") == "run 5");
}

BOOST_AUTO_TEST_CASE(the_owner_of_a_descriptor_sees_what_is_saved_to_it) {
    const int held = open(holding(std::string(500, 'x')).c_str(), O_RDONLY);
    const fs::path by_number = "/dev/fd/" + std::to_string(held);
    save(by_number, kiln::array<int>{1, 2});
    BOOST_TEST(lseek(held, 0, SEEK_END) == 128 + 8);
    fs::remove(file);
    save(by_number, kiln::array<int>{3});
    BOOST_TEST(holds(load<int>(by_number), {3}));
    BOOST_TEST(files_in_folder() == 0);
    close(held);
}

BOOST_AUTO_TEST_CASE(a_save_sees_nothing_of_a_write_that_comes_in_its_middle) {
    BOOST_REQUIRE(mkfifo(file.c_str(), 0600) == 0);
    kiln::array<int> counts = kiln::arange<int>(1'500'000);
    const auto advance = [&] { counts += 1; };
    const auto check = [&](const auto& x) {
        const std::string before = bytes_of(to_vector(x));
        BOOST_TEST((saved_around(file, x, advance) == before));
    };
    check(counts["7:"]);
    check(counts["::-1"]);
    check(counts * 2);
    const auto endless = kiln::broadcast_to(counts, {1 << 30, 1'500'000});
    BOOST_TEST(throws<kiln::out_of_memory>([&] { saved_around(file, endless, advance); },
                                           "was written while it was being saved"));
}

BOOST_AUTO_TEST_CASE(the_global_locale_reaches_no_header) {
    const kiln_test::with_decimal_comma locale{3};
    save(file, kiln::zeros<int>({12345, 2}));
    BOOST_TEST(contents_of(file).find("'shape': (12345, 2)") != std::string::npos);
    BOOST_TEST(load<int>(file).shape() == (kiln::shape{12345, 2}));
}

BOOST_AUTO_TEST_SUITE_END()
