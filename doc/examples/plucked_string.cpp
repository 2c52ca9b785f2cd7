// Plays the string block after block, writes a WAV file, and times each block against real time.
// Usage: plucked_string [FILE.wav] [BLOCKS]
#include "plucked_string.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <fstream>
#include <iostream>
#include <numbers>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

constexpr int sample_rate = 44100;

/// One channel of 16 bits, scaled to the loudest sample.
void write_wav(const std::string& path, const std::vector<float>& samples) {
    std::ofstream file{path, std::ios::binary};
    const auto put = [&](std::int64_t value, int bytes) {
        for (int i = 0; i < bytes; ++i) {
            file.put(static_cast<char>(value >> (8 * i)));
        }
    };
    const std::int64_t data_bytes = 2 * std::ssize(samples);
    file << "RIFF";
    put(36 + data_bytes, 4);
    file << "WAVEfmt ";
    put(16, 4);
    put(1, 2); // Integer samples,
    put(1, 2); // in one channel.
    put(sample_rate, 4);
    put(2 * sample_rate, 4);
    put(2, 2);
    put(16, 2);
    file << "data";
    put(data_bytes, 4);
    float loudest = 1e-30F;
    for (const float sample : samples) {
        loudest = std::max(loudest, std::abs(sample));
    }
    for (const float sample : samples) {
        put(std::lround(sample / loudest * 30000), 2);
    }
    if (!file.flush()) {
        throw std::runtime_error{"cannot write " + path};
    }
}

/// A short push of the finger at the start of every 32nd block.
std::vector<float> force_in(int block) {
    constexpr int length = 24;
    std::vector<float> force(plucked_string::block);
    for (int t = 0; block % 32 == 0 && t < length; ++t) {
        force[t] = std::sin(2 * std::numbers::pi_v<float> * static_cast<float>(t) / length);
    }
    return force;
}

} // namespace

int main(int argc, char** argv) try {
    const std::vector<std::string> arguments(argv + 1, argv + argc);
    const std::string path = arguments.empty() ? "string.wav" : arguments[0];
    const int blocks = arguments.size() > 1 ? std::max(std::stoi(arguments[1]), 1) : 128;

    plucked_string string;
    const kiln::graph play = kiln::record([&] { string.play_block(); });
    play.prepare();
    kiln::finish();

    const kiln::forbid_compiles guard;
    std::vector<float> sound(static_cast<std::size_t>(blocks) * plucked_string::block);
    std::chrono::duration<double, std::milli> worst{};
    for (int block = 0; block < blocks; ++block) {
        const std::vector<float> force = force_in(block);
        const auto heard = std::span{sound}.subspan(block * force.size(), force.size());
        const auto start = std::chrono::steady_clock::now();
        string.tension = block / 32 % 2 == 0 ? 0.99F : 0.56F;
        kiln::upload(string.input, std::span{force});
        play.run();
        kiln::download(heard, string.output).wait();
        worst = std::max<decltype(worst)>(worst, std::chrono::steady_clock::now() - start);
    }
    write_wav(path, sound);
    std::cout << kiln::current_context().device().name << ": wrote " << path << "; the worst of "
              << blocks << " blocks took " << worst.count() << " ms of the "
              << 1000.0 * plucked_string::block / sample_rate << " ms that it lasts\n";
} catch (const std::exception& failure) {
    std::cerr << "plucked_string: " << failure.what() << '\n';
    return 1;
}
