// A three-band equaliser, which works a block at a time as a live one would.
//
//     equaliser IN.npy OUT.npy LOW MIDDLE HIGH
//
// IN.npy holds floats at 48 kHz, with a row for each frame and a column for each channel. The last
// three arguments are the bands' gains in decibels.
#include <array>
#include <cmath>
#include <iostream>
#include <numbers>
#include <string>
#include <vector>

#include <kiln/kiln.hpp>

namespace {

/// A second-order section that changes the level by `decibels` around `hertz`, with a Q of 1.
std::array<double, 6> peaking_section(double hertz, double decibels) {
    const double angle = 2 * std::numbers::pi * hertz / 48'000;
    const double width = std::sin(angle) / 2;
    const double root_gain = std::pow(10, decibels / 40);
    const double middle = -2 * std::cos(angle);
    return {1 + width * root_gain, middle, 1 - width * root_gain,
            1 + width / root_gain, middle, 1 - width / root_gain};
}

kiln::array<float> equalised(const kiln::array<float>& sound, const kiln::array<double>& sos) {
    constexpr std::int64_t block = 1024;
    auto output = kiln::empty_like(sound);
    auto state = kiln::zeros({sos.shape()[0], 2, sound.shape()[1]});
    for (std::int64_t first = 0; first < sound.shape()[0]; first += block) {
        const kiln::slice frames(first, first + block);
        output(frames) = kiln::signal::sosfilt(sos, sound(frames), state, 0);
    }
    return output;
}

} // namespace

int main(int argc, char** argv) {
    const std::vector<std::string> arguments(argv + 1, argv + argc);
    if (arguments.size() != 5) {
        std::cerr << "Usage: equaliser IN.npy OUT.npy LOW MIDDLE HIGH\n";
        return 2;
    }
    try {
        constexpr std::array centres{100.0, 1000.0, 8000.0};
        auto sos = kiln::empty({centres.size(), 6});
        for (std::size_t band = 0; band < centres.size(); ++band) {
            sos(band) =
                kiln::asarray(peaking_section(centres[band], std::stod(arguments[2 + band])));
        }
        kiln::save(arguments[1], equalised(kiln::load<float>(arguments[0]), sos));
    } catch (const std::exception& failure) {
        std::cerr << "equaliser: " << failure.what() << '\n';
        return 1;
    }
}
