// kiln::kernel: whole kernels written by hand.
#include <complex>
#include <cstdint>
#include <string>
#include <vector>

#include "printed.hpp"
#include "support/checks.hpp"

using kiln::_;
using kiln::array;
using kiln::slice;
using kiln_test::first_numbers;
using kiln_test::holds;
using kiln_test::throws;

namespace {

constexpr const char* several = R"(
typedef unsigned short sample;
#define GLOBAL __global
// kernel void axpy(int commented_out) {}
kernel void axpy(global int* const y, GLOBAL const int* restrict x, int a) {
    const size_t i = get_global_id(0);
    y[i] += a * x[i];
}

__kernel __attribute__((reqd_work_group_size(4, 1, 1)))
void reverse_groups(__global sample values[], local sample* shared) {
    shared[get_local_id(0)] = values[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    values[get_global_id(0)] = shared[3 - get_local_id(0)] + 100 * get_num_groups(0);
}

kernel void number(global int* cells) {
    const size_t i = get_global_id(0) + get_global_size(0) *
        (get_global_id(1) + get_global_size(1) * get_global_id(2));
    atomic_add(cells + i, (int)i + 1);
})";

const kiln::kernel axpy{"axpy", several};

array<int> counted(int count) { return kiln::asarray(first_numbers(count)); }

void check_refused(const char* source, const char* reason) {
    BOOST_TEST(throws<kiln::value_error>([&] { (void)kiln::kernel("k", source); }, reason));
}

} // namespace

BOOST_AUTO_TEST_CASE(no_value_size_offset_or_stride_compiles_again) {
    const kiln::compile_counter counter;
    for (const int n : {1, 5, 300, 1025}) {
        for (const int step : {1, 2, -1}) {
            array<int> y = counted(2 * n + 3);
            const array<int> x = counted(n + 1);
            const int first = step > 0 ? 2 : n + 1;
            kiln::kernel{"axpy", several}.launch({n}, y(slice(first, first + n * step, step)),
                                                 x(slice(1, _)), n);
            std::vector<int> expected = first_numbers(2 * n + 3);
            for (int i = 0; i < n; ++i) {
                expected[first + i * step] += n * (i + 1);
            }
            BOOST_TEST(holds(y, expected));
        }
    }
    BOOST_TEST(counter.shapes() == 1);
}

BOOST_AUTO_TEST_CASE(a_contiguous_view_is_not_copied) {
    array<int> m{{1, 2}, {3, 4}};
    const kiln::compile_counter counter;
    axpy.launch({2}, m(1), m(0), 10);
    BOOST_TEST(counter.launches() == 1);
    BOOST_TEST(holds(m, {1, 2, 13, 24}));
}

BOOST_AUTO_TEST_CASE(any_view_or_expression_arrives_in_c_order_between_statements) {
    array<int> m{{1, 2, 3}, {4, 5, 6}};
    const array<int> row{1, 2};
    m += 10;
    axpy.launch({6}, kiln::transpose(m), kiln::broadcast_to(row, {3, 2}), 100);
    axpy.launch({3}, m, m(1) + 1, -1);
    m += 1;
    BOOST_TEST(holds(m, {-103, -103, -103, 215, 216, 217}));
}

BOOST_AUTO_TEST_CASE(is_recorded_and_replayed_among_statements) {
    array<int> y{1, 2, 3};
    const array<int> x{1, 1};
    kiln::param<int> a{10};
    kiln::graph steps = kiln::record([&] {
        axpy.launch({2}, y["::2"], x, a);
        y += 1;
    });
    steps.run(2);
    a = 100;
    steps.run(1);
    BOOST_TEST(holds(y, {124, 5, 126}));
}

BOOST_AUTO_TEST_CASE(exactly_the_items_asked_for_run) {
    const kiln::kernel number{"number", several};
    for (const kiln::shape& items : {kiln::shape{70}, {0}, {3, 19}, {5, 3, 2}}) {
        const auto n = static_cast<int>(kiln::empty<bool>(items).size());
        array<int> cells = kiln::asarray(std::vector<int>(n + 2, -1));
        number.launch(items, cells);
        std::vector<int> expected = first_numbers(n);
        expected.resize(n + 2, -1);
        BOOST_TEST(holds(cells, expected));
    }
}

BOOST_AUTO_TEST_CASE(groups_have_barriers_and_local_memory) {
    const kiln::kernel reverse{"reverse_groups", several};
    const kiln::local_memory<std::uint16_t> room{4};
    array<std::uint16_t> a{0, 1, 2, 3, 4, 5, 6, 7, 8};
    reverse.launch_groups({2}, {4}, a["1:"], room);
    BOOST_TEST(throws<kiln::value_error>([&] { reverse.launch({8}, a, room); }, "launch_groups"));
    BOOST_TEST(throws<kiln::value_error>(
        [&] { reverse.launch_groups({2}, {4}, a, kiln::local_memory<int>{1 << 30}); }, "no room"));
    BOOST_TEST(throws<kiln::value_error>([&] { reverse.launch_groups({1}, {1 << 20}, a, room); },
                                         "too large"));
    BOOST_TEST(holds(a, {0, 204, 203, 202, 201, 208, 207, 206, 205}));
}

// PoCL 7 gets this wrong by default.
BOOST_AUTO_TEST_CASE(a_value_outlasts_a_barrier_after_which_its_source_changes) {
    const kiln::kernel keep{"keep", R"(
        kernel void keep(global int* out) {
            local int room[4];
            const size_t i = get_local_id(0);
            room[i] = i;
            barrier(CLK_LOCAL_MEM_FENCE);
            const int kept = room[3 - i];
            barrier(CLK_LOCAL_MEM_FENCE);
            room[i] = 100;
            barrier(CLK_LOCAL_MEM_FENCE);
            out[i] = kept + room[i ^ 1];
        })"};
    array<int> out{0, 0, 0, 0};
    keep.launch_groups({1}, {4}, out);
    BOOST_TEST(holds(out, {103, 102, 101, 100}));
}

BOOST_AUTO_TEST_CASE(vectors_structs_and_scalars_of_every_size_under_a_built_in_name) {
    const kiln::kernel dot{"dot",
                           "\xEF\xBB\xBFtypedef struct { long a; long b; } pair;\r\n"
                           "kernel void dot(global float* out, global const float4* v,\r\n"
                           "    constant pair* p, global const uchar* flags, char c,\r\n"
                           "    unsigned long int u, float f, global int* nothing) {\r\n"
                           "  *out = dot(v[0], v[0]) + p->b + flags[1] + c + (u >> 60) + f;\r\n"
                           "}"};
    const array<float> v{9, 1, 2, 3, 4, 0, 0, 0};
    const array<std::int64_t> pairs{0, 0, 1000};
    const array<bool> flags{false, false, true};
    array<float> out{0, 0};
    dot.launch({1}, out(0), v["1:5"], pairs["1:"], flags["::2"], -3, UINT64_MAX, 0.5, array<int>{});
    dot.launch({1}, out(1), v["4:"], pairs, flags, true, 0, 2, array<int>{});
    BOOST_TEST(holds(out, {1043.5, 19}));
}

BOOST_AUTO_TEST_CASE(complex_numbers_are_pairs_and_halves_are_loaded) {
    using complex = std::complex<double>;
    const kiln::kernel shift{"shift",
                             "kernel void shift(global double2* z, global const double* parts,"
                             " global const half* h, double2 by) {"
                             " z[1] += by + parts[1] * vload_half(1, h); }"};
    auto z = kiln::asarray(std::vector<complex>{{1, 2}, {3, 4}, {5, 6}});
    const auto h = kiln::asarray(std::vector{kiln::half{1.F}, kiln::half{2.F}, kiln::half{10.F}});
    shift.launch({1}, z["::2"], z["1:"], h["1:"], complex{100, 200});
    BOOST_TEST((kiln::to_vector(z) == std::vector<complex>{{1, 2}, {3, 4}, {145, 246}}));
}

BOOST_AUTO_TEST_CASE(prints_once_for_each_item) {
    const kiln::kernel hello{
        "hello", R"(kernel void hello(void) { printf("%d\n", (int)get_global_id(0)); })"};
    BOOST_TEST(kiln_test::printed_by([&] { hello.launch({37}); }) == first_numbers(37));
}

BOOST_AUTO_TEST_CASE(wrong_arguments_are_refused_and_nothing_is_written) {
    array<int> y{1, 2, 3, 4};
    const array<int> x{1, 1, 1, 1};
    const auto refuses = [&](const char* reason, auto&&... arguments) {
        return throws<kiln::value_error>([&] { axpy.launch({4}, arguments...); }, reason);
    };
    BOOST_TEST(refuses("kernel axpy: it has 3 parameters, and was given 2", y, x));
    BOOST_TEST(refuses("`global int* const y`, cannot take a const array", x, x, 1));
    BOOST_TEST(throws<kiln::value_error>([&] { axpy.launch({4}, y + 1, x, 1); },
                                         "cannot take a const array"));
    BOOST_TEST(refuses("cannot take an array of float32", y, array<float>{1, 2, 3, 4}, 1));
    BOOST_TEST(refuses("`int a`, cannot take the float64 scalar 0.5", y, x, 0.5));
    BOOST_TEST(refuses("`int a`, cannot take an array", y, x, x));
    BOOST_TEST(refuses("cannot take the int32 scalar 1", y, 1, 1));
    BOOST_TEST(refuses("cannot take local memory", y, kiln::local_memory<int>{4}, 1));
    BOOST_TEST(refuses("4000000000", y, x, 4000000000));
    BOOST_TEST(refuses("would be lost",
                       kiln::reshape(kiln::transpose(kiln::reshape(y, {2, 2})), {4}), x, 1));
    const kiln::scope elsewhere{kiln::context{}};
    BOOST_TEST(refuses("different contexts", y, counted(4), 1));
    for (const kiln::shape& items : {kiln::shape{}, {-1}, {1, 1, 1, 1}}) {
        BOOST_TEST(throws<kiln::shape_error>([&] { axpy.launch(items, y, x, 1); }, "kernel axpy"));
    }
    BOOST_TEST(throws<kiln::shape_error>([&] { axpy.launch_groups({1}, {0}, y, x, 1); }, "(0,)"));
    BOOST_TEST(holds(y, {1, 2, 3, 4}));
}

BOOST_AUTO_TEST_CASE(a_source_that_cannot_be_launched_is_refused) {
    check_refused("", "it defines no kernel");
    check_refused("kernel void k(int a); kernel void k(", "it defines no kernel");
    check_refused("kernel void a() {} kernel void b() {}", "it defines a, b");
    check_refused("\nkernel void k(read_only image2d_t i) {}",
                  "line 2: kiln cannot pass `read_only");
    check_refused("kernel void k(size_t n) {}", "cannot pass `size_t n`");
    check_refused("kernel void k(int) {}", "parameter 1 needs a type and a name");
    check_refused("kernel void k(int a\n#if 0\n, int b\n#endif\n) {}", "line 2");
    BOOST_TEST(throws<kiln::value_error>([] { (void)kiln::kernel("a b", several); }, "identifier"));

    // Every prefix of a good source is either read or refused.
    const std::string whole = several;
    int read = 0;
    for (std::size_t length = 0; length <= whole.size(); ++length) {
        read += throws<kiln::value_error>(
                    [&] { (void)kiln::kernel("number", whole.substr(0, length)); }, "kernel number")
                    ? 0
                    : 1;
    }
    BOOST_TEST(read == std::ssize(whole) - static_cast<int>(whole.rfind('{')));
}

BOOST_AUTO_TEST_CASE(a_build_error_quotes_the_line_as_it_was_written) {
    array<int> a{1};
    const kiln::kernel wrong{"wrong",
                             "/* one\ntwo */\nkernel void wrong(global int* a) { *a = oops; }"};
    BOOST_TEST(throws<kiln::build_error>(
        [&] { wrong.launch({1}, a); },
        "kernel wrong, line 3:\n    kernel void wrong(global int* a) { *a = oops; }\nthe OpenCL"));
    BOOST_TEST(holds(a, {1}));
}
