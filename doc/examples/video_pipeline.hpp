// Edge detection on grey video, with the host, the bus and the device all busy at once.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <future>
#include <span>
#include <utility>
#include <vector>

#include <kiln/kiln.hpp>

namespace examples {

using image = kiln::array<std::uint8_t>;

/// The pixels `down` and `right` of the top left one of each 3 x 3 square, wide enough for sums.
inline kiln::expr<std::int16_t> neighbour(const image& x, int down, int right) {
    return kiln::astype<std::int16_t>(x(kiln::slice(down, x.shape()[0] - 2 + down),
                                        kiln::slice(right, x.shape()[1] - 2 + right)));
}

/// Brightness, a Gaussian blur and Sobel's operator. Each of the last two trims a pixel all round.
class edge_filter {
public:
    void operator()(const image& frame, image& edges) {
        bright_ = kiln::add_sat(frame, 40);

        const auto row = [&](int down) {
            return neighbour(bright_, down, 0) + 2 * neighbour(bright_, down, 1) +
                   neighbour(bright_, down, 2);
        };
        blurred_ = (row(0) + 2 * row(1) + row(2) + 8) >> 4;

        const auto at = [&](int down, int right) { return neighbour(blurred_, down, right); };
        const auto falling = at(2, 2) - at(0, 0);
        const auto rising = at(0, 2) - at(2, 0);
        const auto across = falling + rising + 2 * (at(1, 2) - at(1, 0));
        const auto along = falling - rising + 2 * (at(2, 1) - at(0, 1));
        edges = kiln::minimum(kiln::abs(across) + kiln::abs(along), 255);
    }

private:
    image bright_;
    image blurred_;
};

class video_pipeline {
public:
    static constexpr std::size_t slot_count = 6;

    video_pipeline(int height, int width) {
        for (slot& one : slots_) {
            one.frame = kiln::empty<std::uint8_t>({height, width});
            one.input = kiln::pinned_buffer<std::uint8_t>(height * width);
            one.output = kiln::pinned_buffer<std::uint8_t>((height - 4) * (width - 4));
        }
    }

    /// `decode(n, pixels)` fills frame `n` on a thread of its own, and `encode(n, pixels)` takes
    /// its edges on kiln's, in order.
    template <class Decode, class Encode>
    void run(int frames, const Decode& decode, const Encode& encode) {
        // Each user event has one owner. If a stage throws, its events die unset, and that wakes
        // the others.
        std::future<void> decoder;
        std::vector<kiln::user_event> decoding(frames);
        std::deque<kiln::user_event> encoding(frames);
        const std::vector<kiln::event> decoded(decoding.begin(), decoding.end());
        std::vector<kiln::event> freed(slot_count);
        freed.insert(freed.end(), encoding.begin(), encoding.end());

        const auto decode_all = [this, freed, &decode](std::vector<kiln::user_event>&& given) {
            const std::vector<kiln::user_event> done = std::move(given);
            for (int n = 0; n < std::ssize(done); ++n) {
                freed[n].wait();
                decode(n, std::span{slots_[n % slot_count].input});
                done[n].set();
            }
        };
        decoder = std::async(std::launch::async, decode_all, std::move(decoding));

        for (int n = 0; n < frames; ++n) {
            slot& own = slots_[n % slot_count];
            decoded[n].wait();
            {
                const kiln::scope on{uploads_};
                kiln::upload(own.frame, own.input);
            }
            {
                const kiln::scope on{kernels_};
                filter_(own.frame, own.edges);
            }
            const kiln::scope on{downloads_};
            kiln::download(own.output, own.edges).then([&own, &encode, n, done = encoding[0]] {
                encode(n, std::span{own.output});
                done.set();
            });
            encoding.pop_front();
        }
        kiln::finish();
    }

private:
    /// What one frame in flight needs.
    struct slot {
        kiln::pinned_buffer<std::uint8_t> input;
        image frame;
        image edges;
        kiln::pinned_buffer<std::uint8_t> output;
    };

    std::array<slot, slot_count> slots_;
    edge_filter filter_;
    kiln::stream uploads_{"uploads"};
    kiln::stream kernels_{"kernels"};
    kiln::stream downloads_{"downloads"};
};

} // namespace examples
