// kiln's side of with_scipy.py. Each line of its input is a function's name, a count of arrays and
// any numbers. The arrays are 0.npy, 1.npy and so on, and the results go to r0.npy and r1.npy. The
// answer is a line with the number of programs that compiled, or with "!" and an error's message.
#include <complex>
#include <iostream>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

#include <kiln/kiln.hpp>

namespace {

namespace nd = kiln::ndimage;

struct call {
    std::string name;
    int arrays = 0;
    std::vector<double> numbers;

    [[nodiscard]] std::int64_t whole(std::size_t place) const {
        return static_cast<std::int64_t>(numbers.at(place));
    }
    template <class List>
    [[nodiscard]] List list_from(std::size_t first) const {
        List list;
        for (std::size_t place = first; place < numbers.size(); ++place) {
            list.push_back(whole(place));
        }
        return list;
    }
};

template <class T>
kiln::array<T> input(int number) {
    return kiln::load<T>(std::to_string(number) + ".npy");
}

/// True, so that a chain of conditions ends with it.
template <class... Results>
bool give(const Results&... results) {
    int number = 0;
    (kiln::save("r" + std::to_string(number++) + ".npy", results), ...);
    return true;
}

/// The first two numbers are the mode and the constant.
template <class T, class U>
bool try_images(const call& c, const kiln::array<T>& x) {
    const auto is = [&](const char* name) { return c.name == std::string{"ndimage."} + name; };
    if (!c.name.starts_with("ndimage.")) {
        return false;
    }
    const auto mode = static_cast<nd::mode>(c.whole(0));
    const double cval = c.numbers.at(1);
    const auto size = [&] { return c.list_from<kiln::shape>(2); };
    if (is("gaussian_filter")) {
        const auto sigmas = c.numbers.begin() + 3;
        return give(nd::gaussian_filter(
            x, std::vector<double>(sigmas, sigmas + x.ndim()),
            {c.list_from<kiln::axes>(3 + x.ndim()), mode, cval, c.numbers.at(2)}));
    }
    if constexpr (!kiln::detail::complex_number<T>) {
        if ((is("median_filter") && give(nd::median_filter(x, size(), mode, cval))) ||
            (is("minimum_filter") && give(nd::minimum_filter(x, size(), mode, cval))) ||
            (is("maximum_filter") && give(nd::maximum_filter(x, size(), mode, cval))) ||
            (is("map_coordinates") &&
             give(nd::map_coordinates(x, input<U>(1), c.whole(2), mode, cval)))) {
            return true;
        }
    }
    return (is("correlate") && give(nd::correlate(x, input<U>(1), mode, cval))) ||
           (is("convolve") && give(nd::convolve(x, input<U>(1), mode, cval))) ||
           (is("uniform_filter") && give(nd::uniform_filter(x, size(), mode, cval))) ||
           (is("sobel") && give(nd::sobel(x, c.whole(2), mode, cval)));
}

template <class T, class U>
bool try_recursive(const call& c, const kiln::array<T>& x) {
    using kiln::signal::lfilter, kiln::signal::sosfilt;
    using result = typename decltype(sosfilt(input<U>(1), x))::value_type;
    if (c.name == "lfilter" && c.arrays == 4) {
        auto state = input<result>(3);
        return give(lfilter(input<U>(1), input<U>(2), x, state, c.whole(0)), state);
    }
    if (c.name == "sosfilt" && c.arrays == 3) {
        auto state = input<result>(2);
        return give(sosfilt(input<U>(1), x, state, c.whole(0)), state);
    }
    return (c.name == "lfilter" && give(lfilter(input<U>(1), input<U>(2), x, c.whole(0)))) ||
           (c.name == "sosfilt" && give(sosfilt(input<U>(1), x, c.whole(0))));
}

template <class T, class U>
bool try_ordered(const call& c, const kiln::array<T>& x) {
    const auto is = [&](const char* name) { return c.name == name; };
    if (is("top_k")) {
        const auto [values, indices] =
            kiln::top_k(x, c.whole(0), c.whole(1), static_cast<kiln::sort_order>(c.whole(2)));
        return give(values, indices);
    }
    if (is("interp") && !c.numbers.empty()) {
        return give(kiln::interp(x, input<U>(1), input<U>(2), c.numbers[0], c.numbers.at(1)));
    }
    return (is("interp") && give(kiln::interp(x, input<U>(1), input<U>(2)))) ||
           (is("partition") && give(kiln::partition(x, c.whole(0), c.whole(1)),
                                    kiln::argpartition(x, c.whole(0), c.whole(1)))) ||
           (is("cumulative_max") && give(kiln::cumulative_max(x, c.whole(0)))) ||
           (is("cumulative_min") && give(kiln::cumulative_min(x, c.whole(0)))) ||
           (is("quantile") && give(kiln::quantile(x, input<U>(1), c.list_from<kiln::axes>(0))));
}

template <class T, class U>
bool try_with_real_others(const call& c, const kiln::array<T>& x) {
    const auto is = [&](const char* name) { return c.name == name; };
    if constexpr (!kiln::detail::complex_number<T>) {
        if (try_ordered<T, U>(c, x)) {
            return true;
        }
    }
    return try_images<T, U>(c, x) || try_recursive<T, U>(c, x) ||
           (is("gradient") && give(kiln::gradient(x, c.numbers.at(0)))) ||
           (is("gradient_along") && give(kiln::gradient(x, c.numbers.at(0), c.whole(1)))) ||
           (is("gradient_at") && give(kiln::gradient(x, input<U>(1), c.whole(0))));
}

/// `T` is the type of the first array, and `U` that of the others.
template <class T, class U>
bool try_types(const call& c) {
    const auto is = [&](const char* name) { return c.name == name; };
    if (!kiln::load_info("0.npy").holds<T>() ||
        (c.arrays > 1 && !kiln::load_info("1.npy").holds<U>())) {
        return false;
    }
    const auto x = input<T>(0);
    if constexpr (!kiln::detail::complex_number<U>) {
        if (try_with_real_others<T, U>(c, x)) {
            return true;
        }
    }
    const auto y = [] { return input<U>(1); };
    const auto mode = [&] { return static_cast<kiln::convolve_mode>(c.whole(0)); };
    return (is("convolve") && give(kiln::convolve(x, y(), mode()))) ||
           (is("correlate") && give(kiln::correlate(x, y(), mode()))) ||
           (is("sliding_window_view") &&
            give(kiln::sliding_window_view(x, c.list_from<kiln::shape>(0)))) ||
           (is("trapezoid") && give(kiln::trapezoid(x, c.numbers.at(0), c.whole(1)))) ||
           (is("trapezoid_at") && give(kiln::trapezoid(x, y(), c.whole(0)))) ||
           (is("polyval") && give(kiln::polyval(y(), x))) ||
           (is("round") && give(kiln::round(x, c.whole(0)))) ||
           (is("average") && give(kiln::average(x, c.list_from<kiln::axes>(0), y()))) ||
           (is("cov") && give(kiln::cov(x, kiln::correction{c.numbers.at(0)}))) ||
           (is("cov_of_two") && give(kiln::cov(x, y()), kiln::corrcoef(x, y()))) ||
           (is("corrcoef") && give(kiln::corrcoef(x)));
}

call parse(const std::string& line) {
    std::istringstream words{line};
    call parsed;
    words >> parsed.name >> parsed.arrays;
    for (std::string word; words >> word;) {
        parsed.numbers.push_back(std::stod(word));
    }
    return parsed;
}

} // namespace

int main() {
    using complex = std::complex<float>;
    for (std::string line; std::getline(std::cin, line);) {
        try {
            const call c = parse(line);
            const kiln::compile_counter counter;
            if (!(try_types<float, float>(c) || try_types<double, double>(c) ||
                  try_types<std::uint8_t, double>(c) || try_types<std::int16_t, std::int16_t>(c) ||
                  try_types<kiln::half, kiln::half>(c) || try_types<complex, float>(c) ||
                  try_types<complex, complex>(c))) {
                throw std::invalid_argument{"no such function for these types"};
            }
            std::cout << counter.compiles() << std::endl;
        } catch (const std::exception& failure) {
            std::cout << "! " << failure.what() << std::endl;
        }
    }
}
