// Transfers against plain OpenCL's, the video pipeline against its slowest stage, and streams
// against one queue.
#include <algorithm>
#include <array>
#include <cstring>
#include <iostream>
#include <span>
#include <thread>
#include <vector>

#include <kiln/kiln.hpp>

#include "support/harness.hpp"
#include "video_pipeline.hpp"
#include "video_reference.hpp"

namespace perf {

namespace {

using bytes = std::vector<std::uint8_t>;
using byte_span = std::span<std::uint8_t>;
using examples::image;

/// Plain OpenCL's pinned memory: a host buffer, mapped.
class raw_pinned {
public:
    raw_pinned(const raw_device& raw, std::size_t size) : queue_{raw.queue()} {
        cl_int status = CL_SUCCESS;
        buffer_ = {clCreateBuffer(raw.context(), CL_MEM_ALLOC_HOST_PTR, size, nullptr, &status),
                   clReleaseMemObject};
        check_status("pinning", status);
        void* const first =
            clEnqueueMapBuffer(queue_, buffer_.get(), CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, size,
                               0, nullptr, nullptr, &status);
        check_status("mapping", status);
        bytes_ = {static_cast<std::uint8_t*>(first), size};
    }
    raw_pinned(const raw_pinned&) = delete;
    raw_pinned& operator=(const raw_pinned&) = delete;
    ~raw_pinned() {
        clEnqueueUnmapMemObject(queue_, buffer_.get(), bytes_.data(), 0, nullptr, nullptr);
        clFinish(queue_);
    }

    [[nodiscard]] byte_span span() const noexcept { return bytes_; }

private:
    cl_command_queue queue_;
    raw_buffer buffer_;
    byte_span bytes_;
};

void raw_upload(const raw_device& raw, const raw_buffer& target, byte_span host, cl_bool waits) {
    check_status("uploading", clEnqueueWriteBuffer(raw.queue(), target.get(), waits, 0, host.size(),
                                                   host.data(), 0, nullptr, nullptr));
}

void raw_download(const raw_device& raw, byte_span host, const raw_buffer& source,
                  cl_bool waits = CL_TRUE) {
    check_status("downloading", clEnqueueReadBuffer(raw.queue(), source.get(), waits, 0,
                                                    host.size(), host.data(), 0, nullptr, nullptr));
}

void measure_transfers(bench& setting) {
    const raw_device& raw = setting.raw();
    const bytes values = random_bytes(std::size_t{1} << setting.log2_size(28, 26), 1);
    const std::size_t size = values.size();
    std::cout << "\nTransfers of " << (size >> 20) << " MiB, in GB/s.\n";
    const table rows{{"transfer", 22}, {"kiln"}, {"raw"}, {"of raw OpenCL"}, {"result"}};
    image ours = kiln::empty<std::uint8_t>({size});
    const raw_buffer theirs = raw.allocate(size);
    const auto print = [&](const std::string& name, const std::vector<double>& seconds,
                           bool is_right) {
        rows.print({name, rate(size, seconds[0]), rate(size, seconds[1]),
                    percent(seconds[1] / seconds[0]), setting.verdict(is_right)});
    };
    const auto both_ways = [&](const std::string& kind, byte_span own, byte_span other) {
        std::ranges::copy(values, own.begin());
        std::ranges::copy(values, other.begin());
        ours = 0;
        const auto up = setting.time({{[&] { kiln::upload(ours, own).wait(); }},
                                      {[&] { raw_upload(raw, theirs, other, CL_TRUE); }}});
        print(kind + " upload", up, kiln::to_vector(ours) == values);
        std::ranges::fill(own, 0);
        const auto down = setting.time({{[&] { kiln::download(own, ours).wait(); }},
                                        {[&] { raw_download(raw, other, theirs); }}});
        print(kind + " download", down, std::ranges::equal(own, values));
    };
    kiln::pinned_buffer<std::uint8_t> pinned(size);
    both_ways("pinned", pinned, raw_pinned{raw, size}.span());
    bytes pageable(size);
    both_ways("pageable", pageable, pageable);
    const auto made = setting.time({kiln_contender([&] { ours = kiln::asarray(values); }),
                                    {[&] { raw_upload(raw, theirs, pageable, CL_TRUE); }}});
    print("asarray", made, kiln::to_vector(ours) == values);
}

void measure_brightening(bench& setting) {
    constexpr std::size_t size = 640 * 480;
    const raw_device& raw = setting.raw();
    std::cout << "\nBrightening a 640 x 480 frame with both copies, in ms.\n";
    const table rows{{"brightening a frame", 22}, {"kiln"}, {"raw"}, {"of raw OpenCL"}, {"result"}};
    const bytes values = random_bytes(size, 2);
    bytes expected = values;
    for (std::uint8_t& pixel : expected) {
        pixel = static_cast<std::uint8_t>(std::min(pixel + 40, 255));
    }
    image frame = kiln::empty<std::uint8_t>({480, 640});
    const raw_buffer raw_frame = raw.allocate(size);
    const raw_kernel kernel = raw.build(R"(kernel void brighten(global uchar16* x) {
        x[get_global_id(0)] = add_sat(x[get_global_id(0)], (uchar16)(40)); })",
                                        "brighten");
    kernel.set_arguments(raw_frame);
    const auto measure = [&](const char* name, byte_span own, byte_span other) {
        std::ranges::copy(values, own.begin());
        std::ranges::copy(values, other.begin());
        const auto with_kiln = [&] {
            kiln::upload(frame, own.first(size));
            kiln::download(own.last(size), kiln::add_sat(frame, 40)).wait();
        };
        const auto by_hand = [&] {
            raw_upload(raw, raw_frame, other.first(size), CL_FALSE);
            raw.launch(kernel, size / 16 / 256, 256);
            raw_download(raw, other.last(size), raw_frame);
        };
        const auto seconds = setting.time({{with_kiln}, {by_hand}});
        rows.print({name, fixed(seconds[0] * 1e3, 3), fixed(seconds[1] * 1e3, 3),
                    percent(seconds[1] / seconds[0]),
                    setting.verdict(std::ranges::equal(own.last(size), expected) &&
                                    std::ranges::equal(other.last(size), expected))});
    };
    kiln::pinned_buffer<std::uint8_t> pinned(2 * size);
    measure("pinned", pinned, raw_pinned{raw, 2 * size}.span());
    bytes own(2 * size);
    bytes other(2 * size);
    measure("pageable", own, other);
}

void measure_pipeline(bench& setting) {
    constexpr int height = 2160;
    constexpr int width = 3840;
    const int frames = setting.device().is_gpu ? 120 : 24;
    const bytes source = random_bytes(std::size_t{height} * width, 3);
    const bytes expected = examples::edges_on_host(source, height, width);
    bytes sink(expected.size());
    const auto decode = [&](int /*n*/, byte_span pixels) {
        std::memcpy(pixels.data(), source.data(), source.size());
    };
    const auto encode = [&](int /*n*/, byte_span pixels) {
        std::memcpy(sink.data(), pixels.data(), sink.size());
    };
    const auto nothing = [](int /*n*/, byte_span /*pixels*/) {};

    // Alone, the host's stages go round as many buffers as in the pipeline, so that they meet the
    // same caches.
    std::vector<kiln::pinned_buffer<std::uint8_t>> buffers;
    while (buffers.size() < examples::video_pipeline::slot_count) {
        buffers.emplace_back(source.size());
    }
    image frame = kiln::reshape(kiln::asarray(source), {height, width});
    image edges;
    examples::edge_filter filter;
    filter(frame, edges);
    const auto each_frame = [&](auto stage) {
        return kiln_contender([&, stage] {
            for (int n = 0; n < frames; ++n) {
                stage(n, byte_span{buffers[n % buffers.size()]});
            }
        });
    };
    const raw_device second{setting.device()};
    const raw_pinned host_in{setting.raw(), source.size()};
    const raw_pinned host_out{second, sink.size()};
    const raw_buffer raw_in = setting.raw().upload(source);
    const raw_buffer raw_out = second.upload(sink);
    examples::video_pipeline pipeline{height, width};
    pipeline.run(frames, decode, nothing);
    const std::vector<double> seconds = setting.time({
        each_frame(decode),
        each_frame([&](int /*n*/, byte_span host) { kiln::upload(frame, host); }),
        each_frame([&](int /*n*/, byte_span /*host*/) { filter(frame, edges); }),
        each_frame(
            [&](int /*n*/, byte_span host) { kiln::download(host.first(sink.size()), edges); }),
        each_frame(encode),
        {[&] { pipeline.run(frames, nothing, nothing); }},
        {[&] { pipeline.run(frames, decode, encode); }},
        {[&] {
            const std::jthread other{[&] { each_frame(encode).start(); }};
            each_frame(decode).start();
        }},
        {[&] {
             for (int n = 0; n < frames; ++n) {
                 raw_upload(setting.raw(), raw_in, host_in.span(), CL_FALSE);
                 raw_download(second, host_out.span(), raw_out, CL_FALSE);
             }
         },
         [&] {
             setting.raw().finish();
             second.finish();
         }},
    });
    int right_frames = 0;
    pipeline.run(frames, decode, [&](int /*n*/, byte_span pixels) {
        right_frames += std::ranges::equal(pixels, expected) ? 1 : 0;
        std::ranges::fill(pixels, 0);
    });

    std::cout << "\nThe video pipeline on 3840 x 2160 frames, in ms a frame.\n";
    const table rows{{"pipeline stages", 22}, {"ms"}, {"of the slowest stage"}, {"result"}};
    const auto each = [&](double total) { return fixed(total * 1e3 / frames, 3); };
    constexpr std::array stages{"decode", "upload", "filter", "download", "encode"};
    for (std::size_t i = 0; i < stages.size(); ++i) {
        rows.print({stages[i], each(seconds[i]), "", ""});
    }
    rows.print({"both host stages", each(seconds[7]), "", ""});
    rows.print({"both transfers, raw", each(seconds[8]), "", ""});
    const auto print = [&](const char* name, double total, double slowest) {
        rows.print(
            {name, each(total), percent(slowest / total), setting.verdict(right_frames == frames)});
    };
    const std::span all{seconds};
    print("all five", seconds[6], std::ranges::max(all.first(5)));
    print("the middle three", seconds[5], std::ranges::max(all.subspan(1, 3)));
}

/// Chains of statements that are each too small to fill the device.
void measure_concurrency(bench& setting) {
    constexpr int chains = 4;
    constexpr int statements = 20;
    const std::vector<float> values = random_floats(512, 4);
    std::cout << '\n' << chains << " independent chains of long, narrow kernels, in ms.\n";
    const kiln::function<float(float)> iterated{
        "iterated", "float y = x0; for (int i = 0; i < 4000; ++i) y = x0 + 0.3f / y; return y;"};
    const std::array<kiln::stream, chains> streams;
    const kiln::stream spread{"spread", {.queues = chains}};
    std::array<std::array<kiln::array<float>, chains>, 3> results;
    const auto chains_on = [&](int way, auto stream_of) {
        return kiln_contender([&, way, stream_of] {
            for (int i = 0; i < chains * statements; ++i) {
                const kiln::scope on{stream_of(i % chains)};
                kiln::array<float>& x = results[way][i % chains];
                if (i < chains) {
                    x = kiln::asarray(values);
                }
                x = iterated(x);
            }
        });
    };
    const auto seconds = setting.time({chains_on(0, [&](int /*chain*/) { return streams[0]; }),
                                       chains_on(1, [&](int chain) { return streams[chain]; }),
                                       chains_on(2, [&](int /*chain*/) { return spread; })});
    const table rows{{"issued to", 22}, {"ms"}, {"lead over one stream"}, {"result"}};
    constexpr std::array names{"one stream", "4 streams", "1 stream of 4 queues"};
    for (std::size_t way = 0; way < names.size(); ++way) {
        rows.print({names[way], fixed(seconds[way] * 1e3, 2),
                    way == 0 ? "" : fixed(seconds[0] / seconds[way], 2),
                    setting.verdict(std::ranges::all_of(results[way], [&](const auto& x) {
                        return kiln::to_vector(x) == kiln::to_vector(results[0][0]);
                    }))});
    }
}

void measure_all(bench& setting) {
    if (setting.wants("transfers")) {
        measure_transfers(setting);
    }
    if (setting.wants("brighten")) {
        measure_brightening(setting);
    }
    if (setting.wants("pipeline")) {
        measure_pipeline(setting);
    }
    if (setting.wants("chains")) {
        measure_concurrency(setting);
    }
}

} // namespace

} // namespace perf

int main(int argc, char** argv) { return perf::run(argc, argv, perf::measure_all); }
