// Products of matrices against CLBlast, and of a matrix and a vector against the driver's copy.
// The elements are whole numbers from 1 to 3, so every order of addition gives the same result.
#include <algorithm>
#include <array>
#include <complex>
#include <string>
#include <vector>

#include <clblast.h>

#include <kiln/kiln.hpp>

#include "support/harness.hpp"

namespace {

template <class T>
std::vector<T> small_numbers(std::size_t count, std::uint32_t seed) {
    std::vector<T> values(count);
    std::ranges::transform(perf::random_bytes(count, seed), values.begin(), [](int byte) {
        return static_cast<T>(static_cast<float>(1 + byte % 3));
    });
    return values;
}

enum class spelling : std::uint8_t { plain, transposed, reversed, dot };

struct product {
    std::string name;
    std::size_t batch, m, k, n;
    spelling how = spelling::plain;
};

template <class T>
perf::contender clblast_contender(const perf::raw_device& raw, const product& job,
                                  const std::array<perf::raw_buffer, 3>& buffers) {
    const auto start = [&raw, job, buffers] {
        using clblast::Transpose;
        const auto [name, batch, m, k, n, how] = job;
        const auto& [x, y, result] = buffers;
        const Transpose turn = how == spelling::transposed ? Transpose::kYes : Transpose::kNo;
        const std::size_t pitch = how == spelling::transposed ? m : k;
        constexpr auto order = clblast::Layout::kRowMajor;
        cl_command_queue queue = raw.queue();
        const clblast::StatusCode status =
            batch == 1
                ? clblast::Gemm<T>(order, turn, Transpose::kNo, m, n, k, T{1}, x.get(), 0, pitch,
                                   y.get(), 0, n, T{0}, result.get(), 0, n, &queue)
                : clblast::GemmStridedBatched<T>(order, turn, Transpose::kNo, m, n, k, T{1},
                                                 x.get(), 0, pitch, m * k, y.get(), 0, n, k * n,
                                                 T{0}, result.get(), 0, n, m * n, batch, &queue);
        perf::check_status("calling CLBlast", static_cast<cl_int>(status));
    };
    return {start, [&raw] { raw.finish(); }};
}

template <class T, class Element = T>
void measure_product(perf::bench& bench, const perf::table& table, const product& job) {
    if (!bench.wants(job.name)) {
        return;
    }
    const std::size_t count = job.batch * job.m * job.n;
    const auto left = small_numbers<T>(job.batch * job.m * job.k, 1);
    const auto right = small_numbers<T>(job.batch * job.k * job.n, 2);
    const std::array buffers{bench.raw().upload(left), bench.raw().upload(right),
                             bench.raw().allocate(count * sizeof(T))};

    const bool is_turned = job.how == spelling::transposed;
    kiln::array<Element> stored =
        kiln::asarray(left, {job.batch, is_turned ? job.k : job.m, is_turned ? job.m : job.k});
    if (job.how == spelling::reversed) {
        stored = stored[":, ::-1"];
    }
    const auto x = is_turned                       ? kiln::transpose(stored, {0, 2, 1})
                   : job.how == spelling::reversed ? stored[":, ::-1"]
                                                   : stored["..."];
    const kiln::array<Element> y = kiln::asarray(right, {job.batch, job.k, job.n});
    kiln::array<Element> result;
    const auto multiply = [&] {
        if (job.how == spelling::dot) {
            result = kiln::dot(x[0], y[0]);
        } else {
            result = kiln::matmul(x, y);
        }
    };
    const auto seconds = bench.time(
        {perf::kiln_contender(multiply), clblast_contender<T>(bench.raw(), job, buffers)});
    const bool is_right =
        kiln::to_vector(kiln::astype<T>(result)) == bench.raw().download<T>(buffers[2], count);
    const double operations = (std::is_floating_point_v<T> ? 2e-9 : 8e-9) * double(count * job.k);
    table.print({job.name, perf::fixed(seconds[0] * 1e3, 3),
                 perf::fixed(operations / seconds[0], 0), perf::fixed(operations / seconds[1], 0),
                 perf::percent(seconds[1] / seconds[0]), bench.verdict(is_right)});
}

void measure_products(perf::bench& bench) {
    const std::size_t side = std::size_t{1} << bench.log2_size(24, 20) / 2;
    const auto square = [](const std::string& name, std::size_t n, spelling how = spelling::plain) {
        return product{name + ", " + std::to_string(n), 1, n, n, n, how};
    };
    const perf::table table{{"product", 34}, {"ms"},         {"GFLOP/s"},
                            {"CLBlast"},     {"of CLBlast"}, {"result"}};
    for (const product& job :
         {square("float", side), square("float", side * 3 / 4 + 1), square("float", side / 2),
          square("float", side / 4), square("float", side / 8), square("float", side / 32),
          square("float, x.T", side, spelling::transposed),
          square("float, dot", side, spelling::dot),
          square("float, x[::-1]", side, spelling::reversed),
          product{"float, X.T @ X of 64 columns", 1, 64, side * 64, 64, spelling::transposed},
          product{"float, tall by 16 columns", 1, side * 64, 256, 16},
          product{"float, 16 rows by wide", 1, 16, 256, side * 64},
          product{"batch of 8 large", 8, side / 4, side / 4, side / 4},
          product{"batch of 64 x 64", side, 64, 64, 64},
          product{"batch of 3 x 3", side * 15, 3, 3, 3}}) {
        measure_product<float>(bench, table, job);
    }
    measure_product<float, std::int32_t>(bench, table,
                                         square("int32 (CLBlast on floats)", side / 2));
    measure_product<std::complex<float>>(bench, table, square("complex", side / 2));
    if (bench.device().has_double) {
        measure_product<double>(bench, table, square("double", side / 2));
    }
}

std::vector<float> host_product(const std::vector<float>& matrix, std::size_t rows,
                                std::size_t columns, bool is_turned,
                                const std::vector<float>& weights) {
    std::vector<float> sums(is_turned ? columns : rows);
    for (std::size_t i = 0; i < rows; ++i) {
        for (std::size_t j = 0; j < columns; ++j) {
            sums[is_turned ? j : i] += matrix[i * columns + j] * weights[is_turned ? i : j];
        }
    }
    return sums;
}

void measure_vectors(perf::bench& bench) {
    if (!bench.wants("matrix and vector")) {
        return;
    }
    const int log2_size = bench.log2_size();
    const std::size_t count = std::size_t{1} << log2_size;
    const auto values = small_numbers<float>(count, 3);
    const auto flat = kiln::asarray(values);
    const perf::contender copy = bench.copy(count * sizeof(float));
    const perf::table table{{"matrix and vector", 34}, {"GB/s"}, {"of copy"}, {"result"}};
    for (const std::size_t columns :
         {std::size_t{1} << log2_size / 2, std::size_t{1001}, std::size_t{256}}) {
        const std::size_t rows = count / columns;
        const auto a = kiln::reshape(flat(kiln::slice(rows * columns)), {rows, columns});
        for (const bool is_turned : {false, true}) {
            const auto weights = small_numbers<float>(is_turned ? rows : columns, 4);
            const auto v = kiln::asarray(weights);
            kiln::array<float> result;
            const auto seconds =
                bench.time({perf::kiln_contender([&] {
                                result = kiln::matmul(is_turned ? kiln::transpose(a) : a, v);
                            }),
                            copy});
            const auto expected = host_product(values, rows, columns, is_turned, weights);
            const std::size_t bytes = (rows * columns + rows + columns) * sizeof(float);
            const double copy_rate = 2.0 * double(count * sizeof(float)) / seconds[1];
            table.print({kiln::to_string(a.shape()) + (is_turned ? ".T @ v" : " @ v"),
                         perf::rate(bytes, seconds[0]),
                         perf::percent(double(bytes) / seconds[0] / copy_rate),
                         bench.verdict(kiln::to_vector(result) == expected)});
        }
    }
}

} // namespace

int main(int argc, char** argv) {
    return perf::run(argc, argv, [](perf::bench& bench) {
        measure_products(bench);
        measure_vectors(bench);
    });
}
