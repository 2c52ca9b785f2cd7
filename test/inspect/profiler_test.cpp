// The profiler's totals, its table and its trace.
#include <algorithm>
#include <chrono>
#include <map>
#include <sstream>
#include <string>
#include <vector>

#define BOOST_BIND_GLOBAL_PLACEHOLDERS
#include <boost/property_tree/json_parser.hpp>

#include "device/streams/order_spy.hpp"
#include "support/checks.hpp"
#include "support/scratch_folder.hpp"

using namespace kiln_test;
using floats = kiln::array<float>;

namespace {

constexpr std::uint64_t size = 1 << 16;

kiln::profile_row row_of(const kiln::profiler& profile, std::string_view part) {
    for (const kiln::profile_row& row : profile.rows()) {
        if (row.name.find(part) != std::string::npos) {
            return row;
        }
    }
    return {};
}

struct slice {
    std::string name;
    std::string kind;
    double begin;
    double end;
};

/// Each track's slices, by its name.
std::map<std::string, std::vector<slice>> tracks_in(const boost::property_tree::ptree& trace) {
    std::map<int, std::string> names;
    std::map<std::string, std::vector<slice>> tracks;
    for (const auto& [key, one] : trace.get_child("traceEvents")) {
        if (one.get<std::string>("name") == "thread_name") {
            names[one.get<int>("tid")] = one.get<std::string>("args.name");
        } else if (one.get<std::string>("ph") == "X") {
            const auto begin = one.get<double>("ts");
            tracks[names.at(one.get<int>("tid"))].push_back({one.get<std::string>("name"),
                                                             one.get<std::string>("cat"), begin,
                                                             begin + one.get<double>("dur")});
        }
    }
    return tracks;
}

} // namespace

BOOST_AUTO_TEST_CASE(each_shape_gets_its_launches_bytes_and_time) {
    floats a = kiln::ones<float>({256, 256});
    floats b = kiln::ones<float>({256, 256});
    b = a * 2 + a(0);
    kiln::pinned_buffer<float> host(size);
    const auto start = std::chrono::steady_clock::now();
    const kiln::profiler profile;
    for (int i = 0; i < 5; ++i) {
        b = a * i + a(i);
        kiln::download(host, b);
    }
    const kiln::profiler inner;
    BOOST_TEST(kiln::sum(kiln::tag<"summed">(a)).item() == size);

    const kiln::profile_row fused = row_of(profile, " * ");
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    BOOST_TEST(fused.launches == 5);
    BOOST_TEST(fused.bytes == 5 * 8 * size);
    BOOST_TEST((fused.seconds > 0 && fused.seconds < elapsed.count()));
    BOOST_TEST(fused.gigabytes_per_second() == 40.0 * size / fused.seconds / 1e9);
    BOOST_TEST(fused.compile_seconds == 0);
    BOOST_TEST(row_of(profile, "download").bytes == 5 * 4 * size + 4);

    const kiln::profile_row summed = row_of(inner, "summed");
    BOOST_TEST(summed.bytes >= 4 * size);
    BOOST_TEST(summed.bytes <= 4 * size + 12 * summed.launches); // The result, in its three roles.
    BOOST_TEST(summed.compile_seconds > 0);
    BOOST_TEST(inner.rows().size() == 2);
    BOOST_TEST(profile.table().find("GB/s") != std::string::npos);
    BOOST_TEST(profile.table().find("2.621") != std::string::npos);
    BOOST_TEST(profile.table().find("no times") == std::string::npos);
}

BOOST_AUTO_TEST_CASE(a_trace_has_a_track_for_each_stream_on_one_clock) {
    const std::string odd_name = "\"caf\xc3\xa9\"\n\\";
    const kiln::stream first{odd_name};
    const kiln::stream second{"broken \xff"};
    floats a = kiln::ones<float>({size});
    const kiln::profiler profile;
    {
        const kiln::profiler::section timed{profile, "all"};
        for (const kiln::stream& one : {first, second, first}) {
            const kiln::scope on{one};
            a = a * a;
        }
        kiln::finish();
    }
    const scratch_folder folder;
    profile.save_trace(folder.path() / "trace.json");
    boost::property_tree::ptree trace;
    boost::property_tree::read_json(folder.path() / "trace.json", trace);
    const auto tracks = tracks_in(trace);

    BOOST_TEST_REQUIRE(tracks.size() == 4);
    const slice whole = tracks.at("host: all").at(0);
    const std::vector<slice> in_order{tracks.at("compiles").at(0), tracks.at(odd_name).at(0),
                                      tracks.at("broken \xef\xbf\xbd").at(0),
                                      tracks.at(odd_name).at(1)};
    BOOST_TEST(in_order[0].kind == "compile");
    BOOST_TEST(in_order[0].name == in_order[1].name);
    BOOST_TEST(std::ranges::is_sorted(in_order, {}, &slice::begin));
    BOOST_TEST((whole.begin <= in_order[0].begin && in_order[3].end <= whole.end));
    BOOST_TEST(throws<kiln::io_error>([&] { profile.save_trace(folder.path() / "no" / "such"); },
                                      "such\": cannot create a file in its directory"));

    // A reader of the old trace keeps it whole, because the new one is another file.
    std::filesystem::create_hard_link(folder.path() / "trace.json", folder.path() / "old.json");
    profile.save_trace(folder.path() / "trace.json");
    BOOST_TEST(!equivalent(folder.path() / "trace.json", folder.path() / "old.json"));
}

BOOST_AUTO_TEST_CASE(a_new_stream_has_the_devices_times_for_copies_and_fills_too) {
    const kiln::scope on{kiln::stream{kiln::context{}}};
    const kiln::profiler profile;
    floats a = kiln::ones<float>({64, 4096});
    a[":, 1:9"] = a[":, :8"] * a[":, :8"];
    BOOST_TEST(row_of(profile, "fill").bytes == 4 * 64 * 4096);
    BOOST_TEST(row_of(profile, "copy").seconds > 0);
    BOOST_TEST(profile.table().find("no times") == std::string::npos);
}

BOOST_AUTO_TEST_CASE(a_graph_recorded_earlier_is_profiled_when_it_runs) {
    floats a = kiln::ones<float>({2 * size});
    kiln::graph square = kiln::record([&] { a["::2"] = a["1::2"] * a["1::2"]; });
    square.prepare();
    const kiln::profiler profile;
    square.run();
    square.run();
    BOOST_TEST(row_of(profile, " * ").launches == 2);
    BOOST_TEST(row_of(profile, " * ").bytes == 16 * size);
}

BOOST_AUTO_TEST_CASE(a_long_run_loses_no_launch) {
    floats a = kiln::ones<float>({4});
    const kiln::profiler profile;
    for (int i = 0; i < 5000; ++i) {
        a = a * a;
    }
    BOOST_TEST(row_of(profile, " * ").launches == 5000);
}

BOOST_AUTO_TEST_CASE(without_the_drivers_times_the_host_takes_them) {
    order::hide_profiling(true);
    const kiln::scope on{kiln::context{}};
    floats a = kiln::ones<float>({size});
    const kiln::profiler profile;
    a = a * a;
    a = a * a;
    const kiln::profile_row row = row_of(profile, " * ");
    BOOST_TEST((row.launches == 2 && row.seconds > 0 && row.bytes == 16 * size));
    BOOST_TEST(profile.table().find("The driver gives no times") != std::string::npos);
    order::hide_profiling(false);
}
