// kiln's side of compare.py. It first prints its device. Then each line of its input is one of
//
//     load FUNCTION NUMBER FILE...    chooses a job, and loads its arrays of floats
//     time COUNT                      runs it so many times, and prints the seconds for each
//     save FILE                       writes its last result
#include <chrono>
#include <functional>
#include <iostream>
#include <map>
#include <sstream>
#include <string>
#include <vector>

#include <kiln/kiln.hpp>

namespace {

namespace nd = kiln::ndimage;
using floats = kiln::array<float>;

struct job {
    std::string function;
    double number = 0;
    std::vector<floats> arrays;

    [[nodiscard]] floats run() const {
        const floats& x = arrays.at(0);
        const auto whole = static_cast<int>(number);
        const std::map<std::string, std::function<floats()>> functions{
            {"convolve",
             [&] { return kiln::convolve(x, arrays.at(1), kiln::convolve_mode::same); }},
            {"lfilter",
             [&] { return kiln::signal::lfilter(arrays.at(1), arrays.at(2), x, whole); }},
            {"sosfilt", [&] { return kiln::signal::sosfilt(arrays.at(1), x, whole); }},
            {"correlate", [&] { return nd::correlate(x, arrays.at(1)); }},
            {"gaussian_filter", [&] { return nd::gaussian_filter(x, number); }},
            {"uniform_filter", [&] { return nd::uniform_filter(x, whole); }},
            {"median_filter", [&] { return nd::median_filter(x, whole); }},
            {"maximum_filter", [&] { return nd::maximum_filter(x, whole); }},
            {"sobel", [&] { return nd::sobel(x, whole); }},
            {"map_coordinates", [&] { return nd::map_coordinates(x, arrays.at(1), whole); }}};
        return functions.at(function)();
    }

    [[nodiscard]] double seconds_each(int count) const {
        const auto start = std::chrono::steady_clock::now();
        for (int turn = 0; turn < count; ++turn) {
            (void)run();
        }
        kiln::finish();
        return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() /
               count;
    }
};

} // namespace

int main() {
    const kiln::device_info device = kiln::current_context().device();
    std::cout << (device.is_gpu ? "gpu " : "cpu ") << device.name << std::endl;
    job current;
    for (std::string line; std::getline(std::cin, line);) {
        std::istringstream words{line};
        std::string verb;
        std::string word;
        words >> verb >> word;
        if (verb == "time") {
            std::cout << current.seconds_each(std::stoi(word));
        } else if (verb == "save") {
            kiln::save(word, current.run());
        } else {
            current = {word, 0, {}};
            for (words >> current.number; words >> word;) {
                current.arrays.push_back(kiln::load<float>(word));
            }
        }
        std::cout << std::endl;
    }
}
