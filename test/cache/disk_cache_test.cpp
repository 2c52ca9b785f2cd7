// The disk cache, as separate processes see it.
#include <array>
#include <chrono>
#include <thread>

#include <unistd.h>

#include "cache/entry.hpp"
#include "cache/processes.hpp"
#include "cache/settings.hpp"
#include "support/checks.hpp"

namespace {

namespace cache = kiln::detail::cache;
namespace fs = std::filesystem;
using namespace kiln_test;

const std::string one_built = "compiles 1, from source 1";
const std::string one_loaded = "compiles 1, from source 0";

/// A cache folder that does not exist yet, and a user of it.
struct fresh_cache {
    scratch_folder scratch;
    fs::path location = scratch.path() / "a folder's name" / "cache";

    [[nodiscard]] outcome start(const std::string& steps, const std::string& settings = "") const {
        return run("KILN_CACHE_DIR=" + word(location) + ' ' + settings,
                   word(CACHE_USER) + ' ' + steps);
    }

    /// Checks the results and the warnings of a run, and returns its counts.
    static std::string counts_of(const outcome& ended, std::string_view warning = "") {
        BOOST_TEST_INFO_SCOPE(ended.errors);
        BOOST_TEST(ended.status == 0);
        BOOST_TEST(occurrences(ended.errors, "kiln: ") == (warning.empty() ? 0 : 1));
        BOOST_TEST(has(ended.errors, warning));
        return ended.out.substr(0, ended.out.find('\n'));
    }

    [[nodiscard]] std::string counts(const std::string& steps,
                                     const std::string& settings = "") const {
        return counts_of(start(steps, settings));
    }

    /// Runs a process that must build one program, and returns its entry.
    fs::path fill() const { // NOLINT(modernize-use-nodiscard)
        BOOST_TEST(counts("add") == one_built);
        BOOST_TEST_REQUIRE(entries().size() == 1U);
        return entries()[0];
    }

    [[nodiscard]] std::vector<fs::path> entries() const { return files_in(location, ".kiln"); }

    /// Runs with PoCL's own cache empty, and counts the kernels there that came from no entry.
    [[nodiscard]] int hidden_compiles(const std::string& steps) const {
        std::string known;
        for (const fs::path& one : entries()) {
            known += contents_of(one);
        }
        const scratch_folder drivers;
        BOOST_TEST(has(counts(steps, "KILN_CACHE=read-only POCL_CACHE_DIR=" + word(drivers.path())),
                       "from source 0"));
        const std::vector<fs::path> kernels = files_in(drivers.path(), ".so");
        BOOST_TEST(!kernels.empty());
        return static_cast<int>(std::ranges::count_if(kernels, [&](const fs::path& one) {
            // Two variants can have the same code, and two programs the same names.
            const fs::path variant = one.parent_path().filename() / one.filename();
            return !has(known, contents_of(one)) || !has(known, variant.native());
        }));
    }
};

boost::test_tools::assertion_result runs_on_pocl(boost::unit_test::test_unit_id /*unit*/) {
    return kiln::current_context().device().platform == "Portable Computing Language";
}

const cache::entry sample{{"a device", "a driver", "-w", "kernel void k() {}\n"},
                          "a shape",
                          "k 1x1x1\n",
                          std::string{"\x7f\0\n\xff binary 3\n", 14}};

} // namespace

BOOST_AUTO_TEST_CASE(an_entry_cut_at_any_length_or_with_any_byte_changed_is_refused) {
    const std::string whole = encode(sample);
    const std::optional<cache::entry> back = cache::decode(whole);
    BOOST_TEST_REQUIRE(back.has_value());
    BOOST_TEST((back->key == sample.key && back->description == sample.description &&
                back->variants == sample.variants && back->binary == sample.binary));
    int accepted = cache::decode(whole + '\n') ? 1 : 0;
    for (std::size_t at = 0; at < whole.size(); ++at) {
        accepted += cache::decode(whole.substr(0, at)) ? 1 : 0;
        for (int flip = 1; flip < 256; ++flip) {
            std::string changed = whole;
            changed[at] = static_cast<char>(changed[at] ^ flip);
            accepted += cache::decode(changed) ? 1 : 0;
        }
    }
    BOOST_TEST(accepted == 0);
}

BOOST_AUTO_TEST_CASE(the_format_of_an_entry_stays_as_the_manual_gives_it) {
    const cache::entry small{{"d", "v", "", "s"}, "x", "", "b"};
    BOOST_TEST(encode(small) == "kiln cache 1\ndevice 1\nd\ndriver 1\nv\noptions 0\n\nsource 1\ns\n"
                                "shape 1\nx\nvariants 0\n\nbinary 1\nb\nf530c150a50ceaa5");
    BOOST_TEST(small.key.id() == "8b5e5492b5456bd3");
}

BOOST_AUTO_TEST_CASE(sizes_take_a_unit_and_nothing_else) {
    BOOST_TEST(cache::parse_size("0").value() == 0U);
    BOOST_TEST(cache::parse_size("3k").value() == 3072U);
    BOOST_TEST(cache::parse_size("200M").value() == 200U << 20);
    BOOST_TEST(cache::parse_size("8G").value() == std::uint64_t{8} << 30);
    for (const char* wrong : {"", "G", "-1", "1.5G", "1MG", "1 M", "1T", "99999999999999G"}) {
        BOOST_TEST(!cache::parse_size(wrong), wrong);
    }
}

BOOST_FIXTURE_TEST_SUITE(processes, fresh_cache)

BOOST_AUTO_TEST_CASE(a_second_process_builds_nothing_from_source_whatever_its_locale) {
    const fs::path entry = fill();
    BOOST_TEST(counts("decimal_comma add") == one_loaded);
    BOOST_TEST(counts("add multiply") == "compiles 2, from source 1");
    BOOST_TEST((fs::status(location).permissions() == fs::perms::owner_all));
    BOOST_TEST(
        (fs::status(entry).permissions() == (fs::perms::owner_read | fs::perms::owner_write)));
}

BOOST_AUTO_TEST_CASE(a_new_context_loads_what_a_dead_one_built) {
    BOOST_TEST(counts("add_in_new_context add_in_new_context") == "compiles 2, from source 1");
}

BOOST_AUTO_TEST_CASE(a_program_is_on_disk_once_its_result_has_been_read) {
    BOOST_TEST(start("add die").status == -1);
    BOOST_TEST(counts("add") == one_loaded);
}

BOOST_AUTO_TEST_CASE(a_program_that_is_never_waited_for_or_never_launched_is_saved_at_exit) {
    for (const char* step : {"add_unread", "add_nothing"}) {
        fs::remove_all(location);
        BOOST_TEST(counts(step) == one_built);
        BOOST_TEST(counts("add") == one_loaded);
    }
}

BOOST_AUTO_TEST_CASE(saving_never_waits_for_work_behind_a_user_event) {
    for (const char* step : {"add_beside_released_work", "add_beside_stuck_work"}) {
        fs::remove_all(location);
        BOOST_TEST(counts(step) == "compiles 2, from source 2");
        BOOST_TEST(entries().size() == 2U);
    }
}

BOOST_AUTO_TEST_CASE(a_shared_library_with_work_queued_saves_and_exits_cleanly) {
    const std::string settings = "POCL_KERNEL_CACHE=0 KILN_CACHE_DIR=" + word(location);
    BOOST_TEST(run(settings, word(EXIT_FROM_LIBRARY)).status == 0);
    BOOST_TEST(!entries().empty());
    BOOST_TEST(run(settings, word(EXIT_FROM_LIBRARY)).status == 0);
}

BOOST_AUTO_TEST_CASE(pocl_compiles_no_variant_that_an_earlier_process_launched,
                     *boost::unit_test::precondition(runs_on_pocl)) {
    const scratch_folder drivers;
    const std::string cold = "POCL_CACHE_DIR=" + word(drivers.path());
    const std::string steps = "add groups_of_2 first_entry_point groups_of_4 second_entry_point";
    BOOST_TEST(counts(steps, cold) == "compiles 3, from source 3");
    BOOST_TEST(hidden_compiles(steps) == 0);

    // A variant that is new to a loaded program joins its entry.
    BOOST_TEST(hidden_compiles("wide_grid") == 1);
    fs::remove_all(drivers.path());
    BOOST_TEST(counts("wide_grid", cold) == one_loaded);
    BOOST_TEST(hidden_compiles(steps + " wide_grid") == 0);
}

BOOST_AUTO_TEST_CASE(later_variants_are_saved_with_pocls_own_cache_off,
                     *boost::unit_test::precondition(runs_on_pocl)) {
    BOOST_TEST(counts("groups_of_2 groups_of_4", "POCL_KERNEL_CACHE=0") == one_built);
    BOOST_TEST(hidden_compiles("groups_of_2 groups_of_4") == 0);
}

BOOST_AUTO_TEST_CASE(a_damaged_entry_never_reaches_the_driver_and_is_replaced) {
    const fs::path entry = fill();
    const std::string whole = contents_of(entry);
    std::string flipped = whole;
    flipped[whole.size() - 100] ^= 1;
    for (const std::string& damaged :
         {std::string{}, whole.substr(0, whole.size() - 100), flipped}) {
        write_file(entry, damaged);
        const outcome ended = start("refuse_binaries add", "KILN_CACHE=read-only");
        BOOST_TEST(counts_of(ended) == one_built);
        BOOST_TEST(has(ended.out, "binaries given to the driver: 0"));
    }
    BOOST_TEST(counts("add") == one_built);
    BOOST_TEST(counts("add") == one_loaded);
}

BOOST_AUTO_TEST_CASE(a_binary_that_the_driver_refuses_is_built_again) {
    fill();
    const outcome ended = start("refuse_binaries add", "KILN_CACHE=read-only");
    BOOST_TEST(counts_of(ended) == one_built);
    BOOST_TEST(has(ended.out, "binaries given to the driver: 1"));
}

BOOST_AUTO_TEST_CASE(an_entry_for_another_source_options_device_or_driver_is_not_used) {
    const fs::path entry = fill();
    const cache::entry original = cache::decode(contents_of(entry)).value();
    const kiln::device_info device = kiln::current_context().device();
    BOOST_TEST(original.key.device == device.name);
    BOOST_TEST(has(original.key.driver, device.driver_version));
    using key = cache::entry_key;
    for (const auto part : {&key::source, &key::options, &key::device, &key::driver}) {
        cache::entry stale = original;
        stale.key.*part += ' ';
        BOOST_TEST(stale.key.id() != original.key.id());
        write_file(entry, encode(stale));
        BOOST_TEST(counts("add", "KILN_CACHE=read-only") == one_built);
    }
    write_file(entry, encode(original));
    BOOST_TEST(counts("add add_with_fast_math", "KILN_CACHE=read-only") ==
               "compiles 2, from source 1");
}

BOOST_AUTO_TEST_CASE(six_processes_share_a_cold_cache) {
    std::array<outcome, 6> all{};
    {
        std::vector<std::jthread> starters;
        starters.reserve(all.size());
        for (outcome& one : all) {
            starters.emplace_back([&] { one = start("groups_of_2"); });
        }
    }
    for (const outcome& one : all) {
        BOOST_TEST(has(counts_of(one), "compiles 1,"));
    }
    BOOST_TEST(entries().size() == 1U);
    BOOST_TEST(files_in(location, ".tmp").empty());
    BOOST_TEST(counts("groups_of_2") == one_loaded);
}

BOOST_AUTO_TEST_CASE(four_threads_compile_once_with_the_disk_cold_or_warm) {
    BOOST_TEST(start("add_in_threads").status == 0);
    BOOST_TEST(start("add_in_threads").status == 0);
    BOOST_TEST(counts("add") == one_loaded);
}

BOOST_AUTO_TEST_CASE(a_process_killed_while_writing_leaves_no_entry) {
    BOOST_TEST(start("die_while_writing add").status == -1);
    BOOST_TEST_REQUIRE(files_in(location, ".tmp").size() == 1U);
    BOOST_TEST(entries().empty());
    fs::last_write_time(files_in(location, ".tmp")[0],
                        fs::file_time_type::clock::now() - std::chrono::hours{2});
    fill();
    BOOST_TEST(files_in(location, ".tmp").empty());
}

BOOST_AUTO_TEST_CASE(a_full_disk_gives_one_warning_and_leaves_nothing) {
    BOOST_TEST(counts_of(start("fill_disk add multiply"), "No space left on device") ==
               "compiles 2, from source 2");
    BOOST_TEST(fs::is_empty(location));
}

BOOST_AUTO_TEST_CASE(a_read_only_folder_still_supplies_its_entries) {
    fill();
    fs::permissions(location, fs::perms::owner_write, fs::perm_options::remove);
    BOOST_TEST(counts("add") == one_loaded);
    BOOST_TEST(counts_of(start("add multiply groups_of_2"), "cannot write to") ==
               "compiles 3, from source 2");
    BOOST_TEST(entries().size() == 1U);
    fs::permissions(location, fs::perms::owner_all);
}

BOOST_AUTO_TEST_CASE(a_folder_that_cannot_be_made_gives_one_warning) {
    write_file(location.parent_path(), "a file");
    BOOST_TEST(counts_of(start("add multiply"), "Not a directory") == "compiles 2, from source 2");
}

BOOST_AUTO_TEST_CASE(the_default_folder_follows_xdg_and_then_home) {
    const std::string home = word(scratch.path());
    const std::string driver = " POCL_CACHE_DIR=" + word(scratch.path() / "driver");
    const std::string user = word(CACHE_USER) + " groups_of_2";
    BOOST_TEST(counts_of(run("XDG_CACHE_HOME=relative HOME=" + home + driver, user)) == one_built);
    BOOST_TEST(files_in(scratch.path() / ".cache" / "kiln", ".kiln").size() == 1U);
    BOOST_TEST(counts_of(run("-u HOME XDG_CACHE_HOME=" + home + "/.cache" + driver, user)) ==
               one_loaded);
    BOOST_TEST(counts_of(run("-u HOME -u XDG_CACHE_HOME" + driver, user + " add_in_new_context"),
                         "and HOME") == "compiles 2, from source 2");
}

BOOST_AUTO_TEST_CASE(what_others_could_have_written_supplies_no_code) {
    const fs::path entry = fill();
    for (const fs::perms opened : {fs::perms::group_write, fs::perms::others_write}) {
        fs::permissions(location, fs::perms::owner_all | opened);
        BOOST_TEST(counts_of(start("add"), "can be written by other users") == one_built);
    }
    fs::permissions(location, fs::perms::owner_all);
    fs::permissions(entry, fs::perms::others_write, fs::perm_options::add);
    BOOST_TEST(counts("add") == one_built);
    // Only root can give a folder away.
    if (chown(location.c_str(), geteuid() + 1, static_cast<gid_t>(-1)) == 0) {
        BOOST_TEST(counts_of(start("add"), "belongs to another user") == one_built);
    }
}

BOOST_AUTO_TEST_CASE(a_shipped_cache_is_trusted_and_never_changed) {
    const fs::path shipped = scratch.path() / "shipped";
    const fs::path entry = shipped / fill().filename();
    fs::rename(location, shipped);
    fs::permissions(shipped, fs::perms::all);
    const auto written = fs::last_write_time(entry);
    const std::string named = "KILN_CACHE_SHIPPED=" + word(scratch.path()) + ':' + word(shipped);
    BOOST_TEST(counts("add", named + " KILN_CACHE=read-only") == one_loaded);
    BOOST_TEST(!fs::exists(location));
    BOOST_TEST(counts("add multiply", named) == "compiles 2, from source 1");
    BOOST_TEST(entries().size() == 1U);
    BOOST_TEST(files_in(shipped, ".kiln").size() == 1U);
    BOOST_TEST((fs::last_write_time(entry) == written));
    BOOST_TEST(counts_of(start("add", "KILN_CACHE_SHIPPED=" + word(shipped / "missing")),
                         "missing: No such file") == one_built);
}

BOOST_AUTO_TEST_CASE(off_neither_reads_nor_writes) {
    fill();
    BOOST_TEST(counts("add multiply", "KILN_CACHE=off") == "compiles 2, from source 2");
    BOOST_TEST(entries().size() == 1U);
}

BOOST_AUTO_TEST_CASE(the_limit_removes_the_entry_that_was_used_longest_ago) {
    const fs::path used = fill();
    const fs::path unused = location / "0123456789abcdef.kiln";
    const std::uintmax_t size = fs::file_size(used);
    write_file(unused, std::string(4 * size, 'x'));
    write_file(location / "notes.txt", std::string(8 * size, 'x'));
    const auto now = fs::file_time_type::clock::now();
    fs::last_write_time(used, now - std::chrono::hours{48});
    fs::last_write_time(unused, now - std::chrono::hours{24});
    BOOST_TEST(counts("add multiply", "KILN_CACHE_LIMIT=" + std::to_string(5 * size)) ==
               "compiles 2, from source 1");
    BOOST_TEST(entries().size() == 2U);
    BOOST_TEST((fs::exists(used) && !fs::exists(unused) && fs::exists(location / "notes.txt")));
}

BOOST_AUTO_TEST_CASE(a_wrong_value_gets_one_warning) {
    const std::string twice = "add add_in_new_context";
    BOOST_TEST(counts_of(start(twice, "KILN_CACHE=maybe"), "KILN_CACHE is \"maybe\"") ==
               "compiles 2, from source 2");
    counts_of(start(twice, "KILN_CACHE_LIMIT=lots"), "KILN_CACHE_LIMIT is \"lots\"");
    counts_of(start(twice, "KILN_LOG=loud"), "unknown topic \"loud\"");
    counts_of(start(twice, "KILN_DUMP_DIR=" + word(entries().at(0))),
              "KILN_DUMP_DIR: cannot write");
}

BOOST_AUTO_TEST_CASE(the_log_says_where_a_program_came_from_and_is_silent_unless_asked) {
    const std::string id = fill().stem();
    const outcome ended = start("add multiply", "KILN_LOG=compiles");
    BOOST_TEST(has(ended.errors, "kiln: loaded " + id + " from disk in "), ended.errors);
    BOOST_TEST(occurrences(ended.errors, " from source in ") == 1);
    BOOST_TEST(has(ended.errors, "differs in an operation: multiply in place of add"));
    BOOST_TEST(counts("add") == one_loaded);
}

BOOST_AUTO_TEST_SUITE_END()

#if KILN_HAS_VKFFT
BOOST_FIXTURE_TEST_CASE(the_kernels_of_a_transform_are_kept_too, fresh_cache) {
    BOOST_TEST(counts("transform") == "compiles 3, from source 3");
    BOOST_TEST(counts("transform") == "compiles 3, from source 0");
}
#endif
