// Whichever OpenCL call fails, the user gets a typed error or the right result, and can go on.
#include <algorithm>
#include <complex>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <memory>
#include <numeric>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include <CL/cl.h>

#include <kiln/detail/foreign.hpp>

#include "../../support/environment.hpp" // src/ has a header of this name too.
#include "support/checks.hpp"
#include "support/scratch_folder.hpp"
#include "support/staging_context.hpp"
#include "walk.hpp"

using namespace kiln_test;
using failing::fault;
using kiln::to_vector;
namespace detail = kiln::detail;

namespace {

constexpr int size = 64;
constexpr int bounced = 1 << 15;
constexpr int staged = 1 << 20;

bool concerns_programs(std::string_view function) {
    return function.find("Program") != std::string_view::npos ||
           (function.find("Kernel") != std::string_view::npos && function != "clSetKernelArg");
}

bool is_launch(std::string_view function) { return function == "clEnqueueNDRangeKernel"; }

bool is_no_reference(std::string_view function) {
    return !function.starts_with("clRetain") && !function.starts_with("clRelease");
}

/// The quickest program to compile.
void launch_a_kernel(stage& given) {
    static const kiln::kernel twice{"twice", R"(
        kernel void twice(global int* out, global const int* in) {
            out[get_global_id(0)] = 2 * in[get_global_id(0)];
        })"};
    ints result = kiln::empty<int>({size});
    twice.launch({size}, result, given.earlier);
    expect(to_vector(result) == ramp(size, 0, 2));
}

const walk_options each_compile{
    .is_cold = true, .only = concerns_programs, .faults = {fault::refusal, fault::famine}};

void transfer_and_wait(stage& given) { expect(to_vector(kiln::asarray(given.in)) == given.in); }

void transfer_without_waiting(stage& given) {
    ints x = kiln::empty_like(given.earlier);
    kiln::upload(x, given.in);
    kiln::download(given.out, x).wait();
    expect(given.out == given.in);
}

/// It needs no program, so a cold run does not compile.
void use_two_streams(stage& given) {
    const kiln::stream other;
    ints x = kiln::empty_like(given.earlier);
    {
        const kiln::scope on{other};
        kiln::upload(x, given.in);
    }
    kiln::current_stream().wait(other.mark());
    kiln::download(given.out, x);
    other.finish();
    kiln::current_stream().finish();
    expect(given.out == given.in);
}

/// A queue of foreign code, in an OpenCL context that kiln has made.
std::shared_ptr<_cl_command_queue> foreign_queue(const kiln::context& home) {
    auto& state = detail::context_access::state_of(home);
    cl_command_queue made = clCreateCommandQueue(state.handle(), state.device().id, 0, nullptr);
    BOOST_TEST_REQUIRE(made != nullptr);
    return {made, clReleaseCommandQueue};
}

kiln::view<int> view_of(cl_mem buffer, cl_command_queue queue) {
    return detail::access::make<kiln::view<int>>(
        detail::view_of_buffer(queue, {buffer, detail::dtype_of<int>, true}));
}

void fail_the_next_download() {
    failing::fail_call(1, fault::slip,
                       [](std::string_view function) { return function == "clEnqueueReadBuffer"; });
}

} // namespace

BOOST_FIXTURE_TEST_CASE(the_driver_counts_what_is_alive, leak_check) {
    const kiln::scope on{kiln::context{}};
    const ints x = kiln::asarray(ramp(size));
    const auto mapped = kiln::map_to_host(x);
    const kiln::event marked = kiln::current_stream().mark();
    for (const char* kind : {"context", "queue", "buffer", "mapping", "event"}) {
        BOOST_TEST(failing::references()[kind] > 0, kind);
    }
}

BOOST_FIXTURE_TEST_SUITE(contexts, leak_check)

BOOST_AUTO_TEST_CASE(listing_devices_and_making_a_context) {
    const std::size_t count = kiln::devices().size();
    walk({.faults = {fault::refusal, fault::famine}}, [&](stage& given) {
        const kiln::scope on{kiln::context{"", {.queues = 2}}};
        expect(to_vector(kiln::asarray(given.in)) == given.in);
    });
    walk({.only = [](std::string_view function) { return function.ends_with("IDs"); },
          .faults = {fault::refusal}},
         [&](stage& /*given*/) { expect(kiln::devices().size() == count); });
}

BOOST_AUTO_TEST_CASE(on_a_sub_device) {
    failing::pose_as_sub_device(true);
    walk({.only = [](std::string_view function) { return function.ends_with("Device"); },
          .faults = {fault::refusal}},
         [](stage& /*given*/) { expect(kiln::context{}.device().compute_units > 0); });
    failing::pose_as_sub_device(false);
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_FIXTURE_TEST_SUITE(programs, leak_check)

BOOST_AUTO_TEST_CASE(compiling) { walk(each_compile, launch_a_kernel); }

BOOST_AUTO_TEST_CASE(ending_with_their_context) {
    const auto is_release = [](std::string_view function) {
        return function == "clReleaseKernel" || function == "clReleaseProgram";
    };
    walk({.is_cold = true, .only = is_release, .faults = {fault::refusal}}, [](stage& given) {
        const kiln::scope on{kiln::context{}};
        stage own{kiln::asarray(given.in), {}, {}};
        launch_a_kernel(own);
    });
}

BOOST_AUTO_TEST_CASE(reporting_a_mistake_in_the_source) {
    const kiln::kernel wrong{"wrong", "#include \"missing.h\"\nkernel void wrong(int n) {}"};
    walk({.only = [](std::string_view function) { return function == "clGetProgramBuildInfo"; },
          .faults = {fault::refusal}},
         [&](stage& /*given*/) {
             expect(throws<kiln::build_error>([&] { wrong.launch({1}, 1); }, "missing.h"));
         });
}

BOOST_AUTO_TEST_CASE(saving_to_the_disk_cache_and_loading_from_it) {
    const scratch_folder folder;
    const with_variable is_on{"KILN_CACHE", "on"};
    const with_variable where{"KILN_CACHE_DIR", folder.path().c_str()};
    const auto with_empty_cache = [&] {
        for (const auto& entry : std::filesystem::directory_iterator{folder.path()}) {
            std::filesystem::remove_all(entry);
        }
        return kiln::context{};
    };
    walk({.is_cold = true,
          .make_context = with_empty_cache,
          .only =
              [](std::string_view function) {
                  return function == "clGetProgramInfo" || function == "clGetKernelInfo" ||
                         function == "clEnqueueMarkerWithWaitList";
              },
          .faults = {fault::refusal}},
         launch_a_kernel);

    const kiln::compile_counter counter;
    walk(each_compile, launch_a_kernel);
    BOOST_TEST(counter.source_builds() < counter.compiles());
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_FIXTURE_TEST_SUITE(statements, leak_check)

BOOST_AUTO_TEST_CASE(with_overlap_and_many_axes) {
    walk({}, [](stage& given) {
        ints x = given.earlier + 1;
        x["::-1"] = x + 1;
        expect(to_vector(x) == ramp(size, size + 1, -1));

        ints wide = kiln::zeros<int>({4, 4096});
        wide[":, :2"] = kiln::reshape(given.earlier[":8"], {4, 2}) + 1;
        wide[":, 1:3"] = wide[":, :2"] + 1;
        expect(to_vector(wide[":, 2"] + 1) == ramp(4, 4, 2));

        const auto blocks = [](auto&& y) { return kiln::reshape(y, {2, 2, 2, 2, 4}); };
        const ints turned = kiln::transpose(blocks(given.earlier)) + 1;
        expect(to_vector(kiln::transpose(turned) + -1) == given.in);
    });
}

BOOST_AUTO_TEST_CASE(reductions_gathers_and_the_librarys_own_programs) {
    walk({}, [](stage& given) {
        expect(kiln::max(given.earlier).item() == size - 1);
        expect(to_vector(given.earlier[given.earlier["::-1"]]) == ramp(size, size - 1, -1));
        std::vector<std::int64_t> sums(size);
        std::partial_sum(given.in.begin(), given.in.end(), sums.begin());
        expect(to_vector(kiln::cumsum(given.earlier)) == sums);
    });
}

BOOST_AUTO_TEST_CASE(batches_and_graphs) {
    walk({}, [](stage& given) {
        ints x = kiln::asarray(given.in);
        const auto add = [&](const auto& amount) {
            for (int i = 0; i < 8; ++i) {
                x += amount;
            }
        };
        kiln::batch([&] { add(1); });
        kiln::param<int> step{1};
        const kiln::graph steps = kiln::record([&] { add(step); });
        steps.run();
        step = 10;
        steps.run(3);
        expect(to_vector(x) == ramp(size, 8 + 8 + 240));
    });
}

BOOST_AUTO_TEST_CASE(a_graph_runs_rightly_after_a_failed_run) {
    const kiln::scope on{kiln::context{}};
    ints x = kiln::zeros<int>({size});
    const host_ints zeros(size);
    kiln::param<int> step{0};
    bool has_failed = true;
    for (int n = 1; has_failed; ++n) {
        const kiln::graph steps = kiln::record([&] {
            for (int i = 0; i < 8; ++i) {
                x += step;
            }
        });
        step = n;
        failing::fail_call(n, fault::refusal, is_no_reference);
        try {
            steps.run(3);
        } catch (const kiln::device_error&) {
            BOOST_TEST_MESSAGE("call " << n << " ended a run");
        }
        has_failed = !failing::heal().empty();
        kiln::upload(x, zeros).wait();
        steps.run(3);
        BOOST_TEST(holds(x, host_ints(size, 24 * n)));
    }
}

BOOST_AUTO_TEST_CASE(a_launch_with_no_room_takes_that_of_any_contexts_pool) {
    const kiln::context other;
    {
        const kiln::scope on{other};
        const ints spare = kiln::empty<int>({size});
    }
    const kiln::scope on{kiln::context{}};
    ints x = kiln::asarray(ramp(size));
    x += 1;
    const int buffers = failing::references()["buffer"];
    failing::fail_call(1, fault::shortage, is_launch);
    x += 1;
    BOOST_TEST(failing::heal() == "clEnqueueNDRangeKernel");
    BOOST_TEST(failing::references()["buffer"] < buffers);
    BOOST_TEST(to_vector(x) == ramp(size, 2));

    failing::fail_call(1, fault::famine, is_launch);
    BOOST_TEST(throws<kiln::out_of_memory>([&] { x += 1; }, " bytes of arrays on "));
    failing::heal();
}

BOOST_AUTO_TEST_CASE(hand_written_kernels) { walk({}, launch_a_kernel); }

#if KILN_HAS_LAPACK
BOOST_AUTO_TEST_CASE(a_call_of_the_host) {
    walk({.faults = {fault::refusal, fault::crash}}, [](stage& /*given*/) {
        const auto values = kiln::linalg::eigvals(kiln::array<float>{{3}});
        expect(to_vector(values) == std::vector<std::complex<float>>{3});
    });
}
#endif

#if KILN_HAS_VKFFT
BOOST_AUTO_TEST_CASE(another_librarys_launches) {
    walk({.faults = {fault::refusal, fault::crash}}, [](stage& /*given*/) {
        using complex = std::complex<float>;
        const auto spectrum = kiln::fft::fft(kiln::full<complex>({4}, 1));
        expect(to_vector(spectrum) == std::vector<complex>{4, 0, 0, 0});
    });
}
#endif

BOOST_AUTO_TEST_SUITE_END()

BOOST_FIXTURE_TEST_SUITE(transfers, leak_check)

BOOST_AUTO_TEST_CASE(direct) {
    for (const int count : {size, bounced}) {
        walk({.size = count, .is_cold = true}, transfer_and_wait);
        walk({.size = count, .is_cold = true}, transfer_without_waiting);
    }
}

BOOST_AUTO_TEST_CASE(so_many_that_the_host_must_wait) {
    constexpr int largest_copied_aside = 16 << 10;
    walk({.size = largest_copied_aside, .only = is_no_reference}, [](stage& given) {
        std::vector<ints> copies;
        for (int i = 0; i < 10; ++i) {
            given.out[0] = i;
            copies.push_back(kiln::asarray(given.out));
        }
        expect(copies.front()(0).item() == 0 && copies.back()(0).item() == 9);
    });
}

BOOST_AUTO_TEST_CASE(through_a_bounce_buffer) {
    const walk_options bouncing{.size = bounced, .is_cold = true, .make_context = staging_context};
    walk(bouncing, transfer_and_wait);
    walk(bouncing, transfer_without_waiting);
    walk(bouncing, [](stage& given) {
        ints x = kiln::empty_like(given.earlier);
        kiln::download(given.out, given.earlier);
        kiln::upload(x, given.out);
        expect(to_vector(x) == given.in);
    });
}

BOOST_AUTO_TEST_CASE(staged_in_chunks) {
    const walk_options staging{.size = staged,
                               .make_context = staging_context,
                               .only = is_no_reference,
                               .faults = {fault::refusal, fault::famine, fault::crash}};
    walk(staging, [](stage& given) { expect(to_vector(given.earlier) == given.in); });
    walk(staging, [](stage& given) {
        ints x = kiln::empty_like(given.earlier);
        kiln::upload(x, given.in);
        expect(x(-1).item() == staged - 1 && x(1).item() == 1);
    });
}

BOOST_AUTO_TEST_CASE(pinned_and_mapped) {
    walk({.is_cold = true}, [](stage& given) {
        kiln::pinned_buffer<int> pinned(size);
        kiln::download(pinned, given.earlier).wait();
        ints x = kiln::zeros<int>({size});
        std::ranges::copy(pinned, kiln::map_to_host(x).begin());
        expect(to_vector(x) == given.in);
    });
}

BOOST_AUTO_TEST_CASE(one_that_throws_is_done_with_the_hosts_memory) {
    walk({}, [](stage& given) {
        ints x = kiln::zeros<int>({size, 2});
        const auto start = [](const auto& transfer) {
            try {
                return transfer();
            } catch (const kiln::error&) {
                expect(!failing::may_be_using_host_memory());
                throw;
            }
        };
        const kiln::event uploaded = start([&] { return kiln::upload(x[":, 1"], given.in); });
        uploaded.wait();
        kiln::finish();
        start([&] { return kiln::download(given.out, x[":, 1"]); }).wait();
        expect(given.out == given.in);
    });
}

BOOST_AUTO_TEST_CASE(a_strided_upload_that_fails_late_spoils_its_array) {
    const kiln::scope on{kiln::context{}};
    ints x = kiln::zeros<int>({size, 2});
    const host_ints in = ramp(size);
    kiln::upload(x[":, 0"], in).wait();
    failing::fail_call(1, fault::refusal, is_launch);
    kiln::upload(x[":, 1"], in);
    BOOST_TEST(failing::heal() == "clEnqueueNDRangeKernel");
    BOOST_TEST(throws<kiln::device_error>([&] { return to_vector(x); }, "launching a kernel"));
    BOOST_CHECK_NO_THROW(kiln::finish());
    BOOST_TEST(throws<kiln::device_error>([&] { return to_vector(x); }, "launching a kernel"));
    x = 0;
    kiln::upload(x[":, 0"], in).wait();
    BOOST_TEST(to_vector(x[":, 0"]) == in);
}

BOOST_AUTO_TEST_CASE(files) {
    const scratch_folder folder;
    const std::string path = folder.path() / "x.npy";
    const auto save_and_load = [&](stage& given) {
        kiln::save(path, given.earlier);
        expect(to_vector(kiln::load<int>(path)) == given.in);
    };
    walk({.is_cold = true}, save_and_load);
    walk({.is_cold = true, .make_context = staging_context}, save_and_load);
}

BOOST_AUTO_TEST_CASE(one_that_fails_on_the_device_is_reported_by_whatever_waits) {
    const kiln::scope on{kiln::context{}};
    const ints x = kiln::asarray(ramp(size));
    host_ints out(size);
    fail_the_next_download();
    const kiln::event lost = kiln::download(out, x);
    BOOST_TEST(failing::heal() == "clEnqueueReadBuffer");
    bool was_called = false;
    const auto is_reported = [](const auto& by) {
        return throws<kiln::device_error>(by, "(OpenCL error -");
    };
    BOOST_TEST(is_reported([&] { lost.wait(); }));
    BOOST_TEST(is_reported([&] { lost.then([&] { was_called = true; }).wait(); }));
    BOOST_TEST(!was_called);
    BOOST_TEST(is_reported([&] { kiln::stream{}.wait(lost); }));
    BOOST_TEST(is_reported([] { kiln::finish(); }));
    kiln::download(out, x);
    kiln::finish();
    BOOST_TEST(out == ramp(size));
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_FIXTURE_TEST_SUITE(streams, leak_check)

BOOST_AUTO_TEST_CASE(made_anew) { walk({.is_cold = true}, use_two_streams); }

BOOST_AUTO_TEST_CASE(with_statements_that_cross_them) {
    walk({}, [](stage& given) {
        const kiln::stream wide{"wide", {.queues = 2}};
        ints x = given.earlier + 1;
        ints y;
        {
            const kiln::scope on{wide};
            y = x + 1;
            x = given.earlier + 5;
        }
        const kiln::event done = wide.mark();
        expect(to_vector(y) == ramp(size, 2) && to_vector(x) == ramp(size, 5));
        done.wait();
    });
}

BOOST_AUTO_TEST_CASE(behind_a_user_event) {
    walk({}, [](stage& given) {
        const kiln::stream other;
        const kiln::user_event go;
        ints x = given.earlier + 1;
        other.wait(go);
        {
            const kiln::scope on{other};
            x = x + 1;
        }
        const kiln::event done = kiln::download(given.out, x + 1);
        go.set();
        done.wait();
        expect(given.out == ramp(size, 3) && to_vector(x) == ramp(size, 2));
    });
}

BOOST_AUTO_TEST_CASE(with_callbacks_and_the_event_of_another_context) {
    walk({.make_context = staging_context}, [](stage& given) {
        const kiln::stream aside; // The main one will be waiting for the callback.
        const kiln::event called = kiln::download(given.out, given.earlier).then([&given, aside] {
            const kiln::scope on{aside};
            expect(given.out == given.in && given.earlier(1).item() == 1);
        });
        kiln::current_stream().wait(called);
        expect(to_vector(given.earlier) == given.in);
    });
    std::optional<kiln::context> other;
    const auto with_another = [&] {
        other.emplace();
        return kiln::context{};
    };
    walk({.make_context = with_another}, [&](stage& given) {
        const kiln::stream elsewhere{*other};
        elsewhere.wait(kiln::download(given.out, given.earlier));
        elsewhere.finish();
        expect(given.out == given.in);
    });
}

BOOST_AUTO_TEST_CASE(under_a_profiler) {
    walk({.is_cold = true}, [](stage& given) {
        {
            const kiln::profiler profile;
            transfer_without_waiting(given);
            const std::vector<kiln::profile_row> rows = profile.rows();
            expect(rows.size() == 2 && rows[0].launches == 1 && rows[1].launches == 1);
        }
        transfer_and_wait(given);
    });
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_FIXTURE_TEST_SUITE(foreign_code, leak_check)

BOOST_AUTO_TEST_CASE(buffers_that_go_out_and_come_in) {
    walk({.is_cold = true}, [](stage& given) {
        cl_command_queue queue = detail::shared_queue_of(kiln::current_context());
        const kiln::stream other;
        const kiln::scope on{other};
        cl_mem buffer = nullptr;
        std::shared_ptr<_cl_mem> kept;
        {
            const ints x = kiln::asarray(given.in);
            buffer = detail::hand_over_start(detail::data_of(detail::ref_of(x)));
            clRetainMemObject(buffer);
            kept = {buffer, clReleaseMemObject};
        }
        const kiln::view<int> adopted = view_of(buffer, queue)(kiln::slice(size));
        kiln::download(given.out, adopted).wait();
        expect(given.out == given.in);
    });
}

BOOST_AUTO_TEST_CASE(a_context_on_its_queue) {
    std::shared_ptr<_cl_command_queue> queue;
    const auto with_a_queue = [&] {
        const kiln::context home;
        queue = foreign_queue(home);
        return home;
    };
    walk({.make_context = with_a_queue, .faults = {fault::refusal, fault::famine}},
         [&](stage& given) {
             const kiln::scope on{detail::context_access::on_queue(queue.get(), {})};
             transfer_and_wait(given);
         });
}

BOOST_AUTO_TEST_SUITE_END()

// It needs all the cases above.
BOOST_AUTO_TEST_CASE(every_function_that_the_library_imports_has_failed) {
    std::ifstream names{KILN_IMPORTS};
    const std::set<std::string> imported{std::istream_iterator<std::string>{names}, {}};
    BOOST_TEST(imported.contains("clEnqueueNDRangeKernel"));
    std::set<std::string> failed = failing::functions_failed();
    if (const kiln::context any;
        !KILN_HAS_LAPACK || !detail::context_access::state_of(any).device().runs_host_functions) {
        failed.insert("clEnqueueNativeKernel"); // Nothing calls it here.
    }
    for (const std::string& function : imported) {
        BOOST_TEST(failed.contains(function),
                   function << " needs a line in opencl_calls.hpp and a scenario here");
    }
}
