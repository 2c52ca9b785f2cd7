// Runs frames through video_pipeline.hpp, checks them, and prints a profile.
// Usage: video [HEIGHT WIDTH [TRACE_FILE]]
#include <algorithm>
#include <iostream>
#include <string>
#include <vector>

#include "video_pipeline.hpp"
#include "video_reference.hpp"

int main(int argc, char** argv) {
    const std::vector<std::string> arguments(argv + 1, argv + argc);
    const int height = arguments.size() >= 2 ? std::stoi(arguments[0]) : 120;
    const int width = arguments.size() >= 2 ? std::stoi(arguments[1]) : 160;
    constexpr int frames = 12;

    // The film pans down a tall picture, by a row each frame.
    std::vector<std::uint8_t> picture;
    for (int y = 0; y < height + frames; ++y) {
        for (int x = 0; x < width; ++x) {
            picture.push_back(static_cast<std::uint8_t>((x * x + y * y) / 64));
        }
    }
    const std::vector<std::uint8_t> expected =
        examples::edges_on_host(picture, height + frames, width);
    const auto decode = [&](int n, std::span<std::uint8_t> pixels) {
        std::copy_n(&picture[n * width], pixels.size(), pixels.begin());
    };
    int right_frames = 0;
    const auto encode = [&](int n, std::span<const std::uint8_t> pixels) {
        right_frames +=
            std::equal(pixels.begin(), pixels.end(), &expected[n * (width - 4)]) ? 1 : 0;
    };

    examples::video_pipeline pipeline{height, width};
    pipeline.run(frames, decode, encode); // compiles

    const kiln::profiler profile;
    pipeline.run(
        frames,
        [&](int n, std::span<std::uint8_t> pixels) {
            const kiln::profiler::section timed{profile, "decode"};
            decode(n, pixels);
        },
        [&](int n, std::span<const std::uint8_t> pixels) {
            const kiln::profiler::section timed{profile, "encode"};
            encode(n, pixels);
        });
    std::cout << kiln::current_context().device().name << '\n'
              << profile.table() << right_frames << " of " << 2 * frames << " frames are right\n";
    if (arguments.size() > 2) {
        profile.save_trace(arguments[2]);
    }
    return right_frames == 2 * frames ? 0 : 1;
}
