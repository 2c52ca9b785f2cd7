#include <array>
#include <iostream>

#include <kiln/kiln.hpp>

#include "batch/parts.hpp"

namespace perf {

namespace {

// On a CPU one work-item does it all, which is the cheapest launch there is.
constexpr const char* cpu_loop = "#define EACH(first, end) for (int i = first; i < end; ++i)\n";
constexpr const char* gpu_loop =
    "#define EACH(first, end) const int i = get_global_id(0); if (i >= first && i < end)\n";
constexpr const char* kernels = R"(
#pragma OPENCL FP_CONTRACT OFF
kernel void add(global float* v, float s, int n) { EACH(0, n) v[i] += s; }
kernel void relax(global float* v, float s, int n) { EACH(0, n) v[i] = v[i] * 0.5f + s; }
kernel void mix_in(global float* restrict c, global const float* a, global const float* b, int n) {
    EACH(0, n) c[i] = a[i] * 0.5f + b[i];
}
kernel void smooth(global float* restrict a, global const float* c, int n) {
    EACH(1, n - 1) a[i] = (2.0f * c[i] + c[i - 1] + c[i + 1]) * 0.25f;
}
)";

class loops {
public:
    explicit loops(bench& setting) : setting_{setting}, raw_{setting.raw()} {}

    void add_scalars() const {
        constexpr int count = 10000;
        const std::vector<float> values = random_floats(count, 1);
        kiln::array<float> v = kiln::asarray(values);
        const raw_buffer raw_v = raw_.upload(values);
        const raw_kernel add = build("add");
        compare(
            "1000 x v += 0.5*i",
            [&] {
                for (int i = 0; i < 1000; ++i) {
                    v += 0.5 * i;
                }
            },
            [&] {
                for (int i = 0; i < 1000; ++i) {
                    add.set_arguments(raw_v, static_cast<float>(0.5 * i), count);
                    launch(add, count);
                }
            },
            [&] { return equal(v, raw_v); });
    }

    void add_and_smooth() const {
        constexpr int count = 1024;
        const std::vector<float> values = random_floats(count, 2);
        const std::vector<float> inputs = random_floats(count, 3);
        kiln::array<float> a = kiln::asarray(values);
        const kiln::array<float> b = kiln::asarray(inputs);
        kiln::array<float> c = kiln::empty_like(a);
        const raw_buffer raw_a = raw_.upload(values);
        const raw_buffer raw_b = raw_.upload(inputs);
        const raw_buffer raw_c = raw_.allocate(count * sizeof(float));
        const raw_kernel mix_in = build("mix_in");
        const raw_kernel smooth = build("smooth");
        mix_in.set_arguments(raw_c, raw_a, raw_b, count);
        smooth.set_arguments(raw_a, raw_c, count);
        compare(
            "1024 x (add, smooth)",
            [&] {
                for (int i = 0; i < 1024; ++i) {
                    c = a * 0.5F + b;
                    a["1:-1"] = (2 * c["1:-1"] + c[":-2"] + c["2:"]) * 0.25F;
                }
            },
            [&] {
                for (int i = 0; i < 1024; ++i) {
                    launch(mix_in, count);
                    launch(smooth, count);
                }
            },
            [&] { return equal(a, raw_a); });
    }

    void three_sizes() const {
        constexpr std::array counts{1024, 512, 256};
        std::vector<kiln::array<float>> arrays;
        std::vector<raw_buffer> buffers;
        for (const int count : counts) {
            const std::vector<float> values = random_floats(count, 4);
            arrays.push_back(kiln::asarray(values));
            buffers.push_back(raw_.upload(values));
        }
        const raw_kernel relax = build("relax");
        compare(
            "10000 x three sizes",
            [&] {
                for (int i = 0; i < 10000; ++i) {
                    for (kiln::array<float>& v : arrays) {
                        v = v * 0.5F + i;
                    }
                }
            },
            [&] {
                for (int i = 0; i < 10000; ++i) {
                    for (std::size_t k = 0; k < counts.size(); ++k) {
                        relax.set_arguments(buffers[k], static_cast<float>(i), counts[k]);
                        launch(relax, counts[k]);
                    }
                }
            },
            [&] {
                return equal(arrays[0], buffers[0]) && equal(arrays[1], buffers[1]) &&
                       equal(arrays[2], buffers[2]);
            });
    }

private:
    [[nodiscard]] raw_kernel build(const char* name) const {
        return raw_.build(std::string{setting_.device().is_cpu ? cpu_loop : gpu_loop} + kernels,
                          name);
    }

    void launch(const raw_kernel& kernel, int count) const {
        const bool on_cpu = setting_.device().is_cpu;
        raw_.launch(kernel, on_cpu ? 1 : (count + 255) / 256, on_cpu ? 1 : 256);
    }

    [[nodiscard]] bool equal(const kiln::array<float>& ours, const raw_buffer& theirs) const {
        return kiln::to_vector(ours) == raw_.download<float>(theirs, ours.size());
    }

    void compare(const char* name, const std::function<void()>& statements,
                 const std::function<void()>& enqueues, const std::function<bool()>& agree) const {
        if (!setting_.wants(name)) {
            return;
        }
        const kiln::graph recorded = kiln::record(statements);
        const kiln::compile_counter counter;
        kiln::batch(statements);
        const std::size_t launches = counter.launches();
        enqueues();
        bool is_right = agree();
        recorded.run();
        enqueues();
        is_right = is_right && agree();
        const std::vector<double> seconds =
            setting_.time({kiln_contender([&] { kiln::batch(statements); }),
                           kiln_contender([&] { recorded.run(); }),
                           {enqueues, [&] { raw_.finish(); }}});
        table_.print({name, fixed(seconds[0] * 1e3, 3), fixed(seconds[1] * 1e3, 3),
                      fixed(seconds[2] * 1e3, 2), fixed(seconds[2] / seconds[0], 1),
                      fixed(seconds[2] / seconds[1], 1), std::to_string(launches),
                      setting_.verdict(is_right)});
    }

    bench& setting_;
    const raw_device& raw_;
    table table_{{"loop", 22},
                 {"batch ms"},
                 {"graph ms"},
                 {"raw ms"},
                 {"lead over raw OpenCL, in a batch"},
                 {"lead over raw OpenCL, as a graph"},
                 {"launches"},
                 {"result", 6}};
};

void measure_adam(bench& setting) {
    const std::size_t count = std::size_t{1} << setting.log2_size(27, 25);
    const std::vector<float> gradients = random_floats(count, 5);
    const kiln::array<float> g = kiln::asarray(gradients);
    struct weights {
        kiln::array<float> p, m, v;
    };
    weights batched{g * 2, g * 0.5, g * g};
    weights plain = batched;
    const auto update = [&](weights& w) {
        w.m = 0.9F * w.m + 0.1F * g;
        w.v = 0.999F * w.v + 0.001F * g * g;
        w.p -= 0.001F * w.m / (kiln::sqrt(w.v) + 1e-8F);
    };
    const kiln::compile_counter counter;
    kiln::batch([&] { update(batched); });
    const std::size_t launches = counter.launches();
    update(plain);
    const bool is_right = kiln::array_equal(batched.p, plain.p) &&
                          kiln::array_equal(batched.m, plain.m) &&
                          kiln::array_equal(batched.v, plain.v);
    const std::vector<double> seconds =
        setting.time({kiln_contender([&] { kiln::batch([&] { update(batched); }); }),
                      kiln_contender([&] { update(plain); }), setting.copy(4 * count)});
    const std::size_t bytes = 7 * sizeof(float) * count; // Four arrays are read, and three written.
    std::cout << "\nAdam on " << count << " parameters, in GB/s of the fewest bytes.\n";
    const table rates{{"work"},    {"batch"},    {"no batch"}, {"copy"},
                      {"of copy"}, {"launches"}, {"result", 6}};
    rates.print({"Adam", rate(bytes, seconds[0]), rate(bytes, seconds[1]),
                 rate(8 * count, seconds[2]), percent(3.5 * seconds[2] / seconds[0]),
                 std::to_string(launches), setting.verdict(is_right)});
}

} // namespace

void measure_launches(bench& setting) {
    std::cout << "Loops of small statements, with the host's time, beside raw enqueues.\n";
    const loops all{setting};
    all.add_scalars();
    all.add_and_smooth();
    all.three_sizes();
    if (setting.wants("Adam")) {
        measure_adam(setting);
    }
}

} // namespace perf
