// The `kiln` command.
#include <chrono>

#include "cache/entry.hpp"
#include "cache/processes.hpp"
#include "support/checks.hpp"

namespace {

namespace cache = kiln::detail::cache;
namespace fs = std::filesystem;
using namespace kiln_test;

/// Entries of a little over 1000 bytes, a damaged one, and a file of the user's.
struct filled_cache {
    scratch_folder scratch;
    fs::path newest = add("out0 = x0 + x1", 0);
    fs::path middle = add("out0 = x0 * \x1b[2J", 3);
    fs::path oldest = add("out0 = -x0", 40);
    fs::path damaged = scratch.path() / "00000000000000aa.kiln";
    fs::path notes = scratch.path() / "notes.kiln";

    filled_cache() {
        write_file(damaged, "kiln cache 1\n");
        write_file(notes, "mine");
    }

    [[nodiscard]] fs::path add(const std::string& shape, int days_unused) const {
        const cache::entry made{{"Some GPU", "driver 7", "-w", "// source of " + shape + '\n'},
                                shape,
                                "",
                                std::string(1000, 'b')};
        fs::path name = scratch.path() / (made.key.id() + ".kiln");
        write_file(name, encode(made));
        fs::last_write_time(name,
                            fs::file_time_type::clock::now() - std::chrono::days{days_unused});
        return name;
    }

    [[nodiscard]] outcome kiln(const std::string& words, const std::string& settings = "") const {
        return run("KILN_CACHE_DIR=" + word(scratch.path()) + ' ' + settings,
                   word(KILN_COMMAND) + ' ' + words);
    }

    [[nodiscard]] std::string output(const std::string& words) const {
        const outcome ended = kiln(words);
        BOOST_TEST(ended.status == 0);
        BOOST_TEST(ended.errors == "");
        return ended.out;
    }
};

} // namespace

BOOST_FIXTURE_TEST_SUITE(command, filled_cache)

BOOST_AUTO_TEST_CASE(it_gives_its_version_and_its_usage) {
    BOOST_TEST(output("--version") == "kiln " KILN_COMMAND_VERSION "\n");
    BOOST_TEST(has(output("--help"), "cache prune"));
    BOOST_TEST(output("cache clear --help") == output("--help"));
    BOOST_TEST(fs::exists(newest));
}

BOOST_AUTO_TEST_CASE(devices_lists_them_all_and_marks_the_default) {
    const std::string listed = output("devices");
    for (const kiln::device_info& device : kiln::devices()) {
        BOOST_TEST(has(listed, device.name));
    }
    const std::string marked = listed.substr(listed.find("* "));
    BOOST_TEST(has(marked.substr(0, marked.find('\n')), kiln::current_context().device().name));
    const outcome unmatched = kiln("devices", "KILN_DEVICE=abacus");
    BOOST_TEST(unmatched.status == 1);
    BOOST_TEST(has(unmatched.errors, "no device matches KILN_DEVICE=\"abacus\""));
}

BOOST_AUTO_TEST_CASE(list_starts_with_the_last_used_and_changes_nothing) {
    const auto before = fs::last_write_time(oldest);
    const std::string listed = output("cache list");
    BOOST_TEST(has(listed, newest.stem().string()));
    BOOST_TEST(listed.find("out0 = x0 + x1") < listed.find("out0 = x0 *"));
    BOOST_TEST(listed.find("out0 = x0 *") < listed.find("out0 = -x0"));
    BOOST_TEST(occurrences(listed, "Some GPU") == 3);
    BOOST_TEST(occurrences(listed, "(damaged)") == 1);
    BOOST_TEST(has(listed, "holds 4 files, 3.4 KiB."), listed);
    BOOST_TEST(!has(listed, "\x1b"));
    BOOST_TEST((fs::last_write_time(oldest) == before));
}

BOOST_AUTO_TEST_CASE(show_takes_the_start_of_an_id) {
    const std::string shown = output("cache show " + oldest.stem().string().substr(0, 6));
    BOOST_TEST(has(shown, "Driver:    driver 7\n"));
    BOOST_TEST(shown.ends_with("\n\n// source of out0 = -x0\n"));
    write_file(scratch.path() / "00000000000000ab.kiln", "");
    for (const auto& [id, message] : {std::pair{"xyz", "no entry"},
                                      {"0000", "more than one"},
                                      {"00000000000000aa", "is damaged"}}) {
        const outcome ended = kiln(std::string{"cache show "} + id);
        BOOST_TEST(ended.status == 1);
        BOOST_TEST(has(ended.errors, message), ended.errors);
    }
}

BOOST_AUTO_TEST_CASE(prune_removes_the_damaged_the_old_and_the_excess) {
    BOOST_TEST(has(output("cache prune"), "Removed 1 file, 13 B."));
    BOOST_TEST((!fs::exists(damaged) && fs::exists(oldest)));
    BOOST_TEST(has(output("cache prune --days 30"), "holds 2 files"));
    BOOST_TEST((!fs::exists(oldest) && fs::exists(middle)));
    BOOST_TEST(has(output("cache prune --limit=2K"), "holds 1 file,"));
    BOOST_TEST((fs::exists(newest) && fs::exists(notes)));
}

BOOST_AUTO_TEST_CASE(clear_removes_only_what_kiln_wrote) {
    write_file(newest.string() + ".1-2.tmp", "");
    BOOST_TEST(has(output("cache clear"), "Removed 5 files"));
    BOOST_TEST(std::distance(fs::directory_iterator{scratch.path()}, {}) == 1);
    BOOST_TEST(fs::exists(notes));
}

BOOST_AUTO_TEST_CASE(a_missing_folder_is_empty_and_stays_missing) {
    const fs::path missing = scratch.path() / "missing";
    for (const std::string verb : {"list", "prune", "clear"}) {
        BOOST_TEST(has(output("cache " + verb + " --dir " + word(missing)), "holds 0 files"));
    }
    BOOST_TEST((!fs::exists(missing) && fs::exists(damaged)));
}

BOOST_AUTO_TEST_CASE(a_wrong_command_line_names_the_mistake_and_does_nothing) {
    for (const auto& [words, message] : {std::pair{"", "a command is missing"},
                                         {"bake", "no command \"bake\""},
                                         {"devices all", "does not take \"all\""},
                                         {"cache", "list, show, prune or clear"},
                                         {"cache show", "needs an ID"},
                                         {"cache clear --days 3", "does not take \"--days\""},
                                         {"cache clear --dir", "--dir needs a value"},
                                         {"cache clear --dir ''", "--dir needs a value"},
                                         {"cache prune --limit big", "--limit is \"big\""},
                                         {"cache prune --days -1", "--days is \"-1\""}}) {
        const outcome ended = kiln(words);
        BOOST_TEST(ended.status == 2);
        BOOST_TEST(has(ended.errors, message), ended.errors);
    }
    BOOST_TEST(files_in(scratch.path(), ".kiln").size() == 5U);
}

BOOST_AUTO_TEST_SUITE_END()
