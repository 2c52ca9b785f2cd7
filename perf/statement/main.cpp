// What one small statement costs, against setting a kernel's arguments and enqueueing it by hand.
#include <array>
#include <functional>
#include <iostream>

#include <kiln/kiln.hpp>

#include "statement/allocations.hpp"
#include "support/harness.hpp"

namespace perf {

namespace {

constexpr int statements = 1000;
constexpr int count = 10000;

// On a CPU one work-item does it all, which is the cheapest launch there is. On a GPU each has an
// element. The general kernels have the parameters of kiln's own for a GPU.
constexpr const char* kernels = R"(
#pragma OPENCL FP_CONTRACT OFF
kernel void add_cpu(global float* v, float s, int count) {
    for (int i = 0; i < count; ++i) v[i] += s;
}
kernel void add_gpu(global float* v, float s, int count) {
    const int i = get_global_id(0);
    if (i < count) v[i] += s;
}
kernel void blend_cpu(global float* restrict c, global const float* a, global const float* b,
                      float s, int first, int count) {
    for (int i = 0; i < count; ++i) c[i] = a[first + i] * s + b[i];
}
kernel void blend_gpu(global float* restrict c, global const float* a, global const float* b,
                      float s, int first, int count) {
    const int i = get_global_id(0);
    if (i < count) c[i] = a[first + i] * s + b[i];
}
kernel void add_general(int count, global const float* x, long x_offset, global float* v,
                        long v_offset, float s) {
    for (int i = get_global_id(0); i < count; i += get_global_size(0))
        v[v_offset + i] = x[x_offset + i] + s;
}
kernel void blend_general(int3 extent, int2 step, global const int* table, int table_axes, int lead,
                          global const float* a, long a_offset, int3 a_stride,
                          global const float* b, long b_offset, int3 b_stride,
                          global float* c, long c_offset, int3 c_stride, float s) {
    for (int i = get_global_id(0); i < extent.x; i += get_global_size(0))
        c[c_offset + i * c_stride.x] = a[a_offset + i * a_stride.x] * s + b[b_offset + i * b_stride.x];
}
)";

/// A loop of launches by hand. `bind(kernel, i)` sets the arguments of turn `i`.
struct by_hand {
    std::string kernel;
    std::function<void(const raw_kernel&, int)> bind;
    raw_buffer result;
};

class comparison {
public:
    explicit comparison(bench& setting) : session_{setting} {}

    /// `statement(i)` is turn `i` of kiln's loop. The loops must all leave the same values.
    template <class Statement>
    void measure(const char* name, const Statement& statement, const kiln::array<float>& ours,
                 const std::array<by_hand, 2>& theirs) const {
        if (!session_.wants(name)) {
            return;
        }
        const auto kiln_loop = [&] {
            for (int i = 0; i < statements; ++i) {
                statement(i);
            }
        };
        const std::size_t compiles = compiles_in(kiln_loop);
        const kiln::forbid_compiles no_more;

        const raw_device& raw = session_.raw();
        const std::size_t group = session_.device().is_cpu ? 1 : 256;
        const std::size_t groups = group == 1 ? 1 : (count + group - 1) / group;
        std::vector contenders{kiln_contender(kiln_loop)};
        bool is_right = true;
        for (const by_hand& one : theirs) {
            const auto loop = [&, kernel = raw.build(kernels, one.kernel.c_str())] {
                for (int i = 0; i < statements; ++i) {
                    one.bind(kernel, i);
                    raw.launch(kernel, groups, group);
                }
            };
            loop();
            is_right = is_right && kiln::to_vector(ours) == raw.download<float>(one.result, count);
            contenders.push_back({loop, [&] { raw.finish(); }});
        }
        const std::vector<double> seconds = session_.time(contenders);
        const auto each = [&](std::size_t which) {
            return fixed(seconds[which] * 1e6 / statements, 2);
        };
        table_.print({name, each(0), each(2), percent(seconds[2] / seconds[0]), each(1),
                      percent(seconds[1] / seconds[0]), std::to_string(allocations_in(kiln_loop)),
                      std::to_string(compiles), session_.verdict(is_right)});
    }

private:
    template <class Loop>
    [[nodiscard]] static std::size_t compiles_in(const Loop& loop) {
        const kiln::compile_counter counter;
        loop();
        return counter.compiles();
    }

    template <class Loop>
    [[nodiscard]] static std::size_t allocations_in(const Loop& loop) {
        const std::size_t before = allocation_count();
        loop();
        const std::size_t made = allocation_count() - before;
        kiln::finish();
        return made;
    }

    bench& session_;
    table table_{{"statement", 26}, {"kiln", 6},     {"raw", 6},
                 {"of raw OpenCL"}, {"general"},     {"of a general kernel"},
                 {"kiln's new"},    {"compiles", 8}, {"result", 6}};
};

void measure_all(bench& setting) {
    std::cout << "Loops of " << statements << " statements on " << count
              << " floats: microseconds a statement, and calls of operator new in one loop.\n";
    const comparison loops{setting};
    const raw_device& raw = setting.raw();
    const std::vector<float> values = random_floats(count, 1);
    const std::vector<float> longer = random_floats(count + statements, 2);
    const std::string form = setting.device().is_cpu ? "_cpu" : "_gpu";
    const cl_long start = 0;

    kiln::array<float> v = kiln::asarray(values);
    const std::array raw_v{raw.upload(values), raw.upload(values)};
    const auto add_general = [&](const raw_kernel& kernel, int i) {
        kernel.set_arguments(count, raw_v[0], start, raw_v[0], start, static_cast<float>(0.5 * i));
    };
    const auto add = [&](const raw_kernel& kernel, int i) {
        kernel.set_arguments(raw_v[1], static_cast<float>(0.5 * i), count);
    };
    loops.measure("v += 0.5*i", [&](int i) { v += 0.5 * i; }, v,
                  {{{"add_general", add_general, raw_v[0]}, {"add" + form, add, raw_v[1]}}});

    const kiln::array<float> a = kiln::asarray(longer);
    const kiln::array<float> b = kiln::asarray(values);
    kiln::array<float> c = kiln::empty_like(b);
    const raw_buffer raw_a = raw.upload(longer);
    const raw_buffer raw_b = raw.upload(values);
    const std::array raw_c{raw.allocate(count * sizeof(float)),
                           raw.allocate(count * sizeof(float))};
    const auto blend_general = [&](const raw_kernel& kernel, int i) {
        const cl_int3 stride{{1, 0, 0}};
        kernel.set_arguments(cl_int3{{count, 1, 1}}, cl_int2{}, raw_buffer{}, 0, 0, raw_a,
                             cl_long{i}, stride, raw_b, start, stride, raw_c[0], start, stride,
                             static_cast<float>(i));
    };
    const auto blend = [&](const raw_kernel& kernel, int i) {
        kernel.set_arguments(raw_c[1], raw_a, raw_b, static_cast<float>(i), i, count);
    };
    loops.measure(
        "c = a[i:i+n] * i + b", [&](int i) { c = a(kiln::slice(i, i + count)) * i + b; }, c,
        {{{"blend_general", blend_general, raw_c[0]}, {"blend" + form, blend, raw_c[1]}}});
}

} // namespace

} // namespace perf

int main(int argc, char** argv) { return perf::run(argc, argv, perf::measure_all); }
