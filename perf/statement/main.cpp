// What one small statement costs, against setting a kernel's arguments and enqueueing it by hand.
#include <iostream>

#include <kiln/kiln.hpp>

#include "statement/allocations.hpp"
#include "support/harness.hpp"

namespace perf {

namespace {

constexpr int statements = 1000;
constexpr int count = 10000;

// On a CPU one work-item does it all, which is the cheapest launch there is. On a GPU each has an
// element.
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
)";

class comparison {
public:
    explicit comparison(bench& setting) : session_{setting} {}

    /// `statement(i)` and `bind(kernel, i)` are turn `i` of the two loops, which must leave the
    /// same values in `ours` and `theirs`.
    template <class Statement, class Bind>
    void measure(const char* name, const std::string& kernel_name, const Statement& statement,
                 const Bind& bind, const kiln::array<float>& ours, const raw_buffer& theirs) const {
        if (!session_.wants(name)) {
            return;
        }
        const raw_device& raw = session_.raw();
        const bool on_cpu = session_.device().is_cpu;
        const raw_kernel kernel =
            raw.build(kernels, (kernel_name + (on_cpu ? "_cpu" : "_gpu")).c_str());
        const std::size_t group = on_cpu ? 1 : 256;
        const std::size_t groups = on_cpu ? 1 : (count + group - 1) / group;
        const auto kiln_loop = [&] {
            for (int i = 0; i < statements; ++i) {
                statement(i);
            }
        };
        const auto raw_loop = [&] {
            for (int i = 0; i < statements; ++i) {
                bind(kernel, i);
                raw.launch(kernel, groups, group);
            }
        };

        const std::size_t compiles = compiles_in(kiln_loop);
        const kiln::forbid_compiles no_more;
        raw_loop();
        const bool is_right = kiln::to_vector(ours) == raw.download<float>(theirs, count);
        const std::vector<double> seconds =
            session_.time({kiln_contender(kiln_loop), {raw_loop, [&] { raw.finish(); }}});
        table_.print({name, fixed(seconds[0] * 1e6 / statements, 2),
                      fixed(seconds[1] * 1e6 / statements, 2), percent(seconds[1] / seconds[0]),
                      std::to_string(allocations_in(kiln_loop)),
                      std::to_string(allocations_in(raw_loop)), std::to_string(compiles),
                      session_.verdict(is_right)});
    }

private:
    template <class Loop>
    [[nodiscard]] static std::size_t compiles_in(const Loop& loop) {
        const kiln::compile_counter counter;
        loop();
        return counter.compiles();
    }

    template <class Loop>
    [[nodiscard]] std::size_t allocations_in(const Loop& loop) const {
        const std::size_t before = allocation_count();
        loop();
        const std::size_t made = allocation_count() - before;
        kiln::finish();
        session_.raw().finish();
        return made;
    }

    bench& session_;
    table table_{{"statement", 26}, {"kiln", 6},   {"raw", 6},      {"of raw OpenCL"},
                 {"kiln's new"},    {"raw's new"}, {"compiles", 8}, {"result", 6}};
};

void measure_all(bench& setting) {
    std::cout << "Loops of " << statements << " statements on " << count
              << " floats: microseconds a statement, and calls of operator new in one loop.\n";
    const comparison loops{setting};
    const raw_device& raw = setting.raw();
    const std::vector<float> values = random_floats(count, 1);
    const std::vector<float> longer = random_floats(count + statements, 2);

    kiln::array<float> v = kiln::asarray(values);
    const raw_buffer raw_v = raw.upload(values);
    loops.measure(
        "v += 0.5*i", "add", [&](int i) { v += 0.5 * i; },
        [&](const raw_kernel& kernel, int i) {
            kernel.set_arguments(raw_v, static_cast<float>(0.5 * i), count);
        },
        v, raw_v);

    const kiln::array<float> a = kiln::asarray(longer);
    const kiln::array<float> b = kiln::asarray(values);
    kiln::array<float> c = kiln::empty_like(b);
    const raw_buffer raw_a = raw.upload(longer);
    const raw_buffer raw_b = raw.upload(values);
    const raw_buffer raw_c = raw.allocate(count * sizeof(float));
    loops.measure(
        "c = a[i:i+n] * i + b", "blend", [&](int i) { c = a(kiln::slice(i, i + count)) * i + b; },
        [&](const raw_kernel& kernel, int i) {
            kernel.set_arguments(raw_c, raw_a, raw_b, static_cast<float>(i), i, count);
        },
        c, raw_c);
}

} // namespace

} // namespace perf

int main(int argc, char** argv) { return perf::run(argc, argv, perf::measure_all); }
