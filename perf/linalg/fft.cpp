// kiln's transforms against VkFFT called directly, both from one array into another.
#include <algorithm>
#include <complex>
#include <string>
#include <vector>

#include <kiln/kiln.hpp>

#include "linalg/with_vkfft.hpp"
#include "support/harness.hpp"

namespace {

using enum perf::transform_kind;

/// `run(x, lengths)` is kiln's spelling of `job`.
template <class In, class Run>
void measure(perf::bench& bench, const perf::table& table, const std::string& kind,
             const perf::transform& job, const Run& run) {
    const kiln::shape lengths{job.extents};
    const std::string name =
        kind + ", " + std::to_string(job.batches) + " x " + kiln::to_string(lengths);
    if (!bench.wants(name)) {
        return;
    }
    kiln::shape extents{job.batches};
    std::ranges::for_each(lengths, [&](std::int64_t length) { extents.push_back(length); });
    extents[-1] = job.kind == to_real ? extents[-1] / 2 + 1 : extents[-1];
    kiln::random::generator rng{1};
    kiln::array<In> x = rng.uniform<float>(-1, 1, extents);
    if constexpr (!std::is_floating_point_v<In>) {
        x += In{0, 1} * rng.uniform<float>(-1, 1, extents);
        if (job.kind == to_real) {
            // VkFFT's default needs the spectrum of a real signal.
            x = kiln::fft::rfftn(kiln::real(x), lengths);
        }
    }
    auto result = run(x, lengths);
    using out = typename decltype(result)::value_type;
    const auto count = static_cast<std::size_t>(result.size());
    const std::size_t in_bytes = x.size() * sizeof(In);

    const perf::raw_device& raw = bench.raw();
    const perf::raw_buffer source = raw.upload(kiln::to_vector(x));
    const perf::raw_buffer target = raw.allocate(count * sizeof(out));
    const perf::raw_buffer scratch = raw.allocate(in_bytes);
    const auto seconds =
        bench.time({perf::kiln_contender([&] { result = run(x, lengths); }),
                    {perf::plan_with_vkfft(job, raw.context(), raw.id(), raw.queue(), source.get(),
                                           target.get(), scratch.get()),
                     [&] { raw.finish(); }}});
    const auto theirs = kiln::asarray(raw.download<out>(target, count), result.shape());
    const bool is_right =
        kiln::allclose(result, theirs, 0, 1e-5 * kiln::max(kiln::abs(theirs)).item());
    table.print({name, perf::fixed(seconds[0] * 1e6, 1), perf::fixed(seconds[1] * 1e6, 1),
                 perf::percent(seconds[1] / seconds[0]),
                 perf::rate(in_bytes + count * sizeof(out), seconds[0]), bench.verdict(is_right)});
}

} // namespace

int main(int argc, char** argv) {
    return perf::run(argc, argv, [](perf::bench& bench) {
        const int log2_size = bench.log2_size(24, 20);
        const std::uint64_t count = std::uint64_t{1} << log2_size;
        const std::uint64_t side = std::uint64_t{1} << log2_size / 2;
        const std::uint64_t edge = std::uint64_t{1} << log2_size / 3;
        const perf::table table{{"transform", 36}, {"us"},   {"VkFFT"},
                                {"of VkFFT"},      {"GB/s"}, {"result"}};
        const auto fftn = [](const auto& x, const auto& s) { return kiln::fft::fftn(x, s); };
        const auto ifftn = [](const auto& x, const auto& s) { return kiln::fft::ifftn(x, s); };
        const auto rfftn = [](const auto& x, const auto& s) { return kiln::fft::rfftn(x, s); };
        const auto irfftn = [](const auto& x, const auto& s) { return kiln::fft::irfftn(x, s); };
        using complex = std::complex<float>;
        for (const perf::transform& job :
             std::vector<perf::transform>{{forward, count / 1024, {1024}},
                                          {forward, count / 1024, {1009}},
                                          {forward, 1, {count}},
                                          {forward, 1, {side, side}},
                                          {forward, 1, {edge, edge, edge}},
                                          {forward, 1, {1024}}}) {
            measure<complex>(bench, table, "fft", job, fftn);
        }
        measure<complex>(bench, table, "ifft", {inverse, count / 1024, {1024}}, ifftn);
        measure<float>(bench, table, "rfft", {from_real, count / 1024, {1024}}, rfftn);
        measure<float>(bench, table, "rfft", {from_real, 1, {count}}, rfftn);
        measure<float>(bench, table, "rfft", {from_real, 1, {side, side}}, rfftn);
        measure<complex>(bench, table, "irfft", {to_real, count / 1024, {1024}}, irfftn);
        if (bench.device().has_double) {
            measure<std::complex<double>>(bench, table, "fft in double",
                                          {forward, count / 1024, {1024}, true}, fftn);
        }
    });
}
