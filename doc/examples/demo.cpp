// Three jobs on the default device, each timed and checked on the host, and the kernel of one.
// `demo PICTURE.png` also draws the second.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <iomanip>
#include <iostream>
#include <numbers>
#include <string>
#include <vector>

#include <kiln/kiln.hpp>

namespace {

template <class Work>
double seconds_for(const Work& work) {
    kiln::finish();
    const auto start = std::chrono::steady_clock::now();
    work();
    kiln::finish();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// Runs `statement(i)` for each i below `count`. It reads and writes `bytes` of arrays each time.
template <class Statement>
void measure(const char* title, const char* code, int count, double bytes,
             const Statement& statement) {
    std::cout << '\n' << title << "\n    " << code << std::endl;
    const kiln::compile_counter counter;
    const double first = seconds_for([&] { statement(0); });
    const double rest = seconds_for([&] {
        for (int i = 1; i < count; ++i) {
            statement(i);
        }
    });
    const double each = rest / (count - 1);
    std::cout << "  statements: " << count << ", compiles: " << counter.compiles() << '\n'
              << "  the first took " << first * 1e3 << " ms, the others " << each * 1e6
              << " us each (" << bytes / each * 1e-9 << " GB/s)\n";
}

bool report(bool is_right, const char* claim) {
    std::cout << (is_right ? "  checked: " : "  WRONG, expected: ") << claim << '\n';
    return is_right;
}

bool scalar_loop() {
    constexpr int size = 10000;
    constexpr int turns = 1000;
    kiln::array<float> v = kiln::ones<float>({size});
    measure("A new scalar on every turn, on 10,000 floats", "v += 0.5 * i;", turns,
            2.0 * size * sizeof(float), [&](int i) { v += 0.5 * i; });
    const std::vector<float> expected(size, 1 + 0.25F * turns * (turns - 1));
    return report(kiln::to_vector(v) == expected, "every element is the sum of the series");
}

/// Warm places are red, and cold ones blue. A build without libpng just says so.
void draw(const kiln::array<float>& u, const char* path) try {
    const kiln::array<float> fading{1, 0.8F, 0.1F};
    const auto t = u["..., None"] / kiln::max(kiln::abs(u));
    const auto ink = kiln::where(t > 0, t * fading["::-1"], -t * fading);
    kiln::save_png(path, kiln::astype<std::uint8_t>(255 * (1 - ink)));
    std::cout << "  picture: " << path << '\n';
} catch (const kiln::io_error& failure) {
    std::cout << "  no picture: " << failure.what() << '\n';
}

/// A sine mode keeps its form under this scheme, and shrinks by a known factor at each step.
bool heat_equation(const char* picture) {
    constexpr int side = 1024;
    constexpr int steps = 200;
    constexpr double k = 0.2;
    constexpr double angle = 20 * std::numbers::pi / (side - 1);
    std::vector<float> start;
    for (int y = 0; y < side; ++y) {
        for (int x = 0; x < side; ++x) {
            start.push_back(static_cast<float>(std::sin(angle * y) * std::sin(angle * x)));
        }
    }

    kiln::array<float> u = kiln::asarray(start, {side, side});
    kiln::array<float> next = kiln::zeros_like(u);
    measure("The heat equation by slices, on 1024 x 1024 floats",
            R"(next["1:-1, 1:-1"] = mid + k * (u["2:, 1:-1"] + u[":-2, 1:-1"] + ... - 4 * mid);)",
            steps, 2.0 * side * side * sizeof(float), [&](int /*step*/) {
                const auto mid = u["1:-1, 1:-1"];
                next["1:-1, 1:-1"] = mid + k * (u["2:, 1:-1"] + u[":-2, 1:-1"] + u["1:-1, 2:"] +
                                                u["1:-1, :-2"] - 4 * mid);
                swap(u, next);
            });
    if (picture != nullptr) {
        draw(u, picture);
    }

    const double decay = std::pow(1 - 4 * k * (1 - std::cos(angle)), steps);
    const auto is_close = [&](float now, float then) {
        return std::abs(now - decay * then) < 1e-4;
    };
    return report(std::ranges::equal(kiln::to_vector(u), start, is_close),
                  "within 0.0001 of the exact solution of the scheme");
}

bool brighten_image() {
    constexpr std::size_t height = 2160;
    constexpr std::size_t width = 3840;
    constexpr int levels = 100;
    std::vector<std::uint8_t> pixels(height * width * 3);
    for (std::size_t i = 0; i < pixels.size(); ++i) {
        pixels[i] = static_cast<std::uint8_t>(i % 251);
    }

    const kiln::array<std::uint8_t> image = kiln::asarray(pixels, {height, width, 3});
    kiln::array<std::uint8_t> bright = kiln::empty_like(image);
    measure("A 3840 x 2160 colour image, brightened by 100 different amounts",
            "bright = kiln::add_sat(image, amount);", levels,
            2.0 * static_cast<double>(pixels.size()),
            [&](int amount) { bright = kiln::add_sat(image, amount); });

    const auto is_brighter = [](int now, int then) {
        return now == std::min(then + levels - 1, 255);
    };
    return report(std::ranges::equal(kiln::to_vector(bright), pixels, is_brighter),
                  "every pixel is brighter, and stops at 255");
}

/// The definition in `source` whose first line holds `name`.
std::string function_in(const std::string& source, const char* name) {
    const std::size_t begin = source.rfind('\n', source.find(name));
    return source.substr(begin, source.find("\n}", begin) - begin) + "\n}\n";
}

/// Shows a program's arithmetic and its first entry point, and leaves out its helpers.
void show_kernel() {
    const kiln::array<float> v = kiln::ones<float>({10000});
    const std::string source = kiln::source(v + kiln::tag<"amount">(0.5));
    std::cout << "\nFrom kiln::source(v + kiln::tag<\"amount\">(0.5)):\n"
              << function_in(source, " compute(") << function_in(source, "kernel void");
}

} // namespace

int main(int argc, char** argv) try {
    const kiln::device_info device = kiln::current_context().device();
    std::cout << std::fixed << std::setprecision(1) << "Device: " << device.name << " ("
              << device.platform << ", " << device.compute_units << " compute units)\n";
    show_kernel();
    bool all_right = scalar_loop();
    all_right = heat_equation(argc > 1 ? argv[1] : nullptr) && all_right;
    all_right = brighten_image() && all_right;
    return all_right ? 0 : 1;
} catch (const kiln::error& failure) {
    std::cerr << failure.what() << '\n';
    return 1;
}
