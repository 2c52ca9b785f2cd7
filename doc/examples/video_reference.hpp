// What video_pipeline.hpp computes, in plain loops, to check it against.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <span>
#include <vector>

namespace examples {

inline std::vector<std::uint8_t> edges_on_host(std::span<const std::uint8_t> frame, int height,
                                               int width) {
    std::vector<int> blurred;
    for (int y = 1; y < height - 1; ++y) {
        for (int x = 1; x < width - 1; ++x) {
            int total = 8;
            for (int i = 0; i < 9; ++i) {
                const int dy = i / 3 - 1;
                const int dx = i % 3 - 1;
                total += (2 - dy * dy) * (2 - dx * dx) *
                         std::min(frame[(y + dy) * width + x + dx] + 40, 255);
            }
            blurred.push_back(total / 16);
        }
    }
    std::vector<std::uint8_t> edges;
    for (int y = 1; y < height - 3; ++y) {
        for (int x = 1; x < width - 3; ++x) {
            int across = 0;
            int along = 0;
            for (int i = 0; i < 9; ++i) {
                const int dy = i / 3 - 1;
                const int dx = i % 3 - 1;
                across += dx * (2 - dy * dy) * blurred[(y + dy) * (width - 2) + x + dx];
                along += dy * (2 - dx * dx) * blurred[(y + dy) * (width - 2) + x + dx];
            }
            edges.push_back(
                static_cast<std::uint8_t>(std::min(std::abs(across) + std::abs(along), 255)));
        }
    }
    return edges;
}

} // namespace examples
