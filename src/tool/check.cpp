// `kiln check`: one small case of each family of kernels, against results from the host.
#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <iomanip>
#include <iostream>
#include <numbers>
#include <numeric>
#include <vector>

#include <kiln/kiln.hpp>

#include "support/text.hpp"
#include "tool/commands.hpp"

namespace kiln::detail::tool {

namespace {

using floats = array<float>;

/// Thrown by a case that does not apply to this device or this build.
class left_out : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// A whole number from 0 to 100, so that sums of floats are exact in any order.
double sample(int i) { return (i * 37 + i / 101 + 5) % 101; }

template <class T = float, class Element = double (*)(int)>
array<T> table(const shape& extents, Element element = sample) {
    std::vector<T> values(static_cast<std::size_t>(element_count(extents)));
    for (std::size_t i = 0; i < values.size(); ++i) {
        values[i] = static_cast<T>(element(static_cast<int>(i)));
    }
    return asarray(values, extents);
}

template <class Term>
double sum_of(int count, const Term& term) {
    double total = 0;
    for (int i = 0; i < count; ++i) {
        total += term(i);
    }
    return total;
}

/// Throws unless `result` has `count` elements, and each is within `tolerance` of `right(i)`.
template <class T, class Right>
void expect(const array<T>& result, int count, const Right& right, double tolerance = 0) {
    const std::vector<T> found = to_vector(result);
    if (std::ssize(found) != count) {
        fail<error>("there are ", found.size(), " elements, not ", count);
    }
    for (int i = 0; i < count; ++i) {
        const auto value = static_cast<double>(found[i]);
        const auto wanted = static_cast<double>(right(i));
        if (!(std::abs(value - wanted) <= tolerance)) {
            fail<error>("element ", i, " is ", value, ", not ", wanted);
        }
    }
}

/// The places of the first `count` samples in the order of a stable sort.
std::vector<int> sorted_places(int count) {
    std::vector<int> places(count);
    std::iota(places.begin(), places.end(), 0);
    std::ranges::sort(places, {}, [](int i) { return std::pair{sample(i), i}; });
    return places;
}

void check_elementwise() {
    const floats x = table({40, 40});
    expect(eval(2 * x + x), 1600, [](int i) { return 3 * sample(i); });
    expect(eval(2 * x + transpose(x)), 1600,
           [](int i) { return 2 * sample(i) + sample(i % 40 * 40 + i / 40); });
}

void check_float64() {
    if (!current_context().device().has_double) {
        throw left_out{"the device has none"};
    }
    expect(
        eval(sqrt(table<double>({100}))), 100, [](int i) { return std::sqrt(sample(i)); }, 1e-14);
}

void check_halves_and_complex() {
    const floats x = table({100});
    const array<half> halves = astype<half>(x) / 2;
    expect(
        eval(abs(astype<float>(halves) * std::complex<float>{6, 8})), 100,
        [](int i) { return 5 * sample(i); }, 1e-3);
}

void check_sums() {
    expect(eval(sum(table({40001}))), 1, [](int) { return sum_of(40001, sample); });
    expect(eval(sum(table({3, 5000}), 0)), 5000,
           [](int i) { return sample(i) + sample(5000 + i) + sample(10000 + i); });
}

void check_products() {
    const floats x = table({200}, [](int i) { return i % 2 == 0 ? 1024 : 1.0 / 1024; });
    expect(eval(prod(x)), 1, [](int) { return 1; });
}

void check_argmax() {
    const floats x = table({5001}, [](int i) { return i == 4321 ? 200 : sample(i); });
    expect(eval(argmax(x)), 1, [](int) { return 4321; });
}

void check_row_reductions() {
    const floats x = table({64, 50});
    expect(eval(x - sum(x, 1, keepdims)), 3200, [](int i) {
        return sample(i) - sum_of(50, [&](int k) { return sample(i / 50 * 50 + k); });
    });
}

void check_nested_reductions() {
    const floats x = table({60, 3});
    const floats y = table({50, 3});
    expect(eval(sum(square(sum(x(_, newaxis) - y, -1)), 1)), 60, [](int i) {
        return sum_of(50, [&](int j) {
            return std::pow(sum_of(3, [&](int k) { return sample(3 * i + k) - sample(3 * j + k); }),
                            2);
        });
    });
}

void check_indexing() {
    const array<int> places = table<int>({101});
    const floats x = table({101});
    expect(eval(x[places]), 101, [](int i) { return sample(static_cast<int>(sample(i))); });
    floats moved = table({101});
    moved[places] = x;
    expect(moved, 101, [](int i) { return i; });
}

void check_masks() {
    const floats x = table({9000}, [](int i) { return i % 3 == 0 ? i : -1; });
    expect(eval(x[x >= 0]), 3000, [](int i) { return 3 * i; });
}

void check_add_at() {
    floats totals = table({7}, [](int) { return 0; });
    add_at(totals, table<int>({7000}, [](int i) { return i % 7; }), table({7000}));
    expect(totals, 7, [](int i) { return sum_of(1000, [&](int k) { return sample(7 * k + i); }); });
}

void check_scans() {
    for (const int columns : {1, 40}) {
        const int rows = 40001 / columns;
        std::vector<double> totals(columns);
        expect(cumsum(table({rows, columns}), 0), rows * columns,
               [&](int i) { return totals[i % columns] += sample(i); });
    }
}

void check_sorts() {
    for (const int count : {300, 5000}) {
        const std::vector<int> places = sorted_places(count);
        const floats x = table({count});
        expect(sort(x), count, [&](int i) { return sample(places[i]); });
        expect(argsort(x), count, [&](int i) { return places[i]; });
    }
}

void check_searches() {
    const floats x = table({303});
    expect(searchsorted(table({101}, [](int i) { return i; }), x), 303, sample);
    expect(unique_counts(x).counts, 101, [](int) { return 3; });
}

void check_matmul(int rows, int depth, int columns) {
    // Each factor is an outer product, so that the host needs only one sum.
    const auto small = [](int i) { return static_cast<int>(sample(i)) % 5; };
    const floats x =
        table({rows, depth}, [&](int i) { return small(i / depth) * small(i % depth); });
    const floats y =
        table({depth, columns}, [&](int i) { return small(i / columns + 1) * small(i % columns); });
    const double inner = sum_of(depth, [&](int k) { return small(k) * small(k + 1); });
    expect(eval(matmul(x, y)), rows * columns,
           [&](int i) { return small(i / columns) * inner * small(i % columns); });
}

void check_small_matmul() {
    for (const int columns : {1, 9, 70}) {
        check_matmul(67, 35, columns);
    }
}

void check_large_matmul() {
    if (current_context().device().platform == "Oclgrind") {
        throw left_out{"too long for a simulator"};
    }
    check_matmul(2048, 1024, 2048); // Enough to fill a GPU with the widest tiles.
}

/// Calls `check` with stacks of positive definite matrices, of each of the `sides`, and with a
/// function that throws unless an array is near them.
template <class Check>
void check_stacks(std::initializer_list<int> sides, const Check& check) {
    for (const int side : sides) {
        const auto entry = [&](int i) {
            const int matrix = i / (side * side);
            const int row = i / side % side;
            const int column = i % side;
            return row == column ? 2.0 + matrix : sample(row * column) / (100 * side);
        };
        check(table({2, side, side}, entry),
              [&](const floats& found) { expect(found, 2 * side * side, entry, 1e-4); });
    }
}

void check_linear_systems() {
    check_stacks({3, 20, 70}, [](const floats& a, const auto& expect_a) {
        expect_a(linalg::solve(a, matmul(a, a)));
        const floats lower = linalg::cholesky(a);
        expect_a(matmul(lower, matrix_transpose(lower)));
    });
}

void check_factorizations() {
    check_stacks({3, 12}, [](const floats& a, const auto& expect_a) {
        const auto [q, r] = linalg::qr(a);
        expect_a(matmul(q, r));
        const auto [w, v] = linalg::eigh(a);
        expect_a(matmul(v * w(_, newaxis), matrix_transpose(v)));
        const auto [u, s, vh] = linalg::svd(a);
        expect_a(matmul(u * s(_, newaxis), vh));
    });
}

void check_signal_filters() {
    const floats x = table({5000});
    for (const int taps : {3, 300}) {
        const auto window = [&](int i) {
            return sum_of(taps, [&](int k) { return sample(i + k); });
        };
        expect(convolve(x, ones<float>({taps}), convolve_mode::valid), 5001 - taps, window, 0.1);
    }
    // The numerator cancels the denominator, and leaves a gain.
    expect(
        signal::lfilter(floats{2.0F, -1.0F}, floats{1.0F, -0.5F}, x), 5000,
        [](int i) { return 2 * sample(i); }, 1e-3);
}

void check_image_filters() {
    const floats image = table({40, 50});
    const auto around = [](int i) {
        std::array<double, 9> values{};
        for (int k = 0; k < 9; ++k) {
            values[k] = sample(std::clamp(i / 50 + k / 3 - 1, 0, 39) * 50 +
                               std::clamp(i % 50 + k % 3 - 1, 0, 49));
        }
        std::ranges::sort(values);
        return values;
    };
    expect(ndimage::correlate(image, ones<float>({3, 3})), 2000,
           [&](int i) { return sum_of(9, [&](int k) { return around(i)[k]; }); });
    expect(ndimage::median_filter(image, 3), 2000, [&](int i) { return around(i)[4]; });
    expect(ndimage::maximum_filter(image, 3), 2000, [&](int i) { return around(i)[8]; });
}

void check_sparse_products() {
    // Rows of 3 entries fuse into the statement, and rows of 500 have a kernel of their own.
    for (const int length : {3, 500}) {
        const auto column = [](int k) { return k * 7 % 1000; };
        const sparse::csr m{table({6 * length}),
                            table<int>({6 * length}, column),
                            length * arange<int>(7),
                            {6, 1000}};
        expect(eval(matmul(m, table({1000}))), 6, [&](int row) {
            const int first = row * length;
            return sum_of(length,
                          [&](int k) { return sample(first + k) * sample(column(first + k)); });
        });
    }
}

void check_transforms() {
    const floats wave =
        table({4096}, [](int i) { return std::cos(std::numbers::pi * 5 * i / 2048); });
    try {
        expect(
            eval(abs(fft::rfft(wave))), 2049, [](int i) { return i == 5 ? 2048 : 0; }, 1e-2);
    } catch (const error& failure) {
        if (std::string_view{failure.what()}.find("without VkFFT") != std::string_view::npos) {
            throw left_out{"kiln was built without VkFFT"};
        }
        throw;
    }
}

/// The values of a seed are the same on every device.
void check_random() {
    random::generator source{1};
    const array<int> rolls = source.integers<int>(0, 1000, {4});
    expect(rolls, 4, [](int i) { return std::array{793, 15, 607, 63}[i]; });
}

/// `shift` is how far apart the elements lie that a statement reads and writes. Statements fuse
/// only if that is 0.
void check_batch(int shift) {
    constexpr int count = 40;
    const auto start = [](int i) { return sample(i) / 100; };
    floats x = table({count + shift}, start);
    floats y = table({count + shift}, start);
    batch([&] {
        for (int turn = 0; turn < 3; ++turn) {
            y(slice(count)) = sin(x(slice(shift, _))) + pow(x(slice(shift, _)), 0.5F);
            x(slice(count)) = cos(y(slice(shift, _))) + exp(y(slice(shift, _)) / 4);
        }
    });
    std::vector<double> right(count + shift);
    std::vector<double> other(count + shift);
    for (int i = 0; i < count + shift; ++i) {
        right[i] = other[i] = start(i);
    }
    for (int turn = 0; turn < 3; ++turn) {
        for (int i = 0; i < count; ++i) {
            other[i] = std::sin(right[i + shift]) + std::sqrt(right[i + shift]);
        }
        for (int i = 0; i < count; ++i) {
            right[i] = std::cos(other[i + shift]) + std::exp(other[i + shift] / 4);
        }
    }
    expect(
        x, count + shift, [&](int i) { return right[i]; }, 1e-4);
}

void check_own_code() {
    const function<float(float)> folded{"folded", "return x0 < 50 ? x0 : 100 - x0;"};
    const kernel doubled{"doubled",
                         "kernel void doubled(global float* x) { x[get_global_id(0)] *= 2; }"};
    floats x = folded(table({300}));
    doubled.launch({300}, x);
    expect(x, 300, [](int i) { return 2 * std::min(sample(i), 100 - sample(i)); });
}

struct family {
    const char* name;
    void (*check)();
};

constexpr std::array families{
    family{"elementwise", check_elementwise},
    family{"float64", check_float64},
    family{"halves and complex", check_halves_and_complex},
    family{"sums", check_sums},
    family{"products", check_products},
    family{"argmax", check_argmax},
    family{"row reductions", check_row_reductions},
    family{"nested reductions", check_nested_reductions},
    family{"index arrays", check_indexing},
    family{"masks", check_masks},
    family{"add_at", check_add_at},
    family{"scans", check_scans},
    family{"sorts", check_sorts},
    family{"searches and sets", check_searches},
    family{"small matmul", check_small_matmul},
    family{"large matmul", check_large_matmul},
    family{"linear systems", check_linear_systems},
    family{"factorizations", check_factorizations},
    family{"signal filters", check_signal_filters},
    family{"image filters", check_image_filters},
    family{"sparse products", check_sparse_products},
    family{"Fourier transforms", check_transforms},
    family{"random numbers", check_random},
    family{"fused batch", [] { check_batch(0); }},
    family{"resident batch", [] { check_batch(1); }},
    family{"users' code", check_own_code},
};

} // namespace

void check_device() {
    const device_info info = current_context().device();
    std::cout << "kiln " << version << " on " << info.name << '\n'
              << info.platform << ", driver " << info.driver_version << "\n\n";
    int failures = 0;
    for (const family& one : families) {
        // The name goes out first, so that it is the last line if the driver crashes.
        std::cout << std::left << std::setw(20) << one.name << std::flush;
        try {
            one.check();
            std::cout << "ok\n";
        } catch (const left_out& reason) {
            std::cout << "left out: " << reason.what() << '\n';
        } catch (const std::exception& failure) {
            std::cout << "FAILED: " << failure.what() << '\n';
            ++failures;
        }
    }
    if (failures > 0) {
        fail<error>(failures, " of ", families.size(), " checks failed");
    }
}

} // namespace kiln::detail::tool
