// A user's program, for tests that need several processes. Each argument is a step. It prints its
// counts, and fails if a result is wrong.
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <iostream>
#include <locale>
#include <map>
#include <string>
#include <thread>
#include <vector>

#include <CL/cl.h>
#include <complex>
#include <dlfcn.h>
#include <unistd.h>

#include <kiln/kiln.hpp>

namespace {

enum class fault : std::uint8_t { none, disk_full, killed_while_writing, binaries_refused };

fault injected = fault::none;
int binaries_given = 0;
bool all_right = true;

using ints = kiln::array<int>;

void expect(const ints& actual, const std::vector<int>& expected) {
    all_right = all_right && kiln::to_vector(actual) == expected;
}

void add() { expect(ints{1, 2, 3} + 10, {11, 12, 13}); }

void transform() {
    using complex = std::complex<float>;
    const kiln::array<complex> ones = kiln::asarray(std::vector<complex>(4, 1));
    all_right =
        all_right && kiln::to_vector(kiln::fft::fft(ones)) == std::vector<complex>{4, 0, 0, 0};
}

void add_in(const kiln::context_options& options) {
    const kiln::scope on{kiln::context{"", options}};
    add();
}

/// Each size of group, and a wide grid, is a variant to PoCL.
void count_in_groups(int groups, int size) {
    static const kiln::kernel number{
        "number", "kernel void number(global int* x) { x[get_global_id(0)] = get_local_id(0); }"};
    ints x = kiln::empty<int>({groups * size});
    number.launch_groups({groups}, {size}, x);
    std::vector<int> expected(static_cast<std::size_t>(x.size()));
    for (std::size_t i = 0; i < expected.size(); ++i) {
        expected[i] = static_cast<int>(i % size);
    }
    expect(x, expected);
}

/// In the GPU's form, a step of 1 launches one entry point and any other step another.
void negate(int step) {
    static const kiln::context context{"", {.form = kiln::kernel_form::gpu}};
    const kiln::scope on{context};
    const ints x{1, 2, 3};
    expect(-x(kiln::slice(0, 3, step)), step == 1 ? std::vector{-1, -2, -3} : std::vector{-1, -3});
}

void add_in_threads() {
    std::array<std::size_t, 4> compiles{};
    std::array<std::vector<int>, 4> results;
    std::vector<std::jthread> threads;
    threads.reserve(results.size());
    for (int i = 0; i < 4; ++i) {
        threads.emplace_back([&, i] {
            const kiln::compile_counter counter;
            results[i] = kiln::to_vector(ints{1, 2} + i);
            compiles[i] = counter.compiles();
        });
    }
    threads.clear();
    all_right = compiles[0] + compiles[1] + compiles[2] + compiles[3] == 1;
    for (int i = 0; i < 4; ++i) {
        all_right = all_right && results[i] == std::vector{1 + i, 2 + i};
    }
}

/// A result is read, and so saved, while another program's first launch is held back.
void add_beside_held_work(bool is_released) {
    const kiln::stream other;
    const kiln::user_event go;
    ints held;
    other.wait(go);
    {
        const kiln::scope on{other};
        held = kiln::zeros<int>({2}) * 10;
    }
    add();
    if (is_released) {
        go.set();
        expect(held, {0, 0});
    } else {
        static const auto* const never_set = new kiln::user_event{go};
        all_right = all_right && !never_set->ready();
    }
}

struct grouped_digits : std::numpunct<char> {
    [[nodiscard]] char do_decimal_point() const override { return ','; }
    [[nodiscard]] char do_thousands_sep() const override { return '.'; }
    [[nodiscard]] std::string do_grouping() const override { return "\1"; }
};

const std::map<std::string, void (*)()> steps{
    {"add", add},
    {"multiply",
     [] {
         expect(ints{1, 2, 3} * 10, {10, 20, 30});
     }},
    {"transform", transform},
    {"add_in_new_context", [] { add_in({}); }},
    {"add_with_fast_math", [] { add_in({.fast_math = true}); }},
    {"add_in_threads", add_in_threads},
    {"add_beside_released_work", [] { add_beside_held_work(true); }},
    {"add_beside_stuck_work", [] { add_beside_held_work(false); }},
    {"add_unread",
     [] {
         static const ints kept = ints{1, 2, 3} + 10;
     }},
    {"add_nothing", [] { expect(kiln::empty<int>({0}) + 10, {}); }},
    {"groups_of_2", [] { count_in_groups(3, 2); }},
    {"groups_of_4", [] { count_in_groups(3, 4); }},
    {"wide_grid", [] { count_in_groups(40000, 2); }},
    {"first_entry_point", [] { negate(1); }},
    {"second_entry_point", [] { negate(2); }},
    {"decimal_comma",
     [] {
         std::locale::global({std::locale::classic(), new grouped_digits});
     }},
    {"fill_disk", [] { injected = fault::disk_full; }},
    {"die_while_writing", [] { injected = fault::killed_while_writing; }},
    {"refuse_binaries", [] { injected = fault::binaries_refused; }},
    {"die", [] { std::raise(SIGKILL); }},
};

bool is_in_cache(int file) {
    std::error_code ignored;
    const std::string name =
        std::filesystem::read_symlink("/proc/self/fd/" + std::to_string(file), ignored).filename();
    return name.find(".kiln") != std::string::npos;
}

} // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

ssize_t write(int file, const void* bytes, size_t size) {
    static auto* const next = reinterpret_cast<decltype(&write)>(dlsym(RTLD_NEXT, "write"));
    if ((injected != fault::disk_full && injected != fault::killed_while_writing) ||
        !is_in_cache(file)) {
        return next(file, bytes, size);
    }
    if (lseek(file, 0, SEEK_CUR) == 0) {
        return next(file, bytes, size / 2);
    }
    if (injected == fault::killed_while_writing) {
        std::raise(SIGKILL);
    }
    errno = ENOSPC;
    return -1;
}

cl_program clCreateProgramWithBinary(cl_context context, cl_uint count, const cl_device_id* devices,
                                     const size_t* sizes, const unsigned char** binaries,
                                     cl_int* statuses, cl_int* status) {
    static auto* const next = reinterpret_cast<decltype(&clCreateProgramWithBinary)>(
        dlsym(RTLD_NEXT, "clCreateProgramWithBinary"));
    ++binaries_given;
    if (injected == fault::binaries_refused) {
        *status = CL_INVALID_BINARY;
        return nullptr;
    }
    return next(context, count, devices, sizes, binaries, statuses, status);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)

int main(int argc, char** argv) {
    const kiln::compile_counter counter;
    for (const std::string& name : std::vector<std::string>(argv + 1, argv + argc)) {
        steps.at(name)();
    }
    std::cout << "compiles " << counter.compiles() << ", from source " << counter.source_builds()
              << "\nbinaries given to the driver: " << binaries_given << '\n';
    return all_right ? 0 : 1;
}
