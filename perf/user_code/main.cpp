// kiln::function beside the same arithmetic in operators, and kiln::kernel beside plain OpenCL.
#include <cstdint>
#include <string>
#include <vector>

#include <kiln/kiln.hpp>

#include "support/harness.hpp"

namespace {

using floats = kiln::array<float>;

constexpr const char* triad_source = R"(
kernel void triad(global float* c, global const float* a, global const float* b, float s) {
    const size_t i = get_global_id(0);
    c[i] = a[i] + s * b[i];
})";

class comparison {
public:
    explicit comparison(perf::bench& bench)
        : bench_{bench}, count_{std::size_t{1} << bench.log2_size(26, 24)},
          host_a_{perf::random_floats(count_, 1)}, host_b_{perf::random_floats(count_, 2)},
          a_{kiln::asarray(host_a_)}, b_{kiln::asarray(host_b_)} {}

    void functions() {
        using binary = kiln::function<float(float, float)>;
        const binary mix{"mix2", "return 0.25f * x0 + 0.75f * x1;"};
        const binary gate{"gate", "return x1 / (1.0f + exp(-x0)) + sin(x1);"};
        const binary gap{"gap", "if (x0 > x1) return x0 - x1; return 2 * x1;"};
        const binary decay{"decay", "if (x0 > x1) return exp(-x0); return x1;"};
        function_row(
            "function: a + b", 3, [&] { return mix(a_, b_); },
            [&] { return 0.25 * a_ + 0.75 * b_; });
        function_row(
            "function: exp, sin", 3, [&] { return gate(a_, b_); },
            [&] { return b_ / (1 + exp(-a_)) + sin(b_); });
        function_row(
            "function: if", 3, [&] { return gap(a_, b_); },
            [&] { return where(a_ > b_, a_ - b_, 2 * b_); });
        function_row(
            "function: if, exp", 3, [&] { return decay(a_, b_); },
            [&] { return where(a_ > b_, exp(-a_), b_); });
        function_row(
            "function: in a sum", 2, [&] { return sum(mix(a_, b_)); },
            [&] { return sum(0.25 * a_ + 0.75 * b_); });
    }

    /// Plain OpenCL runs whole groups, and kiln exactly `count` work-items.
    void kernel_row(const std::string& name, std::size_t count, std::size_t skipped) {
        if (!bench_.wants(name)) {
            return;
        }
        const perf::raw_device& raw = bench_.raw();
        const std::size_t group = bench_.device().is_gpu ? 256 : 1024;
        const perf::raw_kernel plain = raw.build(triad_source, "triad");
        const perf::raw_buffer raw_a = raw.upload(host_a_);
        const perf::raw_buffer raw_b = raw.upload(host_b_);
        const perf::raw_buffer raw_c = raw.allocate(count * sizeof(float));
        plain.set_arguments(raw_c, raw_a, raw_b, 2.0F);
        const kiln::kernel triad{"triad", triad_source};
        floats c = kiln::empty<float>({count - skipped});
        const auto seconds = bench_.time(
            {perf::kiln_contender([&] { triad.launch(c.shape(), c, a_, b_, 2); }),
             {[&] { raw.launch(plain, count / group, group); }, [&] { raw.finish(); }}});
        print(name, 3 * count, seconds,
              kiln::to_vector(c) == raw.download<float>(raw_c, count - skipped));
    }

    [[nodiscard]] std::size_t count() const noexcept { return count_; }

private:
    void function_row(const std::string& name, std::size_t arrays, auto own, auto operators) {
        if (!bench_.wants(name)) {
            return;
        }
        floats first = own();
        floats second = operators();
        const auto seconds = bench_.time({perf::kiln_contender([&] { first = own(); }),
                                          perf::kiln_contender([&] { second = operators(); })});
        print(name, arrays * count_, seconds, kiln::allclose(first, second));
    }

    void print(const std::string& name, std::size_t moved, const std::vector<double>& seconds,
               bool is_right) {
        table_.print({name, perf::fixed(1e6 * seconds[0], 1),
                      perf::rate(moved * sizeof(float), seconds[0]),
                      perf::rate(moved * sizeof(float), seconds[1]),
                      perf::percent(seconds[1] / seconds[0]), bench_.verdict(is_right)});
    }

    perf::bench& bench_;
    std::size_t count_;
    std::vector<float> host_a_;
    std::vector<float> host_b_;
    floats a_;
    floats b_;
    perf::table table_{{"work", 24}, {"us"}, {"GB/s"}, {"baseline"}, {"of baseline"}, {"result"}};
};

} // namespace

int main(int argc, char** argv) {
    return perf::run(argc, argv, [](perf::bench& bench) {
        comparison all{bench};
        all.functions();
        all.kernel_row("kernel: whole groups", all.count(), 0);
        all.kernel_row("kernel: one item fewer", all.count(), 1);
        all.kernel_row("kernel: 1024 items", 1024, 0);
    });
}
